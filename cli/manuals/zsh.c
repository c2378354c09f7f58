/* Completion for zsh: the body of the function _meshwright. */
#include "manuals/pages.h"

/* Within double quotes, where _arguments also gives a meaning to brackets and colons. */
static const char special[] = "\"$`\\[]:";

static void print_action(FILE *stream, const manual_value *value) {
    if (value->kind != MANUAL_WORDS) {
        fputs(value->kind == MANUAL_FILE ? ":_files" : ":_files -/", stream);
    } else if (value->words[0] != '\0') {
        fprintf(stream, ":(%s)", value->words);
    } else {
        fputs(": ", stream);
    }
}

/* The star lets an option be given again. */
static void print_option(FILE *stream, const mw_command *command, const mw_option *option) {
    const manual_value value = manual_value_of(command, option);
    fprintf(stream, "    \"*--%s%s[", option->name, value.kind != MANUAL_NO_VALUE ? "=" : "");
    manual_print_escaped(stream, cli_option_help(option).text, special);
    fputc(']', stream);
    if (value.kind != MANUAL_NO_VALUE) {
        fputc(':', stream);
        manual_print_escaped(stream, option->form, "\"$`\\:");
        print_action(stream, &value);
    }
    fputs("\" \\\n", stream);
}

static void print_command(FILE *stream, const mw_command *command) {
    fprintf(stream, "%s)\n  _arguments -S \\\n", command != NULL ? command->name : "*");
    manual_visit_options(stream, command, print_option);
    fprintf(stream, "    '%s'\n  ;;\n",
            command != NULL ? "*:file:_files" : "*:command:{_describe command verbs}");
}

void manual_print_zsh(FILE *stream) {
    fputs("#compdef meshwright\n# Made by `meshwright --generate zsh`.\nlocal -a verbs=(\n",
          stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        fprintf(stream, "  \"%s:", mw_command_at(i)->name);
        manual_print_escaped(stream, mw_command_at(i)->help, "\"$`\\");
        fputs("\"\n", stream);
    }
    fputs(")\nlocal -a before=(\"${(@)words[1,CURRENT-1]}\")\ncase ${before[(r)(", stream);
    manual_print_command_names(stream, "|");
    fputs(")]} in\n", stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        print_command(stream, mw_command_at(i));
    }
    print_command(stream, NULL);
    fputs("esac\n", stream);
}
