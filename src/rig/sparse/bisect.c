/* Separators from the levels of a breadth-first search, after George and Liu, "An automatic nested
 * dissection algorithm for irregular finite element problems" (1978). */
#include "base/memory.h"
#include "rig/sparse/factor.h"

typedef struct search {
    const mwi_order *order;
    mwi_part part;
    uint32_t *queue;
    uint32_t *levels; /* indexed by unknown; MW_NONE if not yet visited */
    uint32_t found;
} search;

static void restart(search *s) {
    for (uint32_t place = s->part.begin; place < s->part.end; place++) {
        s->levels[s->order->unknowns[place]] = MW_NONE;
    }
    s->found = 0;
}

/* The search stays within the part, since the separators around it keep their old levels. */
static void search_from(search *s, uint32_t seed) {
    const mwi_sparse *matrix = s->order->matrix;
    uint32_t *levels = s->levels;
    uint32_t *queue = s->queue;
    uint32_t found = s->found;
    levels[seed] = 0;
    queue[found++] = seed;
    for (uint32_t next = s->found; next < found; next++) {
        const uint32_t unknown = queue[next];
        for (size_t e = matrix->starts[unknown]; e < matrix->starts[unknown + 1]; e++) {
            const uint32_t neighbour = matrix->columns[e];
            if (levels[neighbour] == MW_NONE) {
                levels[neighbour] = levels[unknown] + 1;
                queue[found++] = neighbour;
            }
        }
    }
    s->found = found;
}

/* Queues the other connected components too, and returns the component boundary that is nearest the
 * middle. */
static uint32_t split_components(search *s, uint32_t size) {
    uint32_t best = s->found;
    for (uint32_t place = s->part.begin; place < s->part.end; place++) {
        const uint32_t unknown = s->order->unknowns[place];
        if (s->levels[unknown] == MW_NONE) {
            if (mwi_min(s->found, size - s->found) > mwi_min(best, size - best)) {
                best = s->found;
            }
            search_from(s, unknown);
        }
    }
    return best;
}

/* The range of the queue that holds the smallest level, relative to the pairs that it separates. It
 * is empty if no level has others on both sides. */
static mwi_part best_level(const search *s) {
    mwi_part best = {0, 0};
    double best_worth = 0;
    uint32_t begin = 0;
    for (uint32_t end = 1; end < s->found; end++) {
        if (s->levels[s->queue[end]] != s->levels[s->queue[begin]]) {
            const double worth = (double)begin * (s->found - end) / (end - begin);
            if (worth > best_worth) {
                best_worth = worth;
                best = (mwi_part){begin, end};
            }
            begin = end;
        }
    }
    return best;
}

static bool touches_next_level(const search *s, uint32_t unknown) {
    const mwi_sparse *matrix = s->order->matrix;
    for (size_t e = matrix->starts[unknown]; e < matrix->starts[unknown + 1]; e++) {
        const uint32_t neighbour = matrix->columns[e];
        if (s->levels[neighbour] > s->levels[unknown] &&
            mwi_part_holds(s->part, s->order->places[neighbour])) {
            return true;
        }
    }
    return false;
}

/* Moves the unknowns that separate nothing to the level's start, and leaves them out of it. */
static mwi_part trim_level(const search *s, mwi_part level) {
    for (uint32_t i = level.begin; i < level.end; i++) {
        const uint32_t unknown = s->queue[i];
        if (!touches_next_level(s, unknown)) {
            s->queue[i] = s->queue[level.begin];
            s->queue[level.begin++] = unknown;
        }
    }
    return level;
}

void mwi_order_assign(const mwi_order *order, mwi_part part, const uint32_t *sorted) {
    for (uint32_t place = part.begin; place < part.end; place++) {
        const uint32_t unknown = sorted[place - part.begin];
        order->unknowns[place] = unknown;
        order->places[unknown] = place;
    }
}

bool mwi_bisect(const mwi_order *order, mwi_part part, uint32_t *queue, uint32_t *levels,
                mwi_part halves[2]) {
    const uint32_t size = part.end - part.begin;
    search s = {.order = order, .part = part};
    s.queue = queue + part.begin;
    s.levels = levels;
    restart(&s);
    search_from(&s, order->unknowns[part.begin]);
    mwi_part cut;
    if (s.found < size) {
        cut.begin = cut.end = split_components(&s, size);
    } else {
        /* A search from a pseudo-peripheral vertex gives more, thinner levels. */
        const uint32_t far_end = s.queue[size - 1];
        restart(&s);
        search_from(&s, far_end);
        cut = trim_level(&s, best_level(&s));
    }
    if (cut.begin == 0) {
        return false;
    }
    halves[0] = (mwi_part){part.begin, part.begin + cut.begin};
    halves[1] = (mwi_part){halves[0].end, halves[0].end + size - cut.end};
    mwi_order_assign(order, halves[0], s.queue);
    mwi_order_assign(order, halves[1], s.queue + cut.end);
    mwi_order_assign(order, (mwi_part){halves[1].end, part.end}, s.queue + cut.begin);
    return true;
}
