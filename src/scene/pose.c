#include "scene/pose.h"

#include "base/names.h"
#include "base/number.h"
#include "base/sizes.h"
#include "base/text.h"
#include "scene/clip_player.h"
#include "scene/curve.h"

void mwi_pose_reset_node(mw_pose *pose, mw_index index) {
    const mw_scene *scene = pose->scene;
    const mw_node *node = &scene->nodes.items[index];
    mwi_posed_node *posed = &pose->nodes[index];
    posed->transform = node->transform;
    posed->matrix = node->matrix;
    posed->hidden = node->hidden;
    if (posed->weights == NULL) {
        return;
    }
    const mw_geometry *geometry = &scene->geometries.items[node->geometry];
    const double *stored = node->weights != NULL ? node->weights : geometry->weights;
    for (size_t i = 0; i < geometry->target_count; i++) {
        posed->weights[i] = stored != NULL ? stored[i] : 0;
    }
}

bool mwi_pose_has_bone(const mw_pose *pose, mw_index node) {
    if (pose->bones == NULL) {
        return false;
    }
    const mwi_matrix bone = mwi_matrix_compose(&pose->bones[node]);
    return !mwi_matrix_is_identity(&bone);
}

mwi_matrix mwi_pose_local_matrix(const mw_pose *pose, mw_index node) {
    const mwi_posed_node *posed = &pose->nodes[node];
    const mwi_matrix under = posed->matrix != NULL ? mwi_matrix_load(posed->matrix)
                                                   : mwi_matrix_compose(&posed->transform);
    if (!mwi_pose_has_bone(pose, node)) {
        return under;
    }
    const mwi_matrix bone = mwi_matrix_compose(&pose->bones[node]);
    return mwi_matrix_multiply(&under, &bone);
}

void mwi_pose_update_tree(mw_pose *pose, mw_index root) {
    const mw_scene *scene = pose->scene;
    for (mw_index node = root; node != MW_NONE; node = mwi_node_next(scene, node, root)) {
        mwi_posed_node *posed = &pose->nodes[node];
        const mw_index parent = scene->nodes.items[node].parent;
        posed->world = mwi_pose_local_matrix(pose, node);
        posed->hidden_in_tree = posed->hidden;
        if (parent != MW_NONE) {
            posed->world = mwi_matrix_multiply(&pose->nodes[parent].world, &posed->world);
            posed->hidden_in_tree |= pose->nodes[parent].hidden_in_tree;
        }
    }
}

void mwi_pose_adopt_bones(mw_pose *pose, mw_transform *bones) {
    const mw_scene *scene = pose->scene;
    mwi_free(scene->ctx, pose->bones);
    pose->bones = bones;
    for (mw_index i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].parent == MW_NONE) {
            mwi_pose_update_tree(pose, i);
        }
    }
}

static double *property_values(mwi_posed_node *posed, mw_property property) {
    switch (property) {
    case MW_TRANSLATION:
        return posed->transform.translation;
    case MW_ROTATION:
        return posed->transform.rotation;
    case MW_SCALE:
        return posed->transform.scale;
    default:
        return posed->weights;
    }
}

static mwi_node_target posed_target(const mw_pose *pose, const mw_channel *channel) {
    mwi_node_target target = mwi_channel_target(pose->scene, channel);
    target.node = channel->property != MW_POINTER || pose->follows_pointers ? target.node : MW_NONE;
    return target;
}

/* The reader has checked that each curve is as wide as what it drives. */
static void apply_channel(mw_pose *pose, const mw_clip *clip, const mw_channel *channel,
                          double time) {
    const mwi_node_target target = posed_target(pose, channel);
    if (target.node == MW_NONE) {
        return;
    }
    const mw_curve *curve = &clip->curves[channel->curve];
    mwi_posed_node *posed = &pose->nodes[target.node];
    double visible = 1;
    double *place = target.visibility ? &visible : property_values(posed, target.property);
    mwi_curve_evaluate(curve, time, target.property == MW_ROTATION, place);
    if (target.visibility) {
        posed->hidden = visible == 0;
    }
}

void mwi_pose_apply_channels(mw_pose *pose, const mw_clip *clip, double time) {
    for (size_t i = 0; clip != NULL && i < clip->channel_count; i++) {
        apply_channel(pose, clip, &clip->channels[i], time);
    }
}

void mwi_pose_set_clip(mw_pose *pose, const mw_clip *clip, double time) {
    for (mw_index i = 0; i < pose->scene->nodes.count; i++) {
        mwi_pose_reset_node(pose, i);
    }
    mwi_pose_apply_channels(pose, clip, time);
    mwi_pose_adopt_bones(pose, NULL);
}

static bool allocate_weights(mwi_job *job, mw_pose *pose) {
    const mw_scene *scene = pose->scene;
    size_t total = 0;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        total = mwi_size_sum(total, mwi_node_target_count(scene, &scene->nodes.items[i]));
    }
    if (total > scene->ctx->opts.max_elements / sizeof(double)) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "the nodes have %zu morph weights, which is too many" MWI_32_BIT_NOTE,
                        total);
    }
    double *next = pose->weights = mwi_alloc(job, total, sizeof(double));
    for (size_t i = 0; next != NULL && i < scene->nodes.count; i++) {
        const size_t count = mwi_node_target_count(scene, &scene->nodes.items[i]);
        pose->nodes[i].weights = count > 0 ? next : NULL;
        next += count;
    }
    return next != NULL;
}

mw_pose *mwi_pose_create(mwi_job *job, const mw_scene *scene) {
    mw_pose *pose = mwi_alloc_zeroed(job, 1, sizeof *pose);
    if (pose == NULL) {
        return NULL;
    }
    pose->scene = scene;
    pose->skinning = MW_SKINNING_AS_MARKED;
    pose->follows_pointers = mwi_scene_requires(scene, MWI_ANIMATION_POINTER);
    pose->nodes = mwi_alloc(job, scene->nodes.count, sizeof *pose->nodes);
    if (pose->nodes == NULL || !allocate_weights(job, pose)) {
        mw_pose_free(pose);
        return NULL;
    }
    mwi_pose_set_clip(pose, NULL, 0);
    return pose;
}

mw_pose *mw_pose_create(const mw_scene *scene, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_pose *pose = mwi_pose_create(&job, scene);
    mwi_job_end(&job, err);
    return pose;
}

void mw_pose_free(mw_pose *pose) {
    if (pose != NULL) {
        const mw_context *ctx = pose->scene->ctx;
        mwi_free(ctx, pose->nodes);
        mwi_free(ctx, pose->weights);
        mwi_free(ctx, pose->bones);
        mwi_free(ctx, pose);
    }
}

void mw_pose_follow_pointers(mw_pose *pose, bool follow) {
    pose->follows_pointers = follow;
}

static void warn_of_other_channels(mwi_job *job, const mw_pose *pose, const mw_clip *clip) {
    for (size_t i = 0; clip != NULL && i < clip->channel_count; i++) {
        const mw_channel *channel = &clip->channels[i];
        if (channel->property <= MW_MORPH_WEIGHTS || posed_target(pose, channel).node != MW_NONE) {
            continue;
        }
        if (mwi_channel_target(pose->scene, channel).node != MW_NONE) {
            mwi_warn(job, "pointer-not-followed",
                     "clip \"%s\" also drives %s, which is posed only if pointers are followed",
                     mwi_name_or_empty(clip->name), channel->pointer);
        } else {
            mwi_warn(job, "channel-not-posed",
                     "clip \"%s\" also drives %s, which a pose leaves as stored",
                     mwi_name_or_empty(clip->name),
                     channel->pointer != NULL ? channel->pointer : "an extension's property");
        }
    }
}

mw_status mw_pose_set_clip(mw_pose *pose, mw_index clip, double time, mw_error *err) {
    const mw_scene *scene = pose->scene;
    mwi_job job = mwi_scene_job(scene);
    if (!isfinite(time)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the time is %s", mwi_show(time).text);
    } else if (clip == MW_NONE || mwi_scene_check_index(&job, scene, MW_CLIPS, clip)) {
        warn_of_other_channels(&job, pose, mw_scene_clip(scene, clip));
    }
    if (mwi_job_flush(&job)) {
        mwi_pose_set_clip(pose, mw_scene_clip(scene, clip), time);
    }
    return mwi_job_end(&job, err);
}

/* Sets the targets with this name or, with no name, this number. False if there were none. */
static bool set_morph(mw_pose *pose, const char *name, uint64_t number, double weight) {
    const mw_scene *scene = pose->scene;
    bool found = false;
    for (size_t node = 0; node < scene->nodes.count; node++) {
        const mw_geometry *geometry = mw_scene_geometry(scene, scene->nodes.items[node].geometry);
        for (size_t i = 0; geometry != NULL && i < geometry->target_count; i++) {
            const char *own = geometry->target_names != NULL ? geometry->target_names[i] : NULL;
            if (name != NULL ? mwi_names_alike(own, name) : i == number) {
                pose->nodes[node].weights[i] = weight;
                found = true;
            }
        }
    }
    return found;
}

static bool set_morph_by_number(mw_pose *pose, const char *text, double weight) {
    const char *end = text + strlen(text);
    uint64_t number = 0;
    return mwi_read_unsigned(text, end, &number) == end && set_morph(pose, NULL, number, weight);
}

mw_status mw_pose_set_morph(mw_pose *pose, const char *name, double weight, mw_error *err) {
    mwi_job job = mwi_scene_job(pose->scene);
    if (name == NULL || !isfinite(weight)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "a morph needs a name and a finite weight");
    } else if (!set_morph(pose, name, 0, weight) && !set_morph_by_number(pose, name, weight)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no morph target \"%s\"", name);
    }
    return mwi_job_end(&job, err);
}

mw_status mw_pose_set_transform(mw_pose *pose, mw_index node, const mw_transform *transform,
                                mw_error *err) {
    mwi_job job = mwi_scene_job(pose->scene);
    if (!mwi_transform_is_finite(transform)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "the transform for node %u is not finite", node);
    } else if (mwi_scene_check_index(&job, pose->scene, MW_NODES, node)) {
        mwi_posed_node *posed = &pose->nodes[node];
        posed->matrix = NULL;
        posed->transform = *transform;
        mwi_quat_store(posed->transform.rotation,
                       mwi_quat_unit(mwi_quat_load(transform->rotation)));
        if (pose->bones != NULL) {
            pose->bones[node] = mwi_transform_identity();
        }
        mwi_pose_update_tree(pose, node);
    }
    return mwi_job_end(&job, err);
}

mw_transform mw_pose_bone(const mw_pose *pose, mw_index node) {
    const bool kept = pose->bones != NULL && node < pose->scene->nodes.count;
    return kept ? pose->bones[node] : mwi_transform_identity();
}

mw_transform *mwi_pose_copy_bones(mwi_job *job, const mw_pose *pose) {
    mw_transform *bones = mwi_alloc(job, pose->scene->nodes.count, sizeof *bones);
    for (mw_index i = 0; bones != NULL && i < pose->scene->nodes.count; i++) {
        bones[i] = mw_pose_bone(pose, i);
    }
    return bones;
}

static void set_bone(mwi_job *job, mw_pose *pose, mw_index node, const mw_transform *transform) {
    if (!mwi_transform_is_regular(transform)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT,
                      "the pose of bone \"%s\" (node %u) is singular or not finite",
                      mwi_name_or_empty(pose->scene->nodes.items[node].name), node);
        return;
    }
    if (pose->bones == NULL) {
        pose->bones = mwi_pose_copy_bones(job, pose);
    }
    if (pose->bones != NULL) {
        pose->bones[node] = *transform;
        mwi_pose_update_tree(pose, node);
    }
}

mw_status mw_pose_set_bone(mw_pose *pose, mw_index node, const mw_transform *transform,
                           mw_error *err) {
    mwi_job job = mwi_scene_job(pose->scene);
    if (mwi_scene_check_index(&job, pose->scene, MW_NODES, node)) {
        set_bone(&job, pose, node, transform);
    }
    return mwi_job_end(&job, err);
}

mw_status mw_pose_set_skinning(mw_pose *pose, mw_skinning skinning, mw_error *err) {
    mwi_job job = mwi_scene_job(pose->scene);
    if ((unsigned)skinning > MW_SKINNING_AS_MARKED) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no kind of skinning %d", (int)skinning);
    } else {
        pose->skinning = skinning;
    }
    return mwi_job_end(&job, err);
}

const double *mw_pose_world_matrix(const mw_pose *pose, mw_index node) {
    return node < pose->scene->nodes.count ? pose->nodes[node].world.m : NULL;
}

const double *mw_pose_morph_weights(const mw_pose *pose, mw_index node) {
    return node < pose->scene->nodes.count ? pose->nodes[node].weights : NULL;
}

bool mw_pose_is_visible(const mw_pose *pose, mw_index node) {
    return node < pose->scene->nodes.count && !pose->nodes[node].hidden_in_tree;
}
