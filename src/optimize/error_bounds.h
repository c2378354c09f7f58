/* An upper bound on the error of rounded normals, which needs no decoding. */
#ifndef MWI_OPTIMIZE_ERROR_BOUNDS_H
#define MWI_OPTIMIZE_ERROR_BOUNDS_H

#include "scene/scene.h"

#include <meshwright/optimize.h>

/* In radians. `scene` is rounded for the codec, which is not MW_COMPRESS_NONE. */
double mwi_normal_error_bound(const mw_scene *scene, mw_compression codec);

#endif
