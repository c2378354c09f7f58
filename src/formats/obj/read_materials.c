/* An .mtl material to metallic-roughness. The specification multiplies a map by its value, but
 * exporters mean the map to take its place: Maya writes black beside one, and SketchUp its mean. */
#include "base/text.h"
#include "formats/obj/library.h"
#include "formats/shading.h"
#include "math/color.h"

typedef struct converter {
    mwi_job *job;
    mwi_bitmaps *bitmaps;
    const mwi_mtl_material *from;
    mw_material *material;
} converter;

static double value_of(const converter *c, mwi_mtl_input input, double fallback) {
    return c->from->has_value[input] ? c->from->values[input][0] : fallback;
}

static bool has_map(const converter *c, mwi_mtl_input input) {
    return c->from->maps[input].path != NULL;
}

static bool is_blender(const converter *c) {
    return c->from->dialect == MWI_MTL_BLENDER || c->from->dialect == MWI_MTL_OLD_BLENDER;
}

static bool map_replaces_value(const converter *c) {
    return c->from->dialect != MWI_MTL_OURS;
}

static mw_index bitmap_of(const converter *c, mwi_mtl_input input) {
    const char *path = c->from->maps[input].path;
    return path != NULL ? mwi_bitmaps_find(c->bitmaps, (mwi_slice){0}, path, NULL) : MW_NONE;
}

static mwi_channel_source channel_of(const converter *c, mwi_mtl_input input, mwi_channel usual) {
    static const char letters[] = "rgbm";
    const char named = c->from->maps[input].channel;
    const char *letter = named != 0 ? strchr(letters, named) : NULL;
    return (mwi_channel_source){bitmap_of(c, input),
                                letter != NULL ? (mwi_channel)(letter - letters) : usual, false};
}

static mwi_texture_map map_of(const converter *c, mwi_mtl_input input, mw_index bitmap) {
    const mwi_mtl_map *from = &c->from->maps[input];
    mwi_texture_map map = mwi_texture_map_of(bitmap);
    map.sampler.wrap_s = map.sampler.wrap_t = from->clamp ? MW_WRAP_CLAMP : MW_WRAP_REPEAT;
    mwi_slot_set_transform(&map.slot, from->offset, 0, from->scale);
    return map;
}

static mw_texture_slot *add_slot(const converter *c, const char *name, mwi_mtl_input input,
                                 mw_index image) {
    const mwi_texture_map map = map_of(c, input, MW_NONE);
    return mwi_material_add_map(c->bitmaps, c->material, name, &map, image);
}

static mw_texture_slot *add_plain_slot(const converter *c, const char *name, mwi_mtl_input input) {
    return add_slot(c, name, input, mwi_bitmaps_image(c->bitmaps, bitmap_of(c, input)));
}

static bool states_opacity(const converter *c) {
    return c->from->has_value[MWI_MTL_OPACITY] || c->from->has_value[MWI_MTL_TRANSPARENCY];
}

/* Maya writes no d or Tr. All its materials have illum 4, and Tf is 1 minus the transparency. */
static bool filter_is_opacity(const converter *c) {
    const double *filter = c->from->values[MWI_MTL_FILTER];
    return !states_opacity(c) && value_of(c, MWI_MTL_MODEL, 2) == 4 &&
           filter[0] + filter[1] + filter[2] > 0;
}

static bool refracts(const converter *c) {
    return value_of(c, MWI_MTL_IOR, 1) > 1;
}

/* Some exporters swap the meanings of d and Tr, so that all their materials would vanish. Others
 * write a d of 0 for a map to add to. */
static double opacity_of(const converter *c) {
    const double *filter = c->from->values[MWI_MTL_FILTER];
    if (filter_is_opacity(c) && !refracts(c)) {
        return mwi_clamp((filter[0] + filter[1] + filter[2]) / 3, 0, 1);
    }
    const bool has_d = c->from->has_value[MWI_MTL_OPACITY];
    const double opacity = value_of(c, MWI_MTL_OPACITY, 1 - value_of(c, MWI_MTL_TRANSPARENCY, 0));
    const bool mapped = has_map(c, MWI_MTL_OPACITY) || has_map(c, MWI_MTL_DIFFUSE);
    if (opacity == 0 && c->from->dialect != MWI_MTL_OURS &&
        (!has_d || value_of(c, MWI_MTL_TRANSPARENCY, !mapped) == 0)) {
        mwi_warn(c->job, "material-approximated", "%s in material \"%.160s\" was read as opaque",
                 has_d ? "d 0" : "Tr 1", c->material->name);
        return 1;
    }
    return mwi_clamp(opacity, 0, 1);
}

static double linear_color(const converter *c, double value) {
    return c->from->dialect == MWI_MTL_SKETCHUP ? mwi_srgb_to_linear(value)
                                                : mwi_clamp(value, 0, 1);
}

static void convert_base_color(const converter *c) {
    mw_material *material = c->material;
    const mwi_texture_map color = map_of(c, MWI_MTL_DIFFUSE, bitmap_of(c, MWI_MTL_DIFFUSE));
    const bool opposite = !has_map(c, MWI_MTL_OPACITY);
    const mwi_mtl_input input = opposite ? MWI_MTL_TRANSPARENCY : MWI_MTL_OPACITY;
    const mwi_channel_source alpha =
        channel_of(c, input, opposite ? MWI_TRANSPARENCY : MWI_OPACITY);
    const mwi_texture_map mask = map_of(c, input, alpha.bitmap);
    const mwi_base_maps maps =
        mwi_material_add_base_maps(c->bitmaps, material, &color, &mask, alpha.channel, false);
    const double *own = c->from->values[MWI_MTL_DIFFUSE];
    const bool black_for_map = has_map(c, MWI_MTL_DIFFUSE) && own[0] + own[1] + own[2] == 0;
    const bool has_color = c->from->has_value[MWI_MTL_DIFFUSE] && !black_for_map;
    for (size_t k = 0; k < 3; k++) {
        const double value = has_color ? linear_color(c, own[k]) : 0.8;
        material->base_color[k] = maps.color && map_replaces_value(c) ? 1 : value;
    }
    material->base_color[3] = maps.mask && map_replaces_value(c) ? 1 : opacity_of(c);
    material->alpha_mode = material->base_color[3] < 1 ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
}

/* A file that Meshwright wrote follows glTF's rules, in which a map multiplies its value. */
static void apply_dialect(const converter *c) {
    mw_scene *scene = c->bitmaps->scene;
    c->material->double_sided = is_blender(c);
    if (c->from->dialect == MWI_MTL_OURS) {
        mwi_material_add_note(c->job, scene, c->material, MWI_NOTE_TINTED);
        if (!has_map(c, MWI_MTL_OPACITY)) {
            mwi_material_keep_alpha_mode(c->job, scene, c->material);
        }
    }
}

/* Blender writes an Ns of 1000 (1 - roughness)², and wrote 900 times that square before 3.2. */
static double phong_roughness(const converter *c) {
    const double *specular = c->from->values[MWI_MTL_SPECULAR];
    const double shininess = fmax(value_of(c, MWI_MTL_SHININESS, 0), 0);
    if (is_blender(c)) {
        return 1 - sqrt(shininess / (c->from->dialect == MWI_MTL_BLENDER ? 1000 : 900));
    }
    const bool black = c->from->has_value[MWI_MTL_SPECULAR] && !has_map(c, MWI_MTL_SPECULAR) &&
                       specular[0] + specular[1] + specular[2] == 0;
    return black || value_of(c, MWI_MTL_MODEL, 2) < 2 ? 1 : mwi_phong_roughness(shininess);
}

/* Blender keeps metalness in Ka and map_refl, with a lighting model that reflects. */
static void convert_metallic_roughness(const converter *c) {
    mw_material *material = c->material;
    const double model = value_of(c, MWI_MTL_MODEL, 2);
    const bool reflects = is_blender(c) && (model == 3 || model == 6);
    const double metallic = reflects ? value_of(c, MWI_MTL_AMBIENT, 1) : 0;
    material->metallic = mwi_clamp(value_of(c, MWI_MTL_METALLIC, metallic), 0, 1);
    material->roughness = mwi_clamp(value_of(c, MWI_MTL_ROUGHNESS, phong_roughness(c)), 0, 1);

    const bool old_metal = is_blender(c) && !has_map(c, MWI_MTL_METALLIC);
    const mwi_mtl_input metal_input = old_metal ? MWI_MTL_REFLECTION : MWI_MTL_METALLIC;
    const mwi_mtl_input rough_input =
        has_map(c, MWI_MTL_ROUGHNESS) ? MWI_MTL_ROUGHNESS : MWI_MTL_SHININESS;
    const mwi_channel_source metal = channel_of(c, metal_input, MWI_BLUE);
    mwi_channel_source rough = channel_of(c, rough_input, MWI_GREEN);
    rough.inverted = rough.bitmap != MW_NONE && rough_input == MWI_MTL_SHININESS && !is_blender(c);
    const mw_index image =
        mwi_metallic_roughness_image(c->bitmaps, metal, rough, material->metallic);
    const mwi_mtl_input placed = rough.bitmap != MW_NONE ? rough_input : metal_input;
    if (add_slot(c, "metallicRoughnessTexture", placed, image) != NULL && map_replaces_value(c)) {
        material->metallic = metal.bitmap != MW_NONE ? 1 : material->metallic;
        material->roughness = rough.bitmap != MW_NONE ? 1 : material->roughness;
    }
    if (!old_metal && has_map(c, MWI_MTL_REFLECTION)) {
        mwi_warn(c->job, "material-approximated",
                 "the reflection map of material \"%.160s\" was left out", material->name);
    }
}

static void convert_normal_map(const converter *c) {
    mwi_mtl_input input = MWI_MTL_NORMAL;
    mw_texture_slot *slot = add_plain_slot(c, "normalTexture", input);
    if (slot == NULL) {
        input = MWI_MTL_BUMP;
        slot = add_slot(c, "normalTexture", input,
                        mwi_bitmaps_bump_image(c->bitmaps, bitmap_of(c, input)));
    }
    if (slot != NULL) {
        slot->strength = c->from->maps[input].strength;
    }

    /* 3ds Max repeats the diffuse map as the ambient one. Any other holds occlusion. */
    const mwi_mtl_map *maps = c->from->maps;
    if (!mwi_same_string(maps[MWI_MTL_AMBIENT].path, maps[MWI_MTL_DIFFUSE].path)) {
        add_plain_slot(c, "occlusionTexture", MWI_MTL_AMBIENT);
    }
}

static void convert_emission(const converter *c) {
    const bool mapped = add_plain_slot(c, "emissiveTexture", MWI_MTL_EMISSIVE) != NULL;

    /* The map limits emission to parts of the surface, so if it is missing, emission is turned
     * off. */
    if (!mapped && has_map(c, MWI_MTL_EMISSIVE)) {
        return;
    }
    for (size_t k = 0; k < 3; k++) {
        const double own = c->from->values[MWI_MTL_EMISSIVE][k];
        c->material->emissive[k] = mapped && map_replaces_value(c) ? fmax(own, 1) : fmax(own, 0);
    }
    mwi_material_split_emission(c->job, c->bitmaps->scene, c->material);
}

static void add_parameter(const converter *c, const char *extension, const char *name, double value,
                          size_t count) {
    const double values[3] = {value, value, value};
    mwi_material_add_parameter(c->job, c->bitmaps->scene, c->material, extension, name, values,
                               count);
}

/* The transmitted colour. Tf means that under the glass illumination models, but exporters also
 * write a white Tf for opaque materials, or repeat d in it. Blender's Tf is its transmission. */
static mwi_vec3 transmitted_light(const converter *c) {
    const mwi_vec3 none = {0, 0, 0};
    const double *tf = c->from->values[MWI_MTL_FILTER];
    const double *diffuse = c->from->values[MWI_MTL_DIFFUSE];
    const double model = value_of(c, MWI_MTL_MODEL, 2);
    const bool bends = (model == 6 || model == 7) && refracts(c);
    if (is_blender(c)) {
        return c->from->dialect == MWI_MTL_BLENDER ? (mwi_vec3){tf[0], tf[1], tf[2]} : none;
    }
    if (c->material->base_color[3] < 1 || has_map(c, MWI_MTL_OPACITY)) {
        return none;
    }
    if (filter_is_opacity(c)) {
        return (mwi_vec3){1 - tf[0], 1 - tf[1], 1 - tf[2]};
    }
    if (!c->from->has_value[MWI_MTL_FILTER]) {
        const bool black = c->from->has_value[MWI_MTL_DIFFUSE] && !has_map(c, MWI_MTL_DIFFUSE) &&
                           diffuse[0] + diffuse[1] + diffuse[2] == 0;
        return bends && black ? (mwi_vec3){1, 1, 1} : none;
    }
    const bool is_glass = model == 4 || model == 6 || model == 7 || model == 9;
    return bends || (is_glass && tf[0] + tf[1] + tf[2] < 3) ? (mwi_vec3){tf[0], tf[1], tf[2]}
                                                            : none;
}

/* glTF tints transmitted light by the base colour, so the base colour takes the hue of Tf. */
static bool convert_glass(const converter *c) {
    mw_material *material = c->material;
    double light[3];
    mwi_vec3_store(light, transmitted_light(c));
    const double share = fmin(fmax(fmax(light[0], light[1]), light[2]), 1);
    if (share <= 0) {
        return false;
    }
    add_parameter(c, "KHR_materials_transmission", "transmissionFactor", share, 1);
    for (size_t k = 0; k < 3 && !is_blender(c); k++) {
        material->base_color[k] =
            mwi_clamp((1 - share) * material->base_color[k] + fmax(light[k], 0), 0, 1);
    }
    if (!c->from->has_value[MWI_MTL_ROUGHNESS] && !is_blender(c) &&
        mw_material_slot(material, NULL, "metallicRoughnessTexture") == NULL) {
        const double shininess = value_of(c, MWI_MTL_SHININESS, 0);
        material->roughness = shininess > 0 ? mwi_phong_roughness(shininess) : 0;
    }
    return true;
}

/* Ni is used as the IOR only for glass or PBR materials. Elsewhere it is an exporter's default. */
static void convert_extensions(const converter *c) {
    const bool physical = convert_glass(c) || c->from->has_value[MWI_MTL_ROUGHNESS];
    mw_texture_slot *slot = add_plain_slot(c, "specularColorTexture", MWI_MTL_SPECULAR);
    if (slot != NULL) {
        slot->extension = "KHR_materials_specular";
    }
    const double ior = value_of(c, MWI_MTL_IOR, 1.5);
    if (physical && ior >= 1 && ior != 1.5) {
        add_parameter(c, "KHR_materials_ior", "ior", ior, 1);
    }
    const double sheen = fmin(value_of(c, MWI_MTL_SHEEN, 0), 1);
    if (sheen > 0) {
        add_parameter(c, "KHR_materials_sheen", "sheenColorFactor", sheen, 3);
    }
    const double coat = fmin(value_of(c, MWI_MTL_COAT, 0), 1);
    if (coat > 0) {
        add_parameter(c, "KHR_materials_clearcoat", "clearcoatFactor", coat, 1);
        add_parameter(c, "KHR_materials_clearcoat", "clearcoatRoughnessFactor",
                      mwi_clamp(value_of(c, MWI_MTL_COAT_ROUGHNESS, 0), 0, 1), 1);
    }
}

void mwi_mtl_convert(mwi_bitmaps *bitmaps, const mwi_mtl_material *from, mw_material *material) {
    const converter c = {bitmaps->source->job, bitmaps, from, material};
    apply_dialect(&c);
    convert_base_color(&c);
    convert_metallic_roughness(&c);
    convert_normal_map(&c);
    convert_emission(&c);
    convert_extensions(&c);
}
