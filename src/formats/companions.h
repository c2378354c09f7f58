/* Files that are written beside a model and named after it. The output must have a path. */
#ifndef MWI_FORMATS_COMPANIONS_H
#define MWI_FORMATS_COMPANIONS_H

#include "base/output.h"
#include "scene/scene.h"

/* Adds the model's name without its folder and ending. */
void mwi_companion_add_stem(mwi_text *text, const mwi_output *output);
void mwi_companion_add_image_name(mwi_text *text, const mwi_output *output, const mw_scene *scene,
                                  mw_index image);

/* Adds what goes between a keyword and a companion's name in a line of text. Fails the job if no
 * line can hold that name. */
void mwi_companion_begin_reference(mwi_text *text, const mwi_output *output);

void mwi_companion_write(mwi_output *output, const char *name, const void *bytes, size_t size);

/* The image must have its bytes, which are written as they are. */
void mwi_companion_write_image(mwi_output *output, const mw_scene *scene, mw_index image);

#endif
