/* The overlay that draws each joint as an octahedron from its head to its tail. */
#ifndef MWI_RENDER_BONES_H
#define MWI_RENDER_BONES_H

#include "render/draw_list.h"

/* It starts as all zeros. */
typedef struct mwi_bone_overlay {
    mwi_vec3 *tails; /* for each node, in its own frame; zero if it is no joint */
    mw_mesh *solid;
    mw_mesh *wires;
    mwi_shader shader;
    mwi_shader chosen_shader;
    mwi_shader wire_shader;
} mwi_bone_overlay;

/* Free it even on failure. */
bool mwi_bone_overlay_create(mwi_job *job, const mw_scene *scene, mwi_bone_overlay *overlay);
void mwi_bone_overlay_free(const mw_context *ctx, mwi_bone_overlay *overlay);

/* Adds the joints among `nodes`. `chosen` stands out, and may be MW_NONE. */
bool mwi_bone_overlay_draw(mwi_job *job, const mwi_bone_overlay *overlay, const mw_pose *pose,
                           const mwi_indices *nodes, mw_index chosen, mwi_draw_list *draw_list);

#endif
