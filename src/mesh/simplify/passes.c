/* Choosing the edges of each pass, and sharing them among threads. */
#include "base/sizes.h"
#include "base/sort.h"
#include "base/threads.h"
#include "mesh/simplify/simplifier.h"

enum {
    BLOCK_CORNERS = 1 << 17,
    PREFETCH_DISTANCE = 4, /* the prefetch distance, in edges */
    KEY_SHIFT = 16,
    BATCH = 64,
    PLENTY = 1 << 15 /* triangles, among which a few out of order do no harm */
};

/* The most edges that a pass tries, for each triangle. Fewer are slower, and hardly better. Far
 * from the goal the order matters less, since most of what is left will go too. */
#define SHARE_OF_EDGES 0.4
#define EARLY_SHARE 1.0

/* A *hub* is a point of high valence, as where thousands of pieces meet. Testing one of its edges
 * visits all of its faces, and it takes only one collapse in a pass. Bounding both the visits in a
 * pass and the number of such passes keeps the time linear. */
enum {
    HUB_VISITS = 12, /* for each triangle */
    HUB_PASSES = 48
};

typedef MWI_LIST(uint64_t) candidates;

/* A range of points, and the edges that start at them. */
typedef struct block {
    candidates edges; /* at the end, those that reach outside the block */
    size_t collapsed;
    double worst_error;
} block;

typedef struct pass {
    mwi_simplifier *s;
    mwi_cost_limit limit;
    bool in_blocks; /* it cannot pass the goal */
    bool early; /* far from the goal, so edges between blocks can wait until the blocks have shifted
                 */
    block *blocks;
    size_t block_count;
    size_t collapsed;
    size_t deferred;
} pass;

typedef struct triple {
    uint32_t words[3];
} triple;

/* `to` may be `from`. */
static inline void move_triple(void *array, size_t to, size_t from) {
    triple moved;
    memcpy(&moved, (triple *)array + from, sizeof moved);
    memcpy((triple *)array + to, &moved, sizeof moved);
}

static void move_triples(void *array, size_t to, const uint32_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        move_triple(array, to + i, from[i]);
    }
}

/* Returns where the triangles that are alive end. */
static size_t close_gaps(const mwi_simplifier *s, size_t kept, size_t from, size_t end) {
    uint32_t *points = s->corner_points;
    for (; kept == from && from < end && points[3 * from] != MW_NONE; from++) {
        kept++;
    }
    uint32_t alive[BATCH] = {0};
    for (; from < end; from += BATCH) {
        const size_t size = mwi_min(BATCH, end - from);
        size_t count = 0;
        for (size_t i = 0; i < size; i++) {
            alive[count] = (uint32_t)(from + i);
            count += points[3 * (from + i)] != MW_NONE;
        }
        move_triples(points, kept, alive, count);
        move_triples(s->corner_wedges, kept, alive, count);
        if (s->costs != NULL) {
            move_triples(s->costs, kept, alive, count);
        }
        kept += count;
    }
    return kept;
}

void mwi_simplifier_compact(mwi_simplifier *s) {
    size_t kept = 0;
    for (size_t i = 0; i < s->patch_count; i++) {
        mwi_patch *patch = &s->patches[i];
        const size_t from = patch->first_triangle;
        patch->first_triangle = kept;
        kept = close_gaps(s, kept, from,
                          i + 1 < s->patch_count ? patch[1].first_triangle : s->triangle_count);
        patch->triangle_count = kept - patch->first_triangle;
    }
    s->triangle_count = kept;
    s->fans = s->later_fans;
}

size_t mwi_simplifier_count(const mwi_simplifier *s) {
    size_t count = 0;
    for (size_t i = 0; i < s->patch_count; i++) {
        const mwi_patch *patch = &s->patches[i];
        count = mwi_size_sum(count, mwi_size_product(patch->triangle_count, patch->group.copies));
    }
    return count;
}

static uint32_t bucket_of(float cost) {
    return mwi_float_key(cost) >> MWI_BUCKET_SHIFT;
}

void mwi_cost_histogram_add(mwi_cost_histogram *costs, const mwi_simplifier *s) {
    for (size_t corner = 0; corner < 3 * s->triangle_count; corner++) {
        costs->sizes[bucket_of(s->costs[corner])]++;
    }
    costs->total = 0;
    for (uint32_t bucket = 0; bucket < bucket_of(MWI_COST_TOO_HIGH); bucket++) {
        costs->total += costs->sizes[bucket];
    }
}

mwi_cost_limit mwi_cost_histogram_limit(const mwi_cost_histogram *costs, size_t wanted) {
    mwi_cost_limit limit = {0};
    const uint32_t last = bucket_of(MWI_COST_TOO_HIGH);
    uint32_t bucket = 0;
    for (; bucket < last; bucket++) {
        const bool enough = limit.edge_count >= (wanted + 1) / 2;
        if (enough && limit.edge_count + costs->sizes[bucket] > wanted) {
            break;
        }
        limit.edge_count += costs->sizes[bucket];
    }
    limit.has_all = bucket == last;
    while (bucket > 1 && costs->sizes[bucket - 1] == 0) {
        bucket--;
    }
    const uint32_t bits = bucket << MWI_BUCKET_SHIFT;
    memcpy(&limit.cost, &bits, sizeof bits);
    return limit;
}

static uint32_t first_point_of(const mwi_simplifier *s, size_t block_index) {
    size_t low = 0;
    for (size_t high = s->point_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (s->fans.starts[middle] < block_index * BLOCK_CORNERS) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (uint32_t)low;
}

static bool sort_edges(mwi_job *job, candidates *edges) {
    if (!MWI_RESERVE(job, edges, edges->count)) {
        return false;
    }
    mwi_sort_keyed(edges->items, edges->items + edges->count, edges->count);
    return true;
}

/* Costs within 1% of each other are as good as equal, and half a key sorts twice as fast. */
static uint64_t edge_by_cost(float cost, uint32_t corner) {
    return mwi_keyed(mwi_float_key(cost) >> KEY_SHIFT, corner);
}

static bool list_edges(mwi_job *job, const mwi_collapser *c, candidates *edges) {
    const mwi_simplifier *s = c->s;
    const float *costs = s->costs;
    const float limit = c->limit;
    const uint32_t first = s->fans.starts[c->first_point];
    const uint32_t end = s->fans.starts[c->end_point];
    if (!MWI_RESERVE(job, edges, (size_t)(end - first) + 1)) {
        return false;
    }
    size_t count = 0;
    for (size_t at = first; at < end; at += BATCH) {
        const uint32_t *corners = s->fans.corners + at;
        const size_t size = mwi_min(BATCH, end - at);
        float own[BATCH];
        for (size_t i = 0; i < size; i++) {
            own[i] = costs[corners[i]];
        }
        for (size_t i = 0; i < size; i++) {
            edges->items[count] = edge_by_cost(own[i], corners[i]);
            count += own[i] < limit;
        }
    }
    edges->count = count;
    return true;
}

/* A stable counting sort of edges whose keys are below 256. */
static void sort_by_byte(const uint64_t *from, uint64_t *to, size_t count) {
    uint32_t places[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++) {
        places[mwi_key_of(from[i]) + 1]++;
    }
    for (size_t key = 1; key <= UINT8_MAX; key++) {
        places[key] += places[key - 1];
    }
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t size = mwi_min(BATCH, count - first);
        uint32_t at[BATCH];
        for (size_t i = 0; i < size; i++) {
            at[i] = places[mwi_key_of(from[first + i])]++;
        }
        for (size_t i = 0; i < size; i++) {
            to[at[i]] = from[first + i];
        }
    }
}

/* Lists in `out`, which may overlap `edges`, those that find both ends free, keyed by their place.
 */
static size_t claim_ends(const mwi_collapser *c, const uint64_t *edges, size_t total,
                         uint64_t *out) {
    const uint32_t *points = c->s->corner_points;
    uint8_t *flags = c->s->flags;
    const uint32_t first = c->first_point;
    const uint32_t span = c->end_point - first;
    const uint64_t to_byte = ((uint64_t)UINT8_MAX << 32) / mwi_max(span, 1);
    uint32_t ends[BATCH][2];
    uint64_t placed[BATCH];
    uint8_t claims[BATCH];
    for (size_t i = 0; i < total; i++) {
        const uint32_t corner = (uint32_t)edges[i];
        const uint32_t from = points[corner];
        const uint32_t next = points[mwi_corner_after(corner)];
        ends[i][0] = from;
        ends[i][1] = next - first < span ? next : from;
        placed[i] = mwi_keyed((uint32_t)((from - first) * to_byte >> 32), corner);
    }
    for (size_t i = 0; i < total; i++) {
        uint8_t *const at[2] = {flags + ends[i][0], flags + ends[i][1]};
        const unsigned had[2] = {*at[0], *at[1]};
        const unsigned claim = ~(had[0] | had[1]) & MWI_POINT_CLAIMED;
        *at[0] = (uint8_t)(had[0] | claim);
        *at[1] = (uint8_t)(had[1] | claim);
        claims[i] = claim != 0;
    }
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        out[count] = placed[i];
        count += claims[i];
    }
    return count;
}

/* Greedy matching: gives each point to its cheapest edge that is still free, and puts those edges
 * roughly in memory order. An edge that leaves the block claims only its own end. The list must
 * have room for as many again. */
static void match_edges(const mwi_collapser *c, candidates *edges) {
    uint64_t *spare = edges->items + edges->count;
    const size_t total = edges->count;
    const uint32_t top = bucket_of(c->limit);
    for (size_t i = 0; i < total; i++) {
        const uint32_t below =
            top - (mwi_key_of(edges->items[i]) >> (MWI_BUCKET_SHIFT - KEY_SHIFT));
        edges->items[i] =
            mwi_keyed(UINT8_MAX - (uint32_t)mwi_min(below, UINT8_MAX), (uint32_t)edges->items[i]);
    }
    sort_by_byte(edges->items, spare, total);
    size_t count = 0;
    for (size_t i = 0; i < total; i += BATCH) {
        count += claim_ends(c, spare + i, mwi_min(BATCH, total - i), spare + count);
    }
    sort_by_byte(spare, edges->items, count);
    edges->count = count;
}

/* Unless it is inlined, GCC finds that it has no effect, and drops the call. */
__attribute__((always_inline)) static inline void fetch_ahead(const mwi_simplifier *s,
                                                              uint32_t corner) {
    const uint32_t ends[2] = {corner, mwi_corner_after(corner)};
    const size_t line = 64;
    for (size_t k = 0; k < 2 && s->corner_points[corner] != MW_NONE; k++) {
        const char *summary = (const char *)&s->summaries[s->corner_points[ends[k]]];
        const char *features =
            (const char *)(s->features + s->corner_wedges[ends[k]] * s->layout.count);
        const uint32_t point = s->corner_points[ends[k]];
        __builtin_prefetch(&s->positions[point]);
        __builtin_prefetch(&s->fans.corners[s->fans.starts[point]]);
        __builtin_prefetch(&s->wedge_weights[s->corner_wedges[ends[k]]]);
        __builtin_prefetch(summary);
        __builtin_prefetch(summary + line);
        __builtin_prefetch(summary + sizeof(mwi_summary) - 1);
        for (size_t at = 0; at < s->layout.count * sizeof(mwi_feature) + line / 2; at += line) {
            __builtin_prefetch(features + at);
        }
    }
}

/* A block's list is kept until all blocks finish. Freeing its spare capacity lets the next block
 * reuse that memory, which is cached and already paged in. */
static bool trim_edges(mwi_job *job, candidates *edges) {
    uint64_t *items =
        mwi_ok(job) ? mwi_resize(job, edges->items, edges->count, sizeof *items) : NULL;
    if (items != NULL) {
        *edges = (candidates){items, edges->count, edges->count};
    }
    return items != NULL;
}

/* Collapses a matching of the edges, and returns how many went. Those that need the whole mesh stay
 * in the list, unless they reach outside and `may_wait`. */
static size_t collapse_matching(mwi_collapser *c, candidates *edges, bool may_wait) {
    const mwi_simplifier *s = c->s;
    if (!MWI_RESERVE(c->job, edges, edges->count)) {
        return 0;
    }
    match_edges(c, edges);
    size_t left = 0;
    size_t collapsed = 0;
    for (size_t i = 0; i < edges->count; i++) {
        const uint32_t corner = (uint32_t)edges->items[i];
        size_t triangles = 0;
        if (i + PREFETCH_DISTANCE < edges->count) {
            fetch_ahead(s, (uint32_t)edges->items[i + PREFETCH_DISTANCE]);
        }
        const mwi_outcome outcome = mwi_collapse(c, corner, &triangles);
        edges->items[left] = edge_by_cost(s->costs[corner], corner);
        left += outcome == MWI_WHOLE || (outcome == MWI_FOREIGN && !may_wait);
        collapsed += outcome == MWI_COLLAPSED;
    }
    edges->count = left;
    mwi_free(c->job->ctx, c->around.items);
    return collapsed;
}

static bool run_block(mwi_job *job, void *data, size_t index) {
    const pass *now = data;
    const mwi_simplifier *s = now->s;
    block *own = &now->blocks[index];
    mwi_collapser c = {.job = job,
                       .s = s,
                       .first_point = first_point_of(s, index),
                       .end_point = first_point_of(s, index + 1),
                       .limit = now->limit.cost};
    if (list_edges(job, &c, &own->edges) && now->in_blocks) {
        own->collapsed = collapse_matching(&c, &own->edges, now->early);
        own->worst_error = c.worst_error;
    }
    return trim_edges(job, &own->edges);
}

size_t mwi_simplifier_run_alone(mwi_job *job, mwi_simplifier *s, float limit) {
    mwi_collapser c = {.job = job, .s = s, .end_point = (uint32_t)s->point_count, .limit = limit};
    candidates edges = {0};
    const uint32_t corners = 3 * (uint32_t)s->triangle_count;
    const float *costs = s->costs;
    if (!MWI_RESERVE(job, &edges, (size_t)corners + 1)) {
        return 0;
    }
    size_t count = 0;
    for (uint32_t corner = 0; corner < corners; corner++) {
        const float cost = costs[corner];
        edges.items[count] = edge_by_cost(cost, corner);
        count += cost < limit;
    }
    edges.count = count;
    const size_t collapsed = collapse_matching(&c, &edges, true);
    mwi_free(job->ctx, edges.items);
    s->worst_error = fmax(s->worst_error, c.worst_error);
    s->triangle_count = close_gaps(s, 0, 0, s->triangle_count);
    return collapsed;
}

static mwi_patch *patch_of(const mwi_simplifier *s, uint32_t corner) {
    size_t low = 0;
    for (size_t high = s->patch_count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(s->patches[middle].first_triangle <= corner / 3 ? &low : &high) = middle;
    }
    return &s->patches[low];
}

/* A connected component is removed only if its patch has other triangles, so that no mesh is lost
 * whole. The count omits the blocks' collapses, but those never touch or remove such a
 * component. */
static void run_rest(pass *now, const candidates *edges, size_t excess) {
    mwi_simplifier *s = now->s;
    const size_t hub_budget = s->hub_passes < HUB_PASSES ? HUB_VISITS * s->triangle_count : 0;
    mwi_collapser c = {.job = s->job,
                       .s = s,
                       .end_point = (uint32_t)s->point_count,
                       .limit = now->limit.cost,
                       .hub_budget = hub_budget};
    for (size_t i = 0; i < edges->count && excess > 0; i++) {
        mwi_patch *patch = patch_of(s, (uint32_t)edges->items[i]);
        size_t triangles = patch->triangle_count;
        if (mwi_collapse(&c, (uint32_t)edges->items[i], &triangles) == MWI_COLLAPSED) {
            patch->triangle_count -= triangles;
            excess -= mwi_min(excess, triangles * patch->group.copies);
            now->collapsed++;
        }
    }
    s->hub_passes += c.hub_budget < hub_budget;
    now->deferred = c.deferred;
    s->worst_error = fmax(s->worst_error, c.worst_error);
    mwi_free(s->job->ctx, c.around.items);
}

static void run_pass(pass *now, size_t excess) {
    mwi_simplifier *s = now->s;
    mwi_job *job = s->job;
    now->block_count = (3 * s->triangle_count + BLOCK_CORNERS - 1) / BLOCK_CORNERS;
    now->blocks = mwi_alloc_zeroed(job, now->block_count, sizeof *now->blocks);
    if (now->blocks == NULL) {
        return;
    }
    mwi_parallel_tasks(job, NULL, now->block_count, run_block, now);
    candidates rest = {0};
    for (const block *each = now->blocks; each < now->blocks + now->block_count; each++) {
        uint64_t *added = mwi_ok(job) ? MWI_EXTEND(job, &rest, each->edges.count) : NULL;
        if (added != NULL) {
            memcpy(added, each->edges.items, each->edges.count * sizeof *added);
        }
        now->collapsed += each->collapsed;
        s->worst_error = fmax(s->worst_error, each->worst_error);
        mwi_free(job->ctx, each->edges.items);
    }
    if (mwi_ok(job) && sort_edges(job, &rest)) {
        run_rest(now, &rest, excess);
    }
    mwi_free(job->ctx, rest.items);
    mwi_free(job->ctx, now->blocks);
}

static mw_simplify_stop why_stuck(const mwi_simplifier *s) {
    bool locked = false;
    for (size_t corner = 0; corner < 3 * s->triangle_count; corner++) {
        if (s->costs[corner] == MWI_COST_TOO_HIGH) {
            return MW_SIMPLIFY_ERROR;
        }
        locked |= (s->flags[s->corner_points[corner]] & MWI_POINT_LOCKED) != 0;
    }
    return locked ? MW_SIMPLIFY_LOCKED : MW_SIMPLIFY_SHAPE;
}

/* Takes no more edges than would reach the goal, so that an expensive one never goes before a cheap
 * one that is waiting for the next pass. The last few of a large mesh are not worth extra
 * passes, the less so when many triangles have gone, which evens out the costs. */
static size_t edges_wanted(const mwi_simplifier *s, size_t collapses, size_t gone, bool early) {
    const size_t few =
        mwi_max(s->triangle_count / 200, mwi_min(s->triangle_count / 15, gone / 100));
    const bool nearly_there = s->triangle_count > PLENTY && collapses < few;
    const size_t most = (size_t)(SHARE_OF_EDGES * (double)s->triangle_count) + 1;
    if (early) {
        return (size_t)(EARLY_SHARE * (double)s->triangle_count);
    }
    return nearly_there ? 4 * collapses : mwi_min(collapses, most);
}

mw_simplify_stop mwi_simplifier_run(mwi_simplifier *s, size_t start, size_t goal) {
    size_t most_copies = 1;
    for (size_t i = 0; i < s->patch_count; i++) {
        most_copies = mwi_max(most_copies, s->patches[i].group.copies);
    }
    size_t reach = 1;
    for (size_t count = mwi_simplifier_count(s); count > goal; count = mwi_simplifier_count(s)) {
        if (!mwi_progress(s->job, "simplifying", start - count, start - goal)) {
            break;
        }
        const size_t collapses = (count - goal + 2 * most_copies - 1) / (2 * most_copies);
        pass now = {.s = s,
                    .early = s->triangle_count > MWI_EARLY_TRIANGLES &&
                             3 * collapses > s->triangle_count};
        mwi_simplifier_bound_costs(s);
        mwi_cost_histogram costs = {0};
        mwi_cost_histogram_add(&costs, s);
        now.limit = mwi_cost_histogram_limit(
            &costs, reach * edges_wanted(s, collapses, start - count, now.early));
        now.in_blocks = s->triangle_count > BLOCK_CORNERS / 3 && reach == 1 &&
                        (now.early || now.limit.edge_count < collapses);
        run_pass(&now, count - goal);
        if (now.collapsed + now.deferred == 0 && now.limit.has_all && !now.in_blocks) {
            return why_stuck(s);
        }

        /* Where the cheap edges are all refused, or all meet at one point, look further. */
        reach = (now.collapsed + now.deferred) * 16 <= now.limit.edge_count
                    ? mwi_min(2 * reach, UINT32_MAX)
                    : 1;
        mwi_simplifier_compact(s);
    }
    return MW_SIMPLIFY_COUNT;
}
