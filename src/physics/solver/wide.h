/* SIMD arithmetic for several contacts at once: four where the including file is built for AVX2,
 * and otherwise two. No lane's result may depend on another's, so that both give the same bits. */
#ifndef MWI_PHYSICS_SOLVER_WIDE_H
#define MWI_PHYSICS_SOLVER_WIDE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#define LANES 4
#else
#define LANES 2
#endif

typedef double wide __attribute__((vector_size(8 * LANES)));
typedef int64_t mask __attribute__((vector_size(8 * LANES))); /* all ones where true */

#ifdef __AVX2__

static inline wide all(double value) {
    return _mm256_set1_pd(value);
}

static inline bool any(mask holds) {
    return _mm256_movemask_pd((wide)holds) != 0;
}

static inline wide choose(mask holds, wide yes, wide no) {
    return _mm256_blendv_pd(no, yes, (wide)holds);
}

static inline wide root(wide x) {
    return _mm256_sqrt_pd(x);
}

static inline wide lesser(wide a, wide b) {
    return _mm256_min_pd(a, b);
}

static inline wide greater(wide a, wide b) {
    return _mm256_max_pd(a, b);
}

/* Four doubles from `offset` bytes into each lane's record. */
static inline void load_four(char *const records[LANES], size_t offset, wide out[4]) {
    for (size_t half = 0; half < 2; half++) {
        const size_t at = offset + 2 * sizeof(double) * half;
        const wide even =
            _mm256_loadu2_m128d((double *)(records[2] + at), (double *)(records[0] + at));
        const wide odd =
            _mm256_loadu2_m128d((double *)(records[3] + at), (double *)(records[1] + at));
        out[2 * half] = _mm256_unpacklo_pd(even, odd);
        out[2 * half + 1] = _mm256_unpackhi_pd(even, odd);
    }
}

static inline void store_four(char *const records[LANES], size_t offset, const wide values[4]) {
    for (size_t half = 0; half < 2; half++) {
        const size_t at = offset + 2 * sizeof(double) * half;
        _mm256_storeu2_m128d((double *)(records[2] + at), (double *)(records[0] + at),
                             _mm256_unpacklo_pd(values[2 * half], values[2 * half + 1]));
        _mm256_storeu2_m128d((double *)(records[3] + at), (double *)(records[1] + at),
                             _mm256_unpackhi_pd(values[2 * half], values[2 * half + 1]));
    }
}

#else

static inline wide all(double value) {
    return (wide){value, value};
}

static inline bool any(mask holds) {
    return (holds[0] | holds[1]) != 0;
}

static inline wide choose(mask holds, wide yes, wide no) {
    return (wide)(((mask)yes & holds) | ((mask)no & ~holds));
}

static inline wide root(wide x) {
    return (wide){sqrt(x[0]), sqrt(x[1])};
}

static inline wide lesser(wide a, wide b) {
    return choose(a < b, a, b);
}

static inline wide greater(wide a, wide b) {
    return choose(a > b, a, b);
}

static inline void load_four(char *const records[LANES], size_t offset, wide out[4]) {
    for (size_t i = 0; i < 4; i++) {
        out[i] = (wide){((double *)(records[0] + offset))[i], ((double *)(records[1] + offset))[i]};
    }
}

static inline void store_four(char *const records[LANES], size_t offset, const wide values[4]) {
    for (size_t i = 0; i < 4; i++) {
        ((double *)(records[0] + offset))[i] = values[i][0];
        ((double *)(records[1] + offset))[i] = values[i][1];
    }
}

#endif

/* The value where the comparison holds, and otherwise 0. */
static inline wide only(mask holds, wide value) {
    return (wide)((mask)value & holds);
}

static inline wide magnitude(wide x) {
    return greater(x, -x);
}

typedef struct wide3 {
    wide x, y, z;
} wide3;

static inline wide3 add(wide3 a, wide3 b) {
    return (wide3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline wide3 subtract(wide3 a, wide3 b) {
    return (wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline wide3 times(wide3 v, wide factor) {
    return (wide3){v.x * factor, v.y * factor, v.z * factor};
}

static inline wide dot(wide3 a, wide3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline wide3 cross(wide3 a, wide3 b) {
    return (wide3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline wide3 choose3(mask holds, wide3 yes, wide3 no) {
    return (wide3){choose(holds, yes.x, no.x), choose(holds, yes.y, no.y),
                   choose(holds, yes.z, no.z)};
}

static inline wide3 only3(mask holds, wide3 v) {
    return (wide3){only(holds, v.x), only(holds, v.y), only(holds, v.z)};
}

/* A matrix is three rows. */
static inline wide3 by_rows(const wide3 rows[3], wide3 v) {
    return (wide3){dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
}

static inline wide3 by_columns(const wide3 rows[3], wide3 v) {
    return add(add(times(rows[0], v.x), times(rows[1], v.y)), times(rows[2], v.z));
}

/* A symmetric matrix, in the order of mwi_tensor. */
typedef struct tensor {
    wide xx, yy, zz, xy, xz, yz;
} tensor;

static inline wide3 by_tensor(const tensor *t, wide3 v) {
    return (wide3){t->xx * v.x + t->xy * v.y + t->xz * v.z, t->xy * v.x + t->yy * v.y + t->yz * v.z,
                   t->xz * v.x + t->yz * v.y + t->zz * v.z};
}

/* Adds the dot products of `a` with `b`, which are known to be symmetric. */
static inline void add_products(tensor *t, const wide3 a[3], const wide3 b[3]) {
    t->xx += dot(a[0], b[0]);
    t->yy += dot(a[1], b[1]);
    t->zz += dot(a[2], b[2]);
    t->xy += dot(a[0], b[1]);
    t->xz += dot(a[0], b[2]);
    t->yz += dot(a[1], b[2]);
}

static inline tensor invert(const tensor *t) {
    const wide xx = t->yy * t->zz - t->yz * t->yz;
    const wide xy = t->xz * t->yz - t->xy * t->zz;
    const wide xz = t->xy * t->yz - t->xz * t->yy;
    const wide scale = 1 / (t->xx * xx + t->xy * xy + t->xz * xz);
    return (tensor){xx * scale,
                    (t->xx * t->zz - t->xz * t->xz) * scale,
                    (t->xx * t->yy - t->xy * t->xy) * scale,
                    xy * scale,
                    xz * scale,
                    (t->xy * t->xz - t->xx * t->yz) * scale};
}

/* Gershgorin's upper bound. */
static inline wide eigenvalue_bound(const tensor *t) {
    const wide3 off = {magnitude(t->yz), magnitude(t->xz), magnitude(t->xy)};
    return greater(t->xx + off.y + off.z, greater(t->yy + off.x + off.z, t->zz + off.x + off.y));
}

/* By a unit quaternion x, y, z, w. */
static inline wide3 rotate(const wide q[4], wide3 v) {
    const wide3 axis = {q[0], q[1], q[2]};
    const wide3 twice = times(cross(axis, v), all(2));
    return add(v, add(times(twice, q[3]), cross(axis, twice)));
}

#endif
