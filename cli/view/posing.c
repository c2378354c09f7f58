/* The clip, the morphs and the dragged bones. */
#include "view/routes.h"

#include <stdlib.h>
#include <string.h>

/* The optimised model has the dragged bones in it already, and may lack a morph target. */
static bool apply_pose(view_call *call, const mw_scene *scene, mw_pose *pose, mw_index clip) {
    const view_document *document = call->document;
    const view_version *version = view_version_of(call);
    if (mw_pose_set_clip(pose, clip, document->time, &call->error) != MW_OK) {
        return false;
    }
    mw_pose_set_skinning(pose, document->skinning, NULL);
    for (size_t i = 0; i < document->morph_count; i++) {
        mw_pose_set_morph(pose, document->morphs[i].name, document->morphs[i].weight, NULL);
    }
    for (size_t i = 0;
         scene == version->scene && i < version->bone_count + document->drag.is_active; i++) {
        const view_bone *bone = i < version->bone_count ? &version->bones[i] : &document->drag.bone;
        mw_pose_set_bone(pose, bone->node, &bone->transform, NULL);
    }
    return true;
}

mw_pose *view_pose_like(view_call *call, const mw_scene *scene, mw_index clip) {
    mw_pose *pose = view_ok(call) ? mw_pose_create(scene, &call->error) : NULL;
    if (pose == NULL) {
        return NULL;
    }
    mw_pose_follow_pointers(pose, true);
    if (!apply_pose(call, scene, pose, clip < mw_scene_count(scene, MW_CLIPS) ? clip : MW_NONE)) {
        mw_pose_free(pose);
        return NULL;
    }
    return pose;
}

mw_pose *view_pose(view_call *call) {
    view_document *document = call->document;
    if (document->pose == NULL) {
        document->pose = view_pose_like(call, view_scene(call), document->clip);
    }
    return view_ok(call) ? document->pose : NULL;
}

void view_drop_pose(view_document *document) {
    mw_pose_free(document->pose);
    document->pose = NULL;
    view_note_new_pose(document->palette);
}

const mw_scene *view_chosen_scene(view_call *call) {
    if (view_choice(call, "of", "model|optimized") == 0) {
        return view_ok(call) ? view_scene(call) : NULL;
    }
    if (call->document->candidate.scene == NULL) {
        view_fail(call, MW_ERROR_ARGUMENT, "the model has not been optimised since its last edit");
    }
    return call->document->candidate.scene;
}

static void give_new_frame(view_call *call) {
    view_drop_pose(call->document);
    const mw_pose *pose = view_pose(call);
    if (pose != NULL) {
        view_print_frame(call, view_scene(call), pose);
    }
}

static mw_index read_clip(view_call *call) {
    const char *text = view_text(call, "clip");
    if (text == NULL) {
        return call->document->clip;
    }
    return strcmp(text, "none") == 0
               ? MW_NONE
               : view_index(call, "clip", mw_scene_count(view_scene(call), MW_CLIPS));
}

void view_post_pose(view_call *call) {
    view_document *document = call->document;
    const mw_index clip = read_clip(call);
    const double time = view_number(call, "time", document->time);
    const int skinning = view_choice(call, "skinning", "linear|dual-quaternion|as-marked");
    if (!view_ok(call)) {
        return;
    }
    document->clip = clip;
    document->time = time;
    if (view_text(call, "skinning") != NULL) {
        document->skinning = (mw_skinning)skinning;
    }
    give_new_frame(call);
}

static void free_morph(view_document *document, const char *name) {
    for (size_t i = 0; i < document->morph_count; i++) {
        if (strcmp(document->morphs[i].name, name) == 0) {
            free(document->morphs[i].name);
            document->morphs[i] = document->morphs[--document->morph_count];
            return;
        }
    }
}

static bool set_morph(view_call *call, const char *name, double weight) {
    view_document *document = call->document;
    char *own_name = strdup(name);
    view_morph *morphs = realloc(document->morphs, (document->morph_count + 1) * sizeof *morphs);
    document->morphs = morphs != NULL ? morphs : document->morphs;
    if (own_name == NULL || morphs == NULL) {
        free(own_name);
        return view_fail_for_memory(call);
    }
    free_morph(document, name);
    morphs[document->morph_count++] = (view_morph){own_name, weight};
    return true;
}

void view_post_morph(view_call *call) {
    const char *name = view_text(call, "name");
    const double weight = view_number(call, "weight", 0);
    mw_pose *pose = view_pose(call);
    if (pose == NULL || mw_pose_set_morph(pose, name, weight, &call->error) != MW_OK) {
        return;
    }
    if (view_text(call, "weight") == NULL) {
        free_morph(call->document, name);
    } else {
        set_morph(call, name, weight);
    }
    give_new_frame(call);
}

static mw_viewport read_viewport(view_call *call) {
    mw_viewport viewport = {.parallel = view_text(call, "half_height") != NULL,
                            .vertical_fov = view_number(call, "fov", 0),
                            .half_height = view_number(call, "half_height", 0)};
    double size[2] = {0, 0};
    view_numbers(call, "eye", viewport.eye, 3);
    view_numbers(call, "orientation", viewport.orientation, 4);
    view_numbers(call, "size", size, 2);
    viewport.width = size[0];
    viewport.height = size[1];
    return viewport;
}

static bool begin_drag(view_call *call, mw_index node, view_drag *drag) {
    const mw_pose *pose = view_commit(call) ? view_pose(call) : NULL;
    if (pose != NULL) {
        *drag = (view_drag){true, {.node = node}, mw_pose_bone(pose, node), {0}};
        memcpy(drag->start_frame, mw_pose_world_matrix(pose, node), sizeof drag->start_frame);
    }
    return pose != NULL;
}

void view_post_drag(view_call *call) {
    const mw_index node = view_index(call, "bone", mw_scene_count(view_scene(call), MW_NODES));
    const mw_viewport viewport = read_viewport(call);
    mw_drag path = {.kind = (mw_drag_kind)view_choice(call, "kind", "turn|move")};
    view_numbers(call, "from", path.from, 2);
    view_numbers(call, "to", path.to, 2);

    view_drag drag = call->document->drag;
    const bool goes_on = drag.is_active && drag.bone.node == node;
    if (!view_ok(call) || (!goes_on && !begin_drag(call, node, &drag))) {
        return;
    }
    drag.bone.transform = drag.start;
    if (mw_drag_bone(call->document->run->ctx, &viewport, &path, drag.start_frame,
                     &drag.bone.transform, &call->error) == MW_OK) {
        call->document->drag = drag;
        give_new_frame(call);
    }
}

void view_post_reset(view_call *call) {
    const size_t count = mw_scene_count(view_scene(call), MW_NODES);
    const mw_index node =
        view_text(call, "bone") != NULL ? view_index(call, "bone", count) : MW_NONE;
    if (view_ok(call) && view_commit(call) && view_reset_bones(call, node)) {
        give_new_frame(call);
    }
}
