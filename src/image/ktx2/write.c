/* Pixels to a KTX2 file: the mipmaps, one of the codecs, and the container. */
#include "image/ktx2/container.h"

#if MWI_WITH_IMAGES

#include "base/memory.h"
#include "base/sizes.h"

#include <string.h>
#include <zstd.h>

/* The one key and its value, each with its NUL. */
static const char writer_pair[] = "KTXwriter\0Meshwright " MW_VERSION;

/* A file's parts, before they are laid out. */
typedef struct contents {
    mwi_ktx2_codec codec;
    mwi_ktx2_header header;
    mwi_dfd dfd;
    mwi_basislz basislz; /* UASTC uses only the levels' `color` */
} contents;

/* Level 0 is the caller's own pixels where they have the right size. */
static bool make_levels(mwi_job *job, const mwi_pixels *pixels, const mwi_ktx2_encoding *how,
                        mwi_basis_source *source) {
    const uint32_t width = mwi_ktx2_side(pixels->width);
    const uint32_t height = mwi_ktx2_side(pixels->height);
    source->level_count = mwi_full_mip_count(width, height);
    const mwi_pixels *larger = pixels;
    for (size_t i = 0; i < source->level_count; larger = &source->levels[i++]) {
        const mwi_resizing resizing = {mwi_mip_side(width, i),
                                       mwi_mip_side(height, i),
                                       how->meaning,
                                       {how->edges[0], how->edges[1]},
                                       how->crisp};
        if (resizing.width == larger->width && resizing.height == larger->height) {
            source->levels[i] = *larger;
        } else if (!mwi_pixels_resize(job, larger, &resizing, &source->levels[i])) {
            return false;
        }
    }
    return true;
}

static mwi_dfd make_dfd(mwi_ktx2_codec codec, const mwi_basis_source *source) {
    mwi_dfd dfd = {.version = 2,
                   .primaries =
                       source->is_color ? MWI_DFD_PRIMARIES_BT709 : MWI_DFD_PRIMARIES_UNSPECIFIED,
                   .transfer = source->is_color ? MWI_DFD_TRANSFER_SRGB : MWI_DFD_TRANSFER_LINEAR,
                   .last_texel = {3, 3}};
    const bool is_etc1s = codec == MWI_KTX2_ETC1S;
    const size_t planes = is_etc1s && source->has_alpha ? 2 : 1;
    const uint8_t bytes = is_etc1s ? 8 : MWI_UASTC_BLOCK_BYTES;
    for (size_t i = 0; i < planes; i++) {
        dfd.plane_bytes[i] = bytes;
        dfd.samples[i] = (struct mwi_dfd_sample){.bit_offset = (uint16_t)(8 * i * bytes),
                                                 .last_bit = (uint8_t)(8 * bytes - 1),
                                                 .upper = UINT32_MAX};
    }
    if (is_etc1s) {
        dfd.model = MWI_DFD_MODEL_ETC1S;
        dfd.samples[0].channel = MWI_ETC1S_CHANNEL_RGB;
        dfd.samples[1].channel = source->is_color ? MWI_ETC1S_CHANNEL_AAA | MWI_DFD_LINEAR_SAMPLE
                                                  : MWI_ETC1S_CHANNEL_AAA;
    } else {
        dfd.model = MWI_DFD_MODEL_UASTC;
        dfd.samples[0].channel = source->has_alpha ? MWI_UASTC_CHANNEL_RGBA : MWI_UASTC_CHANNEL_RGB;
    }
    dfd.total_size = (uint32_t)(offsetof(mwi_dfd, samples) + planes * sizeof *dfd.samples);
    dfd.block_size = (uint16_t)(dfd.total_size - sizeof dfd.total_size);
    return dfd;
}

static contents begin_contents(mwi_ktx2_codec codec, const mwi_basis_source *source) {
    contents c = {.codec = codec, .dfd = make_dfd(codec, source)};
    c.header = (mwi_ktx2_header){
        .type_size = 1,
        .width = source->levels[0].width,
        .height = source->levels[0].height,
        .face_count = 1,
        .level_count = (uint32_t)source->level_count,
        .scheme = codec == MWI_KTX2_ETC1S ? MWI_KTX2_SCHEME_BASISLZ : MWI_KTX2_SCHEME_ZSTANDARD,
        .dfd_offset = (uint32_t)(sizeof c.header + source->level_count * sizeof(mwi_ktx2_level)),
        .dfd_size = c.dfd.total_size,
        .keys_size = (uint32_t)(sizeof(uint32_t) + mwi_round_up(sizeof writer_pair, 4))};
    c.header.keys_offset = c.header.dfd_offset + c.header.dfd_size;
    memcpy(c.header.identifier, MWI_KTX2_IDENTIFIER, sizeof c.header.identifier);
    return c;
}

static uint8_t *put(uint8_t *at, const void *bytes, size_t size) {
    if (size > 0) {
        memcpy(at, bytes, size);
    }
    return at + size;
}

static void put_global_data(uint8_t *at, const mwi_basislz *lz, size_t level_count) {
    const mwi_basislz_header header = {.endpoint_count = (uint16_t)lz->endpoint_count,
                                       .selector_count = (uint16_t)lz->selector_count,
                                       .endpoints_size = (uint32_t)lz->endpoints.size,
                                       .selectors_size = (uint32_t)lz->selectors.size,
                                       .tables_size = (uint32_t)lz->tables.size};
    at = put(at, &header, sizeof header);
    for (size_t i = 0; i < level_count; i++) {
        mwi_basislz_image image = {.color_size = (uint32_t)lz->levels[i].color.size,
                                   .alpha_size = (uint32_t)lz->levels[i].alpha.size};
        image.alpha_offset = image.alpha_size > 0 ? image.color_size : 0;
        at = put(at, &image, sizeof image);
    }
    at = put(at, lz->endpoints.data, lz->endpoints.size);
    at = put(at, lz->selectors.data, lz->selectors.size);
    put(at, lz->tables.data, lz->tables.size);
}

/* Returns the file's size. The smallest level comes first, and supercompressed ones are not
 * padded. */
static size_t lay_out(contents *c, mwi_ktx2_level *levels) {
    const mwi_basislz *lz = &c->basislz;
    mwi_ktx2_header *header = &c->header;
    uint64_t end = header->keys_offset + header->keys_size;
    if (c->codec == MWI_KTX2_ETC1S) {
        header->global_offset = mwi_round_up64(end, 8);
        header->global_size = sizeof(mwi_basislz_header) +
                              header->level_count * sizeof(mwi_basislz_image) + lz->endpoints.size +
                              lz->selectors.size + lz->tables.size;
        end = header->global_offset + header->global_size;
    }
    for (size_t i = header->level_count; i-- > 0;) {
        levels[i] = (mwi_ktx2_level){
            end, lz->levels[i].color.size + lz->levels[i].alpha.size,
            c->codec == MWI_KTX2_UASTC ? mwi_ktx2_level_size(c->codec, header, i) : 0};
        end += levels[i].size;
    }
    return mwi_to_size(end);
}

static mwi_blob *assemble(mwi_job *job, contents *c) {
    mwi_ktx2_level levels[MWI_MOST_MIP_LEVELS];
    mwi_blob *file = mwi_blob_create(job, lay_out(c, levels), 1);
    if (file == NULL) {
        return NULL;
    }
    memset(file->data, 0, file->size);
    const size_t level_count = c->header.level_count;
    const uint32_t pair_size = sizeof writer_pair;
    uint8_t *at = put(file->data, &c->header, sizeof c->header);
    at = put(at, levels, level_count * sizeof *levels);
    at = put(at, &c->dfd, c->dfd.total_size);
    put(put(at, &pair_size, sizeof pair_size), writer_pair, pair_size);
    if (c->codec == MWI_KTX2_ETC1S) {
        put_global_data(file->data + c->header.global_offset, &c->basislz, level_count);
    }
    for (size_t i = 0; i < level_count; i++) {
        const mwi_slice color = c->basislz.levels[i].color;
        const mwi_slice alpha = c->basislz.levels[i].alpha;
        put(put(file->data + levels[i].offset, color.data, color.size), alpha.data, alpha.size);
    }
    return file;
}

static mwi_blob *write_etc1s(mwi_job *job, const mwi_basis_source *source) {
    contents c = begin_contents(MWI_KTX2_ETC1S, source);
    mwi_blob *streams = mwi_etc1s_encode(job, source, &c.basislz);
    mwi_blob *file = streams != NULL ? assemble(job, &c) : NULL;
    mwi_blob_release(streams);
    return file;
}

/* Level 16 gives 1.4% less than level 9 and takes eight times as long. It has one thread, so on a
 * large mip level it would outlast the codec, which has them all. */
static int zstandard_level(size_t size) {
    return size <= 1 << 20 ? 16 : 9;
}

/* One frame, since some readers take only a level's first. The caller releases its blob. */
static bool compress(mwi_job *job, const uint8_t *blocks, size_t size, mwi_slice *frame) {
    *frame = mwi_blob_slice(mwi_blob_create(job, ZSTD_compressBound(size), 1));
    if (frame->blob == NULL) {
        return false;
    }
    frame->size =
        ZSTD_compress(frame->blob->data, frame->size, blocks, size, zstandard_level(size));
    return !ZSTD_isError(frame->size) ||
           mwi_fail(job, MW_ERROR_MEMORY, "out of memory for encoding an image" MWI_32_BIT_NOTE);
}

static mwi_blob *write_uastc(mwi_job *job, const mwi_basis_source *source) {
    contents c = begin_contents(MWI_KTX2_UASTC, source);
    uint8_t *blocks = mwi_alloc(job, mwi_ktx2_level_size(c.codec, &c.header, 0), 1);
    bool done = blocks != NULL;
    for (size_t i = 0; done && i < source->level_count; i++) {
        done = mwi_uastc_encode(job, source, i, blocks) &&
               compress(job, blocks, mwi_ktx2_level_size(c.codec, &c.header, i),
                        &c.basislz.levels[i].color);
    }
    mwi_free(job->ctx, blocks);
    mwi_blob *file = done ? assemble(job, &c) : NULL;
    for (size_t i = 0; i < source->level_count; i++) {
        mwi_blob_release(c.basislz.levels[i].color.blob);
    }
    return file;
}

mwi_blob *mwi_ktx2_encode(mwi_job *job, const mwi_pixels *pixels, const mwi_ktx2_encoding *how) {
    if (pixels->width > MWI_LONGEST_IMAGE_SIDE || pixels->height > MWI_LONGEST_IMAGE_SIDE) {
        mwi_set_error(job, MW_ERROR_LIMIT, "a KTX2 texture can have at most %d pixels a side",
                      MWI_LONGEST_IMAGE_SIDE);
        return NULL;
    }
    mwi_basis_source source = {.quality = how->quality,
                               .has_alpha = mwi_pixels_have_alpha(pixels),
                               .is_color = mwi_means_color(how->meaning),
                               .stage = how->stage};
    mwi_blob *file = NULL;
    if (make_levels(job, pixels, how, &source)) {
        file = (how->codec == MWI_KTX2_ETC1S ? write_etc1s : write_uastc)(job, &source);
    }
    for (size_t i = 0; i < source.level_count; i++) {
        if (source.levels[i].rgba != pixels->rgba) {
            mwi_free(job->ctx, source.levels[i].rgba);
        }
    }
    return file;
}

#else

mwi_blob *mwi_ktx2_encode(mwi_job *job, const mwi_pixels *pixels, const mwi_ktx2_encoding *how) {
    (void)pixels;
    (void)how;
    mwi_set_error(job, MW_ERROR_UNSUPPORTED, "this build has no image codecs");
    return NULL;
}

#endif
