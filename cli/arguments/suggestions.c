#include "arguments/suggestions.h"

#include <string.h>

typedef struct search {
    const char *word;
    size_t length;
    const char *nearest;
    size_t slips;
} search;

static search begin_search(const char *word) {
    return (search){word, strcspn(word, "="), NULL, SIZE_MAX};
}

static void consider(search *s, const char *name) {
    const size_t slips = mw_text_slips(s->word, s->length, name);
    if (slips < s->slips) {
        s->nearest = name;
        s->slips = slips;
    }
}

int cli_refuse_command(const char *word, mw_error *err) {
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

int cli_refuse_option(const mw_command *command, const char *argument, mw_error *err) {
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

int cli_refuse_operand(const mw_command *command, const char *word, bool adds_clips,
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
