/* Point clouds, which may be far larger than meshes and have no surface to examine. */
#ifndef MWI_OPTIMIZE_GEOMETRY_CLOUD_H
#define MWI_OPTIMIZE_GEOMETRY_CLOUD_H

#include "mesh/mesh.h"

/* A cloud's lowest and highest point on each axis, as a cloud. A mesh that is no cloud, or is
 * skinned, stands for itself. The caller releases it. */
mw_mesh *mwi_cloud_outline(mwi_job *job, mw_mesh *mesh);

#endif
