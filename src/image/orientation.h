/* EXIF orientation, by which browsers turn and mirror an image as they decode it. */
#ifndef MWI_IMAGE_ORIENTATION_H
#define MWI_IMAGE_ORIENTATION_H

#include "base/blob.h"

/* A copy of a JPEG, PNG or WebP without the EXIF data that would turn it; the pixels are not
 * touched. NULL if it has none, or the job fails. */
mwi_blob *mwi_image_strip_orientation(mwi_job *job, mwi_slice bytes);

#endif
