/* From a call to a context and a recipe, and running that. */
#ifndef CLI_RUN_PERFORM_H
#define CLI_RUN_PERFORM_H

#include "run/run.h"

/* These return an exit code. `threads` may be 0, for all. */
int cli_begin(cli_run *run, unsigned threads);
int cli_make_recipe(cli_run *run);

/* With `result`, the scene is given to the caller in place of an output. */
int cli_perform(cli_run *run, mw_scene **result);

#endif
