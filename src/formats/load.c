#include "formats/load.h"

#include "base/json.h"
#include "base/path.h"
#include "base/unicode.h"
#include "formats/download.h"
#include "formats/formats.h"
#include "formats/shading.h"
#include "formats/word_reader.h"
#include "scene/clip_names.h"
#include "scene/transform.h"

#include <math.h>

void mw_load_opts_init(mw_load_opts *opts, size_t size) {
    const mw_load_opts defaults = {.scale = 1, .to = HUGE_VAL, .only_time = (double)NAN};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

/* Describes a file that is often mistaken for a readable model, with a remedy. NULL for any
 * other. */
static const char *describe_unsupported(mwi_slice bytes) {
    static const char *const signatures[][2] = {
        {"version https://git-lfs", "a Git LFS pointer, not the model: run `git lfs pull`"},
        {"<!DOCTYPE html", "a web page, not the model: download the file itself"},
        {"Rar!\x1a", "a RAR archive: unpack it, and give the model inside"},
        {"7z\xbc\xaf", "a 7-Zip archive: unpack it, and give the model inside"},
        {"\x1f\x8b\x08", "compressed with gzip: unpack it first"},
        {"BLENDER-v", "Blender's own format: export it as glTF or FBX"},
    };
    while (bytes.size > 0 && (bytes.data[0] == '\n' || bytes.data[0] == '\r')) {
        bytes = mwi_subslice(bytes, 1, bytes.size - 1);
    }
    for (size_t i = 0; i < MWI_COUNT(signatures); i++) {
        const size_t length = strlen(signatures[i][0]);
        if (bytes.size >= length &&
            mwi_equal_ignoring_case((const char *)bytes.data, signatures[i][0], length)) {
            return signatures[i][1];
        }
    }
    return NULL;
}

/* Three formats are zips, and a download may start with a USD layer, so there the name counts. */
static const mwi_format *format_by_content(mwi_slice bytes, const char *path) {
    const mw_format named = mw_format_from_path(path);
    const bool is_zip = named == MW_FORMAT_ZIP || named == MW_FORMAT_3MF || named == MW_FORMAT_USDZ;
    return is_zip && mwi_zip_recognize(bytes) ? mwi_format_by_id(named)
                                              : mwi_format_by_content(bytes);
}

static const mwi_format *choose_format(mwi_job *job, mwi_slice bytes) {
    if (bytes.size == 0) {
        mwi_set_error(job, MW_ERROR_MALFORMED, "byte 0: the file is empty");
        return NULL;
    }
    const mwi_format *format = format_by_content(bytes, job->subject);
    const char *other_kind = format == NULL ? describe_unsupported(bytes) : NULL;
    if (other_kind != NULL) {
        mwi_set_error(job, MW_ERROR_MALFORMED, "byte 0: this is %s", other_kind);
        return NULL;
    }
    if (format == NULL) {
        format = mwi_format_by_id(mw_format_from_path(job->subject));
    }
    if (format == NULL) {
        mwi_text known = mwi_text_begin(job);
        mwi_formats_list(&known, false);
        mwi_set_error(job, MW_ERROR_UNSUPPORTED, "byte 0: this is none of the known formats (%s)",
                      mwi_text_string(&known));
        mwi_text_free(&known);
    }
    return format;
}

static bool check_options(mwi_job *job, const mw_load_opts *opts) {
    if (!(isfinite(opts->scale) && opts->scale > 0)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the scale must be a number above 0");
    }
    const bool sound = isfinite(opts->from) && opts->from >= 0 && opts->to >= opts->from &&
                       isfinite(opts->fps) && opts->fps >= 0;
    return sound ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "`from`, `to` and `fps` make no range of times");
}

static void warn_of_ignored_options(mwi_job *job, const mw_load_opts *opts, mw_format format) {
    const bool is_usd = format >= MW_FORMAT_USDA && format <= MW_FORMAT_USDZ;
    if (format != MW_FORMAT_ALEMBIC && !is_usd &&
        (opts->from > 0 || isfinite(opts->to) || opts->fps > 0)) {
        mwi_warn(job, "option-ignored",
                 "a range of times and a rate apply to Alembic and USD alone");
    }
    if (!is_usd && opts->variant_count > 0) {
        mwi_warn(job, "option-ignored", "variants can be chosen in USD alone");
    }
}

/* Web pages look up glTF clips by name, so only other formats come here. A model from a pipe or
 * from memory may have no file's name to give. */
static bool name_only_clip(mwi_job *job, mw_scene *scene) {
    return mw_format_from_path(job->subject) == MW_FORMAT_UNKNOWN ||
           mwi_scene_name_only_clip(job, scene, job->subject);
}

static bool read_format(const mwi_format *format, mwi_source *source, mw_scene *scene) {
    const bool is_gltf = format->id == MW_FORMAT_GLB || format->id == MW_FORMAT_GLTF;
    return format->read(source, scene) && (is_gltf || (mwi_finish_materials(source->job, scene) &&
                                                       name_only_clip(source->job, scene)));
}

/* Leads the source into any zips round the model, whose nesting is limited. */
static const mwi_format *find_model(mwi_source *source) {
    const mwi_format *format = choose_format(source->job, source->bytes);
    while (format != NULL && format->id == MW_FORMAT_ZIP) {
        const mw_format named = mwi_download_enter(source);
        format = named == MW_FORMAT_UNKNOWN || named == MW_FORMAT_3MF
                     ? mwi_format_by_id(named)
                     : choose_format(source->job, source->bytes);
    }
    return format;
}

mw_scene *mwi_load_source(mwi_source *source) {
    mwi_job *job = source->job;
    const mw_load_opts *opts = source->opts;
    const char *subject = job->subject;
    const size_t size = source->bytes.size;
    const mwi_format *format = mwi_ok(job) && check_options(job, opts) ? find_model(source) : NULL;
    mw_scene *scene = format != NULL ? mwi_scene_create(job) : NULL;
    if (scene != NULL && read_format(format, source, scene) &&
        mwi_scene_reorient(job, scene, opts->z_up, opts->scale)) {
        warn_of_ignored_options(job, opts, format->id);
        scene->source_name = mwi_arena_string(job, scene->arena, subject);
        scene->source_format = format->id;
        scene->source_bytes = size + source->total_bytes;
        mwi_progress(job, "reading", 1, 1);
    }
    job->subject = subject;
    return scene;
}

/* Takes over the reference to `file`, which is NULL if the job has failed. */
static mw_scene *read_scene(mwi_job *job, mwi_blob *file, const char *folder,
                            const mw_load_opts *opts) {
    mwi_source source = {.job = job, .opts = opts, .bytes = mwi_blob_slice(file), .folder = folder};
    mw_scene *scene = mwi_load_source(&source);
    mwi_source_close(&source);
    mwi_blob_release(file);
    return scene;
}

mwi_blob *mwi_load_bytes(mwi_job *job, const char *path, const mw_load_opts *opts) {
    const mw_format named = mw_format_from_path(path);
    const unsigned flags = (opts->map_files ? MWI_FILE_MAP : 0U) |
                           (named == MW_FORMAT_ALEMBIC ? MWI_FILE_IN_PARTS : 0U) |
                           (named == MW_FORMAT_GLTF ? MWI_FILE_JSON : 0U);
    return mwi_file_read_input(job, path, flags);
}

static mw_scene *load_file(mwi_job *job, const char *path, const mw_load_opts *opts) {
    mwi_blob *file = mwi_load_bytes(job, path, opts);
    if (file == NULL) {
        return NULL;
    }
    char *folder = mwi_path_folder(job, path);
    mw_scene *scene = read_scene(job, file, folder, opts);
    mwi_free(job->ctx, folder);
    return scene;
}

mw_scene *mw_scene_load(mw_context *ctx, const char *path, const mw_load_opts *opts,
                        mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, path);
    mw_load_opts settled;
    mw_load_opts_init(&settled, sizeof settled);
    mw_scene *scene = NULL;
    if (mwi_opts_read(&job, &settled, opts)) {
        scene = load_file(&job, path, &settled);
    }
    return mwi_scene_finish(&job, scene, err);
}

mw_scene *mw_scene_load_memory(mw_context *ctx, const void *data, size_t size,
                               const mw_load_opts *opts, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    mw_load_opts settled;
    mw_load_opts_init(&settled, sizeof settled);
    mw_scene *scene = NULL;
    if (mwi_opts_read(&job, &settled, opts)) {
        job.subject = settled.name != NULL ? settled.name : "(memory)";
        scene = read_scene(&job, mwi_file_from_memory(&job, data, size), settled.folder, &settled);
    }
    return mwi_scene_finish(&job, scene, err);
}

/* Telling whether a file is a model, without loading it. */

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
    const mwi_format *format = format_by_content(bytes, path);
    if (format != NULL && format->id == MW_FORMAT_ZIP && !mwi_download_may_hold_model(job, bytes)) {
        return MW_FORMAT_UNKNOWN;
    }
    const bool known = format != NULL && (format->id != MW_FORMAT_GLTF || has_asset(job, bytes));
    return known ? format->id : mw_format_from_path(path);
}

mw_format mw_format_of_file(mw_context *ctx, const char *path) {
    mwi_job job = mwi_job_begin(ctx, path);
    mwi_file_problem problem;

    /* Even opening a pipe affects the process at its other end. */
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
