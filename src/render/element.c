/* Olano and Greer, "Triangle scan conversion using 2D homogeneous coordinates": the inverse of the
 * matrix of corners gives weights that are right in perspective, even for a triangle that reaches
 * behind the eye. So clipping never has to interpolate an attribute. */
#include "render/element.h"

static void weigh_equally(const mwi_element *element, mwi_vec3 planes[3]) {
    const size_t count = element->draw->corner_count;
    double total = 0;
    for (size_t k = 0; k < count; k++) {
        total += fabs(element->projected[k].w);
    }
    for (size_t k = 0; k < 3; k++) {
        planes[k] = (mwi_vec3){0, 0, k < count ? 1 / total : 0};
    }
}

void mwi_element_planes(const mwi_element *element, double left, double top, mwi_vec3 planes[3]) {
    const size_t count = element->draw->corner_count;
    mwi_vec3 corners[3];
    for (size_t k = 0; k < 3; k++) {
        const mwi_projected *p = &element->projected[k];
        corners[k] = (mwi_vec3){p->x - left * p->w, p->y - top * p->w, p->w};
    }
    const mwi_vec3 side = mwi_cross(corners[0], corners[1]);
    if (count == 2) {
        /* With a third corner endlessly far to the side, nothing changes across a line. */
        corners[2] = (mwi_vec3){side.x, side.y, 0};
    }
    const double determinant = mwi_dot(side, corners[2]);
    if (count == 1 || !isnormal(determinant)) {
        weigh_equally(element, planes);
        return;
    }
    const double inverse = 1 / determinant;
    planes[0] = mwi_scale(mwi_cross(corners[1], corners[2]), inverse);
    planes[1] = mwi_scale(mwi_cross(corners[2], corners[0]), inverse);
    planes[2] = mwi_scale(side, count == 3 ? inverse : 0);
}
