/* Animated WebP files. */
#ifndef MWI_IMAGE_ANIMATION_H
#define MWI_IMAGE_ANIMATION_H

#include "image/encode.h"

/* An endless loop of `count` lossy frames, which follow one another in memory from `first`. */
mwi_blob *mwi_animation_encode(mwi_job *job, const mwi_pixels *first, size_t count,
                               double frames_per_second, unsigned quality);

#endif
