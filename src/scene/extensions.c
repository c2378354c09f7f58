/* The table of glTF extensions. The ranges and channels are from each one's specification. */
#include "scene/extensions.h"

#include "base/text.h"
#include "image/kinds.h"
#include "scene/scene.h"

#include <float.h>

#define PARAMETERS(...) .parameters = ((const mwi_parameter_rule[]){__VA_ARGS__, {0}})
#define SLOTS(...) .slots = ((const mwi_slot_rule[]){__VA_ARGS__, {0}})

/* The texture slots of glTF 2.0 itself. */
static const mwi_extension_rule core = {
    SLOTS({"baseColorTexture", MWI_PIXELS_COVERED_COLOR, MWI_READS_ALL, MWI_NO_STRENGTH},
          {"metallicRoughnessTexture", MWI_PIXELS_NUMBERS, MWI_READS_GREEN | MWI_READS_BLUE,
           MWI_NO_STRENGTH},
          {"normalTexture", MWI_PIXELS_NORMALS, MWI_READS_RGB, MWI_ANY_STRENGTH},
          {"occlusionTexture", MWI_PIXELS_NUMBERS, MWI_READS_RED, MWI_UNIT_STRENGTH},
          {"emissiveTexture", MWI_PIXELS_COLOR, MWI_READS_RGB, MWI_NO_STRENGTH})};

static const mwi_extension_rule extensions[] = {
    {MWI_DRACO, .compression = true},
    {MWI_MESHOPT_EXT, .compression = true},
    {MWI_MESHOPT_KHR, .compression = true},
    {MWI_QUANTIZATION, .owner = ""},
    {MWI_ANIMATION_POINTER, .owner = "target"},
    {MWI_LIGHTS, "nodes", .member = "light", .root_member = "lights"},
    {MWI_VARIANTS, "primitives", .member = "mappings", .root_member = "variants"},
    {.name = MWI_INSTANCING},
    {.name = MWI_VISIBILITY},
    {.name = MWI_TEXTURE_TRANSFORM},
    {.name = "KHR_node_hoverability"},
    {.name = "KHR_node_selectability"},
    {.name = "KHR_xmp_json_ld"},
    {MWI_UNLIT, .owner = "materials"},
    {"KHR_materials_anisotropy", "materials",
     PARAMETERS({"anisotropyStrength", 1, 0, 1}, {"anisotropyRotation", 1, -DBL_MAX, DBL_MAX}),
     SLOTS({"anisotropyTexture", MWI_PIXELS_NUMBERS, MWI_READS_RGB, MWI_NO_STRENGTH})},
    {"KHR_materials_clearcoat", "materials",
     PARAMETERS({"clearcoatFactor", 1, 0, 1}, {"clearcoatRoughnessFactor", 1, 0, 1}),
     SLOTS({"clearcoatTexture", MWI_PIXELS_NUMBERS, MWI_READS_RED, MWI_NO_STRENGTH},
           {"clearcoatRoughnessTexture", MWI_PIXELS_NUMBERS, MWI_READS_GREEN, MWI_NO_STRENGTH},
           {"clearcoatNormalTexture", MWI_PIXELS_NORMALS, MWI_READS_RGB, MWI_ANY_STRENGTH})},
    {"KHR_materials_diffuse_transmission", "materials",
     PARAMETERS({"diffuseTransmissionFactor", 1, 0, 1},
                {"diffuseTransmissionColorFactor", 3, 0, 1}),
     SLOTS({"diffuseTransmissionTexture", MWI_PIXELS_NUMBERS, MWI_READS_ALPHA, MWI_NO_STRENGTH},
           {"diffuseTransmissionColorTexture", MWI_PIXELS_COLOR, MWI_READS_RGB, MWI_NO_STRENGTH})},
    {"KHR_materials_dispersion", "materials", PARAMETERS({"dispersion", 1, 0, DBL_MAX})},
    {"KHR_materials_emissive_strength", "materials",
     PARAMETERS({"emissiveStrength", 1, 0, DBL_MAX})},
    {"KHR_materials_ior", "materials", PARAMETERS({"ior", 1, 1, DBL_MAX})},
    {"KHR_materials_iridescence", "materials",
     PARAMETERS({"iridescenceFactor", 1, 0, 1}, {"iridescenceIor", 1, 1, DBL_MAX},
                {"iridescenceThicknessMinimum", 1, 0, DBL_MAX},
                {"iridescenceThicknessMaximum", 1, 0, DBL_MAX}),
     SLOTS({"iridescenceTexture", MWI_PIXELS_NUMBERS, MWI_READS_RED, MWI_NO_STRENGTH},
           {"iridescenceThicknessTexture", MWI_PIXELS_NUMBERS, MWI_READS_GREEN, MWI_NO_STRENGTH})},
    {"KHR_materials_pbrSpecularGlossiness", "materials",
     PARAMETERS({"diffuseFactor", 4, 0, 1}, {"specularFactor", 3, 0, 1},
                {"glossinessFactor", 1, 0, 1}),
     SLOTS({"diffuseTexture", MWI_PIXELS_COVERED_COLOR, MWI_READS_ALL, MWI_NO_STRENGTH},
           {"specularGlossinessTexture", MWI_PIXELS_COLOR, MWI_READS_ALL, MWI_NO_STRENGTH})},
    {"KHR_materials_sheen", "materials",
     PARAMETERS({"sheenColorFactor", 3, 0, 1}, {"sheenRoughnessFactor", 1, 0, 1}),
     SLOTS({"sheenColorTexture", MWI_PIXELS_COLOR, MWI_READS_RGB, MWI_NO_STRENGTH},
           {"sheenRoughnessTexture", MWI_PIXELS_NUMBERS, MWI_READS_ALPHA, MWI_NO_STRENGTH})},
    {"KHR_materials_specular", "materials",
     PARAMETERS({"specularFactor", 1, 0, 1}, {"specularColorFactor", 3, 0, DBL_MAX}),
     SLOTS({"specularTexture", MWI_PIXELS_NUMBERS, MWI_READS_ALPHA, MWI_NO_STRENGTH},
           {"specularColorTexture", MWI_PIXELS_COLOR, MWI_READS_RGB, MWI_NO_STRENGTH})},
    {"KHR_materials_transmission", "materials", PARAMETERS({"transmissionFactor", 1, 0, 1}),
     SLOTS({"transmissionTexture", MWI_PIXELS_NUMBERS, MWI_READS_RED, MWI_NO_STRENGTH})},
    {"KHR_materials_volume", "materials",
     PARAMETERS({"thicknessFactor", 1, 0, DBL_MAX}, {"attenuationDistance", 1, DBL_MIN, DBL_MAX},
                {"attenuationColor", 3, 0, 1}),
     SLOTS({"thicknessTexture", MWI_PIXELS_NUMBERS, MWI_READS_GREEN, MWI_NO_STRENGTH})},
};

const mwi_extension_rule *mwi_extension_find(const char *name) {
    static const mwi_extension_rule unknown = {0};
    static const mwi_extension_rule image_source = {"", .owner = "textures"};
    if (name == NULL) {
        return &core;
    }
    for (size_t i = 0; i < MWI_COUNT(extensions); i++) {
        if (strcmp(extensions[i].name, name) == 0) {
            return &extensions[i];
        }
    }
    for (const mwi_image_kind *kind = mwi_image_kinds; kind->mime_type != NULL; kind++) {
        if (mwi_same_string(kind->extension, name)) {
            return &image_source;
        }
    }
    return &unknown;
}

bool mwi_extension_is_understood(const char *name) {
    return mwi_extension_find(name)->name != NULL || mwi_starts_with(name, MWI_MATERIALS_FAMILY);
}

const mwi_parameter_rule *mwi_parameter_rule_find(const char *extension, const char *name) {
    const mwi_parameter_rule *rule = mwi_extension_find(extension)->parameters;
    for (; rule != NULL && rule->name != NULL; rule++) {
        if (mwi_same_string(rule->name, name)) {
            return rule;
        }
    }
    return NULL;
}

const mwi_slot_rule *mwi_slot_rule_find(const char *extension, const char *name) {
    const mwi_slot_rule *rule = mwi_extension_find(extension)->slots;
    for (; rule != NULL && rule->name != NULL; rule++) {
        if (mwi_same_string(rule->name, name)) {
            return rule;
        }
    }
    return NULL;
}

bool mwi_parameter_is_infinite(const mwi_parameter_rule *rule, double value) {
    return value == 0 && strcmp(rule->name, "ior") == 0;
}

bool mwi_material_has_extension(const mw_material *material, const char *name) {
    if (material == NULL) {
        return false;
    }
    bool found = material->json != NULL && strstr(material->json, name) != NULL;
    for (size_t i = 0; i < material->slot_count; i++) {
        found |= mwi_same_string(material->slots[i].extension, name);
    }
    for (size_t i = 0; i < material->parameter_count; i++) {
        found |= mwi_same_string(material->parameters[i].extension, name);
    }
    return found;
}
