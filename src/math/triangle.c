#include "math/triangle.h"

static mwi_nearest nearest_on_edge(const mwi_vec3 corners[3], size_t edge, mwi_vec3 p) {
    const size_t next = (edge + 1) % 3;
    const double share = mwi_segment_nearest(corners[edge], corners[next], p);
    const mwi_vec3 gap =
        mwi_sub(mwi_sub(p, corners[edge]), mwi_scale(mwi_sub(corners[next], corners[edge]), share));
    mwi_nearest found = {{0, 0, 0}, mwi_dot(gap, gap)};
    found.weights[edge] = 1 - share;
    found.weights[next] = share;
    return found;
}

/* If a barycentric weight of the projected point is negative, it lies beyond the opposite edge. */
mwi_nearest mwi_triangle_nearest(const mwi_vec3 corners[3], mwi_vec3 p) {
    const mwi_vec3 u = mwi_sub(corners[1], corners[0]);
    const mwi_vec3 v = mwi_sub(corners[2], corners[0]);
    const mwi_vec3 offset = mwi_sub(p, corners[0]);
    const mwi_vec3 normal = mwi_cross(u, v);
    const double squared = mwi_dot(normal, normal);
    double weights[3] = {-1, -1, -1};
    if (squared > 0) {
        weights[1] = mwi_dot(mwi_cross(offset, v), normal) / squared;
        weights[2] = mwi_dot(mwi_cross(u, offset), normal) / squared;
        weights[0] = 1 - weights[1] - weights[2];
    }
    if (weights[0] >= 0 && weights[1] >= 0 && weights[2] >= 0) {
        const double height = mwi_dot(offset, normal);
        return (mwi_nearest){{weights[0], weights[1], weights[2]}, height * height / squared};
    }
    mwi_nearest best = {{1, 0, 0}, HUGE_VAL};
    for (size_t edge = 0; edge < 3; edge++) {
        if (weights[(edge + 2) % 3] < 0) {
            const mwi_nearest found = nearest_on_edge(corners, edge, p);
            best = found.squared_distance < best.squared_distance ? found : best;
        }
    }
    return best;
}
