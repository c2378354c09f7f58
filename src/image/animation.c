/* Each frame is encoded as a still WebP, and its chunks go into the animation container of RFC
 * 9649. Frames do not depend on each other, so threads share them out, which libwebpmux's encoder
 * does not allow. */
#include "image/animation.h"

#include "base/text.h"
#include "base/threads.h"
#include "math/vec3.h"

enum {
    FILE_HEADER_SIZE = 12,
    CHUNK_HEADER_SIZE = 8,
    CANVAS_SIZE = 10,       /* of the VP8X chunk's payload */
    LOOP_SIZE = 6,          /* of ANIM's */
    FRAME_HEADER_SIZE = 16, /* the start of ANMF's */

    HAS_ANIMATION = 0x02,
    HAS_ALPHA = 0x10,
    DO_NOT_BLEND = 0x02,

    SHORTEST_DURATION = 11, /* in milliseconds; browsers show a shorter frame for 100 */
    LONGEST_DURATION = 0xFFFFFF
};

typedef struct animation {
    const mwi_pixels *first;
    size_t count;
    double frames_per_second;
    unsigned quality;
    mwi_blob **stills;
} animation;

static mwi_pixels frame_at(const animation *work, size_t index) {
    mwi_pixels frame = *work->first;
    frame.rgba += index * mwi_pixel_count(&frame);
    return frame;
}

static bool encode_frame(mwi_job *job, void *data, size_t index) {
    const animation *work = data;
    const mwi_pixels frame = frame_at(work, index);
    work->stills[index] =
        mwi_pixels_encode(job, &frame, (mwi_encoding){MWI_CODEC_WEBP_FRAME, work->quality});
    return mwi_ok(job);
}

/* The low bytes of a number, in little-endian order. */
static void put_number(mwi_text *out, uint64_t value, size_t size) {
    mwi_text_add(out, &value, size);
}

static void put_chunk_header(mwi_text *out, const char *name, uint64_t size) {
    mwi_text_put(out, name);
    put_number(out, size, 4);
}

static void put_dimensions(mwi_text *out, const mwi_pixels *frame) {
    put_number(out, frame->width - 1, 3);
    put_number(out, frame->height - 1, 3);
}

/* A still's ALPH and VP8 chunks, with their padding. */
static mwi_slice image_chunks(const mwi_blob *still) {
    const uint8_t *bytes = still->data;
    const bool is_extended = memcmp(bytes + FILE_HEADER_SIZE, "VP8X", 4) == 0;
    const size_t start = FILE_HEADER_SIZE + (is_extended ? CHUNK_HEADER_SIZE + CANVAS_SIZE : 0);
    return (mwi_slice){.data = bytes + start, .size = still->size - start};
}

/* The starts are rounded, and not the durations, so that the loop keeps its length. */
static uint32_t duration_of(const animation *work, size_t index) {
    const double each = 1000 / work->frames_per_second;
    const double step = mwi_clamp(each, SHORTEST_DURATION, LONGEST_DURATION);
    return (uint32_t)(round(step * (double)(index + 1)) - round(step * (double)index));
}

static void put_frame(mwi_text *out, const animation *work, size_t index) {
    const mwi_slice chunks = image_chunks(work->stills[index]);
    put_chunk_header(out, "ANMF", FRAME_HEADER_SIZE + chunks.size);
    put_number(out, 0, 6); /* its left and top */
    put_dimensions(out, work->first);
    put_number(out, duration_of(work, index), 3);
    put_number(out, DO_NOT_BLEND, 1);
    mwi_text_add(out, chunks.data, chunks.size);
}

static mwi_blob *join_frames(mwi_job *job, const animation *work) {
    uint64_t size = FILE_HEADER_SIZE + 2 * CHUNK_HEADER_SIZE + CANVAS_SIZE + LOOP_SIZE;
    bool has_alpha = false;
    for (size_t i = 0; i < work->count; i++) {
        const mwi_pixels frame = frame_at(work, i);
        has_alpha = has_alpha || mwi_pixels_have_alpha(&frame);
        size += CHUNK_HEADER_SIZE + FRAME_HEADER_SIZE + image_chunks(work->stills[i]).size;
    }
    if (size >= UINT32_MAX) {
        mwi_set_error(job, MW_ERROR_LIMIT, "the animation passes WebP's limit of 4 GB");
        return NULL;
    }
    mwi_text out = mwi_text_begin(job);
    put_chunk_header(&out, "RIFF", size - CHUNK_HEADER_SIZE);
    mwi_text_put(&out, "WEBP");
    put_chunk_header(&out, "VP8X", CANVAS_SIZE);
    put_number(&out, HAS_ANIMATION | (has_alpha ? HAS_ALPHA : 0), 4);
    put_dimensions(&out, work->first);
    put_chunk_header(&out, "ANIM", LOOP_SIZE);
    put_number(&out, 0, LOOP_SIZE); /* a clear background, and no end */
    for (size_t i = 0; i < work->count; i++) {
        put_frame(&out, work, i);
    }
    if (!mwi_ok(job)) {
        mwi_text_free(&out);
        return NULL;
    }
    return mwi_blob_adopt(job, out.bytes.items, out.bytes.count, MWI_BLOB_HEAP);
}

mwi_blob *mwi_animation_encode(mwi_job *job, const mwi_pixels *first, size_t count,
                               double frames_per_second, unsigned quality) {
    animation work = {first, count, frames_per_second, quality,
                      mwi_alloc_zeroed(job, count, sizeof(mwi_blob *))};
    if (work.stills == NULL) {
        return NULL;
    }
    const bool encoded = mwi_parallel_tasks(job, "encoding", count, encode_frame, &work);
    mwi_blob *file = encoded ? join_frames(job, &work) : NULL;
    for (size_t i = 0; i < count; i++) {
        mwi_blob_release(work.stills[i]);
    }
    mwi_free(job->ctx, work.stills);
    return file;
}
