/* Times skinning, morphing and welding inside one process: the portable path, the vector path on
 * one thread, and the vector path on all. They take turns, and each figure is a median. */
#include "mesh/weld.h"
#include "scene/pose.h"

#include <meshwright/meshwright.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    PORTABLE,
    VECTOR,
    THREADED,
    SETUP_COUNT,

    MOST_ROUNDS = 101,
    MORPH_TARGETS = 8
};

/* The inputs, as one context sees them. */
typedef struct setup {
    mw_context *ctx;
    mw_scene *creature;
    mw_pose *creature_pose;
    mw_index body;
    mw_scene *scan;
    mw_pose *scan_pose;
    mw_mesh *morphed;
} setup;

/* What the setups share. */
typedef struct buffers {
    size_t skinned_count;
    size_t scan_count;
    double *out;
    double *scan_positions;
    uint32_t *leaders;
} buffers;

typedef void workload(const setup *own, const buffers *shared);

static void *need(void *thing) {
    if (thing == NULL) {
        fputs("kernels: an input could not be read, or memory ran out\n", stderr);
        exit(1);
    }
    return thing;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static mw_scene *load(mw_context *ctx, const char *folder, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return need(mw_scene_load(ctx, path, NULL, NULL));
}

static const mw_mesh *first_mesh(const mw_scene *scene) {
    return mw_scene_geometry(scene, 0)->parts[0].mesh;
}

/* Each target is a copy of the normals, so that every one has its own bytes to read. */
static mw_mesh *with_targets(mw_context *ctx, const mw_mesh *mesh) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    mw_mesh *copy = need(mwi_mesh_copy(&job, mesh));
    const mw_view normals = mw_mesh_attribute(mesh, MW_NORMAL, 0);
    for (size_t i = 0; i < MORPH_TARGETS; i++) {
        mwi_streams_put(&job, need(MWI_PUSH(&job, &copy->targets)), MW_POSITION, 0,
                        need(mwi_array_copy(&job, &normals)));
    }
    return copy;
}

static setup prepare(const char *folder, int kind) {
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.simd = kind != PORTABLE;
    opts.threads = kind == THREADED ? 0 : 1;
    setup own = {.ctx = need(mw_context_create(&opts, NULL))};
    own.creature = load(own.ctx, folder, "creature.glb");
    own.creature_pose = need(mw_pose_create(own.creature, NULL));
    own.body = mw_scene_find(own.creature, MW_NODES, "body");
    mw_pose_set_clip(own.creature_pose, 0, 3.3, NULL);
    own.scan = load(own.ctx, folder, "scan.glb");
    own.scan_pose = need(mw_pose_create(own.scan, NULL));
    own.morphed = with_targets(own.ctx, first_mesh(own.scan));
    return own;
}

static void skin(const setup *own, const buffers *shared) {
    double *normals = shared->out + 3 * shared->skinned_count;
    if (mw_pose_read_vertices(own->creature_pose, own->body, 0, shared->out, normals, NULL) !=
        MW_OK) {
        need(NULL);
    }
}

static void morph(const setup *own, const buffers *shared) {
    static const double weights[MORPH_TARGETS] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8};
    const mwi_deformation deformation = {.weights = weights};
    mwi_deform(own->morphed, &deformation, (mwi_vertices){.positions = shared->out});
}

/* Reads what morphing reads, and writes over the same output. */
static void copy_plainly(const setup *own, const buffers *shared) {
    const mw_view base = mw_mesh_attribute(own->morphed, MW_POSITION, 0);
    const size_t size = base.count * base.stride;
    memcpy(shared->out, base.data, size);
    for (size_t i = 0; i < MORPH_TARGETS; i++) {
        memcpy((char *)shared->out + (i + 1) % 2 * size,
               mw_mesh_target(own->morphed, i, MW_POSITION, 0).data, size);
    }
}

static void weld(const setup *own, const buffers *shared) {
    mwi_job job = mwi_job_begin(own->ctx, NULL);
    const mwi_weld_input input = {.positions = shared->scan_positions, .count = shared->scan_count};
    if (!mwi_weld(&job, &input, shared->leaders)) {
        need(NULL);
    }
}

static void make_model(const setup *own, const buffers *shared) {
    (void)shared;
    mw_model_free(need(mw_model_create(own->scan_pose, NULL, NULL)));
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void race(workload *work, const setup *setups, const buffers *shared, size_t rounds,
                 double *medians) {
    double times[SETUP_COUNT][MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        for (size_t kind = 0; kind < SETUP_COUNT; kind++) {
            work(&setups[kind], shared); /* warms the caches and wakes the threads */
            const double start = seconds();
            work(&setups[kind], shared);
            times[kind][round] = seconds() - start;
        }
    }
    for (size_t kind = 0; kind < SETUP_COUNT; kind++) {
        qsort(times[kind], rounds, sizeof(double), compare_doubles);
        medians[kind] = times[kind][rounds / 2];
    }
}

static void print_row(const char *name, const double *times, size_t vertices) {
    printf("| %-38s | %6.2f ms | %6.2f ms | %6.2f ms | %4.2f × | %4.2f × | %5.1f M/s |\n", name,
           1e3 * times[PORTABLE], 1e3 * times[VECTOR], 1e3 * times[THREADED],
           times[PORTABLE] / times[VECTOR], times[VECTOR] / times[THREADED],
           1e-6 * (double)vertices / times[THREADED]);
}

static void print_results(const setup *setups, const buffers *shared) {
    const mw_context *tuned = setups[THREADED].ctx;
    printf("\n### Kernels\n\n| Work | Portable | %s | %u threads | Vector gain | Thread gain | "
           "Vertices |\n|---|---|---|---|---|---|---|\n",
           mw_context_simd(tuned), mw_context_threads(tuned));
    double times[SETUP_COUNT];
    double morphing[SETUP_COUNT];
    race(skin, setups, shared, MOST_ROUNDS, times);
    print_row("Skin creature.glb, with normals", times, shared->skinned_count);
    race(morph, setups, shared, 15, morphing);
    print_row("Morph scan.glb by 8 targets", morphing, shared->scan_count);
    race(weld, setups, shared, 9, times);
    print_row("Weld scan.glb", times, shared->scan_count);
    race(make_model, setups, shared, 5, times);
    print_row("Whole model of scan.glb, with edges", times, shared->scan_count);
    race(copy_plainly, setups, shared, 15, times);
    printf(
        "\nA plain copy of the bytes that morphing reads takes %.2f ms on one thread, so morphing "
        "takes %.2f × as long.\n",
        1e3 * times[VECTOR], morphing[VECTOR] / times[VECTOR]);
}

static void release(const setup *own) {
    mw_mesh_release(own->morphed);
    mw_pose_free(own->scan_pose);
    mw_pose_free(own->creature_pose);
    mw_scene_free(own->scan);
    mw_scene_free(own->creature);
    mw_context_free(own->ctx);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("Usage: kernels FOLDER_OF_INPUTS\n", stderr);
        return 2;
    }
    setup setups[SETUP_COUNT];
    for (int kind = 0; kind < SETUP_COUNT; kind++) {
        setups[kind] = prepare(argv[1], kind);
    }
    const mw_view positions = mw_mesh_attribute(first_mesh(setups[0].scan), MW_POSITION, 0);
    buffers shared = {mw_mesh_vertex_count(first_mesh(setups[0].creature)), positions.count,
                      need(calloc(positions.count, 6 * sizeof(double))),
                      need(calloc(positions.count, 3 * sizeof(double))),
                      need(calloc(positions.count, sizeof(uint32_t)))};
    mw_view_read_doubles(positions, shared.scan_positions);
    print_results(setups, &shared);
    free(shared.out);
    free(shared.scan_positions);
    free(shared.leaders);
    for (int kind = 0; kind < SETUP_COUNT; kind++) {
        release(&setups[kind]);
    }
    return 0;
}
