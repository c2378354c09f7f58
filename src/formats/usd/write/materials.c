/* Materials as UsdPreviewSurface. A glTF factor becomes its texture's `scale`. */
#include "formats/usd/write/exporter.h"

#include "scene/extensions.h"
#include "scene/slots.h"
#include "scene/texels.h"

#define CLEARCOAT "KHR_materials_clearcoat"
#define TRANSMISSION "KHR_materials_transmission"
#define EMISSIVE_STRENGTH "KHR_materials_emissive_strength"
#define IOR "KHR_materials_ior"

/* What clear glass loses of its opacity. At 1, viewers that fade reflections would show nothing. */
#define GLASS_CLARITY 0.8

typedef enum map_kind {
    BASE_COLOR,
    METALLIC_ROUGHNESS,
    NORMAL,
    OCCLUSION,
    EMISSIVE,
    COAT,
    COAT_ROUGHNESS,
    TRANSMITTED,
    MAP_COUNT
} map_kind;

static const struct {
    const char *extension;
    const char *name;
} maps[MWI_USDW_MOST_MAPPINGS] = {{NULL, "baseColorTexture"},
                                  {NULL, "metallicRoughnessTexture"},
                                  {NULL, "normalTexture"},
                                  {NULL, "occlusionTexture"},
                                  {NULL, "emissiveTexture"},
                                  {CLEARCOAT, "clearcoatTexture"},
                                  {CLEARCOAT, "clearcoatRoughnessTexture"},
                                  {TRANSMISSION, "transmissionTexture"}};

typedef struct network {
    mwi_usdw_exporter *ex;
    mwi_usdw_document *document;
    const mw_material *material;
    mwi_usdw_spec *prim;
    mwi_usdw_spec *surface;
    mwi_usdw_mappings mappings;
    mwi_usdw_spec *uvs[MWI_USDW_MOST_MAPPINGS]; /* the readers' outputs, as they are needed */
} network;

static const double no_bias[4];

static const mw_texture_slot *find_slot(const mw_material *material, map_kind kind) {
    return mw_material_slot(material, maps[kind].extension, maps[kind].name);
}

static size_t find_mapping(const mwi_usdw_mappings *mappings, const mw_texture_slot *slot) {
    size_t i = 0;
    while (i < mappings->count && !mwi_slots_coincide(mappings->slots[i], slot)) {
        i++;
    }
    return i;
}

mwi_usdw_mappings mwi_usdw_find_mappings(const mw_material *material) {
    mwi_usdw_mappings mappings = {0};
    for (map_kind kind = BASE_COLOR; material != NULL && kind < MAP_COUNT; kind++) {
        const mw_texture_slot *slot = find_slot(material, kind);
        if (slot != NULL && find_mapping(&mappings, slot) == mappings.count) {
            mappings.slots[mappings.count++] = slot;
        }
    }
    return mappings;
}

const char *mwi_usdw_uv_name(mwi_usdw_exporter *ex, size_t index) {
    return index == 0 ? "st" : mwi_usdw_format(ex->document, "st%zu", index);
}

static double parameter(const mw_material *material, const char *name, double usual) {
    for (size_t i = 0; i < material->parameter_count; i++) {
        if (strcmp(material->parameters[i].name, name) == 0) {
            return material->parameters[i].values[0];
        }
    }
    return usual;
}

static mwi_usdw_spec *add_shader(const network *n, const char *id, const char *name) {
    mwi_usdw_spec *shader = mwi_usdw_add_prim(n->document, n->prim, "Shader", name);
    mwi_usdw_make_uniform(mwi_usdw_add_text(n->document, shader, "info:id", MWI_USDW_TOKEN, id));
    return shader;
}

static mwi_usdw_spec *add_port(const network *n, mwi_usdw_spec *prim, const char *name,
                               mwi_usdw_type type) {
    return mwi_usdw_add_attribute(n->document, prim, name, type, NULL, MWI_USDW_SINGLE);
}

static void connect_port(const network *n, mwi_usdw_spec *prim, const char *name,
                         mwi_usdw_type type, const mwi_usdw_spec *output) {
    mwi_usdw_add_target(n->document, add_port(n, prim, name, type), output);
}

/* Returns its output. */
static mwi_usdw_spec *add_reader(const network *n, const char *primvar, mwi_usdw_type type) {
    const char *id = mwi_usdw_format(n->document, "UsdPrimvarReader_%s", mwi_usdw_types[type].name);
    mwi_usdw_spec *reader = add_shader(n, id, primvar);
    mwi_usdw_add_text(n->document, reader, "inputs:varname", MWI_USDW_STRING, primvar);
    return add_port(n, reader, "outputs:result", type);
}

static const char *wrap_name(uint32_t wrap) {
    if (wrap == MW_WRAP_MIRROR) {
        return "mirror";
    }
    return wrap == MW_WRAP_CLAMP ? "clamp" : "repeat";
}

/* NULL if the material has no such map, or its image cannot be written. */
static mwi_usdw_spec *add_texture(network *n, map_kind kind, const double scale[4],
                                  const double bias[4]) {
    static const double no_scale[4] = {1, 1, 1, 1};
    const mw_texture_slot *slot = find_slot(n->material, kind);
    const char *path = slot != NULL ? mwi_usdw_provide_image(n->ex, slot) : NULL;
    if (path == NULL) {
        return NULL;
    }
    const size_t mapping = find_mapping(&n->mappings, slot);
    if (n->uvs[mapping] == NULL) {
        n->uvs[mapping] = add_reader(n, mwi_usdw_uv_name(n->ex, mapping), MWI_USDW_FLOAT2);
    }
    mwi_usdw_document *document = n->document;
    const mw_sampler sampler = mwi_slot_sampler(n->ex->scene, slot);
    mwi_usdw_spec *texture = add_shader(n, "UsdUVTexture", slot->name);
    mwi_usdw_add_text(document, texture, "inputs:file", MWI_USDW_ASSET, path);
    mwi_usdw_add_text(document, texture, "inputs:sourceColorSpace", MWI_USDW_TOKEN,
                      kind == BASE_COLOR || kind == EMISSIVE ? "sRGB" : "raw");
    mwi_usdw_add_text(document, texture, "inputs:wrapS", MWI_USDW_TOKEN, wrap_name(sampler.wrap_s));
    mwi_usdw_add_text(document, texture, "inputs:wrapT", MWI_USDW_TOKEN, wrap_name(sampler.wrap_t));
    connect_port(n, texture, "inputs:st", MWI_USDW_FLOAT2, n->uvs[mapping]);
    if (!mwi_all_equal(scale, no_scale, 4)) {
        mwi_usdw_add_numbers(document, texture, "inputs:scale", MWI_USDW_FLOAT4, scale);
    }
    if (!mwi_all_equal(bias, no_bias, 4)) {
        mwi_usdw_add_numbers(document, texture, "inputs:bias", MWI_USDW_FLOAT4, bias);
    }
    return texture;
}

/* Connects an input of the surface to a texture's output or, with no texture, sets it. */
static void feed(const network *n, const char *input, mwi_usdw_type type, mwi_usdw_spec *texture,
                 const char *output, const double *value) {
    if (texture == NULL) {
        mwi_usdw_add_numbers(n->document, n->surface, input, type, value);
    } else {
        const mwi_usdw_type plain = type == MWI_USDW_FLOAT ? type : MWI_USDW_FLOAT3;
        connect_port(n, n->surface, input, type, add_port(n, texture, output, plain));
    }
}

static void set_number(const network *n, const char *input, double value) {
    feed(n, input, MWI_USDW_FLOAT, NULL, NULL, &value);
}

/* The input is `bias` plus `scale` times one channel of a map that is white if it is absent. */
static void feed_number(network *n, const char *input, map_kind kind, const char *output,
                        double scale, double bias) {
    mwi_usdw_spec *texture = add_texture(n, kind, (const double[]){scale, scale, scale, 1},
                                         (const double[]){bias, bias, bias, 0});
    feed(n, input, MWI_USDW_FLOAT, texture, output, &(double){scale + bias});
}

/* Metal lets no light through. */
static double clarity_of(const mw_material *material) {
    const bool has_map = find_slot(material, METALLIC_ROUGHNESS) != NULL;
    return GLASS_CLARITY * parameter(material, "transmissionFactor", 0) *
           (has_map ? 1 : 1 - material->metallic);
}

static void add_base_color(network *n, bool tinted) {
    const mw_material *material = n->material;
    const char *input = material->unlit ? "inputs:emissiveColor" : "inputs:diffuseColor";
    const bool masks = material->alpha_mode == MW_ALPHA_MASK && material->alpha_cutoff > 0;
    const bool has_alpha = masks || material->alpha_mode == MW_ALPHA_BLEND;
    const double clarity = masks || material->unlit ? 0 : clarity_of(material);
    double factors[4];
    memcpy(factors, material->base_color, sizeof factors);
    factors[3] = has_alpha ? factors[3] * (1 - clarity) : 1;
    mwi_usdw_spec *texture = add_texture(n, BASE_COLOR, factors, no_bias);
    const bool reads_vertices = tinted && texture == NULL;
    if (reads_vertices) {
        connect_port(n, n->surface, input, MWI_USDW_COLOR,
                     add_reader(n, "displayColor", MWI_USDW_FLOAT3));
    } else {
        feed(n, input, MWI_USDW_COLOR, texture, "outputs:rgb", factors);
    }
    if (has_alpha && reads_vertices) {
        connect_port(n, n->surface, "inputs:opacity", MWI_USDW_FLOAT,
                     add_reader(n, "displayOpacity", MWI_USDW_FLOAT));
    } else if (has_alpha) {
        feed(n, "inputs:opacity", MWI_USDW_FLOAT, texture, "outputs:a", &factors[3]);
    } else if (clarity > 0) {
        feed_number(n, "inputs:opacity", TRANSMITTED, "outputs:r", -clarity, 1);
    }
    if (masks) {
        set_number(n, "inputs:opacityThreshold", material->alpha_cutoff);
    }
    if (tinted && texture != NULL) {
        mwi_warn(n->ex->job, "material-approximated",
                 "USD cannot multiply the texture of \"%s\" by vertex colours, so it shows alone",
                 mwi_name_or_empty(material->name));
    }
}

static void add_emission(network *n) {
    const double *color = n->material->emissive;
    const double strength = parameter(n->material, "emissiveStrength", 1);
    const double factors[4] = {color[0] * strength, color[1] * strength, color[2] * strength, 1};
    if (!mwi_all_equal(factors, no_bias, 3)) {
        feed(n, "inputs:emissiveColor", MWI_USDW_COLOR, add_texture(n, EMISSIVE, factors, no_bias),
             "outputs:rgb", factors);
    }
}

static void add_lighting(network *n) {
    const mw_material *material = n->material;
    const double factors[4] = {1, material->roughness, material->metallic, 1};
    mwi_usdw_spec *texture = add_texture(n, METALLIC_ROUGHNESS, factors, no_bias);
    feed(n, "inputs:roughness", MWI_USDW_FLOAT, texture, "outputs:g", &material->roughness);
    feed(n, "inputs:metallic", MWI_USDW_FLOAT, texture, "outputs:b", &material->metallic);

    texture = add_texture(n, NORMAL, (const double[]){2, 2, 2, 1}, (const double[]){-1, -1, -1, 0});
    if (texture != NULL) {
        feed(n, "inputs:normal", MWI_USDW_NORMAL, texture, "outputs:rgb", NULL);
    }
    const mw_texture_slot *occlusion = find_slot(material, OCCLUSION);
    if (occlusion != NULL) {
        feed_number(n, "inputs:occlusion", OCCLUSION, "outputs:r", occlusion->strength,
                    1 - occlusion->strength);
    }
    const double coat = parameter(material, "clearcoatFactor", 0);
    if (coat > 0) {
        feed_number(n, "inputs:clearcoat", COAT, "outputs:r", coat, 0);
        feed_number(n, "inputs:clearcoatRoughness", COAT_ROUGHNESS, "outputs:g",
                    parameter(material, "clearcoatRoughnessFactor", 0), 0);
    }
    const double ior = parameter(material, "ior", 0);
    if (ior > 0) {
        set_number(n, "inputs:ior", ior);
    }
    add_emission(n);
}

/* A black surface with the refraction of air reflects nothing, so only its emission shows. */
static void add_no_lighting(const network *n) {
    feed(n, "inputs:diffuseColor", MWI_USDW_COLOR, NULL, NULL, no_bias);
    set_number(n, "inputs:roughness", 1);
    set_number(n, "inputs:ior", 1);
}

static void warn_of_extensions(mwi_job *job, const mw_material *material) {
    const char *lost = NULL;
    for (size_t i = 0; i < material->parameter_count + material->slot_count; i++) {
        const char *name = i < material->slot_count
                               ? material->slots[i].extension
                               : material->parameters[i - material->slot_count].extension;
        if (name != NULL && strcmp(name, CLEARCOAT) != 0 && strcmp(name, IOR) != 0 &&
            strcmp(name, EMISSIVE_STRENGTH) != 0) {
            lost = name;
        }
    }
    if (mw_material_slot(material, CLEARCOAT, "clearcoatNormalTexture") != NULL) {
        lost = "clearcoatNormalTexture";
    }
    if (lost != NULL) {
        mwi_warn(job, "material-approximated",
                 "UsdPreviewSurface has no place for the %s of \"%s\"", lost,
                 mwi_name_or_empty(material->name));
    }
}

static mwi_usdw_spec *add_material(mwi_usdw_exporter *ex, const mw_material *material,
                                   bool tinted) {
    mwi_usdw_document *document = ex->document;
    if (ex->materials == NULL) {
        ex->materials = mwi_usdw_add_prim(document, document->root, "Scope", "Materials");
    }
    network n = {.ex = ex,
                 .document = document,
                 .material = material,
                 .prim = mwi_usdw_add_prim(document, ex->materials, "Material", material->name),
                 .mappings = mwi_usdw_find_mappings(material)};
    n.surface = add_shader(&n, "UsdPreviewSurface", "Surface");
    add_base_color(&n, tinted);
    if (material->unlit) {
        add_no_lighting(&n);
    } else {
        add_lighting(&n);
    }
    connect_port(&n, n.prim, "outputs:surface", MWI_USDW_TOKEN,
                 add_port(&n, n.surface, "outputs:surface", MWI_USDW_TOKEN));
    warn_of_extensions(ex->job, material);
    return n.prim;
}

void mwi_usdw_bind_material(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, mw_index material,
                            const mwi_usdw_tint *tint) {
    const uint64_t key = mwi_hash_mix(mwi_hash_bytes(tint->color, sizeof tint->color),
                                      2 * (uint64_t)material + tint->varies);
    mw_index spec = mwi_map_get(&ex->material_prims, key);
    if (spec == MW_NONE) {
        mw_material tinted =
            material != MW_NONE ? ex->scene->materials.items[material] : mwi_default_material();
        for (size_t i = 0; i < 4; i++) {
            tinted.base_color[i] *= tint->color[i];
        }
        spec = add_material(ex, &tinted, tint->varies)->index;
        mwi_map_set(ex->job, &ex->material_prims, key, spec);
    }
    prim->prim.binds_material = true;
    mwi_usdw_add_relationship(ex->document, prim, "material:binding",
                              ex->document->specs.items[spec]);
}
