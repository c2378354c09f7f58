/* Reading runs of elements out of views of any type and stride. */
#ifndef MWI_MESH_VIEW_H
#define MWI_MESH_VIEW_H

#include "base/job.h"
#include "mesh/kernels.h"

enum {
    MWI_MAX_COMPONENTS = 16,
    MWI_BLOCK = 128,           /* elements in a run that stays in the first-level cache */
    MWI_VERTEX_GRAIN = 1 << 13 /* elements that are worth handing to a thread */
};

static inline size_t mwi_type_size(mw_type type) {
    static const uint8_t sizes[MWI_TYPE_COUNT] = {1, 1, 2, 2, 4, 4, 8};
    return sizes[type];
}

static inline bool mwi_type_is_float(mw_type type) {
    return type == MW_F32 || type == MW_F64;
}

static inline size_t mwi_view_element_size(const mw_view *view) {
    return view->components * mwi_type_size(view->type);
}

static inline bool mwi_view_is_packed(const mw_view *view) {
    return view->stride == mwi_view_element_size(view);
}

static inline const void *mwi_view_at(const mw_view *view, size_t index) {
    return (const char *)view->data + index * view->stride;
}

/* What a stored number is divided by: 1 unless the view is normalised. */
double mwi_view_divisor(const mw_view *view);

/* Copies elements as they are, `stride` bytes apart. */
void mwi_view_gather(const mw_view *view, size_t first, size_t count, void *out, size_t stride);

void mwi_view_read(const mw_context *ctx, const mw_view *view, size_t first, size_t count,
                   double *out);

/* The whole view, on all threads. */
void mwi_view_read_all(const mw_context *ctx, const mw_view *view, double *out);

/* For indices and joints. Values above `highest` become `highest`. */
void mwi_view_read_whole(const mw_view *view, size_t first, size_t count, uint32_t highest,
                         uint32_t *out);

/* out += weight × the elements, which go `out_components` apart. */
void mwi_view_add_scaled(const mw_context *ctx, const mw_view *view, size_t first, size_t count,
                         double weight, double *out, size_t out_components);

/* Fails the job unless a caller's view has data, a type, and no more elements than the limit. */
bool mwi_view_check(mwi_job *job, const mw_view *view, const char *what);

mwi_range mwi_view_measure(const mw_context *ctx, const mw_view *view);

/* The first element with a component outside `low` to `high` or not finite, or else the count. */
size_t mwi_view_find_outside(const mw_view *view, double low, double high, double *found);

#endif
