#include "formats/gltf/vocabulary.h"

const uint32_t mwi_gltf_component_types[] = {5120, 5121, 5122, 5123, 5125, 5126};

const char *const mwi_gltf_shape_names[] = {"SCALAR", "VEC2", "VEC3", "VEC4",
                                            "MAT2",   "MAT3", "MAT4"};
const uint8_t mwi_gltf_shape_rows[] = {1, 2, 3, 4, 2, 3, 4};
const uint8_t mwi_gltf_shape_columns[] = {1, 1, 1, 1, 2, 3, 4};

const char *const mwi_gltf_attribute_names[] = {"POSITION", "NORMAL",  "TANGENT", "TEXCOORD_",
                                                "COLOR_",   "JOINTS_", "WEIGHTS_"};
const char *const mwi_gltf_interpolations[] = {"LINEAR", "STEP", "CUBICSPLINE"};
const char *const mwi_gltf_paths[] = {"translation", "rotation", "scale", "weights", "pointer"};

size_t mwi_gltf_column_size(const mw_view *view, uint32_t columns) {
    const size_t packed = mwi_view_element_size(view) / columns;
    return columns > 1 ? mwi_round_up(packed, 4) : packed;
}

const char *mwi_gltf_strength_key(const char *slot_name) {
    if (strcmp(slot_name, "occlusionTexture") == 0) {
        return "strength";
    }
    const bool normal_map =
        strcmp(slot_name, "normalTexture") == 0 || strstr(slot_name, "NormalTexture") != NULL;
    return normal_map ? "scale" : NULL;
}
