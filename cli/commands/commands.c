#include "commands/commands.h"

#include <stddef.h>

const cli_command *const cli_commands[] = {&cli_convert, &cli_optimize, &cli_info, &cli_pose,
                                           &cli_model,   &cli_mesh,     &cli_rig,  &cli_simulate,
                                           &cli_render,  &cli_view,     NULL};
