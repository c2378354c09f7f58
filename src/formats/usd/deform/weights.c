/* The weights of a shape's morph targets in time: its cache's samples in turn, and its blend shapes
 * as the animation of its skeleton drives them by name. */
#include "formats/blend_shapes.h"
#include "formats/usd/deform/deform.h"

typedef struct weight_sampler {
    mwi_usd_importer *im;
    const mwi_usd_shape *shape;
    const mwi_usd_cache *cache;
    const mwi_usd_prim *animation;
    mwi_usd_attribute attribute;
    size_t channel_count;
    mw_index *channels; /* for each blend shape: the animation's, or MW_NONE */
    double *values;     /* of the channels, at the time last read */
    mwi_usd_times times;
} weight_sampler;

static bool find_channels(weight_sampler *work) {
    mwi_job *job = work->im->job;
    const mwi_usd_deformation *deformation = work->shape->deformation;
    const mwi_usd_value *names = mwi_usd_value_of(work->animation, "blendShapes");
    work->attribute = mwi_usd_attribute_of(work->animation, "blendShapeWeights");
    work->channel_count = mwi_usd_text_count(names);
    work->values = mwi_alloc(job, work->channel_count, sizeof *work->values);
    work->channels = mwi_alloc(job, deformation->blend_shape_count, sizeof *work->channels);
    mwi_map by_name = {0};
    for (mw_index i = 0; i < work->channel_count; i++) {
        mwi_map_set(job, &by_name, mwi_pointer_key(names->texts[i]), i);
    }
    for (size_t i = 0; work->channels != NULL && i < deformation->blend_shape_count; i++) {
        work->channels[i] =
            mwi_map_get(&by_name, mwi_pointer_key(deformation->blend_shapes[i].channel));
    }
    mwi_map_free(job->ctx, &by_name);
    return mwi_ok(job);
}

static bool read_channels(const weight_sampler *work, double time) {
    mwi_job *job = work->im->job;
    const mwi_usd_bracket bracket = mwi_usd_bracket_at(&work->attribute, time);
    const size_t count = mwi_usd_element_count(bracket.before, 1);
    if (count > 0 && count == work->channel_count) {
        return mwi_usd_budget(job, work->animation, count, 1) &&
               mwi_usd_read_finite(job, work->animation, "blendShapeWeights", bracket,
                                   work->values);
    }
    if (count > 0) {
        mwi_warn(job, "channel-dropped", "%s has %zu weights for %zu blend shapes",
                 mwi_usd_show(work->animation->path).text, count, work->channel_count);
    }
    memset(work->values, 0, work->channel_count * sizeof *work->values);
    return true;
}

static double value_of(const weight_sampler *work, size_t blend_shape) {
    const mw_index channel = work->channels[blend_shape];
    return channel != MW_NONE ? work->values[channel] : 0;
}

/* The targets' weights bend where the value passes a stop, or the base mesh at 0. */
static void add_crossings(weight_sampler *work, const mwi_usd_blend_shape *blend, size_t key,
                          double from, double to) {
    const double begin = work->times.items[key - 1];
    const double end = work->times.items[key];
    for (size_t i = 0; blend->stop_count > 1 && from != to && i <= blend->stop_count; i++) {
        const double stop = i < blend->stop_count ? blend->stops[i].weight : 0;
        const double share = (stop - from) / (to - from);
        if (share > 1e-4 && share < 1 - 1e-4 &&
            mwi_usd_budget(work->im->job, blend->prim, 1, 2 * sizeof(double))) {
            MWI_ADD(work->im->job, &work->times, begin + share * (end - begin));
        }
    }
}

static bool add_all_crossings(weight_sampler *work) {
    mwi_job *job = work->im->job;
    const mwi_usd_deformation *deformation = work->shape->deformation;
    const size_t count = work->times.count;
    double *earlier = mwi_alloc(job, deformation->blend_shape_count, sizeof *earlier);
    for (size_t key = 0; earlier != NULL && key < count && mwi_ok(job); key++) {
        const bool read = mwi_usd_budget(job, work->shape->prim, deformation->stop_count, 1) &&
                          read_channels(work, work->times.items[key]);
        for (size_t i = 0; read && i < deformation->blend_shape_count; i++) {
            if (key > 0) {
                add_crossings(work, &deformation->blend_shapes[i], key, earlier[i],
                              value_of(work, i));
            }
            earlier[i] = value_of(work, i);
        }
    }
    mwi_free(job->ctx, earlier);
    return mwi_usd_times_finish(work->im, &work->times);
}

static bool find_times(weight_sampler *work, bool animated) {
    const mwi_usd_deformation *deformation = work->shape->deformation;
    if (animated) {
        mwi_usd_times_add(work->im, &work->times, &work->attribute);
    }
    for (size_t i = 0; animated && work->cache->count > 1 && i < work->cache->count; i++) {
        MWI_ADD(work->im->job, &work->times, work->cache->times[i]);
    }
    return mwi_usd_times_finish(work->im, &work->times) &&
           (deformation->stop_count == deformation->blend_shape_count || add_all_crossings(work));
}

/* `sample` is the last one at or before the time. It only moves on. */
static void weigh_cache(const mwi_usd_cache *cache, double time, size_t *sample, double *weights) {
    while (*sample + 1 < cache->count && cache->times[*sample + 1] <= time) {
        ++*sample;
    }
    const size_t ends[2] = {*sample, mwi_min(*sample + 1, cache->count - 1)};
    const double span = cache->times[ends[1]] - cache->times[ends[0]];
    const double share = span > 0 ? fmax(time - cache->times[ends[0]], 0) / span : 0;
    for (size_t k = 0; k < 2; k++) {
        if (cache->shown[ends[k]] > 0) {
            weights[cache->shown[ends[k]] - 1] += k == 1 ? share : 1 - share;
        }
    }
}

static void weigh_blend_shapes(const weight_sampler *work, double *weights) {
    const mwi_usd_deformation *deformation = work->shape->deformation;
    weights += work->shape->target_count - deformation->stop_count;
    for (size_t i = 0; i < deformation->blend_shape_count; i++) {
        const mwi_usd_blend_shape *blend = &deformation->blend_shapes[i];
        mwi_inbetween_weights(&blend->stops->weight, sizeof *blend->stops, blend->stop_count,
                              value_of(work, i), weights);
        weights += blend->stop_count;
    }
}

/* A row for each time. The caller frees them. */
static double *sample_weights(const weight_sampler *work) {
    mwi_job *job = work->im->job;
    const size_t width = work->shape->target_count;
    const size_t total = mwi_size_product(work->times.count, width);
    double *rows = mwi_usd_budget(job, work->shape->prim, total, sizeof *rows)
                       ? mwi_alloc_zeroed(job, total, sizeof *rows)
                       : NULL;
    size_t sample = 0;
    for (size_t key = 0; rows != NULL && key < work->times.count; key++) {
        if (!read_channels(work, work->times.items[key])) {
            break;
        }
        if (work->cache->count > 1) {
            weigh_cache(work->cache, work->times.items[key], &sample, rows + key * width);
        }
        weigh_blend_shapes(work, rows + key * width);
    }
    return rows;
}

const double *mwi_usd_morph_weights(mwi_usd_importer *im, const mwi_usd_prim *animation,
                                    const mwi_usd_shape *shape, const mwi_usd_cache *cache,
                                    mw_index node) {
    mwi_job *job = im->job;
    const size_t width = shape->target_count;
    weight_sampler work = {.im = im, .shape = shape, .cache = cache, .animation = animation};
    double *rows =
        find_channels(&work) && find_times(&work, node != MW_NONE) ? sample_weights(&work) : NULL;
    const double *first =
        rows != NULL ? mwi_arena_copy(job, im->scene->arena, rows, width, sizeof *rows) : NULL;
    if (first != NULL && node != MW_NONE && mwi_ok(job)) {
        const mwi_samples samples = {
            MW_MORPH_WEIGHTS, work.times.items, rows, work.times.count, width, first};
        mwi_usd_add_keys(im, node, &samples);
    }
    mwi_free(job->ctx, rows);
    mwi_free(job->ctx, work.times.items);
    mwi_free(job->ctx, work.channels);
    mwi_free(job->ctx, work.values);
    return first;
}
