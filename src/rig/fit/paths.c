/* Centre lines by Dijkstra's algorithm, where a step costs more the nearer it is to the outline:
 * after Bitter, Kaufman and Sato, "Penalized-distance volumetric skeleton algorithm", 2001. */
#include "base/memory.h"
#include "base/sort.h"
#include "rig/fit/silhouette.h"

#define GAP_COST 4 /* a step along the outline costs 1 */

typedef struct path_search {
    mwi_job *job;
    const mwi_silhouette *image;
    double max_outside;
    mwi_fit_path *paths;
    MWI_LIST(uint64_t) heap; /* pixels, keyed by cost */
} path_search;

static uint64_t heap_entry(const path_search *search, uint32_t pixel) {
    return mwi_keyed(mwi_float_key((float)search->paths[pixel].cost), pixel);
}

static void reach(path_search *search, uint32_t pixel, mwi_fit_path path) {
    search->paths[pixel] = path;
    if (MWI_PUSH(search->job, &search->heap) == NULL) {
        return;
    }
    const uint64_t entry = heap_entry(search, pixel);
    uint64_t *items = search->heap.items;
    size_t at = search->heap.count - 1;
    for (; at > 0 && items[(at - 1) / 2] > entry; at = (at - 1) / 2) {
        items[at] = items[(at - 1) / 2];
    }
    items[at] = entry;
}

static uint64_t take_cheapest(path_search *search) {
    uint64_t *items = search->heap.items;
    const uint64_t cheapest = items[0];
    const size_t count = --search->heap.count;
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && items[child + 1] < items[child];
        if (items[child] >= items[count]) {
            break;
        }
        items[at] = items[child];
        at = child;
    }
    items[at] = items[count];
    return cheapest;
}

static void visit_neighbours(path_search *search, uint32_t pixel) {
    const mwi_silhouette *image = search->image;
    const mwi_fit_path from = search->paths[pixel];
    for (int i = 0; i < 9; i++) {
        const int x = (int)pixel % image->width + i % 3 - 1;
        const int y = (int)pixel / image->width + i / 3 - 1;
        if (i == 4 || x < 0 || y < 0 || x >= image->width || y >= image->height) {
            continue;
        }
        const uint32_t other = (uint32_t)(y * image->width + x);
        const double clearance = image->pixels[other].clearance;
        const double step = i % 2 == 0 ? sqrt(2) : 1;
        const double cost = clearance > 0 ? 1 / (clearance * clearance) : GAP_COST;
        const mwi_fit_path path = {from.cost + step * cost, from.length + step,
                                   from.outside + (clearance > 0 ? 0 : step), pixel};
        if (path.cost < search->paths[other].cost && path.outside <= search->max_outside) {
            reach(search, other, path);
        }
    }
}

mwi_fit_path *mwi_silhouette_paths(mwi_job *job, const mwi_silhouette *image, double line,
                                   double max_outside) {
    path_search search = {.job = job, .image = image, .max_outside = max_outside};
    search.paths = mwi_alloc(job, mwi_silhouette_size(image), sizeof *search.paths);
    MWI_RESERVE(job, &search.heap, 32 * (size_t)image->height);
    for (uint32_t i = 0; search.paths != NULL && i < mwi_silhouette_size(image); i++) {
        search.paths[i] = (mwi_fit_path){.cost = HUGE_VAL, .next = MW_NONE};
        if (image->pixels[i].thickness > 0 && fabs(mwi_silhouette_point(image, i).x - line) < 1) {
            reach(&search, i, (mwi_fit_path){.next = MW_NONE});
        }
    }
    while (search.paths != NULL && search.heap.count > 0 && mwi_ok(job)) {
        const uint64_t entry = take_cheapest(&search);
        if (entry == heap_entry(&search, (uint32_t)entry)) {
            visit_neighbours(&search, (uint32_t)entry);
        }
    }
    mwi_free(job->ctx, search.heap.items);
    if (!mwi_ok(job)) {
        mwi_free(job->ctx, search.paths);
        return NULL;
    }
    return search.paths;
}
