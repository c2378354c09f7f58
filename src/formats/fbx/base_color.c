/* A material's base colour and opacity, in each exporter's spelling. */
#include "formats/fbx/material_reader.h"

static double mean(const double *color) {
    return (color[0] + color[1] + color[2]) / 3;
}

static double brightest(const double *color) {
    return fmax(color[0], fmax(color[1], color[2]));
}

static double darkest(const double *color) {
    return fmin(color[0], fmin(color[1], color[2]));
}

/* The FBX SDK defines transparency as TransparentColor × TransparencyFactor, and derives Opacity
 * from it. Maya varies the colour, and 3ds Max the factor. Other exporters set only one of the
 * three, and are read as Unity and Blender read them. */
static double classic_opacity(const mwi_fbx_material_reader *r) {
    double color[3] = {0, 0, 0};
    mwi_fbx_material_numbers(r, "TransparentColor", color);
    const double factor = mwi_fbx_material_number(r, "TransparencyFactor", 0);
    const bool partial = factor > 0 && factor < 1;

    /* Blender's colour is the diffuse one, and its ASCII exporter rounds Opacity to tenths. */
    if (r->blender != MWI_FBX_NOT_BLENDER && factor > 0) {
        return 1 - factor;
    }

    /* Only the first number counts: Mixamo writes 1,0,0. */
    const double opacity = mwi_fbx_input_value(r, MWI_FBX_OPACITY, 1);
    if (mwi_fbx_material_has(r, "Opacity") && (opacity < 1 || !partial)) {
        return opacity;
    }
    if (partial && brightest(color) <= 0) {
        return 1 - factor;
    }
    const bool color_alone = r->blender == MWI_FBX_NOT_BLENDER && brightest(color) < 1 &&
                             mwi_fbx_material_has(r, "TransparentColor") &&
                             !mwi_fbx_material_has(r, "TransparencyFactor");
    return 1 - mean(color) * (color_alone && factor == 0 ? 1 : factor);
}

static double read_opacity(const mwi_fbx_material_reader *r) {
    double color[3] = {1, 1, 1};
    mwi_fbx_input_color(r, MWI_FBX_OPACITY, color);
    const double opacity =
        mwi_clamp(mwi_fbx_is_classic(r) ? classic_opacity(r) : mean(color), 0, 1);

    /* A missing opacity map often has a constant of 0 beside it, which must not hide the mesh. */
    return r->lost[MWI_FBX_OPACITY] && opacity == 0 ? 1 : opacity;
}

/* Maya's grey maps are of transparency. */
static mwi_channel mask_channel(const mwi_fbx_material_reader *r) {
    return mwi_fbx_is_classic(r) && r->im->exporter == MWI_FBX_FROM_MAYA ? MWI_TRANSPARENCY
                                                                         : MWI_OPACITY;
}

/* Alpha is the same for red, green and blue, so a coloured transparency becomes transmission. */
static void read_classic_glass(const mwi_fbx_material_reader *r) {
    const double least_tint = 0.05;
    mw_material *material = r->material;
    double passed[3] = {0, 0, 0};
    mwi_fbx_material_numbers(r, "TransparentColor", passed);
    for (size_t k = 0; k < 3; k++) {
        passed[k] =
            mwi_clamp(passed[k] * mwi_fbx_material_number(r, "TransparencyFactor", 0), 0, 1);
    }
    const double transmission = brightest(passed);
    const bool gave_opacity = fabs(1 - mean(passed) - material->base_color[3]) < 0.01;
    if (!gave_opacity || transmission - darkest(passed) < least_tint) {
        return;
    }
    for (size_t k = 0; k < 3; k++) {
        material->base_color[k] = passed[k] + (1 - transmission) * material->base_color[k];
    }
    material->base_color[3] = 1;
    material->roughness = 0; /* it would blur what lies behind, which these shaders never do */
    mwi_material_add_parameter(r->im->job, r->im->scene, material, "KHR_materials_transmission",
                               "transmissionFactor", &transmission, 1);
}

/* These shaders have a separate transmission colour, but glTF tints by the base colour, so the two
 * are blended. */
static void tint_transmission(const mwi_fbx_material_reader *r) {
    mw_material *material = r->material;
    double tint[3] = {1, 1, 1};
    if (!mwi_fbx_input_color(r, MWI_FBX_TRANSMISSION_COLOR, tint)) {
        return;
    }
    if (mw_material_slot(material, "KHR_materials_transmission", "transmissionTexture") != NULL) {
        if (darkest(tint) < 1) {
            mwi_warn(r->im->job, "material-approximated",
                     "material \"%.*s\" has glass by a map, whose tint is now the base colour",
                     MWI_FBX_SHOW(r->object->name));
        }
        return;
    }
    const double share = mwi_clamp(mwi_fbx_input_value(r, MWI_FBX_TRANSMISSION, 0), 0, 1) *
                         (1 - mwi_clamp(mwi_fbx_input_value(r, MWI_FBX_METALLIC, 0), 0, 1));
    for (size_t k = 0; k < 3; k++) {
        material->base_color[k] += share * (mwi_clamp(tint[k], 0, 1) - material->base_color[k]);
    }
}

/* 3ds Max's glTF Material states the mode, counting from 1. Stingray's follows from its graph. */
static void read_alpha_mode(const mwi_fbx_material_reader *r, mwi_base_maps maps) {
    mw_material *material = r->material;
    const double mode = mwi_fbx_material_number(r, "alphaMode", 0) - 1;
    material->alpha_mode = material->base_color[3] < 1 ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
    if (mode >= MW_ALPHA_OPAQUE && mode <= MW_ALPHA_BLEND) {
        material->alpha_mode = (mw_alpha_mode)mode;
    } else if (maps.mask && mwi_fbx_material_has(r, "mask_threshold")) {
        material->alpha_mode = MW_ALPHA_MASK;
    } else if (maps.mask || !mwi_fbx_material_has(r, "use_opacity_map") ||
               mwi_fbx_material_number(r, "use_opacity_map", 0) != 0) {
        return;
    }
    if (material->alpha_mode == MW_ALPHA_MASK) {
        material->alpha_cutoff =
            fmax(mwi_fbx_material_number(r, "alphaCutoff,mask_threshold", 0.5), 0);
    }
    mwi_material_keep_alpha_mode(r->im->job, r->im->scene, material);
}

void mwi_fbx_read_base_color(mwi_fbx_material_reader *r) {
    mw_material *material = r->material;
    const mwi_texture_map color = mwi_fbx_input_map(r, MWI_FBX_BASE_COLOR);
    const mwi_texture_map mask = mwi_fbx_input_map(r, MWI_FBX_OPACITY);
    const mwi_base_maps maps = mwi_material_add_base_maps(&r->im->bitmaps, material, &color, &mask,
                                                          mask_channel(r), false);
    double own[3] = {0.8, 0.8, 0.8};
    mwi_fbx_input_color(r, MWI_FBX_BASE_COLOR, own);
    const double weight = mwi_fbx_input_value(r, MWI_FBX_BASE_WEIGHT, 1);
    for (size_t k = 0; k < 3; k++) {
        material->base_color[k] = mwi_clamp((maps.color ? 1 : own[k]) * weight, 0, 1);
    }
    const bool alpha_mapped =
        maps.mask || (maps.color && mwi_fbx_material_number(r, "use_opacity_map", 0) != 0);
    material->base_color[3] = alpha_mapped ? 1 : read_opacity(r);
    if (!mwi_fbx_is_classic(r)) {
        tint_transmission(r);
    } else if (r->blender == MWI_FBX_NOT_BLENDER && r->used[MWI_FBX_OPACITY] == NULL) {
        read_classic_glass(r);
    }
    read_alpha_mode(r, maps);
}
