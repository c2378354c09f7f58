/* A take's values at a time, with its layers combined, and the times that are worth sampling. */
#include "base/sort.h"
#include "formats/fbx/takes.h"
#include "scene/keys.h"

const mwi_fbx_track *mwi_fbx_first_track(const mwi_fbx_take *take, const mwi_fbx_object *object) {
    const mw_index first = mwi_map_get(&take->first_tracks, mwi_pointer_key(object));
    return first != MW_NONE ? &take->tracks.items[first] : NULL;
}

static const mwi_fbx_curve *curve_of(const mwi_fbx_takes *takes, const mwi_fbx_track *track,
                                     size_t k) {
    return track->curves[k] != MW_NONE ? &takes->curves.items[track->curves[k]] : NULL;
}

/* The first layer is the base, and its weight does not count. */
static const mwi_fbx_curve *weight_curve(const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                                         mw_index layer) {
    MWI_FBX_EACH_TRACK (track, take, layer > 0 ? take->layers.items[layer].object : NULL) {
        if (mwi_fbx_is(track->property, "Weight")) {
            return curve_of(takes, track, 0);
        }
    }
    return NULL;
}

bool mwi_fbx_track_varies(const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                          const mwi_fbx_track *track) {
    bool varies = false;
    for (size_t k = 0; k < 4; k++) {
        const mwi_fbx_curve *curve =
            k < 3 ? curve_of(takes, track, k) : weight_curve(takes, take, track->layer);
        varies |= curve != NULL && curve->varies;
    }
    return varies;
}

static double signed_power(double value, double exponent) {
    return exponent > 0 ? copysign(pow(fabs(value), exponent), value) : 1;
}

static void combine_rotations(const mwi_fbx_layer *layer, double weight, mwi_euler_order order,
                              const double *own, double *value) {
    const mwi_quat below = mwi_quat_from_euler(value, order);
    const mwi_quat turn = mwi_quat_from_euler(own, order);
    const mwi_quat none = {0, 0, 0, 1};
    mwi_quat_to_euler(layer->additive ? mwi_quat_multiply(below, mwi_quat_slerp(none, turn, weight))
                                      : mwi_quat_slerp(below, turn, weight),
                      order, value);
}

static void combine(const mwi_fbx_layer *layer, double weight, bool scales, const double *own,
                    double *value) {
    const double kept = layer->additive ? 1 : 1 - weight;
    for (size_t k = 0; k < 3; k++) {
        value[k] = scales ? signed_power(value[k], kept) * signed_power(own[k], weight)
                          : value[k] * kept + own[k] * weight;
    }
}

void mwi_fbx_track_apply(const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                         const mwi_fbx_track *track, double time, mwi_euler_order order,
                         double value[3]) {
    const mwi_fbx_layer *layer = &take->layers.items[track->layer];
    const bool replaces = track->layer == 0 || !layer->weighted;
    const bool scales = layer->multiplies_scales && track->parameter == MWI_FBX_SCALING;
    double own[3];
    for (size_t k = 0; k < 3; k++) {
        const mwi_fbx_curve *curve = curve_of(takes, track, k);
        const double neutral = !replaces && layer->additive ? scales : value[k];
        const double usual = track->has_value[k] ? track->values[k] : neutral;
        own[k] = curve != NULL ? mwi_fbx_curve_value(curve, time) : usual;
    }
    if (replaces) {
        memcpy(value, own, sizeof own);
        return;
    }
    const mwi_fbx_curve *weights = weight_curve(takes, take, track->layer);
    const double percent = weights != NULL ? mwi_fbx_curve_value(weights, time) : layer->weight;
    const double weight = mwi_clamp(percent / 100, 0, 1);
    if (layer->composes_rotations && track->parameter == MWI_FBX_ROTATION) {
        combine_rotations(layer, weight, order, own, value);
    } else {
        combine(layer, weight, scales, own, value);
    }
}

static bool add_time(mwi_job *job, const mwi_fbx_take *take, double time, mwi_fbx_times *times) {
    return time > 0 && time < take->stop - take->start ? MWI_ADD(job, times, time) : mwi_ok(job);
}

bool mwi_fbx_add_jumps(mwi_job *job, const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                       const mwi_fbx_track *track, mwi_fbx_times *times) {
    for (size_t k = 0; k < 4; k++) {
        const mwi_fbx_curve *curve =
            k < 3 ? curve_of(takes, track, k) : weight_curve(takes, take, track->layer);
        for (size_t i = 0; curve != NULL && i + 1 < curve->count; i++) {
            const mwi_fbx_key *key = &curve->keys[i];
            if (!(key->flags & MWI_FBX_CONSTANT) || key->value == key[1].value) {
                continue;
            }
            const bool early = (key->flags & MWI_FBX_TAKES_NEXT) != 0;
            const double first = (early ? key->time : key[1].time - MWI_JUMP_TIME) - take->start;
            if (!add_time(job, take, first, times) ||
                !add_time(job, take, first + MWI_JUMP_TIME, times)) {
                return false;
            }
        }
    }
    return true;
}

/* Of times that are too near to stay apart as floats, the later is kept, so a jump is not missed.
 */
static void drop_repeats(mwi_fbx_times *times) {
    size_t kept = 1;
    for (size_t i = 1; i < times->count; i++) {
        const bool apart = times->items[i] - times->items[kept - 1] > MWI_JUMP_TIME / 4;
        kept += apart;
        if (kept > 1) {
            times->items[kept - 1] = times->items[i];
        }
    }
    times->count = kept;
}

bool mwi_fbx_add_frames(mwi_job *job, const mwi_fbx_takes *takes, const mwi_fbx_take *take,
                        double rate, mwi_fbx_times *times) {
    const double length = take->stop - take->start;
    const size_t frames = (size_t)fmin(ceil(length * rate - 1e-3), 1e15);
    const size_t jumps = times->count;
    double *added =
        mwi_fbx_budget(job, takes->graph->tree, take->record, frames + 1, sizeof(double))
            ? MWI_EXTEND(job, times, frames + 1)
            : NULL;
    if (added == NULL) {
        return false;
    }
    for (size_t i = 1; i <= frames; i++) {
        added[i] = i < frames ? (double)i / rate : length;
    }
    if (jumps > 0) {
        mwi_sort_doubles(times->items, times->count);
        drop_repeats(times);
    }
    return true;
}
