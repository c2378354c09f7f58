/* Makes glTF's materials of shaders. A glTF material also fixes what USD leaves to the gprim: its
 * sidedness, the numbers of its UV sets and its constant primvars. So one shader may give several.
 */
#include "formats/usd/shade/shade.h"

#include "scene/extensions.h"

#include <float.h>

#define CLEARCOAT "KHR_materials_clearcoat"
#define SHEEN "KHR_materials_sheen"
#define SPECULAR "KHR_materials_specular"

/* ---- Shaders ---- */

static bool prepare(mwi_usd_importer *im) {
    if (im->materials == NULL) {
        im->materials = mwi_arena_alloc(im->job, im->arena, 1, sizeof *im->materials);
    }
    if (im->materials != NULL && im->materials->bindings == NULL) {
        im->materials->bindings = mwi_arena_alloc(im->job, im->arena, im->stage.prims.count,
                                                  sizeof(struct mwi_usd_bindings *));
    }
    return im->materials != NULL && mwi_ok(im->job);
}

void mwi_usd_materials_free(mwi_usd_importer *im) {
    const mw_context *ctx = im->job->ctx;
    struct mwi_usd_materials *all = im->materials;
    if (all != NULL) {
        mwi_map_free(ctx, &all->members);
        mwi_free(ctx, all->shaders.items);
        mwi_map_free(ctx, &all->shaders_by_prim);
        mwi_map_free(ctx, &all->shaders_by_content);
        mwi_map_free(ctx, &all->materials_by_use);
        mwi_free(ctx, all->maps.items);
        mwi_free(ctx, all->atlases.items);
        mwi_names_free(ctx, &all->atlases_by_path);
    }
}

/* Materials with the same name and inputs have one shader. NULL reports failure. */
static const mwi_usd_shader *provide_shader(mwi_usd_importer *im, const mwi_usd_prim *material) {
    struct mwi_usd_materials *all = im->materials;
    const uint64_t prim_key = material != NULL ? material->index : 0;
    mw_index index = mwi_map_get(&all->shaders_by_prim, prim_key);
    if (index != MW_NONE) {
        return &all->shaders.items[index];
    }
    mwi_usd_shader shader;
    mwi_usd_read_shader(im, material, &shader);
    uint64_t key = mwi_hash_mix(0, mwi_pointer_key(material != NULL ? material->name : NULL));
    for (size_t i = 0; i < MWI_USD_INPUT_COUNT; i++) {
        key = mwi_usd_hash_signal(key, &shader.inputs[i]);
    }
    index = mwi_map_get(&all->shaders_by_content, key);
    if (index == MW_NONE) {
        index = (mw_index)all->shaders.count;
        if (!MWI_ADD(im->job, &all->shaders, shader) ||
            !mwi_map_set(im->job, &all->shaders_by_content, key, index)) {
            return NULL;
        }
    }
    return mwi_map_set(im->job, &all->shaders_by_prim, prim_key, index) ? &all->shaders.items[index]
                                                                        : NULL;
}

mwi_usd_look mwi_usd_find_look(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                               const mwi_usd_prim *subset) {
    if (!prepare(im)) {
        return (mwi_usd_look){0};
    }
    const mwi_usd_shader *shader =
        provide_shader(im, mwi_usd_bound_material(im, subset != NULL ? subset : gprim));
    if (shader == NULL) {
        return (mwi_usd_look){0};
    }
    mwi_usd_look look = {.material = shader->material,
                         .color_name = shader->inputs[MWI_USD_BASE_COLOR].primvar,
                         .opacity_name = shader->inputs[MWI_USD_OPACITY].primvar};
    for (size_t i = 0; i < MWI_USD_INPUT_COUNT && look.uv_name == NULL; i++) {
        look.uv_name = shader->inputs[i].texture.mapping.primvar;
    }
    return look;
}

/* ---- What the gprim decides ---- */

typedef struct builder {
    mwi_usd_network net; /* for its warnings */
    const mwi_usd_prim *gprim;
    const mwi_usd_shape *shape;
    const mw_mesh *mesh;
    mwi_usd_shader shader;
    bool double_sided;
    bool tinted;     /* the mesh's colours multiply the base colour */
    bool fades;      /* and some of their alphas are below 1 */
    bool has_values; /* the gprim has a primvar that the shader reads */
    mw_material material;
} builder;

/* The first element. A single number is in all of `out`, which stays if there is none. */
static void read_first(mwi_job *job, const mwi_usd_primvar *primvar, double time, double out[4]) {
    const mwi_usd_value *value = mwi_usd_bracket_at(&primvar->values, time).before;
    mwi_slice numbers = {0};
    mwi_slice indices = {0};
    if (value != NULL && mwi_usd_load(job, value, MWI_USD_DOUBLE, &numbers) && numbers.size > 0 &&
        mwi_usd_load(job, primvar->indices.value, MWI_USD_UINT32, &indices)) {
        uint32_t index = 0;
        if (indices.size > 0) {
            memcpy(&index, indices.data, sizeof index);
        }
        const size_t size = value->width * sizeof *out;
        memcpy(out, numbers.data + mwi_min(index, value->count - 1) * size,
               mwi_min(size, 4 * sizeof *out));
        for (size_t k = 0; k < 4; k++) {
            out[k] = value->width == 1 ? out[0] : k < value->width && isfinite(out[k]) ? out[k] : 1;
        }
    }
    mwi_blob_release(numbers.blob);
    mwi_blob_release(indices.blob);
}

static bool has_faded_colors(const mw_mesh *mesh) {
    const mw_array *colors = mwi_mesh_array(mesh, MW_COLOR, 0);
    double color[4] = {1, 1, 1, 1};
    for (size_t i = 0; colors->view.components == 4 && i < colors->view.count && color[3] >= 1;
         i++) {
        mwi_view_read(mesh->ctx, &colors->view, i, 1, color);
    }
    return color[3] < 1;
}

/* Takes the primvar out of a signal: it becomes a factor, unless the vertex colours hold it. */
static void resolve_primvar(builder *b, mwi_usd_input input) {
    mwi_usd_importer *im = b->net.im;
    mwi_usd_signal *signal = &b->shader.inputs[input];
    const mwi_usd_primvar primvar = mwi_usd_find_primvar(b->gprim, signal->primvar);
    const bool exists = primvar.values.value != NULL && primvar.values.value->count > 0;
    const bool varies = exists && primvar.scope != MWI_PER_MESH;
    double values[4] = {1, 1, 1, 1};
    if (varies && input <= MWI_USD_OPACITY && mwi_mesh_array(b->mesh, MW_COLOR, 0) != NULL) {
        b->tinted = true;
        b->fades |= input == MWI_USD_OPACITY && has_faded_colors(b->mesh);
    } else if (exists) {
        read_first(im->job, &primvar, im->start, values);
        if ((varies && primvar.values.value->count > 1) || primvar.values.sample_count > 1) {
            mwi_warn(
                im->job, "material-approximated",
                "the primvar \"%.80s\" of %s varies, and its material has only the first value",
                signal->primvar, mwi_usd_show(b->gprim->path).text);
        }
    }
    b->has_values |= exists;
    for (size_t k = 0; k < 4; k++) {
        mwi_usd_component *c = &signal->components[k];
        const double factor = exists ? values[c->primvar_channel] : c->fallback;
        *c = (mwi_usd_component){c->scale * factor, c->bias * factor, .channel = c->channel};
    }
    signal->primvar = NULL;
}

/* A name that the mesh lacks reads its first set: exporters often name the two differently. */
static void resolve_uv_set(const builder *b, mwi_usd_mapping *mapping) {
    for (uint32_t set = 0; mapping->primvar != NULL && set < b->shape->uv_count; set++) {
        if (mwi_same_string(b->shape->uv_names[set], mapping->primvar)) {
            mapping->set = set;
        }
    }
    mapping->set = mapping->set < b->shape->uv_count ? mapping->set : 0;
    mapping->primvar = NULL;
}

/* Returns a hash of all that it decided. */
static uint64_t resolve(builder *b) {
    const mwi_usd_value *sides = mwi_usd_value_of(b->gprim, "doubleSided");
    b->double_sided = mwi_usd_number(sides, mwi_usd_is_a(b->gprim, "Plane")) != 0;
    uint64_t key = 0;
    for (size_t i = 0; i < MWI_USD_INPUT_COUNT; i++) {
        mwi_usd_signal *signal = &b->shader.inputs[i];
        if (mwi_usd_is_constant(signal)) {
            continue;
        }
        if (signal->primvar != NULL) {
            resolve_primvar(b, (mwi_usd_input)i);
        }
        resolve_uv_set(b, &signal->texture.mapping);
        key = mwi_usd_hash_signal(key, signal);
    }
    return mwi_hash_mix(key, 4U * b->double_sided + 2U * b->tinted + b->fades);
}

/* ---- Splitting signals into factors and channels ---- */

static mwi_usd_map_source source_of(const builder *b, const mwi_usd_texture *texture) {
    mwi_usd_map_source source = {mwi_texture_map_of(texture->bitmap),
                                 {texture->borders[0], texture->borders[1]}};
    source.map.sampler.wrap_s = texture->wraps[0];
    source.map.sampler.wrap_t = texture->wraps[1];
    source.map.sampler.mag_filter = texture->nearest ? MW_FILTER_NEAREST : MW_FILTER_ANY;
    source.map.slot.uv_set = texture->mapping.set;
    if (!mwi_usd_set_slot_transform(&texture->mapping, &source.map.slot)) {
        mwi_usd_warn_dropped(&b->net, "a shear or an infinite scale of a texture");
    }
    return source;
}

static bool same_source(const mwi_usd_map_source *a, const mwi_usd_map_source *b) {
    return a->map.bitmap == b->map.bitmap && mwi_slots_coincide(&a->map.slot, &b->map.slot) &&
           a->map.sampler.wrap_s == b->map.sampler.wrap_s &&
           a->map.sampler.wrap_t == b->map.sampler.wrap_t;
}

/* A map takes two inputs at most. */
static uint8_t add_source(const builder *b, mwi_usd_map *map, const mwi_usd_texture *texture) {
    const mwi_usd_map_source source = source_of(b, texture);
    if (map->source_count == 0 || !same_source(&map->sources[0], &source)) {
        map->sources[map->source_count++] = source;
    }
    return (uint8_t)(map->source_count - 1);
}

/* glTF multiplies a factor of at most `limit` by a texel, and this returns that factor. A channel
 * that is only scaled can stay as it is. */
static double split_component(const mwi_usd_component *c, double limit, mwi_usd_channel *channel) {
    const double most = fmax(c->bias, c->scale + c->bias);
    const double factor = most > 0 ? fmin(most, limit) : 0;
    if (factor == 0 || c->scale == 0) {
        *channel = (mwi_usd_channel){.fill = factor == 0 ? MWI_USD_UNREAD : MWI_USD_WHITE};
    } else {
        channel->fill = MWI_USD_COPIED;
        channel->channel = c->channel;
        channel->scale = c->scale / factor;
        channel->bias = c->bias / factor;
    }
    return factor;
}

/* Gives `count` of the map's channels, from `first`, to an input. Three are a colour. */
static void split(const builder *b, mwi_usd_input input, mwi_usd_map *map, size_t first,
                  size_t count, double limit, double *factors) {
    const mwi_usd_signal *signal = &b->shader.inputs[input];
    const mwi_usd_encoding encoding = signal->texture.encoding;
    const bool is_color = count == 3;
    const bool is_srgb = encoding == MWI_USD_AUTO ? is_color : encoding == MWI_USD_SRGB;
    const bool textured = mwi_usd_is_textured(signal, count);
    const uint8_t source = textured ? add_source(b, map, &signal->texture) : 0;
    for (size_t k = 0; k < count; k++) {
        mwi_usd_component c = signal->components[k];
        c.scale = textured && isfinite(c.scale) ? c.scale : 0;
        mwi_usd_channel *channel = &map->channels[first + k];
        *channel = (mwi_usd_channel){
            .source = source, .from_srgb = is_srgb && c.channel != MWI_ALPHA, .to_srgb = is_color};
        factors[k] = split_component(&c, limit, channel);
    }
}

static bool add_map(const builder *b, mwi_usd_map *map, const char *extension, const char *name) {
    mwi_usd_importer *im = b->net.im;
    map->material = (mw_index)im->scene->materials.count;
    map->extension = extension;
    map->name = name;
    return map->source_count > 0 && MWI_ADD(im->job, &im->materials->maps, *map);
}

/* ---- glTF's inputs ---- */

static double constant_of(const builder *b, mwi_usd_input input, double usual) {
    const mwi_usd_signal *signal = &b->shader.inputs[input];
    if (mwi_usd_is_textured(signal, 1)) {
        mwi_usd_warn_dropped(&b->net, "a map on an input that must be constant");
        return usual;
    }
    return signal->components[0].bias > 0 ? fmin(signal->components[0].bias, (double)FLT_MAX) : 0;
}

static void add_base_color(builder *b) {
    mw_material *material = &b->material;
    mwi_usd_map map = {.strength = 1};
    split(b, MWI_USD_BASE_COLOR, &map, MWI_RED, 3, 1, material->base_color);
    split(b, MWI_USD_OPACITY, &map, MWI_ALPHA, 1, 1, &material->base_color[3]);
    const double cutoff = constant_of(b, MWI_USD_CUTOFF, 0.5);
    if (material->base_color[3] == 1 && map.channels[MWI_ALPHA].fill == MWI_USD_WHITE &&
        !b->fades) {
        map.channels[MWI_ALPHA].fill = MWI_USD_UNREAD;
    } else if (cutoff > 0) {
        material->alpha_mode = MW_ALPHA_MASK;
        material->alpha_cutoff = cutoff;
    } else {
        material->alpha_mode = MW_ALPHA_BLEND;
    }
    add_map(b, &map, NULL, "baseColorTexture");
}

static void add_metallic_roughness(builder *b) {
    mwi_usd_map map = {.strength = 1};
    split(b, MWI_USD_ROUGHNESS, &map, MWI_GREEN, 1, 1, &b->material.roughness);
    split(b, MWI_USD_METALLIC, &map, MWI_BLUE, 1, 1, &b->material.metallic);
    add_map(b, &map, NULL, "metallicRoughnessTexture");
}

static void add_emission(builder *b) {
    mwi_usd_map map = {.strength = 1};
    split(b, MWI_USD_EMISSION, &map, MWI_RED, 3, (double)FLT_MAX, b->material.emissive);
    add_map(b, &map, NULL, "emissiveTexture");
    mwi_material_split_emission(b->net.im->job, b->net.im->scene, &b->material);
}

/* glTF's occlusion is texel × strength + 1 - strength. A constant one means nothing. */
static void add_occlusion(const builder *b) {
    const mwi_usd_component *c = b->shader.inputs[MWI_USD_OCCLUSION].components;
    mwi_usd_map map = {.strength = 1};
    double factor;
    split(b, MWI_USD_OCCLUSION, &map, MWI_RED, 1, 1, &factor);
    mwi_usd_channel *red = &map.channels[MWI_RED];
    const bool is_weakened = c->scale > 0 && c->scale <= 1 && fabs(c->scale + c->bias - 1) < 1e-6;
    map.strength = is_weakened ? c->scale : 1;
    red->scale = is_weakened ? 1 : c->scale;
    red->bias = is_weakened ? 0 : c->bias;
    if (red->fill == MWI_USD_COPIED) {
        add_map(b, &map, NULL, "occlusionTexture");
    }
}

/* Levels must be centred on 0 by the scale and the bias, whose signs may flip an axis. Many files
 * leave those two out, and mean an ordinary normal map. None means sRGB. */
static void add_normals(const builder *b, mwi_usd_input input, const char *extension,
                        const char *name) {
    mwi_usd_signal signal = b->shader.inputs[input];
    const mwi_usd_component *c = signal.components;
    if (!mwi_usd_is_textured(&signal, 2)) {
        return;
    }
    if (c[0].bias == 0 && c[1].bias == 0) {
        mwi_usd_decode_normals(&signal, 1);
    }
    const double across = fmax(fabs(c[0].scale), fabs(c[1].scale));
    const double along = c[2].scale != 0 ? fabs(c[2].scale) : 2;
    mwi_usd_map map = {.strength = fmin(across / along, (double)FLT_MAX)};
    add_source(b, &map, &signal.texture);
    for (size_t k = 0; k < 3; k++) {
        const double range = k < 2 ? across : along;
        map.channels[k] =
            (mwi_usd_channel){MWI_USD_COPIED, .channel = c[k].channel, .scale = c[k].scale / range,
                              .bias = c[k].bias / range + 0.5};
    }
    add_map(b, &map, extension, name);
}

typedef struct extension_rule {
    mwi_usd_input input;
    mwi_channel channel; /* the first that glTF reads */
    const char *extension;
    const char *parameter;
    const char *slot;
    double usual;
} extension_rule;

/* False if the input is at glTF's default. */
static bool add_extension(builder *b, const extension_rule *rule) {
    const mwi_parameter_rule *range = mwi_parameter_rule_find(rule->extension, rule->parameter);
    mwi_usd_map map = {.strength = 1};
    double factors[3];
    split(b, rule->input, &map, rule->channel, range->count, fmin(range->high, (double)FLT_MAX),
          factors);
    bool usual = true;
    for (size_t k = 0; k < range->count; k++) {
        usual &= fabs(factors[k] - rule->usual) < 1e-6;
    }
    if (!usual) {
        mwi_material_add_parameter(b->net.im->job, b->net.im->scene, &b->material, rule->extension,
                                   rule->parameter, factors, range->count);
    }
    return add_map(b, &map, rule->extension, rule->slot) || !usual;
}

static void add_extensions(builder *b) {
    static const extension_rule plain[] = {
        {MWI_USD_SPECULAR, MWI_ALPHA, SPECULAR, "specularFactor", "specularTexture", 1},
        {MWI_USD_SPECULAR_COLOR, MWI_RED, SPECULAR, "specularColorFactor", "specularColorTexture",
         1},
        {MWI_USD_TRANSMISSION, MWI_RED, "KHR_materials_transmission", "transmissionFactor",
         "transmissionTexture", 0}};
    static const extension_rule coat[] = {
        {MWI_USD_COAT, MWI_RED, CLEARCOAT, "clearcoatFactor", "clearcoatTexture", 0},
        {MWI_USD_COAT_ROUGHNESS, MWI_GREEN, CLEARCOAT, "clearcoatRoughnessFactor",
         "clearcoatRoughnessTexture", 0}};
    static const extension_rule sheen[] = {
        {MWI_USD_SHEEN_COLOR, MWI_RED, SHEEN, "sheenColorFactor", "sheenColorTexture", 0},
        {MWI_USD_SHEEN_ROUGHNESS, MWI_ALPHA, SHEEN, "sheenRoughnessFactor", "sheenRoughnessTexture",
         0}};
    for (size_t i = 0; i < MWI_COUNT(plain); i++) {
        add_extension(b, &plain[i]);
    }
    if (add_extension(b, &coat[0])) {
        add_extension(b, &coat[1]);
        add_normals(b, MWI_USD_COAT_NORMAL, CLEARCOAT, "clearcoatNormalTexture");
    }
    if (add_extension(b, &sheen[0])) {
        add_extension(b, &sheen[1]);
    }
    const double ior = fmax(constant_of(b, MWI_USD_IOR, 1.5), 1);
    if (ior != 1.5) {
        mwi_material_add_parameter(b->net.im->job, b->net.im->scene, &b->material,
                                   "KHR_materials_ior", "ior", &ior, 1);
    }
}

static bool add_material(builder *b) {
    mwi_job *job = b->net.im->job;
    mw_scene *scene = b->net.im->scene;
    const mwi_usd_prim *prim = b->shader.material;
    b->material = mwi_default_material();
    b->material.name = prim != NULL ? mwi_arena_string(job, scene->arena, prim->name) : NULL;
    b->material.double_sided = b->double_sided;
    add_base_color(b);
    add_metallic_roughness(b);
    add_normals(b, MWI_USD_NORMAL, NULL, "normalTexture");
    add_occlusion(b);
    add_emission(b);
    add_extensions(b);
    mwi_material_keep_alpha_mode(job, scene, &b->material);
    if (b->tinted) {
        mwi_material_add_note(job, scene, &b->material, MWI_NOTE_TINTED);
    }
    return MWI_ADD(job, &scene->materials, b->material);
}

mw_index mwi_usd_provide_material(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                                  const mwi_usd_look *look, const mwi_usd_shape *shape,
                                  const mw_mesh *mesh) {
    const mwi_usd_shader *shader = prepare(im) ? provide_shader(im, look->material) : NULL;
    if (shader == NULL) {
        return MW_NONE;
    }
    struct mwi_usd_materials *all = im->materials;
    builder b = {{.im = im, .material = look->material}, gprim, shape, mesh, .shader = *shader};
    const uint64_t key = mwi_hash_mix(resolve(&b), (uint64_t)(shader - all->shaders.items));
    if (look->material == NULL && !b.has_values && !b.double_sided) {
        return MW_NONE;
    }
    const mw_index known = mwi_map_get(&all->materials_by_use, key);
    if (known != MW_NONE || !add_material(&b)) {
        return known;
    }
    const mw_index index = (mw_index)im->scene->materials.count - 1;
    return mwi_map_set(im->job, &all->materials_by_use, key, index) ? index : MW_NONE;
}
