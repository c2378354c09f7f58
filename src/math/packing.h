/* Directions and rotations in few bits, in the forms that EXT_meshopt_compression's filters take.
 */
#ifndef MWI_MATH_PACKING_H
#define MWI_MATH_PACKING_H

#include "math/quat.h"

enum {
    MWI_FEWEST_ROTATION_BITS = 4,
    MWI_MOST_ROTATION_BITS = 16
};

/* A unit quaternion's three smallest components, then the scale and which one was left out. */
void mwi_rotation_pack(mwi_quat rotation, unsigned bits, int16_t out[4]);

/* What a viewer gets from that: four shorts, here divided by 32767. The sign may have changed. */
mwi_quat mwi_rotation_rounded(mwi_quat rotation, unsigned bits);

#endif
