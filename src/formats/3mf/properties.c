/* A triangle's property as a material, with colours or UVs for its corners. */
#include "formats/3mf/layers.h"
#include "formats/plain_model.h"
#include "formats/shading.h"

/* The `made` of an element whose children are found by their index. */
typedef struct children {
    const mwi_xml **items;
    size_t count;
} children;

static const mwi_xml *child_at(mwi_3mf_importer *im, mwi_xml *group, uint32_t index) {
    children *all = group->made;
    if (all == NULL && (all = mwi_arena_alloc(im->job, im->arena, 1, sizeof *all)) != NULL) {
        all->items =
            mwi_arena_alloc(im->job, im->arena, group->end - group->order, sizeof(const mwi_xml *));
        for (const mwi_xml *child = group->first_child; all->items != NULL && child != NULL;
             child = child->next) {
            all->items[all->count++] = child;
        }
        group->made = all;
    }
    return all != NULL && all->items != NULL && index < all->count ? all->items[index] : NULL;
}

static mwi_xml *named_resource(const mwi_3mf_part *model, const mwi_xml *element,
                               const char *attribute, const char *name) {
    mwi_xml *resource = mwi_3mf_resource(model, mwi_3mf_index(element, attribute));
    return mwi_xml_is(resource, name) ? resource : NULL;
}

static bool is_material_group(const mwi_xml *group) {
    return mwi_xml_is(group, "basematerials") || mwi_xml_is(group, "compositematerials");
}

/* White if it states none. */
static bool read_base_color(const mwi_xml *base, double color[4]) {
    if (!mwi_3mf_parse_color(mwi_xml_attribute(base, "displaycolor"), color)) {
        color[0] = color[1] = color[2] = color[3] = 1;
    }
    return base != NULL;
}

/* Shares that are all 0 count alike. */
static bool mix_composite(mwi_3mf_importer *im, const mwi_3mf_part *model, const mwi_xml *composite,
                          double color[4]) {
    enum {
        MOST_CONSTITUENTS = 64
    };
    mwi_xml *bases = named_resource(model, composite->parent, "matid", "basematerials");
    const char *indices = mwi_name_or_empty(mwi_xml_attribute(composite->parent, "matindices"));
    const char *shares = mwi_name_or_empty(mwi_xml_attribute(composite, "values"));
    double sums[2][4] = {0};
    double totals[2] = {0};
    double base[4];
    while (bases != NULL && totals[0] < MOST_CONSTITUENTS &&
           read_base_color(child_at(im, bases, mwi_3mf_next_index(&indices)), base)) {
        double share = 0;
        share = mwi_3mf_next_number(&shares, &share) ? mwi_clamp(share, 0, 1) : 0;
        for (size_t k = 0; k < 4; k++) {
            sums[0][k] += base[k];
            sums[1][k] += base[k] * share;
        }
        totals[0] += 1;
        totals[1] += share;
    }
    const bool weighted = totals[1] > 0;
    for (size_t k = 0; totals[0] > 0 && k < 4; k++) {
        color[k] = sums[weighted][k] / totals[weighted];
    }
    return totals[0] > 0;
}

static bool read_material_color(mwi_3mf_importer *im, const mwi_3mf_part *model, mwi_xml *group,
                                uint32_t index, double color[4]) {
    const mwi_xml *entry = child_at(im, group, index);
    return mwi_xml_is(entry, "composite") ? mix_composite(im, model, entry, color)
                                          : read_base_color(entry, color);
}

static double read_share(const mwi_xml *element, const char *attribute, double fallback) {
    const char *text = mwi_xml_attribute(element, attribute);
    double value = 0;
    return text != NULL && mwi_3mf_next_number(&text, &value) ? mwi_clamp(value, 0, 1) : fallback;
}

static void warn_of_display(mwi_job *job, const mwi_3mf_part *model, const mwi_xml *group) {
    const mwi_xml *display = mwi_3mf_resource(model, mwi_3mf_index(group, "displaypropertiesid"));
    if (display != NULL) {
        mwi_xml_warn(job, group, "material-approximated", "the <%.60s> of a <%.40s> were left out",
                     display->name, group->name);
    }
}

/* The material that is known by `key`. `*added` is set only if it is new, to be filled in. */
static mw_index provide_material(mwi_3mf_importer *im, uint64_t key, mw_material **added) {
    mw_index index = mwi_map_get(&im->materials, key);
    *added = NULL;
    if (index == MW_NONE) {
        index = mwi_plain_add_material(im->job, im->scene, MW_NONE, false);
        if (index != MW_NONE && mwi_map_set(im->job, &im->materials, key, index)) {
            *added = &im->scene->materials.items[index];
        }
    }
    return index;
}

static mw_index base_material(mwi_3mf_importer *im, const mwi_3mf_part *model, mwi_xml *group,
                              uint32_t index, const double color[4]) {
    const mwi_xml *entry = child_at(im, group, index);
    mw_material *added = NULL;
    const mw_index material = provide_material(im, mwi_pointer_key(entry), &added);
    if (added == NULL) {
        return material;
    }
    const char *name = mwi_xml_attribute(entry, "name");
    added->name =
        name != NULL && name[0] != '\0' ? mwi_arena_string(im->job, im->scene->arena, name) : NULL;
    memcpy(added->base_color, color, sizeof added->base_color);
    added->alpha_mode = color[3] < 1 ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
    mwi_xml *display =
        named_resource(model, group, "displaypropertiesid", "pbmetallicdisplayproperties");
    if (display != NULL) {
        added->metallic = read_share(child_at(im, display, index), "metallicness", 0);
        added->roughness = read_share(child_at(im, display, index), "roughness", 1);
    } else {
        warn_of_display(im->job, model, group);
    }
    return material;
}

/* Layers. */

static mw_index find_bitmap(mwi_3mf_importer *im, mwi_xml *texture) {
    mw_index *bitmap = texture->made;
    if (bitmap == NULL &&
        (bitmap = mwi_arena_alloc(im->job, im->arena, 1, sizeof *bitmap)) != NULL) {
        const char *path = mwi_name_or_empty(mwi_xml_attribute(texture, "path"));
        *bitmap =
            mwi_bitmaps_find(&im->bitmaps, (mwi_slice){0}, mwi_3mf_member_name(im, path), NULL);
        texture->made = bitmap;
    }
    return bitmap != NULL ? *bitmap : MW_NONE;
}

static bool copy_rows(const mwi_xml *group, const uint32_t indices[3], size_t width,
                      mwi_3mf_layer *layer) {
    const mwi_3mf_rows *rows = mwi_3mf_rows_of(group);
    for (size_t k = 0; k < 3; k++) {
        if (indices[k] >= rows->count) {
            return false;
        }
        memcpy(layer->values[k], rows->numbers.items + width * indices[k], width * sizeof(double));
    }
    return true;
}

/* False if the group or an index does not exist. A missing image leaves its layer out. */
static bool add_layer(mwi_3mf_importer *im, const mwi_3mf_part *model, mwi_xml *group,
                      const uint32_t indices[3], bool multiplies, mwi_3mf_layers *layers) {
    mwi_3mf_layer *layer = &layers->items[layers->count++];
    *layer = (mwi_3mf_layer){.bitmap = MW_NONE, .multiplies = multiplies};
    if (is_material_group(group)) {
        const bool found = read_material_color(im, model, group, indices[0], layer->values[0]);
        memcpy(layer->values[1], layer->values[0], sizeof layer->values[0]);
        memcpy(layer->values[2], layer->values[0], sizeof layer->values[0]);
        return found;
    }
    if (mwi_xml_is(group, "colorgroup")) {
        return copy_rows(group, indices, 4, layer);
    }
    mwi_xml *texture = named_resource(model, group, "texid", "texture2d");
    if (!mwi_xml_is(group, "texture2dgroup") || texture == NULL) {
        return false;
    }
    layer->texture = texture;
    layer->bitmap = find_bitmap(im, texture);
    layers->count -= layer->bitmap == MW_NONE;
    return copy_rows(group, indices, 2, layer);
}

static bool next_multiplies(const char **methods) {
    *methods += strspn(*methods, " ");
    const bool multiplies = mwi_starts_with(*methods, "multiply");
    *methods += strcspn(*methods, " ");
    return multiplies;
}

/* Whatever is above a material is mixed over it. */
static bool add_multi_layers(mwi_3mf_importer *im, const mwi_3mf_part *model, const mwi_xml *group,
                             const uint32_t corners[3], mwi_3mf_layers *layers) {
    const mwi_3mf_rows *rows = mwi_3mf_rows_of(group);
    const char *ids = mwi_name_or_empty(mwi_xml_attribute(group, "pids"));
    const char *methods = mwi_name_or_empty(mwi_xml_attribute(group, "blendmethods"));
    bool found = corners[0] < rows->count && corners[1] < rows->count && corners[2] < rows->count;
    bool is_over_material = false;
    for (size_t i = 0, id = 0; found && (id = mwi_3mf_next_index(&ids)) != MW_NONE; i++) {
        if (i == MWI_3MF_MAX_LAYERS) {
            mwi_xml_warn(im->job, group, "material-approximated",
                         "layers above the eighth were left out");
            break;
        }
        uint32_t indices[3];
        for (size_t k = 0; k < 3; k++) {
            indices[k] = rows->indices.items[MWI_3MF_MAX_LAYERS * (size_t)corners[k] + i];
        }
        mwi_xml *inner = mwi_3mf_resource(model, (uint32_t)id);
        const bool multiplies = i > 0 && next_multiplies(&methods) && !is_over_material;
        found = add_layer(im, model, inner, indices, multiplies, layers);
        is_over_material = is_material_group(inner);
    }
    return found;
}

/* Textures. */

static uint32_t read_wrap(const mwi_xml *texture, const char *attribute) {
    if (mwi_xml_has(texture, attribute, "clamp") || mwi_xml_has(texture, attribute, "none")) {
        return MW_WRAP_CLAMP;
    }
    return mwi_xml_has(texture, attribute, "mirror") ? MW_WRAP_MIRROR : MW_WRAP_REPEAT;
}

static bool same_values(const double *a, const double *b) {
    return mwi_all_equal(a, b, 4);
}

/* Leaves the layers that one image on the UVs of `top` can show. False if that loses something. */
static bool keep_bakeable(mwi_3mf_layers *layers, const mwi_3mf_layer *top) {
    bool exact = true;
    size_t kept = 0;
    for (size_t i = 0; i < layers->count; i++) {
        const mwi_3mf_layer *layer = &layers->items[i];
        bool fits = true;
        for (size_t k = 0; k < 3; k++) {
            fits &= same_values(layer->values[k],
                                layer->bitmap != MW_NONE ? top->values[k] : layer->values[0]);
        }
        exact &= fits;
        if (fits || layer->bitmap == MW_NONE) {
            layers->items[kept++] = *layer;
        }
    }
    layers->count = kept;
    return exact;
}

static uint64_t hash_layers(const mwi_3mf_layers *layers) {
    uint64_t hash = layers->count;
    for (size_t i = 0; i < layers->count; i++) {
        const mwi_3mf_layer *layer = &layers->items[i];
        const uint64_t own = layer->bitmap != MW_NONE
                                 ? mwi_pointer_key(layer->texture)
                                 : mwi_hash_bytes(layer->values[0], sizeof layer->values[0]);
        hash = mwi_hash_mix(mwi_hash_mix(hash, own), layer->multiplies);
    }
    return hash;
}

static void add_texture(mwi_3mf_importer *im, mw_material *material, const mwi_3mf_layer *top,
                        mw_index image) {
    mwi_texture_map map = mwi_texture_map_of(top->bitmap);
    map.sampler.wrap_s = read_wrap(top->texture, "tilestyleu");
    map.sampler.wrap_t = read_wrap(top->texture, "tilestylev");
    if (mwi_xml_has(top->texture, "filter", "nearest")) {
        map.sampler.mag_filter = map.sampler.min_filter = MW_FILTER_NEAREST;
    }
    mwi_material_add_map(&im->bitmaps, material, "baseColorTexture", &map, image);
    mwi_material_keep_alpha_mode(im->job, im->scene, material);
}

static mwi_3mf_look textured_look(mwi_3mf_importer *im, const mwi_3mf_part *model,
                                  const mwi_xml *group, mwi_3mf_layers *layers, mwi_3mf_layer top) {
    mwi_3mf_look look = {.shading = MWI_3MF_TEXTURED};
    for (size_t k = 0; k < 3; k++) {
        memcpy(look.values[k], top.values[k], sizeof look.values[k]);
    }
    bool exact = keep_bakeable(layers, &top);
    mw_material *added = NULL;
    look.material = provide_material(im, hash_layers(layers), &added);
    if (added != NULL) {
        const mw_index baked = layers->count > 1 ? mwi_3mf_bake_layers(im, layers) : MW_NONE;
        exact &= layers->count == 1 || baked != MW_NONE;
        add_texture(im, added, &top,
                    baked != MW_NONE ? baked : mwi_bitmaps_image(&im->bitmaps, top.bitmap));
        warn_of_display(im->job, model, group);
    }
    if (!exact) {
        mwi_xml_warn(im->job, group, "material-approximated",
                     "a triangle's layers do not fit one image, and only some of them are shown");
    }
    return look;
}

static mwi_3mf_look colored_look(mwi_3mf_importer *im, const mwi_3mf_part *model,
                                 const mwi_xml *group, const mwi_3mf_layers *layers) {
    mw_material *added = NULL;
    mwi_3mf_look look = {MWI_3MF_COLORED, .material = provide_material(im, 0, &added)};
    for (size_t k = 0; k < 3; k++) {
        mwi_3mf_blend_corner(layers, k, look.values[k]);
    }
    warn_of_display(im->job, model, group);
    return look;
}

mwi_3mf_look mwi_3mf_look_of(mwi_3mf_importer *im, const mwi_3mf_part *model,
                             const mwi_3mf_property *property) {
    const mwi_3mf_look bare = {MWI_3MF_PLAIN, .material = MW_NONE};
    if (property->group == MW_NONE) {
        return bare;
    }
    mwi_xml *group = mwi_3mf_resource(model, property->group);
    mwi_3mf_layers layers;
    layers.count = 0;
    layers.items[0] = (mwi_3mf_layer){0};
    const bool found = mwi_xml_is(group, "multiproperties")
                           ? add_multi_layers(im, model, group, property->indices, &layers)
                           : add_layer(im, model, group, property->indices, false, &layers);
    if (!found) {
        mwi_warn(im->job, "material-missing",
                 "a triangle has a property that the group with the id %u does not define",
                 (unsigned)property->group);
        return bare;
    }
    if (is_material_group(group)) {
        return (mwi_3mf_look){MWI_3MF_PLAIN,
                              .material = base_material(im, model, group, property->indices[0],
                                                        layers.items[0].values[0])};
    }
    for (size_t i = layers.count; i-- > 0;) {
        if (layers.items[i].bitmap != MW_NONE) {
            return textured_look(im, model, group, &layers, layers.items[i]);
        }
    }
    return layers.count > 0 ? colored_look(im, model, group, &layers) : bare;
}
