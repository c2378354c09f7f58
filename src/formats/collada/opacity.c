/* <transparent> and <transparency>: the four modes, and what exporters mean by them. */
#include "formats/collada/effect.h"
#include "image/encode.h"

typedef struct opacity_mode {
    bool by_luminance; /* RGB_, and not A_ */
    bool zero_is_opaque;
    bool stated;
} opacity_mode;

static bool made_by_any(const mwi_dae_importer *im, const char *const *tools, size_t count) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= mwi_dae_made_by(im, tools[i]);
    }
    return found;
}

/* SketchUp before 7.1 and early FBX exporters name no mode, and mean RGB_ZERO. */
static opacity_mode read_mode(const mwi_dae_effect *effect, const mwi_xml *transparent) {
    static const char *const tools[] = {"Google SketchUp 5", "Google SketchUp 6",
                                        "Google SketchUp 7.0", "FBX COLLADA"};
    const char *name = mwi_xml_attribute(transparent, "opaque");
    if (name != NULL) {
        return (opacity_mode){mwi_starts_with(name, "RGB"), strstr(name, "ZERO") != NULL, true};
    }
    const bool inverts = made_by_any(effect->im, tools, MWI_COUNT(tools));
    return (opacity_mode){inverts, inverts, false};
}

static double luminance(double red, double green, double blue) {
    return 0.212671 * red + 0.715160 * green + 0.072169 * blue;
}

static double opacity_of(opacity_mode mode, double share) {
    return mwi_clamp(mode.zero_is_opaque ? 1 - share : share, 0, 1);
}

static double plain_opacity(const mwi_dae_effect *effect, opacity_mode mode) {
    double color[4] = {1, 1, 1, 1};
    double amount[4] = {1};
    const bool has_color = mwi_dae_effect_values(effect, "transparent", color);
    const bool has_amount = mwi_dae_effect_values(effect, "transparency", amount);
    const double value = mode.by_luminance ? luminance(color[0], color[1], color[2]) : color[3];
    const double opacity = opacity_of(mode, amount[0] * value);

    /* MeshLab and others name no mode, and write a 0 for what is opaque. */
    return (!has_color && !has_amount) || (!mode.stated && amount[0] * value == 0) ? 1 : opacity;
}

/* These write an RGB mode whatever the map is, and mean its alpha if it has any. Maya's placement
 * marks such a file even where it names no tool. */
static bool means_alpha(const mwi_dae_effect *effect, const mwi_xml *texture) {
    static const char *const tools[] = {"FBX COLLADA", "OpenCOLLADA", "Maya", "SketchUp",
                                        "CityEngine"};
    return made_by_any(effect->im, tools, MWI_COUNT(tools)) ||
           mwi_dae_extra(effect->im, texture, "blend_mode") != NULL;
}

typedef struct mask_formula {
    opacity_mode mode;
    bool alpha_is_opacity;
    double amount; /* that goes into the texels */
} mask_formula;

/* A picture with no alpha gives its grey in every mode. */
static void fill_mask(const mask_formula *formula, const mwi_pixels *pixels) {
    const bool by_alpha =
        (formula->alpha_is_opacity || !formula->mode.by_luminance) && mwi_pixels_have_alpha(pixels);
    const bool reversed = by_alpha && formula->alpha_is_opacity && formula->mode.zero_is_opaque;
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        uint8_t *texel = pixels->rgba[i];
        const double value = (by_alpha ? texel[3] : luminance(texel[0], texel[1], texel[2])) / 255;
        const double share = formula->amount * (reversed ? 1 - value : value);
        memset(texel, UINT8_MAX, 3);
        texel[3] = (uint8_t)lround(255 * opacity_of(formula->mode, share));
    }
}

/* A white picture whose alpha is the opacity, or MW_NONE. */
static mw_index make_mask(mwi_dae_importer *im, mw_index picture, const mask_formula *formula) {
    const mwi_picture source = im->pictures.pictures.items[picture];
    mwi_pixels pixels = {0};
    if (!mwi_pictures_decode(&im->pictures, &source, &pixels) || pixels.rgba == NULL) {
        return MW_NONE;
    }
    fill_mask(formula, &pixels);
    mwi_blob *png = mwi_pixels_encode(im->job, &pixels, (mwi_encoding){.codec = MWI_CODEC_PNG});
    const mw_index mask =
        png != NULL ? mwi_pictures_find(&im->pictures, mwi_blob_slice(png), source.name, NULL)
                    : MW_NONE;
    mwi_blob_release(png);
    mwi_free(im->job->ctx, pixels.rgba);
    return mask;
}

/* glTF multiplies a factor and a texel. That gives t × value, but 1 - t × value must be in the
 * texels. An amount of 0 beside a map is how exporters say that the map alone counts. */
mwi_dae_opacity mwi_dae_read_opacity(const mwi_dae_effect *effect, mw_index color_picture) {
    const mwi_xml *transparent = mwi_xml_child(effect->shader, "transparent");
    const opacity_mode mode = read_mode(effect, transparent);
    mwi_dae_opacity opacity = {mwi_dae_effect_map(effect, transparent), 1};
    if (opacity.map.texture == NULL) {
        opacity.factor = plain_opacity(effect, mode);
        return opacity;
    }
    const bool alpha_is_opacity = mode.by_luminance && means_alpha(effect, opacity.map.texture);
    double amount[4] = {1};
    mwi_dae_effect_values(effect, "transparency", amount);
    if (amount[0] == 0 && (alpha_is_opacity || !mode.zero_is_opaque)) {
        amount[0] = 1;
    }
    opacity.factor = mode.zero_is_opaque ? 1 : mwi_clamp(amount[0], 0, 1);
    const bool is_ready = (!mode.by_luminance && !mode.zero_is_opaque) ||
                          (alpha_is_opacity && opacity.map.picture == color_picture);
    if (!is_ready && opacity.map.picture != MW_NONE) {
        const mask_formula formula = {mode, alpha_is_opacity, mode.zero_is_opaque ? amount[0] : 1};
        opacity.map.picture = make_mask(effect->im, opacity.map.picture, &formula);
    }
    return opacity;
}
