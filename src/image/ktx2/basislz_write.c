/* Writes codebooks and blocks as BasisLZ. Each part is walked twice: to count its symbols, and to
 * write them. */
#include "base/memory.h"
#include "image/ktx2/basislz.h"

/* With no `out`, it counts. */
typedef struct sink {
    mwi_basislz_counts *counts;
    const mwi_huffman_code *codes;
    mwi_bit_writer *out;
} sink;

typedef struct writer {
    mwi_basislz_counts counts;
    mwi_huffman_code codes[MWI_SLICE_CODES];
    mwi_huffman_scratch scratch;
    mwi_bit_writer out;
    size_t part_start;
} writer;

static void put(const sink *to, size_t code, size_t symbol) {
    if (to->out != NULL) {
        mwi_put_symbol(to->out, &to->codes[code], symbol);
    } else {
        to->counts->symbols[code][symbol]++;
    }
}

static void put_run_length(const sink *to, size_t length, unsigned bits) {
    size_t rest = length - MWI_SHORTEST_RUN;
    for (bool more = to->out != NULL; more;) {
        mwi_put_bits(to->out, (uint32_t)rest & ((1U << bits) - 1), bits);
        rest >>= bits;
        more = rest > 0;
        mwi_put_bits(to->out, more, 1);
    }
}

/* The block above comes first, so that a flat area is one run, even across the left edge. */
static unsigned predict(const mwi_etc1s_slice *slice, size_t x, size_t y) {
    if (x >= slice->width || y >= slice->height) {
        return MWI_PREDICT_UP;
    }
    const size_t at = y * slice->width + x;
    const uint16_t endpoint = slice->blocks[at].endpoint;
    if (y > 0 && slice->blocks[at - slice->width].endpoint == endpoint) {
        return MWI_PREDICT_UP;
    }
    if (x > 0 && slice->blocks[at - 1].endpoint == endpoint) {
        return MWI_PREDICT_LEFT;
    }
    return x > 0 && y > 0 && slice->blocks[at - slice->width - 1].endpoint == endpoint
               ? MWI_PREDICT_DIAGONAL
               : MWI_PREDICT_DELTA;
}

static unsigned predict_group(const mwi_etc1s_slice *slice, size_t x, size_t y) {
    return predict(slice, x, y) | predict(slice, x + 1, y) << 2 | predict(slice, x, y + 1) << 4 |
           predict(slice, x + 1, y + 1) << 6;
}

typedef struct slice_writer {
    const sink *to;
    const mwi_etc1s_image *image;
    const mwi_etc1s_slice *slice;
    unsigned prediction;
    size_t prediction_run;
    size_t selector_run;
    uint16_t history[MWI_HISTORY_SIZE];
    size_t added;
} slice_writer;

static void put_predictions(slice_writer *w, size_t x, size_t y) {
    if (w->prediction_run == 0) {
        const unsigned symbol = predict_group(w->slice, x, y);
        size_t run = 0;
        while (symbol == w->prediction && y < w->slice->height &&
               predict_group(w->slice, x, y) == symbol) {
            run++;
            x = x + 2 < w->slice->width ? x + 2 : 0;
            y += x == 0 ? 2 : 0;
        }
        /* A run's symbol and length outweigh a few of the commonest symbol. */
        const bool is_run = run >= 6;
        put(w->to, MWI_PREDICTION_CODE, is_run ? MWI_PREDICTION_RUN : symbol);
        if (is_run) {
            put_run_length(w->to, run, 4);
        }
        w->prediction = symbol;
        w->prediction_run = is_run ? run : 1;
    }
    w->prediction_run--;
    w->to->counts->predictions[w->prediction]++;
}

static void put_selector(slice_writer *w, size_t at) {
    if (w->selector_run > 0) {
        w->selector_run--;
        return;
    }
    const mwi_etc1s_block *blocks = w->slice->blocks;
    const size_t count = (size_t)w->slice->width * w->slice->height;
    size_t run = 0;
    while (at + run < count && blocks[at + run].selector == w->history[0]) {
        run++;
    }
    if (run >= MWI_SHORTEST_RUN) {
        const size_t symbol = mwi_min(run - MWI_SHORTEST_RUN, MWI_LONG_SELECTOR_RUN);
        put(w->to, MWI_SELECTOR_CODE, w->image->selector_count + MWI_HISTORY_SIZE);
        put(w->to, MWI_RUN_CODE, symbol);
        if (symbol == MWI_LONG_SELECTOR_RUN) {
            put_run_length(w->to, run, 7);
        }
        w->selector_run = run - 1;
        return;
    }
    const size_t place = mwi_history_find(w->history, blocks[at].selector);
    if (place < MWI_HISTORY_SIZE) {
        put(w->to, MWI_SELECTOR_CODE, w->image->selector_count + place);
        mwi_history_use(w->history, place);
    } else {
        put(w->to, MWI_SELECTOR_CODE, blocks[at].selector);
        mwi_history_add(w->history, MWI_HISTORY_SIZE, &w->added, blocks[at].selector);
    }
}

static void put_slice(const sink *to, const mwi_etc1s_image *image, const mwi_etc1s_slice *slice) {
    slice_writer w = {.to = to, .image = image, .slice = slice};
    size_t previous = 0;
    for (size_t y = 0; y < slice->height; y++) {
        for (size_t x = 0; x < slice->width; x++) {
            if (x % 2 == 0 && y % 2 == 0) {
                put_predictions(&w, x, y);
            }
            const size_t endpoint = slice->blocks[y * slice->width + x].endpoint;
            if (predict(slice, x, y) == MWI_PREDICT_DELTA) {
                put(to, MWI_DELTA_CODE,
                    endpoint + (endpoint < previous ? image->endpoint_count : 0) - previous);
            }
            previous = endpoint;
            put_selector(&w, y * slice->width + x);
        }
    }
}

void mwi_basislz_count(const mwi_etc1s_image *image, mwi_basislz_counts *counts) {
    memset(counts, 0, sizeof *counts);
    for (size_t i = 0; i < image->slice_count; i++) {
        put_slice(&(sink){.counts = counts}, image, &image->slices[i]);
    }
}

static void put_endpoints(const sink *to, const mwi_etc1s_image *image, size_t channels) {
    mwi_etc1s_endpoint last = {{16, 16, 16}, 0};
    for (size_t i = 0; i < image->endpoint_count; i++) {
        const mwi_etc1s_endpoint next = image->endpoints[i];
        put(to, 3, (size_t)(next.table - last.table) & 7);
        for (size_t c = 0; c < channels; c++) {
            put(to, mwi_color_code_after(last.color[c]),
                (size_t)(next.color[c] - last.color[c]) & 31);
        }
        last = next;
    }
}

static void put_selector_changes(const sink *to, const mwi_etc1s_image *image) {
    for (size_t i = 1; i < image->selector_count; i++) {
        for (unsigned row = 0; row < 4; row++) {
            put(to, 0, (image->selectors[i] ^ image->selectors[i - 1]) >> (8 * row) & 0xff);
        }
    }
}

static void write_tables(writer *w, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mwi_huffman_write(&w->out, w->counts.symbols[i], MWI_MOST_SYMBOLS, &w->codes[i],
                          &w->scratch);
    }
}

static void write_endpoints(writer *w, const mwi_etc1s_image *image) {
    bool is_grey = true;
    for (size_t i = 0; i < image->endpoint_count; i++) {
        const uint8_t *color = image->endpoints[i].color;
        is_grey = is_grey && color[0] == color[1] && color[1] == color[2];
    }
    memset(&w->counts, 0, sizeof w->counts);
    put_endpoints(&(sink){.counts = &w->counts}, image, is_grey ? 1 : 3);
    write_tables(w, 4);
    mwi_put_bits(&w->out, is_grey, 1);
    put_endpoints(&(sink){&w->counts, w->codes, &w->out}, image, is_grey ? 1 : 3);
}

static void write_raw_selectors(writer *w, const uint32_t *selectors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mwi_put_bits(&w->out, selectors[i] & 0xffff, 16);
        mwi_put_bits(&w->out, selectors[i] >> 16, 16);
    }
}

static void write_selectors(writer *w, const mwi_etc1s_image *image) {
    const mwi_bit_writer start = w->out;
    memset(&w->counts, 0, sizeof w->counts);
    put_selector_changes(&(sink){.counts = &w->counts}, image);
    mwi_put_bits(&w->out, 0, 3);
    write_tables(w, 1);
    write_raw_selectors(w, image->selectors, 1);
    put_selector_changes(&(sink){&w->counts, w->codes, &w->out}, image);
    if (w->out.size - start.size > 4 * image->selector_count) {
        w->out = start;
        mwi_put_bits(&w->out, 4, 3);
        write_raw_selectors(w, image->selectors, image->selector_count);
    }
}

static mwi_slice end_part(writer *w, mwi_blob *blob) {
    mwi_put_bits(&w->out, 0, (8 - w->out.pending_bits) % 8);
    const size_t start = w->part_start;
    w->part_start = w->out.size;
    return (mwi_slice){blob, blob->data + start, w->out.size - start};
}

/* No symbol passes two bytes, and no run takes more than the symbols that it stands for could. */
static size_t most_bytes(const mwi_etc1s_image *image) {
    size_t size = 2048 + 9 * (image->endpoint_count + image->selector_count);
    for (size_t i = 0; i < image->slice_count; i++) {
        size += 8 + (size_t)5 * image->slices[i].width * image->slices[i].height;
    }
    return size;
}

mwi_blob *mwi_basislz_write(mwi_job *job, const mwi_etc1s_image *image, mwi_basislz *encoded) {
    writer *w = mwi_alloc_zeroed(job, 1, sizeof *w);
    mwi_blob *blob = w != NULL ? mwi_blob_create(job, most_bytes(image), 1) : NULL;
    if (blob != NULL) {
        *encoded = (mwi_basislz){.endpoint_count = (uint32_t)image->endpoint_count,
                                 .selector_count = (uint32_t)image->selector_count};
        w->out.data = blob->data;
        write_endpoints(w, image);
        encoded->endpoints = end_part(w, blob);
        write_selectors(w, image);
        encoded->selectors = end_part(w, blob);
        mwi_basislz_count(image, &w->counts);
        write_tables(w, MWI_SLICE_CODES);
        mwi_put_bits(&w->out, MWI_HISTORY_SIZE, 13);
        encoded->tables = end_part(w, blob);
        for (size_t i = 0; i < image->slice_count; i++) {
            const mwi_etc1s_slice *slice = &image->slices[i];
            put_slice(&(sink){&w->counts, w->codes, &w->out}, image, slice);
            *(slice->is_alpha ? &encoded->levels[slice->level].alpha
                              : &encoded->levels[slice->level].color) = end_part(w, blob);
        }
        blob->size = w->out.size;
    }
    mwi_free(job->ctx, w);
    return blob;
}
