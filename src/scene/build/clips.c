/* Clips, and the keys of their channels. */
#include "base/number.h"
#include "base/sizes.h"
#include "scene/build/build.h"
#include "scene/curve.h"
#include "scene/keys.h"

mw_index mw_scene_add_clip(mw_scene *scene, const char *name, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_clip clip = {.name = mwi_build_name(&job, scene, name)};
    return mwi_build_end(&job, MWI_BUILD_ADD(&job, &scene->clips, clip), err);
}

bool mwi_clip_drives(const mw_scene *scene, const mw_clip *clip, mw_index node,
                     mw_property property) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(scene, &clip->channels[i]);
        if (target.node == node && target.property == property) {
            return true;
        }
    }
    return false;
}

static bool check_target(mwi_job *job, const mw_scene *scene, mw_index clip, mw_index node,
                         mw_property property) {
    const mw_node *record = &scene->nodes.items[node];
    if (mwi_clip_drives(scene, &scene->clips.items[clip], node, property)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "clip %u drives that property of node %u already",
                        clip, node);
    }
    if (property == MW_MORPH_WEIGHTS) {
        return mwi_node_target_count(scene, record) > 0 ||
               mwi_fail(job, MW_ERROR_ARGUMENT, "node %u has no morph targets", node);
    }
    const mwi_matrix matrix = mwi_node_matrix(record);
    return record->matrix == NULL || mwi_matrix_has_orthogonal_axes(&matrix) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "node %u has shear, so a clip cannot move it", node);
}

static size_t width_of(const mw_scene *scene, const mw_node *node, mw_property property) {
    if (property == MW_MORPH_WEIGHTS) {
        return mwi_node_target_count(scene, node);
    }
    return property == MW_ROTATION ? 4 : 3;
}

static bool check_sizes(mwi_job *job, const mw_keys *keys, size_t width) {
    if (!mwi_view_check(job, &keys->times, "times") ||
        !mwi_view_check(job, &keys->values, "values")) {
        return false;
    }
    if (keys->times.count == 0 || keys->times.components != 1) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the times must be one or more single numbers");
    }
    if (keys->values.components > MWI_MAX_COMPONENTS && !mwi_view_is_packed(&keys->values)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "values of over %d components must be packed",
                        MWI_MAX_COMPONENTS);
    }
    const size_t given = mwi_size_product(keys->values.count, keys->values.components);
    return given == mwi_size_product(keys->times.count, width) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "%zu keys need %zu numbers each, and have %zu in all",
                    keys->times.count, width, given);
}

static bool check_times(mwi_job *job, const double *times, size_t count) {
    if (!mwi_check_ranges(job, "a key's time", times, count, 0, (double)FLT_MAX)) {
        return false;
    }
    for (size_t i = 1; i < count; i++) {
        if (times[i] <= times[i - 1]) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "key %zu, at %s s, is not after the one before",
                            i, mwi_show(times[i]).text);
        }
    }
    return true;
}

/* `width` counts a spline's tangents too. */
static bool copy_keys(mwi_job *job, const mw_keys *keys, mw_property property, size_t width,
                      mw_curve *curve) {
    const size_t count = keys->times.count;
    const bool cubic = keys->interpolation == MW_CUBIC;
    const size_t values_per_key = cubic ? 3 : 1;
    const size_t components = property == MW_MORPH_WEIGHTS ? 1 : width / values_per_key;
    curve->interpolation = keys->interpolation;
    curve->times = mwi_array_create(job, MW_F64, 1, count);
    curve->values = mwi_array_create(job, MW_F64, (uint32_t)components, count * width / components);
    if (curve->times == NULL || curve->values == NULL) {
        return false;
    }
    double *values = mwi_array_data(curve->values);
    mw_view_read_doubles(keys->times, mwi_array_data(curve->times));
    mw_view_read_doubles(keys->values, values);
    if (!check_times(job, mwi_array_data(curve->times), count) ||
        !mwi_check_ranges(job, "a key's value", values, count * width, -DBL_MAX, DBL_MAX)) {
        return false;
    }
    if (property == MW_ROTATION) {
        mwi_quats_make_unit(values + (cubic ? 4 : 0), count, width);
    }
    return true;
}

static mw_index add_channel(mwi_job *job, mw_scene *scene, mw_clip *clip, mw_channel channel,
                            const mw_keys *keys) {
    mw_node *node = &scene->nodes.items[channel.node];
    const size_t width =
        width_of(scene, node, channel.property) * (keys->interpolation == MW_CUBIC ? 3 : 1);
    mw_curve curve = {0};
    if (!check_sizes(job, keys, width) || !copy_keys(job, keys, channel.property, width, &curve)) {
        mwi_array_release(curve.times);
        mwi_array_release(curve.values);
        return MW_NONE;
    }
    if (!mwi_clip_add(job, scene, clip, channel, &curve)) {
        return MW_NONE;
    }
    if (channel.property != MW_MORPH_WEIGHTS) {
        node->transform = mwi_node_transform(node);
        node->matrix = NULL;
    }
    return (mw_index)clip->channel_count - 1;
}

mw_index mw_scene_add_channel(mw_scene *scene, mw_index clip, mw_index node, mw_property property,
                              const mw_keys *keys, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const bool sound = mwi_scene_check_index(&job, scene, MW_CLIPS, clip) &&
                       mwi_scene_check_index(&job, scene, MW_NODES, node) &&
                       mwi_check_choice(&job, "a property of a node", property, MW_MORPH_WEIGHTS) &&
                       mwi_check_choice(&job, "an interpolation", keys->interpolation, MW_CUBIC) &&
                       check_target(&job, scene, clip, node, property);
    const mw_channel channel = {.node = node, .property = property};
    const mw_index added =
        sound ? add_channel(&job, scene, &scene->clips.items[clip], channel, keys) : MW_NONE;
    return mwi_build_end(&job, added, err);
}
