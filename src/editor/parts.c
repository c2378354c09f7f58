/* The parts of the document that the page sets whole: the draft skeleton, the physics marks and the
 * settings of Optimise. Members that are not known here pass through. */
#include "base/map.h"
#include "editor/editor.h"

typedef struct rewriter {
    mwi_call *call;
    const mwi_renumbering *change;
    mwi_json json;
    mwi_json_writer out;
} rewriter;

/* The members of a list's items that are nodes' numbers, of which the first is required, and those
 * that are points in the world. */
typedef struct item_form {
    const char *list;
    const char *nodes[2];
    const char *points[2];
    const char *direction;
} item_form;

static const item_form bone_form = {"bones", {NULL}, {"head", "tail"}, NULL};
static const item_form body_form = {"bodies", {"node"}, {NULL}, NULL};
static const item_form joint_form = {"joints", {"body", "to"}, {"at", "to_at"}, "axis"};

static mw_index read_number(rewriter *r, mwi_json_value *value, mw_kind kind) {
    const uint64_t number = mwi_json_unsigned(&r->json, value, MW_NONE);
    if (value != NULL && number >= mw_scene_count(r->change->before, kind)) {
        mwi_json_set_error(&r->json, value, MW_ERROR_ARGUMENT, "is the number of no %s",
                           mwi_kind_noun(kind));
        return MW_NONE;
    }
    return (mw_index)number;
}

static void rewrite_vector(rewriter *r, const char *key, mwi_json_value *value, bool is_point) {
    double numbers[3];
    if (mwi_json_doubles(&r->json, value, numbers, 3)) {
        const mwi_matrix *moved = &r->change->moved;
        const mwi_vec3 given = mwi_vec3_load(numbers);
        mwi_vec3_store(numbers,
                       is_point ? mwi_matrix_point(moved, given) : mwi_matrix_vector(moved, given));
        mwi_json_put_doubles(&r->out, key, numbers, 3);
    }
}

static mwi_json_value *take(rewriter *r, mwi_json_value *object, const char *key) {
    return key != NULL ? mwi_json_take(&r->json, object, key) : NULL;
}

static void open_with_the_rest(rewriter *r, const char *key, mwi_json_value *object) {
    mwi_json_open_merged(&r->out, key, mwi_json_unread_members(&r->json, object, r->call->arena));
}

static void rewrite_item(rewriter *r, const item_form *form, mwi_json_value *item) {
    mw_index nodes[2];
    for (size_t i = 0; i < 2; i++) {
        const bool is_required = i == 0 && form->nodes[0] != NULL;
        mwi_json_value *value = is_required ? mwi_json_require(&r->json, item, form->nodes[0])
                                            : take(r, item, form->nodes[i]);
        const mw_index old = read_number(r, value, MW_NODES);
        nodes[i] = old != MW_NONE && r->change->nodes != NULL ? r->change->nodes[old] : old;
        if (old != MW_NONE && nodes[i] == MW_NONE) {
            return;
        }
    }
    mwi_json_value *points[2] = {take(r, item, form->points[0]), take(r, item, form->points[1])};
    mwi_json_value *direction = take(r, item, form->direction);
    open_with_the_rest(r, NULL, item);
    for (size_t i = 0; i < 2; i++) {
        mwi_json_put_index(&r->out, form->nodes[i], nodes[i]);
        rewrite_vector(r, form->points[i], points[i], true);
    }
    rewrite_vector(r, form->direction, direction, false);
    mwi_json_close(&r->out);
}

static void rewrite_list(rewriter *r, const item_form *form, mwi_json_value *list) {
    if (mwi_json_expect(&r->json, list, MWI_JSON_ARRAY) == NULL) {
        return;
    }
    mwi_json_open_array(&r->out, form->list);
    MWI_JSON_EACH (item, list) {
        if (mwi_json_expect(&r->json, item, MWI_JSON_OBJECT) != NULL) {
            rewrite_item(r, form, item);
        }
    }
    mwi_json_close(&r->out);
}

static void rewrite_settings(rewriter *r, mwi_json_value *settings) {
    if (mwi_json_expect(&r->json, settings, MWI_JSON_OBJECT) != NULL) {
        const mw_index clip = read_number(r, take(r, settings, "clip"), MW_CLIPS);
        open_with_the_rest(r, "settings", settings);
        mwi_json_put_index(&r->out, "clip",
                           mwi_follow_clip(r->change->before, r->change->after, clip));
        mwi_json_close(&r->out);
    }
}

/* Also checks the text, and gives equal parts the same one. */
static const char *rewrite(mwi_call *call, const mwi_renumbering *change, mwi_part part,
                           const char *text, size_t size) {
    rewriter r = {.call = call, .change = change};
    mwi_json_writer_init(&r.out, call->job, false);
    mwi_json_value *root = mwi_call_parse(call, &r.json, text, size);
    if (root != NULL) {
        const bool is_physics = part == MWI_PART_PHYSICS;
        mwi_json_value *bones = take(&r, root, part == MWI_PART_DRAFT ? bone_form.list : NULL);
        mwi_json_value *bodies = take(&r, root, is_physics ? body_form.list : NULL);
        mwi_json_value *joints = take(&r, root, is_physics ? joint_form.list : NULL);
        mwi_json_value *settings = take(&r, root, is_physics ? "settings" : NULL);
        open_with_the_rest(&r, NULL, root);
        rewrite_list(&r, &bone_form, bones);
        rewrite_list(&r, &body_form, bodies);
        rewrite_list(&r, &joint_form, joints);
        rewrite_settings(&r, settings);
        mwi_json_close(&r.out);
    }
    mwi_json_free(&r.json);
    return mwi_call_keep_json(call, &r.out);
}

void mwi_renumber_parts(mwi_call *call, const mwi_renumbering *change, mwi_version *version) {
    for (mwi_part part = 0; part < MWI_PART_COUNT; part++) {
        const char *text = version->parts[part];
        version->parts[part] =
            text != NULL ? rewrite(call, change, part, text, strlen(text)) : NULL;
    }
}

static void set_part(mwi_call *call, mwi_part part) {
    const mw_request *request = call->request;
    const char *label = mwi_call_text(call, "label");
    label = label != NULL ? label : request->route;
    const bool merges = mwi_call_choice(call, "merge", "0|1") == 1;
    const mw_scene *scene = mwi_current_scene(call);
    const mwi_renumbering unchanged = {scene, scene, NULL, mwi_matrix_identity()};
    const char *text = request->body_size > 0
                           ? rewrite(call, &unchanged, part, request->body, request->body_size)
                           : NULL;
    if (!mwi_editor_commit(call) || mwi_same_string(text, mwi_current_version(call)->parts[part])) {
        return;
    }
    mwi_version next = mwi_next_version(call, label);
    next.parts[part] = text;
    call->editor->open_step = merges ? call->editor->open_step : 0;
    mwi_editor_push(call, next, MWI_EDIT_OVERLAY,
                    mwi_hash_mix(mwi_hash_bytes(label, strlen(label)), part) | 1);
}

void mwi_route_draft(mwi_call *call) {
    set_part(call, MWI_PART_DRAFT);
}

void mwi_route_physics(mwi_call *call) {
    set_part(call, MWI_PART_PHYSICS);
}

void mwi_route_settings(mwi_call *call) {
    set_part(call, MWI_PART_SETTINGS);
}
