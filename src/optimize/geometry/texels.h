#ifndef MWI_OPTIMIZE_GEOMETRY_TEXELS_H
#define MWI_OPTIMIZE_GEOMETRY_TEXELS_H

#include "scene/scene.h"

enum {
    MWI_NOTED_UV_SETS = 4 /* later sets count as the last of these */
};

/* The most texels in one unit of each UV set, as stored or in any clip; 0 when no texture reads it.
 */
typedef struct mwi_texels {
    double sets[MWI_NOTED_UV_SETS];
} mwi_texels;

/* One for each material. The caller frees them. */
mwi_texels *mwi_materials_find_texels(mwi_job *job, const mw_scene *scene);

#endif
