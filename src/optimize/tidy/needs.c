/* What a material reads of a mesh. */
#include "base/text.h"
#include "optimize/tidy/tidy.h"
#include "scene/material_rules.h"

#define FAMILY MWI_MATERIALS_FAMILY

/* A later member of the family may read anything. */
static bool is_familiar(const char *extension) {
    static const char *const names[] = {"anisotropy",
                                        "clearcoat",
                                        "diffuse_transmission",
                                        "dispersion",
                                        "emissive_strength",
                                        "ior",
                                        "iridescence",
                                        "pbrSpecularGlossiness",
                                        "sheen",
                                        "specular",
                                        "transmission",
                                        "unlit",
                                        "volume"};
    const char *name = extension + strlen(FAMILY);
    const size_t length = strcspn(name, "\"");
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0) {
            return true;
        }
    }
    return false;
}

/* Extras refer to a texture as glTF does, in the hope that a page's code will load it. */
bool mwi_material_hides_textures(const mw_material *material) {
    return material->json != NULL && strstr(material->json, "\"index\"") != NULL;
}

static bool is_understood(const mw_material *material) {
    bool understood = !mwi_material_hides_textures(material);
    for (size_t i = 0; i < material->slot_count; i++) {
        const char *extension = material->slots[i].extension;
        understood &= extension == NULL || is_familiar(extension);
    }
    for (const char *at = material->json; at != NULL && (at = strstr(at, FAMILY)) != NULL; at++) {
        understood &= is_familiar(at);
    }
    return understood;
}

/* An extension with no members is in the `json`, and a clip may still give it a strength. */
static bool is_anisotropic(const mw_material *material) {
    const char *name = FAMILY "anisotropy";
    bool found = material->json != NULL && strstr(material->json, name) != NULL;
    for (size_t i = 0; i < material->slot_count; i++) {
        found |= mwi_same_string(material->slots[i].extension, name);
    }
    for (size_t i = 0; i < material->parameter_count; i++) {
        found |= mwi_same_string(material->parameters[i].extension, name);
    }
    return found;
}

static uint64_t set_bit(uint32_t set) {
    return set < MWI_NEEDS_SETS ? UINT64_C(1) << set : UINT64_MAX;
}

mwi_needs mwi_material_needs(const mw_material *material) {
    if (!is_understood(material)) {
        return (mwi_needs){.uv_sets = UINT64_MAX, .tangents = true, .all_colors = true};
    }
    mwi_needs needs = {0};
    for (size_t i = 0; i < material->slot_count; i++) {
        const mw_texture_slot *slot = &material->slots[i];

        /* A viewer without KHR_texture_transform reads the first of these. */
        needs.uv_sets |= set_bit(slot->uv_set) | set_bit(mwi_slot_uv_set(slot));
        needs.tangents |= strcmp(slot->name, "normalTexture") == 0 ||
                          strcmp(slot->name, "clearcoatNormalTexture") == 0;
    }
    if (is_anisotropic(material)) {
        /* With no tangents and no textures, viewers take the direction from the first UVs. */
        needs.uv_sets |= needs.uv_sets == 0 ? set_bit(0) : 0;
        needs.tangents = true;
    }
    return needs;
}
