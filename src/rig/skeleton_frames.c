/* The frames of bones, at rest and in a pose. */
#include "rig/skeleton.h"

/* The sine of the tilt below which a bone is vertical. Ends that were once floats lean by about a
 * millionth, in a direction that means nothing, and Z would swing round with it. */
static const double VERTICAL_SINE = 1e-5;

/* Dividing by the largest component first keeps the squares in range at any scale. */
static mwi_vec3 direction_of(const mw_bone *bone) {
    const mwi_vec3 along = mwi_sub(mwi_vec3_load(bone->tail), mwi_vec3_load(bone->head));
    const double largest = fmax(fabs(along.x), fmax(fabs(along.y), fabs(along.z)));
    if (!(largest > 0)) {
        return (mwi_vec3){0, 1, 0};
    }
    return mwi_unit((mwi_vec3){along.x / largest, along.y / largest, along.z / largest});
}

/* X is computed first, as a cross product: projecting Y out of the up vector would lose precision
 * by cancellation. */
static void unrolled_axes(const mw_bone *bone, mwi_vec3 axes[3]) {
    axes[1] = direction_of(bone);
    const bool vertical =
        axes[1].x * axes[1].x + axes[1].z * axes[1].z < VERTICAL_SINE * VERTICAL_SINE;
    axes[0] = mwi_unit(mwi_cross(axes[1], vertical ? (mwi_vec3){0, 0, 1} : (mwi_vec3){0, 1, 0}));
    axes[2] = mwi_cross(axes[0], axes[1]);
}

mwi_matrix mwi_bone_rest_frame(const mw_bone *bone) {
    mwi_vec3 axes[3];
    unrolled_axes(bone, axes);
    const double roll = fmod(bone->roll_degrees, 360) * (MWI_PI / 180);
    const mwi_vec3 x = mwi_sub(mwi_scale(axes[0], cos(roll)), mwi_scale(axes[2], sin(roll)));
    const mwi_vec3 z = mwi_add(mwi_scale(axes[2], cos(roll)), mwi_scale(axes[0], sin(roll)));
    return mwi_matrix_from_columns(x, axes[1], z, mwi_vec3_load(bone->head));
}

double mwi_bone_roll_towards(const mw_bone *bone, mwi_vec3 z) {
    mwi_vec3 axes[3];
    unrolled_axes(bone, axes);
    return atan2(mwi_dot(z, axes[0]), mwi_dot(z, axes[2])) * (180 / MWI_PI);
}

void mw_bone_rest_frame(const mw_bone *bone, double matrix[16]) {
    const mwi_matrix frame = mwi_bone_rest_frame(bone);
    memcpy(matrix, frame.m, sizeof frame.m);
}

/* The inverse of a bone's rest frame, with `origin` as the origin of the scene. */
static mwi_matrix from_scene(const mw_bone *bone, mwi_vec3 origin) {
    mwi_matrix rest = mwi_bone_rest_frame(bone);
    mwi_vec3_store(rest.m + 12, mwi_sub(mwi_vec3_load(bone->head), origin));
    mwi_matrix inverse = mwi_matrix_identity();
    mwi_matrix_invert(&rest, &inverse);
    return inverse;
}

/* W = W_parent × R_parent⁻¹ × R × local. The middle pair is taken about the bone's head, so that it
 * loses nothing far from the origin. */
static mwi_matrix posed_frame(const mw_skeleton *skeleton, mw_index index,
                              const mw_transform *local, const mwi_matrix *frames) {
    const mw_bone *bone = &skeleton->bones[index];
    mwi_matrix frame = mwi_bone_rest_frame(bone);
    if (bone->parent != MW_NONE) {
        const mwi_matrix to_parent =
            from_scene(&skeleton->bones[bone->parent], mwi_vec3_load(bone->head));
        mwi_vec3_store(frame.m + 12, (mwi_vec3){0, 0, 0});
        frame = mwi_matrix_multiply(&to_parent, &frame);
        frame = mwi_matrix_multiply(&frames[bone->parent], &frame);
    }
    const mwi_matrix own = mwi_matrix_compose(local);
    return mwi_matrix_multiply(&frame, &own);
}

static bool pose_bones(mwi_job *job, const mw_skeleton *skeleton, const mw_transform *locals,
                       mwi_matrix *frames) {
    for (size_t i = 0; i < skeleton->count; i++) {
        const mw_index bone = skeleton->order[i];
        const char *name = skeleton->bones[bone].name;
        const mw_transform local = locals != NULL ? locals[bone] : mwi_transform_identity();
        frames[bone] = posed_frame(skeleton, bone, &local, frames);
        if (!mwi_transform_is_finite(&local) || !mwi_all_finite(frames[bone].m, 16)) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "the pose of bone \"%s\" is not finite", name);
        }
        mwi_matrix inverse;
        if (!mwi_transform_is_regular(&local) || !mwi_matrix_invert(&frames[bone], &inverse)) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "the pose of bone \"%s\" is singular", name);
        }
    }
    return true;
}

mw_status mw_skeleton_pose(const mw_skeleton *skeleton, const mw_transform *locals, double *frames,
                           double *skin_matrices, mw_error *err) {
    mwi_job job = mwi_job_begin(skeleton->ctx, NULL);
    mwi_matrix *posed = mwi_alloc(&job, skeleton->count, sizeof *posed);
    const bool ok = posed != NULL && pose_bones(&job, skeleton, locals, posed);
    if (ok && frames != NULL) {
        memcpy(frames, posed, skeleton->count * sizeof *posed);
    }
    for (size_t i = 0; ok && skin_matrices != NULL && i < skeleton->count; i++) {
        const mwi_matrix to_bone = from_scene(&skeleton->bones[i], (mwi_vec3){0, 0, 0});
        const mwi_matrix skin = mwi_matrix_multiply(&posed[i], &to_bone);
        memcpy(skin_matrices + 16 * i, skin.m, sizeof skin.m);
    }
    mwi_free(job.ctx, posed);
    return mwi_job_end(&job, err);
}
