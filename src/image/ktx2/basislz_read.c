/* Decodes a level of a BasisLZ image. */
#include "base/memory.h"
#include "image/kinds.h"
#include "image/ktx2/basislz.h"

enum {
    MOST_ENTRIES = 0xffff, /* of a codebook: the container counts them in 16 bits */
    HISTORY_BITS = 13
};

typedef struct decoder {
    mwi_huffman_table tables[MWI_SLICE_CODES];
    uint8_t palettes[MOST_ENTRIES][4][3];
    uint32_t selectors[MOST_ENTRIES];
    uint32_t endpoint_count;
    uint32_t selector_count;
    uint32_t history_size;
    uint16_t history[1 << HISTORY_BITS];
    uint16_t rows[2][MWI_MOST_BLOCKS_ALONG]; /* of endpoints */
    uint8_t predictions[MWI_MOST_BLOCKS_ALONG / 2];
} decoder;

typedef struct slice_reader {
    mwi_bit_reader in;
    uint32_t endpoint;
    uint8_t prediction;
    uint64_t prediction_run;
    uint64_t selector_run;
    size_t added; /* to the history */
} slice_reader;

static bool read_endpoints(decoder *d, mwi_slice bytes) {
    mwi_bit_reader in = {.bytes = bytes};
    for (size_t i = 0; i < 4; i++) {
        mwi_huffman_read(&in, &d->tables[i]);
    }
    const bool is_grey = mwi_take_bits(&in, 1);
    unsigned color[3] = {16, 16, 16};
    unsigned table = 0;
    for (size_t i = 0; i < d->endpoint_count && !in.damaged; i++) {
        table = (table + mwi_take_symbol(&in, &d->tables[3])) & 7;
        for (size_t c = 0; c < 3; c++) {
            const mwi_huffman_table *steps = &d->tables[mwi_color_code_after(color[c])];
            color[c] = is_grey && c > 0 ? color[0] : (color[c] + mwi_take_symbol(&in, steps)) & 31;
            for (unsigned choice = 0; choice < 4; choice++) {
                d->palettes[i][choice][c] = mwi_etc1s_level(color[c], table, choice);
            }
        }
    }
    return !in.damaged;
}

static bool read_selectors(decoder *d, mwi_slice bytes) {
    mwi_bit_reader in = {.bytes = bytes};
    if (mwi_take_bits(&in, 2) != 0) {
        return false;
    }
    const bool is_raw = mwi_take_bits(&in, 1);
    if (!is_raw) {
        mwi_huffman_read(&in, &d->tables[0]);
    }
    for (size_t i = 0; i < d->selector_count && !in.damaged; i++) {
        const bool is_change = !is_raw && i > 0;
        d->selectors[i] = is_change ? d->selectors[i - 1] : 0;
        for (unsigned row = 0; row < 4; row++) {
            const uint32_t bits =
                is_change ? mwi_take_symbol(&in, &d->tables[0]) : mwi_take_bits(&in, 8);
            d->selectors[i] ^= (bits & 0xff) << (8 * row);
        }
    }
    return !in.damaged;
}

static bool read_tables(decoder *d, mwi_slice bytes) {
    mwi_bit_reader in = {.bytes = bytes};
    for (size_t i = 0; i < MWI_SLICE_CODES; i++) {
        mwi_huffman_read(&in, &d->tables[i]);
    }
    d->history_size = mwi_take_bits(&in, HISTORY_BITS);
    return !in.damaged;
}

/* Groups of `bits`, each with one more that says whether another follows. */
static uint64_t take_run_length(mwi_bit_reader *in, unsigned bits) {
    uint64_t length = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        length |= (uint64_t)mwi_take_bits(in, bits) << shift;
        if (mwi_take_bits(in, 1) == 0) {
            return length + MWI_SHORTEST_RUN;
        }
    }
    in->damaged = true;
    return 1;
}

static uint8_t take_predictions(const decoder *d, slice_reader *r) {
    if (r->prediction_run > 0) {
        r->prediction_run--;
        return r->prediction;
    }
    const uint32_t symbol = mwi_take_symbol(&r->in, &d->tables[MWI_PREDICTION_CODE]);
    r->in.damaged |= symbol > MWI_PREDICTION_RUN;
    if (symbol == MWI_PREDICTION_RUN) {
        r->prediction_run = take_run_length(&r->in, 4) - 1;
    } else {
        r->prediction = (uint8_t)symbol;
    }
    return r->prediction;
}

static uint32_t take_endpoint(decoder *d, slice_reader *r, uint32_t x, uint32_t y) {
    if (x % 2 == 0 && y % 2 == 0) {
        d->predictions[x / 2] = take_predictions(d, r);
    }
    const unsigned from = mwi_selector_at(d->predictions[x / 2], y % 2 * 2 + x % 2);
    if (from == MWI_PREDICT_DELTA) {
        r->endpoint += mwi_take_symbol(&r->in, &d->tables[MWI_DELTA_CODE]);
        r->endpoint -= r->endpoint >= d->endpoint_count ? d->endpoint_count : 0;
    } else if ((x == 0 && from != MWI_PREDICT_UP) || (y == 0 && from != MWI_PREDICT_LEFT)) {
        r->in.damaged = true;
    } else if (from != MWI_PREDICT_LEFT) {
        r->endpoint = d->rows[(y + 1) % 2][from == MWI_PREDICT_UP ? x : x - 1];
    }
    r->in.damaged |= r->endpoint >= d->endpoint_count;
    d->rows[y % 2][x] = (uint16_t)r->endpoint;
    return r->endpoint;
}

static uint32_t take_selector(decoder *d, slice_reader *r) {
    uint32_t place = 0;
    if (r->selector_run > 0) {
        r->selector_run--;
    } else {
        const uint32_t symbol = mwi_take_symbol(&r->in, &d->tables[MWI_SELECTOR_CODE]);
        if (symbol < d->selector_count) {
            if (d->history_size > 0) {
                mwi_history_add(d->history, d->history_size, &r->added, (uint16_t)symbol);
            }
            return symbol;
        }
        place = symbol - d->selector_count;
        if (place == d->history_size) {
            const uint32_t run = mwi_take_symbol(&r->in, &d->tables[MWI_RUN_CODE]);
            r->selector_run = (run == MWI_LONG_SELECTOR_RUN ? take_run_length(&r->in, 7)
                                                            : run + MWI_SHORTEST_RUN) -
                              1;
            place = 0;
        }
    }
    r->in.damaged |= place >= d->history_size;
    return r->in.damaged ? 0 : mwi_history_use(d->history, place);
}

static void paint_block(const mwi_pixels *pixels, uint32_t left, uint32_t top,
                        const uint8_t *palette, uint32_t selector, bool is_alpha) {
    for (uint32_t y = 0; y < 4 && top + y < pixels->height; y++) {
        for (uint32_t x = 0; x < 4 && left + x < pixels->width; x++) {
            const uint8_t *color = palette + (size_t)3 * mwi_selector_at(selector, 4 * y + x);
            uint8_t *pixel = pixels->rgba[(size_t)(top + y) * pixels->width + left + x];
            if (!is_alpha) {
                memcpy(pixel, color, 3);
            }
            pixel[3] = is_alpha ? color[1] : 255;
        }
    }
}

static bool read_slice(decoder *d, mwi_slice bytes, bool is_alpha, const mwi_pixels *pixels) {
    slice_reader r = {.in = {.bytes = bytes}};
    memset(d->history, 0, sizeof d->history);
    for (uint32_t y = 0; y < mwi_blocks_along(pixels->height); y++) {
        for (uint32_t x = 0; x < mwi_blocks_along(pixels->width); x++) {
            const uint32_t endpoint = take_endpoint(d, &r, x, y);
            const uint32_t selector = take_selector(d, &r);
            if (r.in.damaged) {
                return false;
            }
            paint_block(pixels, 4 * x, 4 * y, (const uint8_t *)d->palettes[endpoint],
                        d->selectors[selector], is_alpha);
        }
    }
    return true;
}

static bool decode(decoder *d, const mwi_basislz *encoded, size_t level, const mwi_pixels *pixels) {
    d->endpoint_count = encoded->endpoint_count;
    d->selector_count = encoded->selector_count;
    const mwi_slice alpha = encoded->levels[level].alpha;
    return d->endpoint_count > 0 && d->endpoint_count <= MOST_ENTRIES && d->selector_count > 0 &&
           d->selector_count <= MOST_ENTRIES && read_endpoints(d, encoded->endpoints) &&
           read_selectors(d, encoded->selectors) && read_tables(d, encoded->tables) &&
           read_slice(d, encoded->levels[level].color, false, pixels) &&
           (alpha.size == 0 || read_slice(d, alpha, true, pixels));
}

const char *mwi_etc1s_decode(mwi_job *job, const mwi_basislz *encoded, size_t level,
                             const mwi_pixels *pixels) {
    decoder *d = mwi_alloc(job, 1, sizeof *d);
    if (d == NULL) {
        return "there is not enough memory for it";
    }
    const char *reason = decode(d, encoded, level, pixels) ? NULL : MWI_IMAGE_DAMAGED;
    mwi_free(job->ctx, d);
    return reason;
}
