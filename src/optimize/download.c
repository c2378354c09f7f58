#include "optimize/download.h"

#include "base/threads.h"
#include "formats/gbo/gbo.h"

#if MWI_WITH_DEFLATE
#include <libdeflate.h>
#endif

enum {
    DRACO_DECODER_BYTES = 75000,
    MESHOPT_DECODER_BYTES = 7700,
    GBO_DECODER_BYTES = 700,
    GZIP_LEVEL = 4, /* libdeflate's nearest to gzip's default */
    GZIP_WRAPPER_BYTES = 18,
    PIECE_BYTES = 1 << 20 /* deflate looks back 32 KiB, so pieces this long lose next to nothing */
};

typedef struct deflating {
    const uint8_t *bytes;
    size_t size;
    atomic_uint_fast64_t total;
} deflating;

static bool deflate_piece(mwi_job *job, void *data, size_t index) {
    deflating *work = data;
    size_t size = mwi_min(PIECE_BYTES, work->size - index * PIECE_BYTES);
#if MWI_WITH_DEFLATE
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (deflater == NULL) {
        return mwi_fail(job, MW_ERROR_MEMORY, "out of memory for deflating");
    }
    const size_t room = libdeflate_deflate_compress_bound(deflater, size);
    void *out = mwi_alloc(job, room, 1);
    if (out != NULL) {
        size = libdeflate_deflate_compress(deflater, work->bytes + index * PIECE_BYTES, size, out,
                                           room);
    }
    mwi_free(job->ctx, out);
    libdeflate_free_compressor(deflater);
#endif
    atomic_fetch_add(&work->total, size);
    return mwi_ok(job);
}

uint64_t mwi_gzipped_size(mwi_job *job, const void *bytes, size_t size) {
    deflating work = {bytes, size, GZIP_WRAPPER_BYTES};
    mwi_parallel_tasks(job, "comparing", (size + PIECE_BYTES - 1) / PIECE_BYTES, deflate_piece,
                       &work);
    return atomic_load(&work.total);
}

uint64_t mwi_decoder_size(mw_compression compression) {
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

bool mwi_download_as_gbo(mwi_job *job, const mw_scene *scene, const mw_info *info,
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
