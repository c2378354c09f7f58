/* Converts any application's shader to metallic-roughness. A map replaces its input's value. */
#include "base/unicode.h"
#include "formats/fbx/material_reader.h"

static bool is_black(const double *color) {
    return color[0] <= 0 && color[1] <= 0 && color[2] <= 0;
}

static bool has_highlight(const mwi_fbx_material_reader *r) {
    const mwi_fbx_text model = mwi_fbx_field(&r->im->tree, r->object->record, "ShadingModel").text;
    if (model.size == strlen("lambert") &&
        mwi_equal_ignoring_case(model.data, "lambert", model.size)) {
        return false;
    }
    double color[3] = {1, 1, 1};
    mwi_fbx_material_numbers(r, "SpecularColor", color);
    return r->used[MWI_FBX_SPECULAR] != NULL || r->used[MWI_FBX_SPECULAR_COLOR] != NULL ||
           (!is_black(color) && mwi_fbx_material_number(r, "SpecularFactor", 1) > 0);
}

/* Shininess is Phong's exponent, but Blender writes (10 × (1 - roughness))². Before 2.80 it maps
 * exponents of 1 to 511 onto 0 to 100, or in ASCII onto 0 to 128. */
static double classic_roughness(const mwi_fbx_material_reader *r) {
    double shininess = fmax(mwi_fbx_input_value(r, MWI_FBX_ROUGHNESS, 20), 0);
    if (r->blender == MWI_FBX_BLENDER_PRINCIPLED) {
        return 1 - sqrt(shininess) / 10;
    }
    if (r->blender != MWI_FBX_NOT_BLENDER) {
        shininess = 1 + 510 * shininess / (r->blender == MWI_FBX_BLENDER_ASCII ? 128 : 100);
    }
    return has_highlight(r) ? mwi_phong_roughness(shininess) : 1;
}

/* Whether the roughness input holds glossiness. */
static bool is_glossiness(const mwi_fbx_material_reader *r) {
    return mwi_fbx_is_classic(r)
               ? r->blender != MWI_FBX_BLENDER_PRINCIPLED
               : mwi_fbx_material_number(r, "roughness_inv,useGlossiness", 0) == 1;
}

static double read_roughness(const mwi_fbx_material_reader *r) {
    if (mwi_fbx_is_classic(r)) {
        return mwi_clamp(classic_roughness(r), 0, 1);
    }
    const double own = mwi_clamp(mwi_fbx_input_value(r, MWI_FBX_ROUGHNESS, 1), 0, 1);
    return is_glossiness(r) ? 1 - own : own;
}

/* Two maps packed into one image share one UV transform: the first's, if it has an image. */
static const mwi_texture_map *placement_of(const mwi_fbx_material_reader *r,
                                           const mwi_texture_map *first,
                                           const mwi_texture_map *second) {
    const mw_texture_slot *a = &first->slot;
    const mw_texture_slot *b = &second->slot;
    const bool alike = a->uv_set == b->uv_set && a->rotation == b->rotation &&
                       mwi_all_equal(a->offset, b->offset, 2) &&
                       mwi_all_equal(a->scale, b->scale, 2);
    if (first->bitmap != MW_NONE && second->bitmap != MW_NONE && !alike) {
        mwi_warn(r->im->job, "material-approximated",
                 "material \"%.*s\" has a metal or specular map, which is now laid on as its "
                 "roughness map is",
                 MWI_FBX_SHOW(r->object->name));
    }
    return first->bitmap != MW_NONE ? first : second;
}

/* Only Blender's Principled shader stores metalness in ReflectionFactor. Elsewhere it is mirror
 * reflectivity. */
static void read_metallic_roughness(mwi_fbx_material_reader *r) {
    mw_material *material = r->material;
    const bool has_metal = !mwi_fbx_is_classic(r) || r->blender == MWI_FBX_BLENDER_PRINCIPLED;
    material->roughness = read_roughness(r);
    material->metallic =
        has_metal ? mwi_clamp(mwi_fbx_input_value(r, MWI_FBX_METALLIC, 0), 0, 1) : 0;

    const mwi_texture_map metal =
        has_metal ? mwi_fbx_input_map(r, MWI_FBX_METALLIC) : mwi_texture_map_of(MW_NONE);
    const mwi_texture_map rough = mwi_fbx_input_map(r, MWI_FBX_ROUGHNESS);
    const mw_index image = mwi_metallic_roughness_image(
        &r->im->bitmaps, (mwi_channel_source){metal.bitmap, MWI_BLUE, false},
        (mwi_channel_source){rough.bitmap, MWI_GREEN, is_glossiness(r)}, material->metallic);
    if (mwi_fbx_add_map(r, "metallicRoughnessTexture", placement_of(r, &rough, &metal), image) !=
        NULL) {
        material->metallic = metal.bitmap != MW_NONE ? 1 : material->metallic;
        material->roughness = rough.bitmap != MW_NONE ? 1 : material->roughness;
    }
}

/* It becomes metallic-roughness once the scene is read. */
static void read_specular_glossiness(mwi_fbx_material_reader *r) {
    const mwi_texture_map specular = mwi_fbx_input_map(r, MWI_FBX_REFLECTANCE);
    const mwi_texture_map gloss = mwi_fbx_input_map(r, MWI_FBX_ROUGHNESS);
    const mwi_channel_source sources[4] = {{specular.bitmap, MWI_RED, false},
                                           {specular.bitmap, MWI_GREEN, false},
                                           {specular.bitmap, MWI_BLUE, false},
                                           {gloss.bitmap, MWI_GREEN, !is_glossiness(r)}};
    mw_texture_slot *slot =
        mwi_fbx_add_map(r, "specularGlossinessTexture", placement_of(r, &gloss, &specular),
                        mwi_bitmaps_pack(&r->im->bitmaps, sources));
    if (slot != NULL) {
        slot->extension = MWI_SPECULAR_GLOSSINESS;
    }
    double color[3] = {0, 0, 0};
    mwi_fbx_input_color(r, MWI_FBX_REFLECTANCE, color);
    for (size_t k = 0; k < 3; k++) {
        color[k] = slot != NULL && specular.bitmap != MW_NONE ? 1 : mwi_clamp(color[k], 0, 1);
    }
    const double glossiness = slot != NULL && gloss.bitmap != MW_NONE ? 1 : 1 - read_roughness(r);
    mwi_material_add_parameter(r->im->job, r->im->scene, r->material, MWI_SPECULAR_GLOSSINESS,
                               "specularFactor", color, 3);
    mwi_material_add_parameter(r->im->job, r->im->scene, r->material, MWI_SPECULAR_GLOSSINESS,
                               "glossinessFactor", &glossiness, 1);
}

/* 3ds Max's PBR Materials can flip the axes of a map that was made for DirectX. */
static mw_index normal_image(const mwi_fbx_material_reader *r, mw_index bitmap) {
    const mwi_channel_source sources[4] = {
        {bitmap, MWI_RED, mwi_fbx_material_number(r, "normal_flip_red", 0) != 0},
        {bitmap, MWI_GREEN, mwi_fbx_material_number(r, "normal_flip_green", 0) != 0},
        {bitmap, MWI_BLUE, false},
        {MW_NONE, MWI_ALPHA, false}};
    return sources[0].inverted || sources[1].inverted ? mwi_bitmaps_pack(&r->im->bitmaps, sources)
                                                      : mwi_bitmaps_image(&r->im->bitmaps, bitmap);
}

/* Before 2.80 Blender calls a map of heights a normal map too. */
static void read_normal_map(mwi_fbx_material_reader *r) {
    mwi_bitmaps *bitmaps = &r->im->bitmaps;
    mwi_fbx_input input = MWI_FBX_NORMAL;
    mwi_texture_map map = mwi_fbx_input_map(r, input);
    if (map.bitmap == MW_NONE) {
        input = MWI_FBX_BUMP;
        map = mwi_fbx_input_map(r, input);
    }
    const bool maybe_heights = input == MWI_FBX_BUMP || r->blender == MWI_FBX_BLENDER_INTERNAL;
    mw_texture_slot *slot = mwi_fbx_add_map(
        r, "normalTexture", &map,
        maybe_heights ? mwi_bitmaps_bump_image(bitmaps, map.bitmap) : normal_image(r, map.bitmap));

    /* Some exporters leave a strength of 0 beside a map that is plainly meant to show. */
    if (slot != NULL && mwi_fbx_input_value(r, input, 1) != 0) {
        slot->strength = mwi_fbx_input_value(r, input, 1);
    }
    map = mwi_fbx_input_map(r, MWI_FBX_OCCLUSION);
    slot = mwi_fbx_add_map(r, "occlusionTexture", &map, mwi_bitmaps_image(bitmaps, map.bitmap));
    if (slot != NULL) {
        slot->strength = mwi_clamp(mwi_fbx_input_value(r, MWI_FBX_OCCLUSION, 1), 0, 1);
    }
}

/* A luminance counts against its shader's default: 1,500 nits in 3ds Max's Physical Material, and
 * 1,000 in OpenPBR. */
static double read_luminance(const mwi_fbx_material_reader *r) {
    return mwi_fbx_material_number(r, "emit_luminance", 1500) / 1500 *
           mwi_fbx_material_number(r, "emission_luminance,emissionLuminance", 1000) / 1000;
}

/* Emission maps are mostly black, so a missing one is not replaced by its constant, which would
 * light the whole surface. */
static void read_emission(mwi_fbx_material_reader *r) {
    double weight = mwi_fbx_input_value(r, MWI_FBX_EMISSIVE_WEIGHT, 1);
    mwi_fbx_input input = MWI_FBX_EMISSIVE;
    mwi_texture_map map = mwi_fbx_input_map(r, input);
    if (map.bitmap == MW_NONE && !r->lost[input]) {
        input = MWI_FBX_EMISSIVE_WEIGHT;
        map = mwi_fbx_input_map(r, input);
    }
    if (r->lost[input]) {
        return;
    }

    /* Before 2.80 Blender emits its diffuse colour. */
    if (map.bitmap == MW_NONE && weight > 0 && r->blender == MWI_FBX_BLENDER_INTERNAL &&
        mwi_fbx_material_has(r, "EmissiveColor")) {
        input = MWI_FBX_BASE_COLOR;
        map = mwi_fbx_input_map(r, input);
    }
    const mw_index image = mwi_bitmaps_image(&r->im->bitmaps, map.bitmap);
    const bool mapped = mwi_fbx_add_map(r, "emissiveTexture", &map, image) != NULL;
    if (!mapped && map.bitmap != MW_NONE && input != MWI_FBX_BASE_COLOR) {
        return;
    }
    double color[3] = {0, 0, 0};
    mwi_fbx_input_color(r, MWI_FBX_EMISSIVE, color);
    const bool weight_mapped = mapped && input == MWI_FBX_EMISSIVE_WEIGHT;
    const bool tinted = !mapped || (weight_mapped && !is_black(color));
    weight = (weight_mapped ? 1 : weight) * read_luminance(r);
    for (size_t k = 0; k < 3; k++) {
        r->material->emissive[k] = (tinted ? color[k] : 1) * weight;
    }
    mwi_material_split_emission(r->im->job, r->im->scene, r->material);
}

static void warn_of_other_maps(const mwi_fbx_material_reader *r) {
    for (const mwi_fbx_link *link = r->object->sources; link != NULL; link = link->next_to_target) {
        bool used = !mwi_fbx_is_texture(link->source);
        for (size_t i = 0; i < MWI_FBX_INPUT_COUNT; i++) {
            used |= r->used[i] != NULL && r->used[i]->source == link->source;
        }
        if (!used) {
            mwi_warn(r->im->job, "material-approximated",
                     "material \"%.*s\" has a map on %.*s, which was left out",
                     MWI_FBX_SHOW(r->object->name), MWI_FBX_SHOW(link->property));
        }
    }
}

mw_index mwi_fbx_add_material(mwi_fbx_importer *im, const mwi_fbx_object *object,
                              const mwi_fbx_mesh *mesh) {
    mw_material *material = MWI_PUSH(im->job, &im->scene->materials);
    if (material == NULL) {
        return MW_NONE;
    }
    mwi_fbx_material_reader r = {.im = im,
                                 .object = object,
                                 .mesh = mesh,
                                 .shader = mwi_fbx_shader_of(&im->tree, object),
                                 .blender = mwi_fbx_which_blender(&im->tree),
                                 .material = material};
    *material = mwi_default_material();
    material->name = mwi_fbx_name(im, object->name);
    material->double_sided =
        r.blender != MWI_FBX_NOT_BLENDER || mwi_fbx_material_number(&r, "DoubleSided", 0) != 0;
    material->unlit = mwi_fbx_material_number(&r, "unlit", 0) != 0;
    mwi_fbx_read_extensions(&r);
    if (mwi_fbx_material_has(&r, r.shader->inputs[MWI_FBX_REFLECTANCE].value)) {
        read_specular_glossiness(&r);
    } else {
        read_metallic_roughness(&r);
    }
    mwi_fbx_read_base_color(&r);
    read_normal_map(&r);
    read_emission(&r);
    warn_of_other_maps(&r);
    mwi_fbx_add_extras(im, object, &material->json);
    return mwi_ok(im->job) ? (mw_index)im->scene->materials.count - 1 : MW_NONE;
}
