/* The getters, and the defaults that the headers state. */
#include "documents.h"
#include "support.h"

#define DOCUMENT                                                                                   \
    "'extras':{'by':'us'},'scene':1,'scenes':[{},{'nodes':[0,1,2]}],"                              \
    "'nodes':[{'mesh':0},{'camera':0},{'extensions':{'KHR_lights_punctual':{'light':0}}}],"        \
    "'meshes':[{'primitives':[{'material':0,'attributes':{" TRIANGLE "}}]}],"                      \
    "'skins':[{'joints':[2,1]}],'samplers':[{'wrapS':33071}],"                                     \
    "'cameras':[{'type':'perspective','perspective':{'yfov':0.5,'znear':2}}],"                     \
    "'materials':[{'extensions':{'KHR_materials_pbrSpecularGlossiness':{'glossinessFactor':0.75}}" \
    "}],"                                                                                          \
    "'extensions':{'KHR_lights_punctual':{'lights':[{'type':'point','intensity':7}]},"             \
    " 'KHR_materials_variants':{'variants':[{'name':'night'}]}}"

static void records_hold_what_the_file_said(void **state) {
    fixture *f = *state;
    fixture_load(f, DOCUMENT);
    const mw_scene *scene = f->scene;
    assert_contains(mw_scene_json(scene), "\"extras\":{\"by\":\"us\"}");
    assert_int_equal(mw_scene_default_stage(scene), 1);
    assert_near(mw_scene_camera(scene, 0)->near_plane, 2, 0);
    assert_near(mw_scene_light(scene, 0)->intensity, 7, 0);
    assert_int_equal(mw_scene_sampler(scene, 0)->wrap_s, MW_WRAP_CLAMP);
    assert_int_equal(mw_scene_skin(scene, 0)->joints[0], 2);
    assert_string_equal(mw_scene_variant(scene, 0)->name, "night");
    assert_true(!mw_scene_camera(scene, 1) && !mw_scene_light(scene, 1) &&
                !mw_scene_sampler(scene, 1) && !mw_scene_skin(scene, 1) &&
                !mw_scene_variant(scene, 1));

    f->model = mw_model_create(f->pose, NULL, &f->error);
    assert_int_equal(mw_model_lamp_count(f->model), 1);
    assert_int_equal(mw_model_viewpoint_count(f->model), 1);
}

static void a_slot_is_found_by_its_name(void **state) {
    fixture *f = *state;
    fixture_load(f, "'materials':[{'emissiveTexture':{'index':0,'texCoord':3}}],'textures':[{}]");
    const mw_material *material = mw_scene_material(f->scene, 0);
    assert_int_equal(mw_material_slot(material, NULL, "emissiveTexture")->uv_set, 3);
    assert_null(mw_material_slot(material, NULL, "normalTexture"));
    assert_null(mw_material_slot(material, "KHR_materials_sheen", "emissiveTexture"));
}

static void setters_and_steps_show_in_the_records(void **state) {
    fixture *f = *state;
    fixture_load(f, DOCUMENT);
    assert_ok(mw_scene_set_default_stage(f->scene, 0, &f->error));
    assert_int_equal(mw_scene_default_stage(f->scene), 0);
    assert_int_equal(mw_scene_set_default_stage(f->scene, 2, &f->error), MW_ERROR_ARGUMENT);
    assert_ok(mw_scene_set_hidden(f->scene, 2, true, &f->error));
    assert_true(mw_scene_node(f->scene, 2)->hidden);
    assert_ok(mw_scene_remove_hidden(f->scene, &f->error));
    assert_int_equal(mw_scene_node(f->scene, 2)->light, MW_NONE);
    assert_ok(mw_scene_convert_specular_glossiness(f->scene, &f->error));
    assert_near(mw_scene_material(f->scene, 0)->roughness, 0.25, 1e-12);
}

static void options_start_as_their_headers_say(void **state) {
    (void)state;
    mw_edge_opts edges;
    mw_edge_opts_init(&edges, sizeof edges);
    assert_near(edges.crease_degrees, 30, 0);
    mw_tangent_opts tangents;
    mw_tangent_opts_init(&tangents, sizeof tangents);
    assert_true(tangents.method == MW_TANGENTS_MIKKTSPACE && tangents.uv_set == MW_NONE);
    mw_skin_opts skin;
    mw_skin_opts_init(&skin, sizeof skin);
    assert_true(skin.skinning == MW_SKINNING_LINEAR && skin.inverse_binds == NULL);
    mw_load_opts load;
    mw_load_opts_init(&load, sizeof load);
    assert_true(load.size == sizeof load && load.scale == 1 && isinf(load.to) &&
                isnan(load.only_time));
}

static void formats_and_versions_have_names(void **state) {
    const fixture *f = *state;
    assert_string_equal(mw_version(), MW_VERSION);
    assert_string_equal(mw_format_name(MW_FORMAT_COLLADA), "dae");
    assert_null(mw_format_name(MW_FORMAT_UNKNOWN));
    assert_true(mw_format_can_save(MW_FORMAT_STL) && !mw_format_can_save(MW_FORMAT_FBX));
    assert_int_equal(mw_model_format_from_path("a.b/c.JSON"), MW_MODEL_JSON);
    assert_int_equal(mw_model_format_from_path("c.glb"), MW_MODEL_UNKNOWN);
    mw_context_opts opts = fixture_options(*state);
    opts.simd = false;
    fixture_restart(*state, &opts);
    assert_string_equal(mw_context_simd(f->ctx), "portable");
}

static void half_edges_go_round_their_triangle(void **state) {
    (void)state;
    assert_int_equal(mw_half_edge_previous(3), 5);
    assert_int_equal(mw_half_edge_previous(5), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(records_hold_what_the_file_said),       TEST(a_slot_is_found_by_its_name),
        TEST(setters_and_steps_show_in_the_records), TEST(options_start_as_their_headers_say),
        TEST(formats_and_versions_have_names),       TEST(half_edges_go_round_their_triangle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
