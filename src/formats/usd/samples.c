#include "formats/usd/samples.h"

#include "scene/transform_keys.h"

bool mwi_usd_read_finite(mwi_job *job, const mwi_usd_prim *prim, const char *name,
                         mwi_usd_bracket bracket, double *out) {
    return mwi_usd_read_between(job, bracket, out) &&
           (mwi_all_finite(out, bracket.before->count * bracket.before->width) ||
            mwi_fail(job, MW_ERROR_MALFORMED, "%s: a number in its %s is not finite",
                     mwi_usd_show(prim->path).text, name));
}

double *mwi_usd_load_finite(mwi_job *job, const mwi_usd_prim *prim, const char *name,
                            mwi_usd_bracket bracket) {
    const size_t size = bracket.before->width * sizeof(double);
    double *numbers = mwi_usd_budget(job, prim, bracket.before->count, size)
                          ? mwi_alloc(job, bracket.before->count, size)
                          : NULL;
    if (numbers != NULL && !mwi_usd_read_finite(job, prim, name, bracket, numbers)) {
        mwi_free(job->ctx, numbers);
        return NULL;
    }
    return numbers;
}

mw_transform mwi_usd_convert_transform(const mwi_usd_importer *im, const double *translation,
                                       const double *rotation, const double *scale) {
    mw_transform out;
    mwi_vec3_store(out.translation, mwi_matrix_vector(&im->frame, mwi_vec3_load(translation)));
    const mwi_vec3 axis = mwi_matrix_vector(&im->turn, mwi_vec3_load(rotation));
    mwi_quat_store(out.rotation, mwi_quat_unit((mwi_quat){axis.x, axis.y, axis.z, rotation[3]}));
    const double *turn = im->turn.m; /* it only exchanges and negates axes */
    for (size_t i = 0; i < 3; i++) {
        out.scale[i] =
            fabs(turn[i]) * scale[0] + fabs(turn[4 + i]) * scale[1] + fabs(turn[8 + i]) * scale[2];
    }
    return out;
}

bool mwi_usd_key_transforms(mwi_usd_importer *im, mw_index node, const double *times,
                            const mw_transform *transforms, size_t count) {
    double *seconds = mwi_usd_to_seconds(im, times, count);
    if (seconds != NULL) {
        mwi_clip_add_transforms(im->job, im->scene, &im->clip, node, seconds, transforms, count);
    }
    mwi_free(im->job->ctx, seconds);
    return mwi_ok(im->job);
}
