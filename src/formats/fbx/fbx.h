/* Autodesk's FBX, binary and ASCII, versions 6100 to 7700. It is only read. */
#ifndef MWI_FORMATS_FBX_FBX_H
#define MWI_FORMATS_FBX_FBX_H

#include "formats/formats.h"

bool mwi_fbx_recognize(mwi_slice bytes);
bool mwi_fbx_read(mwi_source *source, mw_scene *scene);

#endif
