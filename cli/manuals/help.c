#include "manuals/manuals.h"
#include "manuals/pages.h"

#include <string.h>

enum {
    FORM_WIDTH = 26
};

static void print_option(FILE *stream, const mw_command *command, const mw_option *option) {
    (void)command;
    char form[96];
    snprintf(form, sizeof form, "--%s %.60s", option->name, cli_value_form(option).text);
    if (strlen(form) >= FORM_WIDTH) {
        fprintf(stream, "  %s\n", form);
        form[0] = '\0';
    }
    fprintf(stream, "  %-*s%s\n", FORM_WIDTH, form, cli_option_help(option).text);
}

static void print_overview(FILE *stream) {
    fputs(MANUAL_PURPOSE "\n\nUsage: meshwright COMMAND IN [OUT] [OPTION...]\n\nCommands:\n",
          stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        fprintf(stream, "  %-10s%s\n", mw_command_at(i)->name, mw_command_at(i)->help);
    }
    fputs("\nIN and OUT may be folders, or - for standard input and output.\n"
          "`meshwright COMMAND --help` shows a command's own options.\n",
          stream);
}

void cli_print_help(FILE *stream, const mw_command *command) {
    if (command != NULL) {
        fprintf(stream, "Usage: meshwright %s %s [OPTION...]\n\n%s\n\nOptions:\n", command->name,
                command->operands, command->help);
        manual_visit_group(stream, command, CLI_OWN, print_option);
    } else {
        print_overview(stream);
    }
    fputs("\nSteps, which every command runs in the order given:\n", stream);
    manual_visit_group(stream, command, CLI_STEPS, print_option);
    fputs("\nOptions of every command:\n", stream);
    manual_visit_group(stream, command, CLI_SHARED, print_option);
    fputs("\nExit codes: " MANUAL_EXIT_CODES "\n", stream);
}
