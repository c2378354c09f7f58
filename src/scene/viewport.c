#include "scene/viewport.h"

#include "math/quat.h"

static bool is_positive(double value) {
    return isfinite(value) && value > 0;
}

bool mwi_viewport_check(mwi_job *job, const mw_viewport *view) {
    if (!mwi_all_finite(view->eye, 3) || !mwi_quat_is_rotation(mwi_quat_load(view->orientation))) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the camera needs a finite eye and an orientation");
    }
    if (!is_positive(view->width) || !is_positive(view->height)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the viewport needs a width and a height above 0");
    }
    if (view->parallel) {
        return is_positive(view->half_height) ||
               mwi_fail(job, MW_ERROR_ARGUMENT, "a parallel camera needs a half height above 0");
    }
    return (view->vertical_fov > 0 && view->vertical_fov < MWI_PI) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "the field of view must be between 0 and pi radians");
}
