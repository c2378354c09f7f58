#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Starts each file after the first. Its name follows, and then a line break. */
static const char file_mark[] = "\n--file ";

static void add_file(fuzz_case *run, const char *name, size_t name_length, const uint8_t *data,
                     size_t size) {
    fuzz_file *file = &run->files[run->file_count++];
    snprintf(file->name, sizeof file->name, "%.*s", (int)name_length, name);
    file->contents = (mw_bytes){malloc(size > 0 ? size : 1), size};
    if (file->contents.data == NULL) {
        abort();
    }
    memcpy(file->contents.data, data, size);
}

static const uint8_t *find_or_end(const uint8_t *start, const uint8_t *end, const char *text) {
    const uint8_t *found = memmem(start, (size_t)(end - start), text, strlen(text));
    return found != NULL ? found : end;
}

static void split_into_files(fuzz_case *run, const uint8_t *data, size_t size, const char *first) {
    const uint8_t *end = data + size;
    const uint8_t *mark = find_or_end(data, end, file_mark);
    add_file(run, first, strlen(first), data, (size_t)(mark - data));
    while (mark < end && run->file_count < FUZZ_MOST_FILES) {
        const uint8_t *name = mark + strlen(file_mark);
        const uint8_t *name_end = find_or_end(name, end, "\n");
        const uint8_t *contents = name_end < end ? name_end + 1 : end;
        mark = find_or_end(contents, end, file_mark);
        add_file(run, (const char *)name, (size_t)(name_end - name), contents,
                 (size_t)(mark - contents));
    }
}

/* Folders are ignored, so that any path may lead to a file. */
static bool lend_file(void *user, const char *path, mw_bytes *contents) {
    const fuzz_case *run = user;
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    for (size_t i = 0; i < run->file_count; i++) {
        if (strcmp(run->files[i].name, name) == 0) {
            *contents = run->files[i].contents;
            return true;
        }
    }
    return false;
}

static bool discard_file(void *user, const char *path, const void *data, size_t size) {
    (void)user;
    (void)path;
    (void)data;
    (void)size;
    return true;
}

static mw_context_opts context_opts(fuzz_case *run) {
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.threads = 1;
    opts.files = (mw_files){.read = lend_file, .write = discard_file, .user = run};
    return opts;
}

static mw_context *create_context(const mw_context_opts *opts) {
    mw_error err = {0};
    mw_context *ctx = mw_context_create(opts, &err);
    fuzz_require(&err, "a context can be made");
    return ctx;
}

void fuzz_begin(fuzz_case *run, const uint8_t *data, size_t size, const char *name) {
    *run = (fuzz_case){0};
    split_into_files(run, data, size, name);
    mw_context_opts opts = context_opts(run);
    opts.simd = size % 2 == 0;
    opts.max_decoded_bytes = 1 << 20;
    opts.max_elements = 1 << 14;
    opts.max_objects = 1 << 9;
    opts.max_nesting = 64;
    run->ctx = create_context(&opts);
}

void fuzz_end(fuzz_case *run) {
    mw_context_free(run->ctx);
    for (size_t i = 0; i < run->file_count; i++) {
        free(run->files[i].contents.data);
    }
}

static void stop(const mw_error *err, const char *promise) {
    fprintf(stderr, "Broken promise: %s. %s: %s\n", promise, mw_status_name(err->status),
            err->message);
    abort();
}

void fuzz_require(const mw_error *err, const char *promise) {
    if (err->status != MW_OK) {
        stop(err, promise);
    }
}

bool fuzz_worked(const mw_error *err) {
    if (err->status == MW_ERROR_MEMORY) {
        stop(err, "limits are checked before memory is taken");
    }
    if (err->status != MW_OK && err->message[0] == '\0') {
        stop(err, "an error has a message");
    }
    return err->status == MW_OK;
}

/* The limits are the defaults here, since a file may hold more than the scene it was made from. */
void fuzz_reload(mw_context *ctx, mw_bytes *written, mw_format format) {
    fuzz_case nothing = {0};
    const mw_context_opts roomy = context_opts(&nothing);
    mw_context *reader = create_context(&roomy);
    char name[32];
    snprintf(name, sizeof name, "written.%s", mw_format_name(format));
    mw_load_opts opts;
    mw_load_opts_init(&opts, sizeof opts);
    opts.name = name;

    mw_error err = {0};
    mw_scene_free(mw_scene_load_memory(reader, written->data, written->size, &opts, &err));
    fuzz_require(&err, "what was written loads again");
    mw_context_free(reader);
    mw_bytes_free(ctx, written);
}

void fuzz_save_and_reload(mw_context *ctx, const mw_scene *scene, mw_format format) {
    mw_save_opts opts;
    mw_save_opts_init(&opts, sizeof opts);
    opts.format = format;
    mw_error err = {0};
    mw_bytes written = {0};
    mw_scene_save_memory(scene, &written, &opts, &err);
    if (fuzz_worked(&err)) {
        fuzz_reload(ctx, &written, format);
    }
}

mw_pose *fuzz_pose(const mw_scene *scene) {
    mw_error err = {0};
    mw_pose *pose = mw_pose_create(scene, &err);
    const mw_clip *clip = mw_scene_clip(scene, 0);
    if (fuzz_worked(&err) && clip != NULL) {
        mw_pose_follow_pointers(pose, true);
        mw_pose_set_clip(pose, 0, clip->duration / 2, &err);
        fuzz_worked(&err);
    }
    return pose;
}

static void describe(mw_context *ctx, const mw_scene *scene, bool json) {
    mw_describe_opts opts;
    mw_describe_opts_init(&opts, sizeof opts);
    opts.json = json;
    mw_error err = {0};
    mw_bytes text = {0};
    mw_scene_describe(scene, &text, &opts, &err);
    if (fuzz_worked(&err)) {
        mw_bytes_free(ctx, &text);
    }
}

static void bake(const mw_scene *scene) {
    mw_pose *pose = fuzz_pose(scene);
    if (pose != NULL) {
        mw_error err = {0};
        mw_scene_free(mw_pose_bake(pose, &err));
        fuzz_worked(&err);
        mw_pose_free(pose);
    }
}

static void check(mw_context *ctx, const char *name) {
    mw_check_opts opts;
    mw_check_opts_init(&opts, sizeof opts);
    opts.watertight = true;
    mw_error err = {0};
    mw_check_free(mw_check_file(ctx, name, NULL, &opts, &err));
    fuzz_worked(&err);
}

void fuzz_format(const uint8_t *data, size_t size, const char *name) {
    fuzz_case run;
    fuzz_begin(&run, data, size, name);
    check(run.ctx, name);
    mw_error err = {0};
    mw_scene *scene = mw_scene_load(run.ctx, name, NULL, &err);
    if (fuzz_worked(&err)) {
        describe(run.ctx, scene, size % 4 < 2);
        bake(scene);
        fuzz_save_and_reload(run.ctx, scene, MW_FORMAT_GLB);
        mw_scene_free(scene);
    }
    fuzz_end(&run);
}

mw_simulate_opts fuzz_brief_simulation(const mw_bodies *bodies) {
    mw_simulate_opts opts;
    mw_simulate_opts_init(&opts, sizeof opts);
    opts.bodies = bodies;
    opts.to = 0.3;
    opts.fps = 20;
    opts.substeps = 2;
    return opts;
}

void fuzz_side_file(const char *model, const uint8_t *data, size_t size, const char *name) {
    const size_t start = strlen(model);
    uint8_t *files = malloc(start + size + 1);
    if (files == NULL) {
        abort();
    }
    memcpy(files, model, start + 1);
    memcpy(files + start, data, size);
    fuzz_format(files, start + size, name);
    free(files);
}
