/* Schedules the supernodal LDLᵀ factorisation. Independent subtrees of the elimination tree
 * (branches) run in parallel. The panels above them (the trunk) are each split among the threads.
 * */
#include "rig/sparse/factor.h"

#include "base/sizes.h"
#include "base/threads.h"

enum {
    BRANCHES = 32,             /* a large tree is cut into at least this many */
    MIN_BRANCH_COST = 1 << 22, /* in cost */
    PANEL_COST = 4096          /* overhead, besides its arithmetic */
};

typedef struct branch {
    size_t begin, end;
} branch;

typedef struct schedule {
    const mwi_elimination *e;
    uint64_t *subtree_costs;
    uint64_t total;
    uint64_t limit; /* a panel whose subtree costs more belongs to the trunk */
    MWI_LIST(branch) branches;
} schedule;

static uint64_t cost_of(const mwi_panel *panel) {
    return PANEL_COST + (uint64_t)panel->width * panel->height * panel->height;
}

static bool in_trunk(const schedule *s, size_t panel) {
    return panel != MW_NONE && s->subtree_costs[panel] > s->limit;
}

static void add_up_costs(schedule *s) {
    const mwi_factor *factor = s->e->factor;
    for (size_t i = 0; i < factor->panel_count; i++) {
        const uint32_t parent = s->e->parents[i];
        s->subtree_costs[i] += cost_of(&factor->panels[i]);
        *(parent == MW_NONE ? &s->total : &s->subtree_costs[parent]) += s->subtree_costs[i];
    }
    s->limit = mwi_max64(s->total / BRANCHES, MIN_BRANCH_COST);
}

/* A branch is a range of whole subtrees, so that many small components make few tasks. */
static bool find_branches(mwi_job *job, schedule *s) {
    const size_t count = s->e->factor->panel_count;
    size_t begin = 0;
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t parent = s->e->parents[i];
        if (in_trunk(s, i) || (parent != MW_NONE && !in_trunk(s, parent))) {
            continue;
        }
        cost += s->subtree_costs[i];
        if (cost >= s->limit / 2) {
            MWI_ADD(job, &s->branches, (branch){begin, i + 1});
            begin = i + 1;
            cost = 0;
        }
    }
    return MWI_ADD(job, &s->branches, (branch){begin, count});
}

static bool factor_branch(mwi_job *job, void *data, size_t index) {
    const schedule *s = data;
    const branch run = s->branches.items[index];
    for (size_t i = run.begin; i < run.end; i++) {
        if (!in_trunk(s, i)) {
            mwi_factor_panel(job->ctx, s->e, i, false);
        }
    }
    return true;
}

static bool factor_trunk(mwi_job *job, const schedule *s) {
    const size_t count = s->e->factor->panel_count;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += in_trunk(s, i) ? cost_of(&s->e->factor->panels[i]) : 0;
    }
    uint64_t done = 0;
    for (size_t i = 0; i < count; i++) {
        if (in_trunk(s, i)) {
            if (!mwi_progress(job, "joining factors", done, total)) {
                return false;
            }
            done += cost_of(&s->e->factor->panels[i]);
            mwi_factor_panel(job->ctx, s->e, i, true);
        }
    }
    return true;
}

static bool factor_panels(mwi_job *job, const mwi_elimination *e) {
    schedule s = {.e = e};
    s.subtree_costs = mwi_alloc_zeroed(job, e->factor->panel_count, sizeof *s.subtree_costs);
    if (s.subtree_costs == NULL) {
        return false;
    }
    add_up_costs(&s);
    const bool done = find_branches(job, &s) &&
                      mwi_parallel_tasks(job, "factoring", s.branches.count, factor_branch, &s) &&
                      factor_trunk(job, &s);
    mwi_free(job->ctx, s.subtree_costs);
    mwi_free(job->ctx, s.branches.items);
    return done;
}

static bool eliminate(mwi_job *job, mwi_elimination *e, mwi_order_method method) {
    if (!mwi_order_unknowns(job, &e->order, method) || !mwi_progress(job, "analysing", 0, 2) ||
        !mwi_group_columns(job, e) || !mwi_progress(job, "analysing", 1, 2) ||
        !mwi_find_pattern(job, e) || !factor_panels(job, e)) {
        return false;
    }
    /* Remap the rows to the original unknowns, so that a solve can work in place. */
    for (size_t i = 0; i < e->factor->row_count; i++) {
        e->factor->rows[i] = e->order.unknowns[e->factor->rows[i]];
    }
    return true;
}

mwi_factor *mwi_factor_create_by(mwi_job *job, const mwi_sparse *matrix, mwi_order_method method) {
    if (matrix->size >= MW_NONE) {
        mwi_set_error(job, MW_ERROR_LIMIT, "%zu unknowns are too many to solve for", matrix->size);
        return NULL;
    }
    mwi_elimination e = {.order.matrix = matrix};
    e.factor = mwi_alloc_zeroed(job, 1, sizeof *e.factor);
    e.order.unknowns = mwi_alloc(job, matrix->size, sizeof *e.order.unknowns);
    e.order.places = mwi_alloc(job, matrix->size, sizeof *e.order.places);
    if (!mwi_ok(job) || !eliminate(job, &e, method)) {
        mwi_factor_free(job->ctx, e.factor);
        e.factor = NULL;
    }
    mwi_free(job->ctx, e.order.unknowns);
    mwi_free(job->ctx, e.order.places);
    mwi_free(job->ctx, e.panel_at);
    mwi_free(job->ctx, e.parents);
    mwi_free(job->ctx, e.update_starts);
    mwi_free(job->ctx, e.updates);
    return e.factor;
}

mwi_factor *mwi_factor_create(mwi_job *job, const mwi_sparse *matrix) {
    return mwi_factor_create_by(job, matrix, MWI_ORDER_BEST);
}

void mwi_factor_free(const mw_context *ctx, mwi_factor *factor) {
    if (factor != NULL) {
        mwi_free(ctx, factor->panels);
        mwi_free(ctx, factor->rows);
        mwi_free(ctx, factor->values);
        mwi_free(ctx, factor);
    }
}
