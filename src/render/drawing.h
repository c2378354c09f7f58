/* All that one picture shows: meshes with their paints and places. An element is one of a mesh's
 * triangles, lines or points. */
#ifndef MWI_RENDER_DRAWING_H
#define MWI_RENDER_DRAWING_H

#include "render/camera.h"
#include "render/shape.h"

enum {
    MWI_BATCH_SIZE = 256, /* elements */
    MWI_BATCH_GRAIN = 32  /* batches that are worth handing to a thread */
};

/* A mesh at one place. */
typedef struct mwi_draw {
    const mw_mesh *mesh;
    const mwi_shape *shape;
    const mwi_paint *paint;
    mwi_matrix placement;   /* in the scene */
    bool mirrored;          /* its front is its clockwise side */
    bool on_top;            /* of all draws that are not */
    uint32_t corner_count;  /* of each element */
    mwi_matrix matrix;      /* once aimed: to the camera's frame */
    mwi_matrix for_normals; /* the same */
} mwi_draw;

/* A run of one draw's elements. */
typedef struct mwi_batch {
    uint32_t draw;
    uint32_t first;
    uint32_t count;
    size_t start; /* among the elements of all draws */
} mwi_batch;

/* It starts as all zeros. */
typedef struct mwi_drawing {
    MWI_LIST(mwi_shape *) shapes;
    MWI_LIST(mwi_draw) draws;
    MWI_LIST(mwi_batch) batches;
    size_t element_count;
    size_t point_count;
    const mwi_camera *camera; /* once aimed */
} mwi_drawing;

/* A shape with no arrays yet, which the drawing owns. */
mwi_shape *mwi_drawing_add_shape(mwi_job *job, mwi_drawing *drawing, const mw_mesh *mesh,
                                 mw_index node);

/* Copies a draw, which need be filled in only as far as `on_top`. */
bool mwi_drawing_add(mwi_job *job, mwi_drawing *drawing, const mwi_draw *draw);

void mwi_drawing_aim(mwi_drawing *drawing, const mwi_camera *camera);
void mwi_drawing_free(const mw_context *ctx, mwi_drawing *drawing);

/* The vertices of at most MWI_BATCH_SIZE elements. */
void mwi_draw_read_corners(const mwi_draw *draw, size_t first, size_t count, uint32_t *out);

/* In the camera's frame. */
static inline mwi_vec3 mwi_draw_point(const mwi_draw *draw, uint32_t vertex) {
    return mwi_matrix_point(&draw->matrix, mwi_vector_of(&draw->shape->positions, vertex));
}

#endif
