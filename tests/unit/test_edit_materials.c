/* The typed calls behind --material and --add-model. */
#include "documents.h"
#include "support.h"

static mw_material_edit_opts no_change(void) {
    mw_material_edit_opts opts;
    mw_material_edit_opts_init(&opts, sizeof opts);
    return opts;
}

static void only_what_is_given_changes(void **state) {
    fixture *f = *state;
    fixture_load(f, "'materials':[{'name':'a','doubleSided':true},{'name':'b'}]");
    mw_material_edit_opts opts = no_change();
    opts.base_color[1] = 0.25;
    opts.alpha_mode = MW_ALPHA_MASK;
    opts.sets_alpha_mode = true;
    opts.alpha_cutoff = 0.75;
    assert_ok(mw_scene_edit_material(f->scene, 0, &opts, NULL));
    const mw_material *material = mw_scene_material(f->scene, 0);
    assert_xyz(material->base_color, 1, 0.25, 1, 0);
    assert_near(material->alpha_cutoff, 0.75, 0);
    assert_true(material->double_sided);
    assert_xyz(mw_scene_material(f->scene, 1)->base_color, 1, 1, 1, 0);
}

static void a_failure_changes_nothing(void **state) {
    fixture *f = *state;
    fixture_load(f, "'materials':[{'name':'a'}]");
    mw_material_edit_opts opts = no_change();
    opts.metallic = 2;
    assert_int_equal(mw_scene_edit_materials(f->scene, "a", &opts, NULL), MW_ERROR_ARGUMENT);
    opts.metallic = 0;
    assert_int_equal(mw_scene_edit_material(f->scene, 1, &opts, NULL), MW_ERROR_ARGUMENT);
    opts.maps[MW_MAP_NORMAL] = (mw_map_edit){.path = "notes", .data = "text", .size = 4};
    assert_int_not_equal(mw_scene_edit_materials(f->scene, "a", &opts, &f->error), MW_OK);
    assert_contains(f->error.message, "\"notes\"");
    assert_near(mw_scene_material(f->scene, 0)->metallic, 1, 0);
}

static void a_map_may_be_in_memory(void **state) {
    fixture *f = *state;
    static const uint8_t tga[21] = {[2] = 2, [12] = 1, [14] = 1, [16] = 24, [18] = 9, 9, 9};
    fixture_load(f, "'materials':[{'name':'a'}]");
    mw_recipe *recipe = mw_recipe_create(f->ctx, NULL);
    assert_ok(mw_recipe_add_step(recipe, "material", NULL));
    assert_ok(mw_recipe_set_file(recipe, "material", "set", "a:emissive-map=glow.tga", tga,
                                 sizeof tga, NULL));
    assert_ok(mw_recipe_apply(recipe, f->scene, NULL, NULL));
    mw_recipe_free(recipe);
    assert_string_equal(mw_scene_name(f->scene, MW_IMAGES, 0), "glow");
    assert_xyz(mw_scene_material(f->scene, 0)->emissive, 1, 1, 1, 0);
}

static void an_added_scene_may_be_freed_or_be_the_same(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'name':'ours'}]");
    mw_scene *other = mw_scene_create(f->ctx, NULL);
    mw_scene_add_node(other, MW_NONE, "theirs", NULL);
    assert_ok(mw_scene_add_model(f->scene, other, NULL));
    mw_scene_free(other);
    assert_ok(mw_scene_add_model(f->scene, f->scene, NULL));
    assert_int_equal(mw_scene_stage(f->scene, 0)->root_count, 4);
    assert_string_equal(mw_scene_name(f->scene, MW_NODES, 3), "theirs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_what_is_given_changes),
        TEST(a_failure_changes_nothing),
        TEST(a_map_may_be_in_memory),
        TEST(an_added_scene_may_be_freed_or_be_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
