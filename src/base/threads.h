/* The thread pool. Work is cut up in a way that does not depend on the number of threads, and each
 * piece writes its own results, so the outcome is the same however it is shared out. */
#ifndef MWI_BASE_THREADS_H
#define MWI_BASE_THREADS_H

#include "base/job.h"

enum {
    MWI_MAX_THREADS = 256
};

typedef struct mwi_pool mwi_pool;

mwi_pool *mwi_pool_create(mwi_job *job);
void mwi_pool_free(const mw_context *ctx, mwi_pool *pool);

/* Calls `work` on ranges of at most `grain` that cover 0 to `count`, and waits for all of them.
 * When the pool is busy, as it is inside another parallel call, the caller does the work alone. */
typedef void mwi_range_work(void *data, size_t begin, size_t end);
void mwi_parallel_for(const mw_context *ctx, size_t count, size_t grain, mwi_range_work *work,
                      void *data);

/* Calls `task` for each index with a job of its own, so that tasks can allocate, warn and fail.
 * Their outcomes join `job` in index order. Progress is reported as `stage`, unless that is NULL,
 * which it must be inside another task. */
typedef bool mwi_task(mwi_job *job, void *data, size_t index);
bool mwi_parallel_tasks(mwi_job *job, const char *stage, size_t count, mwi_task *task, void *data);

/* The same for tasks of very different sizes. The large ones run first, one at a time, so that each
 * can use all threads; then the threads share out the small ones. */
typedef bool mwi_size_test(const void *data, size_t index);
bool mwi_parallel_by_size(mwi_job *job, const char *stage, size_t count, mwi_size_test *is_large,
                          mwi_task *task, void *data);

#endif
