#include "support.h"

#include "formats/fbx/takes.h"

static mwi_fbx_key key_at(double time, double value, uint32_t flags) {
    return (mwi_fbx_key){.time = time,
                         .value = value,
                         .weight_out = 1.0F / 3,
                         .weight_in = 1.0F / 3,
                         .flags = flags};
}

static mwi_fbx_curve with_slopes(mwi_fbx_key *keys, size_t count) {
    mwi_fbx_curve curve = {.keys = keys, .count = count};
    mwi_fbx_curve_compute_slopes(&curve);
    return curve;
}

static double bezier(double a, double b, double c, double d, double s) {
    const double r = 1 - s;
    return r * r * r * a + 3 * r * r * s * b + 3 * r * s * s * c + s * s * s * d;
}

static void weighted_handles_bend_time_as_well(void **state) {
    (void)state;
    const uint32_t flags =
        MWI_FBX_CUBIC | MWI_FBX_USER_SLOPES | MWI_FBX_WEIGHTED_OUT | MWI_FBX_WEIGHTED_IN;
    mwi_fbx_key keys[] = {key_at(0, 1, flags), key_at(2, 5, flags)};
    keys[0].slope_out = 3;
    keys[0].slope_in = -2;
    keys[0].weight_out = 0.75F;
    keys[0].weight_in = 0.125F;
    const mwi_fbx_curve curve = with_slopes(keys, 2);
    for (int step = 1; step < 10; step++) {
        const double time = bezier(0, 1.5, 1.75, 2, step / 10.0);
        assert_near(mwi_fbx_curve_value(&curve, time),
                    bezier(1, 1 + 3 * 1.5, 5 + 2 * 0.25, 5, step / 10.0), 1e-6);
    }
}

/* With no tension, continuity or bias, Kochanek and Bartels's spline is Catmull and Rom's. */
static void tension_scales_a_catmull_rom_spline(void **state) {
    (void)state;
    const double values[] = {0, 1, 4, 3};
    for (int halves = 0; halves <= 2; halves++) {
        const double tension = halves / 2.0;
        mwi_fbx_key keys[4];
        for (int i = 0; i < 4; i++) {
            keys[i] = key_at(i, values[i], MWI_FBX_CUBIC | MWI_FBX_TCB);
            keys[i].slope_out = tension;
        }
        const mwi_fbx_curve curve = with_slopes(keys, 4);
        const double leaving = (1 - tension) * (values[2] - values[0]) / 2;
        const double arriving = (1 - tension) * (values[3] - values[1]) / 2;
        assert_near(mwi_fbx_curve_value(&curve, 1.25),
                    bezier(1, 1 + leaving / 3, 4 - arriving / 3, 4, 0.25), 1e-6);
    }
}

/* The slopes into and out of the middle one of three keys, at 0, 1 and 3 s. */
static void assert_slopes(mwi_fbx_key middle, double last, double arriving, double leaving) {
    mwi_fbx_key keys[] = {key_at(0, 0, MWI_FBX_CUBIC | MWI_FBX_USER_SLOPES), middle,
                          key_at(3, last, MWI_FBX_CUBIC | MWI_FBX_USER_SLOPES)};
    const mwi_fbx_curve curve = with_slopes(keys, 3);
    const double step = 1e-6;
    assert_near((middle.value - mwi_fbx_curve_value(&curve, 1 - step)) / step, arriving, 1e-4);
    assert_near((mwi_fbx_curve_value(&curve, 1 + step) - middle.value) / step, leaving, 1e-4);
}

/* Through 0, 1 and 9 the chords rise by 1 and by 4 a second. */
static void automatic_slopes_follow_the_chords(void **state) {
    (void)state;
    assert_slopes(key_at(1, 1, MWI_FBX_CUBIC), 9, 2.5, 2.5);
    assert_slopes(key_at(1, 1, MWI_FBX_CUBIC | MWI_FBX_TIME_INDEPENDENT), 9, 3, 3);
    assert_slopes(key_at(1, 1, MWI_FBX_CUBIC | MWI_FBX_FLAT_WHEN_LEVEL), 1, 0, 0);
    assert_slopes(key_at(1, 1, MWI_FBX_CUBIC | MWI_FBX_NO_OVERSHOOT), 0, 0, 0);

    /* A handle of a third of the span reaches the neighbour's value at three times the chord. */
    assert_slopes(key_at(1, 1, MWI_FBX_CUBIC | MWI_FBX_NO_OVERSHOOT), 41, 3, 3);
}

static void full_bias_or_broken_continuity_follows_a_chord(void **state) {
    (void)state;
    mwi_fbx_key biased = key_at(1, 1, MWI_FBX_CUBIC | MWI_FBX_TCB);
    mwi_fbx_key corner = biased;
    biased.tcb_bias = 1;
    corner.slope_in = -1;
    assert_slopes(biased, 9, 1, 1);
    assert_slopes(corner, 9, 1, 4);
}

static void each_extrapolation_goes_on_in_its_own_way(void **state) {
    (void)state;
    const char kinds[] = "CRMA";
    const double expected[] = {3, 1.5, 2.5, 3.5};
    for (size_t i = 0; i < MWI_COUNT(expected); i++) {
        mwi_fbx_key keys[] = {key_at(0, 1, MWI_FBX_LINEAR), key_at(1, 3, MWI_FBX_LINEAR)};
        mwi_fbx_curve curve = with_slopes(keys, 2);
        curve.after = (mwi_fbx_extrapolation){kinds[i], -1};
        assert_near(mwi_fbx_curve_value(&curve, 1.25), expected[i], 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(weighted_handles_bend_time_as_well),
        TEST(tension_scales_a_catmull_rom_spline),
        TEST(automatic_slopes_follow_the_chords),
        TEST(full_bias_or_broken_continuity_follows_a_chord),
        TEST(each_extrapolation_goes_on_in_its_own_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
