/* UASTC's block format, from the Khronos Data Format Specification. */
#ifndef MWI_IMAGE_KTX2_UASTC_BLOCK_H
#define MWI_IMAGE_KTX2_UASTC_BLOCK_H

#include "image/ktx2/codecs.h"

enum {
    MWI_UASTC_MODES = 19,
    MWI_UASTC_SOLID = 8,
    MWI_UASTC_PATTERNS = 60
};

typedef struct mwi_uastc_mode {
    uint8_t code;
    uint8_t code_bits;
    uint8_t bc1_hint_bits;
    uint8_t components; /* 2 is luminance and alpha */
    uint8_t subsets;
    uint8_t planes;
    uint8_t weight_bits;
    uint8_t endpoint_bits;
    uint8_t radix;         /* 3 or 5 if an endpoint also has a trit or a quint, or else 1 */
    uint8_t first_pattern; /* in mwi_uastc_patterns */
    uint8_t pattern_count;
} mwi_uastc_mode;

extern const mwi_uastc_mode mwi_uastc_modes[MWI_UASTC_MODES];

/* Two bits for each texel, which give its subset. */
extern const uint32_t mwi_uastc_patterns[MWI_UASTC_PATTERNS];

typedef struct mwi_uastc_block {
    uint8_t mode;
    uint8_t pattern;
    uint8_t second_plane;       /* the channel that it holds */
    uint32_t hints;             /* as they are stored */
    uint8_t endpoints[3][2][4]; /* unquantised RGBA for each subset; a solid colour is the first */
    uint8_t weights[2][16];     /* indices, for each plane */
} mwi_uastc_block;

/* The endpoint values that a mode can store. */
typedef struct mwi_uastc_range {
    uint8_t below[256]; /* the nearest that is no greater */
    uint8_t above[256];
    uint8_t code[256]; /* for those values alone */
} mwi_uastc_range;

static inline uint32_t mwi_uastc_subsets(const mwi_uastc_block *block) {
    const mwi_uastc_mode *mode = &mwi_uastc_modes[block->mode];
    return mode->subsets > 1 ? mwi_uastc_patterns[mode->first_pattern + block->pattern] : 0;
}

/* Only the modes with the shortest codes lack both the second BC1 hint and the ETC1 bias. */
static inline bool mwi_uastc_has_bias(const mwi_uastc_mode *mode) {
    return mode->bc1_hint_bits == 2;
}

/* Multiplying by this, in sixteenths, repeats an index's bits to make six. */
static inline int16_t mwi_uastc_weight_scale(unsigned bits) {
    static const int16_t scales[] = {0, 63 * 16, 21 * 16, 9 * 16, 17 * 4, 33};
    return scales[bits];
}

/* From 0 to 64. The casts here and below let compilers use 16-bit lanes. */
static inline int16_t mwi_uastc_weight(int16_t index, int16_t scale) {
    const int16_t repeated = (int16_t)((int16_t)(index * scale) >> 4);
    return (int16_t)(repeated + (repeated > 32));
}

/* The top byte of ASTC's interpolation between endpoints that are widened to 16 bits. */
static inline int16_t mwi_uastc_blend(int16_t low, int16_t high, int16_t weight) {
    const int16_t sum = (int16_t)(low * 64 + (int16_t)(high - low) * weight);
    return (int16_t)((int16_t)(sum + ((int16_t)(sum + 32) >> 8)) >> 6);
}

void mwi_uastc_fill_range(const mwi_uastc_mode *mode, mwi_uastc_range *range);

/* `range` is that of the block's mode. Each subset's first weights must lack their top bit. */
void mwi_uastc_pack(const mwi_uastc_block *block, const mwi_uastc_range *range,
                    uint8_t bytes[MWI_UASTC_BLOCK_BYTES]);

void mwi_uastc_interpolate(const mwi_uastc_block *block, uint8_t out[16][4]);

#endif
