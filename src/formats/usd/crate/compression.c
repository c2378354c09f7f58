/* A crate's two layers of compression: LZ4 blocks, and within them integers coded as differences.
 *
 * Coded integers are the commonest difference, then two bits for each integer, then the other
 * differences. The bits say that it is the commonest, or has a quarter, a half or all of its bytes.
 */
#include "formats/usd/crate/cursor.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"

#if MWI_WITH_LZ4
#include <lz4.h>
#endif

enum {
    BEST_LZ4_RATIO = 255,
    CODES_PER_BYTE = 4,
    CODES_PER_WORD = 32,
    BLOCK_INTEGERS = 1 << 19, /* a huge page of them, so that threads do not fault the same one */
    OVERREAD = 8              /* codes and differences are loaded as whole words */
};

/* ---- LZ4 ---- */

mwi_slice mwi_crate_take_compressed(mwi_crate_cursor *in, uint64_t size) {
    const size_t stored = mwi_crate_count(in, 1);
    const uint8_t *bytes = mwi_crate_take(in, stored, 1);
    if (size > (uint64_t)stored * BEST_LZ4_RATIO) {
        mwi_crate_set_error(in, MW_ERROR_MALFORMED,
                            "%s claims more than its %zu compressed bytes can hold", in->what,
                            stored);
    }
    return mwi_ok(in->job) ? (mwi_slice){in->layer->bytes.blob, bytes, stored} : (mwi_slice){0};
}

/* Adds what the block holds to the `*size` bytes at `out`. */
static bool decompress_block(const mwi_crate_cursor *in, mwi_slice block, char *out, size_t room,
                             size_t *size) {
#if MWI_WITH_LZ4
    const int most = (int)mwi_min(room - *size, LZ4_MAX_INPUT_SIZE);
    const int stored = (int)mwi_min(block.size, INT32_MAX);
    const int written = LZ4_decompress_safe((const char *)block.data, out + *size, stored, most);
    if (written < 0) {
        return mwi_crate_malformed(in, "%s has a damaged LZ4 block", in->what);
    }
    *size += (size_t)written;
    return true;
#else
    (void)block;
    (void)out;
    (void)room;
    (void)size;
    mwi_crate_set_error(in, MW_ERROR_UNSUPPORTED,
                        "%s is compressed, and this build has no LZ4: use a .usda file", in->what);
    return false;
#endif
}

/* The first byte counts the blocks, each of which follows its size. 0 is one block with no size. */
static bool decompress(const mwi_crate_cursor *in, mwi_slice data, char *out, size_t room,
                       size_t *size) {
    *size = 0;
    if (data.size == 0) {
        return mwi_ok(in->job);
    }
    if (data.data[0] == 0) {
        return decompress_block(in, mwi_subslice(data, 1, data.size - 1), out, room, size);
    }
    size_t at = 1;
    for (unsigned i = 0; i < data.data[0]; i++) {
        if (data.size - at < 4 || mwi_load_u32(data.data + at) > data.size - at - 4) {
            return mwi_crate_malformed(in, "%s ends within an LZ4 block", in->what);
        }
        const mwi_slice block = mwi_subslice(data, at + 4, mwi_load_u32(data.data + at));
        if (!decompress_block(in, block, out, room, size)) {
            return false;
        }
        at += 4 + block.size;
    }
    return true;
}

bool mwi_crate_decompress(const mwi_crate_cursor *in, mwi_slice data, void *out, size_t size) {
    size_t written = 0;
    return decompress(in, data, out, size, &written) &&
           (written == size || mwi_crate_malformed(in, "%s should expand to %zu bytes, not %zu",
                                                   in->what, size, written));
}

/* ---- Coded integers ---- */

mwi_slice mwi_crate_take_integers(mwi_crate_cursor *in, uint64_t count) {
    return mwi_crate_take_compressed(in, count / CODES_PER_BYTE);
}

/* A run of integers that a thread decodes as if the one before it were 0. */
typedef struct integer_block {
    const uint8_t *differences;
    uint64_t sum; /* of its differences, and later of all those before it */
} integer_block;

typedef struct integer_decoder {
    const uint8_t *codes;
    size_t count;
    size_t size;
    uint8_t *out;
    integer_block *blocks;

    /* By code. A mesh's codes are too irregular for branches. */
    uint64_t masks[4];
    uint64_t signs[4];
    uint64_t addends[4];
    size_t sizes[4];
} integer_decoder;

static void fill_tables(integer_decoder *work, const uint8_t *commonest) {
    memcpy(&work->addends[0], commonest, work->size);
    for (unsigned code = 1; code < 4; code++) {
        work->sizes[code] = work->size >> (3 - code);
        work->signs[code] = UINT64_C(1) << (8 * work->sizes[code] - 1);
        work->masks[code] = 2 * work->signs[code] - 1;
        work->addends[code] = 0 - work->signs[code];
    }
}

/* The bytes that the differences of these integers take. `begin` starts a byte of codes. */
static size_t measure_differences(const integer_decoder *work, size_t begin, size_t end) {
    const uint64_t low_bits = UINT64_C(0x5555555555555555);
    size_t quarters = 0;
    for (size_t i = begin; i < end; i += CODES_PER_WORD) {
        uint64_t codes = mwi_load_u64(work->codes + i / CODES_PER_BYTE);
        if (end - i < CODES_PER_WORD) {
            codes &= (UINT64_C(1) << 2 * (end - i)) - 1;
        }
        const uint64_t low = codes & low_bits;
        const uint64_t high = codes >> 1 & low_bits;
        quarters += (size_t)(__builtin_popcountll(low) + 2 * __builtin_popcountll(high) +
                             __builtin_popcountll(low & high));
    }
    return quarters * (work->size / 4);
}

static inline void sum_group(const integer_decoder *work, integer_block *block, size_t first,
                             size_t count, size_t size) {
    const unsigned codes = work->codes[first / CODES_PER_BYTE];
    for (size_t i = 0; i < count; i++) {
        const unsigned code = codes >> 2 * i & 3;
        const uint64_t bits = mwi_load_u64(block->differences) & work->masks[code];
        block->sum += (bits ^ work->signs[code]) + work->addends[code];
        block->differences += work->sizes[code];
        memcpy(work->out + (first + i) * size, &block->sum, size);
    }
}

static inline void sum_block(const integer_decoder *shared, size_t begin, size_t end, size_t size) {
    const integer_decoder work = *shared; /* copies, which no store can alias */
    integer_block block = work.blocks[begin / BLOCK_INTEGERS];
    size_t i = begin;
    for (; i + CODES_PER_BYTE <= end; i += CODES_PER_BYTE) {
        sum_group(&work, &block, i, CODES_PER_BYTE, size);
    }
    sum_group(&work, &block, i, end - i, size);
    work.blocks[begin / BLOCK_INTEGERS] = block;
}

static void sum_blocks(void *data, size_t first, size_t last) {
    const integer_decoder *work = data;
    for (size_t begin = first * BLOCK_INTEGERS; first < last; first++, begin += BLOCK_INTEGERS) {
        const size_t end = mwi_min(begin + BLOCK_INTEGERS, work->count);
        if (work->size == 4) {
            sum_block(work, begin, end, 4);
        } else {
            sum_block(work, begin, end, 8);
        }
    }
}

static void offset_blocks(void *data, size_t first, size_t last) {
    const integer_decoder *work = data;
    for (size_t block = mwi_max(first, 1); block < last; block++) {
        const uint64_t offset = work->blocks[block].sum;
        const size_t end = mwi_min((block + 1) * BLOCK_INTEGERS, work->count);
        uint32_t *narrow = (uint32_t *)(void *)work->out;
        uint64_t *wide = (uint64_t *)(void *)work->out;
        if (work->size == 4) {
            for (size_t i = block * BLOCK_INTEGERS; i < end; i++) {
                narrow[i] += (uint32_t)offset;
            }
        } else {
            for (size_t i = block * BLOCK_INTEGERS; i < end; i++) {
                wide[i] += offset;
            }
        }
    }
}

/* False if the coded bytes end too soon. OVERREAD more follow them. */
static bool sum_differences(const mw_context *ctx, integer_decoder *work, const uint8_t *coded,
                            size_t coded_size) {
    const size_t block_count = (work->count + BLOCK_INTEGERS - 1) / BLOCK_INTEGERS;
    size_t at = work->size + (work->count + CODES_PER_BYTE - 1) / CODES_PER_BYTE;
    work->codes = coded + work->size;
    for (size_t i = 0; i < block_count && at <= coded_size; i++) {
        work->blocks[i] = (integer_block){coded + at, 0};
        at += measure_differences(work, i * BLOCK_INTEGERS,
                                  mwi_min((i + 1) * BLOCK_INTEGERS, work->count));
    }
    if (at > coded_size) {
        return false;
    }
    fill_tables(work, coded);
    mwi_parallel_for(ctx, block_count, 1, sum_blocks, work);
    uint64_t total = 0;
    for (size_t i = 0; i < block_count; i++) {
        total += work->blocks[i].sum;
        work->blocks[i].sum = total - work->blocks[i].sum;
    }
    mwi_parallel_for(ctx, block_count, 1, offset_blocks, work);
    return true;
}

bool mwi_crate_decode_integers(const mwi_crate_cursor *in, mwi_slice data, size_t count,
                               size_t size, void *out) {
    if (count == 0) {
        return mwi_ok(in->job);
    }
    const uint64_t longest = ((uint64_t)count + 1) * size + count / CODES_PER_BYTE + 1;
    const size_t room = mwi_to_size(mwi_min64(longest, (uint64_t)data.size * BEST_LZ4_RATIO));
    uint8_t *coded = mwi_alloc(in->job, room + OVERREAD, 1);
    integer_decoder work = {.count = count, .size = size, .out = out};
    work.blocks = mwi_alloc(in->job, count / BLOCK_INTEGERS + 1, sizeof *work.blocks);
    size_t coded_size = 0;
    if (coded != NULL && work.blocks != NULL &&
        decompress(in, data, (char *)coded, room, &coded_size)) {
        memset(coded + coded_size, 0, OVERREAD);
        if (!sum_differences(in->job->ctx, &work, coded, coded_size)) {
            mwi_crate_set_error(in, MW_ERROR_MALFORMED, "%s holds fewer than its %zu integers",
                                in->what, count);
        }
    }
    mwi_free(in->job->ctx, work.blocks);
    mwi_free(in->job->ctx, coded);
    return mwi_ok(in->job);
}
