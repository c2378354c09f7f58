#include "render/backdrop.h"

#include "base/memory.h"

static int halved(int size, int times) {
    return ((size - 1) >> times) + 1;
}

bool mwi_backdrop_create(mwi_job *job, int width, int height, mwi_backdrop *backdrop) {
    *backdrop = (mwi_backdrop){.size = {width, height}};
    const int longest = width > height ? width : height;
    while (halved(longest, backdrop->halvings + MWI_BACKDROP_LEVELS - 1) > 1) {
        backdrop->halvings++;
    }
    for (int times = backdrop->halvings; mwi_ok(job); times++) {
        mwi_backdrop_level *level = &backdrop->levels[backdrop->level_count++];
        level->width = halved(width, times);
        level->height = halved(height, times);
        level->pixels =
            mwi_alloc_zeroed(job, (size_t)level->width * (size_t)level->height, sizeof(mwi_rgba));
        if (halved(longest, times) == 1) {
            break;
        }
    }
    return mwi_ok(job);
}

void mwi_backdrop_free(const mw_context *ctx, mwi_backdrop *backdrop) {
    while (backdrop->level_count > 0) {
        mwi_free(ctx, backdrop->levels[--backdrop->level_count].pixels);
    }
}

static inline int within(int index, int size) {
    return index < 0 ? 0 : index < size ? index : size - 1;
}

static inline mwi_rgba pixel_at(const mwi_backdrop_level *level, int x, int y) {
    return level->pixels[within(y, level->height) * level->width + within(x, level->width)];
}

void mwi_backdrop_blur(const mwi_backdrop *backdrop) {
    for (int i = 1; i < backdrop->level_count; i++) {
        const mwi_backdrop_level *finer = &backdrop->levels[i - 1];
        mwi_rgba *pixel = backdrop->levels[i].pixels;
        for (int y = 0; y < finer->height; y += 2) {
            for (int x = 0; x < finer->width; x += 2) {
                *pixel++ = (pixel_at(finer, x, y) + pixel_at(finer, x + 1, y) +
                            pixel_at(finer, x, y + 1) + pixel_at(finer, x + 1, y + 1)) /
                           4;
            }
        }
    }
}

/* The cubic B-spline's weights for four pixels in a row, and the first one's index. */
static inline int spline_weights(float place, mwi_rgba *weights) {
    const int after = (int)(place + 0.5F);
    const float t = place + 0.5F - (float)after;
    const float s = 1 - t;
    *weights =
        (mwi_rgba){s * s * s, 4 + t * t * (3 * t - 6), 4 + s * s * (3 * s - 6), t * t * t} / 6;
    return after - 2;
}

/* Bilinear filtering would show a small level's pixels as squares. */
static mwi_rgba read_level(const mwi_backdrop *backdrop, int index, float x, float y) {
    const float scale = 1 / (float)(1 << (index + backdrop->halvings));
    mwi_rgba across;
    mwi_rgba down;
    const int left = spline_weights(x * scale, &across);
    const int top = spline_weights(y * scale, &down);
    mwi_rgba sum = {0};
    for (int row = 0; row < 4; row++) {
        for (int column = 0; column < 4; column++) {
            sum += pixel_at(&backdrop->levels[index], left + column, top + row) *
                   (across[column] * down[row]);
        }
    }
    return sum;
}

mwi_rgba mwi_backdrop_read(const mwi_backdrop *backdrop, double x, double y, float blur) {
    const float width = (float)backdrop->size[0];
    const float height = (float)backdrop->size[1];
    const float column = mwi_saturate((float)x / width) * width;
    const float row = mwi_saturate((float)y / height) * height;
    const float level = fmaxf(log2f(width) * blur - (float)backdrop->halvings, 0);
    const int finer = within((int)level, backdrop->level_count);
    const int coarser = within(finer + 1, backdrop->level_count);
    return mwi_rgba_mix(read_level(backdrop, finer, column, row),
                        read_level(backdrop, coarser, column, row), level - (float)finer);
}
