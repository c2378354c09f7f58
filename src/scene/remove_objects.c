/* Removing objects of any kind, with whatever cannot exist without them. */
#include <meshwright/remove.h>

#include "image/kinds.h"
#include "mesh/deform.h"
#include "scene/fold_maps.h"
#include "scene/nodes.h"
#include "scene/orphans.h"
#include "scene/remove.h"
#include "scene/remove_nodes.h"
#include "scene/select.h"

typedef struct removal {
    mwi_job *job;
    mw_scene *edited;
    const mw_scene *original;
    const bool *chosen;
} removal;

static bool remove_chosen(const removal *work, mw_kind kind) {
    return mwi_scene_remove(work->job, work->edited, kind,
                            mwi_remap_without(work->job, work->edited, kind, work->chosen));
}

static void mark_roots(const mw_scene *scene, bool *marks, bool mark) {
    for (size_t i = 0; i < scene->stages.count; i++) {
        for (size_t k = 0; k < scene->stages.items[i].root_count; k++) {
            marks[scene->stages.items[i].roots[k]] = mark;
        }
    }
}

/* A tree that no stage shows is still needed if it has the joints of a mesh that stays. */
static void keep_used_skeletons(mwi_job *job, const mw_scene *scene, bool *unshown) {
    mw_index *tops = mwi_nodes_find_tops(job, scene);
    bool *needed = mwi_alloc_zeroed(job, scene->skins.count, sizeof *needed);
    if (tops != NULL && needed != NULL) {
        for (size_t i = 0; i < scene->nodes.count; i++) {
            if (scene->nodes.items[i].skin != MW_NONE && !unshown[tops[i]]) {
                needed[scene->nodes.items[i].skin] = true;
            }
        }
        for (size_t i = 0; i < scene->skins.count; i++) {
            for (size_t k = 0; needed[i] && k < scene->skins.items[i].joint_count; k++) {
                unshown[tops[scene->skins.items[i].joints[k]]] = false;
            }
        }
    }
    mwi_free(job->ctx, needed);
    mwi_free(job->ctx, tops);
}

static void remove_stages(const removal *work) {
    bool *unshown = mwi_alloc_zeroed(work->job, work->edited->nodes.count, sizeof *unshown);
    if (unshown != NULL && remove_chosen(work, MW_STAGES)) {
        mark_roots(work->original, unshown, true);
        mark_roots(work->edited, unshown, false);
        keep_used_skeletons(work->job, work->edited, unshown);
        if (mwi_ok(work->job)) {
            mwi_scene_remove_nodes(work->job, work->edited, work->original, unshown);
        }
    }
    mwi_free(work->job->ctx, unshown);
}

static void clear_geometry_users(const removal *work) {
    for (size_t i = 0; i < work->edited->nodes.count; i++) {
        mw_node *node = &work->edited->nodes.items[i];
        if (node->geometry != MW_NONE && work->chosen[node->geometry]) {
            node->skin = MW_NONE;
            node->weights = NULL;
            mwi_node_clear_instances(node);
        }
    }
}

static void remove_weights(mwi_job *job, const mw_geometry *geometry) {
    for (size_t i = 0; i < geometry->part_count; i++) {
        mw_mesh *mesh = mwi_mesh_copy(job, geometry->parts[i].mesh);
        if (mesh != NULL) {
            mwi_mesh_remove(mesh, MW_JOINTS, 0);
            mwi_mesh_remove(mesh, MW_WEIGHTS, 0);
            mwi_mesh_remove_dual_shares(mesh);
            mwi_mesh_replace(&geometry->parts[i].mesh, mesh);
        }
    }
}

/* Geometries that only the chosen skins move lose their joints and weights. */
static void unskin_geometries(const removal *work) {
    enum {
        CHOSEN_SKIN = 1,
        OTHER_SKIN = 2
    };
    const mw_scene *scene = work->edited;
    unsigned *skins = mwi_alloc_zeroed(work->job, scene->geometries.count, sizeof *skins);
    for (size_t i = 0; skins != NULL && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (node->skin != MW_NONE && node->geometry != MW_NONE) {
            skins[node->geometry] |= work->chosen[node->skin] ? CHOSEN_SKIN : OTHER_SKIN;
        }
    }
    for (size_t i = 0; skins != NULL && i < scene->geometries.count; i++) {
        if (skins[i] == CHOSEN_SKIN) {
            remove_weights(work->job, &scene->geometries.items[i]);
        }
    }
    mwi_free(work->job->ctx, skins);
}

static bool remove_emptied_textures(const removal *work) {
    mw_index *remap = mwi_remap_identity(work->job, work->edited, MW_TEXTURES);
    for (size_t i = 0; remap != NULL && i < work->edited->textures.count; i++) {
        if (mwi_texture_image(&work->edited->textures.items[i]) == MW_NONE &&
            mwi_texture_image(&work->original->textures.items[i]) != MW_NONE) {
            remap[i] = MW_NONE;
        }
    }
    return mwi_scene_remove(work->job, work->edited, MW_TEXTURES, remap);
}

static void fold_maps_of_images(const removal *work) {
    mw_scene *scene = work->edited;
    bool *lost = mwi_alloc(work->job, scene->textures.count, sizeof *lost);
    if (lost == NULL) {
        return;
    }
    for (size_t i = 0; i < scene->textures.count; i++) {
        const mw_index *sources = mwi_texture_sources(&scene->textures.items[i]);
        lost[i] = mwi_texture_image(&scene->textures.items[i]) != MW_NONE;
        for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
            lost[i] &= sources[k] == MW_NONE || work->chosen[sources[k]];
        }
    }
    mwi_scene_fold_maps(work->job, scene, lost);
    mwi_free(work->job->ctx, lost);
}

static void remove_objects(const removal *work, mw_kind kind) {
    if (kind == MW_GEOMETRIES) {
        clear_geometry_users(work);
    } else if (kind == MW_SKINS) {
        unskin_geometries(work);
    } else if (kind == MW_TEXTURES) {
        mwi_scene_fold_maps(work->job, work->edited, work->chosen);
    } else if (kind == MW_IMAGES) {
        fold_maps_of_images(work);
    }
    if (mwi_ok(work->job) && remove_chosen(work, kind) &&
        (kind != MW_IMAGES || remove_emptied_textures(work))) {
        mwi_scene_remove_orphans(work->job, work->edited, work->original);
    }
}

/* Ends the job, and frees `chosen`, which is NULL if the job has failed. */
static mw_status remove_and_commit(mwi_job *job, mw_scene *scene, mw_kind kind, bool *chosen,
                                   mw_error *err) {
    mw_scene *edited = chosen != NULL && mwi_ok(job) ? mwi_scene_copy(job, scene) : NULL;
    const removal work = {job, edited, scene, chosen};
    if (edited != NULL && kind == MW_NODES) {
        mwi_scene_remove_nodes(job, edited, scene, chosen);
    } else if (edited != NULL && kind == MW_STAGES) {
        remove_stages(&work);
    } else if (edited != NULL) {
        remove_objects(&work, kind);
    }
    mwi_free(job->ctx, chosen);
    return mwi_scene_commit(job, scene, edited, err);
}

static bool check_kind(mwi_job *job, mw_kind kind) {
    return (unsigned)kind <= MW_VARIANTS ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "%u is no kind of object", (unsigned)kind);
}

mw_status mw_scene_remove(mw_scene *scene, mw_kind kind, const mw_index *indices, size_t count,
                          mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    bool *chosen = check_kind(&job, kind)
                       ? mwi_alloc_zeroed(&job, mw_scene_count(scene, kind), sizeof *chosen)
                       : NULL;
    for (size_t i = 0;
         chosen != NULL && i < count && mwi_scene_check_index(&job, scene, kind, indices[i]); i++) {
        chosen[indices[i]] = true;
    }
    return remove_and_commit(&job, scene, kind, chosen, err);
}

mw_status mw_scene_remove_named(mw_scene *scene, mw_kind kind, const char *globs, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    bool *chosen = check_kind(&job, kind) ? mwi_scene_select(&job, scene, kind, globs) : NULL;
    return remove_and_commit(&job, scene, kind, chosen, err);
}
