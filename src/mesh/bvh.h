/* A bounding volume hierarchy (BVH) over triangles or boxes. Any thread may search it. */
#ifndef MWI_MESH_BVH_H
#define MWI_MESH_BVH_H

#include "base/memory.h"
#include "math/triangle.h"

enum {
    MWI_BVH_STACK = 65 /* for a traversal: a level for each bit of a key, then for each halving */
};

typedef struct mwi_bvh_node {
    mw_bounds box;
    uint32_t first; /* index into `items`; or of the first of two children, when `count` is 0 */
    uint32_t count;
} mwi_bvh_node;

typedef struct mwi_bvh {
    const mw_bounds *boxes; /* NULL in a tree of triangles */
    const double *positions;
    const uint32_t *corners;
    uint32_t *items;              /* indices of the triangles or boxes, in leaf order */
    MWI_LIST(mwi_bvh_node) nodes; /* empty when there are no items */
} mwi_bvh;

/* The arrays must outlive it. Free it even on failure. */
bool mwi_bvh_create(mwi_job *job, const double *positions, const uint32_t *corners, size_t count,
                    mwi_bvh *bvh);
bool mwi_bvh_of_boxes(mwi_job *job, const mw_bounds *boxes, size_t count, mwi_bvh *bvh);
void mwi_bvh_free(const mw_context *ctx, mwi_bvh *bvh);

typedef struct mwi_crossing {
    uint32_t triangle;
    double along; /* the position on the segment, from 0 to 1 */
    bool leaving; /* from the triangle's back to its front */
} mwi_crossing;

/* Visits, in no special order, the triangles that a segment crosses, until `visit` returns false.
 * Returns whether it never did. */
typedef bool mwi_crossing_visitor(void *data, mwi_crossing crossing);
bool mwi_bvh_cast(const mwi_bvh *bvh, mwi_vec3 from, mwi_vec3 to, mwi_crossing_visitor *visit,
                  void *data);

bool mwi_segment_meets_box(mwi_vec3 from, mwi_vec3 to, const mw_bounds *box);

/* Visits the items whose bounds overlap `box`. The other queries are for triangles only. */
typedef void mwi_overlap_visitor(void *data, uint32_t item);
void mwi_bvh_overlaps(const mwi_bvh *bvh, const mw_bounds *box, mwi_overlap_visitor *visit,
                      void *data);

/* The nearest triangle, or MW_NONE if there are none. */
mw_index mwi_bvh_nearest(const mwi_bvh *bvh, mwi_vec3 p, mwi_nearest *nearest);

#endif
