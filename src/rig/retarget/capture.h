/* Raw motion capture states no up axis and no floor, and is recorded anywhere in a studio. Its clip
 * shows all three. Other formats state their axes, and their clips are placed by their authors. */
#ifndef MWI_RIG_RETARGET_CAPTURE_H
#define MWI_RIG_RETARGET_CAPTURE_H

#include "rig/retarget/retarget.h"

static inline bool mwi_is_capture(const mwi_armature *rig) {
    return rig->scene->source_format == MW_FORMAT_BVH && !rig->is_bound &&
           rig->scene->clips.count > 0;
}

/* From the knees to the shoulders, summed over the clip. */
mwi_vec3 mwi_capture_upright(mwi_job *job, const mwi_armature *rig);

/* Moves the origin to where the clip starts, and if `on_floor`, up to where its ankles stand. */
void mwi_capture_place(mwi_job *job, mwi_armature *rig, bool on_floor);

#endif
