#ifndef MWI_BASE_FORK_H
#define MWI_BASE_FORK_H

#include "base/threads.h"

/* For the child of a fork, where the workers are gone and the lock may be held for ever. New
 * workers start when there is work. */
void mwi_pool_reset(mwi_pool *pool);

#endif
