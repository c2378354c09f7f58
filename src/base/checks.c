#include "base/checks.h"

#include "base/number.h"

#include <math.h>

bool mwi_check_range(mwi_job *job, const char *what, double value, double low, double high) {
    if (value >= low && value <= high) {
        return true;
    }
    const mwi_shown shown = mwi_show(value);
    if (!isfinite(value)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s is %s, but must be finite", what, shown.text);
    }
    if (low == DBL_MIN && value < low) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "%s is %s, but must be above 0", what, shown.text);
    }
    const bool under = value < low;
    return mwi_fail(job, MW_ERROR_ARGUMENT, "%s is %s, but must be at %s %s", what, shown.text,
                    under ? "least" : "most", mwi_show(under ? low : high).text);
}

bool mwi_check_ranges(mwi_job *job, const char *what, const double *values, size_t count,
                      double low, double high) {
    for (size_t i = 0; i < count; i++) {
        if (!mwi_check_range(job, what, values[i], low, high)) {
            return false;
        }
    }
    return true;
}

bool mwi_check_affine(mwi_job *job, const char *what, const double *matrix) {
    for (size_t i = 0; i < 16; i++) {
        if (!isfinite(matrix[i])) {
            return mwi_fail(job, MW_ERROR_ARGUMENT, "element %zu of %s is %s", i, what,
                            mwi_show(matrix[i]).text);
        }
    }

    /* A computed inverse may be off by a rounding in its last row. */
    return fabs(matrix[3]) + fabs(matrix[7]) + fabs(matrix[11]) + fabs(matrix[15] - 1) <= 1e-12 ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "%s is not affine: its last row must be 0, 0, 0, 1",
                    what);
}

bool mwi_check_choice(mwi_job *job, const char *what, unsigned value, unsigned last) {
    return value <= last || mwi_fail(job, MW_ERROR_ARGUMENT, "%d is not %s", (int)value, what);
}
