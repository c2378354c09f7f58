/* A soft contact shadow on a level ground. */
#ifndef MWI_RENDER_SHADOW_H
#define MWI_RENDER_SHADOW_H

#include "image/pixels.h"
#include "render/draw_list.h"

/* What the shadows of all poses of a picture share. */
typedef struct mwi_ground {
    double level; /* its y */
    double scale; /* the length that the shadow's softness is in proportion to */
} mwi_ground;

static inline mwi_ground mwi_ground_empty(void) {
    return (mwi_ground){HUGE_VAL, 0};
}

/* Puts the ground under a pose that has these bounds. */
void mwi_ground_add(mwi_ground *ground, const mw_bounds *bounds);

/* A grid on the ground, with rows along +X that follow one another along +Z. All zeros is none. */
typedef struct mwi_shadow {
    mwi_vec3 origin; /* the first texel's centre */
    double spacing;
    size_t columns;
    size_t rows;
    float *opacities;
    MWI_LIST(mwi_vec3) outline; /* points whose convex hull holds all that can be seen of it */
} mwi_shadow;

/* `bounds` are the draw list's, whose images must be loaded. Free it even on failure. */
bool mwi_shadow_create(mwi_job *job, const mwi_draw_list *draw_list, const mw_bounds *bounds,
                       const mwi_ground *ground, mwi_shadow *shadow);
void mwi_shadow_free(const mw_context *ctx, mwi_shadow *shadow);

/* Darkens the camera's viewport, whose top left corner is at this pixel. Returns whether the camera
 * looks at the ground from above. */
bool mwi_shadow_draw(const mw_context *ctx, const mwi_shadow *shadow, const mwi_camera *camera,
                     const mwi_pixels *pixels, size_t left, size_t top);

#endif
