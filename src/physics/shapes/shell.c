#include "physics/shapes/shell.h"

#include "base/sort.h"
#include "mesh/weld.h"

static void keep_sound_triangles(mwi_shell *shell, const uint32_t *leaders,
                                 const uint32_t *triangles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t *corners = shell->corners + 3 * shell->triangle_count;
        mwi_vec3 p[3];
        for (size_t k = 0; k < 3; k++) {
            corners[k] = leaders[triangles[3 * i + k]];
            p[k] = mwi_vec3_at(shell->points, corners[k]);
        }
        const double sides = mwi_length(mwi_sub(p[1], p[0])) * mwi_length(mwi_sub(p[2], p[0]));
        shell->triangle_count += mwi_length(mwi_triangle_cross(p[0], p[1], p[2])) > 1e-9 * sides;
    }
}

static uint32_t corner_after(const mwi_shell *shell, uint32_t edge, uint32_t steps) {
    return shell->corners[edge - edge % 3 + (edge + steps) % 3];
}

static uint32_t end_of(const mwi_shell *shell, uint32_t edge, bool lower) {
    const uint32_t from = corner_after(shell, edge, 0);
    const uint32_t to = corner_after(shell, edge, 1);
    return (from < to) == lower ? from : to;
}

/* By their lower ends, and then their higher. */
static void sort_edges(const mwi_shell *shell, uint64_t *edges, size_t count) {
    for (size_t pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t edge = pass == 0 ? i : (uint32_t)edges[i];
            edges[i] = mwi_keyed(end_of(shell, edge, pass == 1), edge);
        }
        mwi_sort_keyed(edges, edges + count, count);
    }
}

static bool are_one_edge(const mwi_shell *shell, uint64_t a, uint64_t b) {
    return mwi_key_of(a) == mwi_key_of(b) &&
           end_of(shell, (uint32_t)a, false) == end_of(shell, (uint32_t)b, false);
}

static bool find_neighbours(mwi_job *job, mwi_shell *shell) {
    const size_t count = 3 * shell->triangle_count;
    uint64_t *edges = mwi_alloc(job, count, 2 * sizeof *edges);
    shell->beyond = mwi_alloc(job, count, sizeof *shell->beyond);
    if (edges != NULL && shell->beyond != NULL) {
        memset(shell->beyond, 0xff, count * sizeof *shell->beyond);
        sort_edges(shell, edges, count);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && are_one_edge(shell, edges[first], edges[end])) {
                end++;
            }
            for (size_t k = 0; end - first == 2 && k < 2; k++) {
                shell->beyond[(uint32_t)edges[first + k]] =
                    corner_after(shell, (uint32_t)edges[first + 1 - k], 2);
            }
        }
    }
    mwi_free(job->ctx, edges);
    return mwi_ok(job);
}

bool mwi_shell_create(mwi_job *job, const double *points, size_t point_count, mwi_vec3 origin,
                      const uint32_t *triangles, size_t triangle_count, mwi_shell *shell) {
    *shell = (mwi_shell){.points = mwi_alloc(job, point_count, 3 * sizeof(double)),
                         .corners = mwi_alloc(job, triangle_count, 3 * sizeof(uint32_t))};
    uint32_t *leaders = mwi_alloc(job, point_count, sizeof *leaders);
    const mwi_weld_input input = {.positions = points, .count = point_count};
    if (shell->points != NULL && shell->corners != NULL && leaders != NULL &&
        mwi_weld(job, &input, leaders)) {
        for (size_t i = 0; i < point_count; i++) {
            mwi_vec3_store(shell->points + 3 * i, mwi_sub(mwi_vec3_at(points, i), origin));
        }
        keep_sound_triangles(shell, leaders, triangles, triangle_count);
    }
    mwi_free(job->ctx, leaders);
    return mwi_ok(job) && find_neighbours(job, shell) &&
           mwi_bvh_create(job, shell->points, shell->corners, shell->triangle_count, &shell->tree);
}

void mwi_shell_free(const mw_context *ctx, mwi_shell *shell) {
    mwi_free(ctx, shell->points);
    mwi_free(ctx, shell->corners);
    mwi_free(ctx, shell->beyond);
    mwi_bvh_free(ctx, &shell->tree);
}
