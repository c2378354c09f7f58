/* Adaptive sampling of the channels of one node or morph: at their keys, and between them wherever
 * lerp or slerp would exceed the tolerance. */
#ifndef MWI_FORMATS_COLLADA_SAMPLING_H
#define MWI_FORMATS_COLLADA_SAMPLING_H

#include "formats/collada/importer.h"

/* Where the parts of a node's sample begin. A morph's sample is its weights. */
enum {
    MWI_DAE_AT_TRANSLATION = 0,
    MWI_DAE_AT_ROTATION = 3,
    MWI_DAE_AT_SCALE = 7,
    MWI_DAE_AT_INNER_ROTATION = 10, /* the inner node's, when there is shear */
    MWI_DAE_AT_VISIBLE = 14,
    MWI_DAE_NODE_WIDTH = 15
};

typedef struct mwi_dae_sampling {
    /* Inputs. The channels share one target, and are sorted by their first key's time. */
    mwi_job *job;
    const mwi_dae_frame *frame;
    const mwi_dae_channel *channels;
    size_t channel_count;
    double start;
    double end;

    size_t width;
    MWI_LIST(double) times;
    MWI_LIST(double) samples;
    double shear; /* the largest shear lost at any key */
} mwi_dae_sampling;

/* With `refine` off, only at the keys. Free it even on failure. */
bool mwi_dae_sample(mwi_dae_sampling *sampling, bool refine);
void mwi_dae_sampling_free(mwi_dae_sampling *sampling);

/* Computes the sample for these values. Returns the shear that it cannot represent. */
double mwi_dae_pose(const mwi_dae_frame *frame, const mwi_dae_animatable *animatable,
                    const double *values, double *sample);

#endif
