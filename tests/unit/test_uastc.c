#include "support.h"

#include "image/ktx2/codecs.h"

#include <zstd.h>

enum {
    BLOCK = MWI_UASTC_BLOCK_BYTES
};

typedef struct image {
    mwi_basis_source source;
    size_t size;
    uint8_t *blocks;
} image;

static image create(uint32_t width, uint32_t height) {
    image m = {.source = {.levels = {{width, height, calloc((size_t)width * height, 4)}},
                          .level_count = 1},
               .size = (size_t)mwi_blocks_along(width) * mwi_blocks_along(height) * BLOCK};
    m.blocks = malloc(m.size);
    return m;
}

static void destroy(image *m) {
    free(m->source.levels[0].rgba);
    free(m->blocks);
}

static void encode(fixture *f, image *m, unsigned quality) {
    m->source.quality = quality;
    assert_true(mwi_uastc_encode(&f->job, &m->source, 0, m->blocks));
}

/* The mean squared error of the channels from `first` on. */
static double error_of(const image *m, size_t first) {
    const mwi_pixels *pixels = &m->source.levels[0];
    double sum = 0;
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        const size_t x = i % pixels->width;
        const size_t y = i / pixels->width;
        uint8_t out[16][4];
        assert_true(mwi_uastc_decode_block(
            m->blocks + (y / 4 * mwi_blocks_along(pixels->width) + x / 4) * BLOCK, out));
        for (size_t c = first; c < 4; c++) {
            sum += pow(out[y % 4 * 4 + x % 4][c] - pixels->rgba[i][c], 2);
        }
    }
    return sum / (double)(mwi_pixel_count(pixels) * (4 - first));
}

static size_t compressed_size(const image *m) {
    void *frame = malloc(ZSTD_compressBound(m->size));
    const size_t size = ZSTD_compress(frame, ZSTD_compressBound(m->size), m->blocks, m->size, 16);
    free(frame);
    return size;
}

/* Waves and grain, in the first `rows`. Below them the rows repeat. */
static void paint(image *m, size_t rows, bool has_alpha) {
    const mwi_pixels *pixels = &m->source.levels[0];
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        const size_t y = i / pixels->width;
        if (y >= rows) {
            memcpy(pixels->rgba[i], pixels->rgba[i - rows * pixels->width], 4);
            continue;
        }
        const double shade = 40 * sin((double)(i % pixels->width) / 5) + random_between(0, 12);
        for (size_t c = 0; c < 4; c++) {
            const double value = 120 + shade + 30 * sin((double)y / (double)(4 + 3 * c));
            pixels->rgba[i][c] = c < 3 || has_alpha ? (uint8_t)value : 255;
        }
    }
}

/* A letter for each texel, which chooses its colour. */
static double block_error(fixture *f, const char *letters, const uint8_t colors[][4]) {
    image m = create(4, 4);
    for (size_t i = 0; i < 16; i++) {
        memcpy(m.source.levels[0].rgba[i], colors[letters[i] - 'a'], 4);
    }
    encode(f, &m, 100);
    const double error = error_of(&m, 0);
    destroy(&m);
    return error;
}

/* Each of these needs another family of modes. */
static void blocks_that_a_mode_can_hold_are_exact(void **state) {
    static const uint8_t colors[][4] = {{255, 0, 0, 255},   {0, 255, 0, 255},  {0, 0, 255, 255},
                                        {255, 255, 0, 255}, {0, 0, 0, 255},    {255, 255, 255, 255},
                                        {255, 0, 0, 0},     {0, 255, 0, 0},    {13, 77, 201, 99},
                                        {190, 31, 6, 3},    {37, 37, 37, 255}, {201, 201, 201, 8},
                                        {90, 90, 90, 17},   {3, 3, 3, 140}};
    static const char *const blocks[] = {
        "iiiiiiiiiiiiiiii", /* solid */
        "abbabaaabbababba", /* one line */
        "ijjijiiijjijijji", /* with alpha */
        "abdeedbabadeedab", /* red and green apart */
        "abghhgbabaghhgab", /* alpha apart */
        "abcfbafcabfcbacf", /* two subsets */
        "ghcfhgfcghfchgcf", /* with alpha */
        "abbaabbacffcdede", /* three subsets */
        "klmnlknmklnmlkmn", /* two subsets of grey */
    };
    for (size_t k = 0; k < MWI_COUNT(blocks); k++) {
        if (block_error(*state, blocks[k], colors) > 0) {
            fail_msg("%s is not exact", blocks[k]);
        }
    }
}

static void quality_trades_size_against_error(void **state) {
    static const unsigned qualities[] = {1, 50, 80, 100};
    image m = create(64, 64);
    paint(&m, 64, false);
    size_t size = 0;
    double error = INFINITY;
    for (size_t k = 0; k < MWI_COUNT(qualities); k++) {
        encode(*state, &m, qualities[k]);
        assert_true(compressed_size(&m) > size);
        assert_true(error_of(&m, 0) < error);
        size = compressed_size(&m);
        error = error_of(&m, 0);
        /* Smoothing the grain away would leave its variance of 12, in three channels of four. */
        assert_true(qualities[k] < 80 || error < 9);
    }
    destroy(&m);
}

static void opaque_and_clear_blocks_stay_so(void **state) {
    image m = create(64, 16);
    paint(&m, 16, false);
    for (size_t i = 0; i < (size_t)64 * 16; i++) {
        static const uint8_t alphas[] = {254, 255, 1, 0};
        m.source.levels[0].rgba[i][3] = alphas[i / 4 % 4];
    }
    encode(*state, &m, 1);
    for (size_t block = 1; block < m.size / BLOCK; block += 2) {
        uint8_t out[16][4];
        assert_true(mwi_uastc_decode_block(m.blocks + block * BLOCK, out));
        for (size_t i = 0; i < 16; i++) {
            assert_int_equal(out[i][3], block % 4 == 1 ? 255 : 0);
        }
    }
    destroy(&m);
}

static void any_size_is_encoded(void **state) {
    static const uint32_t sizes[][2] = {{1, 1}, {2, 1}, {1, 9}, {7, 5}};
    for (size_t k = 0; k < MWI_COUNT(sizes); k++) {
        image m = create(sizes[k][0], sizes[k][1]);
        paint(&m, 9, true);
        encode(*state, &m, 80);
        assert_true(error_of(&m, 0) < 9);
        destroy(&m);
    }
}

/* There are two bands. The second has new blocks, and repeats of the first's. */
static void threads_and_vectors_do_not_change_the_bytes(void **state) {
    fixture *f = *state;
    image m = create(64, 1056);
    paint(&m, 16, true);
    for (size_t i = (size_t)64 * 1040; i < (size_t)64 * 1056; i++) {
        m.source.levels[0].rgba[i][1] = (uint8_t)random_below(256);
        m.source.levels[0].rgba[i][3] = 255;
    }
    uint8_t *first = malloc(m.size);
    for (size_t turn = 0; turn < 2; turn++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = turn == 0 ? 1 : 3;
        opts.simd = turn == 1;
        fixture_restart(f, &opts);
        encode(f, &m, 60);
        if (turn == 0) {
            memcpy(first, m.blocks, m.size);
        }
    }
    assert_memory_equal(first, m.blocks, m.size);
    assert_true(error_of(&m, 3) < 9);
    assert_true(compressed_size(&m) < m.size / 20);
    free(first);
    destroy(&m);
}

static bool refuse(void *user, const char *stage, double done) {
    (void)user;
    (void)stage;
    (void)done;
    return false;
}

static void encoding_can_be_cancelled(void **state) {
    fixture *f = *state;
    mw_context_opts opts = fixture_options(f);
    opts.on_progress = refuse;
    fixture_restart(f, &opts);
    image m = create(8, 8);
    m.source.stage = "encoding";
    assert_false(mwi_uastc_encode(&f->job, &m.source, 0, m.blocks));
    assert_int_equal(f->job.error.status, MW_ERROR_CANCELLED);
    destroy(&m);
}

/* The reserved mode, and the first pattern that modes 2, 3 and 7 lack, which starts at bit 20. */
static void invalid_blocks_are_refused(void **state) {
    (void)state;
    static const uint32_t starts[] = {0x45, 0x1D | 30 << 20, 0x03 | 11 << 20, 0x07 | 19 << 20};
    for (size_t k = 0; k < MWI_COUNT(starts); k++) {
        uint32_t block[4] = {starts[k]};
        uint8_t out[16][4];
        assert_false(mwi_uastc_decode_block((const uint8_t *)block, out));
        block[0] -= 1U << 20;
        assert_int_equal(mwi_uastc_decode_block((const uint8_t *)block, out), k > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(blocks_that_a_mode_can_hold_are_exact),
        TEST(quality_trades_size_against_error),
        TEST(opaque_and_clear_blocks_stay_so),
        TEST(any_size_is_encoded),
        TEST(threads_and_vectors_do_not_change_the_bytes),
        TEST(encoding_can_be_cancelled),
        TEST(invalid_blocks_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
