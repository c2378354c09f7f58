#include "scene/clip_times.h"

#include "base/map.h"
#include "base/sizes.h"
#include "base/sort.h"

enum {
    /* A clip with few keys has more samples between them, up to about so many in all. */
    SPARSE_CLIP_SAMPLES = 64,
    MOST_STEPS = 16
};

typedef MWI_LIST(double) time_list;

static void sort_distinct(time_list *times) {
    if (times->count == 0) {
        return;
    }
    mwi_sort_doubles(times->items, times->count);
    size_t kept = 1;
    for (size_t i = 1; i < times->count; i++) {
        if (times->items[i] != times->items[kept - 1]) {
            times->items[kept++] = times->items[i];
        }
    }
    times->count = kept;
}

static bool list_key_times(mwi_job *job, const mw_clip *clip, time_list *times) {
    mwi_map seen = {0};
    times->count = 0;
    for (size_t i = 0; i < clip->curve_count && mwi_ok(job); i++) {
        const mw_array *keys = clip->curves[i].times;
        if (mwi_map_get(&seen, mwi_pointer_key(keys)) != MW_NONE) {
            continue;
        }
        double *added = MWI_EXTEND(job, times, keys->view.count);
        if (added != NULL && mwi_map_set(job, &seen, mwi_pointer_key(keys), 0)) {
            mwi_view_read(job->ctx, &keys->view, 0, keys->view.count, added);
        }
    }
    mwi_map_free(job->ctx, &seen);
    sort_distinct(times);
    return mwi_ok(job);
}

static bool add_clip_times(mwi_job *job, mw_index clip, const time_list *keys, size_t most,
                           mwi_clip_times *clip_times) {
    if (keys->count == 0) {
        return true;
    }
    const size_t spans = keys->count - 1;
    const size_t halves = SPARSE_CLIP_SAMPLES / 2 / mwi_max(spans, 1);
    const size_t steps = mwi_min(2 * mwi_max(halves, 1), MOST_STEPS);
    const size_t last = spans * steps;
    const size_t count = mwi_min(last + 1, most);
    mwi_clip_time *added = MWI_EXTEND(job, clip_times, count);
    for (size_t i = 0; added != NULL && i < count; i++) {
        const size_t place = mwi_size_share(last, i, mwi_max(count - 1, 1));
        const double *key = keys->items + place / steps;
        const double share = (double)(place % steps) / (double)steps;
        added[i] = (mwi_clip_time){clip, share > 0 ? key[0] + share * (key[1] - key[0]) : key[0]};
    }
    return added != NULL;
}

bool mwi_clip_times_list(mwi_job *job, const mw_scene *scene, size_t most,
                         mwi_clip_times *clip_times) {
    time_list keys = {0};
    bool listed = true;
    for (mw_index clip = 0; listed && clip < scene->clips.count; clip++) {
        listed = list_key_times(job, &scene->clips.items[clip], &keys) &&
                 add_clip_times(job, clip, &keys, most, clip_times);
    }
    mwi_free(job->ctx, keys.items);
    return listed;
}
