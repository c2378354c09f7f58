#include "formats/gbo/gbo.h"

bool mwi_gbo_read(mwi_source *source, mw_scene *scene) {
    (void)scene;
    return mwi_fail(source->job, MW_ERROR_UNSUPPORTED, "not built yet");
}
