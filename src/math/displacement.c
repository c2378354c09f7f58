#include "math/displacement.h"

double mwi_box_reach(const mw_bounds *box, const mwi_matrix *matrix) {
    const mwi_vec3 size = mwi_bounds_size(box);
    const mwi_vec3 edges[3] = {mwi_scale(mwi_matrix_column(matrix, 0), size.x),
                               mwi_scale(mwi_matrix_column(matrix, 1), size.y),
                               mwi_scale(mwi_matrix_column(matrix, 2), size.z)};
    mwi_vec3 corners[8];
    corners[0] = mwi_matrix_point(matrix, mwi_vec3_load(box->low));
    double farthest = mwi_dot(corners[0], corners[0]);
    for (size_t axis = 0, count = 1; axis < 3; axis++, count *= 2) {
        for (size_t i = 0; i < count; i++) {
            const mwi_vec3 corner = corners[count + i] = mwi_add(corners[i], edges[axis]);
            const double squared = mwi_dot(corner, corner);
            farthest = squared > farthest ? squared : farthest;
        }
    }
    return sqrt(farthest);
}

mwi_matrix mwi_matrix_difference(const mwi_matrix *a, const mwi_matrix *b) {
    mwi_matrix difference;
    for (size_t i = 0; i < 16; i++) {
        difference.m[i] = a->m[i] - b->m[i];
    }
    return difference;
}
