#include "scene/build/replace.h"

#include "scene/build/build.h"

bool mwi_scene_replace_mesh(mwi_job *job, mw_scene *scene, mw_index geometry, size_t part,
                            mw_mesh *mesh) {
    mw_geometry *record = &scene->geometries.items[geometry];
    if (mesh->targets.count != record->target_count) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "the mesh has %zu morph targets, so its number of vertices cannot change: "
                        "remove them first",
                        record->target_count);
    }
    for (size_t i = 0; i < scene->nodes.count && mwi_ok(job); i++) {
        if (scene->nodes.items[i].geometry == geometry) {
            mwi_build_check_joints(job, scene, mesh, scene->nodes.items[i].skin);
        }
    }
    if (mwi_ok(job)) {
        mwi_mesh_replace(&record->parts[part].mesh, mw_mesh_retain(mesh));
    }
    return mwi_ok(job);
}
