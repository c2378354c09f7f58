/* Removing empty triangles and unused vertices. */
#ifndef MWI_MESH_TOOLKIT_CLEAN_H
#define MWI_MESH_TOOLKIT_CLEAN_H

#include "mesh/toolkit/parts.h"

/* `positions` are the run's own. Each corner first goes to its vertex's leader, unless `leaders` is
 * NULL. */
bool mwi_clean_run(mwi_job *job, mw_mesh **run, size_t count, const double *positions,
                   const uint32_t *leaders);

#endif
