/* The toolkit's internal interface. An operation takes the valid meshes of one surface. It never
 * edits one: it replaces those that it changes, so a caller can detect changes by the pointers. */
#ifndef MWI_MESH_OPERATIONS_H
#define MWI_MESH_OPERATIONS_H

#include "math/matrix.h"
#include "mesh/mesh.h"

#include <meshwright/toolkit.h>

typedef bool mwi_operation(mwi_job *job, mw_mesh **meshes, size_t count, const void *opts);

/* Each takes the options of its name, or a matrix, or none. */
mwi_operation mwi_compute_normals;
mwi_operation mwi_compute_tangents;
mwi_operation mwi_transform_meshes; /* an mwi_matrix */
mwi_operation mwi_weld_meshes;
mwi_operation mwi_clean_meshes;
mwi_operation mwi_extract_edges;

/* These give the defaults with the caller's options over them, and fail the job on a bad value. */
mw_normal_opts mwi_normal_opts_read(mwi_job *job, const mw_normal_opts *given);
mw_tangent_opts mwi_tangent_opts_read(mwi_job *job, const mw_tangent_opts *given);
mwi_matrix mwi_transform_matrix_read(mwi_job *job, const double *given);
mw_weld_opts mwi_weld_opts_read(mwi_job *job, const mw_weld_opts *given);
mw_edge_opts mwi_edge_opts_read(mwi_job *job, const mw_edge_opts *given);

/* As mw_mesh_merge. */
mw_mesh *mwi_merge_meshes(mwi_job *job, mw_mesh *const *meshes, size_t count);

/* Fails the job if the mesh is shared. */
bool mwi_mesh_check_unshared(mwi_job *job, const mw_mesh *mesh);

/* These fail the job on what editing in place can leave: a value that is not finite, and an index
 * out of range. */
bool mwi_mesh_check_values(mwi_job *job, const mw_mesh *mesh);
bool mwi_mesh_check_indices(mwi_job *job, const mw_mesh *mesh);

/* Ends a public call. `result` is a reference to `mesh` itself, or to what it should become if the
 * job has not failed, or NULL. */
mw_status mwi_mesh_commit(mwi_job *job, mw_mesh *mesh, mw_mesh *result, bool *changed,
                          mw_error *err);

/* The whole of a call: checks the mesh, runs the operation unless the job has failed, and commits.
 */
mw_status mwi_mesh_apply(mwi_job *job, mw_mesh *mesh, mwi_operation *operation, const void *opts,
                         bool *changed, mw_error *err);

#endif
