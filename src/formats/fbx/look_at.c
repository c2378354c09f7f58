/* Bakes the look-at constraints of cameras and lights, which override the stored rotation. */
#include "formats/fbx/importer.h"
#include "scene/curve.h"
#include "scene/keys.h"

/* The scene as it is stored, or at one time of a take. */
typedef struct pose_at_time {
    const mwi_fbx_importer *im;
    const mwi_fbx_take *take;
    const mwi_fbx_baked *baked; /* for each of the file's nodes */
    double time;
} pose_at_time;

static mw_index linked_node(const mwi_fbx_object *model, const char *property) {
    MWI_FBX_EACH_SOURCE (link, model, MWI_FBX_MODEL) {
        if (mwi_fbx_is(link->property, property)) {
            return link->source->made;
        }
    }
    return MW_NONE;
}

static void evaluate_curve(const pose_at_time *now, mw_index index, size_t which, double *value) {
    const mw_curve *curve = now->take != NULL ? &now->baked[index].curves[which] : NULL;
    if (curve != NULL && curve->times != NULL) {
        mwi_curve_evaluate(curve, now->time, which == MW_ROTATION, value);
    }
}

/* Splits a node's transform into translation with any helper's scale, and its own rotation and
 * scale. */
static mwi_fbx_local local_at(const pose_at_time *now, mw_index index) {
    const mw_index helper = now->im->nodes.items[index].outer;
    const mw_node *nodes = now->im->scene->nodes.items;
    mwi_fbx_local local = {mwi_transform_identity(), nodes[index].transform};
    if (helper != MW_NONE) {
        local.outer = nodes[helper].transform;
    } else {
        memcpy(local.outer.translation, local.inner.translation, sizeof local.outer.translation);
        memset(local.inner.translation, 0, sizeof local.inner.translation);
    }
    evaluate_curve(now, index, MW_TRANSLATION, local.outer.translation);
    evaluate_curve(now, index, MWI_FBX_OUTER_SCALE, local.outer.scale);
    evaluate_curve(now, index, MW_ROTATION, local.inner.rotation);
    evaluate_curve(now, index, MW_SCALE, local.inner.scale);
    return local;
}

/* The node's world matrix without its own rotation and scale. */
static mwi_matrix frame_at(const pose_at_time *now, mw_index index) {
    mwi_matrix world = mwi_matrix_identity();
    for (mw_index at = index; at != MW_NONE; at = now->im->nodes.items[at].parent) {
        const mwi_fbx_local local = local_at(now, at);
        const mwi_matrix outer = mwi_matrix_compose(&local.outer);
        if (at != index) {
            const mwi_matrix inner = mwi_matrix_compose(&local.inner);
            world = mwi_matrix_multiply(&inner, &world);
        }
        world = mwi_matrix_multiply(&outer, &world);
    }
    return world;
}

static mwi_vec3 position_at(const pose_at_time *now, mw_index index) {
    const mwi_matrix frame = frame_at(now, index);
    return mwi_matrix_column(&frame, 3);
}

static bool is_roll(const mwi_fbx_track *track) {
    return mwi_fbx_is(track->property, "Roll");
}

/* In radians, clockwise as the camera sees it. */
static double roll_at(const pose_at_time *now, const mwi_fbx_node *node) {
    double degrees[3] = {node->target.roll};
    if (now->take != NULL && node->camera != NULL) {
        MWI_FBX_EACH_TRACK (track, now->take, node->camera) {
            if (is_roll(track)) {
                mwi_fbx_track_apply(&now->im->takes, now->take, track, now->take->start + now->time,
                                    MWI_XYZ, degrees);
            }
        }
    }
    return degrees[0] * MWI_PI / 180;
}

/* Unit, and at right angles to the unit vector `forward`; or zero if `up` lies along that. */
static mwi_vec3 orthonormal_up(mwi_vec3 up, mwi_vec3 forward) {
    const mwi_vec3 across = mwi_add_scaled(up, forward, -mwi_dot(up, forward));
    return mwi_length(across) > 1e-6 * mwi_length(up) ? mwi_unit(across) : (mwi_vec3){0, 0, 0};
}

/* -1 if the node's scale mirrors this axis of its camera or light. */
static double sign_along(const mw_transform *own, mwi_quat turn, mwi_vec3 axis) {
    const mwi_vec3 v = mwi_quat_rotate(turn, axis);
    const mwi_vec3 squares = {v.x * v.x, v.y * v.y, v.z * v.z};
    return mwi_dot(squares, mwi_vec3_load(own->scale)) < 0 ? -1 : 1;
}

/* The node's rotation. It keeps its own where there is no direction to look in. */
static mwi_quat look_at(const pose_at_time *now, mw_index index) {
    const mwi_fbx_node *node = &now->im->nodes.items[index];
    const mw_transform own = local_at(now, index).inner;
    const mwi_quat rotation = mwi_quat_load(own.rotation);
    const mwi_matrix frame = frame_at(now, index);
    const mwi_vec3 eye = mwi_matrix_column(&frame, 3);
    const mwi_vec3 offset = mwi_sub(position_at(now, node->target.node), eye);
    mwi_matrix inverse;
    if (!(mwi_length(offset) > 1e-12) || !mwi_matrix_invert(&frame, &inverse)) {
        return rotation;
    }
    const mwi_vec3 above = node->target.up_node != MW_NONE
                               ? mwi_sub(position_at(now, node->target.up_node), eye)
                               : node->target.up;
    const mwi_quat turn = node->aimed ? (mwi_quat){0, 0, 0, 1} : node->aim;
    const mwi_vec3 y_axis = {0, 1, 0};
    const mwi_vec3 forward = mwi_unit(mwi_matrix_vector(&inverse, offset));
    const mwi_vec3 own_up = mwi_quat_rotate(mwi_quat_multiply(rotation, turn), y_axis);
    const mwi_vec3 up = mwi_unit_or(
        orthonormal_up(mwi_matrix_vector(&inverse, above), forward),
        mwi_unit_or(orthonormal_up(own_up, forward), mwi_unit(mwi_perpendicular(forward))));
    const double roll = roll_at(now, node);
    const mwi_vec3 rolled =
        mwi_add_scaled(mwi_scale(up, cos(roll)), mwi_cross(forward, up), sin(roll));
    const mwi_vec3 y = mwi_scale(rolled, sign_along(&own, turn, y_axis));
    const mwi_vec3 z = mwi_scale(forward, -sign_along(&own, turn, (mwi_vec3){0, 0, 1}));
    return mwi_quat_multiply(mwi_quat_from_axes((const mwi_vec3[]){mwi_cross(y, z), y, z}),
                             mwi_quat_conjugate(turn));
}

/* Exporters store the up vector of one frame, tilted with the line of sight. If that is level, the
 * camera is taken to stay level as it moves. FBX's default of +Y says nothing in a Z-up file. */
static mwi_vec3 read_up(const pose_at_time *stored, mw_index index) {
    const mwi_fbx_node *node = &stored->im->nodes.items[index];
    const mwi_vec3 scene_up = {0, 1, 0};
    double given[3] = {0, 1, 0};
    if (node->camera != NULL) {
        mwi_fbx_get_numbers(&stored->im->graph, node->camera, "UpVector", given, 3);
    }
    const mwi_vec3 up = mwi_matrix_vector(&stored->im->frame.matrix, mwi_vec3_load(given));
    const mwi_vec3 forward = mwi_unit_or(
        mwi_sub(position_at(stored, node->target.node), position_at(stored, index)), scene_up);
    const mwi_vec3 level = orthonormal_up(scene_up, forward);
    const bool is_default = given[0] == 0 && given[1] == 1 && given[2] == 0;
    const bool is_level = is_default || mwi_dot(orthonormal_up(up, forward), level) > 1 - 1e-8;
    return is_level && mwi_length(level) > 0 ? scene_up : up;
}

static bool is_within(const mwi_fbx_importer *im, mw_index node, mw_index top) {
    while (node != MW_NONE && node != top) {
        node = im->nodes.items[node].parent;
    }
    return node == top;
}

static void read_target(mwi_fbx_importer *im, mw_index index, mw_index target) {
    mwi_fbx_node *node = &im->nodes.items[index];
    if ((node->camera == NULL && node->light == NULL) || is_within(im, target, index)) {
        mwi_fbx_warn(im->job, &im->tree, node->object->record, "feature-dropped",
                     "\"%.*s\" keeps its stored rotation, and does not follow its target",
                     MWI_FBX_SHOW(node->object->name));
        return;
    }
    const pose_at_time stored = {.im = im};
    const mw_index up_node = linked_node(node->object, "UpVectorProperty");
    node->target.node = target;
    node->target.up_node = is_within(im, up_node, index) ? MW_NONE : up_node;
    node->target.up = read_up(&stored, index);
    node->target.roll = node->camera != NULL ? mwi_fbx_get(&im->graph, node->camera, "Roll", 0) : 0;
    mwi_quat_store(im->scene->nodes.items[index].transform.rotation, look_at(&stored, index));
}

bool mwi_fbx_read_look_ats(mwi_fbx_importer *im) {
    for (size_t i = 0; i < im->order.count; i++) {
        const mw_index index = im->order.items[i];
        const mw_index target = linked_node(im->nodes.items[index].object, "LookAtProperty");
        if (target != MW_NONE) {
            read_target(im, index, target);
        }
    }
    return mwi_ok(im->job);
}

/* Adds the jumps of a node and its ancestors, and returns how many of those the take moves. */
static size_t add_jumps(const pose_at_time *now, mw_index index, mwi_fbx_times *times) {
    const mwi_fbx_importer *im = now->im;
    size_t moved = 0;
    for (mw_index at = index; at != MW_NONE; at = im->nodes.items[at].parent) {
        bool moves = false;
        for (size_t k = 0; k <= MWI_FBX_OUTER_SCALE; k++) {
            moves |= now->baked[at].curves[k].times != NULL;
        }
        MWI_FBX_EACH_TRACK (track, now->take, moves ? im->nodes.items[at].object : NULL) {
            mwi_fbx_add_jumps(im->job, &im->takes, now->take, track, times);
        }
        moved += moves;
    }
    return moved;
}

/* Returns whether the take may turn the node. */
static bool choose_times(const pose_at_time *now, mw_index index, mwi_fbx_times *times) {
    const mwi_fbx_importer *im = now->im;
    const mwi_fbx_node *node = &im->nodes.items[index];
    size_t moved = add_jumps(now, index, times);
    moved += add_jumps(now, node->target.node, times);
    moved += add_jumps(now, node->target.up_node, times);
    MWI_FBX_EACH_TRACK (track, now->take, node->camera) {
        moved += is_roll(track) && mwi_fbx_add_jumps(im->job, &im->takes, now->take, track, times);
    }
    return moved > 0 && mwi_fbx_add_frames(im->job, &im->takes, now->take, im->frame_rate, times) &&
           mwi_fbx_budget(im->job, &im->tree, now->take->record, times->count,
                          moved * sizeof(mwi_quat));
}

static void bake_rotation(pose_at_time *now, mw_index index, mw_curve *curve) {
    mwi_job *job = now->im->job;
    mwi_fbx_times times = {0};
    double *values =
        choose_times(now, index, &times) ? mwi_alloc(job, times.count, sizeof(mwi_quat)) : NULL;
    if (values != NULL) {
        for (size_t i = 0; i < times.count; i++) {
            now->time = times.items[i];
            mwi_quat_store(values + 4 * i, look_at(now, index));
        }
        const double *rest = now->im->scene->nodes.items[index].transform.rotation;
        const mwi_samples samples = {MW_ROTATION, times.items, values, times.count, 4, rest};
        mwi_keys_bake(job, &samples, curve);
    }
    mwi_free(job->ctx, values);
    mwi_free(job->ctx, times.items);
}

bool mwi_fbx_bake_look_ats(const mwi_fbx_importer *im, const mwi_fbx_take *take,
                           mwi_fbx_baked *baked) {
    pose_at_time now = {im, take, baked, 0};
    for (size_t i = 0; i < im->order.count && mwi_ok(im->job); i++) {
        const mw_index index = im->order.items[i];
        if (im->nodes.items[index].target.node != MW_NONE) {
            bake_rotation(&now, index, &baked[index].curves[MW_ROTATION]);
        }
    }
    return mwi_ok(im->job);
}
