/* From a request to its handler, and from what that printed to a reply. */
#include "view/routes.h"
#include "view/server.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_MODEL ((size_t)1 << 31)
#define LARGEST_LIST ((size_t)1 << 24)

typedef enum reply_form {
    AS_JSON,
    AS_PACKET
} reply_form;

struct view_route {
    const char *method;
    const char *path;
    view_handler *handle; /* NULL for those that do not wait for the document */
    reply_form form;      /* unless it gives a file */
    size_t body_limit;
};

static const view_route routes[] = {
    {"GET", "/", NULL, AS_JSON, 0},
    {"GET", "/api/progress", NULL, AS_JSON, 0},
    {"POST", "/api/cancel", NULL, AS_JSON, 0},
    {"GET", "/api/state", view_get_state, AS_JSON, 0},
    {"GET", "/api/scene", view_get_scene, AS_PACKET, 0},
    {"GET", "/api/image", view_get_image, AS_JSON, 0},
    {"GET", "/api/frame", view_get_frame, AS_PACKET, 0},
    {"GET", "/api/edges", view_get_edges, AS_PACKET, 0},
    {"GET", "/api/weights", view_get_weights, AS_PACKET, 0},
    {"POST", "/api/pose", view_post_pose, AS_PACKET, 0},
    {"POST", "/api/morph", view_post_morph, AS_PACKET, 0},
    {"POST", "/api/drag", view_post_drag, AS_PACKET, 0},
    {"POST", "/api/reset", view_post_reset, AS_PACKET, 0},
    {"POST", "/api/open", view_post_open, AS_JSON, LARGEST_MODEL},
    {"POST", "/api/paint", view_post_paint, AS_PACKET, LARGEST_LIST},
    {"POST", "/api/commit", view_post_commit, AS_JSON, 0},
    {"POST", "/api/undo", view_post_undo, AS_JSON, 0},
    {"POST", "/api/redo", view_post_redo, AS_JSON, 0},
    {"POST", "/api/rig", view_post_rig, AS_JSON, LARGEST_LIST},
    {"POST", "/api/simulate", view_post_simulate, AS_JSON, LARGEST_LIST},
    {"POST", "/api/optimize", view_post_optimize, AS_JSON, 0},
    {"POST", "/api/save", view_post_save, AS_JSON, 0},
};

const view_route *view_find_route(const char *method, const char *path) {
    for (size_t i = 0; i < CLI_COUNT(routes); i++) {
        if (strcmp(routes[i].method, method) == 0 && strcmp(routes[i].path, path) == 0) {
            return &routes[i];
        }
    }
    return NULL;
}

size_t view_body_limit(const view_route *route) {
    return route->body_limit;
}

view_reply view_refusal(unsigned status, mw_status cause, const char *message) {
    view_reply reply = {status, VIEW_JSON, {0}};
    FILE *json = open_memstream(&reply.body.bytes, &reply.body.size);
    if (json != NULL) {
        cli_print_string(json, "{\"status\": ", mw_status_name(cause));
        cli_print_string(json, ", \"message\": ", message);
        fputs("}\n", json);
        fclose(json);
    }
    return reply;
}

bool view_on_progress(void *server, const char *stage, double done) {
    view_server *own = server;
    pthread_mutex_lock(&own->progress_lock);
    own->stage = stage;
    own->done = done;
    pthread_mutex_unlock(&own->progress_lock);
    return !own->is_cancelled;
}

static void answer_at_once(view_server *server, const view_route *route, view_call *call) {
    if (strcmp(route->path, "/") == 0) {
        view_give_file(call, "text/html; charset=utf-8", view_page, view_page_size);
    } else if (strcmp(route->path, "/api/cancel") == 0) {
        server->is_cancelled = true;
        fputs("{}", call->json);
    } else {
        pthread_mutex_lock(&server->progress_lock);
        cli_print_string(call->json, "{\"stage\": ", server->stage);
        cli_print_number(call->json, ", \"done\": ", server->done);
        pthread_mutex_unlock(&server->progress_lock);
        fputc('}', call->json);
    }
}

static void answer_in_turn(view_server *server, const view_route *route, view_call *call) {
    pthread_mutex_lock(&server->document_lock);
    server->is_cancelled = false;
    if (view_check_document(call)) {
        route->handle(call);
    }
    view_on_progress(server, NULL, 0);
    pthread_mutex_unlock(&server->document_lock);
}

/* Puts the JSON and its length in front of the data. */
static void make_packet(view_call *call, const view_buffer *text) {
    const uint32_t length = (uint32_t)text->size;
    const size_t head = (sizeof length + text->size + 7) / 8 * 8;
    const size_t data_size = call->data.size;
    if (length != text->size || view_buffer_extend(&call->data, head) == NULL) {
        view_fail_for_memory(call);
        return;
    }
    char *bytes = call->data.bytes;
    memmove(bytes + head, bytes, data_size);
    memset(bytes, ' ', head);
    memcpy(bytes, &length, sizeof length);
    memcpy(bytes + sizeof length, text->bytes, text->size);
    call->file_type = VIEW_BYTES;
}

view_reply view_answer(view_server *server, const view_route *route, view_call *call) {
    view_buffer text = {0};
    call->document = &server->document;
    call->json = open_memstream(&text.bytes, &text.size);
    if (call->json != NULL) {
        (route->handle != NULL ? answer_in_turn : answer_at_once)(server, route, call);
    }
    const bool is_printed = call->json != NULL && !ferror(call->json);
    if (call->json == NULL || fclose(call->json) != 0 || !is_printed) {
        view_fail_for_memory(call);
    } else if (view_ok(call) && route->form == AS_PACKET) {
        make_packet(call, &text);
    }
    if (!view_ok(call)) {
        free(text.bytes);
        free(call->data.bytes);
        const mw_status cause = call->error.status;
        const unsigned status = cause == MW_ERROR_ARGUMENT ? 400 : 422;
        return view_refusal(call->is_stale ? 409 : status, cause, call->error.message);
    }
    if (call->file_type == NULL) {
        return (view_reply){200, VIEW_JSON, text};
    }
    free(text.bytes);
    return (view_reply){200, call->file_type, call->data};
}
