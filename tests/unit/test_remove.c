#include "documents.h"
#include "support.h"

#include <meshwright/remove.h>

#define PICTURE "{'uri':'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ'}"

static void remove_one(fixture *f, mw_kind kind, mw_index index) {
    mw_scene *copy = mw_scene_copy(f->scene, &f->error);
    assert_ok(mw_scene_remove(copy, kind, &index, 1, &f->error));
    fixture_adopt(f, copy);
}

static void load_variants(fixture *f) {
    fixture_load(f,
                 "'extensionsUsed':['KHR_materials_variants'],'nodes':[{'mesh':0}],"
                 "'extensions':{'KHR_materials_variants':{'variants':[{'name':'a'},{'name':'b'}]}},"
                 "'materials':[{'name':'red'},{'name':'blue'}],"
                 "'meshes':[{'primitives':[{'attributes':{" TRIANGLE "},"
                 "'extensions':{'KHR_materials_variants':{'mappings':["
                 "{'material':0,'variants':[0]},{'material':1,'variants':[1]}]}}}]}]");
}

static void a_variant_and_its_material_go_together(void **state) {
    fixture *f = *state;
    static const mw_kind kinds[] = {MW_VARIANTS, MW_MATERIALS};
    for (size_t i = 0; i < MWI_COUNT(kinds); i++) {
        load_variants(f);
        remove_one(f, kinds[i], 0);
        const mw_part *part = mw_scene_geometry(f->scene, 0)->parts;
        assert_int_equal(part->mapping_count, 1);
        assert_string_equal(mw_scene_name(f->scene, MW_MATERIALS, part->mappings->material),
                            "blue");
        assert_string_equal(mw_scene_name(f->scene, MW_VARIANTS, part->mappings->variants[0]), "b");
        assert_int_equal(mw_scene_count(f->scene, MW_MATERIALS), 1);
        assert_int_equal(mw_scene_count(f->scene, MW_VARIANTS), 1);
    }
}

static void a_stage_takes_the_nodes_that_only_it_shows(void **state) {
    fixture *f = *state;
    fixture_load(f,
                 "'scene':2,'scenes':[{'nodes':[0,1]},{'nodes':[1]},{'name':'last','nodes':[1]}],"
                 "'nodes':[{'mesh':0},{'name':'shared'},{'name':'loose'}]," TRIANGLE_MESH);
    remove_one(f, MW_STAGES, 0);
    assert_int_equal(mw_scene_default_stage(f->scene), 1);
    assert_int_equal(mw_scene_count(f->scene, MW_NODES), 2);
    assert_int_equal(mw_scene_count(f->scene, MW_GEOMETRIES), 0);
    assert_string_equal(mw_scene_name(f->scene, MW_NODES, mw_scene_stage(f->scene, 0)->roots[0]),
                        "shared");
}

static void an_image_takes_its_texture_slot_and_sampler(void **state) {
    fixture *f = *state;
    fixture_load(f, "'images':[" PICTURE "," PICTURE "],'samplers':[{}],"
                    "'textures':[{'source':0,'sampler':0},{'source':1}],"
                    "'materials':[{'normalTexture':{'index':0},'emissiveTexture':{'index':1}}]");
    remove_one(f, MW_IMAGES, 0);
    const mw_material *material = mw_scene_material(f->scene, 0);
    assert_int_equal(material->slot_count, 1);
    assert_int_equal(mw_material_slot(material, NULL, "emissiveTexture")->texture, 0);
    assert_int_equal(mw_scene_texture(f->scene, 0)->image, 0);
    assert_int_equal(mw_scene_count(f->scene, MW_SAMPLERS), 0);
}

/* The image is one texel of level 51, which is 0.2. */
static void factors_take_the_mean_of_a_removed_map(void **state) {
    fixture *f = *state;
    static const mw_kind kinds[] = {MW_TEXTURES, MW_IMAGES};
    for (size_t i = 0; i < MWI_COUNT(kinds); i++) {
        fixture_load(
            f,
            "'images':[{'uri':'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAA"
            "AAA6fptVAAAACklEQVR4nGMwBgAANQA0yrSZ7QAAAABJRU5ErkJggg=='}],'textures':[{'source':0}],"
            "'materials':[{'pbrMetallicRoughness':{'roughnessFactor':0.5,"
            "'metallicRoughnessTexture':{'index':0}}}]");
        remove_one(f, kinds[i], 0);
        assert_float_equal(mw_scene_material(f->scene, 0)->metallic, 0.2F, 1e-6F);
        assert_float_equal(mw_scene_material(f->scene, 0)->roughness, 0.1F, 1e-6F);
    }
}

static void a_bad_index_or_glob_changes_nothing(void **state) {
    fixture *f = *state;
    load_variants(f);
    assert_int_equal(mw_scene_remove(f->scene, MW_MATERIALS, (mw_index[]){0, 2}, 2, &f->error),
                     MW_ERROR_ARGUMENT);
    assert_int_equal(mw_scene_remove_named(f->scene, MW_MATERIALS, "red,green", &f->error),
                     MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "green");
    assert_int_equal(mw_scene_count(f->scene, MW_MATERIALS), 2);
}

/* Fails each allocation in turn, until the removal succeeds. */
static void remove_despite_faults(fixture *f, mw_scene *scene, mw_kind kind, mw_index index) {
    const size_t count = mw_scene_count(scene, kind);
    for (long failing = 1; mw_scene_count(scene, kind) == count; failing++) {
        f->heap.requests_left = failing;
        const mw_status status = mw_scene_remove(scene, kind, &index, 1, &f->error);
        assert_int_equal(status, mw_scene_count(scene, kind) == count ? MW_ERROR_MEMORY : MW_OK);
    }
    f->heap.requests_left = 0;
}

static void assert_saves_and_loads(fixture *f, const mw_scene *scene, mw_kind kind) {
    mw_bytes saved = {0};
    assert_ok(mw_scene_save_memory(scene, &saved, NULL, &f->error));
    mw_scene *loaded = mw_scene_load_memory(f->ctx, saved.data, saved.size, NULL, &f->error);
    assert_non_null(loaded);
    assert_int_equal(mw_scene_count(loaded, kind), mw_scene_count(scene, kind));
    mw_scene_free(loaded);
    mw_bytes_free(f->ctx, &saved);
}

static void any_object_can_go_and_the_rest_still_loads(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long blocks = f->heap.live_blocks;
    const mw_bytes glb = make_varied_glb();
    mw_scene *whole = mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error);
    for (mw_kind kind = MW_STAGES; kind <= MW_VARIANTS; kind++) {
        for (mw_index i = 0; i < mw_scene_count(whole, kind); i++) {
            mw_scene *scene = mw_scene_copy(whole, &f->error);
            remove_despite_faults(f, scene, kind, i);
            assert_saves_and_loads(f, scene, kind);
            mw_scene_free(scene);
        }
    }
    mw_scene_free(whole);
    free(glb.data);
    assert_int_equal(f->heap.live_blocks, blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_variant_and_its_material_go_together),
        TEST(a_stage_takes_the_nodes_that_only_it_shows),
        TEST(an_image_takes_its_texture_slot_and_sampler),
        TEST(factors_take_the_mean_of_a_removed_map),
        TEST(a_bad_index_or_glob_changes_nothing),
        TEST(any_object_can_go_and_the_rest_still_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
