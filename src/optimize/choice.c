/* Encoding with the codec that is named or estimated to be best. Several are encoded and gzipped
 * only when their estimates are close, or for a report. */
#include "optimize/choice.h"
#include "base/sizes.h"
#include "formats/formats.h"
#include "formats/gltf/gltf.h"
#include "info/info.h"
#include "optimize/download.h"
#include "optimize/tidy/tidy.h"

#include <meshwright/optimize.h>

enum {
    GBO_DECODER_BYTES = 700
};

/* GBO is one still mesh, for a page to give one material. */
static bool is_one_still_mesh(const mw_scene *scene, const mw_info *info) {
    bool plain = scene->materials.count <= 1 && scene->clips.count == 0 &&
                 scene->skins.count == 0 && info->morph_targets == 0 && info->lines == 0 &&
                 info->points == 0;
    for (size_t i = 0; plain && i < scene->geometries.count; i++) {
        for (size_t k = 0; k < scene->geometries.items[i].part_count; k++) {
            plain &= mwi_mesh_array(scene->geometries.items[i].parts[k].mesh, MW_COLOR, 0) == NULL;
        }
    }
    return plain && info->drawn_triangles > 0 && info->drawn_triangles <= UINT16_MAX / 3;
}

/* False if GBO could not hold what the scene draws. */
static bool download_as_gbo(mwi_job *job, const mw_scene *scene, const mw_info *info,
                            mw_download *download) {
    if (!is_one_still_mesh(scene, info)) {
        return false;
    }
    mwi_job trial = mwi_job_trial(job);
    mwi_output output = mwi_output_begin(&trial, NULL);
    mw_bytes file = {0};
    mwi_gbo_write(&output, scene, &(mw_save_opts){.size = sizeof(mw_save_opts)});
    const bool written = mwi_output_end(&output, &file);
    mwi_job_abandon(job, &trial);
    if (written) {
        *download =
            (mw_download){"gbo", mwi_gzipped_size(job, file.data, file.size), GBO_DECODER_BYTES};
    }
    mw_bytes_free(job->ctx, &file);
    return written;
}

void mwi_attempt_free(mwi_job *job, mwi_attempt *tried) {
    mwi_job_abandon(job, &tried->rounding);
    mwi_job_abandon(job, &tried->writing);
    mw_scene_free(tried->scene);
    mw_bytes_free(job->ctx, &tried->glb);
    *tried = (mwi_attempt){0};
}

/* The two meshopt extensions differ only in how bytes are packed. */
static mw_compression family_of(mw_compression codec) {
    return codec == MW_COMPRESS_MESHOPT_KHR ? MW_COMPRESS_MESHOPT : codec;
}

static mwi_gltf_packing packing_for(const mwi_choice *choice, mw_compression codec, bool binary,
                                    mw_sizes *sizes) {
    return (mwi_gltf_packing){.compression = family_of(codec),
                              .meshopt_khr = codec == MW_COMPRESS_MESHOPT_KHR,
                              .quick_draco = choice->shortlist.draco_effort == MWI_DRACO_QUICK,
                              .binary = binary,
                              .embed = binary || choice->opts->embed,
                              .prunes = !choice->opts->only_compress,
                              .sizes = sizes};
}

static mwi_attempt try_codec(mwi_choice *choice, mw_compression codec, bool in_memory) {
    if (codec == MW_COMPRESS_DRACO && choice->shortlist.draco_effort == MWI_DRACO_UNDECIDED) {
        choice->shortlist.draco_effort =
            mwi_choose_draco_effort(choice->job, choice->scene, &choice->goal);
    }
    mwi_attempt tried = {.rounding = mwi_job_trial(choice->job),
                         .writing = mwi_job_trial(choice->job),
                         .compression = codec,
                         .cost = UINT64_MAX};
    mwi_geometry_goal goal = choice->goal;
    goal.compression = family_of(codec);
    tried.scene = mwi_scene_copy(&tried.rounding, choice->scene);
    if (tried.scene != NULL &&
        mwi_optimize_geometry(&tried.rounding, tried.scene, &goal, &tried.position_error) &&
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
    const size_t images = mwi_min(mwi_to_size(tried->sizes.images), tried->glb.size);
    const size_t rest = tried->glb.size - images;
    if (choice->gzipped_images == 0 && images > 0) {
        choice->gzipped_images =
            mwi_gzipped_size(choice->job, (const char *)tried->glb.data + rest, images);
    }
    const mw_download download = {mw_compression_name(tried->compression),
                                  mwi_gzipped_size(choice->job, tried->glb.data, rest),
                                  mwi_decoder_size(tried->compression)};
    tried->cost = add_download(choice, download);
}

/* An exact price may rule out a codec that the estimates could not. */
static bool may_win(const mwi_choice *choice, mw_compression codec) {
    const mwi_shortlist *list = &choice->shortlist;
    return (list->codecs >> codec & 1) != 0 &&
           (choice->best.compression == MW_COMPRESS_AUTO ||
            list->least[codec] + (double)choice->gzipped_images < (double)choice->best.cost);
}

/* A report prices every codec that `auto` may take, but does not change which is written. */
static void compare_codecs(mwi_choice *choice) {
    for (mw_compression codec = MW_COMPRESS_NONE;
         codec <= MW_COMPRESS_MESHOPT_KHR && mwi_ok(choice->job); codec++) {
        const bool listed = may_win(choice, codec);
        const bool shown = choice->reported && codec != MW_COMPRESS_NONE &&
                           codec != MW_COMPRESS_MESHOPT_KHR && mwi_compression_is_built(codec);
        if (!listed && !shown) {
            continue;
        }
        mwi_attempt tried = try_codec(choice, codec, true);
        if (mwi_ok(&tried.rounding) && mwi_ok(&tried.writing)) {
            price(choice, &tried);
        }
        const bool first = choice->best.compression == MW_COMPRESS_AUTO;
        if (listed && (first || tried.cost < choice->best.cost)) {
            mwi_attempt_free(choice->job, &choice->best);
            choice->best = tried;
        } else {
            mwi_attempt_free(choice->job, &tried);
        }
    }
    choice->download_count = choice->reported ? choice->download_count : 0;
}

static bool reports_downloads(const mwi_choice *choice) {
    return choice->reported &&
           (choice->opts->compression == MW_COMPRESS_AUTO || choice->opts->compare_codecs);
}

bool mwi_choice_make(mwi_choice *choice) {
    const mw_optimize_opts *opts = choice->opts;
    mwi_attempt *best = &choice->best;
    choice->shortlist =
        opts->compression == MW_COMPRESS_AUTO
            ? mwi_shortlist_codecs(choice->job, choice->scene, &choice->goal, opts->decoder_cached)
            : (mwi_shortlist){.codecs = 1U << opts->compression};
    const unsigned codecs = choice->shortlist.codecs;
    if (!mwi_ok(choice->job)) {
        return false;
    }
    if (reports_downloads(choice) || __builtin_popcount(codecs) > 1) {
        compare_codecs(choice);
    } else {
        *best = try_codec(choice, (mw_compression)__builtin_ctz(codecs), choice->reported);
    }
    mwi_job_absorb(choice->job, &best->rounding);
    if (choice->opts->format == MW_FORMAT_GLB || !mwi_ok(&best->writing)) {
        mwi_job_absorb(choice->job, &best->writing);
    }
    return mwi_ok(choice->job);
}

bool mwi_choice_price_gbo(mwi_choice *choice, const mw_scene *source, const mw_info *info) {
    mw_download gbo;
    if (reports_downloads(choice) && download_as_gbo(choice->job, source, info, &gbo)) {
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
    const char *shared_images = work->choice->opts->shared_images;
    if (binary && best->glb.data != NULL && shared_images == NULL) {
        *work->sizes = best->sizes;
        mwi_output_open(output, NULL, best->glb.size);
        mwi_output_write(output, best->glb.data, best->glb.size);
    } else {
        mwi_gltf_packing packing =
            packing_for(work->choice, best->compression, binary, work->sizes);
        packing.shared_images = shared_images;
        mwi_gltf_write_packed(output, best->scene, &packing);
    }
}

bool mwi_choice_write(mwi_choice *choice, const char *path, mw_bytes *memory, mw_sizes *sizes) {
    choice->job->subject = path != NULL ? path : choice->job->subject;
    return mwi_output_save(choice->job, path, memory, choice->best.scene->inputs, write_best,
                           &(saving){choice, sizes});
}
