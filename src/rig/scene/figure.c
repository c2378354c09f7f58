#include "rig/scene/figure.h"

#include "math/bounds.h"
#include "mesh/toolkit/parts.h"

bool mwi_figure_add(mwi_job *job, mwi_figure *figure, mw_index node, const mwi_matrix *frame) {
    mwi_figure_node *piece = MWI_PUSH(job, &figure->pieces);
    if (piece != NULL) {
        *piece = (mwi_figure_node){.node = node, .frame = *frame};
    }
    return piece != NULL;
}

/* Takes over the caller's reference, even on failure; NULL is a failure. */
static void add_mesh(mwi_job *job, mwi_figure *figure, mw_mesh *mesh, mw_index part) {
    if (mesh != NULL && mwi_list_reserve(job, &figure->meshes, 1, sizeof(mw_mesh *)) &&
        MWI_RESERVE(job, &figure->parts, 1)) {
        figure->meshes.items[figure->meshes.count++] = mesh;
        figure->parts.items[figure->parts.count++] = part;
    } else {
        mw_mesh_release(mesh);
    }
}

static void list_meshes(mwi_job *job, const mw_scene *scene, mwi_figure *figure,
                        mwi_figure_node *piece) {
    const mw_node *node = &scene->nodes.items[piece->node];
    const mw_geometry *geometry = &scene->geometries.items[node->geometry];
    piece->first_mesh = figure->meshes.count;
    for (mw_index i = 0; i < geometry->part_count; i++) {
        mw_mesh *mesh = geometry->parts[i].mesh;
        if (mwi_part_has_vertices(mesh, NULL) &&
            (node->skin == MW_NONE || mwi_mesh_array(mesh, MW_JOINTS, 0) != NULL)) {
            add_mesh(job, figure, mw_mesh_retain(mesh), i);
        }
    }
    piece->end_mesh = figure->meshes.count;

    /* An empty mesh keeps the next piece, in its other frame, from sharing these vertices. */
    add_mesh(job, figure, mwi_mesh_create(job, MW_TRIANGLES, 0), MW_NONE);
}

static void place_vertices(const mw_pose *pose, mwi_surface *surface,
                           const mwi_figure_node *piece) {
    const mwi_deformation morphs = {.weights = mwi_pose_active_weights(pose, piece->node)};
    for (size_t i = piece->first_mesh; morphs.weights != NULL && i < piece->end_mesh; i++) {
        mwi_morph_stream(surface->meshes[i], &morphs, MW_POSITION, 0,
                         surface->positions + (size_t)3 * surface->first_vertices[i]);
    }
    for (size_t i = piece->first_vertex; i < piece->end_vertex; i++) {
        const mwi_vec3 placed = mwi_matrix_point(&piece->frame, mwi_vec3_at(surface->positions, i));
        mwi_vec3_store(surface->positions + 3 * i, placed);
        mwi_bounds_add(&surface->bounds, placed);
    }
}

static double enclosed_volume(const mwi_surface *surface, const mwi_figure_node *piece) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = piece->first_vertex; i < piece->end_vertex; i++) {
        mwi_bounds_add(&bounds, mwi_vec3_at(surface->positions, i));
    }
    double volume = 0;
    for (size_t i = surface->first_triangles[piece->first_mesh];
         i < surface->first_triangles[piece->end_mesh]; i++) {
        const uint32_t *corners = surface->corners + 3 * i;
        const mwi_vec3 arm =
            mwi_sub(mwi_vec3_at(surface->positions, corners[0]), mwi_bounds_centre(&bounds));
        volume += mwi_dot(arm, mwi_face_cross(surface->positions, corners)) / 6;
    }
    return volume;
}

/* A viewer turns triangles over by their node, and a skin mirrors them by its joints. Where only
 * one of the two does so, the file may have been made for either, and the shape has to tell. */
static void face_outwards(const mw_pose *pose, const mwi_surface *surface,
                          const mwi_figure_node *piece) {
    const bool by_frame = mwi_matrix_determinant(&piece->frame) < 0;
    const bool by_node = mwi_matrix_determinant(&pose->nodes[piece->node].world) < 0;
    const bool inwards = by_frame == by_node ? by_frame : enclosed_volume(surface, piece) < 0;
    for (size_t i = surface->first_triangles[piece->first_mesh];
         inwards && i < surface->first_triangles[piece->end_mesh]; i++) {
        uint32_t *corners = surface->corners + 3 * i;
        const uint32_t second = corners[1];
        corners[1] = corners[2];
        corners[2] = second;
    }
}

bool mwi_figure_build(mwi_job *job, const mw_pose *pose, mwi_figure *figure) {
    mwi_surface *surface = &figure->surface;
    for (size_t i = 0; i < figure->pieces.count && mwi_ok(job); i++) {
        list_meshes(job, pose->scene, figure, &figure->pieces.items[i]);
    }
    if (!mwi_ok(job) ||
        !mwi_surface_create(job, figure->meshes.items, figure->meshes.count, surface)) {
        return false;
    }
    surface->bounds = mwi_bounds_empty();
    for (size_t i = 0; i < figure->pieces.count; i++) {
        mwi_figure_node *piece = &figure->pieces.items[i];
        piece->first_vertex = surface->first_vertices[piece->first_mesh];
        piece->end_vertex = surface->first_vertices[piece->end_mesh];
        place_vertices(pose, surface, piece);
        face_outwards(pose, surface, piece);
    }
    return surface->vertex_count == 0 || isfinite(mwi_length(mwi_bounds_size(&surface->bounds))) ||
           mwi_fail(job, MW_ERROR_LIMIT, "the meshes are placed too far out to compute with");
}

void mwi_figure_free(const mw_context *ctx, mwi_figure *figure) {
    mwi_surface_free(ctx, &figure->surface);
    for (size_t i = 0; i < figure->meshes.count; i++) {
        mw_mesh_release(figure->meshes.items[i]);
    }
    mwi_free(ctx, figure->meshes.items);
    mwi_free(ctx, figure->parts.items);
    mwi_free(ctx, figure->pieces.items);
    *figure = (mwi_figure){0};
}

typedef struct table_reader {
    const mwi_weight_table *table;
    const mw_index *joints;
    size_t first_vertex;
} table_reader;

static size_t read_row(const void *data, size_t vertex, mwi_influence *out) {
    const table_reader *reader = data;
    const mwi_influence *row = mwi_weight_row(reader->table, reader->first_vertex + vertex);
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

/* So that no set of joints is written that holds nothing. */
static size_t longest_row(const mwi_weight_table *table, const mwi_figure_node *piece) {
    size_t longest = 1;
    for (size_t i = piece->first_vertex; i < piece->end_vertex; i++) {
        for (size_t k = longest; k < table->slots; k++) {
            longest = mwi_weight_row(table, i)[k].weight > 0 ? k + 1 : longest;
        }
    }
    return longest;
}

bool mwi_figure_write(mwi_job *job, mw_scene *scene, const mwi_figure *figure,
                      const mwi_figure_node *piece, const mwi_weight_table *table,
                      const mw_index *joints) {
    const uint32_t *first_vertices = figure->surface.first_vertices;
    mw_part *parts = scene->geometries.items[scene->nodes.items[piece->node].geometry].parts;
    table_reader reader = {table, joints, 0};
    const mwi_influence_source source = {read_row, &reader, longest_row(table, piece)};
    const mwi_influence_rules rules = {source.slots, UINT16_MAX + 1, MW_NONE};
    mwi_influence_changes changes = {0};
    for (size_t i = piece->first_mesh; i < piece->end_mesh && mwi_ok(job); i++) {
        mw_mesh *mesh = mwi_mesh_copy(job, figure->meshes.items[i]);
        if (mesh == NULL) {
            return false;
        }
        mwi_mesh_replace(&parts[figure->parts.items[i]].mesh, mesh);
        reader.first_vertex = first_vertices[i];
        if (i > piece->first_mesh && first_vertices[i] == first_vertices[i - 1]) {
            mwi_mesh_share_vertices(job, mesh, parts[figure->parts.items[i - 1]].mesh);
        } else {
            mwi_influences_write(job, mesh, &source, &rules, &changes);
        }
    }
    return mwi_ok(job);
}
