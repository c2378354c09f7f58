/* A triangle mesh that is indexed already, as scanners and converters from glTF write it.
 *
 * If one array of indices decides all of a corner's values, those indices are the vertices. Then
 * the polygon builder's matching of corners is not needed, nor its copies in double: arrays that
 * need no change stay in the file. Anything else, damage included, is left to the builder. */
#include "formats/usd/importer.h"

#include "base/text.h"

enum {
    MOST_SOURCES = 3,
    MOST_AT_POINT = 64 /* vertices that are compared */
};

/* How far from 1 the squared length of a unit normal in floats may be. */
#define UNIT_TOLERANCE 1e-6F

typedef struct source {
    mw_attribute attribute;
    const mwi_usd_value *values;
    const mwi_usd_value *indices; /* one for each corner */
} source;

typedef struct indexed_mesh {
    mwi_job *job;
    const mwi_usd_importer *im;
    const mwi_usd_value *face_sizes;
    source sources[MOST_SOURCES]; /* the points are first */
    size_t source_count;
    const source *key; /* its indices are the vertices */
    const char *uv_name;
    mw_mesh *mesh;
    uint32_t *selections[MOST_SOURCES]; /* each vertex's value, or NULL for the identity */
} indexed_mesh;

/* ---- Whether a mesh has the form, before anything is decoded ---- */

static const mwi_usd_value *still_array(const mwi_usd_attribute *attribute, mwi_usd_scalar scalar,
                                        size_t width) {
    const mwi_usd_value *value = attribute->sample_count == 0 ? attribute->value : NULL;
    return value != NULL && value->type == MWI_USD_NUMBERS && value->scalar == scalar &&
                   value->width == width && value->count > 0
               ? value
               : NULL;
}

static const mwi_usd_value *array_named(const mwi_usd_prim *prim, const char *name,
                                        mwi_usd_scalar scalar, size_t width) {
    const mwi_usd_attribute attribute = mwi_usd_attribute_of(prim, name);
    return still_array(&attribute, scalar, width);
}

static bool has_plain_triangles(indexed_mesh *work, const mwi_usd_prim *prim) {
    const source points = {MW_POSITION, array_named(prim, "points", MWI_USD_FLOAT, 3),
                           array_named(prim, "faceVertexIndices", MWI_USD_INT32, 1)};
    work->sources[work->source_count++] = points;
    work->key = work->sources;
    work->face_sizes = array_named(prim, "faceVertexCounts", MWI_USD_INT32, 1);
    return points.values != NULL && points.indices != NULL && work->face_sizes != NULL &&
           points.indices->count == 3 * work->face_sizes->count &&
           mwi_usd_value_of(prim, "holeIndices") == NULL &&
           !mwi_same_string(mwi_usd_text(mwi_usd_value_of(prim, "orientation")), "leftHanded");
}

/* True also if the primvar is absent. */
static bool add_source(indexed_mesh *work, mw_attribute attribute, size_t width,
                       mwi_usd_primvar primvar) {
    if (primvar.values.value == NULL) {
        return true;
    }
    const source *points = work->sources;
    source added = {attribute, still_array(&primvar.values, MWI_USD_FLOAT, width),
                    still_array(&primvar.indices, MWI_USD_INT32, 1)};
    if (added.values == NULL) {
        return false;
    }
    if (primvar.scope == MWI_PER_POINT && primvar.indices.value == NULL &&
        added.values->count == points->values->count) {
        added.indices = points->indices;
    } else if (primvar.scope != MWI_PER_CORNER || added.indices == NULL ||
               added.indices->count != points->indices->count) {
        return false;
    }
    if (added.values->count > work->key->values->count) {
        work->key = &work->sources[work->source_count];
    }
    work->sources[work->source_count++] = added;
    /* With more, they are likely to be a value for each corner, which must be welded. */
    return added.values->count / 2 < points->values->count;
}

static bool is_constant(const mwi_usd_prim *prim, const char *name) {
    return mwi_usd_find_primvar(prim, name).scope == MWI_PER_MESH;
}

static bool has_other_primvars(const indexed_mesh *work, const mwi_usd_prim *prim) {
    mwi_usd_token_list names = {0};
    mwi_usd_property_names(work->job, prim, "primvars:", &names);
    bool found = false;
    for (size_t i = 0; i < names.count && !found; i++) {
        const char *name = names.items[i] + strlen("primvars:");
        const bool tints = mwi_starts_with(name, "display") && is_constant(prim, name);
        found = !tints && strchr(name, ':') == NULL && strcmp(name, "normals") != 0 &&
                strcmp(name, work->uv_name) != 0;
    }
    mwi_free(work->job->ctx, names.items);
    return found;
}

static bool has_form(indexed_mesh *work, const mwi_usd_shape *shape) {
    const mwi_usd_prim *prim = shape->prim;
    const mwi_usd_look *look = shape->looks;
    work->uv_name = look->uv_name != NULL ? look->uv_name : "st";
    return shape->deformation == NULL && shape->subset_count == 0 && mwi_usd_is_a(prim, "Mesh") &&
           !mwi_usd_is_subdivided(prim) && has_plain_triangles(work, prim) &&
           add_source(work, MW_NORMAL, 3, mwi_usd_find_normals(prim)) &&
           add_source(work, MW_UV, 2, mwi_usd_find_primvar(prim, work->uv_name)) &&
           is_constant(prim, look->color_name) && is_constant(prim, look->opacity_name) &&
           !has_other_primvars(work, prim);
}

/* ---- Vertices ---- */

/* Indices that are negative become too large. */
static mw_array *load(mwi_job *job, const mwi_usd_value *value) {
    mwi_slice slice = {0};
    if (!mwi_usd_load(job, value, value->scalar, &slice)) {
        return NULL;
    }
    const mw_type type = value->scalar == MWI_USD_FLOAT ? MW_F32 : MW_U32;
    mw_array *array =
        mwi_array_wrap(job, slice.blob, mw_view_make(slice.data, type, value->width, value->count));
    mwi_blob_release(slice.blob);
    return array;
}

static mw_array *load_indices(mwi_job *job, const source *from) {
    mw_array *indices = load(job, from->indices);
    if (indices != NULL && mwi_array_highest(indices) >= (double)from->values->count) {
        mwi_array_replace(&indices, NULL);
    }
    return indices;
}

static bool are_all_triangles(const indexed_mesh *work) {
    mw_array *sizes = load(work->job, work->face_sizes);
    const mwi_range range = sizes != NULL ? mwi_array_range(sizes) : (mwi_range){0};
    mwi_array_release(sizes);
    return range.low[0] == 3 && range.high[0] == 3;
}

/* False if the corners at one vertex have different indices. A vertex with none gets MW_NONE. */
static bool find_selection(indexed_mesh *work, size_t which) {
    const source *from = &work->sources[which];
    const mw_mesh *mesh = work->mesh;
    if (from->values->count == mesh->vertex_count &&
        mwi_usd_same_value(from->indices, work->key->indices)) {
        return true;
    }
    uint32_t *selection = mwi_alloc(work->job, mesh->vertex_count, sizeof *selection);
    work->selections[which] = selection;
    if (selection != NULL && which > 0 && work->selections[0] != NULL &&
        from->indices == work->sources[0].indices) {
        memcpy(selection, work->selections[0], mesh->vertex_count * sizeof *selection);
        return true;
    }
    mw_array *indices = selection != NULL ? load_indices(work->job, from) : NULL;
    bool agree = indices != NULL;
    if (agree) {
        const uint32_t *vertices = mesh->indices->view.data;
        const uint32_t *values = indices->view.data;
        memset(selection, 0xff, mesh->vertex_count * sizeof *selection);
        for (size_t i = 0; i < indices->view.count; i++) {
            const uint32_t before = selection[vertices[i]];
            agree &= before == MW_NONE || before == values[i];
            selection[vertices[i]] = values[i];
        }
    }
    mwi_array_release(indices);
    return agree;
}

/* Whether no two vertices at one point have the same value of the key, and so might be welded. */
static bool are_distinct(const indexed_mesh *work, const mw_view *keys) {
    const uint32_t *points = work->selections[0];
    if (points == NULL || work->key == work->sources) {
        return true;
    }
    const size_t point_count = work->sources[0].values->count;
    uint32_t *latest = mwi_alloc(work->job, point_count + keys->count, sizeof *latest);
    if (latest == NULL) {
        return false;
    }
    uint32_t *earlier = latest + point_count;
    memset(latest, 0xff, point_count * sizeof *latest);
    bool distinct = true;
    for (uint32_t i = 0; i < keys->count && distinct; i++) {
        if (points[i] == MW_NONE) {
            continue;
        }
        uint32_t other = earlier[i] = latest[points[i]];
        latest[points[i]] = i;
        for (int step = 0; other != MW_NONE && step < MOST_AT_POINT; step++) {
            distinct &= memcmp(mwi_view_at(keys, i), mwi_view_at(keys, other), keys->stride) != 0;
            other = earlier[other];
        }
    }
    mwi_free(work->job->ctx, latest);
    return distinct;
}

/* Dropping copies the indices, so it is worth looking first. */
static bool drop_unused(mwi_job *job, mw_mesh **mesh) {
    const size_t count = (*mesh)->vertex_count;
    const mw_view indices = (*mesh)->indices->view;
    uint8_t *is_used = mwi_alloc_zeroed(job, count, 1);
    if (is_used == NULL) {
        return false;
    }
    for (size_t i = 0; i < indices.count; i++) {
        is_used[((const uint32_t *)indices.data)[i]] = 1;
    }
    const bool all_used = memchr(is_used, 0, count) == NULL;
    mwi_free(job->ctx, is_used);
    return all_used || mwi_mesh_drop_unused(job, mesh);
}

/* ---- Values ---- */

static void move_points(const void *matrix, double *values, size_t count, size_t components) {
    for (double *at = values; at < values + count * components; at += components) {
        mwi_vec3_store(at, mwi_matrix_point(matrix, mwi_vec3_load(at)));
    }
}

/* A normal of no length becomes not finite. */
static void turn_normals(const void *matrix, double *values, size_t count, size_t components) {
    for (double *at = values; at < values + count * components; at += components) {
        const mwi_vec3 turned = mwi_matrix_vector(matrix, mwi_vec3_load(at));
        mwi_vec3_store(at, mwi_unit_or(turned, (mwi_vec3){HUGE_VAL, 0, 0}));
    }
}

static void flip_uvs(const void *unused, double *values, size_t count, size_t components) {
    (void)unused;
    for (size_t i = 0; i < count; i++) {
        values[i * components + 1] = 1 - values[i * components + 1];
    }
}

static bool are_unit(const mw_view *normals) {
    const float *values = normals->data;
    unsigned unit = 1;
    for (size_t i = 0; i < 3 * normals->count; i += 3) {
        const float square =
            values[i] * values[i] + values[i + 1] * values[i + 1] + values[i + 2] * values[i + 2];
        unit &= fabsf(square - 1) < UNIT_TOLERANCE;
    }
    return unit != 0;
}

/* Floats stay floats, but for points that change their unit. */
static mw_array *to_scene(const indexed_mesh *work, mw_attribute attribute, mw_array *stored) {
    const mwi_usd_importer *im = work->im;
    const bool is_y_up = im->turn.m[5] == 1;
    if (attribute == MW_UV) {
        return mwi_array_map(work->job, stored, MW_F32, flip_uvs, NULL);
    }
    if (attribute == MW_NORMAL) {
        return is_y_up && are_unit(&stored->view)
                   ? mwi_array_retain(stored)
                   : mwi_array_map(work->job, stored, MW_F32, turn_normals, &im->turn);
    }
    return is_y_up && im->unit == 1
               ? mwi_array_retain(stored)
               : mwi_array_map(work->job, stored, im->unit == 1 ? MW_F32 : MW_F64, move_points,
                               &im->frame);
}

static bool add_stream(indexed_mesh *work, size_t which) {
    const source *from = &work->sources[which];
    const size_t count = work->mesh->vertex_count;
    const uint32_t *selection = work->selections[which];
    mw_array *array = load(work->job, from->values);
    if (array != NULL && from == work->key && !are_distinct(work, &array->view)) {
        mwi_array_replace(&array, NULL);
    }
    if (array != NULL && selection != NULL) {
        uint32_t *used = mwi_alloc(work->job, count, sizeof *used);
        for (size_t i = 0; used != NULL && i < count; i++) {
            used[i] = selection[i] != MW_NONE ? selection[i] : 0;
        }
        mwi_array_replace(&array,
                          used != NULL ? mwi_array_select(work->job, array, used, count) : NULL);
        mwi_free(work->job->ctx, used);
    }
    if (array != NULL) {
        mwi_array_replace(&array, to_scene(work, from->attribute, array));
    }
    return array != NULL &&
           mwi_streams_put(work->job, &work->mesh->streams, from->attribute, 0, array) &&
           mwi_array_range(array).finite;
}

static bool build(indexed_mesh *work) {
    work->mesh = mwi_mesh_create(work->job, MW_TRIANGLES, work->key->values->count);
    if (work->mesh == NULL || !are_all_triangles(work)) {
        return false;
    }
    work->mesh->indices = load_indices(work->job, work->key);
    bool ok = work->mesh->indices != NULL;
    for (size_t i = 0; ok && i < work->source_count; i++) {
        ok = find_selection(work, i);
    }
    for (size_t i = 0; ok && i < work->source_count; i++) {
        ok = add_stream(work, i);
    }
    return ok && drop_unused(work->job, &work->mesh);
}

bool mwi_usd_build_indexed(mwi_job *job, const mwi_usd_importer *im, mwi_usd_shape *shape) {
    indexed_mesh work = {.job = job, .im = im};
    const bool built = has_form(&work, shape) && build(&work) &&
                       MWI_ADD(job, &shape->submeshes, (mwi_submesh){.mesh = work.mesh});
    if (!built) {
        mw_mesh_release(work.mesh);
    } else if (work.sources[work.source_count - 1].attribute == MW_UV) {
        shape->uv_names[shape->uv_count++] = work.uv_name;
    }
    for (size_t i = 0; i < work.source_count; i++) {
        mwi_free(job->ctx, work.selections[i]);
    }
    return built;
}
