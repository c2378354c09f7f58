/* Making glTF's textures of pictures, whose channels may have to be packed into one image. */
#ifndef MWI_FORMATS_CHANNEL_PACKING_H
#define MWI_FORMATS_CHANNEL_PACKING_H

#include "formats/pictures.h"

typedef enum mwi_channel {
    MWI_RED,
    MWI_GREEN,
    MWI_BLUE,
    MWI_ALPHA,
    MWI_OPACITY,     /* alpha if the picture uses it, and otherwise green */
    MWI_TRANSPARENCY /* alpha if the picture uses it, and otherwise 1 - green */
} mwi_channel;

typedef struct mwi_channel_source {
    mw_index picture; /* MW_NONE gives 1 */
    mwi_channel channel;
    bool inverted;
} mwi_channel_source;

/* A PNG whose four channels come from pictures, at the size of the largest. */
mw_index mwi_pictures_pack(mwi_pictures *all, const mwi_channel_source sources[4]);

/* A texture of the scene, which is shared if there is one like it. */
mw_index mwi_pictures_texture(mwi_pictures *all, mw_index image, const mw_sampler *wanted);

#endif
