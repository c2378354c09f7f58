#include "optimize/choice.h"

#include "formats/gltf/gltf.h"
#include "optimize/download.h"
#include "optimize/tidy/tidy.h"

void mwi_attempt_free(mwi_job *job, mwi_attempt *tried) {
    mwi_job_abandon(job, &tried->rounding);
    mwi_job_abandon(job, &tried->writing);
    mw_scene_free(tried->scene);
    mw_bytes_free(job->ctx, &tried->glb);
    *tried = (mwi_attempt){0};
}

static mwi_gltf_packing packing_for(const mwi_choice *choice, mw_compression codec, bool binary,
                                    mw_sizes *sizes) {
    return (mwi_gltf_packing){.compression = codec,
                              .binary = binary,
                              .embed = binary || choice->opts->embed,
                              .prunes = !choice->opts->only_compress,
                              .sizes = sizes};
}

static mwi_attempt try_codec(const mwi_choice *choice, mw_compression codec, bool in_memory) {
    mwi_attempt tried = {.rounding = mwi_job_trial(choice->job),
                         .writing = mwi_job_trial(choice->job),
                         .compression = codec,
                         .cost = UINT64_MAX};
    mwi_geometry_goal goal = choice->goal;
    goal.compression = codec;
    tried.scene = mwi_scene_copy(&tried.rounding, choice->scene);
    if (tried.scene != NULL && mwi_optimize_geometry(&tried.rounding, tried.scene, &goal) &&
        mwi_share_arrays(&tried.rounding, tried.scene) && in_memory) {
        mwi_gltf_packing packing = packing_for(choice, codec, true, &tried.sizes);
        packing.unbounded = choice->opts->format != MW_FORMAT_GLB;
        mwi_output output = mwi_output_begin(&tried.writing, NULL);
        mwi_gltf_write_packed(&output, tried.scene, &packing);
        mwi_output_end(&output, &tried.glb);
    }
    return tried;
}

/* Returns what it costs in all. */
static uint64_t add_download(mwi_choice *choice, mw_download download) {
    download.gzipped_bytes += choice->gzipped_images;
    download.decoder_bytes = choice->opts->decoder_cached ? 0 : download.decoder_bytes;
    choice->downloads[choice->download_count++] = download;
    return download.gzipped_bytes + download.decoder_bytes;
}

/* Images come last in the file, and are the same for every codec. */
static void price(mwi_choice *choice, mwi_attempt *tried) {
    const uint64_t images = mwi_min(tried->sizes.images, tried->glb.size);
    const uint64_t rest = tried->glb.size - images;
    if (choice->gzipped_images == 0 && images > 0) {
        choice->gzipped_images =
            mwi_gzipped_size(choice->job, (const char *)tried->glb.data + rest, images);
    }
    const mw_download download = {mw_compression_name(tried->compression),
                                  mwi_gzipped_size(choice->job, tried->glb.data, rest),
                                  mwi_decoder_size(tried->compression)};
    tried->cost = add_download(choice, download);
}

/* With no report to give its figure in, a codec whose decoder alone costs more is not tried. */
static bool is_worth_trying(const mwi_choice *choice, mw_compression codec) {
    const bool hopeless = !choice->opts->decoder_cached && choice->best.scene != NULL &&
                          mwi_decoder_size(codec) + choice->gzipped_images >= choice->best.cost;
    if (codec == choice->opts->compression) {
        return true;
    }
    return codec != MW_COMPRESS_NONE && mwi_compression_is_built(codec) &&
           (choice->reported || !hopeless);
}

static void compare_codecs(mwi_choice *choice) {
    const mw_compression asked = choice->opts->compression;
    for (mw_compression codec = MW_COMPRESS_NONE; codec <= MW_COMPRESS_DRACO && mwi_ok(choice->job);
         codec++) {
        if (!is_worth_trying(choice, codec)) {
            continue;
        }
        mwi_attempt tried = try_codec(choice, codec, true);
        if (mwi_ok(&tried.rounding) && mwi_ok(&tried.writing)) {
            price(choice, &tried);
        }
        const bool first = choice->best.compression == MW_COMPRESS_AUTO;
        if (asked == MW_COMPRESS_AUTO ? first || tried.cost < choice->best.cost : codec == asked) {
            mwi_attempt_free(choice->job, &choice->best);
            choice->best = tried;
        } else {
            mwi_attempt_free(choice->job, &tried);
        }
    }
}

static bool compares(const mwi_choice *choice) {
    return choice->opts->compression == MW_COMPRESS_AUTO ||
           (choice->opts->compare_codecs && choice->reported);
}

bool mwi_choice_make(mwi_choice *choice) {
    mwi_attempt *best = &choice->best;
    if (compares(choice)) {
        compare_codecs(choice);
    } else {
        *best = try_codec(choice, choice->opts->compression, choice->reported);
    }
    mwi_job_absorb(choice->job, &best->rounding);
    if (choice->opts->format == MW_FORMAT_GLB || !mwi_ok(&best->writing)) {
        mwi_job_absorb(choice->job, &best->writing);
    }
    return mwi_ok(choice->job);
}

bool mwi_choice_price_gbo(mwi_choice *choice, const mw_scene *source, const mw_info *info) {
    mw_download gbo;
    if (choice->reported && compares(choice) &&
        mwi_download_as_gbo(choice->job, source, info, &gbo)) {
        add_download(choice, gbo);
    }
    return mwi_ok(choice->job);
}

typedef struct saving {
    const mwi_choice *choice;
    mw_sizes *sizes;
} saving;

static void write_best(mwi_output *output, void *data) {
    const saving *work = data;
    const mwi_attempt *best = &work->choice->best;
    const bool binary = work->choice->opts->format == MW_FORMAT_GLB;
    if (binary && best->glb.data != NULL) {
        *work->sizes = best->sizes;
        mwi_output_open(output, NULL, best->glb.size);
        mwi_output_write(output, best->glb.data, best->glb.size);
    } else {
        const mwi_gltf_packing packing =
            packing_for(work->choice, best->compression, binary, work->sizes);
        mwi_gltf_write_packed(output, best->scene, &packing);
    }
}

bool mwi_choice_write(mwi_choice *choice, const char *path, mw_bytes *memory, mw_sizes *sizes) {
    choice->job->subject = path != NULL ? path : choice->job->subject;
    return mwi_output_save(choice->job, path, memory, choice->scene->inputs, write_best,
                           &(saving){choice, sizes});
}
