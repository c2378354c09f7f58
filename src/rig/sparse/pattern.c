/* The rows of each panel, and the panels that update it. */
#include "rig/sparse/factor.h"

static bool make_room(mwi_job *job, mwi_factor *factor) {
    size_t value_count = 0;
    for (size_t i = 0; i < factor->panel_count; i++) {
        const mwi_panel *panel = &factor->panels[i];
        factor->row_count += panel->height;
        value_count += mwi_panel_offset(panel->width, panel->height);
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
