/* Stands between the library and its pool, and sees to it that work is really shared.
 *
 * In each call that can be shared, the first piece waits until another thread has taken one, so
 * that nothing rests on which thread wakes first. The call's address is then added to the file that
 * POOL_PROBE_LOG names. The atomics are relaxed, so as to hide no race from ThreadSanitizer. */
#include "base/threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_SITES = 1024,
    FORCED_CALLS = 3,     /* of each site, after which it goes at its own pace */
    UNGROUPED_TASKS = 256 /* beyond these, neighbouring tasks go to one thread */
};

#define WRAP(name) __asm__("__wrap_" #name)
#define REAL(name) __asm__("__real_" #name)

typedef void range_call(const mw_context *, size_t, size_t, mwi_range_work *, void *);
typedef bool task_call(mwi_job *, const char *, size_t, mwi_task *, void *);
typedef bool sized_call(mwi_job *, const char *, size_t, mwi_size_test *, mwi_task *, void *);

range_call probe_for WRAP(mwi_parallel_for), real_for REAL(mwi_parallel_for);
task_call probe_tasks WRAP(mwi_parallel_tasks), real_tasks REAL(mwi_parallel_tasks);
sized_call probe_by_size WRAP(mwi_parallel_by_size), real_by_size REAL(mwi_parallel_by_size);
extern const char program_start[] __asm__("__executable_start");

typedef struct call {
    mwi_range_work *work;
    mwi_task *task;
    mwi_size_test *is_large;
    void *data;
    bool takes_pool; /* a call of one piece leaves it to the calls within */
    bool is_forced;
    atomic_uint arrivals;
} call;

/* Inside a piece the pool is busy, and a second call gets no help. */
static _Thread_local unsigned depth;

static bool is_among_first_calls(const char *site) {
    static _Thread_local struct {
        const char *site;
        unsigned calls;
    } seen[MOST_SITES];
    size_t i = 0;
    while (i + 1 < MOST_SITES && seen[i].site != NULL && seen[i].site != site) {
        i++;
    }
    seen[i].site = site;
    return seen[i].calls++ < FORCED_CALLS;
}

/* Logs the site, if its call is to be forced. */
static bool should_force(const mw_context *ctx, size_t pieces, const char *site) {
    const char *path = getenv("POOL_PROBE_LOG");
    const bool can_be_shared = depth == 0 && pieces > 1 && mw_context_threads(ctx) > 1;
    FILE *log =
        path != NULL && can_be_shared && is_among_first_calls(site) ? fopen(path, "a") : NULL;
    if (log != NULL) {
        fprintf(log, "%tx\n", site - 1 - program_start);
        fclose(log);
    }
    return log != NULL;
}

static void enter_piece(call *c) {
    depth += c->takes_pool;
    atomic_fetch_add_explicit(&c->arrivals, 1, memory_order_relaxed);
    while (c->is_forced && atomic_load_explicit(&c->arrivals, memory_order_relaxed) < 2) {
        sched_yield();
    }
}

static void run_range(void *data, size_t begin, size_t end) {
    call *c = data;
    enter_piece(c);
    c->work(c->data, begin, end);
    depth -= c->takes_pool;
}

static bool run_task(mwi_job *job, void *data, size_t index) {
    call *c = data;
    if (c->is_large != NULL && c->is_large(c->data, index)) {
        return c->task(job, c->data, index);
    }
    enter_piece(c);
    const bool done = c->task(job, c->data, index);
    depth -= c->takes_pool;
    return done;
}

static bool test_size(const void *data, size_t index) {
    const call *c = data;
    return c->is_large(c->data, index);
}

void probe_for(const mw_context *ctx, size_t count, size_t grain, mwi_range_work *work,
               void *data) {
    const size_t pieces = (count + grain - 1) / grain;
    call c = {.work = work, .data = data, .takes_pool = pieces > 1};
    c.is_forced = should_force(ctx, pieces, __builtin_return_address(0));
    real_for(ctx, count, grain, run_range, &c);
}

bool probe_tasks(mwi_job *job, const char *stage, size_t count, mwi_task *task, void *data) {
    call c = {.task = task, .data = data, .takes_pool = count > 1};
    c.is_forced = mwi_ok(job) && should_force(job->ctx, count, __builtin_return_address(0));
    return real_tasks(job, stage, count, run_task, &c);
}

bool probe_by_size(mwi_job *job, const char *stage, size_t count, mwi_size_test *is_large,
                   mwi_task *task, void *data) {
    size_t small = 0;
    for (size_t i = 0; i < count; i++) {
        small += !is_large(data, i);
    }
    const size_t group_size = count / UNGROUPED_TASKS + 1;
    call c = {.task = task, .is_large = is_large, .data = data, .takes_pool = count > 1};
    c.is_forced =
        mwi_ok(job) && should_force(job->ctx, small / group_size, __builtin_return_address(0));
    return real_by_size(job, stage, count, test_size, run_task, &c);
}
