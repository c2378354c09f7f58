/* The nodes that stand still, grouped by what they show. */
#ifndef MWI_OPTIMIZE_TIDY_REPEATS_H
#define MWI_OPTIMIZE_TIDY_REPEATS_H

#include "scene/pose.h"

typedef enum mwi_repeat_kind {
    MWI_REPEAT_PLAIN,
    MWI_REPEAT_MIRRORED,
    MWI_REPEAT_IRREGULAR /* no instance can stand for these nodes */
} mwi_repeat_kind;

typedef struct mwi_repeat {
    mw_index stage;
    mw_index geometry;
    mwi_repeat_kind kind;
    mw_index first_node;
    size_t count;
    bool merges; /* a copy for each node is smaller than a geometry of their own */
} mwi_repeat;

typedef struct mwi_repeats {
    MWI_LIST(mwi_repeat) groups;
    mw_index *next_node; /* for each node: the next of its group, or MW_NONE */
    mw_pose *pose;
} mwi_repeats;

/* Free them even after a failure. */
bool mwi_repeats_find(mwi_job *job, const mw_scene *scene, mwi_repeats *repeats);
void mwi_repeats_free(const mw_context *ctx, mwi_repeats *repeats);

/* Adds a root to the group's stage that draws all of the group as GPU instances. */
bool mwi_repeat_instance(mwi_job *job, mw_scene *scene, const mwi_repeats *repeats,
                         const mwi_repeat *group);

#endif
