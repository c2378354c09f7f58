/* The convex hull of points in a plane. */
#ifndef MWI_MATH_OUTLINE_H
#define MWI_MATH_OUTLINE_H

#include <stddef.h>

typedef struct mwi_shadow {
    double x, y;
    size_t number; /* the caller's; each is different */
} mwi_shadow;

/* Above 0 if `c` is to the left of the way from `a` to `b`. */
static inline double mwi_left_turn(mwi_shadow a, mwi_shadow b, mwi_shadow c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* Sorts the shadows, and returns how many are on the outline, which runs counter-clockwise and
 * needs room for twice as many. */
size_t mwi_outline(mwi_shadow *shadows, size_t count, mwi_shadow *outline);

#endif
