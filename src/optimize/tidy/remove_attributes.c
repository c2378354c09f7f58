/* Removing whole groups of attributes, with the textures, tangents and weights that need them. */
#include <meshwright/optimize.h>

#include "optimize/tidy/tidy.h"
#include "scene/bake.h"
#include "scene/extensions.h"
#include "scene/fold_maps.h"
#include "scene/orphans.h"
#include "scene/remove.h"

static bool has_attribute(const mw_mesh *mesh, mw_attribute attribute) {
    return mwi_mesh_array(mesh, attribute, 0) != NULL;
}

static unsigned groups_of(const mw_mesh *mesh) {
    return (has_attribute(mesh, MW_COLOR) ? MW_COLOR_ATTRIBUTES : 0U) |
           (has_attribute(mesh, MW_UV) ? MW_UV_ATTRIBUTES : 0U) |
           (has_attribute(mesh, MW_NORMAL) ? MW_NORMAL_ATTRIBUTES : 0U) |
           (has_attribute(mesh, MW_TANGENT) ? MW_TANGENT_ATTRIBUTES : 0U);
}

static void strip_mesh(mwi_job *job, mw_mesh *mesh, unsigned groups) {
    /* A mesh with no positions is not drawn, and might be left with nothing. */
    if (!has_attribute(mesh, MW_POSITION)) {
        return;
    }
    if (groups & MW_COLOR_ATTRIBUTES) {
        mwi_mesh_remove(mesh, MW_COLOR, 0);
    }
    if (groups & MW_UV_ATTRIBUTES) {
        mwi_mesh_remove(mesh, MW_UV, 0);
        mesh->tangent_uv_set = MW_NONE;
    }
    if (groups & MW_NORMAL_ATTRIBUTES) {
        mwi_mesh_remove(mesh, MW_NORMAL, 0);
    }
    if (groups & MW_TANGENT_ATTRIBUTES) {
        mwi_mesh_remove(mesh, MW_TANGENT, 0);
    }
    mwi_mesh_fill_targets(job, mesh);
}

/* Returns which of the groups there were. */
static unsigned strip_meshes(mwi_job *job, mw_scene *scene, unsigned groups) {
    mwi_mesh_table table;
    unsigned found = 0;
    mwi_mesh_table_take(job, scene, &table);
    for (size_t i = 0; i < table.meshes.count && mwi_ok(job); i++) {
        const unsigned own = groups & groups_of(table.meshes.items[i]);
        mw_mesh *mesh = own != 0 ? mwi_mesh_table_edit(job, &table, i) : NULL;
        if (mesh != NULL) {
            strip_mesh(job, mesh, own);
        }
        found |= own;
    }
    mwi_mesh_table_return(job, scene, &table);
    return found;
}

static void remove_slots(mwi_job *job, mw_scene *scene) {
    mwi_scene_fold_maps(job, scene, NULL);
    for (size_t i = 0; i < scene->materials.count; i++) {
        mw_material *material = &scene->materials.items[i];
        if (material->slot_count > 0) {
            mwi_warn(job, "data-dropped", "material %zu \"%s\" lost its textures with the UVs", i,
                     mwi_name_or_empty(material->name));
        }
        material->slot_count = 0;
    }
}

static bool reads_tangents(const mw_scene *scene) {
    bool reads = false;
    for (size_t i = 0; i < scene->materials.count; i++) {
        reads |= mwi_material_needs(&scene->materials.items[i]).tangents;
    }
    return reads;
}

static bool remove_groups(mwi_job *job, mw_scene *edited, const mw_scene *original,
                          unsigned groups) {
    if (groups & MW_UV_ATTRIBUTES) {
        remove_slots(job, edited);
    }
    const bool loses_targets =
        (groups & MW_MORPH_ATTRIBUTES) && mwi_scene_target_count(original) > 0;
    if (!mwi_ok(job) || (loses_targets && !mwi_scene_bake_morphs(job, edited, original))) {
        return false;
    }
    const bool tangents_follow =
        (groups & MW_NORMAL_ATTRIBUTES) || (reads_tangents(original) && !reads_tangents(edited));
    const unsigned found =
        strip_meshes(job, edited, tangents_follow ? groups | MW_TANGENT_ATTRIBUTES : groups);
    if (found & ~groups) {
        mwi_warn(job, "attribute-dropped", "tangents were removed too, being of no use without %s",
                 groups & MW_NORMAL_ATTRIBUTES ? "normals" : "normal maps");
    }
    if ((found != 0 || loses_targets) && mwi_scene_has_unknown_extension(edited)) {
        mwi_warn(job, "unknown-extension-stale",
                 "an unknown extension may read the attributes that were removed");
    }
    return mwi_ok(job) && mwi_scene_remove_orphans(job, edited, original);
}

mw_status mw_scene_remove_attributes(mw_scene *scene, unsigned groups, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (groups == 0 || groups >= 2 * MW_MORPH_ATTRIBUTES) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "%u names no groups of attributes", groups);
    }
    mw_scene *edited = mwi_scene_copy(&job, scene);
    if (edited != NULL &&
        (groups == MW_UNUSED_ATTRIBUTES || remove_groups(&job, edited, scene, groups)) &&
        (groups & MW_UNUSED_ATTRIBUTES)) {
        mwi_prune_attribute_sets(&job, edited);
    }
    return mwi_scene_commit(&job, scene, edited, err);
}
