/* The viewer from start to end: loading, serving, and opening the browser. */
#ifndef CLI_VIEW_SERVE_H
#define CLI_VIEW_SERVE_H

#include "run/run.h"

int cli_serve(cli_run *run, unsigned port);

#endif
