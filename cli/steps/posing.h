/* The options that choose a pose. */
#ifndef CLI_STEPS_POSING_H
#define CLI_STEPS_POSING_H

#include "run/run.h"

extern const cli_option cli_pose_options[];
int cli_check_pose(cli_run *run);
mw_pose *cli_make_pose(cli_run *run, const mw_scene *scene);

/* The same at a share of the way through the clip, which is the first unless one is named. */
mw_pose *cli_make_pose_within_clip(cli_run *run, const mw_scene *scene, double share);

/* An object by its name or else its number. MW_NONE, with an error noted, if there is none. */
mw_index cli_find_object(cli_run *run, const mw_scene *scene, mw_kind kind, const char *noun,
                         const char *text);

#endif
