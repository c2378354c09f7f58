#include "rigs.h"

#include "math/packing.h"
#include "scene/pose.h"

#define BOUND 0.002
#define ORIGIN ((mwi_vec3){0, 0, 0})

static size_t key_count(const mw_curve *curve) {
    assert_non_null(curve);
    return curve->times->view.count;
}

static mw_index add_body(fixture *f, mw_index parent, mwi_vec3 offset, double radius) {
    const mw_index node = add_limb(f, parent, offset);
    show(f, node, make_cloud(f, 12, radius));
    return node;
}

/* As meshopt's quaternion filter does. */
static void round_as_written(fixture *f, mw_scene *scene) {
    for (size_t i = 0; i < scene->clips.items[0].curve_count; i++) {
        mw_array **values = &scene->clips.items[0].curves[i].values;
        const unsigned bits = (*values)->bits;
        mwi_array_replace(values, mwi_array_convert(&f->job, *values, MW_F64));
        for (size_t k = 0; bits > 0 && k < (*values)->view.count; k++) {
            double *key = (double *)mwi_array_data(*values) + 4 * k;
            mwi_quat_store(key, mwi_rotation_rounded(mwi_quat_load(key), bits));
        }
    }
}

/* Returns how much of the bound was used. */
static double check_bound(fixture *f, mwi_motion_goal goal) {
    mw_scene *result = with_motion(f, goal, NULL);
    assert_near(farthest_stray(f, result), 0, goal.bound);
    round_as_written(f, result);
    const double used = farthest_stray(f, result) / goal.bound;
    mw_scene_free(result);
    assert_near(used, 0, 1);
    return used;
}

static void make_random_tree(fixture *f) {
    static const mw_interpolation kinds[] = {MW_LINEAR, MW_LINEAR, MW_CUBIC, MW_STEP};
    static const size_t counts[] = {61, 61, 31, 8, 2};
    begin_rig(f);
    for (mw_index i = 0; i < 9; i++) {
        const mw_index parent = i > 0 ? i - 1 - random_below(mwi_min(i, 2)) : MW_NONE;
        add_body(f, parent, (mwi_vec3){random_between(-1, 1), 0.5, 0}, 0.3);
        random_fill(node_at(f, i)->transform.scale, 3, 0.6, 1.5);
        node_at(f, i)->hidden = i == 7;
        for (mw_property property = MW_TRANSLATION; property <= MW_SCALE; property++) {
            if (random_below(3) > 0 || i == 0) {
                add_sway(f, i, property, kinds[random_below(4)], pow(10, random_between(-4, -0.3)),
                         counts[random_below(5)]);
            }
        }
    }
}

static void random_trees_keep_the_bound_and_use_it(void **state) {
    const int trees = 12;
    double used = 0;
    for (int i = 0; i < trees; i++) {
        make_random_tree(*state);
        used += check_bound(*state, (mwi_motion_goal){BOUND * pow(5, i % 3), 4, i % 4 != 1,
                                                      i % 4 != 2, 0, NULL, NULL, false});
    }
    assert_true(used / trees > 0.4);
}

static void a_long_lever_under_a_scaled_parent_keeps_the_bound(void **state) {
    fixture *f = *state;
    begin_rig(f);
    mw_index tip = add_limb(f, MW_NONE, ORIGIN);
    mwi_vec3_store(node_at(f, tip)->transform.scale, (mwi_vec3){100, -20, 3});
    for (int i = 0; i < 20; i++) {
        tip = add_limb(f, tip, (mwi_vec3){0.01, 0, 0});
        add_sway(f, tip, MW_ROTATION, MW_LINEAR, 0.05, 61);
    }
    add_body(f, tip, (mwi_vec3){1, 0, 0}, 0.001);
    assert_true(check_bound(f, WITHIN(0.2)) > 0.3);

    /* Here a step of 16 bits would be 5 mm. */
    mw_scene *result = with_motion(f, WITHIN(1e-4), NULL);
    assert_near(farthest_stray(f, result), 0, 1e-4);
    assert_int_equal(curve_for(result, 1, MW_ROTATION)->values->bits, 0);
    mw_scene_free(result);
}

/* No joint turns far, but the chain is a coil at both keys and straight between them. Its tip is
 * then 20 m from its root, and at the keys never more than 1.4 m from any joint. */
static void a_chain_that_straightens_between_its_keys_keeps_the_bound(void **state) {
    fixture *f = *state;
    for (int round = 0; round < 3; round++) {
        begin_rig(f);
        mw_index tip = MW_NONE;
        for (int i = 0; i < 400; i++) {
            const double half = random_between(0.04, 0.048);
            const double keys[] = {0, 0, -sin(half),      cos(half),
                                   0, 0, sin(0.9 * half), cos(0.9 * half)};
            tip = add_limb(f, tip, (mwi_vec3){0.05, 0, 0});
            add_keys(f, tip, MW_ROTATION, MW_LINEAR, keys, 2);
        }
        add_body(f, tip, ORIGIN, 0.01);
        check_bound(f, WITHIN(0.05 * (round + 1)));
    }
}

static void instances_and_morphs_lengthen_the_lever(void **state) {
    fixture *f = *state;
    begin_rig(f);
    const mw_index herd = add_body(f, MW_NONE, ORIGIN, 0.01);
    mw_node *node = node_at(f, herd);
    mw_instance_attribute *places = MWI_APPEND(&f->job, f->scene->arena, node->instance_attributes,
                                               node->instance_attribute_count);
    const mw_view offsets = DOUBLES(3, 0, 0, 0, 9, 0, 0);
    *places = (mw_instance_attribute){"TRANSLATION", mwi_array_copy(&f->job, &offsets)};
    node->instance_count = 2;
    add_sway(f, herd, MW_ROTATION, MW_LINEAR, 0.3, 61);

    const mw_index spike = add_limb(f, MW_NONE, ORIGIN);
    mw_mesh *mesh = make_cloud(f, 3, 0.01);
    add_target(f, mesh, MW_POSITION, (const double[9]){4, 0, 0});
    add_target(f, mesh, MW_POSITION, (const double[9]){0, 2, 0});
    show(f, spike, mesh);
    add_sway(f, spike, MW_ROTATION, MW_LINEAR, 0.3, 61);
    add_sway(f, spike, MW_MORPH_WEIGHTS, MW_CUBIC, 1, 5);
    assert_true(check_bound(f, WITHIN(0.01)) > 0.3);
}

static void straight_motion_and_steady_turns_come_to_two_keys(void **state) {
    fixture *f = *state;
    begin_rig(f);
    const mw_index node = add_body(f, MW_NONE, ORIGIN, 1);
    double places[41 * 3] = {0};
    double turns[41 * 4] = {0};
    for (size_t i = 0; i < 41; i++) {
        places[3 * i] = 0.1 * (double)i;
        turns[4 * i + 1] = sin(0.02 * (double)i);
        turns[4 * i + 3] = cos(0.02 * (double)i);
    }
    add_keys(f, node, MW_TRANSLATION, MW_LINEAR, places, 41);
    add_keys(f, node, MW_ROTATION, MW_LINEAR, turns, 41);
    mw_scene *result = with_motion(f, WITHIN(BOUND), NULL);
    assert_int_equal(key_count(curve_for(result, node, MW_TRANSLATION)), 2);
    assert_ptr_equal(curve_for(result, node, MW_ROTATION)->times,
                     curve_for(result, node, MW_TRANSLATION)->times);
    assert_near(farthest_stray(f, result), 0, BOUND);
    mw_scene_free(result);
}

static void a_spin_in_half_turns_keeps_its_direction(void **state) {
    fixture *f = *state;
    begin_rig(f);
    const double turns[] = {0, 0, 0, 1, 0, -1, 0, 0, 0, 0, 0, -1};
    add_keys(f, add_body(f, MW_NONE, ORIGIN, 1), MW_ROTATION, MW_LINEAR, turns, 3);
    check_bound(f, WITHIN(BOUND));
}

static void rest_goes_and_a_constant_gets_one_key(void **state) {
    fixture *f = *state;
    begin_rig(f);
    for (mw_index i = 0; i < 4; i++) {
        add_body(f, MW_NONE, (mwi_vec3){1, 2, 3}, 1);
    }
    add_sway(f, 0, MW_ROTATION, MW_LINEAR, 0.3, 31);
    add_sway(f, 1, MW_TRANSLATION, MW_LINEAR, BOUND / 10, 31);
    add_keys(f, 2, MW_TRANSLATION, MW_LINEAR, (const double[]){4, 5, 6, 4, 5, 6}, 2);
    add_keys(f, 3, MW_TRANSLATION, MW_STEP, (const double[]){4, 5, 6, 4, 5, 6, 4, 5, 6}, 3);
    mw_scene *result = with_motion(f, WITHIN(BOUND), NULL);
    assert_null(curve_for(result, 1, MW_TRANSLATION));
    assert_int_equal(key_count(curve_for(result, 2, MW_TRANSLATION)), 1);
    assert_view(curve_for(result, 2, MW_TRANSLATION)->values->view, DOUBLES(3, 4, 5, 6), 0);
    assert_ptr_equal(curve_for(result, 2, MW_TRANSLATION), curve_for(result, 3, MW_TRANSLATION));
    assert_int_equal(result->clips.items[0].curve_count, 2);
    mw_scene_free(result);
}

static void a_still_clip_keeps_a_channel_and_its_length(void **state) {
    fixture *f = *state;
    begin_rig(f);
    f->scene->clips.items[0].name = "wait";
    add_body(f, MW_NONE, (mwi_vec3){1, 2, 3}, 1);
    add_sway(f, 0, MW_TRANSLATION, MW_LINEAR, 0, 31);
    add_sway(f, 0, MW_SCALE, MW_CUBIC, 0, 31);
    mw_scene *result = with_motion(f, WITHIN(BOUND), NULL);
    const mw_clip *clip = mw_scene_clip(result, 0);
    assert_string_equal(clip->name, "wait");
    assert_int_equal(clip->channel_count, 1);
    assert_view(clip->curves[0].times->view, DOUBLES(1, 0, 2), 0);
    assert_near(farthest_stray(f, result), 0, 0);
    mw_scene_free(result);
}

static void steps_stay_steps_and_zero_scale_stays_zero(void **state) {
    fixture *f = *state;
    begin_rig(f);
    add_body(f, MW_NONE, ORIGIN, 1);
    add_sway(f, add_body(f, 0, ORIGIN, 1), MW_ROTATION, MW_LINEAR, 0.3, 31);
    double scales[65 * 3] = {0};
    for (size_t i = 96; i < MWI_COUNT(scales); i++) {
        scales[i] = 1;
    }
    add_keys(f, 0, MW_SCALE, MW_STEP, scales, 65);
    mw_scene *result = with_motion(f, WITHIN(BOUND), NULL);
    const mw_curve *curve = curve_for(result, 0, MW_SCALE);
    assert_int_equal(curve->interpolation, MW_STEP);
    assert_view(curve->times->view, DOUBLES(1, 0, 1, 2), 0);
    assert_view(curve->values->view, DOUBLES(3, 0, 0, 0, 1, 1, 1, 1, 1, 1), 0);
    assert_near(farthest_stray(f, result), 0, BOUND);
    mw_scene_free(result);
}

static void a_spline_becomes_lines_only_where_that_is_smaller(void **state) {
    fixture *f = *state;
    begin_rig(f);
    add_sway(f, add_body(f, MW_NONE, ORIGIN, 1), MW_TRANSLATION, MW_CUBIC, 0.2, 61);
    add_sway(f, add_body(f, MW_NONE, ORIGIN, 1), MW_TRANSLATION, MW_CUBIC, 5, 2);
    mw_scene *result = with_motion(f, WITHIN(BOUND), NULL);
    assert_int_equal(curve_for(result, 0, MW_TRANSLATION)->interpolation, MW_LINEAR);
    assert_int_equal(curve_for(result, 1, MW_TRANSLATION)->interpolation, MW_CUBIC);
    assert_near(farthest_stray(f, result), 0, BOUND);
    mw_scene_free(result);
}

static void a_shared_curve_serves_its_longest_lever(void **state) {
    fixture *f = *state;
    begin_rig(f);
    add_sway(f, add_body(f, MW_NONE, ORIGIN, 0.01), MW_ROTATION, MW_LINEAR, 0.3, 61);
    add_body(f, MW_NONE, ORIGIN, 3);
    mw_clip *clip = &f->scene->clips.items[0];
    *(mw_channel *)MWI_APPEND(&f->job, f->scene->arena, clip->channels, clip->channel_count) =
        (mw_channel){.pointer = "/nodes/1/rotation", .node = MW_NONE, .property = MW_POINTER};
    mw_scene *result = with_motion(f, WITHIN(BOUND), NULL);
    assert_int_equal(result->clips.items[0].curve_count, 1);
    assert_near(farthest_stray(f, result), 0, BOUND);
    mw_scene_free(result);
}

static void other_properties_lose_only_exact_repeats(void **state) {
    fixture *f = *state;
    fixture_load(f, "'materials':[{}],'extensionsUsed':['KHR_animation_pointer'],'animations':[{"
                    "'samplers':[{'input':<SCALAR f32 0 1 2 3 4 5>,"
                    "'output':<SCALAR f32 0 0.25 0.5 0.5 0.5 0.1>},"
                    "{'input':<SCALAR f32 0>,'output':<SCALAR f32 0>}],"
                    "'channels':[{'sampler':0,'target':{'path':'pointer','extensions':{"
                    "'KHR_animation_pointer':{'pointer':'/materials/0/alphaCutoff'}}}}]}]");
    mw_scene *result = with_motion(f, WITHIN(1), NULL);
    const mw_clip *clip = mw_scene_clip(result, 0);
    assert_int_equal(clip->curve_count, 1);
    assert_view(clip->curves[0].times->view, DOUBLES(1, 0, 1, 2, 4, 5), 0);
    assert_view(clip->curves[0].values->view, DOUBLES(1, 0, 0.25, 0.5, 0.5, (double)0.1F), 0);
    mw_scene_free(result);
}

static double drift_of(const fixture *f, const mw_scene *result, mw_index node, mwi_vec3 point) {
    mw_pose *before = mw_pose_create(f->scene, NULL);
    mw_pose *after = mw_pose_create(result, NULL);
    double drift = 0;
    for (int i = 0; i <= 200; i++) {
        assert_ok(mw_pose_set_clip(before, 0, 0.01 * i, NULL));
        assert_ok(mw_pose_set_clip(after, 0, 0.01 * i, NULL));
        drift =
            fmax(drift, mwi_length(mwi_sub(mwi_matrix_point(&before->nodes[node].world, point),
                                           mwi_matrix_point(&after->nodes[node].world, point))));
    }
    mw_pose_free(before);
    mw_pose_free(after);
    return drift;
}

static void cameras_and_attachment_points_do_not_drift(void **state) {
    fixture *f = *state;
    begin_rig(f);
    show(f, add_limb(f, MW_NONE, ORIGIN),
         triangles(f, DOUBLES(3, 0, 0, 0, 8, 0, 0, 0, 6, 0), NOTHING));
    const mw_index camera = add_limb(f, MW_NONE, ORIGIN);
    node_at(f, camera)->camera = 0;
    assert_non_null(MWI_PUSH(&f->job, &f->scene->cameras));
    const mw_index arm = add_limb(f, MW_NONE, ORIGIN);
    const mw_index socket = add_limb(f, arm, (mwi_vec3){2, 0, 0});
    for (mw_index node = camera; node <= socket; node++) {
        add_sway(f, node, MW_ROTATION, MW_LINEAR, 0.1, 61);
    }
    mw_scene *result = with_motion(f, WITHIN(0.01), NULL);
    assert_near(drift_of(f, result, camera, (mwi_vec3){0, 0, -10}), 0, 0.01);
    assert_near(drift_of(f, result, socket, (mwi_vec3){0, 0.25, 0}), 0, 0.01);
    mw_scene_free(result);
}

static void rounding_alone_keeps_every_key_and_survives_the_writer(void **state) {
    fixture *f = *state;
    begin_rig(f);
    add_sway(f, add_body(f, MW_NONE, ORIGIN, 1), MW_ROTATION, MW_LINEAR, 2, 201);
    add_sway(f, 0, MW_TRANSLATION, MW_LINEAR, 1, 61);
    add_sway(f, 0, MW_SCALE, MW_LINEAR, 0, 61);
    mw_scene *result =
        with_motion(f, (mwi_motion_goal){0.01, 4, false, true, 0, NULL, NULL, false}, NULL);
    assert_int_equal(key_count(curve_for(result, 0, MW_SCALE)), 61);
    const mw_array *places = curve_for(result, 0, MW_TRANSLATION)->values;
    for (size_t i = 0; i < 61; i++) {
        assert_near(remainder(component_of(places->view, i, 0), 0x1p-12), 0, 0);
    }
    const mw_array *turns = curve_for(result, 0, MW_ROTATION)->values;
    assert_in_range(turns->bits, 8, 13);
    assert_int_equal(turns->view.count, 201);
    round_as_written(f, result);
    assert_near(farthest_stray(f, result), 0, 0.01);
    mw_scene_free(result);
}

static void threads_do_not_change_the_keys(void **state) {
    fixture *f = *state;
    make_random_tree(f);
    mw_bytes source;
    mw_bytes files[2];
    mw_context *contexts[2];
    assert_ok(mw_scene_save_memory(f->scene, &source, NULL, NULL));
    for (unsigned i = 0; i < 2; i++) {
        mw_context_opts opts;
        mw_context_opts_init(&opts, sizeof opts);
        opts.threads = 1 + 3 * i;
        contexts[i] = mw_context_create(&opts, NULL);
        mw_scene *scene = mw_scene_load_memory(contexts[i], source.data, source.size, NULL, NULL);
        mwi_job job = mwi_scene_job(scene);
        mw_optimize_report report;
        assert_true(mwi_optimize_motion(&job, scene, &WITHIN(BOUND), &report));
        assert_ok(mwi_job_end(&job, NULL));
        assert_ok(mw_scene_save_memory(scene, &files[i], NULL, NULL));
        mw_scene_free(scene);
    }
    assert_int_equal(files[0].size, files[1].size);
    assert_memory_equal(files[0].data, files[1].data, files[0].size);
    for (size_t i = 0; i < 2; i++) {
        mw_bytes_free(contexts[i], &files[i]);
        mw_context_free(contexts[i]);
    }
    mw_bytes_free(f->ctx, &source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(random_trees_keep_the_bound_and_use_it),
        TEST(a_long_lever_under_a_scaled_parent_keeps_the_bound),
        TEST(a_chain_that_straightens_between_its_keys_keeps_the_bound),
        TEST(instances_and_morphs_lengthen_the_lever),
        TEST(straight_motion_and_steady_turns_come_to_two_keys),
        TEST(a_spin_in_half_turns_keeps_its_direction),
        TEST(rest_goes_and_a_constant_gets_one_key),
        TEST(a_still_clip_keeps_a_channel_and_its_length),
        TEST(steps_stay_steps_and_zero_scale_stays_zero),
        TEST(a_spline_becomes_lines_only_where_that_is_smaller),
        TEST(a_shared_curve_serves_its_longest_lever),
        TEST(other_properties_lose_only_exact_repeats),
        TEST(cameras_and_attachment_points_do_not_drift),
        TEST(rounding_alone_keeps_every_key_and_survives_the_writer),
        TEST(threads_do_not_change_the_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
