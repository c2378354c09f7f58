/* A <sampler>'s keys, and their value at any time. */
#ifndef MWI_FORMATS_COLLADA_CURVES_H
#define MWI_FORMATS_COLLADA_CURVES_H

#include "formats/collada/values.h"

/* How a key leads to the next. */
typedef enum mwi_dae_interpolation {
    MWI_DAE_LINEAR,
    MWI_DAE_STEP,
    MWI_DAE_BEZIER,
    MWI_DAE_HERMITE
} mwi_dae_interpolation;

typedef struct mwi_dae_curve {
    const double *times; /* never decreasing */
    const double *values;
    size_t count;
    size_t stride;        /* the values that a key has */
    size_t width;         /* those of them that are used */
    const uint8_t *kinds; /* an interpolation for each key */

    /* For each value of each key, a time and a value, or only a value. */
    const double *in_tangents;
    const double *out_tangents;
    size_t tangent_size;

    bool curved;    /* somewhere it is Bezier or Hermite */
    bool in_matrix; /* it drives a matrix, or a part of one */
} mwi_dae_curve;

/* It lasts as long as the document. NULL when there are no keys, and on failure. */
const mwi_dae_curve *mwi_dae_read_curve(mwi_xml_document *doc, mwi_xml *sampler);

/* Writes `width` values. The first and last keys hold before and after. */
void mwi_dae_curve_at(const mwi_dae_curve *curve, double time, double *out);

#endif
