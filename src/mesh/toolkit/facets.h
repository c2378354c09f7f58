/* The facets of a surface: its connected sets of triangles that lie in one plane. They are the
 * polygons that a CAD part had before it was triangulated, so nothing about them depends on how
 * that was done. */
#ifndef MWI_MESH_TOOLKIT_FACETS_H
#define MWI_MESH_TOOLKIT_FACETS_H

#include "mesh/surface.h"

typedef struct mwi_facet {
    mwi_vec3 normal;    /* unit length, or zero if it has no area */
    mwi_vec3 spread[3]; /* the covariance matrix of the points of its area */
    uint32_t triangle_count;
} mwi_facet;

typedef struct mwi_facets {
    MWI_LIST(mwi_facet) list;
    uint32_t *of_triangle;
    uint32_t *twins; /* for each corner, the twin of the half-edge that starts there, or MW_NONE */
} mwi_facets;

/* Triangles are neighbours by their vertices' leaders. Free the facets even on failure. */
bool mwi_facets_create(mwi_job *job, const mwi_surface *surface, const uint32_t *leaders,
                       mwi_facets *facets);
void mwi_facets_free(const mw_context *ctx, mwi_facets *facets);

/* The width of the rectangle that has the facet's variance in a unit direction. */
double mwi_facet_width(const mwi_facet *facet, mwi_vec3 direction);

#endif
