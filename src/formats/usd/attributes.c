/* Chooses the primvars that become a surface's normals, UV sets and colours. */
#include "formats/usd/importer.h"

#include "base/text.h"

/* A crease this sharp stays for so many levels of subdivision that it looks like an edge. */
#define SHARP_CREASE 2

static size_t width_of(const mwi_usd_primvar *primvar) {
    const mwi_usd_value *value = primvar->values.value;
    return value != NULL && value->type == MWI_USD_NUMBERS ? value->width : 0;
}

/* Normals. */

static uint64_t edge_key(uint32_t a, uint32_t b) {
    return (uint64_t)mwi_min(a, b) << 32 | mwi_max(a, b);
}

/* There is a sharpness for each crease, or else for each of its edges. */
static void find_sharp_edges(mwi_usd_surface *surface, const mwi_usd_prim *prim, double time,
                             mwi_map *sharp) {
    const mwi_usd_value *stored = mwi_usd_array_at(prim, "creaseSharpnesses", 1, time);
    const float *sharpness = mwi_usd_surface_load(surface, stored, MWI_USD_FLOAT);
    if (sharpness == NULL) {
        return;
    }
    const mwi_usd_integers lengths = mwi_usd_integers_at(surface, prim, "creaseLengths", time);
    const mwi_usd_integers points = mwi_usd_integers_at(surface, prim, "creaseIndices", time);
    size_t first = 0;
    size_t edge = 0;
    for (size_t i = 0; i < lengths.count && lengths.items[i] <= points.count - first; i++) {
        for (size_t k = first + 1; k < first + lengths.items[i]; k++, edge++) {
            const size_t place = stored->count == lengths.count ? i : edge;
            if (place < stored->count && sharpness[place] >= SHARP_CREASE) {
                mwi_map_set(surface->job, sharp, edge_key(points.items[k - 1], points.items[k]), 0);
            }
        }
        first += lengths.items[i];
    }
}

static bool smooth_between_creases(mwi_usd_surface *surface, const mwi_polygons *polygons,
                                   const mwi_map *sharp, mwi_layer *layer) {
    const size_t count = polygons->face_starts[polygons->face_count];
    bool *smooth = mwi_usd_surface_alloc(surface, count, sizeof *smooth);
    double *values = mwi_usd_surface_alloc(surface, count, 3 * sizeof *values);
    if (smooth == NULL || values == NULL) {
        return false;
    }
    for (size_t face = 0; face < polygons->face_count; face++) {
        const size_t start = polygons->face_starts[face];
        const size_t end = polygons->face_starts[face + 1];
        for (size_t i = start; i < end; i++) {
            const uint32_t next = polygons->corners[i + 1 < end ? i + 1 : start];
            smooth[i] = mwi_map_get(sharp, edge_key(polygons->corners[i], next)) == MW_NONE;
        }
    }
    double *normals = mwi_polygons_smooth_normals(surface->job, polygons,
                                                  (mwi_smoothing){.smooth_edges = smooth});
    if (normals != NULL) {
        memcpy(values, normals, count * 3 * sizeof *values);
    }
    mwi_free(surface->job->ctx, normals);
    mwi_usd_surface_release(surface, smooth);
    *layer = (mwi_layer){MW_NORMAL, MWI_PER_CORNER, 3, values, .value_count = count};
    return mwi_ok(surface->job);
}

static bool smooth_at_points(mwi_usd_surface *surface, const mwi_polygons *polygons,
                             mwi_layer *layer) {
    double *sums = mwi_usd_surface_alloc(surface, polygons->point_count, 3 * sizeof *sums);
    if (sums == NULL) {
        return false;
    }
    memset(sums, 0, polygons->point_count * 3 * sizeof *sums);
    for (size_t face = 0; face < polygons->face_count; face++) {
        const uint32_t *corners = polygons->corners + polygons->face_starts[face];
        const size_t size = polygons->face_starts[face + 1] - polygons->face_starts[face];
        const mwi_vec3 normal = mwi_polygon_normal(polygons->points, corners, size);
        for (size_t i = 0; i < size; i++) {
            double *sum = sums + 3 * (size_t)corners[i];
            mwi_vec3_store(sum, mwi_add(mwi_vec3_load(sum), normal));
        }
    }
    *layer = (mwi_layer){MW_NORMAL, MWI_PER_POINT, 3, sums, .value_count = polygons->point_count};
    return true;
}

bool mwi_usd_read_normals(mwi_usd_surface *surface, const mwi_usd_prim *prim, double time,
                          const double *points, mwi_layer *layer) {
    if (!surface->has_smooth_normals) {
        const mwi_usd_primvar normals = mwi_usd_find_normals(prim);
        layer->attribute = MW_NORMAL;
        return surface->role != MWI_USD_ROLE_CURVES && width_of(&normals) == 3 &&
               mwi_usd_read_layer(surface, prim, "normals", &normals, time, layer);
    }
    mwi_polygons moved = surface->polygons;
    moved.points = points;
    mwi_map sharp = {0};
    find_sharp_edges(surface, prim, time, &sharp);
    const bool made = sharp.count > 0 ? smooth_between_creases(surface, &moved, &sharp, layer)
                                      : smooth_at_points(surface, &moved, layer);
    mwi_map_free(surface->job->ctx, &sharp);
    return made;
}

static mwi_layer *next_layer(mwi_usd_surface *surface) {
    return &surface->layers[surface->polygons.layer_count];
}

static void add_normals(mwi_usd_surface *surface, const mwi_usd_shape *shape) {
    surface->has_smooth_normals = mwi_usd_is_subdivided(shape->prim);
    if (surface->has_smooth_normals) {
        mwi_warn(surface->job, "feature-dropped",
                 "%s: a subdivision surface became its control cage, with smooth normals",
                 mwi_usd_show(shape->prim->path).text);
    }
    surface->polygons.layer_count += mwi_usd_read_normals(
        surface, shape->prim, shape->begin, surface->polygons.points, next_layer(surface));
}

/* UV sets and colours. */

static bool read_still_layer(mwi_usd_surface *surface, const mwi_usd_shape *shape, const char *name,
                             const mwi_usd_primvar *primvar, mwi_layer *layer) {
    mwi_usd_warn_of_changes(surface->job, shape, name, &primvar->values);
    mwi_usd_warn_of_changes(surface->job, shape, name, &primvar->indices);
    return mwi_usd_read_layer(surface, shape->prim, name, primvar, shape->begin, layer);
}

static bool has_uv_set(const mwi_usd_shape *shape, const char *name) {
    for (size_t i = 0; i < shape->uv_count; i++) {
        if (strcmp(shape->uv_names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* Houdini's texture coordinates have a third number. */
static void drop_third_component(mwi_usd_surface *surface, mwi_layer *layer) {
    double *pairs = mwi_usd_surface_alloc(surface, layer->value_count, 2 * sizeof *pairs);
    for (size_t i = 0; pairs != NULL && i < layer->value_count; i++) {
        memcpy(pairs + 2 * i, layer->values + 3 * i, 2 * sizeof *pairs);
    }
    mwi_usd_surface_release(surface, layer->values);
    layer->values = pairs;
    layer->components = 2;
}

/* False if the primvar is no UV set, or there is no room for it. One that is `expected` to be a UV
 * set may have three components. */
static bool add_uv_set(mwi_usd_surface *surface, mwi_usd_shape *shape, const char *name,
                       bool expected) {
    if (name == NULL || has_uv_set(shape, name)) {
        return true;
    }
    const mwi_usd_primvar primvar = mwi_usd_find_primvar(shape->prim, name);
    const size_t width = width_of(&primvar);
    if (shape->uv_count == MWI_USD_MAX_UV_SETS || (width != 2 && (width != 3 || !expected))) {
        return false;
    }
    mwi_layer *layer = next_layer(surface);
    layer->attribute = MW_UV;
    if (read_still_layer(surface, shape, name, &primvar, layer) && layer->components == width) {
        if (width == 3) {
            drop_third_component(surface, layer);
        }
        shape->uv_names[shape->uv_count++] = name;
        surface->polygons.layer_count++;
    }
    return true;
}

/* Either layer may have no values. */
static bool join_opacity(mwi_usd_surface *surface, mwi_layer *color, const mwi_layer *opacity) {
    const mwi_polygons *polygons = &surface->polygons;
    const size_t count = polygons->face_starts[polygons->face_count];
    double *values = mwi_usd_surface_alloc(surface, count, 4 * sizeof *values);
    for (size_t face = 0; values != NULL && face < polygons->face_count; face++) {
        for (size_t i = polygons->face_starts[face]; i < polygons->face_starts[face + 1]; i++) {
            const double *rgb = mwi_layer_value(color, polygons, face, i);
            const double *alpha = mwi_layer_value(opacity, polygons, face, i);
            mwi_vec3_store(values + 4 * i, rgb != NULL ? mwi_vec3_load(rgb) : (mwi_vec3){1, 1, 1});
            values[4 * i + 3] = alpha != NULL ? alpha[opacity->components - 1] : 1;
        }
    }
    mwi_usd_release_layer(surface, color);
    mwi_usd_release_layer(surface, opacity);
    *color = (mwi_layer){MW_COLOR, MWI_PER_CORNER, 4, values, .value_count = count};
    return values != NULL;
}

/* Constant ones are the material's. */
static bool read_varying(mwi_usd_surface *surface, const mwi_usd_shape *shape, const char *name,
                         size_t least_width, mwi_layer *layer) {
    const mwi_usd_primvar primvar = mwi_usd_find_primvar(shape->prim, name);
    mwi_layer read = {.attribute = MW_COLOR};
    const bool usable = primvar.scope != MWI_PER_MESH &&
                        read_still_layer(surface, shape, name, &primvar, &read) &&
                        read.components >= least_width && read.components <= 4;
    *layer = usable ? read : (mwi_layer){0};
    return usable;
}

static void add_colors(mwi_usd_surface *surface, const mwi_usd_shape *shape,
                       const mwi_usd_look *wanted) {
    mwi_layer *color = next_layer(surface);
    mwi_layer opacity;
    const bool colored = read_varying(surface, shape, wanted->color_name, 3, color);
    if (read_varying(surface, shape, wanted->opacity_name, 1, &opacity)) {
        surface->polygons.layer_count += join_opacity(surface, color, &opacity);
    } else {
        surface->polygons.layer_count += colored;
    }
}

/* Those with a namespace are indices, skin weights or a renderer's settings. */
static void add_other_primvar(mwi_usd_surface *surface, mwi_usd_shape *shape,
                              const mwi_usd_look *wanted, const char *property) {
    const char *name = property + strlen("primvars:");
    if (strchr(name, ':') != NULL || strcmp(name, "normals") == 0 || strcmp(name, "widths") == 0 ||
        mwi_same_string(name, wanted->color_name) || mwi_same_string(name, wanted->opacity_name)) {
        return;
    }
    const char *type =
        mwi_usd_text(mwi_usd_property_field(shape->prim, property, MWI_USD_FIELD_TYPE_NAME));
    const bool is_uv = type != NULL && mwi_starts_with(type, "texCoord");
    if ((is_uv || mwi_usd_find_primvar(shape->prim, name).scope != MWI_PER_MESH) &&
        !add_uv_set(surface, shape, name, is_uv) &&
        mwi_usd_value_of(shape->prim, property) != NULL) {
        mwi_warn(surface->job, "attribute-dropped", "%s: the primvar \"%.80s\" was left out",
                 mwi_usd_show(shape->prim->path).text, name);
    }
}

bool mwi_usd_add_layers(mwi_usd_surface *surface, mwi_usd_shape *shape) {
    if (surface->role == MWI_USD_ROLE_IMPLICIT) {
        const size_t count = surface->polygons.layer_count;
        if (count > 0 && surface->layers[count - 1].attribute == MW_UV) {
            shape->uv_names[shape->uv_count++] = "st";
        }
        return true;
    }
    add_normals(surface, shape);
    add_uv_set(surface, shape, "st", true);
    mwi_usd_look wanted = {0};
    for (size_t i = 0; i <= shape->subset_count; i++) {
        const mwi_usd_look *look = &shape->looks[i];
        add_uv_set(surface, shape, look->uv_name, true);
        wanted.color_name = wanted.color_name != NULL ? wanted.color_name : look->color_name;
        wanted.opacity_name =
            wanted.opacity_name != NULL ? wanted.opacity_name : look->opacity_name;
    }
    mwi_usd_token_list names = {0};
    mwi_usd_property_names(surface->job, shape->prim, "primvars:", &names);
    for (size_t i = 0; i < names.count && mwi_ok(surface->job); i++) {
        add_other_primvar(surface, shape, &wanted, names.items[i]);
    }
    mwi_free(surface->job->ctx, names.items);
    add_colors(surface, shape, &wanted);
    return mwi_ok(surface->job);
}
