/* Building the simplified meshes. Each surviving vertex resamples its attributes at the nearest
 * point of the source, which is found by a walk that starts at its original vertex and crosses no
 * seam. */
#include "base/threads.h"
#include "math/triangle.h"
#include "mesh/influences.h"
#include "mesh/simplify/simplifier.h"

/* Which seams a walk may cross. Skins and morphs are sampled once for the whole point, so that a
 * seam does not open in a pose. */
typedef enum mwi_walk_level {
    MWI_POINT_LEVEL,
    MWI_CHART_LEVEL,
    MWI_WEDGE_LEVEL,
    MWI_WALK_LEVEL_COUNT
} mwi_walk_level;

/* A place in a triangle of the patch's surface. */
typedef struct mwi_source_place {
    uint32_t vertices[3];
    double weights[3];
} mwi_source_place;

typedef struct mwi_survivor {
    uint32_t wedge;
    uint32_t point;
    mwi_source_place samples[MWI_WALK_LEVEL_COUNT];
} mwi_survivor;

typedef struct mwi_finishing {
    const mwi_simplifier *s;
    const mwi_patch *patch;
    uint32_t *numbers; /* the survivors before each vertex of the surface, and their total */
    mwi_survivor *survivors;
    uint32_t *order; /* each survivor's first corner: in this order, walks share the cache */
    bool moves;      /* it has a skin or morphs */
} mwi_finishing;

enum {
    BATCH = 8,
    LONGEST_WALK = 64,
    WIDEST_FAN = 256 /* no more of a point's faces are looked at */
};

typedef struct walk {
    const mwi_finishing *work;
    mwi_walk_level level;
    mwi_vec3 target;
    uint32_t wedges[3]; /* of the nearest triangle so far */
    mwi_nearest nearest;
} walk;

static bool may_enter(const walk *w, uint32_t from, uint32_t wedge) {
    const uint32_t *charts = w->work->s->original.charts;
    return w->level == MWI_POINT_LEVEL || wedge == from ||
           (w->level == MWI_CHART_LEVEL && charts[wedge] == charts[from]);
}

/* The faces are read before any is measured, so that their cache misses overlap. */
static void look_at(walk *w, uint32_t from, const uint32_t *corners, size_t count) {
    const mwi_original *original = &w->work->s->original;
    const double *positions = w->work->patch->surface.positions;
    mwi_vec3 faces[BATCH][3];
    for (size_t i = 0; i < count; i++) {
        const uint32_t *wedges = original->corner_wedges + (size_t)(corners[i] / 3) * 3;
        for (size_t k = 0; k < 3; k++) {
            faces[i][k] = mwi_vec3_at(positions, original->vertices[wedges[k]]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (may_enter(w, from, original->corner_wedges[corners[i]])) {
            const mwi_nearest found = mwi_triangle_nearest(faces[i], w->target);
            if (found.squared_distance < w->nearest.squared_distance) {
                w->nearest = found;
                memcpy(w->wedges, original->corner_wedges + (size_t)(corners[i] / 3) * 3,
                       sizeof w->wedges);
            }
        }
    }
}

static void look_around(walk *w, uint32_t from) {
    const mwi_original *original = &w->work->s->original;
    const uint32_t *starts = original->fans.starts + original->points[from];
    const size_t end = mwi_min(starts[1], (size_t)starts[0] + WIDEST_FAN);
    for (size_t i = starts[0]; i < end; i += BATCH) {
        look_at(w, from, original->fans.corners + i, mwi_min(BATCH, end - i));
    }
}

/* A nearest point that is inside its triangle is a local minimum of the distance. */
static bool has_arrived(const walk *w) {
    const double *weights = w->nearest.weights;
    return w->nearest.squared_distance == 0 || (weights[0] > 0 && weights[1] > 0 && weights[2] > 0);
}

static uint32_t heaviest_wedge(const walk *w) {
    const double *weights = w->nearest.weights;
    const size_t second = weights[2] > weights[1] ? 2 : 1;
    return w->wedges[weights[second] > weights[0] ? second : 0];
}

static mwi_source_place find_sample(const mwi_finishing *work, mwi_walk_level at, uint32_t start,
                                    mwi_vec3 target) {
    const uint32_t *vertices = work->s->original.vertices;
    const mwi_vec3 gap =
        mwi_sub(target, mwi_vec3_at(work->patch->surface.positions, vertices[start]));
    walk w = {work, at, target, {start, start, start}, {{1, 0, 0}, mwi_dot(gap, gap)}};
    uint32_t visited = MW_NONE;
    for (int step = 0; step < LONGEST_WALK && !has_arrived(&w); step++) {
        if (heaviest_wedge(&w) == visited) {
            break;
        }
        visited = heaviest_wedge(&w);
        look_around(&w, visited);
    }
    mwi_source_place found;
    for (size_t k = 0; k < 3; k++) {
        found.vertices[k] = vertices[w.wedges[k]];
        found.weights[k] = w.nearest.weights[k];
    }
    return found;
}

/* A point that has triangles had some at the start, and any of their wedges will do. */
static uint32_t a_wedge_of(const mwi_simplifier *s, uint32_t point) {
    const mwi_original *original = &s->original;
    point = s->source_points != NULL ? s->source_points[point] : point;
    return original->corner_wedges[original->fans.corners[original->fans.starts[point]]];
}

static void sample_range(void *data, size_t begin, size_t end) {
    const mwi_finishing *work = data;
    for (size_t i = begin; i < end; i++) {
        const uint32_t wedge = work->s->corner_wedges[work->order[i]];
        mwi_survivor *each = &work->survivors[work->numbers[work->s->original.vertices[wedge]]];
        each->wedge = wedge;
        each->point = work->s->corner_points[work->order[i]];
        const mwi_vec3 position = work->s->positions[each->point];
        mwi_source_place *samples = each->samples;
        samples[MWI_CHART_LEVEL] = find_sample(work, MWI_CHART_LEVEL, each->wedge, position);
        samples[MWI_WEDGE_LEVEL] = work->patch->has_hard_edges
                                       ? find_sample(work, MWI_WEDGE_LEVEL, each->wedge, position)
                                       : samples[MWI_CHART_LEVEL];
        samples[MWI_POINT_LEVEL] =
            work->moves
                ? find_sample(work, MWI_POINT_LEVEL, a_wedge_of(work->s, each->point), position)
                : samples[MWI_CHART_LEVEL];
    }
}

/* Fills in `numbers`, `order` and `survivors`, which the caller frees either way. Survivors are in
 * the order of the source's vertices, so those of one mesh are together. */
static bool find_survivors(mwi_job *job, mwi_finishing *work) {
    const mwi_simplifier *s = work->s;
    const mwi_patch *patch = work->patch;
    const size_t first = 3 * patch->first_triangle;
    const size_t end = first + 3 * patch->triangle_count;
    work->numbers = mwi_alloc_zeroed(job, patch->surface.vertex_count + 1, sizeof(uint32_t));
    work->order = mwi_alloc(job, end - first + 1, sizeof *work->order);
    if (work->numbers == NULL || work->order == NULL) {
        return false;
    }
    size_t count = 0;
    for (size_t corner = first; corner < end; corner++) {
        uint32_t *seen = &work->numbers[s->original.vertices[s->corner_wedges[corner]] + 1];
        work->order[count] = (uint32_t)corner;
        count += *seen == 0;
        *seen = 1;
    }
    for (size_t vertex = 0; vertex < patch->surface.vertex_count; vertex++) {
        work->numbers[vertex + 1] += work->numbers[vertex];
    }
    work->survivors = mwi_alloc(job, count, sizeof *work->survivors);
    if (work->survivors == NULL) {
        return false;
    }
    mwi_parallel_for(job->ctx, count, MWI_VERTEX_GRAIN / 4, sample_range, work);
    return true;
}

/* The mesh that is being made, and one of its streams. */
typedef struct blending {
    const mwi_surface *surface;
    const mwi_survivor *survivors;
    size_t target; /* from 1, or 0 for the mesh's own streams */
    const mwi_stream *stream;
    double *out;
} blending;

/* A sample for the point may lie in another mesh. What that lacks counts as zeros. */
static const mw_array *source_array(const blending *b, size_t mesh_index) {
    const mw_mesh *mesh = b->surface->meshes[mesh_index];
    if (b->target > mesh->targets.count) {
        return NULL;
    }
    const mwi_streams *streams =
        b->target > 0 ? &mesh->targets.items[b->target - 1] : &mesh->streams;
    return mwi_streams_find(streams, b->stream->attribute, b->stream->set);
}

static mwi_walk_level level_for(mwi_trait trait) {
    if (trait == MWI_TRAIT_MOTION) {
        return MWI_POINT_LEVEL;
    }
    return trait == MWI_TRAIT_SHADING ? MWI_WEDGE_LEVEL : MWI_CHART_LEVEL;
}

static void blend_range(void *data, size_t begin, size_t end) {
    const blending *b = data;
    const mwi_walk_level at = level_for(mwi_trait_of(b->stream->attribute));
    const size_t width = b->stream->array->view.components;
    memset(b->out + begin * width, 0, (end - begin) * width * sizeof *b->out);
    for (size_t i = begin; i < end; i++) {
        const mwi_source_place *place = &b->survivors[i].samples[at];
        const size_t mesh = mwi_surface_mesh_of(b->surface, place->vertices[0]);
        const mw_array *from = source_array(b, mesh);
        for (size_t k = 0; from != NULL && k < 3; k++) {
            mwi_view_add_scaled(from->ctx, &from->view,
                                place->vertices[k] - b->surface->first_vertices[mesh], 1,
                                place->weights[k], b->out + i * width, width);
        }
    }
}

/* Custom values may be IDs, which cannot be blended. Skin weights are blended separately. */
static void blend_streams(mwi_job *job, blending *b, const mwi_streams *streams) {
    for (size_t i = 0; i < streams->count && mwi_ok(job); i++) {
        mwi_stream *stream = &streams->items[i];
        const mw_view shape = stream->array->view;
        if (stream->attribute > MW_COLOR || (b->target == 0 && stream->attribute == MW_POSITION)) {
            continue;
        }
        mwi_array_replace(&stream->array,
                          mwi_array_create(job, MW_F64, shape.components, shape.count));
        if (stream->array != NULL) {
            b->stream = stream;
            b->out = mwi_array_data(stream->array);
            mwi_parallel_for(job->ctx, shape.count, MWI_VERTEX_GRAIN, blend_range, b);
        }
    }
}

static size_t blend_influences(const void *data, size_t vertex, mwi_influence *out) {
    const blending *b = data;
    const mwi_source_place *place = &b->survivors[vertex].samples[MWI_POINT_LEVEL];
    const size_t index = mwi_surface_mesh_of(b->surface, place->vertices[0]);
    const mw_mesh *mesh = b->surface->meshes[index];
    mwi_influence *own = out + 3 * mwi_influence_slots(mesh);
    size_t count = 0;
    for (size_t k = 0; k < 3; k++) {
        const size_t own_count =
            mwi_influences_read(mesh, place->vertices[k] - b->surface->first_vertices[index], own);
        for (size_t i = 0; i < own_count; i++) {
            own[i].weight *= place->weights[k];
            count = mwi_influences_insert(out, count, own[i]);
        }
    }
    return count;
}

static void blend_skin(mwi_job *job, const blending *b, size_t slots, mw_mesh *mesh) {
    const mwi_influence_source source = {blend_influences, b, 4 * slots};
    const mwi_influence_rules rules = {mwi_influence_slots(mesh), UINT16_MAX + 1, MW_NONE};
    mwi_influence_changes changes = {0};
    if (mwi_influence_slots(mesh) > 0 && mwi_ok(job)) {
        mwi_influences_write(job, mesh, &source, &rules, &changes);
    }
}

/* Interpolated normals and tangents must be made orthonormal again. */
static void straighten_directions(const mw_mesh *mesh) {
    mw_array *normals = mwi_mesh_array(mesh, MW_NORMAL, 0);
    mw_array *tangents = mwi_mesh_array(mesh, MW_TANGENT, 0);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        mwi_vec3 normal = {0, 0, 0};
        if (normals != NULL) {
            double *stored = (double *)mwi_array_data(normals) + 3 * i;
            normal = mwi_unit_or(mwi_vec3_load(stored), (mwi_vec3){0, 1, 0});
            mwi_vec3_store(stored, normal);
        }
        if (tangents != NULL) {
            double *stored = (double *)mwi_array_data(tangents) + 4 * i;
            const mwi_vec3 tangent = mwi_vec3_load(stored);
            const mwi_vec3 across = mwi_sub(tangent, mwi_scale(normal, mwi_dot(normal, tangent)));
            mwi_vec3_store(stored, mwi_unit_or(across, mwi_perpendicular(normal)));
            stored[3] = stored[3] < 0 ? -1 : 1;
        }
    }
}

static mw_mesh *make_vertices(mwi_job *job, const mwi_finishing *work, size_t index) {
    const mwi_surface *surface = &work->patch->surface;
    const uint32_t first_vertex = surface->first_vertices[index];
    const uint32_t first = work->numbers[first_vertex];
    const size_t count = work->numbers[first_vertex + surface->meshes[index]->vertex_count] - first;
    blending b = {.surface = surface, .survivors = work->survivors + first};
    uint32_t *ancestors = mwi_alloc(job, count, sizeof *ancestors);
    mw_array *positions = mwi_array_create(job, MW_F64, 3, count);
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        ancestors[i] = work->s->original.vertices[b.survivors[i].wedge] - first_vertex;
        mwi_vec3_store((double *)mwi_array_data(positions) + 3 * i,
                       work->s->positions[b.survivors[i].point]);
    }
    mw_mesh *mesh =
        mwi_ok(job) ? mwi_mesh_select(job, surface->meshes[index], ancestors, count) : NULL;
    mwi_free(job->ctx, ancestors);
    if (mesh == NULL) {
        mwi_array_release(positions);
        return NULL;
    }
    mwi_streams_put(job, &mesh->streams, MW_POSITION, 0, positions);
    blend_streams(job, &b, &mesh->streams);
    for (b.target = 1; b.target <= mesh->targets.count; b.target++) {
        blend_streams(job, &b, &mesh->targets.items[b.target - 1]);
    }
    blend_skin(job, &b, work->patch->slots, mesh);
    if (mwi_ok(job)) {
        straighten_directions(mesh);
    }
    return mesh;
}

static void shade_flat(mwi_job *job, const mw_mesh *source, mw_mesh **mesh) {
    const mw_normal_opts normals = {.size = sizeof normals, .mode = MW_NORMALS_FLAT};
    const mw_tangent_opts tangents = {sizeof tangents, MW_TANGENTS_PER_VERTEX,
                                      mw_mesh_tangent_uv_set(source)};
    const mw_weld_opts weld = {.size = sizeof weld};
    if (mwi_compute_normals(job, mesh, 1, &normals) &&
        (mwi_mesh_array(source, MW_TANGENT, 0) == NULL ||
         mwi_compute_tangents(job, mesh, 1, &tangents))) {
        mwi_weld_meshes(job, mesh, 1, &weld);
    }
}

static void replace_mesh(mwi_job *job, const mwi_finishing *work, size_t index,
                         const mwi_fans *by_mesh) {
    const mwi_simplifier *s = work->s;
    const mwi_patch *patch = work->patch;
    const uint32_t *triangles = by_mesh->corners + by_mesh->starts[index];
    const size_t count = by_mesh->starts[index + 1] - by_mesh->starts[index];
    const uint32_t first = work->numbers[patch->surface.first_vertices[index]];
    mw_mesh *mesh = make_vertices(job, work, index);
    if (mesh != NULL && (mesh->indices = mwi_array_create(job, MW_U32, 1, 3 * count)) != NULL) {
        uint32_t *indices = mwi_array_data(mesh->indices);
        for (size_t i = 0; i < 3 * count; i++) {
            const size_t corner = 3 * (patch->first_triangle + triangles[i / 3]) + i % 3;
            indices[i] = work->numbers[s->original.vertices[s->corner_wedges[corner]]] - first;
        }
        mesh->topology = MW_TRIANGLES;
    }
    if (mwi_ok(job) && patch->flat[index]) {
        shade_flat(job, patch->group.meshes[index], &mesh);
    }
    if (mwi_ok(job)) {
        mwi_mesh_replace(&patch->group.meshes[index], mw_mesh_retain(mesh));
    }
    mw_mesh_release(mesh);
}

bool mwi_patch_finish(mwi_job *job, void *simplifier, size_t index) {
    const mwi_simplifier *s = simplifier;
    const mwi_patch *patch = &s->patches[index];
    const mwi_surface *surface = &patch->surface;
    if (patch->triangle_count == surface->triangle_count) {
        return true;
    }
    mwi_finishing work = {.s = s, .patch = patch};
    for (size_t i = 0; i < surface->mesh_count; i++) {
        work.moves |=
            surface->meshes[i]->targets.count + mwi_influence_slots(surface->meshes[i]) > 0;
    }
    uint32_t *owners = mwi_alloc(job, patch->triangle_count, sizeof *owners);
    for (size_t i = 0; owners != NULL && i < patch->triangle_count; i++) {
        const uint32_t wedge = s->corner_wedges[3 * (patch->first_triangle + i)];
        owners[i] = (uint32_t)mwi_surface_mesh_of(surface, s->original.vertices[wedge]);
    }
    mwi_fans by_mesh = {0};
    const bool ready =
        owners != NULL && find_survivors(job, &work) &&
        mwi_fans_create(job, owners, patch->triangle_count, surface->mesh_count, &by_mesh);
    for (size_t i = 0; ready && i < surface->mesh_count && mwi_ok(job); i++) {
        if (surface->first_triangles[i + 1] > surface->first_triangles[i]) {
            replace_mesh(job, &work, i, &by_mesh);
        }
    }
    mwi_fans_free(job->ctx, &by_mesh);
    mwi_free(job->ctx, owners);
    mwi_free(job->ctx, work.numbers);
    mwi_free(job->ctx, work.order);
    mwi_free(job->ctx, work.survivors);
    return mwi_ok(job);
}
