/* Doing several tasks at once, the largest first.
 *
 * A task is given at least the share of the threads that it needs of the memory. So counting the
 * threads in use also keeps to the budget, and a task that needs all of it runs alone. */
#include "folders/folders.h"

#include "folders/tasks.h"
#include "run/messages.h"
#include "run/signals.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
    STACK_BYTES = 8 << 20,
    LEAST_WORK = 20000, /* what even an empty model costs */
    TICK_NANOSECONDS = 100000000,
    RECORD_SECONDS = 5 /* between saves of the record, for a run that is killed outright */
};

typedef struct turn {
    cli_task *task;
    double memory;
    double work; /* in bytes of model */
} turn;

typedef struct queue {
    cli_folder *folder;
    turn *turns;
    size_t count;
    double work;
    double budget;
    unsigned threads;

    /* The lock guards what follows, the tasks, and standard error. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t started;
    size_t finished;
    unsigned threads_in_use;
    double work_left;
} queue;

static int compare_turns(const void *a, const void *b) {
    const turn *first = a;
    const turn *second = b;
    if (first->work != second->work) {
        return first->work > second->work ? -1 : 1;
    }
    return (first->task > second->task) - (first->task < second->task);
}

static bool line_up(queue *q) {
    for (size_t i = 0; i < q->folder->task_count; i++) {
        cli_task *task = &q->folder->tasks[i];
        if (task->outcome != CLI_PENDING) {
            continue;
        }
        turn *added = CLI_APPEND(q->turns, q->count);
        if (added == NULL) {
            return false;
        }
        const double size = cli_model_size(task);
        *added = (turn){task, cli_memory_estimate(q->folder->run, size), size + LEAST_WORK};
        q->work += added->work;
    }
    q->work_left = q->work;
    cli_sort(q->turns, q->count, sizeof *q->turns, compare_turns);
    return true;
}

/* One that is much of the work left gets as much of the threads, so that none is idle at the end.
 */
static unsigned threads_for(const queue *q, const turn *next) {
    const double for_memory = ceil(q->threads * next->memory / q->budget);
    const double for_work = round(q->threads * next->work / q->work_left);
    return (unsigned)fmin(fmax(fmax(for_memory, for_work), 1), q->threads);
}

static bool has_more_to_start(const queue *q) {
    return q->started < q->count && !cli_is_interrupted();
}

/* It is called with the lock held, and lets go of that while it works. */
static void take_turn(queue *q, unsigned threads) {
    const turn *mine = &q->turns[q->started++];
    q->threads_in_use += threads;
    cli_run run = cli_task_run(q->folder, mine->task);
    pthread_mutex_unlock(&q->lock);

    const int status = cli_task_perform(q->folder, &run, threads);

    pthread_mutex_lock(&q->lock);
    cli_task_settle(q->folder, mine->task, &run, status);
    cli_end(&run);
    q->threads_in_use -= threads;
    q->work_left -= mine->work;
    q->finished++;
    pthread_cond_broadcast(&q->changed);
}

static void *work(void *data) {
    queue *q = data;
    pthread_mutex_lock(&q->lock);
    while (has_more_to_start(q)) {
        const unsigned threads = threads_for(q, &q->turns[q->started]);
        if (q->threads_in_use + threads <= q->threads) {
            take_turn(q, threads);
        } else {
            pthread_cond_wait(&q->changed, &q->lock);
        }
    }
    pthread_mutex_unlock(&q->lock);
    return NULL;
}

static void wait_a_tick(queue *q) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += TICK_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(&q->changed, &q->lock, &until);
}

/* A save that fails here is left for the last one to report. A slow one comes less often. */
static void watch(queue *q) {
    double next_save = cli_seconds() + RECORD_SECONDS;
    size_t saved = 0;
    pthread_mutex_lock(&q->lock);
    while (has_more_to_start(q) || q->finished < q->started) {
        char stage[64];
        snprintf(stage, sizeof stage, "%zu of %zu files,", q->finished, q->count);
        if (!cli_is_interrupted()) {
            cli_on_progress(q->folder->run, stage, 1 - q->work_left / q->work);
        }
        const double now = cli_seconds();
        if (now > next_save && q->finished > saved) {
            cli_write_record(q->folder, &(mw_error){0});
            saved = q->finished;
            next_save = now + RECORD_SECONDS + 50 * (cli_seconds() - now);
        }
        wait_a_tick(q);
    }
    pthread_mutex_unlock(&q->lock);
}

/* A signal goes to a worker, which then stops at once, even if it is waiting for a pipe. */
static void watch_without_signals(queue *q) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    watch(q);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Their stacks may take an eighth of a cap on addresses. */
static size_t workers_wanted(const queue *q) {
    const double with_room = ceil(cli_address_cap() / 8 / STACK_BYTES);
    return (size_t)fmin(fmin(q->threads, (double)q->count), with_room);
}

/* False if not even one worker can be started. */
static bool run_workers(queue *q) {
    pthread_t *workers = calloc(q->threads, sizeof *workers);
    pthread_attr_t attributes;
    if (workers == NULL || pthread_attr_init(&attributes) != 0) {
        free(workers);
        return false;
    }
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const size_t wanted = workers_wanted(q);
    size_t count = 0;
    while (count < wanted && pthread_create(&workers[count], &attributes, work, q) == 0) {
        count++;
    }
    pthread_attr_destroy(&attributes);
    if (count > 0) {
        watch_without_signals(q);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(workers[i], NULL);
    }
    free(workers);
    return count > 0;
}

void cli_do_tasks(cli_folder *folder) {
    cli_run *run = folder->run;
    queue q = {.folder = folder,
               .budget = cli_memory_budget(run),
               .threads = mw_context_threads(run->ctx),
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .changed = PTHREAD_COND_INITIALIZER};
    const bool sound = line_up(&q) && (q.count == 0 || run_workers(&q));
    free(q.turns);
    if (!sound) {
        cli_fail_for_memory(&run->error);
    } else if (q.finished > 0) {
        cli_write_record(folder, &run->error);
    }
}
