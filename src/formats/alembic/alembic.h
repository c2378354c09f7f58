/* Alembic, in its Ogawa form. */
#ifndef MWI_FORMATS_ALEMBIC_H
#define MWI_FORMATS_ALEMBIC_H

#include "formats/formats.h"

bool mwi_alembic_recognize(mwi_slice bytes);
bool mwi_alembic_read(mwi_source *source, mw_scene *scene);

#endif
