/* From each clip's plan to its new curves. */
#include "base/threads.h"
#include "optimize/motion/plan.h"
#include "optimize/motion/rig.h"
#include "scene/curve.h"

enum {
    LARGE_CLIP = 1 << 14, /* values */
    FEW_CLIPS = 4,        /* with more, a thread for each clip is quicker */
    USE_AS_TIMES = MW_OTHER_PROPERTY + 1
};

typedef struct curve_hashes {
    uint64_t times, values;
} curve_hashes;

typedef struct rewriting {
    const mwi_rig *rig;
    mw_curve **curves;     /* for each clip and channel; with no arrays if the channel goes */
    curve_hashes **hashes; /* of those */
} rewriting;

static mw_curve retained(const mw_curve *curve) {
    mwi_array_retain(curve->times);
    mwi_array_retain(curve->values);
    return *curve;
}

static void release(mw_curve *curve) {
    mwi_array_replace(&curve->times, NULL);
    mwi_array_replace(&curve->values, NULL);
}

static mw_array *array_of(mwi_job *job, bool doubles, const double *values, size_t components,
                          size_t count) {
    mw_array *array = mwi_array_create(job, doubles ? MW_F64 : MW_F32, (uint32_t)components, count);
    for (size_t i = 0; array != NULL && i < count * components; i++) {
        if (doubles) {
            ((double *)mwi_array_data(array))[i] = values[i];
        } else {
            ((float *)mwi_array_data(array))[i] = (float)values[i];
        }
    }
    return array;
}

/* The search works on times that are floats. A key at one of the source's gets its double back. */
static void restore_times(const mw_array *source, mwi_series *keys) {
    for (size_t i = 0, key = 0; i < source->view.count && key < keys->count; i++) {
        double time = 0;
        mwi_view_read(source->ctx, &source->view, i, 1, &time);
        while (key < keys->count && (float)keys->times[key] <= (float)time) {
            keys->times[key] = (float)keys->times[key] == (float)time ? time : keys->times[key];
            key++;
        }
    }
}

static mw_curve curve_of(mwi_job *job, const mwi_sampled_curve *sampled, const mwi_series *keys) {
    const size_t components = sampled->curve->values->view.components;
    const bool steps = sampled->curve->interpolation == MW_STEP && keys->count > 1;
    return (mw_curve){sampled->curve->json,
                      array_of(job, sampled->doubles, keys->times, 1, keys->count),
                      array_of(job, sampled->doubles, keys->values, components,
                               keys->count * sampled->width / components),
                      steps ? MW_STEP : MW_LINEAR};
}

static double start_of(const mw_clip *clip) {
    double start = clip->duration;
    for (size_t i = 0; i < clip->curve_count; i++) {
        double first = 0;
        mwi_view_read(clip->curves[i].times->ctx, &clip->curves[i].times->view, 0, 1, &first);
        start = fmin(start, first);
    }
    return start;
}

static mw_curve write_track(mwi_job *job, const mwi_rig *rig, const mwi_track *track,
                            double start) {
    const mwi_sampled_curve *sampled = track->sampled;
    const mwi_encoding *encoding = &sampled->encodings.items[track->choice];
    if (encoding->key_set == MW_NONE) {
        return retained(sampled->curve);
    }
    mwi_series keys;
    mw_curve curve = {0};
    if (mwi_series_create(job, sampled->key_sets.items[encoding->key_set].count, sampled->width,
                          &keys)) {
        mwi_sampled_round_keys(job->ctx, sampled, encoding, &keys);
        keys.times[0] = keys.count == 1 ? start : keys.times[0];
        if (sampled->doubles) {
            restore_times(sampled->curve->times, &keys);
        }
        curve = curve_of(job, sampled, &keys);
    }
    if (!rig->goal->reduce) {
        mwi_array_replace(&curve.times, mwi_array_retain(sampled->curve->times));
        curve.interpolation = sampled->curve->interpolation;
    }
    if (curve.values != NULL && sampled->property == MW_ROTATION &&
        encoding->precision != MWI_UNROUNDED) {
        curve.values->bits = (uint32_t)encoding->precision;
    }
    mwi_series_free(job->ctx, &keys);
    return curve;
}

static bool same_keys(const mw_view *values, size_t elements, size_t a, size_t b) {
    bool same = true;
    for (size_t i = 0; i < elements; i++) {
        same &= memcmp(mwi_view_at(values, a * elements + i), mwi_view_at(values, b * elements + i),
                       mwi_view_element_size(values)) == 0;
    }
    return same;
}

/* `keys` has room for as many elements. */
static mw_array *select_keys(mwi_job *job, const mw_array *values, size_t elements, uint32_t *keys,
                             size_t count) {
    for (size_t i = count * elements; i-- > 0;) {
        keys[i] = (uint32_t)(keys[i / elements] * elements + i % elements);
    }
    mw_array *selected = mwi_array_select(job, values, keys, count * elements);
    if (selected != NULL) {
        selected->bits = values->bits;
    }
    return selected;
}

/* For a property whose units are not known: the keys between the ends that change nothing go. */
static mw_curve without_repeats(mwi_job *job, const mw_curve *curve) {
    const mw_view *values = &curve->values->view;
    const size_t count = curve->times->view.count;
    if (curve->interpolation == MW_CUBIC || mwi_curve_width(curve) == 0) {
        return retained(curve);
    }
    const size_t elements = values->count / count;
    uint32_t *keys = mwi_alloc(job, values->count, sizeof *keys);
    size_t kept = 0;
    for (uint32_t i = 0; keys != NULL && i < count; i++) {
        if (i == 0 || i + 1 == count || !same_keys(values, elements, i - 1, i) ||
            (curve->interpolation == MW_LINEAR && !same_keys(values, elements, i, i + 1))) {
            keys[kept++] = i;
        }
    }
    mw_curve fewer = retained(curve);
    if (keys != NULL && kept < count) {
        mwi_array_replace(&fewer.times, mwi_array_select(job, curve->times, keys, kept));
        mwi_array_replace(&fewer.values, select_keys(job, curve->values, elements, keys, kept));
    }
    mwi_free(job->ctx, keys);
    return fewer;
}

static bool lasts(const mw_clip *clip, const mw_curve *curve) {
    return curve->times != NULL && (float)mwi_array_highest(curve->times) >= (float)clip->duration;
}

/* Makes a track that holds one value, or is at rest, do so from the clip's start to its end. */
static void hold_track(mwi_job *job, const mwi_clip_plan *plan, const mwi_track *track,
                       mw_curve *curve) {
    const mwi_sampled_curve *sampled = track->sampled;
    mwi_series keys;
    if (mwi_series_create(job, 2, sampled->width, &keys)) {
        const uint32_t bits = curve->values != NULL ? curve->values->bits : 0;
        if (curve->values != NULL) {
            mwi_view_read(job->ctx, &curve->values->view, 0, curve->values->view.count,
                          keys.values);
        } else {
            mwi_track_rest(plan->rig, track, keys.values);
        }
        memcpy(keys.values + sampled->width, keys.values, sampled->width * sizeof *keys.values);
        keys.times[0] = start_of(plan->clip);
        keys.times[1] = plan->clip->duration;
        keys.count = (float)keys.times[1] > (float)keys.times[0] ? 2 : 1;
        release(curve);
        *curve = curve_of(job, sampled, &keys);
        if (curve->values != NULL) {
            curve->values->bits = bits;
        }
    }
    mwi_series_free(job->ctx, &keys);
}

/* An encoding of two keys or more keeps its curve's ends, so only the others can shorten a clip. */
static void keep_length(mwi_job *job, const mwi_clip_plan *plan, mw_curve *curves) {
    size_t holder = SIZE_MAX;
    for (size_t i = 0; i < plan->clip->channel_count; i++) {
        if (lasts(plan->clip, &curves[i])) {
            return;
        }
        const bool held = curves[i].times != NULL && curves[i].times->view.count == 1 &&
                          curves[i].interpolation != MW_CUBIC;
        if (plan->tracks[i].sampled != NULL &&
            (held || (curves[i].times == NULL && holder == SIZE_MAX))) {
            holder = i;
        }
    }
    if (holder != SIZE_MAX) {
        hold_track(job, plan, &plan->tracks[holder], &curves[holder]);
    }
}

/* `firsts` has the channel that first wrote each sampled curve, and then each of the source's
 * curves. */
static void write_channels(mwi_job *job, const mwi_clip_plan *plan, mw_index *firsts,
                           mw_curve *curves) {
    const mw_clip *clip = plan->clip;
    const double start = start_of(clip);
    memset(firsts, 0xff, (plan->curve_count + clip->curve_count) * sizeof *firsts);
    for (mw_index i = 0; i < clip->channel_count && mwi_ok(job); i++) {
        const mwi_track *track = &plan->tracks[i];
        const mw_curve *source = &clip->curves[clip->channels[i].curve];
        if (track->sampled != NULL && track->choice == MWI_AT_REST) {
            continue;
        }
        mw_index *first = track->sampled != NULL
                              ? &firsts[track->sampled - plan->curves]
                              : &firsts[plan->curve_count + clip->channels[i].curve];
        if (*first != MW_NONE) {
            curves[i] = retained(&curves[*first]);
        } else if (track->sampled != NULL) {
            curves[i] = write_track(job, plan->rig, track, start);
        } else {
            const bool known = clip->channels[i].property != MW_OTHER_PROPERTY;
            curves[i] =
                plan->rig->goal->reduce && known ? without_repeats(job, source) : retained(source);
        }
        *first = i;
    }
}

static bool is_large(const void *data, size_t index) {
    const mw_scene *scene = ((const rewriting *)data)->rig->scene;
    const mw_clip *clip = &scene->clips.items[index];
    size_t values = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        values += clip->curves[i].values->view.count;
    }
    return values >= LARGE_CLIP && scene->clips.count <= FEW_CLIPS;
}

/* Hashing here, while the keys are in the cache, keeps it out of the serial pass. A clip's curves
 * mostly have the same few times, so those are shared at once. */
static void hash_curves(mwi_job *job, const rewriting *work, size_t index) {
    const mw_scene *scene = work->rig->scene;
    const mw_clip *clip = &scene->clips.items[index];
    mwi_array_pool times = {0};
    for (size_t i = 0; work->rig->goal->reduce && i < clip->channel_count && mwi_ok(job); i++) {
        mw_curve *curve = &work->curves[index][i];
        curve_hashes *hashes = &work->hashes[index][i];
        if (curve->times != NULL) {
            const mw_property use = mwi_channel_target(scene, &clip->channels[i]).property;
            *hashes = (curve_hashes){mwi_array_hash(curve->times, USE_AS_TIMES),
                                     mwi_array_hash(curve->values, use)};
            mwi_array_pool_share(job, &times, hashes->times, &curve->times);
        }
    }
    mwi_array_pool_free(job->ctx, &times);
}

static bool rewrite_clip(mwi_job *job, void *data, size_t index) {
    const rewriting *work = data;
    const mw_clip *clip = &work->rig->scene->clips.items[index];
    if (start_of(clip) < 0) { /* the search takes times from 0 up, as glTF has them */
        for (size_t i = 0; i < clip->channel_count; i++) {
            work->curves[index][i] = without_repeats(job, &clip->curves[clip->channels[i].curve]);
        }
        hash_curves(job, work, index);
        return mwi_ok(job);
    }
    mwi_clip_plan plan;
    if (mwi_clip_plan_create(job, work->rig, clip, is_large(work, index), &plan)) {
        mw_index *firsts = mwi_alloc(job, plan.curve_count + clip->curve_count, sizeof *firsts);
        if (firsts != NULL) {
            write_channels(job, &plan, firsts, work->curves[index]);
        }
        if (mwi_ok(job) && work->rig->goal->reduce) {
            keep_length(job, &plan, work->curves[index]);
        }
        mwi_free(job->ctx, firsts);
    }
    mwi_clip_plan_free(job->ctx, &plan);
    hash_curves(job, work, index);
    return mwi_ok(job);
}

/* The number of such a curve in the clip, to which it is added if it is new. */
static mw_index add_curve(mwi_job *job, mw_scene *scene, mw_clip *clip, mwi_map *known,
                          const mw_curve *curve) {
    uint64_t hash = mwi_hash_mix(curve->interpolation, mwi_pointer_key(curve->json));
    hash = mwi_hash_mix(hash, mwi_pointer_key(curve->times));
    hash = mwi_hash_mix(hash, mwi_pointer_key(curve->values));
    const mw_index found = mwi_map_get(known, hash);
    const mw_curve *other = found < clip->curve_count ? &clip->curves[found] : NULL;
    if (other != NULL && other->times == curve->times && other->values == curve->values &&
        other->json == curve->json && other->interpolation == curve->interpolation) {
        return found;
    }
    mw_curve *added = MWI_APPEND(job, scene->arena, clip->curves, clip->curve_count);
    if (added != NULL) {
        *added = retained(curve);
        mwi_map_set(job, known, hash, (mw_index)clip->curve_count - 1);
    }
    return (mw_index)clip->curve_count - 1;
}

/* A curve that no channel uses stays if the clip has its length from it alone. */
static void add_longest_curve(mwi_job *job, mw_scene *scene, const mw_clip *old, mw_clip *clip,
                              mwi_map *known) {
    bool long_enough = false;
    for (size_t i = 0; i < clip->curve_count; i++) {
        long_enough |= lasts(clip, &clip->curves[i]);
    }
    for (size_t i = 0; i < old->curve_count && !long_enough; i++) {
        long_enough = lasts(clip, &old->curves[i]);
        if (long_enough) {
            add_curve(job, scene, clip, known, &old->curves[i]);
        }
    }
}

static void replace_clip(mwi_job *job, const mwi_rig *rig, mwi_array_pool *pool, mw_clip *old,
                         mw_curve *curves, const curve_hashes *hashes) {
    mw_scene *scene = rig->scene;
    mw_clip clip = {.name = old->name, .json = old->json, .duration = old->duration};
    mwi_map known = {0};
    for (size_t i = 0; i < old->channel_count && mwi_ok(job); i++) {
        if (curves[i].times == NULL) {
            continue;
        }
        if (rig->goal->reduce) {
            mwi_array_pool_share(job, pool, hashes[i].times, &curves[i].times);
            mwi_array_pool_share(job, pool, hashes[i].values, &curves[i].values);
        }
        mw_channel *channel = MWI_APPEND(job, scene->arena, clip.channels, clip.channel_count);
        if (channel != NULL) {
            *channel = old->channels[i];
            channel->curve = add_curve(job, scene, &clip, &known, &curves[i]);
        }
    }
    add_longest_curve(job, scene, old, &clip, &known);
    mwi_map_free(job->ctx, &known);
    mwi_clip_clear(mwi_ok(job) ? old : &clip);
    if (mwi_ok(job)) {
        *old = clip;
    }
}

bool mwi_reduce_clips(mwi_job *job, const mwi_rig *rig) {
    mw_clip *clips = rig->scene->clips.items;
    const size_t count = rig->scene->clips.count;
    rewriting work = {rig, mwi_arena_alloc(job, rig->arena, count, sizeof(mw_curve *)),
                      mwi_arena_alloc(job, rig->arena, count, sizeof(curve_hashes *))};
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        work.curves[i] = mwi_arena_alloc(job, rig->arena, clips[i].channel_count, sizeof(mw_curve));
        work.hashes[i] =
            mwi_arena_alloc(job, rig->arena, clips[i].channel_count, sizeof(curve_hashes));
    }
    if (!mwi_ok(job)) {
        return false;
    }
    mwi_parallel_by_size(job, "reducing keys", count, is_large, rewrite_clip, &work);
    mwi_array_pool pool = {0};
    for (size_t i = 0; i < count; i++) {
        const size_t channel_count = clips[i].channel_count;
        if (mwi_ok(job)) {
            replace_clip(job, rig, &pool, &clips[i], work.curves[i], work.hashes[i]);
        }
        for (size_t k = 0; k < channel_count; k++) {
            release(&work.curves[i][k]);
        }
    }
    mwi_array_pool_free(job->ctx, &pool);
    return mwi_ok(job);
}
