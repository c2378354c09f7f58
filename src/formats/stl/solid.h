/* What both forms of STL are read into: the facets of one solid, which share no points yet. */
#ifndef MWI_FORMATS_STL_SOLID_H
#define MWI_FORMATS_STL_SOLID_H

#include "formats/plain_model.h"

enum {
    MWI_STL_HEADER_SIZE = 84, /* with the count of facets */
    MWI_STL_FACET_SIZE = 50
};

typedef struct mwi_stl_solid {
    mwi_job *job;
    mw_scene *scene;
    const char *name;
    MWI_LIST(double) points; /* three numbers for each corner */
    MWI_LIST(uint32_t) face_starts;
    MWI_LIST(double) colors; /* three linear numbers for each facet, or none */
    size_t opposed_count;    /* facets whose stored normal is against their winding */
} mwi_stl_solid;

/* Makes a facet of the corners that were added to `points` since the last one. `color` is NULL for
 * all of a solid's facets or for none. */
bool mwi_stl_end_facet(mwi_stl_solid *solid, const double normal[3], const double *color);

/* Adds the solid to the scene, and empties it for the next. */
bool mwi_stl_end_solid(mwi_stl_solid *solid);
void mwi_stl_solid_free(mwi_stl_solid *solid);

bool mwi_stl_read_ascii(mwi_stl_solid *solid, mwi_slice file);
bool mwi_stl_read_binary(mwi_stl_solid *solid, mwi_slice file);

#endif
