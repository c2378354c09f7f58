/* Splitting a run's vertices where their corners need different values of an attribute. */
#ifndef MWI_MESH_TOOLKIT_SPLITTING_H
#define MWI_MESH_TOOLKIT_SPLITTING_H

#include "base/map.h"
#include "mesh/toolkit/parts.h"

typedef struct mwi_splitting {
    /* The caller sets these, and zeroes the rest. */
    const mwi_surface *surface;
    size_t first;                  /* the run's first mesh */
    const uint32_t *corner_groups; /* MW_NONE where any will do; NULL if each vertex is a group */
    const double *values;          /* `width` numbers for each group */
    size_t width;

    /* For each of the run's vertices, and then each copy: the vertex that it comes from, and its
     * group or MW_NONE. */
    MWI_LIST(uint32_t) sources;
    MWI_LIST(uint32_t) groups;
    mwi_map copies; /* by vertex and group */
} mwi_splitting;

/* Returns an unshared mesh with the run's vertices and their copies, for the caller to put the
 * attribute in. It rewrites the run's corners in the surface, to count from its own first vertex.
 */
mw_mesh *mwi_splitting_begin(mwi_job *job, mwi_splitting *work);

/* Gives the surface's run in `meshes` those vertices and corners, unless the job has failed. It
 * releases `vertices`, which may be NULL, and frees the rest. */
void mwi_splitting_finish(mwi_job *job, mwi_splitting *work, mw_mesh **meshes, mw_mesh *vertices);

#endif
