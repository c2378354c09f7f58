/* Estimating each codec's download from samples, so that `auto` need encode only the winner. */
#ifndef MWI_OPTIMIZE_ESTIMATE_H
#define MWI_OPTIMIZE_ESTIMATE_H

#include "optimize/steps.h"

typedef enum mwi_draco_effort {
    MWI_DRACO_UNDECIDED,
    MWI_DRACO_THOROUGH,
    MWI_DRACO_QUICK /* as in mwi_draco_pack */
} mwi_draco_effort;

typedef struct mwi_shortlist {
    /* The codecs that may give the smallest download, as a bit for each mw_compression. There is
     * one, unless the estimates are too close to tell. */
    unsigned codecs;

    /* For each codec, a low estimate of its download without images. */
    double least[MW_COMPRESS_MESHOPT_KHR + 1];
    mwi_draco_effort draco_effort;
} mwi_shortlist;

/* In these, `goal` is as for mwi_optimize_geometry, with any compression. */
mwi_shortlist mwi_shortlist_codecs(mwi_job *job, const mw_scene *scene,
                                   const mwi_geometry_goal *goal, bool decoder_cached);

/* The effort that a shortlist has, if it did not rule Draco out before deciding. */
mwi_draco_effort mwi_choose_draco_effort(mwi_job *job, const mw_scene *scene,
                                         const mwi_geometry_goal *goal);

#endif
