/* The distance to the solid that triangles stand for, on a grid. Lengths are in its cells, and its
 * samples lie at whole coordinates. */
#ifndef MWI_PHYSICS_DECOMPOSE_FIELD_H
#define MWI_PHYSICS_DECOMPOSE_FIELD_H

#include "base/memory.h"
#include "math/vec3.h"

typedef struct mwi_soup {
    MWI_LIST(mwi_vec3) points;
    MWI_LIST(uint32_t) corners; /* three points for each triangle */
} mwi_soup;

static inline void mwi_soup_triangle(const mwi_soup *soup, size_t triangle, mwi_vec3 corners[3]) {
    for (size_t k = 0; k < 3; k++) {
        corners[k] = soup->points.items[soup->corners.items[3 * triangle + k]];
    }
}

static inline void mwi_soup_free(const mw_context *ctx, mwi_soup *soup) {
    mwi_free(ctx, soup->points.items);
    mwi_free(ctx, soup->corners.items);
    *soup = (mwi_soup){0};
}

enum {
    MWI_FIELD_MARGIN = 4 /* empty cells on every side of the triangles */
};

typedef struct mwi_field {
    size_t size[3];
    size_t stride[3];
    size_t count;
    float *distances; /* 0 within the solid */
} mwi_field;

/* `size` is that of the grid. Free `distances` even on failure. */
bool mwi_field_create(mwi_job *job, const mwi_soup *soup, const size_t size[3], mwi_field *field);

/* Trilinear. The point is within the grid. On the surface it gives up to half a cell. */
static inline double mwi_field_at(const mwi_field *field, mwi_vec3 p) {
    const int x = (int)p.x;
    const int y = (int)p.y;
    const int z = (int)p.z;
    const float *at =
        field->distances + x + (size_t)y * field->stride[1] + (size_t)z * field->stride[2];
    const float within[3] = {(float)(p.x - x), (float)(p.y - y), (float)(p.z - z)};
    float planes[2];
    for (size_t k = 0; k < 2; k++) {
        const float *row = at + k * field->stride[2];
        const float *next = row + field->stride[1];
        const float first = row[0] + within[0] * (row[1] - row[0]);
        const float second = next[0] + within[0] * (next[1] - next[0]);
        planes[k] = first + within[1] * (second - first);
    }
    return (double)(planes[0] + within[2] * (planes[1] - planes[0]));
}

/* Visits points all over a triangle, in rows along its longest edge, and at most `spacing` apart.
 * Each stands for `area` of it. */
typedef void mwi_sample_visitor(void *data, mwi_vec3 point, double area);

static inline void mwi_sample_triangle(const mwi_vec3 corners[3], double spacing,
                                       mwi_sample_visitor *visit, void *data) {
    size_t apex = 0;
    double longest = 0;
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 edge = mwi_sub(corners[(k + 1) % 3], corners[(k + 2) % 3]);
        apex = mwi_dot(edge, edge) > longest ? k : apex;
        longest = mwi_greater(mwi_dot(edge, edge), longest);
    }
    const double base = sqrt(longest);
    const double area = mwi_length(mwi_triangle_cross(corners[0], corners[1], corners[2])) / 2;
    const int rows = base > 0 ? (int)(2 * area / base / spacing) + 1 : 1;
    const mwi_vec3 side = mwi_sub(corners[(apex + 1) % 3], corners[apex]);
    const mwi_vec3 along = mwi_sub(corners[(apex + 2) % 3], corners[(apex + 1) % 3]);
    for (int row = 0; row < rows; row++) {
        const double share = (row + 0.5) / rows;
        const double reach = (row + 1.0) / rows; /* the last is the edge, to a sliver's very ends */
        const int count = (int)(reach * base / spacing) + 1;
        const mwi_vec3 start = mwi_add_scaled(corners[apex], side, reach);
        const mwi_vec3 step = mwi_scale(along, reach / count);
        const double each = 2 * share * area / (rows * count);
        for (int i = 0; i < count; i++) {
            visit(data, mwi_add_scaled(start, step, i + 0.5), each);
        }
    }
}

#endif
