/* Nodes' numbers are text. A float printed as a double has ten digits of noise, which gzip cannot
 * remove, and in a small character those are a fiftieth of the download. */
#include "math/bounds.h"
#include "optimize/steps.h"
#include "scene/pose.h"

enum {
    DIGITS = 7,
    MOST_EXACT_POWER = 22 /* of ten, in a double */
};

/* Rounds to so many significant digits of the largest value. */
static void shorten(double *values, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(values[i]));
    }
    double scale = 1;
    for (int i = 0; i < MOST_EXACT_POWER && largest * scale < pow(10, DIGITS - 1); i++) {
        scale *= 10;
    }
    for (size_t i = 0; scale > 1 && i < count; i++) {
        values[i] = mwi_nearest_whole(values[i] * scale) / scale;
    }
}

static bool shorten_node(mwi_job *job, mw_scene *scene, mw_index index) {
    mw_node *node = &scene->nodes.items[index];
    if (node->matrix == NULL) {
        shorten(node->transform.translation, 3);
        shorten(node->transform.rotation, 4);
        for (size_t axis = 0; axis < 3; axis++) {
            shorten(&node->transform.scale[axis], 1);
        }
        return true;
    }
    mwi_matrix matrix = mwi_matrix_load(node->matrix);
    for (size_t column = 0; column < 4; column++) {
        shorten(matrix.m + 4 * column, 3);
    }
    return mwi_node_set_matrix(job, scene, index, &matrix);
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

static bool stays_near(mwi_job *job, const mw_scene *before, const mw_scene *after,
                       const mw_bounds *box, double allowed, const mwi_limit *limits) {
    double *allowances = find_allowances(job, before, allowed, limits);
    mw_pose *from = mwi_pose_create(job, before);
    mw_pose *to = mwi_pose_create(job, after);
    bool near = allowances != NULL && from != NULL && to != NULL;
    for (size_t i = 0; near && i < before->nodes.count; i++) {
        const mwi_matrix *world = &from->nodes[i].world;
        const double stretch =
            stretch_in_viewers(&before->nodes.items[i], &after->nodes.items[i], world, box);
        near = farthest_move(world, &to->nodes[i].world, box) + stretch <= allowances[i];
    }
    mwi_free(job->ctx, allowances);
    mw_pose_free(from);
    mw_pose_free(to);
    return near;
}

bool mwi_optimize_transforms(mwi_job *job, mw_scene *scene, const mw_bounds *box, double allowed,
                             const mwi_limit *limits) {
    mw_scene *before = mwi_bounds_is_empty(box) ? NULL : mwi_scene_copy(job, scene);
    for (mw_index i = 0; before != NULL && i < scene->nodes.count && mwi_ok(job); i++) {
        shorten_node(job, scene, i);
    }
    const bool undone = before != NULL && !stays_near(job, before, scene, box, allowed, limits);
    for (size_t i = 0; undone && i < scene->nodes.count; i++) {
        scene->nodes.items[i].transform = before->nodes.items[i].transform;
        scene->nodes.items[i].matrix = before->nodes.items[i].matrix;
    }
    mw_scene_free(before);
    return mwi_ok(job);
}
