/* Lets Python run its signal handlers and a progress function during a call. */
#ifndef MWP_PROGRESS_H
#define MWP_PROGRESS_H

#include "bridge.h"

/* meshwright/_progress.py has the same layout. */
typedef struct mwp_poll {
    /* Has no arguments and no result, so that it can be a generator's __next__. */
    void (*resume)(void);
    const char *stage;
    double done;
    double last_time;
    bool each_stage; /* resume at the start of each stage too, and not only now and then */
    bool proceed;    /* `resume` sets this, or else the call is cancelled */
} mwp_poll;

/* `poll` must last as long as the call. */
MW_API void mwp_call_set_poll(mwb_call *call, mwp_poll *poll);

#endif
