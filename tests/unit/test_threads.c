#include "support.h"

#include "base/threads.h"

#include <stdatomic.h>

enum {
    COUNT = 1001,
    GRAIN = 7
};

typedef struct tally {
    const mw_context *ctx;
    atomic_int visits[COUNT];
    atomic_bool too_long;
} tally;

static void visit(void *data, size_t begin, size_t end) {
    tally *t = data;
    if (end - begin > GRAIN) {
        t->too_long = true;
    }
    for (size_t i = begin; i < end; i++) {
        t->visits[i]++;
    }
}

static void visit_all(void *data, size_t begin, size_t end) {
    tally *t = data;
    for (size_t i = begin; i < end; i++) {
        mwi_parallel_for(t->ctx, COUNT, GRAIN, visit, t);
    }
}

static void ranges_cover_everything_once(void **state) {
    const fixture *f = *state;
    for (size_t count = 0; count <= COUNT; count += 13) {
        tally t = {.ctx = f->ctx};
        mwi_parallel_for(f->ctx, count, GRAIN, visit, &t);
        for (size_t i = 0; i < COUNT; i++) {
            assert_int_equal(t.visits[i], i < count);
        }
        assert_false(t.too_long);
    }
}

static void parallel_calls_may_nest(void **state) {
    const fixture *f = *state;
    tally t = {.ctx = f->ctx};
    mwi_parallel_for(f->ctx, 20, 1, visit_all, &t);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(t.visits[i], 20);
    }
}

static bool fail_from_37(mwi_job *job, void *data, size_t index) {
    (void)data;
    return index < 37 || mwi_fail(job, MW_ERROR_MALFORMED, "task %zu", index);
}

static bool warn_from_37(mwi_job *job, void *data, size_t index) {
    (void)data;
    if (index >= 37) {
        mwi_warn(job, "late", "task %zu", index);
    }
    return true;
}

static void the_lowest_task_gives_the_error_and_the_warning(void **state) {
    fixture *f = *state;
    for (int round = 0; round < 100; round++) {
        assert_false(mwi_parallel_tasks(&f->job, NULL, COUNT, fail_from_37, NULL));
        assert_string_equal(f->job.error.message, "task 37");
        fixture_clear(f);
        assert_true(mwi_parallel_tasks(&f->job, NULL, COUNT, warn_from_37, NULL));
        assert_true(mwi_job_flush(&f->job));
        assert_string_equal(f->warnings, "late x964 task 37\n");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(ranges_cover_everything_once),
        TEST(parallel_calls_may_nest),
        TEST(the_lowest_task_gives_the_error_and_the_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
