#include "render/mipmap.h"

#include "base/memory.h"
#include "math/color.h"

enum {
    MOST_TAPS = 4 /* along a footprint that is longer than it is wide */
};

#define FARTHEST_UV 1e12 /* its pixel's number still fits 64 bits */

/* The two pixels on either side of a place along one axis. */
typedef struct neighbours {
    size_t before;
    size_t after;
    float share; /* of the second */
} neighbours;

bool mwi_mipmap_create(mwi_job *job, mwi_pixels pixels, mwi_pixel_meaning meaning,
                       mwi_mipmap *mipmap) {
    for (int level = 0; level <= UINT8_MAX; level++) {
        const double value = level / 255.0;
        mipmap->values[level] =
            (float)(mwi_means_color(meaning) ? mwi_srgb_to_linear(value) : value);
    }
    mipmap->levels[0] = pixels;
    mipmap->level_count = 1;
    for (mwi_pixels *last = mipmap->levels; mwi_pixel_count(last) > 1; last++) {
        const mwi_resizing how = {.width = (uint32_t)mwi_max(last->width / 2, 1),
                                  .height = (uint32_t)mwi_max(last->height / 2, 1),
                                  .meaning = meaning,
                                  .crisp = true};
        mipmap->level_count++;
        if (!mwi_pixels_resize(job, last, &how, last + 1)) {
            return false;
        }
    }
    return true;
}

void mwi_mipmap_free(const mw_context *ctx, mwi_mipmap *mipmap) {
    while (mipmap->level_count > 0) {
        mwi_free(ctx, mipmap->levels[--mipmap->level_count].rgba);
    }
}

static inline size_t wrapped(int64_t at, int64_t size, mwi_wrap wrap) {
    if (at >= 0 && at < size) {
        return (size_t)at;
    }
    if (wrap == MWI_WRAP_CLAMP) {
        return (size_t)(at < 0 ? 0 : size - 1);
    }
    const int64_t period = wrap == MWI_WRAP_MIRROR ? 2 * size : size;
    const int64_t remainder = at % period;
    const int64_t phase = remainder < 0 ? remainder + period : remainder;
    return (size_t)(phase < size ? phase : period - 1 - phase);
}

static inline neighbours neighbours_of(double uv, uint32_t size, mwi_wrap wrap) {
    const double at = (fabs(uv) < FARTHEST_UV ? uv : 0) * size - 0.5;
    const int64_t truncated = (int64_t)at;
    const int64_t whole = truncated - ((double)truncated > at);
    return (neighbours){wrapped(whole, size, wrap), wrapped(whole + 1, size, wrap),
                        (float)(at - (double)whole)};
}

static inline mwi_rgba value_of(const mwi_mipmap *mipmap, const uint8_t pixel[4]) {
    const float *values = mipmap->values;
    return (mwi_rgba){values[pixel[0]], values[pixel[1]], values[pixel[2]], (float)pixel[3] / 255};
}

static mwi_rgba read_level(const mwi_mipmap *mipmap, size_t level, const mwi_filter *filter,
                           const double uv[2], bool nearest) {
    const mwi_pixels *pixels = &mipmap->levels[level];
    const neighbours x = neighbours_of(uv[0], pixels->width, filter->wraps[0]);
    const neighbours y = neighbours_of(uv[1], pixels->height, filter->wraps[1]);
    uint8_t(*upper)[4] = pixels->rgba + y.before * pixels->width;
    uint8_t(*lower)[4] = pixels->rgba + y.after * pixels->width;
    if (nearest) {
        uint8_t(*row)[4] = y.share < 0.5F ? upper : lower;
        return value_of(mipmap, row[x.share < 0.5F ? x.before : x.after]);
    }
    return mwi_rgba_mix(
        mwi_rgba_mix(value_of(mipmap, upper[x.before]), value_of(mipmap, upper[x.after]), x.share),
        mwi_rgba_mix(value_of(mipmap, lower[x.before]), value_of(mipmap, lower[x.after]), x.share),
        y.share);
}

/* Blends the two levels whose pixels are nearest to `span` of the first level's. */
static mwi_rgba read_span(const mwi_mipmap *mipmap, const mwi_filter *filter, const double uv[2],
                          double span) {
    size_t level = 0;
    while (span >= 2 && level + 1 < mipmap->level_count) {
        span /= 2;
        level++;
    }
    const mwi_rgba finer = read_level(mipmap, level, filter, uv, false);
    if (!(span > 1) || level + 1 == mipmap->level_count) {
        return finer;
    }
    return mwi_rgba_mix(finer, read_level(mipmap, level + 1, filter, uv, false), (float)span - 1);
}

static double length_in_pixels(const mwi_pixels *pixels, const double step[2]) {
    return mwi_length((mwi_vec3){step[0] * pixels->width, step[1] * pixels->height, 0});
}

mwi_rgba mwi_mipmap_read(const mwi_mipmap *mipmap, const mwi_filter *filter,
                         const mwi_footprint *footprint) {
    const double across = length_in_pixels(mipmap->levels, footprint->across);
    const double down = length_in_pixels(mipmap->levels, footprint->down);
    const double length = mwi_greater(across, down);
    if (!(length > 1)) {
        return read_level(mipmap, 0, filter, footprint->at, filter->nearest);
    }
    const double width = mwi_greater(mwi_lesser(across, down), 1);
    const int taps = (int)mwi_lesser(length / width + 0.5, MOST_TAPS);
    const double *along = across > down ? footprint->across : footprint->down;
    mwi_rgba sum = {0};
    for (int tap = 0; tap < taps; tap++) {
        const double shift = (tap + 0.5) / taps - 0.5;
        const double uv[2] = {footprint->at[0] + shift * along[0],
                              footprint->at[1] + shift * along[1]};
        sum += read_span(mipmap, filter, uv, length / taps);
    }
    return sum / (float)taps;
}
