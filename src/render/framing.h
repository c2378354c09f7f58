/* Finding the nearest camera that shows all of some drawings. */
#ifndef MWI_RENDER_FRAMING_H
#define MWI_RENDER_FRAMING_H

#include "render/drawing.h"

/* How far points reach, in the frame of a trial camera at the origin. */
typedef struct mwi_reach {
    mw_bounds box;
    mw_bounds sides; /* in x and y, the same along the sides of the view, at z = 0 */
} mwi_reach;

typedef struct mwi_framing {
    mwi_camera trial;
    double slopes[2]; /* of the sides of the view, within its margin; 0 when parallel */
    mwi_reach reach;
} mwi_framing;

bool mwi_framing_begin(mwi_job *job, mw_vantage vantage, double width, double height,
                       mwi_framing *framing);
bool mwi_framing_add(mwi_job *job, mwi_framing *framing, mwi_drawing *drawing);
bool mwi_framing_end(mwi_job *job, const mwi_framing *framing, mwi_camera *camera);

#endif
