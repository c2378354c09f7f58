/* Helpers for the calls that build a scene. Each call checks and allocates first and changes the
 * scene last, so a failure leaves the scene unchanged without a copy. */
#ifndef MWI_SCENE_BUILD_BUILD_H
#define MWI_SCENE_BUILD_BUILD_H

#include "base/checks.h"
#include "scene/nodes.h"

/* The record, or NULL once the job has failed, as it does when there is no such object. */
mw_node *mwi_build_node(mwi_job *job, mw_scene *scene, mw_index node);
mw_geometry *mwi_build_geometry(mwi_job *job, mw_scene *scene, mw_index geometry);

/* Fails the job unless `index` is MW_NONE or in the list. */
bool mwi_build_check_link(mwi_job *job, const mw_scene *scene, mw_kind kind, mw_index index);

/* A copy in the arena. Text that is not UTF-8 fails the job. */
const char *mwi_build_name(mwi_job *job, mw_scene *scene, const char *name);

/* Adds a record to one of the scene's lists unless the job has failed, and gives its index or
 * MW_NONE. */
#define MWI_BUILD_ADD(job, list, record)                                                           \
    (mwi_build_check_room((job), (list)->count) && MWI_RESERVE((job), (list), 1)                   \
         ? ((list)->items[(list)->count] = (record), (mw_index)(list)->count++)                    \
         : MW_NONE)

bool mwi_build_check_room(mwi_job *job, size_t count);

/* Ends a call that returns an index. */
mw_index mwi_build_end(mwi_job *job, mw_index added, mw_error *err);

/* Fails the job if the mesh uses a joint that the skin, which may be MW_NONE, does not have. */
bool mwi_build_check_joints(mwi_job *job, const mw_scene *scene, const mw_mesh *mesh,
                            mw_index skin);

/* The same for every part of a geometry, which may be MW_NONE too. */
bool mwi_build_check_skinned(mwi_job *job, const mw_scene *scene, mw_index geometry, mw_index skin);

/* Whether the clip drives this property of the node, by its own target or by a pointer. */
bool mwi_clip_drives(const mw_scene *scene, const mw_clip *clip, mw_index node,
                     mw_property property);

#endif
