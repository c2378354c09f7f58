/* The undo history, as a list of whole versions of the scene, and the state that describes it. */
#include "editor/editor.h"

/* Each stroke stores a new copy of a mesh's weights, so a large model keeps fewer versions. */
#define VERTICES_IN_HISTORY 2e7
#define MIN_VERSIONS 8

static void drop_versions(mw_editor *editor, size_t first, size_t count) {
    mwi_version *versions = editor->versions;
    for (size_t i = first; i < first + count; i++) {
        mw_scene_free(versions[i].scene);
        mwi_free(editor->ctx, versions[i].bones);
    }
    editor->version_count -= count;
    memmove(versions + first, versions + first + count,
            (editor->version_count - first) * sizeof *versions);
}

void mwi_editor_drop_optimized(mw_editor *editor) {
    mw_scene_free(editor->optimized);
    editor->optimized = NULL;
    mw_bytes_free(editor->ctx, &editor->optimized_file);
}

void mwi_editor_drop_painter(mw_editor *editor) {
    mw_painter_free(editor->painter);
    editor->painter = NULL;
}

/* Frees the data derived from the current version, except the painter, which outlives a stroke. */
static void leave_version(mw_editor *editor) {
    mwi_editor_drop_pose(editor);
    mwi_editor_drop_optimized(editor);
    editor->drag.is_active = false;
}

static void enter_version(mw_editor *editor, size_t index) {
    editor->current = index;
    if (editor->clip >= editor->versions[index].scene->clips.count) {
        editor->clip = MW_NONE;
    }
}

void mwi_editor_close(mw_editor *editor) {
    leave_version(editor);
    mwi_editor_drop_painter(editor);
    drop_versions(editor, 0, editor->version_count);
    while (editor->morphs.count > 0) {
        mwi_free(editor->ctx, editor->morphs.items[--editor->morphs.count].name);
    }
    mwi_free(editor->ctx, editor->name);
}

bool mwi_editor_open(mwi_job *job, mw_editor *editor, mw_scene *scene, const char *name) {
    char *own_name = scene != NULL ? mwi_copy_string(job, name, strlen(name)) : NULL;
    if (own_name == NULL) {
        mw_scene_free(scene);
        return false;
    }
    mwi_editor_close(editor);
    const unsigned number = ++editor->last_number;
    editor->name = own_name;
    editor->versions[0] = (mwi_version){.scene = scene, .number = number, .scene_revision = number};
    editor->version_count = 1;
    editor->current = 0;
    editor->document = editor->saved_number = number;
    editor->clip = MW_NONE;
    editor->time = 0;
    editor->skinning = MW_SKINNING_AS_MARKED;
    return true;
}

static size_t versions_to_keep(const mw_scene *scene) {
    double vertices = 1;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t part = 0; part < geometry->part_count; part++) {
            vertices += (double)mw_mesh_vertex_count(geometry->parts[part].mesh);
        }
    }
    return mwi_min(MIN_VERSIONS + (size_t)(VERTICES_IN_HISTORY / vertices), MWI_MOST_VERSIONS);
}

/* The new version's list of bones has room for one more. */
bool mwi_editor_push(mwi_call *call, mw_scene *scene, mwi_edit_scope scope, const char *label) {
    mw_editor *editor = call->editor;
    const mwi_version *last = mwi_current_version(call);
    mwi_version next = {.scene = scene, .label = label, .number = ++editor->last_number};
    next.scene_revision = scope == MWI_EDIT_KEEPS_GEOMETRY ? last->scene_revision : next.number;
    next.bone_count = scope != MWI_EDIT_CHANGES_ALL ? last->bone_count : 0;
    if (scene != NULL && mwi_ok(call->job)) {
        next.bones = mwi_alloc(call->job, next.bone_count + 1, sizeof *next.bones);
    }
    if (next.bones == NULL) {
        mw_scene_free(scene);
        return false;
    }
    for (size_t i = 0; i < next.bone_count; i++) {
        next.bones[i] = last->bones[i];
    }
    leave_version(editor);
    if (scope != MWI_EDIT_KEEPS_GEOMETRY) {
        mwi_editor_drop_painter(editor);
    }
    drop_versions(editor, editor->current + 1, editor->version_count - editor->current - 1);
    const size_t kept = mwi_min(editor->version_count, versions_to_keep(scene) - 1);
    drop_versions(editor, 0, editor->version_count - kept);
    editor->versions[editor->version_count++] = next;
    enter_version(editor, kept);
    return true;
}

/* Adds a version without this dragged bone. MW_NONE removes all dragged bones. */
static mwi_version *push_without(mwi_call *call, mw_index node, const char *label) {
    mw_scene *scene = mwi_scene_copy(call->job, mwi_current_scene(call));
    if (!mwi_editor_push(call, scene, MWI_EDIT_KEEPS_GEOMETRY, label)) {
        return NULL;
    }
    mwi_version *version = mwi_current_version(call);
    size_t kept = 0;
    for (size_t i = 0; i < version->bone_count && node != MW_NONE; i++) {
        version->bones[kept] = version->bones[i];
        kept += version->bones[i].node != node;
    }
    version->bone_count = kept;
    return version;
}

static void commit_stroke(mwi_call *call) {
    mw_scene *scene = mwi_scene_copy(call->job, mwi_current_scene(call));
    if (scene != NULL) {
        mw_painter_end_stroke(call->editor->painter, scene, call->err);
    }
    if (!mwi_editor_push(call, scene, MWI_EDIT_KEEPS_GEOMETRY, "paint")) {
        mwi_editor_drop_painter(call->editor);
    }
}

bool mwi_editor_commit(mwi_call *call) {
    const mw_editor *editor = call->editor;
    const mwi_open_drag drag = editor->drag;
    mwi_version *dragged = drag.is_active ? push_without(call, drag.bone.node, "drag") : NULL;
    if (dragged != NULL) {
        dragged->bones[dragged->bone_count++] = drag.bone;
    }
    if (mwi_ok(call->job) && editor->painter != NULL && mw_painter_has_stroke(editor->painter)) {
        commit_stroke(call);
    }
    return mwi_ok(call->job);
}

static void reply_pose(mwi_call *call) {
    static const char *const kinds[] = {"linear", "dual-quaternion", "as-marked"};
    const mw_editor *editor = call->editor;
    const mwi_version *version = mwi_current_version(call);
    mwi_reply_index(call, "clip", editor->clip);
    mwi_reply_number(call, "time", editor->time);
    mwi_reply_text(call, "skinning", kinds[editor->skinning]);
    mwi_json_open_array(call->json, "morphs");
    for (size_t i = 0; i < editor->morphs.count; i++) {
        const mwi_morph_override *morph = &editor->morphs.items[i];
        mwi_reply_named_number(call, morph->name, "weight", morph->weight);
    }
    mwi_json_close(call->json);
    mwi_json_open_array(call->json, "posed_bones");
    for (size_t i = 0; i < version->bone_count; i++) {
        mwi_reply_index(call, NULL, version->bones[i].node);
    }
    mwi_json_close(call->json);
}

void mwi_route_state(mwi_call *call) {
    const mw_editor *editor = call->editor;
    const mwi_version *version = mwi_current_version(call);
    const bool can_redo = editor->current + 1 < editor->version_count;
    mwi_reply_text(call, "name", editor->name);
    mwi_reply_index(call, "document", editor->document);
    mwi_reply_index(call, "scene_revision", version->scene_revision);
    mwi_json_put_bool(call->json, "unsaved", version->number != editor->saved_number);
    mwi_reply_text(call, "undo", editor->current > 0 ? version->label : NULL);
    mwi_reply_text(call, "redo", can_redo ? version[1].label : NULL);
    reply_pose(call);
    mwi_json_open_array(call->json, "warnings");
    for (size_t i = 0; i < editor->warnings.count; i++) {
        mwi_json_open_object(call->json, NULL);
        mwi_reply_text(call, "code", editor->warnings.items[i].code);
        mwi_reply_text(call, "message", editor->warnings.items[i].message);
        mwi_json_put_unsigned(call->json, "count", editor->warnings.items[i].count);
        mwi_json_close(call->json);
    }
    mwi_json_close(call->json);
    mwi_json_open_array(call->json, "formats");
    for (size_t i = 0; mw_step_ending(mw_step_find("save"), i) != NULL; i++) {
        mwi_reply_text(call, NULL, mw_step_ending(mw_step_find("save"), i));
    }
    mwi_json_close(call->json);
}

void mwi_route_commit(mwi_call *call) {
    mwi_editor_commit(call);
    mwi_route_state(call);
}

static void move_in_history(mwi_call *call, bool forward) {
    mw_editor *editor = call->editor;
    if (mwi_editor_commit(call) &&
        (forward ? editor->current + 1 < editor->version_count : editor->current > 0)) {
        leave_version(editor);
        mwi_editor_drop_painter(editor);
        enter_version(editor, forward ? editor->current + 1 : editor->current - 1);
    }
    mwi_route_state(call);
}

void mwi_route_undo(mwi_call *call) {
    move_in_history(call, false);
}

void mwi_route_redo(mwi_call *call) {
    move_in_history(call, true);
}

void mwi_route_reset(mwi_call *call) {
    const mw_index node = mwi_call_text(call, "bone") != NULL
                              ? mwi_call_index(call, "bone", mwi_current_scene(call)->nodes.count)
                              : MW_NONE;
    bool is_dragged = false;
    mwi_editor_commit(call);
    for (size_t i = 0; i < mwi_current_version(call)->bone_count; i++) {
        is_dragged |= node == MW_NONE || mwi_current_version(call)->bones[i].node == node;
    }
    if (is_dragged) {
        push_without(call, node, "reset");
    }
    mwi_reply_new_frame(call);
}
