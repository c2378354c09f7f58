/* The key baker. Readers sample what their format animates; this makes glTF's curves of it. */
#ifndef MWI_SCENE_KEYS_H
#define MWI_SCENE_KEYS_H

#include "scene/scene.h"

/* A jump is sampled on both sides, this many seconds apart. */
#define MWI_JUMP_TIME 1e-4

typedef struct mwi_samples {
    mw_property property;
    const double *times; /* rising, from 0 */
    double *values;      /* `width` for each time; these are changed */
    size_t count;
    size_t width;
    const double *rest; /* what holds when there is no curve */
} mwi_samples;

/* Makes a curve without the keys that change nothing. It steps if the samples only ever jump. It
 * has no arrays if they stay at rest. */
bool mwi_keys_bake(mwi_job *job, const mwi_samples *samples, mw_curve *curve);

/* Makes a linear curve of 3D points or unit quaternions, which keeps the first and the last sample
 * and passes all others within `tolerance`, a distance or an angle. With 0, all samples stay. */
bool mwi_keys_reduce(mwi_job *job, const mwi_samples *samples, double tolerance, mw_curve *curve);

/* Takes the curve's arrays over, even on failure, and does nothing if it has none. The channel's
 * `curve` is filled in. */
bool mwi_clip_add(mwi_job *job, mw_scene *scene, mw_clip *clip, mw_channel channel,
                  mw_curve *curve);

/* A channel for whether a node is visible, which the node is then ready for. Its values are 0 or 1.
 */
mw_channel mwi_visibility_channel(mwi_job *job, mw_scene *scene, mw_index node);

/* Gives a curve arrays of doubles, not initialised, for `count` keys of `width` numbers. */
bool mwi_curve_create(mwi_job *job, mw_property property, size_t count, size_t width,
                      mw_curve *curve);

/* A curve that holds one value. */
bool mwi_curve_constant(mwi_job *job, mw_property property, const double *value, size_t width,
                        mw_curve *curve);

/* Makes a clip last so long, by one more key. With no channel, it holds the first node still. */
bool mwi_clip_set_length(mwi_job *job, mw_scene *scene, mw_clip *clip, double length);

#endif
