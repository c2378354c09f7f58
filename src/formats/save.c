#include "formats/formats.h"

void mw_save_opts_init(mw_save_opts *opts, size_t size) {
    const mw_save_opts defaults = {0};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static const mwi_format *choose_format(mwi_job *job, const char *path, mw_format asked) {
    if (asked == MW_FORMAT_UNKNOWN) {
        asked = path != NULL ? mw_format_from_path(path) : MW_FORMAT_GLB;
    }
    if (mw_format_can_save(asked)) {
        return mwi_format_by_id(asked);
    }
    mwi_text known = mwi_text_begin(job);
    mwi_formats_list(&known, true);
    mwi_set_error(job, MW_ERROR_ARGUMENT, "the format to write must be one of %s",
                  mwi_text_string(&known));
    mwi_text_free(&known);
    return NULL;
}

typedef struct saving {
    const mwi_format *format;
    const mw_scene *scene;
    const mw_save_opts *opts;
} saving;

static void write_scene(mwi_output *output, void *data) {
    const saving *work = data;
    work->format->write(output, work->scene, work->opts);
}

/* `path` is NULL for memory. */
static void save(mwi_job *job, const mw_scene *scene, const char *path, mw_bytes *memory,
                 const mw_save_opts *given) {
    mw_save_opts opts;
    mw_save_opts_init(&opts, sizeof opts);
    const mwi_format *format =
        mwi_opts_read(job, &opts, given) ? choose_format(job, path, opts.format) : NULL;
    if (format != NULL) {
        opts.embed |= path == NULL;
        mwi_output_save(job, path, memory, scene->inputs, write_scene,
                        &(saving){format, scene, &opts});
    }
}

mw_status mw_scene_save(const mw_scene *scene, const char *path, const mw_save_opts *opts,
                        mw_error *err) {
    mwi_job job = mwi_job_begin(scene->ctx, path);
    if (path == NULL) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "there is no path to save to");
    } else {
        save(&job, scene, path, NULL, opts);
    }
    return mwi_job_end(&job, err);
}

mw_status mw_scene_save_memory(const mw_scene *scene, mw_bytes *out, const mw_save_opts *opts,
                               mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    *out = (mw_bytes){0};
    save(&job, scene, NULL, out, opts);
    return mwi_job_end(&job, err);
}
