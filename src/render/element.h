/* A triangle, a line or a point as the camera sees it. */
#ifndef MWI_RENDER_ELEMENT_H
#define MWI_RENDER_ELEMENT_H

#include "render/drawing.h"

enum {
    MWI_SUBPIXELS = 256,  /* the steps of a pixel that outlines are rounded to */
    MWI_MOST_OUTLINE = 16 /* six planes cut a triangle to 9 corners, but for rounding */
};

typedef struct mwi_element {
    const mwi_draw *draw;
    uint32_t corners[3];
    mwi_vec3 points[3]; /* in the camera's frame */
    mwi_projected projected[3];
} mwi_element;

/* In subpixels from the picture's top left corner. */
typedef struct mwi_spot {
    int64_t x, y;
} mwi_spot;

/* The convex polygon that an element covers, clockwise. */
typedef struct mwi_outline {
    mwi_spot spots[MWI_MOST_OUTLINE];
    size_t count;
    bool back; /* a triangle is seen from behind */
} mwi_outline;

/* How a drawing's elements are outlined. Sizes are in pixels. */
typedef struct mwi_pen {
    const mwi_camera *camera;
    double line_radius;
    double point_radius;
    bool keeps_backs; /* even of paints that have one side */
} mwi_pen;

static inline void mwi_element_load(mwi_element *element, const mwi_camera *camera,
                                    const mwi_draw *draw, const uint32_t *corners) {
    element->draw = draw;
    for (size_t k = 0; k < 3; k++) {
        element->corners[k] = corners[k < draw->corner_count ? k : 0];
        element->points[k] = mwi_draw_point(draw, element->corners[k]);
        element->projected[k] = mwi_camera_project(camera, element->points[k]);
    }
}

/* Twice the area, which is positive when the corners run clockwise. */
static inline int64_t mwi_spots_area(mwi_spot a, mwi_spot b, mwi_spot c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* outline.c: false when the element is culled or out of sight. */
bool mwi_element_outline(const mwi_element *element, const mwi_pen *pen, mwi_outline *outline);

/* For each corner, the linear function of x, y and 1 that is its weight at a pixel over w there.
 * Pixels are counted from `left` and `top`. An element that has no extent gets equal weights. */
void mwi_element_planes(const mwi_element *element, double left, double top, mwi_vec3 planes[3]);

#endif
