#include "manuals/manuals.h"

#include "arguments/arguments.h"
#include "commands/commands.h"
#include "manuals/pages.h"
#include "support/support.h"

#include <ctype.h>
#include <string.h>

static void add_word(manual_value *value, const char *word, size_t length) {
    const size_t used = strlen(value->words);
    snprintf(value->words + used, sizeof value->words - used, "%s%.*s", used > 0 ? " " : "",
             (int)length, word);
}

static void add_formats(manual_value *value) {
    for (mw_format format = MW_FORMAT_GLB; mw_format_name(format) != NULL; format++) {
        if (mw_format_can_save(format)) {
            add_word(value, mw_format_name(format), strlen(mw_format_name(format)));
        }
    }
}

static void add_choices(manual_value *value, const char *choices) {
    while (*choices != '\0') {
        const size_t length = strcspn(choices, "|,");
        if (islower((unsigned char)*choices)) {
            add_word(value, choices, length);
        } else if (cli_find_word(choices, length, "FORMAT") == 0) {
            add_formats(value);
        }
        choices += length + (choices[length] != '\0');
    }
}

manual_value manual_value_of(const cli_option *option) {
    manual_value value = {.kind = MANUAL_WORDS};
    if (option->kind == CLI_FLAG || option->kind == CLI_OPTIONAL_NUMBER) {
        value.kind = MANUAL_NO_VALUE;
    } else if (strstr(option->value_name, "FILE") != NULL) {
        value.kind = MANUAL_FILE;
    } else if (strcmp(option->value_name, "DIR") == 0) {
        value.kind = MANUAL_FOLDER;
    } else {
        add_choices(&value, option->value_name);
    }
    return value;
}

static void visit_list(FILE *stream, const cli_command *command, const cli_option *option,
                       manual_visitor *visit) {
    for (; option != NULL && option->name != NULL; option++) {
        if (command == NULL || cli_option_named(command, option->name) == option) {
            visit(stream, command, option);
        }
    }
}

void manual_visit_options(FILE *stream, const cli_command *command, manual_visitor *visit) {
    for (size_t i = 0; command != NULL && i < CLI_COUNT(command->options); i++) {
        visit_list(stream, command, command->options[i], visit);
    }
    visit_list(stream, command, cli_shared_options, visit);
}

void manual_print_command_names(FILE *stream, const char *separator) {
    for (size_t i = 0; cli_commands[i] != NULL; i++) {
        fprintf(stream, "%s%s", i > 0 ? separator : "", cli_commands[i]->name);
    }
}

void manual_print_escaped(FILE *stream, const char *text, const char *special) {
    for (; *text != '\0'; text++) {
        if (strchr(special, *text) != NULL) {
            fputc('\\', stream);
        }
        fputc(*text, stream);
    }
}

int cli_generate(cli_run *run, const cli_setting *setting) {
    static void (*const printers[])(FILE *) = {manual_print_man, manual_print_bash,
                                               manual_print_zsh, manual_print_fish};
    const int choice = cli_choice(run, setting);
    if (choice < 0) {
        return CLI_MISUSE;
    }
    printers[choice](stdout);
    return CLI_SUCCESS;
}
