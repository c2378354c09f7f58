/* Takes the place of the C++ files in a build without Draco. The reader uses the fallback data, or
 * refuses the file, before it would call any of this. */
#include "formats/gltf/codecs/draco.h"
#include "formats/gltf/codecs/draco_encode.h"

#include <stdio.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

mwi_draco_counts mwi_draco_peek(const uint8_t *bytes, size_t size) {
    return (mwi_draco_counts){0};
}

mwi_draco_mesh *mwi_draco_decode(const uint8_t *bytes, size_t size, char *reason) {
    snprintf(reason, MWI_DRACO_REASON_SIZE, "this build has no Draco decoder");
    return NULL;
}

void mwi_draco_free(mwi_draco_mesh *mesh) {
}

size_t mwi_draco_vertex_count(const mwi_draco_mesh *mesh) {
    return 0;
}

size_t mwi_draco_triangle_count(const mwi_draco_mesh *mesh) {
    return 0;
}

void mwi_draco_read_triangles(const mwi_draco_mesh *mesh, uint32_t *out) {
}

bool mwi_draco_read_attribute(const mwi_draco_mesh *mesh, uint32_t id, mw_type type,
                              uint32_t components, void *out) {
    return false;
}
mw_status mwi_draco_encode(const mwi_draco_input *input, mwi_draco_output *output) {
    *output = (mwi_draco_output){0};
    return MW_ERROR_UNSUPPORTED;
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
