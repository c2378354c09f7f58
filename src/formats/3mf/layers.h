/* The layers of a triangle's multiproperties, and blending them. A simple property is one layer. */
#ifndef MWI_FORMATS_3MF_LAYERS_H
#define MWI_FORMATS_3MF_LAYERS_H

#include "formats/3mf/importer.h"

typedef struct mwi_3mf_layer {
    mw_index bitmap;        /* MW_NONE for a layer of colours */
    const mwi_xml *texture; /* where the bitmap came from */
    bool multiplies;        /* or else it is mixed in by its alpha */
    double values[3][4];    /* each corner's linear colour, or its UV */
} mwi_3mf_layer;

/* The lowest comes first, and its alpha does not count. */
typedef struct mwi_3mf_layers {
    mwi_3mf_layer items[MWI_3MF_MAX_LAYERS];
    size_t count;
} mwi_3mf_layers;

/* The colour at a corner, where no layer has a bitmap. */
void mwi_3mf_blend_corner(const mwi_3mf_layers *layers, size_t corner, double color[3]);

/* An image of all the layers, whose bitmaps share their UVs. Colours are the first corner's.
 * MW_NONE if a bitmap cannot be read, or if the file has had its share of such images. */
mw_index mwi_3mf_bake_layers(mwi_3mf_importer *im, const mwi_3mf_layers *layers);

#endif
