/* Finding the nearest camera whose frustum holds one or more draw lists. */
#ifndef MWI_RENDER_FRAMING_H
#define MWI_RENDER_FRAMING_H

#include "render/draw_list.h"

/* The extent of the points, in the frame of a trial camera at the origin. */
typedef struct mwi_view_extent {
    mw_bounds box;
    mw_bounds sides; /* the x and y where the side planes cross z = 0 */
} mwi_view_extent;

typedef struct mwi_framing {
    mwi_camera trial;
    double slopes[2]; /* of the sides of the view, within its margin; 0 when parallel */
    mwi_view_extent extent;
} mwi_framing;

bool mwi_framing_begin(mwi_job *job, mw_vantage vantage, double width, double height,
                       mwi_framing *framing);
bool mwi_framing_add(mwi_job *job, mwi_framing *framing, mwi_draw_list *draw_list);
bool mwi_framing_end(mwi_job *job, const mwi_framing *framing, mwi_camera *camera);

#endif
