/* The streams of EXT_meshopt_compression and KHR_meshopt_compression. */
#ifndef MWI_FORMATS_GLTF_MESHOPT_H
#define MWI_FORMATS_GLTF_MESHOPT_H

#include "base/blob.h"
#include "mesh/array.h"

typedef enum mwi_meshopt_mode {
    MWI_MESHOPT_ATTRIBUTES,
    MWI_MESHOPT_TRIANGLES,
    MWI_MESHOPT_INDICES
} mwi_meshopt_mode;

typedef enum mwi_meshopt_filter {
    MWI_MESHOPT_NO_FILTER,
    MWI_MESHOPT_OCTAHEDRAL,
    MWI_MESHOPT_QUATERNION,
    MWI_MESHOPT_EXPONENTIAL,
    MWI_MESHOPT_COLOR
} mwi_meshopt_filter;

/* The extension's names for the modes and the filters. */
extern const char *const mwi_meshopt_mode_names[MWI_MESHOPT_INDICES + 1];
extern const char *const mwi_meshopt_filter_names[MWI_MESHOPT_COLOR + 1];

typedef struct mwi_meshopt_stream {
    mwi_slice bytes;
    size_t count;
    size_t stride;
    mwi_meshopt_mode mode;
    mwi_meshopt_filter filter;

    /* For encoding attributes in version 0: differences are not packed into fewer bits, so gzip
     * finds a run that repeats, wherever it starts. */
    bool whole_bytes;
} mwi_meshopt_stream;

/* What is wrong with the stream's description, or NULL. The library asserts on such faults. */
const char *mwi_meshopt_check(const mwi_meshopt_stream *stream);

/* Writes count × stride bytes of a stream that passed the check. False if it is damaged. */
bool mwi_meshopt_decode(const mwi_meshopt_stream *stream, uint8_t *out);

/* Encodes for the EXT extension, or the KHR one. The stream's `bytes` are the elements,
 * already filtered. Indices are given as 32 bits each, whatever the stride. */
mwi_blob *mwi_meshopt_encode(mwi_job *job, const mwi_meshopt_stream *stream, bool khr);

/* The same for vertex attributes, in the form that gzips smallest. NULL, with no error, if that is
 * the elements as they are. */
mwi_blob *mwi_meshopt_encode_for_gzip(mwi_job *job, const mwi_meshopt_stream *stream, bool khr);

/* `out` has room for 17 bytes for each triangle, and 17 more. Returns how many were written. */
size_t mwi_meshopt_encode_triangles(uint8_t *out, const uint32_t *indices, size_t triangle_count);

/* What the KHR extension added, which meshoptimizer 0.18 lacks. */
bool mwi_meshopt_decode_attributes_v1(const mwi_meshopt_stream *stream, uint8_t *out);
void mwi_meshopt_decode_colors(uint8_t *colors, size_t count, size_t stride);

/* The filters, which store numbers in forms that compress better. */

/* The octahedral filter: four signed bytes for each direction, or shorts when `bits` is over 8. */
mw_array *mwi_filter_directions(mwi_job *job, const mw_array *directions, unsigned bits);

/* The quaternion filter: four shorts for each rotation. */
mw_array *mwi_filter_rotations(mwi_job *job, const mw_array *rotations, unsigned bits);

/* The exponential filter, without loss. NULL, with no error, if it would not be smaller. */
mw_array *mwi_filter_floats(mwi_job *job, const mw_array *floats);

#endif
