/* A C interface to the Draco library, which allocates with operator new and not through the
 * context. */
#ifndef MWI_FORMATS_GLTF_DRACO_H
#define MWI_FORMATS_GLTF_DRACO_H

#include <meshwright/array.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MWI_DRACO_REASON_SIZE = 100
};

typedef struct mwi_draco_mesh mwi_draco_mesh;

/* The counts in the stream's header, or zeros where it cannot be read. */
typedef struct mwi_draco_counts {
    uint64_t vertices;
    uint64_t triangles;
} mwi_draco_counts;

mwi_draco_counts mwi_draco_peek(const uint8_t *bytes, size_t size);

#define MWI_DRACO_NO_MEMORY "it asks for more memory than there is"

/* NULL, with a reason, if the data is damaged or memory runs out. */
mwi_draco_mesh *mwi_draco_decode(const uint8_t *bytes, size_t size, char *reason);
void mwi_draco_free(mwi_draco_mesh *mesh);

size_t mwi_draco_vertex_count(const mwi_draco_mesh *mesh);
size_t mwi_draco_triangle_count(const mwi_draco_mesh *mesh);
void mwi_draco_read_triangles(const mwi_draco_mesh *mesh, uint32_t *out);

/* Writes a packed element for each vertex. False if there is no such attribute, or it does not fit.
 */
bool mwi_draco_read_attribute(const mwi_draco_mesh *mesh, uint32_t id, mw_type type,
                              uint32_t components, void *out);

#ifdef __cplusplus
}
#endif

#endif
