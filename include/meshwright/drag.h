/* Posing a bone with the pointer. docs/rigging.md has the formulas. */
#ifndef MESHWRIGHT_DRAG_H
#define MESHWRIGHT_DRAG_H

#include "context.h"

/* Fixed. A camera, which looks along its -Z with +Y up, and its picture, whose pixels are square.
 */
typedef struct mw_viewport {
    double eye[3];
    double orientation[4]; /* from the camera's axes to the scene's */
    bool parallel;
    double vertical_fov; /* perspective */
    double half_height;  /* parallel */
    double width;        /* in pixels */
    double height;
} mw_viewport;

typedef enum mw_drag_kind {
    MW_DRAG_TURN, /* about the view axis, by the angle that is swept round the bone's head */
    MW_DRAG_MOVE  /* across the view, so that the head keeps pace with the pointer */
} mw_drag_kind;

/* Fixed. The points are in pixels from the top left corner, with y down. */
typedef struct mw_drag {
    mw_drag_kind kind;
    double from[2];
    double to[2];
} mw_drag;

/* Changes `local`, a bone's transform on top of its rest, to follow a drag. `frame` is the posed
 * frame that the bone has with that transform: from mw_skeleton_pose, or from mw_pose_world_matrix
 * for the transform of mw_pose_bone. A singular frame is an error, and so is a head that is not in
 * front of a perspective camera. */
MW_API mw_status mw_drag_bone(mw_context *ctx, const mw_viewport *viewport, const mw_drag *drag,
                              const double frame[16], mw_transform *local, mw_error *err);

#endif
