/* What each image is, as the materials and samplers that use it tell. */
#ifndef MWI_OPTIMIZE_IMAGE_USES_H
#define MWI_OPTIMIZE_IMAGE_USES_H

#include "scene/extensions.h"
#include "scene/scene.h"

typedef struct mwi_image_use {
    mwi_pixel_meaning meaning; /* plain numbers, where uses disagree */
    unsigned channels;         /* that are read: bit k for channel k */
    mwi_image_edge edges[2];   /* clamped, where samplers disagree */
    bool nearest;              /* a sampler shows its pixels as squares */
    bool unknown;              /* it has a use that we do not know, or none that we do */
    bool textured;             /* some texture has it */
} mwi_image_use;

/* One for each image. The caller frees them. */
mwi_image_use *mwi_image_uses_find(mwi_job *job, const mw_scene *scene);

#endif
