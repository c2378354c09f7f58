/* Storing what a brush paints, in strokes that can be undone and redone. */
#include "rig/brush.h"

void mwi_row_patch_free(const mw_context *ctx, mwi_row_patch *patch) {
    mwi_free(ctx, patch->entries.items);
    mwi_free(ctx, patch->influences.items);
    *patch = (mwi_row_patch){0};
}

static size_t bytes_of(const mwi_row_patch *patch) {
    return sizeof *patch + patch->entries.capacity * sizeof *patch->entries.items +
           patch->influences.capacity * sizeof *patch->influences.items;
}

static void forget_stroke(const mw_context *ctx, mwi_history *history, size_t index) {
    history->bytes -= bytes_of(&history->strokes.items[index]);
    mwi_row_patch_free(ctx, &history->strokes.items[index]);
}

static void keep_first_strokes(const mw_context *ctx, mwi_history *history, size_t count) {
    while (history->strokes.count > count) {
        forget_stroke(ctx, history, --history->strokes.count);
    }
}

void mwi_history_free(const mw_context *ctx, mwi_history *history) {
    keep_first_strokes(ctx, history, 0);
    mwi_free(ctx, history->strokes.items);
    mwi_row_patch_free(ctx, &history->open);
    mwi_free(ctx, history->entry_of);
}

static bool has_open_stroke(const mwi_history *history) {
    return history->open.entries.count > 0;
}

/* Makes room in `saved` for the rows that `patch` would replace. */
static bool reserve_saved(mwi_job *job, const mw_brush *brush, const mwi_row_patch *patch,
                          mwi_row_patch *saved) {
    size_t influence_count = 0;
    for (size_t i = 0; i < patch->entries.count; i++) {
        influence_count += mwi_brush_row(brush, patch->entries.items[i].vertex).count;
    }
    return MWI_RESERVE(job, &saved->entries, patch->entries.count) &&
           MWI_RESERVE(job, &saved->influences, influence_count);
}

static void save_row(const mw_brush *brush, uint32_t vertex, mwi_row_patch *saved) {
    const mwi_row row = mwi_brush_row(brush, vertex);
    mwi_influence_list *influences = &saved->influences;
    saved->entries.items[saved->entries.count++] =
        (mwi_patch_entry){vertex, (uint32_t)row.count, influences->count};
    memcpy(influences->items + influences->count, row.items, row.count * sizeof *row.items);
    influences->count += row.count;
}

static void clear_changes(mw_brush *brush) {
    for (size_t i = 0; i < brush->target_count; i++) {
        brush->targets[i].changed_count = 0;
    }
}

static void store_patch(mw_brush *brush, const mwi_row_patch *patch) {
    clear_changes(brush);
    for (size_t i = 0; i < patch->entries.count; i++) {
        const mwi_patch_entry entry = patch->entries.items[i];
        mwi_paint_target *target = mwi_brush_target(brush, entry.vertex);
        const mw_index own = entry.vertex - target->first_vertex;
        mwi_weights_store(target->weights, own,
                          (mwi_row){patch->influences.items + entry.start, entry.count});
        target->changed[target->changed_count++] = own;
    }
}

static bool reserve_rows(mwi_job *job, const mw_brush *brush, const mwi_row_patch *patch) {
    for (size_t i = 0; i < patch->entries.count && mwi_ok(job); i++) {
        const mwi_patch_entry entry = patch->entries.items[i];
        const mwi_paint_target *target = mwi_brush_target(brush, entry.vertex);
        mwi_weights_reserve(job, target->weights, entry.vertex - target->first_vertex, entry.count);
    }
    return mwi_ok(job);
}

bool mwi_brush_commit(mwi_job *job, mw_brush *brush, const mwi_row_patch *patch) {
    mwi_history *history = &brush->history;
    mwi_row_patch *open = &history->open;
    if (patch->entries.count > 0) {
        /* Reserving the stroke's slot now means that ending it cannot fail. */
        if (!reserve_rows(job, brush, patch) || !reserve_saved(job, brush, patch, open) ||
            !MWI_RESERVE(job, &history->strokes, 1)) {
            return false;
        }
        keep_first_strokes(job->ctx, history, history->done_count);
    }
    for (size_t i = 0; i < patch->entries.count; i++) {
        const uint32_t vertex = patch->entries.items[i].vertex;
        const uint32_t known = history->entry_of[vertex];
        if (known >= open->entries.count || open->entries.items[known].vertex != vertex) {
            history->entry_of[vertex] = (uint32_t)open->entries.count;
            save_row(brush, vertex, open);
        }
    }
    store_patch(brush, patch);
    return true;
}

void mw_brush_end_stroke(mw_brush *brush) {
    mwi_history *history = &brush->history;
    if (!has_open_stroke(history)) {
        return;
    }
    mwi_row_patch *strokes = history->strokes.items;
    strokes[history->strokes.count++] = history->open;
    history->bytes += bytes_of(&history->open);
    history->open = (mwi_row_patch){0};

    size_t forgotten = 0;
    while (history->bytes > history->most_bytes && forgotten + 1 < history->strokes.count) {
        forget_stroke(brush->ctx, history, forgotten++);
    }
    history->strokes.count -= forgotten;
    memmove(strokes, strokes + forgotten, history->strokes.count * sizeof *strokes);
    history->done_count = history->strokes.count;
}

/* Builds the patch that undoes `patch`. */
static bool make_inverse(mwi_job *job, const mw_brush *brush, const mwi_row_patch *patch,
                         mwi_row_patch *inverse) {
    *inverse = (mwi_row_patch){0};
    if (!reserve_saved(job, brush, patch, inverse)) {
        mwi_row_patch_free(job->ctx, inverse);
        return false;
    }
    for (size_t i = 0; i < patch->entries.count; i++) {
        save_row(brush, patch->entries.items[i].vertex, inverse);
    }
    return true;
}

/* Applies a stroke's patch and replaces it with its inverse. Its rows fitted before, so they need
 * no more room. */
static void swap_stroke(mw_brush *brush, size_t index, const mwi_row_patch *inverse) {
    mwi_history *history = &brush->history;
    store_patch(brush, &history->strokes.items[index]);
    forget_stroke(brush->ctx, history, index);
    history->strokes.items[index] = *inverse;
    history->bytes += bytes_of(inverse);
}

static const mwi_row_patch *last_stroke(const mwi_history *history) {
    return has_open_stroke(history) ? &history->open
                                    : &history->strokes.items[history->done_count - 1];
}

mw_status mw_brush_undo(mw_brush *brush, mw_error *err) {
    mwi_job job = mwi_job_begin(brush->ctx, NULL);
    mwi_history *history = &brush->history;
    mwi_row_patch inverse;
    if (mw_brush_undo_count(brush) == 0) {
        clear_changes(brush);
    } else if (make_inverse(&job, brush, last_stroke(history), &inverse)) {
        mw_brush_end_stroke(brush);
        swap_stroke(brush, --history->done_count, &inverse);
    }
    return mwi_job_end(&job, err);
}

mw_status mw_brush_redo(mw_brush *brush, mw_error *err) {
    mwi_job job = mwi_job_begin(brush->ctx, NULL);
    mwi_history *history = &brush->history;
    mwi_row_patch inverse;
    if (mw_brush_redo_count(brush) == 0) {
        clear_changes(brush);
    } else if (make_inverse(&job, brush, &history->strokes.items[history->done_count], &inverse)) {
        swap_stroke(brush, history->done_count++, &inverse);
    }
    return mwi_job_end(&job, err);
}

size_t mw_brush_undo_count(const mw_brush *brush) {
    return brush->history.done_count + has_open_stroke(&brush->history);
}

size_t mw_brush_redo_count(const mw_brush *brush) {
    return brush->history.strokes.count - brush->history.done_count;
}
