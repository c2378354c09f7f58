#include "math/matrix.h"

bool mwi_matrix_is_identity(const mwi_matrix *matrix) {
    const mwi_matrix identity = mwi_matrix_identity();
    return mwi_all_equal(matrix->m, identity.m, 16);
}

mwi_matrix mwi_matrix_multiply(const mwi_matrix *a, const mwi_matrix *b) {
    return mwi_matrix_from_columns(mwi_matrix_vector(a, mwi_matrix_column(b, 0)),
                                   mwi_matrix_vector(a, mwi_matrix_column(b, 1)),
                                   mwi_matrix_vector(a, mwi_matrix_column(b, 2)),
                                   mwi_matrix_point(a, mwi_matrix_column(b, 3)));
}

double mwi_matrix_determinant(const mwi_matrix *matrix) {
    return mwi_dot(mwi_matrix_column(matrix, 0),
                   mwi_cross(mwi_matrix_column(matrix, 1), mwi_matrix_column(matrix, 2)));
}

static mwi_matrix scaled_cofactors(const mwi_matrix *matrix, double factor) {
    const mwi_vec3 x = mwi_matrix_column(matrix, 0);
    const mwi_vec3 y = mwi_matrix_column(matrix, 1);
    const mwi_vec3 z = mwi_matrix_column(matrix, 2);
    return mwi_matrix_from_columns(mwi_scale(mwi_cross(y, z), factor),
                                   mwi_scale(mwi_cross(z, x), factor),
                                   mwi_scale(mwi_cross(x, y), factor), (mwi_vec3){0, 0, 0});
}

mwi_matrix mwi_matrix_for_normals(const mwi_matrix *matrix) {
    return scaled_cofactors(matrix, mwi_matrix_determinant(matrix) < 0 ? -1 : 1);
}

bool mwi_matrix_invert(const mwi_matrix *matrix, mwi_matrix *inverse) {
    const double determinant = mwi_matrix_determinant(matrix);
    double box_volume = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        box_volume *= mwi_length(mwi_matrix_column(matrix, axis));
    }
    if (fabs(determinant) <= 1e-14 * box_volume) {
        return false;
    }
    const mwi_matrix transposed = scaled_cofactors(matrix, 1 / determinant);
    const mwi_vec3 origin = mwi_matrix_column(matrix, 3);
    *inverse = mwi_matrix_identity();
    for (size_t row = 0; row < 3; row++) {
        for (size_t column = 0; column < 3; column++) {
            inverse->m[4 * column + row] = transposed.m[4 * row + column];
        }
    }
    mwi_vec3_store(inverse->m + 12, mwi_scale(mwi_matrix_vector(inverse, origin), -1));
    return mwi_all_finite(inverse->m, 16);
}

/* Dividing the products by |q|² makes the rotation unit with no square root, so quarter turns come
 * out exact whatever the precision of their stored components. */
mwi_matrix mwi_matrix_compose(const mw_transform *transform) {
    mwi_quat q = mwi_quat_load(transform->rotation);
    if (!mwi_quat_is_rotation(q)) {
        q = (mwi_quat){0, 0, 0, 1};
    }
    const double half = mwi_quat_dot(q, q) / 2;
    const mwi_vec3 x = {1 - (q.y * q.y + q.z * q.z) / half, (q.x * q.y + q.z * q.w) / half,
                        (q.x * q.z - q.y * q.w) / half};
    const mwi_vec3 y = {(q.x * q.y - q.z * q.w) / half, 1 - (q.x * q.x + q.z * q.z) / half,
                        (q.y * q.z + q.x * q.w) / half};
    const mwi_vec3 z = {(q.x * q.z + q.y * q.w) / half, (q.y * q.z - q.x * q.w) / half,
                        1 - (q.x * q.x + q.y * q.y) / half};
    const double *scale = transform->scale;
    return mwi_matrix_from_columns(mwi_scale(x, scale[0]), mwi_scale(y, scale[1]),
                                   mwi_scale(z, scale[2]), mwi_vec3_load(transform->translation));
}

bool mwi_transform_is_finite(const mw_transform *transform) {
    return mwi_all_finite(transform->translation, 3) && mwi_all_finite(transform->rotation, 4) &&
           mwi_all_finite(transform->scale, 3);
}

bool mwi_transform_is_regular(const mw_transform *transform) {
    const double *scale = transform->scale;
    return mwi_transform_is_finite(transform) && isnormal(scale[0] * scale[1] * scale[2]) &&
           mwi_quat_is_rotation(mwi_quat_load(transform->rotation));
}

/* Gershgorin's bound on the largest eigenvalue of the Gram matrix of the axes. */
double mwi_matrix_stretch(const mwi_matrix *matrix) {
    double largest = 0;
    for (size_t row = 0; row < 3; row++) {
        double sum = 0;
        for (size_t k = 0; k < 3; k++) {
            sum += fabs(mwi_dot(mwi_matrix_column(matrix, row), mwi_matrix_column(matrix, k)));
        }
        largest = fmax(largest, sum);
    }
    return sqrt(largest);
}
