#ifndef MWI_MATH_QUAT_H
#define MWI_MATH_QUAT_H

#include "math/vec3.h"

typedef struct mwi_quat {
    double x, y, z, w;
} mwi_quat;

static inline mwi_quat mwi_quat_load(const double *values) {
    return (mwi_quat){values[0], values[1], values[2], values[3]};
}

static inline void mwi_quat_store(double *values, mwi_quat q) {
    values[0] = q.x;
    values[1] = q.y;
    values[2] = q.z;
    values[3] = q.w;
}

static inline double mwi_quat_dot(mwi_quat a, mwi_quat b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

static inline double mwi_quat_length(mwi_quat q) {
    return sqrt(mwi_quat_dot(q, q));
}

/* Whether it can be normalised. */
static inline bool mwi_quat_is_rotation(mwi_quat q) {
    return isnormal(mwi_quat_dot(q, q));
}

static inline mwi_quat mwi_quat_scale(mwi_quat q, double factor) {
    return (mwi_quat){q.x * factor, q.y * factor, q.z * factor, q.w * factor};
}

static inline mwi_quat mwi_quat_combine(mwi_quat a, double a_share, mwi_quat b, double b_share) {
    return (mwi_quat){a.x * a_share + b.x * b_share, a.y * a_share + b.y * b_share,
                      a.z * a_share + b.z * b_share, a.w * a_share + b.w * b_share};
}

/* Rotates by `b` first. */
static inline mwi_quat mwi_quat_multiply(mwi_quat a, mwi_quat b) {
    return (mwi_quat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                      a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                      a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
                      a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

static inline mwi_quat mwi_quat_conjugate(mwi_quat q) {
    return (mwi_quat){-q.x, -q.y, -q.z, q.w};
}

/* `q` is unit. */
static inline mwi_vec3 mwi_quat_rotate(mwi_quat q, mwi_vec3 v) {
    const mwi_vec3 axis = {q.x, q.y, q.z};
    const mwi_vec3 twice = mwi_scale(mwi_cross(axis, v), 2);
    return mwi_add(v, mwi_add(mwi_scale(twice, q.w), mwi_cross(axis, twice)));
}

static inline mwi_vec3 mwi_quat_rotate_back(mwi_quat q, mwi_vec3 v) {
    return mwi_quat_rotate(mwi_quat_conjugate(q), v);
}

/* The columns of a unit quaternion's rotation matrix. */
static inline void mwi_quat_to_axes(mwi_quat q, mwi_vec3 axes[3]) {
    axes[0] = (mwi_vec3){1 - 2 * (q.y * q.y + q.z * q.z), 2 * (q.x * q.y + q.z * q.w),
                         2 * (q.x * q.z - q.y * q.w)};
    axes[1] = (mwi_vec3){2 * (q.x * q.y - q.z * q.w), 1 - 2 * (q.x * q.x + q.z * q.z),
                         2 * (q.y * q.z + q.x * q.w)};
    axes[2] = (mwi_vec3){2 * (q.x * q.z + q.y * q.w), 2 * (q.y * q.z - q.x * q.w),
                         1 - 2 * (q.x * q.x + q.y * q.y)};
}

/* The rotation vector (axis times angle) of a unit quaternion, along the shorter arc. */
mwi_vec3 mwi_quat_to_rotation_vector(mwi_quat q);

/* A quaternion with no length gives the identity. */
mwi_quat mwi_quat_unit(mwi_quat q);

/* Normalises, in place, quaternions that start `stride` numbers apart. */
void mwi_quats_make_unit(double *values, size_t count, size_t stride);

/* Between unit quaternions, at a steady rate along the shorter arc. */
mwi_quat mwi_quat_slerp(mwi_quat from, mwi_quat to, double share);

/* The rotation that takes X, Y and Z to these orthonormal, right-handed axes. */
mwi_quat mwi_quat_from_axes(const mwi_vec3 axes[3]);

#endif
