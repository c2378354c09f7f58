/* The inside of a mesh. One that is shared never changes: operations make a copy, which is cheap
 * because the arrays are shared too. */
#ifndef MWI_MESH_MESH_H
#define MWI_MESH_MESH_H

#include "base/memory.h"
#include "mesh/array.h"

#include <meshwright/mesh.h>

enum {
    MWI_MOST_SETS = 256 /* of one attribute */
};

typedef struct mwi_stream {
    mw_attribute attribute;
    uint32_t set;
    mw_array *array;
} mwi_stream;

typedef MWI_LIST(mwi_stream) mwi_streams;

/* Every stream has `vertex_count` elements, an attribute's sets are numbered without gaps, joints
 * and weights come in pairs, and indices are in range. Values are finite. Only an `exposed` mesh
 * may break those last two rules, and no scene holds one. */
struct mw_mesh {
    atomic_size_t references;
    mw_context *ctx;
    char *name;
    uint64_t revision;

    /* The contents. */
    mw_topology topology;
    size_t vertex_count;
    mw_array *indices; /* NULL when the vertices are used in order */
    mwi_streams streams;
    MWI_LIST(mwi_streams) targets;
    MWI_LIST(char *) custom_names;
    mw_index tangent_uv_set;
    bool exposed; /* the caller has been given arrays to edit in place */
};

mw_mesh *mwi_mesh_create(mwi_job *job, mw_topology topology, size_t vertex_count);
mw_mesh *mwi_mesh_copy(mwi_job *job, const mw_mesh *mesh);

/* Releases what `*place` held, and gives it the caller's reference to `mesh`. */
void mwi_mesh_replace(mw_mesh **place, mw_mesh *mesh);

/* A job whose messages name the mesh. */
static inline mwi_job mwi_mesh_job(const mw_mesh *mesh) {
    return mwi_job_begin(mesh->ctx, mesh->name);
}

/* Ends a job that made a mesh, which is released if the job failed. */
mw_mesh *mwi_mesh_finish(mwi_job *job, mw_mesh *mesh, mw_error *err);

/* Each keeps its references, name and revision. */
void mwi_mesh_swap_contents(mw_mesh *a, mw_mesh *b);

/* A mesh of these vertices, with all their values and morphs, and no indices. */
mw_mesh *mwi_mesh_select(mwi_job *job, const mw_mesh *mesh, const uint32_t *vertices, size_t count);

/* A mesh with other indices, and only the vertices that they use, in their old order. Takes over
 * `indices`, which are MW_U32 and not yet shared, even on failure; NULL is a failure. */
mw_mesh *mwi_mesh_reindex(mwi_job *job, const mw_mesh *mesh, mw_topology topology,
                          mw_array *indices);

/* Replaces a mesh that has unused vertices with one that has not. */
bool mwi_mesh_drop_unused(mwi_job *job, mw_mesh **mesh);

void mwi_streams_free(const mw_context *ctx, mwi_streams *streams);

/* NULL when there is no such stream. */
mwi_stream *mwi_streams_entry(const mwi_streams *streams, mw_attribute attribute, uint32_t set);
mw_array *mwi_streams_find(const mwi_streams *streams, mw_attribute attribute, uint32_t set);

/* Adds or replaces. Takes over the caller's reference, even on failure; NULL is a failure. */
bool mwi_streams_put(mwi_job *job, mwi_streams *streams, mw_attribute attribute, uint32_t set,
                     mw_array *array);

static inline mw_array *mwi_mesh_array(const mw_mesh *mesh, mw_attribute attribute, uint32_t set) {
    return mwi_streams_find(&mesh->streams, attribute, set);
}

/* Removes an attribute's sets from `first_set` up, from the morph targets too. */
void mwi_mesh_remove(mw_mesh *mesh, mw_attribute attribute, uint32_t first_set);
void mwi_mesh_remove_targets(mw_mesh *mesh);

/* Removes one set, and moves the later ones down. */
void mwi_mesh_remove_set(mw_mesh *mesh, mw_attribute attribute, uint32_t set);

/* Makes `mesh` use the vertices of `other`, with their morph targets. */
bool mwi_mesh_share_vertices(mwi_job *job, mw_mesh *mesh, const mw_mesh *other);

/* Whether the two have the very same arrays, as parts of one vertex buffer do. */
bool mwi_mesh_same_vertices(const mw_mesh *a, const mw_mesh *b);

/* The set for a custom attribute's name, which is added if it is new. MW_NONE reports failure. */
uint32_t mwi_mesh_custom_set(mwi_job *job, mw_mesh *mesh, const char *name);

/* For messages: "positions". */
const char *mwi_attribute_noun(mw_attribute attribute);
bool mwi_attribute_allows(mw_attribute attribute, uint32_t components);

/* Indices, or vertices when there are none. */
size_t mwi_mesh_corner_count(const mw_mesh *mesh);
size_t mwi_mesh_line_count(const mw_mesh *mesh);

/* A mesh as separate points, lines or triangles, which have 1, 2 or 3 vertices each. */
uint32_t mwi_mesh_primitive_size(const mw_mesh *mesh);
size_t mwi_mesh_primitive_count(const mw_mesh *mesh);
void mwi_mesh_read_primitives(const mw_mesh *mesh, size_t first, size_t count, uint32_t *out);

/* Some of the indices as they are stored, or the vertices in order when there are none. */
void mwi_mesh_read_corners(const mw_mesh *mesh, size_t first, size_t count, uint32_t *out);

/* Three indices each for some of the triangles. */
void mwi_mesh_read_triangles(const mw_mesh *mesh, size_t first, size_t count, uint32_t *out);

/* Turns an unshared mesh's triangles over. Strips and fans become lists. */
bool mwi_mesh_reverse_winding(mwi_job *job, mw_mesh *mesh);

#endif
