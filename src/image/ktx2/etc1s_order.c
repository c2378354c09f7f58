/* Which entries of the ETC1S codebooks are alike: to order them for small codes, and to search. */
#include "base/simd.h"
#include "image/ktx2/etc1s_encoder.h"

#include <math.h>

enum {
    LANES = 64,
    NEIGHBOR_GRAIN = 128
};

void mwi_etc1s_move_endpoints(mwi_etc1s_encoder *e, const uint16_t *places, size_t count) {
    mwi_etc1s_endpoint old[MWI_MOST_ENTRIES];
    memcpy(old, e->image.endpoints, sizeof old);
    for (size_t i = 0; i < e->image.endpoint_count; i++) {
        if (places[i] < count) {
            e->image.endpoints[places[i]] = old[i];
            e->palettes[places[i]] = mwi_etc1s_palette(&e->space, old[i]);
        }
    }
    e->image.endpoint_count = count;
    for (size_t i = 0; i < e->block_count; i++) {
        e->blocks[i].endpoint = places[e->blocks[i].endpoint];
    }
}

void mwi_etc1s_move_selectors(mwi_etc1s_encoder *e, const uint16_t *places, size_t count) {
    uint32_t old[MWI_MOST_ENTRIES];
    memcpy(old, e->image.selectors, sizeof old);
    for (size_t i = 0; i < e->image.selector_count; i++) {
        if (places[i] < count) {
            e->image.selectors[places[i]] = old[i];
        }
    }
    e->image.selector_count = count;
    for (size_t i = 0; i < e->block_count; i++) {
        e->blocks[i].selector = places[e->blocks[i].selector];
    }
}

typedef struct endpoint_chain {
    uint32_t starts[MWI_MOST_ENTRIES + 2]; /* of each endpoint's partners */
    float pulls[MWI_MOST_ENTRIES];
    uint16_t places[MWI_MOST_ENTRIES];
    uint16_t waiting[MWI_MOST_ENTRIES];
    uint16_t partners[]; /* the other end of each delta */
} endpoint_chain;

/* Lists the deltas by a counting sort: called once to count, and once to fill. */
static void list_deltas(const mwi_etc1s_encoder *e, endpoint_chain *c, bool fill) {
    for (size_t s = 0; s < e->image.slice_count; s++) {
        const mwi_etc1s_slice *slice = &e->image.slices[s];
        for (size_t i = 1; i < (size_t)slice->width * slice->height; i++) {
            const uint16_t from = slice->blocks[i - 1].endpoint;
            const uint16_t to = slice->blocks[i].endpoint;
            if (from == to ||
                (i >= slice->width && slice->blocks[i - slice->width].endpoint == to)) {
                continue;
            }
            if (fill) {
                c->partners[c->starts[from + 1]++] = to;
                c->partners[c->starts[to + 1]++] = from;
            } else {
                c->starts[from + 2]++;
                c->starts[to + 2]++;
            }
        }
    }
}

static int endpoint_distance(mwi_etc1s_endpoint a, mwi_etc1s_endpoint b) {
    return __builtin_abs(a.color[0] - b.color[0]) + __builtin_abs(a.color[1] - b.color[1]) +
           __builtin_abs(a.color[2] - b.color[2]) + __builtin_abs(a.table - b.table);
}

/* Next comes the endpoint that has the most deltas to the last few, for its number of deltas. */
static void chain_endpoints(const mwi_etc1s_image *image, endpoint_chain *c) {
    size_t next = 0;
    for (size_t i = 0; i < image->endpoint_count; i++) {
        c->waiting[i] = (uint16_t)i;
        next = image->endpoints[i].color[1] < image->endpoints[next].color[1] ? i : next;
    }
    for (size_t left = image->endpoint_count; left-- > 0;) {
        const size_t last = c->waiting[next];
        c->waiting[next] = c->waiting[left];
        c->places[last] = (uint16_t)(image->endpoint_count - 1 - left);
        for (size_t i = c->starts[last]; i < c->starts[last + 1]; i++) {
            const size_t other = c->partners[i];
            c->pulls[other] += 1 / sqrtf((float)(c->starts[other + 1] - c->starts[other]));
        }
        float most = -1e30F;
        for (size_t i = 0; i < left; i++) {
            const size_t other = c->waiting[i];
            const float pull =
                c->pulls[other] -
                0.04F * (float)endpoint_distance(image->endpoints[last], image->endpoints[other]);
            c->pulls[other] = c->pulls[other] * 0.9F + 1e-9F; /* never a slow subnormal */
            if (pull > most) {
                most = pull;
                next = i;
            }
        }
    }
}

bool mwi_etc1s_order_endpoints(mwi_etc1s_encoder *e) {
    endpoint_chain *c =
        mwi_alloc_zeroed(e->job, 1, sizeof *c + 2 * e->block_count * sizeof c->partners[0]);
    if (c == NULL) {
        return false;
    }
    list_deltas(e, c, false);
    for (size_t i = 0; i < e->image.endpoint_count; i++) {
        c->starts[i + 2] += c->starts[i + 1];
    }
    list_deltas(e, c, true);
    chain_endpoints(&e->image, c);
    mwi_etc1s_move_endpoints(e, c->places, e->image.endpoint_count);
    mwi_free(e->job->ctx, c);
    return true;
}

/* Each row is stored as its exclusive or with the row of the selector before. So next comes the
 * selector that changes the fewest rows and bits. */
bool mwi_etc1s_order_selectors(mwi_etc1s_encoder *e) {
    const size_t count = e->image.selector_count;
    uint16_t *places = mwi_alloc(e->job, 2 * count, sizeof *places);
    if (places == NULL) {
        return false;
    }
    uint8_t costs[256];
    for (unsigned change = 0; change < 256; change++) {
        costs[change] = (uint8_t)((change != 0 ? 3 : 0) +
                                  2 * __builtin_popcount((change | change >> 1) & 0x55) +
                                  __builtin_popcount(change & 0xaa));
    }
    uint16_t *waiting = places + count;
    for (size_t i = 0; i < count; i++) {
        waiting[i] = (uint16_t)i;
    }
    size_t next = 0;
    for (size_t left = count; left-- > 0;) {
        const uint32_t last = e->image.selectors[waiting[next]];
        places[waiting[next]] = (uint16_t)(count - 1 - left);
        waiting[next] = waiting[left];
        int least = 1000;
        for (size_t i = 0; i < left; i++) {
            const uint32_t x = last ^ e->image.selectors[waiting[i]];
            const int cost =
                costs[x & 255] + costs[x >> 8 & 255] + costs[x >> 16 & 255] + costs[x >> 24];
            if (cost < least) {
                least = cost;
                next = i;
            }
        }
    }
    mwi_etc1s_move_selectors(e, places, count);
    mwi_free(e->job->ctx, places);
    return true;
}

/* Coordinates are small enough for squared distances of 16 bits. */
typedef struct neighbor_search {
    int16_t points[MWI_MOST_ENTRIES / LANES][16][LANES];
    size_t count;
    size_t dimensions;
    size_t wanted;
    uint16_t *lists;
} neighbor_search;

/* The list is sorted, after a first item of zero. This has no branch, and is vectorised. */
static void insert_neighbor(uint32_t nearest[MWI_NEAR_SELECTORS + 1], uint32_t keyed) {
    uint32_t next[MWI_NEAR_SELECTORS];
    for (size_t i = 0; i < MWI_NEAR_SELECTORS; i++) {
        const uint32_t later = nearest[i] > keyed ? nearest[i] : keyed;
        next[i] = nearest[i + 1] < later ? nearest[i + 1] : later;
    }
    memcpy(nearest + 1, next, sizeof next);
}

/* Flag 8 a + b becomes bit 8 b + a. */
static uint64_t gather_flags(const uint8_t flags[LANES]) {
    uint64_t mask = 0;
    for (size_t i = 0; i < LANES / 8; i++) {
        uint64_t eight = 0;
        memcpy(&eight, flags + 8 * i, sizeof eight);
        mask |= eight << i;
    }
    return mask;
}

static void find_neighbors_of(const neighbor_search *s, size_t index) {
    uint32_t nearest[MWI_NEAR_SELECTORS + 1] = {0};
    for (size_t i = 1; i <= MWI_NEAR_SELECTORS; i++) {
        nearest[i] = 0xffff0000 | (uint32_t)index;
    }
    const size_t groups = (s->count + LANES - 1) / LANES;
    size_t group = index / LANES; /* the likeliest first */
    for (size_t g = 0; g < groups; g++, group = group + 1 < groups ? group + 1 : 0) {
        uint16_t distances[LANES] = {0};
        for (size_t d = 0; d < s->dimensions; d++) {
            const int16_t own = s->points[index / LANES][d][index % LANES];
            for (size_t i = 0; i < LANES; i++) {
                const int16_t step = (int16_t)(s->points[group][d][i] - own);
                distances[i] = (uint16_t)(distances[i] + step * step);
            }
        }
        const uint16_t bound = (uint16_t)(nearest[s->wanted] >> 16);
        uint8_t nearer[LANES];
        for (size_t i = 0; i < LANES; i++) {
            nearer[i] = distances[i] < bound;
        }
        for (uint64_t mask = gather_flags(nearer); mask != 0; mask &= mask - 1) {
            const size_t bit = (size_t)__builtin_ctzll(mask);
            const size_t other = group * LANES + bit % 8 * 8 + bit / 8;
            if (other != index && other < s->count) {
                insert_neighbor(nearest,
                                (uint32_t)distances[other % LANES] << 16 | (uint32_t)other);
            }
        }
    }
    for (size_t i = 0; i < s->wanted; i++) {
        s->lists[index * s->wanted + i] = (uint16_t)nearest[i + 1];
    }
}

static void find_neighbors(void *data, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        find_neighbors_of(data, i);
    }
}
MWI_SIMD_VARIANT(void, find_neighbors, (void *data, size_t begin, size_t end),
                 find_neighbors(data, begin, end))

/* Frees `s`. */
static bool search(mwi_etc1s_encoder *e, neighbor_search *s, size_t count, size_t dimensions,
                   size_t wanted, void *lists) {
    s->count = count;
    s->dimensions = dimensions;
    s->wanted = wanted;
    s->lists = lists;
    mwi_etc1s_share(e, count, NEIGHBOR_GRAIN, MWI_TUNED(e->job->ctx, find_neighbors), s);
    mwi_free(e->job->ctx, s);
    return mwi_ok(e->job);
}

bool mwi_etc1s_link_endpoints(mwi_etc1s_encoder *e) {
    neighbor_search *s = mwi_alloc_zeroed(e->job, 1, sizeof *s);
    if (s == NULL) {
        return false;
    }
    for (size_t i = 0; i < e->image.endpoint_count; i++) {
        const mwi_four_colors *p = &e->palettes[i];
        const float point[4] = {mwi_sum4(p->y), mwi_sum4(p->u), mwi_sum4(p->v), p->y[3] - p->y[0]};
        for (size_t d = 0; d < 4; d++) {
            s->points[i / LANES][d][i % LANES] = (int16_t)(point[d] / 8);
        }
    }
    return search(e, s, e->image.endpoint_count, 4, MWI_NEAR_ENDPOINTS, e->near_endpoints);
}

bool mwi_etc1s_link_selectors(mwi_etc1s_encoder *e) {
    static const int16_t levels[4] = {-10, -3, 3, 10}; /* every table is close to this shape */
    neighbor_search *s = mwi_alloc_zeroed(e->job, 1, sizeof *s);
    if (s == NULL) {
        return false;
    }
    for (size_t i = 0; i < e->image.selector_count; i++) {
        for (size_t d = 0; d < 16; d++) {
            s->points[i / LANES][d][i % LANES] = levels[mwi_selector_at(e->image.selectors[i], d)];
        }
    }
    return search(e, s, e->image.selector_count, 16, MWI_NEAR_SELECTORS, e->near_selectors);
}
