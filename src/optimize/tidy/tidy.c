/* The order of tidying, and how much of it a scene can bear. */
#include "optimize/tidy/tidy.h"

#include "optimize/steps.h"
#include "scene/remove.h"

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
    return !mwi_scene_is_pinned(scene) && !is_library(scene);
}

static bool may_renumber_textures(const mw_scene *scene) {
    for (size_t i = 0; i < scene->materials.count; i++) {
        if (mwi_material_hides_textures(&scene->materials.items[i])) {
            return false;
        }
    }
    return true;
}

/* Users go before what they use. */
static bool drop_objects(mwi_job *job, mw_scene *scene) {
    return mwi_drop_unused(job, scene, MW_GEOMETRIES) && mwi_drop_unused(job, scene, MW_SKINS) &&
           mwi_drop_unused(job, scene, MW_CAMERAS) && mwi_drop_unused(job, scene, MW_LIGHTS) &&
           mwi_drop_unused(job, scene, MW_MATERIALS) &&
           (!may_renumber_textures(scene) || mwi_drop_unused(job, scene, MW_TEXTURES)) &&
           mwi_drop_unused(job, scene, MW_SAMPLERS) && mwi_drop_unused(job, scene, MW_IMAGES) &&
           mwi_drop_unused_curves(job, scene);
}

static bool share_data(mwi_job *job, mw_scene *scene) {
    return mwi_share_arrays(job, scene) && mwi_share_meshes(job, scene);
}

static bool share_textures(mwi_job *job, mw_scene *scene) {
    return mwi_share_objects(job, scene, MW_IMAGES) && mwi_share_objects(job, scene, MW_SAMPLERS) &&
           (!may_renumber_textures(scene) || mwi_share_objects(job, scene, MW_TEXTURES));
}

bool mwi_optimize_tidy(mwi_job *job, mw_scene *scene) {
    /* An unknown extension may hold any object's number, and read any attribute. */
    if (mwi_scene_is_pinned(scene)) {
        return share_data(job, scene);
    }
    if (is_library(scene)) {
        return share_data(job, scene) && share_textures(job, scene);
    }

    /* Equal meshes are one before they lose attributes, so that they stay one. Others are equal
     * only afterwards. */
    return drop_objects(job, scene) && mwi_drop_zero_displacements(job, scene) &&
           share_data(job, scene) && mwi_drop_unused_attributes(job, scene, false) &&
           mwi_share_meshes(job, scene) && share_textures(job, scene) &&
           mwi_share_objects(job, scene, MW_MATERIALS) && mwi_share_objects(job, scene, MW_SKINS) &&
           mwi_share_objects(job, scene, MW_GEOMETRIES);
}

mw_status mw_scene_remove_attributes(mw_scene *scene, unsigned groups, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (groups != MW_UNUSED_ATTRIBUTES) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "%u names no groups of attributes", groups);
    }
    mw_scene *edited = mwi_scene_copy(&job, scene);
    if (!mwi_scene_tells_its_needs(scene)) {
        mwi_warn(&job, "option-ignored",
                 "no attribute was removed: the file shows no mesh, or has an unknown extension "
                 "that may read any");
    } else if (edited != NULL && share_data(&job, edited)) {
        mwi_drop_unused_attributes(&job, edited, true);
    }
    return mwi_scene_commit(&job, scene, edited, err);
}
