/* Finding the pixels that each primitive of a draw list may cover, so that each tile can be
 * rasterised alone. */
#ifndef MWI_RENDER_BINNING_H
#define MWI_RENDER_BINNING_H

#include "render/tile.h"

/* Columns and rows of pixels, with both ends included. */
typedef struct mwi_pixel_range {
    uint16_t first[2];
    uint16_t last[2];
} mwi_pixel_range;

/* A primitive's place in the image. A tiny triangle has one for each quad in which it covers a
 * sample. */
typedef struct mwi_bin_entry {
    mwi_pixel_range range;
    uint32_t samples;   /* as in mwi_quad; 0 if the primitive has yet to be rasterised */
    uint16_t primitive; /* within its batch */
    bool back;          /* of a quad */
} mwi_bin_entry;

typedef MWI_LIST(mwi_bin_entry) mwi_bin_entries;

/* The entries of one batch, which are consecutive in some list, and the range that holds them. */
typedef struct mwi_bin_run {
    mwi_pixel_range range;
    size_t batch;
    size_t begin;
    size_t end;
} mwi_bin_run;

typedef struct mwi_bins {
    const mwi_draw_list *draw_list;
    const mwi_raster_state *state;
    mwi_bin_run *runs;       /* for each batch */
    mwi_bin_entries *groups; /* for each MWI_BATCH_GRAIN batches */
    size_t group_count;
} mwi_bins;

/* Free them even on failure. */
bool mwi_bins_create(mwi_job *job, const mwi_draw_list *draw_list, const mwi_raster_state *state,
                     mwi_bins *bins);
void mwi_bins_free(const mw_context *ctx, mwi_bins *bins);

/* What touches one row of tiles, in the order of drawing. It starts as all zeros. */
typedef struct mwi_bin_row {
    mwi_bin_entries entries;
    MWI_LIST(mwi_bin_run) runs;
} mwi_bin_row;

/* The model's primitives go in the first list, and the overlay's in the second. */
bool mwi_bins_list_row(mwi_job *job, const mwi_bins *bins, size_t row, mwi_bin_row layers[2]);
void mwi_bin_row_free(const mw_context *ctx, mwi_bin_row *row);

/* Clears a tile and rasterises what the row has in it. False if that is nothing. */
bool mwi_bins_draw(const mwi_bins *bins, const mwi_bin_row *row, mwi_tile *tile);

#endif
