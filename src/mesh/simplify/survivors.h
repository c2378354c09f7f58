/* The vertices that are left, and the nearest place of the source to each. That is found by a walk
 * that starts at the vertex it descends from and crosses no seam. */
#ifndef MWI_MESH_SIMPLIFY_SURVIVORS_H
#define MWI_MESH_SIMPLIFY_SURVIVORS_H

#include "mesh/simplify/simplifier.h"

/* What a walk may cross. Motion is found for the point, so that a seam does not open in a pose. */
typedef enum mwi_walk_level {
    MWI_POINT_LEVEL,
    MWI_SHEET_LEVEL,
    MWI_WEDGE_LEVEL,
    MWI_WALK_LEVEL_COUNT
} mwi_walk_level;

/* A place in a triangle of the patch's surface. */
typedef struct mwi_source_place {
    uint32_t vertices[3];
    double weights[3];
} mwi_source_place;

typedef struct mwi_survivor {
    uint32_t wedge;
    uint32_t point;
    mwi_source_place samples[MWI_WALK_LEVEL_COUNT];
} mwi_survivor;

typedef struct mwi_finishing {
    const mwi_simplifier *s;
    const mwi_patch *patch;
    uint32_t *numbers; /* survivors before each of the surface's vertices, and before its end */
    mwi_survivor *survivors;
    bool moves; /* it has a skin or morphs */
} mwi_finishing;

/* Fills in `numbers` and `survivors`, which the caller frees either way. Survivors are in the order
 * of the source's vertices, so those of one mesh are together. */
bool mwi_find_survivors(mwi_job *job, mwi_finishing *work);

#endif
