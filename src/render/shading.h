/* The colour of an element at a place in the picture. */
#ifndef MWI_RENDER_SHADING_H
#define MWI_RENDER_SHADING_H

#include "render/element.h"

/* An element, with what all its pixels share. */
typedef struct mwi_facet {
    mwi_element element;
    mwi_vec3 planes[3]; /* from mwi_element_planes; places are counted as they were there */
    bool back;
} mwi_facet;

/* The base colour's alpha, for a mask to test. */
float mwi_facet_alpha(const mwi_facet *facet, double x, double y);

/* Premultiplied, and within 0 to 1. `marks_backs` gives those a warning colour. */
mwi_rgba mwi_facet_shade(const mwi_facet *facet, const mwi_camera *camera, bool marks_backs,
                         double x, double y);

#endif
