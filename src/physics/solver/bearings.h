/* Sharing a rigid body's load among the points that hold it up. */
#ifndef MWI_PHYSICS_SOLVER_BEARINGS_H
#define MWI_PHYSICS_SOLVER_BEARINGS_H

#include "math/tensor.h"

/* A point at which a body is held up. */
typedef struct mwi_bearing {
    mwi_vec3 arm;
    mwi_vec3 normal;
    double stiffness; /* 0 where it bears nothing */
    mwi_vec3 force;
} mwi_bearing;

typedef struct mwi_wrench {
    mwi_vec3 force;
    mwi_vec3 torque;
} mwi_wrench;

/* Finds forces that only push, and that add up to the load as far as the bearings can take it.
 * False if it finds none. */
bool mwi_bear_load(mwi_bearing *bearings, size_t count, mwi_wrench load);

#endif
