#include "base/context.h"

#include "base/job.h"
#include "base/memory.h"
#include "base/platform/platform.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>

#if MWI_HAS_AVX2
#include <cpuid.h>
#endif

#define GIB (UINT64_C(1) << 30)

const char *mw_version(void) {
    return MW_VERSION;
}

const char *mw_status_name(mw_status status) {
    static const char *const names[] = {"ok",          "argument", "io",     "malformed",
                                        "unsupported", "limit",    "memory", "denied",
                                        "cancelled",   "strict",   "failed"};
    return (size_t)status < MWI_COUNT(names) ? names[status] : "unknown";
}

void mwi_opts_init(void *opts, size_t size, const void *defaults, size_t defaults_size) {
    if (opts == NULL || size < sizeof size) {
        return;
    }
    memset(opts, 0, size);
    memcpy(opts, defaults, mwi_min(size, defaults_size));
    memcpy(opts, &size, sizeof size);
}

void mw_context_opts_init(mw_context_opts *opts, size_t size) {
    const char *simd = getenv("MESHWRIGHT_SIMD");
    const mw_context_opts defaults = {
        .simd = simd == NULL || strcmp(simd, "off") != 0,
        .max_file_bytes = 16 * GIB,
        .max_decoded_bytes = 4 * GIB,
        .max_elements = UINT64_C(1) << 30,
        .max_objects = UINT64_C(1) << 24,
        .max_nesting = 256,
    };
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

/* The system must also save the wide registers. Zig's runtime has no __builtin_cpu_supports. */
static bool processor_has_avx2(void) {
#if MWI_HAS_AVX2
    enum {
        SSE_AND_AVX_STATE = 6
    };
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || (b & bit_AVX2) == 0) {
        return false;
    }
    __cpuid(1, a, b, c, d);
    if ((c & bit_OSXSAVE) == 0) {
        return false;
    }
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & SSE_AND_AVX_STATE) == SSE_AND_AVX_STATE;
#else
    return false;
#endif
}

static bool resolve_options(mwi_job *job, mw_context_opts *opts, const mw_context_opts *given) {
    mw_context_opts_init(opts, sizeof *opts);
    if (!mwi_opts_read(job, opts, given)) {
        return false;
    }
    if ((opts->allocator.resize == NULL) != (opts->allocator.release == NULL)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "an allocator needs both of its functions");
    }
    if (opts->allocator.resize == NULL) {
        opts->allocator = mwi_system_allocator();
    }
    if (opts->threads == 0) {
        opts->threads = mwi_os_processor_count();
    }
    opts->threads = (unsigned)mwi_min(opts->threads, MWI_MAX_THREADS);

    opts->max_file_bytes = mwi_min64(opts->max_file_bytes, MWI_MOST_BYTES);
    opts->max_decoded_bytes = mwi_min64(opts->max_decoded_bytes, MWI_MOST_BYTES);
    opts->max_elements = mwi_min64(opts->max_elements, MWI_MOST_ELEMENTS);
    opts->max_objects = mwi_min64(opts->max_objects, mwi_min(MWI_MOST_ELEMENTS, MW_NONE / 2));
    return true;
}

mw_context *mw_context_create(const mw_context_opts *opts, mw_error *err) {
    mw_context settled = {0};
    mwi_job job = mwi_job_begin(&settled, NULL);
    mw_context *ctx = NULL;
    if (resolve_options(&job, &settled.opts, opts)) {
        settled.use_avx2 = settled.opts.simd && processor_has_avx2();
        settled.pool = mwi_pool_create(&job);
        ctx = mwi_alloc(&job, 1, sizeof *ctx);
    }
    if (mwi_job_end(&job, err) != MW_OK || ctx == NULL) {
        mwi_pool_free(&settled, settled.pool);
        mwi_free(&settled, ctx);
        return NULL;
    }
    *ctx = settled;
    return ctx;
}

void mw_context_free(mw_context *ctx) {
    if (ctx != NULL) {
        mwi_pool_free(ctx, ctx->pool);
        mwi_free(ctx, ctx);
    }
}

unsigned mw_context_threads(const mw_context *ctx) {
    return ctx->opts.threads;
}

const char *mw_context_simd(const mw_context *ctx) {
    return ctx->use_avx2 ? "avx2" : "portable";
}

void mw_bytes_free(mw_context *ctx, mw_bytes *bytes) {
    if (bytes != NULL) {
        mwi_free(ctx, bytes->data);
        *bytes = (mw_bytes){0};
    }
}
