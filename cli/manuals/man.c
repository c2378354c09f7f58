/* The manual page, in roff. It has no date, so that every build gives the same bytes. */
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
    "Both may be folders, or \\- for standard input and output.\n"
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

static void print_option(FILE *stream, const mw_command *command, const mw_option *option) {
    (void)command;
    fputs(".TP\n\\fB\\-\\-", stream);
    manual_print_escaped(stream, option->name, "-");
    fputs(option->form != NULL ? "\\fR " : "\\fR", stream);
    print_line(stream, cli_value_form(option).text);
    print_line(stream, cli_option_help(option).text);
}

void manual_print_man(FILE *stream) {
    fprintf(stream, ".TH MESHWRIGHT 1 \"\" \"Meshwright %s\" \"User Commands\"\n", mw_version());
    fprintf(stream, "%s.SH DESCRIPTION\n%s\n%s", synopsis, MANUAL_PURPOSE, description);
    fputs(".SH COMMANDS\n", stream);
    for (size_t i = 0; mw_command_at(i) != NULL; i++) {
        const mw_command *command = mw_command_at(i);
        fprintf(stream, ".SS \"%s %s\"\n", command->name, command->operands);
        print_line(stream, command->help);
        manual_visit_group(stream, command, CLI_OWN, print_option);
    }
    fputs(".SH STEPS\nEvery command runs these in the order given, before its own.\n", stream);
    manual_visit_group(stream, NULL, CLI_STEPS, print_option);
    fputs(".SH OPTIONS OF EVERY COMMAND\n", stream);
    manual_visit_group(stream, NULL, CLI_SHARED, print_option);
    fprintf(stream, ".SH EXIT STATUS\n%s\n%s", MANUAL_EXIT_CODES, ending);
}
