#include "support.h"

#include "image/encode.h"
#include "image/resize.h"
#include "math/vec3.h"

static const uint8_t black[4] = {0, 0, 0, 255};
static const uint8_t white[4] = {255, 255, 255, 255};

static mwi_pixels make_checker(fixture *f, uint32_t width, uint32_t height, const uint8_t *even,
                               const uint8_t *odd) {
    mwi_pixels pixels;
    assert_true(mwi_pixels_create(&f->job, &pixels, width, height));
    for (size_t i = 0; i < mwi_pixel_count(&pixels); i++) {
        memcpy(pixels.rgba[i], (i % width + i / width) % 2 == 0 ? even : odd, 4);
    }
    return pixels;
}

static mwi_pixels make_noise(fixture *f, uint32_t width, uint32_t height) {
    const mwi_pixels pixels = make_checker(f, width, height, black, black);
    for (size_t i = 0; i < 4 * mwi_pixel_count(&pixels); i++) {
        pixels.rgba[i / 4][i % 4] = (uint8_t)random_bits();
    }
    return pixels;
}

/* Frees the source. */
static mwi_pixels resize(fixture *f, mwi_pixels source, mwi_resizing how) {
    mwi_pixels resized;
    assert_true(mwi_pixels_resize(&f->job, &source, &how, &resized));
    mwi_free(f->ctx, source.rgba);
    return resized;
}

/* Frees the pixels. */
static void check_all_are(fixture *f, mwi_pixels pixels, const uint8_t *color) {
    for (size_t i = 0; i < mwi_pixel_count(&pixels); i++) {
        assert_memory_equal(pixels.rgba[i], color, 4);
    }
    mwi_free(f->ctx, pixels.rgba);
}

static void check_halved(fixture *f, mwi_pixel_meaning meaning, const uint8_t *even,
                         const uint8_t *odd, const uint8_t *expected) {
    for (int crisp = 0; crisp < 2; crisp++) {
        const mwi_resizing how = {6, 35, meaning, {MWI_EDGE_REPEAT, MWI_EDGE_REPEAT}, crisp};
        check_all_are(f, resize(f, make_checker(f, 12, 70, even, odd), how), expected);
    }
}

/* Half the light is 1.055 * 0.5^(1 / 2.4) - 0.055 = 187.52 / 255 in sRGB. */
static void colour_is_averaged_as_light_and_data_as_numbers(void **state) {
    check_halved(*state, MWI_PIXELS_COLOR, black, white, (uint8_t[]){188, 188, 188, 255});
    check_halved(*state, MWI_PIXELS_COVERED_COLOR, black, white, (uint8_t[]){188, 188, 188, 255});
    check_halved(*state, MWI_PIXELS_NUMBERS, black, white, (uint8_t[]){128, 128, 128, 255});
}

static void only_coverage_weights_colour(void **state) {
    const uint8_t red[4] = {255, 0, 0, 255};
    const uint8_t clear[4] = {0};
    check_halved(*state, MWI_PIXELS_COVERED_COLOR, red, clear, (uint8_t[]){255, 0, 0, 128});
    check_halved(*state, MWI_PIXELS_COLOR, red, clear, (uint8_t[]){188, 0, 0, 128});
    check_halved(*state, MWI_PIXELS_NUMBERS, red, clear, (uint8_t[]){128, 0, 0, 128});
}

static void a_plain_colour_survives_any_size_even_when_transparent(void **state) {
    for (uint32_t level = 0; level < 3 * 256; level++) {
        const uint8_t color[4] = {(uint8_t)level, (uint8_t)~level, 1, (uint8_t)(level % 4 * 85)};
        const uint32_t width = 1 + random_below(50);
        const uint32_t height = 1 + random_below(50);
        const mwi_resizing how = {1 + random_below(width + 4),
                                  1 + random_below(height + 4),
                                  level / 256,
                                  {random_below(2), random_below(2)},
                                  random_below(2)};
        const mwi_pixels plain = make_checker(*state, width, height, color, color);
        check_all_are(*state, resize(*state, plain, how), color);
    }
}

static void normals_come_out_at_unit_length(void **state) {
    fixture *f = *state;
    const mwi_pixels normals =
        resize(f, make_noise(f, 90, 90), (mwi_resizing){37, 41, .meaning = MWI_PIXELS_NORMALS});
    for (size_t i = 0; i < mwi_pixel_count(&normals); i++) {
        const uint8_t *p = normals.rgba[i];
        const mwi_vec3 normal = {p[0] - 127.5, p[1] - 127.5, p[2] - 127.5};
        assert_near(mwi_length(normal), 127.5, sqrt(3) * 0.502);
    }
    mwi_free(f->ctx, normals.rgba);
    check_halved(f, MWI_PIXELS_NORMALS, black, white, (uint8_t[]){128, 128, 255, 255});
}

/* Halving puts the pixels beyond an edge at 0.75, 1.25 and 1.75 of the cubic. Their weights add
 * up to (0.2561 - 0.0234 - 0.0148) / 2, and that is 28 of 255. */
static void only_a_repeating_edge_takes_from_the_other_side(void **state) {
    fixture *f = *state;
    for (size_t k = 0; k < 4; k++) {
        const size_t along = k % 2;
        mwi_resizing how = {.width = along == 0 ? 8 : 1, .height = along == 0 ? 1 : 8};
        how.edges[along] = k < 2 ? MWI_EDGE_CLAMP : MWI_EDGE_REPEAT;
        const mwi_pixels halves = make_checker(f, 2 * how.width - (along == 1),
                                               2 * how.height - (along == 0), black, black);
        memset(halves.rgba[8], 255, 8 * sizeof *halves.rgba);
        const mwi_pixels resized = resize(f, halves, how);
        assert_int_equal(resized.rgba[0][0], k < 2 ? 0 : 28);
        assert_int_equal(resized.rgba[7][0], k < 2 ? 255 : 255 - 28);
        mwi_free(f->ctx, resized.rgba);
    }
}

static void the_crisp_filter_takes_means_of_areas(void **state) {
    fixture *f = *state;
    const mwi_pixels thirds = make_checker(f, 3, 1, black, white);
    const mwi_pixels resized = resize(f, thirds, (mwi_resizing){2, 1, .crisp = true});
    check_all_are(f, resized, (uint8_t[]){85, 85, 85, 255});
}

/* The new centres are at -1/4, 1/4, 3/4 and 5/4 of the old. */
static void enlarging_interpolates_or_if_crisp_repeats(void **state) {
    fixture *f = *state;
    const uint8_t expected[2][4] = {{0, 137, 225, 255}, {0, 0, 255, 255}};
    for (size_t crisp = 0; crisp < 2; crisp++) {
        const mwi_resizing how = {4, 1, MWI_PIXELS_COVERED_COLOR, .crisp = crisp};
        const mwi_pixels resized = resize(f, make_checker(f, 2, 1, black, white), how);
        for (size_t x = 0; x < 4; x++) {
            assert_int_equal(resized.rgba[x][0], expected[crisp][x]);
        }
        mwi_free(f->ctx, resized.rgba);
    }
}

static void a_side_that_keeps_its_size_is_not_blurred(void **state) {
    fixture *f = *state;
    const mwi_pixels resized =
        resize(f, make_checker(f, 4, 1, black, white), (mwi_resizing){4, 4, .crisp = false});
    for (size_t i = 0; i < 16; i++) {
        assert_memory_equal(resized.rgba[i], i % 2 == 0 ? black : white, 4);
    }
    mwi_free(f->ctx, resized.rgba);
}

/* 256 colours cut each of four even channels in four, which leaves an error of 64 / sqrt(12). */
static void reduced_colours_fit_a_palette(void **state) {
    fixture *f = *state;
    const mwi_pixels noise = make_noise(f, 200, 200);
    mwi_pixels reduced;
    mwi_color_table palette;
    assert_false(mwi_color_table_find(&f->job, &noise, &palette));
    assert_true(mwi_pixels_reduce_colors(&f->job, &noise, &reduced));
    assert_true(mwi_color_table_find(&f->job, &reduced, &palette));
    for (size_t k = 0; k < 4; k++) {
        assert_near(mwi_pixels_channel_error(&noise, &reduced, k), 64 / sqrt(12), 1);
    }
    mwi_color_table_free(f->ctx, &palette);
    mwi_free(f->ctx, noise.rgba);
    mwi_free(f->ctx, reduced.rgba);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(colour_is_averaged_as_light_and_data_as_numbers),
        TEST(only_coverage_weights_colour),
        TEST(enlarging_interpolates_or_if_crisp_repeats),
        TEST(a_side_that_keeps_its_size_is_not_blurred),
        TEST(a_plain_colour_survives_any_size_even_when_transparent),
        TEST(normals_come_out_at_unit_length),
        TEST(only_a_repeating_edge_takes_from_the_other_side),
        TEST(the_crisp_filter_takes_means_of_areas),
        TEST(reduced_colours_fit_a_palette),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
