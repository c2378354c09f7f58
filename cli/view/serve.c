#include "view/serve.h"

#include "run/messages.h"
#include "view/server.h"

#include <string.h>

static void serve(const view_server *server, cli_run *run) {
    char address[96];
    snprintf(address, sizeof address, "http://127.0.0.1:%u/?token=%s", server->port, server->token);
    printf("%s\n", address);
    fflush(stdout);
    if (!run->quiet && cli_stderr_is_terminal()) {
        fputs("Press Ctrl-C to stop. Work that has not been saved from the page is then lost.\n",
              stderr);
    }
    if (cli_find(run->call, "no-open") == NULL && !cli_open_browser(address)) {
        cli_print_about("warning", NULL, "no browser could be started: open the address in one");
    }
    while (!cli_is_interrupted()) {
        mwi_os_sleep(100000);
    }
}

static void on_warning(void *server, const mw_warning *warning) {
    mw_editor_add_warning(((view_server *)server)->editor, warning);
}

int cli_serve(cli_run *run, unsigned port) {
    view_server server = {.ctx = run->ctx,
                          .editor_lock = PTHREAD_MUTEX_INITIALIZER,
                          .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    const char *slash = strrchr(run->input, '/');
    mw_scene *scene = NULL;
    if (cli_perform(run, &scene) != CLI_SUCCESS) {
        return CLI_FAILURE;
    }
    server.editor = mw_editor_create(scene, slash != NULL ? slash + 1 : run->input, &run->error);
    mw_scene_free(scene);
    if (server.editor == NULL) {
        return CLI_FAILURE;
    }
    for (size_t i = 0; i < run->warning_count; i++) {
        const cli_warning *held = &run->warnings[i];
        on_warning(&server, &(mw_warning){held->code, held->message, held->count});
    }
    run->holds_warnings = true;
    run->watcher = (cli_watcher){view_on_progress, on_warning, &server};
    const int status = view_server_start(&server, run, port);
    if (status == CLI_SUCCESS) {
        serve(&server, run);
    }
    view_server_stop(&server);
    run->watcher = (cli_watcher){0};
    mw_editor_free(server.editor);
    return status;
}
