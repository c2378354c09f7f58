/* Telling whether a file is a model, without loading it. */
#include "formats/formats.h"

#include "base/json.h"
#include "formats/word_reader.h"

/* The glTF reader is offered any JSON, but reports and pose files are JSON too. */
static bool has_asset(mwi_job *job, mwi_slice bytes) {
    const mwi_word_reader text = mwi_word_reader_begin(NULL, bytes);
    mwi_json json = {0};
    mwi_json_value *root = mwi_json_parse(job, &json, text.at, (size_t)(text.end - text.at), 0);
    const bool found = mwi_json_peek(&json, root, "asset") != NULL;
    mwi_json_free(&json);
    return found;
}

static mw_format identify(mwi_job *job, const char *path, mwi_slice bytes) {
    const mwi_format *format = mwi_format_by_content(bytes);
    const bool known = format != NULL && (format->id != MW_FORMAT_GLTF || has_asset(job, bytes));
    return known ? format->id : mw_format_from_path(path);
}

mw_format mw_format_of_file(mw_context *ctx, const char *path) {
    mwi_job job = mwi_job_begin(ctx, path);
    mwi_file_problem problem;

    /* Merely opening a pipe would be felt at its other end. */
    const bool is_file = path != NULL && mwi_stamp_of(&job, path).regular;
    mwi_blob *file =
        is_file ? mwi_file_read(&job, path, MWI_FILE_MAP | MWI_FILE_IN_PARTS, &problem) : NULL;
    const mw_format format = file != NULL && file->size > 0
                                 ? identify(&job, path, mwi_blob_slice(file))
                                 : MW_FORMAT_UNKNOWN;
    mwi_blob_release(file);
    mwi_job_end(&job, NULL);
    return format;
}
