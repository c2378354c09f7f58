/* The manual page, in roff. It has no date, so that every build gives the same bytes. */
#include "arguments/arguments.h"
#include "commands/commands.h"
#include "manuals/pages.h"
#include "support/support.h"

static const char synopsis[] =
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "meshwright \\- convert, clean, optimise, rig, simulate and render 3D models\n"
    ".SH SYNOPSIS\n"
    ".B meshwright\n"
    "COMMAND IN [OUT] [OPTION...]\n";

static const char description[] =
    "IN's format is known by its content first and its name second.\n"
    "OUT's is the one that its name gives.\n"
    ".PP\n"
    "Options may stand anywhere, as \\fB\\-\\-name value\\fR or \\fB\\-\\-name=value\\fR,\n"
    "and \\fB\\-\\-\\fR ends them.\n"
    "Results go to standard output, and warnings, errors and progress to standard error.\n";

static const char ending[] =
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
static void print_line(FILE *stream, const char *text) {
    fputs("\\&", stream);
    manual_print_escaped(stream, text, "-\\");
    fputc('\n', stream);
}

static void print_options(FILE *stream, const cli_option *option) {
    for (; option != NULL && option->name != NULL; option++) {
        fputs(".TP\n\\fB\\-\\-", stream);
        manual_print_escaped(stream, option->name, "-");
        fputs(option->value_name != NULL ? "\\fR " : "\\fR", stream);
        print_line(stream, option->value_name != NULL ? option->value_name : "");
        print_line(stream, option->help);
    }
}

static void print_command(FILE *stream, const cli_command *command) {
    fprintf(stream, ".SS \"%s %s\"\n", command->name, command->operands);
    print_line(stream, command->summary);
    if (command->takes_folders) {
        print_line(stream, "IN and OUT may be folders.");
    }
    for (size_t i = 0; i < CLI_COUNT(command->options); i++) {
        print_options(stream, command->options[i]);
    }
}

void manual_print_man(FILE *stream) {
    fprintf(stream, ".TH MESHWRIGHT 1 \"\" \"Meshwright %s\" \"User Commands\"\n", mw_version());
    fprintf(stream, "%s.SH DESCRIPTION\n%s\n%s", synopsis, cli_purpose, description);
    fputs(".SH COMMANDS\n", stream);
    for (size_t i = 0; cli_commands[i] != NULL; i++) {
        print_command(stream, cli_commands[i]);
    }
    fputs(".SH OPTIONS OF EVERY COMMAND\n", stream);
    print_options(stream, cli_shared_options);
    fprintf(stream, ".SH EXIT STATUS\n%s\n%s", cli_exit_codes, ending);
}
