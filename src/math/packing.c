#include "math/packing.h"

#define SHORT_ONE 32767.0

void mwi_rotation_pack(mwi_quat rotation, unsigned bits, int16_t out[4]) {
    const bool unit = fabs(mwi_quat_dot(rotation, rotation) - 1) < 1e-3;
    rotation = unit ? rotation : mwi_quat_unit(rotation);
    const double excess = mwi_quat_dot(rotation, rotation) - 1;
    double q[4];
    mwi_quat_store(q, rotation);
    const int xy = fabs(q[1]) > fabs(q[0]);
    const int zw = 2 + (fabs(q[3]) > fabs(q[2]));
    const int largest = fabs(q[zw]) > fabs(q[xy]) ? zw : xy;

    /* The three smallest components are at most 1 ÷ √2, which is scaled to the full range. A series
     * for 1 ÷ √(1 + excess) saves a root and divisions. */
    const int one = (1 << (bits - 1)) - 1;
    const double scale =
        copysign(M_SQRT2 * one, q[largest]) * (1 - excess * (0.5 - 0.375 * excess));
    for (int i = 0; i < 3; i++) {
        out[i] = (int16_t)mwi_nearest_whole(q[(largest + 1 + i) & 3] * scale);
    }
    out[3] = (int16_t)((one & ~3) | largest);
}

mwi_quat mwi_rotation_rounded(mwi_quat rotation, unsigned bits) {
    int16_t packed[4];
    mwi_rotation_pack(rotation, bits, packed);
    const int largest = packed[3] & 3;
    const double scale = M_SQRT1_2 / (packed[3] | 3);
    double q[4];
    double rest = 1;
    for (int i = 0; i < 3; i++) {
        const double value = packed[i] * scale;
        q[(largest + 1 + i) % 4] = mwi_nearest_whole(value * SHORT_ONE) / SHORT_ONE;
        rest -= value * value;
    }
    q[largest] = mwi_nearest_whole(sqrt(rest > 0 ? rest : 0) * SHORT_ONE) / SHORT_ONE;
    return mwi_quat_load(q);
}

/* Rounded coordinates may sum to one off the octahedron. The one with most error is corrected. */
mwi_vec3 mwi_direction_to_lattice(mwi_vec3 direction, unsigned bits) {
    const double reach = (double)((1 << (bits - 1)) - 1);
    const double size = fabs(direction.x) + fabs(direction.y) + fabs(direction.z);
    if (!(size > 0)) {
        return (mwi_vec3){0, reach, 0};
    }
    const double scale = reach / size;
    const mwi_vec3 exact = {fabs(direction.x) * scale, fabs(direction.y) * scale,
                            fabs(direction.z) * scale};
    mwi_vec3 point = {mwi_nearest_whole(exact.x), mwi_nearest_whole(exact.y),
                      mwi_nearest_whole(exact.z)};
    const double excess = point.x + point.y + point.z - reach;
    const mwi_vec3 blame = mwi_scale(mwi_sub(point, exact), excess);
    const bool x_worst = (blame.x >= blame.y) & (blame.x >= blame.z);
    const bool y_worst = !x_worst & (blame.y >= blame.z);
    point.x -= excess * x_worst;
    point.y -= excess * y_worst;
    point.z = reach - point.x - point.y;

    /* Adding 0 makes -0 into 0, so that equal points have equal bits. */
    return (mwi_vec3){copysign(point.x, direction.x) + 0.0, copysign(point.y, direction.y) + 0.0,
                      copysign(point.z, direction.z) + 0.0};
}

mwi_vec3 mwi_direction_pack(mwi_vec3 direction, unsigned bits) {
    const mwi_vec3 point = mwi_direction_to_lattice(direction, bits);
    const double depth = point.z < 0 ? -point.z : 0;
    return (mwi_vec3){point.x + copysign(depth, point.x), point.y + copysign(depth, point.y),
                      (double)((1 << (bits - 1)) - 1)};
}
