#include "math/quat.h"

mwi_quat mwi_quat_unit(mwi_quat q) {
    const double length = mwi_quat_length(q);
    if (length == 0 || !isfinite(length)) {
        return (mwi_quat){0, 0, 0, 1};
    }
    return (mwi_quat){q.x / length, q.y / length, q.z / length, q.w / length};
}

mwi_vec3 mwi_quat_to_rotation_vector(mwi_quat q) {
    const mwi_vec3 axis = {q.x, q.y, q.z};
    const double angle = 2 * atan2(mwi_length(axis), fabs(q.w));
    return mwi_scale(mwi_unit(axis), q.w < 0 ? -angle : angle);
}

mwi_quat mwi_quat_slerp(mwi_quat from, mwi_quat to, double share) {
    const double sign = mwi_quat_dot(from, to) < 0 ? -1 : 1;

    /* acos of the dot product would lose half of its digits on a small angle. */
    const double angle = 2 * atan2(mwi_quat_length(mwi_quat_combine(from, 1, to, -sign)),
                                   mwi_quat_length(mwi_quat_combine(from, 1, to, sign)));
    if (angle == 0) {
        return from;
    }
    return mwi_quat_unit(
        mwi_quat_combine(from, sin((1 - share) * angle), to, sign * sin(share * angle)));
}

/* Each case is the quaternion times four times its largest component, so none is near zero. */
mwi_quat mwi_quat_from_axes(const mwi_vec3 axes[3]) {
    const mwi_vec3 x = axes[0];
    const mwi_vec3 y = axes[1];
    const mwi_vec3 z = axes[2];
    if (x.x + y.y + z.z > 0) {
        return mwi_quat_unit((mwi_quat){y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z});
    }
    if (x.x >= y.y && x.x >= z.z) {
        return mwi_quat_unit((mwi_quat){1 + x.x - y.y - z.z, y.x + x.y, z.x + x.z, y.z - z.y});
    }
    if (y.y >= z.z) {
        return mwi_quat_unit((mwi_quat){y.x + x.y, 1 - x.x + y.y - z.z, z.y + y.z, z.x - x.z});
    }
    return mwi_quat_unit((mwi_quat){z.x + x.z, z.y + y.z, 1 - x.x - y.y + z.z, x.y - y.x});
}

void mwi_quats_make_unit(double *values, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i++) {
        double *rotation = values + i * stride;
        mwi_quat_store(rotation, mwi_quat_unit(mwi_quat_load(rotation)));
    }
}
