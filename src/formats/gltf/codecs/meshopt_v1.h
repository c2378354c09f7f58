/* What the encoder and the decoder of meshopt's attribute codec 1 share. Version 0 has the same
 * blocks and groups. */
#ifndef MWI_FORMATS_GLTF_MESHOPT_V1_H
#define MWI_FORMATS_GLTF_MESHOPT_V1_H

#include "base/memory.h"
#include "formats/gltf/codecs/meshopt.h"

enum {
    MWI_V1_HEADER = 0xa1,
    MWI_V1_GROUP = 16,
    MWI_V1_LARGEST_BLOCK = 256,
    MWI_V1_BLOCK_BYTES = 8192,
    MWI_V1_SMALLEST_TAIL = 24,

    /* A plane's control. Under 0 and 1 each group has a width of its own. */
    MWI_V1_PLANE_OF_ZEROS = 2,
    MWI_V1_PLANE_OF_BYTES = 3,

    /* A channel's mode. */
    MWI_V1_BYTE_DIFFERENCES = 0,
    MWI_V1_SHORT_DIFFERENCES = 1,
    MWI_V1_ROTATED_XOR = 2
};

/* In elements. */
static inline size_t mwi_v1_block_length(size_t stride) {
    return mwi_min(MWI_V1_BLOCK_BYTES / stride / MWI_V1_GROUP * MWI_V1_GROUP, MWI_V1_LARGEST_BLOCK);
}

/* `version` is 0 or 1. */
mwi_blob *mwi_meshopt_encode_attributes(mwi_job *job, const mwi_meshopt_stream *stream,
                                        unsigned version);

#endif
