/* A GBO file is this header, then u16 arrays of positions, UVs, normals and indices, then padding
 * to a multiple of 4 bytes. */
#ifndef MWI_FORMATS_GBO_LAYOUT_H
#define MWI_FORMATS_GBO_LAYOUT_H

#include "base/memory.h"

typedef struct mwi_gbo_header {
    uint16_t vertex_count;
    uint16_t index_count;
    float ranges[3][2]; /* the lowest and the highest of each axis */
} mwi_gbo_header;

_Static_assert(sizeof(mwi_gbo_header) == 28, "the header is copied to and from files as it is");

/* Byte offsets in the file. */
typedef struct mwi_gbo_layout {
    size_t positions;
    size_t uvs;
    size_t normals;
    size_t indices;
    size_t end;
    size_t padded_end;
} mwi_gbo_layout;

static inline mwi_gbo_layout mwi_gbo_layout_of(const mwi_gbo_header *header) {
    const size_t component_size = sizeof(uint16_t) * header->vertex_count;
    mwi_gbo_layout layout = {.positions = sizeof *header};
    layout.uvs = layout.positions + 3 * component_size;
    layout.normals = layout.uvs + 2 * component_size;
    layout.indices = layout.normals + 3 * component_size;
    layout.end = layout.indices + sizeof(uint16_t) * header->index_count;
    layout.padded_end = mwi_round_up(layout.end, 4);
    return layout;
}

#endif
