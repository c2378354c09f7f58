/* Scale is handled as in two-phase skinning: a vertex is scaled about a pivot, and then moved
 * rigidly. The pivot is the weighted mean of its joints' bind positions. The mesh's origin would
 * make the shape depend on where the mesh lies, and a pivot for each joint would bend it wrongly
 * under a scale that all joints share. */
#include "mesh/dual_quaternions.h"

/* The rotation of the polar decomposition. For a mirror it is that of minus the matrix, which
 * favours no axis. */
static mwi_quat polar_rotation(const mwi_matrix *matrix) {
    mw_transform outer;
    mw_transform inner;
    mwi_matrix_split(matrix, &outer, &inner);
    mwi_quat rotation = mwi_quat_load(outer.rotation);
    if (mwi_matrix_determinant(matrix) < 0) {
        rotation = mwi_quat_multiply(rotation, (mwi_quat){1, 0, 0, 0});
    }
    return mwi_quat_multiply(rotation, mwi_quat_load(inner.rotation));
}

/* Where mirrored and unmirrored joints meet, scales of opposite sign would shrink the mesh to a
 * point. A half turn makes the joints of the other handedness differ by a reflection in one plane.
 * They all get the same half turn, so that they still agree with each other. */
static void reconcile_mirrors(mwi_dual_joint *joints, const mwi_matrix *matrices, size_t count) {
    mwi_quat half_turn = {0, 0, 0, 0};
    for (size_t i = 1; i < count; i++) {
        if ((mwi_matrix_determinant(&matrices[i]) < 0) == (mwi_matrix_determinant(matrices) < 0)) {
            continue;
        }
        if (mwi_quat_dot(half_turn, half_turn) == 0) {
            const mwi_quat apart =
                mwi_quat_multiply(mwi_quat_conjugate(joints[0].rotation), joints[i].rotation);
            const mwi_vec3 axis =
                mwi_unit_or((mwi_vec3){apart.x, apart.y, apart.z}, (mwi_vec3){1, 0, 0});
            half_turn = (mwi_quat){axis.x, axis.y, axis.z, 0};
        }
        joints[i].rotation = mwi_quat_multiply(joints[i].rotation, half_turn);
    }
}

void mwi_dual_joints_split(mwi_dual_joint *joints, const mwi_matrix *matrices, size_t count) {
    for (size_t i = 0; i < count; i++) {
        joints[i].rotation = polar_rotation(&matrices[i]);
    }
    reconcile_mirrors(joints, matrices, count);
    for (size_t i = 0; i < count; i++) {
        const mwi_quat back = mwi_quat_conjugate(joints[i].rotation);
        for (size_t axis = 0; axis < 3; axis++) {
            joints[i].stretch[axis] = mwi_quat_rotate(back, mwi_matrix_column(&matrices[i], axis));
        }
    }
}

/* Ties in weight go to the lower joint index, so the order of the slots does not matter. */
void mwi_dual_survey(const mwi_dual_block *block, const uint32_t *joints, const double *weights) {
    for (size_t slot = 0; slot < 4 * block->linear->count; slot++) {
        mwi_dual_sum *sum = &block->sums[slot / 4];
        const double weight = weights[slot];
        if (weight == 0) {
            continue;
        }
        if (weight > sum->strongest_weight ||
            (weight == sum->strongest_weight && joints[slot] < sum->strongest)) {
            sum->strongest = joints[slot];
            sum->strongest_weight = weight;
        }
        const double share = weight / block->linear->totals[slot / 4];
        sum->pivot = mwi_add(sum->pivot, mwi_scale(block->joints[joints[slot]].pivot, share));
    }
}

/* With no weight, or all of it on one joint, the linear blend is already the answer. */
static bool is_shared(const mwi_dual_block *block, size_t vertex) {
    const double total = block->linear->totals[vertex];
    return total > MWI_NO_WEIGHT && total != block->sums[vertex].strongest_weight;
}

static inline mwi_vec3 move_point(const mwi_joint_matrix *matrix, mwi_vec3 p) {
    return (mwi_vec3){mwi_dot(mwi_vec3_load(matrix->rows[0]), p) + matrix->rows[0][3],
                      mwi_dot(mwi_vec3_load(matrix->rows[1]), p) + matrix->rows[1][3],
                      mwi_dot(mwi_vec3_load(matrix->rows[2]), p) + matrix->rows[2][3]};
}

/* The dual part is ½ (t, 0) q. Here t is where the joint takes the pivot, measured from where the
 * strongest joint takes it, so it is small however far away the mesh is. */
static void add_influence(const mwi_dual_block *block, mwi_dual_sum *sum, mwi_vec3 anchor,
                          uint32_t index, double weight) {
    const mwi_dual_joint *joint = &block->joints[index];
    const bool opposed = mwi_quat_dot(joint->rotation, block->joints[sum->strongest].rotation) < 0;
    const double matched = opposed ? -weight : weight;
    const mwi_vec3 t = mwi_sub(move_point(&block->matrices[index], sum->pivot), anchor);
    const mwi_quat twice_dual = mwi_quat_multiply((mwi_quat){t.x, t.y, t.z, 0}, joint->rotation);
    sum->real = mwi_quat_combine(sum->real, 1, joint->rotation, matched);
    sum->dual = mwi_quat_combine(sum->dual, 1, twice_dual, matched / 2);
    for (size_t axis = 0; axis < 3; axis++) {
        sum->stretch[axis] = mwi_add(sum->stretch[axis], mwi_scale(joint->stretch[axis], weight));
    }
}

void mwi_dual_add(const mwi_dual_block *block, const uint32_t *joints, const double *weights) {
    for (size_t i = 0; i < block->linear->count; i++, joints += 4, weights += 4) {
        if (!is_shared(block, i)) {
            continue;
        }
        mwi_dual_sum sum = block->sums[i];
        const mwi_vec3 anchor = move_point(&block->matrices[sum.strongest], sum.pivot);
        for (size_t k = 0; k < 4; k++) {
            if (weights[k] != 0) {
                add_influence(block, &sum, anchor, joints[k], weights[k]);
            }
        }
        block->sums[i] = sum;
    }
}

/* p' = r S (p - pivot) r⁻¹ + 2 d r⁻¹ + anchor, with both parts divided by |r|. Like the linear
 * blend, the matrix is left multiplied by the total weight. */
static mwi_matrix blended_matrix(const mwi_dual_block *block, size_t vertex) {
    const mwi_dual_sum *sum = &block->sums[vertex];
    const double shrink = 1 / mwi_quat_length(sum->real);
    const mwi_quat real = mwi_quat_scale(sum->real, shrink);
    const mwi_quat shift =
        mwi_quat_multiply(mwi_quat_scale(sum->dual, 2 * shrink), mwi_quat_conjugate(real));
    const mwi_vec3 anchor = move_point(&block->matrices[sum->strongest], sum->pivot);
    const mwi_vec3 moved_pivot = mwi_add(anchor, (mwi_vec3){shift.x, shift.y, shift.z});

    mwi_matrix matrix = mwi_matrix_from_columns(
        mwi_quat_rotate(real, sum->stretch[0]), mwi_quat_rotate(real, sum->stretch[1]),
        mwi_quat_rotate(real, sum->stretch[2]), (mwi_vec3){0, 0, 0});
    mwi_vec3_store(matrix.m + 12, mwi_sub(mwi_scale(moved_pivot, block->linear->totals[vertex]),
                                          mwi_matrix_vector(&matrix, sum->pivot)));
    return matrix;
}

void mwi_dual_finish(const mwi_dual_block *block, const double *shares) {
    for (size_t i = 0; i < block->linear->count; i++) {
        /* Negative weights can cancel the rotations, and the linear blend is then kept. */
        if (!is_shared(block, i) || mwi_quat_dot(block->sums[i].real, block->sums[i].real) == 0) {
            continue;
        }
        const double share = shares != NULL ? mwi_clamp(shares[i], 0, 1) : 1;
        const mwi_matrix matrix = blended_matrix(block, i);
        for (size_t row = 0; row < 3; row++) {
            double *out = block->linear->blended[i].rows[row];
            for (size_t column = 0; column < 4; column++) {
                out[column] = (1 - share) * out[column] + share * matrix.m[4 * column + row];
            }
        }
    }
}
