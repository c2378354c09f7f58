/* Computes skin weights for a surface's vertices, by the chosen method. */
#include "rig/automatic/diffuse.h"

void mw_weight_opts_init(mw_weight_opts *opts, size_t size) {
    const mw_weight_opts defaults = {
        .method = MW_WEIGHTS_SHARP_HEAT, .max_influences = 4, .sharpness = 1};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

mw_weight_opts mwi_weight_opts_read(mwi_job *job, const mw_weight_opts *given) {
    mw_weight_opts opts;
    mw_weight_opts_init(&opts, sizeof opts);
    mwi_opts_read(job, &opts, given);
    bool named = opts.skip_bones != NULL || opts.skip_bone_count == 0;
    for (size_t i = 0; named && i < opts.skip_bone_count; i++) {
        named = opts.skip_bones[i] != NULL;
    }
    if ((unsigned)opts.method > MW_WEIGHTS_SHARP_HEAT ||
        (unsigned)opts.edge_weights > MW_EDGES_INVERSE_SQUARE) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no such method of weighting");
    } else if (opts.max_influences == 0) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "a vertex needs at least one influence");
    } else if (!(opts.sharpness >= 1e-3 && opts.sharpness <= 1e3)) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "the sharpness must be from 0.001 to 1000");
    } else if (!named) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "a pattern of bones to skip is missing");
    }
    return opts;
}

typedef struct weight_context {
    mwi_job *job;
    const mw_skeleton *skeleton;
    const mw_weight_opts *opts;
    mw_weight_result *result;
    mw_weight_result uncounted; /* for the fallback method, which only fills gaps */
    mwi_proxy proxy;
    mwi_diffusion diffusion;
    mwi_segments segments;
} weight_context;

/* Points that are still unweighted get envelope weights. */
static void fill_by_envelope(const weight_context *work) {
    const size_t count = mwi_weigh_by_envelope(work->job->ctx, &work->diffusion, &work->segments);
    if (count > 0 && work->opts->method != MW_WEIGHTS_ENVELOPE) {
        mwi_warn(work->job, "weights-repaired",
                 "%zu points were out of reach, and took the weights of the nearest bones", count);
    }
}

static bool weigh_by_bones(weight_context *work) {
    const bool heat = work->opts->method == MW_WEIGHTS_HEAT || work->diffusion.sharp;
    if (work->diffusion.sharp) {
        mwi_proxy_even_normals(&work->proxy);
        mwi_proxy_use_voronoi_areas(&work->proxy);
    }
    if (!mwi_segments_create(work->job, &work->proxy, work->skeleton, work->opts, &work->segments,
                             work->result) ||
        (heat && !mwi_weigh_by_heat(work->job, &work->diffusion, &work->segments, work->result))) {
        return false;
    }
    fill_by_envelope(work);
    return true;
}

static bool weigh_by_transfer(weight_context *work, mwi_skinned_surface reference) {
    bool *skipped = mwi_find_skipped_bones(work->job, work->skeleton, work->opts, work->result);
    bool complete =
        skipped != NULL && mwi_ok(work->job) &&
        mwi_weigh_by_transfer(work->job, &work->diffusion, reference, skipped, work->result);
    mwi_free(work->job->ctx, skipped);
    for (size_t i = 0; complete && i < work->proxy.point_count; i++) {
        complete = mwi_table_row(&work->diffusion.weights, i)->weight > 0;
    }
    work->result = &work->uncounted;
    return complete || (mwi_ok(work->job) && weigh_by_bones(work));
}

static bool weigh(weight_context *work, const mwi_surface *surface,
                  const mwi_skinned_surface *reference, mwi_weight_table *out) {
    mwi_job *job = work->job;
    *out = (mwi_weight_table){0};
    if (mwi_proxy_create(job, surface, &work->proxy) &&
        mwi_diffusion_create(job, &work->proxy, work->opts, work->skeleton->count,
                             &work->diffusion)) {
        work->result->points += work->proxy.point_count;
        work->result->parts += work->proxy.parts.count;
        if (reference != NULL ? weigh_by_transfer(work, *reference) : weigh_by_bones(work)) {
            mwi_table_finish(job, &work->proxy, &work->diffusion.weights,
                             work->opts->max_influences, out);
        }
    }
    mwi_free(job->ctx, work->segments.items);
    mwi_diffusion_free(job->ctx, &work->diffusion);
    mwi_proxy_free(job->ctx, &work->proxy);
    return mwi_ok(job);
}

bool mwi_compute_weights(mwi_job *job, const mwi_surface *surface, const mw_skeleton *skeleton,
                         const mw_weight_opts *opts, mwi_weight_table *out,
                         mw_weight_result *result) {
    weight_context work = {.job = job, .skeleton = skeleton, .opts = opts, .result = result};
    if (opts->method == MW_WEIGHTS_TRANSFER) {
        *out = (mwi_weight_table){0};
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "weights can only be transferred from a skinned model");
    }
    return weigh(&work, surface, NULL, out);
}

bool mwi_transfer_weights(mwi_job *job, const mwi_surface *surface, const mw_skeleton *skeleton,
                          mwi_skinned_surface reference, const mw_weight_opts *opts,
                          mwi_weight_table *out, mw_weight_result *result) {
    weight_context work = {.job = job, .skeleton = skeleton, .opts = opts, .result = result};
    return weigh(&work, surface, &reference, out);
}
