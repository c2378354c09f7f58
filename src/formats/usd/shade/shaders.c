/* The surface shaders that we know, each in terms of glTF's inputs. The names and defaults are
 * those of the UsdPreviewSurface specification, MaterialX's node definitions and Omniverse's MDL.
 */
#include "formats/usd/shade/shade.h"

/* An input, perhaps times a weight. */
typedef struct input_rule {
    const char *name;
    double usual;
    const char *weight;
    double usual_weight;
} input_rule;

typedef struct shader_kind {
    const char *id; /* or its start */
    input_rule inputs[MWI_USD_INPUT_COUNT];

    /* Reads what the rules cannot express. */
    void (*finish)(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *inputs);

    /* Inputs that glTF has no place for, and that do nothing at 0. */
    const char *dropped[6];
} shader_kind;

static void set_defaults(mwi_usd_signal *inputs) {
    static const double defaults[MWI_USD_INPUT_COUNT] = {
        [MWI_USD_BASE_COLOR] = 1,    [MWI_USD_OPACITY] = 1, [MWI_USD_ROUGHNESS] = 1,
        [MWI_USD_OCCLUSION] = 1,     [MWI_USD_IOR] = 1.5,   [MWI_USD_SPECULAR] = 1,
        [MWI_USD_SPECULAR_COLOR] = 1};
    for (size_t i = 0; i < MWI_USD_INPUT_COUNT; i++) {
        inputs[i] = mwi_usd_constant(defaults[i]);
    }
}

static bool is_off(const mwi_usd_signal *signal) {
    return mwi_usd_is_constant(signal) && signal->components[0].bias == 0;
}

/* glTF's reflectance at normal incidence is that of the index of refraction times its specular
 * colour, which may pass 1. So it holds the specular workflow with no change to any image. */
static void finish_preview(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *inputs) {
    const double reflectance_of_glass = 0.04;
    if (mwi_usd_read_constant(net, node, "useSpecularWorkflow", 0) != 0) {
        inputs[MWI_USD_SPECULAR_COLOR] = mwi_usd_read_signal(net, node, "specularColor", 0);
        mwi_usd_scale(&inputs[MWI_USD_SPECULAR_COLOR], 1 / reflectance_of_glass);
    } else {
        inputs[MWI_USD_METALLIC] = mwi_usd_read_signal(net, node, "metallic", 0);
        inputs[MWI_USD_IOR] = mwi_usd_read_signal(net, node, "ior", 1.5);
    }
    inputs[MWI_USD_COAT_NORMAL] = inputs[MWI_USD_NORMAL];
}

/* glTF tints what passes through with the base colour. */
static void finish_layered(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *inputs) {
    const mwi_usd_signal *transmission = &inputs[MWI_USD_TRANSMISSION];
    if (mwi_usd_is_constant(transmission) && transmission->components[0].bias > 0.5) {
        inputs[MWI_USD_BASE_COLOR] = mwi_usd_read_signal(net, node, "transmission_color", 1);
    }
}

static void finish_gltf(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *inputs) {
    const double mode = mwi_usd_read_constant(net, node, "alpha_mode", MW_ALPHA_OPAQUE);
    if (mode != MW_ALPHA_OPAQUE) {
        inputs[MWI_USD_OPACITY] = mwi_usd_read_signal(net, node, "alpha", 1);
    }
    if (mode == MW_ALPHA_MASK) {
        inputs[MWI_USD_CUTOFF] = mwi_usd_read_signal(net, node, "alpha_cutoff", 0.5);
    }
}

static void finish_omni_glass(mwi_usd_network *net, const mwi_usd_prim *node,
                              mwi_usd_signal *inputs) {
    (void)net;
    (void)node;
    inputs[MWI_USD_TRANSMISSION] = mwi_usd_constant(1);
}

/* OmniPBR has no nodes: its inputs name their images, and one transform serves them all. */
typedef struct omni_reader {
    mwi_usd_network *net;
    const mwi_usd_prim *node;
    mwi_usd_mapping mapping;
} omni_reader;

static double omni_number(const omni_reader *r, const char *name, double usual) {
    return mwi_usd_read_constant(r->net, r->node, name, usual);
}

static bool omni_image(const omni_reader *r, const char *name, mwi_usd_signal *out) {
    return mwi_usd_read_image(r->net, r->node, name, &r->mapping, out);
}

static void omni_multiply(const omni_reader *r, const char *name, mwi_usd_signal *signal) {
    const mwi_usd_signal factor = mwi_usd_read_signal(r->net, r->node, name, 1);
    mwi_usd_multiply(signal, &factor);
}

/* Moves a constant towards its own map, or towards a channel of the ORM map. */
static void omni_blend(const omni_reader *r, const char *name, size_t channel,
                       const char *influence, mwi_usd_signal *signal) {
    const double share = omni_number(r, influence, 0);
    const bool packed = omni_number(r, "enable_ORM_texture", 0) != 0;
    mwi_usd_signal map;
    if (share != 0 && omni_image(r, packed ? "ORM_texture" : name, &map)) {
        mwi_usd_select(&map, packed ? channel : 0);
        mwi_usd_scale(&map, share);
        mwi_usd_scale(signal, 1 - share);
        mwi_usd_add(signal, &map);
    }
}

/* By default green points down, as in DirectX. */
static void omni_flip(const omni_reader *r, const char *name, bool usual, mwi_usd_component *axis) {
    if (omni_number(r, name, usual) != 0) {
        axis->scale = -axis->scale;
        axis->bias = -axis->bias;
    }
}

static void omni_opacity(const omni_reader *r, mwi_usd_signal *inputs) {
    mwi_usd_signal *opacity = &inputs[MWI_USD_OPACITY];
    *opacity = mwi_usd_constant(omni_number(r, "opacity_constant", 1));
    inputs[MWI_USD_CUTOFF] = mwi_usd_constant(omni_number(r, "opacity_threshold", 0));
    if (omni_number(r, "enable_opacity_texture", 0) != 0 &&
        omni_image(r, "opacity_texture", opacity)) {
        mwi_usd_select(opacity, omni_number(r, "opacity_mode", 1) == 0 ? 3 : 1);
    }
}

static void finish_omni_pbr(mwi_usd_network *net, const mwi_usd_prim *node,
                            mwi_usd_signal *inputs) {
    static const char *const transform[3] = {"texture_scale", "texture_rotate",
                                             "texture_translate"};
    omni_reader r = {net, node, mwi_usd_plain_mapping()};
    mwi_usd_transform_mapping(net, node, transform, &r.mapping);
    if (omni_image(&r, "diffuse_texture", &inputs[MWI_USD_BASE_COLOR])) {
        omni_multiply(&r, "albedo_brightness", &inputs[MWI_USD_BASE_COLOR]);
    }
    omni_multiply(&r, "diffuse_tint", &inputs[MWI_USD_BASE_COLOR]);
    omni_blend(&r, "reflectionroughness_texture", 1, "reflection_roughness_texture_influence",
               &inputs[MWI_USD_ROUGHNESS]);
    omni_blend(&r, "metallic_texture", 2, "metallic_texture_influence", &inputs[MWI_USD_METALLIC]);
    omni_blend(&r, "ao_texture", 0, "ao_to_diffuse", &inputs[MWI_USD_OCCLUSION]);
    if (omni_image(&r, "normalmap_texture", &inputs[MWI_USD_NORMAL])) {
        mwi_usd_decode_normals(&inputs[MWI_USD_NORMAL], omni_number(&r, "bump_factor", 1));
        omni_flip(&r, "flip_tangent_u", false, &inputs[MWI_USD_NORMAL].components[0]);
        omni_flip(&r, "flip_tangent_v", true, &inputs[MWI_USD_NORMAL].components[1]);
    }
    if (omni_number(&r, "enable_opacity", 0) != 0) {
        omni_opacity(&r, inputs);
    }
    if (omni_number(&r, "enable_emission", 0) != 0 &&
        !omni_image(&r, "emissive_color_texture", &inputs[MWI_USD_EMISSION])) {
        inputs[MWI_USD_EMISSION] = mwi_usd_read_signal(net, node, "emissive_color", 1);
    }
    mwi_warn(net->im->job, "material-approximated",
             "material %s is OmniPBR, of which only the main inputs were read",
             mwi_usd_show(net->material->path).text);
}

static const shader_kind kinds[] = {
    {"UsdPreviewSurface",
     {[MWI_USD_BASE_COLOR] = {"diffuseColor", .usual = 0.18},
      [MWI_USD_OPACITY] = {"opacity", .usual = 1},
      [MWI_USD_CUTOFF] = {"opacityThreshold", .usual = 0},
      [MWI_USD_ROUGHNESS] = {"roughness", .usual = 0.5},
      [MWI_USD_NORMAL] = {"normal", .usual = 0},
      [MWI_USD_OCCLUSION] = {"occlusion", .usual = 1},
      [MWI_USD_EMISSION] = {"emissiveColor", .usual = 0},
      [MWI_USD_COAT] = {"clearcoat", .usual = 0},
      [MWI_USD_COAT_ROUGHNESS] = {"clearcoatRoughness", .usual = 0.01}},
     finish_preview,
     {"displacement"}},
    {"standard_surface",
     {[MWI_USD_BASE_COLOR] = {"base_color", 0.8, "base", 1},
      [MWI_USD_OPACITY] = {"opacity", .usual = 1},
      [MWI_USD_METALLIC] = {"metalness", .usual = 0},
      [MWI_USD_ROUGHNESS] = {"specular_roughness", .usual = 0.2},
      [MWI_USD_NORMAL] = {"normal", .usual = 0},
      [MWI_USD_EMISSION] = {"emission_color", 1, "emission", 0},
      [MWI_USD_IOR] = {"specular_IOR", .usual = 1.5},
      [MWI_USD_SPECULAR] = {"specular", .usual = 1},
      [MWI_USD_SPECULAR_COLOR] = {"specular_color", .usual = 1},
      [MWI_USD_COAT] = {"coat", .usual = 0},
      [MWI_USD_COAT_ROUGHNESS] = {"coat_roughness", .usual = 0.1},
      [MWI_USD_COAT_NORMAL] = {"coat_normal", .usual = 0},
      [MWI_USD_TRANSMISSION] = {"transmission", .usual = 0},
      [MWI_USD_SHEEN_COLOR] = {"sheen_color", 1, "sheen", 0},
      [MWI_USD_SHEEN_ROUGHNESS] = {"sheen_roughness", .usual = 0.3}},
     finish_layered,
     {"subsurface", "specular_anisotropy", "thin_film_thickness", "diffuse_roughness",
      "transmission_depth"}},
    {"open_pbr_surface",
     {[MWI_USD_BASE_COLOR] = {"base_color", 0.8, "base_weight", 1},
      [MWI_USD_OPACITY] = {"geometry_opacity", .usual = 1},
      [MWI_USD_METALLIC] = {"base_metalness", .usual = 0},
      [MWI_USD_ROUGHNESS] = {"specular_roughness", .usual = 0.3},
      [MWI_USD_NORMAL] = {"geometry_normal", .usual = 0},
      [MWI_USD_EMISSION] = {"emission_color", 1, "emission_luminance", 0},
      [MWI_USD_IOR] = {"specular_ior", .usual = 1.5},
      [MWI_USD_SPECULAR] = {"specular_weight", .usual = 1},
      [MWI_USD_SPECULAR_COLOR] = {"specular_color", .usual = 1},
      [MWI_USD_COAT] = {"coat_weight", .usual = 0},
      [MWI_USD_COAT_ROUGHNESS] = {"coat_roughness", .usual = 0},
      [MWI_USD_COAT_NORMAL] = {"geometry_coat_normal", .usual = 0},
      [MWI_USD_TRANSMISSION] = {"transmission_weight", .usual = 0},
      [MWI_USD_SHEEN_COLOR] = {"fuzz_color", 1, "fuzz_weight", 0},
      [MWI_USD_SHEEN_ROUGHNESS] = {"fuzz_roughness", .usual = 0.5}},
     finish_layered,
     {"subsurface_weight", "specular_roughness_anisotropy", "thin_film_weight",
      "base_diffuse_roughness", "transmission_depth"}},
    {"gltf_pbr",
     {[MWI_USD_BASE_COLOR] = {"base_color", .usual = 1},
      [MWI_USD_METALLIC] = {"metallic", .usual = 1},
      [MWI_USD_ROUGHNESS] = {"roughness", .usual = 1},
      [MWI_USD_NORMAL] = {"normal", .usual = 0},
      [MWI_USD_OCCLUSION] = {"occlusion", .usual = 1},
      [MWI_USD_EMISSION] = {"emissive", 0, "emissive_strength", 1},
      [MWI_USD_IOR] = {"ior", .usual = 1.5},
      [MWI_USD_SPECULAR] = {"specular", .usual = 1},
      [MWI_USD_SPECULAR_COLOR] = {"specular_color", .usual = 1},
      [MWI_USD_COAT] = {"clearcoat", .usual = 0},
      [MWI_USD_COAT_ROUGHNESS] = {"clearcoat_roughness", .usual = 0},
      [MWI_USD_COAT_NORMAL] = {"clearcoat_normal", .usual = 0},
      [MWI_USD_TRANSMISSION] = {"transmission", .usual = 0},
      [MWI_USD_SHEEN_COLOR] = {"sheen_color", .usual = 0},
      [MWI_USD_SHEEN_ROUGHNESS] = {"sheen_roughness", .usual = 0}},
     finish_gltf,
     {"iridescence", "anisotropy_strength", "thickness", "dispersion"}},
    {"OmniPBR",
     {[MWI_USD_BASE_COLOR] = {"diffuse_color_constant", .usual = 0.2},
      [MWI_USD_METALLIC] = {"metallic_constant", .usual = 0},
      [MWI_USD_ROUGHNESS] = {"reflection_roughness_constant", .usual = 0.5}},
     finish_omni_pbr,
     {"project_uvw"}},
    {"OmniGlass",
     {[MWI_USD_BASE_COLOR] = {"glass_color", .usual = 1},
      [MWI_USD_ROUGHNESS] = {"frosting_roughness", .usual = 0},
      [MWI_USD_IOR] = {"glass_ior", .usual = 1.491}},
     finish_omni_glass,
     {0}},
};

/* Arnold's Standard Surface has the inputs of MaterialX's. */
static const shader_kind *find_kind(const mwi_usd_prim *node) {
    const char *id = mwi_usd_node_id(node);
    id += mwi_starts_with(id, "ND_") ? strlen("ND_") : 0;
    id += mwi_starts_with(id, "arnold:") ? strlen("arnold:") : 0;
    for (size_t i = 0; i < MWI_COUNT(kinds); i++) {
        if (mwi_starts_with(id, kinds[i].id)) {
            return &kinds[i];
        }
    }
    return NULL;
}

/* What has no weight is not read, so that its images need not exist. */
static mwi_usd_signal read_input(mwi_usd_network *net, const mwi_usd_prim *node,
                                 const input_rule *rule) {
    const mwi_usd_signal weight =
        rule->weight != NULL ? mwi_usd_read_signal(net, node, rule->weight, rule->usual_weight)
                             : mwi_usd_constant(1);
    if (is_off(&weight)) {
        return weight;
    }
    mwi_usd_signal signal = mwi_usd_read_signal(net, node, rule->name, rule->usual);
    if (!mwi_usd_multiply(&signal, &weight)) {
        mwi_usd_warn_dropped(net, "a second map on one input");
    }
    return signal;
}

static void read_inputs(mwi_usd_network *net, const mwi_usd_prim *node, const shader_kind *kind,
                        mwi_usd_signal *inputs) {
    for (size_t i = 0; i < MWI_USD_INPUT_COUNT; i++) {
        if (kind->inputs[i].name != NULL) {
            inputs[i] = read_input(net, node, &kind->inputs[i]);
        }
    }
    kind->finish(net, node, inputs);
    for (const char *const *name = kind->dropped; *name != NULL; name++) {
        const mwi_usd_port port = mwi_usd_follow_input(net, node, *name);
        if (port.node != NULL || mwi_usd_number(port.attribute.value, 0) != 0) {
            mwi_usd_warn_dropped(net, *name);
        }
    }
}

/* The first known shader on a terminal, or else any shader on one. The universal context comes
 * first, and then MaterialX, whose graphs we follow best. */
static const mwi_usd_prim *find_terminal(mwi_usd_network *net) {
    static const char *const preferred[] = {"outputs:surface", "outputs:mtlx:surface"};
    mwi_job *job = net->im->job;
    mwi_usd_token_list names = {0};
    mwi_usd_property_names(job, net->material, "outputs:", &names);
    const mwi_usd_prim *found = NULL;
    for (size_t i = 0; i < MWI_COUNT(preferred) + names.count && find_kind(found) == NULL; i++) {
        const char *name =
            i < MWI_COUNT(preferred) ? preferred[i] : names.items[i - MWI_COUNT(preferred)];
        const mwi_usd_prim *node =
            strstr(name, ":surface") != NULL ? mwi_usd_follow(net, net->material, name).node : NULL;
        found = found == NULL || find_kind(node) != NULL ? node : found;
    }
    mwi_free(job->ctx, names.items);
    return found;
}

/* Some exporters connect no terminal. */
static const mwi_usd_prim *find_surface(mwi_usd_network *net) {
    const mwi_usd_prim *found = find_terminal(net);
    for (const mwi_usd_prim *child = net->material->first_child; child != NULL && found == NULL;
         child = child->next_sibling) {
        found = find_kind(child) != NULL ? child : NULL;
    }
    return found;
}

void mwi_usd_read_shader(mwi_usd_importer *im, const mwi_usd_prim *material, mwi_usd_shader *out) {
    mwi_usd_network net = {.im = im, .material = material};
    const mwi_usd_prim *node = material != NULL ? find_surface(&net) : NULL;
    const shader_kind *kind = find_kind(node);
    out->material = material;
    set_defaults(out->inputs);
    if (kind != NULL) {
        read_inputs(&net, node, kind, out->inputs);
        return;
    }
    if (node != NULL) {
        mwi_warn_as(im->job, "material-approximated", mwi_usd_node_id(node),
                    "material %s has only a shader of type \"%.80s\", so it shows displayColor",
                    mwi_usd_show(material->path).text, mwi_usd_node_id(node));
    }
    const mwi_usd_signal one = mwi_usd_constant(1);
    out->inputs[MWI_USD_BASE_COLOR] = mwi_usd_primvar_signal("displayColor", &one);
    out->inputs[MWI_USD_OPACITY] = mwi_usd_primvar_signal("displayOpacity", &one);
    mwi_usd_select(&out->inputs[MWI_USD_OPACITY], 0);
}
