/* The viewer's editor, for a host that carries the page's calls itself. */
#include "call.h"

struct mwb_editor {
    mwb_scene *owner; /* an empty scene, whose context the editor uses */
    mw_editor *editor;
};

typedef MWI_LIST(mw_argument) argument_list;

mwb_editor *mwb_editor_create(mwb_call *call) {
    mwb_scene *owner = mwb_create(call);
    mwb_editor *editor = owner != NULL ? mwi_alloc(&call->job, 1, sizeof *editor) : NULL;
    if (editor == NULL) {
        mwb_scene_free(owner);
        return NULL;
    }
    *editor = (mwb_editor){owner, mw_editor_create(owner->scene, "", &call->job.error)};
    if (editor->editor == NULL) {
        mwb_editor_free(editor);
        return NULL;
    }
    return editor;
}

void mwb_editor_free(mwb_editor *editor) {
    if (editor != NULL) {
        mwb_scene *owner = editor->owner;
        mw_editor_free(editor->editor);
        mwi_free(&owner->context->ctx, editor);
        mwb_scene_free(owner);
    }
}

static bool read_options(mwb_call *call, const char *text, argument_list *options) {
    mwi_json json = {0};
    mwi_json_value *root = mwi_json_parse(&call->job, &json, text, strlen(text), 0);
    mwi_json_value *pairs = mwi_json_expect(&json, root, MWI_JSON_ARRAY);
    MWI_JSON_EACH (pair, pairs) {
        mwi_json_value *name = mwi_json_first(mwi_json_expect(&json, pair, MWI_JSON_ARRAY));
        if (name == NULL || mwi_json_count(pair) != 2) {
            mwi_json_set_error(&json, pair, MW_ERROR_ARGUMENT, "must be a name and a value");
            break;
        }
        const mw_argument option = {
            mwi_json_string(&json, name, call->arena),
            mwi_json_string(&json, mwi_json_after(pair, name), call->arena)};
        MWI_ADD(&call->job, options, option);
    }
    mwi_json_free(&json);
    return mwi_ok(&call->job);
}

static void put_answer(mwb_call *call, const mw_reply *reply, const mw_error *error) {
    mwi_json_writer *json = &call->result;
    mwi_json_open_object(json, NULL);
    mwi_json_put_unsigned(json, "code", reply->code);
    if (error->status != MW_OK) {
        mwi_json_put_string(json, "status", mw_status_name(error->status));
        mwi_json_put_string(json, "message", error->message);
    } else {
        mwi_json_put_string(json, "type", reply->type);
        const mwi_blob *body = mwi_memory_files_add(&call->outputs, "body", reply->body.size);
        if (body != NULL && reply->body.size > 0) {
            memcpy(body->data, reply->body.data, reply->body.size);
        }
    }
    mwi_json_close(json);
}

int mwb_editor_answer(mwb_call *call, mwb_editor *editor, const char *route, const char *options) {
    argument_list given = {0};
    if (mwb_enter(call, editor != NULL ? editor->owner : NULL) && editor != NULL &&
        read_options(call, options != NULL ? options : "[]", &given)) {
        const mwi_memory_file *body = mwi_memory_files_find(&call->inputs, "body");
        const mw_request request = {route, given.items, given.count,
                                    body != NULL ? body->bytes->data : NULL,
                                    body != NULL ? body->bytes->size : 0};
        mw_reply reply;
        mw_error error;
        call->editor = editor->editor;
        mw_editor_answer(editor->editor, &request, &reply, &error);
        call->editor = NULL;
        put_answer(call, &reply, &error);
        mw_bytes_free(&editor->owner->context->ctx, &reply.body);
    }
    mwi_free(call->engine->ctx, given.items);
    return mwb_leave(call);
}
