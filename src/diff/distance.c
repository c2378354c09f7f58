/* The Hausdorff and mean distances between two surfaces, by sampling, as in Cignoni, Rocchini and
 * Scopigno, "Metro: Measuring Error on Simplified Surfaces" (1998). */
#include "base/threads.h"
#include "diff/comparison.h"

enum {
    STORED_SAMPLES = 50000, /* within faces */
    CLIP_SAMPLES = 1000,
    BLOCK = 1024,
    MAX_DIVISIONS = 128, /* of a triangle's side */
    LINE_SAMPLES = 256   /* along the model's diagonal */
};

/* The side of a negligible face, relative to the diagonal. Rounding may collapse a stray face this
 * small, however far it lies from the rest, and nobody sees it go. */
#define NEGLIGIBLE_SIZE 0.0005

typedef struct tally {
    double largest;
    size_t triangle; /* that has the largest */
    double sum;
    double area;
    double area_beyond; /* of the triangles that exceed the tolerance */
    bool is_beyond;     /* the current one does */
} tally;

typedef struct sampling {
    const mwi_world_mesh *from;
    const mwi_world_mesh *to;
    double width; /* of lines and points */
    double tolerance;
    double sample_area;
    double certain_area;   /* a smaller face is sampled by chance, in proportion to its area */
    const uint32_t *hints; /* for each vertex, a triangle that may be near; or NULL */
    size_t hint_count;
    uint32_t *owners; /* the first triangle of each vertex, which measures it */
    uint32_t *nearest;
    tally *blocks;
} sampling;

static double take_sample(const sampling *s, tally *sum, size_t triangle, mwi_vec3 p,
                          uint32_t *found) {
    mwi_nearest nearest;
    const mw_index other = mwi_bvh_nearest(&s->to->bvh, p, &nearest);
    const double distance = sqrt(nearest.squared_distance);
    if (distance > sum->largest) {
        sum->largest = distance;
        sum->triangle = triangle;
    }
    sum->is_beyond |= distance > s->tolerance;
    if (found != NULL) {
        *found = other;
    }
    return distance;
}

static size_t divisions(double wanted) {
    return wanted > 1 ? (size_t)mwi_lesser(ceil(wanted), MAX_DIVISIONS) : 1;
}

static double mean_on_line(const sampling *s, tally *sum, size_t triangle, const mwi_vec3 ends[3]) {
    const mwi_vec3 along = mwi_sub(ends[1], ends[0]);
    const size_t count = divisions(mwi_length(along) / s->width);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        const double share = ((double)i + 0.5) / (double)count;
        total += take_sample(s, sum, triangle, mwi_add_scaled(ends[0], along, share), NULL);
    }
    return total / (double)count;
}

/* The samples are the centroids of n² equal triangles. Those beyond the long side of a square grid
 * are folded back, and become the ones that point the other way. */
static double mean_on_face(const sampling *s, tally *sum, size_t triangle,
                           const mwi_vec3 corners[3], double area) {
    const size_t n = divisions(sqrt(area / s->sample_area));
    double total = 0;
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < n; k++) {
            const double u = ((double)i + 1.0 / 3) / (double)n;
            const double v = ((double)k + 1.0 / 3) / (double)n;
            const double weights[3] = {0, i + k < n ? u : 1 - u, i + k < n ? v : 1 - v};
            total += take_sample(s, sum, triangle, mwi_barycentric_point(corners, weights), NULL);
        }
    }
    return total / (double)(n * n);
}

/* Vertices count only for the largest distance, so a hint that is near enough saves the search. */
static void sample_vertex(const sampling *s, tally *sum, size_t triangle, uint32_t vertex) {
    const mwi_vec3 p = mwi_vec3_at(s->from->positions.items, vertex);
    if (vertex < s->hint_count && s->hints[vertex] < mwi_world_triangle_count(s->to)) {
        mwi_vec3 corners[3];
        mwi_world_triangle(s->to, s->hints[vertex], corners);
        const double enough = mwi_lesser(sum->largest, s->tolerance);
        if (mwi_triangle_nearest(corners, p).squared_distance <= enough * enough) {
            return;
        }
    }
    take_sample(s, sum, triangle, p, s->nearest != NULL ? &s->nearest[vertex] : NULL);
}

static void sample_triangle(const sampling *s, tally *sum, size_t triangle) {
    const uint32_t *vertices = s->from->corners.items + 3 * triangle;
    const double area = mwi_world_triangle_area(s->from, triangle, s->width);
    if (area == 0 || mwi_world_triangle_is_shared(s->from, s->to, triangle)) {
        sum->area += area;
        return;
    }
    sum->is_beyond = false;
    for (size_t i = 0; i < 3; i++) {
        if (s->owners[vertices[i]] == triangle && (i == 0 || vertices[i] != vertices[i - 1])) {
            sample_vertex(s, sum, triangle, vertices[i]);
        }
    }
    const double chance = (double)(mwi_hash_mix(1, triangle) >> 11) * 0x1p-53;
    if (area > chance * s->certain_area) {
        mwi_vec3 corners[3];
        mwi_world_triangle(s->from, triangle, corners);
        const double weight = mwi_greater(area, s->certain_area);
        sum->area += weight;
        sum->sum +=
            weight * (vertices[1] == vertices[2] ? mean_on_line(s, sum, triangle, corners)
                                                 : mean_on_face(s, sum, triangle, corners, area));
    }
    sum->area_beyond += sum->is_beyond ? area : 0;
}

static void sample_blocks(void *data, size_t begin, size_t end) {
    const sampling *s = data;
    const size_t count = mwi_world_triangle_count(s->from);
    for (size_t block = begin; block < end; block++) {
        tally sum = {0};
        for (size_t i = block * BLOCK; i < mwi_min(count, (block + 1) * BLOCK); i++) {
            sample_triangle(s, &sum, i);
        }
        s->blocks[block] = sum;
    }
}

static void find_owners(const mwi_world_mesh *mesh, uint32_t *owners) {
    for (size_t i = mwi_world_triangle_count(mesh); i-- > 0;) {
        const uint32_t *vertices = mesh->corners.items + 3 * i;
        if (!mwi_world_triangle_is_collapsed(mesh, i)) {
            owners[vertices[0]] = owners[vertices[1]] = owners[vertices[2]] = (uint32_t)i;
        }
    }
}

static mw_surface_distance sum_blocks(const sampling *s, size_t count, double *area_beyond) {
    tally all = {0};
    for (const tally *block = s->blocks; block < s->blocks + count; block++) {
        all.triangle = block->largest > all.largest ? block->triangle : all.triangle;
        all.largest = mwi_greater(all.largest, block->largest);
        all.sum += block->sum;
        all.area += block->area;
        *area_beyond += block->area_beyond;
    }
    const mw_index node =
        all.largest > 0 ? mwi_world_part_of(s->from, all.triangle)->node : MW_NONE;
    return (mw_surface_distance){all.largest, all.area > 0 ? all.sum / all.area : all.largest,
                                 mw_scene_name(s->from->scene, MW_NODES, node)};
}

static bool measure_one_way(mwi_job *job, sampling s, size_t samples, mw_surface_distance *out,
                            double *area_beyond) {
    const size_t count = mwi_world_triangle_count(s.from);
    for (size_t i = 0; i < count; i++) {
        s.sample_area += mwi_world_triangle_area(s.from, i, s.width) / (double)samples;
    }
    if (s.sample_area > 0 && s.to->corners.count == 0) {
        *out = (mw_surface_distance){HUGE_VAL, HUGE_VAL, NULL};
        *area_beyond = HUGE_VAL;
        return true;
    }
    s.certain_area = mwi_lesser(s.certain_area, s.sample_area);
    const size_t block_count = (count + BLOCK - 1) / BLOCK;
    s.owners = mwi_alloc(job, mwi_world_vertex_count(s.from), sizeof *s.owners);
    s.blocks = mwi_alloc(job, block_count, sizeof *s.blocks);
    if (mwi_ok(job)) {
        find_owners(s.from, s.owners);
        mwi_parallel_for(job->ctx, block_count, 1, sample_blocks, &s);
        *out = sum_blocks(&s, block_count, area_beyond);
    }
    mwi_free(job->ctx, s.owners);
    mwi_free(job->ctx, s.blocks);
    return mwi_ok(job);
}

bool mwi_diff_measure(mwi_job *job, const mwi_diff *diff, mwi_world_mesh meshes[2],
                      mw_pose_distance *out) {
    const bool equal = mwi_world_meshes_equal(&meshes[0], &meshes[1]);
    const bool is_stored = meshes == diff->stored;
    double area_beyond = 0;
    for (size_t side = 0; side < 2 && mwi_ok(job); side++) {
        sampling s = {&meshes[side], &meshes[!side], diff->diagonal / LINE_SAMPLES, diff->tolerance,
                      .certain_area = HUGE_VAL};
        if (is_stored) {
            /* A face larger than the tolerance squared is always sampled. */
            s.certain_area = diff->tolerance * diff->tolerance;
            s.nearest = diff->nearest[side];
            find_owners(s.from, s.nearest); /* which is right where a triangle is shared */
        } else {
            s.hints = diff->nearest[side];
            s.hint_count = mwi_world_vertex_count(&diff->stored[side]);
        }
        if (!equal && mwi_world_mesh_index(job, &meshes[!side])) {
            measure_one_way(job, s, is_stored ? STORED_SAMPLES : CLIP_SAMPLES,
                            side == 0 ? &out->a_to_b : &out->b_to_a, &area_beyond);
        }
    }
    const double negligible = mwi_lesser(NEGLIGIBLE_SIZE * diff->diagonal, diff->tolerance / 4);
    out->differs = area_beyond > negligible * negligible;
    return mwi_ok(job);
}
