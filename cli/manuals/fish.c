/* Completion for fish. */
#include "manuals/pages.h"

/* Starts a rule that holds after the command, or before any if that is NULL. */
static void print_condition(FILE *stream, const mw_command *command) {
    fputs("complete -c meshwright -n ", stream);
    if (command != NULL) {
        fprintf(stream, "'__fish_seen_subcommand_from %s'", command->name);
    } else {
        fputs("__meshwright_needs_command", stream);
    }
}

static void print_description(FILE *stream, const char *text) {
    fputs(" -d '", stream);
    manual_print_escaped(stream, text, "'\\");
    fputs("'\n", stream);
}

static void print_option(FILE *stream, const mw_command *command, const mw_option *option) {
    const manual_value value = manual_value_of(command, option);
    print_condition(stream, command);
    fprintf(stream, " -l %s", option->name);
    if (value.kind == MANUAL_WORDS) {
        fprintf(stream, " -x -a '%s'", value.words);
    } else if (value.kind == MANUAL_FILE) {
        fputs(" -r -F", stream);
    } else if (value.kind == MANUAL_FOLDER) {
        fputs(" -x -a '(__fish_complete_directories)'", stream);
    }
    print_description(stream, cli_option_help(option).text);
}

void manual_print_fish(FILE *stream) {
    fputs("# Made by `meshwright --generate fish`.\n"
          "function __meshwright_needs_command\n"
          "    not __fish_seen_subcommand_from ",
          stream);
    manual_print_command_names(stream, " ");
    fputs("\nend\n", stream);
    manual_visit_options(stream, NULL, print_option);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        print_condition(stream, NULL);
        fprintf(stream, " -f -a %s", mw_command_at(i)->name);
        print_description(stream, mw_command_at(i)->help);
        manual_visit_options(stream, mw_command_at(i), print_option);
    }
}
