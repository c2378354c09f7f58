#include "commands/commands.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "view/serve.h"

#include <math.h>

static const cli_option options[] = {
    {"port", CLI_DISTANCE, "N", "the port to listen on (default: any that is free)"},
    {"no-open", CLI_FLAG, NULL, "print the address, and open no browser"},
    {0},
};

static int check(cli_run *run) {
    const double port = cli_number(run, "port", 0);
    if (port > UINT16_MAX || port != floor(port)) {
        return cli_misuse(run, "--port takes a whole number up to %d", UINT16_MAX);
    }
    return CLI_SUCCESS;
}

static int view(cli_run *run) {
#if CLI_WITH_VIEWER
    return cli_serve(run, (unsigned)cli_number(run, "port", 0));
#else
    return cli_fail(run, MW_ERROR_UNSUPPORTED, "this build has no viewer");
#endif
}

const cli_command cli_view = {
    .name = "view",
    .operands = "IN",
    .summary = "Look at a model in the browser, and pose, paint, simulate or optimise it there.",
    .options = {options},
    .stays_open = true,
    .check = check,
    .run = view,
};
