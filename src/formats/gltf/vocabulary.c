#include "formats/gltf/vocabulary.h"

#include "base/text.h"
#include "image/probe.h"
#include "scene/material_rules.h"

const uint32_t mwi_gltf_component_types[] = {5120, 5121, 5122, 5123, 5125, 5126};

const char *const mwi_gltf_shape_names[] = {"SCALAR", "VEC2", "VEC3", "VEC4",
                                            "MAT2",   "MAT3", "MAT4"};
const uint8_t mwi_gltf_shape_rows[] = {1, 2, 3, 4, 2, 3, 4};
const uint8_t mwi_gltf_shape_columns[] = {1, 1, 1, 1, 2, 3, 4};

const char *const mwi_gltf_attribute_names[] = {"POSITION", "NORMAL",  "TANGENT", "TEXCOORD_",
                                                "COLOR_",   "JOINTS_", "WEIGHTS_"};
const char *const mwi_gltf_interpolations[] = {"LINEAR", "STEP", "CUBICSPLINE"};
const char *const mwi_gltf_paths[] = {"translation", "rotation", "scale", "weights", "pointer"};

const mwi_gltf_image_extension mwi_gltf_image_extensions[] = {
    {"EXT_texture_webp", MWI_WEBP},
    {"EXT_texture_avif", MWI_AVIF},
    {"KHR_texture_basisu", MWI_KTX2},
};

size_t mwi_gltf_column_size(const mw_view *view, uint32_t columns) {
    const size_t packed = mwi_view_element_size(view) / columns;
    return columns > 1 ? mwi_round_up(packed, 4) : packed;
}

mw_index *mwi_gltf_extension_image(mw_texture *texture, size_t extension) {
    mw_index *const fields[] = {&texture->webp_image, &texture->avif_image, &texture->ktx2_image};
    return fields[extension];
}

const char *mwi_gltf_strength_key(const char *slot_name) {
    if (strcmp(slot_name, "occlusionTexture") == 0) {
        return "strength";
    }
    const bool normal_map =
        strcmp(slot_name, "normalTexture") == 0 || strstr(slot_name, "NormalTexture") != NULL;
    return normal_map ? "scale" : NULL;
}

bool mwi_gltf_is_compression(const char *extension) {
    return strcmp(extension, MWI_DRACO) == 0 || strcmp(extension, MWI_MESHOPT_EXT) == 0 ||
           strcmp(extension, MWI_MESHOPT_KHR) == 0;
}

bool mwi_gltf_is_understood(const char *extension) {
    static const char *const names[] = {
        MWI_QUANTIZATION,  MWI_INSTANCING,           MWI_LIGHTS,
        MWI_VISIBILITY,    MWI_ANIMATION_POINTER,    MWI_TEXTURE_TRANSFORM,
        "KHR_xmp_json_ld", "KHR_node_selectability", "KHR_node_hoverability"};
    bool known =
        mwi_gltf_is_compression(extension) || mwi_starts_with(extension, MWI_MATERIALS_FAMILY);
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        known |= strcmp(extension, names[i]) == 0;
    }
    for (size_t i = 0; i < MWI_GLTF_IMAGE_EXTENSION_COUNT; i++) {
        known |= strcmp(extension, mwi_gltf_image_extensions[i].name) == 0;
    }
    return known;
}
