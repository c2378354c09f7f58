#include "support.h"

#include "math/euler.h"

static const char *const order_names[] = {"XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX"};

static void turn_by_each_letter(const double degrees[3], const char *letters, double point[3]) {
    for (; *letters != '\0'; letters++) {
        const int axis = *letters - 'X';
        const double angle = degrees[axis] * MWI_PI / 180;
        const double u = point[(axis + 1) % 3];
        const double v = point[(axis + 2) % 3];
        point[(axis + 1) % 3] = u * cos(angle) - v * sin(angle);
        point[(axis + 2) % 3] = u * sin(angle) + v * cos(angle);
    }
}

static void the_first_letter_turns_first(void **state) {
    (void)state;
    for (size_t round = 0; round < 600; round++) {
        const mwi_euler_order order = (mwi_euler_order)(round % 6);
        double degrees[3];
        double point[3];
        double turned[3];
        random_fill(degrees, 3, -720, 720);
        random_fill(point, 3, -1, 1);
        const mwi_quat q = mwi_quat_from_euler(degrees, order);
        mwi_vec3_store(turned, mwi_quat_rotate(q, mwi_vec3_load(point)));
        turn_by_each_letter(degrees, order_names[order], point);
        assert_all_near(turned, point, 3, 1e-14);
    }
}

static void angles_found_give_the_same_turn_even_in_gimbal_lock(void **state) {
    (void)state;
    for (size_t round = 0; round < 600; round++) {
        const mwi_euler_order order = (mwi_euler_order)(round % 6);
        double degrees[3];
        double found[3];
        random_fill(degrees, 3, -180, 180);
        if (round % 5 == 0) {
            degrees[order_names[order][1] - 'X'] = copysign(90, degrees[0]);
        }
        mwi_quat_to_euler(mwi_quat_from_euler(degrees, order), order, found);
        double expected[] = {0.3, -0.5, 0.8};
        double actual[] = {0.3, -0.5, 0.8};
        turn_by_each_letter(degrees, order_names[order], expected);
        turn_by_each_letter(found, order_names[order], actual);
        assert_all_near(actual, expected, 3, 1e-7);
    }
}

static void a_huge_angle_counts_by_its_remainder(void **state) {
    (void)state;
    const double degrees[] = {0, 0, 1e17}; /* 280 more than a multiple of 360 */
    double turned[3];
    mwi_vec3_store(turned,
                   mwi_quat_rotate(mwi_quat_from_euler(degrees, MWI_XYZ), (mwi_vec3){1, 0, 0}));
    assert_xyz(turned, cos(280 * MWI_PI / 180), sin(280 * MWI_PI / 180), 0, 1e-14);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_first_letter_turns_first),
        TEST(a_huge_angle_counts_by_its_remainder),
        TEST(angles_found_give_the_same_turn_even_in_gimbal_lock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
