/* A job is one call of the API: its context, its first error and its warnings.
 *
 * Internal functions take the job first and return false or NULL once they have failed it. Only the
 * first error is kept, so code may run on past a failure and look at the job later. */
#ifndef MWI_BASE_JOB_H
#define MWI_BASE_JOB_H

#include "base/context.h"

#include <stdarg.h>

/* To MinGW's GCC, plain `printf` is Microsoft's, which has no %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define MWI_PRINTF(format_at, arguments_at)                                                        \
    __attribute__((format(gnu_printf, format_at, arguments_at)))
#else
#define MWI_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#endif

typedef struct mwi_job {
    mw_context *ctx;
    const char *subject; /* the file that messages begin with, or NULL */
    mw_error error;
    struct mwi_pending_warning *warnings;
    struct mwi_input *inputs; /* the files that it has read or looked for */
    uint64_t decoded_bytes;
    bool trial; /* it does not report its warnings */
} mwi_job;

mwi_job mwi_job_begin(mw_context *ctx, const char *subject);

/* Reports the warnings so far. False if the job has failed, as a strict job does on a warning. */
bool mwi_job_flush(mwi_job *job);

/* Flushes, and hands the outcome to the caller of the API. */
mw_status mwi_job_end(mwi_job *job, mw_error *err);

static inline bool mwi_ok(const mwi_job *job) {
    return job->error.status == MW_OK;
}

/* `place` is a line, an offset or a JSON pointer, or NULL. */
void mwi_fail_at(mwi_job *job, mw_status status, const char *place, const char *format,
                 va_list arguments) MWI_PRINTF(4, 0);
void mwi_warn_at(mwi_job *job, const char *code, const char *place, const char *format,
                 va_list arguments) MWI_PRINTF(4, 0);

void mwi_set_error(mwi_job *job, mw_status status, const char *format, ...) MWI_PRINTF(3, 4);

/* Lets a function fail and return in one statement, with a value that analysers can see. */
static inline bool mwi_false(void) {
    return false;
}
#define mwi_fail(...) (mwi_set_error(__VA_ARGS__), mwi_false())

/* Warnings with the same format are counted, and the first is kept. `code` must be a literal. */
void mwi_warn(mwi_job *job, const char *code, const char *format, ...) MWI_PRINTF(3, 4);

/* The same, for a format that serves several kinds of warning: those of one `kind` are counted. */
void mwi_warn_as(mwi_job *job, const char *code, const char *kind, const char *format, ...)
    MWI_PRINTF(4, 5);

/* The same, for a loss that no file of the output's format could avoid. Strict mode allows it. */
void mwi_warn_unavoidable(mwi_job *job, const char *code, const char *kind, const char *format, ...)
    MWI_PRINTF(4, 5);

/* Counts a repeat of an earlier warning, if there is one, so the caller need not find its place. */
bool mwi_warn_again(mwi_job *job, const char *format);

/* Takes over the error and the warnings of a job that ran on another thread. */
void mwi_job_absorb(mwi_job *job, mwi_job *other);

/* A job for speculative work. End it with mwi_job_absorb to keep its error and warnings, or with
 * mwi_job_abandon, which passes on only running out of memory and cancellation. */
mwi_job mwi_job_trial(const mwi_job *job);
void mwi_job_abandon(mwi_job *job, mwi_job *trial);

/* False if the job has failed or is now cancelled. Only for the thread that began the job. */
bool mwi_progress(mwi_job *job, const char *stage, uint64_t done, uint64_t total);

/* Charges decoded bytes to the context's limit. False, with no error set, if that is exceeded. */
bool mwi_budget_take(mwi_job *job, uint64_t bytes);

/* Copies the caller's options, which may be NULL, over `opts`, which holds the defaults. */
bool mwi_opts_read(mwi_job *job, void *opts, const void *given);

#endif
