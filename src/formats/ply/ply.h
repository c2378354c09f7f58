/* PLY, in ASCII and both byte orders. */
#ifndef MWI_FORMATS_PLY_H
#define MWI_FORMATS_PLY_H

#include "formats/formats.h"

bool mwi_ply_recognize(mwi_slice bytes);
bool mwi_ply_read(mwi_source *source, mw_scene *scene);
bool mwi_ply_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);

#endif
