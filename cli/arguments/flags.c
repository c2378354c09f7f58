#include "arguments/flags.h"

#include <stdlib.h>
#include <string.h>

static const mw_option shared_options[] = {
    {"threads", MW_VALUE_COUNT, "N", .help = "use N threads (default: one for each processor)"},
    {"quiet", MW_VALUE_SWITCH, .help = "print no warnings or progress"},
    {"strict", MW_VALUE_SWITCH, .help = "fail, and write nothing, on any avoidable warning"},
    {"report", MW_VALUE_NEW_FILE, "FILE.json",
     .help = "write the outcome and the warnings for a program to read"},
    {"depfile", MW_VALUE_NEW_FILE, "FILE",
     .help = "write a rule for Make or Ninja that lists every file read"},
    {"help", MW_VALUE_SWITCH, .help = "show this help"},
    {"version", MW_VALUE_SWITCH, .help = "show the version"},
    {"generate", MW_VALUE_CHOICE, "man|bash|zsh|fish",
     .help = "print the manual page, or a shell's completion"},
    {0},
};

static const mw_option folder_options[] = {
    {"force", MW_VALUE_SWITCH, .help = "when IN is a folder, redo what is up to date too"},
    {"memory", MW_VALUE_COUNT, "MB",
     .help = "when IN is a folder, use about this much (default: half of all)"},
    {0},
};

static const char *needs_port(const char *value) {
    char *end = NULL;
    return strtoul(value, &end, 10) <= UINT16_MAX && *end == '\0' ? NULL
                                                                  : "a whole number up to 65535";
}

static const mw_option viewer_options[] = {
    {"port", MW_VALUE_AMOUNT, "N", "the port to listen on (default: any that is free)",
     .rule = needs_port},
    {"no-open", MW_VALUE_SWITCH, .help = "print the address, and open no browser"},
    {0},
};

bool cli_has_out(const mw_command *command) {
    return command != NULL && command->output != NULL && mw_step_ending(command->output, 0) != NULL;
}

bool cli_is_output_ending(const char *ending) {
    bool found = false;
    for (size_t i = 0; mw_step_at(i) != NULL; i++) {
        for (size_t k = 0; mw_step_ending(mw_step_at(i), k) != NULL; k++) {
            found |= cli_same_ending(ending, mw_step_ending(mw_step_at(i), k));
        }
    }
    return found;
}

static const char *needs_time_or_format(const char *value) {
    const mw_option time = {"to", .type = MW_VALUE_AMOUNT};
    return cli_is_output_ending(value + (*value == '.')) ||
                   mw_option_check(&time, value, NULL) == MW_OK
               ? NULL
               : "seconds from 0 up, or a format that can be written, such as glb";
}

static cli_flag from_table(const mw_command *command, const mw_flag *flag) {
    const bool is_step = flag->step == NULL || flag->step->role == MW_STEP_FLAG;
    const cli_group group = is_step                             ? CLI_STEPS
                            : flag->step->role == MW_STEP_INPUT ? CLI_SHARED
                                                                : CLI_OWN;
    cli_flag made = {flag->option, group, true, flag->adds_step};

    /* It also says what to make of a folder, or of standard output. */
    if (strcmp(made.option.name, "to") == 0 && (command == NULL || cli_has_out(command))) {
        made.option.type = MW_VALUE_TEXT;
        made.option.form = "SECONDS|FORMAT";
        made.option.rule = needs_time_or_format;
    }
    return made;
}

static void add_options(cli_flags *flags, const mw_option *option, cli_group group) {
    for (; option->name != NULL; option++) {
        flags->items[flags->count++] = (cli_flag){*option, .group = group};
    }
}

void cli_list_flags(const mw_command *command, cli_flags *flags) {
    mw_flag table[MW_MOST_FLAGS];
    flags->count = mw_command_read_flags(command, table);
    for (size_t i = 0; i < flags->count; i++) {
        flags->items[i] = from_table(command, &table[i]);
    }
    if (cli_has_out(command)) {
        add_options(flags, folder_options, CLI_OWN);
    } else if (command != NULL && command->output == NULL) {
        add_options(flags, viewer_options, CLI_OWN);
    }
    add_options(flags, shared_options, CLI_SHARED);
}

const cli_flag *cli_find_flag(const cli_flags *flags, const char *name, size_t length) {
    for (size_t i = 0; i < flags->count; i++) {
        const char *own = flags->items[i].option.name;
        if (strlen(own) == length && strncmp(own, name, length) == 0) {
            return &flags->items[i];
        }
    }
    return NULL;
}

cli_line cli_value_form(const mw_option *option) {
    cli_line form;
    snprintf(form.text, sizeof form.text, option->optional ? "[%s]" : "%s",
             option->form != NULL ? option->form : "");
    return form;
}

cli_line cli_option_help(const mw_option *option) {
    const bool has_usual = option->usual != NULL;
    cli_line help;
    snprintf(help.text, sizeof help.text, "%s%s%s%s%s%s", option->help,
             option->rule == needs_time_or_format ? "; or the format for a folder, or for -" : "",
             option->repeats ? "; may be repeated" : "", has_usual ? " (default: " : "",
             has_usual ? option->usual : "", has_usual ? ")" : "");
    return help;
}
