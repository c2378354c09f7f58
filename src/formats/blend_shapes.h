/* What readers share to make morph targets of blend shapes. Each in-between is a target too. */
#ifndef MWI_FORMATS_BLEND_SHAPES_H
#define MWI_FORMATS_BLEND_SHAPES_H

#include "mesh/mesh.h"

/* The targets' weights for one value of their blend shape. Each target is whole at its stop, and
 * the base mesh at 0. The weights are linear between neighbouring stops, and go on past the ends.
 * The stops rise, and are `stride` bytes apart. */
void mwi_inbetween_weights(const void *stops, size_t stride, size_t count, double value,
                           double *weights);

/* Gives every target the attributes that any has, as some viewers need. Zeros take no room. */
bool mwi_fill_targets_with_zeros(mwi_job *job, const mw_mesh *mesh);

#endif
