#include "physics/solver/bearings.h"

enum {
    MAX_ROUNDS = 10
};

/* Shares a load among the bearings as springs under a rigid plate would take it. */
static void share_load(mwi_bearing *bearings, size_t count, mwi_wrench load) {
    double total = 0;
    mwi_vec3 center = {0, 0, 0};
    for (mwi_bearing *b = bearings; b < bearings + count; b++) {
        total += b->stiffness;
        center = mwi_add_scaled(center, b->arm, b->stiffness);
        b->force = (mwi_vec3){0, 0, 0};
    }
    if (total == 0) {
        return;
    }
    center = mwi_scale(center, 1 / total);
    mwi_tensor moments = {0};
    double diagonal = 1e-10 * mwi_dot(center, center); /* or a point or a line would be singular */
    for (const mwi_bearing *b = bearings; b < bearings + count; b++) {
        const mwi_vec3 out = mwi_sub(b->arm, center);
        mwi_tensor_add_outer_product(&moments, out, -b->stiffness / total);
        diagonal += mwi_dot(out, out) * b->stiffness / total;
    }
    moments.xx += diagonal;
    moments.yy += diagonal;
    moments.zz += diagonal;
    const mwi_tensor inverse = mwi_tensor_invert(&moments);
    const mwi_vec3 turn =
        mwi_tensor_apply(&inverse, mwi_sub(load.torque, mwi_cross(center, load.force)));
    for (mwi_bearing *b = bearings; b < bearings + count; b++) {
        const mwi_vec3 force = mwi_add(load.force, mwi_cross(turn, mwi_sub(b->arm, center)));
        b->force = mwi_scale(force, b->stiffness / total);
    }
}

/* Lifts off the bearings that pull hardest, until none pulls. */
static bool share_without_pulling(mwi_bearing *bearings, size_t count, mwi_wrench load) {
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        share_load(bearings, count, load);
        double least = 0;
        for (const mwi_bearing *b = bearings; b < bearings + count; b++) {
            least = mwi_lesser(mwi_dot(b->force, b->normal), least);
        }
        if (least == 0) {
            return true;
        }
        for (mwi_bearing *b = bearings; b < bearings + count; b++) {
            b->stiffness = mwi_dot(b->force, b->normal) < least / 2 ? 0 : b->stiffness;
        }
    }
    return false;
}

/* The second sharing gives each bearing friction in proportion to its normal force. */
bool mwi_bear_load(mwi_bearing *bearings, size_t count, mwi_wrench load) {
    if (!share_without_pulling(bearings, count, load)) {
        return false;
    }
    for (mwi_bearing *b = bearings; b < bearings + count; b++) {
        b->stiffness = mwi_dot(b->force, b->normal);
    }
    return share_without_pulling(bearings, count, load);
}
