/* What the unit tests share: comparisons in double, seeded random numbers and a fixture. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "base/memory.h"
#include "heap.h"

#include <meshwright/meshwright.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's own comparison of real numbers narrows them to float. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near((actual), (expected), (tolerance), __FILE__, __LINE__)
#define assert_all_near(actual, expected, count, tolerance)                                        \
    check_all_near((actual), (expected), (count), (tolerance), __FILE__, __LINE__)
#define assert_xyz(actual, x, y, z, tolerance)                                                     \
    assert_all_near(actual, ((const double[]){(x), (y), (z)}), 3, tolerance)
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)
#define assert_ok(status) assert_string_equal(mw_status_name(status), "ok")

void check_near(double actual, double expected, double tolerance, const char *file, int line);
void check_all_near(const double *actual, const double *expected, size_t count, double tolerance,
                    const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* Every test starts from the same seed. */
uint64_t random_bits(void);
uint32_t random_below(size_t limit);
double random_between(double low, double high);
void random_fill(double *values, size_t count, double low, double high);

/* The fixture frees whatever a test leaves in it. */
typedef struct fixture {
    mw_context *ctx;
    mwi_job job;
    mw_error error;
    char warnings[2048]; /* a line for each: "code xcount message" */
    mw_scene *scene;
    mw_pose *pose;
    mw_model *model;
    mw_world *world;
    counting_heap heap; /* after fixture_count_blocks */
} fixture;

#define TEST(function) cmocka_unit_test_setup_teardown(function, fixture_setup, fixture_teardown)

int fixture_setup(void **state);
int fixture_teardown(void **state);

/* Options that collect warnings in the fixture, to be changed and given to fixture_restart. */
mw_context_opts fixture_options(fixture *f);
void fixture_restart(fixture *f, const mw_context_opts *opts);

/* Restarts on one thread, with an allocator that counts and can be made to fail. */
void fixture_count_blocks(fixture *f);

/* Frees the scene, the pose, the model and the world, and forgets errors and warnings. */
void fixture_clear(fixture *f);

/* Takes the scene over, in place of the one before, and poses it as stored. */
void fixture_adopt(fixture *f, mw_scene *scene);

/* Adopts a document in the notation of documents.h. */
void fixture_load(fixture *f, const char *format, ...) MWI_PRINTF(2, 3);

#endif
