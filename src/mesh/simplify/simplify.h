/* Simplifying several surfaces to one count of triangles. simplifier.h has the method. */
#ifndef MWI_MESH_SIMPLIFY_H
#define MWI_MESH_SIMPLIFY_H

#include "mesh/operations.h"

/* The meshes of one surface. Those that change are replaced. */
typedef struct mwi_simplify_group {
    mw_mesh **meshes;
    size_t count;
    double scale;  /* from its units to the error's */
    size_t copies; /* how often its triangles count */
} mwi_simplify_group;

mw_simplify_opts mwi_simplify_opts_read(mwi_job *job, const mw_simplify_opts *given);

bool mwi_simplify(mwi_job *job, const mwi_simplify_group *groups, size_t count,
                  const mw_simplify_opts *opts, mw_simplify_result *result);

#endif
