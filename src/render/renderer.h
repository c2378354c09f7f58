/* The state that all frames of one scene share, and the conversion of a pose to a draw list. */
#ifndef MWI_RENDER_RENDERER_H
#define MWI_RENDER_RENDERER_H

#include "render/bones.h"

typedef struct mwi_renderer {
    const mw_scene *scene;
    const mw_render_opts *opts;
    mwi_indices nodes; /* of the default stage */
    mwi_textures textures;
    mwi_bone_overlay bones;

    /* Each is made when it is first needed. */
    mwi_shader **shaders; /* for each material */
    mw_mesh ***edges;     /* for each geometry, the lines of each part */

    /* For parts without a material, and for the overlays. */
    mwi_shader clay;
    mwi_shader metal;       /* glTF's default material */
    mwi_shader line_shader; /* for lines and points */
    mwi_shader heat;
    mwi_shader edge_shader;
} mwi_renderer;

/* Free it even on failure. */
bool mwi_renderer_create(mwi_job *job, const mw_scene *scene, const mw_render_opts *opts,
                         mwi_renderer *renderer);
void mwi_renderer_free(const mw_context *ctx, mwi_renderer *renderer);

/* Fills an empty draw list. Its images are requested, but not loaded. */
bool mwi_renderer_build_draw_list(mwi_job *job, mwi_renderer *renderer, const mw_pose *pose,
                                  mwi_draw_list *draw_list);

#endif
