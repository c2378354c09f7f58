/* The steps in their order. Those that no codec affects run once. Then each codec that is in the
 * running makes a GLB in memory, and the best is decoded to measure it, and written. */
#include "formats/gltf/gltf.h"
#include "formats/gltf/write/conform.h"
#include "formats/gltf/write/roles.h"
#include "math/bounds.h"
#include "optimize/download.h"
#include "optimize/options.h"
#include "optimize/steps.h"
#include "optimize/tidy/tidy.h"

#define TRANSFORM_SHARE 0.015 /* of either tolerance, for the digits of nodes */
#define WEIGHT_SHARE 0.5      /* of the tolerance, at most, for rounding skin weights */
#define MORPH_SHARE 0.25      /* of the motion tolerance, for rounding morph targets */

typedef struct owned_report {
    mw_optimize_report report;
    const mw_context *ctx;
    mw_download downloads[MW_COMPRESS_DRACO + 1];
} owned_report;

/* One codec's attempt. */
typedef struct attempt {
    mwi_job job; /* its warnings count only if it is chosen */
    mw_compression compression;
    mw_scene *scene;
    mw_bytes glb;
    mw_sizes sizes;
    uint64_t cost;
} attempt;

typedef struct optimizer {
    mwi_job *job;
    mw_optimize_opts opts;
    owned_report *result;
    bool reported;
    mw_info info;     /* of the scene as it was given */
    mw_scene *source; /* after the steps that lose nothing */
    mw_scene *scene;
    attempt best;
    uint64_t gzipped_images;
} optimizer;

/* A scene that draws nothing may still be a library of meshes. */
static double diagonal_of(const mw_scene *scene, mw_bounds bounds) {
    const bool drawn = !mwi_bounds_is_empty(&bounds) && mwi_length(mwi_bounds_size(&bounds)) > 0;
    for (size_t i = 0; !drawn && i < scene->geometries.count; i++) {
        for (size_t k = 0; k < scene->geometries.items[i].part_count; k++) {
            const mw_bounds part = mw_mesh_bounds(scene->geometries.items[i].parts[k].mesh);
            mwi_bounds_join(&bounds, &part);
        }
    }
    const double diagonal = mwi_bounds_is_empty(&bounds) ? 0 : mwi_length(mwi_bounds_size(&bounds));
    return isnormal(diagonal) ? diagonal : 1;
}

static uint64_t count_keys(const mw_scene *scene) {
    uint64_t count = 0;
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            count += clip->curves[clip->channels[k].curve].times->view.count;
        }
    }
    return count;
}

static uint64_t count_targets(const mw_scene *scene) {
    uint64_t count = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        count += scene->geometries.items[i].target_count;
    }
    return count;
}

static double in_metres(mw_tolerance tolerance, double diagonal) {
    return tolerance.relative ? tolerance.amount * diagonal : tolerance.amount;
}

static bool survey(optimizer *work, const mw_scene *scene) {
    mw_optimize_report *report = &work->result->report;
    const mw_info *info = &work->info;
    if (!mwi_info_measure(work->job, scene, &work->info)) {
        return false;
    }
    uint64_t bind_bytes = 0;
    for (size_t i = 0; i < scene->skins.count; i++) {
        const mw_array *binds = scene->skins.items[i].inverse_binds;
        bind_bytes += binds != NULL ? mwi_array_bytes(binds) : 0;
    }
    bind_bytes = mwi_min(bind_bytes, info->skin_bytes);
    report->before =
        (mw_sizes){.total = info->file_bytes,
                   .geometry = info->vertex_bytes + info->index_bytes + info->morph_bytes +
                               info->instance_bytes + info->skin_bytes - bind_bytes,
                   .motion = info->animation_bytes + bind_bytes,
                   .images = info->image_bytes};
    report->diagonal = diagonal_of(scene, info->bounds);
    report->tolerance = in_metres(work->opts.tolerance, report->diagonal);
    report->motion_tolerance = in_metres(work->opts.motion_tolerance, report->diagonal);
    report->keys_before = count_keys(scene);
    report->morph_targets_before = info->morph_targets;
    return true;
}

/* All data is written anew, so the source's layout matters only to an unknown extension. */
static bool forget_layout(mwi_job *job, mw_scene *scene) {
    mwi_layout *layout = scene->layout;
    bool has_extras = false;
    for (size_t i = 0; layout != NULL && i < layout->accessors.count; i++) {
        has_extras |= layout->accessors.items[i].json != NULL;
    }
    if (has_extras) {
        mwi_warn(job, "data-dropped", "accessors were made anew, without their extras");
    }
    scene->layout = mwi_scene_is_pinned(scene) ? mwi_layout_thin(job, layout) : NULL;
    mwi_layout_release(layout);
    return mwi_ok(job);
}

/* Keys are reduced at the times that the file can hold. */
static bool narrow_times(mwi_job *job, const mw_scene *scene) {
    for (mw_index i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->curve_count && mwi_ok(job); k++) {
            mw_array **times = &clip->curves[k].times;
            const mwi_role_request request = {*times, 1U << MWI_ROLE_TIMES, true, MW_CLIPS, i};
            mwi_array_replace(times, mwi_role_comply(job, &request));
        }
    }
    return mwi_ok(job);
}

static bool run_lossless_steps(optimizer *work, const mw_scene *scene) {
    mwi_job *job = work->job;
    const mw_optimize_opts *opts = &work->opts;
    mw_scene *copy = work->source = mwi_scene_copy(job, scene);
    if (copy == NULL || !mwi_gltf_conform(job, copy) || !narrow_times(job, copy) ||
        !forget_layout(job, copy)) {
        return false;
    }
    return opts->only_compress ||
           (mwi_optimize_tidy(job, copy) && (!opts->flatten || mwi_optimize_flatten(job, copy)));
}

static bool morphs_are_rounded(const optimizer *work) {
    return work->opts.compression != MW_COMPRESS_NONE && work->info.morph_targets > 0;
}

static bool run_shared_steps(optimizer *work) {
    mwi_job *job = work->job;
    const mw_optimize_opts *opts = &work->opts;
    mw_optimize_report *report = &work->result->report;
    const double slack = TRANSFORM_SHARE * fmin(report->tolerance, report->motion_tolerance);
    const double share = morphs_are_rounded(work) ? 1 - MORPH_SHARE : 1;
    const mwi_motion_goal goal = {.bound = report->motion_tolerance * share - slack,
                                  .influences = opts->influences,
                                  .reduce = !opts->only_compress,
                                  .round = opts->compression != MW_COMPRESS_NONE,
                                  .stored_bound = WEIGHT_SHARE * report->tolerance};
    work->scene = mwi_scene_copy(job, work->source);
    if (work->scene == NULL ||
        (!opts->only_compress && !mwi_optimize_textures(job, work->scene, opts)) ||
        (goal.reduce && goal.round &&
         !mwi_optimize_transforms(job, work->scene, &work->info.bounds, slack)) ||
        !mwi_optimize_motion(job, work->scene, &goal, report)) {
        return false;
    }
    report->keys_after = count_keys(work->scene);
    report->morph_targets_after = count_targets(work->scene);
    return true;
}

/* Each halving of the tolerance gives one more bit to normals, UVs and colours too. */
static mwi_geometry_goal geometry_goal(const optimizer *work, mw_compression compression) {
    const mw_optimize_report *report = &work->result->report;
    const double halvings = log2(MWI_USUAL_TOLERANCE * report->diagonal / report->tolerance);
    return (mwi_geometry_goal){.compression = compression,
                               .tolerance =
                                   (1 - TRANSFORM_SHARE) * report->tolerance -
                                   fmin(report->position_error, WEIGHT_SHARE * report->tolerance),
                               .morph_bound = MORPH_SHARE * report->motion_tolerance,
                               .extra_bits = (int)lround(mwi_clamp(halvings, -1, 8)),
                               .reduce = !work->opts.only_compress};
}

static void free_attempt(mwi_job *job, attempt *tried) {
    mwi_job_abandon(job, &tried->job);
    mw_scene_free(tried->scene);
    mw_bytes_free(job->ctx, &tried->glb);
    *tried = (attempt){0};
}

static attempt try_codec(const optimizer *work, mw_compression compression, bool in_memory) {
    attempt tried = {.job = mwi_job_trial(work->job), .compression = compression};
    const mwi_geometry_goal goal = geometry_goal(work, compression);
    tried.scene = mwi_scene_copy(&tried.job, work->scene);
    if (tried.scene != NULL && mwi_optimize_geometry(&tried.job, tried.scene, &goal) &&
        mwi_share_arrays(&tried.job, tried.scene) && in_memory) {
        const mwi_gltf_packing packing = {compression, true, true, &tried.sizes};
        mwi_output output = mwi_output_begin(&tried.job, NULL);
        mwi_gltf_write_packed(&output, tried.scene, &packing);
        mwi_output_end(&output, &tried.glb);
    }
    return tried;
}

static void add_download(const optimizer *work, mw_download download) {
    download.decoder_bytes = work->opts.decoder_cached ? 0 : download.decoder_bytes;
    work->result->downloads[work->result->report.download_count++] = download;
}

/* Images come last in the file, and are the same for every codec. */
static void price(optimizer *work, attempt *tried) {
    const uint64_t images = mwi_min(tried->sizes.images, tried->glb.size);
    const uint64_t rest = tried->glb.size - images;
    if (work->gzipped_images == 0 && images > 0) {
        work->gzipped_images =
            mwi_gzipped_size(work->job, (const char *)tried->glb.data + rest, images);
    }
    const uint64_t gzipped =
        mwi_gzipped_size(work->job, tried->glb.data, rest) + work->gzipped_images;
    const uint64_t decoder = mwi_decoder_size(tried->compression);
    add_download(work, (mw_download){mw_compression_name(tried->compression), gzipped, decoder});
    tried->cost = gzipped + (work->opts.decoder_cached ? 0 : decoder);
}

/* With no report to give its figure in, a codec whose decoder alone costs more is not tried. */
static bool is_worth_trying(const optimizer *work, mw_compression codec) {
    const bool hopeless = !work->opts.decoder_cached && work->best.scene != NULL &&
                          mwi_decoder_size(codec) + work->gzipped_images >= work->best.cost;
    if (codec == work->opts.compression) {
        return true;
    }
    return codec != MW_COMPRESS_NONE && mwi_compression_is_built(codec) &&
           (work->reported || !hopeless);
}

static void compare_codecs(optimizer *work) {
    const mw_compression asked = work->opts.compression;
    for (mw_compression codec = MW_COMPRESS_NONE; codec <= MW_COMPRESS_DRACO && mwi_ok(work->job);
         codec++) {
        if (!is_worth_trying(work, codec)) {
            continue;
        }
        attempt tried = try_codec(work, codec, true);
        tried.cost = UINT64_MAX;
        if (mwi_ok(&tried.job)) {
            price(work, &tried);
        }
        const bool cheapest = work->best.job.ctx == NULL || tried.cost < work->best.cost;
        if (asked == MW_COMPRESS_AUTO ? cheapest : codec == asked) {
            free_attempt(work->job, &work->best);
            work->best = tried;
        } else {
            free_attempt(work->job, &tried);
        }
    }
    mw_download gbo;
    if (work->reported && mwi_ok(work->job) &&
        mwi_download_as_gbo(work->job, work->source, &work->info, &gbo)) {
        gbo.gzipped_bytes += work->gzipped_images;
        add_download(work, gbo);
    }
}

static bool choose_codec(optimizer *work) {
    const mw_optimize_opts *opts = &work->opts;
    if (opts->compression == MW_COMPRESS_AUTO || (opts->compare_codecs && work->reported)) {
        compare_codecs(work);
    } else {
        work->best = try_codec(work, opts->compression, work->reported);
    }
    mwi_job_absorb(work->job, &work->best.job);
    work->result->report.compression = work->best.compression;
    work->result->report.after = work->best.sizes;
    return mwi_ok(work->job);
}

/* What the reader warns of, it warned of when the source was read. */
static bool measure(optimizer *work) {
    mwi_job trial = mwi_job_trial(work->job);
    mw_scene *decoded = mwi_scene_read_memory(&trial, work->best.glb.data, work->best.glb.size);
    if (!mwi_ok(&trial)) {
        mwi_job_absorb(work->job, &trial);
    } else {
        mwi_optimize_measure(work->job, work->source, decoded, &work->result->report);
    }
    mwi_job_abandon(work->job, &trial);
    mw_scene_free(decoded);
    return mwi_ok(work->job);
}

static void write_best(optimizer *work, const char *path, mw_bytes *memory) {
    const attempt *best = &work->best;
    const bool binary = work->opts.format == MW_FORMAT_GLB;
    work->job->subject = path != NULL ? path : work->job->subject;
    mwi_output output = mwi_output_begin(work->job, path);
    if (binary && best->glb.data != NULL) {
        mwi_output_open(&output, NULL, best->glb.size);
        mwi_output_write(&output, best->glb.data, best->glb.size);
    } else {
        const mwi_gltf_packing packing = {best->compression, binary, work->opts.embed,
                                          &work->result->report.after};
        mwi_gltf_write_packed(&output, best->scene, &packing);
    }
    mwi_output_end(&output, memory);
}

static mw_status optimize(mwi_job *job, const mw_scene *scene, const char *path, mw_bytes *memory,
                          const mw_optimize_opts *given, mw_optimize_report **report,
                          mw_error *err) {
    optimizer work = {
        .job = job, .opts = mwi_optimize_opts_read(job, given, path), .reported = report != NULL};
    work.result = mwi_ok(job) ? mwi_alloc_zeroed(job, 1, sizeof *work.result) : NULL;
    if (work.result != NULL) {
        work.result->ctx = job->ctx;
        work.result->report.downloads = work.result->downloads;
        if (survey(&work, scene) && run_lossless_steps(&work, scene) && run_shared_steps(&work) &&
            choose_codec(&work) && (!work.reported || measure(&work))) {
            write_best(&work, path, memory);
        }
    }
    free_attempt(job, &work.best);
    mw_scene_free(work.scene);
    mw_scene_free(work.source);
    const mw_status status = mwi_job_end(job, err);
    if (report != NULL) {
        *report = status == MW_OK ? &work.result->report : NULL;
    }
    if (report == NULL || status != MW_OK) {
        mwi_free(job->ctx, work.result);
    }
    return status;
}

mw_status mw_scene_optimize(const mw_scene *scene, const char *path, const mw_optimize_opts *opts,
                            mw_optimize_report **report, mw_error *err) {
    mwi_job job = mwi_job_begin(scene->ctx, scene->source_name != NULL ? scene->source_name : path);
    if (path == NULL) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no path to save to");
    }
    return optimize(&job, scene, path, NULL, opts, report, err);
}

mw_status mw_scene_optimize_memory(const mw_scene *scene, mw_bytes *out,
                                   const mw_optimize_opts *opts, mw_optimize_report **report,
                                   mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    *out = (mw_bytes){0};
    return optimize(&job, scene, NULL, out, opts, report, err);
}

void mw_optimize_report_free(mw_optimize_report *report) {
    if (report != NULL) {
        mwi_free(((owned_report *)report)->ctx, report);
    }
}
