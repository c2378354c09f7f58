/* Refusing a command or an option that there is not, with what was probably meant. */
#include "arguments/arguments.h"

#include "commands/commands.h"
#include "run/messages.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_WORD = 32
};

typedef struct search {
    const char *word;
    size_t length;
    const char *nearest;
    size_t distance;
} search;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Levenshtein's, a row at a time. */
static size_t edit_distance(const char *word, size_t length, const char *name) {
    size_t row[LONGEST_WORD + 1];
    for (size_t i = 0; i <= length; i++) {
        row[i] = i;
    }
    for (; *name != '\0'; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t replaced = diagonal + (tolower((unsigned char)word[i - 1]) != *name);
            diagonal = row[i];
            row[i] = least(replaced, least(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

/* One slip is allowed in a short word, and two in a longer one. */
static search begin_search(const char *word) {
    const size_t length = least(strcspn(word, "="), LONGEST_WORD);
    return (search){word, length, NULL, length < 5 ? 2 : 3};
}

static void consider(search *s, const char *name) {
    const size_t distance = edit_distance(s->word, s->length, name);
    if (distance < s->distance) {
        s->nearest = name;
        s->distance = distance;
    }
}

static void consider_list(search *s, const cli_option *list) {
    for (; list != NULL && list->name != NULL; list++) {
        consider(s, list->name);
    }
}

int cli_refuse_command(cli_run *run, const char *word) {
    search s = begin_search(word);
    for (size_t i = 0; cli_commands[i] != NULL; i++) {
        consider(&s, cli_commands[i]->name);
    }
    if (s.nearest != NULL) {
        return cli_misuse(run, "there is no command \"%s\"; did you mean %s?", word, s.nearest);
    }
    const bool is_model = mw_format_from_path(word) != MW_FORMAT_UNKNOWN;
    return cli_misuse(run, "there is no command \"%s\"%s", word,
                      is_model ? "; put one first, such as convert or info" : "");
}

int cli_refuse_option(cli_run *run, const char *argument) {
    search s = begin_search(argument + strspn(argument, "-"));
    if (cli_find_word(s.word, s.length, "i|in|input|o|out|output") >= 0) {
        return cli_misuse(run, "there is no option %s; files follow the command, as IN OUT",
                          argument);
    }
    for (size_t i = 0; run->command != NULL && i < CLI_COUNT(run->command->options); i++) {
        consider_list(&s, run->command->options[i]);
    }
    consider_list(&s, cli_shared_options);
    if (s.nearest != NULL) {
        return cli_misuse(run, "there is no option %s; did you mean --%s?", argument, s.nearest);
    }
    return cli_misuse(run, "there is no option %s", argument);
}

int cli_refuse_foreign_option(cli_run *run, const char *name) {
    char owners[128] = "";
    for (size_t i = 0; cli_commands[i] != NULL; i++) {
        const size_t used = strlen(owners);
        if (cli_option_named(cli_commands[i], name) != NULL) {
            snprintf(owners + used, sizeof owners - used, "%s%s", used > 0 ? ", " : "",
                     cli_commands[i]->name);
        }
    }
    return cli_misuse(run, "%s has no option --%s, which is for %s", run->command->name, name,
                      owners);
}

int cli_refuse_operand(cli_run *run, const char *word) {
    uint32_t first = 0;
    cli_read_character(word, &first);
    const char *advice = "";
    if (first >= 0x2010 && first <= 0x2015) {
        advice = "; an option begins with two hyphens, not with a dash";
    } else if (cli_find(run, "add-clips") != NULL) {
        advice = "; give --add-clips before each file of clips";
    } else if (run->command->takes_folders && mw_format_from_path(word) != MW_FORMAT_UNKNOWN) {
        advice = "; for several models, give their folder";
    }
    return cli_misuse(run, "%s takes %s, and \"%s\" is one too many%s", run->command->name,
                      run->command->operands, word, advice);
}
