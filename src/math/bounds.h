#ifndef MWI_MATH_BOUNDS_H
#define MWI_MATH_BOUNDS_H

#include "math/vec3.h"

static inline mw_bounds mwi_bounds_empty(void) {
    return (mw_bounds){{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
}

static inline bool mwi_bounds_is_empty(const mw_bounds *bounds) {
    return bounds->low[0] > bounds->high[0];
}

static inline void mwi_bounds_join(mw_bounds *bounds, const mw_bounds *other) {
    for (int axis = 0; axis < 3; axis++) {
        const double low = other->low[axis];
        const double high = other->high[axis];
        bounds->low[axis] = low < bounds->low[axis] ? low : bounds->low[axis];
        bounds->high[axis] = high > bounds->high[axis] ? high : bounds->high[axis];
    }
}

static inline void mwi_bounds_add(mw_bounds *bounds, mwi_vec3 p) {
    const mw_bounds point = {{p.x, p.y, p.z}, {p.x, p.y, p.z}};
    mwi_bounds_join(bounds, &point);
}

/* The bounds of points that are stored as consecutive x, y and z. */
static inline mw_bounds mwi_bounds_of_points(const double *points, size_t count) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < count; i++) {
        mwi_bounds_add(&bounds, mwi_vec3_at(points, i));
    }
    return bounds;
}

static inline void mwi_bounds_grow(mw_bounds *bounds, double distance) {
    for (int axis = 0; axis < 3; axis++) {
        bounds->low[axis] -= distance;
        bounds->high[axis] += distance;
    }
}

/* Grows the box to enclose its sweep along `shift`. */
static inline void mwi_bounds_sweep(mw_bounds *bounds, mwi_vec3 shift) {
    const double along[3] = {shift.x, shift.y, shift.z};
    for (int axis = 0; axis < 3; axis++) {
        bounds->low[axis] += mwi_lesser(along[axis], 0);
        bounds->high[axis] += mwi_greater(along[axis], 0);
    }
}

static inline bool mwi_bounds_overlap(const mw_bounds *a, const mw_bounds *b) {
    bool overlap = true;
    for (int axis = 0; axis < 3; axis++) {
        overlap &= (a->low[axis] <= b->high[axis]) & (b->low[axis] <= a->high[axis]);
    }
    return overlap;
}

/* The smallest clearance between `inner` and the faces of `outer`; negative if it sticks out. */
static inline double mwi_bounds_clearance(const mw_bounds *outer, const mw_bounds *inner) {
    double room = HUGE_VAL;
    for (int axis = 0; axis < 3; axis++) {
        room = mwi_lesser(inner->low[axis] - outer->low[axis], room);
        room = mwi_lesser(outer->high[axis] - inner->high[axis], room);
    }
    return room;
}

static inline mwi_vec3 mwi_bounds_size(const mw_bounds *bounds) {
    return mwi_sub(mwi_vec3_load(bounds->high), mwi_vec3_load(bounds->low));
}

/* Corners are numbered from 0 to 7, with a bit for each axis. */
static inline mwi_vec3 mwi_bounds_corner(const mw_bounds *bounds, size_t corner) {
    return (mwi_vec3){((corner & 1) != 0 ? bounds->high : bounds->low)[0],
                      ((corner & 2) != 0 ? bounds->high : bounds->low)[1],
                      ((corner & 4) != 0 ? bounds->high : bounds->low)[2]};
}

static inline mwi_vec3 mwi_bounds_centre(const mw_bounds *bounds) {
    return mwi_scale(mwi_add(mwi_vec3_load(bounds->low), mwi_vec3_load(bounds->high)), 0.5);
}

#endif
