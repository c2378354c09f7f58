/* Reading and saving a model through the API. */
#include "base/path.h"
#include "formats/obj/writer.h"
#include "model/model.h"

size_t mw_model_definition_count(const mw_model *model) {
    return model->definitions.count;
}

size_t mw_model_placement_count(const mw_model *model) {
    return model->placements.count;
}

size_t mw_model_lamp_count(const mw_model *model) {
    return model->lamps.count;
}

size_t mw_model_viewpoint_count(const mw_model *model) {
    return model->viewpoints.count;
}

const mw_definition *mw_model_definition(const mw_model *model, mw_index definition) {
    return definition < model->definitions.count ? &model->definitions.items[definition] : NULL;
}

const mw_placement *mw_model_placement(const mw_model *model, mw_index placement) {
    return placement < model->placements.count ? &model->placements.items[placement] : NULL;
}

const mw_lamp *mw_model_lamp(const mw_model *model, mw_index lamp) {
    return lamp < model->lamps.count ? &model->lamps.items[lamp] : NULL;
}

const mw_viewpoint *mw_model_viewpoint(const mw_model *model, mw_index viewpoint) {
    return viewpoint < model->viewpoints.count ? &model->viewpoints.items[viewpoint] : NULL;
}

mw_model_format mw_model_format_from_path(const char *path) {
    if (path != NULL && mwi_path_has_ending(path, "json")) {
        return MW_MODEL_JSON;
    }
    return path != NULL && mwi_path_has_ending(path, "obj") ? MW_MODEL_OBJ : MW_MODEL_UNKNOWN;
}

/* `*material` is that of the last `usemtl`, which stays in force across objects. */
static void write_placement(mwi_obj_writer *writer, const mw_model *model,
                            const mw_placement *placement, mw_index *material) {
    const mw_definition *definition = &model->definitions.items[placement->definition];
    const mwi_matrix matrix = mwi_matrix_load(placement->matrix);
    const mwi_obj_mesh mesh = {.point_count = definition->point_count,
                               .points = definition->points,
                               .vertex_count = definition->vertex_count,
                               .uvs = definition->uv_set_count > 0 ? definition->uvs[0] : NULL,
                               .normals = definition->normals,
                               .primitive_size = 3,
                               .corner_points = definition->triangles,
                               .corner_vertices = definition->corner_vertices,
                               .matrix = &matrix};
    mwi_obj_write_vertices(writer, &mesh);
    for (size_t first = 0, end = 0; first < definition->triangle_count; first = end) {
        if (definition->materials[first] != *material) {
            *material = definition->materials[first];
            const char *name = *material != MW_NONE ? model->material_names[*material] : "default";
            mwi_obj_write_name(writer, "usemtl", name, "material", *material);
        }
        while (end < definition->triangle_count && definition->materials[end] == *material) {
            end++;
        }
        mwi_obj_write_primitives(writer, first, end - first);
    }
}

static void write_obj(mwi_output *output, const mw_model *model) {
    mwi_obj_writer writer = {.output = output, .text = mwi_text_begin(output->job), .exact = true};
    mw_index material = MW_NONE;
    mwi_text_put(&writer.text, "# Meshwright model: metres, Z up\n");
    for (size_t i = 0; i < model->placements.count && mwi_ok(output->job); i++) {
        const mw_placement *placement = &model->placements.items[i];
        if (placement->hidden) {
            mwi_warn(output->job, "data-dropped", "\"%s\" is hidden, and is left out",
                     mwi_name_or_empty(placement->name));
        } else {
            mwi_obj_write_name(&writer, "o", placement->name, "object", i);
            write_placement(&writer, model, placement, &material);
        }
    }
    mwi_output_drain(output, &writer.text);
    mwi_text_free(&writer.text);
}

/* `path` is NULL for memory. */
static void save(mwi_job *job, const mw_model *model, const char *path, mw_bytes *memory,
                 mw_model_format format) {
    if (format != MW_MODEL_JSON && format != MW_MODEL_OBJ) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "a model is written as .json or .obj");
        return;
    }
    mwi_output output = mwi_output_begin(job, path);
    if (mwi_output_open(&output, NULL, 0)) {
        (format == MW_MODEL_JSON ? mwi_model_write_json : write_obj)(&output, model);
    }
    mwi_output_end(&output, memory);
}

mw_status mw_model_save(const mw_model *model, const char *path, mw_model_format format,
                        mw_error *err) {
    mwi_job job = mwi_job_begin(model->ctx, path);
    if (path == NULL) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no path to save to");
    } else {
        save(&job, model, path, NULL,
             format != MW_MODEL_UNKNOWN ? format : mw_model_format_from_path(path));
    }
    return mwi_job_end(&job, err);
}

mw_status mw_model_save_memory(const mw_model *model, mw_bytes *out, mw_model_format format,
                               mw_error *err) {
    mwi_job job = mwi_job_begin(model->ctx, NULL);
    *out = (mw_bytes){0};
    save(&job, model, NULL, out, format);
    return mwi_job_end(&job, err);
}
