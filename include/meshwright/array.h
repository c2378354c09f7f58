/* Bulk numbers. An array keeps the type that its file had, and is read through a view. */
#ifndef MESHWRIGHT_ARRAY_H
#define MESHWRIGHT_ARRAY_H

#include "base.h"

typedef enum mw_type {
    MW_I8,
    MW_U8,
    MW_I16,
    MW_U16,
    MW_U32,
    MW_F32,
    MW_F64
} mw_type;

/* Fixed. Element i starts at data + i * stride. A view of nothing has a count of 0.
 * The data and the stride are aligned for the type. */
typedef struct mw_view {
    const void *data;
    size_t count;
    size_t stride; /* in bytes; 0 when all elements are the same one */
    uint32_t components;
    mw_type type;
    bool normalized; /* integers stand for 0 to 1, or -1 to 1 when signed */
} mw_view;

typedef struct mw_array mw_array;

/* `array` may be NULL, which gives a view of nothing. */
MW_API mw_view mw_array_view(const mw_array *array);

/* A view of the caller's tightly packed numbers. */
MW_API mw_view mw_view_make(const void *data, mw_type type, uint32_t components, size_t count);

/* These copy all count * components numbers out, with normalised integers scaled. */
MW_API void mw_view_read_doubles(mw_view view, double *out);
MW_API void mw_view_read_floats(mw_view view, float *out);

#endif
