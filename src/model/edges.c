/* Pairing half-edges. Each is bucketed by the lower of its two points, so all half-edges of one
 * edge meet in a short list, and threads can take separate points. */
#include "base/threads.h"
#include "model/model.h"

#include <stdlib.h>

enum {
    LONGEST_SHORT_LIST = 24
};

typedef struct link_context {
    const mw_definition *definition;
    const mw_model_opts *opts;
    uint32_t *ends;    /* of each point's list */
    uint64_t *entries; /* (higher point << 32) | half-edge, so sorting groups each edge */
    mw_index *twins;
    uint8_t *flags;
} link_context;

static uint32_t lower(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* A counting sort: `ends` first counts, then holds each list's start, and moves up as it fills. */
static void bucket_half_edges(const link_context *work) {
    const mw_definition *definition = work->definition;
    const uint32_t *end = definition->triangles + 3 * definition->triangle_count;
    for (const uint32_t *t = definition->triangles; t < end; t += 3) {
        work->ends[lower(t[0], t[1])]++;
        work->ends[lower(t[1], t[2])]++;
        work->ends[lower(t[2], t[0])]++;
    }
    uint32_t start = 0;
    for (size_t point = 0; point < definition->point_count; point++) {
        const uint32_t count = work->ends[point];
        work->ends[point] = start;
        start += count;
    }
    uint32_t half_edge = 0;
    for (const uint32_t *t = definition->triangles; t < end; t += 3) {
        const uint32_t around[4] = {t[0], t[1], t[2], t[0]};
        for (size_t k = 0; k < 3; k++) {
            const uint32_t low = lower(around[k], around[k + 1]);
            const uint64_t high = around[k] ^ around[k + 1] ^ low;
            work->entries[work->ends[low]++] = high << 32 | half_edge++;
        }
    }
}

static int compare_entries(const void *a, const void *b) {
    const uint64_t first = *(const uint64_t *)a;
    const uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void sort_entries(uint64_t *entries, size_t count) {
    if (count > LONGEST_SHORT_LIST) {
        qsort(entries, count, sizeof *entries, compare_entries);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const uint64_t entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1] > entry; at--) {
            entries[at] = entries[at - 1];
        }
        entries[at] = entry;
    }
}

static mwi_vec3 face_normal(const mw_definition *definition, mw_index half_edge) {
    const uint32_t *triangle = definition->triangles + (size_t)half_edge / 3 * 3;
    return mwi_unit(mwi_triangle_cross(mwi_vec3_at(definition->points, triangle[0]),
                                       mwi_vec3_at(definition->points, triangle[1]),
                                       mwi_vec3_at(definition->points, triangle[2])));
}

/* A corner with no normal of its own is shaded by its face's. Returns whether it had one. */
static bool corner_normal(const mw_definition *definition, mw_index corner, mwi_vec3 *normal) {
    *normal = mwi_vec3_at(definition->normals, definition->corner_vertices[corner]);
    const bool own = normal->x != 0 || normal->y != 0 || normal->z != 0;
    if (!own) {
        *normal = face_normal(definition, corner);
    }
    return own;
}

static bool is_crease(const link_context *work, mw_index one, mw_index other) {
    return mwi_dot(face_normal(work->definition, one), face_normal(work->definition, other)) <
           work->opts->smooth_face_dot;
}

static bool is_sharp(const link_context *work, mw_index one, mw_index other, bool flipped) {
    if (work->definition->normals == NULL) {
        return is_crease(work, one, other);
    }
    const mw_index ours[2] = {one, mw_half_edge_next(one)};
    const mw_index theirs[2] = {flipped ? other : mw_half_edge_next(other),
                                flipped ? mw_half_edge_next(other) : other};
    bool smooth = true;
    bool any_own = false;
    for (size_t end = 0; end < 2; end++) {
        mwi_vec3 a;
        mwi_vec3 b;
        any_own |= corner_normal(work->definition, ours[end], &a);
        any_own |= corner_normal(work->definition, theirs[end], &b);
        smooth &= mwi_dot(a, b) > work->opts->smooth_normal_dot;
    }
    return any_own ? !smooth : is_crease(work, one, other);
}

static void link_pair(const link_context *work, mw_index one, mw_index other) {
    const bool flipped = work->definition->triangles[one] == work->definition->triangles[other];
    const unsigned flags = (flipped ? MW_EDGE_FLIPPED : 0U) |
                           (is_sharp(work, one, other, flipped) ? MW_EDGE_SHARP : 0U);
    work->twins[one] = flipped ? MW_NONE : other;
    work->twins[other] = flipped ? MW_NONE : one;
    work->flags[one] = (uint8_t)(flags | MW_EDGE_FIRST);
    work->flags[other] = (uint8_t)flags;
}

static void link_edge(const link_context *work, const uint64_t *entries, size_t count) {
    if (count == 2) {
        link_pair(work, (mw_index)entries[0], (mw_index)entries[1]);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        work->twins[(mw_index)entries[i]] = MW_NONE;
        work->flags[(mw_index)entries[i]] = count == 1 ? MW_EDGE_BORDER : MW_EDGE_NON_MANIFOLD;
    }
    work->flags[(mw_index)entries[0]] |= MW_EDGE_FIRST;
}

static void link_point_range(void *data, size_t begin, size_t end) {
    const link_context *work = data;
    for (size_t point = begin; point < end; point++) {
        const uint32_t start = point > 0 ? work->ends[point - 1] : 0;
        const size_t count = work->ends[point] - start;
        uint64_t *entries = work->entries + start;
        sort_entries(entries, count);
        for (size_t first = 0, next = 0; first < count; first = next) {
            while (next < count && entries[next] >> 32 == entries[first] >> 32) {
                next++;
            }
            link_edge(work, entries + first, next - first);
        }
    }
}

bool mwi_definition_link_edges(mwi_job *job, mw_definition *definition, const mw_model_opts *opts) {
    const size_t half_edges = 3 * definition->triangle_count;
    link_context work = {.definition = definition,
                         .opts = opts,
                         .ends = mwi_alloc_zeroed(job, definition->point_count, sizeof(uint32_t)),
                         .entries = mwi_alloc(job, half_edges, sizeof(uint64_t)),
                         .twins = mwi_alloc(job, half_edges, sizeof(mw_index)),
                         .flags = mwi_alloc(job, half_edges, sizeof(uint8_t))};
    definition->twins = work.twins;
    definition->edge_flags = work.flags;
    if (work.ends != NULL && work.entries != NULL && mwi_ok(job)) {
        bucket_half_edges(&work);
        mwi_parallel_for(job->ctx, definition->point_count, MWI_VERTEX_GRAIN, link_point_range,
                         &work);
    }
    mwi_free(job->ctx, work.ends);
    mwi_free(job->ctx, work.entries);
    return mwi_ok(job);
}
