/* From a pose to a draw list. Nodes that show a mesh undeformed share one vertex buffer, and so do
 * consecutive parts with the same vertices. */
#include "render/renderer.h"
#include "base/text.h"
#include "base/threads.h"
#include "mesh/operations.h"
#include "scene/plain_material.h"
#include "scene/pose_iterator.h"

static bool check_joint(mwi_job *job, const mw_scene *scene, mw_index node) {
    for (size_t i = 0; i < scene->skins.count; i++) {
        const mw_skin *skin = &scene->skins.items[i];
        for (size_t k = 0; k < skin->joint_count; k++) {
            if (skin->joints[k] == node) {
                return true;
            }
        }
    }
    return mwi_scene_check_index(job, scene, MW_NODES, node) &&
           mwi_fail(job, MW_ERROR_ARGUMENT,
                    "node %u \"%s\" is not a joint of any skin, so it has no weights", node,
                    mwi_name_or_empty(scene->nodes.items[node].name));
}

static void create_default_shaders(mwi_renderer *renderer) {
    renderer->clay = mwi_shader_plain((mwi_rgba){0.46F, 0.47F, 0.5F, 1});
    renderer->metal = mwi_shader_plain(mwi_rgba_grey(1));
    renderer->metal.metallic = renderer->metal.roughness = 1;
    renderer->metal.tint = MWI_TINT_COLORS;
    renderer->line_shader = mwi_shader_plain((mwi_rgba){0.16F, 0.18F, 0.22F, 1});
    renderer->heat = mwi_shader_plain(mwi_rgba_grey(1));
    renderer->heat.tint = MWI_TINT_WEIGHTS;
    renderer->heat.double_sided = true;
    renderer->edge_shader = mwi_shader_plain(mwi_rgba_grey(0.01F));
}

bool mwi_renderer_create(mwi_job *job, const mw_scene *scene, const mw_render_opts *opts,
                         mwi_renderer *renderer) {
    *renderer = (mwi_renderer){.scene = scene, .opts = opts, .textures.scene = scene};
    create_default_shaders(renderer);
    renderer->shaders = mwi_alloc_zeroed(job, scene->materials.count, sizeof(mwi_shader *));
    renderer->edges = mwi_alloc_zeroed(job, scene->geometries.count, sizeof(mw_mesh **));

    /* A file of motion alone has nothing else to show. */
    renderer->draws_bones = opts->bones || (scene->geometries.count == 0 && scene->skins.count > 0);
    return mwi_ok(job) &&
           mwi_stage_list_nodes(job, scene, mw_scene_default_stage(scene), &renderer->nodes) &&
           (opts->weights_joint == MW_NONE || check_joint(job, scene, opts->weights_joint)) &&
           (!renderer->draws_bones || mwi_bone_overlay_create(job, scene, &renderer->bones));
}

void mwi_renderer_free(const mw_context *ctx, mwi_renderer *renderer) {
    const mw_scene *scene = renderer->scene;
    for (size_t i = 0; renderer->shaders != NULL && i < scene->materials.count; i++) {
        mwi_free(ctx, renderer->shaders[i]);
    }
    for (size_t i = 0; renderer->edges != NULL && i < scene->geometries.count; i++) {
        mw_mesh **lines = renderer->edges[i];
        for (size_t k = 0; lines != NULL && k < scene->geometries.items[i].part_count; k++) {
            mw_mesh_release(lines[k]);
        }
        mwi_free(ctx, lines);
    }
    mwi_free(ctx, renderer->shaders);
    mwi_free(ctx, renderer->edges);
    mwi_free(ctx, renderer->nodes.items);
    mwi_textures_free(ctx, &renderer->textures);
    mwi_bone_overlay_free(ctx, &renderer->bones);
}

/* White lines and points would vanish on a white page, and so would the silhouette of a white matte
 * surface. NULL for a part that is drawn in its own material. */
static const mwi_shader *default_shader(const mwi_renderer *renderer, const mw_part *part) {
    const mw_mesh *mesh = part->mesh;
    const bool lit = mesh->topology >= MW_TRIANGLES || mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL;
    if (part->material == MW_NONE) {
        return lit || mwi_mesh_array(mesh, MW_COLOR, 0) != NULL ? &renderer->metal
                                                                : &renderer->line_shader;
    }
    if (mwi_part_is_bare(renderer->scene, part)) {
        return lit ? &renderer->clay : &renderer->line_shader;
    }
    return NULL;
}

static const mwi_shader *renderer_shader(mwi_job *job, mwi_renderer *renderer, const mw_node *node,
                                         const mw_part *part) {
    if (renderer->opts->weights_joint != MW_NONE) {
        const bool skinned =
            node->skin != MW_NONE && mwi_mesh_array(part->mesh, MW_JOINTS, 0) != NULL;
        return skinned ? &renderer->heat : &renderer->clay;
    }
    const mwi_shader *fallback = default_shader(renderer, part);
    if (fallback != NULL) {
        return fallback;
    }
    mwi_shader **shader = &renderer->shaders[part->material];
    if (*shader == NULL) {
        *shader = mwi_alloc(job, 1, sizeof **shader);
        if (*shader != NULL) {
            mwi_shader_of_material(job, &renderer->textures, part->material, *shader);
        }
    }
    return mwi_ok(job) ? *shader : NULL;
}

/* The lines keep their vertices' joints and morphs, so they serve for every pose. */
static mw_mesh *const *find_edges(mwi_job *job, mwi_renderer *renderer, mw_index geometry) {
    if (renderer->edges[geometry] != NULL) {
        return renderer->edges[geometry];
    }
    const mw_geometry *whole = &renderer->scene->geometries.items[geometry];
    mw_mesh **lines = mwi_alloc(job, whole->part_count, sizeof(mw_mesh *));
    if (lines == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < whole->part_count; i++) {
        lines[i] = mw_mesh_retain(whole->parts[i].mesh);
    }
    renderer->edges[geometry] = lines;
    const mw_edge_opts given = {sizeof given, renderer->opts->crease_degrees};
    const mw_edge_opts opts = mwi_edge_opts_read(job, &given);
    return mwi_ok(job) && mwi_extract_edges(job, lines, whole->part_count, &opts) ? lines : NULL;
}

typedef struct gather_context {
    mwi_job *job;
    mwi_renderer *renderer;
    const mw_pose *pose;
    mwi_draw_list *draw_list;
    mwi_map static_buffers; /* by mesh */
} gather_context;

static mwi_vertex_buffer *find_buffer(gather_context *work, mw_index node, const mw_mesh *mesh) {
    mwi_draw_list *draw_list = work->draw_list;
    const bool deformed = mwi_pose_deforms(work->pose, node);
    const mw_index deformer = deformed ? node : MW_NONE;
    const mw_index known =
        deformed ? MW_NONE : mwi_map_get(&work->static_buffers, mwi_pointer_key(mesh));
    if (known != MW_NONE) {
        return draw_list->buffers.items[known];
    }
    const size_t count = draw_list->buffers.count;
    mwi_vertex_buffer *buffer = count > 0 ? draw_list->buffers.items[count - 1] : NULL;
    if (buffer == NULL || buffer->node != deformer || !mwi_mesh_same_vertices(buffer->mesh, mesh)) {
        buffer = mwi_draw_list_add_buffer(work->job, draw_list, mesh, deformer);
    }
    if (buffer != NULL && !deformed) {
        mwi_map_set(work->job, &work->static_buffers, mwi_pointer_key(mesh),
                    (mw_index)draw_list->buffers.count - 1);
    }
    return buffer;
}

static void add_mesh(gather_context *work, mw_index node, const mw_mesh *mesh,
                     const mwi_shader *shader) {
    if (shader == NULL || mesh->vertex_count == 0 || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL) {
        return;
    }
    mwi_vertex_buffer *buffer = find_buffer(work, node, mesh);
    if (buffer == NULL || !mwi_vertex_buffer_prepare(work->job, buffer, shader)) {
        return;
    }
    mwi_draw draw = {.mesh = mesh, .buffer = buffer, .shader = shader};
    mwi_pose_iterator it = mwi_pose_iterate(work->job, work->pose, &node, 1);
    while (mwi_pose_next_visible(&it)) {
        draw.placement = it.matrix;
        draw.mirrored = it.mirrored;
        mwi_draw_list_add(work->job, work->draw_list, &draw);
    }
}

static void add_node(gather_context *work, mw_index node) {
    mwi_renderer *renderer = work->renderer;
    const mw_node *record = &renderer->scene->nodes.items[node];
    mwi_pose_iterator it = mwi_pose_iterate(work->job, work->pose, &node, 1);
    if (!mwi_pose_next_visible(&it)) {
        return;
    }
    const mw_geometry *geometry = it.geometry;
    for (size_t i = 0; i < geometry->part_count && mwi_ok(work->job); i++) {
        const mw_part *part = &geometry->parts[i];
        add_mesh(work, node, part->mesh, renderer_shader(work->job, renderer, record, part));
    }
    mw_mesh *const *lines = renderer->opts->edges && mwi_ok(work->job)
                                ? find_edges(work->job, renderer, record->geometry)
                                : NULL;
    for (size_t i = 0; lines != NULL && i < geometry->part_count && mwi_ok(work->job); i++) {
        if (lines[i] != geometry->parts[i].mesh) {
            add_mesh(work, node, lines[i], &renderer->edge_shader);
        }
    }
}

static bool is_large(const void *data, size_t index) {
    const gather_context *work = data;
    return work->draw_list->buffers.items[index]->mesh->vertex_count > (size_t)4 * MWI_VERTEX_GRAIN;
}

static bool fill_buffer(mwi_job *job, void *data, size_t index) {
    const gather_context *work = data;
    return mwi_vertex_buffer_fill(job, work->draw_list->buffers.items[index], work->pose,
                                  work->renderer->opts->weights_joint);
}

bool mwi_renderer_build_draw_list(mwi_job *job, mwi_renderer *renderer, const mw_pose *pose,
                                  mwi_draw_list *draw_list) {
    gather_context work = {.job = job, .renderer = renderer, .pose = pose, .draw_list = draw_list};
    for (size_t i = 0; i < renderer->nodes.count && mwi_ok(job); i++) {
        add_node(&work, renderer->nodes.items[i]);
    }
    mwi_map_free(job->ctx, &work.static_buffers);
    if (renderer->draws_bones && mwi_ok(job)) {
        mwi_bone_overlay_draw(job, &renderer->bones, pose, &renderer->nodes,
                              renderer->opts->weights_joint, draw_list);
    }
    return mwi_ok(job) && mwi_parallel_by_size(job, "posing", draw_list->buffers.count, is_large,
                                               fill_buffer, &work);
}
