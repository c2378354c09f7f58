/* Ordering triangles in spiral strips, by the traversal of Edgebreaker (Rossignac, "Edgebreaker:
 * Connectivity compression for triangle meshes", 1999). Each triangle shares an edge with the one
 * before, and its third vertex is either new or the next along the previous turn of the spiral.
 * meshopt codes both cases in one byte, and new vertices are neighbours, so their deltas are small.
 */
#include "base/threads.h"
#include "mesh/surface.h"
#include "optimize/geometry/grid_groups.h"

enum {
    LONGEST_SEARCH = 32 /* for a twin, so that a vertex of very high valence costs linear time */
};

/* Half-edge `i` runs from corner `i` to the next corner of its triangle. Until it finds its twin it
 * waits in a list at its lower vertex, and its entry in `twins` is the link to the next one there.
 */
static inline void pair_half_edge(const uint32_t *corners, uint32_t edge, uint32_t from,
                                  uint32_t to, uint32_t *waiting, uint32_t *twins) {
    uint32_t *head = &waiting[from < to ? from : to];
    uint32_t *link = head;
    for (size_t i = 0; *link != MW_NONE && i < LONGEST_SEARCH; i++, link = &twins[*link]) {
        const uint32_t other = *link;
        if (corners[other] == to && corners[mwi_next_corner(other)] == from) {
            *link = twins[other];
            twins[other] = edge;
            twins[edge] = other;
            return;
        }
    }
    twins[edge] = *head;
    *head = edge;
}

/* A half-edge on a border gets MW_NONE. */
static bool find_twins(mwi_job *job, const uint32_t *corners, size_t count, size_t vertex_count,
                       uint32_t *twins) {
    uint32_t *waiting = mwi_alloc(job, vertex_count, sizeof *waiting);
    if (waiting == NULL) {
        return false;
    }
    memset(waiting, 0xff, vertex_count * sizeof *waiting);
    for (uint32_t i = 0; i < 3 * count; i += 3) {
        pair_half_edge(corners, i, corners[i], corners[i + 1], waiting, twins);
        pair_half_edge(corners, i + 1, corners[i + 1], corners[i + 2], waiting, twins);
        pair_half_edge(corners, i + 2, corners[i + 2], corners[i], waiting, twins);
    }
    for (size_t vertex = 0; vertex < vertex_count; vertex++) {
        for (uint32_t edge = waiting[vertex], next = 0; edge != MW_NONE; edge = next) {
            next = twins[edge];
            twins[edge] = MW_NONE;
        }
    }
    mwi_free(job->ctx, waiting);
    return true;
}

typedef struct traversal {
    const uint32_t *corners;
    uint32_t *twins;   /* afterwards, room for the ordered corners */
    bool *visited;     /* for each triangle */
    uint32_t *gates;   /* a stack of half-edges through which triangles are still to be entered */
    uint32_t *entries; /* the half-edges through which they were entered, in order */
    size_t entered;
} traversal;

static inline bool is_open(const traversal *walk, uint32_t gate) {
    return gate != MW_NONE && !walk->visited[gate / 3];
}

/* A depth-first search that turns right where it can, and so keeps to the rim of what is done. */
static void traverse_component(traversal *walk, uint32_t first) {
    size_t depth = 0;
    walk->gates[depth++] = walk->twins[first];
    for (uint32_t gate = first;;) {
        const uint32_t right = mwi_next_corner(gate);
        const uint32_t left = mwi_previous_corner(gate);
        walk->visited[gate / 3] = true;
        walk->entries[walk->entered++] = gate;
        walk->gates[depth] = walk->twins[left];
        depth += is_open(walk, walk->twins[left]);
        for (gate = walk->twins[right]; !is_open(walk, gate); gate = walk->gates[--depth]) {
            if (depth == 0) {
                return;
            }
        }
    }
}

static void take_corners(void *data, size_t begin, size_t end) {
    const traversal *walk = data;
    for (size_t i = begin; i < end; i++) {
        const uint32_t gate = walk->entries[i];
        walk->twins[3 * i] = walk->corners[gate];
        walk->twins[3 * i + 1] = walk->corners[mwi_next_corner(gate)];
        walk->twins[3 * i + 2] = walk->corners[mwi_previous_corner(gate)];
    }
}

bool mwi_order_in_spirals(mwi_job *job, uint32_t *corners, size_t count, size_t vertex_count) {
    traversal walk = {.corners = corners,
                      .twins = mwi_alloc(job, count, 3 * sizeof(uint32_t)),
                      .visited = mwi_alloc_zeroed(job, count, sizeof(bool)),
                      .gates = mwi_alloc(job, count + 1, sizeof(uint32_t)),
                      .entries = mwi_alloc(job, count, sizeof(uint32_t))};
    if (walk.twins != NULL && walk.visited != NULL && walk.gates != NULL && walk.entries != NULL &&
        find_twins(job, corners, count, vertex_count, walk.twins)) {
        for (uint32_t i = 0; i < count; i++) {
            if (!walk.visited[i]) {
                traverse_component(&walk, 3 * i);
            }
        }
        mwi_parallel_for(job->ctx, count, (size_t)4 * MWI_VERTEX_GRAIN, take_corners, &walk);
        memcpy(corners, walk.twins, 3 * count * sizeof *corners);
    }
    mwi_free(job->ctx, walk.twins);
    mwi_free(job->ctx, walk.visited);
    mwi_free(job->ctx, walk.gates);
    mwi_free(job->ctx, walk.entries);
    return mwi_ok(job);
}
