/* What a material reads of a mesh. */
#include "base/text.h"
#include "optimize/tidy/tidy.h"
#include "scene/extensions.h"

#include <stdio.h>

/* A KHR_materials extension with no row in the table may read anything. `name` ends at a quote if
 * it points into JSON text. */
static bool is_known(const char *name) {
    char copy[64];
    snprintf(copy, sizeof copy, "%.*s", (int)mwi_min(strcspn(name, "\""), sizeof copy - 1), name);
    return mwi_same_string(mwi_extension_find(copy)->owner, "materials");
}

/* Extras refer to a texture as glTF does, in the hope that a page's code will load it. */
bool mwi_material_hides_textures(const mw_material *material) {
    return material->json != NULL && strstr(material->json, "\"index\"") != NULL;
}

static bool is_understood(const mw_material *material) {
    bool understood = !mwi_material_hides_textures(material);
    for (size_t i = 0; i < material->slot_count; i++) {
        const char *extension = material->slots[i].extension;
        understood &= extension == NULL || is_known(extension);
    }
    for (const char *at = material->json;
         at != NULL && (at = strstr(at, MWI_MATERIALS_FAMILY)) != NULL; at++) {
        understood &= is_known(at);
    }
    return understood;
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
        const mwi_slot_rule *rule = mwi_slot_rule_find(slot->extension, slot->name);
        needs.tangents |= rule != NULL && rule->meaning == MWI_PIXELS_NORMALS;
    }
    if (mwi_material_has_extension(material, "KHR_materials_anisotropy")) {
        /* With no tangents and no textures, viewers take the direction from the first UVs. */
        needs.uv_sets |= needs.uv_sets == 0 ? set_bit(0) : 0;
        needs.tangents = true;
    }
    return needs;
}
