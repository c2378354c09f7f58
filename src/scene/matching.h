/* Which nodes of two scenes are the same, by their names. */
#ifndef MWI_SCENE_MATCHING_H
#define MWI_SCENE_MATCHING_H

#include "scene/scene.h"

typedef struct mwi_matching {
    mw_index *matches; /* for each of their nodes, ours or MW_NONE */
    bool *is_joint;    /* for each of ours */
} mwi_matching;

/* Tools put a namespace before a bone's name, as in "mixamorig1:Hips" and "Armature|Hips". */
const char *mwi_bare_name(const char *name);

/* Readers split a transform with shear between its node and a new parent. Returns that parent, or
 * MW_NONE for a node that was not split. */
mw_index mwi_node_outer_part(const mw_scene *scene, mw_index node);

/* Where only one of two matched nodes is split, the other gains a parent that changes nothing, and
 * the parents match. Free the result even on failure. */
bool mwi_match_nodes(mwi_job *job, mw_scene *ours, mw_scene *theirs, mwi_matching *found);
void mwi_matching_free(const mw_context *ctx, mwi_matching *found);

#endif
