/* Telling vertex caches from blend shapes.
 *
 * Targets are frames if there are many; if they have no names, or one name with different numbers;
 * and if clips play nearly all of them, one or two at a time, each handing over to the next. */
#ifndef MWI_OPTIMIZE_MOTION_CACHE_SURVEY_H
#define MWI_OPTIMIZE_MOTION_CACHE_SURVEY_H

#include "scene/nodes.h"

/* How far a cross-fade's weights may be from a sum of 1: enough for bytes. */
#define MWI_CROSS_FADE_SLACK 0.01

/* A channel that drives the weights of a node. */
typedef struct mwi_cache_driver {
    mw_clip *clip;
    size_t channel;
} mwi_cache_driver;

typedef struct mwi_cache {
    mwi_indices nodes; /* that show the geometry */
    MWI_LIST(mwi_cache_driver) drivers;
    bool pointed_into; /* some clip has a pointer to one weight, or to the geometry's own */
} mwi_cache;

static inline const mw_curve *mwi_driver_curve(const mwi_cache_driver *own) {
    return &own->clip->curves[own->clip->channels[own->channel].curve];
}

/* One for each geometry, cache or not. The caller frees them and their lists. */
mwi_cache *mwi_survey_caches(mwi_job *job, mw_scene *scene);

bool mwi_is_cache(mwi_job *job, const mw_geometry *geometry, const mwi_cache *own);

#endif
