#ifndef MWI_OPTIMIZE_OPTIONS_H
#define MWI_OPTIMIZE_OPTIONS_H

#include "base/job.h"

#include <meshwright/optimize.h>

#define MWI_USUAL_TOLERANCE 0.00025

/* The defaults with the caller's options over them, and the format settled. Fails the job on a bad
 * value. `path` is NULL for memory. */
mw_optimize_opts mwi_optimize_opts_read(mwi_job *job, const mw_optimize_opts *given,
                                        const char *path);

bool mwi_compression_is_built(mw_compression compression);

#endif
