/* Connected pieces, by union-find over welded vertices. */
#include "optimize/geometry/layers.h"

#include "base/sets.h"
#include "math/bounds.h"
#include "optimize/geometry/cloud.h"

#define PIECE_SHARE 0.01 /* of a piece's diagonal: how far its vertices may move */

enum {
    NEGLIGIBLE_TRIANGLES = 8 /* a piece with fewer, and smaller than the tolerance, sets no limit */
};

static void join_lines_and_points(const mw_mesh *mesh, uint32_t first, uint32_t *sets) {
    uint32_t before = 0;
    for (size_t i = 0; i < mwi_mesh_corner_count(mesh); i++) {
        uint32_t vertex = 0;
        mwi_mesh_read_corners(mesh, i, 1, &vertex);
        if (mesh->topology == MW_LINES ? i % 2 == 1 : i > 0) {
            mwi_sets_join(sets, first + before, first + vertex);
        }
        before = vertex;
    }
}

static void join_vertices(const mwi_surface *surface, uint32_t *sets) {
    for (size_t i = 0; i < surface->triangle_count; i++) {
        const uint32_t *corners = surface->corners + 3 * i;
        for (size_t k = 1; k < 3; k++) {
            /* Most corners have one parent already, which is quicker to see than their roots. */
            if (sets[corners[0]] != sets[corners[k]]) {
                mwi_sets_join(sets, corners[0], corners[k]);
            }
        }
    }
    for (size_t i = 0; i < surface->mesh_count; i++) {
        const mw_mesh *mesh = surface->meshes[i];
        if (mesh->topology < MW_TRIANGLES && mwi_mesh_array(mesh, MW_POSITION, 0) != NULL) {
            join_lines_and_points(mesh, surface->first_vertices[i], sets);
        }
    }
}

/* Pieces are numbered in the order of their first vertices. */
static void find_extremes(const mwi_connected_pieces *pieces) {
    const double *positions = pieces->surface.positions;
    uint32_t seen = 0;
    for (uint32_t vertex = 0; vertex < pieces->surface.vertex_count; vertex++) {
        uint32_t *extremes = pieces->items[pieces->piece_of[vertex]].extremes;
        const bool first = pieces->piece_of[vertex] == seen;
        seen += first;
        for (size_t axis = 0; axis < 3; axis++) {
            const double value = positions[(size_t)3 * vertex + axis];
            if (first || value < positions[(size_t)3 * extremes[axis] + axis]) {
                extremes[axis] = vertex;
            }
            if (first || value > positions[(size_t)3 * extremes[3 + axis] + axis]) {
                extremes[3 + axis] = vertex;
            }
        }
    }
}

static void count_triangles(const mwi_connected_pieces *pieces, const uint32_t *leaders) {
    for (size_t i = 0; i < pieces->surface.triangle_count; i++) {
        const uint32_t *corners = pieces->surface.corners + 3 * i;
        const uint32_t a = leaders[corners[0]];
        const uint32_t b = leaders[corners[1]];
        const uint32_t c = leaders[corners[2]];
        pieces->items[pieces->piece_of[a]].triangles += a != b && b != c && c != a;
    }
}

/* The diagonal of the box of its extreme vertices: exact in a frame with the mesh's axes, and
 * otherwise no more than the whole piece's. */
static double diagonal_in(const mwi_connected_pieces *pieces, const mwi_connected_piece *piece,
                          const mwi_matrix *frame) {
    mw_bounds box = mwi_bounds_empty();
    for (size_t i = 0; i < MWI_COUNT(piece->extremes); i++) {
        const mwi_vec3 p = mwi_vec3_at(pieces->surface.positions, piece->extremes[i]);
        mwi_bounds_add(&box, mwi_matrix_vector(frame, p));
    }
    return mwi_length(mwi_bounds_size(&box));
}

static void limit_in_frame(mwi_connected_pieces *pieces, const mwi_matrix *frame,
                           double tolerance) {
    const mwi_matrix identity = mwi_matrix_identity();
    const double stretch = mwi_matrix_stretch(frame);
    for (size_t i = 0; i < pieces->count; i++) {
        mwi_connected_piece *piece = &pieces->items[i];
        if (piece->triangles < NEGLIGIBLE_TRIANGLES &&
            diagonal_in(pieces, piece, &identity) * stretch < tolerance) {
            continue;
        }
        const double limit = PIECE_SHARE * diagonal_in(pieces, piece, frame);
        if (limit > 0) {
            piece->limit = mwi_lesser(piece->limit, limit);
            pieces->limit = mwi_limit_least(pieces->limit, (mwi_limit){limit / stretch, limit});
        }
    }
}

/* What no node shows, or is stored at a scale of 0, counts at the largest size that it gets. */
static void find_limits(mwi_connected_pieces *pieces, const mwi_grid_group *group,
                        double tolerance) {
    for (size_t i = 0; i < pieces->count; i++) {
        pieces->items[i].limit = HUGE_VAL;
    }
    double largest = 0;
    for (size_t i = 0; i < group->frames.count; i++) {
        largest = fmax(largest, mwi_matrix_stretch(&group->frames.items[i]));
        limit_in_frame(pieces, &group->frames.items[i], tolerance);
    }
    if (group->stretch > 2 * largest) {
        mwi_matrix grown = mwi_matrix_identity();
        grown.m[0] = grown.m[5] = grown.m[10] = group->stretch;
        limit_in_frame(pieces, &grown, tolerance);
    }
}

bool mwi_connected_pieces_find(mwi_job *job, const mwi_grid_group *group, double tolerance,
                               mwi_connected_pieces *pieces) {
    *pieces = (mwi_connected_pieces){
        .limit = mwi_limit_none(), .gap = mwi_limit_none(), .moving_gap = HUGE_VAL};
    mwi_surface *surface = &pieces->surface;
    mw_mesh **meshes =
        (mw_mesh **)mwi_list_extend(job, &pieces->meshes, group->meshes.count, sizeof(mw_mesh *));
    for (size_t i = 0; meshes != NULL && i < group->meshes.count; i++) {
        meshes[i] = mwi_cloud_outline(job, group->meshes.items[i]);
    }
    uint32_t *leaders = mwi_ok(job) && mwi_surface_create(job, meshes, group->meshes.count, surface)
                            ? mwi_surface_weld(job, surface, 0)
                            : NULL;
    uint32_t *sets = leaders != NULL ? mwi_alloc(job, surface->vertex_count, sizeof *sets) : NULL;
    if (sets != NULL) {
        pieces->piece_of = memcpy(sets, leaders, surface->vertex_count * sizeof *sets);
        join_vertices(surface, sets);
        pieces->count = mwi_sets_number(sets, surface->vertex_count);
        pieces->items = mwi_alloc_zeroed(job, pieces->count, sizeof *pieces->items);
    }
    if (leaders != NULL && pieces->items != NULL) {
        find_extremes(pieces);
        count_triangles(pieces, leaders);
        find_limits(pieces, group, tolerance);
    }
    mwi_free(job->ctx, leaders);
    return mwi_ok(job);
}

void mwi_connected_pieces_free(const mw_context *ctx, mwi_connected_pieces *pieces) {
    mwi_surface_free(ctx, &pieces->surface);
    for (size_t i = 0; i < pieces->meshes.count; i++) {
        mw_mesh_release(pieces->meshes.items[i]);
    }
    mwi_free(ctx, (void *)pieces->meshes.items);
    mwi_free(ctx, pieces->piece_of);
    mwi_free(ctx, pieces->items);
}
