/* Four points to stand for many: the deepest, and then those that span the most. */
#include "physics/collision/touch.h"

/* A point that is higher by 1 must be this much farther out to be preferred. With far less, a rough
 * body tips onto its rim, sinks in the middle, and is shoved out again for ever. */
#define GAP_PENALTY 150.0

/* Of points that are level, to this slope, the first choice is at the rim. */
#define LEVEL 0.002

/* How much a point would add to those that are chosen. */
static double gain_of(const mwi_touch *touch, mwi_vec3 middle, mwi_vec3 at) {
    const mwi_touch_point *chosen = touch->points;
    if (touch->count == 0) {
        return GAP_PENALTY * LEVEL * mwi_length(mwi_sub(at, middle));
    }
    if (touch->count == 1) {
        return mwi_length(mwi_sub(at, chosen[0].at));
    }
    const mwi_vec3 third = touch->count == 3 ? chosen[2].at : at;
    const double winding =
        mwi_dot(mwi_triangle_cross(chosen[0].at, chosen[1].at, third), touch->normal);
    double outside = -HUGE_VAL;
    for (size_t i = 0; i < touch->count; i++) {
        const mwi_vec3 edge = mwi_unit(mwi_sub(chosen[(i + 1) % touch->count].at, chosen[i].at));
        const double left = mwi_dot(mwi_cross(edge, mwi_sub(at, chosen[i].at)), touch->normal);
        outside = mwi_greater(winding < 0 ? left : -left, outside);
    }
    return outside;
}

static bool is_among(const size_t *indices, size_t count, size_t index) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= indices[i] == index;
    }
    return found;
}

static void choose_four(mwi_touch *touch, const mwi_touch_point *points, size_t count) {
    mwi_vec3 middle = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        middle = mwi_add_scaled(middle, points[i].at, 1 / (double)count);
    }
    size_t chosen[MWI_TOUCH_POINTS] = {0};
    for (touch->count = 0; touch->count < MWI_TOUCH_POINTS; touch->count++) {
        double best = -HUGE_VAL;
        for (size_t i = 0; i < count; i++) {
            const double score = gain_of(touch, middle, points[i].at) - GAP_PENALTY * points[i].gap;
            if (score > best && !is_among(chosen, touch->count, i)) {
                best = score;
                chosen[touch->count] = i;
            }
        }
        touch->points[touch->count] = points[chosen[touch->count]];
    }
}

void mwi_touch_choose(mwi_touch *touch, const mwi_touch_point *points, size_t count) {
    if (count > MWI_TOUCH_POINTS) {
        choose_four(touch, points, count);
    } else {
        memcpy(touch->points, points, count * sizeof *points);
        touch->count = count;
    }
}
