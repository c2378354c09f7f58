/* The record that rendering returns, which can be saved as a file. */
#ifndef MWI_RENDER_PICTURE_H
#define MWI_RENDER_PICTURE_H

#include "image/pixels.h"

#include <meshwright/render.h>

/* `pixels` has the frames one below another. They are taken over, even on failure. */
mw_picture *mwi_picture_create(mwi_job *job, mwi_pixels pixels, uint32_t frame_count);

#endif
