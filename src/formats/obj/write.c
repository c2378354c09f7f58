/* OBJ in the scene's own axes, with an object for each placement. */
#include "formats/formats.h"

#include "formats/obj/writer.h"
#include "formats/side_files.h"
#include "mesh/weld.h"
#include "scene/specular_glossiness.h"

/* Vertices that differ only in normal or UV share a point, so that faces stay connected. The
 * positions and colours are compacted in place to one for each point. Returns how many there are.
 */
static size_t weld_points(mwi_job *job, mwi_snapshot_mesh *mesh, uint32_t *corner_points) {
    const mwi_weld_input input = {.positions = mesh->positions,
                                  .count = mesh->vertex_count,
                                  .keys = mesh->colors,
                                  .key_width = mesh->colors != NULL ? 4 : 0};
    uint32_t *remap = mwi_alloc(job, mesh->vertex_count, sizeof *remap);
    size_t count = 0;
    if (remap != NULL && mwi_weld(job, &input, remap)) {
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            if (remap[i] != i) {
                remap[i] = remap[remap[i]];
                continue;
            }
            memmove(mesh->positions + 3 * count, mesh->positions + 3 * i, 3 * sizeof(double));
            if (mesh->colors != NULL) {
                memmove(mesh->colors + 4 * count, mesh->colors + 4 * i, 4 * sizeof(double));
            }
            remap[i] = (uint32_t)count++;
        }
        for (size_t i = 0; i < mesh->primitive_count * mesh->primitive_size; i++) {
            corner_points[i] = remap[mesh->corners[i]];
        }
    }
    mwi_free(job->ctx, remap);
    return count;
}

static void write_mesh(mwi_obj_writer *writer, mwi_snapshot_mesh *mesh) {
    mwi_job *job = writer->output->job;
    uint32_t *points = mwi_alloc(job, mesh->primitive_count, mesh->primitive_size * sizeof *points);
    const mwi_obj_mesh welded = {.point_count = points != NULL ? weld_points(job, mesh, points) : 0,
                                 .points = mesh->positions,
                                 .colors = mesh->colors,
                                 .vertex_count = mesh->vertex_count,
                                 .uvs = mesh->primitive_size > 1 ? mesh->uvs : NULL,
                                 .normals = mesh->primitive_size == 3 ? mesh->normals : NULL,
                                 .primitive_size = mesh->primitive_size,
                                 .corner_points = points,
                                 .corner_vertices = mesh->corners};
    if (mwi_ok(job)) {
        mwi_obj_write_vertices(writer, &welded);
        mwi_obj_write_primitives(writer, 0, mesh->primitive_count);
    }
    mwi_free(job->ctx, points);
}

static void write_objects(mwi_output *output, mwi_snapshot *snapshot,
                          const mwi_obj_written_library *library) {
    mwi_obj_writer writer = {.output = output, .text = mwi_text_begin(output->job)};
    mwi_text *text = &writer.text;
    mwi_output_open(output, NULL, 0);
    mwi_text_put(text, "# Meshwright\n");
    if (library->file_name != NULL) {
        mwi_text_put(text, "mtllib");
        mwi_side_file_begin_reference(text, output);
        mwi_text_format(text, "%s\n", library->file_name);
    }
    for (size_t i = 0; i < snapshot->meshes.count && mwi_ok(output->job); i++) {
        mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        if (i == 0 || mesh->placement != mesh[-1].placement) {
            mwi_obj_write_name(&writer, "o", mesh->name, "object", mesh->placement);
        }
        if (library->file_name != NULL) {
            mwi_text_format(text, "usemtl %s\n", *mwi_obj_written_name(library, mesh->material));
        }
        write_mesh(&writer, mesh);
    }
    mwi_text_free(text);
}

static void warn_of_losses(mwi_job *job, const mwi_snapshot_mesh *mesh) {
    bool translucent = false;
    for (size_t i = 0; mesh->colors != NULL && i < mesh->vertex_count; i++) {
        translucent |= mesh->colors[4 * i + 3] < 1;
    }
    if (translucent) {
        mwi_warn_unavoidable(job, "attribute-dropped", "vertex alpha",
                             "OBJ has no place for the alpha of vertex colours");
    }
    if ((mesh->normals != NULL && mesh->primitive_size < 3) ||
        (mesh->uvs != NULL && mesh->primitive_size == 1)) {
        mwi_warn_unavoidable(job, "attribute-dropped", "attributes of lines and points",
                             "OBJ has no place for normals on lines and points, or UVs on points");
    }
}

static bool write_scene(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    static const mwi_format_features features = {.name = "OBJ",
                                                 .normals = true,
                                                 .uvs = true,
                                                 .colors = true,
                                                 .materials = true,
                                                 .objects = true,
                                                 .lines_and_points = true};
    mwi_snapshot snapshot;
    mwi_obj_written_library library = {0};
    if (mwi_snapshot_create(output->job, scene, &features, opts, &snapshot)) {
        for (size_t i = 0; i < snapshot.meshes.count; i++) {
            warn_of_losses(output->job, &snapshot.meshes.items[i]);
        }
        if (mwi_obj_write_library(output, scene, &snapshot, &library)) {
            write_objects(output, &snapshot, &library);
        }
    }
    mwi_arena_release(library.arena);
    mwi_snapshot_free(output->job->ctx, &snapshot);
    return mwi_ok(output->job);
}

bool mwi_obj_write(mwi_output *output, const mw_scene *scene, const mw_save_opts *opts) {
    mw_scene *copy = mwi_scene_copy(output->job, scene);
    const bool sound = copy != NULL && mwi_scene_convert_specular_glossiness(output->job, copy) &&
                       write_scene(output, copy, opts);
    mw_scene_free(copy);
    return sound;
}
