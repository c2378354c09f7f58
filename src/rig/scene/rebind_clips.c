/* Rebinding a scene's clips to its new joints.
 *
 * A joint's motion is D = W(t) S⁻¹, from its frame S at binding to its frame W in the clip. Against
 * the nearest kept joint above, it is E = D_above⁻¹ D. The new joint gets the same E, but about its
 * own head. So a joint that stayed in place moves the skin as before, whatever was added or removed
 * above it, and one that was moved turns about its new place. */
#include "rig/scene/rigging.h"

#include "base/text.h"
#include "scene/curve.h"
#include "scene/keys.h"
#include "scene/sample_times.h"

#define SCALE_TOLERANCE 1e-3 /* scales that differ by less count as equal */
#define SAMPLE_RATE 120.0    /* samples per second, between keys */

enum {
    PROPERTIES = MW_SCALE + 1
};

static const size_t widths[PROPERTIES] = {3, 4, 3};

typedef struct kept_joint {
    mw_index old_node, new_node;
    mw_index old_ancestor;    /* the old node of the nearest kept ancestor, or MW_NONE */
    mwi_matrix frame;         /* its world matrix at binding */
    mwi_matrix to_parent;     /* from the world at binding to its new parent node */
    double *keys[PROPERTIES]; /* while it is being sampled */
} kept_joint;

typedef struct node_curves {
    const mw_curve *of[PROPERTIES];
} node_curves;

typedef struct rebind_context {
    mwi_job *job;
    const mw_pose *bound; /* the old nodes at binding */
    mw_pose *playing;     /* the old nodes in a clip */
    mw_scene *scene;
    bool is_stored_as_bound; /* both the old joints and the new */
    MWI_LIST(kept_joint) kept;

    const mw_clip *source;
    node_curves *curves; /* of the source, for each old node */
    mw_clip made;
} rebind_context;

static mwi_matrix inverse_of(const mwi_matrix *matrix) {
    mwi_matrix inverse;
    return mwi_matrix_invert(matrix, &inverse) ? inverse : mwi_matrix_identity();
}

static mwi_matrix product(mwi_matrix a, mwi_matrix b) {
    return mwi_matrix_multiply(&a, &b);
}

static bool is_uniform(mwi_vec3 scale) {
    return fmax(fabs(scale.x - scale.y), fabs(scale.x - scale.z)) <=
           SCALE_TOLERANCE * fabs(scale.x);
}

static mwi_vec3 divide(const double *scale, const double *by) {
    return (mwi_vec3){scale[0] / by[0], scale[1] / by[1], scale[2] / by[2]};
}

static bool stretches(const mw_context *ctx, const mw_curve *curve, const double *stored) {
    bool even = true;
    for (size_t i = 0; even && i < curve->values->view.count; i++) {
        double scale[4] = {0};
        mwi_view_read(ctx, &curve->values->view, i, 1, scale);
        even = is_uniform(divide(scale, stored));
    }
    return !even;
}

static void take_stretched_axes(const mwi_joint_matches *matches, const mw_clip *clip,
                                mwi_matrix *frames) {
    const mw_scene *scene = matches->pose->scene;
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(scene, &clip->channels[i]);
        const mw_index bone = target.node != MW_NONE ? matches->bones[target.node] : MW_NONE;
        if (bone != MW_NONE && target.property == MW_SCALE &&
            stretches(scene->ctx, &clip->curves[clip->channels[i].curve],
                      scene->nodes.items[target.node].transform.scale)) {
            mw_transform axes = mwi_matrix_decompose(&matches->pose->nodes[target.node].world);
            memcpy(axes.translation, matches->skeleton->bones[bone].head, sizeof axes.translation);
            mwi_vec3_store(axes.scale, (mwi_vec3){1, 1, 1});
            frames[bone] = mwi_matrix_compose(&axes);
        }
    }
}

mwi_matrix *mwi_rebind_frames(mwi_job *job, const mwi_joint_matches *matches) {
    const mw_scene *scene = matches->pose->scene;
    mwi_matrix *frames = mwi_alloc(job, matches->skeleton->count, sizeof *frames);
    for (size_t i = 0; frames != NULL && i < matches->skeleton->count; i++) {
        frames[i] = mwi_bone_rest_frame(&matches->skeleton->bones[i]);
    }
    for (size_t i = 0; frames != NULL && i < scene->clips.count; i++) {
        take_stretched_axes(matches, &scene->clips.items[i], frames);
    }
    return frames;
}

/* Exact key conversion. If no other node's motion affects a joint, each new value is an affine
 * function of the old one, so times and interpolation are kept. */

typedef struct key_map {
    mwi_matrix translation, scale;
    mwi_quat before, after; /* a rotation q becomes before × q × after */
} key_map;

/* False if the old parent is scaled non-uniformly, so that a rotation under it shears. */
static bool find_key_map(const rebind_context *work, const kept_joint *joint, key_map *map) {
    const mw_node *node = &work->bound->scene->nodes.items[joint->old_node];
    const mw_transform *rest = &work->scene->nodes.items[joint->new_node].transform;
    map->translation = product(joint->to_parent, mwi_world_or_identity(work->bound, node->parent));
    const mwi_vec3 shift =
        mwi_matrix_vector(&map->translation, mwi_vec3_load(node->transform.translation));
    mwi_vec3_store(map->translation.m + 12, mwi_sub(mwi_vec3_load(rest->translation), shift));

    /* A mirror is a rotation times -1, and that factor cancels on both sides of a rotation. */
    mwi_matrix proper = map->translation;
    for (size_t i = 0; mwi_matrix_determinant(&map->translation) < 0 && i < 12; i++) {
        proper.m[i] = -proper.m[i];
    }
    const mw_transform parent = mwi_matrix_decompose(&proper);
    const mwi_quat stored = mwi_quat_unit(mwi_quat_load(node->transform.rotation));
    map->before = mwi_quat_load(parent.rotation);
    map->after = mwi_quat_multiply(mwi_quat_conjugate(mwi_quat_multiply(map->before, stored)),
                                   mwi_quat_load(rest->rotation));

    /* Each new axis takes the scale of the old axes along which it lies. */
    mwi_vec3 axes[3];
    mwi_quat_to_axes(mwi_quat_conjugate(map->after), axes);
    for (size_t i = 0; i < 3; i++) {
        const mwi_vec3 shares = {axes[i].x * axes[i].x, axes[i].y * axes[i].y,
                                 axes[i].z * axes[i].z};
        axes[i] = mwi_scale(shares, 1 / node->transform.scale[i]);
    }
    map->scale = mwi_matrix_from_columns(axes[0], axes[1], axes[2], (mwi_vec3){0, 0, 0});
    return is_uniform(mwi_vec3_load(parent.scale)) &&
           mwi_matrix_shear(&proper, &parent) <= SCALE_TOLERANCE;
}

static void map_value(const key_map *map, mw_property property, bool is_tangent, double *value) {
    if (property == MW_ROTATION) {
        const mwi_quat turned = mwi_quat_multiply(map->before, mwi_quat_load(value));
        mwi_quat_store(value, mwi_quat_multiply(turned, map->after));
        return;
    }
    const mwi_matrix *matrix = property == MW_SCALE ? &map->scale : &map->translation;
    const mwi_vec3 old = mwi_vec3_load(value);
    mwi_vec3_store(value,
                   is_tangent ? mwi_matrix_vector(matrix, old) : mwi_matrix_point(matrix, old));
}

static void map_curves(rebind_context *work, const kept_joint *joint, const key_map *map) {
    for (mw_property property = MW_TRANSLATION; property <= MW_SCALE; property++) {
        const mw_curve *old = work->curves[joint->old_node].of[property];
        mw_array *values = old != NULL ? mwi_array_convert(work->job, old->values, MW_F64) : NULL;
        if (values == NULL) {
            continue;
        }
        double *numbers = mwi_array_data(values);
        for (size_t i = 0; i < values->view.count; i++) {
            map_value(map, property, old->interpolation == MW_CUBIC && i % 3 != 1,
                      numbers + i * widths[property]);
        }
        mw_curve curve = {NULL, mwi_array_retain(old->times), values, old->interpolation};
        mwi_clip_add(work->job, work->scene, &work->made,
                     (mw_channel){.node = joint->new_node, .property = property}, &curve);
    }
}

static bool is_animated(const rebind_context *work, mw_index node) {
    const node_curves *curves = &work->curves[node];
    return curves->of[MW_TRANSLATION] != NULL || curves->of[MW_ROTATION] != NULL ||
           curves->of[MW_SCALE] != NULL;
}

/* Whether `top` is `node` or an ancestor, with no animated node between. MW_NONE is an ancestor of
 * every node. */
static bool is_fixed_to(const rebind_context *work, mw_index node, mw_index top) {
    while (node != top && node != MW_NONE && !is_animated(work, node)) {
        node = work->bound->scene->nodes.items[node].parent;
    }
    return node == top;
}

/* False if the joint must be sampled instead. */
static bool convert_keys(rebind_context *work, const kept_joint *joint) {
    const mw_index parent = work->bound->scene->nodes.items[joint->old_node].parent;
    if (!work->is_stored_as_bound || !is_fixed_to(work, parent, joint->old_ancestor)) {
        return false;
    }
    if (!is_animated(work, joint->old_node)) {
        return true;
    }
    key_map map;
    const bool mapped = find_key_map(work, joint, &map);
    if (mapped) {
        map_curves(work, joint, &map);
    }
    return mapped;
}

/* Sampling, for a joint that takes over the motion of nodes that are gone. */

static mwi_matrix motion_of(const rebind_context *work, mw_index node) {
    const mwi_matrix bound = mwi_world_or_identity(work->bound, node);
    return product(mwi_world_or_identity(work->playing, node), inverse_of(&bound));
}

/* Under a joint with zero scale, any transform looks the same. */
static mwi_matrix sample_joint(const rebind_context *work, const kept_joint *joint) {
    const mwi_matrix above = motion_of(work, joint->old_ancestor);
    mwi_matrix motion = mwi_matrix_identity();
    mwi_matrix undo_above;
    if (mwi_matrix_invert(&above, &undo_above)) {
        motion = product(undo_above, motion_of(work, joint->old_node));
    }
    const mwi_vec3 old_head = mwi_matrix_column(&work->bound->nodes[joint->old_node].world, 3);
    const mwi_vec3 shift = mwi_sub(mwi_matrix_point(&motion, old_head), old_head);
    mwi_matrix frame = product(motion, joint->frame);
    mwi_vec3_store(frame.m + 12, mwi_add(mwi_matrix_column(&joint->frame, 3), shift));
    return product(joint->to_parent, frame);
}

static const double *values_of(const mw_transform *transform, mw_property property) {
    if (property == MW_TRANSLATION) {
        return transform->translation;
    }
    return property == MW_ROTATION ? transform->rotation : transform->scale;
}

/* Returns how much shear was lost. */
static double store_sample(const rebind_context *work, const kept_joint *joint, size_t index) {
    const mwi_matrix local = sample_joint(work, joint);
    const mw_transform transform = mwi_matrix_decompose(&local);
    for (mw_property property = MW_TRANSLATION; property <= MW_SCALE; property++) {
        memcpy(joint->keys[property] + index * widths[property], values_of(&transform, property),
               widths[property] * sizeof(double));
    }
    return mwi_matrix_shear(&local, &transform);
}

static void bake_samples(rebind_context *work, const kept_joint *joint, const mwi_times *at) {
    mw_node *node = &work->scene->nodes.items[joint->new_node];
    if (node->matrix != NULL) {
        const mwi_matrix matrix = mwi_node_matrix(node);
        node->transform = mwi_matrix_decompose(&matrix);
        node->matrix = NULL;
    }
    for (mw_property property = MW_TRANSLATION; property <= MW_SCALE; property++) {
        const mwi_samples samples = {
            property,  at->items,        joint->keys[property],
            at->count, widths[property], values_of(&node->transform, property)};
        mw_curve curve;
        if (mwi_keys_bake(work->job, &samples, &curve)) {
            mwi_clip_add(work->job, work->scene, &work->made,
                         (mw_channel){.node = joint->new_node, .property = property}, &curve);
        }
    }
}

/* Samples the joints whose `keys` are allocated. */
static void sample_joints(rebind_context *work, const mwi_times *at) {
    double shear = 0;
    for (size_t i = 0; i < at->count; i++) {
        mwi_pose_set_clip(work->playing, work->source, at->items[i]);
        for (size_t k = 0; k < work->kept.count; k++) {
            if (work->kept.items[k].keys[0] != NULL) {
                shear = fmax(shear, store_sample(work, &work->kept.items[k], i));
            }
        }
    }
    for (size_t k = 0; k < work->kept.count && mwi_ok(work->job); k++) {
        if (work->kept.items[k].keys[0] != NULL) {
            bake_samples(work, &work->kept.items[k], at);
        }
    }
    if (shear > 10 * SCALE_TOLERANCE) {
        mwi_warn(work->job, "skin-approximated",
                 "the clip \"%s\" would shear a new joint, which got the nearest motion without",
                 mwi_name_or_empty(work->source->name));
    }
}

static void make_channels(rebind_context *work) {
    mwi_job *job = work->job;
    mwi_times at = {0};
    for (size_t i = 0; i < work->kept.count && mwi_ok(job); i++) {
        kept_joint *joint = &work->kept.items[i];
        if (!convert_keys(work, joint) &&
            (at.count > 0 || mwi_clip_sample_times(job, work->source, SAMPLE_RATE, &at))) {
            for (size_t k = 0; k < PROPERTIES; k++) {
                joint->keys[k] = mwi_alloc(job, at.count, widths[k] * sizeof(double));
            }
        }
    }
    if (at.count > 0 && mwi_ok(job)) {
        sample_joints(work, &at);
    }
    for (size_t i = 0; i < work->kept.count; i++) {
        for (size_t k = 0; k < PROPERTIES; k++) {
            mwi_free(job->ctx, work->kept.items[i].keys[k]);
            work->kept.items[i].keys[k] = NULL;
        }
    }
    mwi_free(job->ctx, at.items);
}

/* False if the clip moves none of the kept joints. */
static bool find_curves(rebind_context *work) {
    const mw_scene *old = work->bound->scene;
    const mw_clip *clip = work->source;
    memset(work->curves, 0, old->nodes.count * sizeof *work->curves);
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(old, &clip->channels[i]);
        if (target.node != MW_NONE && target.property <= MW_SCALE) {
            work->curves[target.node].of[target.property] = &clip->curves[clip->channels[i].curve];
        }
    }
    bool moves = false;
    for (size_t i = 0; !moves && i < work->kept.count; i++) {
        moves = !is_fixed_to(work, work->kept.items[i].old_node, MW_NONE);
    }
    return moves;
}

/* The new channels must span the clip's duration, as the old ones are about to be removed. */
static void rebind_clip(rebind_context *work, mw_clip *clip) {
    work->made = (mw_clip){0};
    make_channels(work);
    if (work->made.channel_count > 0 && mwi_ok(work->job)) {
        mwi_clip_set_length(work->job, work->scene, &work->made, work->source->duration);
    }
    for (size_t i = 0; i < work->made.channel_count && mwi_ok(work->job); i++) {
        mwi_clip_add(work->job, work->scene, clip, work->made.channels[i], &work->made.curves[i]);
    }
    mwi_clip_clear(&work->made);
}

/* The new nodes between a joint and its kept ancestor keep their stored transforms. */
static void keep_joint(rebind_context *work, const mwi_joint_matches *matches,
                       const mwi_matrix *frames, mw_index bone) {
    const mw_scene *scene = work->scene;
    const mw_index *nodes = scene->skins.items[scene->skins.count - 1].joints;
    mw_index above = matches->skeleton->bones[bone].parent;
    while (above != MW_NONE && matches->joints[above] == MW_NONE) {
        above = matches->skeleton->bones[above].parent;
    }
    mwi_matrix parent = mwi_matrix_identity();
    const mw_index top = above != MW_NONE ? nodes[above] : MW_NONE;
    for (mw_index node = scene->nodes.items[nodes[bone]].parent; node != top;
         node = scene->nodes.items[node].parent) {
        parent = product(mwi_node_matrix(&scene->nodes.items[node]), parent);
    }
    parent = above != MW_NONE ? product(frames[above], parent) : parent;
    MWI_ADD(work->job, &work->kept,
            (kept_joint){.old_node = matches->joints[bone],
                         .new_node = nodes[bone],
                         .old_ancestor = above != MW_NONE ? matches->joints[above] : MW_NONE,
                         .frame = frames[bone],
                         .to_parent = inverse_of(&parent)});
}

static bool has_clip_named(const mw_scene *model, const mw_clip *clip) {
    bool found = false;
    for (size_t i = 0; model != NULL && !found && i < model->clips.count; i++) {
        found = strcmp(mwi_name_or_empty(model->clips.items[i].name),
                       mwi_name_or_empty(clip->name)) == 0;
    }
    return found;
}

bool mwi_rebind_clips(mwi_job *job, const mwi_joint_matches *matches, const mwi_matrix *frames,
                      const mw_scene *model, mw_scene *scene) {
    const mw_scene *old = matches->pose->scene;
    rebind_context work = {.job = job,
                           .bound = matches->pose,
                           .playing = mwi_pose_create(job, old),
                           .scene = scene,
                           .is_stored_as_bound = model == NULL && !matches->is_bind_pose,
                           .curves = mwi_alloc(job, old->nodes.count, sizeof(node_curves))};
    for (mw_index bone = 0; bone < matches->skeleton->count && mwi_ok(job); bone++) {
        if (matches->joints[bone] != MW_NONE) {
            keep_joint(&work, matches, frames, bone);
        }
    }
    for (size_t i = 0; work.curves != NULL && i < old->clips.count && mwi_ok(job); i++) {
        work.source = &old->clips.items[i];
        if (!has_clip_named(model, work.source) && find_curves(&work)) {
            rebind_clip(&work, &scene->clips.items[i]);
        }
    }
    mwi_free(job->ctx, work.kept.items);
    mwi_free(job->ctx, work.curves);
    mw_pose_free(work.playing);
    return mwi_ok(job);
}
