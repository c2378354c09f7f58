#include "render/cube_map.h"

#include "base/memory.h"
#include "base/threads.h"

enum {
    ROW_GRAIN = 16
};

static inline mwi_direction point_on_face(int face, float u, float v) {
    const float out = face % 2 == 0 ? 1 : -1;
    switch (face / 2) {
    case 0:
        return (mwi_direction){out, u, v, 0};
    case 1:
        return (mwi_direction){v, out, u, 0};
    default:
        return (mwi_direction){u, v, out, 0};
    }
}

static bool allocate(mwi_job *job, int side, mwi_cube_map *map) {
    *map = (mwi_cube_map){
        side, mwi_alloc(job, 6 * ((size_t)side + 1) * ((size_t)side + 1), sizeof(mwi_rgba))};
    return map->texels != NULL;
}

typedef struct fill_work {
    const mwi_cube_map *map;
    mwi_light_function *light;
    const void *data;
} fill_work;

static void fill_rows(void *data, size_t begin, size_t end) {
    const fill_work *work = data;
    const int side = work->map->side;
    mwi_rgba *texel = work->map->texels + begin * ((size_t)side + 1);
    for (int row = (int)begin; row < (int)end; row++) {
        const int face = row / (side + 1);
        const float v = mwi_cube_coordinate(row % (side + 1), side);
        for (int column = 0; column <= side; column++) {
            const mwi_direction point = point_on_face(face, mwi_cube_coordinate(column, side), v);
            *texel++ = work->light(work->data, mwi_direction_unit(point));
        }
    }
}

bool mwi_cube_map_create(mwi_job *job, int side, mwi_light_function *light, const void *data,
                         mwi_cube_map *map) {
    if (!allocate(job, side, map)) {
        return false;
    }
    fill_work work = {map, light, data};
    mwi_parallel_for(job->ctx, 6 * ((size_t)side + 1), ROW_GRAIN, fill_rows, &work);
    return true;
}

/* A texel past the face's edge is read from the neighbouring face. */
static inline mwi_rgba texel_at(const mwi_cube_map *map, int face, int column, int row) {
    const int side = map->side;
    if (column >= 0 && column <= side && row >= 0 && row <= side) {
        return map->texels[(face * (side + 1) + row) * (side + 1) + column];
    }
    const mwi_direction point =
        point_on_face(face, mwi_cube_coordinate(column, side), mwi_cube_coordinate(row, side));
    return mwi_cube_map_read(map, mwi_cube_place_of(point));
}

static inline mwi_rgba tent_along_row(const mwi_cube_map *map, int face, int column, int row) {
    return texel_at(map, face, column - 1, row) + 2 * texel_at(map, face, column, row) +
           texel_at(map, face, column + 1, row);
}

bool mwi_cube_map_halve(mwi_job *job, const mwi_cube_map *map, mwi_cube_map *half) {
    if (!allocate(job, map->side / 2, half)) {
        return false;
    }
    mwi_rgba *texel = half->texels;
    for (int face = 0; face < 6; face++) {
        for (int row = 0; row <= map->side; row += 2) {
            for (int column = 0; column <= map->side; column += 2) {
                *texel++ = (tent_along_row(map, face, column, row - 1) +
                            2 * tent_along_row(map, face, column, row) +
                            tent_along_row(map, face, column, row + 1)) /
                           16;
            }
        }
    }
    return true;
}
