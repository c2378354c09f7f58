/* Adding clips with a bone map. docs/retargeting.md describes how motion is carried. */
#ifndef MESHWRIGHT_RETARGET_H
#define MESHWRIGHT_RETARGET_H

#include "animation.h"
#include "bone_map.h"

typedef struct mw_add_clips_opts {
    size_t size;
    const mw_bone_map *bone_map; /* pairs that override names and recognition, or NULL */
} mw_add_clips_opts;

MW_API void mw_add_clips_opts_init(mw_add_clips_opts *opts, size_t size);

/* As mw_scene_add_clips. Unless `used` is NULL, it gets the pairs that were used, for the caller to
 * free, or NULL on failure. A failure leaves the scene as it was. */
MW_API mw_status mw_scene_add_clips_with(mw_scene *scene, const mw_scene *other,
                                         const mw_add_clips_opts *opts, mw_bone_map **used,
                                         mw_error *err);

#endif
