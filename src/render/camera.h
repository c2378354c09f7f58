/* From the scene to pixels. The camera's frame has the eye at its origin, and looks along -Z. */
#ifndef MWI_RENDER_CAMERA_H
#define MWI_RENDER_CAMERA_H

#include "scene/pose.h"

#include <meshwright/render.h>

typedef struct mwi_camera {
    mw_viewport viewport;
    mwi_matrix turn;   /* from the scene's axes to the camera's */
    double focal;      /* pixels for each metre: at a depth of 1, or at any when parallel */
    double near_plane; /* above 0 in perspective */
    double far_plane;  /* may be HUGE_VAL */
} mwi_camera;

/* A point that is at x / w, y / w in pixels from the top left corner. */
typedef struct mwi_projected {
    double x, y, w;
    double depth;
} mwi_projected;

/* A far plane of 0 is at infinity. */
bool mwi_camera_create(mwi_job *job, const mw_viewport *viewport, double near_plane,
                       double far_plane, mwi_camera *camera);

/* A node's camera, widened if need be so that a image of this size shows all that it sees. */
bool mwi_camera_of_node(mwi_job *job, const mw_pose *pose, mw_index node, double width,
                        double height, mwi_camera *camera);

/* The camera after it has gone round the vertical line through `pivot`, from +Z towards +X. */
mwi_camera mwi_camera_orbit(const mwi_camera *camera, mwi_vec3 pivot, double radians);

/* The model-view matrix for a world matrix. */
mwi_matrix mwi_camera_place(const mwi_camera *camera, const mwi_matrix *placement);

static inline mwi_projected mwi_camera_project(const mwi_camera *camera, mwi_vec3 point) {
    const mw_viewport *view = &camera->viewport;
    const double w = view->parallel ? 1 : -point.z;
    return (mwi_projected){view->width / 2 * w + camera->focal * point.x,
                           view->height / 2 * w - camera->focal * point.y, w, -point.z};
}

/* Reversed Z is this value over w. It decreases with depth, and is linear in screen space. */
static inline double mwi_camera_reversed_z(const mwi_camera *camera, const mwi_projected *point) {
    return camera->viewport.parallel ? -point->depth : 1;
}

#endif
