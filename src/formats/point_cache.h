/* A mesh whose points are sampled in time: its first sample as the mesh, and each later one that
 * differs as a morph target. */
#ifndef MWI_FORMATS_POINT_CACHE_H
#define MWI_FORMATS_POINT_CACHE_H

#include "mesh/polygons.h"

/* How a reader gives its samples, which all have the topology of the first. */
typedef struct mwi_point_cache {
    const mwi_polygons *first; /* its matrix applies to all samples */
    size_t sample_count;
    bool normals_change; /* the first sample must then have a layer of them */
    const char *stage;   /* for progress; NULL inside a task */
    void *user;

    /* Whether a sample equals the one before it. */
    bool (*repeats)(void *user, size_t sample);

    /* Makes a sample the one that `point` and `normal` read. Returns whether its normals may differ
     * among the corners of one point. */
    bool (*open)(void *user, size_t sample);
    mwi_vec3 (*point)(void *user, size_t point);
    mwi_vec3 (*normal)(void *user, size_t face, size_t corner); /* zeros where there is none */

    /* Counts memory that is about to be taken, and fails the job past the limit. */
    bool (*budget)(void *user, uint64_t count, uint64_t size);
} mwi_point_cache;

/* As mwi_polygons_build. `shown` gets, for each sample, 0 for the mesh itself or a target's number
 * plus 1, so its last entry is the number of targets. */
bool mwi_point_cache_build(mwi_job *job, const mwi_point_cache *cache, mwi_submeshes *pieces,
                           uint32_t *shown);

#endif
