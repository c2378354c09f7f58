#include "formats/fbx/shaders.h"

#define SAME(name)                                                                                 \
    { name, name, NULL }

const mwi_fbx_shader mwi_fbx_shaders[] = {
    /* Maya's Stingray PBS. */
    {"use_color_map",
     {
         [MWI_FBX_BASE_COLOR] = {"base_color", "TEX_color_map", NULL},
         [MWI_FBX_OPACITY] = {"opacity", "TEX_mask_map", NULL},
         [MWI_FBX_METALLIC] = {"metallic", "TEX_metallic_map", NULL},
         [MWI_FBX_ROUGHNESS] = {"roughness", "TEX_roughness_map", NULL},
         [MWI_FBX_NORMAL] = {NULL, "TEX_normal_map", NULL},
         [MWI_FBX_OCCLUSION] = {NULL, "TEX_ao_map", NULL},
         [MWI_FBX_EMISSIVE] = {"emissive", "TEX_emissive_map", NULL},
         [MWI_FBX_EMISSIVE_WEIGHT] = {"emissive_intensity", NULL, NULL},
     }},

    /* Arnold's and Maya's Standard Surface, and OpenPBR. */
    {"specularRoughness",
     {
         [MWI_FBX_BASE_COLOR] = SAME("baseColor"),
         [MWI_FBX_BASE_WEIGHT] = {"base,baseWeight", NULL, NULL},
         [MWI_FBX_OPACITY] = SAME("opacity,geometryOpacity"),
         [MWI_FBX_METALLIC] = SAME("metalness,baseMetalness"),
         [MWI_FBX_ROUGHNESS] = SAME("specularRoughness"),
         [MWI_FBX_BUMP] = {NULL, "normalCamera", NULL},
         [MWI_FBX_EMISSIVE] = SAME("emissionColor"),
         [MWI_FBX_EMISSIVE_WEIGHT] = {"emission,emissionLuminance", NULL, NULL},
         [MWI_FBX_SPECULAR] = SAME("specular,specularWeight"),
         [MWI_FBX_SPECULAR_COLOR] = SAME("specularColor"),
         [MWI_FBX_IOR] = {"specularIOR", NULL, NULL},
         [MWI_FBX_TRANSMISSION] = SAME("transmission,transmissionWeight"),
         [MWI_FBX_COAT] = SAME("coat,coatWeight"),
         [MWI_FBX_COAT_ROUGHNESS] = {"coatRoughness", "coatRoughness", "coat,coatWeight"},
         [MWI_FBX_COAT_NORMAL] = {NULL, "coatNormal", "coat,coatWeight"},
         [MWI_FBX_SHEEN_COLOR] = {"sheenColor,fuzzColor", "sheenColor,fuzzColor",
                                  "sheen,fuzzWeight"},
         [MWI_FBX_SHEEN_ROUGHNESS] = {"sheenRoughness,fuzzRoughness", "sheenRoughness",
                                      "sheen,fuzzWeight"},
     }},

    /* 3ds Max's Physical Material, and OpenPBR. */
    {"base_weight",
     {
         [MWI_FBX_BASE_COLOR] = {"base_color", "base_color_map", NULL},
         [MWI_FBX_BASE_WEIGHT] = {"base_weight", NULL, NULL},
         [MWI_FBX_OPACITY] = {"geometry_opacity", "cutout_map,geometry_opacity_map", NULL},
         [MWI_FBX_METALLIC] = {"metalness,base_metalness", "metalness_map,base_metalness_map",
                               NULL},
         [MWI_FBX_ROUGHNESS] = {"roughness,specular_roughness",
                                "roughness_map,specular_roughness_map", NULL},
         [MWI_FBX_BUMP] = {"bump_map_amt", "bump_map", NULL},
         [MWI_FBX_EMISSIVE] = {"emit_color,emission_color", "emit_color_map,emission_color_map",
                               NULL},
         [MWI_FBX_EMISSIVE_WEIGHT] = {"emission,emission_weight", NULL, NULL},
         [MWI_FBX_SPECULAR] = {"reflectivity,specular_weight", "reflectivity_map", NULL},
         [MWI_FBX_SPECULAR_COLOR] = {"refl_color,specular_color", "refl_color_map", NULL},
         [MWI_FBX_IOR] = {"trans_ior,specular_ior", NULL, NULL},
         [MWI_FBX_TRANSMISSION] = {"transparency,transmission_weight", "transparency_map", NULL},
         [MWI_FBX_COAT] = {"coating,coat_weight", "coat_map", NULL},
         [MWI_FBX_COAT_ROUGHNESS] = {"coat_roughness", "coat_rough_map", "coating,coat_weight"},
         [MWI_FBX_COAT_NORMAL] = {NULL, "coat_bump_map", "coating,coat_weight"},
         [MWI_FBX_SHEEN_COLOR] = {"sheen_color", "sheen_color_map", "sheen"},
         [MWI_FBX_SHEEN_ROUGHNESS] = {"sheen_roughness", "sheen_rough_map", "sheen"},
     }},

    /* 3ds Max's glTF Material. */
    {"alphaCutoff",
     {
         [MWI_FBX_BASE_COLOR] = {"baseColor", "baseColorMap", NULL},
         [MWI_FBX_OPACITY] = {NULL, "AlphaMap", NULL},
         [MWI_FBX_METALLIC] = {"metalness", "metalnessMap", NULL},
         [MWI_FBX_ROUGHNESS] = {"roughness", "roughnessMap", NULL},
         [MWI_FBX_NORMAL] = {"normal", "normalMap", NULL},
         [MWI_FBX_OCCLUSION] = {"ambientOcclusion", "ambientOcclusionMap", NULL},
         [MWI_FBX_EMISSIVE] = {"emissionColor", "emissionMap", NULL},
         [MWI_FBX_SPECULAR] = {"Specular", "specularMap", "enableSpecular"},
         [MWI_FBX_SPECULAR_COLOR] = {"specularColor", "specularColorMap", "enableSpecular"},
         [MWI_FBX_IOR] = {"indexOfRefraction", NULL, "enableIndexOfRefraction"},
         [MWI_FBX_TRANSMISSION] = {"transmission", "transmissionMap", "enableTransmission"},
         [MWI_FBX_THICKNESS] = {"volumeThickness", "volumeThicknessMap", "enableVolume"},
         [MWI_FBX_COAT] = {"clearcoat", "clearcoatMap", "enableClearCoat"},
         [MWI_FBX_COAT_ROUGHNESS] = {"clearcoatRoughness", "clearcoatRoughnessMap",
                                     "enableClearCoat"},
         [MWI_FBX_COAT_NORMAL] = {NULL, "clearcoatNormalMap", "enableClearCoat"},
         [MWI_FBX_SHEEN_COLOR] = {"sheenColor", "sheenColorMap", "enableSheen"},
         [MWI_FBX_SHEEN_ROUGHNESS] = {"sheenRoughness", "sheenRoughnessMap", "enableSheen"},
     }},

    /* 3ds Max's two PBR Materials. */
    {"useGlossiness",
     {
         [MWI_FBX_BASE_COLOR] = {"baseColor", "base_color_map", NULL},
         [MWI_FBX_OPACITY] = {NULL, "opacity_map", NULL},
         [MWI_FBX_METALLIC] = {"metalness", "metalness_map", NULL},
         [MWI_FBX_ROUGHNESS] = {"roughness,glossiness", "roughness_map,glossiness_map", NULL},
         [MWI_FBX_NORMAL] = {"bump_map_amt", "norm_map", NULL},
         [MWI_FBX_OCCLUSION] = {NULL, "ao_map", NULL},
         [MWI_FBX_EMISSIVE] = {"emit_color", "emit_color_map", NULL},
         [MWI_FBX_SPECULAR_COLOR] = {NULL, "specular_map", NULL},
     }},

    /* Lambert and Phong, in which Blender also keeps its Principled shader. */
    {NULL,
     {
         [MWI_FBX_BASE_COLOR] = {"DiffuseColor,Diffuse", "DiffuseColor", NULL},
         [MWI_FBX_BASE_WEIGHT] = {"DiffuseFactor", NULL, NULL},
         [MWI_FBX_OPACITY] = {"Opacity", "TransparentColor,TransparencyFactor", NULL},
         [MWI_FBX_METALLIC] = SAME("ReflectionFactor"),
         [MWI_FBX_ROUGHNESS] = SAME("ShininessExponent,Shininess"),
         [MWI_FBX_NORMAL] = {"BumpFactor", "NormalMap", NULL},
         [MWI_FBX_BUMP] = {"BumpFactor", "Bump", NULL},
         [MWI_FBX_EMISSIVE] = {"EmissiveColor,Emissive", "EmissiveColor,EmissiveFactor", NULL},
         [MWI_FBX_EMISSIVE_WEIGHT] = {"EmissiveFactor", NULL, NULL},
         [MWI_FBX_SPECULAR] = {NULL, "SpecularFactor", NULL},
         [MWI_FBX_SPECULAR_COLOR] = {NULL, "SpecularColor", NULL},
     }},
};
