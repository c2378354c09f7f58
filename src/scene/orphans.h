/* Which objects are in use, and removing the orphans: those that an edit has left unused. */
#ifndef MWI_SCENE_ORPHANS_H
#define MWI_SCENE_ORPHANS_H

#include "scene/scene.h"

/* Keeps, in a remap table, each object of the kind that a node, part, material or texture uses. */
void mwi_remap_keep_used(const mw_scene *scene, mw_kind kind, mw_index *remap);

/* Removes the objects of such a kind that nothing uses, and that no clip targets. */
bool mwi_scene_drop_unused(mwi_job *job, mw_scene *scene, mw_kind kind);

/* Whether a material's `json` may hold a texture's number, which no slot tells of. */
bool mwi_material_hides_textures(const mw_material *material);
bool mwi_scene_hides_textures(const mw_scene *scene);

/* Removes the curves that drive nothing, but for one that gives the clip its length. */
bool mwi_clip_prune_curves(mwi_job *job, mw_clip *clip);

/* Also true for an extension whose use cannot be determined. */
bool mwi_scene_uses_extension(const mw_scene *scene, const char *name);

void mwi_scene_undeclare(mw_scene *scene, const char *name);

/* Takes back the declaration of each known extension that nothing uses. */
void mwi_scene_withdraw_extensions(mw_scene *scene);

/* Removes the geometries, skins, cameras, lights, variants, materials, textures, samplers and
 * images that `original` used and `edited` does not. Channels go with the objects, texture slots
 * and morph targets that they drive. A clip that has lost channels loses their curves, and goes
 * with a warning if it is empty.
 *
 * The edit may have added objects at the end of any list. A list that it shortened is left alone.
 * Where an unknown extension may use the orphans they stay, with a warning. */
bool mwi_scene_remove_orphans(mwi_job *job, mw_scene *edited, const mw_scene *original);

#endif
