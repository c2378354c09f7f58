/* Choosing objects by name, as the editing steps do. */
#ifndef MWI_SCENE_SELECT_H
#define MWI_SCENE_SELECT_H

#include "scene/scene.h"

/* For each object of a kind, whether a glob of the list matches its name. The list has commas
 * between its globs, unless all of it is one object's name. A glob that matches nothing fails the
 * job, and suggests names. NULL on failure; otherwise the caller frees it. */
bool *mwi_scene_select(mwi_job *job, const mw_scene *scene, mw_kind kind, const char *globs);

/* The number that a text such as "#3" gives, or MW_NONE. It is how a step names an object that has
 * no name of its own, and counts only where the text is no object's name. */
mw_index mwi_read_object_number(const char *text);

/* Fails the job because no object of the kind is called so, and suggests names. */
void mwi_scene_refuse_name(mwi_job *job, const mw_scene *scene, mw_kind kind, const char *name);

#endif
