/* Where each grid group is drawn, and how much a pose can magnify an error in its numbers. */
#include "optimize/geometry/grid_groups.h"
#include "optimize/motion/rig.h"
#include "scene/curve.h"
#include "scene/nodes.h"
#include "scene/pose.h"

enum {
    SMALLEST_INSTANCE_SET = 16
};

typedef struct node_facts {
    double stored_chain;  /* the product of the stored scales, from its root down */
    double clip_weight;   /* the largest sum of absolute morph weights in a clip */
    mwi_matrix bind_pose; /* for a joint: where it was when its skins were bound */
    bool is_bound;
} node_facts;

typedef struct placing {
    mwi_job *job;
    const mw_scene *scene;
    const mwi_rig *rig;
    node_facts *nodes;
} placing;

static double sum_of_abs(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; values != NULL && i < count; i++) {
        sum += fabs(values[i]);
    }
    return sum;
}

static double peak_sum_of_weights(mwi_job *job, const mw_curve *curve) {
    const size_t width = mwi_curve_width(curve);
    double *ones = mwi_alloc(job, width, sizeof *ones);
    for (size_t i = 0; ones != NULL && i < width; i++) {
        ones[i] = 1;
    }
    const double peak = ones != NULL ? mwi_curve_peak(job, curve, MW_MORPH_WEIGHTS, ones) : 0;
    mwi_free(job->ctx, ones);
    return peak;
}

static void note_clip_weights(const placing *work, const mw_clip *clip) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(work->scene, &clip->channels[i]);
        if (target.node != MW_NONE && target.property == MW_MORPH_WEIGHTS) {
            const mw_curve *curve = &clip->curves[clip->channels[i].curve];
            double *weight = &work->nodes[target.node].clip_weight;
            *weight = fmax(*weight, peak_sum_of_weights(work->job, curve));
        }
    }
}

static void follow_scales_down(const placing *work) {
    const mwi_indices *order = &work->rig->order;
    for (size_t i = 0; i < order->count; i++) {
        const mw_node *node = &work->scene->nodes.items[order->items[i]];
        const mwi_matrix local = mwi_node_matrix(node);
        const double above = node->parent != MW_NONE ? work->nodes[node->parent].stored_chain : 1;
        work->nodes[order->items[i]].stored_chain = mwi_matrix_stretch(&local) * above;
    }
}

/* For what `inner` places within a node. One that is stored at a scale of 0 may yet grow. */
static double peak_stretch(const placing *work, mw_index node, const mwi_matrix *inner) {
    const double peak = work->rig->nodes[node].stretch;
    const double stored = work->nodes[node].stored_chain;
    const mwi_matrix placed = mwi_matrix_multiply(&work->rig->stored->nodes[node].world, inner);
    return fmin(stored > 0 ? mwi_matrix_stretch(&placed) * (peak / stored) : HUGE_VAL,
                mwi_matrix_stretch(inner) * peak);
}

static void add_frame(mwi_job *job, mwi_grid_group *group, const mwi_matrix *frame) {
    const size_t count = group->frames.count;
    if (count == 0 || !mwi_all_equal(group->frames.items[count - 1].m, frame->m, 16)) {
        MWI_ADD(job, &group->frames, *frame);
    }
}

/* Skins that have a joint in common get frames that agree, whatever pose is stored. */
static mwi_matrix bind_frame(const placing *work, const mw_skin *skin) {
    mwi_matrix frame = mwi_pose_joint_matrix(work->rig->stored, skin, 0);
    for (size_t i = 0; i < skin->joint_count; i++) {
        const mwi_matrix inverse_bind = mwi_skin_inverse_bind(work->job->ctx, skin, i);
        if (work->nodes[skin->joints[i]].is_bound) {
            frame = mwi_matrix_multiply(&work->nodes[skin->joints[i]].bind_pose, &inverse_bind);
            break;
        }
    }
    for (size_t i = 0; i < skin->joint_count; i++) {
        const mwi_matrix inverse_bind = mwi_skin_inverse_bind(work->job->ctx, skin, i);
        node_facts *joint = &work->nodes[skin->joints[i]];
        mwi_matrix bind;
        if (!joint->is_bound && mwi_matrix_invert(&inverse_bind, &bind)) {
            joint->bind_pose = mwi_matrix_multiply(&frame, &bind);
            joint->is_bound = true;
        }
    }
    return frame;
}

static void place_skinned(const placing *work, const mw_node *node, mwi_grid_group *group) {
    const mw_skin *skin = &work->scene->skins.items[node->skin];
    mw_array *scales = mwi_node_instance_array(node, "SCALE");
    const double instanced = scales != NULL ? fmax(mwi_max_abs(scales), 1) : 1;
    const mwi_matrix frame = bind_frame(work, skin);
    add_frame(work->job, group, &frame);
    for (size_t i = 0; i < skin->joint_count; i++) {
        const mwi_matrix inverse_bind = mwi_skin_inverse_bind(work->job->ctx, skin, i);
        group->stretch =
            fmax(group->stretch, instanced * peak_stretch(work, skin->joints[i], &inverse_bind));
    }
}

static void place_rigid(const placing *work, mw_index index, mwi_grid_group *group) {
    const mw_node *node = &work->scene->nodes.items[index];
    const mwi_matrix identity = mwi_matrix_identity();
    const double node_stretch = peak_stretch(work, index, &identity);
    mwi_vec3 first = {0, 0, 0};
    for (size_t i = 0; i < mwi_max(node->instance_count, 1); i++) {
        const mw_transform instance = node->instance_count > 0
                                          ? mwi_node_instance(work->job->ctx, node, i)
                                          : mwi_transform_identity();
        const mwi_matrix inner = mwi_matrix_compose(&instance);
        const mwi_matrix frame =
            mwi_matrix_multiply(&work->rig->stored->nodes[index].world, &inner);
        add_frame(work->job, group, &frame);
        group->stretch = fmax(group->stretch, peak_stretch(work, index, &inner));
        const mwi_vec3 place = mwi_matrix_column(&inner, 3);
        first = i == 0 ? place : first;
        group->spread = fmax(group->spread, node_stretch * mwi_length(mwi_sub(place, first)));
    }
}

static void place_node(const placing *work, mw_index index, mwi_grid_group *group) {
    const mw_node *node = &work->scene->nodes.items[index];
    if (mwi_node_is_skinned(work->scene, node)) {
        place_skinned(work, node, group);
    } else {
        place_rigid(work, index, group);
        group->named |= (node->name != NULL && node->name[0] != '\0') || node->json != NULL;
    }
    const double stored = sum_of_abs(work->rig->stored->nodes[index].weights,
                                     mwi_node_target_count(work->scene, node));
    group->stored_weight = fmax(group->stored_weight, stored);
    group->clip_weight = fmax(group->clip_weight, work->nodes[index].clip_weight);
}

static void note_instance_set(const placing *work, mw_index index, mwi_grid_groups *all) {
    const mw_node *node = &work->scene->nodes.items[index];
    const bool rigid = node->skin == MW_NONE && mwi_node_target_count(work->scene, node) == 0;
    if (rigid && node->instance_count >= SMALLEST_INSTANCE_SET) {
        const mwi_matrix identity = mwi_matrix_identity();
        MWI_ADD(work->job, &all->instance_sets,
                (mwi_instance_set){index, peak_stretch(work, index, &identity)});
        all->groups.items[all->group_of[node->geometry]].instanced = true;
    }
}

/* With no node to carry a scale, a geometry must keep its own units. */
static void keep_unplaced_frames(const mw_scene *scene, const bool *placed, mwi_grid_groups *all) {
    for (size_t i = 0; i < scene->geometries.count; i++) {
        mwi_grid_group *group = &all->groups.items[all->group_of[i]];
        group->keeps_frame |= !placed[i];
        group->stretch = isnormal(group->stretch) ? group->stretch : 1;
    }
}

bool mwi_grid_groups_place(mwi_job *job, mw_scene *scene, mwi_grid_groups *all) {
    mwi_rig rig;
    const placing work = {job, scene, &rig,
                          mwi_alloc_zeroed(job, scene->nodes.count, sizeof(node_facts))};
    bool *placed = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *placed);
    if (mwi_rig_create(job, scene, NULL, &rig) && work.nodes != NULL && placed != NULL) {
        for (size_t i = 0; i < scene->clips.count; i++) {
            note_clip_weights(&work, &scene->clips.items[i]);
        }
        follow_scales_down(&work);
        for (mw_index i = 0; i < scene->nodes.count && mwi_ok(job); i++) {
            const mw_index geometry = scene->nodes.items[i].geometry;
            if (geometry != MW_NONE) {
                placed[geometry] = true;
                place_node(&work, i, &all->groups.items[all->group_of[geometry]]);
                note_instance_set(&work, i, all);
            }
        }
        keep_unplaced_frames(scene, placed, all);
    }
    mwi_free(job->ctx, placed);
    mwi_free(job->ctx, work.nodes);
    mwi_rig_free(&rig);
    return mwi_ok(job);
}
