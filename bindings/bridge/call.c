/* Engines and calls: what a host gives an operation, and the reply. */
#include "call.h"

#include "base/fork.h"

const char *const mwb_type_names[] = {"int8",   "uint8",   "int16",  "uint16",
                                      "uint32", "float32", "float64"};

/* Scenes that share arrays share their contexts too, so the thread tells whose work it is. */
static _Thread_local mwb_call *running;

const char *mwb_version(void) {
    return mw_version();
}

mwb_engine *mwb_engine_create(unsigned threads) {
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.threads = threads;
    mw_context *ctx = mw_context_create(&opts, NULL);
    mwi_job job = mwi_job_begin(ctx, NULL);
    mwb_engine *engine = ctx != NULL ? mwi_alloc(&job, 1, sizeof *engine) : NULL;
    if (engine == NULL) {
        mw_context_free(ctx);
        return NULL;
    }
    atomic_init(&engine->references, 1);
    engine->ctx = ctx;
    return engine;
}

void mwb_engine_free(mwb_engine *engine) {
    if (engine != NULL && atomic_fetch_sub(&engine->references, 1) == 1) {
        mw_context *ctx = engine->ctx;
        mwi_free(ctx, engine);
        mw_context_free(ctx);
    }
}

void mwb_engine_after_fork(mwb_engine *engine) {
    mwi_pool_reset(engine->ctx->pool);
}

mwb_call *mwb_call_create(mwb_engine *engine) {
    mwi_job job = mwi_job_begin(engine->ctx, NULL);
    mwb_call *call = mwi_alloc_zeroed(&job, 1, sizeof *call);
    if (call == NULL) {
        return NULL;
    }
    atomic_fetch_add(&engine->references, 1);
    call->engine = engine;
    call->job = job;
    call->inputs.job = call->outputs.job = &call->job;
    mwi_json_writer_init(&call->result, &call->job, false);
    call->arena = mwi_arena_create(&call->job, NULL);
    call->outcome = mwi_report_create(&call->job);
    call->report = mwi_report_create(&call->job);
    if (!mwi_ok(&call->job)) {
        mwb_call_free(call);
        return NULL;
    }
    call->reply = mwi_text_begin(&call->outcome->job);
    return call;
}

void mwb_call_free(mwb_call *call) {
    if (call == NULL) {
        return;
    }
    mwb_engine *engine = call->engine;
    for (size_t i = 0; i < call->arrays.count; i++) {
        mwi_free(engine->ctx, (void *)call->arrays.items[i].view.data);
    }
    mwi_free(engine->ctx, call->arrays.items);
    mwi_free(engine->ctx, call->written.items);
    mwi_free(engine->ctx, call->reply.bytes.items);
    mwi_memory_files_free(&call->inputs);
    mwi_memory_files_free(&call->outputs);
    mwi_json_writer_free(&call->result);
    mw_report_free(call->outcome);
    mw_report_free(call->report);
    mwi_arena_release(call->arena);
    mwi_job_end(&call->job, NULL);
    mwi_free(engine->ctx, call);
    mwb_engine_free(engine);
}

void mwb_call_set_progress(mwb_call *call, mwb_progress progress, void *user) {
    call->progress = progress;
    call->user = user;
}

void mwb_call_cancel(mwb_call *call) {
    atomic_store(&call->cancelled, true);
}

mw_index mwb_choose(mwb_call *call, const char *what, const char *word, const char *const *words,
                    size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (mwi_same_string(word, words[i])) {
            return (mw_index)i;
        }
    }
    mwi_text known = mwi_text_begin(&call->job);
    for (size_t i = 0; i < count; i++) {
        mwi_text_format(&known, "%s%s", i > 0 ? ", " : "", words[i]);
    }
    mwi_set_error(&call->job, MW_ERROR_ARGUMENT, "%s must be one of %s, not \"%.100s\"", what,
                  mwi_text_string(&known), mwi_name_or_empty(word));
    mwi_text_free(&known);
    return MW_NONE;
}

/* Files and arrays. */

static bool check_size(mwb_call *call, const char *name, double bytes) {
    const double most = fmin((double)(SIZE_MAX / 2), 0x1p53);
    return mwi_ok(&call->job) &&
           ((bytes >= 0 && bytes <= most) ||
            mwi_fail(&call->job, MW_ERROR_LIMIT, "%.200s: it is too large for a %zu-bit engine",
                     name, 8 * sizeof(size_t)));
}

void *mwb_call_add_file(mwb_call *call, const char *name, double size) {
    const mwi_blob *bytes = check_size(call, name, size)
                                ? mwi_memory_files_add(&call->inputs, name, (size_t)size)
                                : NULL;
    return bytes != NULL ? bytes->data : NULL;
}

void *mwb_call_add_array(mwb_call *call, const char *name, const char *type, unsigned components,
                         double count) {
    mwi_job *job = &call->job;
    const mw_index found =
        mwb_choose(call, "an array's type", type, mwb_type_names, MWI_COUNT(mwb_type_names));
    const size_t size = found != MW_NONE ? mw_view_make(NULL, (mw_type)found, 1, 0).stride : 0;
    const double bytes = count * (double)size * fmax(components, 1);
    const char *kept = mwi_arena_string(job, call->arena, name);
    void *data = check_size(call, name, bytes) && MWI_RESERVE(job, &call->arrays, 1)
                     ? mwi_alloc(job, (size_t)bytes, 1)
                     : NULL;
    if (data != NULL) {
        call->arrays.items[call->arrays.count++] =
            (mwb_given_array){kept, mw_view_make(data, (mw_type)found, components, (size_t)count)};
    }
    return data;
}

/* The library's callbacks. */

static void on_warning(void *user, const mw_warning *warning) {
    (void)user;
    if (running != NULL && running->editor != NULL) {
        mw_editor_add_warning(running->editor, warning);
    } else if (running != NULL) {
        mw_report_add_warning(running->outcome, warning);
    }
}

static bool on_progress(void *user, const char *stage, double done) {
    (void)user;
    mwb_call *call = running;
    if (call != NULL && call->progress != NULL && !atomic_load(&call->cancelled) &&
        call->progress(call->user, stage, done) == 0) {
        mwb_call_cancel(call);
    }
    return call == NULL || !atomic_load(&call->cancelled);
}

static void on_file(void *user, const char *path, mw_file_use use) {
    (void)user;
    if (running != NULL && use == MW_FILE_WRITTEN && running->outputs.list.count == 0) {
        mwi_job *job = &running->outcome->job;
        MWI_ADD(job, &running->written, mwi_arena_string(job, running->arena, path));
    }
}

void mwb_route_callbacks(mw_context_opts *opts) {
    opts->on_warning = on_warning;
    opts->on_progress = on_progress;
    opts->on_file = on_file;
}

bool mwb_enter(mwb_call *call, mwb_scene *scene) {
    mwi_job *job = &call->job;
    call->outer = running;
    running = call;
    if (scene == NULL) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the scene has been freed");
    }
    if (atomic_exchange(&scene->busy, true)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "the scene is in use by another call: wait for that, or work on a copy");
    }
    call->scene = scene;
    return atomic_load(&call->cancelled) ? mwi_fail(job, MW_ERROR_CANCELLED, "cancelled")
                                         : mwi_ok(job);
}

bool mwb_leave(mwb_call *call) {
    running = call->outer;
    if (call->scene != NULL) {
        call->scene->context->ctx.opts.files = (mw_files){0};
        atomic_store(&call->scene->busy, false);
        call->scene = NULL;
    }
    return mwi_ok(&call->job);
}

/* The reply. */

static void put_files(const mwb_call *call, mwi_json_writer *json) {
    mwi_json_open_array(json, "files");
    for (size_t i = 0; i < call->outputs.list.count; i++) {
        const mwi_memory_file *file = &call->outputs.list.items[i];
        mwi_json_open_object(json, NULL);
        mwi_json_put_string(json, "name", file->name);
        mwi_json_put_unsigned(json, "size", file->bytes->size);
        mwi_json_close(json);
    }
    mwi_json_close(json);
    mwi_json_open_array(json, "written");
    for (size_t i = 0; i < call->written.count; i++) {
        mwi_json_put_string(json, NULL, call->written.items[i]);
    }
    mwi_json_close(json);
}

static void write_reply(mwb_call *call) {
    mwi_json_writer *json = &call->outcome->json;
    const mwi_text *result = &call->result.text;
    mw_report_put_outcome(call->outcome, &call->job.error);
    mwi_json_put_string(json, "summary", mw_report_summary(call->report));
    mwi_json_put_key(json, "report");
    mwi_report_print(call->report, &json->text);
    if (mwi_ok(&call->job) && result->bytes.count > 0) {
        mwi_json_put_key(json, "result");
        mwi_text_add(&json->text, result->bytes.items, result->bytes.count);
    }
    put_files(call, json);
    mwi_report_print(call->outcome, &call->reply);
}

const char *mwb_call_reply(mwb_call *call) {
    if (call->reply.bytes.count == 0 && mwi_ok(call->reply.job)) {
        write_reply(call);
    }
    const char *reply = mwi_text_string(&call->reply);
    return mwi_ok(call->reply.job)
               ? reply
               : "{\"ok\": false, \"status\": \"memory\", \"error\": \"there was not enough memory "
                 "for the reply\", \"summary\": \"\", \"report\": {}, \"files\": [], "
                 "\"written\": [], \"warnings\": []}";
}

const void *mwb_call_file(const mwb_call *call, unsigned index) {
    return index < call->outputs.list.count ? call->outputs.list.items[index].bytes->data : NULL;
}
