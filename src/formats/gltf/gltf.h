/* glTF 2.0, as JSON with other files (.gltf) and as one binary file (.glb). */
#ifndef MWI_FORMATS_GLTF_GLTF_H
#define MWI_FORMATS_GLTF_GLTF_H

#include "formats/formats.h"

bool mwi_glb_recognize(mwi_slice bytes);
bool mwi_glb_read(mwi_source *source, mw_scene *scene);
bool mwi_glb_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);

bool mwi_gltf_recognize(mwi_slice bytes);
bool mwi_gltf_read(mwi_source *source, mw_scene *scene);
bool mwi_gltf_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts);

#endif
