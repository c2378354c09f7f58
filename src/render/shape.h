/* The vertices of a mesh in one pose, as plain arrays. */
#ifndef MWI_RENDER_SHAPE_H
#define MWI_RENDER_SHAPE_H

#include "render/paint.h"
#include "scene/pose.h"

enum {
    MWI_DRAWN_UV_SETS = 8
};

/* An array is NULL unless the mesh has it and some paint reads it. */
typedef struct mwi_shape {
    const mw_mesh *mesh;
    mw_index node; /* that deforms it, or MW_NONE */

    /* Floats or doubles: those of `vertices`, or the mesh's own where they need no change. */
    mw_view positions;
    mw_view normals;

    bool needs_normals;
    bool needs_tangents;
    mwi_vertices vertices;
    double *colors;
    size_t color_components;
    double *uvs[MWI_DRAWN_UV_SETS];
    double *weights; /* of the joint that the heat map shows */
} mwi_shape;

/* Makes room for what the paint reads. It may be called for several before the shape is filled. */
bool mwi_shape_prepare(mwi_job *job, mwi_shape *shape, const mwi_paint *paint);
bool mwi_shape_fill(mwi_job *job, mwi_shape *shape, const mw_pose *pose, mw_index joint);
void mwi_shape_free(const mw_context *ctx, mwi_shape *shape);

static inline mwi_vec3 mwi_vector_of(const mw_view *view, size_t vertex) {
    if (view->type == MW_F64) {
        return mwi_vec3_load(mwi_view_at(view, vertex));
    }
    const float *narrow = mwi_view_at(view, vertex);
    return (mwi_vec3){(double)narrow[0], (double)narrow[1], (double)narrow[2]};
}

/* NULL when the map cannot be drawn on this shape. */
static inline const double *mwi_shape_uvs(const mwi_shape *shape, const mwi_paint_map *map) {
    const bool usable =
        map->mipmap != NULL && map->mipmap->level_count > 0 && map->uv_set < MWI_DRAWN_UV_SETS;
    return usable ? shape->uvs[map->uv_set] : NULL;
}

#endif
