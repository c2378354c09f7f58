/* The limits that keep close parallel surfaces from z-fighting once they are quantised. */
#include "optimize/geometry/layers.h"

/* Faces are parallel if their gap widens by at most this share across the smaller one. */
#define MOST_WIDENING 0.02

/* A gap that widens counts as at least this share of its widest, so that a near touch is cheap. */
#define TAPER_SHARE 0.125

enum {
    MINORITY = 4, /* a count this many times smaller than another is chance */
    RECENT_GAPS = 8
};

mwi_gap mwi_gap_between(mwi_placed_piece base, mwi_placed_piece other, const mwi_overlap *overlap,
                        double noise) {
    const double gap = overlap->nearest;
    const bool meet = gap <= noise;
    const bool parallel =
        !meet && overlap->farthest - gap <= MOST_WIDENING * gap * sqrt(overlap->share);
    const double share = overlap->same_way ? MWI_LAYER_SHARE : MWI_WALL_SHARE;
    const double tapered = mwi_greater(gap, TAPER_SHARE * overlap->farthest / sqrt(overlap->share));
    mwi_gap added = {.sides = {base, other},
                     .parallel_limit = parallel ? share * gap : HUGE_VAL,
                     .any_limit = share * (parallel ? gap : tapered),
                     .parallel = parallel,
                     .meeting = meet};
    added.on_top[overlap->in_front] = parallel && overlap->same_way;
    return added;
}

static bool same_piece(mwi_placed_piece a, mwi_placed_piece b) {
    return a.placement == b.placement && a.piece == b.piece;
}

static void merge(mwi_gap *into, const mwi_gap *other) {
    into->parallel_limit = mwi_lesser(into->parallel_limit, other->parallel_limit);
    into->any_limit = mwi_lesser(into->any_limit, other->any_limit);
    into->parallel += other->parallel;
    into->meeting += other->meeting;
    const bool swapped = !same_piece(into->sides[0], other->sides[0]);
    into->on_top[0] += other->on_top[swapped];
    into->on_top[1] += other->on_top[!swapped];
}

void mwi_gaps_add(mwi_job *job, mwi_gaps *found, const mwi_gap *added) {
    for (size_t i = found->count; i-- > 0 && found->count - i <= RECENT_GAPS;) {
        if (same_piece(found->items[i].sides[0], added->sides[0]) &&
            same_piece(found->items[i].sides[1], added->sides[1])) {
            merge(&found->items[i], added);
            return;
        }
    }
    MWI_ADD(job, found, *added);
}

static uint64_t key_of(const mwi_gap *found) {
    const uint64_t a = (uint64_t)found->sides[0].placement << 32 | found->sides[0].piece;
    const uint64_t b = (uint64_t)found->sides[1].placement << 32 | found->sides[1].piece;
    return mwi_hash_mix(mwi_hash_mix(0, a < b ? a : b), a < b ? b : a);
}

void mwi_gaps_gather(mwi_job *job, mwi_gaps *pairs, mwi_map *numbers, const mwi_gaps *more) {
    for (size_t i = 0; i < more->count && MWI_RESERVE(job, pairs, 1); i++) {
        const uint64_t key = key_of(&more->items[i]);
        const mw_index known = mwi_map_get(numbers, key);
        if (known != MW_NONE) {
            merge(&pairs->items[known], &more->items[i]);
        } else if (mwi_map_set(job, numbers, key, (mw_index)pairs->count)) {
            pairs->items[pairs->count++] = more->items[i];
        }
    }
}

/* Pieces that meet may lie apart elsewhere. They do not if each is about as often on top. */
double mwi_gap_limit(const mwi_gap *pair) {
    const bool within = same_piece(pair->sides[0], pair->sides[1]);
    if (pair->meeting == 0 && !within) {
        return pair->any_limit;
    }
    const size_t fewer = mwi_min(pair->on_top[0], pair->on_top[1]);
    const bool interwoven = !within && fewer * MINORITY > pair->parallel;
    const bool by_chance = pair->parallel * MINORITY < pair->meeting;
    return interwoven || by_chance ? HUGE_VAL : pair->parallel_limit;
}
