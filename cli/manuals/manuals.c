#include "manuals/manuals.h"

#include "manuals/pages.h"
#include "support/support.h"

#include <ctype.h>
#include <string.h>

static void add_word(manual_value *value, const char *word, size_t length) {
    const size_t used = strlen(value->words);
    snprintf(value->words + used, sizeof value->words - used, "%s%.*s", used > 0 ? " " : "",
             (int)length, word);
}

static void add_formats(manual_value *value, const mw_command *command) {
    const mw_step *output = command != NULL ? command->output : mw_step_find("save");
    for (size_t i = 0; mw_step_ending(output, i) != NULL; i++) {
        add_word(value, mw_step_ending(output, i), strlen(mw_step_ending(output, i)));
    }
}

/* The lower-case words of a form are values, and the others stand for one. */
static void add_choices(manual_value *value, const mw_command *command, const char *form) {
    while (*form != '\0') {
        const size_t length = strcspn(form, "|,");
        if (islower((unsigned char)*form)) {
            add_word(value, form, length);
        } else if (cli_is_among(form, length, "FORMAT")) {
            add_formats(value, command);
        }
        form += length + (form[length] != '\0');
    }
}

manual_value manual_value_of(const mw_command *command, const mw_option *option) {
    manual_value value = {.kind = MANUAL_WORDS};
    if (option->type == MW_VALUE_SWITCH || option->optional) {
        value.kind = MANUAL_NO_VALUE;
    } else if (option->type == MW_VALUE_FILE || option->type == MW_VALUE_NEW_FILE) {
        value.kind = MANUAL_FILE;
    } else if (option->type == MW_VALUE_FOLDER) {
        value.kind = MANUAL_FOLDER;
    } else {
        add_choices(&value, command, option->form);
    }
    return value;
}

void manual_visit_group(FILE *stream, const mw_command *command, cli_group group,
                        manual_visitor *visit) {
    cli_flags flags;
    cli_list_flags(command, &flags);
    for (size_t i = 0; i < flags.count; i++) {
        if (flags.items[i].group == group) {
            visit(stream, command, &flags.items[i].option);
        }
    }
}

void manual_visit_options(FILE *stream, const mw_command *command, manual_visitor *visit) {
    for (cli_group group = CLI_OWN; group < CLI_GROUP_COUNT; group++) {
        manual_visit_group(stream, command, group, visit);
    }
}

void manual_print_command_names(FILE *stream, const char *separator) {
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        fprintf(stream, "%s%s", i > 0 ? separator : "", mw_command_at(i)->name);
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

void cli_generate(FILE *stream, const char *kind) {
    static const struct {
        const char *kind;
        void (*print)(FILE *stream);
    } manuals[] = {{"man", manual_print_man},
                   {"bash", manual_print_bash},
                   {"zsh", manual_print_zsh},
                   {"fish", manual_print_fish}};
    for (size_t i = 0; i < CLI_COUNT(manuals); i++) {
        if (cli_is_among(kind, strlen(kind), manuals[i].kind)) {
            manuals[i].print(stream);
        }
    }
}
