/* Octahedral directions and smallest-three quaternions, as in EXT_meshopt_compression's filters. */
#ifndef MWI_MATH_PACKING_H
#define MWI_MATH_PACKING_H

#include "math/quat.h"

enum {
    MWI_FEWEST_ROTATION_BITS = 4,
    MWI_MOST_ROTATION_BITS = 16
};

/* A unit quaternion's three smallest components, then the scale and which one was left out. */
void mwi_rotation_pack(mwi_quat rotation, unsigned bits, int16_t out[4]);

/* The quaternion as a viewer decodes it: four shorts, divided by 32767. Its sign may flip. */
mwi_quat mwi_rotation_rounded(mwi_quat rotation, unsigned bits);

/* A direction as the nearest point, with whole coordinates, of an octahedron that reaches
 * 2^(bits - 1) - 1 along each axis. Draco rounds normals to the same points. */
mwi_vec3 mwi_direction_to_lattice(mwi_vec3 direction, unsigned bits);

/* The octahedral encoding of that point: two coordinates, and then the octahedron's radius. */
mwi_vec3 mwi_direction_pack(mwi_vec3 direction, unsigned bits);

#endif
