/* Allocating, comparing and sampling decoded images, and making normal maps from height maps. */
#include "image/pixels.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "math/vec3.h"

#include <stdlib.h>

bool mwi_pixels_are_allowed(const mwi_job *job, uint32_t width, uint32_t height) {
    return (uint64_t)width * height <= job->ctx->opts.max_decoded_bytes / 4;
}

bool mwi_pixels_create(mwi_job *job, mwi_pixels *pixels, uint32_t width, uint32_t height) {
    *pixels = (mwi_pixels){width, height, mwi_alloc(job, mwi_size_product(width, height), 4)};
    return pixels->rgba != NULL;
}

bool mwi_pixels_have_alpha(const mwi_pixels *pixels) {
    uint8_t all = UINT8_MAX;
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        all &= pixels->rgba[i][3];
    }
    return all != UINT8_MAX;
}

bool mwi_pixels_are_grey(const mwi_pixels *pixels, int noise) {
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        const uint8_t *p = pixels->rgba[i];
        if (abs(p[0] - p[1]) > noise || abs(p[2] - p[1]) > noise) {
            return false;
        }
    }
    return true;
}

double mwi_pixels_channel_error(const mwi_pixels *a, const mwi_pixels *b, size_t channel) {
    uint64_t sum = 0;
    for (size_t i = 0; i < mwi_pixel_count(a); i++) {
        const int difference = a->rgba[i][channel] - b->rgba[i][channel];
        sum += (unsigned)(difference * difference);
    }
    return sqrt((double)sum / (double)mwi_pixel_count(a));
}

static mwi_vec3 normal_of(const uint8_t pixel[4]) {
    return (mwi_vec3){pixel[0] - 127.5, pixel[1] - 127.5, pixel[2] - 127.5};
}

/* The mean is taken over chord lengths, not angles, which saves an arc cosine for each pixel. */
double mwi_pixels_normal_error(const mwi_pixels *a, const mwi_pixels *b) {
    double cosines = 0;
    for (size_t i = 0; i < mwi_pixel_count(a); i++) {
        const mwi_vec3 u = normal_of(a->rgba[i]);
        const mwi_vec3 v = normal_of(b->rgba[i]);
        cosines += mwi_dot(u, v) / sqrt(mwi_dot(u, u) * mwi_dot(v, v));
    }
    return acos(mwi_clamp(cosines / (double)mwi_pixel_count(a), -1, 1));
}

static double value_at(const mwi_pixels *pixels, size_t channel, size_t x, size_t y) {
    return pixels->rgba[mwi_min(y, pixels->height - 1) * pixels->width +
                        mwi_min(x, pixels->width - 1)][channel];
}

uint8_t mwi_pixels_sample(const mwi_pixels *pixels, size_t channel, uint32_t x, uint32_t y,
                          const mwi_pixels *grid) {
    if (pixels->width == grid->width && pixels->height == grid->height) {
        return pixels->rgba[(size_t)y * pixels->width + x][channel];
    }
    const double u = fmax((x + 0.5) * pixels->width / grid->width - 0.5, 0);
    const double v = fmax((y + 0.5) * pixels->height / grid->height - 0.5, 0);
    double rows[2];
    for (size_t k = 0; k < 2; k++) {
        const double left = value_at(pixels, channel, (size_t)u, (size_t)v + k);
        const double right = value_at(pixels, channel, (size_t)u + 1, (size_t)v + k);
        rows[k] = left + (right - left) * (u - floor(u));
    }
    return (uint8_t)lround(rows[0] + (rows[1] - rows[0]) * (v - floor(v)));
}

bool mwi_pixels_height_to_normals(mwi_job *job, const mwi_pixels *heights, mwi_pixels *normals) {
    const size_t width = heights->width;
    const size_t height = heights->height;
    if (!mwi_pixels_create(job, normals, heights->width, heights->height)) {
        return false;
    }
    const double steepness = 0.01 * (double)width / (2 * UINT8_MAX);
    for (size_t i = 0; i < width * height; i++) {
        const size_t x = i % width;
        const size_t y = i / width;
        const double leftward = value_at(heights, 1, (x + width - 1) % width, y) -
                                value_at(heights, 1, (x + 1) % width, y);
        const double downward = value_at(heights, 1, x, (y + 1) % height) -
                                value_at(heights, 1, x, (y + height - 1) % height);
        double normal[4] = {0, 0, 0, 1};
        mwi_vec3_store(normal, mwi_unit((mwi_vec3){leftward * steepness, downward * steepness, 1}));
        for (size_t k = 0; k < 4; k++) {
            normals->rgba[i][k] = (uint8_t)lround(127.5 + 127.5 * normal[k]);
        }
    }
    return true;
}
