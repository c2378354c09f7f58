/* What a run may not write over. The library knows what a scene was made from, but only the run
 * knows all that it has read and will write. */
#ifndef CLI_RUN_TARGETS_H
#define CLI_RUN_TARGETS_H

#include "run/run.h"

/* For the context's `is_protected`. */
bool cli_is_protected(void *user, const char *path);

/* Before any work: a slip such as `info --report a.glb b.glb` must not cost a model. */
int cli_check_side_outputs(cli_run *run, bool for_folder);

/* Refuses a path that leads to a file which the run has read or written. */
bool cli_check_target(const cli_run *run, const char *path, mw_error *err);

/* The same for all that it will write, so that it fails before writing any. */
bool cli_check_targets(const cli_run *run, mw_error *err);

#endif
