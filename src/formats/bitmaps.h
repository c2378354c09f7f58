/* The images of formats other than glTF: finding them, packing their channels, and making glTF's
 * images and textures of them. A bitmap is an image file as the source has it, of any kind. Only
 * those that a material uses are added to the scene. */
#ifndef MWI_FORMATS_BITMAPS_H
#define MWI_FORMATS_BITMAPS_H

#include "base/names.h"
#include "formats/source.h"
#include "image/pixels.h"
#include "scene/scene.h"

typedef struct mwi_bitmap {
    const char *name;
    const char *path; /* for messages */
    mwi_slice bytes;  /* it holds a reference */
    mw_index image;
    mw_index bump_image;
} mwi_bitmap;

typedef struct mwi_bitmaps {
    mwi_source *source;
    mw_scene *scene;
    MWI_LIST(mwi_bitmap) bitmaps;
    MWI_LIST(struct mwi_packed_image) packings;
    mwi_map by_content;
    mwi_names by_paths; /* the bitmap that each pair of written paths gave, plus one */
    mwi_map textures;   /* by image and sampler */
} mwi_bitmaps;

void mwi_bitmaps_free(mwi_bitmaps *all);

/* All of these return MW_NONE, with a warning, if the image cannot be found or read. */

/* The first that can be read of the embedded bytes, the file at either path, and what the search
 * finds. Either path may be NULL, and may have backslashes. Equal bytes are one bitmap. */
mw_index mwi_bitmaps_find(mwi_bitmaps *all, mwi_slice embedded, const char *relative_path,
                          const char *absolute_path);

/* The bitmap as an image of the scene: as it is if glTF allows its kind, less any EXIF
 * orientation, and otherwise a PNG. */
mw_index mwi_bitmaps_image(mwi_bitmaps *all, mw_index bitmap);

/* A bump map may be a normal map already. A grey one is a height map, and is converted. */
mw_index mwi_bitmaps_bump_image(mwi_bitmaps *all, mw_index bitmap);

/* False, with a warning, when the bitmap cannot be read. */
bool mwi_bitmaps_decode(const mwi_bitmaps *all, const mwi_bitmap *bitmap, mwi_pixels *pixels);

/* Adds an image to the scene, and frees the pixels. */
mw_index mwi_bitmaps_add_png(mwi_bitmaps *all, mwi_pixels *pixels, const char *name);

typedef enum mwi_channel {
    MWI_RED,
    MWI_GREEN,
    MWI_BLUE,
    MWI_ALPHA,
    MWI_OPACITY,     /* alpha if the bitmap uses it, and otherwise green */
    MWI_TRANSPARENCY /* alpha if the bitmap uses it, and otherwise 1 - green */
} mwi_channel;

typedef struct mwi_channel_source {
    mw_index bitmap; /* MW_NONE gives 1 */
    mwi_channel channel;
    bool inverted;
} mwi_channel_source;

/* A PNG whose four channels come from bitmaps, at the size of the largest. */
mw_index mwi_bitmaps_pack(mwi_bitmaps *all, const mwi_channel_source sources[4]);

/* A texture of the scene, which is shared if there is one like it. */
mw_index mwi_bitmaps_texture(mwi_bitmaps *all, mw_index image, const mw_sampler *wanted);

#endif
