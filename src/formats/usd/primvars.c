/* Finds primvars, and reads one as a layer of the polygon builder. */
#include "formats/usd/importer.h"

#include "base/text.h"

enum {
    MAX_NAME = 256,
    WORTH_INDEXING = 1 << 10 /* corners */
};

static mwi_scope scope_of(const mwi_usd_prim *prim, const char *name, mwi_scope fallback) {
    static const struct {
        const char *name;
        mwi_scope scope;
    } scopes[] = {{"faceVarying", MWI_PER_CORNER},
                  {"vertex", MWI_PER_POINT},
                  {"varying", MWI_PER_POINT},
                  {"uniform", MWI_PER_FACE},
                  {"constant", MWI_PER_MESH}};
    const char *text =
        mwi_usd_text(mwi_usd_property_field(prim, name, MWI_USD_FIELD_INTERPOLATION));
    for (size_t i = 0; i < MWI_COUNT(scopes); i++) {
        if (mwi_same_string(text, scopes[i].name)) {
            return scopes[i].scope;
        }
    }
    return fallback;
}

mwi_usd_primvar mwi_usd_find_primvar(const mwi_usd_prim *prim, const char *name) {
    static const char prefix[] = "primvars:";
    static const char suffix[] = ":indices";
    char full[sizeof prefix + MAX_NAME + sizeof suffix];
    const size_t length = name != NULL ? strlen(name) : 0;
    if (length == 0 || length > MAX_NAME) {
        return (mwi_usd_primvar){.scope = MWI_PER_MESH};
    }
    memcpy(full, prefix, sizeof prefix);
    memcpy(full + strlen(prefix), name, length + 1);
    for (const mwi_usd_prim *at = prim; at != NULL; at = at->parent) {
        mwi_usd_primvar primvar = {.values = mwi_usd_attribute_of(at, full)};
        if (primvar.values.value == NULL) {
            continue;
        }
        primvar.scope = scope_of(at, full, MWI_PER_MESH);
        if (at != prim && primvar.scope != MWI_PER_MESH) {
            break;
        }
        const double size =
            mwi_usd_number(mwi_usd_property_field(at, full, MWI_USD_FIELD_ELEMENT_SIZE), 1);
        primvar.element_size = size >= 1 && size <= INT32_MAX ? (size_t)size : 1;
        memcpy(full + strlen(prefix) + length, suffix, sizeof suffix);
        primvar.indices = mwi_usd_attribute_of(at, full);
        return primvar;
    }
    return (mwi_usd_primvar){.scope = MWI_PER_MESH};
}

bool mwi_usd_is_subdivided(const mwi_usd_prim *prim) {
    const char *scheme = mwi_usd_text(mwi_usd_value_of(prim, "subdivisionScheme"));
    return mwi_usd_is_a(prim, "Mesh") && !mwi_same_string(scheme, "none") &&
           !mwi_same_string(scheme, "bilinear");
}

mwi_usd_primvar mwi_usd_find_normals(const mwi_usd_prim *prim) {
    if (mwi_usd_is_subdivided(prim)) {
        return (mwi_usd_primvar){.scope = MWI_PER_MESH};
    }
    const mwi_usd_primvar primvar = mwi_usd_find_primvar(prim, "normals");
    if (primvar.values.value != NULL) {
        return primvar;
    }
    return (mwi_usd_primvar){.values = mwi_usd_attribute_of(prim, "normals"),
                             .scope = scope_of(prim, "normals", MWI_PER_POINT),
                             .element_size = 1};
}

/* Exporters mislabel primvars, so a scope that does not fit gives way to one that does. */
static bool fit_scope(const mwi_usd_surface *surface, const mwi_usd_prim *prim, const char *name,
                      size_t count, mwi_scope *scope) {
    const bool curves = surface->role == MWI_USD_ROLE_CURVES;
    const size_t needed[] = {surface->stored_corner_count, surface->polygons.point_count,
                             surface->stored_face_count, 1};
    if (curves && *scope == MWI_PER_POINT) {
        *scope = MWI_PER_CORNER; /* the stored corners are the control points */
    }
    if (count == needed[*scope] || (*scope == MWI_PER_MESH && count > 0)) {
        return true;
    }
    for (size_t other = 0; !curves && other < MWI_COUNT(needed); other++) {
        if (count == needed[other]) {
            mwi_warn(surface->job, "value-mended",
                     "%s: the interpolation of \"%.80s\" does not fit its size, and was changed",
                     mwi_usd_show(prim->path).text, name);
            *scope = (mwi_scope)other;
            return true;
        }
    }
    if (count > 0 && count < needed[*scope]) {
        mwi_warn(surface->job, "data-dropped",
                 "%s: \"%.80s\" has %zu values and needs %zu, so it was left out",
                 mwi_usd_show(prim->path).text, name, count, needed[*scope]);
    }
    return count > needed[*scope];
}

/* Makes the layer's indices follow the surface's corners or faces, where those are not the
 * file's. */
static bool renumber(mwi_usd_surface *surface, mwi_layer *layer) {
    const mwi_polygons *polygons = &surface->polygons;
    const bool by_corner = layer->scope == MWI_PER_CORNER;
    const uint32_t *stored = by_corner ? surface->stored_corners : surface->stored_faces;
    if (stored == NULL || (!by_corner && layer->scope != MWI_PER_FACE)) {
        return true;
    }
    layer->index_count =
        by_corner ? polygons->face_starts[polygons->face_count] : polygons->face_count;
    if (layer->indices == NULL) {
        layer->indices = stored;
        return true;
    }
    uint32_t *indices = mwi_usd_surface_alloc(surface, layer->index_count, sizeof *indices);
    for (size_t i = 0; indices != NULL && i < layer->index_count; i++) {
        indices[i] = layer->indices[stored[i]];
    }
    mwi_usd_surface_release(surface, layer->indices);
    layer->indices = indices;
    return indices != NULL;
}

/* An index out of range gives the builder's value for what is missing. */
static void check_indices(mwi_job *job, const mwi_usd_prim *prim, const char *name,
                          const mwi_layer *layer) {
    bool strays = false;
    for (size_t i = 0; i < layer->index_count; i++) {
        strays |= layer->indices[i] >= layer->value_count;
    }
    if (strays) {
        mwi_warn(job, "value-mended", "%s: \"%.80s\" has indices beyond its %zu values",
                 mwi_usd_show(prim->path).text, name, layer->value_count);
    }
}

static bool read_values(mwi_usd_surface *surface, mwi_usd_bracket bracket, mwi_layer *layer) {
    double *values =
        mwi_usd_surface_alloc(surface, layer->value_count, layer->components * sizeof *values);
    layer->values = values;
    return values != NULL && mwi_usd_read_between(surface->job, bracket, values);
}

/* Indexing. Many exporters write a value for each corner, which on a smooth surface repeats each
 * point's six times. Only the distinct ones are widened to double. */

typedef struct corner_values {
    const float *values;
    const uint32_t *stored; /* the surface's stored corners */
    size_t width;
} corner_values;

static inline const float *value_at(const corner_values *all, size_t corner) {
    return all->values + (all->stored != NULL ? all->stored[corner] : corner) * all->width;
}

/* A corner shares the index of the one before it at its point, if it has that one's value. Returns
 * the number of indices. */
static size_t number_values(const corner_values *all, const mwi_polygons *polygons,
                            uint32_t *latest, uint32_t *indices) {
    const size_t count = polygons->face_starts[polygons->face_count];
    const size_t last = all->width - 1;
    uint32_t next = 0;
    memset(latest, 0xff, polygons->point_count * sizeof *latest);
    for (size_t i = 0; i < count; i++) {
        uint32_t *before = &latest[polygons->corners[i]];
        const float *ours = value_at(all, i);
        const float *theirs = value_at(all, *before != MW_NONE ? *before : i);
        const bool same = *before != MW_NONE && ours[0] == theirs[0] && ours[1] == theirs[1] &&
                          ours[last] == theirs[last];
        indices[i] = same ? indices[*before] : next++;
        *before = (uint32_t)i;
    }
    return next;
}

static void widen_distinct(const corner_values *all, const mwi_layer *layer, double *out) {
    for (size_t corner = 0, next = 0; next < layer->value_count; corner++) {
        if (layer->indices[corner] == next) {
            const float *value = value_at(all, corner);
            for (size_t k = 0; k < all->width; k++) {
                *out++ = (double)value[k];
            }
            next++;
        }
    }
}

static bool read_as_indexed(mwi_usd_surface *surface, const mwi_usd_value *value,
                            mwi_layer *layer) {
    const mwi_polygons *polygons = &surface->polygons;
    layer->index_count = polygons->face_starts[polygons->face_count];
    uint32_t *indices = mwi_usd_surface_alloc(surface, layer->index_count, sizeof *indices);
    uint32_t *latest = mwi_alloc(surface->job, polygons->point_count, sizeof *latest);
    mwi_slice floats = {0};
    if (indices != NULL && latest != NULL &&
        mwi_usd_load(surface->job, value, MWI_USD_FLOAT, &floats)) {
        const corner_values all = {(const void *)floats.data, surface->stored_corners,
                                   value->width};
        layer->indices = indices;
        layer->value_count = number_values(&all, polygons, latest, indices);
        double *values =
            mwi_usd_surface_alloc(surface, layer->value_count, all.width * sizeof *values);
        if (values != NULL) {
            widen_distinct(&all, layer, values);
        }
        layer->values = values;
        mwi_slice_page_out(floats);
    }
    mwi_blob_release(floats.blob);
    mwi_free(surface->job->ctx, latest);
    return mwi_ok(surface->job);
}

static bool is_worth_indexing(mwi_usd_bracket bracket, const mwi_layer *layer) {
    return layer->scope == MWI_PER_CORNER && layer->value_count >= WORTH_INDEXING &&
           (layer->components == 2 || layer->components == 3) &&
           bracket.before->scalar == MWI_USD_FLOAT && bracket.after == bracket.before;
}

bool mwi_usd_read_layer(mwi_usd_surface *surface, const mwi_usd_prim *prim, const char *name,
                        const mwi_usd_primvar *primvar, double time, mwi_layer *layer) {
    const mwi_usd_bracket bracket = mwi_usd_bracket_at(&primvar->values, time);
    const mwi_usd_value *values = bracket.before;
    const mwi_usd_value *indices = mwi_usd_bracket_at(&primvar->indices, time).before;
    if (values == NULL || values->type != MWI_USD_NUMBERS || values->count == 0) {
        return false;
    }
    const bool indexed = indices != NULL && indices->type == MWI_USD_NUMBERS &&
                         indices->width == 1 && indices->count > 0;
    *layer = (mwi_layer){.attribute = layer->attribute,
                         .scope = primvar->scope,
                         .components = values->width,
                         .value_count = values->count};
    if (!fit_scope(surface, prim, name, (indexed ? indices : values)->count, &layer->scope) ||
        !mwi_usd_budget(surface->job, prim, values->count, values->width)) {
        return false;
    }
    if (!indexed && is_worth_indexing(bracket, layer)) {
        return read_as_indexed(surface, values, layer);
    }
    if (indexed) {
        layer->indices = mwi_usd_surface_load(surface, indices, MWI_USD_INT32);
        layer->index_count = layer->indices != NULL ? indices->count : 0;
        check_indices(surface->job, prim, name, layer);
    }
    return mwi_ok(surface->job) && read_values(surface, bracket, layer) && renumber(surface, layer);
}
