/* Large parts are bisected, in rounds that the threads share. What is left is ordered by
 * approximate minimum degree or, without libamd, is small enough to stay as it is. */
#include "rig/sparse/factor.h"

#include "base/memory.h"
#include "base/threads.h"

#if MWI_WITH_AMD
#include <suitesparse/amd.h>
#endif

/* Minimum degree gives about a fifth less fill on scans, but on large regular grids takes half as
 * much arithmetic again, and runs on one thread. */
enum {
    LARGEST_FOR_DISSECTION = 8,
    LARGEST_FOR_DEGREE = 1 << 16,
    MAX_ROUNDS = 100 /* bounds the time on a graph that only ever splits unevenly */
};

typedef struct dissection {
    const mwi_order *order;
    bool by_degree;
    bool last_round;
    uint32_t *queue;
    uint32_t *levels;
    MWI_LIST(mwi_part) parts;
    mwi_part *halves; /* two for each part, empty if it is finished */
} dissection;

#if MWI_WITH_AMD
/* Lists each unknown's neighbours within the part, and returns how many there are in all. */
static int copy_graph(const mwi_order *order, mwi_part part, int *starts, int *lengths,
                      int *lists) {
    const mwi_sparse *matrix = order->matrix;
    int used = 0;
    for (uint32_t i = 0; i < part.end - part.begin; i++) {
        const uint32_t unknown = order->unknowns[part.begin + i];
        starts[i] = used;
        for (size_t e = matrix->starts[unknown]; e < matrix->starts[unknown + 1]; e++) {
            const uint32_t place = order->places[matrix->columns[e]];
            if (mwi_part_holds(part, place)) {
                lists[used++] = (int)(place - part.begin);
            }
        }
        lengths[i] = used - starts[i];
    }
    return used;
}

/* amd_2 is amd_order without its checks, its copy and its calls of malloc. */
static bool order_by_degree(mwi_job *job, const dissection *d, mwi_part part) {
    const uint32_t *unknowns = d->order->unknowns + part.begin;
    const size_t *row_starts = d->order->matrix->starts;
    const size_t n = part.end - part.begin;
    size_t entries = 0;
    for (size_t i = 0; i < n; i++) {
        entries += row_starts[unknowns[i] + 1] - row_starts[unknowns[i]];
    }
    const size_t room = entries + entries / 5 + 2 * n;
    if (room > INT32_MAX) {
        return mwi_fail(job, MW_ERROR_LIMIT, "%zu joined unknowns are too many to solve for", n);
    }
    int *starts = mwi_alloc(job, 9 * n + room, sizeof *starts);
    if (starts == NULL) {
        return false;
    }
    int *lengths = starts + n;
    int *chosen = lengths + n;
    int *work = chosen + n;
    int *lists = work + 6 * n;
    const int used = copy_graph(d->order, part, starts, lengths, lists);
    amd_2((int)n, starts, lists, lengths, (int)room, used, work, work + n, chosen, work + 2 * n,
          work + 3 * n, work + 4 * n, work + 5 * n, NULL, NULL);
    uint32_t *sorted = d->queue + part.begin;
    for (size_t i = 0; i < n; i++) {
        sorted[i] = unknowns[chosen[i]];
    }
    mwi_order_assign(d->order, part, sorted);
    mwi_free(job->ctx, starts);
    return true;
}
#endif

static bool order_part(mwi_job *job, void *data, size_t index) {
    const dissection *d = data;
    const mwi_part part = d->parts.items[index];
    const size_t largest = d->by_degree ? LARGEST_FOR_DEGREE : LARGEST_FOR_DISSECTION;
    if (part.end - part.begin > largest && !d->last_round &&
        mwi_bisect(d->order, part, d->queue, d->levels, &d->halves[2 * index])) {
        return true;
    }
#if MWI_WITH_AMD
    if (d->by_degree) {
        return order_by_degree(job, d, part);
    }
#endif
    return mwi_ok(job);
}

static void add_part(mwi_job *job, dissection *d, mwi_part part) {
    mwi_part *added = part.end - part.begin > 1 ? MWI_PUSH(job, &d->parts) : NULL;
    if (added != NULL) {
        *added = part;
    }
}

static void run_round(mwi_job *job, dissection *d) {
    const size_t count = d->parts.count;
    d->halves = mwi_alloc_zeroed(job, 2 * count, sizeof *d->halves);
    if (d->halves != NULL && mwi_parallel_tasks(job, NULL, count, order_part, d)) {
        d->parts.count = 0;
        for (size_t i = 0; i < 2 * count; i++) {
            add_part(job, d, d->halves[i]);
        }
    }
    mwi_free(job->ctx, d->halves);
}

bool mwi_order_unknowns(mwi_job *job, const mwi_order *order, mwi_order_method method) {
    const uint32_t size = (uint32_t)order->matrix->size;
    for (uint32_t i = 0; i < size; i++) {
        order->unknowns[i] = i;
        order->places[i] = i;
    }
    dissection d = {.order = order, .by_degree = MWI_WITH_AMD && method == MWI_ORDER_BEST};
    d.queue = mwi_alloc(job, size, sizeof *d.queue);
    d.levels = mwi_alloc(job, size, sizeof *d.levels);
    add_part(job, &d, (mwi_part){0, size});
    /* The number of rounds is not known in advance, so the progress only approaches 1. */
    for (size_t round = 0; d.parts.count > 0 && mwi_progress(job, "ordering", round, round + 4);
         round++) {
        d.last_round = round == MAX_ROUNDS;
        run_round(job, &d);
    }
    mwi_free(job->ctx, d.queue);
    mwi_free(job->ctx, d.levels);
    mwi_free(job->ctx, d.parts.items);
    return mwi_ok(job);
}
