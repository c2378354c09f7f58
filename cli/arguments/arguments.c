/* Options may stand anywhere, as "--name value" or "--name=value". */
#include "arguments/arguments.h"

#include "support/paths.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_WORDS = 3 /* the command, IN and OUT */
};

typedef struct parser {
    cli_call *call;
    mw_error *err;
    cli_flags flags; /* the command's, or those of every command until that is known */
    char **next;
    char **end;
    const char *words[MAX_WORDS + 1];
    size_t word_count;
} parser;

/* Searches for the known name with the least edit distance from a mistyped word. */
typedef struct search {
    const char *word;
    size_t length;
    const char *nearest;
    size_t distance;
} search;

static search begin_search(const char *word) {
    return (search){word, strcspn(word, "="), NULL, SIZE_MAX};
}

static void consider(search *s, const char *name) {
    const size_t distance = mw_text_slips(s->word, s->length, name);
    if (distance < s->distance) {
        s->nearest = name;
        s->distance = distance;
    }
}

static int refuse_command(const char *word, mw_error *err) {
    search s = begin_search(word);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        consider(&s, mw_command_at(i)->name);
    }
    if (s.nearest != NULL) {
        return cli_misuse(err, "there is no command \"%s\"; did you mean %s?", word, s.nearest);
    }
    const bool is_model = mw_format_from_path(word) != MW_FORMAT_UNKNOWN;
    return cli_misuse(err, "there is no command \"%s\"%s", word,
                      is_model ? "; put one first, such as convert or info" : "");
}

static cli_line commands_that_have(const char *name, size_t length) {
    cli_line owners = {""};
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        cli_flags flags;
        cli_list_flags(mw_command_at(i), &flags);
        const size_t used = strlen(owners.text);
        if (cli_find_flag(&flags, name, length) != NULL) {
            snprintf(owners.text + used, sizeof owners.text - used, "%s%s", used > 0 ? ", " : "",
                     mw_command_at(i)->name);
        }
    }
    return owners;
}

static int refuse_option(const mw_command *command, const char *argument, mw_error *err) {
    search s = begin_search(argument + strspn(argument, "-"));
    const cli_line owners = commands_that_have(s.word, s.length);
    if (command != NULL && owners.text[0] != '\0' && s.word == argument + 2) {
        return cli_misuse(err, "%s has no option --%.*s, which is for %s", command->name,
                          (int)s.length, s.word, owners.text);
    }
    if (cli_is_among(s.word, s.length, "i|in|input|o|out|output")) {
        return cli_misuse(err, "there is no option %s; files follow the command, as IN OUT",
                          argument);
    }
    cli_flags flags;
    cli_list_flags(command, &flags);
    for (size_t i = 0; i < flags.count; i++) {
        consider(&s, flags.items[i].option.name);
    }
    if (s.nearest != NULL) {
        return cli_misuse(err, "there is no option %s; did you mean --%s?", argument, s.nearest);
    }
    return cli_misuse(err, "there is no option %s", argument);
}

static int refuse_operand(const mw_command *command, const char *word, bool adds_clips,
                          mw_error *err) {
    const char *advice = "";
    if (adds_clips) {
        advice = "; give --add-clips before each file of clips";
    } else if (cli_has_out(command) && mw_format_from_path(word) != MW_FORMAT_UNKNOWN) {
        advice = "; for several models, give their folder";
    }
    return cli_misuse(err, "%s takes %s, and \"%s\" is one too many%s", command->name,
                      command->operands, word, advice);
}

/* An option may precede the command, so any command's option is accepted until that is known. */
static bool find_flag(const parser *p, const char *name, size_t length, cli_flag *flag) {
    const cli_flag *found = cli_find_flag(&p->flags, name, length);
    cli_flags others;
    for (size_t i = 0; found == NULL && p->call->command == NULL && mw_command_at(i) != NULL; i++) {
        cli_list_flags(mw_command_at(i), &others);
        found = cli_find_flag(&others, name, length);
    }
    if (found != NULL) {
        *flag = *found;
    }
    return found != NULL;
}

/* "0,5" and "1mm" count, so that they are refused as numbers, and not as files. */
static bool is_number_next(const parser *p) {
    const char *word = p->next < p->end ? *p->next : "";
    const char *unit = word + strspn(word, "0123456789+-.,eE");
    return strpbrk(word, "0123456789") != NULL &&
           cli_is_among(unit, strlen(unit), "|%|m|cm|mm|deg");
}

static int read_option(parser *p, const char *argument) {
    const char *name = strcmp(argument, "-h") == 0 ? "help"
                       : argument[1] == '-'        ? argument + 2
                                                   : "";
    const size_t length = strcspn(name, "=");
    cli_setting *setting = &p->call->settings[p->call->setting_count];
    if (!find_flag(p, name, length, &setting->flag)) {
        return refuse_option(p->call->command, argument, p->err);
    }
    p->call->setting_count++;
    const mw_option *option = &setting->flag.option;
    if (name[length] == '=') {
        setting->text = name + length + 1;
    } else if (option->type != MW_VALUE_SWITCH && p->next < p->end &&
               (!option->optional || is_number_next(p))) {
        setting->text = *p->next++;
    }
    return CLI_SUCCESS;
}

/* On Windows, the argument "my models\" ends in a quotation mark, and takes in what follows. */
static int read_word(parser *p, char *word) {
    if (mwi_os_is_windows() && strchr(word, '"') != NULL) {
        return cli_misuse(p->err, "%s is no path; leave out the \\ before the closing \"", word);
    }
    if (p->word_count == 0 && strcmp(word, "help") == 0) {
        return read_option(p, "--help");
    }
    if (p->word_count <= MAX_WORDS) {
        p->words[p->word_count++] = cli_use_slashes(word);
    }
    if (p->word_count > 1) {
        return CLI_SUCCESS;
    }
    p->call->command = mw_command_find(word);
    cli_list_flags(p->call->command, &p->flags);
    return p->call->command != NULL ? CLI_SUCCESS : refuse_command(word, p->err);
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

/* An option that came before the command may have been parsed as another command's. */
static int check_setting(const parser *p, cli_setting *setting) {
    char argument[64];
    snprintf(argument, sizeof argument, "--%s", setting->flag.option.name);
    const char *name = argument + 2;
    if (!find_flag(p, name, strlen(name), &setting->flag)) {
        return refuse_option(p->call->command, argument, p->err);
    }
    if (mw_option_check(&setting->flag.option, setting->text, p->err) != MW_OK) {
        return CLI_MISUSE;
    }
    const mw_value_type type = setting->flag.option.type;
    if (type == MW_VALUE_FILE || type == MW_VALUE_NEW_FILE || type == MW_VALUE_FOLDER) {
        cli_use_slashes((char *)setting->text); /* which lies in the arguments */
    }
    const char *ending = strcmp(name, "to") == 0 ? setting->text + (*setting->text == '.') : "";
    if (cli_is_output_ending(ending)) {
        p->call->format = ending;
        setting->flag.is_for_recipe = false;
    }
    return CLI_SUCCESS;
}

/* A command with no OUT may read a second file, which is the first option of its output. */
static const mw_option *second_operand(const mw_command *command) {
    const bool reads_two =
        !cli_has_out(command) && command->output != NULL && strchr(command->operands, ' ') != NULL;
    return reads_two ? mw_step_option(command->output, 0) : NULL;
}

/* The viewer may start empty, unless a flag is about the model. */
static int check_without_input(const parser *p) {
    const cli_call *call = p->call;
    for (size_t i = 0; i < call->setting_count; i++) {
        const cli_flag *flag = &call->settings[i].flag;
        if (flag->is_for_recipe || flag->option.type == MW_VALUE_NEW_FILE) {
            return cli_misuse(p->err, "%s needs IN for --%s", call->command->name,
                              flag->option.name);
        }
    }
    return CLI_SUCCESS;
}

static int take_operands(const parser *p) {
    cli_call *call = p->call;
    const mw_option *second = second_operand(call->command);
    const bool takes_second = second != NULL && cli_find(call, second->name) == NULL;
    const size_t wanted = cli_has_out(call->command) || takes_second ? 3 : 2;
    if (p->word_count > wanted) {
        return refuse_operand(call->command, p->words[wanted], cli_find(call, "add-clips") != NULL,
                              p->err);
    }
    if (p->word_count < wanted && call->command->operands[0] == '[') {
        return check_without_input(p);
    }
    if (p->word_count < wanted) {
        return cli_misuse(p->err, "%s needs %s", call->command->name, call->command->operands);
    }
    call->input = p->words[1];
    if (takes_second) {
        call->settings[call->setting_count++] =
            (cli_setting){{.option = *second, .is_for_recipe = true}, p->words[2]};
    } else {
        call->output = p->words[2];
    }
    return CLI_SUCCESS;
}

int cli_parse(cli_call *call, int argument_count, char **arguments, mw_error *err) {
    parser p = {.call = call, .err = err, .next = arguments, .end = arguments + argument_count};
    cli_list_flags(NULL, &p.flags);
    call->settings = calloc((size_t)argument_count + 1, sizeof *call->settings);
    if (call->settings == NULL) {
        return cli_fail_for_memory(err);
    }
    int status = read_arguments(&p);
    for (size_t i = 0; status == CLI_SUCCESS && i < call->setting_count; i++) {
        status = check_setting(&p, &call->settings[i]);
    }
    const bool only_prints = cli_find(call, "help") != NULL || cli_find(call, "version") != NULL ||
                             cli_find(call, "generate") != NULL;
    return status == CLI_SUCCESS && call->command != NULL && !only_prints ? take_operands(&p)
                                                                          : status;
}

const cli_setting *cli_find(const cli_call *call, const char *name) {
    for (size_t i = call->setting_count; i-- > 0;) {
        if (strcmp(call->settings[i].flag.option.name, name) == 0) {
            return &call->settings[i];
        }
    }
    return NULL;
}

const char *cli_text(const cli_call *call, const char *name) {
    const cli_setting *setting = cli_find(call, name);
    return setting != NULL ? setting->text : NULL;
}

/* The program never sets a locale, so strtod always takes a decimal point. */
double cli_number(const cli_call *call, const char *name, double usual) {
    const char *text = cli_text(call, name);
    return text != NULL ? strtod(text, NULL) : usual;
}

bool cli_is_stream(const char *path) {
    return path != NULL && strcmp(path, "-") == 0;
}
