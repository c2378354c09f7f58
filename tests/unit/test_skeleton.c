/* Skeletons: their frames, their poses and their files. */
#include "meshes.h"

#include "rig/skeleton.h"

#define ENDS "'head':[0,0,0],'tail':[0,1,0]"

/* Reads a file that is written with ' for ". */
static mw_skeleton *load(fixture *f, const char *text) {
    char json[1024] = {0};
    for (size_t i = 0; text[i] != '\0'; i++) {
        json[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    }
    return mw_skeleton_load_memory(f->ctx, json, strlen(json), "s.json", &f->error);
}

static void assert_axes(mw_bone bone, mwi_vec3 x, mwi_vec3 y, mwi_vec3 z, double tolerance) {
    mwi_matrix frame;
    mw_bone_rest_frame(&bone, frame.m);
    const mwi_matrix expected = mwi_matrix_from_columns(x, y, z, mwi_vec3_load(bone.head));
    assert_all_near(frame.m, expected.m, 16, tolerance);
}

static void z_is_as_near_to_up_as_it_can_be(void **state) {
    (void)state;
    assert_axes((mw_bone){.head = {1, 2, 3}, .tail = {4, 6, 3}}, (mwi_vec3){0, 0, 1},
                (mwi_vec3){0.6, 0.8, 0}, (mwi_vec3){-0.8, 0.6, 0}, 1e-15);
    assert_axes((mw_bone){.tail = {0, -2, 0}}, (mwi_vec3){-1, 0, 0}, (mwi_vec3){0, -1, 0},
                (mwi_vec3){0, 0, 1}, 0);
}

static void roll_is_right_handed(void **state) {
    (void)state;
    const mw_bone bone = {.tail = {0, 1, 0}, .roll_degrees = 90};
    assert_axes(bone, (mwi_vec3){0, 0, -1}, (mwi_vec3){0, 1, 0}, (mwi_vec3){1, 0, 0}, 1e-15);
    assert_near(mwi_bone_roll_towards(&bone, (mwi_vec3){-1, 5, 1}), -45, 1e-13);
}

static void a_nearly_vertical_bone_is_steady_at_any_scale(void **state) {
    (void)state;
    for (int power = -200; power <= 200; power += 4) {
        const double size = pow(10, power);
        const mw_bone bone = {
            .tail = {random_between(-1e-6, 1e-6) * size, size, random_between(-1e-6, 1e-6) * size}};
        assert_axes(bone, (mwi_vec3){1, 0, 0}, (mwi_vec3){0, 1, 0}, (mwi_vec3){0, 0, 1}, 2e-6);
    }
}

static const mw_bone arm[] = {{"hand", 1, {2, 0, 0}, {3, 0, 0}, 30},
                              {"arm", MW_NONE, {1, 0, 0}, {2, 0, 0}, 0}};

/* The arm's Z is the scene's +Y, so a quarter turn about it takes +X to -Z. */
static void a_child_follows_its_parent(void **state) {
    fixture *f = *state;
    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, arm, 2, NULL);
    const mw_transform locals[] = {{{0, 0.5, 0}, {0, 0, 0, 1}, {1, 2, 1}},
                                   {{0, 0, 0}, {0, 0, 1, 1}, {1, 1, 1}}};
    mwi_matrix frames[2];
    mwi_matrix skins[2];
    assert_ok(mw_skeleton_pose(skeleton, locals, frames->m, skins->m, NULL));
    assert_xyz(frames[0].m + 12, 1, 0, -1.5, 1e-15);
    assert_vec3(mwi_matrix_point(&skins[0], (mwi_vec3){3, 1, 0}), ((mwi_vec3){1, 1, -3.5}), 2e-15);

    assert_ok(mw_skeleton_pose(skeleton, NULL, NULL, skins->m, NULL));
    const mwi_matrix identity = mwi_matrix_identity();
    assert_all_near(skins[0].m, identity.m, 16, 1e-15);
    mw_skeleton_free(skeleton);
}

static void a_singular_pose_names_its_bone(void **state) {
    fixture *f = *state;
    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, arm, 2, NULL);
    mw_transform locals[] = {mwi_transform_identity(), mwi_transform_identity()};
    locals[1].scale[2] = 0;
    assert_int_equal(mw_skeleton_pose(skeleton, locals, NULL, NULL, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "\"arm\" is singular");
    mw_skeleton_free(skeleton);
}

static void a_long_chain_is_ordered_parents_first(void **state) {
    fixture *f = *state;
    enum {
        COUNT = 100000
    };
    static mw_bone bones[COUNT];
    static char names[COUNT][12];
    for (mw_index i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "b%u", i);
        bones[i] = (mw_bone){names[i], i + 1 < COUNT ? i + 1 : MW_NONE, .tail = {0, 1, 0}};
    }
    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, bones, COUNT, NULL);
    for (mw_index i = 0; i < COUNT; i++) {
        assert_int_equal(skeleton->order[i], COUNT - 1 - i);
        assert_int_equal(mw_skeleton_find(skeleton, names[i]), i);
    }
    assert_int_equal(mw_skeleton_find(skeleton, "b"), MW_NONE);
    mw_skeleton_free(skeleton);
}

static void bad_files_are_refused(void **state) {
    static const char *const cases[][2] = {
        {"{'bones':[{'name':'x','parent':'a'," ENDS "},{'name':'a','parent':'b'," ENDS "},"
         "{'name':'b','parent':'a'," ENDS "}]}",
         "s.json: /bones/1: bone \"a\" is in a cycle"},
        {"{'bones':[{'name':'a','parent':'a'," ENDS "}]}", "/bones/0: bone \"a\" is in a cycle"},
        {"{'bones':[{'name':'a','parent':'b'," ENDS "}]}",
         "/bones/0/parent: bone \"a\" has the unknown parent \"b\""},
        {"{'bones':[{'name':'a'," ENDS "},{'name':'a'," ENDS "}]}",
         "/bones/1: the name \"a\" is repeated"},
        {"{'bones':[{'name':'a','head':[1,2,3],'tail':[1,2,3]}]}",
         "/bones/0: bone \"a\" has no length"},
        {"{'bones':[{'name':'a','head':[1,2,3]}]}", "/bones/0: bone \"a\" has no \"tail\""},
        {"{'bones':[{'name':'a','head':[1,2],'tail':[1,2,3]}]}", "/bones/0/head: must have 3"},
        {"{'bones':[{" ENDS "}]}", "/bones/0: has no \"name\""},
        {"{'bones':[7]}", "/bones/0: must be an object"},
        {"{'bones':{}}", "/bones: must be an array"},
        {"{'version':2,'bones':7}", "/version: the file is of version 2"},
        {"[]", "must be an object"},
        {"", "s.json: "},
    };
    fixture *f = *state;
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        assert_null(load(f, cases[i][0]));
        assert_contains(f->error.message, cases[i][1]);
    }
    assert_null(mw_skeleton_create(f->ctx, arm, 1, &f->error));
    assert_contains(f->error.message, "bone 0: bone \"hand\" has the unknown parent 1");
}

static void a_mistyped_key_is_warned_of(void **state) {
    fixture *f = *state;
    mw_skeleton *skeleton = load(f, "\xef\xbb\xbf{'bones':\r\n[{'name':'a','rol':5," ENDS "}]}");
    assert_near(mw_skeleton_bones(skeleton)->roll_degrees, 0, 0);
    assert_contains(f->warnings, "unknown-key x1 s.json: /bones/0/rol");
    mw_skeleton_free(skeleton);
}

/* Whichever allocation fails, if any. */
static bool save_and_load(fixture *f, const mw_bone bones[2]) {
    mw_skeleton *first = mw_skeleton_create(f->ctx, bones, 2, &f->error);
    mw_bytes file = {0};
    mw_skeleton *second = NULL;
    if (first != NULL && mw_skeleton_save_memory(first, &file, &f->error) == MW_OK) {
        second = mw_skeleton_load_memory(f->ctx, file.data, file.size, NULL, &f->error);
    }
    const bool loaded = second != NULL;
    for (size_t i = 0; loaded && i < 2; i++) {
        const mw_bone *bone = &mw_skeleton_bones(second)[i];
        assert_string_equal(bone->name, bones[i].name);
        assert_int_equal(bone->parent, bones[i].parent);
        assert_all_near(bone->head, bones[i].head, 3, 0);
        assert_all_near(bone->tail, bones[i].tail, 3, 0);
        assert_near(bone->roll_degrees, bones[i].roll_degrees, 0);
    }
    mw_skeleton_free(first);
    mw_skeleton_free(second);
    mw_bytes_free(f->ctx, &file);
    return loaded;
}

static void a_file_reads_back_the_same_or_memory_runs_out(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    mw_bone bones[] = {{"\"épaule\"\n", 1, .roll_degrees = 1.0 / 3}, {"hip", .parent = MW_NONE}};
    random_fill(bones[0].head, 3, -1e7, 1e7);
    random_fill(bones[1].tail, 3, -1e-7, 1e-7);
    const long blocks = f->heap.live_blocks;
    for (long failing = 1; f->heap.requests_left = failing, !save_and_load(f, bones); failing++) {
        assert_int_equal(f->error.status, MW_ERROR_MEMORY);
        assert_int_equal(f->heap.live_blocks, blocks);
    }
    assert_true(f->heap.requests_left > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(z_is_as_near_to_up_as_it_can_be),
        TEST(roll_is_right_handed),
        TEST(a_nearly_vertical_bone_is_steady_at_any_scale),
        TEST(a_child_follows_its_parent),
        TEST(a_singular_pose_names_its_bone),
        TEST(a_long_chain_is_ordered_parents_first),
        TEST(bad_files_are_refused),
        TEST(a_mistyped_key_is_warned_of),
        TEST(a_file_reads_back_the_same_or_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
