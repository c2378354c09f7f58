/* The common profile's shaders to metallic-roughness. */
#include "formats/collada/effect.h"
#include "formats/shading.h"

static mwi_dae_map map_of(const mwi_dae_effect *effect, const char *input) {
    return mwi_dae_effect_map(effect, mwi_xml_child(effect->shader, input));
}

static mw_texture_slot *add_plain_slot(const mwi_dae_effect *effect, const char *name,
                                       mwi_dae_map map) {
    return mwi_dae_add_slot(effect, name, map,
                            mwi_pictures_image(&effect->im->pictures, map.picture));
}

/* SketchUp before 7.1 and early FBX exporters name no mode, and mean that 1 is clear. */
static bool inverts_transparency(const char *tool) {
    static const char *const starts[] = {"Google SketchUp 5", "Google SketchUp 6",
                                         "Google SketchUp 7.0", "FBX COLLADA"};
    bool inverts = false;
    for (size_t i = 0; i < MWI_COUNT(starts); i++) {
        inverts |= mwi_starts_with(tool, starts[i]);
    }
    return inverts;
}

/* A_ONE, A_ZERO, RGB_ONE or RGB_ZERO: which channels count, and the value that is opaque. */
static const char *opacity_mode(const mwi_dae_effect *effect) {
    const char *mode = mwi_xml_attribute(mwi_xml_child(effect->shader, "transparent"), "opaque");
    if (mode != NULL) {
        return mode;
    }
    return inverts_transparency(effect->im->tool) ? "RGB_ZERO" : "A_ONE";
}

static double read_opacity(const mwi_dae_effect *effect, bool mapped) {
    const char *mode = opacity_mode(effect);
    const bool zero_is_opaque = strstr(mode, "ZERO") != NULL;
    double color[4] = {1, 1, 1, 1};
    double amount[4] = {1};
    const bool has_color = mwi_dae_effect_values(effect, "transparent", color);
    const bool has_amount = mwi_dae_effect_values(effect, "transparency", amount);
    const mwi_xml *transparent = mwi_xml_child(effect->shader, "transparent");
    const bool textured = mwi_xml_child(transparent, "texture") != NULL;
    if ((!has_color && !has_amount) || (textured && (zero_is_opaque || !mapped))) {
        return 1;
    }
    const double luminance = 0.212671 * color[0] + 0.715160 * color[1] + 0.072169 * color[2];
    const double share = amount[0] * (mwi_starts_with(mode, "RGB") ? luminance : color[3]);

    /* MeshLab and others name no mode, and write a transparency of 0 for what is opaque. */
    if (amount[0] == 0 && (textured || mwi_xml_attribute(transparent, "opaque") == NULL)) {
        return 1;
    }
    return mwi_clamp(zero_is_opaque ? 1 - share : share, 0, 1);
}

static mwi_channel_source alpha_source(const mwi_dae_effect *effect, mw_index picture) {
    const char *mode = opacity_mode(effect);
    if (strcmp(mode, "A_ZERO") == 0) {
        return (mwi_channel_source){picture, MWI_ALPHA, true};
    }
    return (mwi_channel_source){
        picture, strcmp(mode, "RGB_ZERO") == 0 ? MWI_TRANSPARENCY : MWI_OPACITY, false};
}

/* An unlit shader has only its emission to show. */
static void read_base_color(const mwi_dae_effect *effect) {
    mw_material *material = effect->material;
    const bool emits = material->unlit && mwi_xml_child(effect->shader, "diffuse") == NULL;
    const char *input = emits ? "emission" : "diffuse";
    const mwi_dae_map color = map_of(effect, input);
    const mwi_dae_map alpha = map_of(effect, "transparent");
    const mw_index image =
        mwi_color_image(&effect->im->pictures, color.picture, alpha_source(effect, alpha.picture));
    const mw_texture_slot *slot = mwi_dae_add_slot(effect, "baseColorTexture",
                                                   color.picture != MW_NONE ? color : alpha, image);
    const double grey = emits && color.texture == NULL ? 0 : 0.8;
    double own[4] = {grey, grey, grey, 1};
    mwi_dae_effect_values(effect, input, own);
    for (size_t k = 0; k < 3; k++) {
        material->base_color[k] =
            slot != NULL && color.picture != MW_NONE ? 1 : mwi_clamp(own[k], 0, 1);
    }
    const bool alpha_mapped = slot != NULL && alpha.picture != MW_NONE;
    material->base_color[3] = read_opacity(effect, alpha_mapped);
    material->alpha_mode =
        alpha_mapped || material->base_color[3] < 1 ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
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

static void read_emission(const mwi_dae_effect *effect) {
    mw_material *material = effect->material;
    const bool mapped =
        add_plain_slot(effect, "emissiveTexture", map_of(effect, "emission")) != NULL;
    double color[4] = {mapped, mapped, mapped};
    mwi_dae_effect_values(effect, "emission", color);
    memcpy(material->emissive, color, sizeof material->emissive);
    mwi_material_split_emission(effect->im->job, effect->im->scene, material);
}

static void read_relief(const mwi_dae_effect *effect) {
    mwi_dae_importer *im = effect->im;
    const mwi_dae_map map =
        mwi_dae_effect_map(effect, mwi_xml_descendant(&im->doc, effect->element, "bump"));
    mwi_dae_add_slot(effect, "normalTexture", map,
                     mwi_pictures_bump_image(&im->pictures, map.picture));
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
    material->double_sided =
        mwi_dae_is_on(mwi_xml_descendant(&im->doc, effect->element, "double_sided"));
    read_base_color(effect);
    if (effect->shader != NULL && !material->unlit) {
        read_highlight(effect);
        read_emission(effect);
        read_relief(effect);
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

/* In glTF a material chooses its UV sets and its sides, so uses that differ in those are apart. */
static uint64_t use_key(const mwi_dae_effect *effect, const mwi_xml *element, bool double_sided) {
    uint64_t key = mwi_hash_mix(2 * (uint64_t)element->order + double_sided, 0);
    MWI_XML_EACH (bind, effect->binding, "bind_vertex_input") {
        const uint32_t set = mwi_dae_bound_uv_set(effect->im->job, bind, effect->primitive);
        const char *name = mwi_name_or_empty(mwi_xml_attribute(bind, "semantic"));
        key += set > 0 ? mwi_hash_mix(mwi_hash_bytes(name, strlen(name)), set) : 0;
    }
    return key;
}

/* A symbol that is not bound is often the material's own id. */
mw_index mwi_dae_bind_material(mwi_dae_importer *im, const mwi_xml *instance,
                               const mwi_dae_shape *shape, const mwi_dae_primitive *primitive) {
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
        return MW_NONE;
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
