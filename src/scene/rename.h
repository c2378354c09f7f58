#ifndef MWI_SCENE_RENAME_H
#define MWI_SCENE_RENAME_H

#include "scene/scene.h"

/* The first object of this name, or else the one of this number. The error suggests names. */
mw_index mwi_scene_select_one(mwi_job *job, const mw_scene *scene, mw_kind kind, const char *name);

/* A copy in the arena of a name for `object`, which may be MW_NONE. It fails the job if the name is
 * empty, or is taken by another object. */
const char *mwi_scene_claim_name(mwi_job *job, mw_scene *scene, mw_kind kind, mw_index object,
                                 const char *name);

bool mwi_scene_has_morph(const mw_scene *scene, const char *name);

#endif
