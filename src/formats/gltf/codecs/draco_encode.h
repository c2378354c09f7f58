/* A C interface to Draco's encoder, which allocates with operator new and not through the
 * context. */
#ifndef MWI_FORMATS_GLTF_DRACO_ENCODE_H
#define MWI_FORMATS_GLTF_DRACO_ENCODE_H

#include <meshwright/mesh.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mwi_draco_attribute {
    mw_attribute meaning;
    mw_view values;

    /* For each vertex, the first vertex that has the same value. Draco welds vertices of one
     * position, and drops the triangles that this makes degenerate. */
    const uint32_t *remap;

    /* Floats are rounded to 2^bits levels from `origin`, over `range`. With 0 they stay exact. */
    int bits;
    float origin[4];
    float range;

    bool from_previous; /* predict each value by the one before, and not from the surface */
} mwi_draco_attribute;

typedef struct mwi_draco_input {
    const mwi_draco_attribute *attributes; /* each one's id is its index here */
    size_t attribute_count;
    size_t vertex_count;
    const uint32_t *corners;
    size_t triangle_count;
    int speed; /* Draco's own scale, on which 0 tries hardest */

    /* Store the vertices of a seam apart, which saves finding each attribute's connectivity. */
    bool splits_seams;
} mwi_draco_input;

/* The counts are those that decoding gives. */
typedef struct mwi_draco_output {
    void *bytes; /* the caller frees them with free() */
    size_t size;
    size_t vertex_count;
    size_t triangle_count;
} mwi_draco_output;

/* MW_ERROR_UNSUPPORTED when Draco cannot hold the mesh, or this build has no Draco. */
mw_status mwi_draco_encode(const mwi_draco_input *input, mwi_draco_output *output);

#ifdef __cplusplus
}
#endif

#endif
