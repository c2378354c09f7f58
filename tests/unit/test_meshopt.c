/* Our encoders, judged by meshoptimizer's decoder. */
#include "support.h"

#include "formats/gltf/codecs/meshopt.h"

#include <meshoptimizer.h>

enum {
    TRIANGLES = 3000,
    INDICES = 3 * TRIANGLES
};

static mwi_blob *encode(fixture *f, const uint32_t *indices, mwi_meshopt_mode mode) {
    const mwi_slice bytes = {.data = (const uint8_t *)indices, .size = INDICES * sizeof *indices};
    const mwi_meshopt_stream stream = {bytes, INDICES, 4, mode, MWI_MESHOPT_NO_FILTER, false};
    mwi_blob *encoded = mwi_meshopt_encode(&f->job, &stream, false);
    assert_true(mwi_ok(&f->job));
    return encoded;
}

static bool is_rotation(const uint32_t *a, const uint32_t *b) {
    bool same = false;
    for (size_t k = 0; k < 3; k++) {
        same |= a[0] == b[k] && a[1] == b[(k + 1) % 3] && a[2] == b[(k + 2) % 3];
    }
    return same;
}

/* Returns the encoded size. */
static size_t check_round_trip(fixture *f, const uint32_t *indices) {
    static uint32_t decoded[INDICES];
    mwi_blob *encoded = encode(f, indices, MWI_MESHOPT_TRIANGLES);
    const size_t size = encoded->size;
    assert_int_equal(encoded->data[0], 0xe1);
    assert_int_equal(meshopt_decodeIndexBuffer(decoded, INDICES, 4, encoded->data, size), 0);
    for (size_t i = 0; i < INDICES; i += 3) {
        assert_true(is_rotation(indices + i, decoded + i));
    }
    mwi_blob_release(encoded);
    return size;
}

static void any_triangles_come_back(void **state) {
    static uint32_t indices[INDICES];
    const uint32_t ranges[] = {3, 5, 12, 40, 1000, UINT32_MAX};
    for (size_t round = 0; round < 10 * MWI_COUNT(ranges); round++) {
        for (size_t i = 0; i < INDICES; i++) {
            indices[i] = random_below(ranges[round % MWI_COUNT(ranges)]);
        }
        check_round_trip(*state, indices);
    }
}

static void an_ordered_grid_takes_about_a_byte_for_each_triangle(void **state) {
    static uint32_t indices[INDICES];
    static uint32_t numbers[INDICES];
    for (uint32_t cell = 0; cell < TRIANGLES / 2; cell++) {
        const uint32_t at = cell / 50 * 51 + cell % 50;
        const uint32_t pair[6] = {at, at + 1, at + 51, at + 51, at + 1, at + 52};
        memcpy(indices + (size_t)6 * cell, pair, sizeof pair);
    }
    meshopt_optimizeVertexCacheStrip(indices, indices, INDICES, INDICES);
    meshopt_optimizeVertexFetchRemap(numbers, indices, INDICES, INDICES);
    meshopt_remapIndexBuffer(indices, indices, INDICES, numbers);
    assert_in_range(check_round_trip(*state, indices), TRIANGLES, TRIANGLES * 5 / 4);
}

/* Runs of bytes are constant, or change by up to 1, 4, 16 or 256, to reach every packing. Version 1
 * goes through our decoder, which the command's tests compare with meshoptimizer's. */
static void any_attributes_come_back(void **state) {
    static uint8_t bytes[700 * 256];
    static uint8_t decoded[sizeof bytes];
    fixture *f = *state;
    const size_t strides[] = {4, 12, 36, 256};
    const size_t counts[] = {1, 15, 16, 33, 256, 700};
    const uint32_t changes[] = {1, 2, 4, 16, 256};
    for (size_t round = 0; round < 2 * MWI_COUNT(strides) * MWI_COUNT(counts); round++) {
        const size_t stride = strides[round / 2 % MWI_COUNT(strides)];
        const size_t count = counts[round / 2 / MWI_COUNT(strides)];
        for (size_t i = 0; i < count * stride; i++) {
            const uint32_t change = changes[(i / stride / 40 + i % stride) % MWI_COUNT(changes)];
            bytes[i] = (uint8_t)((i >= stride ? bytes[i - stride] : i) - random_below(change));
        }
        mwi_meshopt_stream stream = {{.data = bytes, .size = count * stride},
                                     count,
                                     stride,
                                     MWI_MESHOPT_ATTRIBUTES,
                                     MWI_MESHOPT_NO_FILTER,
                                     round / 2 % 3 == 0};
        mwi_blob *encoded = mwi_meshopt_encode(&f->job, &stream, round % 2 == 1);
        assert_int_equal(encoded->data[0], 0xa0 + round % 2);
        stream.bytes = mwi_blob_slice(encoded);
        assert_true(mwi_meshopt_decode(&stream, decoded));
        assert_memory_equal(decoded, bytes, count * stride);
        mwi_blob_release(encoded);
    }
}

static void the_version_that_the_host_chose_stays(void **state) {
    static const uint32_t indices[INDICES];
    uint8_t hosts[64];
    meshopt_encodeIndexVersion(0);
    check_round_trip(*state, indices);
    mwi_blob *sequence = encode(*state, indices, MWI_MESHOPT_INDICES);
    assert_int_equal(sequence->data[0], 0xd1);
    mwi_blob_release(sequence);
    assert_true(meshopt_encodeIndexBuffer(hosts, sizeof hosts, indices, 3) > 0);
    assert_int_equal(hosts[0], 0xe0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(any_triangles_come_back),
        TEST(any_attributes_come_back),
        TEST(an_ordered_grid_takes_about_a_byte_for_each_triangle),
        TEST(the_version_that_the_host_chose_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
