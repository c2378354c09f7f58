/* Triangles to collide with. */
#ifndef MWI_PHYSICS_SHAPES_SHELL_H
#define MWI_PHYSICS_SHAPES_SHELL_H

#include "mesh/bvh.h"
#include "mesh/surface.h"

typedef struct mwi_shell {
    double *points;
    uint32_t *corners; /* welded, and only of the triangles that have an area */
    size_t triangle_count;
    mwi_fans fans;
    mwi_bvh tree;
} mwi_shell;

/* The points are copied, less `origin`. Free it even on failure. */
bool mwi_shell_create(mwi_job *job, const double *points, size_t point_count, mwi_vec3 origin,
                      const uint32_t *triangles, size_t triangle_count, mwi_shell *shell);
void mwi_shell_free(const mw_context *ctx, mwi_shell *shell);

#endif
