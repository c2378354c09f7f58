#include "mesh/surface.h"

#include <string.h>

/* A counting sort. Each start is first the list's end, and comes down as the list fills. */
void mwi_fans_fill(const uint32_t *points, size_t corner_count, size_t point_count,
                   const mwi_fans *fans) {
    uint32_t *starts = fans->starts;
    uint32_t *corners = fans->corners;
    memset(starts, 0, (point_count + 1) * sizeof *starts);
    for (size_t corner = 0; corner < corner_count; corner++) {
        starts[points[corner]]++;
    }
    for (size_t point = 1; point <= point_count; point++) {
        starts[point] += starts[point - 1];
    }
    for (size_t corner = corner_count; corner-- > 0;) {
        corners[--starts[points[corner]]] = (uint32_t)corner;
    }
}

bool mwi_fans_create(mwi_job *job, const uint32_t *points, size_t corner_count, size_t point_count,
                     mwi_fans *fans) {
    fans->starts = mwi_alloc(job, point_count + 1, sizeof *fans->starts);
    fans->corners = mwi_alloc(job, corner_count, sizeof *fans->corners);
    if (fans->starts == NULL || fans->corners == NULL) {
        return false;
    }
    mwi_fans_fill(points, corner_count, point_count, fans);
    return true;
}

void mwi_fans_free(const mw_context *ctx, mwi_fans *fans) {
    mwi_free(ctx, fans->starts);
    mwi_free(ctx, fans->corners);
    *fans = (mwi_fans){0};
}
