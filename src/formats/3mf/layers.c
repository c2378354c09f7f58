/* The equations are those of the Materials extension's chapter 5, in linear light. */
#include "formats/3mf/layers.h"

#include "math/color.h"

enum {
    MOST_BAKED_PIXELS = 1 << 26 /* each colour under a texture needs an image of its own */
};

static void blend(const mwi_3mf_layers *layers, size_t index, const double above[4],
                  double color[3]) {
    for (size_t k = 0; k < 3; k++) {
        if (index == 0) {
            color[k] = above[k];
        } else if (layers->items[index].multiplies) {
            color[k] *= above[k];
        } else {
            color[k] += (above[k] - color[k]) * above[3];
        }
    }
}

void mwi_3mf_blend_corner(const mwi_3mf_layers *layers, size_t corner, double color[3]) {
    for (size_t i = 0; i < layers->count; i++) {
        blend(layers, i, layers->items[i].values[corner], color);
    }
}

typedef struct baker {
    const mwi_3mf_layers *layers;
    mwi_pixels sources[MWI_3MF_MAX_LAYERS];
    mwi_pixels baked;
    double light[256];
    uint8_t levels[MWI_LIGHT_STEPS + 1];
} baker;

static void bake_pixel(const baker *b, uint32_t x, uint32_t y) {
    double color[3] = {0};
    for (size_t i = 0; i < b->layers->count; i++) {
        double above[4];
        memcpy(above, b->layers->items[i].values[0], sizeof above);
        for (size_t k = 0; b->sources[i].rgba != NULL && k < 4; k++) {
            const uint8_t level = mwi_pixels_sample(&b->sources[i], k, x, y, &b->baked);
            above[k] = k < 3 ? b->light[level] : level / 255.0;
        }
        blend(b->layers, i, above, color);
    }
    uint8_t *out = b->baked.rgba[(size_t)y * b->baked.width + x];
    for (size_t k = 0; k < 3; k++) {
        out[k] = b->levels[lround(mwi_clamp(color[k], 0, 1) * MWI_LIGHT_STEPS)];
    }
    out[3] = UINT8_MAX;
}

static void bake_pixels(baker *b) {
    mwi_srgb_fill_levels(b->levels);
    for (size_t i = 0; i < MWI_COUNT(b->light); i++) {
        b->light[i] = mwi_srgb_to_linear((double)i / 255);
    }
    for (uint32_t y = 0; y < b->baked.height; y++) {
        for (uint32_t x = 0; x < b->baked.width; x++) {
            bake_pixel(b, x, y);
        }
    }
}

mw_index mwi_3mf_bake_layers(mwi_3mf_importer *im, const mwi_3mf_layers *layers) {
    enum {
        LEAST_COST = 1 << 18
    };
    baker b = {.layers = layers};
    const char *name = "";
    mwi_pixels largest = {0};
    bool ok = im->baked_pixels < MOST_BAKED_PIXELS;
    for (size_t i = 0; ok && i < layers->count; i++) {
        if (layers->items[i].bitmap != MW_NONE) {
            const mwi_bitmap *bitmap = &im->bitmaps.bitmaps.items[layers->items[i].bitmap];
            name = bitmap->name;
            ok = mwi_bitmaps_decode(&im->bitmaps, bitmap, &b.sources[i]);
            im->baked_pixels += mwi_max(mwi_pixel_count(&b.sources[i]), LEAST_COST);
            if (mwi_pixel_count(&b.sources[i]) > mwi_pixel_count(&largest)) {
                largest = b.sources[i];
            }
        }
    }
    ok = ok && mwi_pixels_create(im->job, &b.baked, largest.width, largest.height);
    if (ok) {
        bake_pixels(&b);
    }
    for (size_t i = 0; i < layers->count; i++) {
        mwi_free(im->job->ctx, b.sources[i].rgba);
    }
    return ok ? mwi_bitmaps_add_png(&im->bitmaps, &b.baked, name) : MW_NONE;
}
