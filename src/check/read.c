/* Loading a file so that its errors and warnings become findings. */
#include "base/path.h"
#include "base/warnings.h"
#include "check/check.h"
#include "check/gltf.h"
#include "formats/formats.h"
#include "formats/load.h"

typedef struct reading {
    mwi_checker *checker;
    bool is_gltf;
} reading;

/* These warnings say that the file is at fault. The rest say what glTF cannot hold of it. */
static bool is_defect(const char *code) {
    static const char *const defects[] = {"data-dropped",   "image-missing",    "image-substituted",
                                          "image-unusable", "material-missing", "value-mended",
                                          "weights-mended"};
    bool found = false;
    for (size_t i = 0; i < MWI_COUNT(defects); i++) {
        found |= strcmp(code, defects[i]) == 0;
    }
    return found;
}

/* A result names its file once, and not in each finding. */
static const char *without_file(const mwi_checker *checker, const char *message) {
    const size_t length = strlen(checker->file);
    const bool is_named =
        mwi_starts_with(message, checker->file) && mwi_starts_with(message + length, ": ");
    return is_named ? message + length + 2 : message;
}

/* For glTF the rules alone decide, since the reader also repairs what they allow. */
static void add_warning(void *data, const mw_warning *warning) {
    const reading *r = data;
    const bool fails = !r->is_gltf && is_defect(warning->code);
    mwi_check_add(r->checker, fails ? MW_SEVERITY_ERROR : MW_SEVERITY_WARNING, warning->code, NULL,
                  warning->count, "%s", without_file(r->checker, warning->message));
}

/* An error that is not the file's fault fails the check's own job. */
static void add_failure(mwi_checker *checker, const mw_error *error) {
    const mw_status status = error->status;
    if (status == MW_OK || !mwi_ok(checker->job)) {
        return;
    }
    if (status == MW_ERROR_MEMORY || status == MW_ERROR_CANCELLED || status == MW_ERROR_ARGUMENT) {
        checker->job->error = *error;
    } else {
        mwi_check_add(checker, MW_SEVERITY_ERROR, mw_status_name(status), NULL, 1, "%s",
                      without_file(checker, error->message));
    }
}

static bool holds_gltf(const mwi_checker *checker, mwi_slice bytes) {
    const mwi_format *known = bytes.size > 0 ? mwi_format_by_content(bytes) : NULL;
    const mw_format format = known != NULL ? known->id : mw_format_from_path(checker->file);
    return format == MW_FORMAT_GLB || format == MW_FORMAT_GLTF;
}

static void add_rule(void *data, const char *code, const char *pointer, const char *message,
                     size_t count) {
    mwi_check_add(data, MW_SEVERITY_ERROR, code, pointer[0] != '\0' ? pointer : NULL, count, "%s",
                  message);
}

/* The source's job has ended with the loading, and starts again. Its side files are still open. */
static void check_rules(mwi_checker *checker, mwi_source *source) {
    *source->job = mwi_job_trial(checker->job);
    source->job->subject = checker->file;
    mwi_check_gltf(source, add_rule, checker);
    mw_error error;
    if (mwi_job_end(source->job, &error) != MW_OK) {
        add_failure(checker, &error);
    }
}

mw_scene *mwi_check_read(mwi_checker *checker, mw_bytes bytes, const mw_load_opts *opts) {
    mwi_job job = mwi_job_trial(checker->job);
    job.subject = checker->file;
    const bool is_file = bytes.data == NULL;
    mwi_blob *file = is_file ? mwi_load_bytes(&job, checker->file, opts)
                             : mwi_file_from_memory(&job, bytes.data, bytes.size);
    char *folder = is_file && file != NULL ? mwi_path_folder(&job, checker->file) : NULL;
    mwi_source source = {.job = &job,
                         .opts = opts,
                         .bytes = mwi_blob_slice(file),
                         .folder = is_file ? folder : opts->folder};
    mw_scene *scene = mwi_load_source(&source);

    reading r = {checker, holds_gltf(checker, source.bytes)};
    mwi_job_take_warnings(&job, add_warning, &r);
    mw_error error;
    scene = mwi_scene_finish(&job, scene, &error);
    add_failure(checker, &error);
    if (r.is_gltf && file != NULL && mwi_ok(checker->job)) {
        check_rules(checker, &source);
    }
    if (r.is_gltf && scene != NULL && mwi_ok(checker->job)) {
        mwi_check_ktx2(checker, scene);
    }

    mwi_source_close(&source);
    mwi_free(checker->ctx, folder);
    mwi_blob_release(file);
    return scene;
}
