/* Times the toolkit's operations on two spheres, one with ten times the other's triangles, and on
 * one thread. The three take turns, and each figure is the best of a few rounds. */
#include "timing.h"

#include <meshwright/meshwright.h>
#include <meshwright/toolkit.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SMALL,
    LARGE,
    LARGE_ALONE,
    SETUP_COUNT,

    ROUNDS = 3
};

typedef struct workload {
    const char *name;
    mw_status (*run)(mw_context *ctx, mw_mesh *mesh, double setting);
    double setting;
    bool loose; /* it starts from triangles that share no vertices */
} workload;

static mw_status normals(mw_context *ctx, mw_mesh *mesh, double mode) {
    (void)ctx;
    const mw_normal_opts opts = {.size = sizeof opts, .mode = (mw_normal_mode)mode};
    return mw_mesh_compute_normals(mesh, &opts, NULL, NULL);
}

static mw_status tangents(mw_context *ctx, mw_mesh *mesh, double method) {
    (void)ctx;
    const mw_tangent_opts opts = {.size = sizeof opts, .method = (mw_tangent_method)method};
    return mw_mesh_compute_tangents(mesh, &opts, NULL, NULL);
}

static mw_status transform(mw_context *ctx, mw_mesh *mesh, double stretch) {
    (void)ctx;
    const double matrix[16] = {stretch, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 2, 3, 1};
    return mw_mesh_transform(mesh, matrix, NULL, NULL);
}

static mw_status merge(mw_context *ctx, mw_mesh *mesh, double unused) {
    (void)unused;
    mw_error error;
    mw_mesh_release(mw_mesh_merge(ctx, (mw_mesh *[]){mesh, mesh}, 2, &error));
    return error.status;
}

static mw_status weld(mw_context *ctx, mw_mesh *mesh, double distance) {
    (void)ctx;
    const mw_weld_opts opts = {.size = sizeof opts, .distance = distance};
    return mw_mesh_weld(mesh, &opts, NULL, NULL);
}

static mw_status clean(mw_context *ctx, mw_mesh *mesh, double unused) {
    (void)ctx;
    (void)unused;
    return mw_mesh_clean(mesh, NULL, NULL);
}

static mw_status edges(mw_context *ctx, mw_mesh *mesh, double degrees) {
    (void)ctx;
    const mw_edge_opts opts = {.size = sizeof opts, .crease_degrees = degrees};
    return mw_mesh_extract_edges(mesh, &opts, NULL, NULL);
}

static double time_once(mw_context *ctx, int setup, const workload *work) {
    mw_mesh *mesh = setup == SMALL ? mw_mesh_create_sphere(ctx, 1, 400, 251, NULL)
                                   : mw_mesh_create_sphere(ctx, 1, 1250, 801, NULL);
    need(mesh != NULL);
    if (work->loose) {
        need(normals(ctx, mesh, MW_NORMALS_FLAT) == MW_OK);
        need(mw_mesh_set_attribute(mesh, MW_NORMAL, 0, (mw_view){0}, NULL) == MW_OK);
    }
    const double start = milliseconds();
    need(work->run(ctx, mesh, work->setting) == MW_OK);
    const double time = milliseconds() - start;
    mw_mesh_release(mesh);
    return time;
}

static void print_row(mw_context *all, mw_context *alone, const workload *work) {
    double best[SETUP_COUNT] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    for (int round = 0; round < ROUNDS; round++) {
        for (int setup = 0; setup < SETUP_COUNT; setup++) {
            const double time = time_once(setup == LARGE_ALONE ? alone : all, setup, work);
            best[setup] = fmin(best[setup], time);
        }
    }
    printf("| %-28s | %5.1f ms | %4.0f ms | %4.1f × | %4.2f × |\n", work->name, best[SMALL],
           best[LARGE], best[LARGE] / best[SMALL], best[LARGE_ALONE] / best[LARGE]);
}

int main(void) {
    static const workload workloads[] = {
        {"Smooth normals", normals, MW_NORMALS_SMOOTH, false},
        {"Flat normals", normals, MW_NORMALS_FLAT, false},
        {"MikkTSpace", tangents, MW_TANGENTS_MIKKTSPACE, false},
        {"Tangents per vertex", tangents, MW_TANGENTS_PER_VERTEX, false},
        {"Transform", transform, 3, false},
        {"Merge two", merge, 0, false},
        {"Weld loose triangles", weld, 0, true},
        {"Weld within 1e-6", weld, 1e-6, false},
        {"Clean", clean, 0, false},
        {"Edges", edges, 30, false},
    };
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    mw_context *all = mw_context_create(&opts, NULL);
    opts.threads = 1;
    mw_context *alone = mw_context_create(&opts, NULL);
    need(all != NULL && alone != NULL);
    printf("\n### Toolkit\n\n| Operation | 200,000 triangles | 2,000,000 | Growth | Gain from %u "
           "threads |\n|---|---|---|---|---|\n",
           mw_context_threads(all));
    for (size_t i = 0; i < sizeof workloads / sizeof workloads[0]; i++) {
        print_row(all, alone, &workloads[i]);
    }
    mw_context_free(all);
    mw_context_free(alone);
    return 0;
}
