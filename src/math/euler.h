/* Euler angles, in degrees, as x, y and z whatever the order in which they turn. */
#ifndef MWI_MATH_EULER_H
#define MWI_MATH_EULER_H

#include "math/quat.h"

/* The first letter turns first, about the fixed axes: XYZ is the matrix Rz Ry Rx. */
typedef enum mwi_euler_order {
    MWI_XYZ,
    MWI_XZY,
    MWI_YZX,
    MWI_YXZ,
    MWI_ZXY,
    MWI_ZYX
} mwi_euler_order;

mwi_quat mwi_quat_from_euler(const double degrees[3], mwi_euler_order order);

/* The middle turn comes out within ±90°, and the others within ±180°. */
void mwi_quat_to_euler(mwi_quat q, mwi_euler_order order, double degrees[3]);

#endif
