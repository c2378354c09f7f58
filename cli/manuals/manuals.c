/* Everything here is generated from the flags, so none of it can fall out of date. */
#include "manuals/manuals.h"

#include "arguments/flags.h"

#include <ctype.h>
#include <string.h>

#define MANUAL_PURPOSE "Meshwright takes a 3D model to a correct, small glTF, computing in 64-bit."
#define MANUAL_EXIT_CODES "0 for success, 1 for bad input or a failed job, 2 for a wrong call."

typedef enum manual_value_kind {
    MANUAL_NO_VALUE, /* or none is needed */
    MANUAL_WORDS,
    MANUAL_FILE,
    MANUAL_FOLDER
} manual_value_kind;

/* What a shell can offer after an option. */
typedef struct manual_value {
    manual_value_kind kind;
    char words[128]; /* with spaces between; empty for a number or a name */
} manual_value;

typedef void manual_visitor(FILE *stream, const mw_command *command, const mw_option *option);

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

/* The lower-case words of a form are literal values, and the others are placeholders. */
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

static manual_value manual_value_of(const mw_command *command, const mw_option *option) {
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

/* With no command, these visit the flags that every command has. */
static void visit_group(FILE *stream, const mw_command *command, cli_group group,
                        manual_visitor *visit) {
    cli_flags flags;
    cli_list_flags(command, &flags);
    for (size_t i = 0; i < flags.count; i++) {
        if (flags.items[i].group == group) {
            visit(stream, command, &flags.items[i].option);
        }
    }
}

static void visit_options(FILE *stream, const mw_command *command, manual_visitor *visit) {
    for (cli_group group = CLI_OWN; group < CLI_GROUP_COUNT; group++) {
        visit_group(stream, command, group, visit);
    }
}

static void print_command_names(FILE *stream, const char *separator) {
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        fprintf(stream, "%s%s", i > 0 ? separator : "", mw_command_at(i)->name);
    }
}

/* Puts a backslash before each character that is in `special`. */
static void print_escaped(FILE *stream, const char *text, const char *special) {
    for (; *text != '\0'; text++) {
        if (strchr(special, *text) != NULL) {
            fputc('\\', stream);
        }
        fputc(*text, stream);
    }
}

/* --help */

enum {
    FORM_WIDTH = 26
};

static void print_help_option(FILE *stream, const mw_command *command, const mw_option *option) {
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
        visit_group(stream, command, CLI_OWN, print_help_option);
    } else {
        print_overview(stream);
    }
    fputs("\nSteps, which every command runs in the order given:\n", stream);
    visit_group(stream, command, CLI_STEPS, print_help_option);
    fputs("\nOptions of every command:\n", stream);
    visit_group(stream, command, CLI_SHARED, print_help_option);
    fputs("\nExit codes: " MANUAL_EXIT_CODES "\n", stream);
}

/* The manual page, in roff. It has no date, so that every build gives the same bytes. */

static const char man_synopsis[] =
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "meshwright \\- convert, clean, optimise, rig, simulate and render 3D models\n"
    ".SH SYNOPSIS\n"
    ".B meshwright\n"
    "COMMAND IN [OUT] [OPTION...]\n";

static const char man_description[] =
    "IN's format is known by its content first and its name second.\n"
    "OUT's is the one that its name gives.\n"
    "Both may be folders, or \\- for standard input and output.\n"
    ".PP\n"
    "Options may stand anywhere, as \\fB\\-\\-name value\\fR or \\fB\\-\\-name=value\\fR,\n"
    "and \\fB\\-\\-\\fR ends them.\n"
    "Results go to standard output, and warnings, errors and progress to standard error.\n";

static const char man_ending[] =
    ".SH ENVIRONMENT\n"
    ".TP\n"
    ".B MESHWRIGHT_SIMD\n"
    "\\fBoff\\fR selects the portable code, which gives the same bytes.\n"
    ".TP\n"
    ".B BROWSER\n"
    "The program with which \\fBview\\fR opens its page.\n"
    ".SH EXAMPLES\n"
    ".nf\n"
    "meshwright convert hero.fbx hero.glb\n"
    "meshwright optimize models site/models \\-\\-preset web\n"
    "meshwright render hero.glb hero.png \\-\\-clip run \\-\\-frames 4\n"
    ".fi\n"
    ".SH SEE ALSO\n"
    "The full reference is \\fIdocs/commands.md\\fR, in Meshwright's documentation.\n";

/* The empty glyph keeps a leading dot or quote from being read as a request. */
static void print_man_line(FILE *stream, const char *text) {
    fputs("\\&", stream);
    print_escaped(stream, text, "-\\");
    fputc('\n', stream);
}

static void print_man_option(FILE *stream, const mw_command *command, const mw_option *option) {
    (void)command;
    fputs(".TP\n\\fB\\-\\-", stream);
    print_escaped(stream, option->name, "-");
    fputs(option->form != NULL ? "\\fR " : "\\fR", stream);
    print_man_line(stream, cli_value_form(option).text);
    print_man_line(stream, cli_option_help(option).text);
}

static void print_man(FILE *stream) {
    fprintf(stream, ".TH MESHWRIGHT 1 \"\" \"Meshwright %s\" \"User Commands\"\n", mw_version());
    fprintf(stream, "%s.SH DESCRIPTION\n%s\n%s", man_synopsis, MANUAL_PURPOSE, man_description);
    fputs(".SH COMMANDS\n", stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        const mw_command *command = mw_command_at(i);
        fprintf(stream, ".SS \"%s %s\"\n", command->name, command->operands);
        print_man_line(stream, command->help);
        visit_group(stream, command, CLI_OWN, print_man_option);
    }
    fputs(".SH STEPS\nEvery command runs these in the order given, before its own.\n", stream);
    visit_group(stream, NULL, CLI_STEPS, print_man_option);
    fputs(".SH OPTIONS OF EVERY COMMAND\n", stream);
    visit_group(stream, NULL, CLI_SHARED, print_man_option);
    fprintf(stream, ".SH EXIT STATUS\n%s\n%s", MANUAL_EXIT_CODES, man_ending);
}

/* Completion for bash, which needs nothing from the bash-completion package. */

/* Bash splits --name=value into three words. */
static const char bash_opening[] =
    "# Made by `meshwright --generate bash`.\n"
    "_meshwright() {\n"
    "  local current=$2 previous=$3 command='' options='' word\n"
    "  if [[ $previous == = ]]; then\n"
    "    previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "  fi\n"
    "  COMPREPLY=()\n"
    "  for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
    "    if [[ -z $command && \" $_meshwright_commands \" == *\" $word \"* ]]; then\n"
    "      command=$word\n"
    "    fi\n"
    "  done\n"
    "  case $command in\n";

static const char bash_ending[] =
    "  esac\n"
    "  if [[ $current == -* ]]; then\n"
    "    _meshwright_offer \"$options\"\n"
    "  elif [[ -z $command ]]; then\n"
    "    _meshwright_offer \"$_meshwright_commands\"\n"
    "  else\n"
    "    compopt -o default\n"
    "  fi\n"
    "}\n"
    "\n"
    "# What stands before a comma is kept, for the options that take a list.\n"
    "_meshwright_offer() {\n"
    "  local last=${current##*,}\n"
    "  mapfile -t COMPREPLY < <(compgen -P \"${current%\"$last\"}\" -W \"$1\" -- \"$last\")\n"
    "}\n"
    "\n"
    "complete -F _meshwright meshwright\n";

static void print_bash_name(FILE *stream, const mw_command *command, const mw_option *option) {
    (void)command;
    fprintf(stream, " --%s", option->name);
}

static void print_bash_value(FILE *stream, const mw_command *command, const mw_option *option) {
    const manual_value value = manual_value_of(command, option);
    if (value.kind == MANUAL_WORDS) {
        fprintf(stream, "    --%s) _meshwright_offer '%s'; return ;;\n", option->name, value.words);
    } else if (value.kind != MANUAL_NO_VALUE) {
        fprintf(stream, "    --%s) compopt -o %s; return ;;\n", option->name,
                value.kind == MANUAL_FILE ? "default" : "dirnames");
    }
}

static void print_bash_command(FILE *stream, const mw_command *command) {
    fprintf(stream, "  %s)\n    options='", command != NULL ? command->name : "*");
    visit_options(stream, command, print_bash_name);
    fputs("'\n    case $previous in\n", stream);
    visit_options(stream, command, print_bash_value);
    fputs("    esac\n    ;;\n", stream);
}

static void print_bash(FILE *stream) {
    fputs(bash_opening, stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        print_bash_command(stream, mw_command_at(i));
    }
    print_bash_command(stream, NULL);
    fprintf(stream, "%s_meshwright_commands='", bash_ending);
    print_command_names(stream, " ");
    fputs("'\n", stream);
}

/* Completion for zsh: the body of the function _meshwright. */

/* Within double quotes, where _arguments also gives a meaning to brackets and colons. */
static const char zsh_special[] = "\"$`\\[]:";

static void print_zsh_action(FILE *stream, const manual_value *value) {
    if (value->kind != MANUAL_WORDS) {
        fputs(value->kind == MANUAL_FILE ? ":_files" : ":_files -/", stream);
    } else if (value->words[0] != '\0') {
        fprintf(stream, ":(%s)", value->words);
    } else {
        fputs(": ", stream);
    }
}

/* The star lets an option be given again. */
static void print_zsh_option(FILE *stream, const mw_command *command, const mw_option *option) {
    const manual_value value = manual_value_of(command, option);
    fprintf(stream, "    \"*--%s%s[", option->name, value.kind != MANUAL_NO_VALUE ? "=" : "");
    print_escaped(stream, cli_option_help(option).text, zsh_special);
    fputc(']', stream);
    if (value.kind != MANUAL_NO_VALUE) {
        fputc(':', stream);
        print_escaped(stream, option->form, "\"$`\\:");
        print_zsh_action(stream, &value);
    }
    fputs("\" \\\n", stream);
}

static void print_zsh_command(FILE *stream, const mw_command *command) {
    fprintf(stream, "%s)\n  _arguments -S \\\n", command != NULL ? command->name : "*");
    visit_options(stream, command, print_zsh_option);
    fprintf(stream, "    '%s'\n  ;;\n",
            command != NULL ? "*:file:_files" : "*:command:{_describe command verbs}");
}

static void print_zsh(FILE *stream) {
    fputs("#compdef meshwright\n# Made by `meshwright --generate zsh`.\nlocal -a verbs=(\n",
          stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        fprintf(stream, "  \"%s:", mw_command_at(i)->name);
        print_escaped(stream, mw_command_at(i)->help, "\"$`\\");
        fputs("\"\n", stream);
    }
    fputs(")\nlocal -a before=(\"${(@)words[1,CURRENT-1]}\")\ncase ${before[(r)(", stream);
    print_command_names(stream, "|");
    fputs(")]} in\n", stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        print_zsh_command(stream, mw_command_at(i));
    }
    print_zsh_command(stream, NULL);
    fputs("esac\n", stream);
}

/* Completion for fish. */

/* Starts a rule that holds after the command, or before any if that is NULL. */
static void print_fish_condition(FILE *stream, const mw_command *command) {
    fputs("complete -c meshwright -n ", stream);
    if (command != NULL) {
        fprintf(stream, "'__fish_seen_subcommand_from %s'", command->name);
    } else {
        fputs("__meshwright_needs_command", stream);
    }
}

static void print_fish_description(FILE *stream, const char *text) {
    fputs(" -d '", stream);
    print_escaped(stream, text, "'\\");
    fputs("'\n", stream);
}

static void print_fish_option(FILE *stream, const mw_command *command, const mw_option *option) {
    const manual_value value = manual_value_of(command, option);
    print_fish_condition(stream, command);
    fprintf(stream, " -l %s", option->name);
    if (value.kind == MANUAL_WORDS) {
        fprintf(stream, " -x -a '%s'", value.words);
    } else if (value.kind == MANUAL_FILE) {
        fputs(" -r -F", stream);
    } else if (value.kind == MANUAL_FOLDER) {
        fputs(" -x -a '(__fish_complete_directories)'", stream);
    }
    print_fish_description(stream, cli_option_help(option).text);
}

static void print_fish(FILE *stream) {
    fputs("# Made by `meshwright --generate fish`.\n"
          "function __meshwright_needs_command\n"
          "    not __fish_seen_subcommand_from ",
          stream);
    print_command_names(stream, " ");
    fputs("\nend\n", stream);
    visit_options(stream, NULL, print_fish_option);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        print_fish_condition(stream, NULL);
        fprintf(stream, " -f -a %s", mw_command_at(i)->name);
        print_fish_description(stream, mw_command_at(i)->help);
        visit_options(stream, mw_command_at(i), print_fish_option);
    }
}

void cli_generate(FILE *stream, const char *kind) {
    static const struct {
        const char *kind;
        void (*print)(FILE *stream);
    } manuals[] = {
        {"man", print_man}, {"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    for (size_t i = 0; i < CLI_COUNT(manuals); i++) {
        if (cli_is_among(kind, strlen(kind), manuals[i].kind)) {
            manuals[i].print(stream);
        }
    }
}
