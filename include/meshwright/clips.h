/* Editing clips, and renaming objects. `globs` is a list with commas, and one that matches no clip
 * is an error. A call that fails leaves the scene as it was. docs/editing.md has the details. */
#ifndef MESHWRIGHT_CLIPS_H
#define MESHWRIGHT_CLIPS_H

#include "scene.h"

/* The clips that stay keep their order. */
MW_API mw_status mw_scene_keep_clips(mw_scene *scene, const char *globs, mw_error *err);
MW_API mw_status mw_scene_remove_clips(mw_scene *scene, const char *globs, mw_error *err);

/* Makes the clip `name` from these seconds of `clip`. It starts at 0, and stops with `clip` if `to`
 * is later. It replaces `clip` if that has the same name, and otherwise comes last. */
MW_API mw_status mw_scene_cut_clip(mw_scene *scene, mw_index clip, double from, double to,
                                   const char *name, mw_error *err);

/* Takes out the root's mean velocity along the world's X and Z, so that it ends where it began.
 * Vertical motion, sway and turning stay. `changed` may be NULL. */
MW_API mw_status mw_scene_remove_root_motion(mw_scene *scene, const char *globs, bool *changed,
                                             mw_error *err);

/* Renames every object of the kind that is called `old_name`, or failing that, the one of that
 * number. Unlike mw_scene_set_name, it refuses a name that another object of the kind has. */
MW_API mw_status mw_scene_rename(mw_scene *scene, mw_kind kind, const char *old_name,
                                 const char *new_name, mw_error *err);

/* Renames a morph target in every geometry that has it. None of those may have the new name. */
MW_API mw_status mw_scene_rename_morph(mw_scene *scene, const char *old_name, const char *new_name,
                                       mw_error *err);

#endif
