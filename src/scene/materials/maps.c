/* The slots of a new map, and the factors that let it show. */
#include "scene/materials/maps.h"

#include "image/kinds.h"
#include "scene/alpha_sampling.h"
#include "scene/slots.h"

const char *const mwi_map_slot_names[MW_MAP_EMISSIVE + 1] = {
    "baseColorTexture",         "normalTexture",  "occlusionTexture", "metallicRoughnessTexture",
    "metallicRoughnessTexture", "emissiveTexture"};

static const mw_texture_slot *slot_of(const mw_material *material, mw_map_kind kind) {
    return mw_material_slot(material, NULL, mwi_map_slot_names[kind]);
}

static void release(const mwi_map_change *change, mw_material *material, mw_map_kind kind) {
    mwi_material_release_slot(change->job, material, NULL, mwi_map_slot_names[kind],
                              change->released);
}

static mw_index sampler_of(const mw_scene *scene, const mw_texture_slot *slot) {
    return slot->texture != MW_NONE ? scene->textures.items[slot->texture].sampler : MW_NONE;
}

/* A map takes the UV set and transform of the one it replaces, or else of the material's other
 * maps, whose transform may dequantise the UVs. A light map's second UV set is not copied. */
static mw_texture_slot choose_placement(const mw_material *material, mw_map_kind kind) {
    const mw_texture_slot *own = slot_of(material, kind);
    const mw_texture_slot *leading = mwi_leading_slot(material);
    if (own != NULL) {
        return *own;
    }
    const bool follows = leading != NULL && (mwi_slot_uv_set(leading) == 0 ||
                                             leading != slot_of(material, MW_MAP_OCCLUSION));
    mw_texture_slot slot = follows ? *leading : mwi_default_texture_slot();
    slot.extension = slot.json = NULL;
    slot.name = mwi_map_slot_names[kind];
    slot.strength = 1;
    return slot;
}

static mw_index provide_texture(mwi_map_change *change, mw_index image, mw_index sampler) {
    mw_scene *scene = change->scene;
    const uint64_t key = (uint64_t)image << 32 | sampler;
    mw_index index = mwi_map_get(&change->textures, key);
    mw_texture texture = mwi_texture_of(MW_NONE, sampler);
    const size_t source = mwi_image_kind_of(scene->images.items[image].mime_type)->source;
    mwi_texture_sources(&texture)[source] = image;
    if (index == MW_NONE && MWI_ADD(change->job, &scene->textures, texture)) {
        index = (mw_index)scene->textures.count - 1;
        mwi_map_set(change->job, &change->textures, key, index);
    }
    return index;
}

/* Makes `slot` show the image, with the sampler of the texture that it has now. */
static void put_slot(mwi_map_change *change, mw_material *material, mw_texture_slot slot,
                     mw_index image) {
    mwi_job *job = change->job;
    if (!mwi_ok(job)) {
        return;
    }
    slot.texture = provide_texture(change, image, sampler_of(change->scene, &slot));
    mwi_material_release_slot(job, material, NULL, slot.name, change->released);
    mw_texture_slot *place =
        mwi_ok(job) ? MWI_APPEND(job, change->scene->arena, material->slots, material->slot_count)
                    : NULL;
    if (place != NULL) {
        *place = slot;
    }
}

/* Whether a slot's channels can move into an image with the UV mapping of `slot`. */
static bool can_join(const mw_scene *scene, const mw_texture_slot *slot,
                     const mw_texture_slot *other) {
    const mw_image *image = mw_scene_image(scene, mwi_slot_image(scene, other));
    return image != NULL && mwi_image_kind_has_decoder(mwi_image_kind_of(image->mime_type)) &&
           mwi_slots_coincide(slot, other) && sampler_of(scene, slot) == sampler_of(scene, other);
}

/* Occlusion has a slot of its own, so it shares the image only if the UV mappings match. */
static void change_occlusion(mwi_map_change *change, mw_material *material, mw_texture_slot slot) {
    const mw_texture_slot *roughness_slot = slot_of(material, MW_MAP_ROUGHNESS);
    if (roughness_slot == NULL || !can_join(change->scene, &slot, roughness_slot)) {
        put_slot(change, material, slot, mwi_map_change_image(change));
        return;
    }
    const mw_index old = mwi_slot_image(change->scene, roughness_slot);
    const mw_index image = mwi_map_change_pack(change, (mw_index[]){MW_NONE, old, old});
    put_slot(change, material, *roughness_slot, image);
    put_slot(change, material, slot, image);
}

static void change_roughness_or_metallic(mwi_map_change *change, mw_material *material,
                                         mw_texture_slot slot) {
    const mw_scene *scene = change->scene;
    const mw_texture_slot *occlusion = slot_of(material, MW_MAP_OCCLUSION);
    const mw_index old = mwi_slot_image(scene, slot_of(material, change->kind));
    const bool is_roughness = change->kind == MW_MAP_ROUGHNESS;

    /* Where nothing is metal, blue alone is no reason to keep the image. */
    const bool keeps_blue = is_roughness && (change->file != NULL || material->metallic > 0);
    mw_index sources[3] = {MW_NONE, is_roughness ? MW_NONE : old, keeps_blue ? old : MW_NONE};
    if (change->file == NULL && mwi_map_change_pack(change, sources) == MW_NONE) {
        release(change, material, change->kind);
        return;
    }
    if (change->file != NULL && occlusion != NULL && can_join(scene, &slot, occlusion)) {
        sources[0] = mwi_slot_image(scene, occlusion);
    }
    const mw_index image = mwi_map_change_pack(change, sources);
    if (occlusion != NULL && sources[0] != MW_NONE) {
        put_slot(change, material, *occlusion, image);
    }
    put_slot(change, material, slot, image);
}

/* A first map takes the place of a plain colour. A later one keeps the tint, unless it is black. */
static void reveal_color(double color[3], bool had_map) {
    if (!had_map || color[0] + color[1] + color[2] == 0) {
        color[0] = color[1] = color[2] = 1;
    }
}

static void reveal_emission(mw_material *material, bool had_map) {
    reveal_color(material->emissive, had_map);
    for (size_t i = 0; i < material->parameter_count; i++) {
        mw_material_parameter *parameter = &material->parameters[i];
        if (strcmp(parameter->name, "emissiveStrength") == 0 && parameter->values[0] == 0) {
            parameter->values[0] = 1;
        }
    }
}

/* The alpha of a new colour map is classified as it is when a model is read. */
static void reveal_alpha(mwi_map_change *change, mw_index index) {
    mw_material *material = &change->scene->materials.items[index];
    material->base_color[3] = material->base_color[3] > 0 ? material->base_color[3] : 1;
    if (material->alpha_mode != MW_ALPHA_OPAQUE ||
        !mwi_image_may_have_alpha(mwi_image_bytes(&change->scene->images.items[change->image]))) {
        return;
    }
    const mwi_pixels *pixels = mwi_map_change_pixels(change);
    if (pixels == NULL) {
        return;
    }
    const mwi_alpha_stats stats =
        mwi_sample_alpha(change->scene, index, slot_of(material, MW_MAP_COLOR), pixels);
    const mwi_alpha_kind kind = mwi_alpha_stats_kind(&stats);
    if (kind == MWI_ALPHA_CUT_OUT) {
        material->alpha_mode = MW_ALPHA_MASK;
        material->alpha_cutoff = mwi_alpha_stats_cutoff(&stats);
    } else if (kind == MWI_ALPHA_TRANSLUCENT) {
        material->alpha_mode = MW_ALPHA_BLEND;
    }
}

static void add_map(mwi_map_change *change, mw_index index) {
    mw_material *material = &change->scene->materials.items[index];
    const mw_map_kind kind = change->kind;
    const bool had_map = slot_of(material, kind) != NULL;
    mw_texture_slot slot = choose_placement(material, kind);
    slot.strength = slot.strength != 0 ? slot.strength : 1;
    if (kind == MW_MAP_OCCLUSION) {
        change_occlusion(change, material, slot);
    } else if (kind == MW_MAP_ROUGHNESS || kind == MW_MAP_METALLIC) {
        change_roughness_or_metallic(change, material, slot);
        *(kind == MW_MAP_ROUGHNESS ? &material->roughness : &material->metallic) = 1;
    } else {
        put_slot(change, material, slot, mwi_map_change_image(change));
    }
    if (kind == MW_MAP_EMISSIVE) {
        reveal_emission(material, had_map);
    } else if (kind == MW_MAP_COLOR && mwi_ok(change->job)) {
        reveal_color(material->base_color, had_map);
        reveal_alpha(change, index);
    }
}

/* Without their maps, the usual factors of 1 would make the whole surface glow, or be metal. */
static void remove_map(mwi_map_change *change, mw_material *material) {
    const mw_map_kind kind = change->kind;
    if (kind == MW_MAP_ROUGHNESS || kind == MW_MAP_METALLIC) {
        change_roughness_or_metallic(change, material, *slot_of(material, kind));
    } else {
        release(change, material, kind);
    }
    if (kind == MW_MAP_METALLIC) {
        material->metallic = 0;
    } else if (kind == MW_MAP_EMISSIVE) {
        memset(material->emissive, 0, sizeof material->emissive);
    }
}

void mwi_material_change_map(mwi_map_change *change, mw_index material) {
    mw_material *record = &change->scene->materials.items[material];
    if (change->file != NULL) {
        add_map(change, material);
    } else if (slot_of(record, change->kind) != NULL) {
        remove_map(change, record);
    }
}
