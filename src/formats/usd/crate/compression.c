/* A crate's two layers of compression: LZ4 blocks, and within them integers coded as differences.
 *
 * Coded integers are the commonest difference, then two bits for each integer, then the other
 * differences. The bits say that it is the commonest, or has a quarter, a half or all of its bytes.
 */
#include "formats/usd/crate/cursor.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/sizes.h"

#if MWI_WITH_LZ4
#include <lz4.h>
#endif

enum {
    BEST_LZ4_RATIO = 255,
    CODES_PER_BYTE = 4,
    OVERREAD = 32 /* the most that the integers of one byte of codes can read */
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

typedef struct integer_reader {
    const uint8_t *next; /* difference */
    uint64_t sum;

    /* By code. A mesh's codes are too irregular for branches. */
    uint64_t masks[4];
    uint64_t signs[4];
    uint64_t addends[4];
    size_t sizes[4];
} integer_reader;

static integer_reader begin_integers(const uint8_t *coded, size_t code_bytes, size_t size) {
    integer_reader reader = {.next = coded + size + code_bytes};
    memcpy(&reader.addends[0], coded, size);
    for (unsigned code = 1; code < 4; code++) {
        reader.sizes[code] = size >> (3 - code);
        reader.signs[code] = UINT64_C(1) << (8 * reader.sizes[code] - 1);
        reader.masks[code] = 2 * reader.signs[code] - 1;
        reader.addends[code] = 0 - reader.signs[code];
    }
    return reader;
}

static inline void read_integers(integer_reader *reader, unsigned codes, size_t count, size_t size,
                                 uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        const unsigned code = codes >> 2 * i & 3;
        const uint64_t bits = mwi_load_u64(reader->next) & reader->masks[code];
        reader->sum += (bits ^ reader->signs[code]) + reader->addends[code];
        reader->next += reader->sizes[code];
        memcpy(out + i * size, &reader->sum, size);
    }
}

/* False if the coded bytes end too soon. OVERREAD more follow them. */
static inline bool sum_differences(const uint8_t *coded, size_t coded_size, size_t count,
                                   size_t size, uint8_t *restrict out) {
    const size_t whole = count / CODES_PER_BYTE;
    const size_t rest = count % CODES_PER_BYTE;
    if (coded_size < size + whole + (rest > 0)) {
        return false;
    }
    const uint8_t *codes = coded + size;
    const uint8_t *end = coded + coded_size;
    integer_reader reader = begin_integers(coded, whole + (rest > 0), size);
    for (size_t i = 0; i < whole && reader.next <= end; i++) {
        read_integers(&reader, codes[i], CODES_PER_BYTE, size, out + i * CODES_PER_BYTE * size);
    }
    if (reader.next <= end) {
        read_integers(&reader, codes[whole], rest, size, out + (count - rest) * size);
    }
    return reader.next <= end;
}

bool mwi_crate_decode_integers(const mwi_crate_cursor *in, mwi_slice data, size_t count,
                               size_t size, void *out) {
    if (count == 0) {
        return mwi_ok(in->job);
    }
    const uint64_t longest = ((uint64_t)count + 1) * size + count / CODES_PER_BYTE + 1;
    const size_t room = mwi_to_size(mwi_min64(longest, (uint64_t)data.size * BEST_LZ4_RATIO));
    uint8_t *coded = mwi_alloc(in->job, room + OVERREAD, 1);
    size_t coded_size = 0;
    if (coded != NULL && decompress(in, data, (char *)coded, room, &coded_size)) {
        memset(coded + coded_size, 0, OVERREAD);
        const bool whole = size == 4 ? sum_differences(coded, coded_size, count, 4, out)
                                     : sum_differences(coded, coded_size, count, 8, out);
        if (!whole) {
            mwi_crate_set_error(in, MW_ERROR_MALFORMED, "%s holds fewer than its %zu integers",
                                in->what, count);
        }
    }
    mwi_free(in->job->ctx, coded);
    return mwi_ok(in->job);
}
