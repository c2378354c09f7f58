/* One face is clipped to the prism over the other, as Sutherland and Hodgman clip polygons. */
#include "optimize/geometry/layers.h"

#define LEAST_COSINE 0.95
#define LEAST_OVERLAP 1e-4 /* of the smaller face's area; less is a shared edge */

enum {
    MOST_CORNERS = 12 /* 6 in exact arithmetic; in floats, each clip adds half at most */
};

typedef struct polygon {
    mwi_vec3 corners[MOST_CORNERS];
    size_t count;
} polygon;

bool mwi_face_measure(mwi_face *face) {
    const mwi_vec3 cross = mwi_triangle_cross(face->corners[0], face->corners[1], face->corners[2]);
    const double length = mwi_length(cross);
    face->area = length / 2;
    face->normal = mwi_scale(cross, 1 / length);
    return isnormal(length);
}

/* Keeps the side of a plane through `origin` that `inward` points to. */
static void clip(const polygon *from, mwi_vec3 origin, mwi_vec3 inward, polygon *to) {
    to->count = 0;
    for (size_t i = 0; i < from->count; i++) {
        const mwi_vec3 a = from->corners[i];
        const mwi_vec3 b = from->corners[i + 1 < from->count ? i + 1 : 0];
        const double depth_a = mwi_dot(mwi_sub(a, origin), inward);
        const double depth_b = mwi_dot(mwi_sub(b, origin), inward);
        if (depth_a > 0) {
            to->corners[to->count++] = a;
        }
        if ((depth_a > 0) != (depth_b > 0)) {
            to->corners[to->count++] =
                mwi_add_scaled(a, mwi_sub(b, a), depth_a / (depth_a - depth_b));
        }
    }
}

static double area_along(const polygon *group, mwi_vec3 normal) {
    double twice = 0;
    for (size_t i = 2; i < group->count; i++) {
        const mwi_vec3 *p = group->corners;
        twice += mwi_dot(mwi_triangle_cross(p[0], p[i - 1], p[i]), normal);
    }
    return fabs(twice) / 2;
}

bool mwi_faces_overlap(const mwi_face *base, const mwi_face *other, mwi_overlap *overlap) {
    const double cosine = mwi_dot(base->normal, other->normal);
    if (fabs(cosine) < LEAST_COSINE) {
        return false;
    }
    polygon steps[2];
    steps[0].count = 3;
    for (size_t i = 0; i < 3; i++) {
        steps[0].corners[i] = other->corners[i];
    }
    for (size_t i = 0; i < 3; i++) {
        const mwi_vec3 edge = mwi_sub(base->corners[(i + 1) % 3], base->corners[i]);
        clip(&steps[i % 2], base->corners[i], mwi_cross(base->normal, edge), &steps[1 - i % 2]);
    }
    const polygon *inside = &steps[1];
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (size_t i = 0; i < inside->count; i++) {
        const double height = mwi_dot(mwi_sub(inside->corners[i], base->corners[0]), base->normal);
        low = mwi_lesser(low, height);
        high = mwi_greater(high, height);
    }
    *overlap = (mwi_overlap){mwi_greater(low, -high), mwi_greater(high, -low),
                             area_along(inside, base->normal) / mwi_lesser(base->area, other->area),
                             high > -low, cosine > 0};
    return overlap->share > LEAST_OVERLAP;
}
