/* A fork-join pool: the caller and the workers claim ranges of a loop from one atomic counter. */
#include "base/threads.h"

#include "base/fork.h"
#include "base/memory.h"
#include "base/platform/platform.h"

#include <stdatomic.h>

/* A worker that has just finished looks for more work this often before it sleeps: about as long as
 * waking it would take. */
enum {
    SPINS_BEFORE_SLEEP = 2000,
    MAX_TASK_GROUPS = 256,
    STACK_BYTES = 2 << 20 /* the default may be too small, or exhaust `ulimit -v` */
};

typedef struct batch {
    mwi_range_work *work;
    void *data;
    size_t count;
    size_t grain;
    atomic_size_t next;
} batch;

struct mwi_pool {
    atomic_bool busy; /* held by the one caller whose batch is open */
    atomic_uint generation;
    atomic_uint helping; /* workers that are inside the batch */
    pthread_mutex_t lock;
    pthread_cond_t work_arrived;
    pthread_cond_t workers_done;
    batch *open_batch;
    bool closing;
    size_t wanted;
    size_t started;
    pthread_t workers[MWI_MAX_THREADS];
};

static void pause_briefly(void) {
#if MWI_HAS_AVX2
    __builtin_ia32_pause();
#endif
}

/* The lock orders a batch's start and end. Ordering its pieces too would hide their races from
 * ThreadSanitizer. */
static void drain(batch *work) {
    for (;;) {
        const size_t begin =
            atomic_fetch_add_explicit(&work->next, work->grain, memory_order_relaxed);
        if (begin >= work->count) {
            return;
        }
        work->work(work->data, begin, mwi_min(begin + work->grain, work->count));
    }
}

/* Waits for a generation after `seen`. Returns false when the pool closes. */
static bool await_batch(mwi_pool *pool, unsigned *seen, batch **joined) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && atomic_load(&pool->generation) == *seen;
         spin++) {
        pause_briefly();
    }
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(&pool->generation) == *seen) {
        pthread_cond_wait(&pool->work_arrived, &pool->lock);
    }
    *seen = atomic_load(&pool->generation);
    *joined = pool->open_batch;
    if (*joined != NULL) {
        atomic_fetch_add(&pool->helping, 1);
    }
    const bool closing = pool->closing;
    pthread_mutex_unlock(&pool->lock);
    return !closing;
}

static void *run_worker(void *argument) {
    mwi_pool *pool = argument;
    unsigned seen = 0;
    batch *joined = NULL;
    while (await_batch(pool, &seen, &joined)) {
        if (joined != NULL) {
            drain(joined);
            pthread_mutex_lock(&pool->lock);
            atomic_fetch_sub(&pool->helping, 1);
            pthread_cond_signal(&pool->workers_done);
            pthread_mutex_unlock(&pool->lock);
        }
    }
    return NULL;
}

/* If a worker cannot start, the others do its share. */
static void start_workers(void *data) {
    mwi_pool *pool = data;
    while (pool->started < pool->wanted &&
           mwi_os_start_thread(&pool->workers[pool->started], STACK_BYTES, run_worker, pool)) {
        pool->started++;
    }
}

static void wake_workers(mwi_pool *pool, batch *work, bool closing) {
    pthread_mutex_lock(&pool->lock);
    pool->open_batch = work;
    pool->closing = closing;
    atomic_fetch_add(&pool->generation, 1);
    pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
}

static void close_batch(mwi_pool *pool) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && atomic_load(&pool->helping) > 0; spin++) {
        pause_briefly();
    }
    pthread_mutex_lock(&pool->lock);
    pool->open_batch = NULL;
    while (atomic_load(&pool->helping) > 0) {
        pthread_cond_wait(&pool->workers_done, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

void mwi_pool_reset(mwi_pool *pool) {
    memset(pool, 0, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_arrived, NULL);
    pthread_cond_init(&pool->workers_done, NULL);
}

mwi_pool *mwi_pool_create(mwi_job *job) {
    mwi_pool *pool = mwi_alloc(job, 1, sizeof *pool);
    if (pool != NULL) {
        mwi_pool_reset(pool);
    }
    return pool;
}

void mwi_pool_free(const mw_context *ctx, mwi_pool *pool) {
    if (pool == NULL) {
        return;
    }
    wake_workers(pool, NULL, true);
    for (size_t i = 0; i < pool->started; i++) {
        pthread_join(pool->workers[i], NULL);
    }
    pthread_cond_destroy(&pool->workers_done);
    pthread_cond_destroy(&pool->work_arrived);
    pthread_mutex_destroy(&pool->lock);
    mwi_free(ctx, pool);
}

void mwi_parallel_for(const mw_context *ctx, size_t count, size_t grain, mwi_range_work *work,
                      void *data) {
    if (count > 0 && count <= grain) {
        work(data, 0, count);
        return;
    }
    mwi_pool *pool = ctx->pool;
    batch all = {.work = work, .data = data, .count = count, .grain = grain};
    const size_t threads = mwi_min(ctx->opts.threads, (count + grain - 1) / grain);
    if (threads <= 1 || atomic_exchange(&pool->busy, true)) {
        drain(&all);
        return;
    }
    pool->wanted = threads - 1;
    if (pool->started < pool->wanted) {
        mwi_os_without_signals(start_workers, pool); /* signals belong to the program's threads */
    }
    wake_workers(pool, &all, false);
    drain(&all);
    close_batch(pool);
    atomic_store(&pool->busy, false);
}

/* Neighbouring tasks share a job, which bounds the memory that a million small tasks need. */
typedef struct task_groups {
    mwi_job *parent;
    const char *stage;
    pthread_t caller;
    mwi_task *task;
    void *data;
    size_t count;
    size_t group_size;
    mwi_job *jobs;
    atomic_size_t first_failure; /* later tasks cannot change the outcome, and are skipped */
} task_groups;

static void note_failure(task_groups *groups, size_t index) {
    size_t earliest = atomic_load(&groups->first_failure);
    while (index < earliest &&
           !atomic_compare_exchange_weak(&groups->first_failure, &earliest, index)) {
    }
}

static void run_group(void *data, size_t begin, size_t end) {
    task_groups *groups = data;
    mwi_job *job = &groups->jobs[begin / groups->group_size];
    const bool reports = groups->stage != NULL && pthread_equal(pthread_self(), groups->caller);
    if (reports && !mwi_progress(groups->parent, groups->stage, begin, groups->count)) {
        note_failure(groups, 0);
    }
    for (size_t i = begin; i < end && i < atomic_load(&groups->first_failure); i++) {
        if (!groups->task(job, groups->data, i) || !mwi_ok(job)) {
            note_failure(groups, i);
        }
    }
}

bool mwi_parallel_tasks(mwi_job *job, const char *stage, size_t count, mwi_task *task, void *data) {
    if (count == 0 || !mwi_ok(job)) {
        return mwi_ok(job);
    }
    task_groups groups = {job, stage, pthread_self(), task, data, count, 0, NULL, SIZE_MAX};
    groups.group_size = (count + MAX_TASK_GROUPS - 1) / MAX_TASK_GROUPS;
    const size_t group_count = (count + groups.group_size - 1) / groups.group_size;
    groups.jobs = mwi_alloc(job, group_count, sizeof *groups.jobs);
    if (groups.jobs == NULL) {
        return false;
    }
    for (size_t i = 0; i < group_count; i++) {
        groups.jobs[i] = mwi_job_begin(job->ctx, job->subject);
    }
    mwi_parallel_for(job->ctx, count, groups.group_size, run_group, &groups);
    for (size_t i = 0; i < group_count; i++) {
        mwi_job_absorb(job, &groups.jobs[i]);
    }
    mwi_free(job->ctx, groups.jobs);
    return mwi_ok(job);
}

typedef struct sized_tasks {
    mwi_size_test *is_large;
    mwi_task *task;
    void *data;
} sized_tasks;

static bool run_if_small(mwi_job *job, void *data, size_t index) {
    const sized_tasks *all = data;
    return all->is_large(all->data, index) || all->task(job, all->data, index);
}

bool mwi_parallel_by_size(mwi_job *job, const char *stage, size_t count, mwi_size_test *is_large,
                          mwi_task *task, void *data) {
    size_t small = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_large(data, i)) {
            small++;
        } else if (!mwi_progress(job, stage, i, count) || !task(job, data, i)) {
            return false;
        }
    }
    sized_tasks all = {is_large, task, data};
    return mwi_parallel_tasks(job, stage, small > 0 ? count : 0, run_if_small, &all);
}
