/* The grid lies in the texture space of one of the two, the *host*. If the other repeats a whole
 * number of times in the host's tile, the grid is that tile. Otherwise it covers the faces' UVs.
 * Where no affine map leads from one space to the other, the faces are rasterised. */
#include "scene/texels.h"

#include "base/text.h"
#include "base/threads.h"
#include "scene/slots.h"

enum {
    LONGEST_NEW_SIDE = 4096,
    PADDING = 2,      /* texels around each face, for filtering */
    MAX_OVERDRAW = 64 /* in grid areas; further faces only overdraw */
};

/* x' = m[0][0] x + m[0][1] y + m[0][2], and likewise y'. */
typedef struct affine {
    double m[2][3];
} affine;

typedef struct uv_fit {
    double low[2][2]; /* of the faces, in each texture's space */
    double high[2][2];
    double areas[2];
    mwi_uv_triangle largest[2];
    double largest_area;
    affine to_other[2];
    double residual[2]; /* the farthest that a corner is from where that map puts it */
} uv_fit;

typedef struct grid {
    size_t host;
    double origin[2];
    double extent[2];
    bool is_tile;
    mwi_pixels pixels;
} grid;

typedef struct resampling {
    const grid *grid;
    const mwi_texels *from;
    affine map; /* from the host's space */
    mwi_pixels to;

    /* For rasterising. */
    bool *covered;
    double budget;
    size_t visits;
    size_t conflicts;
} resampling;

static const affine identity = {{{1, 0, 0}, {0, 1, 0}}};

static double apply(const affine *map, size_t axis, const double *point) {
    return map->m[axis][0] * point[0] + map->m[axis][1] * point[1] + map->m[axis][2];
}

/* It is not finite when `from` has no area. */
static affine map_between(const mwi_uv_triangle *from, const mwi_uv_triangle *to) {
    const double(*p)[2] = from->corners;
    const double cross = mwi_uv_cross(p[0], p[1], p[2]);
    affine map = {{{0}}};
    for (size_t k = 0; k < 2; k++) {
        const double first = to->corners[1][k] - to->corners[0][k];
        const double second = to->corners[2][k] - to->corners[0][k];
        map.m[k][0] = (first * (p[2][1] - p[0][1]) - second * (p[1][1] - p[0][1])) / cross;
        map.m[k][1] = (second * (p[1][0] - p[0][0]) - first * (p[2][0] - p[0][0])) / cross;
        map.m[k][2] = to->corners[0][k] - apply(&map, k, p[0]);
    }
    return map;
}

static void measure_triangle(void *data, const mwi_uv_triangle *triangles) {
    uv_fit *faces = data;
    for (size_t t = 0; t < 2; t++) {
        faces->areas[t] += mwi_uv_area(&triangles[t]);
        for (size_t i = 0; i < 6; i++) {
            const double value = triangles[t].corners[i / 2][i % 2];
            faces->low[t][i % 2] = fmin(faces->low[t][i % 2], value);
            faces->high[t][i % 2] = fmax(faces->high[t][i % 2], value);
        }
    }
    const double area = mwi_uv_area(&triangles[0]) + mwi_uv_area(&triangles[1]);
    if (area > faces->largest_area) {
        faces->largest_area = area;
        memcpy(faces->largest, triangles, sizeof faces->largest);
    }
}

static void measure_residual(void *data, const mwi_uv_triangle *triangles) {
    uv_fit *faces = data;
    for (size_t i = 0; i < 12; i++) {
        const size_t t = i / 6;
        const size_t corner = i / 2 % 3;
        const double gap = fabs(apply(&faces->to_other[t], i % 2, triangles[t].corners[corner]) -
                                triangles[1 - t].corners[corner][i % 2]);
        faces->residual[t] = fmax(faces->residual[t], isfinite(gap) ? gap : HUGE_VAL);
    }
}

static uv_fit uv_fit_faces(const mw_scene *scene, mw_index material, const mwi_texels *pair) {
    const mw_texture_slot slots[2] = {pair[0].slot, pair[1].slot};
    uv_fit faces = {.low = {{HUGE_VAL, HUGE_VAL}, {HUGE_VAL, HUGE_VAL}},
                    .high = {{-HUGE_VAL, -HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}},
                    .to_other = {identity, identity}};
    mwi_visit_uv_triangles(scene, material, slots, 2, measure_triangle, &faces);
    if (faces.largest_area > 0 && !mwi_slots_coincide(&slots[0], &slots[1])) {
        faces.to_other[0] = map_between(&faces.largest[0], &faces.largest[1]);
        faces.to_other[1] = map_between(&faces.largest[1], &faces.largest[0]);
        mwi_visit_uv_triangles(scene, material, slots, 2, measure_residual, &faces);
    }
    return faces;
}

static bool is_affine(const uv_fit *faces, size_t host) {
    return faces->residual[host] < 2e-4;
}

static bool repeats(const mwi_texels *texels) {
    return texels->sampler.wrap_s == MW_WRAP_REPEAT && texels->sampler.wrap_t == MW_WRAP_REPEAT;
}

static bool fits_tile(const uv_fit *faces, const mwi_texels *pair, size_t host) {
    const bool same = mwi_slots_coincide(&pair[0].slot, &pair[1].slot) &&
                      pair[0].sampler.wrap_s == pair[1].sampler.wrap_s &&
                      pair[0].sampler.wrap_t == pair[1].sampler.wrap_t;
    bool whole = is_affine(faces, host) && repeats(&pair[0]) && repeats(&pair[1]);
    for (size_t i = 0; i < 4; i++) {
        const double times = faces->to_other[host].m[i / 2][i % 2];
        whole = whole && fabs(times - round(times)) < 1e-4;
    }
    return same || whole || faces->largest_area == 0;
}

/* The faces' area over that of their bounding box. It is above 1 only if they overlap. */
static double overlap(const uv_fit *faces, size_t t) {
    const double box =
        (faces->high[t][0] - faces->low[t][0]) * (faces->high[t][1] - faces->low[t][1]);
    return faces->areas[t] > 0 ? faces->areas[t] / box : HUGE_VAL;
}

static grid place_grid(const uv_fit *faces, const mwi_texels *pair) {
    for (size_t host = 0; host < 2; host++) {
        if (fits_tile(faces, pair, host)) {
            return (grid){.host = host, .extent = {1, 1}, .is_tile = true};
        }
    }
    grid placed = {.host = !is_affine(faces, 0) && overlap(faces, 1) < overlap(faces, 0)};
    for (size_t k = 0; k < 2; k++) {
        placed.origin[k] = faces->low[placed.host][k];
        placed.extent[k] = fmax(faces->high[placed.host][k] - placed.origin[k], 1e-6);
    }
    return placed;
}

/* Chooses a resolution that keeps the detail of both textures, up to a limit. False if the limit
 * loses some. */
static bool size_grid(const mwi_job *job, const uv_fit *faces, const mwi_texels *pair, grid *g) {
    const mwi_pixels *host = &pair[g->host].pixels;
    const mwi_pixels *other = &pair[1 - g->host].pixels;
    const affine *map = &faces->to_other[g->host];
    const double stretch =
        sqrt(faces->areas[1 - g->host] / faces->areas[g->host] * (double)mwi_pixel_count(other));
    const double own[2][2] = {{host->width, other->width}, {host->height, other->height}};
    uint32_t *const sides[2] = {&g->pixels.width, &g->pixels.height};
    bool whole = true;
    for (size_t k = 0; k < 2; k++) {
        const double density = is_affine(faces, g->host) ? hypot(map->m[0][k] * other->width,
                                                                 map->m[1][k] * other->height)
                                                         : stretch;
        const double wanted = ceil(g->extent[k] * fmax(own[k][0], density) - 1e-2);
        const double most = fmax(fmax(own[k][0], own[k][1]), LONGEST_NEW_SIDE);

        /* A small image would be blurred if the grid were not aligned with its texels. */
        *sides[k] = (uint32_t)fmin(fmax(wanted, g->is_tile ? 1 : 256), most);
        whole &= wanted <= most;
    }
    while (!mwi_pixels_are_allowed(job, *sides[0], *sides[1]) && *sides[0] + *sides[1] > 2) {
        *sides[0] = (*sides[0] + 1) / 2;
        *sides[1] = (*sides[1] + 1) / 2;
        whole = false;
    }
    return whole;
}

static void centre_of(const grid *g, size_t x, size_t y, double *point) {
    point[0] = g->origin[0] + g->extent[0] * ((double)x + 0.5) / g->pixels.width;
    point[1] = g->origin[1] + g->extent[1] * ((double)y + 0.5) / g->pixels.height;
}

/* Bilinear. */
static void sample(const mwi_texels *from, const affine *map, const double *point, uint8_t *out) {
    const mwi_pixels *pixels = &from->pixels;
    const double x = apply(map, 0, point) * pixels->width - 0.5;
    const double y = apply(map, 1, point) * pixels->height - 0.5;
    double sums[4] = {0};
    for (unsigned i = 0; i < 4; i++) {
        const double column = floor(x) + (i & 1);
        const double row = floor(y) + (i >> 1);
        const double weight = (1 - fabs(x - column)) * (1 - fabs(y - row));
        const size_t at =
            (size_t)mwi_texel_at((row + 0.5) / pixels->height, pixels->height,
                                 from->sampler.wrap_t) *
                pixels->width +
            mwi_texel_at((column + 0.5) / pixels->width, pixels->width, from->sampler.wrap_s);
        for (size_t k = 0; k < 4; k++) {
            sums[k] += weight * pixels->rgba[at][k];
        }
    }
    for (size_t k = 0; k < 4; k++) {
        out[k] = sums[k] > 0 ? (uint8_t)fmin(sums[k] + 0.5, UINT8_MAX) : 0;
    }
}

static void resample_rows(void *data, size_t begin, size_t end) {
    const resampling *work = data;
    for (size_t y = begin; y < end; y++) {
        for (size_t x = 0; x < work->to.width; x++) {
            double point[2];
            centre_of(work->grid, x, y, point);
            sample(work->from, &work->map, point, work->to.rgba[y * work->to.width + x]);
        }
    }
}

/* How far a point is inside a triangle, in texels. Outside it is negative. */
static double depth_in(const mwi_uv_triangle *triangle, const double *point) {
    const double(*p)[2] = triangle->corners;
    const double winding = copysign(1, mwi_uv_cross(p[0], p[1], p[2]));
    double depth = HUGE_VAL;
    for (size_t i = 0; i < 3; i++) {
        const double *next = p[(i + 1) % 3];
        depth = fmin(depth, winding * mwi_uv_cross(p[i], next, point) /
                                hypot(next[0] - p[i][0], next[1] - p[i][1]));
    }
    return depth;
}

/* The first face to cover a texel keeps it. Padding yields to any face. */
static void draw_texel(resampling *work, const affine *map, const double *point, double depth) {
    const size_t at = (size_t)point[1] * work->to.width + (size_t)point[0];
    uint8_t texel[4];
    sample(work->from, map, point, texel);
    if (!work->covered[at]) {
        memcpy(work->to.rgba[at], texel, sizeof texel);
        work->covered[at] = depth >= 0;
        work->visits += depth >= 0;
    } else if (depth > 0.5) {
        work->conflicts += memcmp(work->to.rgba[at], texel, sizeof texel) != 0;
    }
}

static void draw_triangle(void *data, const mwi_uv_triangle *triangles) {
    resampling *work = data;
    const grid *g = work->grid;
    const double sides[2] = {g->pixels.width, g->pixels.height};
    mwi_uv_triangle drawn;
    size_t low[2];
    size_t high[2];
    for (size_t k = 0; k < 2; k++) {
        double values[3];
        for (size_t i = 0; i < 3; i++) {
            values[i] = drawn.corners[i][k] =
                (triangles[g->host].corners[i][k] - g->origin[k]) / g->extent[k] * sides[k];
        }
        const double least = fmin(fmin(values[0], values[1]), values[2]) - PADDING;
        const double most = fmax(fmax(values[0], values[1]), values[2]) + PADDING + 1;
        low[k] = (size_t)fmin(fmax(least, 0), sides[k]);
        high[k] = (size_t)fmin(fmax(most, 0), sides[k]);
    }
    const affine map = map_between(&drawn, &triangles[1 - g->host]);
    work->budget -= mwi_uv_area(&drawn);
    for (size_t y = low[1]; y < high[1] && mwi_uv_area(&drawn) > 0 && work->budget > 0; y++) {
        for (size_t x = low[0]; x < high[0]; x++) {
            const double point[2] = {(double)x + 0.5, (double)y + 0.5};
            const double depth = depth_in(&drawn, point);
            if (depth > -PADDING) {
                draw_texel(work, &map, point, depth);
            }
        }
    }
}

static void rasterise(mwi_job *job, const mw_scene *scene, mw_index material,
                      const mwi_texels *pair, resampling *work) {
    const mw_texture_slot slots[2] = {pair[0].slot, pair[1].slot};
    const size_t count = mwi_pixel_count(&work->to);
    work->covered = mwi_alloc_zeroed(job, count, sizeof *work->covered);
    if (work->covered == NULL) {
        return;
    }
    work->budget = MAX_OVERDRAW * (double)count;
    memset(work->to.rgba, UINT8_MAX, count * sizeof *work->to.rgba);
    mwi_visit_uv_triangles(scene, material, slots, 2, draw_triangle, work);
    if (work->conflicts > work->visits / 100) {
        mwi_warn(job, "material-approximated",
                 "two maps of material \"%.160s\" share an image in glTF, but faces overlap in "
                 "both of their UV sets, and now show the same texels",
                 mwi_name_or_empty(scene->materials.items[material].name));
    }
    mwi_free(job->ctx, work->covered);
}

/* Sets both the slot and the sampler that map the grid onto the faces. */
static void adopt_grid(const grid *g, mwi_texels *pair) {
    mwi_texels *host = &pair[g->host];
    if (!g->is_tile) {
        for (size_t k = 0; k < 2; k++) {
            host->slot.scale[k] /= g->extent[k];
            host->slot.offset[k] = (host->slot.offset[k] - g->origin[k]) / g->extent[k];
        }
        host->slot.has_transform = true;
        host->sampler.wrap_s = host->sampler.wrap_t = MW_WRAP_CLAMP;
    }
    pair[1 - g->host].slot = host->slot;
    pair[1 - g->host].sampler = host->sampler;
}

bool mwi_texels_align(mwi_job *job, const mw_scene *scene, mw_index material, mwi_texels pair[2]) {
    const uv_fit faces = uv_fit_faces(scene, material, pair);
    grid g = place_grid(&faces, pair);

    /* KHR_texture_transform cannot express a non-uniform scale after a rotation. */
    if (pair[g.host].slot.rotation != 0) {
        g.extent[0] = g.extent[1] = fmax(g.extent[0], g.extent[1]);
    }
    if (!size_grid(job, &faces, pair, &g)) {
        mwi_warn(job, "material-approximated",
                 "two maps of material \"%.160s\" share an image in glTF, but are tiled "
                 "differently, and lost detail at %u by %u pixels",
                 mwi_name_or_empty(scene->materials.items[material].name), g.pixels.width,
                 g.pixels.height);
    }
    for (size_t t = 0; t < 2; t++) {
        mwi_pixels *own = &pair[t].pixels;
        const bool in_place = t == g.host || mwi_slots_coincide(&pair[0].slot, &pair[1].slot);
        if (in_place && g.is_tile && own->width == g.pixels.width &&
            own->height == g.pixels.height) {
            continue;
        }
        resampling work = {
            .grid = &g, .from = &pair[t], .map = in_place ? identity : faces.to_other[g.host]};
        if (!mwi_pixels_create(job, &work.to, g.pixels.width, g.pixels.height)) {
            return false;
        }
        if (in_place || is_affine(&faces, g.host)) {
            mwi_parallel_for(job->ctx, work.to.height, 16, resample_rows, &work);
        } else {
            rasterise(job, scene, material, pair, &work);
        }
        mwi_free(job->ctx, own->rgba);
        *own = work.to;
    }
    adopt_grid(&g, pair);
    return mwi_ok(job);
}
