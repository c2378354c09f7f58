/* Rotations that turn one direction or frame into another. */
#ifndef MWI_MATH_ROTATIONS_H
#define MWI_MATH_ROTATIONS_H

#include "math/matrix.h"

#define MWI_NO_TURN ((mwi_quat){0, 0, 0, 1})

/* The shortest rotation between two directions, or none if either has no length. */
static inline mwi_quat mwi_swing(mwi_vec3 from, mwi_vec3 to) {
    const double lengths = mwi_length(from) * mwi_length(to);
    const double w = lengths + mwi_dot(from, to);
    if (!(lengths > 0)) {
        return MWI_NO_TURN;
    }
    const mwi_vec3 axis = w > 1e-12 * lengths ? mwi_cross(from, to) : mwi_perpendicular(from);
    return mwi_quat_unit((mwi_quat){axis.x, axis.y, axis.z, w});
}

/* `turn`, and then the swing that makes it take `from` along `to`. */
static inline mwi_quat mwi_aim(mwi_quat turn, mwi_vec3 from, mwi_vec3 to) {
    return mwi_quat_multiply(mwi_swing(mwi_quat_rotate(turn, from), to), turn);
}

/* The part of `v` at right angles to a unit axis. */
static inline mwi_vec3 mwi_across(mwi_vec3 v, mwi_vec3 axis) {
    return mwi_add_scaled(v, axis, -mwi_dot(v, axis));
}

/* `turn`, and then the roll about a unit axis that takes `from` nearest to `to`. */
static inline mwi_quat mwi_roll(mwi_quat turn, mwi_vec3 axis, mwi_vec3 from, mwi_vec3 to) {
    const mwi_vec3 a = mwi_across(mwi_quat_rotate(turn, from), axis);
    const mwi_vec3 b = mwi_across(to, axis);
    const double half = atan2(mwi_dot(mwi_cross(a, b), axis), mwi_dot(a, b)) / 2;
    const mwi_vec3 v = mwi_scale(axis, sin(half));
    return mwi_quat_multiply((mwi_quat){v.x, v.y, v.z, cos(half)}, turn);
}

/* The twist of a swing-twist decomposition about a unit axis. */
static inline mwi_quat mwi_twist(mwi_quat q, mwi_vec3 axis) {
    const mwi_vec3 v = mwi_scale(axis, mwi_dot((mwi_vec3){q.x, q.y, q.z}, axis));
    return mwi_quat_unit((mwi_quat){v.x, v.y, v.z, q.w});
}

/* The rotation `b` in the frame of `a`. */
static inline mwi_quat mwi_relative_turn(mwi_quat a, mwi_quat b) {
    return mwi_quat_multiply(mwi_quat_conjugate(a), b);
}

static inline double mwi_degrees_apart(mwi_quat a, mwi_quat b) {
    return 360 / MWI_PI * acos(fmin(fabs(mwi_quat_dot(a, b)), 1));
}

static inline double mwi_degrees_between(mwi_vec3 a, mwi_vec3 b) {
    return 180 / MWI_PI * atan2(mwi_length(mwi_cross(a, b)), mwi_dot(a, b));
}

/* A mirror is a rotation times -1, and that factor cancels between two poses. */
static inline mwi_quat mwi_rotation_of(mwi_matrix matrix) {
    const bool is_mirror = mwi_matrix_determinant(&matrix) < 0;
    for (size_t i = 0; is_mirror && i < 12; i++) {
        matrix.m[i] = -matrix.m[i];
    }
    const mw_transform transform = mwi_matrix_decompose(&matrix);
    return mwi_quat_load(transform.rotation);
}

#endif
