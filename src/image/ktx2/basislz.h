/* What the reader and the writer of BasisLZ share. See the KTX 2.0 specification's appendix
 * "BasisLZ/ETC1S Bitstream Specification". */
#ifndef MWI_IMAGE_KTX2_BASISLZ_H
#define MWI_IMAGE_KTX2_BASISLZ_H

#include "image/ktx2/codecs.h"
#include "image/ktx2/huffman.h"

/* Where a block's endpoint comes from. One symbol has these for 2 by 2 blocks. */
enum {
    MWI_PREDICT_LEFT,
    MWI_PREDICT_UP,
    MWI_PREDICT_DIAGONAL,
    MWI_PREDICT_DELTA
};

enum {
    MWI_PREDICTION_RUN = 256, /* the symbol that repeats the last */
    MWI_SHORTEST_RUN = 3,
    MWI_LONG_SELECTOR_RUN = 63, /* the symbol that a length follows */
    MWI_HISTORY_SIZE = 64,      /* in what we write */
    MWI_MOST_BLOCKS_ALONG = MWI_LONGEST_IMAGE_SIDE / 4
};

/* The Huffman tables of the slices, in the order that they are stored. */
enum {
    MWI_PREDICTION_CODE,
    MWI_DELTA_CODE,
    MWI_SELECTOR_CODE,
    MWI_RUN_CODE,
    MWI_SLICE_CODES
};

typedef struct mwi_etc1s_endpoint {
    uint8_t color[3]; /* of 5 bits */
    uint8_t table;    /* of intensities, 0 to 7 */
} mwi_etc1s_endpoint;

/* A selector has two bits for each pixel, in rows from the lowest bits. 0 is the darkest. */
static inline unsigned mwi_selector_at(uint32_t selector, size_t pixel) {
    return selector >> (2 * pixel) & 3;
}

static inline int mwi_etc1s_modifier(unsigned table, unsigned choice) {
    static const int16_t modifiers[8][4] = {
        {-8, -2, 2, 8},     {-17, -5, 5, 17},   {-29, -9, 9, 29},     {-42, -13, 13, 42},
        {-60, -18, 18, 60}, {-80, -24, 24, 80}, {-106, -33, 33, 106}, {-183, -47, 47, 183}};
    return modifiers[table][choice];
}

static inline uint8_t mwi_etc1s_level(unsigned base, unsigned table, unsigned choice) {
    const int level = (int)(base << 3 | base >> 2) + mwi_etc1s_modifier(table, choice);
    return (uint8_t)(level < 0 ? 0 : level > 255 ? 255 : level);
}

/* Which of three tables codes the step from a channel's value to the next endpoint's. */
static inline size_t mwi_color_code_after(unsigned value) {
    return (size_t)(value > 9) + (value > 21);
}

/* Recent selectors, with an approximate move to front. It starts as zeros. */
static inline void mwi_history_add(uint16_t *history, size_t size, size_t *added, uint16_t index) {
    history[size / 2 + *added] = index;
    *added = size / 2 + *added + 1 == size ? 0 : *added + 1;
}

static inline uint16_t mwi_history_use(uint16_t *history, size_t place) {
    const uint16_t index = history[place];
    history[place] = history[place / 2];
    history[place / 2] = index;
    return index;
}

/* The first place of `index`, or MWI_HISTORY_SIZE. Without an early exit, it is vectorised. */
static inline size_t mwi_history_find(const uint16_t history[MWI_HISTORY_SIZE], uint16_t index) {
    int16_t first = MWI_HISTORY_SIZE;
    for (int16_t i = 0; i < (int16_t)MWI_HISTORY_SIZE; i++) {
        const int16_t place = (int16_t)(i | (history[i] != index ? MWI_HISTORY_SIZE : 0));
        first = (int16_t)(place < first ? place : first);
    }
    return (size_t)first;
}

typedef struct mwi_etc1s_block {
    uint16_t endpoint;
    uint16_t selector;
} mwi_etc1s_block;

typedef struct mwi_etc1s_slice {
    size_t level;
    bool is_alpha;
    uint32_t width; /* in blocks */
    uint32_t height;
    mwi_etc1s_block *blocks;
} mwi_etc1s_slice;

/* An image as indices into its codebooks. */
typedef struct mwi_etc1s_image {
    mwi_etc1s_endpoint endpoints[MWI_MOST_SYMBOLS];
    uint32_t selectors[MWI_MOST_SYMBOLS];
    size_t endpoint_count;
    size_t selector_count;
    mwi_etc1s_slice slices[2 * MWI_MOST_MIP_LEVELS];
    size_t slice_count;
} mwi_etc1s_image;

/* How often each symbol of the slices would be written. */
typedef struct mwi_basislz_counts {
    uint32_t symbols[MWI_SLICE_CODES][MWI_MOST_SYMBOLS];
    uint32_t predictions[MWI_PREDICTION_RUN]; /* with those in runs */
} mwi_basislz_counts;

void mwi_basislz_count(const mwi_etc1s_image *image, mwi_basislz_counts *counts);

mwi_blob *mwi_basislz_write(mwi_job *job, const mwi_etc1s_image *image, mwi_basislz *encoded);

#endif
