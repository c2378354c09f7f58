/* Classifies an image's alpha as opaque, cut-out, translucent or other data, from sampled
 * texels. */
#include "image/alpha.h"

#include "base/text.h"
#include "image/kinds.h"
#include "image/ktx2.h"

#include <math.h>

/* Thresholds of alpha. Block compression and filtering move 0 and 255 by a few levels. */
enum {
    MAX_TRANSPARENT = 15,
    MIN_NEARLY_OPAQUE = 192,
    MIN_OPAQUE = 240,
    MIN_EDGE_CONTRAST = 128
};

static bool png_has_alpha(mwi_slice bytes) {
    const size_t color_type_offset = 25;
    const size_t pixels_at = mwi_png_find_chunk(bytes.data, bytes.size, "IDAT");
    return (bytes.size > color_type_offset && (bytes.data[color_type_offset] & 4) != 0) ||
           mwi_png_find_chunk(bytes.data, pixels_at, "tRNS") < pixels_at;
}

static bool webp_has_alpha(const uint8_t *header) {
    return (header[15] == 'X' && (header[20] & 0x10) != 0) ||
           (header[15] == 'L' && (header[24] & 0x10) != 0);
}

bool mwi_image_may_have_alpha(mwi_slice bytes) {
    const char *type = mwi_image_probe(bytes.data, bytes.size).mime_type;
    mwi_ktx2_facts ktx2;
    return (mwi_same_string(type, MWI_PNG) && png_has_alpha(bytes)) ||
           (mwi_same_string(type, MWI_WEBP) && webp_has_alpha(bytes.data)) ||
           (mwi_ktx2_describe(bytes, &ktx2) && ktx2.has_alpha);
}

bool mwi_pixels_use_alpha(const mwi_pixels *pixels) {
    uint8_t any = 0;
    for (size_t i = 0; any == 0 && i < mwi_pixel_count(pixels); i++) {
        any = pixels->rgba[i][3];
    }
    return any != 0 && mwi_pixels_have_alpha(pixels);
}

/* Outlines are softer in large images, which have often been enlarged. */
static bool is_on_edge(const mwi_pixels *pixels, size_t x, size_t y) {
    const size_t reach = 1 + mwi_max(pixels->width, pixels->height) / 384;
    size_t low = UINT8_MAX;
    size_t high = 0;
    for (size_t k = 0; k < 9; k++) {
        const size_t column = mwi_max(x + k % 3 * reach, reach) - reach;
        const size_t row = mwi_max(y + k / 3 * reach, reach) - reach;
        const uint8_t alpha = pixels->rgba[mwi_min(row, pixels->height - 1) * pixels->width +
                                           mwi_min(column, pixels->width - 1)][3];
        low = mwi_min(low, alpha);
        high = mwi_max(high, alpha);
    }
    return high - low >= MIN_EDGE_CONTRAST;
}

void mwi_alpha_stats_add(mwi_alpha_stats *stats, const mwi_pixels *pixels, uint32_t x, uint32_t y) {
    const uint8_t *texel = pixels->rgba[(size_t)y * pixels->width + x];
    const bool clear = texel[3] <= MAX_TRANSPARENT;
    const bool solid = texel[3] >= MIN_OPAQUE;
    stats->count++;
    stats->clear += clear;
    stats->solid += solid;
    stats->edge += !clear && !solid && is_on_edge(pixels, x, y);
    stats->see_through += texel[3] < MIN_NEARLY_OPAQUE;
    const double values[2] = {texel[3], texel[0] + texel[1] + texel[2]};
    for (size_t k = 0; k < 2; k++) {
        stats->sums[k] += values[k];
        stats->squares[k] += values[k] * values[k];
    }
    stats->products += values[0] * values[1];
}

/* Whether Pearson's correlation coefficient of alpha and brightness is above 0.7. */
static bool follows_brightness(const mwi_alpha_stats *stats) {
    const double count = (double)stats->count;
    const double *sums = stats->sums;
    const double covariance = stats->products - sums[0] * sums[1] / count;
    const double variances[2] = {stats->squares[0] - sums[0] * sums[0] / count,
                                 stats->squares[1] - sums[1] * sums[1] / count};
    return variances[0] > count && variances[1] > count &&
           covariance > 0.7 * sqrt(variances[0] * variances[1]);
}

mwi_alpha_kind mwi_alpha_stats_kind(const mwi_alpha_stats *stats) {
    const uint64_t shown = stats->count - stats->clear;
    const uint64_t partial = shown - stats->solid;
    const uint64_t stray = stats->count / 2000; /* where UV islands touch their padding */
    if (stats->count - stats->solid <= stray) {
        return MWI_ALPHA_SOLID;
    }
    if (shown == 0) {
        return MWI_ALPHA_CLEAR;
    }
    if (stats->see_through <= stray && 2 * stats->solid >= stats->count) {
        return MWI_ALPHA_NEARLY_SOLID;
    }
    if (100 * (stats->clear + stats->solid) < stats->count && follows_brightness(stats)) {
        return MWI_ALPHA_DATA;
    }

    /* In an atlas even a small pane of glass needs blending, if there are no holes beside it. */
    const uint64_t soft = partial - stats->edge;
    const bool cut_out = 5 * partial <= 3 * shown && 25 * soft <= shown && 4 * soft < stats->clear;
    return cut_out ? MWI_ALPHA_CUT_OUT : MWI_ALPHA_TRANSLUCENT;
}

/* Mipmaps blur thin wires towards the mean alpha, which the usual cutoff would then discard. */
double mwi_alpha_stats_cutoff(const mwi_alpha_stats *stats) {
    const bool is_thin = stats->count > 0 && 2 * stats->edge >= stats->solid;
    const double mean = is_thin ? stats->sums[0] / UINT8_MAX / (double)stats->count : 1;
    return fmin(fmax(round(100 * mean) / 100, 0.1), 0.5);
}
