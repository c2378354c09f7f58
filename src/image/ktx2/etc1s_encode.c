/* The ETC1S encoder, with fixed codebooks: a lattice of colours, and patterns of 2 by 2 cells. */
#include "base/memory.h"
#include "image/ktx2/basislz.h"

static mwi_etc1s_block encode_block(const mwi_pixels *pixels, bool is_alpha, size_t x, size_t y) {
    int sums[3] = {0};
    int cells[4] = {0};
    for (size_t i = 0; i < 48; i++) {
        const size_t row = mwi_min(4 * y + i / 12, pixels->height - 1);
        const size_t column = mwi_min(4 * x + i / 3 % 4, pixels->width - 1);
        const int level = pixels->rgba[row * pixels->width + column][is_alpha ? 3 : i % 3];
        sums[i % 3] += level;
        cells[i / 24 * 2 + i / 6 % 2] += level;
    }
    int endpoint = 0;
    int base = 0;
    for (int c = 0; c < 3; c++) {
        endpoint |= (sums[c] + 136) / 272 << (4 * c);
        base += (sums[c] + 136) / 272 * 68;
    }
    int selector = 0;
    for (int i = 0; i < 4; i++) {
        selector |= ((cells[i] > base - 60) + (cells[i] > base) + (cells[i] > base + 60))
                    << (2 * i);
    }
    return (mwi_etc1s_block){(uint16_t)endpoint, (uint16_t)selector};
}

mwi_blob *mwi_etc1s_encode(mwi_job *job, const mwi_basis_source *source, mwi_basislz *encoded) {
    mwi_etc1s_image *image = mwi_alloc_zeroed(job, 1, sizeof *image);
    if (image == NULL) {
        return NULL;
    }
    image->endpoint_count = 4096;
    image->selector_count = 256;
    for (uint32_t i = 0; i < 4096 * 3; i++) {
        const uint32_t level = i / 3 >> (i % 3 * 4) & 15;
        image->endpoints[i / 3].color[i % 3] = (uint8_t)(level << 1 | level >> 3);
    }
    for (uint32_t i = 0; i < 256 * 16; i++) {
        image->selectors[i / 16] |= mwi_selector_at(i / 16, i / 8 % 2 * 2 + i / 2 % 2)
                                    << (i % 16 * 2);
    }
    const size_t planes = source->has_alpha ? 2 : 1;
    image->slice_count = planes * source->level_count;
    for (size_t i = 0; i < image->slice_count && mwi_ok(job); i++) {
        const mwi_pixels *pixels = &source->levels[i / planes];
        const uint32_t width = mwi_blocks_along(pixels->width);
        const uint32_t height = mwi_blocks_along(pixels->height);
        mwi_etc1s_block *blocks = mwi_alloc(job, (size_t)width * height, sizeof *blocks);
        image->slices[i] = (mwi_etc1s_slice){i / planes, i % planes == 1, width, height, blocks};
        for (size_t at = 0; blocks != NULL && at < (size_t)width * height; at++) {
            blocks[at] = encode_block(pixels, i % planes == 1, at % width, at / width);
        }
    }
    mwi_blob *blob = mwi_ok(job) ? mwi_basislz_write(job, image, encoded) : NULL;
    for (size_t i = 0; i < image->slice_count; i++) {
        mwi_free(job->ctx, image->slices[i].blocks);
    }
    mwi_free(job->ctx, image);
    return blob;
}
