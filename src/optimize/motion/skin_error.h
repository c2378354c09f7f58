/* How far other weights would move a skin's vertices, in the stored pose and the clips. */
#ifndef MWI_OPTIMIZE_MOTION_SKIN_ERROR_H
#define MWI_OPTIMIZE_MOTION_SKIN_ERROR_H

#include "mesh/influences.h"
#include "optimize/motion/rig.h"

/* The world matrices of all joints, as stored and through the clips. */
typedef struct mwi_joint_poses {
    mw_index *row_of; /* for each node that is a joint */
    mwi_matrix *rows; /* `count` for each joint */
    size_t count;
} mwi_joint_poses;

/* They last as long as the rig. */
bool mwi_joint_poses_create(mwi_job *job, const mwi_rig *rig, mwi_joint_poses *poses);

/* `slots` influences for each vertex, strongest first. */
typedef struct mwi_skin_weights {
    uint32_t *joints;
    double *weights;
    size_t slots;
    size_t vertex_count;
} mwi_skin_weights;

typedef struct mwi_skin_change {
    double *weights; /* others, for the same slots */
    double *errors;  /* for each vertex: at least how far they move it */
} mwi_skin_change;

/* A node that shows those vertices. */
typedef struct mwi_skin_use {
    mw_index node;
    const mw_array *positions;
    double *errors; /* for each of the skin's joints: the farthest that one of its vertices moves */
} mwi_skin_use;

/* Fills in the use's errors, raises the change's, and returns the largest. */
double mwi_skin_error(mwi_job *job, const mwi_rig *rig, const mwi_joint_poses *poses,
                      const mwi_skin_use *use, const mwi_skin_weights *source,
                      const mwi_skin_change *change);

/* The largest error in the stored pose alone. Raises the change's errors to `scale` times those. */
double mwi_skin_stored_error(mwi_job *job, const mwi_rig *rig, const mwi_joint_poses *poses,
                             const mwi_skin_use *use, const mwi_skin_weights *source,
                             const mwi_skin_change *change, double scale);

#endif
