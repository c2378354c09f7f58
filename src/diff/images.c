/* Comparing images by their pixels. Both are first downsampled, which averages away a codec's noise
 * but not a change that can be seen. */
#include "base/report.h"
#include "diff/comparison.h"
#include "scene/extensions.h"
#include "scene/texels.h"

enum {
    CELL = 8, /* pixels a side, as JPEG's blocks are */
    MIN_CELLS = 16,
    MAX_CELLS = 128,

    /* In levels of 255. */
    MAX_MEAN_ERROR = 4,
    MAX_CELL_ERROR = 40
};

static uint32_t cells_along(uint32_t a, uint32_t b) {
    const size_t side = mwi_max(a, b);
    return (uint32_t)mwi_min(mwi_max(side / CELL, mwi_min(side, MIN_CELLS)), MAX_CELLS);
}

/* Colour under a transparent pixel is unseen, and encoders change it freely. */
static void premultiply(mwi_pixels *pixels) {
    for (size_t i = 0; i < mwi_pixel_count(pixels); i++) {
        for (size_t k = 0; k < 3; k++) {
            pixels->rgba[i][k] = (uint8_t)((pixels->rgba[i][k] * pixels->rgba[i][3] + 127) / 255);
        }
    }
}

static bool shrink(mwi_job *job, mwi_pixels *pixels, const mwi_pixels *grid) {
    const mwi_resizing how = {.width = (uint32_t)mwi_min(grid->width, pixels->width),
                              .height = (uint32_t)mwi_min(grid->height, pixels->height)};
    if (how.width == pixels->width && how.height == pixels->height) {
        return true;
    }
    mwi_pixels small = {0};
    const bool resized = mwi_pixels_resize(job, pixels, &how, &small);
    mwi_free(job->ctx, pixels->rgba);
    *pixels = small;
    return resized;
}

static void compare_pixels(mwi_job *job, mwi_pixels pixels[2], mwi_image_pair *pair) {
    const mwi_pixels grid = {cells_along(pixels[0].width, pixels[1].width),
                             cells_along(pixels[0].height, pixels[1].height), NULL};
    for (size_t side = 0; side < 2; side++) {
        if (pair->channels == MWI_READS_ALL) {
            premultiply(&pixels[side]);
        }
        if (!shrink(job, &pixels[side], &grid)) {
            return;
        }
    }
    for (size_t channel = 0; channel < 4; channel++) {
        double sum = 0;
        for (uint32_t i = 0; (pair->channels >> channel & 1) && i < mwi_pixel_count(&grid); i++) {
            const uint32_t x = i % grid.width;
            const uint32_t y = i / grid.width;
            const double error = mwi_pixels_sample(&pixels[0], channel, x, y, &grid) -
                                 mwi_pixels_sample(&pixels[1], channel, x, y, &grid);
            pair->differs |= fabs(error) > MAX_CELL_ERROR;
            sum += error * error;
        }
        pair->error = mwi_greater(pair->error, sqrt(sum / (double)mwi_pixel_count(&grid)));
    }
    pair->differs |= pair->error > MAX_MEAN_ERROR;
}

static void compare_images(mwi_diff *diff, mwi_image_pair *pair) {
    const mwi_slice files[2] = {mwi_image_bytes(&diff->scenes[0]->images.items[pair->images[0]]),
                                mwi_image_bytes(&diff->scenes[1]->images.items[pair->images[1]])};
    pair->identical =
        files[0].size == files[1].size && memcmp(files[0].data, files[1].data, files[0].size) == 0;
    if (pair->identical) {
        return;
    }
    mwi_pixels pixels[2] = {0};
    for (size_t side = 0; side < 2 && pair->fault == NULL && mwi_ok(diff->job); side++) {
        pair->fault = mwi_pixels_decode(diff->job, files[side], &pixels[side]);
        pixels[side] = pair->fault == NULL ? pixels[side] : (mwi_pixels){0};
    }
    pair->differs = pair->fault != NULL;
    if (pair->fault == NULL && mwi_ok(diff->job)) {
        compare_pixels(diff->job, pixels, pair);
    }
    mwi_free(diff->job->ctx, pixels[0].rgba);
    mwi_free(diff->job->ctx, pixels[1].rgba);
}

bool mwi_diff_images_differ(mwi_diff *diff, mw_index a, mw_index b, unsigned channels) {
    const uint64_t key = (uint64_t)a << 34 | (uint64_t)b << 4 | channels;
    const mw_index place = mwi_map_get(&diff->image_places, key);
    if (place != MW_NONE) {
        return diff->image_pairs.items[place].differs;
    }
    mwi_image_pair pair = {.images = {a, b}, .channels = channels};
    compare_images(diff, &pair);
    if (MWI_ADD(diff->job, &diff->image_pairs, pair)) {
        mwi_map_set(diff->job, &diff->image_places, key, (mw_index)diff->image_pairs.count - 1);
    }
    return pair.differs;
}

static void note_pair(mwi_diff *diff, const mwi_image_pair *pair) {
    const mw_image *a = &diff->scenes[0]->images.items[pair->images[0]];
    const mw_image *b = &diff->scenes[1]->images.items[pair->images[1]];
    mwi_text detail = mwi_text_begin(diff->job);
    if (pair->fault != NULL) {
        mwi_text_format(&detail, "bytes, and its pixels cannot be compared: %s", pair->fault);
    } else {
        mwi_text_format(&detail, "%s, by %s of 255 levels", pair->differs ? "pixels" : "encoding",
                        mwi_quantity_fixed(pair->error, 1).text);
    }
    if (a->width != b->width || a->height != b->height) {
        mwi_text_format(&detail, ", from %ux%u to %ux%u", a->width, a->height, b->width, b->height);
    }
    mwi_diff_note(diff, MW_IMAGES, MW_CHANGE_EDITED, pair->images[0], mwi_text_string(&detail),
                  false);
    mwi_text_free(&detail);
}

/* An image's match is the nearest of those that it was compared with. Whether a change shows is
 * told by the materials that use it. */
bool mwi_diff_list_images(mwi_diff *diff) {
    const size_t count = diff->scenes[0]->images.count;
    const mwi_image_pair *pairs = diff->image_pairs.items;
    mw_index *best = mwi_alloc(diff->job, count, sizeof *best);
    bool *met = mwi_alloc_zeroed(diff->job, diff->scenes[1]->images.count, sizeof *met);
    mw_index *named = mwi_diff_match_names(diff, MW_IMAGES);
    for (size_t i = 0; mwi_ok(diff->job) && i < count; i++) {
        best[i] = MW_NONE;
    }
    for (mw_index i = 0; mwi_ok(diff->job) && i < diff->image_pairs.count; i++) {
        mw_index *own = &best[pairs[i].images[0]];
        *own =
            *own == MW_NONE || pairs[i].identical || pairs[i].error < pairs[*own].error ? i : *own;
        met[pairs[i].images[1]] = true;
    }
    for (mw_index i = 0; mwi_ok(diff->job) && i < count; i++) {
        if (best[i] == MW_NONE && named[i] != MW_NONE) {
            met[named[i]] = true;
        } else if (best[i] == MW_NONE) {
            mwi_diff_note(diff, MW_IMAGES, MW_CHANGE_REMOVED, i, NULL, false);
        } else if (!pairs[best[i]].identical) {
            note_pair(diff, &pairs[best[i]]);
        }
    }
    for (mw_index i = 0; mwi_ok(diff->job) && i < diff->scenes[1]->images.count; i++) {
        if (!met[i]) {
            mwi_diff_note(diff, MW_IMAGES, MW_CHANGE_ADDED, i, NULL, false);
        }
    }
    mwi_free(diff->job->ctx, best);
    mwi_free(diff->job->ctx, met);
    mwi_free(diff->job->ctx, named);
    return mwi_ok(diff->job);
}
