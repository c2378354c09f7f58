/* Euler angles in degrees, stored as x, y and z whatever the rotation order. */
#ifndef MWI_MATH_EULER_H
#define MWI_MATH_EULER_H

#include "math/quat.h"

/* Extrinsic rotations, with the first letter applied first: XYZ is the matrix Rz Ry Rx. */
typedef enum mwi_euler_order {
    MWI_XYZ,
    MWI_XZY,
    MWI_YZX,
    MWI_YXZ,
    MWI_ZXY,
    MWI_ZYX
} mwi_euler_order;

mwi_quat mwi_quat_from_euler(const double degrees[3], mwi_euler_order order);

/* The middle angle is within ±90°, and the others are within ±180°. */
void mwi_quat_to_euler(mwi_quat q, mwi_euler_order order, double degrees[3]);

#endif
