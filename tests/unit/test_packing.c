#include "math/packing.h"
#include "support.h"

static mwi_vec3 random_direction(void) {
    double values[3];
    random_fill(values, 3, -1, 1);
    return mwi_unit(mwi_vec3_load(values));
}

/* The lattice's triangles have sides of √2, and no point of a face is nearer the centre than
 * reach ÷ √3. So the nearest point is within √(2/3) ÷ (reach ÷ √3) radians. */
static void a_direction_goes_to_the_nearest_point_of_the_lattice(void **state) {
    (void)state;
    for (unsigned bits = 6; bits <= 16; bits++) {
        const double reach = (1 << (bits - 1)) - 1;
        for (int i = 0; i < 2000; i++) {
            const mwi_vec3 direction = random_direction();
            const mwi_vec3 point = mwi_direction_to_lattice(direction, bits);
            assert_near(fabs(point.x) + fabs(point.y) + fabs(point.z), reach, 0);
            assert_near(mwi_length(mwi_sub(mwi_unit(point), direction)), 0, sqrt(2) / reach);
            const mwi_vec3 again = mwi_direction_to_lattice(mwi_unit(point), bits);
            assert_near(mwi_length(mwi_sub(again, point)), 0, 0);
        }
    }
}

/* By the octahedral filter of EXT_meshopt_compression. */
static mwi_vec3 unpack_direction(mwi_vec3 packed) {
    const double z = packed.z - fabs(packed.x) - fabs(packed.y);
    const double fold = fmin(z, 0);
    return (mwi_vec3){packed.x + (packed.x >= 0 ? fold : -fold),
                      packed.y + (packed.y >= 0 ? fold : -fold), z};
}

static void a_packed_direction_unfolds_to_its_point(void **state) {
    (void)state;
    for (int i = 0; i < 5000; i++) {
        mwi_vec3 direction = random_direction();
        direction.x = i % 3 == 0 ? -0.0 : direction.x;
        direction.y = i % 5 == 0 ? 0 : direction.y;
        const mwi_vec3 unpacked = unpack_direction(mwi_direction_pack(direction, 7));
        assert_near(mwi_length(mwi_sub(unpacked, mwi_direction_to_lattice(direction, 7))), 0, 0);
    }
}

/* Three components are off by half a step at most, and the fourth by no more than their sum. */
static void a_rotation_is_rounded_by_its_three_smallest_components(void **state) {
    (void)state;
    for (unsigned bits = 8; bits <= MWI_MOST_ROTATION_BITS; bits++) {
        const double half_step = M_SQRT1_2 / ((1 << (bits - 1)) - 1) / 2;
        for (int i = 0; i < 1000; i++) {
            double exact[4];
            double rounded[4];
            random_fill(exact, 4, -1, 1);
            const mwi_quat rotation = mwi_quat_unit(mwi_quat_load(exact));
            const mwi_quat found = mwi_rotation_rounded(rotation, bits);
            mwi_quat_store(exact, rotation);
            mwi_quat_store(rounded, found);
            for (size_t k = 0; k < 4; k++) {
                const double sign = copysign(1, mwi_quat_dot(found, rotation));
                assert_near(sign * rounded[k], exact[k], 3.1 * half_step + 0.5 / INT16_MAX);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_direction_goes_to_the_nearest_point_of_the_lattice),
        TEST(a_packed_direction_unfolds_to_its_point),
        TEST(a_rotation_is_rounded_by_its_three_smallest_components),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
