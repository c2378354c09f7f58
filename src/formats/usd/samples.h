/* Reading samples of arrays, and keying the transforms that they hold. */
#ifndef MWI_FORMATS_USD_SAMPLES_H
#define MWI_FORMATS_USD_SAMPLES_H

#include "formats/usd/importer.h"

/* 0 unless the value is texts. */
static inline size_t mwi_usd_text_count(const mwi_usd_value *value) {
    return value != NULL && value->type == MWI_USD_TEXTS ? value->count : 0;
}

/* 0 unless the value is numbers, with so many in an element. */
static inline size_t mwi_usd_element_count(const mwi_usd_value *value, size_t width) {
    return value != NULL && value->type == MWI_USD_NUMBERS && value->width == width ? value->count
                                                                                    : 0;
}

/* A bracket that holds one value. */
static inline mwi_usd_bracket mwi_usd_held(const mwi_usd_value *value) {
    return (mwi_usd_bracket){value, value, 0};
}

/* Reads an attribute of `prim` that is numbers, and fails the job if one is not finite. */
bool mwi_usd_read_finite(mwi_job *job, const mwi_usd_prim *prim, const char *name,
                         mwi_usd_bracket bracket, double *out);

/* The same into a new block, which the caller frees. NULL reports failure. */
double *mwi_usd_load_finite(mwi_job *job, const mwi_usd_prim *prim, const char *name,
                            mwi_usd_bracket bracket);

/* The stage's translation, rotation and scale in the scene's frame. Each part converts alone, so a
 * negative scale stays on its axis. */
mw_transform mwi_usd_convert_transform(const mwi_usd_importer *im, const double *translation,
                                       const double *rotation, const double *scale);

/* Gives a node the first of these transforms, and keys for all of them. */
bool mwi_usd_key_transforms(mwi_usd_importer *im, mw_index node, const double *times,
                            const mw_transform *transforms, size_t count);

#endif
