#include "mesh/array.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/threads.h"

#include <math.h>

enum {
    RANGE_UNKNOWN,
    RANGE_BEING_STORED,
    RANGE_KNOWN
};

mw_view mw_array_view(const mw_array *array) {
    return array != NULL ? array->view : (mw_view){0};
}

mw_array *mwi_array_wrap(mwi_job *job, mwi_blob *blob, mw_view view) {
    mw_array *array = mwi_alloc(job, 1, sizeof *array);
    if (array != NULL) {
        atomic_init(&array->references, 1);
        atomic_init(&array->range_state, RANGE_UNKNOWN);
        array->ctx = job->ctx;
        array->blob = mwi_blob_retain(blob);
        array->view = view;
        array->columns = 1;
        array->bits = 0;
        memset(array->steps, 0, sizeof array->steps);
    }
    return array;
}

mw_array *mwi_array_create(mwi_job *job, mw_type type, uint32_t components, size_t count) {
    mwi_blob *blob = mwi_blob_create(job, count, components * mwi_type_size(type));
    if (blob == NULL) {
        return NULL;
    }
    mw_array *array = mwi_array_wrap(job, blob, mw_view_make(blob->data, type, components, count));
    mwi_blob_release(blob);
    return array;
}

mw_array *mwi_array_of_bytes(mwi_job *job, mwi_slice bytes) {
    return mwi_array_wrap(job, bytes.blob, mw_view_make(bytes.data, MW_U8, 1, bytes.size));
}

mw_array *mwi_array_zeros(mwi_job *job, mw_type type, uint32_t components, size_t count) {
    static const double zeros[MWI_MAX_COMPONENTS] = {0};
    mw_view view = mw_view_make(zeros, type, components, count);
    view.stride = 0;
    return mwi_array_wrap(job, NULL, view);
}

mw_array *mwi_array_copy(mwi_job *job, const mw_view *view) {
    mw_array *copy = mwi_array_create(job, view->type, view->components, view->count);
    if (copy != NULL) {
        copy->view.normalized = view->normalized && !mwi_type_is_float(view->type);
        mwi_view_gather(view, 0, view->count, mwi_array_data(copy), copy->view.stride);
    }
    return copy;
}

typedef struct conversion {
    const mw_array *from;
    mw_array *to;
    mwi_element_editor *edit; /* may be NULL */
    const void *data;
} conversion;

static void narrow(const double *restrict values, size_t count, mw_type type, void *out) {
    if (type == MW_F32) {
        for (size_t i = 0; i < count; i++) {
            ((float *)out)[i] = (float)values[i];
        }
    } else if (type == MW_U32) {
        for (size_t i = 0; i < count; i++) {
            ((uint32_t *)out)[i] = (uint32_t)values[i];
        }
    } else if (type == MW_U16 || type == MW_I16) {
        for (size_t i = 0; i < count; i++) {
            ((uint16_t *)out)[i] = (uint16_t)(int32_t)values[i];
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            ((uint8_t *)out)[i] = (uint8_t)(int32_t)values[i];
        }
    }
}

static void convert_range(void *data, size_t begin, size_t end) {
    const conversion *work = data;
    const mw_view *from = &work->from->view;
    const mw_view *to = &work->to->view;
    if (work->edit == NULL && from->type == MW_F64 && to->type != MW_F64 &&
        mwi_view_is_packed(from) && (uintptr_t)from->data % _Alignof(double) == 0) {
        narrow(mwi_view_at(from, begin), (end - begin) * from->components, to->type,
               (char *)mwi_array_data(work->to) + begin * to->stride);
        return;
    }
    double scratch[MWI_BLOCK * MWI_MAX_COMPONENTS];
    for (size_t at = begin; at < end; at += MWI_BLOCK) {
        const size_t run = mwi_min(MWI_BLOCK, end - at);
        void *out = (char *)mwi_array_data(work->to) + at * to->stride;
        double *values = to->type == MW_F64 ? out : scratch;
        mwi_view_read(work->to->ctx, from, at, run, values);
        if (work->edit != NULL) {
            work->edit(work->data, values, run, from->components);
        }
        if (to->type != MW_F64) {
            narrow(scratch, run * from->components, to->type, out);
        }
    }
}

mw_array *mwi_array_convert(mwi_job *job, const mw_array *array, mw_type type) {
    return mwi_array_map(job, array, type, NULL, NULL);
}

mw_array *mwi_array_map(mwi_job *job, const mw_array *array, mw_type type, mwi_element_editor *edit,
                        const void *data) {
    const mw_view *view = &array->view;
    conversion work = {array, mwi_array_create(job, type, view->components, view->count), edit,
                       data};
    if (work.to != NULL) {
        work.to->columns = array->columns;
        mwi_parallel_for(job->ctx, view->count, (size_t)8 * MWI_VERTEX_GRAIN, convert_range, &work);
    }
    return work.to;
}

mw_array *mwi_array_retain(mw_array *array) {
    if (array != NULL) {
        atomic_fetch_add_explicit(&array->references, 1, memory_order_relaxed);
    }
    return array;
}

void mwi_array_release(mw_array *array) {
    if (array != NULL && atomic_fetch_sub(&array->references, 1) == 1) {
        mwi_blob_release(array->blob);
        mwi_free(array->ctx, array);
    }
}

void mwi_array_replace(mw_array **place, mw_array *array) {
    mwi_array_release(*place);
    *place = array;
}

void mwi_array_swap_contents(mw_array *a, mw_array *b) {
    mwi_blob *blob = a->blob;
    const mw_view view = a->view;
    a->blob = b->blob;
    a->view = b->view;
    b->blob = blob;
    b->view = view;
    mwi_array_forget_range(a);
    mwi_array_forget_range(b);
}

void mwi_array_forget_range(mw_array *array) {
    atomic_store(&array->range_state, RANGE_UNKNOWN);
}

mwi_range mwi_array_range(mw_array *array) {
    if (atomic_load(&array->range_state) == RANGE_KNOWN) {
        return array->range;
    }
    const mwi_range range = mwi_view_measure(array->ctx, &array->view);
    int expected = RANGE_UNKNOWN;
    if (atomic_compare_exchange_strong(&array->range_state, &expected, RANGE_BEING_STORED)) {
        array->range = range;
        atomic_store(&array->range_state, RANGE_KNOWN);
    }
    return range;
}

double mwi_array_highest(mw_array *array) {
    const mwi_range range = mwi_array_range(array);
    return fmax(fmax(range.high[0], range.high[1]), fmax(range.high[2], range.high[3]));
}

bool mwi_array_check_within(mwi_job *job, const mw_array *array, double low, double high,
                            const char *what) {
    double found = 0;
    const size_t place = mwi_view_find_outside(&array->view, low, high, &found);
    return place == array->view.count ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "element %zu of the %s is %s, which is out of range",
                    place, what, mwi_show(found).text);
}
