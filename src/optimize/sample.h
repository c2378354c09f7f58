/* Samples of a scene's meshes and keys, which compress about as well as the whole. */
#ifndef MWI_OPTIMIZE_SAMPLE_H
#define MWI_OPTIMIZE_SAMPLE_H

#include "scene/scene.h"

typedef struct mwi_scene_sample {
    mw_scene *scene; /* NULL on failure; the caller frees it */
    double weight;   /* how many times as much data the whole has; exactly 1 if it is all here */
    bool cut;        /* it has pieces of meshes, whose borders cost extra */
    bool cloud;      /* it is nearly all points, which compress alike in a patch and in the whole */
} mwi_scene_sample;

/* A copy with no clips, in which small geometries are whole or have no parts, and large ones are
 * cut down to a few patches. */
mwi_scene_sample mwi_sample_geometry(mwi_job *job, const mw_scene *scene);

/* A copy in which instances, and the times and values that are left out, are NULL. It is only fit
 * to be planned as a glTF buffer. */
mwi_scene_sample mwi_sample_keys(mwi_job *job, const mw_scene *scene);

#endif
