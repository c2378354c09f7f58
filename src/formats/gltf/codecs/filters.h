/* Arrays in the forms that meshopt's filters turn back into numbers. */
#ifndef MWI_FORMATS_GLTF_FILTERS_H
#define MWI_FORMATS_GLTF_FILTERS_H

#include "mesh/array.h"

/* Four signed bytes for each direction, or shorts when `bits` is over 8. */
mw_array *mwi_filter_directions(mwi_job *job, const mw_array *directions, unsigned bits);

/* Four shorts for each rotation. */
mw_array *mwi_filter_rotations(mwi_job *job, const mw_array *rotations, unsigned bits);

/* A word for each float, with nothing lost. NULL, with no error, where that would not be smaller.
 */
mw_array *mwi_filter_floats(mwi_job *job, const mw_array *floats);

#endif
