/* Building scenes that move, and measuring what optimising their motion does to them. */
#ifndef TESTS_RIGS_H
#define TESTS_RIGS_H

#include "meshes.h"
#include "optimize/steps.h"

/* Starts the fixture's scene, with one empty clip. */
void begin_rig(fixture *f);

mw_node *node_at(const fixture *f, mw_index node);
mw_index add_limb(fixture *f, mw_index parent, mwi_vec3 offset);

/* Takes the mesh over, as the one part of a new geometry. */
mw_geometry *show(fixture *f, mw_index node, mw_mesh *mesh);

/* Random vertices within `radius` of the origin along each axis. */
mw_mesh *make_cloud(const fixture *f, size_t count, double radius);

void add_target(fixture *f, mw_mesh *mesh, mw_attribute attribute, const double *offsets);

/* Adds a channel to the first clip, with keys evenly spread from 0 to 2 seconds. */
void add_keys(fixture *f, mw_index node, mw_property property, mw_interpolation interpolation,
              const double *values, size_t count);

/* The same, for a smooth random motion about the stored value. */
void add_sway(fixture *f, mw_index node, mw_property property, mw_interpolation interpolation,
              double amount, size_t count);

/* An optimised copy of the fixture's scene, which the caller frees. `report` may be NULL. */
mw_scene *with_motion(fixture *f, mwi_motion_goal goal, mw_optimize_report *report);

/* With all steps on. */
#define WITHIN(bound) ((mwi_motion_goal){(bound), 4, true, true, 0, NULL, NULL, false})

/* The farthest that any vertex is from the fixture's: as stored, and at many times of each clip. */
double farthest_stray(fixture *f, const mw_scene *other);

/* The curve that drives a property in the first clip, or NULL. */
const mw_curve *curve_for(const mw_scene *scene, mw_index node, mw_property property);

#endif
