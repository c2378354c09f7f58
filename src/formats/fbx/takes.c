/* Version 7 has stacks of layers of curve nodes, linked to properties. Version 6 has a tree of
 * channels for each object, under "Takes". */
#include "formats/fbx/takes.h"

#include "base/sizes.h"
#include "base/sort.h"
#include "base/threads.h"
#include "scene/keys.h"

static mw_index add_curve(mwi_job *job, mwi_fbx_takes *takes, const mwi_fbx_record *record) {
    return MWI_ADD(job, &takes->curves, (mwi_fbx_curve){.record = record})
               ? (mw_index)takes->curves.count - 1
               : MW_NONE;
}

static mwi_fbx_track empty_track(const mwi_fbx_take *take) {
    return (mwi_fbx_track){.layer = (mw_index)take->layers.count - 1,
                           .curves = {MW_NONE, MW_NONE, MW_NONE}};
}

static bool add_track(mwi_job *job, mwi_fbx_take *take, const mwi_fbx_track *values,
                      const mwi_fbx_object *object, mwi_fbx_text property) {
    mwi_fbx_track *track = MWI_PUSH(job, &take->tracks);
    if (track != NULL) {
        *track = *values;
        track->object = object;
        track->property = property;
        track->parameter = object->class == MWI_FBX_MODEL ? mwi_fbx_parameter_named(property)
                                                          : MWI_FBX_PARAMETER_COUNT;
    }
    return track != NULL;
}

/* "d|X" or "X", and so on. A property with one number names it as it likes. */
static size_t component_of(mwi_fbx_text name) {
    const bool letter = name.size == 1 || (name.size == 3 && name.data[1] == '|');
    const int last = letter ? name.data[name.size - 1] : 0;
    return last == 'Y' || last == 'Z' ? (size_t)(last - 'X') : 0;
}

static bool read_curve_node(mwi_job *job, mwi_fbx_takes *takes, mwi_fbx_take *take,
                            const mwi_fbx_object *node) {
    mwi_fbx_track track = empty_track(take);
    MWI_FBX_EACH (property, node->properties) {
        mwi_fbx_cursor cursor;
        const size_t k = component_of(mwi_fbx_property_name(takes->graph->tree, property, &cursor));
        track.has_value[k] |= mwi_fbx_property_numbers(property, &cursor, &track.values[k], 1) > 0;
    }
    MWI_FBX_EACH_SOURCE (link, node, MWI_FBX_CURVE) {
        mwi_fbx_object *curve = link->source;
        curve->made = curve->made != MW_NONE ? curve->made : add_curve(job, takes, curve->record);
        track.curves[component_of(link->property)] = curve->made;
    }
    for (const mwi_fbx_link *link = node->targets; link != NULL && mwi_ok(job);
         link = link->next_from_source) {
        if (link->property.size > 0) {
            add_track(job, take, &track, link->target, link->property);
        }
    }
    return mwi_ok(job);
}

static bool read_layer(mwi_job *job, mwi_fbx_takes *takes, mwi_fbx_take *take,
                       const mwi_fbx_object *object) {
    enum {
        ADDITIVE,
        OVERRIDE
    };
    const mwi_fbx_graph *graph = takes->graph;
    mwi_fbx_layer *layer =
        mwi_fbx_get(graph, object, "Mute", 0) == 0 ? MWI_PUSH(job, &take->layers) : NULL;
    if (layer == NULL) {
        return mwi_ok(job);
    }
    const double mode = mwi_fbx_get(graph, object, "BlendMode", ADDITIVE);
    *layer = (mwi_fbx_layer){
        .object = object,
        .weight = mwi_fbx_get(graph, object, "Weight", 100),
        .additive = mode == ADDITIVE,
        .weighted = mode != OVERRIDE,
        .composes_rotations = mwi_fbx_get(graph, object, "RotationAccumulationMode", 0) == 0,
        .multiplies_scales = mwi_fbx_get(graph, object, "ScaleAccumulationMode", 0) == 0};
    MWI_FBX_EACH_SOURCE (link, object, MWI_FBX_CURVE_NODE) {
        if (!read_curve_node(job, takes, take, link->source)) {
            return false;
        }
    }
    return true;
}

static void read_old_range(const mwi_fbx_takes *takes, const mwi_fbx_record *record,
                           mwi_fbx_take *take) {
    mwi_fbx_cursor cursor = mwi_fbx_values(takes->graph->tree, mwi_fbx_child(record, "LocalTime"));
    take->start = mwi_fbx_next(&cursor).number / takes->ticks_per_second;
    take->stop = mwi_fbx_next(&cursor).number / takes->ticks_per_second;
}

static mwi_fbx_value first_value(const mwi_fbx_takes *takes, const mwi_fbx_record *record) {
    mwi_fbx_cursor cursor = mwi_fbx_values(takes->graph->tree, record);
    return mwi_fbx_next(&cursor);
}

static bool read_stack(mwi_job *job, mwi_fbx_takes *takes, const mwi_fbx_object *stack,
                       const mwi_fbx_record *old_takes) {
    mwi_fbx_take *take = MWI_PUSH(job, &takes->list);
    if (take == NULL) {
        return false;
    }
    take->record = stack->record;
    take->stack = stack;
    take->name = stack->name;
    take->start = mwi_fbx_get(takes->graph, stack, "LocalStart", 0) / takes->ticks_per_second;
    take->stop = mwi_fbx_get(takes->graph, stack, "LocalStop", 0) / takes->ticks_per_second;
    MWI_FBX_EACH (old, take->stop <= take->start ? old_takes : NULL) {
        if (mwi_fbx_is_named(old, "Take") &&
            mwi_fbx_same(first_value(takes, old).text, take->name)) {
            read_old_range(takes, old, take);
        }
    }
    MWI_FBX_EACH_SOURCE (link, stack, MWI_FBX_LAYER) {
        read_layer(job, takes, take, link->source);
    }
    return mwi_ok(job);
}

static void read_old_component(mwi_job *job, mwi_fbx_takes *takes, const mwi_fbx_record *channel,
                               size_t k, mwi_fbx_track *track) {
    const mwi_fbx_value usual = mwi_fbx_field(takes->graph->tree, channel, "Default");
    if (usual.kind == MWI_FBX_NUMBER && isfinite(usual.number)) {
        track->values[k] = usual.number;
        track->has_value[k] = true;
    }
    if (mwi_fbx_child(channel, "Key") != NULL) {
        track->curves[k] = add_curve(job, takes, channel);
    }
}

static mwi_fbx_text full_property_name(mwi_fbx_text name) {
    static const char *const names[][2] = {
        {"T", "Lcl Translation"}, {"R", "Lcl Rotation"}, {"S", "Lcl Scaling"}};
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        if (mwi_fbx_is(name, names[i][0])) {
            return (mwi_fbx_text){names[i][1], strlen(names[i][1])};
        }
    }
    return name;
}

/* The nesting limit bounds the recursion. */
static void read_old_channels(mwi_job *job, mwi_fbx_takes *takes, mwi_fbx_take *take,
                              const mwi_fbx_record *holder, const mwi_fbx_object *object) {
    MWI_FBX_EACH (channel, holder) {
        const mwi_fbx_text name = first_value(takes, channel).text;
        if (!mwi_fbx_is_named(channel, "Channel")) {
            continue;
        }
        if (mwi_fbx_is(name, "Transform")) {
            read_old_channels(job, takes, take, channel, object);
            continue;
        }
        mwi_fbx_track track = empty_track(take);
        read_old_component(job, takes, channel, 0, &track);
        MWI_FBX_EACH (part, channel) {
            if (mwi_fbx_is_named(part, "Channel")) {
                read_old_component(job, takes, part, component_of(first_value(takes, part).text),
                                   &track);
            }
        }
        add_track(job, take, &track, object,
                  mwi_fbx_is_named(holder, "Channel") ? full_property_name(name) : name);
    }
}

static bool read_old_take(mwi_job *job, mwi_fbx_takes *takes, const mwi_fbx_record *record) {
    mwi_fbx_take *take = MWI_PUSH(job, &takes->list);
    if (take == NULL || MWI_PUSH(job, &take->layers) == NULL) {
        return false;
    }
    take->record = record;
    take->name = first_value(takes, record).text;
    read_old_range(takes, record, take);
    MWI_FBX_EACH (holder, record) {
        const mwi_fbx_value id = first_value(takes, holder);
        const mwi_fbx_object *object = holder->span > 1 ? mwi_fbx_find(takes->graph, &id) : NULL;
        if (object != NULL) {
            read_old_channels(job, takes, take, holder, object);
        }
    }
    return mwi_ok(job);
}

static bool read_curve(mwi_job *job, void *data, size_t index) {
    const mwi_fbx_takes *takes = data;
    return mwi_fbx_curve_read(job, takes->graph->tree, takes->ticks_per_second,
                              &takes->curves.items[index]);
}

/* Chains each object's tracks. A take that gives no range lasts from its first key to its last. */
static bool finish_take(mwi_job *job, const mwi_fbx_takes *takes, mwi_fbx_take *take) {
    double first = HUGE_VAL;
    double last = -HUGE_VAL;
    for (mw_index i = (mw_index)take->tracks.count; i-- > 0 && mwi_ok(job);) {
        mwi_fbx_track *track = &take->tracks.items[i];
        track->next = mwi_map_get(&take->first_tracks, mwi_pointer_key(track->object));
        mwi_map_set(job, &take->first_tracks, mwi_pointer_key(track->object), i);
        for (size_t k = 0; k < 3; k++) {
            const mwi_fbx_curve *curve =
                track->curves[k] != MW_NONE ? &takes->curves.items[track->curves[k]] : NULL;
            if (curve == NULL || curve->count == 0) {
                track->curves[k] = MW_NONE;
                continue;
            }
            first = fmin(first, curve->keys[0].time);
            last = fmax(last, curve->keys[curve->count - 1].time);
        }
    }
    take->has_keys = first <= last;
    if (take->has_keys && !(take->stop > take->start)) {
        take->start = first;
        take->stop = last;
    }
    return mwi_ok(job);
}

bool mwi_fbx_takes_read(mwi_job *job, mwi_fbx_takes *takes) {
    const mwi_fbx_graph *graph = takes->graph;
    const mwi_fbx_record *old_takes = mwi_fbx_child(graph->tree->records.items, "Takes");
    for (size_t i = 0; i < graph->objects.count && mwi_ok(job); i++) {
        if (graph->objects.items[i].class == MWI_FBX_STACK) {
            read_stack(job, takes, &graph->objects.items[i], old_takes);
        }
    }
    const bool has_stacks = takes->list.count > 0;
    MWI_FBX_EACH (record, has_stacks ? NULL : old_takes) {
        if (mwi_fbx_is_named(record, "Take") && !read_old_take(job, takes, record)) {
            return false;
        }
    }
    bool ok = mwi_parallel_tasks(job, "reading curves", takes->curves.count, read_curve, takes);
    for (size_t i = 0; ok && i < takes->list.count; i++) {
        ok = finish_take(job, takes, &takes->list.items[i]);
    }
    return ok;
}

void mwi_fbx_takes_free(const mw_context *ctx, mwi_fbx_takes *takes) {
    for (size_t i = 0; i < takes->curves.count; i++) {
        mwi_free(ctx, takes->curves.items[i].keys);
    }
    for (size_t i = 0; i < takes->list.count; i++) {
        mwi_free(ctx, takes->list.items[i].layers.items);
        mwi_free(ctx, takes->list.items[i].tracks.items);
        mwi_map_free(ctx, &takes->list.items[i].first_tracks);
    }
    mwi_free(ctx, takes->curves.items);
    mwi_free(ctx, takes->list.items);
}

/* A take's values at a time, with its layers combined, and the times that are worth sampling. */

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
    const size_t frames = mwi_to_size((uint64_t)fmin(ceil(length * rate - 1e-3), 1e15));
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
