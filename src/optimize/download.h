/* The size of a download: the gzipped file, and the decoder that a page needs for it. */
#ifndef MWI_OPTIMIZE_DOWNLOAD_H
#define MWI_OPTIMIZE_DOWNLOAD_H

#include "base/job.h"

#include <meshwright/optimize.h>

/* The size of the bytes as a server would gzip them. A build without libdeflate gives `size`. */
uint64_t mwi_gzipped_size(mwi_job *job, const void *bytes, size_t size);

/* The gzipped size of a codec's decoder. */
uint64_t mwi_decoder_size(mw_compression compression);

#endif
