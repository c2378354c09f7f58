/* Wavefront OBJ, with its .mtl. */
#ifndef MWI_FORMATS_OBJ_H
#define MWI_FORMATS_OBJ_H

#include "formats/formats.h"

bool mwi_obj_recognize(mwi_slice bytes);
bool mwi_obj_read(mwi_source *source, mw_scene *scene);
bool mwi_obj_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);

#endif
