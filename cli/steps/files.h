/* Loading IN and saving OUT, with the options that go with them. */
#ifndef CLI_STEPS_FILES_H
#define CLI_STEPS_FILES_H

#include "run/run.h"

extern const cli_option cli_save_options[];
mw_scene *cli_load(cli_run *run);

/* Its steps, for a command that has work to do between them. Another model takes none of IN's
 * options. */
mw_scene *cli_load_input(cli_run *run);
mw_scene *cli_load_other(cli_run *run, const char *path);
bool cli_add_clips(cli_run *run, mw_scene *scene);

int cli_check_output(cli_run *run);

/* The same for the options that every command has. */
int cli_check_input(cli_run *run);
int cli_save(cli_run *run, const mw_scene *scene);

#endif
