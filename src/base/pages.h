/* Large blocks whose page faults are shared among threads. */
#ifndef MWI_BASE_PAGES_H
#define MWI_BASE_PAGES_H

#include "base/job.h"

/* mwi_alloc, for a block that will be written whole. Fresh pages can cost more than filling them
 * does. One thread would fault them all, and threads that fill neighbouring ranges would each clear
 * the same huge page. */
void *mwi_alloc_prefaulted(mwi_job *job, size_t count, size_t size);

#endif
