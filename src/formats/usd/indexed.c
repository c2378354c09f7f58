/* A still mesh with one material, normals and UVs, as scanners and most exporters write it.
 *
 * Each point is a vertex, with the values of its first corner. Only a corner that differs from that
 * one is matched, and split off. This needs none of the polygon builder's copies in double, and
 * arrays that need no change stay in the file. Anything else, damage included, is left to the
 * builder. */
#include "formats/usd/importer.h"

#include "base/text.h"
#include "base/threads.h"

enum {
    MOST_SOURCES = 3,
    MOST_AT_POINT = 64,         /* vertices that are compared */
    WORTH_PAGING_OUT = 1 << 20, /* bytes; each call interrupts all threads */
    CORNERS_IN_RANGE = 1 << 16,
    FACES_IN_TASK = 1 << 14
};

/* How far from 1 the squared length of a unit normal in floats may be. */
#define UNIT_TOLERANCE 1e-6F

typedef struct source {
    mw_attribute attribute;
    const mwi_usd_value *values;
    const mwi_usd_value *indices; /* or NULL */
    bool by_corner;
    mw_array *array; /* for the vertices that there were when it was read */
} source;

typedef struct indexed_mesh {
    mwi_job *job;
    const mwi_usd_importer *im;
    const mwi_usd_value *face_sizes;
    const mwi_usd_value *face_points;
    bool reversed;
    source sources[MOST_SOURCES]; /* the points are first */
    size_t source_count;
    const char *uv_name;
    mw_array *sizes;       /* NULL if the faces are the triangles */
    uint32_t *task_starts; /* the first corner of each FACES_IN_TASK faces */
    mw_array *corners;     /* each one's vertex */
    mwi_indices parents;   /* for each vertex after the points, the one that it was split from */
    mw_mesh *mesh;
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

static bool has_plain_faces(indexed_mesh *work, const mwi_usd_prim *prim) {
    const mwi_usd_value *points = array_named(prim, "points", MWI_USD_FLOAT, 3);
    work->sources[work->source_count++] = (source){.attribute = MW_POSITION, .values = points};
    work->face_points = array_named(prim, "faceVertexIndices", MWI_USD_INT32, 1);
    work->face_sizes = array_named(prim, "faceVertexCounts", MWI_USD_INT32, 1);
    work->reversed =
        mwi_same_string(mwi_usd_text(mwi_usd_value_of(prim, "orientation")), "leftHanded");
    return points != NULL && work->face_points != NULL && work->face_sizes != NULL &&
           work->face_sizes->count <= work->face_points->count / 3 &&
           mwi_usd_value_of(prim, "holeIndices") == NULL;
}

/* True also if the primvar is absent. */
static bool add_source(indexed_mesh *work, mw_attribute attribute, size_t width,
                       mwi_usd_primvar primvar) {
    if (primvar.values.value == NULL) {
        return true;
    }
    source added = {attribute, still_array(&primvar.values, MWI_USD_FLOAT, width),
                    still_array(&primvar.indices, MWI_USD_INT32, 1),
                    primvar.scope == MWI_PER_CORNER, NULL};
    if (added.values == NULL || (added.indices == NULL && primvar.indices.value != NULL) ||
        (!added.by_corner && primvar.scope != MWI_PER_POINT)) {
        return false;
    }
    const mwi_usd_value *points = work->sources[0].values;
    if (added.by_corner && added.values->count == points->count &&
        mwi_usd_same_value(added.indices, work->face_points)) {
        added.by_corner = false;
        added.indices = NULL;
    }
    work->sources[work->source_count++] = added;
    return (added.indices != NULL ? added.indices : added.values)->count ==
               (added.by_corner ? work->face_points : points)->count &&
           added.values->count <= work->face_points->count + points->count;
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
           !mwi_usd_is_subdivided(prim) && has_plain_faces(work, prim) &&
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

static size_t vertex_count(const indexed_mesh *work) {
    return work->sources[0].values->count + work->parents.count;
}

/* The vertex among the first `count` that this one is, or comes from. */
static inline uint32_t ancestor(const indexed_mesh *work, uint32_t vertex, size_t count) {
    while (vertex >= count) {
        vertex = work->parents.items[vertex - work->sources[0].values->count];
    }
    return vertex;
}

/* Splits vertices by one primvar. */
typedef struct splitter {
    const float *values;
    size_t width;
    const uint32_t *indices; /* from corners to values, or NULL for the identity */
    uint32_t *corners;
    uint8_t *differs;   /* for each corner, from the first at its vertex */
    mwi_indices chosen; /* each vertex's value */
    mwi_indices next;   /* chains those that are split from one vertex; 0 ends it */
} splitter;

static inline uint32_t value_of(const splitter *by, size_t corner) {
    return by->indices != NULL ? by->indices[corner] : (uint32_t)corner;
}

static inline bool fits(const splitter *by, size_t corner, uint32_t vertex) {
    const float *a = by->values + by->width * value_of(by, corner);
    const float *b = by->values + by->width * by->chosen.items[vertex];
    return a[0] == b[0] && a[1] == b[1] && a[by->width - 1] == b[by->width - 1];
}

static void compare_corners(void *data, size_t begin, size_t end) {
    const splitter by = *(const splitter *)data;
    for (size_t i = begin; i < end; i++) {
        by.differs[i] = !fits(&by, i, by.corners[i]);
    }
}

static bool split_corner(indexed_mesh *work, splitter *by, size_t corner) {
    const uint32_t parent = by->corners[corner];
    const uint32_t latest = by->next.items[parent];
    for (uint32_t at = latest, step = 0; at != 0 && step < MOST_AT_POINT; step++) {
        if (fits(by, corner, at)) {
            by->corners[corner] = at;
            return true;
        }
        at = by->next.items[at];
    }
    by->corners[corner] = by->next.items[parent] = (uint32_t)by->chosen.count;
    return MWI_ADD(work->job, &by->chosen, value_of(by, corner)) &&
           MWI_ADD(work->job, &by->next, latest) && MWI_ADD(work->job, &work->parents, parent);
}

static bool split_vertices(indexed_mesh *work, splitter *by) {
    const size_t count = work->corners->view.count;
    by->differs = mwi_alloc(work->job, count, 1);
    if (by->differs == NULL || MWI_EXTEND(work->job, &by->chosen, vertex_count(work)) == NULL ||
        MWI_EXTEND(work->job, &by->next, vertex_count(work)) == NULL) {
        return false;
    }
    for (size_t i = count; i-- > 0;) {
        by->chosen.items[by->corners[i]] = value_of(by, i);
    }
    mwi_parallel_for(work->job->ctx, count, CORNERS_IN_RANGE, compare_corners, by);
    const uint8_t *at = memchr(by->differs, 1, count);
    while (at != NULL && split_corner(work, by, (size_t)(at - by->differs))) {
        at = memchr(at + 1, 1, count - (size_t)(at + 1 - by->differs));
    }
    return mwi_ok(work->job);
}

static mw_array *select_by_corner(indexed_mesh *work, const mw_array *values,
                                  const uint32_t *indices) {
    splitter by = {.values = values->view.data,
                   .width = values->view.components,
                   .indices = indices,
                   .corners = mwi_array_data(work->corners)};
    const bool split = split_vertices(work, &by);
    mwi_free(work->job->ctx, by.differs);
    mwi_free(work->job->ctx, by.next.items);
    mw_array *array =
        split ? mwi_array_select(work->job, values, by.chosen.items, by.chosen.count) : NULL;
    mwi_free(work->job->ctx, by.chosen.items);
    return array;
}

static bool read_source(indexed_mesh *work, source *from) {
    from->array = load(work->job, from->values);
    if (from->array == NULL || (!from->by_corner && from->indices == NULL)) {
        return from->array != NULL;
    }
    mw_array *values = from->array;
    mw_array *indices = from->indices != NULL ? load(work->job, from->indices) : NULL;
    from->array = NULL;
    if (from->indices == NULL) {
        from->array = select_by_corner(work, values, NULL);
    } else if (indices != NULL && mwi_array_highest(indices) < (double)values->view.count) {
        const mw_view *view = &indices->view;
        from->array = from->by_corner
                          ? select_by_corner(work, values, view->data)
                          : mwi_array_select(work->job, values, view->data, view->count);
    }
    if (mwi_array_bytes(values) >= WORTH_PAGING_OUT) {
        mwi_slice_page_out((mwi_slice){values->blob, values->view.data, mwi_array_bytes(values)});
    }
    mwi_array_release(indices);
    mwi_array_release(values);
    return from->array != NULL;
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

/* ---- Faces ---- */

static size_t task_count(const indexed_mesh *work) {
    return (work->face_sizes->count + FACES_IN_TASK - 1) / FACES_IN_TASK;
}

/* False if a face has under three corners, or the sizes do not add up. */
static bool read_sizes(indexed_mesh *work) {
    work->sizes = load(work->job, work->face_sizes);
    work->task_starts = mwi_alloc(work->job, task_count(work), sizeof *work->task_starts);
    if (work->sizes == NULL || work->task_starts == NULL) {
        return false;
    }
    const uint32_t *sizes = work->sizes->view.data;
    const size_t count = work->face_sizes->count;
    uint64_t sum = 0;
    unsigned degenerate = 0;
    for (size_t first = 0; first < count; first += FACES_IN_TASK) {
        work->task_starts[first / FACES_IN_TASK] = (uint32_t)sum;
        for (size_t i = first, end = mwi_min(first + FACES_IN_TASK, count); i < end; i++) {
            sum += sizes[i];
            degenerate |= sizes[i] < 3;
        }
    }
    if (sum == 3 * count && !work->reversed) {
        mwi_array_replace(&work->sizes, NULL);
    }
    return degenerate == 0 && sum == work->face_points->count &&
           3 * (sum - 2 * count) <= work->job->ctx->opts.max_elements;
}

static bool read_corners(indexed_mesh *work) {
    work->corners = mwi_array_create(work->job, MW_U32, 1, work->face_points->count);
    if (work->corners == NULL ||
        !mwi_usd_read(work->job, work->face_points, MWI_USD_INT32, mwi_array_data(work->corners))) {
        return false;
    }
    const bool in_range = mwi_array_highest(work->corners) < (double)vertex_count(work);
    mwi_array_forget_range(work->corners);
    return in_range;
}

/* One face, as mwi_triangulate takes it. */
typedef struct face_copy {
    MWI_LIST(double) points;
    mwi_indices places; /* 0, 1, 2 and so on */
    mwi_triangulation_scratch scratch;
} face_copy;

static inline size_t stored_place(const indexed_mesh *work, size_t place, size_t size) {
    return work->reversed && place > 0 ? size - place : place;
}

static bool cut_face(mwi_job *job, const indexed_mesh *work, face_copy *face,
                     const uint32_t *vertices, size_t size, uint32_t *out) {
    while (face->places.count < size) {
        const uint32_t place = (uint32_t)face->places.count;
        if (MWI_EXTEND(job, &face->points, 3) == NULL || !MWI_ADD(job, &face->places, place)) {
            return false;
        }
    }
    const mw_view *points = &work->sources[0].array->view;
    for (size_t i = 0; i < size; i++) {
        const size_t point = ancestor(work, vertices[stored_place(work, i, size)], points->count);
        for (size_t k = 0; k < 3; k++) {
            face->points.items[3 * i + k] = (double)((const float *)points->data)[3 * point + k];
        }
    }
    if (!mwi_triangulate(job, &face->scratch, face->points.items, face->places.items, size, out)) {
        return false;
    }
    for (size_t i = 0; i < 3 * (size - 2); i++) {
        out[i] = vertices[stored_place(work, out[i], size)];
    }
    return true;
}

static bool cut_faces(mwi_job *job, void *data, size_t task) {
    const indexed_mesh *work = data;
    const uint32_t *sizes = work->sizes->view.data;
    const uint32_t *vertices = work->corners->view.data;
    uint32_t *indices = mwi_array_data(work->mesh->indices);
    const size_t end = mwi_min((task + 1) * FACES_IN_TASK, work->face_sizes->count);
    face_copy face = {0};
    bool sound = true;
    for (size_t i = task * FACES_IN_TASK, corner = work->task_starts[task]; sound && i < end;
         corner += sizes[i++]) {
        sound =
            cut_face(job, work, &face, vertices + corner, sizes[i], indices + 3 * (corner - 2 * i));
    }
    mwi_free(job->ctx, face.points.items);
    mwi_free(job->ctx, face.places.items);
    mwi_free(job->ctx, face.scratch.items);
    return sound;
}

static bool add_triangles(indexed_mesh *work) {
    if (work->sizes == NULL) {
        work->mesh->indices = mwi_array_retain(work->corners);
        return true;
    }
    const size_t count = work->face_points->count - 2 * work->face_sizes->count;
    work->mesh->indices = mwi_array_create(work->job, MW_U32, 1, 3 * count);
    return work->mesh->indices != NULL &&
           mwi_parallel_tasks(work->job, NULL, task_count(work), cut_faces, work);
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

/* Vertices that were split off later repeat their parents' elements. */
static mw_array *for_all_vertices(const indexed_mesh *work, mw_array *array) {
    const size_t count = vertex_count(work);
    if (work->parents.items == NULL || array->view.count == count) {
        return mwi_array_retain(array);
    }
    uint32_t *elements = mwi_alloc(work->job, count, sizeof *elements);
    for (uint32_t i = 0; elements != NULL && i < count; i++) {
        elements[i] = ancestor(work, i, array->view.count);
    }
    mw_array *all = elements != NULL ? mwi_array_select(work->job, array, elements, count) : NULL;
    mwi_free(work->job->ctx, elements);
    return all;
}

static bool add_stream(indexed_mesh *work, source *from) {
    mw_array *array = for_all_vertices(work, from->array);
    if (from->attribute != MW_POSITION) { /* cutting faces needs the points */
        mwi_array_replace(&from->array, NULL);
    }
    if (array != NULL) {
        mwi_array_replace(&array, to_scene(work, from->attribute, array));
    }
    return array != NULL &&
           mwi_streams_put(work->job, &work->mesh->streams, from->attribute, 0, array) &&
           mwi_array_range(array).finite;
}

static bool build(indexed_mesh *work) {
    bool ok = read_sizes(work) && read_corners(work);
    for (size_t i = 0; ok && i < work->source_count; i++) {
        ok = read_source(work, &work->sources[i]);
    }
    work->mesh = ok ? mwi_mesh_create(work->job, MW_TRIANGLES, vertex_count(work)) : NULL;
    ok = work->mesh != NULL;
    for (size_t i = 0; ok && i < work->source_count; i++) {
        ok = add_stream(work, &work->sources[i]);
    }
    return ok && add_triangles(work) && drop_unused(work->job, &work->mesh);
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
        mwi_array_release(work.sources[i].array);
    }
    mwi_array_release(work.sizes);
    mwi_array_release(work.corners);
    mwi_free(job->ctx, work.task_starts);
    mwi_free(job->ctx, work.parents.items);
    return built;
}
