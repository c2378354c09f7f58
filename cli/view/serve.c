#include "view/serve.h"

#include "run/messages.h"
#include "run/perform.h"
#include "run/signals.h"
#include "view/server.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define OPENER "open"
#else
#define OPENER "xdg-open"
#endif

/* Returns the process, or 0. */
static pid_t open_browser(char *address) {
    char *browser = getenv("BROWSER");
    char *words[] = {browser != NULL && browser[0] != '\0' ? browser : OPENER, address, NULL};
    pid_t opener = 0;
    if (posix_spawnp(&opener, words[0], NULL, NULL, words, environ) != 0) {
        cli_print_about("warning", NULL, "no browser could be started: open the address in one");
        return 0;
    }
    return opener;
}

static void serve(const view_server *server, cli_run *run) {
    char address[96];
    snprintf(address, sizeof address, "http://127.0.0.1:%u/?token=%s", server->port, server->token);
    printf("%s\n", address);
    fflush(stdout);
    if (!run->quiet && isatty(STDERR_FILENO)) {
        fputs("Press Ctrl-C to stop. Work that has not been saved from the page is then lost.\n",
              stderr);
    }
    pid_t opener = cli_find(run->call, "no-open") == NULL ? open_browser(address) : 0;
    while (!cli_is_interrupted()) {
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
        opener = opener != 0 && waitpid(opener, NULL, WNOHANG) == 0 ? opener : 0;
    }
}

int cli_serve(cli_run *run, unsigned port) {
    view_server server = {.document.run = run,
                          .document_lock = PTHREAD_MUTEX_INITIALIZER,
                          .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    const char *slash = strrchr(run->input, '/');
    mw_scene *scene = NULL;
    if (cli_perform(run, &scene) != CLI_SUCCESS) {
        return CLI_FAILURE;
    }
    if (!view_document_open(&server.document, scene, slash != NULL ? slash + 1 : run->input)) {
        return cli_fail_for_memory(&run->error);
    }
    run->holds_warnings = true;
    run->watcher = (cli_watcher){view_on_progress, &server};
    const int status = view_server_start(&server, run, port);
    if (status == CLI_SUCCESS) {
        serve(&server, run);
    }
    view_server_stop(&server);
    run->watcher = (cli_watcher){0};
    view_document_close(&server.document);
    return status;
}
