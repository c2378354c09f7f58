/* Checks of a caller's arguments. Each fails the job with `what`, such as "the mass". */
#ifndef MWI_BASE_CHECKS_H
#define MWI_BASE_CHECKS_H

#include "base/job.h"

#include <float.h>

/* DBL_MAX stands for no bound, and DBL_MIN as `low` for "above 0". NAN is never within. */
bool mwi_check_range(mwi_job *job, const char *what, double value, double low, double high);
bool mwi_check_ranges(mwi_job *job, const char *what, const double *values, size_t count,
                      double low, double high);

/* 16 finite numbers, whose last row is 0, 0, 0, 1. */
bool mwi_check_affine(mwi_job *job, const char *what, const double *matrix);

/* For an enum whose values go from 0 to `last`. */
bool mwi_check_choice(mwi_job *job, const char *what, unsigned value, unsigned last);

#endif
