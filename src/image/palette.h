/* Images of few colours. A colour includes its alpha. */
#ifndef MWI_IMAGE_PALETTE_H
#define MWI_IMAGE_PALETTE_H

#include "base/bytes.h"
#include "base/map.h"
#include "image/pixels.h"

enum {
    MWI_COLOR_TABLE_SIZE = 256
};

typedef struct mwi_color_table {
    size_t count;
    uint8_t colors[MWI_COLOR_TABLE_SIZE][4];
    mwi_map by_color;
} mwi_color_table;

/* Lists an image's colours. False, with nothing to free, if they are too many or the job fails. */
bool mwi_color_table_find(mwi_job *job, const mwi_pixels *pixels, mwi_color_table *palette);
void mwi_color_table_free(const mw_context *ctx, mwi_color_table *palette);

static inline mw_index mwi_color_table_index(const mwi_color_table *palette,
                                             const uint8_t color[4]) {
    return mwi_map_get(&palette->by_color, mwi_load_u32(color));
}

/* A copy whose colours fit a palette. It is not dithered, since noise does not compress. */
bool mwi_pixels_reduce_colors(mwi_job *job, const mwi_pixels *pixels, mwi_pixels *reduced);

#endif
