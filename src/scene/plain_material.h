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

#endif
