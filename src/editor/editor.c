/* The editor's API: the table of routes, and building a reply from a handler's output. */
#include "editor/editor.h"

#include <stdio.h>

#define MAX_MODEL_BYTES ((size_t)1 << 31)
#define MAX_LIST_BYTES ((size_t)1 << 24)

typedef struct route {
    mw_route about;
    mwi_handler *handle;
    enum {
        AS_JSON,
        AS_PACKET,
        AS_FILE
    } form;
} route;

static const route routes[] = {
    {{"state", "GET", 0}, mwi_route_state, AS_JSON},
    {{"scene", "GET", 0}, mwi_route_scene, AS_PACKET},
    {{"image", "GET", 0}, mwi_route_image, AS_FILE},
    {{"frame", "GET", 0}, mwi_route_frame, AS_PACKET},
    {{"edges", "GET", 0}, mwi_route_edges, AS_PACKET},
    {{"weights", "GET", 0}, mwi_route_weights, AS_PACKET},
    {{"pose", "POST", 0}, mwi_route_pose, AS_PACKET},
    {{"morph", "POST", 0}, mwi_route_morph, AS_PACKET},
    {{"drag", "POST", 0}, mwi_route_drag, AS_PACKET},
    {{"reset", "POST", 0}, mwi_route_reset, AS_PACKET},
    {{"open", "POST", MAX_MODEL_BYTES}, mwi_route_open, AS_JSON},
    {{"paint", "POST", MAX_LIST_BYTES}, mwi_route_paint, AS_PACKET},
    {{"commit", "POST", 0}, mwi_route_commit, AS_JSON},
    {{"undo", "POST", 0}, mwi_route_undo, AS_JSON},
    {{"redo", "POST", 0}, mwi_route_redo, AS_JSON},
    {{"rig", "POST", MAX_LIST_BYTES}, mwi_route_rig, AS_JSON},
    {{"simulate", "POST", MAX_LIST_BYTES}, mwi_route_simulate, AS_JSON},
    {{"optimize", "POST", 0}, mwi_route_optimize, AS_JSON},
    {{"save", "POST", 0}, mwi_route_save, AS_FILE},
};

const mw_route *mw_route_find(const char *name) {
    for (size_t i = 0; i < MWI_COUNT(routes); i++) {
        if (mwi_same_string(routes[i].about.name, name)) {
            return &routes[i].about;
        }
    }
    return NULL;
}

mw_editor *mw_editor_create(const mw_scene *scene, const char *name, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_editor *editor = mwi_alloc_zeroed(&job, 1, sizeof *editor);
    if (editor != NULL) {
        editor->ctx = scene->ctx;
        mwi_editor_open(&job, editor, mwi_scene_copy(&job, scene), name);
    }
    if (mwi_job_end(&job, err) != MW_OK) {
        mw_editor_free(editor);
        return NULL;
    }
    return editor;
}

void mw_editor_free(mw_editor *editor) {
    if (editor != NULL) {
        mwi_editor_close(editor);
        mwi_free(editor->ctx, editor->warnings.items);
        mwi_free(editor->ctx, editor->morphs.items);
        mwi_free(editor->ctx, editor);
    }
}

/* Every frame of a clip would repeat the warnings of the one before. */
void mw_editor_add_warning(mw_editor *editor, const mw_warning *warning) {
    for (size_t i = editor->old_warning_count; i < editor->warnings.count; i++) {
        if (strcmp(editor->warnings.items[i].message, warning->message) == 0) {
            return;
        }
    }
    mwi_job job = mwi_job_begin(editor->ctx, NULL);
    mwi_kept_warning *kept = MWI_PUSH(&job, &editor->warnings);
    if (kept != NULL) {
        snprintf(kept->code, sizeof kept->code, "%s", warning->code);
        snprintf(kept->message, sizeof kept->message, "%s", warning->message);
        kept->count = warning->count;
    }
}

/* Fails a call that must not reach its handler, and returns its HTTP code, or else 0. */
static unsigned refuse(mwi_call *call, const route *found) {
    const mw_editor *editor = call->editor;
    if (found == NULL) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT, "there is no such route");
        return 404;
    }
    if (call->request->body_size > found->about.max_body) {
        mwi_set_error(call->job, MW_ERROR_LIMIT, "the request's body may have %zu bytes at most",
                      found->about.max_body);
        return 413;
    }
    if (mwi_call_number(call, "document", editor->document) != editor->document) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT,
                      "another tab has opened \"%.200s\" in place of this model; reload the page "
                      "to work on that",
                      editor->name);
        return 409;
    }
    return 0;
}

/* Puts the JSON and its length in front of the data. */
static void make_packet(mwi_text *data, const mwi_text *json) {
    const uint32_t length = (uint32_t)json->bytes.count;
    const size_t head = mwi_round_up(sizeof length + length, 8);
    if (length != json->bytes.count) {
        mwi_set_error(data->job, MW_ERROR_LIMIT, "the reply's JSON would pass 4 GiB");
    } else if (mwi_text_reserve(data, head) != NULL) {
        char *bytes = data->bytes.items;
        memmove(bytes + head, bytes, data->bytes.count);
        memset(bytes, ' ', head);
        memcpy(bytes, &length, sizeof length);
        memcpy(bytes + sizeof length, json->bytes.items, length);
        data->bytes.count += head;
    }
}

/* An image is never served with the MIME type that its model states, since a browser might run it
 * as a page. */
static void handle(mwi_call *call, const route *found, mw_reply *reply) {
    found->handle(call);
    mwi_json_close(call->json);
    if (found->form == AS_PACKET && mwi_ok(call->job)) {
        make_packet(call->data, &call->json->text);
    }
    mwi_text *body = found->form == AS_JSON ? &call->json->text : call->data;
    const size_t size = body->bytes.count;
    char *bytes = mwi_job_flush(call->job) ? mwi_text_take(body) : NULL;
    if (bytes != NULL) {
        const char *type = found->form == AS_JSON ? "application/json" : "application/octet-stream";
        *reply = (mw_reply){200, type, {bytes, size}};
    }
}

mw_status mw_editor_answer(mw_editor *editor, const mw_request *request, mw_reply *reply,
                           mw_error *err) {
    const route *found = (const route *)mw_route_find(request->route);
    mwi_job job = mwi_job_begin(editor->ctx, NULL);
    mwi_text data = mwi_text_begin(&job);
    mwi_json_writer json;
    mwi_json_writer_init(&json, &job, false);
    mwi_call call = {&job, &job.error, editor, request, &json, &data};
    *reply = (mw_reply){.code = refuse(&call, found)};
    mwi_json_open_object(&json, NULL);
    if (found != NULL && mwi_ok(&job)) {
        handle(&call, found, reply);
    }
    if (reply->code == 0) {
        reply->code = job.error.status == MW_ERROR_ARGUMENT ? 400 : 422;
    }
    mwi_json_writer_free(&json);
    mwi_text_free(&data);
    return mwi_job_end(&job, err);
}
