/* The images of formats other than glTF: finding them, and making glTF's images and textures of
 * them. A *picture* is an image as the source had it. Only those that get used reach the scene. */
#ifndef MWI_FORMATS_PICTURES_H
#define MWI_FORMATS_PICTURES_H

#include "base/names.h"
#include "formats/source.h"
#include "image/pixels.h"
#include "scene/scene.h"

typedef struct mwi_picture {
    const char *name;
    const char *path; /* for messages */
    mwi_slice bytes;  /* it holds a reference */
    mw_index image;
    mw_index bump_image;
} mwi_picture;

typedef struct mwi_pictures {
    mwi_source *source;
    mw_scene *scene;
    MWI_LIST(mwi_picture) pictures;
    MWI_LIST(struct mwi_packing) packings;
    mwi_map by_content;
    mwi_names by_paths; /* what each pair of written paths gave, plus one */
    mwi_map textures;   /* by image and sampler */
} mwi_pictures;

void mwi_pictures_free(mwi_pictures *all);

/* All of these give MW_NONE, with a warning, when they cannot be had. */

/* The first that can be read of the embedded bytes, the file at either path, and what the search
 * finds. Either path may be NULL, and may have backslashes. Equal bytes are one picture. */
mw_index mwi_pictures_find(mwi_pictures *all, mwi_slice embedded, const char *relative_path,
                           const char *absolute_path);

/* The picture as an image of the scene: as it is if glTF allows its kind, less any EXIF
 * orientation, and otherwise a PNG. */
mw_index mwi_pictures_image(mwi_pictures *all, mw_index picture);

/* A bump map may hold normals already. One that is grey holds heights, which become normals. */
mw_index mwi_pictures_bump_image(mwi_pictures *all, mw_index picture);

/* False, with a warning, when the picture cannot be read. */
bool mwi_pictures_decode(const mwi_pictures *all, const mwi_picture *picture, mwi_pixels *pixels);

/* Adds an image to the scene, and frees the pixels. */
mw_index mwi_pictures_add_png(mwi_pictures *all, mwi_pixels *pixels, const char *name);

#endif
