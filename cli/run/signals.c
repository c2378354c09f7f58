#include "run/signals.h"

#include "support/support.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int caught_signal;

static void note_signal(int number) {
    int none = 0;
    atomic_compare_exchange_strong(&caught_signal, &none, number);
}

/* Inputs are mapped, so this is what reading past the end of one comes to. */
static void give_up_on_input(int number) {
    static const char message[] =
        "meshwright: error: an input was cut short, or its disk failed, while it was in use\n";
    (void)number;
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(CLI_FAILURE);
}

static void catch_unless_ignored(int number, unsigned flags) {
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)flags};
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
        sigaction(number, &action, NULL);
    }
}

/* The first signal cancels the job, which removes its temporary files. A second one is not caught,
 * but for a closed pipe's, which comes with every write. A file size limit becomes a failed write.
 */
void cli_watch_signals(void) {
    catch_unless_ignored(SIGINT, SA_RESETHAND);
    catch_unless_ignored(SIGTERM, SA_RESETHAND);
    catch_unless_ignored(SIGHUP, SA_RESETHAND);
    catch_unless_ignored(SIGPIPE, 0);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGBUS, give_up_on_input);
}

bool cli_is_interrupted(void) {
    return caught_signal != 0;
}

void cli_pass_signal_on(void) {
    if (caught_signal != 0) {
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
}
