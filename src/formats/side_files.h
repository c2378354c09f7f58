/* Side files, which are written beside a model and named after it. The output must have a path, and
 * come from mwi_output_save.
 *
 * The usual name is STEM.bin, STEM.mtl or STEM_0.png. It is taken if it is free, or if the file
 * there belongs to the model being replaced and to no input. Otherwise STEM.2.bin, STEM.3.bin and
 * so on are tried by the same rule, so the next run comes to the same name. */
#ifndef MWI_FORMATS_SIDE_FILES_H
#define MWI_FORMATS_SIDE_FILES_H

#include "base/output.h"
#include "scene/scene.h"

typedef void mwi_byte_sink(void *sink_data, const void *bytes, size_t size);

/* What a side file holds: `size` bytes at `source`, or those that `emit` makes of `source`. */
typedef struct mwi_contents {
    const void *source;
    uint64_t size;
    void (*emit)(const void *source, mwi_byte_sink *sink, void *sink_data);
} mwi_contents;

/* These write a side file, and return its name without the folder, which lasts as long as the
 * output. That is "" if the job has failed. All come before the main file is opened. */
const char *mwi_side_file_save(mwi_output *output, const char *ending, mwi_contents contents);

/* The image must have its bytes, which are written as they are, and only once. */
const char *mwi_side_file_save_image(mwi_output *output, const mw_scene *scene, mw_index image);

/* Names it STEM_HASH.png, after `model`'s name and its own contents. A file that has that name and
 * those contents serves as it is, so several outputs can share it. */
const char *mwi_side_file_share_image(mwi_output *output, const mw_image *image, const char *model);

/* As mwi_side_file_save_image, for formats that know only PNG and JPEG: KTX2 becomes PNG, and other
 * kinds get a warning. */
void mwi_side_file_write_image(mwi_output *output, const mw_scene *scene, mw_index image);

/* Adds an image's name, and writes the image if that is still to do. */
void mwi_side_file_add_image_name(mwi_text *text, mwi_output *output, const mw_scene *scene,
                                  mw_index image);

/* Adds what goes between a keyword and a side file's name in a line of text. Fails the job if no
 * line can hold that name. */
void mwi_side_file_begin_reference(mwi_text *text, const mwi_output *output);

#endif
