#include "run/run.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "run/targets.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void note_file(void *user, const char *path, mw_file_use use) {
    cli_run *run = user;
    const cli_stamp stamp = use == MW_FILE_ABSENT && run->tree != NULL
                                ? cli_stamp_of_absent(&run->listings, path)
                                : cli_stamp_of(path);
    run->files.incomplete |= run->listings.incomplete;
    cli_files_add(&run->files, strdup(path), use, stamp);
}

bool cli_begin(cli_run *run, unsigned threads) {
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.threads = threads;
    opts.strict = cli_find(run, "strict") != NULL;
    opts.on_warning = cli_on_warning;
    opts.on_progress = cli_on_progress;
    opts.on_file = note_file;
    opts.is_protected = cli_is_protected;
    opts.user = run;
    run->ctx = mw_context_create(&opts, &run->error);
    return run->ctx != NULL;
}

void cli_forget_warnings(cli_run *run, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        free(run->warnings[i].code);
        free(run->warnings[i].message);
    }
    run->warning_count -= count;
    for (size_t i = first; i < run->warning_count; i++) {
        run->warnings[i] = run->warnings[i + count];
    }
}

void cli_end(cli_run *run) {
    cli_forget_warnings(run, 0, run->warning_count);
    if (run->details_stream != NULL) {
        fclose(run->details_stream);
    }
    free(run->details);
    free(run->warnings);
    cli_files_free(&run->files);
    cli_listings_free(&run->listings);
    mw_context_free(run->ctx);
}
