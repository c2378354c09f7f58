/* Contact reduction to four points: the deepest, and then those that span the largest area. */
#include "physics/collision/collide.h"

/* A unit of gap costs a point this much distance from the others. With a far lower penalty, a rough
 * body tips onto its rim, sinks in the middle and is pushed out again, without end. */
#define GAP_PENALTY 150.0

/* Among points that are level to within this slope, the first choice is on the rim. */
#define LEVEL 0.002

/* How much a point would add to those that are chosen. */
static double gain_of(const mwi_contact_patch *patch, mwi_vec3 middle, mwi_vec3 at) {
    const mwi_contact_point *chosen = patch->points;
    if (patch->count == 0) {
        return GAP_PENALTY * LEVEL * mwi_length(mwi_sub(at, middle));
    }
    if (patch->count == 1) {
        return mwi_length(mwi_sub(at, chosen[0].at));
    }
    const mwi_vec3 third = patch->count == 3 ? chosen[2].at : at;
    const double winding =
        mwi_dot(mwi_triangle_cross(chosen[0].at, chosen[1].at, third), patch->normal);
    double outside = -HUGE_VAL;
    for (size_t i = 0; i < patch->count; i++) {
        const mwi_vec3 edge = mwi_unit(mwi_sub(chosen[(i + 1) % patch->count].at, chosen[i].at));
        const double left = mwi_dot(mwi_cross(edge, mwi_sub(at, chosen[i].at)), patch->normal);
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

static void choose_four(mwi_contact_patch *patch, const mwi_contact_point *points, size_t count) {
    mwi_vec3 middle = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        middle = mwi_add_scaled(middle, points[i].at, 1 / (double)count);
    }
    size_t chosen[MWI_MANIFOLD_POINTS] = {0};
    for (patch->count = 0; patch->count < MWI_MANIFOLD_POINTS; patch->count++) {
        double best = -HUGE_VAL;
        for (size_t i = 0; i < count; i++) {
            const double score = gain_of(patch, middle, points[i].at) - GAP_PENALTY * points[i].gap;
            if (score > best && !is_among(chosen, patch->count, i)) {
                best = score;
                chosen[patch->count] = i;
            }
        }
        patch->points[patch->count] = points[chosen[patch->count]];
    }
}

void mwi_reduce_contacts(mwi_contact_patch *patch, const mwi_contact_point *points, size_t count) {
    if (count > MWI_MANIFOLD_POINTS) {
        choose_four(patch, points, count);
    } else {
        memcpy(patch->points, points, count * sizeof *points);
        patch->count = count;
    }
}
