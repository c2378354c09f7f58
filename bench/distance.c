/* Prints the triangles of SIMPLIFIED, and the root mean square and the greatest distance from the
 * vertices of ORIGINAL to them, as shares of its diagonal. */
#include "math/bounds.h"
#include "math/triangle.h"
#include "mesh/surface.h"
#include "scene/snapshot.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct triangle {
    mwi_vec3 corners[3];
} triangle;

/* Each cell lists the triangles whose boxes touch it. */
typedef struct grid {
    MWI_LIST(triangle) triangles;
    MWI_LIST(uint32_t) entry_cells;
    MWI_LIST(uint32_t) entry_triangles;
    mwi_fans entries;
    mw_bounds bounds;
    double step;
    long side;
} grid;

static void require(const mwi_job *job) {
    if (!mwi_ok(job)) {
        fprintf(stderr, "%s\n", job->error.message);
        exit(1);
    }
}

static mwi_snapshot load_world(mwi_job *job, const char *path) {
    const mwi_format_features features = {.name = "a surface"};
    mwi_snapshot snapshot = {0};
    mw_scene *scene = mw_scene_load(job->ctx, path, NULL, &job->error);
    require(job);
    mwi_snapshot_create(job, scene, &features, &(mw_save_opts){0}, &snapshot);
    require(job);
    return snapshot;
}

static long cell_of(const grid *g, double value, size_t axis) {
    return (long)mwi_clamp((value - g->bounds.low[axis]) / g->step, 0, (double)g->side - 1);
}

typedef void cell_visitor(grid *g, uint32_t cell, void *data);

static void visit_cells(grid *g, const mw_bounds *box, cell_visitor *visit, void *data) {
    for (long x = cell_of(g, box->low[0], 0); x <= cell_of(g, box->high[0], 0); x++) {
        for (long y = cell_of(g, box->low[1], 1); y <= cell_of(g, box->high[1], 1); y++) {
            for (long z = cell_of(g, box->low[2], 2); z <= cell_of(g, box->high[2], 2); z++) {
                visit(g, (uint32_t)((x * g->side + y) * g->side + z), data);
            }
        }
    }
}

static void enter_last_triangle(grid *g, uint32_t cell, void *job) {
    uint32_t *place = MWI_PUSH(job, &g->entry_cells);
    uint32_t *number = MWI_PUSH(job, &g->entry_triangles);
    require(job);
    *place = cell;
    *number = (uint32_t)g->triangles.count - 1;
}

static grid make_grid(mwi_job *job, const mwi_snapshot *snapshot) {
    grid g = {.bounds = snapshot->bounds,
              .side = lround(fmin(sqrt((double)snapshot->triangle_count), 256))};
    const mwi_vec3 size = mwi_bounds_size(&g.bounds);
    g.step = fmax(size.x, fmax(size.y, size.z)) / (double)g.side;
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        for (size_t face = 0; face < mesh->primitive_count; face++) {
            triangle *added = MWI_PUSH(job, &g.triangles);
            mw_bounds box = mwi_bounds_empty();
            require(job);
            for (size_t k = 0; k < 3; k++) {
                added->corners[k] = mwi_vec3_at(mesh->positions, mesh->corners[3 * face + k]);
                mwi_bounds_add(&box, added->corners[k]);
            }
            visit_cells(&g, &box, enter_last_triangle, job);
        }
    }
    mwi_fans_create(job, g.entry_cells.items, g.entry_cells.count,
                    (size_t)(g.side * g.side * g.side), &g.entries);
    require(job);
    return g;
}

typedef struct search {
    mwi_vec3 point;
    double squared;
} search;

static void search_cell(grid *g, uint32_t cell, void *data) {
    search *s = data;
    for (uint32_t i = g->entries.starts[cell]; i < g->entries.starts[cell + 1]; i++) {
        const triangle *t = &g->triangles.items[g->entry_triangles.items[g->entries.corners[i]]];
        s->squared = fmin(s->squared, mwi_triangle_nearest(t->corners, s->point).squared_distance);
    }
}

/* Widens the search until what it has found lies within its reach. */
static double distance_to(grid *g, mwi_vec3 p) {
    search s = {p, HUGE_VAL};
    double reach = g->step / 32;
    do {
        reach *= 2;
        const mw_bounds box = {{p.x - reach, p.y - reach, p.z - reach},
                               {p.x + reach, p.y + reach, p.z + reach}};
        visit_cells(g, &box, search_cell, &s);
    } while (s.squared > reach * reach);
    return sqrt(s.squared);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: distance ORIGINAL SIMPLIFIED\n", stderr);
        return 2;
    }
    mwi_job job = mwi_job_begin(mw_context_create(NULL, NULL), NULL);
    const mwi_snapshot original = load_world(&job, argv[1]);
    const mwi_snapshot simplified = load_world(&job, argv[2]);
    grid g = make_grid(&job, &simplified);
    double sum = 0;
    double worst = 0;
    for (size_t i = 0; i < original.meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &original.meshes.items[i];
        for (size_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
            const double distance = distance_to(&g, mwi_vec3_at(mesh->positions, vertex));
            sum += distance * distance;
            worst = fmax(worst, distance);
        }
    }
    const double diagonal = mwi_length(mwi_bounds_size(&original.bounds));
    printf("%zu %g %g\n", simplified.triangle_count,
           sqrt(sum / (double)original.vertex_count) / diagonal, worst / diagonal);
    return 0;
}
