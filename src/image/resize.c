/* A separable filter, run on bands of rows so that no whole image is ever held in floats.
 *
 * Debian's stb_image_resize 0.97 takes 2.5 times as long, on one thread only, and cannot bring
 * normals to unit length before it rounds them. */
#include "image/resize.h"

#include "base/memory.h"
#include "base/threads.h"
#include "math/color.h"
#include "math/vec3.h"

enum {
    BAND_ROWS = 32
};

/* A transparent pixel's weight, so that where all are transparent their colour survives. */
static const float least_coverage = 1e-6F;

/* A vector of four floats, which compilers keep in a SIMD register on any processor. */
typedef float sample __attribute__((vector_size(16), aligned(4)));

/* The filter along one axis: for each output pixel, the weights of `taps` input pixels, starting at
 * its entry in `firsts`. */
typedef struct axis {
    size_t taps;
    int32_t *firsts; /* these may lie beyond the edges, by less than `taps` */
    float *weights;
} axis;

typedef struct resizer {
    const mwi_pixels *source;
    const mwi_pixels *resized;
    const mwi_resizing *how;
    axis across;
    axis down;
    float values[UINT8_MAX + 1];         /* of the levels of red, green and blue */
    uint8_t levels[MWI_LIGHT_STEPS + 1]; /* in sRGB, of linear light */
} resizer;

/* Mitchell and Netravali's cubic, with B = C = 1/3. */
static double mitchell(double x) {
    if (x < 1) {
        return ((21 * x - 36) * x * x + 16) / 18;
    }
    return x < 2 ? (((36 - 7 * x) * x - 60) * x + 32) / 18 : 0;
}

/* A box leaves an axis that keeps its size as it is, where the cubic would blur it. */
static bool uses_box(const mwi_resizing *how, double ratio) {
    return how->crisp || ratio == 1;
}

/* `distance` is in input pixels, of which `ratio` make an output pixel. When enlarging, the
 * filter keeps the width of an input pixel. Alpha-weighted colour needs weights that are never
 * negative, or the sum that it is divided by could come near 0. */
static double weight_at(const mwi_resizing *how, double distance, double ratio) {
    if (uses_box(how, ratio)) {
        return mwi_clamp(ratio / 2 + 0.5 - distance, 0, fmin(ratio, 1));
    }
    const double x = distance / fmax(ratio, 1);
    return how->meaning == MWI_PIXELS_COVERED_COLOR ? fmax(1 - x, 0) : mitchell(x);
}

static double filter_radius(const mwi_resizing *how, double ratio) {
    if (uses_box(how, ratio)) {
        return ratio / 2 + 0.5;
    }
    return (how->meaning == MWI_PIXELS_COVERED_COLOR ? 1 : 2) * fmax(ratio, 1);
}

static bool plan_axis(mwi_job *job, const mwi_resizing *how, uint32_t from, uint32_t to,
                      axis *planned) {
    const double ratio = (double)from / to;
    const double radius = filter_radius(how, ratio);
    planned->taps = (size_t)ceil(2 * radius);
    planned->firsts = mwi_alloc(job, to, sizeof *planned->firsts);
    planned->weights = mwi_alloc(job, to * planned->taps, sizeof *planned->weights);
    if (planned->firsts == NULL || planned->weights == NULL) {
        return false;
    }
    for (size_t i = 0; i < to; i++) {
        const double centre = ((double)i + 0.5) * ratio - 0.5;
        const double first = floor(centre - radius) + 1;
        float *weights = planned->weights + i * planned->taps;
        double total = 0;
        for (size_t k = 0; k < planned->taps; k++) {
            weights[k] = (float)weight_at(how, fabs(first + (double)k - centre), ratio);
            total += (double)weights[k];
        }
        for (size_t k = 0; k < planned->taps; k++) {
            weights[k] /= (float)total;
        }
        planned->firsts[i] = (int32_t)first;
    }
    return true;
}

static void fill_tables(resizer *r) {
    const bool color = mwi_means_color(r->how->meaning);
    for (int level = 0; level <= UINT8_MAX; level++) {
        r->values[level] = (float)(color ? mwi_srgb_to_linear(level / 255.0) : level);
    }
    if (color) {
        mwi_srgb_fill_levels(r->levels);
    }
}

static size_t within(int64_t at, int64_t size, mwi_image_edge edge) {
    if (edge == MWI_EDGE_REPEAT && size > 1) {
        return (size_t)((at % size + size) % size);
    }
    return at < 0 ? 0 : mwi_min((size_t)at, (size_t)size - 1);
}

/* Fills `row`, and a margin of `taps` on each side of it. */
static void load_row(const resizer *r, int64_t y, sample *row) {
    const int64_t width = r->source->width;
    uint8_t(*pixels)[4] =
        r->source->rgba + within(y, r->source->height, r->how->edges[1]) * r->source->width;
    const bool covered = r->how->meaning == MWI_PIXELS_COVERED_COLOR;
    for (int64_t x = 0; x < width; x++) {
        const uint8_t *p = pixels[x];
        row[x] = (sample){r->values[p[0]], r->values[p[1]], r->values[p[2]], p[3]};
        if (covered) {
            row[x][3] = 1;
            row[x] *= (float)p[3] + least_coverage;
        }
    }
    for (int64_t k = 0; k < (int64_t)r->across.taps; k++) {
        row[-1 - k] = row[within(-1 - k, width, r->how->edges[0])];
        row[width + k] = row[within(width + k, width, r->how->edges[0])];
    }
}

static void filter_row(const resizer *r, const sample *row, sample *narrowed) {
    const size_t taps = r->across.taps;
    for (size_t x = 0; x < r->resized->width; x++) {
        const sample *old = row + r->across.firsts[x];
        const float *weights = r->across.weights + x * taps;
        sample sum = {0};
        for (size_t k = 0; k < taps; k++) {
            sum += old[k] * weights[k];
        }
        narrowed[x] = sum;
    }
}

/* The small bias rounds an exact half up, whatever the floating-point error. */
static size_t round_and_clamp(float value, size_t most) {
    return value > 0 ? mwi_min((size_t)(int32_t)(value + 0.501F), most) : 0;
}

static sample normalized(sample value) {
    const sample v = value - 127.5F;
    const float length = sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    const bool cancelled = length < 1;
    return cancelled ? (sample){127.5F, 127.5F, 255} : v * (127.5F / length) + 127.5F;
}

static void store_pixel(const resizer *r, sample value, uint8_t pixel[4]) {
    const mwi_pixel_meaning meaning = r->how->meaning;
    pixel[3] = (uint8_t)round_and_clamp(value[3], UINT8_MAX);
    if (meaning == MWI_PIXELS_COVERED_COLOR) {
        value /= value[3];
    } else if (meaning == MWI_PIXELS_NORMALS) {
        value = normalized(value);
    }
    const bool color = mwi_means_color(meaning);
    for (size_t k = 0; k < 3; k++) {
        pixel[k] = color ? r->levels[round_and_clamp(value[k] * MWI_LIGHT_STEPS, MWI_LIGHT_STEPS)]
                         : (uint8_t)round_and_clamp(value[k], UINT8_MAX);
    }
}

/* Each input row is filtered horizontally once, and added to the output rows that it affects. */
static bool resize_band(mwi_job *job, void *data, size_t band) {
    const resizer *r = data;
    const size_t width = r->resized->width;
    const size_t top = band * BAND_ROWS;
    const size_t rows = mwi_min(BAND_ROWS, r->resized->height - top);
    const size_t padded = r->source->width + 2 * r->across.taps;
    sample *sums = mwi_alloc_zeroed(job, (rows + 1) * width + padded, sizeof *sums);
    if (sums == NULL) {
        return false;
    }
    sample *narrowed = sums + rows * width;
    sample *row = narrowed + width + r->across.taps;
    const int32_t *firsts = r->down.firsts + top;
    const int64_t taps = (int64_t)r->down.taps;
    for (int64_t y = firsts[0]; y < firsts[rows - 1] + taps; y++) {
        load_row(r, y, row);
        filter_row(r, row, narrowed);
        for (size_t i = 0; i < rows && firsts[i] <= y; i++) {
            const int64_t tap = y - firsts[i];
            const float weight = tap < taps ? r->down.weights[(int64_t)(top + i) * taps + tap] : 0;
            for (size_t x = 0; weight != 0 && x < width; x++) {
                sums[i * width + x] += narrowed[x] * weight;
            }
        }
    }
    for (size_t i = 0; i < rows * width; i++) {
        store_pixel(r, sums[i], r->resized->rgba[top * width + i]);
    }
    mwi_free(job->ctx, sums);
    return true;
}

bool mwi_pixels_resize(mwi_job *job, const mwi_pixels *source, const mwi_resizing *how,
                       mwi_pixels *resized) {
    resizer r = {.source = source, .resized = resized, .how = how};
    fill_tables(&r);
    const size_t bands = (how->height + BAND_ROWS - 1) / BAND_ROWS;
    const bool done = mwi_pixels_create(job, resized, how->width, how->height) &&
                      plan_axis(job, how, source->width, how->width, &r.across) &&
                      plan_axis(job, how, source->height, how->height, &r.down) &&
                      mwi_parallel_tasks(job, NULL, bands, resize_band, &r);
    mwi_free(job->ctx, r.across.firsts);
    mwi_free(job->ctx, r.across.weights);
    mwi_free(job->ctx, r.down.firsts);
    mwi_free(job->ctx, r.down.weights);
    return done;
}
