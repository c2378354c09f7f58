/* Materials, textures and samplers. */
#include "formats/gltf/write/writer.h"

static void write_transform(mwi_gltf_writer *w, const mw_texture_slot *slot) {
    const mw_texture_slot usual = mwi_default_texture_slot();
    mwi_json_open_object(&w->json, "extensions");
    mwi_gltf_open_extension(w, MWI_TEXTURE_TRANSFORM);
    mwi_gltf_put_numbers(w, "offset", slot->offset, usual.offset, 2);
    mwi_gltf_put_number(w, "rotation", slot->rotation, usual.rotation);
    mwi_gltf_put_numbers(w, "scale", slot->scale, usual.scale, 2);
    mwi_json_put_index(&w->json, "texCoord", slot->transform_uv_set);
    mwi_json_close_many(&w->json, 2);
}

static void write_slot(mwi_gltf_writer *w, const mw_texture_slot *slot) {
    if (slot == NULL) {
        return;
    }
    mwi_json_open_merged(&w->json, slot->name, slot->json);
    mwi_json_put_index(&w->json, "index", slot->texture);
    mwi_gltf_put_number(w, "texCoord", slot->uv_set, 0);
    if (mwi_gltf_strength_key(slot->name) != NULL) {
        mwi_gltf_put_number(w, mwi_gltf_strength_key(slot->name), slot->strength, 1);
    }
    if (slot->has_transform) {
        write_transform(w, slot);
    }
    mwi_json_close(&w->json);
}

static void write_extension(mwi_gltf_writer *w, const mw_material *material, const char *name) {
    mwi_gltf_open_extension(w, name);
    for (size_t i = 0; i < material->parameter_count; i++) {
        const mw_material_parameter *parameter = &material->parameters[i];
        if (strcmp(parameter->extension, name) != 0) {
            continue;
        }
        if (parameter->value_count == 1) {
            mwi_json_put_double(&w->json, parameter->name, parameter->values[0]);
        } else {
            mwi_json_put_doubles(&w->json, parameter->name, parameter->values,
                                 parameter->value_count);
        }
    }
    for (size_t i = 0; i < material->slot_count; i++) {
        if (mwi_same_string(material->slots[i].extension, name)) {
            write_slot(w, &material->slots[i]);
        }
    }
    mwi_json_close(&w->json);
}

/* The extension of a parameter or a slot. The index runs over the parameters and then the slots. */
static const char *extension_at(const mw_material *material, size_t index) {
    return index < material->parameter_count
               ? material->parameters[index].extension
               : material->slots[index - material->parameter_count].extension;
}

static void write_extensions(mwi_gltf_writer *w, const mw_material *material) {
    mwi_json_maybe_object(&w->json, "extensions");
    if (material->unlit) {
        write_extension(w, material, MWI_UNLIT);
    }
    for (size_t i = 0; i < material->parameter_count + material->slot_count; i++) {
        const char *name = extension_at(material, i);
        bool written = name == NULL || strcmp(name, MWI_UNLIT) == 0;
        for (size_t earlier = 0; earlier < i && !written; earlier++) {
            written = mwi_same_string(extension_at(material, earlier), name);
        }
        if (!written) {
            write_extension(w, material, name);
        }
    }
    mwi_json_close(&w->json);
}

static void write_material(mwi_gltf_writer *w, size_t index) {
    const mw_material *material = &w->scene->materials.items[index];
    mwi_json_writer *json = &w->json;
    const mw_material usual = mwi_default_material();
    mwi_gltf_open(w, material->name, material->json);

    /* KHR_animation_pointer may target a member at its default, but its parent object must
     * exist. */
    const bool pointed_at = mwi_scene_extension(w->scene, MWI_ANIMATION_POINTER) != NULL;
    (pointed_at ? mwi_json_open_object : mwi_json_maybe_object)(json, "pbrMetallicRoughness");
    mwi_gltf_put_numbers(w, "baseColorFactor", material->base_color, usual.base_color, 4);
    write_slot(w, mw_material_slot(material, NULL, "baseColorTexture"));
    mwi_gltf_put_number(w, "metallicFactor", material->metallic, usual.metallic);
    mwi_gltf_put_number(w, "roughnessFactor", material->roughness, usual.roughness);
    write_slot(w, mw_material_slot(material, NULL, "metallicRoughnessTexture"));
    mwi_json_close(json);

    write_slot(w, mw_material_slot(material, NULL, "normalTexture"));
    write_slot(w, mw_material_slot(material, NULL, "occlusionTexture"));
    write_slot(w, mw_material_slot(material, NULL, "emissiveTexture"));
    mwi_gltf_put_numbers(w, "emissiveFactor", material->emissive, usual.emissive, 3);
    if (material->alpha_mode != usual.alpha_mode || material->alpha_cutoff != usual.alpha_cutoff) {
        mwi_json_put_string(json, "alphaMode", mwi_alpha_mode_names[material->alpha_mode]);
    }
    mwi_gltf_put_number(w, "alphaCutoff", material->alpha_cutoff, usual.alpha_cutoff);
    if (material->double_sided) {
        mwi_json_put_bool(json, "doubleSided", true);
    }
    write_extensions(w, material);
    mwi_json_close(json);
}

static void write_texture(mwi_gltf_writer *w, size_t index) {
    const mw_texture *texture = &w->scene->textures.items[index];
    mwi_json_writer *json = &w->json;
    mwi_gltf_open(w, texture->name, texture->json);
    mwi_json_put_index(json, "sampler", texture->sampler);
    mwi_json_put_index(json, "source", texture->image);
    mwi_json_maybe_object(json, "extensions");
    for (size_t k = 1; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        mwi_json_maybe_object(json, mwi_image_kind_of_source(k)->extension);
        mwi_json_put_index(json, "source", mwi_texture_sources(texture)[k]);
        mwi_json_close(json);
    }
    mwi_json_close_many(json, 2);
}

static void write_sampler(mwi_gltf_writer *w, size_t index) {
    const mw_sampler *sampler = &w->scene->samplers.items[index];
    mwi_gltf_open(w, sampler->name, sampler->json);
    mwi_gltf_put_number(w, "magFilter", sampler->mag_filter, 0);
    mwi_gltf_put_number(w, "minFilter", sampler->min_filter, 0);
    mwi_gltf_put_number(w, "wrapS", sampler->wrap_s, MW_WRAP_REPEAT);
    mwi_gltf_put_number(w, "wrapT", sampler->wrap_t, MW_WRAP_REPEAT);
    mwi_json_close(&w->json);
}

void mwi_gltf_write_materials(mwi_gltf_writer *w) {
    mwi_gltf_write_list(w, "materials", w->scene->materials.count, write_material);
    mwi_gltf_write_list(w, "textures", w->scene->textures.count, write_texture);
    mwi_gltf_write_list(w, "samplers", w->scene->samplers.count, write_sampler);
}
