#include "scene/material_rules.h"

#include "base/text.h"

#include <float.h>

#define FAMILY MWI_MATERIALS_FAMILY

const mwi_parameter_rule mwi_parameter_rules[] = {
    {FAMILY "anisotropy", "anisotropyStrength", 1, 0, 1},
    {FAMILY "anisotropy", "anisotropyRotation", 1, -DBL_MAX, DBL_MAX},
    {FAMILY "clearcoat", "clearcoatFactor", 1, 0, 1},
    {FAMILY "clearcoat", "clearcoatRoughnessFactor", 1, 0, 1},
    {FAMILY "diffuse_transmission", "diffuseTransmissionFactor", 1, 0, 1},
    {FAMILY "diffuse_transmission", "diffuseTransmissionColorFactor", 3, 0, 1},
    {FAMILY "dispersion", "dispersion", 1, 0, DBL_MAX},
    {FAMILY "emissive_strength", "emissiveStrength", 1, 0, DBL_MAX},
    {FAMILY "ior", "ior", 1, 1, DBL_MAX},
    {FAMILY "iridescence", "iridescenceFactor", 1, 0, 1},
    {FAMILY "iridescence", "iridescenceIor", 1, 1, DBL_MAX},
    {FAMILY "iridescence", "iridescenceThicknessMinimum", 1, 0, DBL_MAX},
    {FAMILY "iridescence", "iridescenceThicknessMaximum", 1, 0, DBL_MAX},
    {FAMILY "pbrSpecularGlossiness", "diffuseFactor", 4, 0, 1},
    {FAMILY "pbrSpecularGlossiness", "specularFactor", 3, 0, 1},
    {FAMILY "pbrSpecularGlossiness", "glossinessFactor", 1, 0, 1},
    {FAMILY "sheen", "sheenColorFactor", 3, 0, 1},
    {FAMILY "sheen", "sheenRoughnessFactor", 1, 0, 1},
    {FAMILY "specular", "specularFactor", 1, 0, 1},
    {FAMILY "specular", "specularColorFactor", 3, 0, DBL_MAX},
    {FAMILY "transmission", "transmissionFactor", 1, 0, 1},
    {FAMILY "volume", "thicknessFactor", 1, 0, DBL_MAX},
    {FAMILY "volume", "attenuationDistance", 1, DBL_MIN, DBL_MAX},
    {FAMILY "volume", "attenuationColor", 3, 0, 1},
};

/* From glTF 2.0 and the specification of each extension. */
static const mwi_slot_rule slot_rules[] = {
    {NULL, "baseColorTexture", MWI_NO_STRENGTH, MWI_PIXELS_COVERED_COLOR, MWI_READS_ALL},
    {NULL, "metallicRoughnessTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS,
     MWI_READS_GREEN | MWI_READS_BLUE},
    {NULL, "normalTexture", MWI_ANY_STRENGTH, MWI_PIXELS_NORMALS, MWI_READS_RGB},
    {NULL, "occlusionTexture", MWI_SHARE_STRENGTH, MWI_PIXELS_NUMBERS, MWI_READS_RED},
    {NULL, "emissiveTexture", MWI_NO_STRENGTH, MWI_PIXELS_COLOR, MWI_READS_RGB},
    {FAMILY "anisotropy", "anisotropyTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS, MWI_READS_RGB},
    {FAMILY "clearcoat", "clearcoatTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS, MWI_READS_RED},
    {FAMILY "clearcoat", "clearcoatRoughnessTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS,
     MWI_READS_GREEN},
    {FAMILY "clearcoat", "clearcoatNormalTexture", MWI_ANY_STRENGTH, MWI_PIXELS_NORMALS,
     MWI_READS_RGB},
    {FAMILY "diffuse_transmission", "diffuseTransmissionTexture", MWI_NO_STRENGTH,
     MWI_PIXELS_NUMBERS, MWI_READS_ALPHA},
    {FAMILY "diffuse_transmission", "diffuseTransmissionColorTexture", MWI_NO_STRENGTH,
     MWI_PIXELS_COLOR, MWI_READS_RGB},
    {FAMILY "iridescence", "iridescenceTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS,
     MWI_READS_RED},
    {FAMILY "iridescence", "iridescenceThicknessTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS,
     MWI_READS_GREEN},
    {FAMILY "pbrSpecularGlossiness", "diffuseTexture", MWI_NO_STRENGTH, MWI_PIXELS_COVERED_COLOR,
     MWI_READS_ALL},
    {FAMILY "pbrSpecularGlossiness", "specularGlossinessTexture", MWI_NO_STRENGTH, MWI_PIXELS_COLOR,
     MWI_READS_ALL},
    {FAMILY "sheen", "sheenColorTexture", MWI_NO_STRENGTH, MWI_PIXELS_COLOR, MWI_READS_RGB},
    {FAMILY "sheen", "sheenRoughnessTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS, MWI_READS_ALPHA},
    {FAMILY "specular", "specularTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS, MWI_READS_ALPHA},
    {FAMILY "specular", "specularColorTexture", MWI_NO_STRENGTH, MWI_PIXELS_COLOR, MWI_READS_RGB},
    {FAMILY "transmission", "transmissionTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS,
     MWI_READS_RED},
    {FAMILY "volume", "thicknessTexture", MWI_NO_STRENGTH, MWI_PIXELS_NUMBERS, MWI_READS_GREEN},
};

bool mwi_parameter_is_endless(const mwi_parameter_rule *rule, double value) {
    return value == 0 && strcmp(rule->name, "ior") == 0;
}

const mwi_parameter_rule *mwi_parameter_rule_find(const char *extension, const char *name) {
    for (size_t i = 0; i < MWI_PARAMETER_RULE_COUNT; i++) {
        const mwi_parameter_rule *rule = &mwi_parameter_rules[i];
        if (mwi_same_string(rule->extension, extension) && mwi_same_string(rule->name, name)) {
            return rule;
        }
    }
    return NULL;
}

const mwi_slot_rule *mwi_slot_rule_find(const char *extension, const char *name) {
    for (size_t i = 0; i < MWI_COUNT(slot_rules); i++) {
        const mwi_slot_rule *rule = &slot_rules[i];
        if (mwi_same_string(rule->extension, extension) && mwi_same_string(rule->name, name)) {
            return rule;
        }
    }
    return NULL;
}
