#include "math/bounds.h"
#include "mesh/bvh.h"
#include "support.h"

enum {
    TRIANGLES = 700,
    SIDE = 12
};

static mwi_vec3 random_place(double reach) {
    double values[3];
    random_fill(values, 3, -reach, reach);
    return mwi_vec3_load(values);
}

static void finds_the_nearest_as_brute_force_does(void **state) {
    fixture *f = *state;
    static mwi_vec3 points[3 * TRIANGLES];
    static uint32_t corners[3 * TRIANGLES];
    for (uint32_t i = 0; i < 3 * TRIANGLES; i++) {
        points[i] = i % 3 == 0 ? random_place(i % 2 == 0 ? 5 : 1e-4)
                               : mwi_add(points[i - 1], random_place(0.3));
        corners[i] = i;
    }
    mwi_bvh bvh;
    assert_true(mwi_bvh_create(&f->job, &points[0].x, corners, TRIANGLES, &bvh));
    for (int trial = 0; trial < 200; trial++) {
        const mwi_vec3 p = random_place(7);
        double least = HUGE_VAL;
        for (size_t i = 0; i < TRIANGLES; i++) {
            least = fmin(least, mwi_triangle_nearest(points + 3 * i, p).squared_distance);
        }
        mwi_nearest found;
        assert_true(mwi_bvh_nearest(&bvh, p, &found) < TRIANGLES);
        assert_near(found.squared_distance, least, 0);
    }
    mwi_bvh_free(f->ctx, &bvh);
}

static bool keep_and_stop(void *kept, mwi_crossing crossing) {
    *(mwi_crossing *)kept = crossing;
    return false;
}

/* The segments go exactly through the grid's points and edges, and lie in its boxes' faces. */
static void no_segment_slips_through_a_floor(void **state) {
    fixture *f = *state;
    mwi_vec3 points[SIDE * SIDE];
    uint32_t corners[6 * SIDE * SIDE];
    size_t count = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        const uint32_t row = i / SIDE;
        points[i] = (mwi_vec3){i % SIDE, row, 0};
        if (i % SIDE + 1 < SIDE && row + 1 < SIDE) {
            const uint32_t quad[] = {i, i + 1, i + SIDE, i + 1, i + SIDE + 1, i + SIDE};
            memcpy(corners + 6 * count++, quad, sizeof quad);
        }
    }
    mwi_bvh bvh;
    assert_true(mwi_bvh_create(&f->job, &points[0].x, corners, 2 * count, &bvh));
    for (int trial = 0; trial < 500; trial++) {
        const mwi_vec3 through = {random_below(2 * SIDE - 1) / 2.0,
                                  random_below(2 * SIDE - 1) / 2.0, 0};
        const mwi_vec3 way = {0, 0, trial % 2 == 0 ? 1 : -1};
        mwi_crossing crossing = {0};
        assert_false(mwi_bvh_cast(&bvh, mwi_sub(through, way), mwi_add(through, mwi_scale(way, 3)),
                                  keep_and_stop, &crossing));
        assert_near(crossing.along, 0.25, 1e-15);
        assert_int_equal(crossing.leaving, way.z > 0);
        assert_true(mwi_bvh_cast(&bvh, mwi_add(through, way), mwi_add(through, mwi_scale(way, 2)),
                                 keep_and_stop, &crossing));
    }
    mwi_bvh_free(f->ctx, &bvh);
}

static void count_visit(void *data, uint32_t item) {
    ((int *)data)[item]++;
}

static void finds_overlapping_boxes_as_brute_force_does(void **state) {
    fixture *f = *state;
    static mw_bounds boxes[TRIANGLES];
    for (size_t i = 0; i < TRIANGLES; i++) {
        boxes[i] = mwi_bounds_empty();
        mwi_bounds_add(&boxes[i], random_place(i % 2 == 0 ? 5 : 1e-4));
        mwi_bounds_sweep(&boxes[i], random_place(2));
    }
    mwi_bvh bvh;
    assert_true(mwi_bvh_of_boxes(&f->job, boxes, TRIANGLES, &bvh));
    for (size_t query = 0; query < 50; query++) {
        int visits[TRIANGLES] = {0};
        mwi_bvh_overlaps(&bvh, &boxes[query], count_visit, visits);
        for (size_t i = 0; i < TRIANGLES; i++) {
            assert_int_equal(visits[i], mwi_bounds_overlap(&boxes[query], &boxes[i]));
        }
    }
    mwi_bvh_free(f->ctx, &bvh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(finds_the_nearest_as_brute_force_does),
        TEST(finds_overlapping_boxes_as_brute_force_does),
        TEST(no_segment_slips_through_a_floor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
