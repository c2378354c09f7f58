/* Symbolic factorisation: the elimination tree, the column counts of L, and relaxed supernodes
 * (panels) with their row patterns. */
#include "base/sets.h"
#include "base/sizes.h"
#include "rig/sparse/factor.h"

/* A panel may store zeros, since a wide one is quicker than several narrow ones. */
enum {
    FREE_ZEROS = 24,
    ENTRIES_PER_ZERO = 16
};

/* The arrays are indexed by position in the elimination order. */
typedef struct tree {
    const mwi_order *order;
    uint32_t size;
    uint32_t *parents;
    uint32_t *spans;   /* of the subtree, with its root */
    uint32_t *heights; /* entries in the column, with the diagonal */
    uint32_t *spare[3];
} tree;

/* Liu, "The role of elimination trees in sparse factorization" (1990). */
static void find_parents(const tree *t) {
    const mwi_sparse *matrix = t->order->matrix;
    uint32_t *ancestors = t->spare[0];
    for (uint32_t row = 0; row < t->size; row++) {
        const uint32_t unknown = t->order->unknowns[row];
        t->parents[row] = MW_NONE;
        ancestors[row] = MW_NONE;
        for (size_t e = matrix->starts[unknown]; e < matrix->starts[unknown + 1]; e++) {
            for (uint32_t column = t->order->places[matrix->columns[e]]; column < row;) {
                const uint32_t next = ancestors[column];
                ancestors[column] = row;
                if (next == MW_NONE) {
                    t->parents[column] = row;
                }
                column = next;
            }
        }
    }
}

static void find_subtree_sizes(const tree *t) {
    memset(t->spans, 0, t->size * sizeof *t->spans);
    for (uint32_t column = 0; column < t->size; column++) {
        t->spans[column]++;
        if (t->parents[column] != MW_NONE) {
            t->spans[t->parents[column]] += t->spans[column];
        }
    }
}

/* Postorders the tree, so that each subtree is a range that ends with its root. The fill-in does
 * not change. */
static void postorder(const tree *t) {
    uint32_t *moved = t->spare[0];
    uint32_t *free_ends = t->spare[1];
    uint32_t *sorted = t->spare[2];
    uint32_t roots_end = t->size;
    find_subtree_sizes(t);
    for (uint32_t column = t->size; column-- > 0;) {
        const uint32_t parent = t->parents[column];
        uint32_t *end = parent == MW_NONE ? &roots_end : &free_ends[parent];
        moved[column] = *end - 1;
        free_ends[column] = *end - 1;
        *end -= t->spans[column];
        sorted[moved[column]] = t->order->unknowns[column];
    }
    mwi_order_assign(t->order, (mwi_part){0, t->size}, sorted);
    for (uint32_t column = 0; column < t->size; column++) {
        const uint32_t parent = t->parents[column];
        sorted[moved[column]] = parent == MW_NONE ? MW_NONE : moved[parent];
    }
    memcpy(t->parents, sorted, t->size * sizeof *sorted);
    find_subtree_sizes(t);
}

/* A row of L is the union of the paths up the tree from the matrix's entries to the diagonal. So
 * count 1 where a path starts, and -1 where it meets the one before or passes the diagonal; a
 * column's height is then its subtree's sum. Gilbert, Ng and Peyton, "An efficient algorithm to
 * compute row and column counts for sparse Cholesky factorization" (1994). */
static void find_column_counts(const tree *t) {
    const mwi_sparse *matrix = t->order->matrix;
    uint32_t *finished = t->spare[0]; /* union-find, to lowest unfinished ancestors */
    uint32_t *last_start = t->spare[1];
    for (uint32_t column = 0; column < t->size; column++) {
        finished[column] = column;
        last_start[column] = MW_NONE;
        t->heights[column] = t->spans[column] == 1;
    }
    for (uint32_t column = 0; column < t->size; column++) {
        const uint32_t unknown = t->order->unknowns[column];
        for (size_t e = matrix->starts[unknown]; e < matrix->starts[unknown + 1]; e++) {
            const uint32_t row = t->order->places[matrix->columns[e]];
            if (row > column) {
                t->heights[column]++;
                if (last_start[row] != MW_NONE) {
                    t->heights[mwi_sets_find(finished, last_start[row])]--;
                }
                last_start[row] = column;
            }
        }
        if (t->parents[column] != MW_NONE) {
            finished[column] = t->parents[column];
            t->heights[t->parents[column]] += t->heights[column] - 1;
        }
    }
}

/* A group of columns is identified by its highest column. */
typedef struct groups {
    uint32_t *widths; /* 0 once it has joined its parent's */
    uint32_t *zeros;
} groups;

/* The tallest child is the one that may add zeros in proportion to the group's size. */
static void try_to_join(const tree *t, groups g, uint32_t child, bool is_tallest) {
    const uint32_t parent = t->parents[child];
    const size_t width = g.widths[parent] + g.widths[child];
    const size_t new_rows = g.widths[parent] + t->heights[parent] - t->heights[child];
    const size_t added = new_rows * g.widths[child];
    const size_t zeros = added + g.zeros[parent] + g.zeros[child];
    const size_t entries = mwi_panel_offset(width, width + t->heights[parent] - 1);
    const bool is_cheap =
        added <= FREE_ZEROS || (is_tallest && zeros <= entries / ENTRIES_PER_ZERO);
    if (is_cheap && width <= MWI_MAX_PANEL_WIDTH) {
        g.widths[parent] = (uint32_t)width;
        g.zeros[parent] = (uint32_t)zeros;
        g.widths[child] = 0;
    }
}

/* Returns the number of groups. */
static size_t join_columns(const tree *t, groups g) {
    for (uint32_t column = 0; column < t->size; column++) {
        const uint32_t first = column + 1 - t->spans[column];
        g.widths[column] = 1;
        g.zeros[column] = 0;
        if (first == column) {
            continue;
        }
        uint32_t tallest = column - 1;
        for (uint32_t end = column; end > first; end -= t->spans[end - 1]) {
            tallest = t->heights[end - 1] > t->heights[tallest] ? end - 1 : tallest;
        }
        try_to_join(t, g, tallest, true);
        for (uint32_t end = column; end > first; end -= t->spans[end - 1]) {
            if (end - 1 != tallest) {
                try_to_join(t, g, end - 1, false);
            }
        }
    }
    size_t count = 0;
    for (uint32_t column = 0; column < t->size; column++) {
        count += g.widths[column] > 0;
    }
    return count;
}

/* Panels take the order of their highest columns. */
static void make_panels(const tree *t, const uint32_t *widths, mwi_elimination *e) {
    uint32_t *panel_of = t->spare[1];
    uint32_t *free_ends = t->spare[2];
    uint32_t *sorted = t->spans;
    uint32_t next_panel = (uint32_t)e->factor->panel_count;
    uint32_t end = t->size;
    for (uint32_t column = t->size; column-- > 0;) {
        const uint32_t parent = t->parents[column];
        const uint32_t width = widths[column];
        uint32_t panel = parent == MW_NONE ? MW_NONE : panel_of[parent];
        if (width > 0) {
            e->parents[--next_panel] = panel;
            panel = next_panel;
            e->factor->panels[panel] =
                (mwi_panel){.width = width, .height = width + t->heights[column] - 1};
            free_ends[panel] = end;
            end -= width;
        }
        const uint32_t place = --free_ends[panel];
        panel_of[column] = panel;
        e->panel_at[place] = panel;
        sorted[place] = t->order->unknowns[column];
    }
    mwi_order_assign(t->order, (mwi_part){0, t->size}, sorted);
}

bool mwi_group_columns(mwi_job *job, mwi_elimination *e) {
    const size_t n = e->order.matrix->size;
    uint32_t *block = mwi_alloc(job, 6 * n, sizeof *block);
    if (block == NULL) {
        return false;
    }
    const tree t = {.order = &e->order,
                    .size = (uint32_t)n,
                    .parents = block,
                    .spans = block + n,
                    .heights = block + 2 * n,
                    .spare = {block + 3 * n, block + 4 * n, block + 5 * n}};
    find_parents(&t);
    postorder(&t);
    find_column_counts(&t);
    const groups g = {t.spare[0], t.spare[1]};
    const size_t count = join_columns(&t, g);
    e->factor->panel_count = count;
    e->factor->panels = mwi_alloc(job, count, sizeof *e->factor->panels);
    e->parents = mwi_alloc(job, count, sizeof *e->parents);
    e->panel_at = mwi_alloc(job, n, sizeof *e->panel_at);
    if (mwi_ok(job)) {
        make_panels(&t, g.widths, e);
    }
    mwi_free(job->ctx, block);
    return mwi_ok(job);
}

/* The rows of each panel, and the panels that update it. */

static bool make_room(mwi_job *job, mwi_factor *factor) {
    size_t value_count = 0;
    for (size_t i = 0; i < factor->panel_count; i++) {
        const mwi_panel *panel = &factor->panels[i];
        factor->row_count += panel->height;
        value_count = mwi_size_sum(value_count, mwi_panel_offset(panel->width, panel->height));
    }
    factor->rows = mwi_alloc(job, factor->row_count, sizeof *factor->rows);
    factor->values = mwi_alloc(job, value_count, sizeof *factor->values);
    if (!mwi_ok(job)) {
        return false;
    }
    uint32_t *rows = factor->rows;
    double *values = factor->values;
    for (size_t i = 0; i < factor->panel_count; i++) {
        mwi_panel *panel = &factor->panels[i];
        panel->rows = rows;
        panel->values = values;
        rows += panel->height;
        values += mwi_panel_offset(panel->width, panel->height);
    }
    return true;
}

/* A row is in each panel on the way up the tree from one of its entries to its diagonal. Taking the
 * rows in order leaves every list sorted. */
static void list_rows(const mwi_elimination *e, uint32_t *filled) {
    const mwi_sparse *matrix = e->order.matrix;
    const mwi_panel *panels = e->factor->panels;
    for (uint32_t row = 0; row < matrix->size; row++) {
        const uint32_t unknown = e->order.unknowns[row];
        const uint32_t own = e->panel_at[row];
        panels[own].rows[filled[own]++] = row;
        for (size_t entry = matrix->starts[unknown]; entry < matrix->starts[unknown + 1]; entry++) {
            uint32_t panel = e->panel_at[e->order.places[matrix->columns[entry]]];
            while (panel < own && panels[panel].rows[filled[panel] - 1] != row) {
                panels[panel].rows[filled[panel]++] = row;
                panel = e->parents[panel];
            }
        }
    }
}

/* Counts each panel's updates or, once there is room, lists them. Going backwards turns the end of
 * each list into its start. */
static void visit_updates(const mwi_elimination *e) {
    for (uint32_t source = (uint32_t)e->factor->panel_count; source-- > 0;) {
        const mwi_panel *panel = &e->factor->panels[source];
        for (uint32_t begin = panel->width, end = begin; begin < panel->height; begin = end) {
            const uint32_t target = e->panel_at[panel->rows[begin]];
            while (end < panel->height && e->panel_at[panel->rows[end]] == target) {
                end++;
            }
            if (e->updates == NULL) {
                e->update_starts[target]++;
            } else {
                e->updates[--e->update_starts[target]] = (mwi_update){source, begin, end};
            }
        }
    }
}

static bool list_updates(mwi_job *job, mwi_elimination *e) {
    const size_t count = e->factor->panel_count;
    e->update_starts = mwi_alloc_zeroed(job, count + 1, sizeof *e->update_starts);
    if (e->update_starts == NULL) {
        return false;
    }
    visit_updates(e);
    for (size_t i = 0; i < count; i++) {
        e->update_starts[i + 1] += e->update_starts[i];
    }
    e->updates = mwi_alloc(job, e->update_starts[count], sizeof *e->updates);
    if (e->updates == NULL) {
        return false;
    }
    visit_updates(e);
    return true;
}

bool mwi_find_pattern(mwi_job *job, mwi_elimination *e) {
    if (!make_room(job, e->factor)) {
        return false;
    }
    uint32_t *filled = mwi_alloc_zeroed(job, e->factor->panel_count, sizeof *filled);
    if (filled == NULL) {
        return false;
    }
    list_rows(e, filled);
    mwi_free(job->ctx, filled);
    return list_updates(job, e);
}
