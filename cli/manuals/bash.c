/* Completion for bash, which needs nothing from the bash-completion package. */
#include "manuals/pages.h"

/* Bash splits --name=value into three words. */
static const char opening[] =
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

static const char ending[] =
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

static void print_name(FILE *stream, const mw_command *command, const mw_option *option) {
    (void)command;
    fprintf(stream, " --%s", option->name);
}

static void print_value(FILE *stream, const mw_command *command, const mw_option *option) {
    const manual_value value = manual_value_of(command, option);
    if (value.kind == MANUAL_WORDS) {
        fprintf(stream, "    --%s) _meshwright_offer '%s'; return ;;\n", option->name, value.words);
    } else if (value.kind != MANUAL_NO_VALUE) {
        fprintf(stream, "    --%s) compopt -o %s; return ;;\n", option->name,
                value.kind == MANUAL_FILE ? "default" : "dirnames");
    }
}

static void print_command(FILE *stream, const mw_command *command) {
    fprintf(stream, "  %s)\n    options='", command != NULL ? command->name : "*");
    manual_visit_options(stream, command, print_name);
    fputs("'\n    case $previous in\n", stream);
    manual_visit_options(stream, command, print_value);
    fputs("    esac\n    ;;\n", stream);
}

void manual_print_bash(FILE *stream) {
    fputs(opening, stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        print_command(stream, mw_command_at(i));
    }
    print_command(stream, NULL);
    fprintf(stream, "%s_meshwright_commands='", ending);
    manual_print_command_names(stream, " ");
    fputs("'\n", stream);
}
