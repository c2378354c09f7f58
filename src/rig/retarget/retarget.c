/* The calls that add clips. */
#include "rig/retarget/retarget.h"

#include "base/inputs.h"
#include "base/names.h"

#include <meshwright/retarget.h>

void mw_add_clips_opts_init(mw_add_clips_opts *opts, size_t size) {
    const mw_add_clips_opts defaults = {0};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

typedef struct pair_list {
    MWI_LIST(mw_bone_pair) pairs;
    mwi_names sources, targets;
} pair_list;

/* A map can hold a name only once. */
static void add_pair(const mwi_retargeting *work, pair_list *list, mw_index theirs, mw_index ours) {
    const mw_bone_pair pair = {work->theirs.scene->nodes.items[theirs].name,
                               ours != MW_NONE ? work->scene->nodes.items[ours].name : NULL};
    if (pair.source != NULL && pair.source[0] != '\0' &&
        (ours == MW_NONE || (pair.target != NULL && pair.target[0] != '\0')) &&
        mwi_names_match(&list->sources, pair.source) == MW_NONE &&
        (ours == MW_NONE || mwi_names_match(&list->targets, pair.target) == MW_NONE)) {
        MWI_ADD(work->job, &list->pairs, pair);
        mwi_names_add(work->job, &list->sources, pair.source, theirs);
        mwi_names_add(work->job, &list->targets, pair.target, ours);
    }
}

/* A bone between two of their spine's has no pair, and is found in the same way again. */
static mw_bone_map *list_used_pairs(const mwi_retargeting *work) {
    pair_list list = {0};
    for (size_t i = 0; work->drives != NULL && i < work->ours.order.count; i++) {
        const mw_index ours = work->ours.order.items[i];
        if (work->drives[ours].from != MW_NONE && work->drives[ours].share == 0) {
            add_pair(work, &list, work->drives[ours].from, ours);
        }
    }
    for (size_t i = 0; i < work->theirs.order.count; i++) {
        const mw_index theirs = work->theirs.order.items[i];
        const mw_index ours = work->matching.matches[theirs];
        const bool is_copied =
            work->drives == NULL && ours != MW_NONE &&
            (work->ours.nodes[ours].is_joint || work->theirs.nodes[theirs].is_animated);
        if (is_copied || (ours == MW_NONE && work->is_mapped[theirs])) {
            add_pair(work, &list, theirs, ours);
        }
    }
    mw_bone_map *map = mwi_ok(work->job)
                           ? mwi_bone_map_create(work->job, list.pairs.items, list.pairs.count)
                           : NULL;
    mwi_free(work->job->ctx, list.pairs.items);
    mwi_names_free(work->job->ctx, &list.sources);
    mwi_names_free(work->job->ctx, &list.targets);
    return map;
}

static void add_paired_clips(const mwi_retargeting *work) {
    if (work->drives == NULL) {
        mwi_add_clips(work->job, work->scene, work->theirs.scene, &work->matching, NULL);
        return;
    }
    mwi_poser poser;
    if (mwi_poser_create(work, &poser)) {
        const mwi_retargeter retargeter = {work->routes, mwi_bake_retargeted, &poser};
        mwi_add_clips(work->job, work->scene, work->theirs.scene, &work->matching, &retargeter);
    }
    mwi_poser_free(&poser);
}

/* Matching may add nodes to both scenes, which are copies. */
static void add_clips(mwi_job *job, mw_scene *ours, mw_scene *theirs, const mw_bone_map *map,
                      mw_bone_map **used) {
    mwi_retargeting work = {.job = job, .scene = ours};
    if (mwi_match_nodes(job, ours, theirs, &work.matching) &&
        mwi_armature_create(job, ours, &work.ours) &&
        mwi_armature_create(job, theirs, &work.theirs)) {
        work.is_mapped = mwi_alloc_zeroed(job, theirs->nodes.count, sizeof(bool));
    }
    if (work.is_mapped != NULL && (map == NULL || mwi_apply_bone_map(&work, map)) &&
        mwi_pair_rigs(&work)) {
        add_paired_clips(&work);
        if (used != NULL && mwi_ok(job)) {
            *used = list_used_pairs(&work);
        }
    }
    mwi_matching_free(job->ctx, &work.matching);
    mwi_armature_free(job->ctx, &work.ours);
    mwi_armature_free(job->ctx, &work.theirs);
    mwi_free(job->ctx, work.is_mapped);
    mwi_free(job->ctx, work.drives);
    mwi_free(job->ctx, work.routes);
}

mw_status mw_scene_add_clips_with(mw_scene *scene, const mw_scene *other,
                                  const mw_add_clips_opts *opts, mw_bone_map **used,
                                  mw_error *err) {
    mwi_job job = mwi_job_begin(scene->ctx, other->source_name);
    mw_add_clips_opts chosen;
    mw_add_clips_opts_init(&chosen, sizeof chosen);
    mw_bone_map *pairs = NULL;
    if (other->ctx != scene->ctx) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the scenes were made with different contexts");
    } else if (mwi_opts_read(&job, &chosen, opts)) {
        mwi_inputs_note_all(&job, other->inputs);
    }
    mw_scene *ours = mwi_ok(&job) ? mwi_scene_copy(&job, scene) : NULL;
    mw_scene *theirs = mwi_ok(&job) ? mwi_scene_copy(&job, other) : NULL;
    if (mwi_ok(&job)) {
        add_clips(&job, ours, theirs, chosen.bone_map, used != NULL ? &pairs : NULL);
    }
    mw_scene_free(theirs);
    const mw_status status = mwi_scene_commit(&job, scene, ours, err);
    if (status != MW_OK) {
        mw_bone_map_free(pairs);
        pairs = NULL;
    }
    if (used != NULL) {
        *used = pairs;
    }
    return status;
}

mw_status mw_scene_add_clips(mw_scene *scene, const mw_scene *other, mw_error *err) {
    return mw_scene_add_clips_with(scene, other, NULL, NULL, err);
}
