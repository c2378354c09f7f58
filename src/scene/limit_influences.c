#include "mesh/influences.h"
#include "scene/scene.h"

static bool limit_geometry(mwi_job *job, const mw_geometry *geometry, const mw_geometry *before,
                           unsigned count, mwi_influence_changes *changes) {
    const mwi_influence_rules rules = {count, UINT16_MAX + 1, MW_NONE};
    for (size_t i = 0; i < geometry->part_count && mwi_ok(job); i++) {
        const mw_mesh *mesh = before->parts[i].mesh;
        mw_mesh *limited = mwi_influence_slots(mesh) > count ? mwi_mesh_copy(job, mesh) : NULL;
        if (limited == NULL) {
            continue;
        }
        if (i > 0 && mwi_mesh_same_vertices(mesh, before->parts[i - 1].mesh)) {
            mwi_mesh_share_vertices(job, limited, geometry->parts[i - 1].mesh);
        } else {
            mwi_influences_rewrite(job, limited, &rules, changes);
        }
        mwi_mesh_replace(&geometry->parts[i].mesh, limited);
    }
    return mwi_ok(job);
}

mw_status mw_scene_limit_influences(mw_scene *scene, unsigned count, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (count == 0) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "a vertex must keep at least one influence");
    }
    mw_scene *limited = mwi_scene_copy(&job, scene);
    mwi_influence_changes changes = {0};
    for (size_t i = 0; limited != NULL && i < scene->geometries.count; i++) {
        limit_geometry(&job, &limited->geometries.items[i], &scene->geometries.items[i], count,
                       &changes);
    }
    if (changes.shortened > 0) {
        mwi_warn(&job, "influences-dropped", "%zu vertices lost their weakest joints, to keep %u",
                 changes.shortened, count);
    }
    return mwi_scene_commit(&job, scene, limited, err);
}
