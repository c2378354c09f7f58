/* The times at which to sample clips, in order to find their extremes. */
#ifndef MWI_SCENE_CLIP_TIMES_H
#define MWI_SCENE_CLIP_TIMES_H

#include "scene/scene.h"

typedef struct mwi_clip_time {
    mw_index clip;
    double time;
} mwi_clip_time;

typedef MWI_LIST(mwi_clip_time) mwi_clip_times;

/* The times of the keys of each clip and some between them, in order. A clip that has more than
 * `most` has that many, evenly spread. */
bool mwi_clip_times_list(mwi_job *job, const mw_scene *scene, size_t most,
                         mwi_clip_times *clip_times);

#endif
