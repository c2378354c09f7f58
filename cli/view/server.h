/* The viewer's HTTP server, which listens on the loopback address alone. */
#ifndef CLI_VIEW_SERVER_H
#define CLI_VIEW_SERVER_H

#include "view/document.h"

#include <stdatomic.h>

enum {
    VIEW_TOKEN_BYTES = 16
};

typedef struct view_server {
    view_document document;
    pthread_mutex_t document_lock; /* held for the whole of a call */

    pthread_mutex_t progress_lock;
    const char *stage; /* NULL between jobs */
    double done;
    atomic_bool is_cancelled;

    char token[2 * VIEW_TOKEN_BYTES + 1];
    unsigned port;
    struct MHD_Daemon *daemon;
} view_server;

typedef struct view_reply {
    unsigned status;
    const char *type;
    view_buffer body; /* has no bytes if there was no memory for them */
} view_reply;

/* server.c. A port of 0 is any that is free. */
int view_server_start(view_server *server, cli_run *run, unsigned port);
void view_server_stop(view_server *server);

/* routes.c */
typedef struct view_route view_route;
const view_route *view_find_route(const char *method, const char *path);
size_t view_body_limit(const view_route *route);
view_reply view_answer(view_server *server, const view_route *route, view_call *call);
view_reply view_refusal(unsigned status, mw_status cause, const char *message);
bool view_on_progress(void *server, const char *stage, double done);

/* Made by the build, from viewer/. */
extern const unsigned char view_page[];
extern const size_t view_page_size;

#endif
