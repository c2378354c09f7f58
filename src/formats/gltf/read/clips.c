/* Converts glTF animations to clips. */
#include "base/number.h"
#include "formats/gltf/read/reader.h"
#include "scene/curve.h"
#include "scene/nodes.h"

typedef struct clip_reader {
    mwi_gltf_reader *r;
    mw_clip *clip;
    const mw_array *ordered_times; /* the last that was checked: curves mostly share their times */
    mwi_map driven;                /* from a node's property to its channel */
} clip_reader;

static bool check_order(clip_reader *c, mwi_json_value *place, const mw_array *times) {
    const mw_view *view = &times->view;
    double block[MWI_BLOCK];
    double previous = -HUGE_VAL;
    for (size_t first = 0; times != c->ordered_times && first < view->count; first += MWI_BLOCK) {
        const size_t run = mwi_min(MWI_BLOCK, view->count - first);
        mwi_view_read(times->ctx, view, first, run, block);
        for (size_t i = 0; i < run; i++) {
            if (block[i] < previous) {
                return mwi_json_fail(&c->r->json, place, "key %zu goes back in time, from %s to %s",
                                     first + i, mwi_show(previous).text, mwi_show(block[i]).text);
            }
            previous = block[i];
        }
    }
    c->ordered_times = times;
    return view->count > 0 || mwi_json_fail(&c->r->json, place, "has no keys");
}

static void read_curve(clip_reader *c, mwi_json_value *object, mw_curve *curve) {
    mwi_gltf_reader *r = c->r;
    const mwi_json *json = &r->json;
    mwi_json_value *input = mwi_json_require(json, object, "input");
    mwi_json_value *output = mwi_json_require(json, object, "output");
    curve->times = mwi_array_retain(mwi_gltf_claim_array(r, input));
    curve->values = mwi_array_retain(mwi_gltf_claim_array(r, output));
    curve->interpolation = (mw_interpolation)mwi_json_choice(
        json, mwi_json_take(json, object, "interpolation"), mwi_gltf_interpolations,
        MWI_COUNT(mwi_gltf_interpolations), MW_LINEAR);
    if (!mwi_ok(r->job) || curve->times == NULL || curve->values == NULL ||
        !mwi_gltf_require_shape(r, input, curve->times, 1) ||
        !mwi_gltf_require_finite(r, input, curve->times) || !check_order(c, input, curve->times) ||
        !mwi_gltf_require_finite(r, output, curve->values)) {
        return;
    }
    if (mwi_curve_width(curve) == 0) {
        mwi_json_set_error(json, object, MW_ERROR_MALFORMED, "has %zu values for %zu %s keys",
                           curve->values->view.count, curve->times->view.count,
                           mwi_gltf_interpolations[curve->interpolation]);
    }
    const double last = mwi_array_highest(curve->times) / mwi_view_divisor(&curve->times->view);
    c->clip->duration = fmax(c->clip->duration, last);
    mwi_gltf_read_name_and_json(r, object, NULL, &curve->json);
}

static bool is_json_pointer(const char *text) {
    for (const char *tilde = strchr(text, '~'); tilde != NULL; tilde = strchr(tilde + 1, '~')) {
        if (tilde[1] != '0' && tilde[1] != '1') {
            return false;
        }
    }
    return text[0] == '/' || text[0] == '\0';
}

static void read_target(mwi_gltf_reader *r, mwi_json_value *object, mw_channel *channel) {
    const mwi_json *json = &r->json;
    mwi_json_value *target = mwi_json_enter(json, object, "target");
    mwi_json_value *path =
        mwi_json_expect(json, mwi_json_peek(json, target, "path"), MWI_JSON_STRING);
    if (path == NULL) {
        mwi_json_require(json, target != NULL ? target : object,
                         target != NULL ? "path" : "target");
    }
    channel->node = mwi_gltf_link(r, target, "node", MW_NODES);
    channel->property = MW_TRANSLATION;
    while (channel->property < MW_OTHER_PROPERTY &&
           !mwi_json_equals(json, path, mwi_gltf_paths[channel->property])) {
        channel->property++;
    }
    if (channel->property == MW_POINTER) {
        mwi_json_value *extension = mwi_gltf_extension(r, target, MWI_ANIMATION_POINTER);
        channel->pointer =
            mwi_json_string(json, mwi_json_require(json, extension, "pointer"), r->scene->arena);
        channel->property = channel->pointer != NULL ? MW_POINTER : MW_OTHER_PROPERTY;
        channel->node = MW_NONE;
    } else if (mwi_gltf_spend_extension(r, target, MWI_ANIMATION_POINTER) != NULL) {
        mwi_json_warn(json, target, "data-dropped",
                      "has a path of its own, so its pointer was dropped");
    }
    if (channel->pointer != NULL && !is_json_pointer(channel->pointer)) {
        mwi_json_set_error(json, target, MW_ERROR_MALFORMED, "\"%.120s\" is not a JSON pointer",
                           channel->pointer);
    }
    if (channel->property != MW_OTHER_PROPERTY) {
        mwi_json_take(json, target, "path");
    }
}

static size_t components_of(mwi_node_target target) {
    if (target.property == MW_MORPH_WEIGHTS || target.visibility) {
        return 1;
    }
    return target.property == MW_ROTATION ? 4 : 3;
}

static bool has_shape(const mw_curve *curve, size_t components, size_t width) {
    return mwi_curve_width(curve) == width && curve->values->view.components == components &&
           curve->values->columns == 1;
}

static bool check_width(clip_reader *c, mwi_json_value *place, const mw_curve *curve,
                        mwi_node_target target) {
    const mw_scene *scene = c->r->scene;
    const bool weights = target.property == MW_MORPH_WEIGHTS;
    const size_t components = components_of(target);
    const size_t width =
        weights ? mwi_node_target_count(scene, &scene->nodes.items[target.node]) : components;
    if (width == 0) {
        mwi_json_warn(&c->r->json, place, "channel-dropped",
                      "node %u has no morph targets to drive, so this was dropped", target.node);
        return false;
    }
    if (!has_shape(curve, components, width)) {
        return mwi_json_fail(&c->r->json, place,
                             "needs %zu numbers a key, as %s, but its sampler has %zu", width,
                             mwi_gltf_shape_names[components - 1], mwi_curve_width(curve));
    }
    return true;
}

/* glTF forbids a matrix on an animated node, so it becomes translation, rotation and scale. */
static void decompose_matrix(mwi_gltf_reader *r, const mwi_json_value *place, mw_index index) {
    mw_node *node = &r->scene->nodes.items[index];
    if (node->matrix != NULL) {
        mwi_json_warn(&r->json, place, "value-mended",
                      "node %u is animated, so its matrix became translation, rotation and scale",
                      index);
        node->transform = mwi_node_transform(node);
        node->matrix = NULL;
    }
}

/* Where the channel goes: at the end, or over an earlier one that drives the same property. */
static size_t place_channel(clip_reader *c, const mwi_json_value *place, uint64_t key) {
    const mw_index earlier = mwi_map_get(&c->driven, key);
    if (earlier != MW_NONE) {
        mwi_json_warn(&c->r->json, place, "channel-dropped",
                      "an earlier channel drives the same property, and was dropped");
        return earlier;
    }
    mwi_map_set(c->r->job, &c->driven, key, (mw_index)c->clip->channel_count);
    return c->clip->channel_count++;
}

/* A channel with no node animates nothing here, but its values must still fit its path. */
static bool suits_path(const mw_curve *curve, mw_property property) {
    const size_t components = components_of((mwi_node_target){MW_NONE, property, false});
    const size_t width = property == MW_MORPH_WEIGHTS ? mwi_curve_width(curve) : components;
    return property > MW_MORPH_WEIGHTS || has_shape(curve, components, width);
}

/* A channel for a material, a camera, or some path of an extension's. */
static void add_other_channel(clip_reader *c, mwi_json_value *object, mw_channel channel) {
    const mwi_json *json = &c->r->json;
    if (!suits_path(&c->clip->curves[channel.curve], channel.property)) {
        mwi_json_warn(json, object, "channel-dropped",
                      "has no node, and values that do not suit its path, so it was dropped");
        return;
    }
    const char *path = channel.pointer;
    if (channel.node != MW_NONE) {
        mwi_json_value *target = mwi_json_peek(json, object, "target");
        path = mwi_json_string(json, mwi_json_peek(json, target, "path"), c->r->scene->arena);
    }
    const uint64_t hash = path != NULL ? mwi_hash_bytes(path, strlen(path)) : 0;
    const size_t place = path != NULL ? place_channel(c, object, mwi_hash_mix(hash, channel.node))
                                      : c->clip->channel_count++;
    c->clip->channels[place] = channel;
}

static void read_channel(clip_reader *c, mwi_json_value *object) {
    mwi_gltf_reader *r = c->r;
    mw_clip *clip = c->clip;
    mw_channel channel = {0};
    channel.curve = mwi_gltf_index(r, mwi_json_require(&r->json, object, "sampler"),
                                   clip->curve_count, "sampler");
    read_target(r, object, &channel);
    mwi_gltf_read_name_and_json(r, object, NULL, &channel.json);
    if (!mwi_ok(r->job)) {
        return;
    }
    const mwi_node_target target = mwi_channel_target(r->scene, &channel);
    if (target.node == MW_NONE) {
        add_other_channel(c, object, channel);
    } else if (check_width(c, object, &clip->curves[channel.curve], target)) {
        if (target.property <= MW_SCALE) {
            decompose_matrix(r, object, target.node);
        }
        const uint64_t key = (uint64_t)target.node << 8 | target.property;
        clip->channels[place_channel(c, object, key)] = channel;
    }
}

static void read_clip(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    mwi_arena *arena = r->scene->arena;
    mw_clip *clip = &r->scene->clips.items[index];
    mwi_json_value *curves = mwi_gltf_list(r, object, "samplers");
    mwi_json_value *channels = mwi_gltf_list(r, object, "channels");
    clip->curves = mwi_arena_array(r->job, arena, NULL, mwi_json_count(curves), sizeof(mw_curve));
    clip->channels =
        mwi_arena_array(r->job, arena, NULL, mwi_json_count(channels), sizeof(mw_channel));

    clip_reader c = {.r = r, .clip = clip};
    MWI_JSON_EACH (curve, curves) {
        if (mwi_json_expect(&r->json, curve, MWI_JSON_OBJECT) != NULL && mwi_ok(r->job)) {
            read_curve(&c, curve, &clip->curves[clip->curve_count++]);
        }
    }
    MWI_JSON_EACH (channel, channels) {
        if (mwi_json_expect(&r->json, channel, MWI_JSON_OBJECT) != NULL && mwi_ok(r->job)) {
            read_channel(&c, channel);
        }
    }
    mwi_map_free(r->job->ctx, &c.driven);
    mwi_gltf_read_name_and_json(r, object, &clip->name, &clip->json);
}

bool mwi_gltf_read_clips(mwi_gltf_reader *r) {
    return mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "animations"), read_clip);
}
