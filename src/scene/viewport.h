#ifndef MWI_SCENE_VIEWPORT_H
#define MWI_SCENE_VIEWPORT_H

#include "base/job.h"

#include <meshwright/drag.h>

/* Fails the job unless the viewport has a finite eye, an orientation, a size and a valid
 * projection. */
bool mwi_viewport_check(mwi_job *job, const mw_viewport *view);

#endif
