/* Where two shapes touch, or soon will. The frame has the world's axes, and its origin at the
 * centre of the second shape. */
#ifndef MWI_PHYSICS_COLLISION_TOUCH_H
#define MWI_PHYSICS_COLLISION_TOUCH_H

#include "physics/collision/convex.h"
#include "physics/shapes/shell.h"

/* Shares of the smaller shape's scale. */
#define MWI_SLOP 0.004  /* an overlap that is no matter */
#define MWI_MARGIN 0.02 /* a gap at which contact begins to be watched */

enum {
    MWI_TOUCH_POINTS = 4,
    MWI_SHELL_TOUCHES = 4 /* directions in which one body can touch a mesh at once */
};

typedef struct mwi_touch_point {
    mwi_vec3 at; /* on the second shape */
    double gap;
} mwi_touch_point;

typedef struct mwi_touch {
    mwi_vec3 normal; /* from the first shape to the second */
    double gap;      /* the least, or with no points a bound on that from below */
    size_t count;
    mwi_touch_point points[MWI_TOUCH_POINTS];
} mwi_touch;

/* How the second shape is about to move, as the first sees it. */
typedef struct mwi_approach {
    mwi_vec3 shift;
    double leeway; /* in any direction, besides: the margin, and what turning adds */
    double scale;
} mwi_approach;

/* `touch` comes with its last normal, or zero. */
void mwi_touch_convex(const mwi_convex *a, const mwi_convex *b, const mwi_approach *approach,
                      mwi_touch *touch);

/* The points of `b`, which is no sphere, that are over the face of `a` with this normal. */
void mwi_touch_face(const mwi_convex *a, mwi_vec3 normal, const mwi_convex *b, mwi_touch *touch);

/* The ground is at y = `height`. */
void mwi_touch_ground(double height, const mwi_convex *b, const mwi_approach *approach,
                      mwi_touch *touch);

/* `place` gives only the shell's axes and origin. */
void mwi_touch_shell(const mwi_shell *shell, const mwi_convex *place, const mwi_convex *b,
                     const mwi_approach *approach, mwi_touch touches[MWI_SHELL_TOUCHES]);

/* Adds to the points that `touch` has, for shapes with many small faces. */
void mwi_touch_soles(const mwi_convex *a, const mwi_convex *b, double scale, mwi_touch *touch);

/* Gives `touch`, which has its normal, the few points that hold a body up as all of these would. */
void mwi_touch_choose(mwi_touch *touch, const mwi_touch_point *points, size_t count);

#endif
