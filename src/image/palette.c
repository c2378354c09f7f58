/* Indexed colour: exact palettes, and colour quantization that repeatedly splits a cluster of
 * pixels at the mean of its channel of greatest variance (a variant of median cut). */
#include "image/encode.h"

#include "base/memory.h"

#include <math.h>

bool mwi_color_table_find(mwi_job *job, const mwi_pixels *pixels, mwi_color_table *palette) {
    *palette = (mwi_color_table){0};
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        const uint8_t *color = pixels->rgba[i];
        const bool repeats = i > 0 && memcmp(color, pixels->rgba[i - 1], 4) == 0;
        if (repeats || mwi_color_table_index(palette, color) != MW_NONE) {
            continue;
        }
        if (palette->count == MWI_COLOR_TABLE_SIZE ||
            !mwi_map_set(job, &palette->by_color, mwi_load_u32(color), (mw_index)palette->count)) {
            mwi_color_table_free(job->ctx, palette);
            return false;
        }
        memcpy(palette->colors[palette->count++], color, 4);
    }
    return true;
}

void mwi_color_table_free(const mw_context *ctx, mwi_color_table *palette) {
    mwi_map_free(ctx, &palette->by_color);
}

/* Pixels that will share a colour. */
typedef struct cluster {
    uint32_t *members;
    size_t count;
    double mean[4];
    size_t widest; /* the channel with the most squared error */
    double error;  /* of that channel */
} cluster;

static cluster measure_cluster(const mwi_pixels *pixels, uint32_t *members, size_t count) {
    uint64_t sums[4] = {0};
    uint64_t squares[4] = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 4; k++) {
            const uint64_t value = pixels->rgba[members[i]][k];
            sums[k] += value;
            squares[k] += value * value;
        }
    }
    cluster measured = {.count = count};
    measured.members = members;
    for (size_t k = 0; k < 4; k++) {
        measured.mean[k] = (double)sums[k] / (double)count;
        const double error = (double)squares[k] - measured.mean[k] * (double)sums[k];
        if (error > measured.error) {
            measured.error = error;
            measured.widest = k;
        }
    }
    return measured;
}

/* Splits at the mean of the channel with the most error. `whole` keeps the lower part. */
static cluster split_cluster(const mwi_pixels *pixels, cluster *whole) {
    uint32_t *members = whole->members;
    size_t lower = 0;
    for (size_t i = 0; i < whole->count; i++) {
        const uint32_t member = members[i];
        if (pixels->rgba[member][whole->widest] < whole->mean[whole->widest]) {
            members[i] = members[lower];
            members[lower++] = member;
        }
    }
    const cluster upper = measure_cluster(pixels, members + lower, whole->count - lower);
    *whole = measure_cluster(pixels, members, lower);
    return upper;
}

static void paint_cluster(const cluster *painted, const mwi_pixels *pixels) {
    uint8_t color[4];
    for (size_t k = 0; k < 4; k++) {
        color[k] = (uint8_t)lround(painted->mean[k]);
    }
    for (size_t i = 0; i < painted->count; i++) {
        memcpy(pixels->rgba[painted->members[i]], color, 4);
    }
}

bool mwi_pixels_reduce_colors(mwi_job *job, const mwi_pixels *pixels, mwi_pixels *reduced) {
    const size_t total = mwi_pixel_count(pixels);
    uint32_t *members = mwi_pixels_create(job, reduced, pixels->width, pixels->height)
                            ? mwi_alloc(job, total, sizeof *members)
                            : NULL;
    if (members == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < total; i++) {
        members[i] = i;
    }
    cluster clusters[MWI_COLOR_TABLE_SIZE] = {measure_cluster(pixels, members, total)};
    size_t count = 1;
    for (cluster *worst = clusters; count < MWI_COLOR_TABLE_SIZE && worst->error > 0;) {
        clusters[count++] = split_cluster(pixels, worst);
        for (size_t i = 0; i < count; i++) {
            worst = clusters[i].error > worst->error ? &clusters[i] : worst;
        }
    }
    for (size_t i = 0; i < count; i++) {
        paint_cluster(&clusters[i], reduced);
    }
    mwi_free(job->ctx, members);
    return true;
}
