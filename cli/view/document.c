/* The history of the open model. */
#include "run/report.h"
#include "view/routes.h"

#include <stdlib.h>
#include <string.h>

/* A stroke gives a version new weights, so a large model keeps fewer. */
#define VERTICES_IN_HISTORY 2e7
#define FEWEST_VERSIONS 8

static void drop_versions(view_document *document, size_t first, size_t count) {
    view_version *versions = document->versions;
    for (size_t i = first; i < first + count; i++) {
        mw_scene_free(versions[i].scene);
        free(versions[i].bones);
    }
    document->version_count -= count;
    memmove(versions + first, versions + first + count,
            (document->version_count - first) * sizeof *versions);
}

void view_drop_candidate(view_document *document) {
    mw_scene_free(document->candidate.scene);
    document->candidate.scene = NULL;
    mw_bytes_free(document->run->ctx, &document->candidate.file);
}

/* All that was made from the current version, but for the brush, which a stroke keeps. */
static void leave_version(view_document *document) {
    view_drop_pose(document);
    view_drop_candidate(document);
    document->drag.is_active = false;
}

void view_document_close(view_document *document) {
    leave_version(document);
    view_drop_palette(document);
    drop_versions(document, 0, document->version_count);
    for (size_t i = 0; i < document->morph_count; i++) {
        free(document->morphs[i].name);
    }
    free(document->morphs);
    free(document->name);
    *document = (view_document){.run = document->run, .last_number = document->last_number};
}

bool view_document_open(view_document *document, mw_scene *scene, const char *name) {
    char *own_name = strdup(name);
    if (own_name == NULL) {
        mw_scene_free(scene);
        return false;
    }
    view_document_close(document);
    const unsigned number = ++document->last_number;
    document->name = own_name;
    document->versions[document->version_count++] =
        (view_version){.scene = scene, .number = number, .scene_revision = number};
    document->number = document->saved_number = number;
    document->clip = MW_NONE;
    document->skinning = MW_SKINNING_AS_MARKED;
    return true;
}

bool view_check_document(view_call *call) {
    const view_document *document = call->document;
    call->is_stale = view_number(call, "document", document->number) != document->number;
    if (call->is_stale) {
        view_fail(call, MW_ERROR_ARGUMENT,
                  "another tab has opened \"%.200s\" in place of this model; reload the page to "
                  "work on that",
                  document->name);
    }
    return view_ok(call);
}

static size_t versions_to_keep(const mw_scene *scene) {
    double vertices = 1;
    for (mw_index i = 0; i < mw_scene_count(scene, MW_GEOMETRIES); i++) {
        const mw_geometry *geometry = mw_scene_geometry(scene, i);
        for (size_t part = 0; part < geometry->part_count; part++) {
            vertices += (double)mw_mesh_vertex_count(geometry->parts[part].mesh);
        }
    }
    const size_t count = FEWEST_VERSIONS + (size_t)(VERTICES_IN_HISTORY / vertices);
    return count < VIEW_MOST_VERSIONS ? count : VIEW_MOST_VERSIONS;
}

static void check_clip(view_document *document) {
    if (document->clip >= mw_scene_count(document->versions[document->current].scene, MW_CLIPS)) {
        document->clip = MW_NONE;
    }
}

/* Its list of bones has room for one more. */
bool view_push(view_call *call, mw_scene *scene, view_change change, const char *label) {
    view_document *document = call->document;
    const view_version *last = view_version_of(call);
    view_version next = {.scene = scene, .label = label, .number = ++document->last_number};
    next.scene_revision = change == VIEW_KEEPS_SHAPES ? last->scene_revision : next.number;
    next.bone_count = change != VIEW_CHANGES_ALL ? last->bone_count : 0;
    next.bones = scene != NULL ? view_alloc(call, next.bone_count + 1, sizeof *next.bones) : NULL;
    if (next.bones == NULL) {
        mw_scene_free(scene);
        return false;
    }
    for (size_t i = 0; i < next.bone_count; i++) {
        next.bones[i] = last->bones[i];
    }
    leave_version(document);
    if (change != VIEW_KEEPS_SHAPES) {
        view_drop_palette(document);
    }
    drop_versions(document, document->current + 1, document->version_count - document->current - 1);
    const size_t kept = versions_to_keep(scene) - 1;
    drop_versions(document, 0, document->version_count > kept ? document->version_count - kept : 0);
    document->current = document->version_count++;
    document->versions[document->current] = next;
    check_clip(document);
    return true;
}

/* A new version without this dragged bone, or with MW_NONE without any. */
static view_version *push_without(view_call *call, mw_index node, const char *label) {
    if (!view_push(call, mw_scene_copy(view_scene(call), &call->error), VIEW_KEEPS_SHAPES, label)) {
        return NULL;
    }
    view_version *version = &call->document->versions[call->document->current];
    size_t kept = 0;
    for (size_t i = 0; i < version->bone_count && node != MW_NONE; i++) {
        version->bones[kept] = version->bones[i];
        kept += version->bones[i].node != node;
    }
    version->bone_count = kept;
    return version;
}

bool view_reset_bones(view_call *call, mw_index node) {
    const view_version *version = view_version_of(call);
    for (size_t i = 0; i < version->bone_count; i++) {
        if (node == MW_NONE || version->bones[i].node == node) {
            return push_without(call, node, "reset") != NULL;
        }
    }
    return true;
}

bool view_commit(view_call *call) {
    const view_drag drag = call->document->drag;
    view_version *dragged = drag.is_active ? push_without(call, drag.bone.node, "drag") : NULL;
    if (dragged != NULL) {
        dragged->bones[dragged->bone_count++] = drag.bone;
    }
    mw_scene *painted = view_ok(call) ? view_finish_stroke(call) : NULL;
    if (painted != NULL && !view_push(call, painted, VIEW_KEEPS_SHAPES, "paint")) {
        view_drop_palette(call->document);
    }
    return view_ok(call);
}

static void print_pose(FILE *json, const view_document *document) {
    static const char *const kinds[] = {"linear", "dual-quaternion", "as-marked"};
    const view_version *version = &document->versions[document->current];
    cli_print_index(json, ", \"clip\": ", document->clip);
    cli_print_number(json, ", \"time\": ", document->time);
    cli_print_string(json, ", \"skinning\": ", kinds[document->skinning]);
    fputs(", \"morphs\": [", json);
    for (size_t i = 0; i < document->morph_count; i++) {
        cli_print_string(json, i > 0 ? ", {\"name\": " : "{\"name\": ", document->morphs[i].name);
        cli_print_number(json, ", \"weight\": ", document->morphs[i].weight);
        fputc('}', json);
    }
    fputs("], \"posed_bones\": [", json);
    for (size_t i = 0; i < version->bone_count; i++) {
        cli_print_index(json, i > 0 ? ", " : "", version->bones[i].node);
    }
    fputc(']', json);
}

void view_print_state(view_call *call) {
    const view_document *document = call->document;
    const view_version *version = view_version_of(call);
    const bool can_redo = document->current + 1 < document->version_count;
    FILE *json = call->json;
    cli_print_string(json, "\"name\": ", document->name);
    cli_print_index(json, ", \"document\": ", document->number);
    cli_print_index(json, ", \"scene_revision\": ", version->scene_revision);
    cli_print_truth(json, ", \"unsaved\": ", version->number != document->saved_number);
    cli_print_string(json, ", \"undo\": ", document->current > 0 ? version->label : NULL);
    cli_print_string(json, ", \"redo\": ", can_redo ? version[1].label : NULL);
    print_pose(json, document);
    fputs(", \"warnings\": ", json);
    cli_print_warnings(json, document->run);
    fputs(", \"formats\": [\"glb\"", json);
    for (mw_format format = MW_FORMAT_GLB + 1; mw_format_name(format) != NULL; format++) {
        if (mw_format_can_save(format)) {
            cli_print_string(json, ", ", mw_format_name(format));
        }
    }
    fputs("]}", json);
}

void view_get_state(view_call *call) {
    fputc('{', call->json);
    view_print_state(call);
}

void view_post_commit(view_call *call) {
    view_commit(call);
    view_get_state(call);
}

static void go_to_version(view_call *call, size_t index) {
    view_document *document = call->document;
    if (index < document->version_count) {
        leave_version(document);
        view_drop_palette(document);
        document->current = index;
        check_clip(document);
    }
    view_get_state(call);
}

void view_post_undo(view_call *call) {
    if (view_commit(call)) {
        go_to_version(call, call->document->current - 1);
    }
}

void view_post_redo(view_call *call) {
    if (view_commit(call)) {
        go_to_version(call, call->document->current + 1);
    }
}
