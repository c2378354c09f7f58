/* Fitting shapes to the meshes of actors. */
#ifndef MWI_PHYSICS_SCENE_FITTING_H
#define MWI_PHYSICS_SCENE_FITTING_H

#include "base/map.h"
#include "physics/scene/simulation.h"

typedef struct mwi_fitter {
    mwi_simulation *run;
    mwi_map fitted; /* from a geometry, a scale and a kind of shape to an actor that has them */
} mwi_fitter;

/* Fills in the shape and bounds of what is to be the next actor. False if there is nothing to fit,
 * which gets a warning, or if the job has failed. */
bool mwi_fit_shape(mwi_fitter *fitter, mwi_actor *actor, mw_shape_kind kind);

/* Whether the origin is so far from the bounds that turning about it, in floats, would show. */
bool mwi_has_far_pivot(const mw_bounds *bounds);

#endif
