#include "support.h"

#include <meshwright/clips.h>

static void load_walker(fixture *f) {
    fixture_load(f, "'nodes':[{'name':'hips','mesh':0}],"
                    "'meshes':[{'extras':{'targetNames':['smile']},'primitives':[{'attributes':"
                    "{'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0>},"
                    "'targets':[{'POSITION':<VEC3 f32 0 0 1  0 0 1  0 0 1>}]}]}],"
                    "'animations':[{'name':'walk','samplers':["
                    "{'input':<SCALAR f32 0 1 2>,'output':<VEC3 f32 0 0 0  1 1 2  0 0 4>},"
                    "{'input':<SCALAR f32 0 2>,'interpolation':'CUBICSPLINE','output':"
                    "<VEC4 f32 0 0 0 0  0 0 0 1  0 0 0 0  0 0 0 0  0 1 0 0  0 0 0 0>}],"
                    "'channels':[{'sampler':0,'target':{'node':0,'path':'translation'}},"
                    "{'sampler':1,'target':{'node':0,'path':'rotation'}}]}]");
}

static void edits_leave_a_copy_of_the_scene_alone(void **state) {
    fixture *f = *state;
    load_walker(f);
    mw_scene *scene = mw_scene_copy(f->scene, NULL);
    bool changed = false;
    assert_ok(mw_scene_remove_root_motion(scene, "walk", &changed, NULL));
    assert_true(changed);
    assert_ok(mw_scene_remove_root_motion(scene, "walk", &changed, NULL));
    assert_false(changed);
    assert_ok(mw_scene_cut_clip(scene, 0, 0.5, HUGE_VAL, "end", NULL));
    assert_ok(mw_scene_keep_clips(scene, "end", NULL));
    assert_near(mw_scene_clip(scene, 0)->duration, 1.5, 0);
    assert_ok(mw_scene_remove_clips(scene, "e*", NULL));
    assert_int_equal(mw_scene_count(scene, MW_CLIPS), 0);
    assert_ok(mw_scene_rename(scene, MW_NODES, "hips", "root", NULL));
    assert_string_equal(mw_scene_name(scene, MW_NODES, 0), "root");
    assert_ok(mw_scene_rename_morph(scene, "smile", "grin", NULL));
    assert_string_equal(mw_scene_geometry(scene, 0)->target_names[0], "grin");
    mw_scene_free(scene);

    assert_string_equal(mw_scene_name(f->scene, MW_NODES, 0), "hips");
    assert_string_equal(mw_scene_geometry(f->scene, 0)->target_names[0], "smile");
    assert_ok(mw_scene_remove_root_motion(f->scene, "walk", &changed, NULL));
    assert_true(changed);
}

static void bad_arguments_are_refused(void **state) {
    fixture *f = *state;
    load_walker(f);
    const mw_status statuses[] = {
        mw_scene_keep_clips(f->scene, NULL, NULL),
        mw_scene_cut_clip(f->scene, 1, 0, 1, "part", NULL),
        mw_scene_cut_clip(f->scene, 0, 0, (double)NAN, "part", NULL),
        mw_scene_cut_clip(f->scene, 0, 0, 1, NULL, NULL),
        mw_scene_rename(f->scene, MW_CLIPS, "walk", "\xff", NULL),
        mw_scene_rename_morph(f->scene, "smile", "", NULL),
    };
    for (size_t i = 0; i < MWI_COUNT(statuses); i++) {
        assert_int_equal(statuses[i], MW_ERROR_ARGUMENT);
    }
    assert_int_equal(mw_scene_count(f->scene, MW_CLIPS), 1);
    assert_string_equal(mw_scene_name(f->scene, MW_CLIPS, 0), "walk");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(edits_leave_a_copy_of_the_scene_alone),
        TEST(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
