/* Visibility and topology changes, as stepped scale keys. In Alembic an object can be visible under
 * a hidden parent, so only leaf nodes are ever scaled to 0. */
#include "formats/alembic/importer.h"

#include <stdio.h>

typedef struct interval {
    double begin;
    double end;
} interval;

typedef MWI_LIST(interval) intervals;

/* The next ancestor that sets visibility, if this instance ever defers to its parent. */
static mw_index next_visibility_source(const mwi_abc_importer *im, mw_index visibility_source) {
    const mwi_abc_instance *instance = &im->instances.items[visibility_source];
    const bool defers =
        visibility_source != 0 && mwi_abc_changes(im->contents[instance->object].visible);
    return defers ? im->instances.items[instance->parent].visibility_source : MW_NONE;
}

static const mwi_abc_property *flag_of(const mwi_abc_importer *im, mw_index instance) {
    return im->contents[im->instances.items[instance].object].visible;
}

static bool is_visible(const mwi_abc_importer *im, const mwi_abc_instance *instance, double time) {
    for (mw_index at = instance->visibility_source; at != MW_NONE;
         at = next_visibility_source(im, at)) {
        const mwi_abc_sample flag = mwi_abc_at(im, flag_of(im, at), time);
        if (flag.count > 0 && mwi_abc_number(flag, 0) >= 0) {
            return mwi_abc_number(flag, 0) > 0;
        }
    }
    return true;
}

static bool find_visible(mwi_abc_importer *im, const mwi_abc_instance *instance,
                         intervals *visible) {
    mwi_abc_times times = {0};
    for (mw_index at = instance->visibility_source; at != MW_NONE;
         at = next_visibility_source(im, at)) {
        mwi_abc_times_add(im, &times, flag_of(im, at));
    }
    mwi_abc_times_finish(im, &times);
    bool open = false;
    for (size_t i = 0; i < times.count && mwi_ok(im->job); i++) {
        const interval own = {mwi_abc_switch_time(&times, i), mwi_abc_switch_time(&times, i + 1)};
        if (!is_visible(im, instance, times.items[i]) || mwi_abc_can_skip(im, own.begin, own.end)) {
            open = false;
        } else if (open) {
            visible->items[visible->count - 1].end = own.end;
        } else {
            open = MWI_ADD(im->job, visible, own);
        }
    }
    mwi_free(im->job->ctx, times.items);
    return mwi_ok(im->job);
}

/* Lists the times at which a segment alternately appears and disappears. */
static bool find_switches(mwi_abc_importer *im, const mwi_abc_segment *segment,
                          const intervals *visible, mwi_abc_times *switches) {
    switches->count = 0;
    if (!mwi_abc_budget(im, visible->count, 1) ||
        !MWI_RESERVE(im->job, switches, 2 * visible->count)) {
        return false;
    }
    for (size_t i = 0; i < visible->count; i++) {
        const double begin = fmax(segment->begin, visible->items[i].begin);
        const double end = fmin(segment->end, visible->items[i].end);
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
    const size_t lead = switches->items[0] > 0 ? 1 : 0; /* an extra key if it starts hidden */
    const size_t count = lead + switches->count;
    if (!mwi_abc_budget(im, count, 4 * sizeof(double))) {
        return;
    }
    mw_curve curve = {.interpolation = MW_STEP};
    if (!mwi_curve_create(im->job, MW_SCALE, count, 3, &curve)) {
        return;
    }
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

static void attach_segment(mwi_abc_importer *im, const mwi_abc_instance *instance, size_t index,
                           const mwi_abc_times *switches) {
    const mwi_abc_segment *segment = &im->contents[instance->object].segments.items[index];
    mw_index node = instance->node;
    if (switches->count > 1 || switches->items[0] > 0) {
        char number[24];
        snprintf(number, sizeof number, "%zu", index);
        node = mwi_abc_add_node(im, node, mwi_abc_name(im, instance->name, number));
        if (node == MW_NONE) {
            return;
        }
        add_switches(im, node, switches);
    }
    im->scene->nodes.items[node].geometry = segment->geometry;
    mw_curve weights = segment->weights;
    mwi_array_retain(weights.times);
    mwi_array_retain(weights.values);
    mwi_clip_add(im->job, im->scene, &im->clip,
                 (mw_channel){.node = node, .property = MW_MORPH_WEIGHTS}, &weights);
}

bool mwi_abc_attach_geom(mwi_abc_importer *im, const mwi_abc_instance *instance) {
    const mwi_abc_content *content = &im->contents[instance->object];
    intervals visible = {0};
    mwi_abc_times switches = {0};
    if (find_visible(im, instance, &visible) && visible.count == 0 && isnan(im->opts->only_time)) {
        mwi_warn(im->job, "feature-dropped", "\"%s\" is never visible, and is left out",
                 instance->name);
    }
    if (visible.count > 0 && (content->made || mwi_abc_make_segments(im, instance->object))) {
        for (size_t i = 0; i < content->segments.count && mwi_ok(im->job); i++) {
            if (find_switches(im, &content->segments.items[i], &visible, &switches)) {
                attach_segment(im, instance, i, &switches);
            }
        }
    }
    mwi_free(im->job->ctx, switches.items);
    mwi_free(im->job->ctx, visible.items);
    return mwi_ok(im->job);
}
