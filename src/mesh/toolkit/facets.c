/* Facets by region growing. A thin triangle's normal is mostly the rounding of its corners, so the
 * widest triangles are the seeds, and each neighbour is allowed the error that its own width
 * explains. Comparing with the seed keeps a finely divided curve from becoming one facet. */
#include "mesh/toolkit/facets.h"

#include "base/sort.h"
#include "math/bounds.h"
#include "mesh/toolkit/half_edges.h"
#include "mesh/toolkit/parts.h"

#include <float.h>

#define ROUNDING 2e-6          /* relative: a float, or the six or seven digits of a text file */
#define MAX_ORIGIN_DISTANCE 16 /* in diagonals; a mesh further out must have more digits */
#define MAX_FACES_AT_EDGE 16

typedef struct facet_builder {
    const mwi_surface *surface;
    mwi_facets *facets;
    mwi_vec3 *normals; /* of the triangles */
    double *widths;    /* each triangle's shortest altitude */
    uint32_t *members; /* of the current facet */
    double error;      /* how far rounding may have moved a vertex */
} facet_builder;

static mwi_vec3 corner_of(const mwi_surface *surface, size_t corner) {
    return mwi_vec3_at(surface->positions, surface->corners[corner]);
}

static void measure_triangles(const facet_builder *work) {
    const mwi_surface *surface = work->surface;
    for (uint32_t i = 0; i < surface->triangle_count; i++) {
        const mwi_vec3 cross = mwi_face_cross(surface->positions, surface->corners + (size_t)3 * i);
        double longest = 0;
        for (uint32_t corner = 3 * i; corner < 3 * i + 3; corner++) {
            const mwi_vec3 side =
                mwi_sub(corner_of(surface, mwi_next_corner(corner)), corner_of(surface, corner));
            longest = mwi_greater(longest, mwi_length(side));
        }
        const double width = mwi_length(cross) / longest;
        work->widths[i] = isnormal(width) ? width : 0;
        work->normals[i] = isnormal(width) ? mwi_unit(cross) : (mwi_vec3){0, 0, 0};
        work->facets->of_triangle[i] = MW_NONE;
    }
}

/* The half-edge whose triangle is most nearly coplanar with that of `corner`. */
static uint32_t flattest(const facet_builder *work, uint32_t corner, mwi_half_edge_range others) {
    uint32_t best = MW_NONE;
    double best_cosine = -2;
    for (size_t i = 0; i < others.count; i++) {
        const uint32_t other = mwi_half_edge_corner(others.items[i]);
        const double cosine = mwi_dot(work->normals[corner / 3], work->normals[other / 3]);
        if (cosine > best_cosine) {
            best = other;
            best_cosine = cosine;
        }
    }
    return best;
}

/* Where solids touch, or faces are back to back, two half-edges are twins if each is the other's
 * best match. */
static void pair_twins(void *data, mwi_half_edge_range along, mwi_half_edge_range back) {
    const facet_builder *work = data;
    for (size_t i = 0; i < along.count && along.count + back.count <= MAX_FACES_AT_EDGE; i++) {
        const uint32_t corner = mwi_half_edge_corner(along.items[i]);
        const uint32_t twin = flattest(work, corner, back);
        if (twin != MW_NONE && flattest(work, twin, along) == corner) {
            work->facets->twins[corner] = twin;
            work->facets->twins[twin] = corner;
        }
    }
}

static bool find_twins(mwi_job *job, facet_builder *work, const uint32_t *leaders) {
    mwi_half_edges outgoing;
    memset(work->facets->twins, 0xff, 3 * work->surface->triangle_count * sizeof(uint32_t));
    if (mwi_half_edges_create(job, work->surface, leaders, &outgoing)) {
        mwi_half_edges_visit(job->ctx, &outgoing, work->surface->vertex_count, pair_twins, work);
    }
    mwi_half_edges_free(job->ctx, &outgoing);
    return mwi_ok(job);
}

static bool is_coplanar(const facet_builder *work, uint32_t seed, uint32_t triangle) {
    const double tilt = mwi_length(mwi_sub(work->normals[triangle], work->normals[seed]));
    return tilt * work->widths[triangle] <= work->error;
}

/* Fills `members`, and returns how many there are. */
static uint32_t grow(const facet_builder *work, uint32_t seed, uint32_t facet) {
    uint32_t *of_triangle = work->facets->of_triangle;
    uint32_t count = 1;
    work->members[0] = seed;
    of_triangle[seed] = facet;
    for (uint32_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 3; k++) {
            const uint32_t twin = work->facets->twins[(size_t)3 * work->members[i] + k];
            if (twin != MW_NONE && of_triangle[twin / 3] == MW_NONE &&
                is_coplanar(work, seed, twin / 3)) {
                of_triangle[twin / 3] = facet;
                work->members[count++] = twin / 3;
            }
        }
    }
    return count;
}

static void add_outer_product(mwi_vec3 rows[3], mwi_vec3 v, double factor) {
    rows[0] = mwi_add_scaled(rows[0], v, factor * v.x);
    rows[1] = mwi_add_scaled(rows[1], v, factor * v.y);
    rows[2] = mwi_add_scaled(rows[2], v, factor * v.z);
}

/* Over a triangle, the mean of p p' is (a a' + b b' + c c' + s s') / 12, where s = a + b + c. */
static mwi_facet measure_facet(const facet_builder *work, uint32_t count) {
    const mwi_surface *surface = work->surface;
    const mwi_vec3 origin = corner_of(surface, (size_t)3 * work->members[0]);
    mwi_facet facet = {.triangle_count = count};
    mwi_vec3 moment = {0, 0, 0};
    double total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const size_t first = (size_t)3 * work->members[i];
        const mwi_vec3 cross = mwi_face_cross(surface->positions, surface->corners + first);
        const double weight = mwi_length(cross);
        mwi_vec3 sum = {0, 0, 0};
        for (size_t k = 0; k < 3; k++) {
            const mwi_vec3 point = mwi_sub(corner_of(surface, first + k), origin);
            add_outer_product(facet.spread, point, weight / 12);
            sum = mwi_add(sum, point);
        }
        add_outer_product(facet.spread, sum, weight / 12);
        facet.normal = mwi_add(facet.normal, cross);
        moment = mwi_add_scaled(moment, sum, weight / 3);
        total += weight;
    }
    if (!isnormal(total)) {
        return (mwi_facet){.triangle_count = count};
    }
    for (size_t k = 0; k < 3; k++) {
        facet.spread[k] = mwi_scale(facet.spread[k], 1 / total);
    }
    add_outer_product(facet.spread, mwi_scale(moment, 1 / total), -1);
    facet.normal = mwi_unit(mwi_scale(facet.normal, 1 / total));
    return facet;
}

static void grow_all(mwi_job *job, const facet_builder *work) {
    const size_t count = work->surface->triangle_count;
    mwi_facets *facets = work->facets;
    uint64_t *order = mwi_alloc(job, count, 2 * sizeof *order);
    if (order == NULL) {
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        order[i] = mwi_keyed(mwi_float_key((float)fmin(work->widths[i], (double)FLT_MAX)), i);
    }
    mwi_sort_keyed(order, order + count, count);
    for (size_t i = count; i-- > 0 && mwi_ok(job);) {
        const uint32_t seed = (uint32_t)order[i];
        mwi_facet *facet =
            facets->of_triangle[seed] == MW_NONE ? MWI_PUSH(job, &facets->list) : NULL;
        if (facet != NULL) {
            *facet = measure_facet(work, grow(work, seed, (uint32_t)facets->list.count - 1));
        }
    }
    mwi_free(job->ctx, order);
}

static double rounding_error(const mw_bounds *bounds) {
    double reach = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        reach = fmax(reach, fmax(fabs(bounds->low[axis]), fabs(bounds->high[axis])));
    }
    return ROUNDING * fmin(reach, MAX_ORIGIN_DISTANCE * mwi_length(mwi_bounds_size(bounds)));
}

bool mwi_facets_create(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                       mwi_facets *facets) {
    const size_t count = surface->triangle_count;
    *facets = (mwi_facets){.of_triangle = mwi_alloc(job, count, sizeof(uint32_t)),
                           .twins = mwi_alloc(job, count, 3 * sizeof(uint32_t))};
    facet_builder work = {.surface = surface,
                          .facets = facets,
                          .normals = mwi_alloc(job, count, sizeof(mwi_vec3)),
                          .widths = mwi_alloc(job, count, sizeof(double)),
                          .members = mwi_alloc(job, count, sizeof(uint32_t)),
                          .error = rounding_error(&surface->bounds)};
    if (mwi_ok(job)) {
        measure_triangles(&work);
        if (find_twins(job, &work, leaders)) {
            grow_all(job, &work);
        }
    }
    mwi_free(job->ctx, work.normals);
    mwi_free(job->ctx, work.widths);
    mwi_free(job->ctx, work.members);
    return mwi_ok(job);
}

void mwi_facets_free(const mw_context *ctx, mwi_facets *facets) {
    mwi_free(ctx, facets->list.items);
    mwi_free(ctx, facets->of_triangle);
    mwi_free(ctx, facets->twins);
    *facets = (mwi_facets){0};
}

double mwi_facet_width(const mwi_facet *facet, mwi_vec3 direction) {
    const mwi_vec3 product = {mwi_dot(facet->spread[0], direction),
                              mwi_dot(facet->spread[1], direction),
                              mwi_dot(facet->spread[2], direction)};
    return sqrt(12 * mwi_greater(mwi_dot(direction, product), 0));
}
