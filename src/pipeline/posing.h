/* The options that choose a pose, which `pose`, `model` and `render` share. */
#ifndef MWI_PIPELINE_POSING_H
#define MWI_PIPELINE_POSING_H

#include "pipeline/step.h"

#include <meshwright/pose.h>

extern const mw_option mwi_pose_options[];

/* `share` is of the clip's duration, or NAN to follow "time". NULL if the job has failed. */
mw_pose *mwi_step_make_pose(mwi_step_call *call, double share);

#endif
