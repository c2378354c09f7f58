/* An environment from a Radiance picture (Ward, "Real pixels", Graphics Gems II), which is taken as
 * an equirectangular panorama. It is reduced while it is read, so its size costs no memory. */
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "render/environment.h"

#include <inttypes.h>

enum {
    LONGEST_SIDE = 32768,
    WIDEST_KEPT = 4 * MWI_LARGEST_ENVIRONMENT_SIDE,
    EXPONENT_BIAS = 128 + 8
};

/* The largest half float, where viewers stop too. It keeps sums finite. */
static const float brightest = 65504;

typedef struct reader {
    mwi_job *job;
    const uint8_t *at;
    const uint8_t *end;
    size_t sizes[2];  /* width and height */
    bool reversed[2]; /* columns run from the right; rows from the bottom */
    size_t row;
    uint8_t (*pixels)[4]; /* of that row: three mantissas and their exponent */
} reader;

typedef struct panorama {
    size_t width;
    size_t height;
    mwi_rgba *pixels; /* sums, whose alpha is their count */
} panorama;

static bool take_text(reader *in, const char *text) {
    const size_t length = strlen(text);
    const bool found = (size_t)(in->end - in->at) >= length && memcmp(in->at, text, length) == 0;
    in->at += found ? length : 0;
    return found;
}

static void skip_spaces(reader *in) {
    while (take_text(in, " ") || take_text(in, "\t") || take_text(in, "\r")) {
    }
}

static bool take_line_end(reader *in) {
    skip_spaces(in);
    return take_text(in, "\n");
}

static bool read_header(reader *in) {
    if (take_text(in, "v/1\x01")) {
        return mwi_fail(in->job, MW_ERROR_UNSUPPORTED,
                        "it is OpenEXR: save the environment as a Radiance picture (.hdr)");
    }
    if (!take_text(in, "#?")) {
        return mwi_fail(in->job, MW_ERROR_MALFORMED,
                        "it is not a Radiance picture (.hdr), which begins with \"#?\"");
    }
    do {
        if (take_text(in, "FORMAT=")) {
            skip_spaces(in);
            if (in->at < in->end && !take_text(in, "32-bit_rle_rgbe")) {
                return mwi_fail(in->job, MW_ERROR_UNSUPPORTED, "its FORMAT is not 32-bit_rle_rgbe");
            }
        }
        const uint8_t *line_end = memchr(in->at, '\n', (size_t)(in->end - in->at));
        if (line_end == NULL) {
            return mwi_fail(in->job, MW_ERROR_MALFORMED, "it ends within its header");
        }
        in->at = line_end + 1;
    } while (!take_line_end(in));
    return true;
}

/* Such as "-Y 512". Returns 0 for anything else. */
static uint64_t read_axis(reader *in, size_t axis, const char *usual, const char *reversed) {
    skip_spaces(in);
    in->reversed[axis] = take_text(in, reversed);
    if (!in->reversed[axis] && !take_text(in, usual)) {
        return 0;
    }
    skip_spaces(in);
    uint64_t size = 0;
    const char *after = mwi_read_unsigned((const char *)in->at, (const char *)in->end, &size);
    in->at = after != NULL ? (const uint8_t *)after : in->at;
    return after != NULL ? size : 0;
}

static bool read_size(reader *in) {
    const uint64_t height = read_axis(in, 1, "-Y", "+Y");
    const uint64_t width = read_axis(in, 0, "+X", "-X");
    if (width == 0 || height == 0 || !take_line_end(in)) {
        return mwi_fail(in->job, MW_ERROR_MALFORMED,
                        "the line after its header is not a size such as \"-Y 512 +X 1024\"");
    }
    if (width > LONGEST_SIDE || height > LONGEST_SIDE) {
        return mwi_fail(in->job, MW_ERROR_LIMIT,
                        "its size of %" PRIu64 " by %" PRIu64 " passes the limit of %d a side",
                        width, height, LONGEST_SIDE);
    }
    in->sizes[0] = (size_t)width;
    in->sizes[1] = (size_t)height;
    return mwi_budget_take(in->job, 4 * width * height) ||
           mwi_fail(in->job, MW_ERROR_LIMIT,
                    "its size of %" PRIu64 " by %" PRIu64 " passes the limit on decoded bytes",
                    width, height);
}

static bool refuse_row(const reader *in, const char *cause) {
    return mwi_fail(in->job, MW_ERROR_MALFORMED, "row %zu of %zu: %s", in->row + 1, in->sizes[1],
                    cause);
}

static const uint8_t *take_bytes(reader *in, size_t count) {
    if ((size_t)(in->end - in->at) < count) {
        refuse_row(in, "the file is cut short");
        return NULL;
    }
    in->at += count;
    return in->at - count;
}

/* A count above 128 repeats one byte, and any other is followed by that many. */
static bool read_channel(reader *in, size_t channel) {
    for (size_t x = 0; x < in->sizes[0];) {
        const uint8_t *code = take_bytes(in, 1);
        if (code == NULL) {
            return false;
        }
        const bool repeats = *code > 128;
        const size_t count = repeats ? *code - 128U : *code;
        if (count == 0 || count > in->sizes[0] - x) {
            return refuse_row(in, "a run is empty, or passes the row's end");
        }
        const uint8_t *bytes = take_bytes(in, repeats ? 1 : count);
        if (bytes == NULL) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            in->pixels[x++][channel] = bytes[repeats ? 0 : i];
        }
    }
    return true;
}

/* Whole pixels, where 1 1 1 N repeats the last. A second such mark holds the count's high byte. */
static bool read_flat_row(reader *in) {
    size_t unit = 1;
    for (size_t x = 0; x < in->sizes[0];) {
        const uint8_t *pixel = take_bytes(in, 4);
        if (pixel == NULL) {
            return false;
        }
        if (memcmp(pixel, "\1\1\1", 3) != 0) {
            memcpy(in->pixels[x++], pixel, 4);
            unit = 1;
            continue;
        }
        if (x == 0 || unit > LONGEST_SIDE || pixel[3] * unit > in->sizes[0] - x) {
            return refuse_row(in, "a run repeats nothing, or passes the row's end");
        }
        for (const size_t end = x + pixel[3] * unit; x < end; x++) {
            memcpy(in->pixels[x], in->pixels[x - 1], 4);
        }
        unit *= 256;
    }
    return true;
}

static bool read_row(reader *in) {
    const uint8_t *mark = in->at;
    if (in->end - mark < 4 || mark[0] != 2 || mark[1] != 2 || mark[2] >= 128) {
        return read_flat_row(in);
    }
    if (256U * mark[2] + mark[3] != in->sizes[0]) {
        return refuse_row(in, "its length is not the picture's width");
    }
    in->at += 4;
    return read_channel(in, 0) && read_channel(in, 1) && read_channel(in, 2) && read_channel(in, 3);
}

/* The column or the row of the panorama that one of the file's falls in. */
static inline uint32_t reduced(const reader *in, size_t axis, size_t index, size_t size) {
    const size_t place = in->reversed[axis] ? in->sizes[axis] - 1 - index : index;
    return (uint32_t)((2 * place + 1) * size) / (uint32_t)(2 * in->sizes[axis]);
}

static void add_row(const reader *in, const float scales[256], const panorama *out) {
    mwi_rgba *sums = out->pixels + reduced(in, 1, in->row, out->height) * out->width;
    for (size_t x = 0; x < in->sizes[0]; x++) {
        const uint8_t *pixel = in->pixels[x];
        mwi_rgba light = ((mwi_rgba){pixel[0], pixel[1], pixel[2], 0} + 0.5F) * scales[pixel[3]];
        light = mwi_rgba_min(light, mwi_rgba_grey(brightest));
        sums[reduced(in, 0, x, out->width)] += mwi_rgba_with_alpha(light, 1);
    }
}

/* The caller frees the pixels, even on failure. */
static bool read_panorama(reader *in, panorama *out) {
    float scales[256] = {0};
    for (int exponent = 64; exponent < 256; exponent++) { /* below that is black, and slow */
        scales[exponent] = ldexpf(1, exponent - EXPONENT_BIAS);
    }
    out->width = mwi_min(in->sizes[0], WIDEST_KEPT);
    out->height = mwi_min(in->sizes[1], WIDEST_KEPT / 2);
    out->pixels = mwi_alloc_zeroed(in->job, out->width * out->height, sizeof *out->pixels);
    in->pixels = mwi_alloc(in->job, in->sizes[0], sizeof *in->pixels);
    for (; in->row < in->sizes[1] && mwi_ok(in->job) && read_row(in); in->row++) {
        add_row(in, scales, out);
    }
    mwi_free(in->job->ctx, in->pixels);
    return mwi_ok(in->job);
}

/* Bilinear. Pixels' middles are at whole numbers, and x is not negative. */
static inline mwi_rgba read_between(const panorama *picture, float x, float y) {
    const float row = y > 0 ? y : 0;
    const size_t left = (uint32_t)x % (uint32_t)picture->width;
    const size_t right = left + 1 < picture->width ? left + 1 : 0;
    const mwi_rgba *upper = picture->pixels + (size_t)row * picture->width;
    const mwi_rgba *lower = (size_t)row + 1 < picture->height ? upper + picture->width : upper;
    const float across = x - (float)(int)x;
    return mwi_rgba_mix(mwi_rgba_mix(upper[left], upper[right], across),
                        mwi_rgba_mix(lower[left], lower[right], across), row - (float)(int)row);
}

/* The picture's middle is on +X, and +Z is to the right of that, as in three.js and Blender. A
 * texel can be wider than a pixel, so it takes four samples, or a small sun would gain or lose
 * light. */
static mwi_rgba panorama_light(const void *data, mwi_direction towards) {
    const panorama *picture = data;
    const float pi = (float)M_PI;
    const float spread = 1 / pi; /* a quarter of the widest texel, in pixels */
    const float from_top = acosf(2 * mwi_saturate((towards[1] + 1) / 2) - 1) / pi;
    const float x =
        (atan2f(towards[2], towards[0]) / (2 * pi) + 1.5F) * (float)picture->width - 0.5F;
    const float y = from_top * (float)picture->height - 0.5F;
    const mwi_rgba sum = read_between(picture, x - spread, y - spread) +
                         read_between(picture, x + spread, y - spread) +
                         read_between(picture, x - spread, y + spread) +
                         read_between(picture, x + spread, y + spread);
    return sum / sum[3];
}

/* Four faces go round the horizon. */
static int side_for(const panorama *picture) {
    int side = 32;
    while (4 * (size_t)side < picture->width) {
        side *= 2;
    }
    return side;
}

static mw_environment *load(mwi_job *job, mwi_blob *file, mw_error *err) {
    mw_environment *environment = NULL;
    if (file != NULL) {
        reader in = {.job = job, .at = file->data};
        in.end = in.at + file->size;
        panorama picture = {0};
        if (read_header(&in) && read_size(&in) && read_panorama(&in, &picture)) {
            environment = mwi_environment_create(job, side_for(&picture), panorama_light, &picture);
        }
        mwi_free(job->ctx, picture.pixels);
        mwi_blob_release(file);
    }
    if (mwi_job_end(job, err) != MW_OK) {
        mw_environment_free(environment);
        return NULL;
    }
    return environment;
}

mw_environment *mw_environment_load(mw_context *ctx, const char *path, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, path);
    return load(&job, mwi_file_read_input(&job, path, 0), err);
}

mw_environment *mw_environment_load_memory(mw_context *ctx, const void *data, size_t size,
                                           const char *name, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, name != NULL ? name : "(memory)");
    return load(&job, mwi_file_from_memory(&job, data, size), err);
}
