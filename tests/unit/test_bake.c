#include "documents.h"
#include "support.h"

#include "math/matrix.h"

/* A triangle whose joint is animated to z = 2 at one second, on a node with this transform. */
static void bake_skinned(fixture *f, const char *transform) {
    fixture_load(f,
                 "'scenes':[{'nodes':[0,1]}],'skins':[{'joints':[1]}],"
                 "'nodes':[{'name':'body','mesh':0,'skin':0,%s},{'name':'bone'}],"
                 "'meshes':[{'primitives':[{'attributes':{" TRIANGLE ","
                 " 'NORMAL':<VEC3 f32 0 0 1  0 0 1  0 0 1>,"
                 " 'JOINTS_0':<VEC4 u8 0 0 0 0  0 0 0 0  0 0 0 0>,"
                 " 'WEIGHTS_0':<VEC4 f32 1 0 0 0  1 0 0 0  1 0 0 0>}}]}],"
                 "'animations':[{'channels':[{'sampler':0,'target':{'node':1,"
                 " 'path':'translation'}}],"
                 " 'samplers':[{'input':<SCALAR f32 0 2>,'output':<VEC3 f32 0 0 0  0 0 4>}]}]",
                 transform);
    assert_ok(mw_pose_set_clip(f->pose, 0, 1, NULL));
    fixture_adopt(f, mw_pose_bake(f->pose, &f->error));
}

static const mw_mesh *mesh_of(const fixture *f, mw_index node) {
    return mw_scene_geometry(f->scene, mw_scene_node(f->scene, node)->geometry)->parts[0].mesh;
}

/* By glTF's rule, a node that mirrors shows the clockwise side, whether it is skinned or not. */
static void check_on_screen(const fixture *f, mw_index node, double front_z) {
    const mwi_matrix world = mwi_matrix_load(mw_pose_world_matrix(f->pose, node));
    const double expected[] = {0, 0, 2, 1, 0, 2, 0, 1, 2};
    double points[9];
    double normals[9];
    assert_ok(mw_pose_read_vertices(f->pose, node, 0, points, normals, NULL));
    for (size_t i = 0; i < 3; i++) {
        mwi_vec3_store(points + 3 * i, mwi_matrix_point(&world, mwi_vec3_at(points, i)));
    }
    assert_all_near(points, expected, 9, 1e-14);

    uint32_t corners[3];
    mw_mesh_read_triangles(mesh_of(f, node), corners);
    const mwi_vec3 face =
        mwi_triangle_cross(mwi_vec3_at(points, corners[0]), mwi_vec3_at(points, corners[1]),
                           mwi_vec3_at(points, corners[2]));
    assert_near(mwi_matrix_determinant(&world) < 0 ? -face.z : face.z, front_z, 1e-14);
    const mwi_matrix for_normals = mwi_matrix_for_normals(&world);
    assert_near(mwi_unit(mwi_matrix_vector(&for_normals, mwi_vec3_load(normals))).z, 1, 1e-14);
}

static void leaves_no_skins_or_clips(void **state) {
    fixture *f = *state;
    bake_skinned(f, "'translation':[5,6,7],'rotation':[0.6,0,0,0.8],'scale':[1,2,3]");
    assert_int_equal(mw_scene_count(f->scene, MW_SKINS), 0);
    assert_int_equal(mw_scene_count(f->scene, MW_CLIPS), 0);
    assert_int_equal(mw_scene_count(f->scene, MW_NODES), 2);
    assert_int_equal(mw_scene_find(f->scene, MW_NODES, "bone"), 1);
    assert_int_equal(mw_mesh_attribute_count(mesh_of(f, 0), MW_JOINTS), 0);
    assert_xyz(mw_pose_world_matrix(f->pose, 1) + 12, 0, 0, 2, 0);
    check_on_screen(f, 0, 1);
}

static void a_mirrored_skinned_node_keeps_its_front(void **state) {
    bake_skinned(*state, "'scale':[-2,1,1]");
    check_on_screen(*state, 0, -1);
}

static void a_zero_scaled_skinned_node_stays_visible(void **state) {
    fixture *f = *state;
    bake_skinned(f, "'scale':[0,0,0]");
    assert_int_equal(mw_scene_node(f->scene, 0)->geometry, MW_NONE);
    assert_int_equal(mw_scene_stage(f->scene, 0)->root_count, 3);
    check_on_screen(f, 2, 1);
}

static void nodes_share_a_mesh_only_if_morphed_alike(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0},{'mesh':0,'weights':[1]},{'mesh':0,'weights':[0.25]}],"
                    "'meshes':[{'weights':[0.25],'primitives':[{'attributes':{" TRIANGLE "},"
                    "'targets':[{'POSITION':<VEC3 f32 0 0 4  0 0 0  0 0 0>}]}]}]");
    fixture_adopt(f, mw_pose_bake(f->pose, &f->error));
    assert_ptr_equal(mesh_of(f, 0), mesh_of(f, 2));
    const double heights[] = {1, 4, 1};
    for (mw_index node = 0; node < 3; node++) {
        assert_int_equal(mw_mesh_target_count(mesh_of(f, node)), 0);
        assert_near(mw_mesh_bounds(mesh_of(f, node)).high[2], heights[node], 0);
    }
}

/* Too flat to be undone, but still a mirror. */
static void a_flattened_mirrored_skinned_node_keeps_its_front(void **state) {
    bake_skinned(*state, "'matrix':[1,0,0,0, 0,1,0,0, 1,1,-1e-20,0, 0,0,0,1]");
    check_on_screen(*state, 2, -1);
}

static void tangents_and_uvs_are_posed_too(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0,'skin':0,'weights':[0.5]},{'scale':[-3,4,1]}],"
                    "'skins':[{'joints':[1]}],'meshes':[{'primitives':[{'mode':0,'attributes':{"
                    " 'POSITION':<VEC3 f32 0 0 0>,'NORMAL':<VEC3 f32 0 0 1>,"
                    " 'TANGENT':<VEC4 f32 1 0 0 1>,'TEXCOORD_0':<VEC2 f32 1 2>,"
                    " 'JOINTS_0':<VEC4 u8 0 0 0 0>,'WEIGHTS_0':<VEC4 f32 1 0 0 0>},"
                    "'targets':[{'TANGENT':<VEC3 f32 0 2 0>,'TEXCOORD_0':<VEC2 f32 1 -1>}]}]}]");
    fixture_adopt(f, mw_pose_bake(f->pose, &f->error));
    double values[4];
    mw_view_read_doubles(mw_mesh_attribute(mesh_of(f, 0), MW_TANGENT, 0), values);
    assert_all_near(values, ((double[]){-0.6, 0.8, 0, -1}), 4, 1e-15);
    mw_view_read_doubles(mw_mesh_attribute(mesh_of(f, 0), MW_UV, 0), values);
    assert_all_near(values, ((double[]){1.5, 1.5}), 2, 0);
}

static void parts_of_one_vertex_buffer_still_share_it(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'mesh':0,'weights':[0.5]}],'meshes':[{'primitives':["
                    "{'attributes':{" TRIANGLE "},'targets':[{'POSITION':0}]},"
                    "{'attributes':{'POSITION':0},'targets':[{'POSITION':0}],"
                    " 'indices':<SCALAR u8 2 1 0>}]}]");
    fixture_adopt(f, mw_pose_bake(f->pose, &f->error));
    const mw_mesh *second = mw_scene_geometry(f->scene, 0)->parts[1].mesh;
    assert_ptr_equal(mw_mesh_attribute(second, MW_POSITION, 0).data,
                     mw_mesh_attribute(mesh_of(f, 0), MW_POSITION, 0).data);
    assert_int_equal(mw_mesh_target_count(second), 0);
    assert_int_equal(mw_mesh_indices(second).count, 3);
    assert_near(mw_mesh_bounds(second).high[0], 1.5, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(leaves_no_skins_or_clips),
        TEST(a_mirrored_skinned_node_keeps_its_front),
        TEST(a_zero_scaled_skinned_node_stays_visible),
        TEST(nodes_share_a_mesh_only_if_morphed_alike),
        TEST(a_flattened_mirrored_skinned_node_keeps_its_front),
        TEST(tangents_and_uvs_are_posed_too),
        TEST(parts_of_one_vertex_buffer_still_share_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
