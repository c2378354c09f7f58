/* Encodes a level as UASTC. */
#include "base/memory.h"
#include "image/ktx2/uastc_fit.h"

bool mwi_uastc_encode(mwi_job *job, const mwi_basis_source *source, size_t level, uint8_t *blocks) {
    const mwi_pixels *pixels = &source->levels[level];
    mwi_uastc_tables *tables = mwi_alloc(job, 1, sizeof *tables);
    if (tables == NULL) {
        return false;
    }
    tables->ctx = job->ctx;
    for (size_t mode = 0; mode < MWI_UASTC_MODES; mode++) {
        mwi_uastc_fill_range(&mwi_uastc_modes[mode], &tables->ranges[mode]);
    }
    const size_t across = mwi_blocks_along(pixels->width);
    for (size_t at = 0; at < across * mwi_blocks_along(pixels->height); at++) {
        uint8_t rgba[16][4];
        for (size_t i = 0; i < 16; i++) {
            const size_t x = mwi_min(at % across * 4 + i % 4, pixels->width - 1);
            const size_t y = mwi_min(at / across * 4 + i / 4, pixels->height - 1);
            memcpy(rgba[i], pixels->rgba[y * pixels->width + x], 4);
        }
        mwi_uastc_texels texels;
        mwi_uastc_load_texels((const uint8_t(*)[4])rgba, &texels);
        mwi_uastc_block block = {.mode = texels.channels == 3 ? 0 : 12};
        mwi_uastc_fit(tables, &texels, MWI_FIT_AFRESH, &block);
        mwi_uastc_pack(&block, &tables->ranges[block.mode], blocks + at * MWI_UASTC_BLOCK_BYTES);
    }
    mwi_free(job->ctx, tables);
    return true;
}
