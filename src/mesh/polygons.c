/* Three passes over the faces: find the first corner that is equal to each corner, number those
 * within their submeshes, and write the triangles. The vertices are then written a stream at a
 * time, so that each can take the memory of the inputs that are done with. All but the numbering
 * runs on all threads. */
#include "mesh/polygons.h"

#include "base/sizes.h"
#include "base/threads.h"

#include <string.h>

enum {
    KINDS = 3, /* triangles, lines and points */
    FACES_IN_TASK = 1 << 14,
    VERTICES_IN_RANGE = 1 << 14,
    PREFETCH_VERTICES = 16,
    PREFETCH_DISTANCE = 64, /* corners */

    /* Bounds the search time. A point with more distinct corners may get duplicate vertices. */
    MAX_SEARCH_LENGTH = 64
};

/* The corner that creates a vertex. */
typedef struct origin {
    uint32_t face;
    uint32_t corner;
} origin;

typedef struct submesh_plan {
    size_t vertex_count;
    size_t index_count;
    mwi_submesh *submesh;
    uint32_t *indices;
    origin *origins;
} submesh_plan;

/* A corner that creates a vertex, in a linked list of those at its point. */
typedef struct link {
    uint32_t corner;
    uint32_t face;
    uint32_t earlier;
    float hash;
} link;

/* Consecutive faces of one submesh and one task. */
typedef struct face_run {
    uint32_t first_vertex;
    uint32_t first_index;
} face_run;

typedef struct builder {
    const mwi_polygons *in;
    mwi_matrix for_normals;
    bool mirrored;
    bool all_indexed; /* every layer has an index for each corner */
    size_t shard_count;
    uint32_t *latest;   /* for each point, the head of its chain in its shard's links */
    uint32_t *vertices; /* for each corner, the first equal corner; later its vertex */
    MWI_LIST(face_run) runs;
    uint32_t *first_runs; /* for each task */
    submesh_plan *plans;
} builder;

static inline size_t plan_of(const mwi_polygons *in, size_t face) {
    const size_t size = in->face_starts[face + 1] - in->face_starts[face];
    const size_t group = in->face_groups != NULL ? in->face_groups[face] : 0;
    return KINDS * group + (size >= 3 ? 0 : 3 - size);
}

static inline size_t index_count_of(size_t corners) {
    return corners >= 3 ? 3 * (corners - 2) : corners;
}

/* For normals and UVs, a loop would cost more than the comparisons. */
static inline bool same_value(const double *a, const double *b, size_t components) {
    if (components == 2 || components == 3) {
        return a[0] == b[0] && a[1] == b[1] && a[components - 1] == b[components - 1];
    }
    return mwi_all_equal(a, b, components);
}

static inline bool same_in_layer(const mwi_layer *layer, const double *a, const double *b) {
    return a == b || (a != NULL && b != NULL && same_value(a, b, layer->components));
}

static inline bool same_corner(const mwi_polygons *in, const link *known, size_t face,
                               size_t corner) {
    for (size_t i = 0; i < in->layer_count; i++) {
        const mwi_layer *layer = &in->layers[i];
        const double *ours = mwi_layer_value(layer, in, face, corner);
        const double *theirs = mwi_layer_value(layer, in, known->face, known->corner);
        if (!same_in_layer(layer, ours, theirs)) {
            return false;
        }
    }
    return plan_of(in, face) == plan_of(in, known->face);
}

/* A cheap hash of a corner's first value, which rules out most unequal corners without reading
 * them. */
static inline float hash_value(const double *value, size_t components) {
    return value != NULL ? (float)(value[0] + 3 * value[1] + 9 * value[components - 1]) : 0;
}

static inline float hash_corner(const mwi_polygons *in, size_t face, size_t corner) {
    const mwi_layer *first = in->layers;
    return in->layer_count > 0
               ? hash_value(mwi_layer_value(first, in, face, corner), first->components)
               : 0;
}

typedef MWI_LIST(link) links;

static bool has_only_corner_indices(const mwi_polygons *in) {
    bool all = true;
    for (size_t i = 0; i < in->layer_count; i++) {
        const mwi_layer *layer = &in->layers[i];
        all &= layer->scope == MWI_PER_CORNER && layer->indices != NULL &&
               layer->index_count >= in->face_starts[in->face_count];
    }
    return all;
}

/* On a smooth surface most corners repeat the indices of the previous corner at their point, so
 * their values need not be compared. */
static inline bool same_indices(const mwi_polygons *in, const link *known, size_t face,
                                size_t corner) {
    for (size_t i = 0; i < in->layer_count; i++) {
        if (in->layers[i].indices[corner] != in->layers[i].indices[known->corner]) {
            return false;
        }
    }
    return !isnan(known->hash) && plan_of(in, face) == plan_of(in, known->face);
}

static inline bool add_link(mwi_job *job, links *known, uint32_t *head, link added) {
    if (known->count == known->capacity && !MWI_RESERVE(job, known, 1)) {
        return false;
    }
    known->items[known->count] = added;
    *head = (uint32_t)known->count++;
    return true;
}

static inline bool match_corner(mwi_job *job, const builder *work, links *known, uint32_t face,
                                uint32_t corner) {
    uint32_t *head = &work->latest[work->in->corners[corner]];
    uint32_t at = *head;
    if (work->all_indexed && at != MW_NONE &&
        same_indices(work->in, &known->items[at], face, corner)) {
        work->vertices[corner] = known->items[at].corner;
        return true;
    }
    const float hash = hash_corner(work->in, face, corner);
    for (int step = 0; at != MW_NONE && step < MAX_SEARCH_LENGTH; step++) {
        if (known->items[at].hash == hash &&
            same_corner(work->in, &known->items[at], face, corner)) {
            work->vertices[corner] = known->items[at].corner;
            return true;
        }
        at = known->items[at].earlier;
    }
    work->vertices[corner] = corner;
    return add_link(job, known, head, (link){corner, face, *head, hash});
}

/* Whether the faces make one submesh, with a normal stored for each corner and all other layers
 * also by corner. Matching the corners then has no need of their faces. */
static bool has_plain_corners(const mwi_polygons *in) {
    const mwi_layer *first = in->layers;
    if (in->face_groups != NULL || in->layer_count == 0 || first->components != 3 ||
        first->indices != NULL || first->value_count < in->face_starts[in->face_count]) {
        return false;
    }
    uint32_t unfit = 0;
    for (size_t i = 0; i < in->layer_count; i++) {
        unfit |= in->layers[i].scope != MWI_PER_CORNER;
    }
    for (size_t face = 0; face < in->face_count; face++) {
        unfit |= in->face_starts[face + 1] - in->face_starts[face] < 3;
    }
    return unfit == 0;
}

static inline bool same_later_layers(const mwi_polygons *in, size_t one, size_t other) {
    for (const mwi_layer *layer = in->layers + 1; layer < in->layers + in->layer_count; layer++) {
        const bool same_index = layer->indices != NULL && one < layer->index_count &&
                                other < layer->index_count &&
                                layer->indices[one] == layer->indices[other];
        if (!same_index && !same_in_layer(layer, mwi_layer_value(layer, in, 0, one),
                                          mwi_layer_value(layer, in, 0, other))) {
            return false;
        }
    }
    return true;
}

static bool match_plain_corners(mwi_job *job, const builder *work, links *known, size_t first,
                                size_t count) {
    const mwi_polygons *in = work->in;
    const uint32_t *corners = in->corners;
    const double *normals = in->layers[0].values;
    const size_t end = in->face_starts[in->face_count];
    uint32_t *latest = work->latest;
    uint32_t *vertices = work->vertices;
    for (size_t corner = 0; corner < end; corner++) {
        if (corners[corner] - first >= count) {
            continue;
        }
        __builtin_prefetch(normals + 3 * mwi_min(corner + PREFETCH_DISTANCE, end));
        const double *normal = normals + 3 * corner;
        const float hash = hash_value(normal, 3);
        uint32_t *head = &latest[corners[corner]];
        uint32_t equal = MW_NONE;
        for (uint32_t at = *head, step = 0; at != MW_NONE && step < MAX_SEARCH_LENGTH; step++) {
            const link *other = &known->items[at];
            if (other->hash == hash && same_value(normal, normals + 3 * (size_t)other->corner, 3) &&
                same_later_layers(in, corner, other->corner)) {
                equal = other->corner;
                break;
            }
            at = other->earlier;
        }
        vertices[corner] = equal != MW_NONE ? equal : (uint32_t)corner;
        if (equal == MW_NONE &&
            !add_link(job, known, head, (link){(uint32_t)corner, 0, *head, hash})) {
            return false;
        }
    }
    return true;
}

static bool match_faces(mwi_job *job, const builder *work, links *known, size_t first,
                        size_t count) {
    const mwi_polygons *in = work->in;
    const uint32_t *corners = in->corners;
    bool sound = true;
    for (uint32_t face = 0; sound && face < in->face_count; face++) {
        const uint32_t end = in->face_starts[face + 1];
        for (uint32_t corner = in->face_starts[face]; corner < end; corner++) {
            if (corners[corner] - first < count) {
                sound &= match_corner(job, work, known, face, corner);
            }
        }
    }
    return sound;
}

/* Each shard owns a range of points, so equal corners fall in the same shard, in input order. */
static bool match_shard(mwi_job *job, void *data, size_t shard) {
    const builder *work = data;
    const mwi_polygons *in = work->in;
    const size_t first = in->point_count * shard / work->shard_count;
    const size_t count = in->point_count * (shard + 1) / work->shard_count - first;
    memset(work->latest + first, 0xff, count * sizeof *work->latest);
    links known = {0};
    const bool sound = MWI_RESERVE(job, &known, count + count / 2) &&
                       (has_plain_corners(in) ? match_plain_corners
                                              : match_faces)(job, work, &known, first, count);
    mwi_free(job->ctx, known.items);
    return sound;
}

/* Numbers the vertices of the run that starts at `face`, and returns the run's end. */
static size_t number_run(const builder *work, submesh_plan *plan, size_t face, size_t task_end) {
    const mwi_polygons *in = work->in;
    uint32_t *vertices = work->vertices;
    uint32_t next = (uint32_t)plan->vertex_count;
    size_t index_count = plan->index_count;
    for (; face < task_end && &work->plans[plan_of(in, face)] == plan; face++) {
        const uint32_t start = in->face_starts[face];
        const uint32_t end = in->face_starts[face + 1];
        for (uint32_t corner = start; corner < end; corner++) {
            const uint32_t equal = vertices[corner];
            vertices[corner] = equal == corner ? next++ : vertices[equal];
        }
        index_count += index_count_of(end - start);
    }
    plan->vertex_count = next;
    plan->index_count = index_count;
    return face;
}

static bool number_vertices(mwi_job *job, builder *work) {
    const size_t faces = work->in->face_count;
    for (size_t face = 0; face < faces;) {
        const size_t task = face / FACES_IN_TASK;
        if (face % FACES_IN_TASK == 0) {
            work->first_runs[task] = (uint32_t)work->runs.count;
        }
        submesh_plan *plan = &work->plans[plan_of(work->in, face)];
        const face_run run = {(uint32_t)plan->vertex_count, (uint32_t)plan->index_count};
        if (!MWI_ADD(job, &work->runs, run)) {
            return false;
        }
        face = number_run(work, plan, face, mwi_min((task + 1) * FACES_IN_TASK, faces));
    }
    return true;
}

/* The mesh's streams are the positions and then the layers, in their order. They have no arrays
 * yet. */
static bool make_submesh(mwi_job *job, const mwi_polygons *in, submesh_plan *plan, size_t key) {
    static const mw_topology topologies[KINDS] = {MW_TRIANGLES, MW_LINES, MW_POINTS};
    mwi_submesh *submesh = plan->submesh;
    submesh->group = (uint32_t)(key / KINDS);
    submesh->points = mwi_alloc(job, plan->vertex_count, sizeof *submesh->points);
    mw_mesh *mesh = submesh->mesh =
        mwi_mesh_create(job, topologies[key % KINDS], plan->vertex_count);
    if (mesh == NULL || plan->index_count > job->ctx->opts.max_elements) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "a mesh has %zu indices, which passes the limit" MWI_32_BIT_NOTE,
                        plan->index_count);
    }
    mesh->indices = mwi_array_create(job, MW_U32, 1, plan->index_count);
    plan->indices = mesh->indices != NULL ? mwi_array_data(mesh->indices) : NULL;
    plan->origins = mwi_alloc(job, plan->vertex_count, sizeof *plan->origins);
    for (size_t i = 0; i <= in->layer_count; i++) {
        const mw_attribute attribute = i > 0 ? in->layers[i - 1].attribute : MW_POSITION;
        const mwi_stream stream = {attribute, mw_mesh_attribute_count(mesh, attribute), NULL};
        MWI_ADD(job, &mesh->streams, stream);
    }
    return mwi_ok(job);
}

static bool make_submeshes(mwi_job *job, const builder *work, mwi_submeshes *submeshes) {
    const size_t keys = KINDS * work->in->group_count;
    size_t used = 0;
    for (size_t key = 0; key < keys; key++) {
        used += work->plans[key].index_count > 0;
    }
    mwi_submesh *next = MWI_EXTEND(job, submeshes, used);
    for (size_t key = 0; key < keys && mwi_ok(job); key++) {
        if (work->plans[key].index_count > 0) {
            work->plans[key].submesh = next++;
            make_submesh(job, work->in, &work->plans[key], key);
        }
    }
    return mwi_ok(job);
}

static inline mwi_vec3 finish_normal(const builder *work, mwi_vec3 normal, size_t face) {
    const mwi_polygons *in = work->in;
    if (mwi_dot(normal, normal) == 0) {
        const uint32_t start = in->face_starts[face];
        normal =
            mwi_polygon_normal(in->points, in->corners + start, in->face_starts[face + 1] - start);
    }
    return mwi_unit_or(mwi_matrix_vector(&work->for_normals, normal), (mwi_vec3){0, 1, 0});
}

typedef struct stream_writer {
    const builder *work;
    const submesh_plan *plan;
    const mwi_layer *layer;
    double *out;
} stream_writer;

static void write_positions(const stream_writer *writer, size_t begin, size_t end) {
    const mwi_matrix matrix = writer->work->in->matrix;
    const double *values = writer->work->in->points;
    const uint32_t *points = writer->plan->submesh->points;
    for (size_t i = begin; i < end; i++) {
        mwi_vec3_store(writer->out + 3 * i,
                       mwi_matrix_point(&matrix, mwi_vec3_at(values, points[i])));
    }
}

static void write_layer(const stream_writer *writer, size_t begin, size_t end) {
    static const double white[4] = {1, 1, 1, 1};
    static const double zeros[4] = {0};
    const builder *work = writer->work;
    const mwi_layer layer = *writer->layer;
    const double *missing = layer.attribute == MW_COLOR ? white : zeros;
    for (size_t i = begin; i < end; i++) {
        const origin ahead = writer->plan->origins[mwi_min(i + PREFETCH_VERTICES, end - 1)];
        __builtin_prefetch(mwi_layer_value(&layer, work->in, ahead.face, ahead.corner));
        const origin from = writer->plan->origins[i];
        const double *value = mwi_layer_value(&layer, work->in, from.face, from.corner);
        value = value != NULL && mwi_all_finite(value, layer.components) ? value : missing;
        double *out = writer->out + i * layer.components;
        if (layer.attribute == MW_NORMAL) {
            mwi_vec3_store(out, finish_normal(work, mwi_vec3_load(value), from.face));
        } else if (layer.attribute == MW_UV) {
            out[0] = value[0];
            out[1] = work->in->v_up ? 1 - value[1] : value[1];
        } else if (layer.attribute == MW_TANGENT) {
            const mwi_vec3 tangent = mwi_matrix_vector(&work->in->matrix, mwi_vec3_load(value));
            mwi_vec3_store(out, mwi_unit(tangent));
            out[3] = (value[3] < 0) != work->mirrored ? -1 : 1;
        } else {
            memcpy(out, value, layer.components * sizeof *out);
        }
    }
}

static void write_vertex_range(void *data, size_t begin, size_t end) {
    const stream_writer *writer = data;
    (writer->layer != NULL ? write_layer : write_positions)(writer, begin, end);
}

static bool write_stream(mwi_job *job, const builder *work, size_t stream) {
    const mwi_polygons *in = work->in;
    const mwi_layer *layer = stream > 0 ? &in->layers[stream - 1] : NULL;
    for (size_t key = 0; key < KINDS * in->group_count; key++) {
        const submesh_plan *plan = &work->plans[key];
        if (plan->submesh == NULL) {
            continue;
        }
        mw_array *array = plan->submesh->mesh->streams.items[stream].array = mwi_array_create(
            job, MW_F64, layer != NULL ? layer->components : 3, plan->vertex_count);
        if (array == NULL) {
            return false;
        }
        stream_writer writer = {work, plan, layer, mwi_array_data(array)};
        mwi_parallel_for(job->ctx, plan->vertex_count, VERTICES_IN_RANGE, write_vertex_range,
                         &writer);
    }
    if (layer != NULL && in->release_layer != NULL) {
        in->release_layer(in->user, layer);
    }
    return true;
}

/* The vertices that a face creates are numbered upwards from `next`. Returns the one after. */
static inline uint32_t note_origins(const builder *work, const submesh_plan *plan, size_t face,
                                    uint32_t next) {
    const uint32_t end = work->in->face_starts[face + 1];
    for (uint32_t corner = work->in->face_starts[face]; corner < end; corner++) {
        if (work->vertices[corner] == next) {
            plan->origins[next] = (origin){(uint32_t)face, corner};
            plan->submesh->points[next++] = work->in->corners[corner];
        }
    }
    return next;
}

static inline bool write_indices(mwi_job *job, const builder *work, size_t face,
                                 mwi_triangulation_scratch *scratch, uint32_t *out) {
    const mwi_polygons *in = work->in;
    const size_t start = in->face_starts[face];
    const size_t size = in->face_starts[face + 1] - start;
    const uint32_t *vertices = work->vertices + start;
    if (size == 3) {
        out[0] = vertices[0];
        out[1] = vertices[work->mirrored ? 2 : 1];
        out[2] = vertices[work->mirrored ? 1 : 2];
        return true;
    }
    if (size < 3) {
        memcpy(out, vertices, size * sizeof *out);
        return true;
    }
    if (!mwi_triangulate(job, scratch, in->points, in->corners + start, size, out)) {
        return false;
    }
    for (size_t i = 2; i < size; i++, out += 3) {
        const uint32_t second = vertices[out[work->mirrored ? 2 : 1]];
        const uint32_t third = vertices[out[work->mirrored ? 1 : 2]];
        out[0] = vertices[out[0]];
        out[1] = second;
        out[2] = third;
    }
    return true;
}

static bool write_faces(mwi_job *job, void *data, size_t task) {
    const builder *work = data;
    const size_t first = task * FACES_IN_TASK;
    const size_t end = mwi_min(first + FACES_IN_TASK, work->in->face_count);
    mwi_triangulation_scratch scratch = {0};
    const face_run *run = work->runs.items + work->first_runs[task];
    const submesh_plan *plan = NULL;
    uint32_t vertex = 0;
    size_t index = 0;
    bool sound = true;
    for (size_t face = first; sound && face < end; face++) {
        if (face == first || plan != &work->plans[plan_of(work->in, face)]) {
            plan = &work->plans[plan_of(work->in, face)];
            vertex = run->first_vertex;
            index = run->first_index;
            run++;
        }
        vertex = note_origins(work, plan, face, vertex);
        sound = write_indices(job, work, face, &scratch, plan->indices + index);
        index += index_count_of(work->in->face_starts[face + 1] - work->in->face_starts[face]);
    }
    mwi_free(job->ctx, scratch.items);
    return sound;
}

mw_index mwi_polygons_find_bad_point(const mw_context *ctx, const mwi_polygons *polygons) {
    const mw_view points = mw_view_make(polygons->points, MW_F64, 3, polygons->point_count);
    const size_t suspects =
        mwi_view_measure(ctx, &points).finite ? 0 : polygons->face_starts[polygons->face_count];
    for (size_t i = 0; i < suspects; i++) {
        if (!mwi_all_finite(polygons->points + 3 * (size_t)polygons->corners[i], 3)) {
            return polygons->corners[i];
        }
    }
    return MW_NONE;
}

bool mwi_polygons_build(mwi_job *job, const mwi_polygons *polygons, mwi_submeshes *submeshes) {
    const size_t faces = polygons->face_count;
    const size_t tasks = (faces + FACES_IN_TASK - 1) / FACES_IN_TASK;
    builder work = {
        .in = polygons,
        .for_normals = mwi_matrix_for_normals(&polygons->matrix),
        .mirrored = mwi_matrix_determinant(&polygons->matrix) < 0,
        .all_indexed = has_only_corner_indices(polygons),
        .shard_count = mwi_min(mwi_min(job->ctx->opts.threads, tasks), 16),
        .latest = mwi_alloc(job, polygons->point_count, sizeof(uint32_t)),
        .vertices = mwi_alloc(job, polygons->face_starts[faces], sizeof(uint32_t)),
        .first_runs = mwi_alloc(job, tasks, sizeof(uint32_t)),
        .plans = mwi_alloc_zeroed(job, KINDS * polygons->group_count, sizeof(submesh_plan)),
    };
    if (work.plans != NULL && mwi_parallel_tasks(job, NULL, work.shard_count, match_shard, &work) &&
        number_vertices(job, &work) && make_submeshes(job, &work, submeshes)) {
        mwi_parallel_tasks(job, NULL, tasks, write_faces, &work);
    }
    void *const blocks[] = {work.latest, work.vertices, work.runs.items, work.first_runs};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }

    /* The positions come last, so that they can take the memory of any layer. */
    for (size_t left = polygons->layer_count + 1; work.plans != NULL && left > 0 && mwi_ok(job);
         left--) {
        write_stream(job, &work, left - 1);
    }
    for (size_t key = 0; work.plans != NULL && key < KINDS * polygons->group_count; key++) {
        mwi_free(job->ctx, work.plans[key].origins);
    }
    mwi_free(job->ctx, work.plans);
    return mwi_ok(job);
}

void mwi_submeshes_free(const mw_context *ctx, mwi_submeshes *submeshes) {
    for (size_t i = 0; i < submeshes->count; i++) {
        mw_mesh_release(submeshes->items[i].mesh);
        mwi_free(ctx, submeshes->items[i].points);
    }
    mwi_free(ctx, submeshes->items);
    *submeshes = (mwi_submeshes){0};
}
