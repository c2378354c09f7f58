/* Finding equal things. A thing's *twin* is the first that equals it, which may be itself. So a
 * list of twins serves as the fates of scene/remove.h. The caller frees it; NULL is a failure. */
#ifndef MWI_OPTIMIZE_TIDY_TWINS_H
#define MWI_OPTIMIZE_TIDY_TWINS_H

#include "base/text.h"
#include "mesh/array.h"

/* Adds all that matters of a thing to `out`. Things are equal when those bytes are. */
typedef void mwi_signer(mwi_text *out, const void *things, size_t index);

mw_index *mwi_find_twins(mwi_job *job, const void *things, size_t count, mwi_signer *sign);

/* By shape and contents, whatever the strides. */
mw_index *mwi_find_twin_arrays(mwi_job *job, mw_array *const *arrays, size_t count);

static inline void mwi_sign_number(mwi_text *out, uint64_t number) {
    mwi_text_add(out, &number, sizeof number);
}

/* `values` may be NULL. */
void mwi_sign_doubles(mwi_text *out, const double *values, size_t count);

/* `text` may be NULL. */
void mwi_sign_text(mwi_text *out, const char *text);

#endif
