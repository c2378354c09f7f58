#include "mesh/toolkit/parts.h"

#include "base/sizes.h"
#include "base/threads.h"

#include <string.h>

static bool same_element(const mw_array *array, uint32_t a, uint32_t b) {
    double values[2][MWI_MAX_COMPONENTS];
    mwi_view_read(array->ctx, &array->view, a, 1, values[0]);
    mwi_view_read(array->ctx, &array->view, b, 1, values[1]);
    return mwi_all_equal(values[0], values[1], array->view.components);
}

static bool move_alike(const mw_mesh *mesh, uint32_t a, uint32_t b) {
    bool alike = true;
    for (size_t i = 0; alike && i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        alike = (stream->attribute != MW_JOINTS && stream->attribute != MW_WEIGHTS) ||
                same_element(stream->array, a, b);
    }
    for (size_t i = 0; alike && i < mesh->targets.count; i++) {
        const mw_array *shifts = mwi_streams_find(&mesh->targets.items[i], MW_POSITION, 0);
        alike = shifts == NULL || same_element(shifts, a, b);
    }
    return alike;
}

/* Whether the area exceeds the rounding error of the cross product. */
static bool has_area(const double *positions, const uint32_t *corners) {
    const mwi_vec3 origin = mwi_vec3_at(positions, corners[0]);
    const mwi_vec3 a = mwi_sub(mwi_vec3_at(positions, corners[1]), origin);
    const mwi_vec3 b = mwi_sub(mwi_vec3_at(positions, corners[2]), origin);
    const double noise = 1e-15 * mwi_taxicab_length(a) * mwi_taxicab_length(b);
    return isinf(noise) || !(mwi_taxicab_length(mwi_cross(a, b)) <= noise);
}

/* A degenerate triangle stays so under morphs and skins if two corners always coincide, or if all
 * three move alike. */
static bool can_open(const mw_mesh *mesh, const double *positions, const uint32_t *corners) {
    bool rigid = true;
    for (size_t k = 0; k < 3; k++) {
        const uint32_t a = corners[k];
        const uint32_t b = corners[(k + 1) % 3];
        const bool alike = move_alike(mesh, a, b);
        if (alike && mwi_all_equal(positions + (size_t)3 * a, positions + (size_t)3 * b, 3)) {
            return false;
        }
        rigid &= alike;
    }
    return !rigid;
}

typedef struct clean_task {
    const mw_mesh *mesh;
    const double *positions;
    const uint32_t *leaders;
    uint32_t *corners; /* the mesh's part of the new indices */
    atomic_bool differs;
} clean_task;

static bool remap_to_leaders(const clean_task *work, size_t begin, size_t end) {
    bool differs = false;
    for (size_t i = begin; work->leaders != NULL && i < end; i++) {
        const uint32_t leader = work->leaders[work->corners[i]];
        differs |= leader != work->corners[i];
        work->corners[i] = leader;
    }
    return differs;
}

/* A triangle to remove is marked by MW_NONE in its first corner. */
static void mark_range(void *data, size_t begin, size_t end) {
    clean_task *work = data;
    mwi_mesh_read_triangles(work->mesh, begin, end - begin, work->corners + 3 * begin);
    bool differs = remap_to_leaders(work, 3 * begin, 3 * end);
    for (size_t i = begin; i < end; i++) {
        uint32_t *corners = work->corners + 3 * i;
        if (!has_area(work->positions, corners) &&
            !can_open(work->mesh, work->positions, corners)) {
            corners[0] = MW_NONE;
            differs = true;
        }
    }
    if (differs) {
        atomic_store(&work->differs, true);
    }
}

/* These two return the number of indices that remain. */
static size_t index_triangles(const mw_context *ctx, clean_task *work) {
    const size_t count = mw_mesh_triangle_count(work->mesh);
    mwi_parallel_for(ctx, count, MWI_VERTEX_GRAIN, mark_range, work);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (work->corners[3 * i] != MW_NONE) {
            memmove(work->corners + 3 * kept++, work->corners + 3 * i, 3 * sizeof(uint32_t));
        }
    }
    return 3 * kept;
}

static size_t index_others(clean_task *work) {
    const size_t count = mwi_mesh_corner_count(work->mesh);
    mwi_mesh_read_corners(work->mesh, 0, count, work->corners);
    if (remap_to_leaders(work, 0, count)) {
        atomic_store(&work->differs, true);
    }
    return count;
}

static bool uses_all(mwi_job *job, const mwi_run_indices *reindexed, size_t vertex_count) {
    bool *used = mwi_alloc_zeroed(job, vertex_count, sizeof *used);
    for (size_t i = 0; used != NULL && i < reindexed->corner_count; i++) {
        used[reindexed->corners[i]] = true;
    }
    const bool all = used == NULL || memchr(used, false, vertex_count) == NULL;
    mwi_free(job->ctx, used);
    return all;
}

bool mwi_clean_run(mwi_job *job, mw_mesh **run, size_t count, const double *positions,
                   const uint32_t *leaders) {
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most = mwi_size_sum(
            most, mwi_max(3 * mw_mesh_triangle_count(run[i]), mwi_mesh_corner_count(run[i])));
    }
    mwi_run_indices reindexed;
    if (mwi_run_indices_create(job, count, most, &reindexed)) {
        clean_task work = {.positions = positions, .leaders = leaders};
        for (size_t i = 0; i < count; i++) {
            const bool faces = run[i]->topology >= MW_TRIANGLES;
            work.mesh = run[i];
            work.corners = reindexed.corners + reindexed.corner_count;
            reindexed.corner_count +=
                faces ? index_triangles(job->ctx, &work) : index_others(&work);
            reindexed.parts[i].topology = faces ? MW_TRIANGLES : run[i]->topology;
            reindexed.parts[i].end = reindexed.corner_count;
        }
        if (atomic_load(&work.differs) || !uses_all(job, &reindexed, run[0]->vertex_count)) {
            mwi_run_reindex(job, run, count, run[0], &reindexed);
        }
    }
    mwi_run_indices_free(job->ctx, &reindexed);
    return mwi_ok(job);
}

static bool clean_placed(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    (void)opts;
    for (size_t first = 0, end = 0; first < count && mwi_ok(job); first = end) {
        end = mwi_run_end(meshes, count, first);
        mw_array *positions =
            mwi_array_convert(job, mwi_mesh_array(meshes[first], MW_POSITION, 0), MW_F64);
        if (positions != NULL) {
            mwi_clean_run(job, meshes + first, end - first, mwi_array_data(positions), NULL);
        }
        mwi_array_release(positions);
    }
    return mwi_ok(job);
}

bool mwi_clean_meshes(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts) {
    return mwi_parts_apply(job, meshes, count, mwi_part_has_vertices, clean_placed, opts);
}

mw_status mw_mesh_clean(mw_mesh *mesh, bool *changed, mw_error *err) {
    mwi_job job = mwi_mesh_job(mesh);
    return mwi_mesh_apply(&job, mesh, mwi_clean_meshes, NULL, changed, err);
}
