#ifndef MWI_PHYSICS_DECOMPOSE_COLLIDERS_H
#define MWI_PHYSICS_DECOMPOSE_COLLIDERS_H

#include <meshwright/simulate.h>

typedef struct mwi_colliders_result {
    size_t meshes; /* that were decomposed */
    size_t pieces;
    double error; /* the largest distance from a mesh, as a share of its diagonal */
} mwi_colliders_result;

/* mw_scene_add_colliders, with what it did. */
mw_status mwi_scene_add_colliders(mw_scene *scene, const mw_colliders_opts *opts,
                                  mwi_colliders_result *result, mw_error *err);

#endif
