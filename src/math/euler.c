#include "math/euler.h"

#include "math/matrix.h"

static const uint8_t axes_in_order[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0},
                                            {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};

/* Multiples of 90° are special cases, so that their rotation matrices come out exact. */
static mwi_quat axis_rotation(size_t axis, double whole_angle) {
    const double degrees = fmod(whole_angle, 720);
    const double eighths = degrees / 90;
    double parts[4] = {0, 0, 0, cos(degrees * (MWI_PI / 360))};
    parts[axis] = sin(degrees * (MWI_PI / 360));
    if (eighths == floor(eighths)) {
        const double size = fmod(eighths, 2) == 0 ? 1 : sqrt(0.5);
        parts[axis] = round(parts[axis] / size) * size + 0.0;
        parts[3] = round(parts[3] / size) * size + 0.0;
    }
    return mwi_quat_load(parts);
}

mwi_quat mwi_quat_from_euler(const double degrees[3], mwi_euler_order order) {
    mwi_quat q = {0, 0, 0, 1};
    for (size_t i = 0; i < 3; i++) {
        const size_t axis = axes_in_order[order][i];
        if (degrees[axis] != 0) {
            q = mwi_quat_multiply(axis_rotation(axis, degrees[axis]), q);
        }
    }
    return q;
}

void mwi_quat_to_euler(mwi_quat q, mwi_euler_order order, double degrees[3]) {
    mw_transform transform = mwi_transform_identity();
    mwi_quat_store(transform.rotation, q);
    const mwi_matrix matrix = mwi_matrix_compose(&transform);
    const size_t i = axes_in_order[order][0];
    const size_t j = axes_in_order[order][1];
    const size_t k = axes_in_order[order][2];
    const double *first = matrix.m + 4 * i;
    const double *second = matrix.m + 4 * j;
    const double *third = matrix.m + 4 * k;
    const double sign = j == (i + 1) % 3 ? 1 : -1;

    /* At gimbal lock (a middle angle of ±90°), the last angle takes the whole rotation. */
    const double across = hypot(first[i], first[j]);
    const bool locked = across < 1e-9;
    degrees[i] = locked ? 0 : atan2(sign * second[k], third[k]);
    degrees[j] = atan2(-sign * first[k], across);
    degrees[k] = locked ? atan2(-sign * second[i], second[j]) : atan2(sign * first[j], first[i]);
    for (size_t axis = 0; axis < 3; axis++) {
        degrees[axis] *= 180 / MWI_PI;
    }
}
