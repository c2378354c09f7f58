/* A keyed actor's motion as curves for nodes.
 *
 * Most actors' own nodes can take the keys. One that cannot keeps its transform, and gets helpers
 * above it, which together change nothing until the clip plays:
 *
 *     parent ─ unscale ─ motion ─ offset ─ node
 *
 * `unscale` is there only under a footing that is not plain. `motion` turns about the body's centre
 * and puts the scale back, and `offset` returns to the parent's origin and axes. */
#ifndef MWI_PHYSICS_SCENE_TRACK_H
#define MWI_PHYSICS_SCENE_TRACK_H

#include "physics/scene/simulation.h"

typedef struct mwi_track_curves {
    const char *obstacle; /* why it needs helpers, for a message; or NULL */
    mw_transform first;   /* of the node that takes the keys, at the start */
    mw_curve translation;
    mw_curve rotation;

    /* For `unscale`, where the footing is not steady. */
    mw_curve undo_rotation;
    mw_curve undo_scale;
} mwi_track_curves;

/* For any thread. `curves` starts as all zeros, and is to be cleared either way. */
bool mwi_track_curves_make(mwi_job *job, const mwi_simulation *run, const mwi_actor *actor,
                           mwi_track_curves *curves);
void mwi_track_curves_clear(mwi_track_curves *curves);

#endif
