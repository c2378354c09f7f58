/* The errors of a scene that was rounded, written and decoded. The rest of diff measures between
 * the surfaces of any two scenes. Here each vertex has a counterpart, so one that slides along its
 * surface counts too, and normals can be compared exactly. */
#ifndef MWI_DIFF_ERRORS_H
#define MWI_DIFF_ERRORS_H

#include "scene/scene.h"

#include <meshwright/optimize.h>

/* Fills in the report's three errors. `decoded` has the nodes and clips of `source` at the same
 * numbers, and each geometry's parts in the same order. A node's geometry may have moved to a child
 * that was added, and into another frame. Vertices may be in any order, merged or repeated. */
bool mwi_measure_errors(mwi_job *job, const mw_scene *source, const mw_scene *decoded,
                        mw_optimize_report *report);

#endif
