/* The figures of a report that are counted in a scene. */
#ifndef MWI_OPTIMIZE_SURVEY_H
#define MWI_OPTIMIZE_SURVEY_H

#include "info/info.h"

#include <meshwright/optimize.h>

/* Fills in `info`, and the report's diagonal, its tolerances in metres and all that is "before". */
bool mwi_survey_before(mwi_job *job, const mw_scene *scene, const mw_optimize_opts *opts,
                       mw_info *info, mw_optimize_report *report);

/* Fills in how many keys and morph targets are left. */
void mwi_survey_after(const mw_scene *scene, mw_optimize_report *report);

/* As a report's `before`. */
bool mwi_survey_sizes(mwi_job *job, const mw_scene *scene, mw_sizes *sizes);

#endif
