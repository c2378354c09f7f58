/* The light from all around, prefiltered for each roughness. */
#ifndef MWI_RENDER_ENVIRONMENT_H
#define MWI_RENDER_ENVIRONMENT_H

#include "render/cube_map.h"

#include <meshwright/render.h>

enum {
    MWI_ENVIRONMENT_LEVELS = 6,
    MWI_SMALLEST_ENVIRONMENT_SIDE = 8,
    MWI_LARGEST_ENVIRONMENT_SIDE = 512
};

/* Of the last level's number, the share for a roughness r is r (2 - r), as in Filament and
 * three.js. The last level's lobe is the cosine, so it is also the irradiance over pi. Every
 * texel's alpha is 1, so that of a weighted sum is the total weight. */
struct mw_environment {
    mw_context *ctx;
    mwi_cube_map levels[MWI_ENVIRONMENT_LEVELS];
};

/* `side` is of the sharpest level: a power of two from the smallest to the largest. */
mw_environment *mwi_environment_create(mwi_job *job, int side, mwi_light_function *light,
                                       const void *data);

/* The built-in environment, in the camera's frame. */
mw_environment *mwi_studio_create(mwi_job *job, int side);

/* The roughness is from 0 to 1. */
static inline mwi_rgba mwi_environment_read(const mw_environment *environment,
                                            mwi_direction towards, float roughness) {
    const mwi_cube_place place = mwi_cube_place_of(towards);
    const float level = (MWI_ENVIRONMENT_LEVELS - 1) * roughness * (2 - roughness);
    const int sharper = (int)level;
    const mwi_cube_map *map = &environment->levels[sharper];
    const mwi_rgba light = mwi_cube_map_read(map, place);
    return sharper == MWI_ENVIRONMENT_LEVELS - 1
               ? light
               : mwi_rgba_mix(light, mwi_cube_map_read(map + 1, place), level - (float)sharper);
}

/* The microfacet normal about +Z that is sample `index` of `count` from GGX's distribution. They
 * lie on a Fibonacci spiral, from the lobe's middle outwards. */
mwi_direction mwi_ggx_sample(float alpha, int index, int count);

#endif
