/* Bakes takes into clips, by sampling nodes in parallel and reducing the keys. */
#include "base/threads.h"
#include "formats/fbx/importer.h"
#include "scene/keys.h"

enum {
    NUMBERS_IN_SAMPLE = 10,
    TRANSFORM_CURVES = MWI_FBX_OUTER_SCALE + 1
};

/* How one take affects a node. */
typedef struct node_state {
    mwi_fbx_inheritance inheritance; /* at the take's start */
    bool scale_varies;               /* that inheritance changes in time */
    bool moves;                      /* its transform changes in time */
    bool touched;                    /* the take may set it to other than it is stored */
} node_state;

typedef struct baker {
    mwi_fbx_importer *im;
    const mwi_fbx_take *take;
    node_state *states;
    mwi_fbx_baked *baked;
} baker;

static bool drives_node(const mwi_fbx_track *track) {
    return track->parameter < MWI_FBX_GEOMETRIC_TRANSLATION &&
           track->parameter != MWI_FBX_VISIBILITY;
}

static mwi_fbx_parameters parameters_at(const baker *b, mw_index index, double time,
                                        bool scale_only) {
    const mwi_fbx_node *node = &b->im->nodes.items[index];
    mwi_fbx_parameters parameters = node->parameters;
    MWI_FBX_EACH_TRACK (track, b->take, node->object) {
        if (scale_only ? track->parameter == MWI_FBX_SCALING : drives_node(track)) {
            mwi_fbx_track_apply(&b->im->takes, b->take, track, b->take->start + time,
                                mwi_fbx_rotation_order(&parameters),
                                parameters.of[track->parameter]);
        }
    }
    return parameters;
}

/* The parent whose scale the node's inherit type compensates for, or MW_NONE. */
static mw_index scale_parent(const baker *b, mw_index index) {
    const mwi_fbx_node *node = &b->im->nodes.items[index];
    return mwi_fbx_inherits_matrix(&node->parameters) ? MW_NONE : node->parent;
}

static void find_states(const baker *b) {
    const mwi_fbx_importer *im = b->im;
    for (size_t i = 0; i < im->order.count; i++) {
        const mw_index index = im->order.items[i];
        const mw_index above = scale_parent(b, index);
        const node_state *parent = above != MW_NONE ? &b->states[above] : NULL;
        node_state *state = &b->states[index];
        state->scale_varies = state->moves = parent != NULL && parent->scale_varies;
        state->touched = parent != NULL && parent->touched;
        MWI_FBX_EACH_TRACK (track, b->take, im->nodes.items[index].object) {
            const bool varies =
                drives_node(track) && mwi_fbx_track_varies(&im->takes, b->take, track);
            state->touched |= drives_node(track);
            state->moves |= varies;
            state->scale_varies |= varies && track->parameter == MWI_FBX_SCALING;
        }
        state->inheritance = im->nodes.items[index].inheritance;
        if (state->touched) {
            const mwi_fbx_parameters parameters = parameters_at(b, index, 0, true);
            state->inheritance =
                mwi_fbx_inherit(&parameters, parent != NULL ? &parent->inheritance : NULL);
        }
    }
}

/* One node's samples in one take. */
typedef struct sampler {
    const baker *b;
    mw_index index;
    mwi_fbx_times times;
    mwi_indices chain; /* the ancestors whose changing scale reaches it, nearest first */
} sampler;

static bool add_jumps(mwi_job *job, sampler *s, const mwi_fbx_object *object) {
    MWI_FBX_EACH_TRACK (track, s->b->take, object) {
        if (drives_node(track) &&
            !mwi_fbx_add_jumps(job, &s->b->im->takes, s->b->take, track, &s->times)) {
            return false;
        }
    }
    return true;
}

static bool begin_sampling(mwi_job *job, sampler *s) {
    const baker *b = s->b;
    const bool moves = b->states[s->index].moves;
    bool ok = !moves || add_jumps(job, s, b->im->nodes.items[s->index].object);
    for (mw_index at = scale_parent(b, s->index); ok && at != MW_NONE && b->states[at].scale_varies;
         at = scale_parent(b, at)) {
        ok = MWI_ADD(job, &s->chain, at) && add_jumps(job, s, b->im->nodes.items[at].object);
    }
    return ok &&
           mwi_fbx_add_frames(job, &b->im->takes, b->take, moves ? b->im->frame_rate : 0,
                              &s->times) &&
           mwi_fbx_budget(job, &b->im->tree, b->take->record, s->times.count,
                          (NUMBERS_IN_SAMPLE + s->chain.count) * sizeof(double));
}

static void end_sampling(const mw_context *ctx, sampler *s) {
    mwi_free(ctx, s->times.items);
    mwi_free(ctx, s->chain.items);
}

static mwi_fbx_local sample(const sampler *s, double time) {
    const baker *b = s->b;
    const mw_index steady =
        scale_parent(b, s->chain.count > 0 ? s->chain.items[s->chain.count - 1] : s->index);
    mwi_fbx_inheritance above = {{1, 1, 1}, {1, 1, 1}};
    above = steady != MW_NONE ? b->states[steady].inheritance : above;
    for (size_t i = s->chain.count; i-- > 0;) {
        const mwi_fbx_parameters parameters = parameters_at(b, s->chain.items[i], time, true);
        above = mwi_fbx_inherit(&parameters, &above);
    }
    const mwi_fbx_parameters parameters = parameters_at(b, s->index, time, false);
    return mwi_fbx_node_local(b->im, &b->im->nodes.items[s->index], &parameters, &above);
}

static bool look_for_shear(mwi_job *job, void *data, size_t index) {
    const baker *b = data;
    mwi_fbx_node *node = &b->im->nodes.items[index];
    const mw_index above = scale_parent(b, (mw_index)index);
    if (above == MW_NONE || !b->states[index].touched) {
        return true;
    }
    const mwi_vec3 scale = b->states[above].inheritance.total;
    sampler s = {.b = b, .index = (mw_index)index};
    if ((b->states[above].scale_varies || scale.x != scale.y || scale.y != scale.z) &&
        begin_sampling(job, &s)) {
        for (size_t i = 0; i < s.times.count && !node->shears; i++) {
            mw_transform joined;
            const mwi_fbx_local local = sample(&s, s.times.items[i]);
            node->shears = !mwi_fbx_local_join(&local, &joined);
        }
    }
    end_sampling(job->ctx, &s);
    return mwi_ok(job);
}

/* With an outer helper, the translation is the helper's. */
static mw_index owner_of(const mwi_fbx_importer *im, mw_index index, size_t curve) {
    const mwi_fbx_node *node = &im->nodes.items[index];
    if (curve == MWI_FBX_WEIGHTS) {
        return node->content_node;
    }
    if (curve == MWI_FBX_VISIBLE) {
        return node->visibility.controlled_node;
    }
    return node->outer != MW_NONE && (curve == MW_TRANSLATION || curve == MWI_FBX_OUTER_SCALE)
               ? node->outer
               : index;
}

static const mw_property properties[MWI_FBX_CURVE_COUNT] = {
    MW_TRANSLATION, MW_ROTATION, MW_SCALE, MW_SCALE, MW_POINTER, MW_MORPH_WEIGHTS};

static bool bake_samples(mwi_job *job, const sampler *s, double *values) {
    static const size_t widths[TRANSFORM_CURVES] = {3, 4, 3, 3};
    const mwi_fbx_importer *im = s->b->im;
    const mwi_fbx_node *node = &im->nodes.items[s->index];
    const size_t count = s->times.count;
    for (size_t i = 0; i < count; i++) {
        mw_transform own;
        mw_transform outer;
        const mwi_fbx_local local = sample(s, s->times.items[i]);
        mwi_fbx_node_transforms(node, &local, &own, &outer);
        const double *const parts[TRANSFORM_CURVES] = {outer.translation, own.rotation, own.scale,
                                                       outer.scale};
        for (size_t k = 0; k < TRANSFORM_CURVES; k++) {
            memcpy(values + 4 * count * k + i * widths[k], parts[k], widths[k] * sizeof(double));
        }
    }
    for (size_t k = 0; k < TRANSFORM_CURVES && mwi_ok(job); k++) {
        const mw_node *owner = &im->scene->nodes.items[owner_of(im, s->index, k)];
        const double *const rests[TRANSFORM_CURVES] = {
            owner->transform.translation, owner->transform.rotation, owner->transform.scale,
            owner->transform.scale};
        const mwi_samples samples = {properties[k], s->times.items, values + 4 * count * k,
                                     count,         widths[k],      rests[k]};
        const bool follows_target = k == MW_ROTATION && node->target.node != MW_NONE;
        if (!follows_target && (k != MWI_FBX_OUTER_SCALE || node->outer != MW_NONE)) {
            mwi_keys_bake(job, &samples, &s->b->baked[s->index].curves[k]);
        }
    }
    return mwi_ok(job);
}

static bool bake_transform(mwi_job *job, const baker *b, mw_index index) {
    sampler s = {.b = b, .index = index};
    double *values = begin_sampling(job, &s)
                         ? mwi_alloc(job, s.times.count, sizeof(double[4 * TRANSFORM_CURVES]))
                         : NULL;
    const bool baked = values != NULL && bake_samples(job, &s, values);
    mwi_free(job->ctx, values);
    end_sampling(job->ctx, &s);
    return baked;
}

/* Returns whether the take drives any of the mesh's channels. */
static bool choose_weight_times(mwi_job *job, const baker *b, const mwi_fbx_mesh *mesh,
                                mwi_fbx_times *times) {
    bool driven = false;
    bool varies = false;
    for (size_t i = 0; i < mesh->channels.count; i++) {
        MWI_FBX_EACH_TRACK (track, b->take, mesh->channels.items[i].object) {
            if (mwi_fbx_same(track->property, mesh->channels.items[i].property)) {
                driven = true;
                varies |= mwi_fbx_track_varies(&b->im->takes, b->take, track);
                mwi_fbx_add_jumps(job, &b->im->takes, b->take, track, times);
            }
        }
    }
    return driven &&
           mwi_fbx_add_frames(job, &b->im->takes, b->take, varies ? b->im->frame_rate : 0, times) &&
           mwi_fbx_budget(job, &b->im->tree, b->take->record, times->count,
                          mesh->shapes.count * sizeof(double));
}

static void sample_weights(const baker *b, const mwi_fbx_mesh *mesh, double time, double *weights) {
    for (size_t i = 0; i < mesh->channels.count; i++) {
        const mwi_fbx_channel *channel = &mesh->channels.items[i];
        double percent[3] = {channel->percent};
        MWI_FBX_EACH_TRACK (track, b->take, channel->object) {
            if (mwi_fbx_same(track->property, channel->property)) {
                mwi_fbx_track_apply(&b->im->takes, b->take, track, b->take->start + time, MWI_XYZ,
                                    percent);
            }
        }
        mwi_fbx_channel_weights(mesh, channel, percent[0], weights);
    }
}

static bool bake_weights(mwi_job *job, const baker *b, mw_index index) {
    const mwi_fbx_importer *im = b->im;
    const mwi_fbx_node *node = &im->nodes.items[index];
    const mw_geometry *geometry =
        mw_scene_geometry(im->scene, im->scene->nodes.items[node->content_node].geometry);
    if (geometry == NULL || geometry->target_count == 0) {
        return true;
    }
    const mwi_fbx_mesh *mesh = &im->meshes.items[node->mesh];
    const size_t width = geometry->target_count;
    mwi_fbx_times times = {0};
    double *values = choose_weight_times(job, b, mesh, &times)
                         ? mwi_alloc(job, times.count, width * sizeof(double))
                         : NULL;
    if (values != NULL) {
        for (size_t i = 0; i < times.count; i++) {
            sample_weights(b, mesh, times.items[i], values + i * width);
        }
        const mwi_samples samples = {MW_MORPH_WEIGHTS, times.items, values,
                                     times.count,      width,       geometry->weights};
        mwi_keys_bake(job, &samples, &b->baked[index].curves[MWI_FBX_WEIGHTS]);
    }
    mwi_free(job->ctx, values);
    mwi_free(job->ctx, times.items);
    return mwi_ok(job);
}

static bool bake_node(mwi_job *job, void *data, size_t index) {
    const baker *b = data;
    return (!b->states[index].touched || bake_transform(job, b, (mw_index)index)) &&
           mwi_fbx_bake_visibility(job, b->im, b->take, (mw_index)index,
                                   &b->baked[index].curves[MWI_FBX_VISIBLE]) &&
           bake_weights(job, b, (mw_index)index);
}

/* These camera properties duplicate the animation of its node and its look-at target. */
static bool is_camera_placement(const mwi_fbx_track *track) {
    return mwi_fbx_is(track->property, "Roll") || mwi_fbx_is(track->property, "Position") ||
           mwi_fbx_is(track->property, "InterestPosition");
}

static bool is_used(const mwi_fbx_importer *im, const mwi_fbx_track *track) {
    const mwi_fbx_object *object = track->object;
    if (mwi_fbx_is(object->subtype, "Camera") && is_camera_placement(track)) {
        return true;
    }
    if (object->class != MWI_FBX_MODEL) {
        return object->class == MWI_FBX_BLEND_CHANNEL || object->class == MWI_FBX_LAYER ||
               object->class == MWI_FBX_MESH;
    }
    const mw_index mesh = object->made != MW_NONE ? im->nodes.items[object->made].mesh : MW_NONE;
    bool used = object->made == MW_NONE || track->parameter < MWI_FBX_GEOMETRIC_TRANSLATION;
    for (size_t i = 0; mesh != MW_NONE && i < im->meshes.items[mesh].channels.count; i++) {
        used |= mwi_fbx_same(im->meshes.items[mesh].channels.items[i].name, track->property);
    }
    return used;
}

static void warn_of_other_tracks(const baker *b) {
    for (size_t i = 0; i < b->take->tracks.count; i++) {
        const mwi_fbx_track *track = &b->take->tracks.items[i];
        if (!is_used(b->im, track) && mwi_fbx_track_varies(&b->im->takes, b->take, track)) {
            mwi_warn(b->im->job, "channel-dropped",
                     "take \"%.*s\" animates %.*s of \"%.*s\", which was left out",
                     MWI_FBX_SHOW(b->take->name), MWI_FBX_SHOW(track->property),
                     MWI_FBX_SHOW(track->object->name));
        }
    }
}

/* It takes the curves' arrays over, even when the job has failed. */
static void add_clip(const baker *b) {
    mwi_fbx_importer *im = b->im;
    mwi_fbx_bake_look_ats(im, b->take, b->baked);
    mw_clip spare = {0};
    mw_clip *clip = MWI_PUSH(im->job, &im->scene->clips);
    clip = clip != NULL ? clip : &spare;
    clip->name = mwi_fbx_name(im, b->take->name);
    if (b->take->stack != NULL) {
        mwi_fbx_add_extras(im, b->take->stack, &clip->json);
    }
    for (mw_index i = 0; i < im->nodes.count; i++) {
        for (size_t k = 0; k < MWI_FBX_CURVE_COUNT; k++) {
            mw_curve *curve = &b->baked[i].curves[k];
            mw_channel channel = {.node = owner_of(im, i, k), .property = properties[k]};
            if (k == MWI_FBX_VISIBLE && curve->times != NULL) {
                channel = mwi_visibility_channel(im->job, im->scene, channel.node);
            }
            mwi_clip_add(im->job, im->scene, clip, channel, curve);
        }
    }
    if (mwi_ok(im->job)) {
        mwi_clip_set_length(im->job, im->scene, clip, b->take->stop - b->take->start);
        warn_of_other_tracks(b);
    }
    mwi_clip_clear(&spare);
}

/* Two keys can span years. Such a take is refused before any samples are allocated. */
static bool check_frames(const baker *b) {
    const mwi_fbx_importer *im = b->im;
    size_t frame_size = 0;
    for (size_t i = 0; i < im->nodes.count; i++) {
        const bool is_baked = b->states[i].moves && b->states[i].touched;
        frame_size += is_baked ? NUMBERS_IN_SAMPLE * sizeof(double) : 0;
    }
    const double frames = fmin(floor((b->take->stop - b->take->start) * im->frame_rate), 1e15);
    return frames * (double)frame_size <= (double)im->job->ctx->opts.max_decoded_bytes ||
           mwi_fbx_budget(im->job, &im->tree, b->take->record, (uint64_t)frames, frame_size);
}

/* A take with no key at all is what exporters write when there is no animation. */
static bool for_each_take(mwi_fbx_importer *im, mwi_task *task, void (*finish)(const baker *b)) {
    for (size_t i = 0; i < im->takes.list.count && im->nodes.count > 0 && mwi_ok(im->job); i++) {
        baker b = {im, &im->takes.list.items[i], NULL, NULL};
        b.states =
            b.take->has_keys ? mwi_alloc_zeroed(im->job, im->nodes.count, sizeof *b.states) : NULL;
        b.baked =
            b.states != NULL ? mwi_alloc_zeroed(im->job, im->nodes.count, sizeof *b.baked) : NULL;
        if (b.baked != NULL) {
            find_states(&b);
        }
        if (b.baked != NULL && check_frames(&b)) {
            mwi_parallel_tasks(im->job, "baking clips", im->nodes.count, task, &b);
            if (finish != NULL) {
                finish(&b);
            }
        }
        mwi_free(im->job->ctx, b.states);
        mwi_free(im->job->ctx, b.baked);
    }
    return mwi_ok(im->job);
}

bool mwi_fbx_find_shear(mwi_fbx_importer *im) {
    return for_each_take(im, look_for_shear, NULL);
}

bool mwi_fbx_bake_clips(mwi_fbx_importer *im) {
    return for_each_take(im, bake_node, add_clip);
}
