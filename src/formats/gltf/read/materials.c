/* Materials, with the textures and the numbers of the KHR_materials extensions. */
#include "formats/gltf/read/reader.h"
#include "scene/extensions.h"

#include <float.h>

static mw_index read_uv_set(mwi_gltf_reader *r, mwi_json_value *object) {
    return mwi_gltf_index(r, mwi_json_take(&r->json, object, "texCoord"), MWI_MOST_SETS,
                          "possible UV set");
}

static void read_transform(mwi_gltf_reader *r, mwi_json_value *info, mw_texture_slot *slot) {
    mwi_json_value *transform = mwi_gltf_extension(r, info, MWI_TEXTURE_TRANSFORM);
    slot->has_transform = transform != NULL;
    mwi_gltf_numbers(r, transform, "offset", slot->offset, 2, -DBL_MAX, DBL_MAX);
    mwi_gltf_numbers(r, transform, "scale", slot->scale, 2, -DBL_MAX, DBL_MAX);
    slot->rotation = mwi_gltf_number(r, transform, "rotation", 0, -DBL_MAX, DBL_MAX);
    slot->transform_uv_set = read_uv_set(r, transform);
}

static void read_slot(mwi_gltf_reader *r, mwi_json_value *holder, const char *extension,
                      const char *name, mw_material *material) {
    const mwi_json *json = &r->json;
    mwi_json_value *info =
        mwi_json_expect(json, mwi_json_take(json, holder, name), MWI_JSON_OBJECT);
    if (mwi_json_require(json, info, "index") == NULL) {
        return;
    }
    mw_texture_slot *slot =
        MWI_APPEND(r->job, r->scene->arena, material->slots, material->slot_count);
    if (slot == NULL) {
        return;
    }
    *slot = mwi_default_texture_slot();
    slot->extension = extension;
    slot->name = name;
    slot->texture = mwi_gltf_link(r, info, "index", MW_TEXTURES);
    const mw_index uv_set = read_uv_set(r, info);
    slot->uv_set = uv_set != MW_NONE ? uv_set : 0;
    const char *strength = mwi_gltf_strength_key(name);
    if (strength != NULL) {
        const bool share = strcmp(strength, "strength") == 0;
        slot->strength =
            mwi_gltf_number(r, info, strength, 1, share ? 0 : -DBL_MAX, share ? 1 : DBL_MAX);
    }
    read_transform(r, info, slot);
    mwi_gltf_read_name_and_json(r, info, NULL, &slot->json);
}

static void read_parameter(mwi_gltf_reader *r, mwi_json_value *holder, const char *extension,
                           const mwi_parameter_rule *rule, mw_material *material) {
    mwi_json_value *value = mwi_json_take(&r->json, holder, rule->name);
    mw_material_parameter *parameter =
        value != NULL
            ? MWI_APPEND(r->job, r->scene->arena, material->parameters, material->parameter_count)
            : NULL;
    if (parameter == NULL) {
        return;
    }
    *parameter = (mw_material_parameter){extension, rule->name, {0}, rule->count};
    if (rule->count > 1) {
        mwi_gltf_numbers(r, holder, rule->name, parameter->values, rule->count, rule->low,
                         rule->high);
        return;
    }

    const bool infinite = mwi_parameter_is_infinite(rule, mwi_json_double(&r->json, value, 1));
    parameter->values[0] =
        mwi_gltf_number(r, holder, rule->name, rule->low, infinite ? 0 : rule->low, rule->high);
}

static bool names_a_texture(const char *name) {
    const size_t length = strlen(name);
    return length > 7 && strcmp(name + length - 7, "Texture") == 0;
}

/* In an unknown KHR_materials extension, a member such as `useTexture` may be a flag, not a
 * slot. */
static void read_extension(mwi_gltf_reader *r, mwi_json_value *object, const char *extension,
                           mw_material *material) {
    const size_t most_members = 64;
    const mwi_extension_rule *rule = mwi_extension_find(extension);
    mwi_json_value *holder = mwi_gltf_extension(r, object, extension);
    MWI_JSON_EACH_KEY (key, mwi_json_count(holder) <= most_members ? holder : NULL) {
        const bool unread = key[1].use == MWI_JSON_UNREAD;
        const char *name = unread ? mwi_json_string(&r->json, key, r->scene->arena) : NULL;
        if (name == NULL || !names_a_texture(name)) {
            continue;
        }
        if (key[1].type == MWI_JSON_OBJECT || key[1].type == MWI_JSON_NULL) {
            read_slot(r, holder, extension, name, material);
        } else if (rule->parameters != NULL) {
            mwi_gltf_drop(r, key + 1, "is not an object");
        }
    }
    for (const mwi_parameter_rule *p = rule->parameters; p != NULL && p->name != NULL; p++) {
        read_parameter(r, holder, rule->name, p, material);
    }
}

/* An extension with no members is left unread, so that it stays as it is. */
static void read_extensions(mwi_gltf_reader *r, mwi_json_value *object, mw_material *material) {
    material->unlit = mwi_gltf_extension(r, object, MWI_UNLIT) != NULL;
    mwi_json_value *extensions = mwi_json_peek(&r->json, object, "extensions");
    for (size_t i = 0; extensions != NULL && i < r->scene->extension_count; i++) {
        const char *name = r->scene->extensions[i].name;
        if (mwi_starts_with(name, MWI_MATERIALS_FAMILY) &&
            mwi_json_count(mwi_json_peek(&r->json, extensions, name)) > 0) {
            read_extension(r, object, name, material);
        }
    }
}

static void read_material(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    const mwi_json *json = &r->json;
    mw_material *material = &r->scene->materials.items[index];
    *material = mwi_default_material();

    mwi_json_value *pbr = mwi_json_enter(json, object, "pbrMetallicRoughness");
    mwi_gltf_numbers(r, pbr, "baseColorFactor", material->base_color, 4, 0, 1);
    material->metallic = mwi_gltf_number(r, pbr, "metallicFactor", 1, 0, 1);
    material->roughness = mwi_gltf_number(r, pbr, "roughnessFactor", 1, 0, 1);
    read_slot(r, pbr, NULL, "baseColorTexture", material);
    read_slot(r, pbr, NULL, "metallicRoughnessTexture", material);
    read_slot(r, object, NULL, "normalTexture", material);
    read_slot(r, object, NULL, "occlusionTexture", material);
    read_slot(r, object, NULL, "emissiveTexture", material);

    mwi_gltf_numbers(r, object, "emissiveFactor", material->emissive, 3, 0, 1);
    material->alpha_mode =
        (mw_alpha_mode)mwi_json_choice(json, mwi_json_take(json, object, "alphaMode"),
                                       mwi_alpha_mode_names, MWI_COUNT(mwi_alpha_mode_names), 0);
    material->alpha_cutoff = mwi_gltf_number(r, object, "alphaCutoff", 0.5, 0, DBL_MAX);
    material->double_sided = mwi_json_bool(json, mwi_json_take(json, object, "doubleSided"), false);
    read_extensions(r, object, material);
    mwi_gltf_read_name_and_json(r, object, &material->name, &material->json);
}

bool mwi_gltf_read_materials(mwi_gltf_reader *r) {
    return mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "materials"), read_material);
}
