/* Finding duplicates. An item's *original* is the first that equals it, which may be itself, so a
 * list of them is a remap table for scene/remove.h. The caller frees it; NULL is a failure. */
#ifndef MWI_OPTIMIZE_TIDY_DUPLICATES_H
#define MWI_OPTIMIZE_TIDY_DUPLICATES_H

#include "base/text.h"
#include "mesh/array.h"

/* Appends an item's key to `out`. Items are equal when their keys are. */
typedef void mwi_serializer(mwi_text *out, const void *things, size_t index);

mw_index *mwi_find_originals(mwi_job *job, const void *things, size_t count,
                             mwi_serializer *serialize);

/* By shape and contents, whatever the strides. */
mw_index *mwi_find_original_arrays(mwi_job *job, mw_array *const *arrays, size_t count);

static inline void mwi_serialize_number(mwi_text *out, uint64_t number) {
    mwi_text_add(out, &number, sizeof number);
}

/* `values` may be NULL. */
void mwi_serialize_doubles(mwi_text *out, const double *values, size_t count);

/* `text` may be NULL. */
void mwi_serialize_text(mwi_text *out, const char *text);

#endif
