#include "diff/world_mesh.h"

#include "base/sizes.h"
#include "scene/pose_iterator.h"

bool mwi_world_mesh_create(mwi_job *job, const mw_scene *scene, mwi_world_mesh *mesh) {
    *mesh = (mwi_world_mesh){.scene = scene, .posed = &mesh->nodes};
    mesh->is_listed = mwi_alloc_zeroed(job, scene->nodes.count, sizeof(bool));
    if (!mwi_clip_player_create(job, scene, &mesh->player) ||
        !mwi_stage_list_nodes(job, scene, mw_scene_default_stage(scene), &mesh->nodes)) {
        return false;
    }
    mesh->pose = mesh->player.pose;
    for (size_t i = 0; i < mesh->nodes.count; i++) {
        mesh->is_listed[mesh->nodes.items[i]] = true;
    }
    return MWI_RESERVE(job, &mesh->moved, mesh->nodes.count) &&
           mwi_check_instance_limit(job, scene, &mesh->nodes);
}

size_t mwi_world_mesh_narrow(mwi_world_mesh *mesh, const mw_clip *clip) {
    mwi_clip_player_select(&mesh->player, clip);
    mesh->moved.count = 0;
    for (size_t i = 0; i < mesh->player.affected.count; i++) {
        const mw_index node = mesh->player.affected.items[i];
        if (mesh->is_listed[node]) {
            mesh->moved.items[mesh->moved.count++] = node;
        }
    }
    mesh->posed = clip != NULL ? &mesh->moved : &mesh->nodes;
    return mesh->posed->count;
}

void mwi_world_mesh_free(const mw_context *ctx, mwi_world_mesh *mesh) {
    mwi_free(ctx, mesh->parts.items);
    mwi_free(ctx, mesh->positions.items);
    mwi_free(ctx, mesh->normals.items);
    mwi_free(ctx, mesh->corners.items);
    mwi_free(ctx, mesh->nodes.items);
    mwi_bvh_free(ctx, &mesh->bvh);
    mwi_free(ctx, mesh->is_listed);
    mwi_free(ctx, mesh->moved.items);
    mwi_clip_player_free(ctx, &mesh->player);
}

/* The primitives are widened in place, from the last, by repeating their last corner. */
static void read_corners(const mwi_world_part *part, bool mirrored, uint32_t *corners) {
    const size_t size = mwi_mesh_primitive_size(part->part->mesh);
    mwi_mesh_read_primitives(part->part->mesh, 0, part->triangle_count, corners);
    const size_t second = mirrored && size == 3 ? 2 : size > 1;
    const size_t third = mirrored && size == 3 ? 1 : size - 1;
    for (size_t i = part->triangle_count; i-- > 0;) {
        const uint32_t *from = corners + i * size;
        const uint32_t read[3] = {from[0], from[second], from[third]};
        for (size_t k = 0; k < 3; k++) {
            corners[3 * i + k] = part->first_vertex + read[k];
        }
    }
}

static bool add_vertices(mwi_job *job, mwi_world_mesh *world, mwi_pose_iterator *it,
                         const mw_mesh *mesh, bool with_normals) {
    const mwi_deformation *deformation = mwi_pose_current_deformation(it);
    mwi_vertices out = {.positions = MWI_EXTEND(job, &world->positions, 3 * mesh->vertex_count)};
    if (with_normals) {
        double *normals = MWI_EXTEND(job, &world->normals, 3 * mesh->vertex_count);
        out.normals = mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL ? normals : NULL;
    }
    if (!mwi_ok(job)) {
        return false;
    }
    mwi_pose_deform(world->pose, it->node, mesh, deformation, out);
    if (!mwi_matrix_is_identity(&it->matrix)) {
        mwi_vertices_transform(job->ctx, out, mesh->vertex_count, &it->matrix);
    }
    return mwi_all_finite(out.positions, 3 * mesh->vertex_count) ||
           mwi_fail(job, MW_ERROR_LIMIT, "node %u is too large to measure", it->node);
}

/* Parts that share a vertex buffer also share its posed vertices. */
static void add_part(mwi_job *job, mwi_world_mesh *world, mwi_pose_iterator *it,
                     const mw_part *part, bool with_normals, size_t first_of_instance) {
    const mw_mesh *mesh = part->mesh;
    const size_t count = mwi_mesh_primitive_count(mesh);
    if (count == 0 || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL) {
        return;
    }
    const uint64_t limit = job->ctx->opts.max_elements;
    if (mwi_world_triangle_count(world) + count > limit ||
        mwi_world_vertex_count(world) + mesh->vertex_count > limit) {
        mwi_set_error(job, MW_ERROR_LIMIT,
                      "it draws too many triangles or vertices to compare" MWI_32_BIT_NOTE);
        return;
    }
    mwi_world_part added = {part, it->node, (uint32_t)mwi_world_vertex_count(world),
                            (uint32_t)mwi_world_triangle_count(world), (uint32_t)count};
    const mwi_world_part *last =
        world->parts.count > first_of_instance ? &world->parts.items[world->parts.count - 1] : NULL;
    if (last != NULL && mwi_mesh_same_vertices(last->part->mesh, mesh)) {
        added.first_vertex = last->first_vertex;
    } else if (!add_vertices(job, world, it, mesh, with_normals)) {
        return;
    }
    uint32_t *corners = MWI_EXTEND(job, &world->corners, 3 * count);
    if (corners != NULL && MWI_ADD(job, &world->parts, added)) {
        read_corners(&added, it->mirrored, corners);
    }
}

bool mwi_world_mesh_pose(mwi_job *job, mwi_world_mesh *mesh, const mw_clip *clip, double time) {
    mesh->parts.count = mesh->positions.count = mesh->normals.count = mesh->corners.count = 0;
    mwi_bvh_free(job->ctx, &mesh->bvh);
    mesh->bvh = (mwi_bvh){0};
    mwi_clip_player_select(&mesh->player, clip);
    mwi_clip_player_seek(&mesh->player, time);
    for (mwi_pose_iterator it =
             mwi_pose_iterate(job, mesh->pose, mesh->posed->items, mesh->posed->count);
         mwi_pose_next_visible(&it);) {
        const size_t first = mesh->parts.count;
        for (size_t i = 0; i < it.geometry->part_count && mwi_ok(job); i++) {
            add_part(job, mesh, &it, &it.geometry->parts[i], clip == NULL, first);
        }
    }
    return mwi_ok(job);
}

bool mwi_world_mesh_index(mwi_job *job, mwi_world_mesh *mesh) {
    return mesh->bvh.nodes.count > 0 || mesh->corners.count == 0 ||
           mwi_bvh_create(job, mesh->positions.items, mesh->corners.items,
                          mwi_world_triangle_count(mesh), &mesh->bvh);
}

bool mwi_world_meshes_equal(const mwi_world_mesh *a, const mwi_world_mesh *b) {
    const size_t count = a->corners.count;
    return a->positions.count == b->positions.count && count == b->corners.count &&
           mwi_all_equal(a->positions.items, b->positions.items, a->positions.count) &&
           (count == 0 ||
            memcmp(a->corners.items, b->corners.items, count * sizeof(uint32_t)) == 0);
}

const mwi_world_part *mwi_world_part_of(const mwi_world_mesh *mesh, size_t triangle) {
    size_t low = 0;
    for (size_t high = mesh->parts.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(mesh->parts.items[middle].first_triangle <= triangle ? &low : &high) = middle;
    }
    return &mesh->parts.items[low];
}

bool mwi_world_triangle_is_shared(const mwi_world_mesh *mesh, const mwi_world_mesh *other,
                                  size_t triangle) {
    bool shared = triangle < mwi_world_triangle_count(other);
    for (size_t i = 3 * triangle; shared && i < 3 * triangle + 3; i++) {
        shared = mwi_all_equal(mesh->positions.items + 3 * (size_t)mesh->corners.items[i],
                               other->positions.items + 3 * (size_t)other->corners.items[i], 3);
    }
    return shared;
}

static bool is_face(const mwi_world_mesh *mesh, size_t triangle) {
    return mwi_mesh_primitive_size(mwi_world_part_of(mesh, triangle)->part->mesh) == 3;
}

bool mwi_world_triangle_is_collapsed(const mwi_world_mesh *mesh, size_t triangle) {
    mwi_vec3 corners[3];
    mwi_world_triangle(mesh, triangle, corners);
    const mwi_vec3 normal = mwi_triangle_cross(corners[0], corners[1], corners[2]);
    return mwi_dot(normal, normal) == 0 && is_face(mesh, triangle);
}

double mwi_world_triangle_area(const mwi_world_mesh *mesh, size_t triangle, double width) {
    const uint32_t *vertices = mesh->corners.items + 3 * triangle;
    mwi_vec3 corners[3];
    mwi_world_triangle(mesh, triangle, corners);
    if (vertices[1] == vertices[2] && !is_face(mesh, triangle)) {
        return width * mwi_greater(width, mwi_length(mwi_sub(corners[1], corners[0])));
    }
    return mwi_length(mwi_triangle_cross(corners[0], corners[1], corners[2])) / 2;
}
