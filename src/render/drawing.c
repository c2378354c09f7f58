#include "render/drawing.h"

#include <inttypes.h>

mwi_shape *mwi_drawing_add_shape(mwi_job *job, mwi_drawing *drawing, const mw_mesh *mesh,
                                 mw_index node) {
    mwi_shape *shape = mwi_list_reserve(job, &drawing->shapes, 1, sizeof(mwi_shape *))
                           ? mwi_alloc(job, 1, sizeof *shape)
                           : NULL;
    if (shape != NULL) {
        *shape = (mwi_shape){.mesh = mesh, .node = node};
        drawing->shapes.items[drawing->shapes.count++] = shape;
    }
    return shape;
}

static uint32_t corners_of_element(const mw_mesh *mesh) {
    if (mesh->topology == MW_POINTS) {
        return 1;
    }
    return mesh->topology >= MW_TRIANGLES ? 3 : 2;
}

static size_t count_elements(const mw_mesh *mesh) {
    return mesh->topology == MW_POINTS ? mwi_mesh_corner_count(mesh)
                                       : mw_mesh_triangle_count(mesh) + mwi_mesh_line_count(mesh);
}

/* Instances let a small file ask for any amount of work. */
static bool check_limits(mwi_job *job, const mwi_drawing *drawing, size_t more) {
    const uint64_t most_draws = mwi_min(job->ctx->opts.max_objects, UINT32_MAX);
    const uint64_t most_elements = mwi_min(job->ctx->opts.max_elements, UINT32_MAX);
    if (drawing->draws.count >= most_draws) {
        return mwi_fail(job, MW_ERROR_LIMIT, "there are over %" PRIu64 " meshes to draw",
                        most_draws);
    }
    return drawing->element_count + more <= most_elements ||
           mwi_fail(job, MW_ERROR_LIMIT,
                    "there are over %" PRIu64 " triangles, lines and points to draw",
                    most_elements);
}

bool mwi_drawing_add(mwi_job *job, mwi_drawing *drawing, const mwi_draw *draw) {
    const size_t count = count_elements(draw->mesh);
    const uint32_t index = (uint32_t)drawing->draws.count;
    mwi_draw *added = check_limits(job, drawing, count) ? MWI_PUSH(job, &drawing->draws) : NULL;
    if (added == NULL) {
        return false;
    }
    *added = *draw;
    added->corner_count = corners_of_element(draw->mesh);
    for (size_t first = 0; first < count; first += MWI_BATCH_SIZE) {
        mwi_batch *batch = MWI_PUSH(job, &drawing->batches);
        if (batch == NULL) {
            return false;
        }
        const size_t size = mwi_min(MWI_BATCH_SIZE, count - first);
        *batch =
            (mwi_batch){index, (uint32_t)first, (uint32_t)size, drawing->element_count + first};
    }
    drawing->element_count += count;
    drawing->point_count += added->corner_count == 1 ? count : 0;
    return true;
}

void mwi_drawing_aim(mwi_drawing *drawing, const mwi_camera *camera) {
    drawing->camera = camera;
    for (size_t i = 0; i < drawing->draws.count; i++) {
        mwi_draw *draw = &drawing->draws.items[i];
        draw->matrix = mwi_camera_place(camera, &draw->placement);
        draw->for_normals = mwi_matrix_for_normals(&draw->matrix);
    }
}

void mwi_drawing_free(const mw_context *ctx, mwi_drawing *drawing) {
    for (size_t i = 0; i < drawing->shapes.count; i++) {
        mwi_shape_free(ctx, drawing->shapes.items[i]);
        mwi_free(ctx, drawing->shapes.items[i]);
    }
    mwi_free(ctx, drawing->shapes.items);
    mwi_free(ctx, drawing->draws.items);
    mwi_free(ctx, drawing->batches.items);
    *drawing = (mwi_drawing){0};
}

void mwi_draw_read_corners(const mwi_draw *draw, size_t first, size_t count, uint32_t *out) {
    const mw_mesh *mesh = draw->mesh;
    if (draw->corner_count == 3) {
        mwi_mesh_read_triangles(mesh, first, count, out);
    } else if (mesh->topology == MW_POINTS || mesh->topology == MW_LINES) {
        mwi_mesh_read_corners(mesh, draw->corner_count * first, draw->corner_count * count, out);
    } else {
        for (size_t i = first; i < first + count; i++, out += 2) {
            mwi_mesh_read_corners(mesh, i, 1, out);
            mwi_mesh_read_corners(mesh, (i + 1) % mwi_mesh_corner_count(mesh), 1, out + 1);
        }
    }
}
