#include "support.h"

#include "image/probe.h"

/* Each header is of an image 300 wide and 2 high. Cut short, it must not be read past its end. */
static void check_header(const char *header, size_t size, const char *ending) {
    for (size_t length = 1; length <= size; length++) {
        uint8_t *bytes = malloc(length);
        memcpy(bytes, header, length);
        const mwi_image_facts facts = mwi_image_probe(bytes, length);
        free(bytes);
        if (facts.width != 0 || length == size) {
            assert_string_equal(mwi_image_ending(facts.mime_type), ending);
            assert_int_equal(facts.width, 300);
            assert_int_equal(facts.height, 2);
        }
    }
}

#define CHECK_HEADER(literal, ending) check_header(literal, sizeof(literal) - 1, ending)

static void sizes_are_read_from_headers(void **state) {
    (void)state;
    CHECK_HEADER("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\x2c\0\0\0\x02", "png");
    CHECK_HEADER("\xff\xd8\xff\xc4\0\x04..\xff\xc2\0\x11\x08\0\x02\x01\x2c", "jpg");
    CHECK_HEADER("RIFF....WEBPVP8X\n\0\0\0\0\0\0\0\x2b\x01\0\x01\0\0", "webp");
    CHECK_HEADER("RIFF....WEBPVP8L..../\x2b\x41\0\0.....", "webp");
    CHECK_HEADER("RIFF....WEBPVP8 .......\x9d\x01\x2a\x2c\x01\x02\0", "webp");
    CHECK_HEADER("\xabKTX 20\xbb\r\n\x1a\n........\x2c\x01\0\0\x02\0\0\0", "ktx2");
    CHECK_HEADER("GIF89a\x2c\x01\x02\0", "gif");
}

static void other_bytes_are_of_no_kind(void **state) {
    (void)state;
    const uint8_t text[] = "This is a line of plain text, and no image.";
    assert_null(mwi_image_probe(text, sizeof text).mime_type);
    assert_string_equal(mwi_image_ending(NULL), "bin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(sizes_are_read_from_headers),
        TEST(other_bytes_are_of_no_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
