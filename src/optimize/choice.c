/* Encoding with each codec, and comparing download sizes: the gzipped file plus its decoder. */
#include "optimize/choice.h"
#include "base/threads.h"
#include "formats/formats.h"
#include "formats/gltf/gltf.h"
#include "info/info.h"
#include "optimize/tidy/tidy.h"

#include <meshwright/optimize.h>

#if MWI_WITH_DEFLATE
#include <libdeflate.h>
#endif

enum {
    DRACO_DECODER_BYTES = 75000,
    MESHOPT_DECODER_BYTES = 7700,
    GBO_DECODER_BYTES = 700,
    GZIP_LEVEL = 4, /* libdeflate's nearest to gzip's default */
    GZIP_WRAPPER_BYTES = 18,
    CHUNK_BYTES = 1 << 20 /* deflate looks back 32 KiB, so chunks this long lose next to nothing */
};

typedef struct deflating {
    const uint8_t *bytes;
    size_t size;
    atomic_uint_fast64_t total;
} deflating;

static bool deflate_chunk(mwi_job *job, void *data, size_t index) {
    deflating *work = data;
    size_t size = mwi_min(CHUNK_BYTES, work->size - index * CHUNK_BYTES);
#if MWI_WITH_DEFLATE
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (deflater == NULL) {
        return mwi_fail(job, MW_ERROR_MEMORY, "out of memory for deflating");
    }
    const size_t room = libdeflate_deflate_compress_bound(deflater, size);
    void *out = mwi_alloc(job, room, 1);
    if (out != NULL) {
        size = libdeflate_deflate_compress(deflater, work->bytes + index * CHUNK_BYTES, size, out,
                                           room);
    }
    mwi_free(job->ctx, out);
    libdeflate_free_compressor(deflater);
#endif
    atomic_fetch_add(&work->total, size);
    return mwi_ok(job);
}

/* The size of the bytes as a server would gzip them. A build without libdeflate gives `size`. */
static uint64_t gzipped_size(mwi_job *job, const void *bytes, size_t size) {
    deflating work = {bytes, size, GZIP_WRAPPER_BYTES};
    mwi_parallel_tasks(job, "comparing", (size + CHUNK_BYTES - 1) / CHUNK_BYTES, deflate_chunk,
                       &work);
    return atomic_load(&work.total);
}

/* The gzipped size of the decoder that a page needs. */
static uint64_t decoder_size(mw_compression compression) {
    if (compression == MW_COMPRESS_DRACO) {
        return DRACO_DECODER_BYTES;
    }
    return compression == MW_COMPRESS_MESHOPT ? MESHOPT_DECODER_BYTES : 0;
}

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
            (mw_download){"gbo", gzipped_size(job, file.data, file.size), GBO_DECODER_BYTES};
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
            gzipped_size(choice->job, (const char *)tried->glb.data + rest, images);
    }
    const mw_download download = {mw_compression_name(tried->compression),
                                  gzipped_size(choice->job, tried->glb.data, rest),
                                  decoder_size(tried->compression)};
    tried->cost = add_download(choice, download);
}

/* With no report to give its figure in, a codec whose decoder alone costs more is not tried. */
static bool is_worth_trying(const mwi_choice *choice, mw_compression codec) {
    const bool hopeless = !choice->opts->decoder_cached && choice->best.scene != NULL &&
                          decoder_size(codec) + choice->gzipped_images >= choice->best.cost;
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
    if (choice->reported && compares(choice) && download_as_gbo(choice->job, source, info, &gbo)) {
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
    return mwi_output_save(choice->job, path, memory, choice->scene->inputs, write_best,
                           &(saving){choice, sizes});
}
