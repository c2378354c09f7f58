#include "documents.h"
#include "meshes.h"
#include "optimize/steps.h"
#include "scene/nodes.h"

enum {
    LARGE = 100 /* triangles that are worth instancing */
};

typedef struct face {
    mwi_vec3 corners[3];
} face;

typedef MWI_LIST(face) faces;

/* An instance as a file holds it: in floats. */
static mwi_matrix instance_matrix(const fixture *f, const mw_node *node, size_t instance) {
    mw_transform place = mwi_node_instance(f->ctx, node, instance);
    for (size_t i = 0; i < 4; i++) {
        place.translation[i % 3] = (double)(float)place.translation[i % 3];
        place.scale[i % 3] = (double)(float)place.scale[i % 3];
        place.rotation[i] = (double)(float)place.rotation[i];
    }
    return mwi_matrix_compose(&place);
}

static void draw_mesh(fixture *f, const mw_mesh *mesh, const mwi_matrix *matrix, bool turned,
                      faces *out) {
    for (size_t i = 0; i < mw_mesh_triangle_count(mesh); i++) {
        face *added = MWI_PUSH(&f->job, out);
        for (size_t k = 0; k < 3; k++) {
            const mwi_vec3 point = value_of(mesh, MW_POSITION, vertex_at(mesh, 3 * i + k));
            added->corners[turned ? 2 - k : k] = mwi_matrix_point(matrix, point);
        }
    }
}

/* As three.js does it: only a node's own mirror turns faces over. */
static faces draw(fixture *f, mw_index stage) {
    faces drawn = {0};
    mwi_indices nodes = {0};
    assert_true(mwi_stage_list_nodes(&f->job, f->scene, stage, &nodes));
    for (size_t i = 0; i < nodes.count; i++) {
        const mw_node *node = mw_scene_node(f->scene, nodes.items[i]);
        const mw_geometry *geometry = mw_scene_geometry(f->scene, node->geometry);
        const mwi_matrix world = mwi_matrix_load(mw_pose_world_matrix(f->pose, nodes.items[i]));
        for (size_t copy = 0; geometry != NULL && copy < mwi_max(node->instance_count, 1); copy++) {
            const mwi_matrix instance = instance_matrix(f, node, copy);
            const mwi_matrix matrix = mwi_matrix_multiply(&world, &instance);
            for (size_t k = 0; k < geometry->part_count; k++) {
                draw_mesh(f, geometry->parts[k].mesh, &matrix, mwi_matrix_determinant(&world) < 0,
                          &drawn);
            }
        }
    }
    mwi_free(f->ctx, nodes.items);
    return drawn;
}

static bool same_face(const face *a, const face *b) {
    for (size_t turn = 0; turn < 3; turn++) {
        size_t k = 0;
        while (k < 3 && mwi_length(mwi_sub(a->corners[k], b->corners[(k + turn) % 3])) < 1e-4) {
            k++;
        }
        if (k == 3) {
            return true;
        }
    }
    return false;
}

/* Frees both. */
static void assert_same_faces(const fixture *f, faces before, faces after) {
    assert_int_equal(after.count, before.count);
    for (size_t i = 0; i < before.count; i++) {
        size_t k = i;
        while (k < after.count && !same_face(&before.items[i], &after.items[k])) {
            k++;
        }
        assert_true(k < after.count);
        after.items[k] = after.items[i];
    }
    mwi_free(f->ctx, before.items);
    mwi_free(f->ctx, after.items);
}

/* Flattens the fixture's scene, whose first two stages must then draw what they did. */
static const mw_scene *flatten(fixture *f) {
    fixture_adopt(f, mw_scene_copy(f->scene, &f->error));
    const faces before[] = {draw(f, 0), draw(f, 1)};
    mw_scene *copy = mw_scene_copy(f->scene, &f->error);
    assert_true(mwi_optimize_tidy(&f->job, copy) &&
                mwi_optimize_flatten(&f->job, copy, &(mw_flatten_opts){0}));
    fixture_adopt(f, copy);
    for (mw_index stage = 0; stage < 2; stage++) {
        assert_same_faces(f, before[stage], draw(f, stage));
    }
    return copy;
}

static void start(fixture *f) {
    fixture_adopt(f, mw_scene_create(f->ctx, &f->error));
}

static mw_index place(fixture *f, mw_index parent, mw_mesh *mesh, mw_transform transform) {
    const mw_index node = mw_scene_add_node(f->scene, parent, "placed", &f->error);
    assert_ok(mw_scene_set_transform(f->scene, node, &transform, &f->error));
    if (mesh != NULL) {
        assert_ok(mw_scene_add_mesh(f->scene, node, mesh, MW_NONE, &f->error));
    }
    return node;
}

static mw_transform at(double x, double mirror) {
    return (mw_transform){{x, 0, 0}, {0, 0, 0, 1}, {1, mirror, 1}};
}

static void large_repeats_are_instanced_and_small_ones_merged(void **state) {
    fixture *f = *state;
    mw_mesh *const meshes[] = {make_soup(f, LARGE, LARGE), make_soup(f, 3, 1)};
    start(f);
    for (size_t i = 0; i < 8; i++) {
        place(f, MW_NONE, meshes[i % 2], at((double)i - 3, 1));
    }
    const mw_scene *scene = flatten(f);
    const mw_node *instanced = mw_scene_node(scene, 0);
    assert_int_equal(mw_scene_count(scene, MW_NODES), 2);
    assert_int_equal(instanced->instance_attribute_count, 1);
    assert_view(mwi_node_instance_array(instanced, "TRANSLATION")->view,
                DOUBLES(3, -3, 0, 0, -1, 0, 0, 1, 0, 0, 3, 0, 0), 0);
    assert_true(mwi_scene_requires(scene, "EXT_mesh_gpu_instancing"));
    assert_int_equal(mw_scene_find(scene, MW_NODES, "merged"), 1);
    mw_mesh_release(meshes[0]);
    mw_mesh_release(meshes[1]);
}

/* A float is half a metre wide out there. */
static void mirrored_and_far_repeats_get_nodes_that_carry_that(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = make_soup(f, LARGE, LARGE);
    start(f);
    for (size_t i = 0; i < 6; i++) {
        place(f, MW_NONE, mesh, at(6378137.1 + 1.01 * (double)i, i % 2 == 0 ? 1 : -1));
    }
    const mw_scene *scene = flatten(f);
    assert_int_equal(mw_scene_count(scene, MW_NODES), 2);
    assert_int_equal(mw_scene_count(scene, MW_GEOMETRIES), 1);
    assert_int_equal(mw_scene_node(scene, 0)->instance_count, 3);
    assert_int_equal(mw_scene_node(scene, 1)->instance_count, 3);
    mw_mesh_release(mesh);
}

static void lines_are_never_instanced(void **state) {
    fixture *f = *state;
    mw_mesh *mesh = make_soup(f, LARGE, LARGE);
    assert_ok(mw_mesh_set_indices(mesh, MW_LINES, NOTHING, &f->error));
    start(f);
    for (size_t i = 0; i < 9; i++) {
        place(f, MW_NONE, mesh, at((double)i, 1));
    }
    const mw_scene *scene = flatten(f);
    assert_int_equal(mw_scene_count(scene, MW_NODES), 9);
    assert_null(mwi_scene_extension(scene, "EXT_mesh_gpu_instancing"));
    mw_mesh_release(mesh);
}

/* Stretches above turns make shear. */
static mw_transform random_transform(void) {
    mw_transform transform;
    random_fill(transform.translation, 3, -5, 5);
    random_fill(transform.rotation, 4, -1, 1);
    mwi_quat_store(transform.rotation, mwi_quat_unit(mwi_quat_load(transform.rotation)));
    random_fill(transform.scale, 3, 0.7, 1.4);
    if (random_below(3) > 0) {
        transform.scale[1] = transform.scale[2] = transform.scale[0];
    }
    transform.scale[random_below(3)] *= random_below(3) == 0 ? -1 : 1;
    return transform;
}

static void any_tree_draws_what_it_did(void **state) {
    fixture *f = *state;
    for (int round = 0; round < 10; round++) {
        mw_mesh *const meshes[] = {make_soup(f, LARGE, LARGE), make_soup(f, 20, 20),
                                   make_soup(f, 4, 2), NULL};
        start(f);
        for (size_t i = 0; i < 40; i++) {
            const mw_index parent = i > 0 && random_below(2) == 0 ? random_below(i) : MW_NONE;
            const mw_index node = place(f, parent, meshes[random_below(4)], random_transform());
            f->scene->nodes.items[node].hidden = random_below(20) == 0;
        }
        assert_true(mw_scene_count(flatten(f), MW_NODES) < 40);
        for (size_t i = 0; i < MWI_COUNT(meshes); i++) {
            mw_mesh_release(meshes[i]);
        }
    }
}

static void what_moves_or_serves_otherwise_stays(void **state) {
    fixture *f = *state;
    fixture_load(
        f, "'scenes':[{'nodes':[0,2,3,4,5,6,7]}],"
           "'nodes':[{'name':'door','children':[1]},{'name':'knob','mesh':0},"
           " {'name':'hidden','mesh':0,'extensions':{'KHR_node_visibility':{'visible':false}}},"
           " {'name':'crowd','mesh':0,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':"
           "   {'TRANSLATION':<VEC3 f32 0 0 0  2 0 0>}}}},"
           " {'name':'glass','mesh':1,'scale':[2,2,2]},{'name':'eye','mesh':0,'camera':0},"
           " {'name':'wall','mesh':0,'translation':[0,3,0]},{'name':'marker'}],"
           "'meshes':[{'primitives':[{'attributes':{" TRIANGLE "}}]},"
           " {'primitives':[{'attributes':{" TRIANGLE "},'material':0}]}],"
           "'materials':[{'extensions':{'KHR_materials_volume':{'thicknessFactor':1}}}],"
           "'cameras':[{'type':'perspective','perspective':{'yfov':1,'znear':1}}],"
           "'animations':[{'channels':[{'sampler':0,'target':{'node':0,'path':'scale'}}],"
           " 'samplers':[{'input':<SCALAR f32 0 1>,'output':<VEC3 f32 1 1 1  2 2 2>}]}]");
    const mw_scene *scene = flatten(f);
    const char *const names[] = {"door",  "knob", "hidden", "crowd",
                                 "glass", "eye",  "marker", "merged"};
    assert_int_equal(mw_scene_count(scene, MW_NODES), MWI_COUNT(names));
    for (mw_index i = 0; i < MWI_COUNT(names); i++) {
        assert_string_equal(mw_scene_name(scene, MW_NODES, i), names[i]);
        assert_int_equal(mw_scene_node(scene, i)->geometry != MW_NONE,
                         (i >= 1 && i <= 4) || i == 7);
    }
}

#define FLAT "{'attributes':{" TRIANGLE "}}"
#define RAISED "{'attributes':{'POSITION':<VEC3 f32 0 0 1  1 0 1  0 1 1>}}"
#define SHADED "{'attributes':{" TRIANGLE ",'NORMAL':<VEC3 f32 0 0 1  0 0 1  0 0 1>}}"

static void stages_and_kinds_of_shading_stay_apart(void **state) {
    fixture *f = *state;
    fixture_load(f, "'scenes':[{'nodes':[0,1]},{'nodes':[2]}],"
                    "'nodes':[{'mesh':0},{'mesh':1},{'mesh':0,'translation':[5,0,0]}],"
                    "'meshes':[{'primitives':[" FLAT "]},{'primitives':[" SHADED "," RAISED "]}]");
    const mw_scene *scene = flatten(f);
    const mw_node *merged = mw_scene_node(scene, mw_scene_stage(scene, 0)->roots[0]);
    const mw_geometry *geometry = mw_scene_geometry(scene, merged->geometry);
    assert_int_equal(geometry->part_count, 2);
    assert_int_equal(mw_mesh_triangle_count(geometry->parts[0].mesh), 2);
    assert_int_equal(mw_mesh_attribute_count(geometry->parts[0].mesh, MW_NORMAL), 0);
}

static void the_parts_of_a_geometry_that_stays_are_joined(void **state) {
    fixture *f = *state;
    fixture_load(f, "'scenes':[{'nodes':[0]}],"
                    "'nodes':[{'mesh':0,'extensions':{'KHR_node_visibility':{'visible':false}}}],"
                    "'meshes':[{'primitives':[" FLAT "," SHADED "," RAISED "]}]");
    const mw_geometry *geometry = mw_scene_geometry(flatten(f), 0);
    assert_int_equal(geometry->part_count, 2);
    assert_int_equal(mw_mesh_triangle_count(geometry->parts[0].mesh), 2);
}

static void an_unknown_extension_prevents_it(void **state) {
    fixture *f = *state;
    fixture_load(f, "'scenes':[{'nodes':[0,1]}]," TRIANGLE_MESH
                    ",'nodes':[{'mesh':0,'extensions':{'ACME_collider':{}}},{'mesh':0}]");
    assert_int_equal(mw_scene_count(flatten(f), MW_NODES), 2);
    assert_true(mwi_job_flush(&f->job));
    assert_contains(f->warnings, "flatten-skipped");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(large_repeats_are_instanced_and_small_ones_merged),
        TEST(mirrored_and_far_repeats_get_nodes_that_carry_that),
        TEST(lines_are_never_instanced),
        TEST(any_tree_draws_what_it_did),
        TEST(what_moves_or_serves_otherwise_stays),
        TEST(stages_and_kinds_of_shading_stay_apart),
        TEST(the_parts_of_a_geometry_that_stays_are_joined),
        TEST(an_unknown_extension_prevents_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
