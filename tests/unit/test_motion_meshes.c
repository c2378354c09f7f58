/* What optimising motion does to skins and vertex caches. */
#include "rigs.h"

#include "mesh/influences.h"
#include "scene/nodes.h"

#define BOUND 0.004
#define ORIGIN ((mwi_vec3){0, 0, 0})

enum {
    JOINTS = 8,
    VERTICES = 60,
    FRAMES = 30
};

static mw_mesh *first_mesh(const mw_scene *scene) {
    return scene->geometries.items[0].parts[0].mesh;
}

static void add_chain(fixture *f, size_t keys) {
    mw_skin *skin = MWI_PUSH(&f->job, &f->scene->skins);
    skin->skeleton = MW_NONE;
    skin->inverse_binds = mwi_array_create(&f->job, MW_F64, 16, JOINTS);
    for (mw_index i = 0; i < JOINTS; i++) {
        *(mw_index *)MWI_APPEND(&f->job, f->scene->arena, skin->joints, skin->joint_count) =
            add_limb(f, i - 1, (mwi_vec3){0.1, 0, 0});
        ((mwi_matrix *)mwi_array_data(skin->inverse_binds))[i] =
            mwi_matrix_translation((mwi_vec3){-0.1 * (i + 1), 0, 0});
        add_sway(f, i, MW_ROTATION, MW_LINEAR, 0.1, keys);
    }
}

/* Each vertex has four strong joints, and the other four with about `faint` each. */
static void make_skin(fixture *f, double faint, size_t keys) {
    begin_rig(f);
    add_chain(f, keys);
    uint8_t joints[2][VERTICES][4];
    double weights[2][VERTICES][4];
    for (size_t i = 0; i < VERTICES; i++) {
        const uint32_t first = random_below(JOINTS);
        double rest = 1;
        for (size_t k = JOINTS; k-- > 0;) {
            joints[k % 2][i][k / 2] = (uint8_t)((first + k) % JOINTS);
            weights[k % 2][i][k / 2] =
                k == 0 ? rest : random_between(0.6, 1) * (k < 4 ? 0.2 : faint);
            rest -= weights[k % 2][i][k / 2];
        }
    }
    mw_mesh *mesh = make_cloud(f, VERTICES, 0.5);
    for (uint32_t set = 0; set < 2; set++) {
        put(mesh, MW_JOINTS, set, mw_view_make(joints[set], MW_U8, 4, VERTICES));
        put(mesh, MW_WEIGHTS, set, mw_view_make(weights[set], MW_F64, 4, VERTICES));
    }
    show(f, add_limb(f, MW_NONE, ORIGIN), mesh);
    node_at(f, JOINTS)->skin = 0;
}

static void check_weights(const mw_mesh *mesh, size_t slots, mw_type type) {
    assert_int_equal(mwi_influence_slots(mesh), slots);
    for (size_t i = 0; i < VERTICES; i++) {
        double sum = 0;
        for (size_t k = 0; k < slots; k++) {
            const mw_view weights = mw_mesh_attribute(mesh, MW_WEIGHTS, (uint32_t)k / 4);
            const mw_view joints = mw_mesh_attribute(mesh, MW_JOINTS, (uint32_t)k / 4);
            assert_int_equal(weights.type, type);
            assert_int_equal(joints.type, MW_U8);
            assert_true(component_of(weights, i, k % 4) > 0 || component_of(joints, i, k % 4) == 0);
            sum += component_of(weights, i, k % 4);
        }
        assert_near(sum, 1, 1e-12);
    }
}

static void check_skin(fixture *f, mwi_motion_goal goal, mw_influence_outcome outcome, size_t slots,
                       mw_type type) {
    mw_optimize_report report;
    mw_scene *result = with_motion(f, goal, &report);
    assert_int_equal(report.influences, outcome);
    check_weights(first_mesh(result), slots, type);
    assert_near(farthest_stray(f, result), 0, goal.bound);
    mw_scene_free(result);
}

static void faint_influences_are_cut(void **state) {
    make_skin(*state, 0.0005, 31);
    check_skin(*state, WITHIN(BOUND), MW_INFLUENCES_CUT, 4, MW_U8);
    check_skin(*state, (mwi_motion_goal){BOUND, 4, true, false, 0, NULL, NULL, false},
               MW_INFLUENCES_CUT, 4, MW_F64);
    check_skin(*state, (mwi_motion_goal){BOUND, 4, false, true, 0, NULL, NULL, false},
               MW_INFLUENCES_WITHIN, 8, MW_U8);
    check_skin(*state, (mwi_motion_goal){BOUND, 0, true, true, 0, NULL, NULL, false},
               MW_INFLUENCES_WITHIN, 8, MW_U8);
}

static void influences_that_matter_stay_and_weights_get_finer_with_the_bound(void **state) {
    make_skin(*state, 0.05, 31);
    check_skin(*state, WITHIN(BOUND), MW_INFLUENCES_KEPT, 8, MW_U8);
    check_skin(*state, WITHIN(BOUND / 20), MW_INFLUENCES_KEPT, 8, MW_U16);
    check_skin(*state, WITHIN(1e-6), MW_INFLUENCES_KEPT, 8, MW_F64);
}

/* Against the step that cuts influences, with every vertex posed in doubles. */
static void check_cut_error(fixture *f) {
    mw_scene *cut = mw_scene_copy(f->scene, NULL);
    assert_ok(mw_scene_limit_influences(cut, 4, NULL));
    mw_optimize_report report;
    mw_scene_free(with_motion(f, WITHIN(BOUND), &report));
    assert_near(report.influence_error / farthest_stray(f, cut), 1, 0.01);
    mw_scene_free(cut);
}

static void the_report_says_how_far_cutting_would_move_a_vertex(void **state) {
    make_skin(*state, 0.05, 31);
    check_cut_error(*state);
}

static void it_is_right_for_a_long_clip_with_every_kind_of_curve(void **state) {
    make_skin(*state, 0.05, 400);
    add_sway(*state, 2, MW_TRANSLATION, MW_CUBIC, 0.05, 9);
    add_sway(*state, 4, MW_SCALE, MW_LINEAR, 0.2, 5);
    add_sway(*state, 5, MW_TRANSLATION, MW_STEP, 0.05, 4);
    check_cut_error(*state);
}

static void it_is_right_far_from_the_origin(void **state) {
    make_skin(*state, 0.05, 31);
    node_at(*state, 0)->transform.translation[1] = 6e6;
    check_cut_error(*state);
}

static void add_twin_part(fixture *f) {
    mw_geometry *geometry = &f->scene->geometries.items[0];
    mw_mesh *twin = make_part(geometry->parts[0].mesh, MW_TRIANGLES, INDICES(3, 4, 5));
    *(mw_part *)MWI_APPEND(&f->job, f->scene->arena, geometry->parts, geometry->part_count) =
        (mw_part){.mesh = twin, .material = MW_NONE};
}

static void assert_twins(const mw_scene *scene) {
    assert_true(
        mwi_mesh_same_vertices(first_mesh(scene), scene->geometries.items[0].parts[1].mesh));
}

static void a_skin_with_no_clip_gets_bytes_and_its_parts_still_share(void **state) {
    fixture *f = *state;
    make_skin(f, 0.05, 2);
    add_twin_part(f);
    mwi_clip_clear(&f->scene->clips.items[--f->scene->clips.count]);
    mw_scene *result = with_motion(f, WITHIN(1e-6), NULL);
    check_weights(first_mesh(result), 4, MW_U8);
    assert_twins(result);
    mw_scene_free(result);
}

/* Frames that mix so many random shapes, and after them `bends` that change only the normals. */
static mw_mesh *make_frames(fixture *f, size_t modes, size_t bends) {
    static double shapes[FRAMES][3 * VERTICES];
    for (size_t k = 0; k < FRAMES; k++) {
        random_fill(shapes[k], MWI_COUNT(shapes[k]), -0.5, 0.5);
    }
    mw_mesh *mesh = make_cloud(f, VERTICES, 1);
    if (bends > 0) {
        put(mesh, MW_NORMAL, 0, mw_mesh_attribute(mesh, MW_POSITION, 0));
    }
    for (size_t frame = 0; frame < FRAMES; frame++) {
        double offsets[2][3 * VERTICES] = {{0}};
        random_fill(offsets[0], MWI_COUNT(offsets[0]), -BOUND / 50, BOUND / 50);
        for (size_t k = 0; k < modes + bends; k++) {
            const double weight = sin(0.1 * (double)((k + 1) * (frame + 1)));
            for (size_t i = 0; i < MWI_COUNT(offsets[0]); i++) {
                offsets[k >= modes][i] += weight * shapes[k][i];
            }
        }
        add_target(f, mesh, MW_POSITION, offsets[0]);
        if (bends > 0) {
            add_target(f, mesh, MW_NORMAL, offsets[1]);
        }
    }
    return mesh;
}

/* From the mesh itself through each target, on every key or with a return to it between them. */
static void play_frames(fixture *f, mw_index node, size_t keys_apart) {
    double weights[2 * FRAMES + 1][FRAMES] = {{0}};
    for (size_t frame = 0; frame < FRAMES; frame++) {
        weights[(frame + 1) * keys_apart][frame] = 1;
    }
    add_keys(f, node, MW_MORPH_WEIGHTS, MW_LINEAR, (const double *)weights,
             FRAMES * keys_apart + 1);
}

static mw_geometry *make_cache(fixture *f, size_t modes, size_t bends, size_t keys_apart) {
    begin_rig(f);
    mw_geometry *geometry = show(f, add_limb(f, MW_NONE, ORIGIN), make_frames(f, modes, bends));
    play_frames(f, 0, keys_apart);
    return geometry;
}

static size_t targets_left(fixture *f) {
    mw_scene *result = with_motion(f, WITHIN(BOUND), NULL);
    const size_t count = result->geometries.items[0].target_count;
    assert_int_equal(first_mesh(result)->targets.count, count);
    assert_near(farthest_stray(f, result), 0, BOUND);
    mw_scene_free(result);
    return count;
}

static void a_cache_of_known_modes_comes_to_so_many_targets(void **state) {
    for (size_t modes = 1; modes < 12; modes += 3) {
        make_cache(*state, modes, 0, 1);
        assert_int_equal(targets_left(*state), modes);
    }
    make_cache(*state, 3, 2, 1);
    assert_int_equal(targets_left(*state), 5);
}

static void a_cache_that_would_not_shrink_stays(void **state) {
    make_cache(*state, FRAMES, 0, 1);
    assert_int_equal(targets_left(*state), FRAMES);
}

static void every_node_that_shows_a_cache_gets_new_weights(void **state) {
    fixture *f = *state;
    static const double on_mesh[FRAMES] = {[4] = 1};
    static const double on_node[FRAMES] = {[9] = 0.5, [20] = 0.5};
    make_cache(f, 3, 0, 1)->weights = on_mesh;
    add_twin_part(f);
    const mw_index other = add_limb(f, MW_NONE, ORIGIN);
    node_at(f, other)->geometry = 0;
    node_at(f, other)->weights = on_node;
    node_at(f, other)->transform.scale[1] = 4;
    add_sway(f, other, MW_ROTATION, MW_LINEAR, 0.2, 31);
    assert_int_equal(targets_left(f), 3);

    mw_scene *result =
        with_motion(f, (mwi_motion_goal){BOUND, 4, true, false, 0, NULL, NULL, false}, NULL);
    assert_twins(result);
    const mw_view weights = curve_for(result, 0, MW_MORPH_WEIGHTS)->values->view;
    double peaks[3] = {0};
    for (size_t i = 0; i < weights.count; i++) {
        peaks[i % 3] = fmax(peaks[i % 3], fabs(component_of(weights, i, 0)));
    }
    assert_xyz(peaks, 1, 1, 1, 1e-6);
    mw_scene_free(result);
}

static void blend_shapes_are_told_from_frames(void **state) {
    fixture *f = *state;
    char text[FRAMES][16];
    const char *names[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        snprintf(text[i], sizeof text[i], "frame_%d", i);
        names[i] = text[i];
    }
    make_cache(f, 2, 0, 1)->target_names = names;
    assert_int_equal(targets_left(f), 2);
    names[7] = "smile";
    assert_int_equal(targets_left(f), FRAMES);

    make_cache(f, 2, 0, 2);
    assert_int_equal(targets_left(f), FRAMES);

    begin_rig(f);
    show(f, add_limb(f, MW_NONE, ORIGIN), make_frames(f, 2, 0));
    add_sway(f, 0, MW_MORPH_WEIGHTS, MW_LINEAR, 0.5, 31);
    assert_int_equal(targets_left(f), FRAMES);
}

static void any_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    make_skin(f, 0.0005, 3);
    show(f, add_limb(f, MW_NONE, ORIGIN), make_frames(f, 2, 0));
    play_frames(f, JOINTS + 1, 1);
    add_sway(f, JOINTS + 1, MW_TRANSLATION, MW_CUBIC, 0.1, 3);
    const long blocks = f->heap.live_blocks;
    bool done = false;
    for (long failing = 1; !done; failing++) {
        mw_scene *copy = mw_scene_copy(f->scene, NULL);
        mwi_job job = mwi_scene_job(copy);
        mw_optimize_report report;
        f->heap.requests_left = failing;
        done = mwi_optimize_motion(&job, copy, &WITHIN(BOUND), &report);
        assert_true(done == (f->heap.requests_left > 0));
        f->heap.requests_left = 0;
        assert_int_equal(mwi_job_end(&job, NULL), done ? MW_OK : MW_ERROR_MEMORY);
        mw_scene_free(copy);
        assert_int_equal(f->heap.live_blocks, blocks);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(faint_influences_are_cut),
        TEST(influences_that_matter_stay_and_weights_get_finer_with_the_bound),
        TEST(the_report_says_how_far_cutting_would_move_a_vertex),
        TEST(it_is_right_for_a_long_clip_with_every_kind_of_curve),
        TEST(it_is_right_far_from_the_origin),
        TEST(a_skin_with_no_clip_gets_bytes_and_its_parts_still_share),
        TEST(a_cache_of_known_modes_comes_to_so_many_targets),
        TEST(a_cache_that_would_not_shrink_stays),
        TEST(every_node_that_shows_a_cache_gets_new_weights),
        TEST(blend_shapes_are_told_from_frames),
        TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
