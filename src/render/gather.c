/* From a pose to a drawing. Nodes that show a mesh undeformed share one shape of it, and so do
 * neighbouring parts that have the same vertices. */
#include "render/studio.h"

#include "base/threads.h"
#include "scene/pose_iterator.h"

typedef struct gathering {
    mwi_job *job;
    mwi_studio *studio;
    const mw_pose *pose;
    mwi_drawing *drawing;
    mwi_map still_shapes; /* by mesh */
} gathering;

static mwi_shape *find_shape(gathering *work, mw_index node, const mw_mesh *mesh) {
    mwi_drawing *drawing = work->drawing;
    const bool deformed = mwi_pose_deforms(work->pose, node);
    const mw_index deformer = deformed ? node : MW_NONE;
    const mw_index known =
        deformed ? MW_NONE : mwi_map_get(&work->still_shapes, mwi_pointer_key(mesh));
    if (known != MW_NONE) {
        return drawing->shapes.items[known];
    }
    const size_t count = drawing->shapes.count;
    mwi_shape *shape = count > 0 ? drawing->shapes.items[count - 1] : NULL;
    if (shape == NULL || shape->node != deformer || !mwi_mesh_same_vertices(shape->mesh, mesh)) {
        shape = mwi_drawing_add_shape(work->job, drawing, mesh, deformer);
    }
    if (shape != NULL && !deformed) {
        mwi_map_set(work->job, &work->still_shapes, mwi_pointer_key(mesh),
                    (mw_index)drawing->shapes.count - 1);
    }
    return shape;
}

static void add_mesh(gathering *work, mw_index node, const mw_mesh *mesh, const mwi_paint *paint) {
    if (paint == NULL || mesh->vertex_count == 0 || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL) {
        return;
    }
    mwi_shape *shape = find_shape(work, node, mesh);
    if (shape == NULL || !mwi_shape_prepare(work->job, shape, paint)) {
        return;
    }
    mwi_draw draw = {.mesh = mesh, .shape = shape, .paint = paint};
    mwi_pose_iterator it = mwi_pose_iterate(work->job, work->pose, &node, 1);
    while (mwi_pose_next_visible(&it)) {
        draw.placement = it.matrix;
        draw.mirrored = it.mirrored;
        mwi_drawing_add(work->job, work->drawing, &draw);
    }
}

static void add_node(gathering *work, mw_index node) {
    mwi_studio *studio = work->studio;
    const mw_node *record = &studio->scene->nodes.items[node];
    mwi_pose_iterator it = mwi_pose_iterate(work->job, work->pose, &node, 1);
    if (!mwi_pose_next_visible(&it)) {
        return;
    }
    const mw_geometry *geometry = it.geometry;
    for (size_t i = 0; i < geometry->part_count && mwi_ok(work->job); i++) {
        const mw_part *part = &geometry->parts[i];
        add_mesh(work, node, part->mesh, mwi_studio_paint(work->job, studio, record, part));
    }
    mw_mesh *const *lines = studio->opts->edges && mwi_ok(work->job)
                                ? mwi_studio_edges(work->job, studio, record->geometry)
                                : NULL;
    for (size_t i = 0; lines != NULL && i < geometry->part_count && mwi_ok(work->job); i++) {
        if (lines[i] != geometry->parts[i].mesh) {
            add_mesh(work, node, lines[i], &studio->edge_ink);
        }
    }
}

static bool is_large(const void *data, size_t index) {
    const gathering *work = data;
    return work->drawing->shapes.items[index]->mesh->vertex_count > (size_t)4 * MWI_VERTEX_GRAIN;
}

static bool fill_shape(mwi_job *job, void *data, size_t index) {
    const gathering *work = data;
    return mwi_shape_fill(job, work->drawing->shapes.items[index], work->pose,
                          work->studio->opts->weights_joint);
}

bool mwi_studio_gather(mwi_job *job, mwi_studio *studio, const mw_pose *pose,
                       mwi_drawing *drawing) {
    gathering work = {.job = job, .studio = studio, .pose = pose, .drawing = drawing};
    for (size_t i = 0; i < studio->nodes.count && mwi_ok(job); i++) {
        add_node(&work, studio->nodes.items[i]);
    }
    mwi_map_free(job->ctx, &work.still_shapes);
    if (studio->opts->bones && mwi_ok(job)) {
        mwi_bone_overlay_draw(job, &studio->bones, pose, &studio->nodes,
                              studio->opts->weights_joint, drawing);
    }
    return mwi_ok(job) &&
           mwi_parallel_by_size(job, "posing", drawing->shapes.count, is_large, fill_shape, &work);
}
