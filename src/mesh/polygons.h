/* The polygon builder. Readers describe their faces and layers as the file has them; this alone
 * triangulates, splits by material and makes vertices. */
#ifndef MWI_MESH_POLYGONS_H
#define MWI_MESH_POLYGONS_H

#include "math/matrix.h"
#include "mesh/mesh.h"

typedef enum mwi_scope {
    MWI_PER_CORNER,
    MWI_PER_POINT,
    MWI_PER_FACE,
    MWI_PER_MESH
} mwi_scope;

/* Normals, tangents, UVs or colours. A value that is missing, or not finite, counts as zeros, as
 * white for a colour, and as the face's own for a normal. */
typedef struct mwi_layer {
    mw_attribute attribute;
    mwi_scope scope;
    uint32_t components;
    const double *values;
    size_t value_count;
    const uint32_t *indices; /* from the scope's items to values, or NULL for the identity */
    size_t index_count;
} mwi_layer;

/* A face of two corners is a line, and one of a single corner a point. */
typedef struct mwi_polygons {
    const double *points; /* those that corners use are finite */
    size_t point_count;
    const uint32_t *corners;     /* a point for each, in range */
    const uint32_t *face_starts; /* one more than there are faces; no face is empty */
    size_t face_count;
    const uint32_t *face_groups; /* such as materials, below `group_count`; NULL for all 0 */
    size_t group_count;
    const mwi_layer *layers; /* an attribute's sets are numbered in this order */
    size_t layer_count;
    mwi_matrix matrix; /* applied to the result; one that mirrors also reverses the faces */
    bool v_up;         /* the UV origin is at the bottom left */

    /* If set, building calls this with each layer once it needs its values and indices no more. */
    void (*release_layer)(void *user, const mwi_layer *layer);
    void *user;
} mwi_polygons;

/* The faces of one group and kind. */
typedef struct mwi_submesh {
    mw_mesh *mesh;
    uint32_t group;
    uint32_t *points; /* each vertex's source point, for weights and morphs */
} mwi_submesh;

typedef MWI_LIST(mwi_submesh) mwi_submeshes;

/* The first point that a corner uses and that is not finite, or MW_NONE. */
mw_index mwi_polygons_find_bad_point(const mw_context *ctx, const mwi_polygons *polygons);

/* Submeshes come in order of group, triangles first. Free them even on failure. */
bool mwi_polygons_build(mwi_job *job, const mwi_polygons *polygons, mwi_submeshes *submeshes);
void mwi_submeshes_free(const mw_context *ctx, mwi_submeshes *submeshes);

/* The value of a layer at a corner of a face, or NULL when it has none. */
static inline const double *mwi_layer_value(const mwi_layer *layer, const mwi_polygons *polygons,
                                            size_t face, size_t corner) {
    size_t index = corner;
    if (layer->scope != MWI_PER_CORNER) {
        const size_t items[] = {corner, polygons->corners[corner], face, 0};
        index = items[layer->scope];
    }
    if (layer->indices != NULL) {
        index = index < layer->index_count ? layer->indices[index] : SIZE_MAX;
    }
    return index < layer->value_count ? layer->values + index * layer->components : NULL;
}

/* Newell's normal, whose length is twice the area. It is robust for concave and non-planar
 * faces. */
mwi_vec3 mwi_polygon_normal(const double *points, const uint32_t *corners, size_t count);

/* Memory that triangulating can use again. It starts as all zeros; free its `items`. */
typedef MWI_LIST(char) mwi_triangulation_scratch;

/* Cuts a polygon into count - 2 triangles, and writes three of its corners' places for each. A
 * simple polygon is covered exactly, also with holes joined to it by doubled edges. */
bool mwi_triangulate(mwi_job *job, mwi_triangulation_scratch *scratch, const double *points,
                     const uint32_t *corners, size_t count, uint32_t *out);

/* Which neighbouring faces shade as one. Exactly one is not NULL. */
typedef struct mwi_smoothing {
    const uint32_t *face_masks;  /* faces whose masks share a bit */
    const bool *smooth_edges;    /* for each corner, the edge to the next; one side is enough */
    const uint32_t *face_groups; /* faces with the same number, unless it is 0 */
} mwi_smoothing;

/* Area-weighted normals, three doubles for each corner and not yet unit. The caller frees them. */
double *mwi_polygons_smooth_normals(mwi_job *job, const mwi_polygons *polygons,
                                    mwi_smoothing smoothing);

#endif
