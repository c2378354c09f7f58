/* Vertex welding, by a hash table for equal positions and a spatial hash grid within a distance. */
#ifndef MWI_MESH_WELD_H
#define MWI_MESH_WELD_H

#include "base/job.h"

typedef struct mwi_weld_input {
    const double *positions; /* finite; 0 and -0 are the same place */
    size_t count;
    const double *keys; /* more numbers for each vertex that must be equal too, or NULL */
    size_t key_width;
    double distance; /* 0 joins equal positions only */
} mwi_weld_input;

/* Gives each vertex the lowest-numbered vertex of its point, which may be itself. Within a
 * distance, a vertex joins the first earlier *point* in reach, so a row of close vertices does not
 * collapse. */
bool mwi_weld(mwi_job *job, const mwi_weld_input *input, uint32_t *leaders);

#endif
