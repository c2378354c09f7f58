#include "scene/slots.h"

#include "base/text.h"

const mw_texture_slot *mwi_leading_slot(const mw_material *material) {
    if (material == NULL || material->slot_count == 0) {
        return NULL;
    }
    const mw_texture_slot *base = mw_material_slot(material, NULL, "baseColorTexture");
    return base != NULL ? base : &material->slots[0];
}

const mw_texture_slot *mwi_part_normal_map(const mw_scene *scene, const mw_part *part,
                                           size_t material) {
    const mw_material *record = mw_scene_material(
        scene, material == 0 ? part->material : part->mappings[material - 1].material);
    return record != NULL ? mw_material_slot(record, NULL, "normalTexture") : NULL;
}

uint32_t mwi_part_tangent_set(const mw_scene *scene, const mw_part *part, uint32_t otherwise) {
    for (size_t i = 0; i <= part->mapping_count; i++) {
        const mw_texture_slot *map = mwi_part_normal_map(scene, part, i);
        if (map != NULL) {
            return mwi_slot_uv_set(map);
        }
    }
    return otherwise;
}

mw_index mwi_slot_image(const mw_scene *scene, const mw_texture_slot *slot) {
    const mw_texture *texture = slot != NULL ? mw_scene_texture(scene, slot->texture) : NULL;
    const mw_index image = texture != NULL ? mwi_texture_image(texture) : MW_NONE;
    return image != MW_NONE && scene->images.items[image].bytes != NULL ? image : MW_NONE;
}

/* KHR_texture_transform: scale, rotate, then offset. */
void mwi_slot_transform_uvs(const mw_texture_slot *slot, double *uvs, size_t count) {
    const double cosine = cos(slot->rotation);
    const double sine = sin(slot->rotation);
    for (size_t i = 0; i < count; i++, uvs += 2) {
        const double u = uvs[0] * slot->scale[0];
        const double v = uvs[1] * slot->scale[1];
        uvs[0] = cosine * u + sine * v + slot->offset[0];
        uvs[1] = cosine * v - sine * u + slot->offset[1];
    }
}

const char *mwi_image_label(const mw_image *image) {
    return mwi_name_or_empty(image->name != NULL ? image->name : image->uri);
}
