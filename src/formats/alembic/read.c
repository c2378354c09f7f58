#include "formats/alembic/alembic.h"

bool mwi_alembic_recognize(mwi_slice bytes) {
    (void)bytes;
    return false;
}

bool mwi_alembic_read(mwi_source *source, mw_scene *scene) {
    (void)scene;
    return mwi_fail(source->job, MW_ERROR_UNSUPPORTED, "not built yet");
}
