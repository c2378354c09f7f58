#ifndef MWI_MATH_VEC3_H
#define MWI_MATH_VEC3_H

#include <meshwright/base.h>

#include <math.h>

#define MWI_PI 3.14159265358979323846

typedef struct mwi_vec3 {
    double x, y, z;
} mwi_vec3;

static inline mwi_vec3 mwi_vec3_load(const double *values) {
    return (mwi_vec3){values[0], values[1], values[2]};
}

/* Element `index` of a packed list. */
static inline mwi_vec3 mwi_vec3_at(const double *values, size_t index) {
    return mwi_vec3_load(values + 3 * index);
}

static inline void mwi_vec3_store(double *values, mwi_vec3 v) {
    values[0] = v.x;
    values[1] = v.y;
    values[2] = v.z;
}

static inline mwi_vec3 mwi_add(mwi_vec3 a, mwi_vec3 b) {
    return (mwi_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline mwi_vec3 mwi_sub(mwi_vec3 a, mwi_vec3 b) {
    return (mwi_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline mwi_vec3 mwi_scale(mwi_vec3 v, double factor) {
    return (mwi_vec3){v.x * factor, v.y * factor, v.z * factor};
}

static inline mwi_vec3 mwi_negate(mwi_vec3 v) {
    return (mwi_vec3){-v.x, -v.y, -v.z};
}

static inline mwi_vec3 mwi_add_scaled(mwi_vec3 to, mwi_vec3 v, double factor) {
    return mwi_add(to, mwi_scale(v, factor));
}

static inline double mwi_dot(mwi_vec3 a, mwi_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline mwi_vec3 mwi_cross(mwi_vec3 a, mwi_vec3 b) {
    return (mwi_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double mwi_length(mwi_vec3 v) {
    return sqrt(mwi_dot(v, v));
}

/* Normalises, or gives the fallback for a vector with no direction. */
static inline mwi_vec3 mwi_unit_or(mwi_vec3 v, mwi_vec3 fallback) {
    const double length = mwi_length(v);
    return length > 0 ? (mwi_vec3){v.x / length, v.y / length, v.z / length} : fallback;
}

static inline mwi_vec3 mwi_unit(mwi_vec3 v) {
    return mwi_unit_or(v, v);
}

/* Some unit vector at right angles to `v`. */
static inline mwi_vec3 mwi_perpendicular(mwi_vec3 v) {
    const mwi_vec3 other = fabs(v.x) < fabs(v.y) ? (mwi_vec3){1, 0, 0} : (mwi_vec3){0, 1, 0};
    return mwi_unit_or(mwi_cross(other, v), (mwi_vec3){1, 0, 0});
}

/* The normal of a counter-clockwise triangle, with twice its area for a length. */
static inline mwi_vec3 mwi_triangle_cross(mwi_vec3 a, mwi_vec3 b, mwi_vec3 c) {
    return mwi_cross(mwi_sub(b, a), mwi_sub(c, a));
}

/* Unlike fmin and fmax these are single instructions, and give `b` if either is NaN. */
static inline double mwi_lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double mwi_greater(double a, double b) {
    return a > b ? a : b;
}

static inline double mwi_clamp(double value, double low, double high) {
    const double raised = value < low ? low : value;
    return raised > high ? high : raised;
}

/* Rounds to an integer with ties to even, and never gives -0. It is for values below 2^51, and
 * needs neither a library call nor SSE4.1. */
static inline double mwi_nearest_whole(double value) {
    return value + 0x1.8p52 - 0x1.8p52;
}

static inline bool mwi_all_finite(const double *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) {
        finite &= isfinite(values[i]) != 0;
    }
    return finite;
}

static inline bool mwi_all_equal(const double *a, const double *b, size_t count) {
    bool equal = true;
    for (size_t i = 0; i < count; i++) {
        equal &= a[i] == b[i];
    }
    return equal;
}

#endif
