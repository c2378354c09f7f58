/* How far other weights would move a skin's vertices, in the stored pose and the clips. */
#ifndef MWI_OPTIMIZE_MOTION_SKIN_ERROR_H
#define MWI_OPTIMIZE_MOTION_SKIN_ERROR_H

#include "optimize/motion/joint_poses.h"

/* `slots` influences for each vertex, strongest first. */
typedef struct mwi_skin_weights {
    uint16_t *joints;
    float *weights;
    size_t slots;
    size_t vertex_count;
} mwi_skin_weights;

typedef struct mwi_skin_change {
    float *weights;  /* others, for the same slots */
    float *errors;   /* for each vertex: at least how far they move it */
    float *ceilings; /* likewise, but known beforehand; HUGE_VALF where nothing is */
} mwi_skin_change;

/* A node that shows those vertices. */
typedef struct mwi_skin_use {
    mw_index node;
    const mw_array *positions;
    double *errors; /* for each of the skin's joints: the farthest that one of its vertices moves */
} mwi_skin_use;

/* What is known of one use before any weights are tried. */
typedef struct mwi_skin_gauge mwi_skin_gauge;

/* The arguments must outlive it. Free it even if the job has failed. */
mwi_skin_gauge *mwi_skin_gauge_create(mwi_job *job, const mwi_rig *rig,
                                      const mwi_joint_poses *poses, const mwi_skin_use *use,
                                      const mwi_skin_weights *source);
void mwi_skin_gauge_free(mwi_skin_gauge *gauge);

/* Fills in the use's errors, raises the change's, and returns the largest. The errors of joints are
 * bounds, which are made as tight as can be afforded where they are over `limit`. With
 * `give_up`, the first that stays over it ends the work, and only the result is of use. */
double mwi_skin_error(mwi_skin_gauge *gauge, const mwi_skin_change *change, double limit,
                      bool give_up);

/* The largest error in the stored pose alone, or a bound of it that is far below `bound`. Raises
 * the change's errors to `scale` times those. */
double mwi_skin_stored_error(const mwi_skin_gauge *gauge, const mwi_skin_change *change,
                             double bound, double scale);

#endif
