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
    double peak_scale;    /* the largest that it has in any pose, on any axis */
    double peak_chain;    /* the product of those, from its root down */
    double growth;        /* how much larger than as stored a clip can make it */
    double clip_weight;   /* the largest sum of absolute morph weights in a clip */
    mwi_matrix bind_pose; /* for a joint: where it was when its skins were bound */
    bool is_bound;
} node_facts;

typedef struct placing {
    mwi_job *job;
    const mw_scene *scene;
    mw_pose *pose;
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

static void note_keys(const placing *work, const mw_curve *curve, mwi_node_target target) {
    node_facts *facts = &work->nodes[target.node];
    if (target.property == MW_SCALE) {
        facts->peak_scale =
            fmax(facts->peak_scale, mwi_curve_peak(work->job, curve, MW_SCALE, NULL));
    } else {
        facts->clip_weight = fmax(facts->clip_weight, peak_sum_of_weights(work->job, curve));
    }
}

static void note_clips(const placing *work) {
    for (size_t i = 0; i < work->scene->clips.count; i++) {
        const mw_clip *clip = &work->scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            const mwi_node_target target = mwi_channel_target(work->scene, &clip->channels[k]);
            if (target.node != MW_NONE && !target.visibility &&
                (target.property == MW_SCALE || target.property == MW_MORPH_WEIGHTS)) {
                note_keys(work, &clip->curves[clip->channels[k].curve], target);
            }
        }
    }
}

static bool follow_scales_down(const placing *work) {
    mwi_indices order = {0};
    mwi_stage_list_nodes(work->job, work->scene, MW_NONE, &order);
    for (size_t i = 0; i < order.count; i++) {
        const mw_node *node = &work->scene->nodes.items[order.items[i]];
        const node_facts *above = node->parent != MW_NONE ? &work->nodes[node->parent] : NULL;
        node_facts *facts = &work->nodes[order.items[i]];
        const mwi_matrix local = mwi_node_matrix(node);
        const double stored = mwi_matrix_stretch(&local);
        const double peak = fmax(facts->peak_scale, stored);
        facts->peak_chain = peak * (above != NULL ? above->peak_chain : 1);
        const double own_growth = stored > 0 ? peak / stored : HUGE_VAL;
        facts->growth = own_growth * (above != NULL ? above->growth : 1);
    }
    mwi_free(work->job->ctx, order.items);
    return mwi_ok(work->job);
}

/* For what `inner` places within a node. One that is stored at a scale of 0 may yet grow. */
static double peak_stretch(const placing *work, mw_index node, const mwi_matrix *inner) {
    const node_facts *facts = &work->nodes[node];
    const mwi_matrix placed = mwi_matrix_multiply(&work->pose->nodes[node].world, inner);
    return fmin(mwi_matrix_stretch(&placed) * facts->growth,
                mwi_matrix_stretch(inner) * facts->peak_chain);
}

static void add_frame(mwi_job *job, mwi_grid_group *group, const mwi_matrix *frame) {
    const size_t count = group->frames.count;
    if (count > 0 && mwi_all_equal(group->frames.items[count - 1].m, frame->m, 16)) {
        return;
    }
    mwi_matrix *added = MWI_PUSH(job, &group->frames);
    if (added != NULL) {
        *added = *frame;
    }
}

/* Skins that have a joint in common get frames that agree, whatever pose is stored. */
static mwi_matrix bind_frame(const placing *work, const mw_skin *skin) {
    mwi_matrix frame = mwi_pose_joint_matrix(work->pose, skin, 0);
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
        const mwi_matrix frame = mwi_matrix_multiply(&work->pose->nodes[index].world, &inner);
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
        group->named |= node->name != NULL || node->json != NULL;
    }
    const double stored =
        sum_of_abs(work->pose->nodes[index].weights, mwi_node_target_count(work->scene, node));
    group->stored_weight = fmax(group->stored_weight, stored);
    group->clip_weight = fmax(group->clip_weight, work->nodes[index].clip_weight);
}

static void note_instance_set(const placing *work, mw_index index, mwi_grid_groups *all) {
    const mw_node *node = &work->scene->nodes.items[index];
    const bool rigid = node->skin == MW_NONE && mwi_node_target_count(work->scene, node) == 0;
    mwi_instance_set *instance_set = rigid && node->instance_count >= SMALLEST_INSTANCE_SET
                                         ? MWI_PUSH(work->job, &all->instance_sets)
                                         : NULL;
    if (instance_set != NULL) {
        const mwi_matrix identity = mwi_matrix_identity();
        *instance_set = (mwi_instance_set){index, peak_stretch(work, index, &identity)};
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

bool mwi_grid_groups_place(mwi_job *job, const mw_scene *scene, mwi_grid_groups *all) {
    const placing work = {job, scene, mwi_pose_create(job, scene),
                          mwi_alloc_zeroed(job, scene->nodes.count, sizeof(node_facts))};
    bool *placed = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *placed);
    if (work.pose != NULL && work.nodes != NULL && placed != NULL) {
        note_clips(&work);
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
    mw_pose_free(work.pose);
    return mwi_ok(job);
}
