/* Upper bounds on the errors of optimising, which need no decoding. */
#ifndef MWI_OPTIMIZE_ERROR_BOUNDS_H
#define MWI_OPTIMIZE_ERROR_BOUNDS_H

#include "scene/scene.h"

#include <meshwright/optimize.h>

/* Fills in the three errors of a report that has all else. `rounded` is the scene to be written. */
void mwi_bound_errors(const mw_scene *rounded, mw_optimize_report *report);

#endif
