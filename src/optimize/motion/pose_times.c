/* The times at which a tree of links is posed: those of its samples, and more where it moves fast.
 */
#include "optimize/motion/lanes.h"
#include "optimize/motion/plan.h"

/* Between two times that are posed, nothing turns by more radians than this, or moves or grows by
 * more than this share of its size. Errors along a chain add up differently as it does. */
#define LONGEST_STEP 0.2

/* Nor do the turns along a chain add up to more than this, since its lever arms change as it bends.
 */
#define LONGEST_BEND 1.2

enum {
    /* A cell is a link at a time. A tree with too many takes safe choices. */
    FREE_CELLS = 1 << 14,
    CELLS_PER_SAMPLE = 64,
    MOST_PARTS = 16
};

typedef struct lister {
    mwi_job *job;
    const mwi_chain_link *links;
    mw_index top, end;
    mwi_times times;
} lister;

/* Raises `steps`, for each span between two times, to how far the track goes in it. A rotation adds
 * that to `bends` too. */
static void note_steps(const lister *work, const mwi_track *track, double *steps, float *bends) {
    const mwi_sampled_curve *sampled = track->sampled;
    const mwi_chain_link *link = &work->links[track->link];
    const double sizes[] = {link->offset + link->scale * link->reach, 1, link->scale};
    const double longest = LONGEST_STEP * sizes[sampled->property];
    const bool turns = sampled->property == MW_ROTATION;
    if (sampled->curve->interpolation == MW_STEP || (!turns && sampled->extent <= longest / 2) ||
        longest == 0 || (track->link == work->top && sampled->property == MW_TRANSLATION)) {
        return;
    }
    const double *own = sampled->samples.times;
    const double *times = work->times.items;
    for (size_t i = 1, span = 0; i < sampled->samples.count; i++) {
        const double rate = mwi_sampled_distance(sampled, mwi_sampled_value(sampled, i - 1),
                                                 mwi_sampled_value(sampled, i)) /
                            ((own[i] - own[i - 1]) * longest);
        for (; span + 1 < work->times.count && times[span] < own[i]; span++) {
            const double step =
                times[span] >= own[i - 1] ? rate * (times[span + 1] - times[span]) : 0;
            steps[span] = step > steps[span] ? step : steps[span];
            bends[span] += turns ? (float)(step * (LONGEST_STEP / LONGEST_BEND)) : 0;
        }
    }
}

/* For each span between two times, how many steps it takes. */
static double *count_steps(const lister *work) {
    const size_t count = work->times.count;
    double *steps = mwi_alloc_zeroed(work->job, count, sizeof *steps);
    float *bends = mwi_alloc_zeroed(work->job, work->end - work->top, count * sizeof *bends);
    for (mw_index i = work->top; i < work->end && mwi_ok(work->job); i++) {
        const mwi_chain_link *link = &work->links[i];
        float *own = bends + (i - work->top) * count;
        if (i > work->top) {
            memcpy(own, bends + (link->parent - work->top) * count, count * sizeof *own);
        }
        for (size_t k = 0; k < 3; k++) {
            if (link->tracks[k] != NULL) {
                note_steps(work, link->tracks[k], steps, own);
            }
        }
        for (size_t span = 0; link->end == i + 1 && span < count; span++) {
            steps[span] = mwi_greater(steps[span], (double)own[span]);
        }
    }
    mwi_free(work->job->ctx, bends);
    return steps;
}

static bool divide_spans(lister *work) {
    const mwi_times keys = work->times;
    double *steps = count_steps(work);
    if (!mwi_ok(work->job)) {
        mwi_free(work->job->ctx, steps);
        return false;
    }
    work->times = (mwi_times){0};
    for (size_t i = 0; i < keys.count; i++) {
        const bool last = i + 1 == keys.count;
        const size_t parts = last ? MWI_LANES - work->times.count % MWI_LANES
                                  : 1 + (size_t)fmin(steps[i], MOST_PARTS);
        const double span = last ? 0 : keys.items[i + 1] - keys.items[i];
        double *added = MWI_EXTEND(work->job, &work->times, parts);
        for (size_t k = 0; added != NULL && k < parts; k++) {
            added[k] = keys.items[i] + span * (double)k / (double)parts;
        }
    }
    mwi_free(work->job->ctx, keys.items);
    mwi_free(work->job->ctx, steps);
    return mwi_ok(work->job);
}

static bool list_times(lister *work) {
    const mwi_series *recent[2] = {NULL, NULL}; /* of still curves, and of the others */
    size_t samples = 0;
    for (size_t i = 3 * (size_t)work->top; i < 3 * (size_t)work->end; i++) {
        const mwi_track *track = work->links[i / 3].tracks[i % 3];
        if (track == NULL || (track->sampled->samples.count == 1 && samples > 0)) {
            continue;
        }
        const mwi_series *own = &track->sampled->samples;
        const mwi_series *previous = recent[own->count > 2];
        const size_t size = own->count * sizeof *own->times;
        samples += own->count;
        if (previous == NULL || previous->count != own->count ||
            memcmp(previous->times, own->times, size) != 0) {
            double *added = MWI_EXTEND(work->job, &work->times, own->count);
            if (added == NULL) {
                return false;
            }
            memcpy(added, own->times, size);
        }
        recent[own->count > 2] = own;
    }
    return mwi_times_merge(work->job, &work->times) &&
           work->times.count <=
               (FREE_CELLS + CELLS_PER_SAMPLE * samples) / (work->end - work->top) &&
           divide_spans(work);
}

bool mwi_clip_plan_list_times(mwi_job *job, const mwi_clip_plan *plan, mw_index top,
                              mwi_times *times) {
    lister work = {job, plan->links.items, top, plan->links.items[top].end, {0}};
    const bool listed = list_times(&work);
    *times = work.times;
    return listed;
}
