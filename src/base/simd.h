/* One function compiled twice: for any processor, and with AVX2. Nothing is fused or reordered, so
 * both give the same bits. */
#ifndef MWI_BASE_SIMD_H
#define MWI_BASE_SIMD_H

#include "base/context.h"

#if MWI_HAS_AVX2
#define MWI_WITH_AVX2 __attribute__((target("avx2"), flatten))
#else
#define MWI_WITH_AVX2
#endif

/* Defines `name`_avx2, which is `name` with all that it calls inlined. `call` is that call, after
 * `return` if there is a result. */
#define MWI_SIMD_VARIANT(result, name, parameters, call)                                           \
    MWI_WITH_AVX2 static result name##_avx2 parameters {                                           \
        call;                                                                                      \
    }

#define MWI_TUNED(ctx, name) ((ctx)->use_avx2 ? name##_avx2 : name)

#endif
