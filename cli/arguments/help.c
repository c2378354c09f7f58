#include "arguments/arguments.h"

#include "commands/commands.h"
#include "support/support.h"

#include <string.h>

enum {
    FORM_WIDTH = 26
};

const char cli_purpose[] =
    "Meshwright takes a 3D model to a correct, small glTF, computing in 64-bit.";
const char cli_exit_codes[] = "0 for success, 1 for bad input or a failed job, 2 for a wrong call.";

static bool has_option(const cli_option *list, const char *name) {
    while (list != NULL && list->name != NULL && strcmp(list->name, name) != 0) {
        list++;
    }
    return list != NULL && list->name != NULL;
}

/* Leaves out those that are in `printed`, which may be NULL. */
static void print_options(FILE *stream, const cli_option *option, const cli_option *printed) {
    for (; option != NULL && option->name != NULL; option++) {
        if (has_option(printed, option->name)) {
            continue;
        }
        char form[64];
        snprintf(form, sizeof form, "--%s %s", option->name,
                 option->value_name != NULL ? option->value_name : "");
        if (strlen(form) >= FORM_WIDTH) {
            fprintf(stream, "  %s\n", form);
            form[0] = '\0';
        }
        fprintf(stream, "  %-*s%s\n", FORM_WIDTH, form, option->help);
    }
}

static void print_overview(FILE *stream) {
    fprintf(stream, "%s\n\nUsage: meshwright COMMAND IN [OUT] [OPTION...]\n\nCommands:\n",
            cli_purpose);
    for (size_t i = 0; cli_commands[i] != NULL; i++) {
        fprintf(stream, "  %-10s%s\n", cli_commands[i]->name, cli_commands[i]->summary);
    }
    fputs("\n`meshwright COMMAND --help` shows a command's own options.\n", stream);
}

static void print_command(FILE *stream, const cli_command *command) {
    fprintf(stream, "Usage: meshwright %s %s [OPTION...]\n\n%s\n\nOptions:\n", command->name,
            command->operands, command->summary);
    for (size_t i = 0; i < CLI_COUNT(command->options); i++) {
        print_options(stream, command->options[i], NULL);
    }
}

void cli_print_help(FILE *stream, const cli_command *command) {
    if (command != NULL) {
        print_command(stream, command);
    } else {
        print_overview(stream);
    }
    fputs("\nOptions of every command:\n", stream);
    print_options(stream, cli_shared_options, command != NULL ? command->options[0] : NULL);
    fprintf(stream, "\nExit codes: %s\n", cli_exit_codes);
}
