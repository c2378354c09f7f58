/* Whatever goes wrong, a call ends in an error with a message, and gives its memory back. */
#include "diff/errors.h"
#include "documents.h"
#include "folders.h"
#include "optimize/steps.h"
#include "support.h"

#include <unistd.h>

static mw_context *create_context(counting_heap *h, mw_error *err) {
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.threads = 1;
    opts.max_decoded_bytes = 1 << 20;
    opts.allocator = heap_allocator(h);
    return mw_context_create(&opts, err);
}

static bool write_scene(mw_context *ctx, const mw_scene *scene, bool other_form, mw_error *err) {
    mw_save_opts save;
    mw_save_opts_init(&save, sizeof save);
    save.format = other_form ? MW_FORMAT_GLTF : MW_FORMAT_GLB;
    mw_describe_opts describe;
    mw_describe_opts_init(&describe, sizeof describe);
    describe.json = other_form;
    mw_bytes file = {0};
    mw_bytes description = {0};
    const bool written = mw_scene_save_memory(scene, &file, &save, err) == MW_OK &&
                         mw_scene_describe(scene, &description, &describe, err) == MW_OK;
    mw_bytes_free(ctx, &file);
    mw_bytes_free(ctx, &description);
    return written;
}

static void write_model(mw_context *ctx, const mw_pose *pose, mw_error *err) {
    mw_model_opts opts;
    mw_model_opts_init(&opts, sizeof opts);
    opts.weld_distance = 1e-3;
    mw_model *model = mw_model_create(pose, &opts, err);
    mw_bytes json = {0};
    mw_bytes obj = {0};
    if (model != NULL && mw_model_save_memory(model, &json, MW_MODEL_JSON, err) == MW_OK) {
        mw_model_save_memory(model, &obj, MW_MODEL_OBJ, err);
    }
    mw_bytes_free(ctx, &json);
    mw_bytes_free(ctx, &obj);
    mw_model_free(model);
}

static void pose_and_write(mw_context *ctx, const mw_scene *scene, mw_error *err) {
    mw_pose *pose = mw_pose_create(scene, err);
    const bool posed = pose != NULL && mw_pose_set_clip(pose, 0, 0.5, err) == MW_OK;
    mw_scene *baked = posed ? mw_pose_bake(pose, err) : NULL;
    if (baked != NULL && write_scene(ctx, baked, false, err)) {
        write_model(ctx, pose, err);
    }
    mw_scene_free(baked);
    mw_pose_free(pose);
}

/* Goes through the whole API as far as the first error. */
static mw_status run_everything(counting_heap *h, const void *glb, size_t size) {
    mw_error error = {0};
    mw_context *ctx = create_context(h, &error);
    mw_scene *scene = ctx != NULL ? mw_scene_load_memory(ctx, glb, size, NULL, &error) : NULL;
    if (scene != NULL && write_scene(ctx, scene, true, &error) &&
        mw_scene_limit_influences(scene, 2, &error) == MW_OK) {
        pose_and_write(ctx, scene, &error);
    }
    mw_scene_free(scene);
    mw_context_free(ctx);
    assert_int_equal(h->live_blocks, 0);
    assert_int_equal(error.status == MW_OK, error.message[0] == '\0');
    return error.status;
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    const mw_bytes glb = make_varied_glb();
    counting_heap sound = {0};
    assert_ok(run_everything(&sound, glb.data, glb.size));
    assert_true(sound.requests > 100);
    for (long request = 1; request <= sound.requests; request++) {
        counting_heap failing = {.requests_left = request};
        const mw_status status = run_everything(&failing, glb.data, glb.size);
        if (status != MW_ERROR_MEMORY) {
            fail_msg("failing request %ld gave \"%s\"", request, mw_status_name(status));
        }
    }
    free(glb.data);
}

/* Two equal geometries, which their variants keep from being merged, and one that can be. */
static mw_bytes make_repetitive_glb(void) {
#define PART(z)                                                                                    \
    "{'material':0,'attributes':{'POSITION':<VEC3 f32 0 0 " z " 1 0 0 0 1 0>},"                    \
    "'extensions':{'KHR_materials_variants':{'mappings':[{'material':1,'variants':[0]}]}}}"
    return make_glb(
        "'extensions':{'KHR_materials_variants':{'variants':[{'name':'night'}]}},"
        "'scenes':[{'nodes':[0,1,2]}],'nodes':[{'mesh':0},{'mesh':1},{'mesh':2,'scale':[2,2,2]}],"
        "'meshes':[{'primitives':[" PART("1") "," PART(
            "2") "]},"
                 " {'primitives':[" PART("1") "," PART(
                     "2") "]},"
                          " {'primitives':[{'attributes':{" TRIANGLE
                          ",'COLOR_0':<VEC3 f32 1 1 1 1 1 1 1 1 1>}}]}],"
                          "'materials':[{'emissiveTexture':{'index':0}},{'emissiveTexture':{'index'"
                          ":1}},{}],"
                          "'textures':[{'source':0},{'source':1}],"
                          "'images':[{'uri':'data:image/png;base64,AAAA'},{'uri':'data:image/"
                          "png;base64,AAAA'}]");
}

typedef bool scene_step(mwi_job *job, mw_scene *scene);

static mw_status run_step(counting_heap *h, mw_bytes glb, scene_step *step) {
    mw_error error = {0};
    mw_context *ctx = create_context(h, &error);
    mw_scene *scene =
        ctx != NULL ? mw_scene_load_memory(ctx, glb.data, glb.size, NULL, &error) : NULL;
    if (scene != NULL) {
        mwi_job job = mwi_scene_job(scene);
        const bool done = step(&job, scene);
        assert_int_equal(done, mwi_job_end(&job, &error) == MW_OK);
    }
    mw_scene_free(scene);
    mw_context_free(ctx);
    assert_int_equal(h->live_blocks, 0);
    return error.status;
}

static void fail_each_allocation_of(scene_step *step) {
    const mw_bytes files[] = {make_varied_glb(), make_repetitive_glb()};
    for (size_t i = 0; i < MWI_COUNT(files); i++) {
        counting_heap sound = {0};
        assert_ok(run_step(&sound, files[i], step));
        for (long request = 1; request <= sound.requests; request++) {
            counting_heap failing = {.requests_left = request};
            assert_int_equal(run_step(&failing, files[i], step), MW_ERROR_MEMORY);
        }
        free(files[i].data);
    }
}

static bool tidy_and_flatten(mwi_job *job, mw_scene *scene) {
    return mwi_optimize_tidy(job, scene) && mwi_optimize_flatten(job, scene, &(mw_flatten_opts){0});
}

static void each_allocation_of_tidying_may_fail(void **state) {
    (void)state;
    fail_each_allocation_of(tidy_and_flatten);
}

static bool measure_against_itself(mwi_job *job, mw_scene *scene) {
    mw_optimize_report report = {.tolerance = 1e-3, .motion_tolerance = 1e-3};
    return mwi_measure_errors(job, scene, scene, &report);
}

static void each_allocation_of_measuring_may_fail(void **state) {
    (void)state;
    fail_each_allocation_of(measure_against_itself);
}

/* Every codec is tried, priced and measured. */
static bool optimize_in_memory(mwi_job *job, mw_scene *scene) {
    mw_bytes file = {0};
    mw_optimize_report *report = NULL;
    const mw_status status = mw_scene_optimize_memory(scene, &file, NULL, &report, &job->error);
    assert_int_equal(status == MW_OK, report != NULL && file.size > 0);
    mw_optimize_report_free(report);
    mw_bytes_free(job->ctx, &file);
    return status == MW_OK;
}

static void each_allocation_of_optimizing_may_fail(void **state) {
    (void)state;
    fail_each_allocation_of(optimize_in_memory);
}

static void a_file_cut_short_is_refused(void **state) {
    (void)state;
    const mw_bytes glb = make_varied_glb();
    for (size_t size = 0; size < glb.size; size++) {
        counting_heap h = {0};
        assert_int_not_equal(run_everything(&h, glb.data, size), MW_OK);
    }
    free(glb.data);
}

/* Digits become other digits, so that the JSON stays sound and its indices and counts do not. */
static uint8_t damage(uint8_t byte) {
    if (byte >= '0' && byte <= '9') {
        return (uint8_t)('0' + (byte - '0' + 1U + random_below(9)) % 10);
    }
    return (uint8_t)(byte ^ 1U << random_below(8));
}

static void any_byte_may_be_damaged(void **state) {
    (void)state;
    const mw_bytes glb = make_varied_glb();
    uint8_t *bytes = glb.data;
    size_t refused = 0;
    for (size_t at = 0; at < glb.size; at++) {
        const uint8_t original = bytes[at];
        bytes[at] = damage(original);
        counting_heap h = {0};
        const mw_status status = run_everything(&h, bytes, glb.size);
        assert_int_not_equal(status, MW_ERROR_MEMORY);
        refused += status != MW_OK;
        bytes[at] = original;
    }
    assert_in_range(refused, 1, glb.size - 1);
    free(glb.data);
}

static mw_status save_and_reload(counting_heap *h, mw_bytes glb, const char *path) {
    mw_error error = {0};
    mw_context *ctx = create_context(h, &error);
    mw_scene *scene =
        ctx != NULL ? mw_scene_load_memory(ctx, glb.data, glb.size, NULL, &error) : NULL;
    if (scene != NULL && mw_scene_save(scene, path, NULL, &error) == MW_OK) {
        mw_scene_free(mw_scene_load(ctx, path, NULL, &error));
    }
    mw_scene_free(scene);
    mw_context_free(ctx);
    assert_int_equal(h->live_blocks, 0);
    return error.status;
}

static void assert_all_files_or_none(const char *ending) {
    const mw_bytes glb = make_varied_glb();
    char folder[] = "faults-XXXXXX";
    char path[64];
    make_folder(folder);
    snprintf(path, sizeof path, "%s/model.%s", folder, ending);
    counting_heap sound = {0};
    assert_ok(save_and_reload(&sound, glb, path));
    const size_t all_files = remove_files(folder);
    for (long request = 1; request <= sound.requests; request++) {
        counting_heap failing = {.requests_left = request};
        assert_int_equal(save_and_reload(&failing, glb, path), MW_ERROR_MEMORY);
        const bool saved = access(path, F_OK) == 0;
        assert_int_equal(remove_files(folder), saved ? all_files : 0);
    }
    assert_int_equal(rmdir(folder), 0);
    free(glb.data);
}

static void running_out_of_memory_leaves_all_files_or_none(void **state) {
    (void)state;
    static const char *const endings[] = {"gltf", "obj", "stl", "ply", "gbo"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        assert_all_files_or_none(endings[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_allocation_may_fail),
        TEST(each_allocation_of_tidying_may_fail),
        TEST(each_allocation_of_measuring_may_fail),
        TEST(each_allocation_of_optimizing_may_fail),
        TEST(a_file_cut_short_is_refused),
        TEST(any_byte_may_be_damaged),
        TEST(running_out_of_memory_leaves_all_files_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
