/* Light as a function of direction, stored on the faces of a cube. */
#ifndef MWI_RENDER_CUBE_MAP_H
#define MWI_RENDER_CUBE_MAP_H

#include "base/job.h"
#include "render/rgba.h"

/* x, y, z and 0. */
typedef mwi_rgba mwi_direction;

static inline mwi_direction mwi_direction_of(mwi_vec3 v) {
    return (mwi_direction){(float)v.x, (float)v.y, (float)v.z, 0};
}

static inline float mwi_direction_dot(mwi_direction a, mwi_direction b) {
    const mwi_direction product = a * b;
    return product[0] + product[1] + product[2];
}

static inline mwi_direction mwi_direction_unit(mwi_direction v) {
    return v * (1 / sqrtf(mwi_direction_dot(v, v)));
}

/* Texels lie on the corners of a face's cells, so neighbouring faces both hold their shared edge,
 * and interpolation has no seams. Face 2k looks along axis k, and face 2k + 1 against it. */
typedef struct mwi_cube_map {
    int side; /* in cells */
    mwi_rgba *texels;
} mwi_cube_map;

/* Where a column or a row lies on its face, from -1 to 1. */
static inline float mwi_cube_coordinate(int index, int side) {
    return (float)(2 * index - side) / (float)side;
}

/* Makes a map from a function of unit directions, which threads call at once. */
typedef mwi_rgba mwi_light_function(const void *data, mwi_direction towards);
bool mwi_cube_map_create(mwi_job *job, int side, mwi_light_function *light, const void *data,
                         mwi_cube_map *map);

/* Makes a map of half the side, by a tent filter. */
bool mwi_cube_map_halve(mwi_job *job, const mwi_cube_map *map, mwi_cube_map *half);

/* Where a direction meets the cube, which is the same for maps of any side. */
typedef struct mwi_cube_place {
    int face;
    float u, v; /* from 0 to 1 */
} mwi_cube_place;

/* The direction may have any length. Zero and NaN give a corner. */
static inline mwi_cube_place mwi_cube_place_of(mwi_direction d) {
    const float x = fabsf(d[0]);
    const float y = fabsf(d[1]);
    const float z = fabsf(d[2]);
    const int axis = x >= y && x >= z ? 0 : y >= z ? 1 : 2;
    const float ring[] = {d[0], d[1], d[2], d[0], d[1]};
    const float scale = 0.5F / fabsf(ring[axis]);
    return (mwi_cube_place){2 * axis + (ring[axis] < 0),
                            mwi_saturate(ring[axis + 1] * scale + 0.5F),
                            mwi_saturate(ring[axis + 2] * scale + 0.5F)};
}

static inline mwi_rgba mwi_cube_map_read(const mwi_cube_map *map, mwi_cube_place place) {
    const float short_of_edge = (float)map->side * 0.999999F;
    const float u = place.u * short_of_edge;
    const float v = place.v * short_of_edge;
    const int column = (int)u;
    const int row = (int)v;
    const int stride = map->side + 1;
    const int first = (place.face * stride + row) * stride + column;
    const mwi_rgba *at = map->texels + first;
    return mwi_rgba_mix(mwi_rgba_mix(at[0], at[1], u - (float)column),
                        mwi_rgba_mix(at[stride], at[stride + 1], u - (float)column),
                        v - (float)row);
}

#endif
