/* How far apart two matrices put the points of a box. The gap is affine in the point, so it is
 * largest at a corner. */
#ifndef MWI_MATH_DISPLACEMENT_H
#define MWI_MATH_DISPLACEMENT_H

#include "math/bounds.h"
#include "math/matrix.h"

mwi_matrix mwi_matrix_difference(const mwi_matrix *a, const mwi_matrix *b);

/* The farthest from the origin that the matrix takes a point of the box. */
double mwi_box_reach(const mw_bounds *box, const mwi_matrix *matrix);

#endif
