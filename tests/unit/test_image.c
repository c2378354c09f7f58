#include "support.h"

#include "image/kinds.h"
#include "image/pixels.h"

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

static const char *decode(fixture *f, const void *bytes, size_t size) {
    mwi_pixels pixels;
    const char *fault =
        mwi_pixels_decode(&f->job, (mwi_slice){.data = bytes, .size = size}, &pixels);
    mwi_free(f->ctx, pixels.rgba);
    return fault != NULL ? fault : "decoded";
}

#define DECODE(f, literal) decode(f, literal, sizeof(literal) - 1)

/* Each claims 4096 by 4096 pixels. Any allocation would fail the job. */
static void a_header_alone_takes_no_memory(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    f->heap.requests_left = 1;
    assert_contains(DECODE(f, "\0\0\x0a\0\0\0\0\0\0\0\0\0\0\x10\0\x10\x18\0."), "too short");
    assert_contains(DECODE(f, "BM............\x28\0\0\0\0\x10\0\0\0\x10\0\0"), "too short");
    assert_contains(DECODE(f, "GIF89a\0\x10\0\x10"), "too short");
    assert_contains(DECODE(f, "DDS |.......\0\x10\0\0\0\x10\0\0"), "too short");
    assert_contains(DECODE(f, "8BPS..........\0\0\x10\0\0\0\x10\0...."), "too short");
    assert_ok(f->job.error.status);
    f->heap.requests_left = 0;
}

/* Grey TGAs of 40 by 1 and 1 by 40 pixels, in one run each. */
static char wide[] = "\0\0\x0b\0\0\0\0\0\0\0\0\0\x28\0\x01\0\x08\0\xa7.";
static char tall[] = "\0\0\x0b\0\0\0\0\0\0\0\0\0\x01\0\x28\0\x08\0\xa7.";

static bool lend(void *user, const char *path, mw_bytes *contents) {
    static char model[] =
        "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1";
    static char library[] = "newmtl a\nmap_Pr wide.tga\nmap_Pm tall.tga";
    (void)user;
    if (strstr(path, ".tga") != NULL) {
        *contents = (mw_bytes){strstr(path, "wide") != NULL ? wide : tall, sizeof wide};
    } else {
        char *text = strstr(path, ".obj") != NULL ? model : library;
        *contents = (mw_bytes){text, strlen(text)};
    }
    return true;
}

static void restart_with_limit(fixture *f, uint64_t bytes) {
    mw_context_opts opts = fixture_options(f);
    opts.max_decoded_bytes = bytes;
    opts.files.read = lend;
    fixture_restart(f, &opts);
}

static void pixels_are_held_to_the_limit(void **state) {
    fixture *f = *state;
    restart_with_limit(f, 160);
    assert_string_equal(DECODE(f, wide), "decoded");
    restart_with_limit(f, 159);
    assert_contains(DECODE(f, wide), "limit on decoded bytes");
}

static void packed_pixels_are_held_to_the_limit(void **state) {
    fixture *f = *state;
    restart_with_limit(f, 6400);
    fixture_adopt(f, mw_scene_load(f->ctx, "a.obj", NULL, &f->error));
    assert_int_equal(mw_scene_count(f->scene, MW_IMAGES), 1);
    restart_with_limit(f, 6399);
    fixture_adopt(f, mw_scene_load(f->ctx, "a.obj", NULL, &f->error));
    assert_int_equal(mw_scene_count(f->scene, MW_IMAGES), 0);
    assert_contains(f->warnings, "40 by 40 pixels, which pass the limit");
}

/* Over 50 pixels white is half a pixel high. glTF's green points up the image. */
static void a_ramp_of_heights_leans_its_normals_downhill(void **state) {
    fixture *f = *state;
    mwi_pixels heights;
    mwi_pixels normals;
    assert_true(mwi_pixels_create(&f->job, &heights, 50, 3));
    memset(heights.rgba, 0, 150 * sizeof *heights.rgba);
    memset(heights.rgba[50 + 11], 255, sizeof *heights.rgba);
    memset(heights.rgba[20], 255, sizeof *heights.rgba);
    assert_true(mwi_pixels_height_to_normals(&f->job, &heights, &normals));
    const double lean = sin(atan(0.5 / 2));
    const double up = cos(atan(0.5 / 2));
    const size_t places[] = {50 + 10, 50 + 20};
    const double expected[][3] = {{-lean, 0, up}, {0, -lean, up}};
    for (size_t i = 0; i < MWI_COUNT(places); i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            assert_near(normals.rgba[places[i]][axis] / 127.5 - 1, expected[i][axis], 0.004);
        }
    }
    mwi_free(f->ctx, heights.rgba);
    mwi_free(f->ctx, normals.rgba);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_ramp_of_heights_leans_its_normals_downhill),
        TEST(sizes_are_read_from_headers),
        TEST(other_bytes_are_of_no_kind),
        TEST(a_header_alone_takes_no_memory),
        TEST(pixels_are_held_to_the_limit),
        TEST(packed_pixels_are_held_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
