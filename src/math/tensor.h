/* Symmetric 3 × 3 matrices, such as inertia. */
#ifndef MWI_MATH_TENSOR_H
#define MWI_MATH_TENSOR_H

#include "math/quat.h"

typedef struct mwi_tensor {
    double xx, yy, zz, xy, xz, yz;
} mwi_tensor;

static inline mwi_vec3 mwi_tensor_apply(const mwi_tensor *t, mwi_vec3 v) {
    return (mwi_vec3){t->xx * v.x + t->xy * v.y + t->xz * v.z,
                      t->xy * v.x + t->yy * v.y + t->yz * v.z,
                      t->xz * v.x + t->yz * v.y + t->zz * v.z};
}

static inline mwi_tensor mwi_tensor_scale(const mwi_tensor *t, double factor) {
    return (mwi_tensor){t->xx * factor, t->yy * factor, t->zz * factor,
                        t->xy * factor, t->xz * factor, t->yz * factor};
}

/* Adds `factor` times v vᵀ. */
static inline void mwi_tensor_add_outer_product(mwi_tensor *t, mwi_vec3 v, double factor) {
    t->xx += factor * v.x * v.x;
    t->yy += factor * v.y * v.y;
    t->zz += factor * v.z * v.z;
    t->xy += factor * v.x * v.y;
    t->xz += factor * v.x * v.z;
    t->yz += factor * v.y * v.z;
}

/* The tensor must be positive definite. */
static inline mwi_tensor mwi_tensor_invert(const mwi_tensor *t) {
    const mwi_tensor cofactors = {t->yy * t->zz - t->yz * t->yz, t->xx * t->zz - t->xz * t->xz,
                                  t->xx * t->yy - t->xy * t->xy, t->xz * t->yz - t->xy * t->zz,
                                  t->xy * t->yz - t->xz * t->yy, t->xy * t->xz - t->xx * t->yz};
    const double determinant = t->xx * cofactors.xx + t->xy * cofactors.xy + t->xz * cofactors.xz;
    return mwi_tensor_scale(&cofactors, 1 / determinant);
}

/* R t Rᵀ, where R is the unit quaternion's matrix. */
static inline mwi_tensor mwi_tensor_rotate(const mwi_tensor *t, mwi_quat rotation) {
    mwi_vec3 rows[3];
    mwi_quat_to_axes(mwi_quat_conjugate(rotation), rows);
    const mwi_vec3 x = mwi_tensor_apply(t, rows[0]);
    const mwi_vec3 y = mwi_tensor_apply(t, rows[1]);
    const mwi_vec3 z = mwi_tensor_apply(t, rows[2]);
    return (mwi_tensor){mwi_dot(rows[0], x), mwi_dot(rows[1], y), mwi_dot(rows[2], z),
                        mwi_dot(rows[0], y), mwi_dot(rows[0], z), mwi_dot(rows[1], z)};
}

#endif
