/* The faces of one <triangles>, <polylist> or the like. */
#ifndef MWI_FORMATS_COLLADA_FACES_H
#define MWI_FORMATS_COLLADA_FACES_H

#include "formats/collada/values.h"

typedef struct mwi_dae_faces {
    /* Given: a *tuple* is the `stride` indices of one corner, of which one is its point. */
    size_t stride;
    size_t point_offset;
    const double *points;
    size_t point_count;

    mwi_dae_indices tuples;
    mwi_dae_indices corners; /* a tuple for each */
    mwi_dae_indices starts;  /* of each face's corners, and then their end */
} mwi_dae_faces;

bool mwi_dae_is_primitive(const mwi_xml *element);

/* Free them even on failure. */
bool mwi_dae_read_faces(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces);
void mwi_dae_faces_free(const mw_context *ctx, mwi_dae_faces *faces);

static inline uint32_t mwi_dae_point_of(const mwi_dae_faces *faces, size_t tuple) {
    return faces->tuples.items[tuple * faces->stride + faces->point_offset];
}

#endif
