#include "scene/alpha_sampling.h"

#include "scene/texels.h"

enum {
    MOST_SAMPLES = 1 << 18 /* of one material, besides one for each triangle */
};

typedef struct texel_sampler {
    const mwi_pixels *pixels;
    mw_sampler sampler;
    double area;
    double density; /* samples for each unit of area */
    double position[2];
    mwi_texel_visitor *visit;
    void *data;
    size_t count;
} texel_sampler;

static void add_area(void *data, const mwi_uv_triangle *triangle) {
    texel_sampler *s = data;
    s->area += mwi_uv_area(triangle);
}

/* Samples by Roberts's R2 low-discrepancy sequence, which does not alias with patterns as a grid
 * does. */
static void sample_triangle(void *data, const mwi_uv_triangle *triangle) {
    static const double steps[2] = {0.7548776662466927, 0.5698402909980532};
    texel_sampler *s = data;
    const double(*p)[2] = triangle->corners;
    const size_t count =
        1 + (size_t)fmin(fmax(mwi_uv_area(triangle) * s->density, 0), MOST_SAMPLES);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 2; k++) {
            s->position[k] += steps[k] - (s->position[k] + steps[k] >= 1);
        }
        const bool outside = s->position[0] + s->position[1] > 1;
        const double a = outside ? 1 - s->position[0] : s->position[0];
        const double b = outside ? 1 - s->position[1] : s->position[1];
        const double u = p[0][0] + a * (p[1][0] - p[0][0]) + b * (p[2][0] - p[0][0]);
        const double v = p[0][1] + a * (p[1][1] - p[0][1]) + b * (p[2][1] - p[0][1]);
        s->count++;
        s->visit(s->data, mwi_texel_at(u, s->pixels->width, s->sampler.wrap_s),
                 mwi_texel_at(v, s->pixels->height, s->sampler.wrap_t));
    }
}

void mwi_sample_texels(const mw_scene *scene, mw_index material, const mw_texture_slot *slot,
                       const mwi_pixels *pixels, mwi_texel_visitor *visit, void *data) {
    static const mwi_uv_triangle halves[2] = {{{{0, 0}, {1, 0}, {0, 1}}},
                                              {{{1, 1}, {1, 0}, {0, 1}}}};
    texel_sampler s = {
        .pixels = pixels, .sampler = mwi_slot_sampler(scene, slot), .visit = visit, .data = data};
    mwi_visit_uv_triangles(scene, material, slot, 1, add_area, &s);
    s.density = fmin(fmax((double)mwi_pixel_count(pixels), 4096), MOST_SAMPLES / s.area);
    mwi_visit_uv_triangles(scene, material, slot, 1, sample_triangle, &s);
    if (s.count == 0) {
        s.density = fmin(s.density, MOST_SAMPLES);
        sample_triangle(&s, &halves[0]);
        sample_triangle(&s, &halves[1]);
    }
}

typedef struct alpha_tally {
    const mwi_pixels *pixels;
    mwi_alpha_stats stats;
} alpha_tally;

static void add_alpha(void *data, uint32_t x, uint32_t y) {
    alpha_tally *tally = data;
    mwi_alpha_stats_add(&tally->stats, tally->pixels, x, y);
}

mwi_alpha_stats mwi_sample_alpha(const mw_scene *scene, mw_index material,
                                 const mw_texture_slot *slot, const mwi_pixels *pixels) {
    alpha_tally tally = {.pixels = pixels};
    mwi_sample_texels(scene, material, slot, pixels, add_alpha, &tally);
    return tally.stats;
}
