/* Merges the meshes of several nodes into one surface, and writes its weights back to them. */
#include "rig/scene/merged_mesh.h"

#include "math/bounds.h"
#include "mesh/toolkit/parts.h"

bool mwi_merged_mesh_add(mwi_job *job, mwi_merged_mesh *merged, mw_index node,
                         const mwi_matrix *frame) {
    return MWI_ADD(job, &merged->submeshes, (mwi_submesh){.node = node, .frame = *frame});
}

/* Takes over the caller's reference, even on failure; NULL is a failure. */
static void add_mesh(mwi_job *job, mwi_merged_mesh *merged, mw_mesh *mesh, mw_index part) {
    if (mesh != NULL && mwi_list_reserve(job, &merged->meshes, 1, sizeof(mw_mesh *)) &&
        MWI_RESERVE(job, &merged->parts, 1)) {
        merged->meshes.items[merged->meshes.count++] = mesh;
        merged->parts.items[merged->parts.count++] = part;
    } else {
        mw_mesh_release(mesh);
    }
}

static void list_meshes(mwi_job *job, const mw_scene *scene, mwi_merged_mesh *merged,
                        mwi_submesh *submesh) {
    const mw_node *node = &scene->nodes.items[submesh->node];
    const mw_geometry *geometry = &scene->geometries.items[node->geometry];
    submesh->first_mesh = merged->meshes.count;
    for (mw_index i = 0; i < geometry->part_count; i++) {
        mw_mesh *mesh = geometry->parts[i].mesh;
        if (mwi_part_has_vertices(mesh, NULL) &&
            (node->skin == MW_NONE || mwi_mesh_array(mesh, MW_JOINTS, 0) != NULL)) {
            add_mesh(job, merged, mw_mesh_retain(mesh), i);
        }
    }
    submesh->end_mesh = merged->meshes.count;

    /* An empty mesh separates submeshes, so that those in different frames do not share vertices.
     * */
    add_mesh(job, merged, mwi_mesh_create(job, MW_TRIANGLES, 0), MW_NONE);
}

static void place_vertices(const mw_pose *pose, mwi_surface *surface, const mwi_submesh *submesh) {
    const mwi_deformation morphs = {.weights = mwi_pose_active_weights(pose, submesh->node)};
    for (size_t i = submesh->first_mesh; morphs.weights != NULL && i < submesh->end_mesh; i++) {
        mwi_morph_stream(surface->meshes[i], &morphs, MW_POSITION, 0,
                         surface->positions + (size_t)3 * surface->first_vertices[i]);
    }
    for (size_t i = submesh->first_vertex; i < submesh->end_vertex; i++) {
        const mwi_vec3 placed =
            mwi_matrix_point(&submesh->frame, mwi_vec3_at(surface->positions, i));
        mwi_vec3_store(surface->positions + 3 * i, placed);
        mwi_bounds_add(&surface->bounds, placed);
    }
}

static double enclosed_volume(const mwi_surface *surface, const mwi_submesh *submesh) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = submesh->first_vertex; i < submesh->end_vertex; i++) {
        mwi_bounds_add(&bounds, mwi_vec3_at(surface->positions, i));
    }
    double volume = 0;
    for (size_t i = surface->first_triangles[submesh->first_mesh];
         i < surface->first_triangles[submesh->end_mesh]; i++) {
        const uint32_t *corners = surface->corners + 3 * i;
        const mwi_vec3 arm =
            mwi_sub(mwi_vec3_at(surface->positions, corners[0]), mwi_bounds_centre(&bounds));
        volume += mwi_dot(arm, mwi_face_cross(surface->positions, corners)) / 6;
    }
    return volume;
}

/* Viewers flip winding by the node's determinant, while skinning mirrors by the joints. Where the
 * two disagree, the sign of the enclosed volume decides. */
static void face_outwards(const mw_pose *pose, const mwi_surface *surface,
                          const mwi_submesh *submesh) {
    const bool by_frame = mwi_matrix_determinant(&submesh->frame) < 0;
    const bool by_node = mwi_matrix_determinant(&pose->nodes[submesh->node].world) < 0;
    const bool inwards = by_frame == by_node ? by_frame : enclosed_volume(surface, submesh) < 0;
    for (size_t i = surface->first_triangles[submesh->first_mesh];
         inwards && i < surface->first_triangles[submesh->end_mesh]; i++) {
        uint32_t *corners = surface->corners + 3 * i;
        const uint32_t second = corners[1];
        corners[1] = corners[2];
        corners[2] = second;
    }
}

bool mwi_merged_mesh_build(mwi_job *job, const mw_pose *pose, mwi_merged_mesh *merged) {
    mwi_surface *surface = &merged->surface;
    for (size_t i = 0; i < merged->submeshes.count && mwi_ok(job); i++) {
        list_meshes(job, pose->scene, merged, &merged->submeshes.items[i]);
    }
    if (!mwi_ok(job) ||
        !mwi_surface_create(job, merged->meshes.items, merged->meshes.count, surface)) {
        return false;
    }
    surface->bounds = mwi_bounds_empty();
    for (size_t i = 0; i < merged->submeshes.count; i++) {
        mwi_submesh *submesh = &merged->submeshes.items[i];
        submesh->first_vertex = surface->first_vertices[submesh->first_mesh];
        submesh->end_vertex = surface->first_vertices[submesh->end_mesh];
        place_vertices(pose, surface, submesh);
        face_outwards(pose, surface, submesh);
    }
    return surface->vertex_count == 0 || isfinite(mwi_length(mwi_bounds_size(&surface->bounds))) ||
           mwi_fail(job, MW_ERROR_LIMIT, "the meshes are placed too far out to compute with");
}

void mwi_merged_mesh_free(const mw_context *ctx, mwi_merged_mesh *merged) {
    mwi_surface_free(ctx, &merged->surface);
    for (size_t i = 0; i < merged->meshes.count; i++) {
        mw_mesh_release(merged->meshes.items[i]);
    }
    mwi_free(ctx, merged->meshes.items);
    mwi_free(ctx, merged->parts.items);
    mwi_free(ctx, merged->submeshes.items);
    *merged = (mwi_merged_mesh){0};
}

typedef struct table_reader {
    const mwi_weight_table *table;
    const mw_index *joints;
    size_t first_vertex;
} table_reader;

static size_t read_row(const void *data, size_t vertex, mwi_influence *out) {
    const table_reader *reader = data;
    const mwi_influence *row = mwi_table_row(reader->table, reader->first_vertex + vertex);
    size_t count = 0;
    for (size_t k = 0; k < reader->table->slots; k++) {
        if (row[k].weight > 0) {
            const uint32_t joint =
                reader->joints != NULL ? reader->joints[row[k].joint] : row[k].joint;
            count = mwi_influences_insert(out, count, (mwi_influence){joint, row[k].weight});
        }
    }
    return count;
}

/* The most influences on any vertex, so that no empty joint set is written. */
static size_t longest_row(const mwi_weight_table *table, const mwi_submesh *submesh) {
    size_t longest = 1;
    for (size_t i = submesh->first_vertex; i < submesh->end_vertex; i++) {
        for (size_t k = longest; k < table->slots; k++) {
            longest = mwi_table_row(table, i)[k].weight > 0 ? k + 1 : longest;
        }
    }
    return longest;
}

bool mwi_merged_mesh_write(mwi_job *job, mw_scene *scene, const mwi_merged_mesh *merged,
                           const mwi_submesh *submesh, const mwi_weight_table *table,
                           const mw_index *joints) {
    const uint32_t *first_vertices = merged->surface.first_vertices;
    mw_part *parts = scene->geometries.items[scene->nodes.items[submesh->node].geometry].parts;
    table_reader reader = {table, joints, 0};
    const mwi_influence_source source = {read_row, &reader, longest_row(table, submesh)};
    const mwi_influence_rules rules = {source.slots, UINT16_MAX + 1, MW_NONE};
    mwi_influence_changes changes = {0};
    for (size_t i = submesh->first_mesh; i < submesh->end_mesh && mwi_ok(job); i++) {
        mw_mesh *mesh = mwi_mesh_copy(job, merged->meshes.items[i]);
        if (mesh == NULL) {
            return false;
        }
        mwi_mesh_replace(&parts[merged->parts.items[i]].mesh, mesh);
        reader.first_vertex = first_vertices[i];
        if (i > submesh->first_mesh && first_vertices[i] == first_vertices[i - 1]) {
            mwi_mesh_share_vertices(job, mesh, parts[merged->parts.items[i - 1]].mesh);
        } else {
            mwi_influences_write(job, mesh, &source, &rules, &changes);
        }
    }
    return mwi_ok(job);
}
