/* Making a scene one that glTF can hold. These work on the writer's own copy of the scene.
 * What needs only one array at a time is in roles.h. */
#ifndef MWI_FORMATS_GLTF_CONFORM_H
#define MWI_FORMATS_GLTF_CONFORM_H

#include "formats/gltf/vocabulary.h"
#include "scene/nodes.h"
#include "scene/remove.h"

bool mwi_gltf_conform(mwi_job *job, mw_scene *scene);

/* Its steps, in their order. */
bool mwi_gltf_conform_geometries(mwi_job *job, mw_scene *scene);
bool mwi_gltf_conform_textures(mwi_job *job, mw_scene *scene);
bool mwi_gltf_conform_skins(mwi_job *job, mw_scene *scene);
bool mwi_gltf_recentre(mwi_job *job, mw_scene *scene);
bool mwi_gltf_anchor(mwi_job *job, mw_scene *scene);
bool mwi_gltf_conform_clips(mwi_job *job, mw_scene *scene);
bool mwi_gltf_conform_matrices(mwi_job *job, mw_scene *scene);

/* A mesh of the part's own, to change, or NULL. */
mw_mesh *mwi_gltf_edit_part(mwi_job *job, mw_part *part);

/* Adds a child that shows `geometry` with the node's morph weights and their animation. */
mw_index mwi_gltf_add_carrier(mwi_job *job, mw_scene *scene, mw_index node, mw_index geometry);

/* A geometry's positions have changed: each old one is `offset` plus `scale` times the new. */
typedef struct mwi_reframing {
    mwi_vec3 offset;
    double scale;
    bool needed;
} mwi_reframing;

/* Puts each geometry's frame in the nodes or the skins that show it; those of one skin must agree.
 * A node that has another use, or with `spare_named` a name or extras, hands its geometry to a
 * carrier. */
bool mwi_gltf_reframe(mwi_job *job, mw_scene *scene, const mwi_reframing *frames, bool spare_named);

#endif
