#include "formats/plain_model.h"

#include "scene/nodes.h"

#include <math.h>

mw_geometry *mwi_plain_add_object(mwi_job *job, mw_scene *scene, const char *name) {
    const mw_index node = mwi_node_add(job, scene);
    if (node == MW_NONE || !mwi_scene_add_root(job, scene, node)) {
        return NULL;
    }
    mw_geometry *geometry = MWI_PUSH(job, &scene->geometries);
    if (geometry != NULL) {
        geometry->name = name;
        scene->nodes.items[node].name = name;
        scene->nodes.items[node].geometry = (mw_index)(scene->geometries.count - 1);
    }
    return geometry;
}

bool mwi_plain_add_part(mwi_job *job, mw_scene *scene, mw_geometry *geometry, mw_mesh *mesh,
                        mw_index material) {
    /* Vertices are numbered in order of first use, so these indices are 0, 1, 2 and can be
     * dropped. */
    if (mesh->topology == MW_POINTS && mwi_mesh_corner_count(mesh) == mesh->vertex_count) {
        mwi_array_replace(&mesh->indices, NULL);
    }
    mw_part *part = MWI_APPEND(job, scene->arena, geometry->parts, geometry->part_count);
    if (part != NULL) {
        part->mesh = mw_mesh_retain(mesh);
        part->material = material;
    }
    return part != NULL;
}

bool mwi_plain_add_parts(mwi_job *job, mw_scene *scene, mw_geometry *geometry,
                         const mwi_polygons *polygons, const mw_index *materials,
                         size_t material_count) {
    mwi_submeshes submeshes = {0};
    mwi_polygons_build(job, polygons, &submeshes);
    for (size_t i = 0; i < submeshes.count && mwi_ok(job); i++) {
        const mwi_submesh *submesh = &submeshes.items[i];
        if (submesh->group < material_count) {
            mwi_plain_add_part(job, scene, geometry, submesh->mesh, materials[submesh->group]);
        }
    }
    mwi_submeshes_free(job->ctx, &submeshes);
    return mwi_ok(job);
}

mw_index mwi_plain_add_material(mwi_job *job, mw_scene *scene, mw_index texture, bool blended) {
    mw_material *material = MWI_PUSH(job, &scene->materials);
    if (material == NULL) {
        return MW_NONE;
    }
    *material = mwi_default_material();
    material->metallic = 0;
    material->alpha_mode = blended ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
    if (texture != MW_NONE) {
        mw_texture_slot *slot =
            MWI_APPEND(job, scene->arena, material->slots, material->slot_count);
        if (slot == NULL) {
            return MW_NONE;
        }
        *slot = mwi_default_texture_slot();
        slot->name = "baseColorTexture";
        slot->texture = texture;
    }
    return (mw_index)(scene->materials.count - 1);
}
