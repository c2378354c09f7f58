/* Taking objects out of a scene's lists, with all that refers to the rest renumbered. */
#ifndef MWI_SCENE_REMOVE_H
#define MWI_SCENE_REMOVE_H

#include "scene/scene.h"

/* A *fate* for each object of a kind, all of them "stays". An object's fate is its own index if it
 * stays, MW_NONE if it goes, or the index of an earlier one that stays and takes its place. */
mw_index *mwi_fates_create(mwi_job *job, const mw_scene *scene, mw_kind kind);

/* Fates by which only the objects stay that a clip points at by KHR_animation_pointer. */
mw_index *mwi_fates_of_pointed(mwi_job *job, const mw_scene *scene, mw_kind kind);

/* Carries the fates out and frees them; NULL is a failure. It is not for stages, clips or variants.
 * A node that goes must not be a joint, nor have a child that stays. Channels go with what they
 * drive, and slots with their texture. Warns if an unknown extension may hold the old numbers. */
bool mwi_scene_remove(mwi_job *job, mw_scene *scene, mw_kind kind, mw_index *fates);

/* Removes the curves that no channel uses, but for `spared`, which may be MW_NONE. */
bool mwi_clip_remove_idle_curves(mwi_job *job, mw_clip *clip, mw_index spared);

void mwi_scene_warn_of_renumbering(mwi_job *job, const mw_scene *scene, mw_kind kind);

/* Whether the source had an unknown extension, which may refer to anything by its number. */
static inline bool mwi_scene_is_pinned(const mw_scene *scene) {
    return scene->layout != NULL && scene->layout->pinned;
}

#endif
