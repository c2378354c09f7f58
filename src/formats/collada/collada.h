/* Collada 1.4 and 1.5. */
#ifndef MWI_FORMATS_COLLADA_H
#define MWI_FORMATS_COLLADA_H

#include "formats/formats.h"

bool mwi_collada_recognize(mwi_slice bytes);
bool mwi_collada_read(mwi_source *source, mw_scene *scene);

#endif
