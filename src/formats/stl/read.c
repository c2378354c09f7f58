#include "formats/stl/stl.h"

bool mwi_stl_recognize(mwi_slice bytes) {
    (void)bytes;
    return false;
}

bool mwi_stl_read(mwi_source *source, mw_scene *scene) {
    (void)scene;
    return mwi_fail(source->job, MW_ERROR_UNSUPPORTED, "not built yet");
}
