/* Animation samplers and channels. */
#include "check/gltf_checker.h"

#include <inttypes.h>

static bool is_spline(const mwi_gltf_checker *c, mwi_json_value *sampler) {
    return mwi_json_equals(&c->json, mwi_rule_member(c, sampler, "interpolation"),
                           mwi_gltf_interpolations[MW_CUBIC]);
}

static mwi_checked_accessor *use_keys(mwi_gltf_checker *c, const mwi_json_value *place,
                                      mwi_data_use use) {
    mwi_checked_accessor *a = mwi_rule_use_accessor(c, place, use);
    if (a != NULL && a->view != NULL && a->view->stride > 0) {
        mwi_rule_broken(c, place, "ANIMATION_SAMPLER_ACCESSOR_WITH_BYTESTRIDE",
                        "a view of animation keys cannot have a stride");
    }
    return a;
}

static void check_sampler(mwi_gltf_checker *c, mwi_json_value *sampler) {
    const mwi_json_value *place = mwi_rule_member(c, sampler, "input");
    mwi_checked_accessor *times = use_keys(c, place, MWI_USE_TIMES);
    use_keys(c, mwi_rule_member(c, sampler, "output"), MWI_USE_KEYS);
    if (times == NULL) {
        return;
    }
    if (mwi_rule_expect_format(c, place, "ANIMATION_SAMPLER_INPUT_ACCESSOR_INVALID_FORMAT", times,
                               MWI_SHAPE_SCALAR, MWI_FORMAT_FLOAT)) {
        mwi_rule_check_values(c, place, times, MWI_RISING_TIMES);
    }
    if (!times->has_bounds) {
        mwi_rule_broken(c, place, "ANIMATION_SAMPLER_INPUT_ACCESSOR_WITHOUT_BOUNDS",
                        "an accessor of key times needs \"min\" and \"max\"");
    }
    if (is_spline(c, sampler) && times->count == 1) {
        mwi_rule_broken(c, place, "ANIMATION_SAMPLER_INPUT_ACCESSOR_TOO_FEW_ELEMENTS",
                        "a cubic spline needs at least 2 keys");
    }
}

/* `morphs` is the number of morph targets of the channel's node. */
static void check_output(mwi_gltf_checker *c, mwi_json_value *channel, size_t path, size_t morphs) {
    static const unsigned shapes[] = {MWI_SHAPE_VEC3, MWI_SHAPE_VEC4, MWI_SHAPE_VEC3,
                                      MWI_SHAPE_SCALAR};
    mwi_json_value *sampler = mwi_rule_follow(c, channel, "sampler", MWI_CLIP_SAMPLERS);
    const mwi_json_value *place = mwi_rule_member(c, sampler, "output");
    if (place == NULL) {
        return;
    }
    mwi_checked_accessor *values = &c->accessors[mwi_rule_index(c, place)];
    const bool spline = is_spline(c, sampler);
    const unsigned normalized =
        shapes[path] != MWI_SHAPE_VEC3 ? MWI_FORMAT_SNORM | MWI_FORMAT_UNORM : 0;
    if (mwi_rule_expect_format(c, place, "ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_FORMAT", values,
                               shapes[path], MWI_FORMAT_FLOAT | normalized) &&
        shapes[path] == MWI_SHAPE_VEC4) {
        mwi_rule_check_values(c, place, values,
                              spline ? MWI_UNIT_SPLINE_ROTATIONS : MWI_UNIT_ROTATIONS);
    }
    const uint64_t keys =
        mwi_rule_size(c, mwi_rule_follow(c, sampler, "input", MWI_ACCESSORS), "count");
    const uint64_t needed =
        keys * (spline ? 3 : 1) * (shapes[path] == MWI_SHAPE_SCALAR ? morphs : 1);
    if (needed > 0 && values->count > 0 && values->count != needed) {
        mwi_rule_broken(c, place, "ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_COUNT",
                        "has %" PRIu64 " elements, but %" PRIu64 " keys need %" PRIu64,
                        values->count, keys, needed);
    }
}

static void check_pointer_target(mwi_gltf_checker *c, mwi_json_value *target, size_t path) {
    if (mwi_rule_member(c, target, "node") != NULL) {
        mwi_rule_broken(c, target, "KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_NODE",
                        "a target with a pointer cannot have a node");
    }
    if (path != MW_POINTER) {
        mwi_rule_broken(c, target, "KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_PATH",
                        "a target with a pointer must have the path \"pointer\"");
    }
}

/* `animated` maps a node and a path to the last clip that had a channel for them. */
static void check_channel(mwi_gltf_checker *c, mwi_json_value *channel, mw_index clip,
                          mwi_map *animated) {
    mwi_json_value *target = mwi_rule_member(c, channel, "target");
    mwi_json_value *node = mwi_rule_follow(c, target, "node", MWI_NODES);
    const char *name = mwi_rule_string(c, mwi_rule_member(c, target, "path"));
    const size_t morphs = mwi_rule_morph_count(c, mwi_rule_follow(c, node, "mesh", MWI_MESHES));
    size_t path = 0;
    while (path <= MW_POINTER && strcmp(name, mwi_gltf_paths[path]) != 0) {
        path++;
    }
    if (mwi_rule_extension(c, target, MWI_ANIMATION_POINTER) != NULL) {
        check_pointer_target(c, target, path);
    }
    if (path < MW_POINTER) {
        check_output(c, channel, path, morphs);
    }
    if (node == NULL) {
        return;
    }
    if (path <= MW_SCALE && mwi_rule_member(c, node, "matrix") != NULL) {
        mwi_rule_broken(c, target, "ANIMATION_CHANNEL_TARGET_NODE_MATRIX",
                        "the %s of a node with a matrix cannot be animated", name);
    } else if (path == MW_MORPH_WEIGHTS && morphs == 0) {
        mwi_rule_broken(c, target, "ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS_NO_MORPHS",
                        "animates the weights of a node with no morph targets");
    }
    const uint64_t key = mwi_hash_mix(mwi_hash_bytes(name, strlen(name)), node->offset);
    if (mwi_map_get(animated, key) == clip) {
        mwi_rule_broken(c, target, "ANIMATION_DUPLICATE_TARGETS",
                        "an earlier channel has the same node and path");
    }
    mwi_map_set(c->job, animated, key, clip);
}

void mwi_check_gltf_animations(mwi_gltf_checker *c) {
    mwi_map animated = {0};
    for (mw_index i = 0; i < c->lists[MWI_ANIMATIONS].count; i++) {
        mwi_json_value *animation = c->lists[MWI_ANIMATIONS].items[i];
        mwi_json_value *samplers = mwi_rule_member(c, animation, "samplers");
        mwi_json_value *channels = mwi_rule_member(c, animation, "channels");
        mwi_rule_index_list(c, MWI_CLIP_SAMPLERS, samplers);
        if (!mwi_ok(c->job)) {
            break;
        }
        MWI_JSON_EACH (sampler, samplers) {
            check_sampler(c, sampler);
        }
        MWI_JSON_EACH (channel, channels) {
            check_channel(c, channel, i, &animated);
        }
    }
    mwi_map_free(c->job->ctx, &animated);
}
