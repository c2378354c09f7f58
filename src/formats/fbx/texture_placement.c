/* How a texture is laid on a mesh: its UV set, wraps and transform. */
#include "formats/fbx/material_reader.h"

/* uv' = R S uv + offset, with v up. */
typedef struct uv_transform {
    double offset[2];
    double radians;
    double scale[2];
} uv_transform;

static void warn_of(const mwi_fbx_material_reader *r, const mwi_fbx_object *texture,
                    const char *what) {
    mwi_warn_as(r->im->job, "material-approximated", what,
                "texture \"%.*s\" of material \"%.*s\" %s, which was left out",
                MWI_FBX_SHOW(texture->name), MWI_FBX_SHOW(r->object->name), what);
}

/* Adds R v to the offset. */
static void add_turned(uv_transform *t, double u, double v) {
    t->offset[0] += cos(t->radians) * u - sin(t->radians) * v;
    t->offset[1] += sin(t->radians) * u + cos(t->radians) * v;
}

/* Some exporters give the tiling only in a record, and others leave that record at its default. */
static void read_pair(const mwi_fbx_graph *graph, const mwi_fbx_object *texture,
                      const char *property, const char *record, double pair[2]) {
    const double usual = pair[0];
    mwi_fbx_get_numbers(graph, texture, property, pair, 2);
    mwi_fbx_cursor cursor = mwi_fbx_values(graph->tree, mwi_fbx_child(texture->record, record));
    const double u = mwi_fbx_next(&cursor).number;
    const double v = mwi_fbx_next(&cursor).number;
    if (pair[0] == usual && pair[1] == usual && isfinite(u + v) && (u != 0 || v != 0)) {
        pair[0] = u;
        pair[1] = v;
    }
}

/* Scaling and then rotation, each about its own pivot. Blender 2.80 and later write their Mapping
 * node with the scale inverted and the angles negated, in radians. Earlier ones scale about the
 * image's centre. */
static uv_transform read_transform(const mwi_fbx_material_reader *r,
                                   const mwi_fbx_object *texture) {
    const mwi_fbx_graph *graph = &r->im->graph;
    const bool mapping_node = r->blender == MWI_FBX_BLENDER_PRINCIPLED;
    uv_transform t = {.scale = {1, 1}};
    double angles[3] = {0, 0, 0};
    double turn_pivot[2] = {0, 0};
    double scale_pivot[2] = {0, 0};
    read_pair(graph, texture, "Translation", "ModelUVTranslation", t.offset);
    read_pair(graph, texture, "Scaling", "ModelUVScaling", t.scale);
    mwi_fbx_get_numbers(graph, texture, "Rotation", angles, 3);
    mwi_fbx_get_numbers(graph, texture, "TextureRotationPivot", turn_pivot, 2);
    mwi_fbx_get_numbers(graph, texture, "TextureScalingPivot", scale_pivot, 2);

    const double to_radians = mapping_node ? -1 : MWI_PI / 180;
    double moved[2];
    for (size_t k = 0; k < 2; k++) {
        const double pivot = r->blender == MWI_FBX_BLENDER_INTERNAL ? 0.5 : scale_pivot[k];
        const double scale = mapping_node && isnormal(t.scale[k]) ? 1 / t.scale[k] : t.scale[k];

        /* A turn about the other axis foreshortens this one, and half a turn mirrors it. */
        const double tilt = cos(angles[1 - k] * to_radians);
        moved[k] = tilt * (pivot - scale * pivot - turn_pivot[k]);
        t.scale[k] = tilt * scale;
        t.offset[k] += turn_pivot[k];
    }
    if (fabs(sin(angles[0] * to_radians) * sin(angles[1] * to_radians)) > 1e-4) {
        warn_of(r, texture, "has a shear");
    }
    t.radians = angles[2] * to_radians + 0.0;
    add_turned(&t, moved[0], moved[1]);
    return t;
}

/* Swapping u and v first is a mirror and then a quarter turn. */
static void swap_first(uv_transform *t) {
    const double along_u = t->scale[0];
    t->scale[0] = t->scale[1];
    t->scale[1] = -along_u;
    t->radians += MWI_PI / 2;
}

/* Stingray tiles all of a material's maps at once. */
static void tile_first(const mwi_fbx_material_reader *r, uv_transform *t) {
    double offset[3] = {0, 0, 0};
    double scale[3] = {1, 1, 1};
    mwi_fbx_input_color(r, MWI_FBX_UV_OFFSET, offset);
    mwi_fbx_input_color(r, MWI_FBX_UV_SCALE, scale);
    add_turned(t, t->scale[0] * offset[0], t->scale[1] * offset[1]);
    t->scale[0] *= scale[0];
    t->scale[1] *= scale[1];
}

static void warn_of_unsupported(const mwi_fbx_material_reader *r, const mwi_fbx_object *texture) {
    enum {
        NO_MAPPING = 0,
        UV_MAPPING = 6
    };
    const mwi_fbx_graph *graph = &r->im->graph;
    const double mapping = mwi_fbx_get(graph, texture, "CurrentMappingType", NO_MAPPING);
    if (mapping != NO_MAPPING && mapping != UV_MAPPING) {
        warn_of(r, texture, "has a projection in place of UVs");
    }
    const double amount = mwi_fbx_get(graph, texture, "Texture alpha", 1);
    if (amount > 0 && amount < 1) {
        warn_of(r, texture, "has an amount below 100%");
    }
    mwi_fbx_cursor crop = mwi_fbx_values(graph->tree, mwi_fbx_child(texture->record, "Cropping"));
    bool cropped = false;
    for (size_t side = 0; side < 4; side++) {
        cropped |= mwi_fbx_next(&crop).number != 0;
    }
    if (cropped) {
        warn_of(r, texture, "has a crop");
    }
}

static uint32_t read_wrap(const mwi_fbx_graph *graph, const mwi_fbx_object *texture,
                          const char *name) {
    return mwi_fbx_get(graph, texture, name, 0) != 0 ? MW_WRAP_CLAMP : MW_WRAP_REPEAT;
}

mwi_texture_map mwi_fbx_place_texture(const mwi_fbx_material_reader *r, mwi_fbx_map map) {
    const mwi_fbx_graph *graph = &r->im->graph;
    mwi_texture_map placed = mwi_texture_map_of(map.bitmap);
    placed.sampler.wrap_s = read_wrap(graph, map.texture, "WrapModeU");
    placed.sampler.wrap_t = read_wrap(graph, map.texture, "WrapModeV");
    placed.slot.uv_set =
        mwi_fbx_uv_set_named(r->im, r->mesh, mwi_fbx_get_text(graph, map.texture, "UVSet"));
    uv_transform t = read_transform(r, map.texture);
    if (mwi_fbx_get(graph, map.texture, "UVSwap", 0) != 0) {
        swap_first(&t);
    }
    tile_first(r, &t);
    if (isfinite(fabs(t.offset[0]) + fabs(t.offset[1]) + fabs(t.scale[0]) + fabs(t.scale[1]))) {
        mwi_slot_set_transform(&placed.slot, t.offset, t.radians, t.scale);
    } else {
        warn_of(r, map.texture, "has a transform that is too large");
    }
    warn_of_unsupported(r, map.texture);
    return placed;
}
