/* Finding the vertices that are equal byte for byte, in whatever types they are stored. */
#ifndef MWI_MESH_EQUAL_H
#define MWI_MESH_EQUAL_H

#include "mesh/mesh.h"

typedef MWI_LIST(mw_view) mwi_views;

/* Adds the views of a mesh's streams and displacements for which `wanted` is true. */
typedef bool mwi_stream_test(const mwi_stream *stream, const void *data);
bool mwi_views_add(mwi_job *job, mwi_views *views, const mw_mesh *mesh, mwi_stream_test *wanted,
                   const void *data);

/* Predicates that ignore `data`: one accepts every stream, the other those that affect position. */
mwi_stream_test mwi_any_stream;
mwi_stream_test mwi_placing_stream;

bool mwi_views_agree(const mwi_views *views, size_t a, size_t b);

/* For each element, the first that agrees with it in all views. The caller frees them. */
uint32_t *mwi_views_find_equal(mwi_job *job, const mwi_views *views, size_t count);

#endif
