/* Bones that are set on top of a pose, and pose files. */
#include "documents.h"
#include "support.h"

static const mw_transform step = {{1.0 / 3, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};

static mw_status load(fixture *f, const char *json) {
    return mw_pose_load_bones_memory(f->pose, json, strlen(json), "p.json", &f->error);
}

static void a_bone_moves_in_its_own_frame_until_the_pose_starts_again(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'children':[1],'matrix':[0,3,0,0,-1,0,0,0,0,0,1,0,5,0,0,1]},{}]");
    assert_ok(mw_pose_set_bone(f->pose, 0, &step, NULL));
    assert_ok(mw_pose_set_bone(f->pose, 0, &step, NULL));
    assert_xyz(mw_pose_world_matrix(f->pose, 1) + 12, 5, 1, 0, 1e-15);
    assert_ok(mw_pose_set_clip(f->pose, MW_NONE, 0, NULL));
    assert_xyz(mw_pose_world_matrix(f->pose, 1) + 12, 5, 0, 0, 0);
}

static void a_failure_changes_nothing(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'name':'hip'}]");
    assert_int_equal(load(f, "{\"bones\":{\"hip\":{\"translation\":[1,2,3]},\"hop\":{}}}"),
                     MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "p.json: /bones/hop: the model has no bone \"hop\"");
    const mw_transform flat = {{1, 2, 3}, {0, 0, 0, 1}, {1, 0, 1}};
    assert_int_equal(mw_pose_set_bone(f->pose, 0, &flat, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "\"hip\"");
    assert_int_equal(mw_pose_set_bone(f->pose, 1, &step, NULL), MW_ERROR_ARGUMENT);
    assert_xyz(mw_pose_world_matrix(f->pose, 0) + 12, 0, 0, 0, 0);
}

static void saved_bones_read_back_with_or_without_names(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'name':'idle'},{'name':'hip'},{},{'name':'a'},{'name':'a'}]");
    mw_transform bones[5];
    for (mw_index i = 1; i < 5; i++) {
        random_fill(bones[i].translation, 3, -9, 9);
        random_fill(bones[i].rotation, 4, -1, 1);
        random_fill(bones[i].scale, 3, 1, 2);
        assert_ok(mw_pose_set_bone(f->pose, i, &bones[i], NULL));
    }
    mw_bytes file = {0};
    assert_ok(mw_pose_save_bones_memory(f->pose, &file, NULL));
    assert_ok(mw_pose_set_clip(f->pose, MW_NONE, 0, NULL));
    bones[0] = step;
    assert_ok(mw_pose_set_bone(f->pose, 0, &step, NULL));
    assert_ok(mw_pose_load_bones_memory(f->pose, file.data, file.size, NULL, NULL));
    mw_bytes_free(f->ctx, &file);
    for (mw_index i = 0; i < 5; i++) {
        const mw_transform bone = mw_pose_bone(f->pose, i);
        assert_memory_equal(&bone, &bones[i], sizeof bone);
    }
    assert_string_equal(f->warnings, "");
}

static bool load_save_and_bake(fixture *f) {
    mw_bytes file = {0};
    const bool saved = load(f, "{\"bones\":{\"0\":{\"scale\":[1,2,3]}}}") == MW_OK &&
                       mw_pose_save_bones_memory(f->pose, &file, &f->error) == MW_OK;
    mw_scene *baked = saved ? mw_pose_bake(f->pose, &f->error) : NULL;
    const bool done = baked != NULL;
    mw_scene_free(baked);
    mw_bytes_free(f->ctx, &file);
    mw_pose_set_clip(f->pose, MW_NONE, 0, NULL);
    return done;
}

static void any_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const mw_bytes glb = make_varied_glb();
    fixture_adopt(f, mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, NULL));
    free(glb.data);
    assert_ok(mw_pose_set_skinning(f->pose, MW_SKINNING_DUAL_QUATERNION, NULL));
    const long blocks = f->heap.live_blocks;
    for (long failing = 1; f->heap.requests_left = failing, !load_save_and_bake(f); failing++) {
        assert_int_equal(f->error.status, MW_ERROR_MEMORY);
        assert_int_equal(f->heap.live_blocks, blocks);
    }
    assert_true(f->heap.requests_left > 0);
}

static void a_pose_can_be_measured_and_stored(void **state) {
    fixture *f = *state;
    fixture_load(f,
                 "'extensionsUsed':['KHR_node_visibility'],'meshes':[{'primitives':[{'attributes':"
                 "{'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0>},"
                 "'targets':[{'POSITION':<VEC3 f32 0 0 0  0 0 0  0 2 0>}]}]}],"
                 "'nodes':[{'mesh':0,'scale':[3,1,1]},{'mesh':0,'translation':[0,0,9],"
                 "'extensions':{'KHR_node_visibility':{'visible':false}}}]");
    assert_ok(mw_pose_set_bone(f->pose, 0, &step, NULL));
    assert_ok(mw_pose_set_morph(f->pose, "0", 0.5, NULL));
    fixture_adopt(f, mw_pose_store(f->pose, NULL));
    assert_true(mw_pose_is_visible(f->pose, 0) && !mw_pose_is_visible(f->pose, 1));
    mw_bounds bounds;
    assert_ok(mw_pose_read_bounds(f->pose, &bounds, NULL));
    assert_xyz(bounds.low, 1, 0, 0, 1e-15);
    assert_xyz(bounds.high, 4, 2, 0, 1e-15);
}

static void a_stored_bone_that_a_clip_drives_loses_its_shear(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'name':'hip','scale':[2,1,1]},{'scale':[2,1,1]}],"
                    "'animations':[{'channels':[{'sampler':0,'target':{'node':0,'path':'scale'}}],"
                    "'samplers':[{'input':<SCALAR f32 0>,'output':<VEC3 f32 1 1 1>}]}]");
    const mw_transform turn = {{0, 0, 0}, {0, 0, 0.28, 0.96}, {1, 1, 1}};
    assert_ok(mw_pose_set_bone(f->pose, 0, &turn, NULL));
    assert_ok(mw_pose_set_bone(f->pose, 1, &turn, NULL));
    mw_scene *stored = mw_pose_store(f->pose, NULL);
    assert_null(mw_scene_node(stored, 0)->matrix);
    assert_non_null(mw_scene_node(stored, 1)->matrix);
    assert_contains(f->warnings, "bone \"hip\" lost its shear");
    mw_scene_free(stored);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_stored_bone_that_a_clip_drives_loses_its_shear),
        TEST(a_bone_moves_in_its_own_frame_until_the_pose_starts_again),
        TEST(a_failure_changes_nothing),
        TEST(saved_bones_read_back_with_or_without_names),
        TEST(any_allocation_may_fail),
        TEST(a_pose_can_be_measured_and_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
