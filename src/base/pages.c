#include "base/pages.h"

#include "base/memory.h"
#include "base/threads.h"

enum {
    SMALL_PAGE = 1 << 12,
    HUGE_PAGE = 1 << 21
};

typedef struct touching {
    char *block;
    size_t lead; /* from the start of its first huge page */
} touching;

static void touch_range(void *data, size_t begin, size_t end) {
    const touching *work = data;
    for (size_t at = mwi_max(begin, work->lead); at < end; at += SMALL_PAGE) {
        work->block[at - work->lead] = 0;
    }
}

void *mwi_alloc_prefaulted(mwi_job *job, size_t count, size_t size) {
    char *block = mwi_alloc(job, count, size);
    if (block != NULL && count * size > HUGE_PAGE) {
        touching work = {block, (uintptr_t)block % HUGE_PAGE};
        mwi_parallel_for(job->ctx, work.lead + count * size, HUGE_PAGE, touch_range, &work);
    }
    return block;
}
