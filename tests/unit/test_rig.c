/* mw_scene_rig and mw_skeleton_from_skin, in what the command cannot reach. */
#include "documents.h"
#include "support.h"

#define TETRAHEDRON                                                                                \
    "'indices':<SCALAR u8 0 2 1  0 1 3  0 3 2  1 2 3>,'attributes':{"                              \
    "'POSITION':<VEC3 f32 -1 -1 -1  3 -1 -1  -1 5 -1  -1 -1 3>,"                                   \
    "'JOINTS_0':<VEC4 u8 0 0 0 0  0 0 0 0  0 0 0 0  0 0 0 0>,"                                     \
    "'WEIGHTS_0':<VEC4 f32 1 0 0 0  1 0 0 0  1 0 0 0  1 0 0 0>}"

/* Two skins that share a joint, of which the second lists a child before its parent. */
#define TWO_SKINS                                                                                  \
    "'scenes':[{'nodes':[0,1,2]}],'nodes':[{'mesh':0,'skin':0},{'mesh':1,'skin':1},"               \
    "{'name':'hip','children':[3],'translation':[5,0,0]},{'name':'hip','translation':[0,1,0]}],"   \
    "'meshes':[{'primitives':[{" TETRAHEDRON "}]},{'primitives':[{" TETRAHEDRON "}]}],"            \
    "'skins':[{'joints':[2]},{'joints':[3,2],'inverseBindMatrices':<MAT4 f32 "                     \
    "1 0 0 0  0 1 0 0  0 0 1 0  0 -1 0 1   1 0 0 0  0 1 0 0  0 0 1 0  0 0 0 1>}],"                 \
    "'animations':[{'channels':[{'sampler':0,'target':{'node':3,'path':'translation'}}],"          \
    "'samplers':[{'input':<SCALAR f32 0 1>,'output':<VEC3 f32 0 1 0  0 2 0>}]}]"

static const mw_bone bones[] = {{"a", MW_NONE, {0, 0, 0}, {0, 1, 0}, 0},
                                {"b", MW_NONE, {0, 1, 0}, {1, 1, 0}, 0}};

static void bones_come_in_the_order_of_the_skin(void **state) {
    fixture *f = *state;
    fixture_load(f, TWO_SKINS);
    for (mw_index skin = 0; skin < 2; skin++) {
        mw_skeleton *skeleton = mw_skeleton_from_skin(f->scene, skin, &f->error);
        assert_non_null(skeleton);
        assert_int_equal(mw_skeleton_bone_count(skeleton), 2);
        const mw_bone *found = mw_skeleton_bones(skeleton);
        assert_xyz(found[skin].head, 5, 0, 0, 1e-12);
        assert_xyz(found[1 - skin].head, 5, 1, 0, 1e-12);
        assert_int_equal(found[1 - skin].parent, skin);
        assert_string_equal(found[1].name, "hip_2");
        mw_skeleton_free(skeleton);
    }
    assert_null(mw_skeleton_from_skin(f->scene, 2, &f->error));
    assert_int_equal(f->error.status, MW_ERROR_ARGUMENT);
}

static void wrong_options_are_refused(void **state) {
    fixture *f = *state;
    fixture_load(f, TWO_SKINS);
    mw_weight_opts weights;
    mw_weight_opts_init(&weights, sizeof weights);
    weights.method = MW_WEIGHTS_TRANSFER;
    mw_rig_opts opts;
    mw_rig_opts_init(&opts, sizeof opts);
    opts.weights = &weights;
    assert_int_equal(mw_scene_rig(f->scene, &opts, NULL, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "needs a skinned model");

    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, bones, 2, NULL);
    opts.skeleton = skeleton;
    opts.model = f->scene;
    assert_int_equal(mw_scene_rig(f->scene, &opts, NULL, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "not both");
    mw_skeleton_free(skeleton);
    assert_ok(mw_scene_rig(f->scene, NULL, NULL, NULL));
}

static bool saves_as(const fixture *f, const mw_scene *scene, mw_bytes expected) {
    mw_bytes bytes = {0};
    assert_ok(mw_scene_save_memory(scene, &bytes, NULL, NULL));
    const bool same =
        bytes.size == expected.size && memcmp(bytes.data, expected.data, bytes.size) == 0;
    mw_bytes_free(f->ctx, &bytes);
    return same;
}

static void fail_each_allocation(fixture *f, const mw_scene *subject, const mw_rig_opts *opts) {
    mw_bytes before = {0};
    assert_ok(mw_scene_save_memory(subject, &before, NULL, NULL));
    const long blocks = f->heap.live_blocks;
    bool failed = true;
    for (long request = 1; failed; request++) {
        mw_scene *scene = mw_scene_copy(subject, NULL);
        mw_rig_report *report = NULL;
        f->warnings[0] = '\0';
        f->heap.requests_left = request;
        const mw_status status = mw_scene_rig(scene, opts, &report, &f->error);
        failed = f->heap.requests_left <= 0;
        f->heap.requests_left = 0;
        assert_int_equal(status, failed ? MW_ERROR_MEMORY : MW_OK);
        assert_int_equal(report == NULL, failed);
        assert_int_equal(saves_as(f, scene, before), failed);
        mw_rig_report_free(report);
        mw_scene_free(scene);
        assert_int_equal(f->heap.live_blocks, blocks);
    }
    mw_bytes_free(f->ctx, &before);
}

static void each_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    fixture_load(f, TWO_SKINS);
    const mw_bytes glb = make_varied_glb();
    mw_scene *varied = mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, NULL);
    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, bones, 2, NULL);
    mw_weight_opts weights;
    mw_weight_opts_init(&weights, sizeof weights);
    weights.method = MW_WEIGHTS_TRANSFER;
    const mw_rig_opts ways[] = {{.size = sizeof *ways, .skeleton = skeleton},
                                {.size = sizeof *ways, .model = f->scene, .weights = &weights}};
    fail_each_allocation(f, f->scene, NULL);
    for (size_t i = 0; i < MWI_COUNT(ways); i++) {
        fail_each_allocation(f, varied, &ways[i]);
    }

    /* The joints change places in the tree, so that one keeps its keys and one is sampled. */
    const mw_bone swapped[] = {{"hip", 1, {5, 0, 0}, {5, -1, 0}, 0},
                               {"hip_2", MW_NONE, {5, 1, 0}, {5, 0, 0}, 0}};
    mw_skeleton *kept = mw_skeleton_create(f->ctx, swapped, 2, NULL);
    fail_each_allocation(f, f->scene, &(mw_rig_opts){.size = sizeof *ways, .skeleton = kept});
    mw_skeleton_free(kept);
    mw_skeleton_free(skeleton);
    mw_scene_free(varied);
    free((void *)glb.data);
}

static void each_allocation_of_a_skeleton_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    fixture_load(f, TWO_SKINS);
    const long blocks = f->heap.live_blocks;
    bool failed = true;
    for (long request = 1; failed; request++) {
        f->heap.requests_left = request;
        mw_skeleton *skeleton = mw_skeleton_from_skin(f->scene, 0, &f->error);
        failed = f->heap.requests_left <= 0;
        f->heap.requests_left = 0;
        assert_int_equal(skeleton == NULL, failed);
        mw_skeleton_free(skeleton);
        assert_int_equal(f->heap.live_blocks, blocks);
    }
}

static void a_tail_is_given_in_its_joints_own_frame(void **state) {
    fixture *f = *state;
    fixture_load(f, TWO_SKINS);
    double tails[6];
    assert_ok(mw_scene_read_tails(f->scene, 1, tails, NULL));
    assert_xyz(tails + 3, 0, 1, 0, 1e-12);
    assert_int_equal(mw_scene_read_tails(f->scene, 2, tails, NULL), MW_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_tail_is_given_in_its_joints_own_frame), TEST(bones_come_in_the_order_of_the_skin),
        TEST(wrong_options_are_refused), TEST(each_allocation_may_fail),
        TEST(each_allocation_of_a_skeleton_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
