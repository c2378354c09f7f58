#ifndef MWI_RENDER_PICTURE_H
#define MWI_RENDER_PICTURE_H

#include "image/pixels.h"

#include <meshwright/render.h>

/* Takes the pixels over, even on failure. Only the size and the pixels are filled in. */
mw_picture *mwi_picture_create(mwi_job *job, mwi_pixels pixels);

#endif
