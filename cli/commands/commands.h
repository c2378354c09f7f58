/* The commands. Each has a file of its name in this folder. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "commands/command.h"

extern const cli_command cli_convert;
extern const cli_command cli_info;
extern const cli_command cli_pose;
extern const cli_command cli_model;
extern const cli_command cli_mesh;
extern const cli_command cli_optimize;
extern const cli_command cli_rig;
extern const cli_command cli_simulate;
extern const cli_command cli_render;
extern const cli_command cli_view;

/* In the order that the help lists them, and then NULL. */
extern const cli_command *const cli_commands[];

#endif
