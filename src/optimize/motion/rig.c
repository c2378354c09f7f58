/* The motion error budget of each node, and the order in which vertex caches, skins and keys take
 * from it. */
#include "optimize/motion/rig.h"
#include "math/bounds.h"
#include "scene/curve.h"

/* The rest of the bound is for what happens between the times that are measured. */
#define USABLE_SHARE 0.98

/* Of what is left, where the keys of transforms need some too. */
#define WEIGHT_KEYS_SHARE 0.25

static double size_of(const double *value, size_t width, mw_property property,
                      const double *reach) {
    if (property == MW_TRANSLATION) {
        return mwi_length(mwi_vec3_load(value));
    }
    double size = 0;
    for (size_t i = 0; i < width; i++) {
        size = reach != NULL ? size + fabs(value[i]) * reach[i] : mwi_greater(size, fabs(value[i]));
    }
    return size;
}

/* Turns a spline's tangents into its Bézier points, whose hull holds the curve. */
static void make_control_points(const mw_curve *curve, size_t width, double *values) {
    const mw_view *times = &curve->times->view;
    for (size_t key = 0; key < times->count; key++) {
        double around[3];
        mwi_view_read(curve->times->ctx, times, key - (key > 0), 1, &around[0]);
        mwi_view_read(curve->times->ctx, times, key, 1, &around[1]);
        mwi_view_read(curve->times->ctx, times, key + (key + 1 < times->count), 1, &around[2]);
        double *in = values + 3 * key * width;
        for (size_t i = 0; i < width; i++) {
            const double value = in[width + i];
            in[i] = value - in[i] * (around[1] - around[0]) / 3;
            in[2 * width + i] = value + in[2 * width + i] * (around[2] - around[1]) / 3;
        }
    }
}

double mwi_curve_peak(mwi_job *job, const mw_curve *curve, mw_property property,
                      const double *reach) {
    const size_t width = mwi_curve_width(curve);
    if (property == MW_SCALE && curve->interpolation != MW_CUBIC &&
        !curve->values->view.normalized) {
        const mwi_range range = mwi_array_range(curve->values);
        const size_t components = curve->values->view.components;
        return mwi_greater(size_of(range.low, components, property, NULL),
                           size_of(range.high, components, property, NULL));
    }
    const size_t total = curve->values->view.count * curve->values->view.components;
    double *values = mwi_alloc(job, total, sizeof *values);
    double peak = 0;
    if (values != NULL && width > 0) {
        mwi_view_read(job->ctx, &curve->values->view, 0, curve->values->view.count, values);
        if (curve->interpolation == MW_CUBIC) {
            make_control_points(curve, width, values);
        }
        for (size_t at = 0; at < total; at += width) {
            peak = mwi_greater(peak, size_of(values + at, width, property, reach));
        }
    }
    mwi_free(job->ctx, values);
    return peak;
}

/* Leaves in `stretch` the largest factor of the node's own scale. */
static void note_channels(mwi_job *job, mwi_rig *rig, const mw_clip *clip) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(rig->scene, &clip->channels[i]);
        if (target.node == MW_NONE || target.visibility) {
            continue;
        }
        mwi_rig_node *node = &rig->nodes[target.node];
        rig->key_count += clip->curves[clip->channels[i].curve].times->view.count;
        node->moves |= target.property != MW_MORPH_WEIGHTS;
        node->morphs |= target.property == MW_MORPH_WEIGHTS;
        if (target.property == MW_SCALE) {
            const mw_curve *curve = &clip->curves[clip->channels[i].curve];
            node->stretch = fmax(node->stretch, mwi_curve_peak(job, curve, MW_SCALE, NULL));
        }
    }
}

static void walk_tree(mwi_rig *rig) {
    const mw_node *records = rig->scene->nodes.items;
    for (mw_index i = 0; i < rig->order.count; i++) {
        const mw_node *record = &records[rig->order.items[i]];
        mwi_rig_node *node = &rig->nodes[rig->order.items[i]];
        const mwi_matrix local = mwi_node_matrix(record);
        node->preorder = i;
        node->end = i + 1;
        node->box = mwi_bounds_empty();
        node->stretch = fmax(node->stretch, mwi_matrix_stretch(&local));
        if (record->parent != MW_NONE) {
            node->stretch *= rig->nodes[record->parent].stretch;
            node->moves |= rig->nodes[record->parent].moves;
        }
    }
    for (size_t i = rig->order.count; i-- > 0;) {
        const mw_index node = rig->order.items[i];
        if (records[node].last_child != MW_NONE) {
            rig->nodes[node].end = rig->nodes[records[node].last_child].end;
        }
    }
}

bool mwi_rig_create(mwi_job *job, mw_scene *scene, const mwi_motion_goal *goal, mwi_rig *rig) {
    *rig = (mwi_rig){.scene = scene, .goal = goal, .arena = mwi_arena_create(job, NULL)};
    if (rig->arena == NULL) {
        return false;
    }
    rig->stored = mwi_pose_create(job, scene);
    rig->nodes = mwi_arena_alloc(job, rig->arena, scene->nodes.count, sizeof *rig->nodes);
    if (!mwi_ok(job) || !mwi_stage_list_nodes(job, scene, MW_NONE, &rig->order)) {
        return false;
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        note_channels(job, rig, &scene->clips.items[i]);
    }
    walk_tree(rig);
    return mwi_ok(job);
}

void mwi_rig_free(mwi_rig *rig) {
    mw_pose_free(rig->stored);
    mwi_free(rig->scene->ctx, rig->order.items);
    mwi_arena_release(rig->arena);
}

static double longest_vector(const mw_array *array) {
    double longest = 0;
    for (size_t first = 0; array != NULL && first < array->view.count; first += MWI_BLOCK) {
        double block[3 * MWI_BLOCK];
        const size_t count = mwi_min(MWI_BLOCK, array->view.count - first);
        mwi_view_read(array->ctx, &array->view, first, count, block);
        for (size_t i = 0; i < count; i++) {
            const double squared = mwi_dot(mwi_vec3_at(block, i), mwi_vec3_at(block, i));
            longest = squared > longest ? squared : longest;
        }
    }
    return sqrt(longest);
}

static double *measure_targets(mwi_job *job, mwi_rig *rig, const mw_geometry *geometry) {
    double *reach = mwi_arena_alloc(job, rig->arena, geometry->target_count, sizeof *reach);
    for (size_t i = 0; reach != NULL && i < geometry->part_count; i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        for (size_t k = 0; k < mwi_min(mesh->targets.count, geometry->target_count); k++) {
            const mw_array *offsets = mwi_streams_find(&mesh->targets.items[k], MW_POSITION, 0);
            reach[k] = fmax(reach[k], longest_vector(offsets));
        }
    }
    return reach;
}

static void note_weight_channels(mwi_job *job, mwi_rig *rig, const mw_clip *clip) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(rig->scene, &clip->channels[i]);
        if (target.node != MW_NONE && target.property == MW_MORPH_WEIGHTS) {
            const double *reach = rig->target_reach[rig->scene->nodes.items[target.node].geometry];
            const mw_curve *curve = &clip->curves[clip->channels[i].curve];
            double *radius = &rig->nodes[target.node].morph_radius;
            *radius = fmax(*radius, mwi_curve_peak(job, curve, MW_MORPH_WEIGHTS, reach));
        }
    }
}

bool mwi_rig_measure_morphs(mwi_job *job, mwi_rig *rig) {
    const mw_scene *scene = rig->scene;
    rig->target_reach = mwi_arena_alloc(job, rig->arena, scene->geometries.count, sizeof(double *));
    for (size_t i = 0; i < scene->geometries.count && mwi_ok(job); i++) {
        rig->target_reach[i] = measure_targets(job, rig, &scene->geometries.items[i]);
    }
    for (size_t i = 0; i < scene->nodes.count && mwi_ok(job); i++) {
        const mw_node *node = &scene->nodes.items[i];
        const double *weights = mwi_node_stored_weights(scene, node);
        if (weights != NULL) {
            rig->nodes[i].morph_radius =
                size_of(weights, mwi_node_target_count(scene, node), MW_MORPH_WEIGHTS,
                        rig->target_reach[node->geometry]);
        }
    }
    for (size_t i = 0; i < scene->clips.count && mwi_ok(job); i++) {
        note_weight_channels(job, rig, &scene->clips.items[i]);
    }
    return mwi_ok(job);
}

const double *mwi_node_stored_weights(const mw_scene *scene, const mw_node *node) {
    if (node->geometry == MW_NONE) {
        return NULL;
    }
    return node->weights != NULL ? node->weights : scene->geometries.items[node->geometry].weights;
}

/* The nodes that carry what `node` shows. */
static const mw_index *carriers_of(const mwi_rig *rig, const mw_index *node, size_t *count) {
    const mw_node *record = &rig->scene->nodes.items[*node];
    if (!mwi_node_is_skinned(rig->scene, record)) {
        *count = 1;
        return node;
    }
    *count = rig->scene->skins.items[record->skin].joint_count;
    return rig->scene->skins.items[record->skin].joints;
}

static double bound_of(const mwi_rig *rig, mw_index node) {
    const mwi_motion_goal *goal = rig->goal;
    return goal->node_limits != NULL ? fmin(goal->bound, goal->node_limits[node]) : goal->bound;
}

double mwi_rig_shown_bound(const mwi_rig *rig, mw_index node) {
    size_t count = 0;
    const mw_index *carriers = carriers_of(rig, &node, &count);
    double least = rig->goal->bound;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, bound_of(rig, carriers[i]));
    }
    return least;
}

double mwi_rig_allowance(const mwi_rig *rig, mw_index node) {
    double left = USABLE_SHARE * bound_of(rig, node);
    for (size_t i = 0; i < MWI_EXPENSE_COUNT; i++) {
        left -= rig->nodes[node].spent[i];
    }
    return fmax(left, 0);
}

double mwi_rig_shown_allowance(const mwi_rig *rig, mw_index node) {
    size_t count = 0;
    const mw_index *carriers = carriers_of(rig, &node, &count);
    double least = rig->goal->bound;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, mwi_rig_allowance(rig, carriers[i]));
    }
    return least;
}

double mwi_rig_shown_stretch(const mwi_rig *rig, mw_index node) {
    const mw_scene *scene = rig->scene;
    const mw_node *record = &scene->nodes.items[node];
    double own = rig->nodes[node].stretch;
    if (mwi_node_is_skinned(scene, record)) {
        const mw_skin *skin = &scene->skins.items[record->skin];
        own = 0;
        for (size_t i = 0; i < skin->joint_count; i++) {
            const mwi_matrix bind = mwi_skin_inverse_bind(scene->ctx, skin, i);
            own = fmax(own, rig->nodes[skin->joints[i]].stretch * mwi_matrix_stretch(&bind));
        }
    }
    double instanced = record->instance_count == 0 ? 1 : 0;
    for (size_t i = 0; i < record->instance_count; i++) {
        const mw_transform instance = mwi_node_instance(scene->ctx, record, i);
        instanced = fmax(instanced, size_of(instance.scale, 3, MW_SCALE, NULL));
    }

    /* What is never seen may yet be scaled up by a page. */
    return own * instanced > 0 ? own * instanced : 1;
}

void mwi_rig_spend(mwi_rig *rig, mw_index node, mwi_expense expense, double metres) {
    size_t count = 0;
    const mw_index *carriers = carriers_of(rig, &node, &count);
    for (size_t i = 0; i < count; i++) {
        double *spent = &rig->nodes[carriers[i]].spent[expense];
        *spent = fmax(*spent, metres);
    }
}

bool mwi_rig_shown_moves(const mwi_rig *rig, mw_index node) {
    size_t count = 0;
    const mw_index *carriers = carriers_of(rig, &node, &count);
    bool moves = false;
    for (size_t i = 0; i < count; i++) {
        moves |= rig->nodes[carriers[i]].moves;
    }
    return moves;
}

/* Meshes may share joints, so all take their share before any spends it. */
void mwi_rig_budget_weight_keys(mwi_rig *rig) {
    for (mw_index i = 0; i < rig->scene->nodes.count; i++) {
        if (rig->nodes[i].morphs) {
            const double share = mwi_rig_shown_moves(rig, i) ? WEIGHT_KEYS_SHARE : 1;
            rig->nodes[i].weight_tolerance = share * mwi_rig_shown_allowance(rig, i);
        }
    }
    for (mw_index i = 0; i < rig->scene->nodes.count; i++) {
        if (rig->nodes[i].morphs) {
            mwi_rig_spend(rig, i, MWI_SPENT_ON_WEIGHT_KEYS, rig->nodes[i].weight_tolerance);
            rig->nodes[i].weight_tolerance /= mwi_rig_shown_stretch(rig, i);
        }
    }
}

static bool reduce_keys(mwi_job *job, mwi_rig *rig) {
    if (rig->scene->clips.count == 0) {
        return true;
    }
    mwi_rig_budget_weight_keys(rig);
    return mwi_rig_find_boxes(job, rig) && mwi_reduce_clips(job, rig);
}

bool mwi_optimize_motion(mwi_job *job, mw_scene *scene, const mwi_motion_goal *goal,
                         mw_optimize_report *report) {
    report->influences = MW_INFLUENCES_WITHIN;
    report->influence_error = 0;
    if ((scene->clips.count == 0 && scene->skins.count == 0) || (!goal->reduce && !goal->round)) {
        return true;
    }
    mwi_rig rig;
    const bool done = mwi_rig_create(job, scene, goal, &rig) &&
                      (!goal->reduce || goal->only_keys || mwi_reduce_caches(job, &rig)) &&
                      mwi_rig_measure_morphs(job, &rig) &&
                      (goal->only_keys || mwi_reduce_skins(job, &rig, report)) &&
                      reduce_keys(job, &rig);
    mwi_rig_free(&rig);
    return done;
}
