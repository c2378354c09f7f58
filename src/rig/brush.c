/* Sets up a brush: its meshes, their points, and its bones. */
#include "rig/brush.h"

#include "base/map.h"
#include "mesh/operations.h"
#include "mesh/weld.h"
#include "rig/skeleton.h"

#define WELD_TOLERANCE 1e-6 /* of the surface's size */

static const mw_brush_opts default_opts = {sizeof default_opts, (size_t)64 << 20};

void mw_brush_opts_init(mw_brush_opts *opts, size_t size) {
    mwi_opts_init(opts, size, &default_opts, sizeof default_opts);
}

static bool check_meshes(mwi_job *job, mw_mesh *const *meshes, mw_weights *const *weights,
                         size_t count) {
    mwi_map seen = {0};
    for (mw_index i = 0; i < count && mwi_ok(job); i++) {
        const mw_index duplicate = mwi_map_get(&seen, mwi_pointer_key(weights[i]));
        if (meshes[i] == NULL || mwi_mesh_array(meshes[i], MW_POSITION, 0) == NULL ||
            weights[i] == NULL) {
            mwi_set_error(job, MW_ERROR_ARGUMENT, "mesh %u has no positions or no weights", i);
        } else if (meshes[i]->ctx != job->ctx || weights[i]->ctx != job->ctx) {
            mwi_set_error(job, MW_ERROR_ARGUMENT,
                          "mesh %u or its weights were made with another context", i);
        } else if (duplicate != MW_NONE) {
            mwi_set_error(job, MW_ERROR_ARGUMENT, "meshes %u and %u need weights of their own",
                          duplicate, i);
        } else if (mwi_weights_check_mesh(job, weights[i], meshes[i]) &&
                   mwi_mesh_check_values(job, meshes[i]) &&
                   mwi_mesh_check_indices(job, meshes[i])) {
            mwi_map_set(job, &seen, mwi_pointer_key(weights[i]), i);
        }
    }
    mwi_map_free(job->ctx, &seen);
    return mwi_ok(job);
}

static bool add_targets(mwi_job *job, mw_brush *brush, const mwi_surface *surface,
                        mw_weights *const *weights) {
    brush->targets = mwi_alloc_zeroed(job, surface->mesh_count, sizeof *brush->targets);
    for (size_t i = 0; i < surface->mesh_count && mwi_ok(job); i++) {
        mwi_paint_target *target = &brush->targets[brush->target_count++];
        const size_t count = weights[i]->vertex_count;
        target->weights = weights[i];
        target->first_vertex = (uint32_t)brush->vertex_count;
        target->changed = mwi_alloc(job, count, sizeof *target->changed);
        mwi_ball_index_create(job, surface->positions + (size_t)3 * surface->first_vertices[i],
                              count, &target->index);
        brush->vertex_count += count;
    }
    if (brush->vertex_count >= MW_NONE) {
        return mwi_fail(job, MW_ERROR_LIMIT, "the meshes have %zu vertices, which passes the limit",
                        brush->vertex_count);
    }
    return mwi_ok(job);
}

/* Welds by distance, since snapping to a grid would split seams that straddle a cell boundary. */
static bool weld(mwi_job *job, const mwi_surface *surface, uint32_t *welded) {
    const mwi_weld_input input = {.positions = surface->positions,
                                  .count = surface->vertex_count,
                                  .distance = mwi_surface_step(surface, WELD_TOLERANCE)};
    return mwi_weld(job, &input, welded);
}

/* A point is numbered by its first welded vertex. Meshes that share vertices still get separate
 * ones here, as each has its own weights. */
static bool find_members(mwi_job *job, mw_brush *brush, const mwi_surface *surface,
                         const uint32_t *welded) {
    brush->target_of = mwi_alloc(job, brush->vertex_count, sizeof *brush->target_of);
    brush->point_of = mwi_alloc(job, brush->vertex_count, sizeof *brush->point_of);
    if (!mwi_ok(job)) {
        return false;
    }
    for (uint32_t i = 0; i < brush->target_count; i++) {
        const mwi_paint_target *target = &brush->targets[i];
        for (size_t own = 0; own < target->weights->vertex_count; own++) {
            brush->target_of[target->first_vertex + own] = i;
            brush->point_of[target->first_vertex + own] = welded[surface->first_vertices[i] + own];
        }
    }
    return mwi_fans_create(job, brush->point_of, brush->vertex_count, surface->vertex_count,
                           &brush->members);
}

/* `points` has an entry for each corner. */
static void list_neighbours(mwi_job *job, const uint32_t *points, const mwi_fans *fans,
                            size_t point_count, mwi_fans *out) {
    MWI_LIST(uint32_t) found = {0};
    uint32_t *seen_from = mwi_alloc_zeroed(job, point_count, sizeof *seen_from); /* point + 1 */
    out->starts = mwi_alloc_zeroed(job, point_count + 1, sizeof *out->starts);
    for (uint32_t point = 0; point < point_count && mwi_ok(job); point++) {
        if (!MWI_RESERVE(job, &found, 2 * mwi_fan_size(fans, point))) {
            break;
        }
        seen_from[point] = point + 1;
        for (uint32_t i = fans->starts[point]; i < fans->starts[point + 1]; i++) {
            const uint32_t ends[2] = {points[mwi_next_corner(fans->corners[i])],
                                      points[mwi_previous_corner(fans->corners[i])]};
            for (size_t k = 0; k < 2; k++) {
                if (seen_from[ends[k]] != point + 1) {
                    seen_from[ends[k]] = point + 1;
                    found.items[found.count++] = ends[k];
                }
            }
        }
        if (found.count > UINT32_MAX) {
            mwi_set_error(job, MW_ERROR_LIMIT, "the meshes have too many edges to paint");
        }
        out->starts[point + 1] = (uint32_t)found.count;
    }
    out->corners = found.items;
    mwi_free(job->ctx, seen_from);
}

/* Remaps the surface's corners from vertices to points. */
static void find_neighbours(mwi_job *job, mw_brush *brush, const mwi_surface *surface,
                            const uint32_t *welded) {
    const size_t corner_count = 3 * surface->triangle_count;
    for (size_t i = 0; i < corner_count; i++) {
        surface->corners[i] = welded[surface->corners[i]];
    }
    mwi_fans fans = {0};
    if (mwi_fans_create(job, surface->corners, corner_count, surface->vertex_count, &fans)) {
        list_neighbours(job, surface->corners, &fans, surface->vertex_count, &brush->neighbours);
    }
    mwi_fans_free(job->ctx, &fans);
}

static void cover_meshes(mwi_job *job, mw_brush *brush, mw_mesh *const *meshes,
                         mw_weights *const *weights, size_t count) {
    mwi_surface surface;
    uint32_t *welded = NULL;
    if (mwi_surface_create(job, meshes, count, &surface) &&
        add_targets(job, brush, &surface, weights)) {
        welded = mwi_alloc(job, surface.vertex_count, sizeof *welded);
    }
    if (welded != NULL && weld(job, &surface, welded) &&
        find_members(job, brush, &surface, welded)) {
        find_neighbours(job, brush, &surface, welded);
        brush->visit_of = mwi_alloc_zeroed(job, surface.vertex_count, sizeof(uint32_t));
        brush->history.entry_of = mwi_alloc_zeroed(job, brush->vertex_count, sizeof(uint32_t));
    }
    mwi_free(job->ctx, welded);
    mwi_surface_free(job->ctx, &surface);
}

mw_brush *mw_brush_create(mw_context *ctx, mw_mesh *const *meshes, mw_weights *const *weights,
                          size_t count, const mw_brush_opts *opts, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    mw_brush_opts chosen = default_opts;
    mw_brush *brush = NULL;
    if (mwi_opts_read(&job, &chosen, opts) && check_meshes(&job, meshes, weights, count)) {
        brush = mwi_alloc_zeroed(&job, 1, sizeof *brush);
    }
    if (brush != NULL) {
        brush->ctx = ctx;
        brush->history.most_bytes = chosen.history_bytes;
        cover_meshes(&job, brush, meshes, weights, count);
    }
    if (mwi_job_end(&job, err) != MW_OK) {
        mw_brush_free(brush);
        return NULL;
    }
    return brush;
}

void mw_brush_free(mw_brush *brush) {
    if (brush == NULL) {
        return;
    }
    const mw_context *ctx = brush->ctx;
    for (size_t i = 0; i < brush->target_count; i++) {
        mwi_ball_index_free(ctx, &brush->targets[i].index);
        mwi_free(ctx, brush->targets[i].changed);
    }
    mwi_free(ctx, brush->targets);
    mwi_free(ctx, brush->parents);
    mwi_free(ctx, brush->target_of);
    mwi_free(ctx, brush->point_of);
    mwi_fans_free(ctx, &brush->members);
    mwi_fans_free(ctx, &brush->neighbours);
    mwi_free(ctx, brush->visits.items);
    mwi_free(ctx, brush->visit_of);
    mwi_row_patch_free(ctx, &brush->painted);
    mwi_history_free(ctx, &brush->history);
    mwi_free(ctx, brush);
}

/* Takes over `parents`, which is NULL if the job has failed, and ends the job. */
static mw_status adopt_parents(mwi_job *job, mw_brush *brush, mw_index *parents, size_t count,
                               mw_error *err) {
    for (size_t bone = 0; parents != NULL && bone < count; bone++) {
        if (parents[bone] != MW_NONE && (parents[bone] >= count || parents[bone] == bone)) {
            mwi_set_error(job, MW_ERROR_ARGUMENT, "bone %zu of %zu cannot have the parent %u", bone,
                          count, parents[bone]);
        }
    }
    if (mwi_ok(job)) {
        mwi_free(job->ctx, brush->parents);
        brush->parents = parents;
        brush->bone_count = count;
    } else {
        mwi_free(job->ctx, parents);
    }
    return mwi_job_end(job, err);
}

mw_status mw_brush_set_parents(mw_brush *brush, const mw_index *parents, size_t count,
                               mw_error *err) {
    mwi_job job = mwi_job_begin(brush->ctx, NULL);
    mw_index *copy = mwi_alloc(&job, count, sizeof *copy);
    for (size_t bone = 0; copy != NULL && bone < count; bone++) {
        copy[bone] = parents[bone];
    }
    return adopt_parents(&job, brush, copy, count, err);
}

mw_status mw_brush_set_skeleton(mw_brush *brush, const mw_skeleton *skeleton, mw_error *err) {
    mwi_job job = mwi_job_begin(brush->ctx, NULL);
    mw_index *parents = mwi_alloc(&job, skeleton->count, sizeof *parents);
    for (size_t bone = 0; parents != NULL && bone < skeleton->count; bone++) {
        parents[bone] = skeleton->bones[bone].parent;
    }
    return adopt_parents(&job, brush, parents, skeleton->count, err);
}

static void move_target(mwi_job *job, mwi_paint_target *target, const double *positions) {
    const size_t count = target->weights->vertex_count;
    for (size_t vertex = 0; vertex < count; vertex++) {
        if (!mwi_all_finite(positions + 3 * vertex, 3)) {
            mwi_set_error(job, MW_ERROR_ARGUMENT, "the position of vertex %zu is not finite",
                          vertex);
            return;
        }
    }
    mwi_ball_index moved;
    if (mwi_ball_index_create(job, positions, count, &moved)) {
        mwi_ball_index_free(job->ctx, &target->index);
        target->index = moved;
    } else {
        mwi_ball_index_free(job->ctx, &moved);
    }
}

mw_status mw_brush_set_positions(mw_brush *brush, size_t mesh, const double *positions,
                                 mw_error *err) {
    mwi_job job = mwi_job_begin(brush->ctx, NULL);
    if (mesh < brush->target_count) {
        move_target(&job, &brush->targets[mesh], positions);
    } else {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no mesh %zu: the brush has %zu", mesh,
                      brush->target_count);
    }
    return mwi_job_end(&job, err);
}

const mw_index *mw_brush_changed(const mw_brush *brush, size_t mesh, size_t *count) {
    const bool exists = mesh < brush->target_count;
    *count = exists ? brush->targets[mesh].changed_count : 0;
    return exists ? brush->targets[mesh].changed : NULL;
}
