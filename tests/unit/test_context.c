#include "documents.h"
#include "support.h"

#include "base/text.h"

static mw_status load_status(fixture *f, const mw_context_opts *opts, const char *members) {
    fixture_restart(f, opts);
    const mw_bytes glb = make_glb(members);
    f->scene = mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error);
    free(glb.data);
    assert_int_equal(f->scene != NULL, f->error.status == MW_OK);
    return f->error.status;
}

static void options_of_an_older_size_get_defaults_for_the_rest(void **state) {
    fixture *f = *state;
    mw_context_opts opts = {0};
    mw_context_opts_init(&opts, offsetof(mw_context_opts, max_file_bytes));
    assert_int_equal(opts.max_file_bytes, 0);
    opts.threads = 5;
    assert_ok(load_status(f, &opts, TRIANGLE_MESH));
    assert_int_equal(mw_context_threads(f->ctx), 5);
}

static void options_of_a_newer_size_work_and_of_no_size_do_not(void **state) {
    fixture *f = *state;
    struct {
        mw_context_opts known;
        uint64_t later;
    } newer = {.later = 1};
    mw_context_opts_init((void *)&newer, sizeof newer);
    assert_int_equal(newer.later, 0);
    assert_ok(load_status(f, &newer.known, TRIANGLE_MESH));
    const mw_context_opts unset = {0};
    assert_null(mw_context_create(&unset, &f->error));
    assert_int_equal(f->error.status, MW_ERROR_ARGUMENT);
}

/* The document passes when the limit is `enough`, and not when it is `too_little`. */
static void check_limit(fixture *f, mw_context_opts *opts, uint64_t *limit, uint64_t too_little,
                        uint64_t enough, const char *members) {
    *opts = fixture_options(f);
    *limit = too_little;
    assert_int_equal(load_status(f, opts, members), MW_ERROR_LIMIT);
    *limit = enough;
    assert_ok(load_status(f, opts, members));
}

static void limits_are_kept(void **state) {
    mw_context_opts opts;
    check_limit(*state, &opts, &opts.max_file_bytes, 100, 1000, TRIANGLE_MESH);
    check_limit(*state, &opts, &opts.max_elements, 2, 3, TRIANGLE_MESH);
    check_limit(*state, &opts, &opts.max_objects, 2, 3, "'nodes':[{},{},{}]");
    check_limit(*state, &opts, &opts.max_nesting, 2, 3, "'extras':[[]]");
    check_limit(*state, &opts, &opts.max_decoded_bytes, 11999, 100000,
                "'meshes':[{'primitives':[{'mode':0,'attributes':{'POSITION':0}}]}],"
                "'buffers':[{'byteLength':12,'uri':'data:;base64,AAAAAAAAAAAAAAAA'}],"
                "'bufferViews':[{'buffer':0,'byteLength':12}],"
                "'accessors':[{'type':'VEC3','componentType':5126,'count':1000,'sparse':{'count':1,"
                "'indices':{'bufferView':0,'componentType':5121},'values':{'bufferView':0}}}]");
}

static void strict_mode_turns_a_warning_into_an_error(void **state) {
    fixture *f = *state;
    const char *members = "'images':[{'uri':'absent.png'}]";
    mw_context_opts opts = fixture_options(f);
    assert_ok(load_status(f, &opts, members));
    assert_contains(f->warnings, "absent.png");
    opts.strict = true;
    assert_int_equal(load_status(f, &opts, members), MW_ERROR_STRICT);
    assert_contains(f->warnings, "absent.png");
}

typedef struct shelf {
    char paths[4][64];
    mw_bytes contents[4];
    size_t count;
    int loans;
} shelf;

static bool shelf_read(void *user, const char *path, mw_bytes *contents) {
    shelf *s = user;
    for (size_t i = 0; i < s->count; i++) {
        if (strcmp(s->paths[i], path) == 0) {
            *contents = s->contents[i];
            s->loans++;
            return true;
        }
    }
    return false;
}

static void shelf_release(void *user, mw_bytes contents) {
    (void)contents;
    ((shelf *)user)->loans--;
}

static bool shelf_write(void *user, const char *path, const void *data, size_t size) {
    shelf *s = user;
    assert_true(s->count < MWI_COUNT(s->paths));
    snprintf(s->paths[s->count], sizeof s->paths[0], "%s", path);
    s->contents[s->count++] = (mw_bytes){memcpy(malloc(size), data, size), size};
    return true;
}

static void files_can_live_with_the_caller(void **state) {
    fixture *f = *state;
    static shelf s;
    mw_context_opts opts = fixture_options(f);
    opts.files = (mw_files){shelf_read, shelf_release, shelf_write, &s};
    assert_ok(load_status(f, &opts, TRIANGLE_MESH));
    assert_ok(mw_scene_save(f->scene, "nowhere/my model.gltf", NULL, NULL));
    assert_int_equal(s.count, 2);
    fixture_adopt(f, mw_scene_load(f->ctx, "nowhere/my model.gltf", NULL, &f->error));
    const mw_bounds bounds = mw_mesh_bounds(mw_scene_geometry(f->scene, 0)->parts[0].mesh);
    assert_xyz(bounds.high, 1, 1, 0, 0);
    assert_null(mw_scene_load(f->ctx, "nowhere/other.gltf", NULL, &f->error));
    assert_int_equal(f->error.status, MW_ERROR_IO);
    fixture_clear(f);
    assert_int_equal(s.loans, 0);
    free(s.contents[0].data);
    free(s.contents[1].data);
}

static bool count_down(void *user, const char *stage, double done) {
    int *calls_left = user;
    assert_true(stage[0] != '\0' && done >= 0 && done <= 1);
    return (*calls_left)-- > 0;
}

static mw_status load_bake_save_and_weld(fixture *f, mw_bytes glb) {
    f->scene = mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error);
    f->pose = f->scene != NULL ? mw_pose_create(f->scene, &f->error) : NULL;
    mw_scene *baked = f->pose != NULL ? mw_pose_bake(f->pose, &f->error) : NULL;
    mw_bytes saved = {0};
    if (baked != NULL && mw_scene_save_memory(baked, &saved, NULL, &f->error) == MW_OK) {
        f->model = mw_model_create(f->pose, NULL, &f->error);
    }
    mw_bytes_free(f->ctx, &saved);
    mw_scene_free(baked);
    return f->error.status;
}

static void any_report_of_progress_may_cancel(void **state) {
    fixture *f = *state;
    const mw_bytes glb = make_varied_glb();
    static int calls_left;
    mw_context_opts opts = fixture_options(f);
    opts.threads = 1;
    opts.on_warning = NULL;
    opts.on_progress = count_down;
    opts.user = &calls_left;
    int allowed = 0;
    do {
        fixture_restart(f, &opts);
        calls_left = allowed++;
        const mw_status status = load_bake_save_and_weld(f, glb);
        assert_int_equal(status, calls_left < 0 ? MW_ERROR_CANCELLED : MW_OK);
    } while (calls_left < 0);
    assert_true(allowed > 4);
    free(glb.data);
}

/* A float's step is half a metre out there, which would leave nothing of this triangle. */
static void doubles_far_from_the_origin_keep_their_shape_in_a_file(void **state) {
    fixture *f = *state;
    const double points[] = {6378000.01, 5e6,        0.3,       6378000.11, 5e6,
                             0.3,        6378000.01, 5000000.2, 0.3};
    mw_mesh *mesh = mw_mesh_create(f->ctx, MW_TRIANGLES, mw_view_make(points, MW_F64, 3, 3),
                                   mw_array_view(NULL), NULL);
    f->scene = mw_scene_create(f->ctx, NULL);
    const mw_index node = mw_scene_add_node(f->scene, MW_NONE, "site", NULL);
    assert_ok(mw_scene_add_mesh(f->scene, node, mesh, MW_NONE, NULL));
    mw_mesh_release(mesh);
    mw_bytes glb;
    assert_ok(mw_scene_save_memory(f->scene, &glb, NULL, NULL));
    fixture_adopt(f, mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error));
    mw_bytes_free(f->ctx, &glb);

    f->model = mw_model_create(f->pose, NULL, NULL);
    const double *origin = mw_model_placement(f->model, 0)->matrix + 12;
    for (size_t i = 0; i < 9; i += 3) {
        assert_xyz(mw_model_definition(f->model, 0)->points + i, points[i] - origin[0],
                   -points[i + 2] - origin[1], points[i + 1] - origin[2], 1e-7);
    }
}

/* Enough vertices for several threads, on a coarse grid so that some of them weld. */
static char *make_crowd(fixture *f) {
    const char *const openings[] = {"{'POSITION':<VEC3 f32", ">,'NORMAL':<VEC3 f32",
                                    ">,'JOINTS_0':<VEC4 u8", ">,'WEIGHTS_0':<VEC4 f32",
                                    ">},'targets':[{'POSITION':<VEC3 f32"};
    const size_t widths[] = {3, 3, 4, 4, 3};
    const size_t vertex_count = 20001;
    mwi_text text = mwi_text_begin(&f->job);
    mwi_text_put(&text, "'nodes':[{'mesh':0,'skin':0,'weights':[0.3]},{'rotation':[1,2,3,4]},"
                        "{'scale':[0.1,2,3],'translation':[0.7,0,0]}],'skins':[{'joints':[1,2]}],"
                        "'meshes':[{'primitives':[{'attributes':");
    for (size_t list = 0; list < MWI_COUNT(openings); list++) {
        mwi_text_put(&text, openings[list]);
        for (size_t i = 0; i < widths[list] * vertex_count; i++) {
            mwi_text_put(&text, random_below(2) == 0 ? " 0" : " 1");
        }
    }
    mwi_text_put(&text, ">}]}]}]");
    return mwi_text_take(&text);
}

static void results_do_not_depend_on_threads_or_simd(void **state) {
    fixture *f = *state;
    char *members = make_crowd(f);
    const mw_bytes glb = make_glb(members);
    mwi_free(f->ctx, members);
    mw_bytes first = {0};
    for (unsigned threads = 1; threads <= 4; threads++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = threads;
        opts.simd = threads % 2 == 0;
        fixture_restart(f, &opts);
        assert_ok(load_bake_save_and_weld(f, glb));
        mw_bytes json;
        assert_ok(mw_model_save_memory(f->model, &json, MW_MODEL_JSON, NULL));
        if (first.data == NULL) {
            first = (mw_bytes){memcpy(malloc(json.size), json.data, json.size), json.size};
        }
        assert_int_equal(json.size, first.size);
        assert_memory_equal(json.data, first.data, first.size);
        mw_bytes_free(f->ctx, &json);
    }
    free(first.data);
    free(glb.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(options_of_an_older_size_get_defaults_for_the_rest),
        TEST(options_of_a_newer_size_work_and_of_no_size_do_not),
        TEST(limits_are_kept),
        TEST(strict_mode_turns_a_warning_into_an_error),
        TEST(files_can_live_with_the_caller),
        TEST(any_report_of_progress_may_cancel),
        TEST(doubles_far_from_the_origin_keep_their_shape_in_a_file),
        TEST(results_do_not_depend_on_threads_or_simd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
