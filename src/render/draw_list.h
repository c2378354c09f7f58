/* All that one frame shows: posed vertex buffers, and draws that pair one with a shader and a
 * matrix. A primitive is a triangle, a line or a point. */
#ifndef MWI_RENDER_DRAW_LIST_H
#define MWI_RENDER_DRAW_LIST_H

#include "render/camera.h"
#include "render/shader.h"
#include "scene/pose.h"

enum {
    MWI_DRAWN_UV_SETS = 8
};

/* The posed vertices of a mesh. An array is NULL unless the mesh has that attribute and a shader
 * reads it. */
typedef struct mwi_vertex_buffer {
    const mw_mesh *mesh;
    mw_index node; /* that deforms it, or MW_NONE */

    /* Floats or doubles: those of `vertices`, or the mesh's own where they need no change. */
    mw_view positions;
    mw_view normals;
    mw_bounds bounds; /* of all positions, used or not */

    bool needs_normals;
    bool needs_tangents;
    mwi_vertices vertices;
    double *colors;
    size_t color_components;
    double *uvs[MWI_DRAWN_UV_SETS];
    double *weights; /* of the joint that the heat map shows */
} mwi_vertex_buffer;

/* Allocates the arrays that a shader reads. Call it for each shader, and then fill the buffer. */
bool mwi_vertex_buffer_prepare(mwi_job *job, mwi_vertex_buffer *buffer, const mwi_shader *shader);
bool mwi_vertex_buffer_fill(mwi_job *job, mwi_vertex_buffer *buffer, const mw_pose *pose,
                            mw_index joint);

static inline mwi_vec3 mwi_vector_of(const mw_view *view, size_t vertex) {
    if (view->type == MW_F64) {
        return mwi_vec3_load(mwi_view_at(view, vertex));
    }
    const float *narrow = mwi_view_at(view, vertex);
    return (mwi_vec3){(double)narrow[0], (double)narrow[1], (double)narrow[2]};
}

/* NULL when the map cannot be drawn on this vertex buffer. */
static inline const double *mwi_vertex_buffer_uvs(const mwi_vertex_buffer *buffer,
                                                  const mwi_shader_map *map) {
    const bool usable =
        map->mipmap != NULL && map->mipmap->level_count > 0 && map->uv_set < MWI_DRAWN_UV_SETS;
    return usable ? buffer->uvs[map->uv_set] : NULL;
}

enum {
    MWI_BATCH_SIZE = 256, /* primitives */
    MWI_BATCH_GRAIN = 32  /* batches that are worth handing to a thread */
};

/* One instance of a mesh. */
typedef struct mwi_draw {
    const mw_mesh *mesh;
    const mwi_vertex_buffer *buffer;
    const mwi_shader *shader;
    mwi_matrix placement;   /* in the scene */
    bool mirrored;          /* its front is its clockwise side */
    bool on_top;            /* drawn over all draws without this flag */
    uint32_t corner_count;  /* of each primitive */
    mwi_matrix matrix;      /* to the camera's frame, once the camera is set */
    mwi_matrix for_normals; /* the same, for normals */
} mwi_draw;

/* Consecutive primitives of one draw. */
typedef struct mwi_batch {
    uint32_t draw;
    uint32_t first;
    uint32_t count;
    size_t start; /* among the primitives of all draws */
} mwi_batch;

/* It starts as all zeros. */
typedef struct mwi_draw_list {
    MWI_LIST(mwi_vertex_buffer *) buffers;
    MWI_LIST(mwi_draw) draws;
    MWI_LIST(mwi_batch) batches;
    size_t primitive_count;
    size_t point_count;
    const mwi_camera *camera; /* NULL until it is set */
} mwi_draw_list;

/* Adds an empty vertex buffer, which the list owns. */
mwi_vertex_buffer *mwi_draw_list_add_buffer(mwi_job *job, mwi_draw_list *draw_list,
                                            const mw_mesh *mesh, mw_index node);

/* Copies a draw. The caller sets its fields up to `on_top`. */
bool mwi_draw_list_add(mwi_job *job, mwi_draw_list *draw_list, const mwi_draw *draw);

/* The number of batches before the overlay, which comes last; or all, if the overlay is alone. */
size_t mwi_draw_list_model_batches(const mwi_draw_list *draw_list);

void mwi_draw_list_set_camera(mwi_draw_list *draw_list, const mwi_camera *camera);
void mwi_draw_list_free(const mw_context *ctx, mwi_draw_list *draw_list);

/* In the camera's frame. */
static inline mwi_vec3 mwi_draw_point(const mwi_draw *draw, uint32_t vertex) {
    return mwi_matrix_point(&draw->matrix, mwi_vector_of(&draw->buffer->positions, vertex));
}

#endif
