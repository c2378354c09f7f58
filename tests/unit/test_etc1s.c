#include "support.h"

#include "image/ktx2/basislz.h"

typedef void painter(uint32_t x, uint32_t y, uint8_t *rgba);

static mwi_basis_source paint(fixture *f, uint32_t width, uint32_t height, painter *color_at) {
    mwi_basis_source source = {.level_count = 1, .quality = 80, .is_color = true};
    assert_true(mwi_pixels_create(&f->job, source.levels, width, height));
    for (uint32_t i = 0; i < width * height; i++) {
        source.levels[0].rgba[i][3] = 255;
        color_at(i % width, i / width, source.levels[0].rgba[i]);
    }
    source.has_alpha = mwi_pixels_have_alpha(source.levels);
    return source;
}

static mwi_pixels round_trip(fixture *f, const mwi_basis_source *source, size_t *size) {
    mwi_basislz encoded;
    mwi_blob *blob = mwi_etc1s_encode(&f->job, source, &encoded);
    assert_non_null(blob);
    mwi_pixels pixels;
    assert_true(
        mwi_pixels_create(&f->job, &pixels, source->levels[0].width, source->levels[0].height));
    assert_null(mwi_etc1s_decode(&f->job, &encoded, 0, &pixels));
    *size = blob->size;
    mwi_blob_release(blob);
    return pixels;
}

/* The greatest error in a channel. Frees the source. */
static int worst_error(fixture *f, mwi_basis_source source, size_t channel, size_t *size) {
    const mwi_pixels pixels = round_trip(f, &source, size);
    int worst = 0;
    for (size_t i = 0; i < mwi_pixel_count(&pixels); i++) {
        const int error = abs(pixels.rgba[i][channel] - source.levels[0].rgba[i][channel]);
        worst = error > worst ? error : worst;
    }
    mwi_free(f->ctx, pixels.rgba);
    mwi_free(f->ctx, source.levels[0].rgba);
    return worst;
}

static void swatches(uint32_t x, uint32_t y, uint8_t *rgba) {
    const uint32_t swatch = x / 8 + y / 8 * 8;
    rgba[0] = (uint8_t)(swatch * 37);
    rgba[1] = (uint8_t)(swatch * 101);
    rgba[2] = (uint8_t)(swatch * 59);
}

static void ramp(uint32_t x, uint32_t y, uint8_t *rgba) {
    memset(rgba, (int)(x + y / 4) / 2, 3);
}

static void white(uint32_t x, uint32_t y, uint8_t *rgba) {
    (void)x;
    (void)y;
    memset(rgba, 255, 3);
}

static void grain(uint32_t x, uint32_t y, uint8_t *rgba) {
    const double wave = 40 * sin(x / 3.0) * cos(y / 5.0) + random_below(20);
    rgba[0] = (uint8_t)(100 + wave + x);
    rgba[1] = (uint8_t)(90 + wave);
    rgba[2] = (uint8_t)(50 + wave + y);
}

static void disc(uint32_t x, uint32_t y, uint8_t *rgba) {
    grain(x, y, rgba);
    rgba[3] = hypot(x - 30.0, y - 33.0) < 25 ? 255 : 0;
}

/* Base colours are 8.2 apart, and selectors shift all channels together. */
static void flat_colors_are_within_a_step(void **state) {
    size_t size = 0;
    for (size_t channel = 0; channel < 3; channel++) {
        assert_in_range(worst_error(*state, paint(*state, 64, 64, swatches), channel, &size), 0, 8);
    }
}

/* Without runs, its 4,096 blocks would take 640 bytes. */
static void white_is_exact_at_any_size_and_tiny(void **state) {
    const uint32_t sides[][2] = {{1, 1}, {2, 9}, {13, 3}, {256, 256}};
    for (size_t i = 0; i < MWI_COUNT(sides); i++) {
        size_t size = 0;
        assert_int_equal(
            worst_error(*state, paint(*state, sides[i][0], sides[i][1], white), 0, &size), 0);
        assert_in_range(size, 1, 150);
    }
}

/* The finest table's inner levels are 4 apart. */
static void a_grey_ramp_stays_grey_and_smooth(void **state) {
    fixture *f = *state;
    const mwi_basis_source source = paint(f, 500, 32, ramp);
    size_t size = 0;
    const mwi_pixels pixels = round_trip(f, &source, &size);
    assert_true(mwi_pixels_are_grey(&pixels, 0));
    mwi_free(f->ctx, pixels.rgba);
    assert_in_range(worst_error(f, source, 1, &size), 0, 3);
}

static void cut_out_alpha_keeps_its_shape(void **state) {
    fixture *f = *state;
    const mwi_basis_source source = paint(f, 64, 64, disc);
    size_t size = 0;
    const mwi_pixels pixels = round_trip(f, &source, &size);
    for (size_t i = 0; i < mwi_pixel_count(&pixels); i++) {
        const size_t row = i / 64;
        const bool is_at_edge = fabs(hypot((double)(i % 64) - 30, (double)row - 33) - 25) < 4.3;
        assert_in_range(abs(pixels.rgba[i][3] - source.levels[0].rgba[i][3]), 0,
                        is_at_edge ? 127 : 0);
    }
    mwi_free(f->ctx, pixels.rgba);
    mwi_free(f->ctx, source.levels[0].rgba);
}

static void quality_trades_size_for_error(void **state) {
    fixture *f = *state;
    mwi_basis_source source = paint(f, 64, 64, grain);
    const unsigned qualities[] = {1, 30, 60, 80, 100};
    size_t last_size = 0;
    double last_error = 255;
    for (size_t i = 0; i < MWI_COUNT(qualities); i++) {
        source.quality = qualities[i];
        size_t size = 0;
        const mwi_pixels pixels = round_trip(f, &source, &size);
        const double error = mwi_pixels_channel_error(&pixels, source.levels, 1);
        assert_true(size > last_size && error < last_error);
        last_size = size;
        last_error = error;
        mwi_free(f->ctx, pixels.rgba);
    }
    mwi_free(f->ctx, source.levels[0].rgba);
}

static bool cancel(void *user, const char *stage, double share) {
    (void)user;
    (void)stage;
    return share < 0.5;
}

static void it_can_be_cancelled(void **state) {
    fixture *f = *state;
    mw_context_opts opts = fixture_options(f);
    opts.on_progress = cancel;
    fixture_restart(f, &opts);
    mwi_basis_source source = paint(f, 16, 16, grain);
    source.stage = "encoding";
    assert_null(mwi_etc1s_encode(&f->job, &source, &(mwi_basislz){0}));
    assert_int_equal(f->job.error.status, MW_ERROR_CANCELLED);
    mwi_free(f->ctx, source.levels[0].rgba);
}

/* Fibonacci counts make the deepest tree: 29 levels here, where 16 are allowed. */
static void huffman_codes_are_limited_and_complete(void **state) {
    fixture *f = *state;
    struct {
        mwi_huffman_code code;
        mwi_huffman_scratch scratch;
        mwi_huffman_table table;
        uint32_t counts[300];
        uint8_t bytes[1024];
    } *h = mwi_alloc_zeroed(&f->job, 1, sizeof *h);
    for (size_t i = 0; i < 300; i += 10) {
        h->counts[i] = i < 20 ? 1 : h->counts[i - 10] + h->counts[i - 20];
    }
    mwi_bit_writer out = {.data = h->bytes};
    mwi_huffman_write(&out, h->counts, 300, &h->code, &h->scratch);
    uint32_t kraft_sum = 0;
    for (size_t i = 0; i < 300; i += 10) {
        assert_in_range(h->code.lengths[i], 1, 16);
        kraft_sum += 0x10000U >> h->code.lengths[i];
        mwi_put_symbol(&out, &h->code, i);
    }
    assert_int_equal(kraft_sum, 0x10000);
    mwi_put_bits(&out, 0, 7);
    mwi_bit_reader in = {.bytes = {NULL, h->bytes, out.size}};
    mwi_huffman_read(&in, &h->table);
    for (size_t i = 0; i < 300; i += 10) {
        assert_int_equal(mwi_take_symbol(&in, &h->table), i);
    }
    assert_false(in.damaged);
    mwi_free(f->ctx, h);
}

static void each_part_cut_short_is_refused(void **state) {
    fixture *f = *state;
    const mwi_basis_source source = paint(f, 32, 32, disc);
    mwi_basislz z;
    mwi_blob *blob = mwi_etc1s_encode(&f->job, &source, &z);
    mwi_slice *parts[] = {&z.endpoints, &z.selectors, &z.tables, &z.levels[0].color,
                          &z.levels[0].alpha};
    for (size_t i = 0; i < MWI_COUNT(parts); i++) {
        parts[i]->size--;
        assert_contains(mwi_etc1s_decode(&f->job, &z, 0, source.levels), "damaged");
        parts[i]->size++;
    }
    assert_null(mwi_etc1s_decode(&f->job, &z, 0, source.levels));
    mwi_blob_release(blob);
    mwi_free(f->ctx, source.levels[0].rgba);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(flat_colors_are_within_a_step),          TEST(white_is_exact_at_any_size_and_tiny),
        TEST(a_grey_ramp_stays_grey_and_smooth),      TEST(cut_out_alpha_keeps_its_shape),
        TEST(quality_trades_size_for_error),          TEST(it_can_be_cancelled),
        TEST(huffman_codes_are_limited_and_complete), TEST(each_part_cut_short_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
