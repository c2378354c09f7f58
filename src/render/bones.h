/* The overlay that shows each joint as a pointed solid, from its head to its tail. */
#ifndef MWI_RENDER_BONES_H
#define MWI_RENDER_BONES_H

#include "render/drawing.h"

/* It starts as all zeros. */
typedef struct mwi_bone_overlay {
    mwi_vec3 *tails; /* for each node, in its own frame; zero if it is no joint */
    mw_mesh *solid;
    mw_mesh *wires;
    mwi_paint paint;
    mwi_paint chosen_paint;
    mwi_paint wire_paint;
} mwi_bone_overlay;

/* Free it even on failure. */
bool mwi_bone_overlay_create(mwi_job *job, const mw_scene *scene, mwi_bone_overlay *overlay);
void mwi_bone_overlay_free(const mw_context *ctx, mwi_bone_overlay *overlay);

/* Adds the joints among `nodes`. `chosen` stands out, and may be MW_NONE. */
bool mwi_bone_overlay_draw(mwi_job *job, const mwi_bone_overlay *overlay, const mw_pose *pose,
                           const mwi_indices *nodes, mw_index chosen, mwi_drawing *drawing);

#endif
