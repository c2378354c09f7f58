/* The scene's images, decoded once something that is drawn needs them. */
#ifndef MWI_RENDER_TEXTURES_H
#define MWI_RENDER_TEXTURES_H

#include "base/map.h"
#include "render/mipmap.h"
#include "scene/scene.h"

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

/* A mipmap that the next load will fill, unless it warns that it cannot. NULL if the job fails. */
const mwi_mipmap *mwi_textures_request(mwi_job *job, mwi_textures *textures, mw_index image,
                                       mwi_pixel_meaning meaning);
bool mwi_textures_load(mwi_job *job, mwi_textures *textures);
void mwi_textures_free(const mw_context *ctx, mwi_textures *textures);

#endif
