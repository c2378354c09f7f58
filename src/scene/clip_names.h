/* Naming a clip after its file, where an exporter gives one name to all clips. */
#ifndef MWI_SCENE_CLIP_NAMES_H
#define MWI_SCENE_CLIP_NAMES_H

#include "scene/scene.h"

/* Whether the name, which may be NULL, says nothing of the clip. */
bool mwi_clip_name_is_generic(const char *name);

/* Gives a scene's only clip the stem of `path`, if its own name is generic. */
bool mwi_scene_name_only_clip(mwi_job *job, mw_scene *scene, const char *path);

#endif
