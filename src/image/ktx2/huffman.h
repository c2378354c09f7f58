/* BasisLZ's bit streams and canonical Huffman tables, which are Deflate's with larger alphabets. */
#ifndef MWI_IMAGE_KTX2_HUFFMAN_H
#define MWI_IMAGE_KTX2_HUFFMAN_H

#include "base/blob.h"

enum {
    MWI_MOST_SYMBOLS = 16383,
    MWI_LONGEST_CODE = 16,
    MWI_QUICK_CODE_BITS = 10
};

/* The caller makes room for all that it writes. */
typedef struct mwi_bit_writer {
    uint8_t *data;
    size_t size;
    uint32_t pending;
    unsigned pending_bits;
} mwi_bit_writer;

/* At most 16 bits. */
static inline void mwi_put_bits(mwi_bit_writer *out, uint32_t value, unsigned bits) {
    out->pending |= value << out->pending_bits;
    for (out->pending_bits += bits; out->pending_bits >= 8; out->pending_bits -= 8) {
        out->data[out->size++] = (uint8_t)out->pending;
        out->pending >>= 8;
    }
}

typedef struct mwi_huffman_code {
    uint16_t bits[MWI_MOST_SYMBOLS];
    uint8_t lengths[MWI_MOST_SYMBOLS];
} mwi_huffman_code;

typedef struct mwi_huffman_scratch {
    uint64_t leaves[MWI_MOST_SYMBOLS];
    uint64_t nodes[MWI_MOST_SYMBOLS];
    uint16_t parents[2 * MWI_MOST_SYMBOLS];
    mwi_huffman_code length_code;
} mwi_huffman_scratch;

/* Makes the code for symbols with these counts, and writes its table: under 32 bytes, and one for
 * each symbol. */
void mwi_huffman_write(mwi_bit_writer *out, const uint32_t *counts, size_t symbol_count,
                       mwi_huffman_code *code, mwi_huffman_scratch *scratch);

static inline void mwi_put_symbol(mwi_bit_writer *out, const mwi_huffman_code *code,
                                  size_t symbol) {
    mwi_put_bits(out, code->bits[symbol], code->lengths[symbol]);
}

/* Past the end it gives zeros, so callers need only look at `damaged` now and then. */
typedef struct mwi_bit_reader {
    mwi_slice bytes;
    uint64_t position; /* in bits */
    bool damaged;
} mwi_bit_reader;

typedef struct mwi_huffman_table {
    uint16_t per_length[MWI_LONGEST_CODE + 1];
    uint16_t symbols[MWI_MOST_SYMBOLS];       /* in the order of their codes */
    uint32_t quick[1 << MWI_QUICK_CODE_BITS]; /* a short code's length, above its symbol */
} mwi_huffman_table;

/* At most 16 bits. */
uint32_t mwi_take_bits(mwi_bit_reader *in, unsigned bits);

void mwi_huffman_read(mwi_bit_reader *in, mwi_huffman_table *table);
uint32_t mwi_take_symbol(mwi_bit_reader *in, const mwi_huffman_table *table);

#endif
