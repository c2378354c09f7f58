#ifndef MWI_SCENE_SAMPLE_TIMES_H
#define MWI_SCENE_SAMPLE_TIMES_H

#include "scene/scene.h"

typedef MWI_LIST(double) mwi_times;

/* Rising times from 0 at which to sample a clip: its keys, both sides of its jumps, and about
 * `rate` a second between them. */
bool mwi_clip_sample_times(mwi_job *job, const mw_clip *clip, double rate, mwi_times *samples);

#endif
