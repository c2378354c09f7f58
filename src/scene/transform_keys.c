#include "scene/transform_keys.h"

#include "scene/keys.h"

/* Shear below this is float rounding error. */
#define MIN_SHEAR 2e-6

/* A sheared matrix has many decompositions into two nodes. Each key starts from the previous key's
 * rotation, so both nodes vary smoothly and interpolate correctly. */
static void split_all(const mwi_matrix *matrices, size_t count, mw_transform *outer,
                      mw_transform *inner) {
    mwi_quat turn = {0, 0, 0, 1};
    for (size_t i = 0; i < count; i++) {
        mw_transform back = mwi_transform_identity();
        mwi_quat_store(back.rotation, mwi_quat_conjugate(turn));
        const mwi_matrix undo = mwi_matrix_compose(&back);
        const mwi_matrix rest = mwi_matrix_multiply(&matrices[i], &undo);
        mwi_matrix_split(&rest, &outer[i], &inner[i]);
        turn = mwi_quat_unit(mwi_quat_multiply(mwi_quat_load(inner[i].rotation), turn));
        mwi_quat_store(inner[i].rotation, turn);
    }
}

bool mwi_matrices_decompose(const mwi_matrix *matrices, size_t count, mw_transform *outer,
                            mw_transform *inner) {
    bool sheared = false;
    for (size_t i = 0; i < count; i++) {
        inner[i] = mwi_matrix_decompose(&matrices[i]);
        sheared |= mwi_matrix_shear(&matrices[i], &inner[i]) > MIN_SHEAR;
    }
    if (sheared) {
        split_all(matrices, count, outer, inner);
    }
    return sheared;
}

bool mwi_clip_add_transforms(mwi_job *job, mw_scene *scene, mw_clip *clip, mw_index node,
                             const double *times, const mw_transform *transforms, size_t count) {
    static const size_t offsets[] = {offsetof(mw_transform, translation),
                                     offsetof(mw_transform, rotation),
                                     offsetof(mw_transform, scale)};
    scene->nodes.items[node].transform = transforms[0];
    double *values = count > 1 ? mwi_alloc(job, count, 4 * sizeof *values) : NULL;
    for (mw_property property = MW_TRANSLATION; values != NULL && property <= MW_SCALE;
         property++) {
        const size_t width = property == MW_ROTATION ? 4 : 3;
        for (size_t i = 0; i < count; i++) {
            memcpy(values + i * width, (const char *)&transforms[i] + offsets[property],
                   width * sizeof *values);
        }
        double rest[4];
        memcpy(rest, values, width * sizeof *values);
        const mwi_samples samples = {property, times, values, count, width, rest};
        mw_curve curve;
        mwi_keys_bake(job, &samples, &curve);
        mwi_clip_add(job, scene, clip, (mw_channel){.node = node, .property = property}, &curve);
    }
    mwi_free(job->ctx, values);
    return mwi_ok(job);
}
