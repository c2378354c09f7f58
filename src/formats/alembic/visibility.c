/* Showing a shape's geometries, each while it is both current and visible. An object can be visible
 * under a hidden one, so only nodes with no children are ever switched off. */
#include "formats/alembic/importer.h"

#include <stdio.h>

typedef struct interval {
    double begin;
    double end;
} interval;

typedef MWI_LIST(interval) intervals;

/* The next place up that can have a say, if this one ever leaves it to its parent. */
static mw_index next_decider(const mwi_abc_importer *im, mw_index decider) {
    const mwi_abc_place *place = &im->places.items[decider];
    const bool defers = decider != 0 && mwi_abc_changes(im->contents[place->object].visible);
    return defers ? im->places.items[place->parent].decider : MW_NONE;
}

static const mwi_abc_property *flag_of(const mwi_abc_importer *im, mw_index place) {
    return im->contents[im->places.items[place].object].visible;
}

static bool is_visible(const mwi_abc_importer *im, const mwi_abc_place *place, double time) {
    for (mw_index at = place->decider; at != MW_NONE; at = next_decider(im, at)) {
        const mwi_abc_sample flag = mwi_abc_at(im, flag_of(im, at), time);
        if (flag.count > 0 && mwi_abc_number(flag, 0) >= 0) {
            return mwi_abc_number(flag, 0) > 0;
        }
    }
    return true;
}

static bool find_visible(mwi_abc_importer *im, const mwi_abc_place *place, intervals *visible) {
    mwi_abc_times times = {0};
    for (mw_index at = place->decider; at != MW_NONE; at = next_decider(im, at)) {
        mwi_abc_times_add(im, &times, flag_of(im, at));
    }
    mwi_abc_times_finish(im, &times);
    interval *open = NULL;
    for (size_t i = 0; i < times.count && mwi_ok(im->job); i++) {
        const interval own = {mwi_abc_switch_time(&times, i), mwi_abc_switch_time(&times, i + 1)};
        if (!is_visible(im, place, times.items[i]) || mwi_abc_can_skip(im, own.begin, own.end)) {
            open = NULL;
        } else if (open != NULL) {
            open->end = own.end;
        } else {
            open = MWI_PUSH(im->job, visible);
            if (open != NULL) {
                *open = own;
            }
        }
    }
    mwi_free(im->job->ctx, times.items);
    return mwi_ok(im->job);
}

/* Lists the times at which a run is switched on and off, in turn. */
static bool find_switches(mwi_abc_importer *im, const mwi_abc_run *run, const intervals *visible,
                          mwi_abc_times *switches) {
    switches->count = 0;
    if (!mwi_abc_afford(im, visible->count, 1) ||
        !MWI_RESERVE(im->job, switches, 2 * visible->count)) {
        return false;
    }
    for (size_t i = 0; i < visible->count; i++) {
        const double begin = fmax(run->begin, visible->items[i].begin);
        const double end = fmin(run->end, visible->items[i].end);
        if (begin < end) {
            switches->items[switches->count++] = begin;
        }
        if (begin < end && isfinite(end)) {
            switches->items[switches->count++] = end;
        }
    }
    return switches->count > 0;
}

static void add_switches(mwi_abc_importer *im, mw_index node, const mwi_abc_times *switches) {
    const size_t lead = switches->items[0] > 0 ? 1 : 0; /* a key for being off at first */
    const size_t count = lead + switches->count;
    if (!mwi_abc_afford(im, count, 4 * sizeof(double))) {
        return;
    }
    mw_curve curve;
    if (!mwi_curve_create(im->job, MW_SCALE, count, 3, &curve)) {
        return;
    }
    curve.interpolation = MW_STEP;
    double *times = mwi_array_data(curve.times);
    double *scales = mwi_array_data(curve.values);
    for (size_t i = 0; i < count; i++) {
        const double scale = i % 2 == lead ? 1 : 0;
        times[i] = i < lead ? 0 : switches->items[i - lead];
        mwi_vec3_store(scales + 3 * i, (mwi_vec3){scale, scale, scale});
    }
    mwi_vec3_store(im->scene->nodes.items[node].transform.scale, mwi_vec3_load(scales));
    mwi_clip_add(im->job, im->scene, &im->clip, (mw_channel){.node = node, .property = MW_SCALE},
                 &curve);
}

static void show_run(mwi_abc_importer *im, const mwi_abc_place *place, size_t index,
                     const mwi_abc_times *switches) {
    const mwi_abc_run *run = &im->contents[place->object].runs.items[index];
    mw_index node = place->node;
    if (switches->count > 1 || switches->items[0] > 0) {
        char number[24];
        snprintf(number, sizeof number, "%zu", index);
        node = mwi_abc_add_node(im, node, mwi_abc_name(im, place->name, number));
        if (node == MW_NONE) {
            return;
        }
        add_switches(im, node, switches);
    }
    im->scene->nodes.items[node].geometry = run->geometry;
    mw_curve weights = run->weights;
    mwi_array_retain(weights.times);
    mwi_array_retain(weights.values);
    mwi_clip_add(im->job, im->scene, &im->clip,
                 (mw_channel){.node = node, .property = MW_MORPH_WEIGHTS}, &weights);
}

bool mwi_abc_show_shape(mwi_abc_importer *im, const mwi_abc_place *place) {
    const mwi_abc_content *content = &im->contents[place->object];
    intervals visible = {0};
    mwi_abc_times switches = {0};
    if (find_visible(im, place, &visible) && visible.count == 0 && isnan(im->opts->only_time)) {
        mwi_warn(im->job, "data-dropped", "\"%s\" is never visible, and is left out", place->name);
    }
    if (visible.count > 0 && (content->made || mwi_abc_make_runs(im, place->object))) {
        for (size_t i = 0; i < content->runs.count && mwi_ok(im->job); i++) {
            if (find_switches(im, &content->runs.items[i], &visible, &switches)) {
                show_run(im, place, i, &switches);
            }
        }
    }
    mwi_free(im->job->ctx, switches.items);
    mwi_free(im->job->ctx, visible.items);
    return mwi_ok(im->job);
}
