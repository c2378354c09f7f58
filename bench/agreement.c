/* Prints how much of the weight differs between two files that have the same vertices and skins:
 * 1 - Σ min(one, other), averaged over points. Then how many vertices of the second have none. */
#include "base/map.h"
#include "mesh/influences.h"
#include "scene/scene.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_SLOTS = 1024
};

typedef struct tally {
    mwi_job job;
    mwi_map seen; /* points, by skin and position */
    double difference;
    size_t points;
    size_t weightless;
} tally;

typedef struct side {
    const mw_skin *skin;
    const mw_mesh *mesh;
} side;

/* By node, and summing to 1. */
static size_t read_weights(side from, size_t vertex, mwi_influence *list) {
    const size_t count = mwi_influences_read(from.mesh, vertex, list);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += list[i].weight;
    }
    for (size_t i = 0; i < count; i++) {
        list[i] = (mwi_influence){from.skin->joints[list[i].joint], list[i].weight / total};
    }
    return count;
}

static void compare_vertex(tally *sum, side one, side other, size_t vertex) {
    static mwi_influence lists[2][MOST_SLOTS];
    const size_t counts[] = {read_weights(one, vertex, lists[0]),
                             read_weights(other, vertex, lists[1])};
    sum->weightless += counts[1] == 0;
    double place[3];
    mwi_view_read(sum->job.ctx, &mwi_mesh_array(one.mesh, MW_POSITION, 0)->view, vertex, 1, place);
    const uint64_t key =
        mwi_hash_mix(mwi_hash_bytes(place, sizeof place), mwi_pointer_key(one.skin));
    if (mwi_map_get(&sum->seen, key) != MW_NONE) {
        return;
    }
    mwi_map_set(&sum->job, &sum->seen, key, 0);
    sum->points++;
    sum->difference++;
    for (size_t i = 0; i < counts[0] * counts[1]; i++) {
        const mwi_influence a = lists[0][i / counts[1]];
        const mwi_influence b = lists[1][i % counts[1]];
        sum->difference -= a.joint == b.joint ? fmin(a.weight, b.weight) : 0;
    }
}

static void compare_node(tally *sum, mw_scene *const scenes[2], mw_index index) {
    const mw_node *nodes[] = {mw_scene_node(scenes[0], index), mw_scene_node(scenes[1], index)};
    const mw_geometry *geometry = mw_scene_geometry(scenes[0], nodes[0]->geometry);
    for (size_t part = 0;
         nodes[0]->skin != MW_NONE && geometry != NULL && part < geometry->part_count; part++) {
        side sides[2];
        for (size_t k = 0; k < 2; k++) {
            sides[k] = (side){mw_scene_skin(scenes[k], nodes[k]->skin),
                              mw_scene_geometry(scenes[k], nodes[k]->geometry)->parts[part].mesh};
        }
        for (size_t vertex = 0; vertex < sides[0].mesh->vertex_count; vertex++) {
            compare_vertex(sum, sides[0], sides[1], vertex);
        }
    }
}

int main(int argc, char **argv) {
    tally sum = {.job = mwi_job_begin(mw_context_create(NULL, NULL), NULL)};
    mw_scene *scenes[2] = {NULL, NULL};
    for (int i = 0; i < 2 && argc == 3 && sum.job.ctx != NULL && mwi_ok(&sum.job); i++) {
        scenes[i] = mw_scene_load(sum.job.ctx, argv[i + 1], NULL, &sum.job.error);
    }
    if (scenes[0] == NULL || scenes[1] == NULL) {
        fprintf(stderr, "Usage: agreement ONE OTHER\n%s\n", sum.job.error.message);
        return 1;
    }
    for (mw_index i = 0; i < scenes[0]->nodes.count; i++) {
        compare_node(&sum, scenes, i);
    }
    printf("%.6f %zu\n", sum.difference / (double)sum.points, sum.weightless);
    return 0;
}
