#include "support.h"

#include "math/vec3.h"
#include "mesh/weld.h"

static uint32_t first_point_in_reach(const mwi_weld_input *input, const uint32_t *leaders,
                                     uint32_t vertex) {
    const mwi_vec3 p = mwi_vec3_at(input->positions, vertex);
    for (uint32_t other = 0; other < vertex; other++) {
        const double gap = mwi_length(mwi_sub(p, mwi_vec3_at(input->positions, other)));
        if (leaders[other] == other && gap <= input->distance &&
            input->keys[other] == input->keys[vertex]) {
            return other;
        }
    }
    return vertex;
}

static void matches_brute_force_at_any_distance(void **state) {
    enum {
        COUNT = 1000
    };
    fixture *f = *state;
    const double distances[] = {0, 1e-300, 1e-20, 0.05, 0.125, 0.3, 1e300};
    for (size_t round = 0; round < 2 * MWI_COUNT(distances); round++) {
        double positions[3 * COUNT];
        double keys[COUNT];
        for (size_t i = 0; i < MWI_COUNT(positions); i++) {
            const double on_grid = copysign(random_below(5) / 8.0, random_between(-1, 1));
            const double offset = round % 2 == 0 ? -0.0 : 6378000;
            positions[i] = offset + (i / 3 % 2 == 0 ? on_grid : random_between(-0.5, 0.5));
            keys[i / 3] = random_below(2);
        }
        const mwi_weld_input input = {positions, COUNT, keys, 1, distances[round / 2]};
        uint32_t leaders[COUNT];
        assert_true(mwi_weld(&f->job, &input, leaders));
        for (uint32_t vertex = 0; vertex < COUNT; vertex++) {
            assert_int_equal(leaders[vertex], first_point_in_reach(&input, leaders, vertex));
        }
    }
}

static void threads_find_the_first_of_equal_vertices(void **state) {
    enum {
        COUNT = 100000,
        PERIOD = 30011
    };
    fixture *f = *state;
    static double positions[3 * COUNT];
    static uint32_t leaders[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        positions[3 * i + 1] = (double)(i % PERIOD);
    }
    const mwi_weld_input input = {.positions = positions, .count = COUNT};
    assert_true(mwi_weld(&f->job, &input, leaders));
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(leaders[i], i % PERIOD);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(matches_brute_force_at_any_distance),
        TEST(threads_find_the_first_of_equal_vertices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
