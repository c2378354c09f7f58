#include "support.h"

#include "base/bytes.h"
#include "image/kinds.h"
#include "image/ktx2/container.h"

#include <zstd.h>

static const uint8_t black[4] = {0, 0, 0, 255};
static const uint8_t white[4] = {255, 255, 255, 255};
static const uint8_t red[4] = {255, 0, 0, 255};
static const uint8_t clear[4] = {0};
static const uint8_t faint_grey[4] = {100, 100, 100, 60};

/* A checkerboard of single pixels. */
static mwi_blob *encode(fixture *f, uint32_t width, uint32_t height, const uint8_t *even,
                        const uint8_t *odd, mwi_ktx2_encoding how) {
    uint8_t rgba[256][4];
    const mwi_pixels pixels = {width, height, rgba};
    for (size_t i = 0; i < mwi_pixel_count(&pixels); i++) {
        memcpy(rgba[i], (i % width + i / width) % 2 == 0 ? even : odd, 4);
    }
    how.quality = 100;
    return mwi_ktx2_encode(&f->job, &pixels, &how);
}

static mwi_blob *encode_with_alpha(fixture *f, mwi_ktx2_codec codec) {
    return encode(f, 7, 5, red, faint_grey, (mwi_ktx2_encoding){.codec = codec});
}

static const char *decode(fixture *f, mwi_slice bytes) {
    mwi_pixels pixels;
    const char *fault = mwi_pixels_decode(&f->job, bytes, &pixels);
    mwi_free(f->ctx, pixels.rgba);
    return fault != NULL ? fault : "decoded";
}

static uint32_t word(const mwi_blob *file, size_t offset) {
    return mwi_load_u32(file->data + offset);
}

/* The offsets and values are the specification's. */
static void check_layout(const mwi_blob *file, bool is_etc1s, bool has_alpha, bool is_color) {
    const uint32_t levels = 4;
    const uint32_t dfd = 80 + 24 * levels;
    const uint32_t size = is_etc1s && has_alpha ? 60 : 44;
    const uint32_t header[] = {0,   1,    12,        4, 0, 0, 1, levels, is_etc1s ? 1 : 2,
                               dfd, size, dfd + size};
    assert_memory_equal(file->data + 12, header, sizeof header);
    const uint8_t format[] = {is_etc1s ? 163 : 166, is_color, is_color ? 2 : 1, 0, 3, 3, 0, 0};
    assert_memory_equal(file->data + dfd + 12, format, sizeof format);
    assert_int_equal(word(file, dfd + 28), is_etc1s ? 0x3f0000 : has_alpha ? 0x37f0000 : 0x7f0000);
    if (size == 60) {
        assert_int_equal(word(file, dfd + 44), is_color ? 0x1f3f0040 : 0xf3f0040);
    }
    assert_string_equal((const char *)file->data + dfd + size + 4, "KTXwriter");

    uint32_t end = dfd + size + word(file, 60);
    assert_int_equal(word(file, 64), is_etc1s ? (end + 7) / 8 * 8 : 0);
    end = is_etc1s ? word(file, 64) + word(file, 72) : end;
    const uint32_t blocks[] = {3, 2, 1, 1};
    for (size_t i = levels; i-- > 0;) {
        assert_int_equal(word(file, 80 + 24 * i), end);
        assert_int_equal(word(file, 96 + 24 * i), is_etc1s ? 0 : 16 * blocks[i]);
        end += word(file, 88 + 24 * i);
    }
    assert_int_equal(end, file->size);
}

static void files_are_laid_out_as_specified(void **state) {
    for (unsigned k = 0; k < 8; k++) {
        const bool is_etc1s = k & 1;
        const bool has_alpha = k & 2;
        const bool is_color = k & 4;
        const mwi_ktx2_encoding how = {is_etc1s ? MWI_KTX2_ETC1S : MWI_KTX2_UASTC,
                                       .meaning = is_color ? MWI_PIXELS_COLOR : MWI_PIXELS_NORMALS};
        mwi_blob *file = encode(*state, 9, 1, red, has_alpha ? clear : white, how);
        check_layout(file, is_etc1s, has_alpha, is_color);
        mwi_ktx2_facts facts;
        assert_true(mwi_ktx2_describe(mwi_blob_slice(file), &facts));
        assert_true(facts.codec == how.codec && facts.level_count == 4);
        assert_true(facts.has_alpha == has_alpha && facts.is_srgb == is_color);
        assert_null(mwi_ktx2_find_violation(mwi_blob_slice(file)));
        assert_null(mwi_ktx2_find_color_violation(mwi_blob_slice(file), is_color));
        mwi_blob_release(file);
    }
}

static void check_mipmaps(fixture *f, mwi_pixel_meaning meaning, const uint8_t *even,
                          const uint8_t *odd, const uint8_t *expected) {
    const mwi_ktx2_encoding how = {MWI_KTX2_UASTC, .meaning = meaning,
                                   .edges = {MWI_EDGE_REPEAT, MWI_EDGE_REPEAT}};
    mwi_blob *file = encode(f, 8, 8, even, odd, how);
    for (size_t level = 1; level < 4; level++) {
        uint8_t block[MWI_UASTC_BLOCK_BYTES];
        uint8_t pixels[16][4];
        assert_int_equal(ZSTD_decompress(block, sizeof block,
                                         file->data + word(file, 80 + 24 * level),
                                         word(file, 88 + 24 * level)),
                         sizeof block);
        assert_true(mwi_uastc_decode_block(block, pixels));
        for (size_t k = 0; k < 4; k++) {
            assert_near(pixels[0][k], expected[k], 2);
        }
    }
    mwi_blob_release(file);
}

/* Half the light is 188 in sRGB, and halfway between +X and +Y is 127.5 * (1 + sqrt(0.5)). */
static void mipmaps_follow_the_meaning(void **state) {
    check_mipmaps(*state, MWI_PIXELS_COLOR, black, white, (uint8_t[]){188, 188, 188, 255});
    check_mipmaps(*state, MWI_PIXELS_NUMBERS, black, white, (uint8_t[]){128, 128, 128, 255});
    check_mipmaps(*state, MWI_PIXELS_COVERED_COLOR, red, clear, (uint8_t[]){255, 0, 0, 128});
    check_mipmaps(*state, MWI_PIXELS_NORMALS, (uint8_t[]){255, 128, 128, 255},
                  (uint8_t[]){128, 255, 128, 255}, (uint8_t[]){218, 218, 128, 255});
}

static void an_image_is_stretched_to_its_new_sides_and_not_padded(void **state) {
    fixture *f = *state;
    mwi_blob *file =
        encode(f, 2, 1, black, white, (mwi_ktx2_encoding){MWI_KTX2_UASTC, .crisp = true});
    mwi_pixels pixels;
    assert_null(mwi_pixels_decode(&f->job, mwi_blob_slice(file), &pixels));
    assert_true(pixels.width == 4 && pixels.height == 4);
    for (size_t i = 0; i < 16; i++) {
        assert_near(pixels.rgba[i][1], i % 4 < 2 ? 0 : 255, 2);
    }
    mwi_free(f->ctx, pixels.rgba);
    mwi_blob_release(file);
}

static void the_second_slice_of_etc1s_is_alpha_or_green(void **state) {
    fixture *f = *state;
    mwi_blob *file = encode(f, 4, 4, faint_grey, faint_grey, (mwi_ktx2_encoding){0});
    for (size_t is_green = 0; is_green < 2; is_green++) {
        uint8_t *samples = file->data + word(file, 48) + 28;
        samples[3] = is_green ? 3 : 0;
        samples[19] = is_green ? 4 : 15;
        mwi_pixels pixels;
        assert_null(mwi_pixels_decode(&f->job, mwi_blob_slice(file), &pixels));
        assert_near(pixels.rgba[5][0], 100, 4);
        assert_near(pixels.rgba[5][1], is_green ? 60 : 100, 4);
        assert_near(pixels.rgba[5][3], is_green ? 255 : 60, 4);
        mwi_free(f->ctx, pixels.rgba);
    }
    mwi_blob_release(file);
}

static void a_short_or_oversized_file_takes_no_memory(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    for (mwi_ktx2_codec codec = MWI_KTX2_ETC1S; codec <= MWI_KTX2_UASTC; codec++) {
        mwi_blob *file = encode_with_alpha(f, codec);
        const mwi_slice bytes = mwi_blob_slice(file);
        const long requests = f->heap.requests;
        for (size_t size = 28; size < file->size; size++) {
            const char *fault = decode(f, mwi_subslice(bytes, 0, size));
            assert_contains(fault, "cut short, in its KTX2");
            assert_int_equal(mwi_image_fault_status(fault), MW_ERROR_MALFORMED);
        }
        memcpy(file->data + 20, (uint32_t[]){16388, 8}, 8);
        assert_contains(decode(f, bytes), "limit of 16384");
        if (codec == MWI_KTX2_UASTC) {
            /* One level, which claims more than Zstandard could make of its bytes. */
            memcpy(file->data + 20, (uint32_t[]){4096, 4096, 0, 0, 1, 1}, 24);
            memcpy(file->data + 96, (uint32_t[]){4096 * 4096}, 4);
            assert_contains(decode(f, bytes), "do not fit its width and height");
        }
        assert_int_equal(f->heap.requests, requests);
        mwi_blob_release(file);
    }
}

static void any_damaged_byte_is_survived(void **state) {
    fixture *f = *state;
    for (mwi_ktx2_codec codec = MWI_KTX2_ETC1S; codec <= MWI_KTX2_UASTC; codec++) {
        mwi_blob *file = encode_with_alpha(f, codec);
        size_t refused = 0;
        for (size_t i = 0; i < file->size; i++) {
            const uint8_t bit = (uint8_t)(1U << random_below(8));
            file->data[i] ^= bit;
            refused += strcmp(decode(f, mwi_blob_slice(file)), "decoded") != 0;
            file->data[i] ^= bit;
        }
        assert_ok(f->job.error.status);
        assert_true(refused > file->size / 4);
        mwi_blob_release(file);
    }
}

static void every_allocation_can_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long live_blocks = f->heap.live_blocks;
    for (mwi_ktx2_codec codec = MWI_KTX2_ETC1S; codec <= MWI_KTX2_UASTC; codec++) {
        bool failed = true;
        for (long request = 1; failed; request++) {
            f->heap.requests_left = request;
            mwi_blob *file = encode_with_alpha(f, codec);
            const bool done =
                file != NULL && strcmp(decode(f, mwi_blob_slice(file)), "decoded") == 0;
            mwi_blob_release(file);
            failed = f->heap.requests_left <= 0;
            f->heap.requests_left = 0;
            assert_int_equal(done, !failed);
            assert_int_equal(f->job.error.status, failed ? MW_ERROR_MEMORY : MW_OK);
            mwi_job_end(&f->job, NULL);
            f->job = mwi_job_begin(f->ctx, NULL);
            assert_int_equal(f->heap.live_blocks, live_blocks);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(files_are_laid_out_as_specified),
        TEST(mipmaps_follow_the_meaning),
        TEST(an_image_is_stretched_to_its_new_sides_and_not_padded),
        TEST(the_second_slice_of_etc1s_is_alpha_or_green),
        TEST(a_short_or_oversized_file_takes_no_memory),
        TEST(any_damaged_byte_is_survived),
        TEST(every_allocation_can_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
