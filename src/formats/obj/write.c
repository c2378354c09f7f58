/* OBJ in the scene's own axes, with an object for each placement. */
#include "formats/obj/obj.h"

#include "formats/companions.h"
#include "formats/obj/write_library.h"
#include "mesh/weld.h"
#include "scene/specular_glossiness.h"

typedef struct obj_rows {
    const mwi_snapshot_mesh *mesh;

    /* Vertices that differ in normal or UV alone share a `v`, so that faces stay joined. */
    uint32_t *point_of_vertex;
    uint32_t *vertex_of_point;
    size_t point_count;

    /* OBJ numbers each of its three lists from 1, through the whole file. */
    uint64_t first_point;
    uint64_t first_uv;
    uint64_t first_normal;
    bool uvs;
    bool normals;
} obj_rows;

static void format_point(mwi_text *text, const void *data, size_t row) {
    const obj_rows *rows = data;
    const size_t vertex = rows->vertex_of_point[row];
    mwi_text_char(text, 'v');
    for (size_t k = 0; k < 3; k++) {
        mwi_text_char(text, ' ');
        mwi_text_double(text, rows->mesh->positions[3 * vertex + k] + 0.0);
    }
    for (size_t k = 0; rows->mesh->colors != NULL && k < 3; k++) {
        const double value = mwi_linear_to_srgb(rows->mesh->colors[4 * vertex + k]);
        mwi_obj_add_rounded(text, &value, 1);
    }
    mwi_text_char(text, '\n');
}

static void format_uv(mwi_text *text, const void *data, size_t row) {
    const double *uv = ((const obj_rows *)data)->mesh->uvs + 2 * row;
    const double from_bottom_left[2] = {uv[0], 1 - uv[1]};
    mwi_text_put(text, "vt");
    mwi_obj_add_rounded(text, from_bottom_left, 2);
    mwi_text_char(text, '\n');
}

static void format_normal(mwi_text *text, const void *data, size_t row) {
    mwi_text_put(text, "vn");
    mwi_obj_add_rounded(text, ((const obj_rows *)data)->mesh->normals + 3 * row, 3);
    mwi_text_char(text, '\n');
}

static void format_element(mwi_text *text, const void *data, size_t row) {
    static const char keyword_by_size[] = " plf";
    const obj_rows *rows = data;
    const size_t size = rows->mesh->element_size;
    mwi_text_char(text, keyword_by_size[size]);
    for (size_t k = 0; k < size; k++) {
        const uint32_t vertex = rows->mesh->corners[size * row + k];
        mwi_text_char(text, ' ');
        mwi_text_unsigned(text, rows->first_point + rows->point_of_vertex[vertex]);
        if (rows->uvs || rows->normals) {
            mwi_text_char(text, '/');
        }
        if (rows->uvs) {
            mwi_text_unsigned(text, rows->first_uv + vertex);
        }
        if (rows->normals) {
            mwi_text_char(text, '/');
            mwi_text_unsigned(text, rows->first_normal + vertex);
        }
    }
    mwi_text_char(text, '\n');
}

static bool find_points(mwi_job *job, obj_rows *rows) {
    const mwi_snapshot_mesh *mesh = rows->mesh;
    const mwi_weld_input input = {.positions = mesh->positions,
                                  .count = mesh->vertex_count,
                                  .keys = mesh->colors,
                                  .key_width = mesh->colors != NULL ? 4 : 0};
    rows->point_count = 0;
    rows->point_of_vertex = mwi_alloc(job, mesh->vertex_count, sizeof(uint32_t));
    rows->vertex_of_point = mwi_alloc(job, mesh->vertex_count, sizeof(uint32_t));
    if (!mwi_ok(job) || !mwi_weld(job, &input, rows->point_of_vertex)) {
        return false;
    }
    for (uint32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        const uint32_t leader = rows->point_of_vertex[vertex];
        if (leader == vertex) {
            rows->vertex_of_point[rows->point_count] = vertex;
            rows->point_of_vertex[vertex] = (uint32_t)rows->point_count++;
        } else {
            rows->point_of_vertex[vertex] = rows->point_of_vertex[leader];
        }
    }
    return true;
}

static void write_mesh(mwi_output *output, obj_rows *rows) {
    const mwi_snapshot_mesh *mesh = rows->mesh;
    rows->uvs = mesh->uvs != NULL && mesh->element_size > 1;
    rows->normals = mesh->normals != NULL && mesh->element_size == 3;
    const size_t uv_count = rows->uvs ? mesh->vertex_count : 0;
    const size_t normal_count = rows->normals ? mesh->vertex_count : 0;
    if (find_points(output->job, rows)) {
        mwi_output_rows(output, rows->point_count, format_point, rows);
        mwi_output_rows(output, uv_count, format_uv, rows);
        mwi_output_rows(output, normal_count, format_normal, rows);
        mwi_output_rows(output, mesh->element_count, format_element, rows);
    }
    rows->first_point += rows->point_count;
    rows->first_uv += uv_count;
    rows->first_normal += normal_count;
    mwi_free(output->job->ctx, rows->point_of_vertex);
    mwi_free(output->job->ctx, rows->vertex_of_point);
}

static void add_object_line(mwi_text *text, const mwi_snapshot_mesh *mesh) {
    mwi_text_put(text, "o ");
    if (mesh->name != NULL && mesh->name[0] != '\0') {
        mwi_obj_add_word(text, mesh->name);
    } else {
        mwi_text_format(text, "object_%zu", mesh->placement);
    }
    mwi_text_char(text, '\n');
}

static void write_world(mwi_output *output, const mwi_snapshot *snapshot,
                        const mwi_obj_written_library *library) {
    obj_rows rows = {.first_point = 1, .first_uv = 1, .first_normal = 1};
    mwi_text text = mwi_text_begin(output->job);
    mwi_output_open(output, NULL, 0);
    mwi_text_put(&text, "# Meshwright\n");
    if (library->file_name != NULL) {
        mwi_text_put(&text, "mtllib");
        mwi_companion_begin_reference(&text, output);
        mwi_text_format(&text, "%s\n", library->file_name);
    }
    for (size_t i = 0; i < snapshot->meshes.count && mwi_ok(output->job); i++) {
        const mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        if (i == 0 || mesh->placement != rows.mesh->placement) {
            add_object_line(&text, mesh);
        }
        if (library->file_name != NULL) {
            mwi_text_format(&text, "usemtl %s\n", *mwi_obj_written_name(library, mesh->material));
        }
        mwi_output_drain(output, &text);
        rows.mesh = mesh;
        write_mesh(output, &rows);
    }
    mwi_text_free(&text);
}

static void warn_of_losses(mwi_job *job, const mwi_snapshot_mesh *mesh) {
    bool translucent = false;
    for (size_t i = 0; mesh->colors != NULL && i < mesh->vertex_count; i++) {
        translucent |= mesh->colors[4 * i + 3] < 1;
    }
    if (translucent) {
        mwi_warn(job, "attribute-dropped", "OBJ has no place for the alpha of vertex colours");
    }
    if ((mesh->normals != NULL && mesh->element_size < 3) ||
        (mesh->uvs != NULL && mesh->element_size == 1)) {
        mwi_warn(job, "attribute-dropped",
                 "OBJ has no place for normals on lines and points, or UVs on points");
    }
}

static bool write_scene(mwi_output *output, const mw_scene *scene) {
    static const mwi_snapshot_form form = {.name = "OBJ",
                                           .normals = true,
                                           .uvs = true,
                                           .colors = true,
                                           .materials = true,
                                           .objects = true,
                                           .lines_and_points = true};
    mwi_snapshot snapshot;
    mwi_obj_written_library library = {0};
    if (mwi_snapshot_create(output->job, scene, &form, &snapshot)) {
        for (size_t i = 0; i < snapshot.meshes.count; i++) {
            warn_of_losses(output->job, &snapshot.meshes.items[i]);
        }
        if (mwi_obj_write_library(output, scene, &snapshot, &library)) {
            write_world(output, &snapshot, &library);
        }
    }
    mwi_arena_release(library.arena);
    mwi_snapshot_free(output->job->ctx, &snapshot);
    return mwi_ok(output->job);
}

bool mwi_obj_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    (void)opts;
    mw_scene *copy = mwi_scene_copy(output->job, scene);
    const bool sound = copy != NULL && mwi_scene_convert_specular_glossiness(output->job, copy) &&
                       write_scene(output, copy);
    mw_scene_free(copy);
    return sound;
}
