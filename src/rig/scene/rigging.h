/* One call of mw_scene_rig, and its steps. */
#ifndef MWI_RIG_SCENE_RIGGING_H
#define MWI_RIG_SCENE_RIGGING_H

#include "rig/scene/character.h"

#include <meshwright/rig.h>

typedef struct mwi_rigging {
    mwi_job *job;
    const mw_scene *source;
    mw_scene *scene; /* the copy that is edited */
    mw_weight_opts opts;

    mw_rig_report report;
    mwi_arena *names;        /* of the bones */
    MWI_LIST(mw_bone) bones; /* of all characters so far */
    MWI_LIST(bool) weighted;
    size_t first_bone; /* of the last character */
} mwi_rigging;

/* Adds a character's bones to the report. */
bool mwi_rigging_add_bones(mwi_rigging *work, const mw_skeleton *skeleton);

/* Writes a piece of that character as mwi_figure_write does, and counts it in the report. */
bool mwi_rigging_write(mwi_rigging *work, const mwi_figure *figure, const mwi_figure_node *piece,
                       const mwi_weight_table *table, const mw_index *joints);

/* reweight.c: new weights for the scene's own skins. */
bool mwi_reweight(mwi_rigging *work);

/* bind.c: the default stage on new joints. One of `skeleton` and `model` is NULL. */
bool mwi_bind(mwi_rigging *work, const mw_skeleton *skeleton, const mw_scene *model);

#endif
