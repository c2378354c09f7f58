/* How far each mesh's vertices may move, where that is less than the scene's tolerance: its small
 * pieces must keep their shape, and surfaces that lie close together must stay apart. */
#ifndef MWI_OPTIMIZE_LIMITS_H
#define MWI_OPTIMIZE_LIMITS_H

#include "math/vec3.h"
#include "scene/scene.h"

/* Shares of a limit. The grid, with instances and morphs, takes what the others leave. */
#define MWI_LIMIT_TRANSFORM_SHARE 0.05 /* for the digits of nodes */
#define MWI_LIMIT_WEIGHT_SHARE 0.25    /* at most, for skin weights in the stored pose */
#define MWI_LIMIT_MORPH_SHARE 0.2      /* on top, for the rounded morphs that a clip plays */

/* The least over all of a geometry's placements. HUGE_VAL where nothing limits it. */
typedef struct mwi_limit {
    double local; /* in its own units */
    double world; /* in metres */
} mwi_limit;

static inline mwi_limit mwi_limit_none(void) {
    return (mwi_limit){HUGE_VAL, HUGE_VAL};
}

static inline mwi_limit mwi_limit_least(mwi_limit a, mwi_limit b) {
    return (mwi_limit){mwi_lesser(a.local, b.local), mwi_lesser(a.world, b.world)};
}

typedef struct mwi_limits {
    mwi_limit *geometries; /* for the stored pose */
    double *nodes;         /* in metres: the error allowed in clips, for what each node carries */
} mwi_limits;

/* `tolerance` is the scene's, in metres. The scene is not changed. Free the limits even on failure.
 */
bool mwi_limits_find(mwi_job *job, mw_scene *scene, double tolerance, mwi_limits *limits);
void mwi_limits_free(const mw_context *ctx, mwi_limits *limits);

#endif
