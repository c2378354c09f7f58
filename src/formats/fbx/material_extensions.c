/* The inputs of a shader that glTF has in its KHR_materials extensions, and those that it lacks. */
#include "formats/fbx/material_reader.h"

#include <float.h>

typedef struct extension_rule {
    mwi_fbx_input input;
    bool reads_alpha; /* glTF takes this map's alpha, where applications take its grey */
    const char *extension;
    const char *parameter;
    const char *slot;
    size_t count;
    double usual;
} extension_rule;

static const extension_rule extension_rules[] = {
    {MWI_FBX_SPECULAR, true, "KHR_materials_specular", "specularFactor", "specularTexture", 1, 1},
    {MWI_FBX_SPECULAR_COLOR, false, "KHR_materials_specular", "specularColorFactor",
     "specularColorTexture", 3, 1},
    {MWI_FBX_IOR, false, "KHR_materials_ior", "ior", NULL, 1, 1.5},
    {MWI_FBX_TRANSMISSION, false, "KHR_materials_transmission", "transmissionFactor",
     "transmissionTexture", 1, 0},
    {MWI_FBX_THICKNESS, false, "KHR_materials_volume", "thicknessFactor", "thicknessTexture", 1, 0},
    {MWI_FBX_ATTENUATION_COLOR, false, "KHR_materials_volume", "attenuationColor", NULL, 3, 1},
    {MWI_FBX_ATTENUATION_DISTANCE, false, "KHR_materials_volume", "attenuationDistance", NULL, 1,
     0},
    {MWI_FBX_COAT, false, "KHR_materials_clearcoat", "clearcoatFactor", "clearcoatTexture", 1, 0},
    {MWI_FBX_COAT_ROUGHNESS, false, "KHR_materials_clearcoat", "clearcoatRoughnessFactor",
     "clearcoatRoughnessTexture", 1, 0},
    {MWI_FBX_COAT_NORMAL, false, "KHR_materials_clearcoat", NULL, "clearcoatNormalTexture", 0, 1},
    {MWI_FBX_SHEEN_COLOR, false, "KHR_materials_sheen", "sheenColorFactor", "sheenColorTexture", 3,
     0},
    {MWI_FBX_SHEEN_ROUGHNESS, true, "KHR_materials_sheen", "sheenRoughnessFactor",
     "sheenRoughnessTexture", 1, 0},
};

static mw_index extension_image(const mwi_fbx_material_reader *r, const extension_rule *rule,
                                mw_index bitmap, bool inverted) {
    mwi_bitmaps *bitmaps = &r->im->bitmaps;
    if (rule->input == MWI_FBX_COAT_NORMAL) {
        return mwi_bitmaps_bump_image(bitmaps, bitmap);
    }
    if (!rule->reads_alpha && !inverted) {
        return mwi_bitmaps_image(bitmaps, bitmap);
    }
    const mwi_channel_source white = {MW_NONE, MWI_RED, false};
    mwi_channel_source sources[4] = {white, white, white, white};
    sources[rule->reads_alpha ? MWI_ALPHA : MWI_GREEN] =
        (mwi_channel_source){bitmap, MWI_GREEN, inverted};
    return mwi_bitmaps_pack(bitmaps, sources);
}

/* `weight` is that of the input's layer. A map takes the place of any value but a length. */
static double extension_value(const mwi_fbx_material_reader *r, mwi_fbx_input input, double value,
                              double weight, bool mapped) {
    switch (input) {
    case MWI_FBX_IOR:
        return fmax(value, 1);
    case MWI_FBX_THICKNESS:
    case MWI_FBX_ATTENUATION_DISTANCE:
        return mwi_clamp(value * r->im->frame.unit, 0, (double)FLT_MAX);
    default:
        return mwi_clamp((mapped ? 1 : value) * (input == MWI_FBX_SHEEN_COLOR ? weight : 1), 0, 1);
    }
}

static void read_extension(mwi_fbx_material_reader *r, const extension_rule *rule) {
    const char *enabled = r->shader->inputs[rule->input].enabled;
    const double weight = enabled != NULL ? mwi_fbx_material_number(r, enabled, 0) : 1;
    if (weight == 0) {
        return;
    }
    const bool gloss = rule->input == MWI_FBX_COAT_ROUGHNESS &&
                       mwi_fbx_material_number(r, "coat_roughness_inv", 0) != 0;
    const mwi_texture_map map = mwi_fbx_input_map(r, rule->input);
    mw_texture_slot *slot =
        mwi_fbx_add_map(r, rule->slot, &map, extension_image(r, rule, map.bitmap, gloss));
    double values[3] = {rule->usual, rule->usual, rule->usual};
    mwi_fbx_input_color(r, rule->input, values);
    bool usual = true;
    for (size_t k = 0; k < rule->count; k++) {
        values[k] = extension_value(r, rule->input, gloss ? 1 - values[k] : values[k], weight,
                                    slot != NULL);
        usual &= values[k] == rule->usual;
    }
    if (slot != NULL) {
        slot->extension = rule->extension;
        slot->strength = rule->input == MWI_FBX_COAT_NORMAL ? values[0] : 1;
    }
    if (!usual) {
        mwi_material_add_parameter(r->im->job, r->im->scene, r->material, rule->extension,
                                   rule->parameter, values, rule->count);
    }
}

/* Blender writes half of its specular level, whose default of 0.5 is glTF's 1. Only the colour may
 * pass 1 there. */
static void read_blender_specular(const mwi_fbx_material_reader *r) {
    const double level = 4 * mwi_clamp(mwi_fbx_material_number(r, "SpecularFactor", 1), 0, 1);
    const double values[3] = {level, level, level};
    if (mwi_fbx_material_has(r, "SpecularFactor") && fabs(level - 1) > 1e-6) {
        mwi_material_add_parameter(r->im->job, r->im->scene, r->material, "KHR_materials_specular",
                                   level < 1 ? "specularFactor" : "specularColorFactor", values,
                                   level < 1 ? 1 : 3);
    }
}

typedef struct dropped_input {
    const char *names;
    const char *layer; /* the weight without which it does not show, or NULL */
    double neutral[2]; /* the values at which it does nothing */
    const char *what;
} dropped_input;

static const char transmission[] =
    "transmission,transmissionWeight,transparency,transmission_weight";
static const char coat[] = "coat,coatWeight,coating,coat_weight";

static const dropped_input dropped_inputs[] = {
    {"subsurface,subsurfaceWeight,scattering,subsurface_weight",
     NULL,
     {0, 0},
     "subsurface scattering"},
    {"specularAnisotropy,specularRoughnessAnisotropy,specular_roughness_anisotropy",
     NULL,
     {0, 0},
     "anisotropy"},
    {"anisotropy", NULL, {0, 1}, "anisotropy"},
    {"thinFilmWeight,thin_film_weight,thin_film,thinFilmThickness", NULL, {0, 0}, "a thin film"},
    {"diffuseRoughness,baseDiffuseRoughness,diff_roughness,base_diffuse_roughness",
     NULL,
     {0, 0},
     "a diffuse roughness"},
    {"aiEnableMatte", NULL, {0, 0}, "a holdout"},
    {"coatColor,coat_color", coat, {1, 1}, "a colour for its coat"},
    {"transmissionDepth,trans_depth,transmission_depth",
     transmission,
     {0, 0},
     "a depth for its tint"},
    {"transmissionDispersion,transmissionDispersionScale,dispersion,transmission_dispersion_scale",
     transmission,
     {0, 0},
     "dispersion"},
    {"transmissionExtraRoughness", transmission, {0, 0}, "a second roughness for its glass"},
    {"trans_roughness_lock", transmission, {1, 1}, "a second roughness for its glass"},
};

static void warn_if_in_use(const mwi_fbx_material_reader *r, const dropped_input *input) {
    double values[3] = {input->neutral[0], input->neutral[0], input->neutral[0]};
    mwi_fbx_material_numbers(r, input->names, values);
    bool neutral = true;
    for (size_t k = 0; k < 3; k++) {
        neutral &= values[k] == input->neutral[0] || values[k] == input->neutral[1];
    }
    if (!neutral && (input->layer == NULL || mwi_fbx_material_number(r, input->layer, 0) > 0)) {
        mwi_warn_as(r->im->job, "material-approximated", input->what,
                    "material \"%.*s\" has %s, which was left out", MWI_FBX_SHOW(r->object->name),
                    input->what);
    }
}

void mwi_fbx_read_extensions(mwi_fbx_material_reader *r) {
    for (size_t i = 0; i < MWI_COUNT(extension_rules); i++) {
        read_extension(r, &extension_rules[i]);
    }
    if (r->blender == MWI_FBX_BLENDER_PRINCIPLED &&
        mw_material_slot(r->material, "KHR_materials_specular", "specularTexture") == NULL) {
        read_blender_specular(r);
    }
    for (size_t i = 0; !mwi_fbx_is_classic(r) && i < MWI_COUNT(dropped_inputs); i++) {
        warn_if_in_use(r, &dropped_inputs[i]);
    }
}
