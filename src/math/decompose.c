/* Decomposes affine matrices into translation, rotation and scale. */
#include "math/matrix.h"

enum {
    MOST_SWEEPS = 30
};

/* Gram-Schmidt orthonormalisation into a right-handed frame. The longest axis goes first, so that a
 * zero axis takes the direction that is left. */
static void orthonormalize(const mwi_vec3 axes[3], mwi_vec3 frame[3]) {
    const double lengths[3] = {mwi_length(axes[0]), mwi_length(axes[1]), mwi_length(axes[2])};
    size_t first = lengths[1] > lengths[0];
    first = lengths[2] > lengths[first] ? 2 : first;
    const size_t step = lengths[(first + 2) % 3] > lengths[(first + 1) % 3] ? 2 : 1;
    const size_t second = (first + step) % 3;
    const size_t third = 3 - first - second;

    frame[first] = mwi_unit_or(axes[first], (mwi_vec3){1, 0, 0});
    const mwi_vec3 across = mwi_cross(frame[first], axes[second]);
    if (mwi_length(across) > 1e-12 * lengths[second]) {
        frame[second] = mwi_unit(mwi_cross(across, frame[first]));
    } else {
        frame[second] = mwi_perpendicular(frame[first]);
    }
    frame[third] = mwi_cross(frame[(third + 1) % 3], frame[(third + 2) % 3]);
}

mw_transform mwi_matrix_decompose(const mwi_matrix *matrix) {
    const double mirror = mwi_matrix_determinant(matrix) < 0 ? -1 : 1;
    const mwi_vec3 axes[3] = {mwi_scale(mwi_matrix_column(matrix, 0), mirror),
                              mwi_matrix_column(matrix, 1), mwi_matrix_column(matrix, 2)};
    mwi_vec3 frame[3];
    orthonormalize(axes, frame);

    mw_transform transform;
    mwi_vec3_store(transform.translation, mwi_matrix_column(matrix, 3));
    mwi_quat_store(transform.rotation, mwi_quat_from_axes(frame));
    for (size_t axis = 0; axis < 3; axis++) {
        transform.scale[axis] = mwi_dot(mwi_matrix_column(matrix, axis), frame[axis]);
    }
    return transform;
}

double mwi_matrix_shear(const mwi_matrix *matrix, const mw_transform *nearest) {
    const mwi_matrix composed = mwi_matrix_compose(nearest);
    double error = 0;
    double longest = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const mwi_vec3 column = mwi_matrix_column(matrix, axis);
        error = fmax(error, mwi_length(mwi_sub(column, mwi_matrix_column(&composed, axis))));
        longest = fmax(longest, mwi_length(column));
    }
    return longest > 0 ? error / longest : 0;
}

bool mwi_matrix_has_orthogonal_axes(const mwi_matrix *matrix) {
    bool square = true;
    for (size_t axis = 0; axis < 3; axis++) {
        const mwi_vec3 a = mwi_matrix_column(matrix, axis);
        const mwi_vec3 b = mwi_matrix_column(matrix, (axis + 1) % 3);
        square &= fabs(mwi_dot(a, b)) <= 4e-6 * mwi_length(a) * mwi_length(b);
    }
    return square;
}

static void rotate_pair(mwi_vec3 *a, mwi_vec3 *b, double cosine, double sine) {
    const mwi_vec3 turned = mwi_sub(mwi_scale(*a, cosine), mwi_scale(*b, sine));
    *b = mwi_add(mwi_scale(*a, sine), mwi_scale(*b, cosine));
    *a = turned;
}

/* One Jacobi rotation, which makes two axes perpendicular. False if they were already. */
static bool jacobi_rotate(mwi_vec3 axes[3], mwi_vec3 basis[3], size_t i, size_t j) {
    const double overlap = mwi_dot(axes[i], axes[j]);
    if (fabs(overlap) <= 1e-15 * mwi_length(axes[i]) * mwi_length(axes[j])) {
        return false;
    }
    const double zeta = (mwi_dot(axes[j], axes[j]) - mwi_dot(axes[i], axes[i])) / (2 * overlap);
    const double tangent = copysign(1, zeta) / (fabs(zeta) + sqrt(1 + zeta * zeta));
    const double cosine = 1 / sqrt(1 + tangent * tangent);
    rotate_pair(&axes[i], &axes[j], cosine, cosine * tangent);
    rotate_pair(&basis[i], &basis[j], cosine, cosine * tangent);
    return true;
}

/* A one-sided Jacobi singular value decomposition: find the rotation V for which M V has no shear.
 * Then M = (M V) Vᵀ. */
void mwi_matrix_split(const mwi_matrix *matrix, mw_transform *outer, mw_transform *inner) {
    mwi_vec3 axes[3] = {mwi_matrix_column(matrix, 0), mwi_matrix_column(matrix, 1),
                        mwi_matrix_column(matrix, 2)};
    mwi_vec3 basis[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = jacobi_rotate(axes, basis, 0, 1);
        turned |= jacobi_rotate(axes, basis, 0, 2);
        turned |= jacobi_rotate(axes, basis, 1, 2);
    }
    const mwi_matrix square =
        mwi_matrix_from_columns(axes[0], axes[1], axes[2], mwi_matrix_column(matrix, 3));
    *outer = mwi_matrix_decompose(&square);

    *inner = mwi_transform_identity();
    mwi_quat_store(inner->rotation, mwi_quat_conjugate(mwi_quat_from_axes(basis)));
}
