/* Pruning (removing unused data) and sharing (deduplication), and when each is safe. */
#include "optimize/tidy/tidy.h"
#include "optimize/steps.h"
#include "scene/orphans.h"
#include "scene/remove.h"

static bool drop_unused_curves(mwi_job *job, mw_scene *scene) {
    for (size_t i = 0; i < scene->clips.count; i++) {
        if (!mwi_clip_prune_curves(job, &scene->clips.items[i])) {
            return false;
        }
    }
    return true;
}

bool *mwi_find_skinned_geometries(mwi_job *job, const mw_scene *scene) {
    bool *skinned = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *skinned);
    for (size_t i = 0; skinned != NULL && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (node->geometry != MW_NONE && node->skin != MW_NONE) {
            skinned[node->geometry] = true;
        }
    }
    return skinned;
}

/* A file that shows nothing is there for its meshes or materials to be taken out. */
static bool is_library(const mw_scene *scene) {
    bool shows = false;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        shows |= scene->nodes.items[i].geometry != MW_NONE;
    }
    return !shows || scene->stages.count == 0;
}

bool mwi_scene_tells_its_needs(const mw_scene *scene) {
    return !mwi_scene_has_unknown_extension(scene) && !is_library(scene);
}

/* Each kind is pruned before the kinds that it refers to. */
static bool drop_objects(mwi_job *job, mw_scene *scene) {
    return mwi_scene_drop_unused(job, scene, MW_GEOMETRIES) &&
           mwi_scene_drop_unused(job, scene, MW_SKINS) &&
           mwi_scene_drop_unused(job, scene, MW_CAMERAS) &&
           mwi_scene_drop_unused(job, scene, MW_LIGHTS) &&
           mwi_scene_drop_unused(job, scene, MW_MATERIALS) &&
           (mwi_scene_hides_textures(scene) || mwi_scene_drop_unused(job, scene, MW_TEXTURES)) &&
           mwi_scene_drop_unused(job, scene, MW_SAMPLERS) &&
           mwi_scene_drop_unused(job, scene, MW_IMAGES) && drop_unused_curves(job, scene);
}

static bool share_data(mwi_job *job, mw_scene *scene) {
    return mwi_share_arrays(job, scene) && mwi_share_meshes(job, scene);
}

static bool share_textures(mwi_job *job, mw_scene *scene) {
    return mwi_share_objects(job, scene, MW_IMAGES) && mwi_share_objects(job, scene, MW_SAMPLERS) &&
           (mwi_scene_hides_textures(scene) || mwi_share_objects(job, scene, MW_TEXTURES));
}

/* Needs arrays and meshes to be shared already. An unknown extension may hold any object's index,
 * and a library's materials and geometries are there to be picked by theirs. */
static bool share_objects(mwi_job *job, mw_scene *scene) {
    return mwi_scene_has_unknown_extension(scene) ||
           (share_textures(job, scene) &&
            (is_library(scene) || (mwi_share_objects(job, scene, MW_MATERIALS) &&
                                   mwi_share_objects(job, scene, MW_SKINS) &&
                                   mwi_share_objects(job, scene, MW_GEOMETRIES))));
}

bool mwi_optimize_tidy(mwi_job *job, mw_scene *scene) {
    if (!mwi_scene_tells_its_needs(scene)) {
        return share_data(job, scene) && share_objects(job, scene);
    }

    /* Equal meshes are shared before they lose attributes, so that they stay shared. Others become
     * equal only afterwards. */
    return drop_objects(job, scene) && mwi_drop_zero_displacements(job, scene) &&
           share_data(job, scene) && mwi_drop_unused_attributes(job, scene, false) &&
           mwi_share_meshes(job, scene) && share_objects(job, scene);
}

bool mwi_scene_forget_layout(mwi_job *job, mw_scene *scene) {
    mwi_layout *layout = scene->layout;
    bool has_extras = false;
    for (size_t i = 0; layout != NULL && i < layout->accessors.count; i++) {
        has_extras |= layout->accessors.items[i].json != NULL;
    }
    if (has_extras) {
        mwi_warn(job, "data-dropped", "accessors were made anew, without their extras");
    }
    scene->layout = mwi_scene_has_unknown_extension(scene) ? mwi_layout_thin(job, layout) : NULL;
    mwi_layout_release(layout);
    return mwi_ok(job);
}

static void warn_unless_prunable(mwi_job *job, const mw_scene *scene, const char *what) {
    if (!mwi_scene_tells_its_needs(scene)) {
        mwi_warn(job, "option-ignored",
                 "no %s was removed: the file shows no mesh, or has an unknown extension that may "
                 "read any",
                 what);
    }
}

mw_status mw_scene_prune(mw_scene *scene, const mw_prune_opts *opts, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_prune_opts own = {.size = sizeof own};
    mw_scene *edited = mwi_opts_read(&job, &own, opts) ? mwi_scene_copy(&job, scene) : NULL;
    warn_unless_prunable(&job, scene, "object");
    if (edited != NULL && mwi_scene_tells_its_needs(scene) &&
        (own.keep_objects ||
         (drop_objects(&job, edited) && mwi_scene_forget_layout(&job, edited))) &&
        !own.keep_attributes && mwi_drop_zero_displacements(&job, edited)) {
        mwi_drop_unused_attributes(&job, edited, false);
    }
    return mwi_scene_commit(&job, scene, edited, err);
}

mw_status mw_scene_share(mw_scene *scene, const mw_share_opts *opts, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_share_opts own = {.size = sizeof own};
    mw_scene *edited = mwi_opts_read(&job, &own, opts) ? mwi_scene_copy(&job, scene) : NULL;
    if (edited != NULL && share_data(&job, edited) && !own.keep_objects) {
        share_objects(&job, edited);
    }
    return mwi_scene_commit(&job, scene, edited, err);
}

bool mwi_prune_attribute_sets(mwi_job *job, mw_scene *scene) {
    warn_unless_prunable(job, scene, "attribute");
    return !mwi_scene_tells_its_needs(scene) ||
           (share_data(job, scene) && mwi_drop_unused_attributes(job, scene, true));
}
