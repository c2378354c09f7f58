/* Whether one triangle lies over another as a layer does, and how far from it. */
#ifndef MWI_OPTIMIZE_GEOMETRY_OVERLAP_H
#define MWI_OPTIMIZE_GEOMETRY_OVERLAP_H

#include "math/vec3.h"

typedef struct mwi_face {
    mwi_vec3 corners[3];
    mwi_vec3 normal; /* unit */
    double area;
} mwi_face;

/* Fills in the normal and the area from the corners. False if it has no area. */
bool mwi_face_measure(mwi_face *face);

/* How far a face is from the plane of `base`, where it lies over it. */
typedef struct mwi_overlap {
    double nearest; /* below 0 if it passes through */
    double farthest;
    double share; /* of the smaller face's area */
    bool in_front;
    bool same_way; /* the two face */
} mwi_overlap;

/* False unless the faces are about parallel, facing either way, and overlap. */
bool mwi_faces_overlap(const mwi_face *base, const mwi_face *other, mwi_overlap *overlap);

#endif
