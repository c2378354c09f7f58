/* Fewer draw calls, by GPU instancing and static batching. */
#include "optimize/steps.h"
#include "optimize/tidy/repeats.h"
#include "optimize/tidy/tidy.h"
#include "scene/remove.h"
#include "scene/toolkit.h"

static void mark_group(const mwi_repeats *repeats, const mwi_repeat *group, bool *marks) {
    for (mw_index node = group->first_node; node != MW_NONE; node = repeats->next_node[node]) {
        marks[node] = true;
    }
}

static bool instance_repeats(mwi_job *job, mw_scene *scene, bool all) {
    mwi_repeats repeats;
    bool *replaced =
        mwi_repeats_find(job, scene, &repeats)
            ? mwi_alloc_zeroed(job, scene->nodes.count + repeats.groups.count, sizeof *replaced)
            : NULL;
    bool any = false;

    /* The groups were found from the last node to the first. */
    for (size_t i = repeats.groups.count; replaced != NULL && i-- > 0 && mwi_ok(job);) {
        const mwi_repeat *group = &repeats.groups.items[i];
        if ((all || !group->merges) && group->count > 1 && group->kind != MWI_REPEAT_IRREGULAR) {
            mwi_repeat_instance(job, scene, &repeats, group);
            mark_group(&repeats, group, replaced);
            any = true;
        }
    }
    mwi_repeats_free(job->ctx, &repeats);
    if (any && mwi_ok(job)) {
        mwi_scene_retire(job, scene, replaced);
    }
    mwi_free(job->ctx, replaced);
    return mwi_ok(job);
}

static bool merge_the_rest(mwi_job *job, mw_scene *scene) {
    mwi_repeats repeats;
    bool *wanted = mwi_repeats_find(job, scene, &repeats)
                       ? mwi_alloc_zeroed(job, scene->nodes.count, sizeof *wanted)
                       : NULL;
    for (size_t i = 0; wanted != NULL && i < repeats.groups.count; i++) {
        if (repeats.groups.items[i].merges) {
            mark_group(&repeats, &repeats.groups.items[i], wanted);
        }
    }
    mwi_repeats_free(job->ctx, &repeats);
    if (wanted != NULL) {
        mwi_scene_merge(job, scene, (mwi_merge_rules){wanted, .by_attributes = true});
    }
    mwi_free(job->ctx, wanted);
    return mwi_ok(job);
}

bool mwi_optimize_flatten(mwi_job *job, mw_scene *scene, const mw_flatten_opts *opts) {
    if (mwi_scene_is_pinned(scene)) {
        mwi_warn(
            job, "flatten-skipped",
            "nothing was flattened, since an unknown extension may depend on any node or mesh");
        return mwi_ok(job);
    }
    return (opts->no_instances || instance_repeats(job, scene, opts->no_merging)) &&
           (opts->no_merging || (merge_the_rest(job, scene) && mwi_join_parts(job, scene)));
}

mw_status mw_scene_flatten(mw_scene *scene, const mw_flatten_opts *opts, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_flatten_opts own = {.size = sizeof own};
    mw_scene *edited = mwi_opts_read(&job, &own, opts) ? mwi_scene_copy(&job, scene) : NULL;
    if (edited != NULL) {
        mwi_optimize_flatten(&job, edited, &own);
    }
    return mwi_scene_commit(&job, scene, edited, err);
}
