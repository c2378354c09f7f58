#include "scene/transform_keys.h"

#include "scene/keys.h"

/* Shear below this is float rounding error. */
#define MIN_SHEAR 2e-6

/* The same matrix, by half a turn about one axis and a change of sign of the other two scales. */
static mw_transform half_turned(mw_transform transform, size_t axis) {
    double half_turn[4] = {0};
    half_turn[axis] = 1;
    mwi_quat_store(transform.rotation,
                   mwi_quat_multiply(mwi_quat_load(transform.rotation), mwi_quat_load(half_turn)));
    transform.scale[(axis + 1) % 3] *= -1;
    transform.scale[(axis + 2) % 3] *= -1;
    return transform;
}

/* Where a scale has passed through 0, the rotation should go on. Elsewhere the signs should. */
static double likeness(const mw_transform *before, const mw_transform *key) {
    const double *a = before->scale;
    const double *b = key->scale;
    if (a[0] * b[0] * a[1] * b[1] * a[2] * b[2] > 0) {
        return a[0] * b[0] > 0 && a[1] * b[1] > 0;
    }
    const mwi_quat back = mwi_quat_conjugate(mwi_quat_load(before->rotation));
    return fabs(mwi_quat_multiply(back, mwi_quat_load(key->rotation)).w);
}

/* Decomposing puts any mirror on X, so a node would spin round as another scale changes sign. */
static void keep_signs(mw_transform *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const mw_transform found = keys[i];
        for (size_t axis = 0; axis < 3; axis++) {
            const mw_transform other = half_turned(found, axis);
            if (likeness(&keys[i - 1], &other) > likeness(&keys[i - 1], &keys[i])) {
                keys[i] = other;
            }
        }
    }
}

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
    keep_signs(sheared ? outer : inner, count);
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
