#include "physics/shapes/shell.h"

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
        mwi_fans_create(job, shell->corners, 3 * shell->triangle_count, point_count, &shell->fans);
    }
    mwi_free(job->ctx, leaders);
    return mwi_ok(job) &&
           mwi_bvh_create(job, shell->points, shell->corners, shell->triangle_count, &shell->tree);
}

void mwi_shell_free(const mw_context *ctx, mwi_shell *shell) {
    mwi_free(ctx, shell->points);
    mwi_free(ctx, shell->corners);
    mwi_fans_free(ctx, &shell->fans);
    mwi_bvh_free(ctx, &shell->tree);
}
