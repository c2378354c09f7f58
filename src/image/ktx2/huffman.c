#include "image/ktx2/huffman.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/sort.h"

/* A table is its code lengths, which have a code of their own, with four symbols for runs. */
enum {
    FIRST_RUN_SYMBOL = 17,
    LENGTH_SYMBOLS = 21,
    LONGEST_LENGTH_CODE = 7
};

static const uint8_t length_order[LENGTH_SYMBOLS] = {17, 18, 19, 20, 0,  8, 7,  9, 6,  10, 5,
                                                     11, 4,  12, 3,  13, 2, 14, 1, 15, 16};

/* Short and long runs of zeros, then of the length before. */
static const struct {
    uint8_t least;
    uint8_t bits;
} runs[4] = {{3, 3}, {11, 7}, {3, 2}, {7, 7}};

/* The codes of RFC 1951, 3.2.2, reversed, since a stream starts at each byte's lowest bit. */
static void assign_codes(const uint8_t *lengths, size_t count, uint16_t *codes) {
    uint32_t per_length[MWI_LONGEST_CODE + 1] = {0};
    uint32_t next[MWI_LONGEST_CODE + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        per_length[lengths[i]]++;
    }
    for (size_t length = 1; length < MWI_LONGEST_CODE; length++) {
        next[length + 1] = (next[length] + per_length[length]) << 1;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t code = next[lengths[i]]++;
        uint32_t reversed = 0;
        for (unsigned bit = 0; bit < lengths[i]; bit++) {
            reversed = reversed << 1 | (code >> bit & 1);
        }
        codes[i] = (uint16_t)reversed;
    }
}

/* Huffman's tree over the sorted leaves, with two queues. Deeper leaves count as `limit` deep. */
static void count_depths(mwi_huffman_scratch *s, size_t count, size_t limit, uint32_t *per_length) {
    size_t leaf = 0;
    size_t node = 0;
    for (size_t made = 0; made + 1 < count; made++) {
        s->nodes[made] = 0;
        for (int child = 0; child < 2; child++) {
            const bool is_leaf =
                leaf < count && (node == made || mwi_key_of(s->leaves[leaf]) <= s->nodes[node]);
            s->nodes[made] += is_leaf ? mwi_key_of(s->leaves[leaf]) : s->nodes[node];
            s->parents[is_leaf ? leaf++ : count + node++] = (uint16_t)made;
        }
    }
    uint64_t *depths = s->nodes;
    depths[count - 2] = 0;
    for (size_t i = count - 2; i-- > 0;) {
        depths[i] = depths[s->parents[count + i]] + 1;
    }
    for (size_t i = 0; i < count; i++) {
        per_length[mwi_min((size_t)depths[s->parents[i]] + 1, limit)]++;
    }
}

/* Lengthens the longest codes that can be, until the Kraft sum is one again. */
static void fit_to_limit(uint32_t *per_length, size_t limit) {
    uint32_t sum = 0;
    for (size_t length = 1; length <= limit; length++) {
        sum += per_length[length] << (limit - length);
    }
    for (; sum > 1U << limit; sum--) {
        size_t length = limit - 1;
        while (per_length[length] == 0) {
            length--;
        }
        per_length[length]--;
        per_length[length + 1] += 2;
        per_length[limit]--;
    }
}

/* Transcoders refuse an empty table, so symbol 0 has a code if no other does. */
static void make_code(const uint32_t *counts, size_t symbol_count, size_t limit,
                      mwi_huffman_code *code, mwi_huffman_scratch *s) {
    size_t used = 0;
    s->leaves[0] = 0;
    for (size_t i = 0; i < symbol_count; i++) {
        code->lengths[i] = 0;
        if (counts[i] > 0) {
            s->leaves[used++] = mwi_keyed(counts[i], (uint32_t)i);
        }
    }
    uint32_t per_length[MWI_LONGEST_CODE + 1] = {0, used < 2};
    if (used >= 2) {
        mwi_sort_keyed(s->leaves, s->nodes, used);
        count_depths(s, used, limit, per_length);
        fit_to_limit(per_length, limit);
    }
    size_t leaf = 0;
    for (size_t length = limit; length > 0; length--) {
        for (uint32_t i = 0; i < per_length[length]; i++) {
            code->lengths[(uint32_t)s->leaves[leaf++]] = (uint8_t)length;
        }
    }
    assign_codes(code->lengths, symbol_count, code->bits);
}

/* The symbol for the lengths from `at`, and how many of them it covers. */
static size_t next_length_symbol(const uint8_t *lengths, size_t at, size_t count, size_t *covered) {
    const size_t brief = lengths[at] == 0 ? 0 : 2;
    const size_t most = runs[brief + 1].least + 127U;
    size_t run = 1;
    while (run < most && at + run < count && lengths[at + run] == lengths[at]) {
        run++;
    }
    if (run < runs[brief].least ||
        (lengths[at] > 0 && (at == 0 || lengths[at - 1] != lengths[at]))) {
        *covered = 1;
        return lengths[at];
    }
    *covered = run;
    return FIRST_RUN_SYMBOL + brief + (run >= runs[brief + 1].least);
}

void mwi_huffman_write(mwi_bit_writer *out, const uint32_t *counts, size_t symbol_count,
                       mwi_huffman_code *code, mwi_huffman_scratch *scratch) {
    make_code(counts, symbol_count, MWI_LONGEST_CODE, code, scratch);
    while (code->lengths[symbol_count - 1] == 0) {
        symbol_count--;
    }
    uint32_t length_counts[LENGTH_SYMBOLS] = {0};
    size_t covered = 0;
    for (size_t at = 0; at < symbol_count; at += covered) {
        length_counts[next_length_symbol(code->lengths, at, symbol_count, &covered)]++;
    }
    mwi_huffman_code *length_code = &scratch->length_code;
    make_code(length_counts, LENGTH_SYMBOLS, LONGEST_LENGTH_CODE, length_code, scratch);
    uint32_t stored = LENGTH_SYMBOLS;
    while (stored > 1 && length_code->lengths[length_order[stored - 1]] == 0) {
        stored--;
    }
    mwi_put_bits(out, (uint32_t)symbol_count, 14);
    mwi_put_bits(out, stored, 5);
    for (size_t i = 0; i < stored; i++) {
        mwi_put_bits(out, length_code->lengths[length_order[i]], 3);
    }
    for (size_t at = 0; at < symbol_count; at += covered) {
        const size_t symbol = next_length_symbol(code->lengths, at, symbol_count, &covered);
        mwi_put_symbol(out, length_code, symbol);
        if (symbol >= FIRST_RUN_SYMBOL) {
            const size_t kind = symbol - FIRST_RUN_SYMBOL;
            mwi_put_bits(out, (uint32_t)covered - runs[kind].least, runs[kind].bits);
        }
    }
}

static uint32_t peek(const mwi_bit_reader *in) {
    const uint64_t at = in->position / 8;
    uint32_t word = 0;
    if (at + 4 <= in->bytes.size) {
        word = mwi_load_u32(in->bytes.data + at);
    } else if (at < in->bytes.size) {
        memcpy(&word, in->bytes.data + at, in->bytes.size - (size_t)at);
    }
    return word >> in->position % 8;
}

static void skip(mwi_bit_reader *in, unsigned bits) {
    in->position += bits;
    in->damaged |= in->position > 8 * (uint64_t)in->bytes.size;
}

uint32_t mwi_take_bits(mwi_bit_reader *in, unsigned bits) {
    const uint32_t value = peek(in) & ((1U << bits) - 1);
    skip(in, bits);
    return value;
}

/* False, with a table that has no symbol, if there are more codes than their lengths allow. */
static bool build_table(const uint8_t *lengths, size_t count, mwi_huffman_table *table) {
    memset(table, 0, sizeof *table);
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += lengths[i] > 0 ? 1U << (MWI_LONGEST_CODE - lengths[i]) : 0;
    }
    if (sum > 1U << MWI_LONGEST_CODE) {
        return false;
    }
    uint16_t *codes = table->symbols;
    assign_codes(lengths, count, codes);
    for (uint32_t i = 0; i < count; i++) {
        table->per_length[lengths[i]]++;
        if (lengths[i] > 0 && lengths[i] <= MWI_QUICK_CODE_BITS) {
            for (size_t at = codes[i]; at < MWI_COUNT(table->quick);
                 at += (size_t)1 << lengths[i]) {
                table->quick[at] = (uint32_t)lengths[i] << 16 | i;
            }
        }
    }
    size_t next[MWI_LONGEST_CODE + 1] = {0};
    for (size_t length = 1; length < MWI_LONGEST_CODE; length++) {
        next[length + 1] = next[length] + table->per_length[length];
    }
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] > 0) {
            table->symbols[next[lengths[i]]++] = (uint16_t)i;
        }
    }
    return true;
}

uint32_t mwi_take_symbol(mwi_bit_reader *in, const mwi_huffman_table *table) {
    const uint32_t word = peek(in);
    const uint32_t quick = table->quick[word % MWI_COUNT(table->quick)];
    if (quick != 0) {
        skip(in, quick >> 16);
        return quick & 0xffff;
    }
    uint32_t rank = 0; /* among the codes of this length or more */
    uint32_t shorter = 0;
    for (unsigned length = 1; length <= MWI_LONGEST_CODE; length++) {
        rank = rank << 1 | (word >> (length - 1) & 1);
        if (rank < table->per_length[length]) {
            skip(in, length);
            return table->symbols[shorter + rank];
        }
        rank -= table->per_length[length];
        shorter += table->per_length[length];
    }
    in->damaged = true;
    return 0;
}

void mwi_huffman_read(mwi_bit_reader *in, mwi_huffman_table *table) {
    uint8_t lengths[MWI_MOST_SYMBOLS] = {0};
    const size_t count = mwi_take_bits(in, 14);
    /* basisu ends an empty table after its count. */
    const size_t stored = count > 0 ? mwi_take_bits(in, 5) : 0;
    in->damaged |= stored > LENGTH_SYMBOLS;
    for (size_t i = 0; i < stored && !in->damaged; i++) {
        lengths[length_order[i]] = (uint8_t)mwi_take_bits(in, 3);
    }
    in->damaged |= !build_table(lengths, LENGTH_SYMBOLS, table);
    size_t at = 0;
    while (at < count && !in->damaged) {
        const uint32_t symbol = mwi_take_symbol(in, table);
        if (symbol < FIRST_RUN_SYMBOL) {
            lengths[at++] = (uint8_t)symbol;
            continue;
        }
        const size_t kind = symbol - FIRST_RUN_SYMBOL;
        const size_t run = runs[kind].least + mwi_take_bits(in, runs[kind].bits);
        const uint8_t length = kind >= 2 && at > 0 ? lengths[at - 1] : 0;
        in->damaged |= run > count - at || (kind >= 2 && length == 0);
        memset(lengths + at, length, mwi_min(run, count - at));
        at += run;
    }
    in->damaged |= !build_table(lengths, count, table);
}
