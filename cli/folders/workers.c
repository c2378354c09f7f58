/* Runs the tasks on worker threads, the largest first (longest-processing-time scheduling).
 *
 * A task that needs a fraction of the memory budget gets at least that fraction of the threads. So
 * limiting the threads in use also limits memory, and a task that needs all of it runs alone. */
#include "folders/tasks.h"
#include "run/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MEGABYTE 1e6

/* Estimates of memory: for each byte of a model, for any model, and for the pixels of images. The
 * benchmarks' models take up to 7 times their size to convert, and 14 times to optimise. */
#define CONVERTING_FACTOR 8
#define COMPRESSING_FACTOR 16
#define BASE_BYTES (8 * MEGABYTE)
#define PIXEL_BYTES (256 * MEGABYTE)

enum {
    STACK_BYTES = 8 << 20,
    LEAST_WORK = 20000, /* what even an empty model costs */
    TICK_NANOSECONDS = 100000000,
    RECORD_SECONDS = 5 /* between saves of the record, for a run that is killed outright */
};

typedef struct queue_item {
    cli_task *task;
    double memory;
    double work; /* in bytes of model */
} queue_item;

typedef struct queue {
    cli_folder *folder;
    queue_item *items;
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

/* What a .gltf refers to is not known before it is read, but its buffer usually has the same stem.
 */
static double size_on_disk(const cli_task *task) {
    double size = fmax((double)task->stamp.size, 0);
    if (mw_format_from_path(task->input) == MW_FORMAT_GLTF) {
        char *buffer = cli_format("%.*s.bin", (int)cli_stem_length(task->input), task->input);
        size += buffer != NULL ? fmax((double)mwi_os_stat(buffer).size, 0) : 0;
        free(buffer);
    }
    return size;
}

static double memory_estimate(const cli_run *run, double model_size) {
    const bool compresses = mw_recipe_has_option(run->recipe, "optimize") ||
                            mw_recipe_has_option(run->recipe, "preset") ||
                            mw_recipe_has_option(run->recipe, "compress");
    const bool decodes_images = mw_recipe_has_option(run->recipe, "textures") ||
                                mw_recipe_has_option(run->recipe, "max-texture") ||
                                mw_recipe_has_option(run->recipe, "preset") ||
                                strcmp(run->call->command->name, "render") == 0;
    return model_size * (compresses ? COMPRESSING_FACTOR : CONVERTING_FACTOR) + BASE_BYTES +
           (decodes_images ? PIXEL_BYTES : 0);
}

static int compare_items(const void *a, const void *b) {
    const queue_item *first = a;
    const queue_item *second = b;
    if (first->work != second->work) {
        return first->work > second->work ? -1 : 1;
    }
    return (first->task > second->task) - (first->task < second->task);
}

static bool fill_queue(queue *q) {
    for (size_t i = 0; i < q->folder->task_count; i++) {
        cli_task *task = &q->folder->tasks[i];
        if (task->outcome != CLI_PENDING) {
            continue;
        }
        queue_item *added = CLI_APPEND(q->items, q->count);
        if (added == NULL) {
            return false;
        }
        const double size = size_on_disk(task);
        *added = (queue_item){task, memory_estimate(q->folder->run, size), size + LEAST_WORK};
        q->work += added->work;
    }
    q->work_left = q->work;
    cli_sort(q->items, q->count, sizeof *q->items, compare_items);
    return true;
}

/* A task also gets its fraction of the remaining work in threads, so none is idle at the end. */
static unsigned threads_for(const queue *q, const queue_item *next) {
    const double for_memory = ceil(q->threads * next->memory / q->budget);
    const double for_work = round(q->threads * next->work / q->work_left);
    return (unsigned)fmin(fmax(fmax(for_memory, for_work), 1), q->threads);
}

static bool has_more_to_start(const queue *q) {
    return q->started < q->count && !cli_is_interrupted();
}

/* Called with the lock held, which it releases while the task runs. */
static void run_next(queue *q, unsigned threads) {
    const queue_item *mine = &q->items[q->started++];
    q->threads_in_use += threads;
    cli_run run = cli_task_run(q->folder, mine->task);
    pthread_mutex_unlock(&q->lock);

    const int status = cli_task_perform(q->folder, &run, threads);

    pthread_mutex_lock(&q->lock);
    cli_task_finish(q->folder, mine->task, &run, status);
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
        const unsigned threads = threads_for(q, &q->items[q->started]);
        if (q->threads_in_use + threads <= q->threads) {
            run_next(q, threads);
        } else {
            pthread_cond_wait(&q->changed, &q->lock);
        }
    }
    pthread_mutex_unlock(&q->lock);
    return NULL;
}

static void wait_a_tick(queue *q) {
    struct timespec until;
    timespec_get(&until, TIME_UTC);
    until.tv_nsec += TICK_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(&q->changed, &q->lock, &until);
}

/* Shows progress, and saves the record now and then: less often if that is slow. Only the final
 * save reports a failure. */
static void watch(void *data) {
    queue *q = data;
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

/* The workers' stacks may take an eighth of the address space. */
static size_t workers_wanted(const queue *q) {
    const double with_room = ceil(cli_address_limit() / 8 / STACK_BYTES);
    return (size_t)fmin(fmin(q->threads, (double)q->count), with_room);
}

/* False if not even one worker can be started. */
static bool run_workers(queue *q) {
    pthread_t *workers = calloc(q->threads, sizeof *workers);
    const size_t wanted = workers != NULL ? workers_wanted(q) : 0;
    size_t count = 0;
    while (count < wanted && mwi_os_start_thread(&workers[count], STACK_BYTES, work, q)) {
        count++;
    }
    if (count > 0) {
        /* A signal must reach a worker, to stop it even while it waits for a pipe. */
        mwi_os_without_signals(watch, q);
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
               .budget = cli_find(run->call, "memory") != NULL
                             ? cli_number(run->call, "memory", 0) * MEGABYTE
                             : cli_memory_limit() / 2,
               .threads = mw_context_threads(run->ctx),
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .changed = PTHREAD_COND_INITIALIZER};
    const bool ok = fill_queue(&q) && (q.count == 0 || run_workers(&q));
    free(q.items);
    if (!ok) {
        cli_fail_for_memory(&run->error);
    } else if (q.finished > 0) {
        cli_write_record(folder, &run->error);
    }
}
