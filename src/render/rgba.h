/* Colours in linear light. */
#ifndef MWI_RENDER_RGBA_H
#define MWI_RENDER_RGBA_H

#include "math/vec3.h"

/* Four floats as one, which compilers keep in a vector register of any processor. */
typedef float mwi_rgba __attribute__((vector_size(16), aligned(4)));
typedef int32_t mwi_rgba_mask __attribute__((vector_size(16)));

static inline mwi_rgba mwi_rgba_grey(float level) {
    return (mwi_rgba){level, level, level, 1};
}

static inline mwi_rgba mwi_rgba_mix(mwi_rgba from, mwi_rgba to, float share) {
    return from + (to - from) * share;
}

/* Both are premultiplied. */
static inline mwi_rgba mwi_rgba_over(mwi_rgba front, mwi_rgba behind) {
    return front + behind * (1 - front[3]);
}

static inline mwi_rgba mwi_rgba_with_alpha(mwi_rgba color, float alpha) {
    color[3] = alpha;
    return color;
}

/* Component by component. Where `a` is NaN, these give `b`. */
static inline mwi_rgba mwi_rgba_max(mwi_rgba a, mwi_rgba b) {
    const mwi_rgba_mask first = a > b;
    return (mwi_rgba)(((mwi_rgba_mask)a & first) | ((mwi_rgba_mask)b & ~first));
}

static inline mwi_rgba mwi_rgba_min(mwi_rgba a, mwi_rgba b) {
    return -mwi_rgba_max(-a, -b);
}

static inline mwi_rgba mwi_rgba_saturate(mwi_rgba color) {
    return mwi_rgba_min(mwi_rgba_max(color, (mwi_rgba){0}), mwi_rgba_grey(1));
}

static inline float mwi_rgba_brightest(mwi_rgba color) {
    const float other = color[1] > color[2] ? color[1] : color[2];
    return color[0] > other ? color[0] : other;
}

static inline float mwi_rgba_darkest(mwi_rgba color) {
    return -mwi_rgba_brightest(-color);
}

/* Within 0 to 1, and 0 for NaN. */
static inline float mwi_saturate(float value) {
    const float raised = value > 0 ? value : 0;
    return raised < 1 ? raised : 1;
}

#endif
