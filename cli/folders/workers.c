/* Runs the tasks on worker threads, the largest first (longest-processing-time scheduling).
 *
 * A task that needs a fraction of the memory budget gets at least that fraction of the threads. So
 * limiting the threads in use also limits memory, and a task that needs all of it runs alone. */
#include "folders/folders.h"
#include "run/messages.h"
#include "support/paths.h"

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

/* Protects sources, and side files that have since become another model's texture or buffer. */
static bool is_guarded(const void *data, const char *path) {
    const cli_folder *folder = data;
    const mwi_stamp stamp = mwi_os_stat(path);
    const bool is_side_file = mw_format_from_path(path) == MW_FORMAT_UNKNOWN;
    return cli_is_source(folder, path) ||
           (is_side_file && cli_identities_have(&folder->earlier_inputs, &stamp));
}

/* Each model is run just as if it had been named alone. */
cli_run cli_task_run(const cli_folder *folder, const cli_task *task) {
    const cli_run *whole = folder->run;
    const mwi_stamp out = folder->out != NULL ? mwi_os_stat(folder->out) : (mwi_stamp){0};
    return (cli_run){.call = whole->call,
                     .input = task->input,
                     .output = task->output,
                     .tree = whole->input,
                     .guard = {is_guarded, folder},
                     .listings = {.out = out.identity},
                     .start_time = cli_seconds(),
                     .quiet = true,
                     .holds_warnings = true};
}

int cli_make_folders(cli_run *run, const char *path) {
    char *part = strdup(path);
    if (part == NULL) {
        return cli_fail_for_memory(&run->error);
    }
    int status = CLI_SUCCESS;
    for (char *slash = strchr(part + mwi_os_root_length(part), '/');
         slash != NULL && status == CLI_SUCCESS; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const int error = cli_make_folder(part);
        if (error != 0) {
            status = cli_fail(&run->error, MW_ERROR_IO, "%s: the folder cannot be made: %s", part,
                              cli_describe_error(error).text);
        }
        *slash = '/';
    }
    free(part);
    return status;
}

/* The report belongs to the folder's context, since it outlasts the task's. */
static int perform_task(const cli_folder *folder, cli_run *run, unsigned threads) {
    if (cli_find(run->call, "report") != NULL) {
        run->report = mw_report_create(folder->run->ctx, &run->error);
    }
    const bool ready = run->error.status == MW_OK && cli_begin(run, threads) == CLI_SUCCESS &&
                       cli_make_recipe(run) == CLI_SUCCESS &&
                       (run->output == NULL || cli_make_folders(run, run->output) == CLI_SUCCESS);
    return ready ? cli_perform(run, NULL) : CLI_FAILURE;
}

/* Prints the run's messages, and keeps what the record and the report need. One call at a time. */
static void finish_task(cli_folder *folder, cli_task *task, cli_run *run, int status) {
    task->files = run->files;
    run->files = (cli_files){0};
    if (status != CLI_SUCCESS && run->error.status == MW_ERROR_CANCELLED) {
        return;
    }
    task->outcome = status == CLI_SUCCESS ? CLI_DONE : CLI_FAILED;
    task->status = run->error.status;
    if (run->report != NULL) {
        cli_report_outcome(run);
    }
    task->report = run->report;
    run->report = NULL;
    folder->run->report_is_incomplete |=
        task->report == NULL || task->files.incomplete || run->report_is_incomplete;
    for (size_t i = 0; i < run->warning_count; i++) {
        const cli_warning *held = &run->warnings[i];
        cli_show_warning(folder->run, task->input,
                         &(mw_warning){held->code, held->message, held->count});
    }
    if (status != CLI_SUCCESS) {
        cli_clear_progress(folder->run);
        cli_print_about("error", task->input, run->error.message);
    }
}

void cli_do_task(cli_folder *folder, cli_task *task, cli_run *run) {
    finish_task(folder, task, run, perform_task(folder, run, mw_context_threads(folder->run->ctx)));
}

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

    const int status = perform_task(q->folder, &run, threads);

    pthread_mutex_lock(&q->lock);
    finish_task(q->folder, mine->task, &run, status);
    cli_end(&run);
    q->threads_in_use -= threads;
    q->work_left -= mine->work;
    q->finished++;
    pthread_cond_broadcast(&q->changed);
}

static void *run_worker(void *data) {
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
    clock_gettime(CLOCK_REALTIME, &until);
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
    while (count < wanted && mwi_os_start_thread(&workers[count], STACK_BYTES, run_worker, q)) {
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
