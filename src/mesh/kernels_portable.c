#include "math/vec3.h"
#include "mesh/stream_kernels.h"

static void blend(const mwi_skin_block *block, const mwi_joint_matrix *matrices,
                  const uint32_t *joints, const double *weights, bool first_set) {
    for (size_t i = 0; i < block->count; i++, joints += 4, weights += 4) {
        const double w[4] = {weights[0], weights[1], weights[2], weights[3]};
        for (size_t row = 0; row < 3; row++) {
            const double *a = matrices[joints[0]].rows[row];
            const double *b = matrices[joints[1]].rows[row];
            const double *c = matrices[joints[2]].rows[row];
            const double *d = matrices[joints[3]].rows[row];
            double *restrict out = block->blended[i].rows[row];
            for (size_t k = 0; k < 4; k++) {
                const double sum = (w[0] * a[k] + w[1] * b[k]) + (w[2] * c[k] + w[3] * d[k]);
                out[k] = first_set ? sum : out[k] + sum;
            }
        }
        const double total = (w[0] + w[1]) + (w[2] + w[3]);
        block->totals[i] = first_set ? total : block->totals[i] + total;
    }
}

/* The rows of the inverse transpose are the cross products of the rows, over the determinant. */
static void skin_normal(const mwi_joint_matrix *matrix, double *normal) {
    const mwi_vec3 x = mwi_vec3_load(matrix->rows[0]);
    const mwi_vec3 y = mwi_vec3_load(matrix->rows[1]);
    const mwi_vec3 z = mwi_vec3_load(matrix->rows[2]);
    const mwi_vec3 n = mwi_vec3_load(normal);
    const mwi_vec3 across = mwi_cross(y, z);
    const mwi_vec3 turned = {mwi_dot(across, n), mwi_dot(mwi_cross(z, x), n),
                             mwi_dot(mwi_cross(x, y), n)};
    const double length = mwi_length(turned);
    if (length > 0) {
        mwi_vec3_store(normal, mwi_scale(turned, (mwi_dot(x, across) < 0 ? -1 : 1) / length));
    }
}

static void skin(const mwi_skin_block *block, double *positions, double *normals) {
    for (size_t i = 0; i < block->count; i++) {
        const double total = block->totals[i];
        if (i % 2 == 0) {
            mwi_fetch_ahead(block, i);
        }
        if (total > MWI_NO_WEIGHT) {
            const mwi_vec3 p = mwi_vec3_at(positions, i);
            for (size_t axis = 0; axis < 3; axis++) {
                const double *row = block->blended[i].rows[axis];
                const double moved = mwi_dot(mwi_vec3_load(row), p) + row[3];
                positions[3 * i + axis] = moved / total + block->origin[axis];
            }
            if (normals != NULL) {
                skin_normal(&block->blended[i], normals + 3 * i);
            }
        }
    }
}

const mwi_kernels mwi_portable_kernels = {STREAM_KERNELS, .blend = blend, .skin = skin};
