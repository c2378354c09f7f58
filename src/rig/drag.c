/* Converts a pointer drag on screen into a rotation or translation in a bone's parent frame. */
#include "base/job.h"
#include "math/matrix.h"
#include "scene/viewport.h"

#include <meshwright/drag.h>

/* The camera's axes in the bone's frame, and the bone's head projected to the screen. */
typedef struct projection {
    mwi_matrix to_bone;
    double head[2];    /* in pixels */
    double pixel_size; /* at the head's depth */
} projection;

static bool check_drag(mwi_job *job, const mw_drag *drag) {
    if (drag->kind != MW_DRAG_TURN && drag->kind != MW_DRAG_MOVE) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "there is no kind of drag %d", (int)drag->kind);
    }
    return (mwi_all_finite(drag->from, 2) && mwi_all_finite(drag->to, 2)) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "the points of the drag are not finite");
}

/* The frame is P × local, so a direction goes into P by local × frame⁻¹. */
static bool project_head(mwi_job *job, const mw_viewport *view, const mwi_matrix *frame,
                         const mw_transform *local, projection *out) {
    mwi_matrix inverse;
    if (!mwi_transform_is_regular(local) || !mwi_matrix_invert(frame, &inverse)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the bone's frame is singular or not finite");
    }
    mw_transform turned = mwi_transform_identity();
    const mwi_quat orientation = mwi_quat_unit(mwi_quat_load(view->orientation));
    mwi_quat_store(turned.rotation, orientation);
    const mwi_matrix camera = mwi_matrix_compose(&turned);
    const mwi_matrix own = mwi_matrix_compose(local);
    out->to_bone = mwi_matrix_multiply(&inverse, &camera);
    out->to_bone = mwi_matrix_multiply(&own, &out->to_bone);

    const mwi_vec3 head =
        mwi_quat_rotate(mwi_quat_conjugate(orientation),
                        mwi_sub(mwi_matrix_column(frame, 3), mwi_vec3_load(view->eye)));
    const double half = view->parallel ? view->half_height : -head.z * tan(view->vertical_fov / 2);
    if (!(half > 0)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the bone's head is not in front of the camera");
    }
    out->pixel_size = 2 * half / view->height;
    out->head[0] = view->width / 2 + head.x / out->pixel_size;
    out->head[1] = view->height / 2 - head.y / out->pixel_size;
    return true;
}

/* A step on the screen, as a vector in the bone's frame. */
static mwi_vec3 to_bone_frame(const projection *s, const double from[2], const double to[2]) {
    const mwi_vec3 pixels = {to[0] - from[0], from[1] - to[1], 0};
    return mwi_matrix_vector(&s->to_bone, mwi_scale(pixels, s->pixel_size));
}

static bool is_on_head(const projection *s, const double point[2]) {
    return hypot(point[0] - s->head[0], point[1] - s->head[1]) < 1e-6;
}

/* The angle is measured in the bone's frame, so that the bone follows the pointer under mirrored or
 * non-uniformly scaled parents. */
static void turn(const projection *s, const mw_drag *drag, mw_transform *local) {
    if (is_on_head(s, drag->from) || is_on_head(s, drag->to)) {
        return;
    }
    const mwi_vec3 axis = mwi_unit(mwi_matrix_column(&s->to_bone, 2));
    const mwi_vec3 before = mwi_cross(axis, to_bone_frame(s, s->head, drag->from));
    const mwi_vec3 after = mwi_cross(axis, to_bone_frame(s, s->head, drag->to));
    const double angle = atan2(mwi_dot(mwi_cross(before, after), axis), mwi_dot(before, after));
    const mwi_vec3 part = mwi_scale(axis, sin(angle / 2));
    const mwi_quat swept = {part.x, part.y, part.z, cos(angle / 2)};
    mwi_quat_store(local->rotation,
                   mwi_quat_unit(mwi_quat_multiply(swept, mwi_quat_load(local->rotation))));
}

mw_status mw_drag_bone(mw_context *ctx, const mw_viewport *viewport, const mw_drag *drag,
                       const double frame[16], mw_transform *local, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    const mwi_matrix posed = mwi_matrix_load(frame);
    projection s;
    if (mwi_viewport_check(&job, viewport) && check_drag(&job, drag) &&
        project_head(&job, viewport, &posed, local, &s)) {
        if (drag->kind == MW_DRAG_TURN) {
            turn(&s, drag, local);
        } else {
            mwi_vec3_store(local->translation, mwi_add(mwi_vec3_load(local->translation),
                                                       to_bone_frame(&s, drag->from, drag->to)));
        }
    }
    return mwi_job_end(&job, err);
}
