/* What a model costs to download. */
#ifndef MWI_OPTIMIZE_DOWNLOAD_H
#define MWI_OPTIMIZE_DOWNLOAD_H

#include "info/info.h"

#include <meshwright/optimize.h>

/* The size of the bytes as a server would gzip them. A build without libdeflate gives `size`. */
uint64_t mwi_gzipped_size(mwi_job *job, const void *bytes, size_t size);

/* The gzipped size of the decoder that a page needs. */
uint64_t mwi_decoder_size(mw_compression compression);

/* False if GBO could not hold what the scene draws. */
bool mwi_download_as_gbo(mwi_job *job, const mw_scene *scene, const mw_info *info,
                         mw_download *download);

#endif
