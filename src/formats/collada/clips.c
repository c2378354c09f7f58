/* Converts channels to clips: first all of them together, and then each <animation_clip>. */
#include "base/number.h"
#include "formats/collada/importer.h"
#include "scene/keys.h"

#include <stdlib.h>

/* An animated node needs a second node to shear, which is not worth it below this. */
#define SLIGHT_SHEAR 1e-4

typedef struct baker {
    mwi_dae_importer *im;
    MWI_LIST(mwi_dae_channel) channels;
    double start; /* the clip's time 0 */
    double end;
    mw_clip *clip;
} baker;

/* A range of components in each sample, and the property that it animates. */
typedef struct track {
    mw_property property;
    uint32_t at;
    uint32_t width;
    bool outer; /* it belongs to the parent node that is added for shear, if any */
} track;

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

static int by_animatable_and_start(const void *first, const void *second) {
    const mwi_dae_channel *a = first;
    const mwi_dae_channel *b = second;
    int order = compare(a->animatable->element->order, b->animatable->element->order);
    order = order != 0 ? order : compare(a->curve.times[0], b->curve.times[0]);
    return order != 0 ? order : compare(a->element->order, b->element->order);
}

static void for_each_animatable(baker *b,
                                void (*work)(const baker *b, mwi_dae_sampling *sampling)) {
    const mwi_dae_channel *channels = b->channels.items;
    qsort(b->channels.items, b->channels.count, sizeof *channels, by_animatable_and_start);
    for (size_t first = 0, end = 0; first < b->channels.count && mwi_ok(b->im->job); first = end) {
        while (end < b->channels.count && channels[end].animatable == channels[first].animatable) {
            end++;
        }
        mwi_dae_sampling sampling = {.job = b->im->job,
                                     .frame = &b->im->frame,
                                     .channels = channels + first,
                                     .channel_count = end - first,
                                     .start = b->start,
                                     .end = b->end};
        work(b, &sampling);
        mwi_dae_sampling_free(&sampling);
    }
}

static void find_shear(const baker *b, mwi_dae_sampling *sampling) {
    mwi_dae_animatable *animatable = sampling->channels->animatable;
    double rest[MWI_DAE_NODE_WIDTH];
    if (animatable->stack != NULL && !animatable->sheared && mwi_dae_sample(sampling, false)) {
        const double stored = mwi_dae_pose(&b->im->frame, animatable, animatable->values, rest);
        animatable->sheared = fmax(stored, sampling->shear) > SLIGHT_SHEAR;
    }
}

/* glTF cannot animate a matrix, so a sheared node is split: a helper parent takes the translation,
 * rotation and scale, and the node keeps the remaining rotation. */
static void prepare_instances(mwi_dae_importer *im, const mwi_dae_animatable *animatable) {
    double rest[MWI_DAE_NODE_WIDTH];
    mwi_dae_pose(&im->frame, animatable, animatable->values, rest);
    for (size_t i = 0; i < animatable->instance_count; i++) {
        const mw_index scene_node = animatable->instances[i];
        const mw_index outer = animatable->sheared
                                   ? mwi_node_insert_parent(im->job, im->scene, scene_node)
                                   : scene_node;
        if (outer == MW_NONE) {
            return;
        }
        mw_node *nodes = im->scene->nodes.items;
        nodes[scene_node].matrix = NULL;
        nodes[scene_node].transform = mwi_transform_identity();
        memcpy(nodes[scene_node].transform.rotation, rest + MWI_DAE_AT_INNER_ROTATION,
               sizeof(double[4]));
        mw_transform *transform = &nodes[outer].transform;
        memcpy(transform->translation, rest + MWI_DAE_AT_TRANSLATION, sizeof(double[3]));
        memcpy(transform->rotation, rest + MWI_DAE_AT_ROTATION, sizeof(double[4]));
        memcpy(transform->scale, rest + MWI_DAE_AT_SCALE, sizeof(double[3]));
        if (animatable->sheared) {
            mwi_node_name_helper(im->job, im->scene, outer, scene_node, "shear");
        }
    }
}

/* Adds the curve to every instance of the node. */
static void add_curve(const baker *b, const mwi_dae_animatable *animatable, track t,
                      const mw_curve *curve) {
    mwi_dae_importer *im = b->im;
    mwi_xml_budget(im->job, animatable->element, animatable->instance_count, 512);
    for (size_t i = 0; i < animatable->instance_count && mwi_ok(im->job); i++) {
        const mw_index scene_node = animatable->instances[i];
        mw_channel channel = {.node = scene_node, .property = t.property};
        if (t.property == MW_POINTER) {
            channel = mwi_visibility_channel(im->job, im->scene, scene_node);
        } else if (t.outer && animatable->sheared) {
            channel.node = im->scene->nodes.items[scene_node].parent;
        }
        mw_curve shared = {NULL, mwi_array_retain(curve->times), mwi_array_retain(curve->values),
                           curve->interpolation};
        mwi_clip_add(im->job, im->scene, b->clip, channel, &shared);
    }
}

static void bake_track(const baker *b, const mwi_dae_sampling *sampling, track t,
                       const double *rest) {
    mwi_job *job = b->im->job;
    const size_t count = sampling->times.count;
    double *values = mwi_ok(job) ? mwi_alloc(job, count, t.width * sizeof *values) : NULL;
    if (values == NULL) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * t.width, sampling->samples.items + i * sampling->width + t.at,
               t.width * sizeof *values);
    }
    const mwi_samples samples = {t.property, sampling->times.items, values, count, t.width,
                                 rest + t.at};
    mw_curve curve;
    if (mwi_keys_bake(job, &samples, &curve) && curve.times != NULL) {
        add_curve(b, sampling->channels->animatable, t, &curve);
    }
    mwi_array_release(curve.times);
    mwi_array_release(curve.values);
    mwi_free(job->ctx, values);
}

static void bake_animatable(const baker *b, mwi_dae_sampling *sampling) {
    static const track node_tracks[] = {{MW_TRANSLATION, MWI_DAE_AT_TRANSLATION, 3, true},
                                        {MW_ROTATION, MWI_DAE_AT_ROTATION, 4, true},
                                        {MW_SCALE, MWI_DAE_AT_SCALE, 3, true},
                                        {MW_ROTATION, MWI_DAE_AT_INNER_ROTATION, 4, false},
                                        {MW_POINTER, MWI_DAE_AT_VISIBLE, 1, false}};
    mwi_dae_animatable *animatable = sampling->channels->animatable;
    if (!mwi_dae_sample(sampling, true)) {
        return;
    }
    for (size_t i = 0; i < sampling->times.count; i++) {
        sampling->times.items[i] -= b->start;
    }
    if (animatable->stack == NULL) {
        bake_track(b, sampling, (track){MW_MORPH_WEIGHTS, 0, (uint32_t)sampling->width, false},
                   animatable->values);
        return;
    }
    if (!animatable->animated) {
        animatable->animated = true;
        prepare_instances(b->im, animatable);
    }
    double rest[MWI_DAE_NODE_WIDTH];
    mwi_dae_pose(&b->im->frame, animatable, animatable->values, rest);
    for (size_t i = 0; i < MWI_COUNT(node_tracks); i++) {
        bake_track(b, sampling, node_tracks[i], rest);
    }
}

static double last_key(const baker *b) {
    double last = b->start;
    for (size_t i = 0; i < b->channels.count; i++) {
        const mwi_dae_curve *curve = &b->channels.items[i].curve;
        last = fmax(last, curve->times[curve->count - 1]);
    }
    return last;
}

/* A clip that moves nothing still needs a channel. */
static bool add_constant_channel(const baker *b) {
    mwi_dae_importer *im = b->im;
    const mwi_dae_animatable *animatable = b->channels.items[0].animatable;
    const bool morph = animatable->stack == NULL;
    const mw_channel channel = {.node = animatable->instances[0],
                                .property = morph ? MW_MORPH_WEIGHTS : MW_TRANSLATION};
    const double *value =
        morph ? animatable->values : im->scene->nodes.items[channel.node].transform.translation;
    mw_curve held;
    return mwi_curve_constant(im->job, channel.property, value, morph ? animatable->value_count : 3,
                              &held) &&
           mwi_clip_add(im->job, im->scene, b->clip, channel, &held);
}

static void add_clip(baker *b, const char *name) {
    mwi_dae_importer *im = b->im;
    b->clip = MWI_PUSH(im->job, &im->scene->clips);
    if (b->clip == NULL) {
        return;
    }
    b->clip->name = name;
    for_each_animatable(b, bake_animatable);
    if (mwi_ok(im->job) && (b->clip->channel_count > 0 || add_constant_channel(b))) {
        mwi_clip_set_length(im->job, im->scene, b->clip, b->end - b->start);
    }
}

/* Channels are in document order, so those inside an element are contiguous. */
static void choose_channels(baker *b, const mwi_xml *holder) {
    const mwi_dae_importer *im = b->im;
    const mwi_dae_channel *channels = im->channels.items;
    size_t first = 0;
    for (size_t high = im->channels.count; first < high;) {
        const size_t middle = (first + high) / 2;
        if (channels[middle].element->order < holder->order) {
            first = middle + 1;
        } else {
            high = middle;
        }
    }
    for (size_t i = first; i < im->channels.count && channels[i].element->order < holder->end;
         i++) {
        if (!mwi_xml_budget(im->job, holder, 1, 4 * sizeof *channels) ||
            !MWI_ADD(im->job, &b->channels, channels[i])) {
            return;
        }
    }
}

/* Keys before time 0 are cut off, because shifting them would change every other key's time. */
static bool choose_all(baker *b) {
    choose_channels(b, b->im->root);
    b->start = 0;
    b->end = last_key(b);
    return mwi_ok(b->im->job) && b->channels.count > 0;
}

static bool choose_named(baker *b, const mwi_xml *clip) {
    const mwi_dae_importer *im = b->im;
    MWI_XML_EACH (instance, clip, "instance_animation") {
        const mwi_xml *animation = mwi_dae_follow(im, instance, "animation");
        if (animation != NULL) {
            choose_channels(b, animation);
        }
    }
    b->start = mwi_dae_number_in(im->job, clip, "start", 0);
    b->end = mwi_dae_number_in(im->job, clip, "end", b->start);
    b->end = b->end > b->start ? b->end : last_key(b);
    if (!isfinite(b->end - b->start)) {
        return mwi_xml_fail(im->job, clip, "the length of a clip is not finite");
    }
    return mwi_ok(im->job) && b->channels.count > 0;
}

/* `clip` is NULL for all animations together. */
static void visit_clip(baker *b, const mwi_xml *clip, bool bake) {
    b->channels.count = 0;
    const bool chosen = clip != NULL ? choose_named(b, clip) : choose_all(b);
    if (chosen && bake) {
        add_clip(b, clip != NULL ? mwi_dae_name(b->im, clip) : "default");
    } else if (chosen) {
        for_each_animatable(b, find_shear);
    } else if (clip != NULL && bake) {
        mwi_xml_warn(b->im->job, clip, "empty-dropped", "a clip moves nothing, and was left out");
    }
}

static void visit_clips(baker *b, bool bake) {
    visit_clip(b, NULL, bake);
    MWI_XML_EACH (library, b->im->root, "library_animation_clips") {
        MWI_XML_EACH (clip, library, "animation_clip") {
            visit_clip(b, clip, bake);
        }
    }
}

bool mwi_dae_bake_clips(mwi_dae_importer *im) {
    for (size_t i = 0; i < im->channels.count; i++) {
        const mwi_dae_channel *channel = &im->channels.items[i];
        if (channel->curve.times[0] < 0) {
            mwi_xml_warn(im->job, channel->element, "feature-dropped",
                         "a channel begins at %s s, and the first clip has only what follows 0",
                         mwi_show(channel->curve.times[0]).text);
        }
    }
    baker b = {.im = im};
    visit_clips(&b, false);
    visit_clips(&b, true);
    mwi_free(im->job->ctx, b.channels.items);
    return mwi_ok(im->job);
}
