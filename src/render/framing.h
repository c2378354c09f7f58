/* Finding the nearest camera whose frustum holds one or more draw lists. */
#ifndef MWI_RENDER_FRAMING_H
#define MWI_RENDER_FRAMING_H

#include "render/shadow.h"

/* The extent of the points, in the frame of a trial camera. */
typedef struct mwi_view_extent {
    mw_bounds box;
    mw_bounds sides; /* the x and y where the side planes cross z = 0 */
} mwi_view_extent;

typedef struct mwi_framing {
    mwi_camera trial; /* at the pivot, or else at the origin */
    bool has_pivot;
    bool sees_ground;
    double slopes[2]; /* of the sides of the view, within its margin; 0 when parallel */
    mwi_view_extent extent;
} mwi_framing;

/* The camera of a turntable goes round `pivot`, and keeps it midway across. Others give NULL. */
bool mwi_framing_begin(mwi_job *job, const mw_render_opts *opts, double width, double height,
                       const mwi_vec3 *pivot, mwi_framing *framing);

/* Adds a list and its shadow as the camera sees them when it has gone `radians` round the pivot. */
bool mwi_framing_add(mwi_job *job, mwi_framing *framing, mwi_draw_list *draw_list,
                     const mwi_shadow *shadow, double radians);
bool mwi_framing_end(mwi_job *job, const mwi_framing *framing, mwi_camera *camera);

/* The box of what is drawn, along the scene's axes. Overlays count only where they are alone. */
bool mwi_find_drawn_bounds(mwi_job *job, mwi_draw_list *draw_list, mw_bounds *bounds);

#endif
