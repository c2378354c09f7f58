/* Checks, decodes and encodes meshopt streams, through meshoptimizer where it has the version
 * needed. */
#include "formats/gltf/codecs/meshopt.h"

#include "formats/gltf/codecs/meshopt_v1.h"

#if MWI_WITH_MESHOPT
#include <meshoptimizer.h>
#endif

const char *const mwi_meshopt_mode_names[] = {"ATTRIBUTES", "TRIANGLES", "INDICES"};
const char *const mwi_meshopt_filter_names[] = {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL",
                                                "COLOR"};

static bool filter_fits(const mwi_meshopt_stream *stream) {
    if (stream->filter == MWI_MESHOPT_NO_FILTER) {
        return true;
    }
    const bool any_stride = stream->filter == MWI_MESHOPT_EXPONENTIAL;
    const bool bytes_too = stream->filter != MWI_MESHOPT_QUATERNION;
    return stream->mode == MWI_MESHOPT_ATTRIBUTES &&
           (any_stride || stream->stride == 8 || (bytes_too && stream->stride == 4));
}

/* The best possible ratios: two bits for one byte of each of 256 elements, and a byte a
 * triangle. */
static bool data_could_hold(const mwi_meshopt_stream *stream) {
    const uint64_t size = stream->bytes.size;
    if (stream->mode == MWI_MESHOPT_ATTRIBUTES) {
        return stream->count / 1024 * stream->stride <= size;
    }
    return stream->count / (stream->mode == MWI_MESHOPT_TRIANGLES ? 3 : 1) <= size;
}

const char *mwi_meshopt_check(const mwi_meshopt_stream *stream) {
    const uint64_t stride = stream->stride;
    if (stream->mode == MWI_MESHOPT_ATTRIBUTES &&
        (stride == 0 || stride > 256 || stride % 4 != 0)) {
        return "the stride of attributes must be a multiple of 4, up to 256";
    }
    if (stream->mode != MWI_MESHOPT_ATTRIBUTES && stride != 2 && stride != 4) {
        return "the stride of indices must be 2 or 4";
    }
    if (stream->mode == MWI_MESHOPT_TRIANGLES && stream->count % 3 != 0) {
        return "the count of triangle indices must be a multiple of 3";
    }
    if (!filter_fits(stream)) {
        return "the filter does not go with this mode and stride";
    }
    return stream->bytes.size > 0 && data_could_hold(stream)
               ? NULL
               : "the count is more than the compressed data could hold, at the codec's limit";
}

#if MWI_WITH_MESHOPT

enum {
    SEQUENCE_VERSION_1 = 0xd1 /* a header byte */
};

static bool decode_unfiltered(const mwi_meshopt_stream *stream, uint8_t *out) {
    const mwi_slice in = stream->bytes;
    if (stream->mode == MWI_MESHOPT_TRIANGLES) {
        return meshopt_decodeIndexBuffer(out, stream->count, stream->stride, in.data, in.size) == 0;
    }
    if (stream->mode == MWI_MESHOPT_INDICES) {
        return meshopt_decodeIndexSequence(out, stream->count, stream->stride, in.data, in.size) ==
               0;
    }
    if (in.data[0] == MWI_V1_HEADER) {
        return mwi_meshopt_decode_attributes_v1(stream, out);
    }
    return meshopt_decodeVertexBuffer(out, stream->count, stream->stride, in.data, in.size) == 0;
}

bool mwi_meshopt_decode(const mwi_meshopt_stream *stream, uint8_t *out) {
    if (!decode_unfiltered(stream, out)) {
        return false;
    }
    if (stream->filter == MWI_MESHOPT_OCTAHEDRAL) {
        meshopt_decodeFilterOct(out, stream->count, stream->stride);
    } else if (stream->filter == MWI_MESHOPT_QUATERNION) {
        meshopt_decodeFilterQuat(out, stream->count, stream->stride);
    } else if (stream->filter == MWI_MESHOPT_EXPONENTIAL) {
        meshopt_decodeFilterExp(out, stream->count, stream->stride);
    } else if (stream->filter == MWI_MESHOPT_COLOR) {
        mwi_meshopt_decode_colors(out, stream->count, stream->stride);
    }
    return true;
}

/* The two versions of a sequence differ in their header alone. */
static size_t encode_sequence(mwi_blob *out, const uint32_t *indices, size_t count) {
    const size_t size = meshopt_encodeIndexSequence(out->data, out->size, indices, count);
    out->data[0] = SEQUENCE_VERSION_1;
    return size;
}

static size_t encoded_bound(const mwi_meshopt_stream *stream) {
    return stream->mode == MWI_MESHOPT_TRIANGLES
               ? meshopt_encodeIndexBufferBound(stream->count, UINT32_MAX)
               : meshopt_encodeIndexSequenceBound(stream->count, UINT32_MAX);
}

mwi_blob *mwi_meshopt_encode(mwi_job *job, const mwi_meshopt_stream *stream, bool khr) {
    if (stream->mode == MWI_MESHOPT_ATTRIBUTES) {
        return mwi_meshopt_encode_attributes(job, stream, khr ? 1 : 0);
    }
    mwi_blob *out = mwi_blob_create(job, encoded_bound(stream), 1);
    const void *in = stream->bytes.data;
    if (out == NULL) {
        return NULL;
    }
    if (stream->mode == MWI_MESHOPT_TRIANGLES) {
        out->size = mwi_meshopt_encode_triangles(out->data, in, stream->count / 3);
    } else {
        out->size = encode_sequence(out, in, stream->count);
    }
    return out;
}

#else

mwi_blob *mwi_meshopt_encode(mwi_job *job, const mwi_meshopt_stream *stream, bool khr) {
    (void)stream;
    (void)khr;
    mwi_set_error(job, MW_ERROR_UNSUPPORTED, "this build has no meshopt encoder");
    return NULL;
}

/* The reader uses the fallback data, or refuses the file, before it comes to this. */
bool mwi_meshopt_decode(const mwi_meshopt_stream *stream, uint8_t *out) {
    (void)stream;
    (void)out;
    return false;
}

#endif
