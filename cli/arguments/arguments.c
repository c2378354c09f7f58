/* The command line. Options may stand anywhere, as "--name value" or "--name=value". */
#include "arguments/arguments.h"

#include "commands/commands.h"
#include "manuals/manuals.h"
#include "run/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WORDS = 3 /* the command, IN and OUT */
};

const cli_option cli_shared_options[] = {
    {"threads", CLI_POSITIVE, "N", "use N threads (default: one for each processor)"},
    {"quiet", CLI_FLAG, NULL, "print no warnings or progress"},
    {"strict", CLI_FLAG, NULL, "fail, and write nothing, if there is any warning"},
    {"report", CLI_TEXT, "FILE.json", "write the outcome and the warnings for a program to read"},
    {"depfile", CLI_TEXT, "FILE", "write a rule for Make or Ninja that lists every file read"},
    {"max-influences", CLI_POSITIVE, "N", "keep each vertex's N strongest joints"},
    {"add-clips", CLI_TEXT, "FILE", "add FILE's clips, matching bones by name; may be repeated"},
    {"up", CLI_TEXT, "y|z", "z turns a model that has Z up to glTF's Y (default: y)"},
    {"scale", CLI_NUMBER, "FACTOR", "scale the model, such as by 0.001 for millimetres"},
    {"from", CLI_DISTANCE, "SECONDS", "where to start in an Alembic cache"},
    {"to", CLI_TIME_OR_FORMAT, "SECONDS|FORMAT",
     "where to stop in it; or what to make of a folder (default: glb)"},
    {"fps", CLI_DISTANCE, "N", "resample an Alembic cache at this rate"},
    {"root", CLI_TEXT, "DIR", "let the model refer to files within DIR only, and search it"},
    {"help", CLI_FLAG, NULL, "show this help"},
    {"version", CLI_FLAG, NULL, "show the version"},
    {"generate", CLI_TEXT, "man|bash|zsh|fish", "print the manual page, or a shell's completion"},
    {0},
};

typedef struct parser {
    cli_run *run;
    char **next;
    char **end;
    const char *words[MOST_WORDS + 1];
    size_t word_count;
} parser;

static const cli_option *find_in_list(const cli_option *list, const char *name, size_t length) {
    for (; list != NULL && list->name != NULL; list++) {
        if (strlen(list->name) == length && strncmp(list->name, name, length) == 0) {
            return list;
        }
    }
    return NULL;
}

static const cli_option *find_in_command(const cli_command *command, const char *name,
                                         size_t length) {
    const cli_option *option = NULL;
    for (size_t i = 0; option == NULL && i < CLI_COUNT(command->options); i++) {
        option = find_in_list(command->options[i], name, length);
    }
    return option != NULL ? option : find_in_list(cli_shared_options, name, length);
}

const cli_option *cli_option_named(const cli_command *command, const char *name) {
    return find_in_command(command, name, strlen(name));
}

/* An option may come before the command, so until that is known any command's will do. */
static const cli_option *find_option(const cli_run *run, const char *name, size_t length) {
    const cli_option *option = run->command ? find_in_command(run->command, name, length) : NULL;
    for (size_t i = 0; option == NULL && cli_commands[i] != NULL; i++) {
        option = find_in_command(cli_commands[i], name, length);
    }
    return option;
}

/* The program never sets a locale, so strtod always takes a decimal point. */
static bool read_number(const char *text, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*number);
}

static bool read_named_number(char *text, double *number) {
    char *sign = strrchr(text, '=');
    if (sign == NULL || sign == text || !read_number(sign + 1, number)) {
        return false;
    }
    *sign = '\0';
    return true;
}

static mw_format format_by_name(const char *name) {
    char path[16];
    snprintf(path, sizeof path, "a.%s", name + (name[0] == '.'));
    return strchr(path + 2, '.') == NULL ? mw_format_from_path(path) : MW_FORMAT_UNKNOWN;
}

static bool read_time_or_format(const char *text, double *number) {
    if (mw_format_can_save(format_by_name(text))) {
        *number = (double)NAN;
        return true;
    }
    return read_number(text, number) && *number >= 0;
}

/* Returns what the value should have been, or NULL when it is good. */
static const char *read_value(cli_value_kind kind, char *text, double *number) {
    switch (kind) {
    case CLI_NUMBER:
    case CLI_OPTIONAL_NUMBER:
        return read_number(text, number) ? NULL : "a number, such as 1.5";
    case CLI_DISTANCE:
        return read_number(text, number) && *number >= 0 ? NULL
                                                         : "a number from 0 up, such as 0.001";
    case CLI_POSITIVE:
        return read_number(text, number) && *number >= 1 && *number <= 1e9 &&
                       *number == floor(*number)
                   ? NULL
                   : "a whole number from 1 up";
    case CLI_TIME_OR_FORMAT:
        return read_time_or_format(text, number)
                   ? NULL
                   : "seconds from 0 up, or a format that can be written, such as glb";
    case CLI_NAMED_NUMBER:
        return read_named_number(text, number) ? NULL : "a name and a number, such as smile=0.5";
    default:
        return text[0] != '\0' ? NULL : "a value";
    }
}

/* "0,5" and "1mm" count, so that they are refused as numbers, and not as files. */
static bool is_number_next(const parser *p) {
    const char *word = p->next < p->end ? *p->next : "";
    const char *unit = word + strspn(word, "0123456789+-.,eE");
    return strpbrk(word, "0123456789") != NULL &&
           cli_find_word(unit, strlen(unit), "|%|m|cm|mm|deg") >= 0;
}

static int read_option(parser *p, char *argument) {
    cli_run *run = p->run;
    char *name = argument + 2;
    const size_t length = strcspn(name, "=");
    const cli_option *option = strcmp(argument, "-h") == 0 ? find_option(run, "help", 4)
                               : argument[1] == '-'        ? find_option(run, name, length)
                                                           : NULL;
    if (option == NULL) {
        return cli_refuse_option(run, argument);
    }
    cli_setting *setting = &run->settings[run->setting_count++];
    setting->option = option;
    char *value = name[length] == '=' ? name + length + 1 : NULL;
    if (option->kind == CLI_FLAG) {
        return value == NULL ? CLI_SUCCESS : cli_misuse(run, "--%s takes no value", option->name);
    }
    if (value == NULL && option->kind == CLI_OPTIONAL_NUMBER && !is_number_next(p)) {
        return CLI_SUCCESS;
    }
    if (value == NULL && p->next == p->end) {
        return cli_misuse(run, "--%s needs %s after it", option->name, option->value_name);
    }
    value = value != NULL ? value : *p->next++;
    setting->text = value;
    const char *wanted = read_value(option->kind, value, &setting->number);
    return wanted == NULL
               ? CLI_SUCCESS
               : cli_misuse(run, "--%s needs %s, not \"%s\"", option->name, wanted, value);
}

static const cli_command *find_command(const char *name) {
    size_t i = 0;
    while (cli_commands[i] != NULL && strcmp(cli_commands[i]->name, name) != 0) {
        i++;
    }
    return cli_commands[i];
}

static int read_word(parser *p, const char *word) {
    cli_run *run = p->run;
    if (p->word_count == 0 && strcmp(word, "help") == 0) {
        run->settings[run->setting_count++].option = find_option(run, "help", 4);
        return CLI_SUCCESS;
    }
    if (p->word_count <= MOST_WORDS) {
        p->words[p->word_count++] = word;
    }
    run->command = find_command(p->words[0]);
    return run->command != NULL ? CLI_SUCCESS : cli_refuse_command(run, word);
}

static int read_arguments(parser *p) {
    bool options_ended = false;
    int status = CLI_SUCCESS;
    while (status == CLI_SUCCESS && p->next < p->end) {
        char *argument = *p->next++;
        if (options_ended || argument[0] != '-' || argument[1] == '\0') {
            status = read_word(p, argument);
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else {
            status = read_option(p, argument);
        }
    }
    return status;
}

static int check_call(const parser *p) {
    cli_run *run = p->run;
    const cli_command *command = run->command;
    for (size_t i = 0; i < run->setting_count; i++) {
        const char *name = run->settings[i].option->name;
        const cli_option *own = cli_option_named(command, name);
        if (own == NULL) {
            return cli_refuse_foreign_option(run, name);
        }
        /* One that came before the command may have been taken for another command's. */
        run->settings[i].option = own;
    }
    const size_t wanted = strchr(command->operands, ' ') != NULL ? 3 : 2;
    if (p->word_count > wanted) {
        return cli_refuse_operand(run, p->words[wanted]);
    }
    if (p->word_count < wanted) {
        return cli_misuse(run, "%s needs %s", command->name, command->operands);
    }
    run->input = p->words[1];
    run->output = p->words[2];
    return CLI_SUCCESS;
}

bool cli_parse(cli_run *run, int argument_count, char **arguments, int *status) {
    parser p = {.run = run, .next = arguments, .end = arguments + argument_count};
    run->settings = calloc((size_t)argument_count + 1, sizeof *run->settings);
    *status = run->settings != NULL ? read_arguments(&p) : cli_fail_for_memory(run);
    if (*status != CLI_SUCCESS) {
        return false;
    }
    if (cli_find(run, "help") != NULL) {
        cli_print_help(stdout, run->command);
    } else if (cli_find(run, "version") != NULL) {
        printf("meshwright %s\n", mw_version());
    } else if (cli_find(run, "generate") != NULL) {
        *status = cli_generate(run, cli_find(run, "generate"));
    } else if (run->command == NULL) {
        cli_print_help(stderr, NULL);
        *status = CLI_MISUSE;
    } else {
        *status = check_call(&p);
        return *status == CLI_SUCCESS;
    }
    return false;
}

const cli_setting *cli_find(const cli_run *run, const char *name) {
    for (size_t i = run->setting_count; i-- > 0;) {
        if (strcmp(run->settings[i].option->name, name) == 0 && !isnan(run->settings[i].number)) {
            return &run->settings[i];
        }
    }
    return NULL;
}

const char *cli_text(const cli_run *run, const char *name) {
    const cli_setting *setting = cli_find(run, name);
    return setting != NULL ? setting->text : NULL;
}

double cli_number(const cli_run *run, const char *name, double fallback) {
    const cli_setting *setting = cli_find(run, name);
    return setting != NULL ? setting->number : fallback;
}

mw_format cli_named_format(const cli_run *run) {
    for (size_t i = run->setting_count; i-- > 0;) {
        if (isnan(run->settings[i].number)) {
            return format_by_name(run->settings[i].text);
        }
    }
    return MW_FORMAT_UNKNOWN;
}
