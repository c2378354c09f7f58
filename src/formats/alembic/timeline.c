/* The part of the file's time that becomes the clip, and the times of its keys. */
#include "formats/alembic/importer.h"

#include "base/number.h"
#include "base/sort.h"

/* Samplings that meet on a frame may differ there by rounding. */
#define SAME_TIME 1e-6

typedef struct range {
    double first;
    double last;
} range;

/* Bounds and other auxiliary properties often have their own sampling, and must not extend the
 * clip. */
static bool is_auxiliary(const char *name) {
    static const char *const hints[] = {".selfBnds", ".childBnds", ".userProperties", ".ops",
                                        ".animChans"};
    for (size_t i = 0; i < MWI_COUNT(hints); i++) {
        if (strcmp(name, hints[i]) == 0) {
            return true;
        }
    }
    return false;
}

static void widen(range *all, const mwi_abc_property *property) {
    if (property == NULL || is_auxiliary(property->name)) {
        return;
    }
    if (mwi_abc_changes(property)) {
        all->first = fmin(all->first, mwi_abc_sample_time(property, 0));
        all->last = fmax(all->last, mwi_abc_sample_time(property, property->sample_count - 1));
    }
    for (size_t i = 0; i < property->member_count; i++) {
        widen(all, &property->members[i]);
    }
}

bool mwi_abc_find_range(mwi_abc_importer *im) {
    const mw_load_opts *opts = im->opts;
    range all = {HUGE_VAL, -HUGE_VAL};
    for (size_t i = 0; i < im->archive.objects.count; i++) {
        widen(&all, im->contents[i].schema);
        widen(&all, im->contents[i].visible);
    }
    if (all.first > all.last) {
        return true;
    }
    const double length = all.last - all.first;
    if (opts->from > length + MWI_JUMP_TIME) {
        return mwi_fail(im->job, MW_ERROR_ARGUMENT,
                        "the part starts at %s seconds, but the cache lasts only %s",
                        mwi_show(opts->from).text, mwi_show(length).text);
    }
    im->start = all.first + opts->from;
    im->length = fmin(opts->to, length) - opts->from;
    im->length = im->length > SAME_TIME ? im->length : 0;
    return true;
}

static range needed_range(const mwi_abc_importer *im) {
    const double posed = mwi_clamp(im->opts->only_time, 0, im->length);
    return isnan(im->opts->only_time) ? (range){0, im->length} : (range){posed, posed};
}

/* One sample more at either end, so that the range lies between keys. */
void mwi_abc_times_add(mwi_abc_importer *im, mwi_abc_times *times,
                       const mwi_abc_property *property) {
    if (!mwi_abc_changes(property)) {
        return;
    }
    const range needed = needed_range(im);
    const size_t first =
        mwi_max(mwi_abc_nearest(property, im->start + needed.first), property->first_change) - 1;
    const size_t last =
        mwi_min(mwi_abc_nearest(property, im->start + needed.last) + 1, property->last_change);
    if (!mwi_abc_budget(im, last - first + 1, sizeof(double))) {
        return;
    }
    for (size_t i = first; i <= last; i++) {
        MWI_ADD(im->job, times,
                mwi_clamp(mwi_abc_sample_time(property, i) - im->start, 0, im->length));
    }
}

/* The last frame is at the clip's end, even if that is less than a step on. */
static void resample(mwi_abc_importer *im, mwi_abc_times *times) {
    const double frames = fmin(ceil(im->length * im->opts->fps), 1e18);
    times->count = 0;
    if (mwi_abc_budget(im, (uint64_t)frames + 1, sizeof(double))) {
        for (uint64_t i = 0; i <= (uint64_t)frames && mwi_ok(im->job); i++) {
            MWI_ADD(im->job, times, fmin((double)i / im->opts->fps, im->length));
        }
    }
}

/* A pose depends only on the keys at either side of it. */
static void keep_neighbours(mwi_abc_times *times, double time) {
    size_t first = 0;
    while (first + 1 < times->count && times->items[first + 1] <= time) {
        first++;
    }
    const bool between = first + 1 < times->count && times->items[first] < time;
    times->count = between ? 2 : 1;
    memmove(times->items, times->items + first, times->count * sizeof *times->items);
}

bool mwi_abc_times_finish(mwi_abc_importer *im, mwi_abc_times *times) {
    if (times->count > 0 && im->opts->fps > 0) {
        resample(im, times);
    }
    MWI_ADD(im->job, times, 0);
    if (!mwi_ok(im->job)) {
        return false;
    }
    mwi_sort_doubles(times->items, times->count);
    size_t kept = 1;
    for (size_t i = 1; i < times->count; i++) {
        if (times->items[i] - times->items[kept - 1] > SAME_TIME) {
            times->items[kept++] = times->items[i];
        }
    }
    times->count = kept;
    if (!isnan(im->opts->only_time)) {
        keep_neighbours(times, im->opts->only_time);
    }
    return true;
}

/* The nearest sample is shown, and the earlier on a tie: so the switch is just past half way. */
double mwi_abc_switch_time(const mwi_abc_times *times, size_t key) {
    if (key == 0 || key == times->count) {
        return key == 0 ? 0 : HUGE_VAL;
    }
    return times->items[key - 1] + 0.501 * (times->items[key] - times->items[key - 1]);
}

bool mwi_abc_can_skip(const mwi_abc_importer *im, double begin, double end) {
    const double time = im->opts->only_time;
    return (begin > 0 && time < begin) || (isfinite(end) && time >= end);
}
