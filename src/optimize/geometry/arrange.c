/* Sharing equal vertices, dropping empty triangles, and putting both in order. */
#include "base/threads.h"
#include "mesh/equal.h"
#include "optimize/geometry/grid_groups.h"

typedef struct cleaning {
    const uint32_t *leaders;
    mwi_views placing;
    mw_view positions;
    uint32_t *corners;
} cleaning;

/* Most vertices differ in their positions, which are quick to compare at a constant size. */
static inline bool always_together(const cleaning *work, uint32_t a, uint32_t b) {
    const void *p = mwi_view_at(&work->positions, a);
    const void *q = mwi_view_at(&work->positions, b);
    const bool may_agree = work->positions.type == MW_F32 ? memcmp(p, q, 3 * sizeof(float)) == 0
                                                          : memcmp(p, q, 3) == 0;
    return may_agree && mwi_views_agree(&work->placing, a, b);
}

/* A triangle that is to go starts with MW_NONE. One that is merely flat stays, as it closes the
 * surface. */
static void mark_range(void *data, size_t begin, size_t end) {
    const cleaning *work = data;
    for (uint32_t *corners = work->corners + 3 * begin; corners < work->corners + 3 * end;
         corners += 3) {
        const uint32_t a = corners[0] = work->leaders[corners[0]];
        const uint32_t b = corners[1] = work->leaders[corners[1]];
        const uint32_t c = corners[2] = work->leaders[corners[2]];
        if (always_together(work, a, b) || always_together(work, b, c) ||
            always_together(work, c, a)) {
            corners[0] = MW_NONE;
        }
    }
}

static size_t remove_marked(uint32_t *corners, size_t count) {
    size_t kept = 0;
    while (kept < count && corners[3 * kept] != MW_NONE) {
        kept++;
    }
    for (size_t i = kept; i < count; i++) {
        if (corners[3 * i] != MW_NONE) {
            memmove(corners + 3 * kept++, corners + 3 * i, 3 * sizeof *corners);
        }
    }
    return kept;
}

/* Returns how many triangles are left. A mesh must keep one, or its part would go. */
static size_t weld_and_clean(mwi_job *job, const mw_mesh *mesh, uint32_t *corners, size_t count) {
    mwi_views everything = {0};
    cleaning work = {.positions = mwi_mesh_array(mesh, MW_POSITION, 0)->view, .corners = corners};
    uint32_t *leaders = mwi_views_add(job, &everything, mesh, mwi_any_stream, NULL) &&
                                mwi_views_add(job, &work.placing, mesh, mwi_placing_stream, NULL)
                            ? mwi_views_find_equal(job, &everything, mesh->vertex_count)
                            : NULL;
    if (leaders != NULL) {
        work.leaders = leaders;
        mwi_parallel_for(job->ctx, count, (size_t)4 * MWI_VERTEX_GRAIN, mark_range, &work);
        count = remove_marked(corners, count);
    }
    if (count == 0) {
        mwi_mesh_read_triangles(mesh, 0, ++count, corners);
    }
    mwi_free(job->ctx, leaders);
    mwi_free(job->ctx, everything.items);
    mwi_free(job->ctx, work.placing.items);
    return count;
}

/* A mesh whose vertices come in the order that `corners` first use them, which are renumbered. */
static mw_mesh *in_order_of_use(mwi_job *job, const mw_mesh *mesh, uint32_t *corners, size_t count,
                                bool keep_unused) {
    uint32_t *numbers = mwi_alloc(job, mesh->vertex_count, sizeof *numbers);
    uint32_t *order = mwi_alloc(job, mesh->vertex_count, sizeof *order);
    mw_mesh *made = NULL;
    if (numbers != NULL && order != NULL) {
        memset(numbers, 0xff, mesh->vertex_count * sizeof *numbers);
        uint32_t used = 0;
        for (size_t i = 0; i < count; i++) {
            if (numbers[corners[i]] == MW_NONE) {
                order[used] = corners[i];
                numbers[corners[i]] = used++;
            }
            corners[i] = numbers[corners[i]];
        }
        for (uint32_t i = 0; keep_unused && i < mesh->vertex_count; i++) {
            if (numbers[i] == MW_NONE) {
                order[used++] = i;
            }
        }
        made = mwi_mesh_select(job, mesh, order, used);
    }
    mwi_free(job->ctx, numbers);
    mwi_free(job->ctx, order);
    return made;
}

static bool arrange_triangles(mwi_job *job, mwi_grid_group_item *item,
                              const mwi_geometry_goal *goal) {
    const mw_mesh *mesh = item->mesh;
    size_t count = mw_mesh_triangle_count(mesh);
    mw_array *indices = mwi_array_create(job, MW_U32, 1, 3 * count);
    if (indices == NULL) {
        return false;
    }
    uint32_t *corners = mwi_array_data(indices);
    mwi_mesh_read_triangles(mesh, 0, count, corners);
    if (goal->reduce) {
        count = weld_and_clean(job, mesh, corners, count);
        indices->view.count = 3 * count;
    }
    if (mwi_ok(job) && goal->compression != MW_COMPRESS_DRACO) {
        mwi_order_triangles(job, mesh, corners, count, goal->compression);
    }
    mw_mesh *made = item->keeps_vertices
                        ? mwi_mesh_copy(job, mesh)
                        : in_order_of_use(job, mesh, corners, 3 * count, !goal->reduce);
    if (made != NULL) {
        made->topology = MW_TRIANGLES;
        mwi_array_replace(&made->indices, mwi_array_retain(indices));
        mwi_mesh_replace(&item->mesh, made);
    }
    mwi_array_release(indices);
    return mwi_ok(job);
}

static bool arrange_cloud(mwi_job *job, mwi_grid_group_item *item) {
    uint32_t *order = mwi_order_by_place(job, item->mesh);
    mw_mesh *made =
        order != NULL ? mwi_mesh_select(job, item->mesh, order, item->mesh->vertex_count) : NULL;
    if (made != NULL) {
        mwi_mesh_replace(&item->mesh, made);
    }
    mwi_free(job->ctx, order);
    return made != NULL;
}

bool mwi_item_arrange(mwi_job *job, mwi_grid_group_item *item, const mwi_geometry_goal *goal) {
    const mw_mesh *mesh = item->mesh;

    /* When only compressing, the order changes only for meshopt, whose ratio depends on it. */
    const bool coded = goal->compression == MW_COMPRESS_MESHOPT;
    const bool listed = mesh->topology == MW_TRIANGLES && mesh->indices != NULL;
    if (item->keeps_triangles || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL ||
        !(goal->reduce || (coded && listed))) {
        return true;
    }
    if (mw_mesh_triangle_count(mesh) > 0) {
        return arrange_triangles(job, item, goal);
    }
    if (item->keeps_vertices) {
        return true;
    }
    const bool cloud = mesh->topology == MW_POINTS && mesh->indices == NULL;
    return cloud ? arrange_cloud(job, item) : mwi_mesh_drop_unused(job, &item->mesh);
}
