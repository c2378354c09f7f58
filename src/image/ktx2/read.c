/* The largest level of a KTX2 file, as pixels. */
#include "image/ktx2/container.h"

#include "image/decoders.h"

#if MWI_WITH_IMAGES

#include "base/memory.h"

#include <string.h>
#include <zstd.h>

static const char *inflate_level(mwi_slice frames, void *out, size_t size) {
    return ZSTD_decompress(out, size, frames.data, frames.size) == size
               ? NULL
               : MWI_IMAGE_DAMAGED_IN("KTX2 Zstandard data");
}

static const char *decode_blocks(const uint8_t *blocks, const mwi_pixels *pixels) {
    for (size_t y = 0; y < pixels->height; y += 4) {
        for (size_t x = 0; x < pixels->width; x += 4, blocks += MWI_UASTC_BLOCK_BYTES) {
            uint8_t block[16][4];
            if (!mwi_uastc_decode_block(blocks, block)) {
                return MWI_IMAGE_DAMAGED_IN("KTX2 UASTC blocks");
            }
            for (size_t row = 0; row < mwi_min(4, pixels->height - y); row++) {
                memcpy(pixels->rgba + (y + row) * pixels->width + x, block + 4 * row,
                       4 * mwi_min(4, pixels->width - x));
            }
        }
    }
    return NULL;
}

static const char *decode_level(mwi_job *job, const mwi_ktx2_file *file, const mwi_pixels *pixels) {
    if (file->codec == MWI_KTX2_ETC1S) {
        return mwi_etc1s_decode(job, &file->basislz, 0, pixels);
    }
    const mwi_slice level = file->levels[0];
    const size_t size = mwi_ktx2_level_size(file->codec, &file->header, 0);
    const bool is_compressed = file->header.scheme == MWI_KTX2_SCHEME_ZSTANDARD;
    if (file->codec == MWI_KTX2_OTHER) {
        if (is_compressed) {
            return inflate_level(level, pixels->rgba, size);
        }
        memcpy(pixels->rgba, level.data, size);
        return NULL;
    }
    if (!is_compressed) {
        return decode_blocks(level.data, pixels);
    }
    uint8_t *blocks = mwi_alloc(job, size, 1);
    const char *fault = blocks != NULL ? inflate_level(level, blocks, size) : MWI_IMAGE_NO_MEMORY;
    fault = fault != NULL ? fault : decode_blocks(blocks, pixels);
    mwi_free(job->ctx, blocks);
    return fault;
}

/* Two channels are nearly always a normal map, so they are given their Z, as a DDS file's are.
 * A swizzle may call the second of RRRG either green or, as toktx does, alpha. */
static void place_channels(const mwi_ktx2_file *file, bool is_swizzled, const mwi_pixels *pixels) {
    const mwi_ktx2_channels channels = file->channels;
    const bool keeps_alpha = is_swizzled && channels == MWI_KTX2_RRRG;
    for (size_t i = 0; channels != MWI_KTX2_RGBA && i < mwi_pixel_count(pixels); i++) {
        uint8_t *p = pixels->rgba[i];
        if (channels == MWI_KTX2_RRR && file->codec == MWI_KTX2_ETC1S) {
            p[1] = p[2] = p[0]; /* only UASTC must repeat it */
        } else if (channels == MWI_KTX2_RRRG || channels == MWI_KTX2_RG) {
            p[1] = channels == MWI_KTX2_RRRG ? p[3] : p[1];
            mwi_complete_normal(p);
        }
        p[3] = keeps_alpha ? p[3] : UINT8_MAX;
    }
}

static void swizzle(const char letters[4], const mwi_pixels *pixels) {
    static const char names[] = "rgba01";
    size_t sources[4];
    for (size_t k = 0; k < 4; k++) {
        sources[k] = (size_t)(strchr(names, letters[k]) - names);
    }
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        uint8_t *p = pixels->rgba[i];
        const uint8_t values[] = {p[0], p[1], p[2], p[3], 0, UINT8_MAX};
        for (size_t k = 0; k < 4; k++) {
            p[k] = values[sources[k]];
        }
    }
}

static void flip(const mwi_pixels *pixels, bool across, bool down) {
    const size_t width = pixels->width;
    for (size_t y = 0; y < pixels->height; y++) {
        for (size_t x = 0; x < width; x++) {
            const size_t from = y * width + x;
            const size_t to =
                (down ? pixels->height - 1 - y : y) * width + (across ? width - 1 - x : x);
            if (from < to) {
                uint8_t held[4];
                memcpy(held, pixels->rgba[from], 4);
                memcpy(pixels->rgba[from], pixels->rgba[to], 4);
                memcpy(pixels->rgba[to], held, 4);
            }
        }
    }
}

const char *mwi_decode_ktx2(mwi_job *job, mwi_slice bytes, const mwi_pixels *pixels) {
    mwi_ktx2_file file;
    const char *fault = mwi_ktx2_parse(bytes, &file);
    fault = fault != NULL ? fault : decode_level(job, &file, pixels);
    if (fault != NULL) {
        return fault;
    }
    const bool is_swizzled = memcmp(file.swizzle, "rgba", sizeof file.swizzle) != 0;
    place_channels(&file, is_swizzled, pixels);
    if (is_swizzled) {
        swizzle(file.swizzle, pixels);
    }
    const bool is_premultiplied = (file.dfd.flags & MWI_DFD_PREMULTIPLIED) != 0;
    for (size_t i = 0; is_premultiplied && i < mwi_pixel_count(pixels); i++) {
        mwi_remove_matte(pixels->rgba[i], 0);
    }
    if (memcmp(file.orientation, "rd", sizeof file.orientation) != 0) {
        flip(pixels, file.orientation[0] == 'l', file.orientation[1] == 'u');
    }
    return NULL;
}

#endif
