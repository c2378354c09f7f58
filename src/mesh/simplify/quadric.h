/* A sum of squared distances from planes (Garland and Heckbert, 1997), as a function of the offset
 * d from some origin: dᵀ A d + 2 b · d + c. Each point is its own quadric's origin, so that no
 * digits are lost far from the world's. */
#ifndef MWI_MESH_SIMPLIFY_QUADRIC_H
#define MWI_MESH_SIMPLIFY_QUADRIC_H

#include "math/vec3.h"

typedef struct mwi_quadric {
    double xx, xy, xz, yy, yz, zz;
    mwi_vec3 b;
    double c;
} mwi_quadric;

/* Adds weight × (g · d)². */
static inline void mwi_quadric_add_square(mwi_quadric *q, mwi_vec3 g, double weight) {
    const mwi_vec3 h = mwi_scale(g, weight);
    q->xx += h.x * g.x;
    q->xy += h.x * g.y;
    q->xz += h.x * g.z;
    q->yy += h.y * g.y;
    q->yz += h.y * g.z;
    q->zz += h.z * g.z;
}

/* Adds weight × (g · d + value)². */
static inline void mwi_quadric_add_plane(mwi_quadric *q, mwi_vec3 g, double value, double weight) {
    mwi_quadric_add_square(q, g, weight);
    q->b = mwi_add(q->b, mwi_scale(g, weight * value));
    q->c += weight * value * value;
}

static inline mwi_vec3 mwi_quadric_times(const mwi_quadric *q, mwi_vec3 d) {
    return (mwi_vec3){q->xx * d.x + q->xy * d.y + q->xz * d.z,
                      q->xy * d.x + q->yy * d.y + q->yz * d.z,
                      q->xz * d.x + q->yz * d.y + q->zz * d.z};
}

static inline double mwi_quadric_at(const mwi_quadric *q, mwi_vec3 d) {
    const double value = mwi_dot(d, mwi_add(mwi_quadric_times(q, d), mwi_scale(q->b, 2))) + q->c;
    return (value + fabs(value)) / 2; /* not below 0, in a form that has no branch */
}

/* The same function, with its origin moved by `d`. */
static inline mwi_quadric mwi_quadric_moved(mwi_quadric q, mwi_vec3 d) {
    q.c = mwi_quadric_at(&q, d);
    q.b = mwi_add(q.b, mwi_quadric_times(&q, d));
    return q;
}

static inline mwi_quadric mwi_quadric_sum(const mwi_quadric *p, const mwi_quadric *q) {
    return (mwi_quadric){p->xx + q->xx, p->xy + q->xy, p->xz + q->xz,       p->yy + q->yy,
                         p->yz + q->yz, p->zz + q->zz, mwi_add(p->b, q->b), p->c + q->c};
}

static inline mwi_quadric mwi_quadric_scaled(const mwi_quadric *q, double factor) {
    return (mwi_quadric){q->xx * factor, q->xy * factor, q->xz * factor,          q->yy * factor,
                         q->yz * factor, q->zz * factor, mwi_scale(q->b, factor), q->c * factor};
}

static inline double mwi_quadric_trace(const mwi_quadric *q) {
    return q->xx + q->yy + q->zz;
}

/* The minimum of the function plus pull × |d - near|². This Tikhonov regularisation settles the
 * directions in which the function is flat. Cramer's rule is accurate enough for a 3 × 3 system of
 * this condition. */
static inline mwi_vec3 mwi_quadric_lowest(const mwi_quadric *q, mwi_vec3 near, double pull) {
    const mwi_vec3 slope = mwi_add(mwi_quadric_times(q, near), q->b);
    const double xx = q->xx + pull;
    const double yy = q->yy + pull;
    const double zz = q->zz + pull;
    const mwi_quadric adjugate = {.xx = yy * zz - q->yz * q->yz,
                                  .xy = q->xz * q->yz - q->xy * zz,
                                  .xz = q->xy * q->yz - q->xz * yy,
                                  .yy = xx * zz - q->xz * q->xz,
                                  .yz = q->xy * q->xz - xx * q->yz,
                                  .zz = xx * yy - q->xy * q->xy};
    const double determinant = xx * adjugate.xx + q->xy * adjugate.xy + q->xz * adjugate.xz;
    const double factor = 1 / (fabs(determinant) + 1e-290);
    return mwi_sub(near, mwi_scale(mwi_quadric_times(&adjugate, slope), factor));
}

#endif
