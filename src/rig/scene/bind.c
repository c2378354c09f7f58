#include "rig/scene/rigging.h"

bool mwi_bind(mwi_rigging *work, const mw_skeleton *skeleton, const mw_scene *model) {
    (void)skeleton;
    (void)model;
    return mwi_fail(work->job, MW_ERROR_UNSUPPORTED, "binding to another skeleton is not built");
}
