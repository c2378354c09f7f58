#include "mesh/view.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    SCRATCH_NUMBERS = 4 * MWI_BLOCK,
    MAX_CHUNKS = 64,
    MIN_CHUNK_SIZE = 1 << 16
};

mw_view mw_view_make(const void *data, mw_type type, uint32_t components, size_t count) {
    mw_view view = {.data = data, .count = count, .components = components, .type = type};
    view.stride = (unsigned)type < MWI_TYPE_COUNT ? mwi_view_element_size(&view) : 0;
    return view;
}

double mwi_view_divisor(const mw_view *view) {
    static const double divisors[MWI_TYPE_COUNT] = {127, 255, 32767, 65535, 4294967295.0, 1, 1};
    return view->normalized ? divisors[view->type] : 1;
}

static inline void gather_sized(const char *in, size_t in_stride, size_t count, char *out,
                                size_t out_stride, size_t size) {
    for (size_t i = 0; i < count; i++) {
        memcpy(out + i * out_stride, in + i * in_stride, size);
    }
}

/* With the size a constant, each copy is a move or two and not a call. */
void mwi_view_gather(const mw_view *view, size_t first, size_t count, void *out, size_t stride) {
    const size_t size = mwi_view_element_size(view);
    if (count == 0) {
        return;
    }
    const char *in = mwi_view_at(view, first);
    if (view->stride == size && stride == size) {
        memcpy(out, in, count * size);
    } else if (size == 6) {
        gather_sized(in, view->stride, count, out, stride, 6);
    } else if (size == 8) {
        gather_sized(in, view->stride, count, out, stride, 8);
    } else if (size == 12) {
        gather_sized(in, view->stride, count, out, stride, 12);
    } else if (size == 16) {
        gather_sized(in, view->stride, count, out, stride, 16);
    } else {
        gather_sized(in, view->stride, count, out, stride, size);
    }
}

/* Packed elements from `first` on: in place if they can be, or else as many as fit in `scratch`. */
static const void *packed_run(const mw_view *view, size_t first, size_t *count, void *scratch) {
    if (mwi_view_is_packed(view)) {
        return mwi_view_at(view, first);
    }
    *count = mwi_min(*count, SCRATCH_NUMBERS / mwi_max(view->components, 1));
    mwi_view_gather(view, first, *count, scratch, mwi_view_element_size(view));
    return scratch;
}

static void read_with(const mwi_kernels *kernels, const mw_view *view, size_t first, size_t count,
                      double *out) {
    double scratch[SCRATCH_NUMBERS];
    for (size_t done = 0, run = 0; done < count; done += run) {
        run = count - done;
        const void *in = packed_run(view, first + done, &run, scratch);
        kernels->widen[view->type](in, run * view->components, out + done * view->components);
    }
    if (view->normalized && !mwi_type_is_float(view->type)) {
        kernels->normalize(out, count * view->components, mwi_view_divisor(view));
    }
}

void mwi_view_read(const mw_context *ctx, const mw_view *view, size_t first, size_t count,
                   double *out) {
    read_with(mwi_kernels_for(ctx), view, first, count, out);
}

typedef struct whole_read {
    const mw_context *ctx;
    const mw_view *view;
    double *out;
} whole_read;

static void read_range(void *data, size_t begin, size_t end) {
    const whole_read *all = data;
    mwi_view_read(all->ctx, all->view, begin, end - begin,
                  all->out + begin * all->view->components);
}

void mwi_view_read_all(const mw_context *ctx, const mw_view *view, double *out) {
    whole_read all = {.ctx = ctx, .view = view};
    all.out = out;
    mwi_parallel_for(ctx, view->count, MIN_CHUNK_SIZE, read_range, &all);
}

void mw_view_read_doubles(mw_view view, double *out) {
    read_with(&mwi_portable_kernels, &view, 0, view.count, out);
}

void mw_view_read_floats(mw_view view, float *out) {
    double scratch[SCRATCH_NUMBERS];
    for (size_t done = 0, run = 0; done < view.count; done += run) {
        run = mwi_min(view.count - done, SCRATCH_NUMBERS / view.components);
        read_with(&mwi_portable_kernels, &view, done, run, scratch);
        for (size_t i = 0; i < run * view.components; i++) {
            *out++ = (float)scratch[i];
        }
    }
}

static void widen_integers(mw_type type, const void *in, size_t count, uint32_t *restrict out) {
    if (type == MW_U32) {
        memcpy(out, in, count * sizeof *out);
    } else if (type == MW_U16) {
        for (size_t i = 0; i < count; i++) {
            out[i] = ((const uint16_t *)in)[i];
        }
    } else if (type == MW_U8) {
        for (size_t i = 0; i < count; i++) {
            out[i] = ((const uint8_t *)in)[i];
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            double value = 0;
            mwi_portable_kernels.widen[type]((const char *)in + i * mwi_type_size(type), 1, &value);
            out[i] = value >= 0 && value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
        }
    }
}

static uint32_t largest_integer(mw_type type) {
    static const uint32_t largest[] = {[MW_U8] = UINT8_MAX, [MW_U16] = UINT16_MAX};
    return type == MW_U8 || type == MW_U16 ? largest[type] : UINT32_MAX;
}

void mwi_view_read_whole(const mw_view *view, size_t first, size_t count, uint32_t highest,
                         uint32_t *out) {
    double scratch[SCRATCH_NUMBERS];
    for (size_t done = 0, run = 0; done < count; done += run) {
        run = count - done;
        const void *in = packed_run(view, first + done, &run, scratch);
        widen_integers(view->type, in, run * view->components, out + done * view->components);
    }
    if (highest < largest_integer(view->type)) {
        const size_t numbers = count * view->components;
        for (size_t i = 0; i < numbers; i++) {
            out[i] = out[i] < highest ? out[i] : highest;
        }
    }
}

void mwi_view_add_scaled(const mw_context *ctx, const mw_view *view, size_t first, size_t count,
                         double weight, double *out, size_t out_components) {
    const mwi_kernels *kernels = mwi_kernels_for(ctx);
    const size_t components = view->components;
    if (view->type == MW_F32 && mwi_view_is_packed(view) && components == out_components) {
        kernels->add_floats(mwi_view_at(view, first), count * components, weight, out);
        return;
    }
    double scratch[SCRATCH_NUMBERS];
    for (size_t done = 0, run = 0; done < count; done += run, out += run * out_components) {
        run = mwi_min(count - done, SCRATCH_NUMBERS / components);
        read_with(kernels, view, first + done, run, scratch);
        if (components == out_components) {
            kernels->add_doubles(scratch, run * components, weight, out);
            continue;
        }
        for (size_t i = 0; i < run; i++) {
            kernels->add_doubles(scratch + i * components, mwi_min(components, out_components),
                                 weight, out + i * out_components);
        }
    }
}

typedef struct measurement {
    const mwi_kernels *kernels;
    const mw_view *view;
    size_t chunk_size;
    mwi_range pieces[MAX_CHUNKS];
} measurement;

static mwi_range empty_range(void) {
    return (mwi_range){{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL},
                       {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL},
                       true};
}

static void measure_chunk(void *data, size_t begin, size_t end) {
    measurement *all = data;
    const mw_view *view = all->view;
    const size_t lanes = view->components <= 4 ? view->components : 1;
    mwi_range range = empty_range();
    double scratch[SCRATCH_NUMBERS];
    for (size_t at = begin, run = 0; at < end; at += run) {
        run = end - at;
        const void *in = packed_run(view, at, &run, scratch);
        all->kernels->measure[view->type](in, run * view->components, lanes, &range);
    }
    all->pieces[begin / all->chunk_size] = range;
}

mwi_range mwi_view_measure(const mw_context *ctx, const mw_view *view) {
    const size_t count = view->stride > 0 ? view->count : mwi_min(view->count, 1);
    measurement all;
    all.kernels = mwi_kernels_for(ctx);
    all.view = view;
    all.chunk_size = mwi_max(count / MAX_CHUNKS + 1, MIN_CHUNK_SIZE);
    mwi_parallel_for(ctx, count, all.chunk_size, measure_chunk, &all);

    /* Adding zero turns -0 into 0, which would otherwise depend on what came first. */
    mwi_range range = empty_range();
    for (size_t piece = 0; piece * all.chunk_size < count; piece++) {
        for (size_t k = 0; k < 4; k++) {
            range.low[k] = fmin(range.low[k], all.pieces[piece].low[k]) + 0.0;
            range.high[k] = fmax(range.high[k], all.pieces[piece].high[k]) + 0.0;
        }
        range.finite &= all.pieces[piece].finite;
    }
    return range;
}

size_t mwi_view_find_outside(const mw_view *view, double low, double high, double *found) {
    for (size_t i = 0; i < view->count; i++) {
        double element[MWI_MAX_COMPONENTS];
        read_with(&mwi_portable_kernels, view, i, 1, element);
        for (size_t k = 0; k < view->components; k++) {
            if (!isfinite(element[k]) || element[k] < low || element[k] > high) {
                *found = element[k];
                return i;
            }
        }
    }
    return view->count;
}

bool mwi_view_check(mwi_job *job, const mw_view *view, const char *what) {
    if ((unsigned)view->type >= MWI_TYPE_COUNT || (view->data == NULL && view->count > 0)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the %s have no data, or an unknown type", what);
    }
    if (view->count > job->ctx->opts.max_elements) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "there are %zu %s, and the limit is %" PRIu64 MWI_32_BIT_NOTE, view->count,
                        what, job->ctx->opts.max_elements);
    }
    return true;
}
