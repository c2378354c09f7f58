/* For a caller that reports a job's warnings in its own way. */
#ifndef MWI_BASE_WARNINGS_H
#define MWI_BASE_WARNINGS_H

#include "base/job.h"

/* Gives each pending warning to `sink`, which may be NULL, and forgets it, even if the job has
 * failed. Returns how many occurrences strict mode would refuse. */
typedef void mwi_warning_sink(void *data, const mw_warning *warning);
size_t mwi_job_take_warnings(mwi_job *job, mwi_warning_sink *sink, void *data);

#endif
