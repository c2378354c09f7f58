/* The scene's images as mipmaps, decoded when a draw first needs them, and filtered reads of them.
 * */
#ifndef MWI_RENDER_TEXTURES_H
#define MWI_RENDER_TEXTURES_H

#include "base/map.h"
#include "image/resize.h"
#include "render/rgba.h"
#include "scene/scene.h"

enum {
    MWI_MIPMAP_LEVELS = 15 /* from MWI_LONGEST_IMAGE_SIDE down to 1 */
};

typedef struct mwi_mipmap {
    mwi_pixels levels[MWI_MIPMAP_LEVELS];
    size_t level_count;          /* 0 when there is no image */
    float values[UINT8_MAX + 1]; /* the linear value of each 8-bit channel value */
} mwi_mipmap;

typedef enum mwi_wrap {
    MWI_WRAP_REPEAT,
    MWI_WRAP_CLAMP,
    MWI_WRAP_MIRROR
} mwi_wrap;

typedef struct mwi_filter {
    mwi_wrap wraps[2];
    bool nearest; /* magnifies without interpolation */
} mwi_filter;

/* A UV and its screen-space derivatives. */
typedef struct mwi_footprint {
    double at[2];
    double across[2];
    double down[2];
} mwi_footprint;

mwi_rgba mwi_mipmap_read(const mwi_mipmap *mipmap, const mwi_filter *filter,
                         const mwi_footprint *footprint);

typedef struct mwi_texture_entry {
    mw_index image;
    mwi_pixel_meaning meaning;
    mwi_mipmap *mipmap;
} mwi_texture_entry;

/* It starts as all zeros, but for the scene. */
typedef struct mwi_textures {
    const mw_scene *scene;
    MWI_LIST(mwi_texture_entry) entries;
    mwi_map by_use;
    size_t loaded; /* how many of the entries */
} mwi_textures;

/* Returns a mipmap that the next mwi_textures_load fills, or leaves empty with a warning. NULL if
 * the job fails. */
const mwi_mipmap *mwi_textures_request(mwi_job *job, mwi_textures *textures, mw_index image,
                                       mwi_pixel_meaning meaning);
bool mwi_textures_load(mwi_job *job, mwi_textures *textures);
void mwi_textures_free(const mw_context *ctx, mwi_textures *textures);

#endif
