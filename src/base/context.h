#ifndef MWI_BASE_CONTEXT_H
#define MWI_BASE_CONTEXT_H

#include <meshwright/context.h>

#if defined(__x86_64__) && defined(__GNUC__)
#define MWI_HAS_AVX2 1
#else
#define MWI_HAS_AVX2 0
#endif

struct mw_context {
    mw_context_opts opts; /* with the allocator and the thread count filled in */
    bool use_avx2;
    struct mwi_pool *pool;
};

/* Gives a caller's options struct, which may be older or newer than ours, its defaults. */
void mwi_opts_init(void *opts, size_t size, const void *defaults, size_t defaults_size);

#endif
