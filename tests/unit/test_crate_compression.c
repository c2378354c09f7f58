/* A crate's LZ4 blocks and coded integers. The command tests have whole files. */
#include "support.h"

#include "formats/usd/crate/cursor.h"

#include <lz4.h>

enum {
    MOST_INTEGERS = 70,
    ROOM = 1024
};

typedef struct packed {
    uint8_t bytes[2 * ROOM];
    size_t size;
} packed;

static void append(packed *to, const void *bytes, size_t size) {
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
}

/* With 0 `blocks` there is one, which has no size before it. */
static packed compress(const packed *plain, uint8_t blocks) {
    packed out = {{blocks}, 1};
    const size_t count = mwi_max(blocks, 1);
    for (size_t i = 0; i < count; i++) {
        const size_t start = plain->size * i / count;
        const size_t end = plain->size * (i + 1) / count;
        char block[ROOM];
        const int32_t size = LZ4_compress_default((const char *)plain->bytes + start, block,
                                                  (int)(end - start), ROOM);
        append(&out, &size, blocks > 0 ? sizeof size : 0);
        append(&out, block, (size_t)size);
    }
    return out;
}

static bool decode(fixture *f, const packed *data, size_t count, size_t size, void *out) {
    const mwi_usd_layer layer = {0};
    const mwi_crate_cursor in = {&f->job, &layer, "an array", 88, 88};
    f->job.error.status = MW_OK;
    return mwi_crate_decode_integers(&in, (mwi_slice){NULL, data->bytes, data->size}, count, size,
                                     out);
}

/* Chooses the codes and differences, and sums them into `expected`. */
static packed random_integers(size_t count, size_t size, uint8_t *expected) {
    const uint64_t commonest = random_bits();
    packed coded = {.size = size + (count + 3) / 4};
    memcpy(coded.bytes, &commonest, size);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t code = random_below(4);
        const size_t bytes = (const size_t[]){0, size / 4, size / 2, size}[code];
        const int64_t difference =
            code == 0 ? (int64_t)commonest : (int64_t)random_bits() >> (64 - 8 * bytes);
        coded.bytes[size + i / 4] |= (uint8_t)(code << 2 * (i % 4));
        append(&coded, &difference, bytes);
        sum += (uint64_t)difference;
        memcpy(expected + i * size, &sum, size);
    }
    return coded;
}

static void integers_are_the_sums_of_their_differences(void **state) {
    for (size_t size = 4; size <= 8; size += 4) {
        for (size_t count = 1; count <= MOST_INTEGERS; count++) {
            uint8_t expected[8 * MOST_INTEGERS];
            const packed coded = random_integers(count, size, expected);
            const packed data = compress(&coded, (uint8_t)random_below(4));
            uint8_t *found = malloc(count * size);
            assert_true(decode(*state, &data, count, size, found));
            assert_memory_equal(found, expected, count * size);
            free(found);
        }
    }
}

/* Each byte of codes stands for the differences 3 (the commonest), 1, 3 and -300. */
static void a_long_array_is_summed_across_its_blocks(void **state) {
    fixture *f = *state;
    const size_t groups = 300001;
    for (size_t size = 4; size <= 8; size += 4) {
        const size_t step = size / 4 + size / 2;
        const size_t coded_size = size + groups * (1 + step);
        uint8_t *coded = calloc(coded_size, 1);
        coded[0] = 3;
        memset(coded + size, 1 << 2 | 2 << 6, groups);
        for (uint8_t *at = coded + size + groups; at < coded + coded_size; at += step) {
            at[0] = 1;
            memcpy(at + size / 4, &(int32_t){-300}, size / 2);
        }
        uint8_t *data = calloc(coded_size, 1);
        const int stored = LZ4_compress_default((char *)coded, (char *)data + 1, (int)coded_size,
                                                (int)coded_size - 1);
        uint8_t *found = malloc(4 * groups * size);
        const mwi_usd_layer layer = {0};
        const mwi_crate_cursor in = {&f->job, &layer, "an array", 88, 88};
        assert_true(mwi_crate_decode_integers(&in, (mwi_slice){NULL, data, (size_t)stored + 1},
                                              4 * groups, size, found));
        size_t wrong = 0;
        for (size_t i = 0; i < 4 * groups; i++) {
            const int64_t sum = -293 * (int64_t)(i / 4) + (const int64_t[]){3, 4, 7, -293}[i % 4];
            wrong += memcmp(found + i * size, &sum, size) != 0;
        }
        assert_int_equal(wrong, 0);
        free(coded);
        free(data);
        free(found);
    }
}

static void integers_that_end_too_soon_are_refused(void **state) {
    fixture *f = *state;
    for (size_t size = 4; size <= 8; size += 4) {
        uint8_t integers[8 * MOST_INTEGERS];
        packed coded = random_integers(MOST_INTEGERS, size, integers);
        while (coded.size-- > 0) {
            const packed data = compress(&coded, 0);
            assert_false(decode(f, &data, MOST_INTEGERS, size, integers));
            assert_contains(f->job.error.message, "byte 88: an array holds fewer than its 70");
        }
    }
}

static void blocks_that_end_too_soon_are_refused(void **state) {
    uint8_t integers[4 * MOST_INTEGERS];
    const packed coded = random_integers(MOST_INTEGERS, 4, integers);
    for (uint8_t blocks = 0; blocks < 3; blocks++) {
        packed data = compress(&coded, blocks);
        while (data.size-- > 0) {
            assert_false(decode(*state, &data, MOST_INTEGERS, 4, integers));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(integers_are_the_sums_of_their_differences),
        TEST(a_long_array_is_summed_across_its_blocks),
        TEST(integers_that_end_too_soon_are_refused),
        TEST(blocks_that_end_too_soon_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
