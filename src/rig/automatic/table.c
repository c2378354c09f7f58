#include "rig/automatic/table.h"

#define FAINTEST 0.01

bool mwi_table_create(mwi_job *job, size_t rows, size_t slots, mwi_weight_table *table) {
    *table =
        (mwi_weight_table){mwi_alloc_zeroed(job, rows, slots * sizeof(mwi_influence)), slots, rows};
    return table->entries != NULL;
}

static bool is_stronger(mwi_influence a, mwi_influence b) {
    return a.weight > b.weight || (a.weight == b.weight && a.joint < b.joint);
}

/* Puts an influence at `at`, or as far before it as it belongs. */
static void settle(mwi_influence *row, size_t at, mwi_influence influence) {
    for (; at > 0 && is_stronger(influence, row[at - 1]); at--) {
        row[at] = row[at - 1];
    }
    row[at] = influence;
}

void mwi_table_offer(const mwi_weight_table *table, size_t row, mwi_influence offered) {
    mwi_influence *entries = mwi_table_row(table, row);
    if (offered.weight > 0 && is_stronger(offered, entries[table->slots - 1])) {
        settle(entries, table->slots - 1, offered);
    }
}

void mwi_table_add(const mwi_weight_table *table, size_t row, mwi_influence added) {
    mwi_influence *entries = mwi_table_row(table, row);
    for (size_t i = 0; i < table->slots && entries[i].weight > 0; i++) {
        if (entries[i].joint == added.joint) {
            settle(entries, i, (mwi_influence){added.joint, entries[i].weight + added.weight});
            return;
        }
    }
    mwi_table_offer(table, row, added);
}

void mwi_table_rescale(const mwi_weight_table *table, size_t row) {
    mwi_influence *entries = mwi_table_row(table, row);
    const double total = mwi_influences_total(entries, table->slots);
    for (size_t i = 0; total > 0 && i < table->slots; i++) {
        entries[i].weight /= total;
    }
}

bool mwi_table_finish(mwi_job *job, const mwi_body *body, const mwi_weight_table *points,
                      size_t most, mwi_weight_table *vertices) {
    if (!mwi_table_create(job, body->vertex_count, mwi_min(most, points->slots), vertices)) {
        return false;
    }
    for (size_t vertex = 0; vertex < body->vertex_count; vertex++) {
        const mwi_influence *from = mwi_table_row(points, body->point_of[vertex]);
        mwi_influence *to = mwi_table_row(vertices, vertex);
        for (size_t i = 0; i < vertices->slots && (i == 0 || from[i].weight >= FAINTEST); i++) {
            to[i] = from[i];
        }
        mwi_table_rescale(vertices, vertex);
    }
    return true;
}
