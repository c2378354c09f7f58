/* Taking out of an image file what would mislead a viewer, without touching its pixels. */
#ifndef MWI_IMAGE_CLEANING_H
#define MWI_IMAGE_CLEANING_H

#include "base/blob.h"

/* A copy of a JPEG, PNG or WebP without EXIF data that has an orientation, which modelling programs
 * ignore and browsers may follow, and without stray bytes between a JPEG's segments, which glTF's
 * validator refuses. NULL if it has neither, or the job fails. */
mwi_blob *mwi_image_clean(mwi_job *job, mwi_slice bytes);

#endif
