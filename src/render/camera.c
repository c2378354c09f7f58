#include "render/camera.h"

#include "base/text.h"
#include "scene/viewport.h"

static mwi_matrix turn_of(const mw_viewport *viewport) {
    mw_transform back = mwi_transform_identity();
    mwi_quat_store(back.rotation, mwi_quat_conjugate(mwi_quat_load(viewport->orientation)));
    return mwi_matrix_compose(&back);
}

bool mwi_camera_create(mwi_job *job, const mw_viewport *viewport, double near_plane,
                       double far_plane, mwi_camera *camera) {
    if (!mwi_viewport_check(job, viewport)) {
        return false;
    }
    const double end = far_plane != 0 ? far_plane : HUGE_VAL;
    if (!isfinite(near_plane) || !(end > near_plane) || (!viewport->parallel && near_plane <= 0)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "the camera's near plane must be before its far plane and, in "
                        "perspective, above 0");
    }
    const double half =
        viewport->parallel ? viewport->half_height : tan(viewport->vertical_fov / 2);
    *camera =
        (mwi_camera){*viewport, turn_of(viewport), viewport->height / 2 / half, near_plane, end};
    return true;
}

/* In glTF, a camera ignores its node's scale. */
static mwi_quat orientation_of(const mwi_matrix *world) {
    mwi_vec3 axes[3];
    axes[2] = mwi_unit_or(mwi_matrix_column(world, 2), (mwi_vec3){0, 0, 1});
    axes[0] =
        mwi_unit_or(mwi_cross(mwi_matrix_column(world, 1), axes[2]), mwi_perpendicular(axes[2]));
    axes[1] = mwi_cross(axes[2], axes[0]);
    return mwi_quat_from_axes(axes);
}

bool mwi_camera_of_node(mwi_job *job, const mw_pose *pose, mw_index node, double width,
                        double height, mwi_camera *camera) {
    const mw_scene *scene = pose->scene;
    if (!mwi_scene_check_index(job, scene, MW_NODES, node)) {
        return false;
    }
    const mw_camera *lens = mw_scene_camera(scene, scene->nodes.items[node].camera);
    if (lens == NULL) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "node %u \"%s\" has no camera", node,
                        mwi_name_or_empty(scene->nodes.items[node].name));
    }
    mw_viewport view = {.parallel = lens->parallel, .width = width, .height = height};
    const mwi_matrix *world = &pose->nodes[node].world;
    mwi_vec3_store(view.eye, mwi_matrix_column(world, 3));
    mwi_quat_store(view.orientation, orientation_of(world));
    if (lens->parallel) {
        view.half_height = fmax(fabs(lens->half_height), fabs(lens->half_width) * height / width);
    } else {
        const double widening = fmax(lens->aspect_ratio * height / width, 1);
        view.vertical_fov = 2 * atan(tan(lens->vertical_fov / 2) * widening);
    }
    return mwi_camera_create(job, &view, lens->near_plane, lens->far_plane, camera);
}

mwi_camera mwi_camera_orbit(const mwi_camera *camera, mwi_vec3 pivot, double radians) {
    mwi_camera moved = *camera;
    if (radians != 0) {
        mw_viewport *view = &moved.viewport;
        const mwi_quat yaw = {0, sin(radians / 2), 0, cos(radians / 2)};
        const mwi_vec3 arm = mwi_quat_rotate(yaw, mwi_sub(mwi_vec3_load(view->eye), pivot));
        mwi_vec3_store(view->eye, mwi_add(pivot, arm));
        mwi_quat_store(view->orientation, mwi_quat_multiply(yaw, mwi_quat_load(view->orientation)));
        moved.turn = turn_of(view);
    }
    return moved;
}

/* The eye is subtracted before rotating, which keeps the precision of models far from the origin.
 * */
mwi_matrix mwi_camera_place(const mwi_camera *camera, const mwi_matrix *placement) {
    mwi_matrix from_eye = *placement;
    mwi_vec3_store(from_eye.m + 12,
                   mwi_sub(mwi_matrix_column(placement, 3), mwi_vec3_load(camera->viewport.eye)));
    return mwi_matrix_multiply(&camera->turn, &from_eye);
}
