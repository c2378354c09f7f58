/* Greedy merging: the two hulls whose union is least concave go first. A pair's cost starts as a
 * cheap lower bound, and is made exact only if it comes to be the lowest. */
#include "physics/decompose/chunk.h"

#include "math/bounds.h"

typedef enum certainty {
    FROM_BOUNDS,
    FROM_PROBES,
    EXACT
} certainty;

typedef struct pair {
    float cost;
    certainty certainty;
} pair;

typedef struct member {
    mw_bounds box;
    size_t partner; /* the cheapest among those before it */
    bool is_gone;
} member;

typedef struct merger {
    const mwi_field *field;
    mwi_chunk *chunks;
    member *members;
    size_t count;
    pair *pairs; /* of each member with those before it */
} merger;

static pair *pair_of(const merger *m, size_t a, size_t b) {
    const size_t later = mwi_max(a, b);
    return &m->pairs[later * (later - 1) / 2 + mwi_min(a, b)];
}

static void choose_partner(const merger *m, size_t a) {
    size_t best = 0;
    for (size_t b = 1; b < a; b++) {
        best = pair_of(m, a, b)->cost < pair_of(m, a, best)->cost ? b : best;
    }
    m->members[a].partner = best;
}

/* A gap counts even where the solid fills it, since a bridge would overlap the hulls between. */
static void reset_pair(const merger *m, size_t a, size_t b) {
    const member *one = &m->members[a];
    const member *other = &m->members[b];
    double gap = 0;
    for (size_t k = 0; k < 3; k++) {
        gap = mwi_greater(one->box.low[k] - other->box.high[k], gap);
        gap = mwi_greater(other->box.low[k] - one->box.high[k], gap);
    }
    const double depth = mwi_greater(m->chunks[a].concavity.depth, m->chunks[b].concavity.depth);
    const double cost = one->is_gone || other->is_gone ? HUGE_VAL : mwi_greater(gap / 2, depth);
    *pair_of(m, a, b) = (pair){(float)cost, FROM_BOUNDS};
}

static void reset_member(const merger *m, size_t a, size_t count) {
    const mwi_hull *hull = &m->chunks[a].hull;
    m->members[a].box = mwi_bounds_of_points((const double *)hull->corners, hull->corner_count);
    for (size_t b = 0; b < count; b++) {
        if (b != a) {
            reset_pair(m, a, b);
        }
        if (b > a && m->members[b].partner == a) {
            choose_partner(m, b);
        } else if (b > a && pair_of(m, b, a)->cost < pair_of(m, b, m->members[b].partner)->cost) {
            m->members[b].partner = a;
        }
    }
    choose_partner(m, a);
}

/* Points halfway between corners of the two hulls are within their union. */
static double probe_between(const mwi_field *field, const mwi_hull *a, const mwi_hull *b) {
    double depth = 0;
    for (size_t i = 0; i < a->corner_count; i += a->corner_count / 16 + 1) {
        for (size_t k = 0; k < b->corner_count; k += b->corner_count / 16 + 1) {
            const mwi_vec3 middle = mwi_scale(mwi_add(a->corners[i], b->corners[k]), 0.5);
            depth = mwi_greater(mwi_field_at(field, middle), depth);
        }
    }
    return depth;
}

static bool unite(mwi_job *job, const mwi_hull *a, const mwi_hull *b, mwi_hull *both) {
    mwi_vec3 points[2 * MWI_MOST_CORNERS];
    memcpy(points, a->corners, a->corner_count * sizeof *points);
    memcpy(points + a->corner_count, b->corners, b->corner_count * sizeof *points);
    return mwi_hull_of_vectors(job, points, a->corner_count + b->corner_count, MWI_CHUNK_HULL,
                               both);
}

/* Takes the cheapest pair one stage further. True if that merged it. */
static bool advance(mwi_job *job, const merger *m, size_t a, size_t b) {
    pair *p = pair_of(m, a, b);
    mwi_hull both;
    if (p->certainty == FROM_BOUNDS) {
        const double depth = probe_between(m->field, &m->chunks[a].hull, &m->chunks[b].hull);
        *p = (pair){fmaxf(p->cost, (float)depth), FROM_PROBES};
    } else if (!unite(job, &m->chunks[a].hull, &m->chunks[b].hull, &both)) {
        return false;
    } else if (p->certainty == FROM_PROBES) {
        *p = (pair){fmaxf(p->cost, (float)mwi_measure_concavity(m->field, &both).depth), EXACT};
    } else {
        m->chunks[b].hull = both;
        m->chunks[b].concavity.depth = (double)p->cost;
        m->members[a].is_gone = true;
        reset_member(m, a, m->count);
        reset_member(m, b, m->count);
        return true;
    }
    choose_partner(m, a);
    return false;
}

static float cheapest_cost(const merger *m, size_t a) {
    return pair_of(m, a, m->members[a].partner)->cost;
}

static void merge_all(mwi_job *job, const merger *m, mwi_piece_budget budget) {
    for (size_t left = m->count; left > 1 && mwi_ok(job);) {
        size_t a = 1;
        for (size_t i = 2; i < m->count; i++) {
            a = cheapest_cost(m, i) < cheapest_cost(m, a) ? i : a;
        }
        const double allowed = left > budget.few ? budget.coarse : budget.fine;
        if (left <= budget.most && (double)cheapest_cost(m, a) > allowed) {
            return;
        }
        left -= advance(job, m, a, m->members[a].partner);
    }
}

bool mwi_merge_chunks(mwi_job *job, const mwi_field *field, mwi_piece_budget budget,
                      mwi_chunk *chunks, size_t *count) {
    const merger m = {field, chunks, mwi_alloc_zeroed(job, *count, sizeof *m.members), *count,
                      mwi_alloc(job, *count * *count / 2, sizeof *m.pairs)};
    if (m.members != NULL && m.pairs != NULL) {
        for (size_t i = 0; i < m.count; i++) {
            reset_member(&m, i, i);
        }
        merge_all(job, &m, budget);
        *count = 0;
        for (size_t i = 0; i < m.count; i++) {
            if (!m.members[i].is_gone) {
                memmove(&chunks[(*count)++], &chunks[i], sizeof *chunks);
            }
        }
    }
    mwi_free(job->ctx, m.members);
    mwi_free(job->ctx, m.pairs);
    return mwi_ok(job);
}
