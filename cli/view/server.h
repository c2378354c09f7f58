/* The viewer's HTTP server, which listens on the loopback address alone. */
#ifndef CLI_VIEW_SERVER_H
#define CLI_VIEW_SERVER_H

#include "run/run.h"

#include <stdatomic.h>

enum {
    VIEW_TOKEN_BYTES = 16
};

typedef struct view_server {
    mw_context *ctx;
    mw_editor *editor;
    pthread_mutex_t editor_lock; /* held for the whole of a call */

    pthread_mutex_t progress_lock;
    const char *stage; /* NULL between jobs */
    double done;
    atomic_bool is_cancelled;

    char token[2 * VIEW_TOKEN_BYTES + 1];
    unsigned port;
    struct MHD_Daemon *daemon;
} view_server;

/* A port of 0 is any that is free. */
int view_server_start(view_server *server, cli_run *run, unsigned port);
void view_server_stop(view_server *server);

/* For the run's watcher. */
bool view_on_progress(void *server, const char *stage, double done);

/* Made by the build, from viewer/. */
extern const unsigned char view_page[];
extern const size_t view_page_size;

#endif
