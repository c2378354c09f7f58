/* Turning a drawing into pixels, a row of tiles to each task. No tile depends on another, so the
 * picture is the same with any number of threads. */
#ifndef MWI_RENDER_CANVAS_H
#define MWI_RENDER_CANVAS_H

#include "math/color.h"
#include "render/drawing.h"

#include <stdatomic.h>

typedef struct mwi_canvas {
    mwi_pixels pixels;
    const mw_render_opts *opts;
    atomic_bool marked;                  /* something has been drawn */
    uint8_t levels[MWI_LIGHT_STEPS + 1]; /* in sRGB, of linear light */
} mwi_canvas;

/* Fills it with the background. The caller frees its pixels. */
bool mwi_canvas_create(mwi_job *job, const mw_render_opts *opts, mwi_canvas *canvas);

/* Draws an aimed drawing, with its camera's top left corner at this pixel. */
bool mwi_canvas_draw(mwi_job *job, mwi_canvas *canvas, const mwi_drawing *drawing, size_t left,
                     size_t top);

#endif
