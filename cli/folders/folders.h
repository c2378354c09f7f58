/* Running a command on every model in a folder. */
#ifndef CLI_FOLDERS_H
#define CLI_FOLDERS_H

#include "run/run.h"

bool cli_is_folder_run(const cli_call *call);
int cli_run_folder(cli_run *run);

#endif
