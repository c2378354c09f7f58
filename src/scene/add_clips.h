/* Adding another scene's clips to this one. "Theirs" is the scene that has the clips, and "ours"
 * the one that receives them. */
#ifndef MWI_SCENE_ADD_CLIPS_H
#define MWI_SCENE_ADD_CLIPS_H

#include "scene/matching.h"
#include "scene/pose.h"

/* What becomes of the keys of a node's transform. */
typedef enum mwi_key_route {
    MWI_KEYS_COPIED, /* to the matching node, if there is one */
    MWI_KEYS_RETARGETED,
    MWI_KEYS_DROPPED
} mwi_key_route;

typedef struct mwi_retargeter {
    const mwi_key_route *routes; /* for each of their nodes */
    void (*add_channels)(void *data, const mw_clip *source, mw_clip *clip);
    void *data;
} mwi_retargeter;

/* With no retargeter, all keys are copied. */
void mwi_add_clips(mwi_job *job, mw_scene *ours, const mw_scene *theirs,
                   const mwi_matching *matching, const mwi_retargeter *retargeter);

/* The stored pose as it was before the scene was centred, grounded or sized. That scale is no
 * change of unit: added clips must follow it as the scene's own do. */
mw_pose *mwi_pose_create_unplaced(mwi_job *job, const mw_scene *scene);

/* The factor for copied translations, from the ratio of the two parents' scales. One near 1 is a
 * difference of pose, not of unit. */
static inline double mwi_change_of_unit(double ratio) {
    return ratio > 0.5 && ratio < 2 ? 1 : ratio;
}

#endif
