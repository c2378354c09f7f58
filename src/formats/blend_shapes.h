/* What readers share to make morph targets of blend shapes. Each in-between is a target too. */
#ifndef MWI_FORMATS_BLEND_SHAPES_H
#define MWI_FORMATS_BLEND_SHAPES_H

#include "mesh/polygons.h"

typedef struct mwi_offsets {
    const double *values; /* finite, three for each */
    size_t count;
} mwi_offsets;

typedef struct mwi_blend_target {
    const uint32_t *entries; /* each point's place in the offsets; out of range if it has none */
    mwi_offsets positions;
    mwi_offsets normals;
    mwi_matrix matrix; /* that the polygons were built with */

    /* Counts memory that is about to be taken, and fails the job past the limit. */
    bool (*budget)(void *user, uint64_t count, uint64_t size);
    void *user;
} mwi_blend_target;

/* Adds a target to each piece, with only the attributes that it changes there. */
bool mwi_add_blend_target(mwi_job *job, const mwi_blend_target *target,
                          const mwi_submeshes *pieces);

/* The targets' weights for one value of their blend shape. Each target is whole at its stop, and
 * the base mesh at 0. The weights are linear between neighbouring stops, and go on past the ends.
 * The stops rise, and are `stride` bytes apart. */
void mwi_inbetween_weights(const void *stops, size_t stride, size_t count, double value,
                           double *weights);

/* Gives every target the attributes that any has, as some viewers need. Zeros take no room. */
bool mwi_fill_targets_with_zeros(mwi_job *job, const mw_mesh *mesh);

#endif
