/* Taking objects out of a scene's lists, with all that refers to the rest renumbered. */
#ifndef MWI_SCENE_REMOVE_H
#define MWI_SCENE_REMOVE_H

#include "scene/scene.h"

/* An identity remap table for the objects of a kind. An entry is the object's own index to keep it,
 * MW_NONE to remove it, or the index of an earlier, kept object that replaces it. */
mw_index *mwi_remap_identity(mwi_job *job, const mw_scene *scene, mw_kind kind);

/* A remap table that removes the objects that are marked. */
mw_index *mwi_remap_without(mwi_job *job, const mw_scene *scene, mw_kind kind, const bool *marked);

/* A remap table that keeps only the objects that a clip targets through KHR_animation_pointer. */
mw_index *mwi_remap_of_pointer_targets(mwi_job *job, const mw_scene *scene, mw_kind kind);

/* Applies a remap table and frees it; NULL is a failure. A removed node must not be a joint, nor
 * have a kept child. Channels are removed with their targets, slots with their textures, and
 * mappings with their materials or variants. Warns if an unknown extension may hold the old
 * indices. */
bool mwi_scene_remove(mwi_job *job, mw_scene *scene, mw_kind kind, mw_index *remap);

/* scene.c: removes every object, and keeps where the scene came from. */
void mwi_scene_clear(mw_scene *scene);

/* Removes the curves that no channel uses, but for `spared`, which may be MW_NONE. */
bool mwi_clip_remove_idle_curves(mwi_job *job, mw_clip *clip, mw_index spared);

void mwi_scene_warn_of_renumbering(mwi_job *job, const mw_scene *scene, mw_kind kind);

/* Whether the source had an unknown extension, which may refer to anything by its number. */
static inline bool mwi_scene_has_unknown_extension(const mw_scene *scene) {
    return scene->layout != NULL && scene->layout->has_unknown_extension;
}

#endif
