/* Reading and saving a model through the API. */
#include "base/path.h"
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

/* `path` is NULL for memory. */
static void save(mwi_job *job, const mw_model *model, const char *path, mw_bytes *memory,
                 mw_model_format format) {
    if (format != MW_MODEL_JSON && format != MW_MODEL_OBJ) {
        mwi_set_error(job, MW_ERROR_ARGUMENT, "a model is written as .json or .obj");
        return;
    }
    mwi_output output = mwi_output_begin(job, path);
    if (mwi_output_open(&output, NULL, 0)) {
        (format == MW_MODEL_JSON ? mwi_model_write_json : mwi_model_write_obj)(&output, model);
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
