#include "render/picture.h"

#include "base/memory.h"
#include "base/output.h"
#include "base/path.h"
#include "image/animation.h"

enum {
    LOSSY_QUALITY = 90
};

typedef struct owned_picture {
    mw_picture record;
    mw_context *ctx;
    mwi_pixels pixels; /* the first frame, which the others follow */
} owned_picture;

static const owned_picture *owner_of(const mw_picture *picture) {
    return (const owned_picture *)picture;
}

mw_picture *mwi_picture_create(mwi_job *job, mwi_pixels pixels, uint32_t frame_count) {
    owned_picture *owned = mwi_alloc(job, 1, sizeof *owned);
    if (owned == NULL) {
        mwi_free(job->ctx, pixels.rgba);
        return NULL;
    }
    pixels.height /= frame_count;
    const mw_picture record = {.width = pixels.width,
                               .height = pixels.height,
                               .rgba = (const uint8_t *)pixels.rgba,
                               .frame_count = frame_count};
    *owned = (owned_picture){record, job->ctx, pixels};
    return &owned->record;
}

void mw_picture_free(mw_picture *picture) {
    if (picture != NULL) {
        const owned_picture *owned = owner_of(picture);
        mwi_free(owned->ctx, owned->pixels.rgba);
        mwi_free(owned->ctx, picture);
    }
}

mw_picture_format mw_picture_format_from_path(const char *path) {
    static const struct {
        const char *ending;
        mw_picture_format format;
    } known[] = {{"png", MW_PICTURE_PNG},
                 {"webp", MW_PICTURE_WEBP},
                 {"jpg", MW_PICTURE_JPEG},
                 {"jpeg", MW_PICTURE_JPEG}};
    for (size_t i = 0; path != NULL && i < MWI_COUNT(known); i++) {
        if (mwi_path_has_ending(path, known[i].ending)) {
            return known[i].format;
        }
    }
    return MW_PICTURE_UNKNOWN;
}

/* Composites over white in sRGB, as a browser does. */
static mwi_blob *encode_on_white(mwi_job *job, const mwi_pixels *pixels, mwi_encoding encoding) {
    mwi_pixels flat;
    if (!mwi_pixels_create(job, &flat, pixels->width, pixels->height)) {
        return NULL;
    }
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        const uint8_t *pixel = pixels->rgba[i];
        for (size_t k = 0; k < 3; k++) {
            const int darkness = ((UINT8_MAX - pixel[k]) * pixel[3] + UINT8_MAX / 2) / UINT8_MAX;
            flat.rgba[i][k] = (uint8_t)(UINT8_MAX - darkness);
        }
        flat.rgba[i][3] = UINT8_MAX;
    }
    mwi_blob *file = mwi_pixels_encode(job, &flat, encoding);
    mwi_free(job->ctx, flat.rgba);
    return file;
}

static mwi_blob *encode(mwi_job *job, const mw_picture *picture, mw_picture_format format) {
    const mwi_pixels *pixels = &owner_of(picture)->pixels;
    if (picture->frame_count > 1 && format != MW_PICTURE_WEBP) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "a turntable is an animation, which only WebP holds");
        return NULL;
    }
    switch (format) {
    case MW_PICTURE_PNG:
        return mwi_pixels_encode(job, pixels, (mwi_encoding){MWI_CODEC_PNG_QUICK, 0});
    case MW_PICTURE_JPEG:
        return encode_on_white(job, pixels, (mwi_encoding){MWI_CODEC_JPEG_444, LOSSY_QUALITY});
    case MW_PICTURE_WEBP:
        if (mwi_max(pixels->width, pixels->height) > MWI_LONGEST_WEBP_SIDE) {
            mwi_set_error(job, MW_ERROR_LIMIT, "WebP holds at most %d pixels a side",
                          MWI_LONGEST_WEBP_SIDE);
            return NULL;
        }
        if (picture->frame_count > 1) {
            return mwi_animation_encode(job, pixels, picture->frame_count,
                                        picture->frames_per_second, LOSSY_QUALITY);
        }
        return mwi_pixels_encode(job, pixels, (mwi_encoding){MWI_CODEC_WEBP, LOSSY_QUALITY});
    default:
        mwi_set_error(job, MW_ERROR_ARGUMENT, "a picture is written as PNG, WebP or JPEG");
        return NULL;
    }
}

/* `path` is NULL for memory. */
static void write_picture(mwi_job *job, const mw_picture *picture, mw_picture_format format,
                          const char *path, mw_bytes *memory) {
    mwi_blob *file = encode(job, picture, format);
    if (file != NULL) {
        mwi_output output = mwi_output_begin(job, path);
        mwi_output_open(&output, NULL, file->size);
        mwi_output_write(&output, file->data, file->size);
        mwi_output_end(&output, memory);
        mwi_blob_release(file);
    }
}

mw_status mw_picture_save(const mw_picture *picture, const char *path, mw_picture_format format,
                          mw_error *err) {
    mwi_job job = mwi_job_begin(owner_of(picture)->ctx, path);
    mw_bytes unused = {0};
    if (path != NULL) {
        write_picture(&job, picture, format, path, &unused);
    } else {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no path to save to");
    }
    return mwi_job_end(&job, err);
}

mw_status mw_picture_save_memory(const mw_picture *picture, mw_bytes *out, mw_picture_format format,
                                 mw_error *err) {
    mwi_job job = mwi_job_begin(owner_of(picture)->ctx, NULL);
    write_picture(&job, picture, format, NULL, out);
    return mwi_job_end(&job, err);
}
