/* STL, in ASCII and binary. */
#ifndef MWI_FORMATS_STL_H
#define MWI_FORMATS_STL_H

#include "formats/formats.h"

bool mwi_stl_recognize(mwi_slice bytes);
bool mwi_stl_read(mwi_source *source, mw_scene *scene);
bool mwi_stl_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);

#endif
