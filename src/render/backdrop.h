/* A picture of what lies behind glass, which the glass reads where it bends the view to. It holds
 * premultiplied light before tone mapping, and no background. */
#ifndef MWI_RENDER_BACKDROP_H
#define MWI_RENDER_BACKDROP_H

#include "base/job.h"
#include "render/rgba.h"

enum {
    MWI_BACKDROP_LEVELS = 12 /* which limits the first to 2048 a side */
};

typedef struct mwi_backdrop_level {
    int width;
    int height;
    mwi_rgba *pixels;
} mwi_backdrop_level;

typedef struct mwi_backdrop {
    mwi_backdrop_level levels[MWI_BACKDROP_LEVELS];
    int level_count;
    int size[2];  /* of the view */
    int halvings; /* from the view to the first level */
} mwi_backdrop;

/* It starts clear. Free it even on failure. */
bool mwi_backdrop_create(mwi_job *job, int width, int height, mwi_backdrop *backdrop);
void mwi_backdrop_free(const mw_context *ctx, mwi_backdrop *backdrop);

/* Adds a pixel of the view. Threads may do so at once in different tiles. */
static inline void mwi_backdrop_add(const mwi_backdrop *backdrop, int x, int y, mwi_rgba light) {
    const mwi_backdrop_level *first = backdrop->levels;
    const int shift = backdrop->halvings;
    first->pixels[(y >> shift) * first->width + (x >> shift)] += light / (float)(1 << 2 * shift);
}

/* Fills the other levels from the first. */
void mwi_backdrop_blur(const mwi_backdrop *backdrop);

/* The light around a place in the view's pixels. A blur of 0 is a pixel wide, and 1 the view. */
mwi_rgba mwi_backdrop_read(const mwi_backdrop *backdrop, double x, double y, float blur);

#endif
