#include "formats/gbo/gbo.h"

bool mwi_gbo_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    (void)scene;
    (void)opts;
    return mwi_fail(output->job, MW_ERROR_UNSUPPORTED, "not built yet");
}
