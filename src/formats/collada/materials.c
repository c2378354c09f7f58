/* Converts the common profile's shaders to metallic-roughness. */
#include "formats/collada/importer.h"
#include "formats/plain_model.h"
#include "image/encode.h"
#include "math/color.h"

/* <transparent> and <transparency>: the four modes, and what exporters mean by them. */

/* Opacity is the factor times the map's alpha, or times its luminance if it has no alpha. */
typedef struct opacity_input {
    mwi_dae_map map;
    double factor;
} opacity_input;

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
    double amount; /* the factor that is baked into the texels */
} mask_formula;

/* A bitmap with no alpha gives its grey in every mode. */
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

/* A white bitmap whose alpha is the opacity, or MW_NONE. */
static mw_index make_mask(mwi_dae_importer *im, mw_index bitmap, const mask_formula *formula) {
    const mwi_bitmap source = im->bitmaps.bitmaps.items[bitmap];
    mwi_pixels pixels = {0};
    if (!mwi_bitmaps_decode(&im->bitmaps, &source, &pixels) || pixels.rgba == NULL) {
        return MW_NONE;
    }
    fill_mask(formula, &pixels);
    mwi_blob *png = mwi_pixels_encode(im->job, &pixels, (mwi_encoding){.codec = MWI_CODEC_PNG});
    const mw_index mask =
        png != NULL ? mwi_bitmaps_find(&im->bitmaps, mwi_blob_slice(png), source.name, NULL)
                    : MW_NONE;
    mwi_blob_release(png);
    mwi_free(im->job->ctx, pixels.rgba);
    return mask;
}

/* glTF multiplies a factor and a texel. That gives t × value, but 1 - t × value must be in the
 * texels. An amount of 0 beside a map is how exporters say that the map alone counts. */
static opacity_input read_opacity(const mwi_dae_effect *effect, mw_index color_bitmap) {
    const mwi_xml *transparent = mwi_xml_child(effect->shader, "transparent");
    const opacity_mode mode = read_mode(effect, transparent);
    opacity_input opacity = {mwi_dae_effect_map(effect, transparent), 1};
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
                          (alpha_is_opacity && opacity.map.bitmap == color_bitmap);
    if (!is_ready && opacity.map.bitmap != MW_NONE) {
        const mask_formula formula = {mode, alpha_is_opacity, mode.zero_is_opaque ? amount[0] : 1};
        opacity.map.bitmap = make_mask(effect->im, opacity.map.bitmap, &formula);
    }
    return opacity;
}

static mwi_dae_map map_of(const mwi_dae_effect *effect, const char *input) {
    return mwi_dae_effect_map(effect, mwi_xml_child(effect->shader, input));
}

static mw_texture_slot *add_plain_slot(const mwi_dae_effect *effect, const char *name,
                                       mwi_dae_map map) {
    return mwi_dae_add_slot(effect, name, map, mwi_bitmaps_image(&effect->im->bitmaps, map.bitmap));
}

/* SketchUp writes the sRGB numbers of its colour picker. `color` stays if the input has none. */
static void read_color(const mwi_dae_effect *effect, const char *input, double color[4]) {
    if (mwi_dae_effect_values(effect, input, color) && mwi_dae_made_by(effect->im, "SketchUp")) {
        for (size_t k = 0; k < 3; k++) {
            color[k] = mwi_srgb_to_linear(color[k]);
        }
    }
}

/* <constant> has no diffuse input, so its emission is the base colour. */
static void read_base_color(const mwi_dae_effect *effect) {
    mw_material *material = effect->material;
    const bool emits = material->unlit && mwi_xml_child(effect->shader, "diffuse") == NULL;
    const char *input = emits ? "emission" : "diffuse";
    const mwi_dae_map color = map_of(effect, input);
    const opacity_input opacity = read_opacity(effect, color.bitmap);
    const mwi_texture_map color_map = mwi_dae_place_map(effect, color);
    const mwi_texture_map mask = mwi_dae_place_map(effect, opacity.map);
    const mwi_base_maps added = mwi_material_add_base_maps(&effect->im->bitmaps, material,
                                                           &color_map, &mask, MWI_OPACITY, false);
    const double grey = emits && color.texture == NULL ? 0 : 0.8;
    double own[4] = {grey, grey, grey, 1};
    read_color(effect, input, own);
    for (size_t k = 0; k < 3; k++) {
        material->base_color[k] = added.color ? 1 : mwi_clamp(own[k], 0, 1);
    }
    material->base_color[3] = opacity.factor;
    material->alpha_mode = opacity.factor < 1 ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
}

static void read_highlight(const mwi_dae_effect *effect) {
    if (!mwi_xml_is(effect->shader, "phong") && !mwi_xml_is(effect->shader, "blinn")) {
        return;
    }
    double color[4] = {0};
    double shininess[4] = {20};
    const mwi_dae_map map = map_of(effect, "specular");
    mwi_dae_effect_values(effect, "specular", color);
    mwi_dae_effect_values(effect, "shininess", shininess);
    if (map.texture != NULL || color[0] + color[1] + color[2] > 0) {
        effect->material->roughness = mwi_phong_roughness(shininess[0]);
    }
    mw_texture_slot *slot = add_plain_slot(effect, "specularColorTexture", map);
    if (slot != NULL) {
        slot->extension = "KHR_materials_specular";
    }
}

/* If the emission map is missing, emission is dropped, or the whole surface would glow. */
static void read_emission(const mwi_dae_effect *effect) {
    mw_material *material = effect->material;
    const mwi_dae_map map = map_of(effect, "emission");
    const bool mapped = add_plain_slot(effect, "emissiveTexture", map) != NULL;
    double color[4] = {mapped, mapped, mapped};
    if (mapped || map.texture == NULL) {
        read_color(effect, "emission", color);
    }
    memcpy(material->emissive, color, sizeof material->emissive);
    mwi_material_split_emission(effect->im->job, effect->im->scene, material);
}

static void read_normal_map(const mwi_dae_effect *effect) {
    mwi_dae_importer *im = effect->im;
    const mwi_dae_map map =
        mwi_dae_effect_map(effect, mwi_xml_descendant(&im->doc, effect->element, "bump"));
    mwi_dae_add_slot(effect, "normalTexture", map,
                     mwi_bitmaps_bump_image(&im->bitmaps, map.bitmap));
}

static const char *texture_name(const mwi_dae_effect *effect, const char *input) {
    return mwi_xml_attribute(mwi_xml_child(mwi_xml_child(effect->shader, input), "texture"),
                             "texture");
}

static void warn_of_other_maps(const mwi_dae_effect *effect) {
    static const char *const inputs[] = {"ambient", "reflective", "shininess"};
    for (size_t i = 0; i < MWI_COUNT(inputs); i++) {
        const char *name = texture_name(effect, inputs[i]);
        if (name != NULL && !mwi_same_string(name, texture_name(effect, "diffuse"))) {
            mwi_xml_warn(effect->im->job, effect->shader, "material-approximated",
                         "the map on <%s> was left out", inputs[i]);
        }
    }
}

static const mwi_xml *find_shader(const mwi_xml *effect) {
    static const char *const kinds[] = {"phong", "blinn", "lambert", "constant"};
    const mwi_xml *technique = mwi_xml_child(mwi_xml_child(effect, "profile_COMMON"), "technique");
    const mwi_xml *shader = NULL;
    for (size_t i = 0; shader == NULL && i < MWI_COUNT(kinds); i++) {
        shader = mwi_xml_child(technique, kinds[i]);
    }
    return shader;
}

/* Each application has a flag of its own, and any counts. Blender draws both sides, and since 2.80
 * writes no flag. */
static bool is_double_sided(const mwi_dae_importer *im, const mwi_xml *material,
                            const mwi_xml *effect) {
    const mwi_xml *const holders[] = {material, effect};
    bool stated = false;
    bool both = false;
    for (size_t i = 0; i < MWI_COUNT(holders) && holders[i] != NULL; i++) {
        for (mw_index at = holders[i]->order; at < holders[i]->end; at++) {
            const mwi_xml *element = im->doc.elements.items[at];
            if (mwi_xml_is(element, "double_sided")) {
                stated = true;
                both |= mwi_dae_is_on(element);
            }
        }
    }
    return stated ? both : mwi_dae_made_by(im, "Blender");
}

static void read_material(mwi_dae_effect *effect, const mwi_xml *element) {
    mwi_dae_importer *im = effect->im;
    mw_material *material = effect->material;
    effect->instance = mwi_xml_child(element, "instance_effect");
    effect->element = mwi_dae_follow(im, effect->instance, "effect");
    effect->shader = find_shader(effect->element);
    if (effect->element != NULL && effect->shader == NULL) {
        mwi_xml_warn(im->job, effect->element, "material-approximated",
                     "an effect has no shader of the common profile, and became plain grey");
    }
    *material = mwi_default_material();
    material->name = mwi_dae_name(im, element);
    material->metallic = 0;
    material->unlit = mwi_xml_is(effect->shader, "constant");
    material->double_sided = is_double_sided(im, element, effect->element);
    read_base_color(effect);
    if (effect->shader != NULL && !material->unlit) {
        read_highlight(effect);
        read_emission(effect);
        read_normal_map(effect);
        warn_of_other_maps(effect);
    }
}

/* A primitive with no symbol takes an instance's only material. */
static const mwi_xml *find_binding(const mwi_xml *instance, const char *symbol) {
    const mwi_xml *bindings = mwi_dae_common(mwi_xml_child(instance, "bind_material"));
    if (symbol != NULL) {
        return mwi_xml_child_with(bindings, "instance_material", "symbol", symbol);
    }
    const mwi_xml *first = mwi_xml_child(bindings, "instance_material");
    return first != NULL && first->next == NULL ? first : NULL;
}

/* A glTF material fixes its UV sets and sidedness, so bindings that differ in those need copies. */
static uint64_t use_key(const mwi_dae_effect *effect, const mwi_xml *element, bool double_sided) {
    uint64_t key = mwi_hash_mix(2 * (uint64_t)element->order + double_sided, 0);
    MWI_XML_EACH (bind, effect->binding, "bind_vertex_input") {
        const uint32_t set = mwi_dae_bound_uv_set(effect->im->job, bind, effect->primitive);
        const char *name = mwi_name_or_empty(mwi_xml_attribute(bind, "semantic"));
        key += set > 0 ? mwi_hash_mix(mwi_hash_bytes(name, strlen(name)), set) : 0;
    }
    return key;
}

/* Only a material can say that faces have two sides. */
static mw_index no_material(mwi_dae_importer *im, const mwi_dae_mesh *shape) {
    if (!shape->double_sided && !mwi_dae_made_by(im, "Blender")) {
        return MW_NONE;
    }
    if (im->two_sided_default == MW_NONE) {
        im->two_sided_default = mwi_plain_add_material(im->job, im->scene, MW_NONE, false);
    }
    if (im->two_sided_default != MW_NONE) {
        im->scene->materials.items[im->two_sided_default].double_sided = true;
    }
    return im->two_sided_default;
}

/* A symbol that is not bound is often the material's own id. */
mw_index mwi_dae_bind_material(mwi_dae_importer *im, const mwi_xml *instance,
                               const mwi_dae_mesh *shape, const mwi_dae_primitive *primitive) {
    mwi_dae_effect effect = {
        .im = im, .binding = find_binding(instance, primitive->symbol), .primitive = primitive};
    const char *url =
        effect.binding != NULL ? mwi_xml_attribute(effect.binding, "target") : primitive->symbol;
    const mwi_xml *element = mwi_xml_find(&im->doc, "material", url, NULL);
    if (element == NULL) {
        if (effect.binding != NULL) {
            mwi_xml_warn(im->job, effect.binding, "data-dropped",
                         "the material \"%.120s\" is not in this file", mwi_name_or_empty(url));
        }
        return no_material(im, shape);
    }
    const uint64_t key = use_key(&effect, element, shape->double_sided);
    const mw_index known = mwi_map_get(&im->materials, key);
    effect.material = known == MW_NONE ? MWI_PUSH(im->job, &im->scene->materials) : NULL;
    if (effect.material == NULL) {
        return known;
    }
    read_material(&effect, element);
    effect.material->double_sided |= shape->double_sided;
    const mw_index index = (mw_index)im->scene->materials.count - 1;
    return mwi_map_set(im->job, &im->materials, key, index) ? index : MW_NONE;
}
