/* One square of a picture, with eight samples in each pixel.
 *
 * Elements first contend for the samples by depth. Only then is each shaded, once for each pixel in
 * which it still shows. Those that let light through are kept aside as veils, and are put in order
 * for each sample. */
#ifndef MWI_RENDER_TILE_H
#define MWI_RENDER_TILE_H

#include "render/shading.h"

enum {
    MWI_TILE_SIDE = 32,
    MWI_TILE_PIXELS = MWI_TILE_SIDE * MWI_TILE_SIDE,
    MWI_SAMPLES = 8,
    MWI_ALL_SAMPLES = (1 << MWI_SAMPLES) - 1,
    MWI_SAMPLE_GRID = 16
};

/* Surfaces that differ by this share of their nearness are level, as far as floats can say. Then
 * the one that is drawn later shows. */
#define MWI_LEVEL 2e-7

/* Direct3D's and Vulkan's pattern, in sixteenths of a pixel from its top left corner. */
static const int mwi_sample_x[MWI_SAMPLES] = {9, 7, 13, 5, 3, 1, 11, 15};
static const int mwi_sample_y[MWI_SAMPLES] = {5, 11, 9, 3, 13, 7, 15, 1};

/* An element that has reached the tile. Places are counted from the tile's corner. */
typedef struct mwi_tile_primitive {
    mwi_facet facet;
    bool measured;     /* the facet has its planes, and the rest is set */
    mwi_vec3 nearness; /* a linear function of x, y and 1 */
    double least;      /* that its corners have: a sliver's plane runs wild just outside it */
    double most;
    double lift; /* is added, so that lines show on their faces */
} mwi_tile_primitive;

/* A sheer piece's share of one pixel. */
typedef struct mwi_veil {
    uint32_t piece;
    uint32_t next; /* of the same pixel, or MW_NONE */
    unsigned samples;
    bool shaded;
    mwi_rgba color;
} mwi_veil;

typedef struct mwi_ranked_veil {
    double nearness;
    uint32_t veil;
} mwi_ranked_veil;

typedef struct mwi_tile {
    mwi_job *job;
    const mwi_pen *pen;
    bool has_wires; /* faces give way to the lines that lie on them */
    int left;
    int top;
    int width;
    int height;

    MWI_LIST(mwi_tile_primitive) pieces;
    MWI_LIST(mwi_veil) veils;
    MWI_LIST(mwi_ranked_veil) ranks;
    double nearness[MWI_TILE_PIXELS][MWI_SAMPLES];
    uint32_t owners[MWI_TILE_PIXELS][MWI_SAMPLES]; /* a piece, or MW_NONE */
    uint32_t first_veils[MWI_TILE_PIXELS];
    mwi_rgba colors[MWI_TILE_PIXELS]; /* premultiplied */
} mwi_tile;

/* raster.c. Clearing leaves the colours. */
void mwi_tile_clear(mwi_tile *tile);
void mwi_tile_draw(mwi_tile *tile, const mwi_draw *draw, const uint32_t *corners);

/* resolve.c: shades what was drawn, and lays it over the colours. False if none of it shows. */
bool mwi_tile_resolve(mwi_tile *tile);

static inline double mwi_sample_place(int pixel, int offset) {
    return pixel + (double)offset / MWI_SAMPLE_GRID;
}

static inline double mwi_tile_primitive_nearness(const mwi_tile_primitive *piece, int x, int y,
                                                 size_t sample) {
    const mwi_vec3 *plane = &piece->nearness;
    const double value = plane->x * mwi_sample_place(x, mwi_sample_x[sample]) +
                         plane->y * mwi_sample_place(y, mwi_sample_y[sample]) + plane->z;
    return mwi_lesser(mwi_greater(value, piece->least), piece->most) + piece->lift;
}

#endif
