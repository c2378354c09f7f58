/* Each line of the input is a call of the viewer's routes: ROUTE?NAME=VALUE&NAME=VALUE BODY. */
#include "../harness.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CALLS = 16,
    MOST_OPTIONS = 12
};

static mw_editor *create_editor(mw_context *ctx) {
    static const mw_bone bones[] = {{"hip", MW_NONE, {0, 0, 0}, {0, 1, 0}, 0},
                                    {"knee", 0, {0, 1, 0}, {0, 2, 0}, 0}};
    mw_error err = {0};
    mw_scene *scene = mw_scene_create(ctx, NULL);
    mw_mesh *box = mw_mesh_create_box(ctx, 1, 1, 1, NULL);
    mw_scene_add_mesh(scene, mw_scene_add_node(scene, MW_NONE, "box", NULL), box, MW_NONE, NULL);
    mw_scene_add_mesh(scene, mw_scene_add_node(scene, MW_NONE, NULL, NULL), box, MW_NONE, NULL);
    mw_skeleton *skeleton = mw_skeleton_create(ctx, bones, 2, NULL);
    mw_weight_opts weights;
    mw_weight_opts_init(&weights, sizeof weights);
    weights.method = MW_WEIGHTS_ENVELOPE;
    mw_scene_rig(scene, &(mw_rig_opts){sizeof(mw_rig_opts), skeleton, NULL, &weights}, NULL, &err);
    fuzz_require(&err, "the boxes can be rigged");
    mw_editor *editor = mw_editor_create(scene, "boxes.glb", NULL);
    mw_skeleton_free(skeleton);
    mw_mesh_release(box);
    mw_scene_free(scene);
    return editor;
}

/* Ends the text at a mark, and returns what follows it, or NULL. */
static char *split(char *text, char mark) {
    char *found = strchr(text, mark);
    if (found == NULL) {
        return NULL;
    }
    *found = '\0';
    return found + 1;
}

/* Other steps could ask for any amount of work, and have the target "operations". */
static bool is_brief(const char *body) {
    static const char *const slow[] = {"simulate", "rig", "colliders", "recode", "\\u"};
    bool is_slow = false;
    for (size_t i = 0; i < sizeof slow / sizeof *slow; i++) {
        is_slow |= strstr(body, slow[i]) != NULL;
    }
    return !is_slow;
}

static void answer_line(mw_context *ctx, mw_editor *editor, char *line) {
    mw_argument options[MOST_OPTIONS] = {{"seconds", "0.05"}, {"from", "0"}};
    const char *body = split(line, ' ');
    char *query = split(line, '?');
    size_t count = strcmp(line, "simulate") == 0 ? 2 : 0;
    while (query != NULL && count < MOST_OPTIONS) {
        char *name = query;
        query = split(name, '&');
        options[count++] = (mw_argument){name, split(name, '=')};
    }
    const uint32_t length = body != NULL ? (uint32_t)strlen(body) : 0;
    const size_t head = strcmp(line, "step") == 0 ? sizeof length : 0;
    char *bytes = malloc(head + length + (length == 0));
    if (bytes != NULL && (head == 0 || body == NULL || is_brief(body))) {
        memcpy(bytes, &length, head);
        memcpy(bytes + head, body != NULL ? body : "", length);
        mw_reply reply;
        mw_error err = {0};
        mw_editor_answer(editor, &(mw_request){line, options, count, bytes, head + length}, &reply,
                         &err);
        fuzz_worked(&err);
        mw_bytes_free(ctx, &reply.body);
    }
    free(bytes);
}

static void require_route(mw_context *ctx, mw_editor *editor, const char *route, size_t times) {
    for (size_t i = 0; i < times; i++) {
        mw_reply reply;
        mw_error err = {0};
        mw_editor_answer(editor, &(mw_request){.route = route}, &reply, &err);
        fuzz_require(&err, "the history can be walked");
        mw_bytes_free(ctx, &reply.body);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    if (text == NULL) {
        return 0;
    }
    memcpy(text, data, size);
    fuzz_case run;
    fuzz_begin(&run, (const uint8_t *)"", 0, "nothing");
    mw_editor *editor = create_editor(run.ctx);
    char *rest = text;
    for (size_t i = 0; rest != NULL && i < MOST_CALLS; i++) {
        char *line = rest;
        rest = split(line, '\n');
        answer_line(run.ctx, editor, line);
    }
    require_route(run.ctx, editor, "undo", MOST_CALLS);
    require_route(run.ctx, editor, "redo", MOST_CALLS);
    mw_editor_free(editor);
    fuzz_end(&run);
    free(text);
    return 0;
}
