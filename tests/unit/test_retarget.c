/* Adding clips with a bone map, for a caller of the library. */
#include "support.h"

static mw_scene *scene_with_node(mw_context *ctx, const char *name) {
    mw_scene *scene = mw_scene_create(ctx, NULL);
    assert_int_equal(mw_scene_add_node(scene, MW_NONE, name, NULL), 0);
    return scene;
}

static void a_map_pairs_nodes_of_other_names(void **state) {
    static const float times[] = {0, 1};
    static const float places[] = {0, 0, 0, 0, 2, 0};
    mw_context *ctx = ((fixture *)*state)->ctx;
    mw_scene *scene = scene_with_node(ctx, "gate");
    mw_scene *clips = scene_with_node(ctx, "door");
    const mw_keys keys = {
        {.data = times, .count = 2, .type = MW_F32, .components = 1, .stride = sizeof(float)},
        {.data = places, .count = 2, .type = MW_F32, .components = 3, .stride = 3 * sizeof(float)},
        MW_LINEAR};
    const mw_index clip = mw_scene_add_clip(clips, "open", NULL);
    assert_int_equal(mw_scene_add_channel(clips, clip, 0, MW_TRANSLATION, &keys, NULL), 0);

    mw_add_clips_opts opts;
    mw_add_clips_opts_init(&opts, sizeof opts);
    mw_bone_map *used = NULL;
    assert_int_equal(mw_scene_add_clips_with(scene, clips, &opts, &used, NULL), MW_ERROR_ARGUMENT);
    assert_null(used);
    assert_int_equal(mw_scene_count(scene, MW_CLIPS), 0);

    mw_bone_map *map = mw_bone_map_create(ctx, &(mw_bone_pair){"door", "gate"}, 1, NULL);
    opts.bone_map = map;
    assert_ok(mw_scene_add_clips_with(scene, clips, &opts, &used, NULL));
    assert_int_equal(mw_scene_clip(scene, 0)->channels[0].node, 0);
    assert_int_equal(mw_bone_map_count(used), 1);
    assert_string_equal(mw_bone_map_pairs(used)[0].target, "gate");
    mw_bone_map_free(used);
    mw_bone_map_free(map);
    mw_scene_free(clips);
    mw_scene_free(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_map_pairs_nodes_of_other_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
