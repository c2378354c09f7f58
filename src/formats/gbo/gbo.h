/* GBO, Goodboy's small format for static meshes. */
#ifndef MWI_FORMATS_GBO_H
#define MWI_FORMATS_GBO_H

#include "formats/formats.h"

bool mwi_gbo_recognize(mwi_slice bytes);
bool mwi_gbo_read(mwi_source *source, mw_scene *scene);
bool mwi_gbo_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);

#endif
