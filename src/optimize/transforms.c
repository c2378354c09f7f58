/* Rounding the numbers of nodes and of inverse bind matrices. Their last digits are noise, which
 * gzip cannot remove, and in a small character they are a thirtieth of the download. */
#include "math/bounds.h"
#include "optimize/steps.h"
#include "scene/pose.h"

enum {
    MOST_DIGITS = 7,
    MOST_EXACT_POWER = 22 /* of ten, in a double */
};

typedef struct precision {
    int rotation_digits;
    int digits;    /* of other numbers of nodes */
    int bind_bits; /* 0 leaves inverse bind matrices as they are */
} precision;

/* The first that moves nothing too far is taken. A scene without skins tries only the last. */
static const precision precisions[] = {{6, 6, 19}, {7, 6, 19}, {7, 7, 19}, {7, 7, 21}, {7, 7, 0}};

/* Rounds to so many significant digits of the largest value. */
static void shorten(double *values, size_t count, int digits) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(values[i]));
    }
    double scale = 1;
    for (int i = 0; i < MOST_EXACT_POWER && largest * scale < pow(10, digits - 1); i++) {
        scale *= 10;
    }
    for (size_t i = 0; scale > 1 && i < count; i++) {
        values[i] = mwi_nearest_whole(values[i] * scale) / scale;
    }
}

static bool shorten_node(mwi_job *job, mw_scene *scene, mw_index index, precision kept) {
    mw_node *node = &scene->nodes.items[index];
    if (node->matrix == NULL) {
        shorten(node->transform.translation, 3, kept.digits);
        shorten(node->transform.rotation, 4, kept.rotation_digits);
        for (size_t axis = 0; axis < 3; axis++) {
            /* A scale is mostly near 1, and needs as many decimals above it as below. */
            double *scale = &node->transform.scale[axis];
            shorten(scale, 1, fabs(*scale) >= 1 ? MOST_DIGITS : kept.digits);
        }
        return true;
    }
    mwi_matrix matrix = mwi_matrix_load(node->matrix);
    for (size_t column = 0; column < 4; column++) {
        shorten(matrix.m + 4 * column, 3, kept.digits);
    }
    return mwi_node_set_matrix(job, scene, index, &matrix);
}

typedef struct bind_rounding {
    int bits;
    double largest_translation;
} bind_rounding;

static void round_to_bits(double *values, size_t count, double largest, int bits) {
    if (!isnormal(largest)) {
        return;
    }
    const double step = ldexp(1, ilogb(largest * sqrt(2)) - bits);
    for (size_t i = 0; i < count; i++) {
        values[i] = mwi_nearest_whole(values[i] / step) * step + 0.0; /* without negative zeros */
    }
}

/* The translations of a skin share a step, and so do the other numbers of each matrix. */
static void round_binds(const void *data, double *values, size_t count, size_t components) {
    const bind_rounding *rule = data;
    for (double *m = values; m < values + count * components; m += components) {
        double largest = 0;
        for (size_t i = 0; i < 12; i++) {
            largest = fmax(largest, fabs(m[i]));
        }
        round_to_bits(m, 12, largest, rule->bits);
        round_to_bits(m + 12, 3, rule->largest_translation, rule->bits);
    }
}

static void round_skin(mwi_job *job, mw_skin *skin, const mw_skin *source, int bits) {
    if (source->inverse_binds == NULL) {
        return;
    }
    bind_rounding rule = {bits, 0};
    for (size_t k = 0; k < source->joint_count; k++) {
        const mwi_matrix bind = mwi_skin_inverse_bind(job->ctx, source, k);
        rule.largest_translation =
            fmax(rule.largest_translation, mwi_length(mwi_matrix_column(&bind, 3)));
    }
    mwi_array_replace(&skin->inverse_binds, bits > 0 ? mwi_array_map(job, source->inverse_binds,
                                                                     MW_F32, round_binds, &rule)
                                                     : mwi_array_retain(source->inverse_binds));
}

/* How far a point of the box moves, if it belongs to a node that goes from one place to another. */
static double farthest_move(const mwi_matrix *from, const mwi_matrix *to, const mw_bounds *box) {
    mwi_matrix inverse;
    if (!mwi_matrix_invert(from, &inverse)) {
        return mwi_length(mwi_sub(mwi_matrix_column(to, 3), mwi_matrix_column(from, 3)));
    }
    double farthest = 0;
    for (size_t corner = 0; corner < 8; corner++) {
        const mwi_vec3 p = mwi_bounds_corner(box, corner);
        const mwi_vec3 moved = mwi_matrix_point(to, mwi_matrix_point(&inverse, p));
        farthest = fmax(farthest, mwi_length(mwi_sub(moved, p)));
    }
    return farthest;
}

/* Our poses normalise a quaternion, but viewers do not, and so scale what it rotates. */
static double stretch_in_viewers(const mw_node *before, const mw_node *after,
                                 const mwi_matrix *world, const mw_bounds *box) {
    const mwi_quat from = mwi_quat_load(before->transform.rotation);
    const mwi_quat to = mwi_quat_load(after->transform.rotation);
    const double radius = mwi_length(mwi_sub(mwi_bounds_centre(box), mwi_matrix_column(world, 3))) +
                          mwi_length(mwi_bounds_size(box)) / 2;
    return 2 * fabs(mwi_quat_dot(to, to) - mwi_quat_dot(from, from)) * radius;
}

/* For each node, by the geometries that it carries. The caller frees them. */
static double *find_allowances(mwi_job *job, const mw_scene *scene, double allowed,
                               const mwi_limit *limits) {
    double *allowances = mwi_alloc(job, scene->nodes.count, sizeof *allowances);
    for (size_t i = 0; allowances != NULL && i < scene->nodes.count; i++) {
        allowances[i] = allowed;
    }
    for (mw_index i = 0; allowances != NULL && limits != NULL && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (node->geometry == MW_NONE) {
            continue;
        }
        const double limit = MWI_LIMIT_TRANSFORM_SHARE * limits[node->geometry].world;
        const mw_skin *skin = mw_scene_skin(scene, node->skin);
        allowances[i] = fmin(allowances[i], limit);
        for (size_t k = 0; skin != NULL && k < skin->joint_count; k++) {
            allowances[skin->joints[k]] = fmin(allowances[skin->joints[k]], limit);
        }
    }
    return allowances;
}

typedef struct shortening {
    mwi_job *job;
    mw_scene *scene;
    const mw_scene *before;
    const mw_pose *pose; /* of `before` */
    const mw_bounds *box;
    const double *allowances;
} shortening;

static bool node_stays_near(const shortening *work, mw_index node, const mwi_matrix *from,
                            const mwi_matrix *to) {
    const double stretch =
        stretch_in_viewers(&work->before->nodes.items[node], &work->scene->nodes.items[node],
                           &work->pose->nodes[node].world, work->box);
    return farthest_move(from, to, work->box) + stretch <= work->allowances[node];
}

static bool skin_stays_near(const shortening *work, const mw_pose *pose, size_t index) {
    const mw_skin *skin = &work->scene->skins.items[index];
    bool near = true;
    for (size_t k = 0; near && k < skin->joint_count; k++) {
        const mw_index joint = skin->joints[k];
        const mwi_matrix old_bind =
            mwi_skin_inverse_bind(work->job->ctx, &work->before->skins.items[index], k);
        const mwi_matrix new_bind = mwi_skin_inverse_bind(work->job->ctx, skin, k);
        const mwi_matrix from = mwi_matrix_multiply(&work->pose->nodes[joint].world, &old_bind);
        const mwi_matrix to = mwi_matrix_multiply(&pose->nodes[joint].world, &new_bind);
        near = node_stays_near(work, joint, &from, &to);
    }
    return near;
}

static bool stays_near(const shortening *work, bool with_skins) {
    mw_pose *pose = mwi_ok(work->job) ? mwi_pose_create(work->job, work->scene) : NULL;
    bool near = pose != NULL;
    for (mw_index i = 0; near && i < work->scene->nodes.count; i++) {
        near = node_stays_near(work, i, &work->pose->nodes[i].world, &pose->nodes[i].world);
    }
    for (size_t i = 0; near && with_skins && i < work->scene->skins.count; i++) {
        near = skin_stays_near(work, pose, i);
    }
    mw_pose_free(pose);
    return near;
}

/* False if it moves something too far, and then the nodes are as they were. */
static bool try_precision(const shortening *work, precision tried) {
    mw_scene *scene = work->scene;
    for (mw_index i = 0; i < scene->nodes.count && mwi_ok(work->job); i++) {
        shorten_node(work->job, scene, i, tried);
    }
    for (size_t i = 0; i < scene->skins.count && mwi_ok(work->job); i++) {
        round_skin(work->job, &scene->skins.items[i], &work->before->skins.items[i],
                   tried.bind_bits);
    }
    const bool near = stays_near(work, tried.bind_bits > 0);
    for (size_t i = 0; !near && i < scene->nodes.count; i++) {
        scene->nodes.items[i].transform = work->before->nodes.items[i].transform;
        scene->nodes.items[i].matrix = work->before->nodes.items[i].matrix;
    }
    return near;
}

bool mwi_optimize_transforms(mwi_job *job, mw_scene *scene, const mw_bounds *box, double allowed,
                             const mwi_limit *limits) {
    mw_scene *before = mwi_bounds_is_empty(box) ? NULL : mwi_scene_copy(job, scene);
    mw_pose *pose = before != NULL ? mwi_pose_create(job, before) : NULL;
    double *allowances = pose != NULL ? find_allowances(job, before, allowed, limits) : NULL;
    const shortening work = {job, scene, before, pose, box, allowances};
    size_t next = scene->skins.count > 0 ? 0 : MWI_COUNT(precisions) - 1;
    while (allowances != NULL && next < MWI_COUNT(precisions) && mwi_ok(job) &&
           !try_precision(&work, precisions[next])) {
        next++;
    }
    mwi_free(job->ctx, allowances);
    mw_pose_free(pose);
    mw_scene_free(before);
    return mwi_ok(job);
}
