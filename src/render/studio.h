/* What the pictures of one scene share, and how a pose of it becomes a drawing. */
#ifndef MWI_RENDER_STUDIO_H
#define MWI_RENDER_STUDIO_H

#include "render/bones.h"

typedef struct mwi_studio {
    const mw_scene *scene;
    const mw_render_opts *opts;
    mwi_indices nodes; /* of the default stage */
    mwi_textures textures;
    mwi_bone_overlay bones;

    /* Each is made when it is first needed. */
    mwi_paint **paints; /* for each material */
    mw_mesh ***edges;   /* for each geometry, the lines of each part */

    /* For what has no material, or is not shown in it. */
    mwi_paint clay;
    mwi_paint metal; /* glTF's default material */
    mwi_paint ink;   /* for lines and points */
    mwi_paint heat;
    mwi_paint edge_ink;
} mwi_studio;

/* Free it even on failure. */
bool mwi_studio_create(mwi_job *job, const mw_scene *scene, const mw_render_opts *opts,
                       mwi_studio *studio);
void mwi_studio_free(const mw_context *ctx, mwi_studio *studio);

/* These return NULL once the job has failed. */
const mwi_paint *mwi_studio_paint(mwi_job *job, mwi_studio *studio, const mw_node *node,
                                  const mw_part *part);
mw_mesh *const *mwi_studio_edges(mwi_job *job, mwi_studio *studio, mw_index geometry);

/* gather.c: fills an empty drawing, whose images are requested but not loaded. */
bool mwi_studio_gather(mwi_job *job, mwi_studio *studio, const mw_pose *pose, mwi_drawing *drawing);

#endif
