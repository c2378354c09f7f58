/* Raw deflate streams, through libdeflate. */
#ifndef MWI_BASE_DEFLATE_H
#define MWI_BASE_DEFLATE_H

#include "base/job.h"

/* Deflates at one of libdeflate's levels, and updates `size`. The caller frees the result. NULL if
 * the job fails, and in a build without libdeflate. */
void *mwi_deflate(mwi_job *job, const void *bytes, size_t *size, int level);

/* The size that this gives, or `size` where it gives nothing. */
size_t mwi_deflated_size(mwi_job *job, const void *bytes, size_t size, int level);

/* False unless the stream fills `out` exactly. Only running out of memory fails the job. */
bool mwi_inflate(mwi_job *job, const void *bytes, size_t size, void *out, size_t out_size);

#endif
