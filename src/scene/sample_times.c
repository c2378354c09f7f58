#include "scene/sample_times.h"

#include "base/sort.h"
#include "scene/keys.h"

#define MAX_SAMPLES_PER_KEY 240 /* samples between two keys */

static void add_time(mwi_job *job, mwi_times *list, double time) {
    MWI_ADD(job, list, fmax(time, 0));
}

static void list_key_times(mwi_job *job, const mw_clip *clip, mwi_times *keys) {
    add_time(job, keys, 0);
    for (size_t i = 0; i < clip->curve_count; i++) {
        const mw_curve *curve = &clip->curves[i];
        for (size_t k = 0; k < curve->times->view.count; k++) {
            double time = 0;
            mwi_view_read(job->ctx, &curve->times->view, k, 1, &time);
            add_time(job, keys, time);
            if (curve->interpolation == MW_STEP) {
                add_time(job, keys, time - MWI_JUMP_TIME);
            }
        }
    }
}

bool mwi_clip_sample_times(mwi_job *job, const mw_clip *clip, double rate, mwi_times *samples) {
    mwi_times keys = {0};
    list_key_times(job, clip, &keys);
    if (mwi_ok(job)) {
        mwi_sort_doubles(keys.items, keys.count);
        add_time(job, samples, 0);
    }
    for (size_t i = 1; i < keys.count && mwi_ok(job); i++) {
        const double gap = keys.items[i] - keys.items[i - 1];
        const size_t steps = (size_t)mwi_clamp(round(gap * rate), 1, MAX_SAMPLES_PER_KEY);
        for (size_t left = steps; gap > 0 && left-- > 0;) {
            add_time(job, samples, keys.items[i] - gap * (double)left / (double)steps);
        }
    }
    mwi_free(job->ctx, keys.items);
    return mwi_ok(job);
}
