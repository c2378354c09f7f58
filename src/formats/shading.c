#include "formats/shading.h"

#include "image/kinds.h"

#include <string.h>

double mwi_phong_roughness(double exponent) {
    return sqrt(sqrt(2 / (fmax(exponent, 0) + 2)));
}

mwi_texture_map mwi_texture_map_of(mw_index bitmap) {
    return (mwi_texture_map){
        bitmap, {.wrap_s = MW_WRAP_REPEAT, .wrap_t = MW_WRAP_REPEAT}, mwi_default_texture_slot()};
}

mw_texture_slot *mwi_material_add_map(mwi_bitmaps *all, mw_material *material, const char *name,
                                      const mwi_texture_map *map, mw_index image) {
    const mw_index texture = mwi_bitmaps_texture(all, image, &map->sampler);
    if (texture == MW_NONE) {
        return NULL;
    }
    mw_texture_slot *slot =
        MWI_APPEND(all->source->job, all->scene->arena, material->slots, material->slot_count);
    if (slot != NULL) {
        *slot = map->slot;
        slot->name = name;
        slot->texture = texture;
    }
    return slot;
}

static uint32_t width_of(const mwi_bitmaps *all, const mwi_texture_map *map) {
    const mwi_slice bytes = all->bitmaps.items[map->bitmap].bytes;
    return mwi_image_probe(bytes.data, bytes.size).width;
}

/* Whether the opacity map can be packed now: it has the same mapping, and is not enlarged so much
 * that its outlines blur. */
static bool maps_coincide(const mwi_bitmaps *all, const mwi_texture_map *a,
                          const mwi_texture_map *b) {
    return width_of(all, a) / 2 <= width_of(all, b) && mwi_slots_coincide(&a->slot, &b->slot) &&
           a->sampler.wrap_s == b->sampler.wrap_s && a->sampler.wrap_t == b->sampler.wrap_t;
}

static mw_index pack_color(mwi_bitmaps *all, mw_index color, mwi_channel_source alpha) {
    const mwi_channel_source sources[4] = {
        {color, MWI_RED, false}, {color, MWI_GREEN, false}, {color, MWI_BLUE, false}, alpha};
    return mwi_bitmaps_pack(all, sources);
}

/* Exporters name the colour map as the opacity map whether or not it has alpha. Its brightness is
 * never meant as opacity. */
mwi_base_maps mwi_material_add_base_maps(mwi_bitmaps *all, mw_material *material,
                                         const mwi_texture_map *color, const mwi_texture_map *mask,
                                         mwi_channel channel, bool inverted) {
    const bool linked = mask->bitmap == color->bitmap && channel >= MWI_ALPHA;
    const mwi_channel_source alpha = {mask->bitmap, linked ? MWI_ALPHA : channel, inverted};
    const bool has_mask = mask->bitmap != MW_NONE;
    const bool apart = has_mask && color->bitmap != MW_NONE && !maps_coincide(all, color, mask);
    const bool packs = has_mask && !apart && (!linked || inverted);
    const mw_index packed = packs ? pack_color(all, color->bitmap, alpha) : MW_NONE;
    const mw_index image = packed != MW_NONE ? packed : mwi_bitmaps_image(all, color->bitmap);
    const bool shown = mwi_material_add_map(all, material, "baseColorTexture",
                                            color->bitmap != MW_NONE ? color : mask, image) != NULL;
    mwi_base_maps added = {shown && color->bitmap != MW_NONE,
                           shown && has_mask && (!packs || packed != MW_NONE)};
    if (apart) {
        added.mask = mwi_material_add_map(all, material, shown ? MWI_MASK_SLOT : "baseColorTexture",
                                          mask, pack_color(all, MW_NONE, alpha)) != NULL;
    }
    if (added.mask) {
        mwi_material_add_note(all->source->job, all->scene, material,
                              linked ? MWI_NOTE_ALPHA_LINKED : MWI_NOTE_ALPHA_MASKED);
    }
    return added;
}

void mwi_material_keep_alpha_mode(mwi_job *job, mw_scene *scene, mw_material *material) {
    mwi_material_add_note(job, scene, material, MWI_NOTE_ALPHA_STATED);
}

/* Flipping v reverses the rotation, and glTF's angle runs the other way too, so it is unchanged. */
void mwi_slot_set_transform(mw_texture_slot *slot, const double offset[2], double radians,
                            const double scale[2]) {
    slot->rotation = radians;
    slot->scale[0] = scale[0];
    slot->scale[1] = scale[1];
    slot->offset[0] = offset[0] - sin(radians) * scale[1] + 0.0;
    slot->offset[1] = 1 - offset[1] - cos(radians) * scale[1];
    slot->has_transform =
        offset[0] != 0 || offset[1] != 0 || radians != 0 || scale[0] != 1 || scale[1] != 1;
}

void mwi_material_add_parameter(mwi_job *job, mw_scene *scene, mw_material *material,
                                const char *extension, const char *name, const double *values,
                                size_t count) {
    mw_material_parameter *parameter =
        MWI_APPEND(job, scene->arena, material->parameters, material->parameter_count);
    if (parameter != NULL) {
        *parameter = (mw_material_parameter){extension, name, {0}, count};
        memcpy(parameter->values, values, count * sizeof *values);
    }
}

void mwi_material_split_emission(mwi_job *job, mw_scene *scene, mw_material *material) {
    const double strength = mwi_color_split_brightness(material->emissive);
    if (strength > 1) {
        mwi_material_add_parameter(job, scene, material, "KHR_materials_emissive_strength",
                                   "emissiveStrength", &strength, 1);
    }
}

/* No packing is needed for a map that is packed already, or for a grey one whose other channel is
 * multiplied by 0. */
mw_index mwi_metallic_roughness_image(mwi_bitmaps *all, mwi_channel_source metal,
                                      mwi_channel_source rough, double metallic) {
    const bool rough_in_place =
        rough.bitmap != MW_NONE && rough.channel == MWI_GREEN && !rough.inverted;
    const bool metal_in_place = metal.bitmap == MW_NONE
                                    ? metallic == 0
                                    : metal.bitmap == rough.bitmap && metal.channel == MWI_BLUE;
    if (rough_in_place && metal_in_place) {
        return mwi_bitmaps_image(all, rough.bitmap);
    }
    const mwi_channel_source sources[4] = {
        {MW_NONE, MWI_RED, false}, rough, metal, {MW_NONE, MWI_ALPHA, false}};
    return mwi_bitmaps_pack(all, sources);
}
