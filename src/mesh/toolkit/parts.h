/* Working on some of a surface's meshes. Neighbours in the list that share their vertices are a
 * *run*: it is worked on once, and still shares them afterwards. */
#ifndef MWI_MESH_TOOLKIT_PARTS_H
#define MWI_MESH_TOOLKIT_PARTS_H

#include "mesh/operations.h"
#include "mesh/surface.h"

typedef bool mwi_part_test(const mw_mesh *mesh, const void *opts);

/* Whether it has positions, and whether it has triangles between them. Neither reads `opts`. */
mwi_part_test mwi_part_has_vertices;
mwi_part_test mwi_part_has_faces;

/* Runs the operation on the meshes that pass the test, if there are any. */
bool mwi_parts_apply(mwi_job *job, mw_mesh **meshes, size_t count, mwi_part_test *test,
                     mwi_operation *operation, const void *opts);

/* Where the run that starts at `first` ends. */
size_t mwi_run_end(mw_mesh *const *meshes, size_t count, size_t first);

/* The same, as it was when the surface was made. All its meshes must have vertices. */
size_t mwi_surface_run_end(const mwi_surface *surface, size_t first);

/* Replaces each mesh with an unshared one that has these vertices. */
bool mwi_run_set_vertices(mwi_job *job, mw_mesh **run, size_t count, const mw_mesh *vertices);

/* Gives an unshared mesh a copy of these indices. */
bool mwi_part_set_corners(mwi_job *job, mw_mesh *mesh, mw_topology topology,
                          const uint32_t *corners, size_t count);

/* New indices for a run, one mesh's after another's. */
typedef struct mwi_run_indices {
    mw_array *indices; /* may be longer than is needed */
    uint32_t *corners; /* its data */
    size_t corner_count;
    struct mwi_wired_part {
        mw_topology topology;
        size_t end;
    } * parts;
} mwi_run_indices;

/* Free it even on failure. */
bool mwi_run_indices_create(mwi_job *job, size_t part_count, size_t most_corners,
                            mwi_run_indices *reindexed);
void mwi_run_indices_free(const mw_context *ctx, mwi_run_indices *reindexed);

/* Replaces the meshes with ones that have these indices, and only the `vertices` that they use. */
bool mwi_run_reindex(mwi_job *job, mw_mesh **run, size_t count, const mw_mesh *vertices,
                     const mwi_run_indices *reindexed);

/* One attribute of all the surface's vertices, and zeros where a mesh lacks it. The caller frees
 * them. */
double *mwi_surface_read(mwi_job *job, const mwi_surface *surface, mw_attribute attribute,
                         uint32_t set, size_t components);

static inline mw_array *mwi_array_of_doubles(mwi_job *job, const double *values,
                                             uint32_t components, size_t count) {
    const mw_view view = mw_view_make(values, MW_F64, components, count);
    return mwi_array_copy(job, &view);
}

static inline mwi_vec3 mwi_face_cross(const double *positions, const uint32_t *corners) {
    return mwi_triangle_cross(mwi_vec3_at(positions, corners[0]),
                              mwi_vec3_at(positions, corners[1]),
                              mwi_vec3_at(positions, corners[2]));
}

/* The L1 norm, which needs no square root. */
static inline double mwi_taxicab_length(mwi_vec3 v) {
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

/* Removes degenerate triangles and unused vertices. `positions` are the run's own. Each corner
 * first goes to its vertex's leader, unless `leaders` is NULL. */
bool mwi_clean_run(mwi_job *job, mw_mesh **run, size_t count, const double *positions,
                   const uint32_t *leaders);

#endif
