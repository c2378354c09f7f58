/* How large a snapshot will be. Instances let a small file ask for any amount of memory, so all are
 * counted before one is made. */
#ifndef MWI_SCENE_SNAPSHOT_LIMITS_H
#define MWI_SCENE_SNAPSHOT_LIMITS_H

#include "scene/pose.h"
#include "scene/snapshot.h"

/* Fills in the size and the count of the elements. */
void mwi_snapshot_count_elements(const mw_mesh *mesh, mwi_snapshot_mesh *out);

/* A scale of 0 is how clips switch a node off. */
bool mwi_is_scaled_to_nothing(const mwi_matrix *matrix);

bool mwi_snapshot_check_limits(mwi_job *job, const mw_pose *pose, const mwi_snapshot_form *form,
                               const mwi_indices *nodes);

#endif
