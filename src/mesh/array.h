/* Reference-counted arrays. An array is filled before it is shared, and is immutable after that. */
#ifndef MWI_MESH_ARRAY_H
#define MWI_MESH_ARRAY_H

#include "base/blob.h"
#include "mesh/view.h"

#include <string.h>

struct mw_array {
    atomic_size_t references;
    mw_context *ctx;
    mwi_blob *blob;
    mw_view view;     /* aligned for its type */
    uint32_t columns; /* 2 to 4 when the elements are square matrices, and otherwise 1 */

    /* For unit directions and rotations: a writer may round each number to so many bits, as
     * math/packing.h does. With 0 they are written as they are. */
    uint32_t bits;

    /* A hint for writers: the quantisation step of each component, or 0 when it is not known. */
    double steps[3];

    atomic_int range_state;
    mwi_range range;
};

/* Packed, and not initialised. */
mw_array *mwi_array_create(mwi_job *job, mw_type type, uint32_t components, size_t count);

/* Points into `blob`, and retains it. */
mw_array *mwi_array_wrap(mwi_job *job, mwi_blob *blob, mw_view view);

/* The bytes of a slice. */
mw_array *mwi_array_of_bytes(mwi_job *job, mwi_slice bytes);

/* Takes no memory for its elements. */
mw_array *mwi_array_zeros(mwi_job *job, mw_type type, uint32_t components, size_t count);

/* A packed copy in the same type. */
mw_array *mwi_array_copy(mwi_job *job, const mw_view *view);

/* A packed copy in another type, to which the values must be suited. */
mw_array *mwi_array_convert(mwi_job *job, const mw_array *array, mw_type type);

/* The same, but `edit` first converts each run of elements to the numbers to store. It may be
 * called on any thread. */
typedef void mwi_element_editor(const void *data, double *values, size_t count, size_t components);
mw_array *mwi_array_map(mwi_job *job, const mw_array *array, mw_type type, mwi_element_editor *edit,
                        const void *data);

/* A packed copy of these elements, in the same type. */
mw_array *mwi_array_select(mwi_job *job, const mw_array *array, const uint32_t *elements,
                           size_t count);

/* Both accept NULL. */
mw_array *mwi_array_retain(mw_array *array);
void mwi_array_release(mw_array *array);

/* Releases what `*place` held, and gives it the caller's reference to `array`. */
void mwi_array_replace(mw_array **place, mw_array *array);

/* Exchanges the elements of two arrays of one shape, which no other thread can see yet. */
void mwi_array_swap_contents(mw_array *a, mw_array *b);

static inline void mwi_array_copy_rounding(mw_array *to, const mw_array *from) {
    to->bits = from->bits;
    memcpy(to->steps, from->steps, sizeof to->steps);
}

/* For filling an array that was just made. */
static inline void *mwi_array_data(mw_array *array) {
    return array->blob->data;
}

static inline size_t mwi_array_bytes(const mw_array *array) {
    return array->view.count * mwi_view_element_size(&array->view);
}

/* Computed on first use and kept. Any number of threads may ask at once. */
mwi_range mwi_array_range(mw_array *array);

/* For an array that has been edited in place. */
void mwi_array_forget_range(mw_array *array);

/* Fails the job, naming the element, if a value is outside `low` to `high` or not finite. */
bool mwi_array_check_within(mwi_job *job, const mw_array *array, double low, double high,
                            const char *what);

/* The largest of all components, as stored. */
double mwi_array_highest(mw_array *array);

#endif
