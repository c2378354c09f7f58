/* Cutting a chunk in two. */
#include "physics/decompose/chunk.h"

#include "base/map.h"
#include "base/sort.h"
#include "math/bounds.h"

bool mwi_hull_of_vectors(mwi_job *job, const mwi_vec3 *points, size_t count, mwi_hull_limits limits,
                         mwi_hull *hull) {
    for (size_t i = 1; i < count; i++) {
        if (mwi_length(mwi_sub(points[i], points[0])) > MWI_CUT_WIDTH) {
            return mwi_rough_hull(job, (const double *)points, count, limits, hull);
        }
    }
    mw_bounds box = mwi_bounds_of_points((const double *)points, count);
    mwi_bounds_grow(&box, MWI_CUT_WIDTH);
    mwi_hull_of_box(&box, hull);
    return true;
}

bool mwi_chunk_measure(mwi_job *job, const mwi_field *field, mwi_chunk *chunk) {
    if (!mwi_hull_of_vectors(job, chunk->soup.points.items, chunk->soup.points.count,
                             MWI_CHUNK_HULL, &chunk->hull)) {
        return false;
    }
    chunk->concavity = mwi_measure_concavity(field, &chunk->hull);
    return true;
}

static bool is_within_cuts(const mwi_field *field, const mwi_chunk *chunk, mwi_vec3 p) {
    const double place[3] = {p.x, p.y, p.z};
    bool within = true;
    for (size_t k = 0; k < 3; k++) {
        within &=
            place[k] > MWI_FIELD_MARGIN && place[k] + MWI_FIELD_MARGIN < (double)field->size[k];
    }
    for (size_t i = 0; within && i < chunk->cut_count; i++) {
        within = mwi_cut_height(chunk->cuts[i], p) < MWI_CUT_WIDTH;
    }
    return within;
}

/* A corner on the surface counts only if the solid is on the chunk's side of it. */
static bool is_solid_corner(const mwi_field *field, mwi_vec3 p, mwi_vec3 outwards) {
    return mwi_field_at(field, p) < 0.3 &&
           mwi_field_at(field, mwi_add_scaled(p, mwi_unit(outwards), -1.5)) < 0.02;
}

size_t mwi_chunk_inner_corners(const mwi_field *field, const mwi_chunk *chunk, mwi_cut cut,
                               mwi_vec3 corners[MWI_MOST_INNER_CORNERS]) {
    size_t count = 0;
    for (const mwi_cut *a = chunk->cuts; a < chunk->cuts + chunk->cut_count; a++) {
        for (const mwi_cut *b = chunk->cuts; b < a && count < MWI_MOST_INNER_CORNERS; b++) {
            const mwi_vec3 line = mwi_cross(a->normal, b->normal);
            const double determinant = mwi_dot(line, cut.normal);
            if (fabs(determinant) < 1e-6) {
                continue;
            }
            mwi_vec3 p = mwi_scale(line, cut.offset);
            p = mwi_add_scaled(p, mwi_cross(b->normal, cut.normal), a->offset);
            p = mwi_add_scaled(p, mwi_cross(cut.normal, a->normal), b->offset);
            p = mwi_scale(p, 1 / determinant);
            if (is_within_cuts(field, chunk, p) &&
                is_solid_corner(field, p, mwi_add(cut.normal, mwi_add(a->normal, b->normal)))) {
                corners[count++] = p;
            }
        }
    }
    return count;
}

/* Keeps what lies behind a cut. */
typedef struct clipper {
    mwi_job *job;
    const mwi_soup *from;
    mwi_soup *to;
    const double *heights; /* of each point; 0 for those in the plane */
    double sign;           /* of the heights that are kept */
    uint32_t *numbers;     /* in `to`, plus 1 */
    mwi_map crossings;     /* of edges, in `to` */
} clipper;

static uint32_t add_point(mwi_soup *soup, mwi_vec3 p) {
    soup->points.items[soup->points.count] = p;
    return (uint32_t)soup->points.count++;
}

static void add_triangle(mwi_soup *soup, uint32_t a, uint32_t b, uint32_t c) {
    memcpy(soup->corners.items + soup->corners.count, (uint32_t[]){a, b, c}, 3 * sizeof a);
    soup->corners.count += 3;
}

static bool make_room(mwi_job *job, mwi_soup *soup) {
    return (soup->points.count + 4 <= soup->points.capacity ||
            MWI_RESERVE(job, &soup->points, 4)) &&
           (soup->corners.count + 6 <= soup->corners.capacity ||
            MWI_RESERVE(job, &soup->corners, 6));
}

static uint32_t crossing_of(clipper *c, uint32_t a, uint32_t b) {
    const uint64_t edge = a < b ? mwi_keyed(a, b) : mwi_keyed(b, a);
    mw_index point = mwi_map_get(&c->crossings, edge);
    if (point == MW_NONE) {
        const mwi_vec3 *points = c->from->points.items;
        point =
            add_point(c->to, mwi_cut_crossing(points[a], points[b], c->heights[a], c->heights[b]));
        mwi_map_set(c->job, &c->crossings, edge, point);
    }
    return point;
}

static void clip_triangle(clipper *c, const uint32_t corners[3]) {
    if (!make_room(c->job, c->to)) {
        return;
    }
    uint32_t kept[4] = {0};
    size_t count = 0;
    for (size_t k = 0; k < 3; k++) {
        const uint32_t a = corners[k];
        const uint32_t b = corners[(k + 1) % 3];
        const mwi_vec3 *points = c->from->points.items;
        if (c->sign * c->heights[a] >= 0) {
            c->numbers[a] = c->numbers[a] != 0 ? c->numbers[a] : add_point(c->to, points[a]) + 1;
            kept[count++] = c->numbers[a] - 1;
        }
        if (c->heights[a] * c->heights[b] < 0) {
            kept[count++] = crossing_of(c, a, b);
        }
    }
    for (size_t k = 2; k < count; k++) {
        add_triangle(c->to, kept[0], kept[k - 1], kept[k]);
    }
}

/* A triangle in the plane goes with the solid that it bounds. Where that is too thin for the field
 * to tell, it is taken to be behind the triangle. */
static bool bounds_front(const mwi_field *field, const mwi_soup *soup, size_t triangle,
                         mwi_cut cut) {
    mwi_vec3 p[3];
    mwi_soup_triangle(soup, triangle, p);
    const mwi_vec3 middle = mwi_scale(mwi_add(p[0], mwi_add(p[1], p[2])), 1.0 / 3);
    const double lean = mwi_field_at(field, mwi_add_scaled(middle, cut.normal, -1.5)) -
                        mwi_field_at(field, mwi_add_scaled(middle, cut.normal, 1.5));
    return fabs(lean) > 0.5 ? lean > 0
                            : mwi_dot(mwi_triangle_cross(p[0], p[1], p[2]), cut.normal) < 0;
}

static void share_triangles(const mwi_field *field, mwi_cut cut, clipper sides[2]) {
    const mwi_soup *soup = sides->from;
    for (size_t i = 0; i < soup->corners.count / 3; i++) {
        const uint32_t *corners = soup->corners.items + 3 * i;
        bool reaches[2] = {false, false};
        for (size_t k = 0; k < 3; k++) {
            reaches[0] |= sides->heights[corners[k]] < 0;
            reaches[1] |= sides->heights[corners[k]] > 0;
        }
        if (!reaches[0] && !reaches[1]) {
            reaches[bounds_front(field, soup, i, cut)] = true;
        }
        for (size_t side = 0; side < 2; side++) {
            if (reaches[side]) {
                clip_triangle(&sides[side], corners);
            }
        }
    }
}

static void close_half(mwi_job *job, const mwi_field *field, const mwi_chunk *chunk, mwi_cut cut,
                       mwi_chunk *half) {
    mwi_vec3 corners[MWI_MOST_INNER_CORNERS];
    const size_t count = mwi_chunk_inner_corners(field, chunk, cut, corners);
    for (size_t i = 0; i < count && make_room(job, &half->soup); i++) {
        const uint32_t point = add_point(&half->soup, corners[i]);
        add_triangle(&half->soup, point, point, point);
    }
    memcpy(half->cuts, chunk->cuts, sizeof half->cuts);
    half->cuts[chunk->cut_count] = cut;
    half->cut_count = chunk->cut_count + 1;
}

bool mwi_chunk_cut(mwi_job *job, const mwi_field *field, const mwi_chunk *chunk, mwi_cut cut,
                   mwi_chunk halves[2]) {
    const size_t count = chunk->soup.points.count;
    double *heights = mwi_alloc(job, count, sizeof *heights);
    uint32_t *numbers = mwi_alloc_zeroed(job, count, 2 * sizeof *numbers);
    if (heights != NULL && numbers != NULL) {
        for (size_t i = 0; i < count; i++) {
            heights[i] = mwi_cut_side(cut, chunk->soup.points.items[i]);
        }
        clipper sides[2] = {{job, &chunk->soup, &halves[0].soup, heights, -1, numbers, {0}},
                            {job, &chunk->soup, &halves[1].soup, heights, 1, numbers + count, {0}}};
        share_triangles(field, cut, sides);
        mwi_map_free(job->ctx, &sides[0].crossings);
        mwi_map_free(job->ctx, &sides[1].crossings);
        close_half(job, field, chunk, cut, &halves[0]);
        close_half(job, field, chunk, mwi_cut_flip(cut), &halves[1]);
    }
    mwi_free(job->ctx, heights);
    mwi_free(job->ctx, numbers);
    return mwi_ok(job);
}
