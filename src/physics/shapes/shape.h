/* Making shapes within a job. `name` is what messages call the shape, such as `node 3 "crate"`. */
#ifndef MWI_PHYSICS_SHAPES_SHAPE_H
#define MWI_PHYSICS_SHAPES_SHAPE_H

#include "base/job.h"
#include "math/vec3.h"

#include <meshwright/shape.h>

mw_shape *mwi_shape_box(mwi_job *job, const char *name, const mw_bounds *box);
mw_shape *mwi_shape_sphere(mwi_job *job, const char *name, mwi_vec3 center, double radius);
mw_shape *mwi_shape_hull(mwi_job *job, const char *name, const double *points, size_t count);
mw_shape *mwi_shape_mesh(mwi_job *job, const char *name, const double *points, size_t point_count,
                         const uint32_t *triangles, size_t triangle_count);

#endif
