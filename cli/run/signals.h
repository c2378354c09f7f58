/* Stopping cleanly when interrupted. */
#ifndef CLI_RUN_SIGNALS_H
#define CLI_RUN_SIGNALS_H

#include <stdbool.h>

void cli_watch_signals(void);
bool cli_is_interrupted(void);

/* Ends the program by the signal that interrupted it, if one did. */
void cli_pass_signal_on(void);

#endif
