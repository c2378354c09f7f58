/* Choosing the form of a vertex stream by deflating its middle. The codec's packed differences suit
 * smooth data, but they hide repeats from gzip. Joints and weights repeat vertex by vertex, and
 * mostly gzip best as they are. Symmetric and regular meshes repeat whole runs of differences. */
#include "base/deflate.h"
#include "base/memory.h"
#include "formats/gltf/codecs/meshopt.h"

enum {
    TRIED_ELEMENTS = 4096,
    FEWEST_ELEMENTS = 256,
    DEFLATE_LEVEL = 1,

    /* The other forms are larger before gzip, so they must save a share and some bytes more. */
    LEAST_GAIN = 64, /* one byte in so many */
    LEAST_BYTES = 40
};

static size_t deflated_size(mwi_job *job, const mwi_blob *blob) {
    return blob != NULL ? mwi_deflated_size(job, blob->data, blob->size, DEFLATE_LEVEL) : 0;
}

mwi_blob *mwi_meshopt_encode_for_gzip(mwi_job *job, const mwi_meshopt_stream *stream, bool khr) {
    const bool filtered = stream->filter != MWI_MESHOPT_NO_FILTER;
    if (stream->count < FEWEST_ELEMENTS || (filtered && khr)) {
        return mwi_meshopt_encode(job, stream, khr);
    }
    mwi_meshopt_stream sample = *stream;
    sample.count = mwi_min(stream->count, TRIED_ELEMENTS);
    sample.bytes.data += (stream->count - sample.count) / 2 * stream->stride;
    sample.bytes.size = sample.count * stream->stride;
    mwi_blob *packed = mwi_meshopt_encode(job, &sample, khr);
    sample.whole_bytes = true;
    mwi_blob *other = filtered ? mwi_meshopt_encode(job, &sample, khr) : NULL;
    const size_t packed_size = deflated_size(job, packed);
    const size_t other_size =
        filtered ? deflated_size(job, other)
                 : mwi_deflated_size(job, sample.bytes.data, sample.bytes.size, DEFLATE_LEVEL);
    const bool other_wins = other_size + packed_size / LEAST_GAIN + LEAST_BYTES < packed_size;
    mwi_blob *chosen = other_wins ? other : packed;
    mwi_blob_release(other_wins ? packed : other);
    if (chosen == NULL || sample.count == stream->count) {
        return chosen;
    }
    mwi_blob_release(chosen);
    mwi_meshopt_stream whole = *stream;
    whole.whole_bytes = other_wins;
    return mwi_meshopt_encode(job, &whole, khr);
}
