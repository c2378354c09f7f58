/* Assembles L + M H with the cotangent Laplacian, or with inverse-square edge weights. */
#include "rig/automatic/diffuse.h"

#include "base/threads.h"

#include <stdlib.h>

/* Cotangents are clamped, since slivers make them unbounded and obtuse angles make them negative.
 * */
#define MAX_COTANGENT 1e4
#define MIN_EDGE_WEIGHT 1e-4

typedef struct edge {
    uint32_t column;
    double weight;
} edge;

typedef struct assembly {
    const mwi_diffusion *diffusion;
    const mwi_unknowns *unknowns;
    uint32_t *numbers; /* for each point, its unknown */
    mwi_fans fans;
    edge *edges; /* two for each corner, in the order of the fans */
    mwi_sparse matrix;
} assembly;

static bool number_unknowns(mwi_job *job, const mwi_diffusion *diffusion, uint32_t *numbers,
                            mwi_unknowns *unknowns) {
    const mwi_proxy *proxy = diffusion->proxy;
    unknowns->points = mwi_alloc(job, proxy->point_count, sizeof(uint32_t));
    unknowns->mass_heats = mwi_alloc(job, proxy->point_count, sizeof(double));
    if (unknowns->points == NULL || unknowns->mass_heats == NULL) {
        return false;
    }
    const bool by_area = diffusion->edge_weights == MW_EDGES_COTANGENT;
    for (uint32_t i = 0; i < proxy->point_count; i++) {
        if (diffusion->heated[proxy->part_of[i]]) {
            const double mass = by_area ? fmax(proxy->areas[i], MWI_SHORTEST * MWI_SHORTEST) : 1;
            numbers[i] = (uint32_t)unknowns->count;
            unknowns->points[unknowns->count] = i;
            unknowns->mass_heats[unknowns->count++] = mass * diffusion->heats[i];
        }
    }
    return true;
}

/* Half the cotangent of the angle opposite the edge. It is bit-identical from either end. */
static double half_cotangent(mwi_vec3 from, mwi_vec3 to, mwi_vec3 across) {
    const mwi_vec3 a = mwi_sub(from, across);
    const mwi_vec3 b = mwi_sub(to, across);
    const double cosine = mwi_dot(a, b);
    const double sine = fmax(mwi_length(mwi_cross(a, b)), fabs(cosine) / MAX_COTANGENT);
    return cosine / sine / 2;
}

static int compare_edges(const void *a, const void *b) {
    const edge *one = a;
    const edge *other = b;
    if (one->column != other->column) {
        return one->column < other->column ? -1 : 1;
    }
    return (one->weight > other->weight) - (one->weight < other->weight);
}

static void sort_edges(edge *edges, size_t count) {
    if (count > 32) {
        qsort(edges, count, sizeof *edges, compare_edges);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const edge moving = edges[i];
        size_t at = i;
        for (; at > 0 && compare_edges(&moving, &edges[at - 1]) < 0; at--) {
            edges[at] = edges[at - 1];
        }
        edges[at] = moving;
    }
}

static edge *edges_of(const assembly *work, uint32_t point) {
    return work->edges + (size_t)2 * work->fans.starts[point];
}

/* Lists a point's edges once each, and returns how many. */
static size_t gather_edges(const assembly *work, uint32_t point) {
    const mwi_proxy *proxy = work->diffusion->proxy;
    const size_t fan_size = mwi_fan_size(&work->fans, point);
    const mwi_vec3 here = mwi_vec3_at(proxy->points, point);
    edge *edges = edges_of(work, point);
    for (size_t i = 0; i < fan_size; i++) {
        const uint32_t corner = work->fans.corners[work->fans.starts[point] + i];
        const uint32_t next = proxy->corners[mwi_next_corner(corner)];
        const uint32_t previous = proxy->corners[mwi_previous_corner(corner)];
        const mwi_vec3 a = mwi_vec3_at(proxy->points, next);
        const mwi_vec3 b = mwi_vec3_at(proxy->points, previous);
        edges[2 * i] = (edge){work->numbers[next], half_cotangent(here, a, b)};
        edges[2 * i + 1] = (edge){work->numbers[previous], half_cotangent(here, b, a)};
    }
    sort_edges(edges, 2 * fan_size);
    size_t count = 0;
    for (size_t i = 0; i < 2 * fan_size; i++) {
        if (count > 0 && edges[count - 1].column == edges[i].column) {
            edges[count - 1].weight += edges[i].weight;
        } else {
            edges[count++] = edges[i];
        }
    }
    return count;
}

static void gather_range(void *data, size_t begin, size_t end) {
    const assembly *work = data;
    for (size_t i = begin; i < end; i++) {
        work->matrix.starts[i + 1] = gather_edges(work, work->unknowns->points[i]);
    }
}

static double final_weight(const assembly *work, uint32_t point, edge item) {
    if (work->diffusion->edge_weights == MW_EDGES_COTANGENT) {
        return fmax(item.weight, MIN_EDGE_WEIGHT);
    }
    const double *points = work->diffusion->proxy->points;
    const mwi_vec3 along = mwi_sub(mwi_vec3_at(points, point),
                                   mwi_vec3_at(points, work->unknowns->points[item.column]));
    return 1 / fmax(MWI_SHORTEST * MWI_SHORTEST, mwi_dot(along, along));
}

static void fill_range(void *data, size_t begin, size_t end) {
    const assembly *work = data;
    const mwi_sparse *matrix = &work->matrix;
    for (size_t i = begin; i < end; i++) {
        const uint32_t point = work->unknowns->points[i];
        const edge *item = edges_of(work, point);
        matrix->diagonal[i] = work->unknowns->mass_heats[i];
        for (size_t at = matrix->starts[i]; at < matrix->starts[i + 1]; at++, item++) {
            matrix->columns[at] = item->column;
            matrix->values[at] = -final_weight(work, point, *item);
            matrix->diagonal[i] -= matrix->values[at];
        }
    }
}

static bool assemble(mwi_job *job, assembly *work) {
    const mwi_proxy *proxy = work->diffusion->proxy;
    mwi_sparse *matrix = &work->matrix;
    matrix->size = work->unknowns->count;
    matrix->starts = mwi_alloc_zeroed(job, matrix->size + 1, sizeof(size_t));
    matrix->diagonal = mwi_alloc(job, matrix->size, sizeof(double));
    work->edges = mwi_alloc(job, proxy->triangle_count, 6 * sizeof(edge));
    if (matrix->starts == NULL || matrix->diagonal == NULL || work->edges == NULL ||
        !mwi_fans_create(job, proxy->corners, 3 * proxy->triangle_count, proxy->point_count,
                         &work->fans)) {
        return false;
    }
    mwi_parallel_for(job->ctx, matrix->size, MWI_VERTEX_GRAIN, gather_range, work);
    for (size_t i = 0; i < matrix->size; i++) {
        matrix->starts[i + 1] += matrix->starts[i];
    }
    matrix->columns = mwi_alloc(job, matrix->starts[matrix->size], sizeof(uint32_t));
    matrix->values = mwi_alloc(job, matrix->starts[matrix->size], sizeof(double));
    if (matrix->columns == NULL || matrix->values == NULL) {
        return false;
    }
    mwi_parallel_for(job->ctx, matrix->size, MWI_VERTEX_GRAIN, fill_range, work);
    return true;
}

mwi_factor *mwi_laplacian_factor(mwi_job *job, const mwi_diffusion *diffusion,
                                 mwi_unknowns *unknowns) {
    assembly work = {.diffusion = diffusion,
                     .unknowns = unknowns,
                     .numbers = mwi_alloc(job, diffusion->proxy->point_count, sizeof(uint32_t))};
    const bool assembled = work.numbers != NULL &&
                           number_unknowns(job, diffusion, work.numbers, unknowns) &&
                           assemble(job, &work);
    mwi_free(job->ctx, work.numbers);
    mwi_free(job->ctx, work.edges);
    mwi_fans_free(job->ctx, &work.fans);
    mwi_factor *factor = assembled ? mwi_factor_create(job, &work.matrix) : NULL;
    mwi_free(job->ctx, work.matrix.starts);
    mwi_free(job->ctx, work.matrix.columns);
    mwi_free(job->ctx, work.matrix.values);
    mwi_free(job->ctx, work.matrix.diagonal);
    return factor;
}
