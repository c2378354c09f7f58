/* The kernels that compilers vectorise well by themselves. Each SIMD variant includes this file,
 * and so gets its own copy for its own instruction set. */
#ifndef MWI_MESH_STREAM_KERNELS_H
#define MWI_MESH_STREAM_KERNELS_H

#include "mesh/kernels.h"

#include <math.h>

/* 96 bytes are whole vector registers, and whole elements of one to four components of any type. So
 * each lane of a run sees one component only, and the lanes can be sorted out at the end. */
enum {
    RUN_BYTES = 96
};

static inline void include_in_range(mwi_range *range, size_t component, double low, double high) {
    range->low[component] = low < range->low[component] ? low : range->low[component];
    range->high[component] = high > range->high[component] ? high : range->high[component];
}

/* x × 0 is 0 unless x is infinite or NaN, which then stays in the sum. */
#define DEFINE_MEASURE(name, type)                                                                 \
    static void name(const void *in, size_t count, size_t components, mwi_range *range) {          \
        typedef type number;                                                                       \
        enum {                                                                                     \
            LANES = RUN_BYTES / sizeof(number)                                                     \
        };                                                                                         \
        const number *values = in;                                                                 \
        const size_t in_runs = count / LANES * LANES;                                              \
        number low[LANES];                                                                         \
        number high[LANES];                                                                        \
        number poison[LANES] = {0};                                                                \
        for (size_t lane = 0; lane < LANES && in_runs > 0; lane++) {                               \
            low[lane] = high[lane] = values[lane];                                                 \
        }                                                                                          \
        for (size_t run = 0; run < in_runs; run += LANES) {                                        \
            _Pragma("GCC unroll 1") for (size_t lane = 0; lane < LANES; lane++) {                  \
                const number value = values[run + lane];                                           \
                low[lane] = value < low[lane] ? value : low[lane];                                 \
                high[lane] = value > high[lane] ? value : high[lane];                              \
                poison[lane] = (number)(poison[lane] + value * 0);                                 \
            }                                                                                      \
        }                                                                                          \
        for (size_t first = 0; first < LANES && in_runs > 0; first += components) {                \
            for (size_t k = 0; k < components; k++) {                                              \
                include_in_range(range, k, (double)low[first + k], (double)high[first + k]);       \
                range->finite &= poison[first + k] == 0;                                           \
            }                                                                                      \
        }                                                                                          \
        for (size_t first = in_runs; first < count; first += components) {                         \
            for (size_t k = 0; k < components; k++) {                                              \
                include_in_range(range, k, (double)values[first + k], (double)values[first + k]);  \
                range->finite &= isfinite((double)values[first + k]) != 0;                         \
            }                                                                                      \
        }                                                                                          \
    }

#define DEFINE_WIDEN(name, type)                                                                   \
    static void name(const void *in, size_t count, double *restrict out) {                         \
        typedef type number;                                                                       \
        const number *restrict values = in;                                                        \
        for (size_t i = 0; i < count; i++) {                                                       \
            out[i] = (double)values[i];                                                            \
        }                                                                                          \
    }

#define DEFINE_FOR_TYPE(suffix, type)                                                              \
    DEFINE_MEASURE(measure_##suffix, type)                                                         \
    DEFINE_WIDEN(widen_##suffix, type)

DEFINE_FOR_TYPE(i8, int8_t)
DEFINE_FOR_TYPE(u8, uint8_t)
DEFINE_FOR_TYPE(i16, int16_t)
DEFINE_FOR_TYPE(u16, uint16_t)
DEFINE_FOR_TYPE(u32, uint32_t)
DEFINE_FOR_TYPE(f32, float)
DEFINE_FOR_TYPE(f64, double)

static void normalize(double *values, size_t count, double divisor) {
    for (size_t i = 0; i < count; i++) {
        const double scaled = values[i] / divisor;
        values[i] = scaled < -1 ? -1 : scaled;
    }
}

static void add_floats(const float *restrict in, size_t count, double weight,
                       double *restrict out) {
    for (size_t i = 0; i < count; i++) {
        out[i] += weight * (double)in[i];
    }
}

static void add_doubles(const double *restrict in, size_t count, double weight,
                        double *restrict out) {
    for (size_t i = 0; i < count; i++) {
        out[i] += weight * in[i];
    }
}

/* The start of a mwi_kernels initialiser. */
#define STREAM_KERNELS                                                                             \
    .measure = {measure_i8,  measure_u8,  measure_i16, measure_u16,                                \
                measure_u32, measure_f32, measure_f64},                                            \
    .widen = {widen_i8, widen_u8, widen_i16, widen_u16, widen_u32, widen_f32, widen_f64},          \
    .normalize = normalize, .add_floats = add_floats, .add_doubles = add_doubles

#endif
