/* The vertices of a mesh in one pose, as plain doubles. */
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
    mwi_vertices vertices;
    double *colors;
    size_t color_components;
    double *uvs[MWI_DRAWN_UV_SETS];
    double *weights; /* of the joint that the heat map shows */
} mwi_shape;

/* Makes room for what the paint reads. */
bool mwi_shape_prepare(mwi_job *job, mwi_shape *shape, const mwi_paint *paint);
bool mwi_shape_fill(mwi_job *job, const mwi_shape *shape, const mw_pose *pose, mw_index joint);
void mwi_shape_free(const mw_context *ctx, mwi_shape *shape);

/* NULL when the map cannot be drawn on this shape. */
static inline const double *mwi_shape_uvs(const mwi_shape *shape, const mwi_paint_map *map) {
    const bool usable =
        map->mipmap != NULL && map->mipmap->level_count > 0 && map->uv_set < MWI_DRAWN_UV_SETS;
    return usable ? shape->uvs[map->uv_set] : NULL;
}

#endif
