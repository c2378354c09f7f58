/* Affine matrices, stored as 4 × 4 and column-major. The last row is always 0, 0, 0, 1. */
#ifndef MWI_MATH_MATRIX_H
#define MWI_MATH_MATRIX_H

#include "math/quat.h"

typedef struct mwi_matrix {
    double m[16];
} mwi_matrix;

static inline mwi_matrix mwi_matrix_from_columns(mwi_vec3 x, mwi_vec3 y, mwi_vec3 z, mwi_vec3 at) {
    return (mwi_matrix){
        {x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, at.x, at.y, at.z, 1}};
}

/* Columns 0 to 2 are the axes, and 3 is the origin. */
static inline mwi_vec3 mwi_matrix_column(const mwi_matrix *matrix, size_t column) {
    return mwi_vec3_load(matrix->m + 4 * column);
}

/* The last row of `values` is not read. */
static inline mwi_matrix mwi_matrix_load(const double *values) {
    return mwi_matrix_from_columns(mwi_vec3_load(values), mwi_vec3_load(values + 4),
                                   mwi_vec3_load(values + 8), mwi_vec3_load(values + 12));
}

static inline mwi_matrix mwi_matrix_translation(mwi_vec3 offset) {
    return (mwi_matrix){{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, offset.x, offset.y, offset.z, 1}};
}

static inline mwi_matrix mwi_matrix_identity(void) {
    return mwi_matrix_translation((mwi_vec3){0, 0, 0});
}

static inline mw_transform mwi_transform_identity(void) {
    return (mw_transform){{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
}

static inline mwi_vec3 mwi_matrix_vector(const mwi_matrix *matrix, mwi_vec3 v) {
    const double *m = matrix->m;
    return (mwi_vec3){m[0] * v.x + m[4] * v.y + m[8] * v.z, m[1] * v.x + m[5] * v.y + m[9] * v.z,
                      m[2] * v.x + m[6] * v.y + m[10] * v.z};
}

static inline mwi_vec3 mwi_matrix_point(const mwi_matrix *matrix, mwi_vec3 p) {
    return mwi_add(mwi_matrix_vector(matrix, p), mwi_matrix_column(matrix, 3));
}

bool mwi_matrix_is_identity(const mwi_matrix *matrix);

/* Applies `b` first. */
mwi_matrix mwi_matrix_multiply(const mwi_matrix *a, const mwi_matrix *b);

double mwi_matrix_determinant(const mwi_matrix *matrix);

/* An upper bound on the spectral norm (the largest scale factor), exact if there is no shear. */
double mwi_matrix_stretch(const mwi_matrix *matrix);

/* False if the matrix is singular to working precision. */
bool mwi_matrix_invert(const mwi_matrix *matrix, mwi_matrix *inverse);

/* The inverse transpose, times a positive factor. It exists even for a singular matrix. */
mwi_matrix mwi_matrix_for_normals(const mwi_matrix *matrix);

/* The rotation is normalised first. */
mwi_matrix mwi_matrix_compose(const mw_transform *transform);

bool mwi_transform_is_finite(const mw_transform *transform);

/* Finite and not singular: no scale is zero, and nor is the rotation. */
bool mwi_transform_is_regular(const mw_transform *transform);

/* The nearest TRS transform, exact unless there is shear. A reflection makes scale x negative. */
mw_transform mwi_matrix_decompose(const mwi_matrix *matrix);

/* The distance between the transform's axes and the matrix's, relative to the longest axis. */
double mwi_matrix_shear(const mwi_matrix *matrix, const mw_transform *nearest);

/* Whether the axes are orthogonal to float precision, whatever their lengths. */
bool mwi_matrix_has_orthogonal_axes(const mwi_matrix *matrix);

/* Factors any matrix, even with shear, as `outer` times `inner`, where `inner` is a rotation. */
void mwi_matrix_split(const mwi_matrix *matrix, mw_transform *outer, mw_transform *inner);

#endif
