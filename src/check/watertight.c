/* Whether each geometry is a closed, consistently wound surface that faces outwards. */
#include "base/number.h"
#include "base/text.h"
#include "check/check.h"
#include "math/bounds.h"
#include "mesh/toolkit/half_edges.h"

#include <inttypes.h>

/* Relative to a geometry's size. It is finer than a float's precision, so it closes no real gap,
 * but it joins the 0 and the 1e-16 that sin(0) and sin(2 pi) leave on the two sides of a seam. */
#define WELD_FRACTION 1e-9

typedef enum edge_fault {
    EDGE_OPEN,
    EDGE_NON_MANIFOLD,
    EDGE_FLIPPED,
    EDGE_FAULT_COUNT
} edge_fault;

typedef struct edge_tally {
    atomic_uint count;
    atomic_uint first_corner; /* the lowest, so that the threads' order does not show */
} edge_tally;

static void tally_edge(void *data, mwi_half_edge_range along, mwi_half_edge_range back) {
    if (along.count == 1 && back.count == 1) {
        return;
    }
    const size_t faces = along.count + back.count;
    const edge_fault fault = faces == 1 ? EDGE_OPEN : faces > 2 ? EDGE_NON_MANIFOLD : EDGE_FLIPPED;
    edge_tally *tally = (edge_tally *)data + fault;
    const unsigned corner = mwi_half_edge_corner(along.items[0]);
    unsigned first = atomic_load(&tally->first_corner);
    while (corner < first && !atomic_compare_exchange_weak(&tally->first_corner, &first, corner)) {
    }
    atomic_fetch_add(&tally->count, 1);
}

static mwi_vec3 corner_position(const mwi_surface *surface, size_t corner) {
    return mwi_vec3_at(surface->positions, surface->corners[corner]);
}

static void add_edges(mwi_checker *checker, const char *place, const mwi_surface *surface,
                      edge_fault fault, edge_tally *tally) {
    static const char *const words[EDGE_FAULT_COUNT][2] = {
        {"open-edges", "has only one face"},
        {"non-manifold-edges", "has more than two faces"},
        {"flipped-edges", "lies between faces that are wound opposite ways"},
    };
    const uint32_t corner = atomic_load(&tally->first_corner);
    const mwi_vec3 a = corner_position(surface, corner);
    const mwi_vec3 b = corner_position(surface, mwi_next_corner(corner));
    mwi_check_add(checker, MW_SEVERITY_ERROR, words[fault][0], place, atomic_load(&tally->count),
                  "the edge from (%s, %s, %s) to (%s, %s, %s) %s", mwi_show(a.x).text,
                  mwi_show(a.y).text, mwi_show(a.z).text, mwi_show(b.x).text, mwi_show(b.y).text,
                  mwi_show(b.z).text, words[fault][1]);
}

/* Whether the signed volume is negative, by more than the rounding of a flat surface's. */
static bool is_inside_out(const mwi_surface *surface) {
    const mwi_vec3 origin = corner_position(surface, 0);
    double sum = 0;
    for (size_t i = 0; i < 3 * surface->triangle_count; i += 3) {
        const mwi_vec3 a = corner_position(surface, i);
        sum += mwi_dot(mwi_sub(a, origin), mwi_triangle_cross(a, corner_position(surface, i + 1),
                                                              corner_position(surface, i + 2)));
    }
    const double size = mwi_length(mwi_bounds_size(&surface->bounds));
    return sum < -1e-12 * size * size * size;
}

static void check_surface(mwi_checker *checker, const char *place, const mwi_surface *surface) {
    mwi_job *job = checker->job;
    uint32_t *leaders = mwi_surface_weld(job, surface, mwi_surface_step(surface, WELD_FRACTION));
    mwi_half_edges outgoing = {0};
    if (leaders != NULL && mwi_half_edges_create(job, surface, leaders, &outgoing)) {
        edge_tally tallies[EDGE_FAULT_COUNT] = {{0, MW_NONE}, {0, MW_NONE}, {0, MW_NONE}};
        mwi_half_edges_visit(job->ctx, &outgoing, surface->vertex_count, tally_edge, tallies);
        bool is_closed = true;
        for (edge_fault fault = EDGE_OPEN; fault < EDGE_FAULT_COUNT; fault++) {
            if (atomic_load(&tallies[fault].count) > 0) {
                add_edges(checker, place, surface, fault, &tallies[fault]);
                is_closed = false;
            }
        }
        if (is_closed && is_inside_out(surface)) {
            mwi_check_add(checker, MW_SEVERITY_ERROR, "inside-out", place, 1,
                          "the surface is closed, but its faces point inwards");
        }
    }
    mwi_half_edges_free(job->ctx, &outgoing);
    mwi_free(job->ctx, leaders);
}

/* Returns whether it has triangles. */
static bool check_geometry(mwi_checker *checker, const mw_geometry *geometry, mw_index index) {
    mwi_job *job = checker->job;
    mw_mesh **meshes = mwi_alloc(job, geometry->part_count, sizeof(mw_mesh *));
    if (meshes == NULL) {
        return false;
    }
    for (size_t i = 0; i < geometry->part_count; i++) {
        meshes[i] = geometry->parts[i].mesh;
    }
    mwi_surface surface;
    const bool has_triangles = mwi_surface_create(job, meshes, geometry->part_count, &surface) &&
                               surface.triangle_count > 0;
    if (has_triangles) {
        mwi_text place = mwi_text_begin(job);
        mwi_text_format(&place, "mesh %" PRIu32, index);
        if (geometry->name != NULL && geometry->name[0] != '\0') {
            mwi_text_format(&place, " \"%s\"", geometry->name);
        }
        check_surface(checker, mwi_text_string(&place), &surface);
        mwi_text_free(&place);
    }
    mwi_surface_free(job->ctx, &surface);
    mwi_free(job->ctx, meshes);
    return has_triangles;
}

void mwi_check_watertight(mwi_checker *checker, const mw_scene *scene) {
    const size_t count = scene->geometries.count;
    bool has_triangles = false;
    for (mw_index i = 0; i < count && mwi_progress(checker->job, "checking", i, count); i++) {
        has_triangles |= check_geometry(checker, &scene->geometries.items[i], i);
    }
    if (!has_triangles) {
        mwi_check_add(checker, MW_SEVERITY_ERROR, "no-surface", NULL, 1,
                      "there are no triangles, so nothing is enclosed");
    }
}
