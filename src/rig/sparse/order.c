#include "rig/sparse/order.h"

#include "base/memory.h"

#if MWI_WITH_AMD
#include <suitesparse/amd.h>

/* amd_2 is the ordering without amd_order's checks, copies and calls of malloc. */
bool mwi_order_unknowns(mwi_job *job, const mwi_sparse *matrix, uint32_t *order) {
    const size_t n = matrix->size;
    if (n == 0) {
        return true;
    }
    const size_t entries = matrix->starts[n];
    const size_t room = entries + entries / 5 + 2 * n;
    if (room > INT32_MAX) {
        return mwi_fail(job, MW_ERROR_LIMIT, "%zu unknowns are too many to solve for", n);
    }
    int *starts = mwi_alloc(job, 8 * n + room, sizeof *starts);
    if (starts == NULL) {
        return false;
    }
    int *lengths = starts + n;
    int *work = lengths + n;
    int *lists = work + 6 * n;
    for (size_t i = 0; i < n; i++) {
        starts[i] = (int)matrix->starts[i];
        lengths[i] = (int)(matrix->starts[i + 1] - matrix->starts[i]);
    }
    for (size_t i = 0; i < entries; i++) {
        lists[i] = (int)matrix->columns[i];
    }
    amd_2((int)n, starts, lists, lengths, (int)room, (int)entries, work, work + n, (int *)order,
          work + 2 * n, work + 3 * n, work + 4 * n, work + 5 * n, NULL, NULL);
    mwi_free(job->ctx, starts);
    return true;
}
#else
bool mwi_order_unknowns(mwi_job *job, const mwi_sparse *matrix, uint32_t *order) {
    for (uint32_t i = 0; i < matrix->size; i++) {
        order[i] = i;
    }
    return mwi_ok(job);
}
#endif
