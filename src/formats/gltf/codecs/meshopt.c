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

/* meshoptimizer takes the version to write from a global, which is the host program's to set. */
static size_t encode_attributes(mwi_blob *out, const mwi_meshopt_stream *stream) {
#if MESHOPTIMIZER_VERSION >= 240
    return meshopt_encodeVertexBufferLevel(out->data, out->size, stream->bytes.data, stream->count,
                                           stream->stride, 0, 0);
#else
    return meshopt_encodeVertexBuffer(out->data, out->size, stream->bytes.data, stream->count,
                                      stream->stride);
#endif
}

/* The two versions of a sequence differ in their header alone. */
static size_t encode_sequence(mwi_blob *out, const uint32_t *indices, size_t count) {
    const size_t size = meshopt_encodeIndexSequence(out->data, out->size, indices, count);
    out->data[0] = SEQUENCE_VERSION_1;
    return size;
}

static size_t encoded_bound(const mwi_meshopt_stream *stream) {
    if (stream->mode == MWI_MESHOPT_ATTRIBUTES) {
        return meshopt_encodeVertexBufferBound(stream->count, stream->stride);
    }
    return stream->mode == MWI_MESHOPT_TRIANGLES
               ? meshopt_encodeIndexBufferBound(stream->count, UINT32_MAX)
               : meshopt_encodeIndexSequenceBound(stream->count, UINT32_MAX);
}

mwi_blob *mwi_meshopt_encode(mwi_job *job, const mwi_meshopt_stream *stream) {
    mwi_blob *out = mwi_blob_create(job, encoded_bound(stream), 1);
    const void *in = stream->bytes.data;
    if (out == NULL) {
        return NULL;
    }
    if (stream->mode == MWI_MESHOPT_TRIANGLES) {
        out->size = mwi_meshopt_encode_triangles(out->data, in, stream->count / 3);
    } else if (stream->mode == MWI_MESHOPT_INDICES) {
        out->size = encode_sequence(out, in, stream->count);
    } else {
        out->size = encode_attributes(out, stream);
    }
    if (out->data[0] == MWI_V1_HEADER) {
        mwi_set_error(job, MW_ERROR_UNSUPPORTED,
                      "this program has set meshoptimizer to write vertex codec 1, and "
                      "EXT_meshopt_compression needs 0");
    }
    return out;
}

#else

mwi_blob *mwi_meshopt_encode(mwi_job *job, const mwi_meshopt_stream *stream) {
    (void)stream;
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
