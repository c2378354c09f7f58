/* Rasterising a draw list into pixels, with one task for each row of tiles. Tiles are independent,
 * so the image is the same with any number of threads. */
#ifndef MWI_RENDER_FRAMEBUFFER_H
#define MWI_RENDER_FRAMEBUFFER_H

#include "math/color.h"
#include "render/draw_list.h"

#include <stdatomic.h>

typedef struct mwi_framebuffer {
    mwi_pixels pixels;
    const mw_render_opts *opts;
    atomic_bool marked;                  /* something has been drawn */
    uint8_t levels[MWI_LIGHT_STEPS + 1]; /* linear to sRGB */
} mwi_framebuffer;

/* Fills it with the background. The caller frees its pixels. */
bool mwi_framebuffer_create(mwi_job *job, const mw_render_opts *opts, mwi_framebuffer *framebuffer);

/* Draws a list whose camera is set, with the viewport's top left corner at this pixel. */
bool mwi_framebuffer_draw(mwi_job *job, mwi_framebuffer *framebuffer,
                          const mwi_draw_list *draw_list, size_t left, size_t top);

#endif
