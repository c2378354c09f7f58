/* The material that readers give to a mesh that has none, or only vertex colours or a texture. */
#ifndef MWI_SCENE_PLAIN_MATERIAL_H
#define MWI_SCENE_PLAIN_MATERIAL_H

#include "scene/scene.h"

/* Whether it is nameless, white and matte, with no more than `slot_count` textures. */
static inline bool mwi_material_is_plain(const mw_material *material, size_t slot_count) {
    static const double white[4] = {1, 1, 1, 1};
    static const double black[3] = {0};
    return material->name == NULL && material->json == NULL && material->slot_count <= slot_count &&
           material->parameter_count == 0 && material->metallic == 0 && material->roughness == 1 &&
           !material->unlit && mwi_all_equal(material->base_color, white, 4) &&
           mwi_all_equal(material->emissive, black, 3);
}

/* Whether the part has no material in its file, where that is not glTF, and no colours. */
static inline bool mwi_part_is_bare(const mw_scene *scene, const mw_part *part) {
    const mw_material *material = mw_scene_material(scene, part->material);
    const mw_format format = scene->source_format;
    return format != MW_FORMAT_GLB && format != MW_FORMAT_GLTF && format != MW_FORMAT_UNKNOWN &&
           material != NULL && mwi_material_is_plain(material, 0) && !material->double_sided &&
           mwi_mesh_array(part->mesh, MW_COLOR, 0) == NULL;
}

#endif
