/* The public steps of optimising, each by itself, and the output that compresses. */
#include "documents.h"
#include "formats/gltf/gltf.h"
#include "rigs.h"

#define PART "{'primitives':[{'attributes':{" TRIANGLE "}}]}"
#define TANGENTS "'TANGENT':<VEC4 f32 1 0 0 1  1 0 0 1  1 0 0 1>"
#define FAR 10000000.125 /* floats are 1 apart here */

/* Two equal meshes with idle tangents, and a third that no node shows. */
static void load_untidy(fixture *f) {
    fixture_load(f, "'scenes':[{'nodes':[0,1]}],"
                    "'nodes':[{'mesh':0},{'mesh':1,'translation':[2,0,0]}],'meshes':["
                    "{'primitives':[{'attributes':{" TRIANGLE "," TANGENTS "}}]},"
                    "{'primitives':[{'attributes':{" TRIANGLE "," TANGENTS "}}]}," PART "]");
    mw_pose_free(f->pose);
    f->pose = NULL;
}

static const mw_mesh *mesh_of(const fixture *f, mw_index geometry) {
    return mw_scene_geometry(f->scene, geometry)->parts[0].mesh;
}

static void pruning_removes_what_it_is_asked_to_and_shares_nothing(void **state) {
    fixture *f = *state;
    for (int keep = 0; keep < 4; keep++) {
        load_untidy(f);
        mw_prune_opts opts;
        mw_prune_opts_init(&opts, sizeof opts);
        opts.keep_objects = keep & 1;
        opts.keep_attributes = keep & 2;
        assert_ok(mw_scene_prune(f->scene, keep > 0 ? &opts : NULL, &f->error));
        assert_int_equal(mw_scene_count(f->scene, MW_GEOMETRIES), opts.keep_objects ? 3 : 2);
        assert_int_equal(mw_mesh_attribute_count(mesh_of(f, 0), MW_TANGENT), opts.keep_attributes);
        assert_ptr_not_equal(mesh_of(f, 0), mesh_of(f, 1));
    }
}

static void sharing_joins_equals_and_removes_nothing_else(void **state) {
    fixture *f = *state;
    load_untidy(f);
    mw_share_opts opts;
    mw_share_opts_init(&opts, sizeof opts);
    opts.keep_objects = true;
    assert_ok(mw_scene_share(f->scene, &opts, &f->error));
    assert_int_equal(mw_scene_count(f->scene, MW_GEOMETRIES), 3);
    assert_ptr_equal(mesh_of(f, 0), mesh_of(f, 1));
    assert_ok(mw_scene_share(f->scene, NULL, &f->error));
    assert_int_equal(mw_scene_count(f->scene, MW_GEOMETRIES), 2);
    assert_int_equal(mw_scene_node(f->scene, 1)->geometry, 0);
    assert_int_equal(mw_mesh_attribute_count(mesh_of(f, 0), MW_TANGENT), 1);
}

static void flattening_instances_or_merges_as_asked(void **state) {
    fixture *f = *state;
    for (int instanced = 0; instanced < 2; instanced++) {
        load_untidy(f);
        mw_flatten_opts opts;
        mw_flatten_opts_init(&opts, sizeof opts);
        opts.no_merging = instanced;
        opts.no_instances = !instanced;
        assert_ok(mw_scene_share(f->scene, NULL, &f->error));
        assert_ok(mw_scene_flatten(f->scene, &opts, &f->error));
        assert_int_equal(mw_scene_count(f->scene, MW_NODES), 1);
        const mw_node *node = mw_scene_node(f->scene, 0);
        assert_int_equal(node->instance_count, instanced ? 2 : 0);
        assert_int_equal(mw_mesh_triangle_count(mesh_of(f, node->geometry)), instanced ? 1 : 2);
        assert_int_equal(mw_scene_count(f->scene, MW_GEOMETRIES), 2); /* with the unused one */
    }
}

static void recoding_checks_its_options_and_conforms_nothing(void **state) {
    fixture *f = *state;
    begin_rig(f); /* its clip is empty, which glTF cannot hold */
    mw_recode_textures_opts opts;
    mw_recode_textures_opts_init(&opts, sizeof opts);
    opts.max_texture = 16;
    assert_ok(mw_scene_recode_textures(f->scene, &opts, &f->error));
    assert_int_equal(mw_scene_count(f->scene, MW_CLIPS), 1);
    opts.texture_quality = 101;
    assert_int_equal(mw_scene_recode_textures(f->scene, &opts, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "101");
}

static void a_line_far_from_the_origin_keeps_its_ends_as_doubles(void **state) {
    fixture *f = *state;
    begin_rig(f);
    const mw_index node = add_limb(f, MW_NONE, (mwi_vec3){0});
    show(f, node, make_cloud(f, 30, 1));
    double values[3 * 21] = {0};
    for (size_t i = 0; i < 21; i++) {
        values[3 * i] = FAR + (double)i / 20;
    }
    add_keys(f, node, MW_TRANSLATION, MW_LINEAR, values, 21);
    mw_curve *source = f->scene->clips.items[0].curves;
    mw_array *doubles = mwi_array_create(&f->job, MW_F64, 3, 21);
    memcpy(mwi_array_data(doubles), values, sizeof values);
    mwi_array_replace(&source->values, doubles);

    mw_reduce_keys_opts opts;
    mw_reduce_keys_opts_init(&opts, sizeof opts);
    opts.tolerance = (mw_tolerance){0};
    assert_int_equal(mw_scene_reduce_keys(f->scene, &opts, &f->error), MW_ERROR_ARGUMENT);
    assert_ok(mw_scene_reduce_keys(f->scene, NULL, &f->error));
    const mw_view ends = mw_array_view(curve_for(f->scene, node, MW_TRANSLATION)->values);
    assert_int_equal(ends.type, MW_F64);
    assert_int_equal(ends.count, 2);
    assert_all_near(ends.data, ((const double[]){FAR, 0, 0, FAR + 1, 0, 0}), 6, 0);
}

static void reduced_keys_stay_within_the_tolerance(void **state) {
    fixture *f = *state;
    begin_rig(f);
    const mw_index node = add_limb(f, MW_NONE, (mwi_vec3){0});
    show(f, node, make_cloud(f, 30, 1));
    add_sway(f, node, MW_ROTATION, MW_LINEAR, 0.5, 241);
    mw_scene *copy = mw_scene_copy(f->scene, &f->error);
    const mw_reduce_keys_opts opts = {sizeof opts, {0.01, false}, MW_REFINE_NEVER};
    assert_ok(mw_scene_reduce_keys(copy, &opts, &f->error));
    assert_true(curve_for(copy, node, MW_ROTATION)->times->view.count < 120);
    assert_true(farthest_stray(f, copy) <= 0.01);
    mw_scene_free(copy);
}

/* Past 4 GiB, the lengths of the file and of the buffer wrap round, as they do here. */
static void compressing_keeps_objects_and_reads_back_with_wrapped_lengths(void **state) {
    fixture *f = *state;
    load_untidy(f);
    assert_int_equal(mw_scene_compress(f->scene, NULL, NULL, NULL, &f->error), MW_ERROR_ARGUMENT);
    mw_bytes glb;
    assert_ok(mw_scene_compress_memory(f->scene, &glb, NULL, NULL, &f->error));
    uint32_t *words = (void *)glb.data;
    words[2] = words[5 + words[3] / 4] = 4;
    mw_scene *decoded = mwi_glb_read_unbounded(&f->job, &glb);
    assert_true(mwi_ok(&f->job));
    assert_int_equal(mw_scene_count(decoded, MW_GEOMETRIES), 3);
    mw_scene_free(decoded);
    mw_bytes_free(f->ctx, &glb);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(pruning_removes_what_it_is_asked_to_and_shares_nothing),
        TEST(sharing_joins_equals_and_removes_nothing_else),
        TEST(flattening_instances_or_merges_as_asked),
        TEST(recoding_checks_its_options_and_conforms_nothing),
        TEST(a_line_far_from_the_origin_keeps_its_ends_as_doubles),
        TEST(reduced_keys_stay_within_the_tolerance),
        TEST(compressing_keeps_objects_and_reads_back_with_wrapped_lengths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
