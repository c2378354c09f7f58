/* Linear curves through evenly spaced samples, without the keys that a tolerance can spare. */
#ifndef MWI_PHYSICS_SCENE_THINNING_H
#define MWI_PHYSICS_SCENE_THINNING_H

#include "math/quat.h"

#include <stddef.h>
#include <stdint.h>

/* Both write the numbers of the samples to keep, with the first and the last, and return how many.
 * Between those, no sample is farther than `tolerance` from what a viewer shows. With 0, all stay.
 * Points are three doubles each. */
size_t mwi_thin_points(const double *points, size_t count, double tolerance, uint32_t *kept);

/* The same in radians, for unit quaternions. Each first takes the sign nearer to the one before. */
size_t mwi_thin_rotations(double *rotations, size_t count, double tolerance, uint32_t *kept);

#endif
