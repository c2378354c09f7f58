#include "documents.h"
#include "meshes.h"
#include "optimize/steps.h"
#include "optimize/tidy/tidy.h"

#define ONE_NODE "'scenes':[{'nodes':[0]}],'nodes':[{'mesh':0}],"
#define TWO_NODES "'scenes':[{'nodes':[0,1]}],'nodes':[{'mesh':0},{'mesh':1}],"
#define OTHER_TRIANGLE "'POSITION':<VEC3 f32 0 0 0  2 0 0  0 2 0>"
#define NORMALS "'NORMAL':<VEC3 f32 0 0 1  0 0 1  0 0 1>"
#define TANGENTS "'TANGENT':<VEC4 f32 1 0 0 1  1 0 0 1  1 0 0 1>"
#define ZEROS "<VEC3 f32 0 0 0  0 0 0  0 0 0>"
#define UP "<VEC3 f32 0 0 0  0 0 0  0 0 1>"
#define INFLUENCES                                                                                 \
    "'JOINTS_0':<VEC4 u8 0 0 0 0  0 0 0 0  0 0 0 0>,"                                              \
    "'WEIGHTS_0':<VEC4 f32 1 0 0 0  1 0 0 0  1 0 0 0>"

/* Each set's first number is the set's own. */
#define THREE_UVS                                                                                  \
    "'TEXCOORD_0':<VEC2 f32 0 0 0 0 0 0>,'TEXCOORD_1':<VEC2 f32 1 0 0 0 0 0>,"                     \
    "'TEXCOORD_2':<VEC2 f32 2 0 0 0 0 0>"

/* The starts of PNG files, of 1 by 1 and 2 by 1 pixels. */
#define PICTURE "'uri':'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ'"
#define WIDE_PICTURE "'uri':'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAYAAAAfFcSJ'"
#define ONE_TEXTURE "'textures':[{'source':0}],'images':[{" PICTURE "}]"
#define CAMERA "'type':'perspective','perspective':{'yfov':1,'znear':1}"

static const mw_scene *tidy(fixture *f, const char *members) {
    fixture_load(f, "%s", members);
    mw_scene *copy = mw_scene_copy(f->scene, &f->error);
    assert_true(mwi_optimize_tidy(&f->job, copy));
    fixture_adopt(f, copy);
    return copy;
}

static const mw_scene *strip_and_tidy(fixture *f, const char *members) {
    fixture_load(f, "%s", members);
    mw_scene *copy = mw_scene_copy(f->scene, &f->error);
    assert_ok(mw_scene_remove_attributes(copy, MW_UNUSED_ATTRIBUTES, &f->error));
    assert_true(mwi_optimize_tidy(&f->job, copy));
    fixture_adopt(f, copy);
    return copy;
}

static const mw_part *part_of(const mw_scene *scene, mw_index node) {
    return mw_scene_geometry(scene, mw_scene_node(scene, node)->geometry)->parts;
}

static uint32_t sets_of(const mw_scene *scene, mw_index node, mw_attribute attribute) {
    return mw_mesh_attribute_count(part_of(scene, node)->mesh, attribute);
}

/* Which of THREE_UVS a material's slot reads on a node. */
static double set_read(const mw_scene *scene, mw_index node, mw_index material, size_t slot) {
    const uint32_t set = mwi_slot_uv_set(&mw_scene_material(scene, material)->slots[slot]);
    return component_of(mw_mesh_attribute(part_of(scene, node)->mesh, MW_UV, set), 0, 0);
}

static void what_nothing_uses_goes(void **state) {
    const mw_scene *scene = tidy(
        *state,
        "'scenes':[{'nodes':[0,1]}],'nodes':[{'name':'shown','mesh':1,'camera':1},{'name':'empty'}]"
        ","
        "'meshes':[{'primitives':[{'attributes':{" OTHER_TRIANGLE "},'material':0}]},"
        " {'name':'kept','primitives':[{'attributes':{" TRIANGLE "," THREE_UVS "},'material':1}]}],"
        "'materials':[{'emissiveTexture':{'index':0}},{'name':'kept','emissiveTexture':{'index':1}}"
        "],"
        "'textures':[{'source':0,'sampler':0},{'name':'kept','source':1,'sampler':1}],"
        "'samplers':[{},{'name':'kept','wrapS':33071}],"
        "'images':[{" PICTURE "},{'name':'kept'," WIDE_PICTURE "}],'skins':[{'joints':[1]}],"
        "'cameras':[{" CAMERA "},{'name':'kept'," CAMERA "}],"
        "'extensions':{'KHR_lights_punctual':{'lights':[{'type':'point'}]}}");
    const mw_kind kinds[] = {MW_GEOMETRIES, MW_MATERIALS, MW_TEXTURES,
                             MW_SAMPLERS,   MW_IMAGES,    MW_CAMERAS};
    for (size_t i = 0; i < MWI_COUNT(kinds); i++) {
        assert_int_equal(mw_scene_count(scene, kinds[i]), 1);
        assert_string_equal(mw_scene_name(scene, kinds[i], 0), "kept");
    }
    assert_int_equal(mw_scene_count(scene, MW_SKINS) + mw_scene_count(scene, MW_LIGHTS), 0);
    assert_int_equal(mw_scene_find(scene, MW_NODES, "empty"), 1);
    assert_int_equal(mw_scene_texture(scene, 0)->image, 0);
}

static void a_library_keeps_its_meshes_and_materials(void **state) {
    const mw_scene *scene = tidy(
        *state, "'meshes':[{'name':'a','primitives':[{'attributes':{" TRIANGLE "," THREE_UVS
                "}}]},{'name':'b','primitives':[{'attributes':{" TRIANGLE "," THREE_UVS "}}]}],"
                "'materials':[{},{}]," ONE_TEXTURE);
    assert_int_equal(mw_scene_count(scene, MW_GEOMETRIES), 2);
    assert_int_equal(mw_scene_count(scene, MW_MATERIALS), 2);
    assert_int_equal(mw_scene_count(scene, MW_IMAGES), 1);
    const mw_mesh *mesh = mw_scene_geometry(scene, 0)->parts->mesh;
    assert_ptr_equal(mw_scene_geometry(scene, 1)->parts->mesh, mesh);
    assert_int_equal(mw_mesh_attribute_count(mesh, MW_UV), 3);
}

static void an_unknown_extension_keeps_every_number_and_attribute(void **state) {
    const mw_scene *scene =
        tidy(*state, TWO_NODES "'extensions':{'ACME_lightmap':{'texture':0,'material':1}},"
                               "'meshes':[{'primitives':[{'attributes':{" TRIANGLE "," THREE_UVS
                               "}}]},{'primitives':[{'attributes':{" TRIANGLE "," THREE_UVS "}}]}],"
                               "'materials':[{},{}]," ONE_TEXTURE);
    assert_int_equal(mw_scene_count(scene, MW_GEOMETRIES), 2);
    assert_int_equal(mw_scene_count(scene, MW_MATERIALS), 2);
    assert_int_equal(mw_scene_count(scene, MW_TEXTURES), 1);
    assert_int_equal(sets_of(scene, 0, MW_UV), 3);
    assert_ptr_equal(part_of(scene, 0)->mesh, part_of(scene, 1)->mesh);
}

#define WITH_MATERIAL(members)                                                                     \
    ONE_NODE "'meshes':[{'primitives':[{'material':0,'attributes':{" TRIANGLE "," NORMALS          \
             "," TANGENTS "," THREE_UVS "}}]}],'materials':[{" members "}]," ONE_TEXTURE

static void a_material_decides_on_uvs_and_tangents(void **state) {
    static const struct {
        const char *document;
        uint32_t uv_sets, tangents, textures;
    } cases[] = {
        {WITH_MATERIAL(""), 0, 0, 0},
        {WITH_MATERIAL("'extensions':{'KHR_materials_ior':{}}"), 0, 0, 0},
        {WITH_MATERIAL("'occlusionTexture':{'index':0}"), 1, 0, 1},
        {WITH_MATERIAL("'normalTexture':{'index':0,'texCoord':2}"), 1, 1, 1},
        {WITH_MATERIAL("'extensions':{'KHR_materials_clearcoat':"
                       "{'clearcoatNormalTexture':{'index':0}}}"),
         1, 1, 1},
        {WITH_MATERIAL("'extensions':{'KHR_materials_anisotropy':{'anisotropyStrength':1}}"), 1, 1,
         0},
        {WITH_MATERIAL("'extensions':{'KHR_materials_future':{'grain':1}}"), 3, 1, 0},
        {WITH_MATERIAL("'extras':{'lightMap':{'index':0,'texCoord':1}}"), 3, 1, 1},
    };
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        const mw_scene *scene = strip_and_tidy(*state, cases[i].document);
        assert_int_equal(sets_of(scene, 0, MW_UV), cases[i].uv_sets);
        assert_int_equal(sets_of(scene, 0, MW_TANGENT), cases[i].tangents);
        assert_int_equal(sets_of(scene, 0, MW_NORMAL), 1);
        assert_int_equal(mw_scene_count(scene, MW_TEXTURES), cases[i].textures);
    }
}

static void a_texture_transform_follows_its_set(void **state) {
    const mw_scene *scene =
        strip_and_tidy(*state, WITH_MATERIAL("'emissiveTexture':{'index':0,'extensions':"
                                             "{'KHR_texture_transform':{'texCoord':2}}}"));
    assert_int_equal(sets_of(scene, 0, MW_UV), 2);
    assert_near(set_read(scene, 0, 0, 0), 2, 0);
}

/* The first mesh reads only set 2, but with a material that the second shares beside set 1. */
static void materials_that_meet_agree_on_numbers(void **state) {
    const mw_scene *scene = strip_and_tidy(
        *state, TWO_NODES
        "'meshes':[{'primitives':[{'material':0,'attributes':{" TRIANGLE "," THREE_UVS "}}]},"
        " {'primitives':[{'material':0,'attributes':{" OTHER_TRIANGLE "," THREE_UVS "},"
        "  "
        "'extensions':{'KHR_materials_variants':{'mappings':[{'material':1,'variants':[0]}]}}}]}],"
        "'extensions':{'KHR_materials_variants':{'variants':[{'name':'night'}]}},"
        "'materials':[{'emissiveTexture':{'index':0,'texCoord':2}},"
        " {'emissiveTexture':{'index':0,'texCoord':1}}]," ONE_TEXTURE);
    assert_int_equal(sets_of(scene, 1, MW_UV), 2);
    assert_near(set_read(scene, 0, 0, 0), 2, 0);
    assert_near(set_read(scene, 1, 0, 0), 2, 0);
    assert_near(set_read(scene, 1, 1, 0), 1, 0);
}

static void only_a_colour_that_tints_stays(void **state) {
#define WITH_COLORS(first, more)                                                                   \
    ONE_NODE "'meshes':[{'primitives':[{'attributes':{" TRIANGLE ",'_HEAT':<SCALAR f32 0 0 0>,"    \
             "'COLOR_0':" first ",'COLOR_1':" UP "}" more "}]}]"
#define WHITE "<VEC3 f32 1 1 1  1 1 1  1 1 1>"
    const char *const documents[] = {
        WITH_COLORS(WHITE, ""), WITH_COLORS("<VEC4 f32 1 1 1 1  1 1 1 0.5  1 1 1 1>", ""),
        WITH_COLORS(WHITE, ",'targets':[{'COLOR_0':<VEC3 f32 0 0 0  0 -1 0  0 0 0>}]")};
    for (size_t i = 0; i < MWI_COUNT(documents); i++) {
        const mw_scene *scene = strip_and_tidy(*state, documents[i]);
        assert_int_equal(sets_of(scene, 0, MW_COLOR), i > 0);
        assert_int_equal(sets_of(scene, 0, MW_CUSTOM), 1);
    }
}

static void joints_go_without_a_skin_or_weight(void **state) {
    const mw_scene *scene =
        tidy(*state, "'scenes':[{'nodes':[0,1,2,3]}],'skins':[{'joints':[3]},{'joints':[3]}],"
                     "'nodes':[{'mesh':0,'skin':0},{'mesh':1},{'mesh':0,'skin':1},{}],"
                     "'meshes':[{'primitives':[{'attributes':{" TRIANGLE "," INFLUENCES ","
                     "  'JOINTS_1':<VEC4 u8 0 0 0 0  0 0 0 0  0 0 0 0>,"
                     "  'WEIGHTS_1':<VEC4 f32 0 0 0 0  0 0 0 0  0 0 0 0>}}]},"
                     " {'primitives':[{'attributes':{" OTHER_TRIANGLE "," INFLUENCES "}}]}]");
    assert_int_equal(sets_of(scene, 0, MW_JOINTS), 1);
    assert_int_equal(sets_of(scene, 0, MW_WEIGHTS), 1);
    assert_int_equal(sets_of(scene, 1, MW_JOINTS) + sets_of(scene, 1, MW_WEIGHTS), 0);
    assert_int_equal(mw_scene_count(scene, MW_SKINS), 1);
}

static void zero_displacements_take_no_room(void **state) {
    const mw_scene *scene = strip_and_tidy(
        *state, ONE_NODE "'meshes':[{'extras':{'targetNames':['a','b','c']},'primitives':[{"
                         "'attributes':{" TRIANGLE "," NORMALS "," THREE_UVS "},'targets':["
                         " {'POSITION':" ZEROS ",'NORMAL':" ZEROS "},"
                         " {'POSITION':" UP ",'NORMAL':" ZEROS "},"
                         " {'TEXCOORD_0':<VEC2 f32 1 1 1 1 1 1>}]}]}]");
    const mw_mesh *mesh = part_of(scene, 0)->mesh;
    assert_string_equal(mw_scene_geometry(scene, 0)->target_names[2], "c");
    for (size_t target = 0; target < 3; target++) {
        const mw_view moves = mw_mesh_target(mesh, target, MW_POSITION, 0);
        assert_int_equal(mesh->targets.items[target].count, 1);
        assert_int_equal(moves.stride != 0, target == 1);
        assert_view(moves, DOUBLES(3, 0, 0, 0, 0, 0, 0, 0, 0, target == 1), 0);
    }
}

static void curves_go_unless_they_drive_or_set_the_length(void **state) {
#define KEYS(end) "{'input':<SCALAR f32 0 " end ">,'output':<VEC3 f32 0 0 0  1 2 3>}"
    const mw_scene *scene =
        tidy(*state,
             ONE_NODE TRIANGLE_MESH ",'animations':[{'samplers':[" KEYS("1") "," KEYS("2") "," KEYS(
                 "2") "],"
                      " 'channels':[{'sampler':1,'target':{'node':0,'path':'scale'}}]},"
                      "{'samplers':[" KEYS("3") "," KEYS(
                          "2") "],"
                               " 'channels':[{'sampler':1,'target':{'node':0,'path':'scale'}}]}]");
    const mw_clip *first = mw_scene_clip(scene, 0);
    const mw_clip *second = mw_scene_clip(scene, 1);
    assert_int_equal(first->curve_count, 1);
    assert_view(first->curves[first->channels->curve].times->view, DOUBLES(1, 0, 2), 0);
    assert_int_equal(second->curve_count, 2);
    assert_ptr_equal(second->curves[1].times, first->curves->times);
    assert_ptr_equal(second->curves[0].values, first->curves->values);
}

static void equal_objects_become_one(void **state) {
#define PAINTED(members, material)                                                                 \
    "{" members "'primitives':[{'attributes':{" TRIANGLE "," THREE_UVS "},'material':" material    \
    "}]}"
    const mw_scene *scene = tidy(
        *state,
        "'scenes':[{'nodes':[0,1,2,3]}],'nodes':[{'mesh':0},{'mesh':1},{'mesh':2},{'mesh':3}],"
        "'meshes':[" PAINTED("'name':'a',", "0") "," PAINTED("'name':'b',", "1") "," PAINTED(
            "'extras':{'id':7},",
            "0") "," PAINTED("", "2") "],"
                                      "'materials':[{'name':'oak','emissiveTexture':{'index':0}},"
                                      " {'name':'oak','emissiveTexture':{'index':1}},"
                                      " {'name':'ash','emissiveTexture':{'index':1},'"
                                      "occlusionTexture':{'index':2}}],"
                                      "'textures':[{'source':0,'sampler':0},{'source':1,'sampler':"
                                      "1},{'source':2}],"
                                      "'samplers':[{'wrapS':33071},{'wrapS':33071}],"
                                      "'images':[{'name':'a'," PICTURE "},{'name':'b'," PICTURE
                                      "},{" PICTURE "}]");
    const mw_index geometries[] = {0, 0, 1, 2};
    for (mw_index node = 0; node < 4; node++) {
        assert_int_equal(mw_scene_node(scene, node)->geometry, geometries[node]);
        assert_ptr_equal(part_of(scene, node)->mesh, part_of(scene, 0)->mesh);
    }
    assert_int_equal(mw_scene_count(scene, MW_MATERIALS), 2);
    assert_string_equal(mw_scene_name(scene, MW_MATERIALS, part_of(scene, 3)->material), "ash");
    assert_int_equal(mw_scene_count(scene, MW_SAMPLERS), 1);

    /* One as colour, and one as data. */
    assert_int_equal(mw_scene_count(scene, MW_IMAGES), 2);
    assert_int_equal(mw_scene_count(scene, MW_TEXTURES), 2);
}

static void what_a_clip_points_at_stays_apart(void **state) {
#define FADE(material)                                                                             \
    "{'sampler':0,'target':{'path':'pointer','extensions':{'KHR_animation_pointer':"               \
    "{'pointer':'/materials/" material "/alphaCutoff'}}}}"
    const mw_scene *scene = tidy(
        *state,
        TWO_NODES "'meshes':[" PAINTED("", "1") "," PAINTED(
            "",
            "2") "],"
                 "'materials':[{},{},{},{}],'animations':[{'channels':[" FADE("1") "," FADE(
                     "3") "],"
                          " 'samplers':[{'input':<SCALAR f32 0 1>,'output':<SCALAR f32 0 1>}]}]");
    const mw_channel *channels = mw_scene_clip(scene, 0)->channels;
    assert_int_equal(mw_scene_count(scene, MW_MATERIALS), 3);
    assert_int_equal(part_of(scene, 0)->material, 0);
    assert_int_equal(part_of(scene, 1)->material, 1);
    assert_string_equal(channels[0].pointer, "/materials/0/alphaCutoff");
    assert_string_equal(channels[1].pointer, "/materials/2/alphaCutoff");
}

/* Each array is zeros but for one number, which its label places. Half are strided. */
static void arrays_that_differ_in_one_number_are_told_apart(void **state) {
    fixture *f = *state;
    enum {
        COUNT = 200,
        LABELS = 40,
        LENGTH = 3000
    };
    mw_array *arrays[COUNT];
    uint32_t labels[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const size_t step = 1 + random_below(2);
        labels[i] = random_below(LABELS);
        arrays[i] = mwi_array_create(&f->job, MW_U32, 1, step * LENGTH);
        uint32_t *values = mwi_array_data(arrays[i]);
        for (size_t k = 0; k < step * LENGTH; k++) {
            values[k] = k % step == 0 ? k / step == labels[i] * (LENGTH - 1) / (LABELS - 1) : 7;
        }
        arrays[i]->view.count = LENGTH;
        arrays[i]->view.stride *= step;
    }
    mw_index *originals = mwi_find_original_arrays(&f->job, arrays, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        size_t first = 0;
        while (labels[first] != labels[i]) {
            first++;
        }
        assert_int_equal(originals[i], first);
        mwi_array_release(arrays[i]);
    }
    mwi_free(f->ctx, originals);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(what_nothing_uses_goes),
        TEST(a_library_keeps_its_meshes_and_materials),
        TEST(an_unknown_extension_keeps_every_number_and_attribute),
        TEST(a_material_decides_on_uvs_and_tangents),
        TEST(a_texture_transform_follows_its_set),
        TEST(materials_that_meet_agree_on_numbers),
        TEST(only_a_colour_that_tints_stays),
        TEST(joints_go_without_a_skin_or_weight),
        TEST(zero_displacements_take_no_room),
        TEST(curves_go_unless_they_drive_or_set_the_length),
        TEST(equal_objects_become_one),
        TEST(what_a_clip_points_at_stays_apart),
        TEST(arrays_that_differ_in_one_number_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
