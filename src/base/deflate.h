/* How well bytes compress. */
#ifndef MWI_BASE_DEFLATE_H
#define MWI_BASE_DEFLATE_H

#include "base/job.h"

/* The size of the bytes as a raw deflate stream, at one of libdeflate's levels. A build without
 * libdeflate gives `size`, and so does a failure. */
size_t mwi_deflated_size(mwi_job *job, const void *bytes, size_t size, int level);

#endif
