/* Visibility and topology that change in time. Only leaf nodes are switched, so that no transform
 * above a joint or a camera is ever scaled to 0. */
#include "formats/usd/importer.h"

#include "base/text.h"

static bool hides(const mwi_usd_value *value) {
    return mwi_same_string(mwi_usd_text(value), "invisible");
}

/* A sample that misses the time only by rounding counts. */
static bool hides_at(const mwi_usd_importer *im, const mwi_usd_attribute *visibility, double time) {
    const double slack = MWI_USD_SAME_TIME * im->stage.time_codes_per_second;
    return hides(mwi_usd_bracket_at(visibility, time + slack).before);
}

mwi_usd_visibility mwi_usd_own_visibility(const mwi_usd_importer *im, const mwi_usd_prim *prim) {
    const mwi_usd_attribute visibility = mwi_usd_attribute_of(prim, "visibility");
    const bool hidden = hides_at(im, &visibility, im->start);
    for (size_t i = 0; i < visibility.sample_count; i++) {
        const double time = mwi_usd_sample_time(&visibility, i);
        if (time > im->start && time <= im->end && hides(&visibility.samples[i]) != hidden) {
            return MWI_USD_SOMETIMES;
        }
    }
    return hidden ? MWI_USD_NEVER : MWI_USD_ALWAYS;
}

typedef MWI_LIST(mwi_usd_attribute) attribute_list;

static bool is_shown(const mwi_usd_importer *im, const attribute_list *visibilities, double time) {
    for (size_t i = 0; i < visibilities->count; i++) {
        if (hides_at(im, &visibilities->items[i], time)) {
            return false;
        }
    }
    return true;
}

/* Lists the times at which the prim alternately appears and disappears. */
static bool find_switches(mwi_usd_importer *im, const mwi_usd_prim *prim, double begin, double end,
                          mwi_usd_times *switches) {
    attribute_list visibilities = {0};
    mwi_usd_times times = {0};
    for (const mwi_usd_prim *at = prim; mwi_usd_object_of(im, at)->blinks; at = at->parent) {
        const mwi_usd_attribute visibility = mwi_usd_attribute_of(at, "visibility");
        if (visibility.sample_count > 1 && MWI_ADD(im->job, &visibilities, visibility)) {
            mwi_usd_times_add_during(im, &times, &visibility, begin, end);
        }
    }
    MWI_ADD(im->job, &times, begin);
    MWI_ADD(im->job, &times, isfinite(end) ? end : begin);
    if (mwi_usd_times_finish(im, &times)) {
        mwi_usd_budget(im->job, prim, times.count, visibilities.count * sizeof(mw_transform));
    }
    for (size_t i = 0; i < times.count && mwi_ok(im->job); i++) {
        const double time = times.items[i];
        const bool shown = time >= begin && time < end && is_shown(im, &visibilities, time);
        if (shown != (switches->count % 2 == 1)) {
            MWI_ADD(im->job, switches, time);
        }
    }
    mwi_free(im->job->ctx, times.items);
    mwi_free(im->job->ctx, visibilities.items);
    return mwi_ok(im->job) && switches->count > 0;
}

/* A key just early survives rounding to float, so that a frame shows the state that it has. */
static double key_time(const mwi_usd_importer *im, double time) {
    return mwi_usd_seconds(im, time) * (1 - 0x1p-22);
}

static void add_switches(mwi_usd_importer *im, mw_index node, mw_property property,
                         const mwi_usd_times *switches) {
    const size_t lead = switches->items[0] > im->start ? 1 : 0; /* a key for starting hidden */
    const size_t count = lead + switches->count;
    const size_t width = property == MW_SCALE ? 3 : 1;
    mw_curve curve = {.interpolation = MW_STEP};
    if (!mwi_curve_create(im->job, property, count, width, &curve)) {
        return;
    }
    double *times = mwi_array_data(curve.times);
    double *values = mwi_array_data(curve.values);
    for (size_t i = 0; i < count; i++) {
        times[i] = i < lead ? 0 : key_time(im, switches->items[i - lead]);
        for (size_t k = 0; k < width; k++) {
            values[i * width + k] = i % 2 == lead ? 1 : 0;
        }
    }
    mw_channel channel = {.node = node, .property = MW_SCALE};
    if (property == MW_SCALE) {
        memcpy(im->scene->nodes.items[node].transform.scale, values, width * sizeof *values);
    } else {
        im->scene->nodes.items[node].hidden = lead > 0;
        channel = mwi_visibility_channel(im->job, im->scene, node);
    }
    mwi_clip_add(im->job, im->scene, &im->clip, channel, &curve);
}

static mw_index provide_node(mwi_usd_importer *im, const mwi_usd_prim *prim, double begin,
                             double end, mw_property property) {
    const mwi_usd_object *object = mwi_usd_object_of(im, prim);
    if (!object->blinks && begin <= im->start && isinf(end)) {
        return object->node;
    }
    mwi_usd_times switches = {0};
    const mw_index node = find_switches(im, prim, fmax(begin, im->start), end, &switches)
                              ? mwi_usd_add_node(im, object->node, NULL)
                              : MW_NONE;
    if (node != MW_NONE) {
        mwi_node_name_helper(im->job, im->scene, node, object->node, "visibility");
        add_switches(im, node, property, &switches);
    }
    mwi_free(im->job->ctx, switches.items);
    return mwi_ok(im->job) ? node : MW_NONE;
}

mw_index mwi_usd_content_node(mwi_usd_importer *im, const mwi_usd_prim *prim, double begin,
                              double end) {
    return provide_node(im, prim, begin, end, MW_SCALE);
}

mw_index mwi_usd_switched_node(mwi_usd_importer *im, const mwi_usd_prim *prim, double begin,
                               double end) {
    return provide_node(im, prim, begin, end, MW_POINTER);
}
