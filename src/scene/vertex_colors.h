/* Turning the tint of vertex colours off and on without losing them. glTF multiplies by COLOR_0
 * alone, and allows no gap before COLOR_1, so colours that do not tint follow a white COLOR_0. */
#ifndef MWI_SCENE_VERTEX_COLORS_H
#define MWI_SCENE_VERTEX_COLORS_H

#include "base/map.h"
#include "scene/scene.h"

/* Meshes with the same vertex count share one white array, so that meshes that shared all their
 * vertex arrays still do. It starts as all zeros. */
typedef struct mwi_white_arrays {
    mwi_streams streams;
    mwi_map by_count;
} mwi_white_arrays;

void mwi_white_arrays_free(const mw_context *ctx, mwi_white_arrays *whites);

/* Whether the mesh has a COLOR_0 that is not white, or that a morph target changes. */
bool mwi_mesh_is_tinted(const mw_mesh *mesh);

/* Moves the colour sets up, after a white one. */
void mwi_part_hide_colors(mwi_job *job, mw_part *part, mwi_white_arrays *whites);

/* Removes a white COLOR_0 that other sets follow. */
void mwi_part_show_colors(mwi_job *job, mw_part *part);

#endif
