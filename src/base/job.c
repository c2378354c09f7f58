#include "base/job.h"

#include "base/inputs.h"
#include "base/memory.h"
#include "base/unicode.h"
#include "base/warnings.h"

#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_SIZE = sizeof((mw_error){0}).message,
    LONGEST_SUBJECT = 200
};

typedef struct mwi_pending_warning {
    struct mwi_pending_warning *next;
    const char *code;
    const char *kind;
    size_t count;
    bool unavoidable;
    char message[MESSAGE_SIZE];
} mwi_pending_warning;

mwi_job mwi_job_begin(mw_context *ctx, const char *subject) {
    return (mwi_job){.ctx = ctx, .subject = subject};
}

/* A long path is truncated at the front, so that the cause always fits in the message. */
static size_t write_subject(char *message, const char *subject) {
    const size_t length = strlen(subject);
    const bool cut = length > LONGEST_SUBJECT;
    return (size_t)snprintf(message, MESSAGE_SIZE, "%s%s: ", cut ? "..." : "",
                            cut ? subject + length - LONGEST_SUBJECT : subject);
}

MWI_PRINTF(4, 0)
static void compose(char *message, const char *subject, const char *place, const char *format,
                    va_list arguments) {
    size_t used = subject != NULL ? write_subject(message, subject) : 0;
    if (place != NULL && place[0] != '\0') {
        used += (size_t)snprintf(message + used, MESSAGE_SIZE - used, "%.160s: ", place);
    }
    vsnprintf(message + used, MESSAGE_SIZE - used, format, arguments);
    mwi_make_printable(message, strlen(message));
}

void mwi_fail_at(mwi_job *job, mw_status status, const char *place, const char *format,
                 va_list arguments) {
    if (mwi_ok(job)) {
        job->error.status = status;
        compose(job->error.message, job->subject, place, format, arguments);
    }
}

void mwi_set_error(mwi_job *job, mw_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(job, status, NULL, format, arguments);
    va_end(arguments);
}

/* The link that leads to the warning of this kind, or else the empty one at the list's end. */
static mwi_pending_warning **find_warning(mwi_job *job, const char *kind) {
    mwi_pending_warning **link = &job->warnings;
    while (*link != NULL && strcmp((*link)->kind, kind) != 0) {
        link = &(*link)->next;
    }
    return link;
}

bool mwi_warn_again(mwi_job *job, const char *format) {
    mwi_pending_warning *earlier = *find_warning(job, format);
    if (earlier != NULL) {
        earlier->count++;
    }
    return earlier != NULL;
}

MWI_PRINTF(5, 0)
static void add_warning(mwi_job *job, const char *code, const char *kind, const char *place,
                        const char *format, va_list arguments) {
    if (!mwi_ok(job) || mwi_warn_again(job, kind)) {
        return;
    }
    mwi_pending_warning *warning = mwi_alloc(job, 1, sizeof *warning);
    if (warning != NULL) {
        *warning = (mwi_pending_warning){.code = code, .kind = kind, .count = 1};
        compose(warning->message, job->subject, place, format, arguments);
        *find_warning(job, kind) = warning;
    }
}

void mwi_warn_at(mwi_job *job, const char *code, const char *place, const char *format,
                 va_list arguments) {
    add_warning(job, code, format, place, format, arguments);
}

void mwi_warn_as(mwi_job *job, const char *code, const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_warning(job, code, kind, NULL, format, arguments);
    va_end(arguments);
}

void mwi_warn_unavoidable(mwi_job *job, const char *code, const char *kind, const char *format,
                          ...) {
    va_list arguments;
    va_start(arguments, format);
    add_warning(job, code, kind, NULL, format, arguments);
    va_end(arguments);
    mwi_pending_warning *warning = *find_warning(job, kind);
    if (warning != NULL) {
        warning->unavoidable = true;
    }
}

void mwi_warn(mwi_job *job, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mwi_warn_at(job, code, NULL, format, arguments);
    va_end(arguments);
}

static void forget_inputs(mwi_job *job) {
    while (job->inputs != NULL) {
        mwi_input *input = job->inputs;
        job->inputs = input->next;
        mwi_free(job->ctx, input);
    }
}

void mwi_job_absorb(mwi_job *job, mwi_job *other) {
    while (other->inputs != NULL) {
        mwi_input *input = other->inputs;
        other->inputs = input->next;
        input->next = job->inputs;
        job->inputs = input;
    }
    if (mwi_ok(job) && !mwi_ok(other)) {
        job->error = other->error;
    }
    while (other->warnings != NULL) {
        mwi_pending_warning *warning = other->warnings;
        other->warnings = warning->next;
        warning->next = NULL;
        mwi_pending_warning **link = find_warning(job, warning->kind);
        if (*link == NULL) {
            *link = warning;
        } else {
            (*link)->count += warning->count;
            mwi_free(job->ctx, warning);
        }
    }
}

mwi_job mwi_job_trial(const mwi_job *job) {
    mwi_job trial = mwi_job_begin(job->ctx, job->subject);
    trial.trial = true;
    return trial;
}

void mwi_job_abandon(mwi_job *job, mwi_job *trial) {
    const mw_status status = trial->error.status;
    if (mwi_ok(job) && (status == MW_ERROR_MEMORY || status == MW_ERROR_CANCELLED)) {
        job->error = trial->error;
    }
    forget_inputs(trial);
    mwi_job_take_warnings(trial, NULL, NULL);
}

size_t mwi_job_take_warnings(mwi_job *job, mwi_warning_sink *sink, void *data) {
    size_t total = 0;
    while (job->warnings != NULL) {
        mwi_pending_warning *pending = job->warnings;
        job->warnings = pending->next;
        if (sink != NULL) {
            sink(data, &(mw_warning){pending->code, pending->message, pending->count});
        }
        total += pending->unavoidable ? 0 : pending->count;
        mwi_free(job->ctx, pending);
    }
    return total;
}

bool mwi_job_flush(mwi_job *job) {
    if (job->trial) {
        return mwi_ok(job);
    }
    const mw_context_opts *opts = &job->ctx->opts;
    const size_t total =
        mwi_job_take_warnings(job, mwi_ok(job) ? opts->on_warning : NULL, opts->user);
    if (total > 0 && opts->strict) {
        return mwi_fail(job, MW_ERROR_STRICT, "%zu warning%s, and strict mode allows none", total,
                        total == 1 ? "" : "s");
    }
    return mwi_ok(job);
}

mw_status mwi_job_end(mwi_job *job, mw_error *err) {
    mwi_job_flush(job);
    forget_inputs(job);
    if (err != NULL) {
        *err = job->error;
    }
    return job->error.status;
}

bool mwi_progress(mwi_job *job, const char *stage, uint64_t done, uint64_t total) {
    const mw_context_opts *opts = &job->ctx->opts;
    const double share = done < total ? (double)done / (double)total : 1.0;
    if (mwi_ok(job) && opts->on_progress != NULL && !opts->on_progress(opts->user, stage, share)) {
        return mwi_fail(job, MW_ERROR_CANCELLED, "cancelled while %s", stage);
    }
    return mwi_ok(job);
}

bool mwi_budget_take(mwi_job *job, uint64_t bytes) {
    if (bytes > job->ctx->opts.max_decoded_bytes - job->decoded_bytes) {
        return false;
    }
    job->decoded_bytes += bytes;
    return true;
}

bool mwi_opts_read(mwi_job *job, void *opts, const void *given) {
    if (given == NULL) {
        return true;
    }
    size_t our_size = 0;
    size_t given_size = 0;
    memcpy(&our_size, opts, sizeof our_size);
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the options have no size: call their init first");
    }
    memcpy(opts, given, mwi_min(our_size, given_size));
    return true;
}
