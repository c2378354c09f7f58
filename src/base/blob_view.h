/* A part of a blob as a blob of its own. */
#ifndef MWI_BASE_BLOB_VIEW_H
#define MWI_BASE_BLOB_VIEW_H

#include "base/blob.h"

/* It shares the bytes, and keeps the slice's blob alive. */
mwi_blob *mwi_blob_view(mwi_job *job, mwi_slice slice);

#endif
