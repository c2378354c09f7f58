/* mw_scene_simulate from C. The command's tests have the ways in which nodes become bodies. */
#include "documents.h"
#include "support.h"

/* A tetrahedron under a stretched node that a spline moves, one that slides, and one that stands.
 */
#define THREE_BODIES                                                                               \
    "'meshes':[{'primitives':[{'attributes':{'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0  0 0 1>},"   \
    "'indices':<SCALAR u16 0 2 1  0 1 3  0 3 2  1 2 3>}]}],"                                       \
    "'nodes':[{'name':'arm','scale':[1,2,1],'children':[1]},"                                      \
    "{'name':'die','mesh':0,'translation':[0,1,0]},{'name':'sled','mesh':0},"                      \
    "{'name':'rock','mesh':0,'translation':[0,0,5]}],'scenes':[{'nodes':[0,2,3]}],"                \
    "'animations':[{'samplers':[{'input':<SCALAR f32 0 1>,'output':<VEC3 f32 5 0 0  6 0 0>},"      \
    "{'input':<SCALAR f32 0 1>,'interpolation':'CUBICSPLINE','output':"                            \
    "<VEC3 f32 0 0 0  1 2 1  0 0 0  0 0 0  2 2 1  0 0 0>}],"                                       \
    "'channels':[{'sampler':0,'target':{'node':2,'path':'translation'}},"                          \
    "{'sampler':1,'target':{'node':0,'path':'scale'}}]}]"

static const char BODIES[] = "{\"bodies\": [{\"node\": \"die\", \"shape\": \"hull\", "
                             "\"spin\": [1, 2, 3]}, {\"node\": \"sled\", \"type\": \"animated\"},"
                             "{\"node\": \"r*\", \"type\": \"static\", \"shape\": \"mesh\"}]}";

static mw_body_rule rule_for(const char *node) {
    mw_body_rule rule;
    mw_body_rule_init(&rule, sizeof rule);
    rule.node = node;
    return rule;
}

static mw_simulate_opts options_with(const mw_bodies *bodies, double to) {
    mw_simulate_opts opts;
    mw_simulate_opts_init(&opts, sizeof opts);
    opts.bodies = bodies;
    opts.to = to;
    return opts;
}

static void rules_from_c_follow_those_of_a_file(void **state) {
    fixture *f = *state;
    fixture_load(f, THREE_BODIES);
    mw_bodies *bodies = mw_bodies_load_memory(f->ctx, BODIES, strlen(BODIES), NULL, NULL);
    mw_world_opts world = *mw_bodies_world(bodies);
    world.gravity[1] = 0;
    world.ground = false;
    assert_ok(mw_bodies_set_world(bodies, &world, NULL));
    mw_body_rule rule = rule_for(NULL);
    rule.node_number = 3;
    rule.type = MW_BODY_DYNAMIC;
    rule.shape = MW_SHAPE_BOX;
    memcpy(rule.velocity, (const double[]){0, 3, 4}, sizeof rule.velocity);
    assert_ok(mw_bodies_add_rule(bodies, &rule, NULL));

    const mw_simulate_opts opts = options_with(bodies, 2);
    mw_simulate_report *report = NULL;
    mw_scene *scene = mw_scene_copy(f->scene, NULL);
    assert_ok(mw_scene_simulate(scene, &opts, &report, NULL));
    fixture_adopt(f, scene);
    assert_int_equal(report->frames, 121);
    assert_int_equal(report->bodies[MW_BODY_DYNAMIC], 2);
    assert_string_equal(mw_scene_name(scene, MW_CLIPS, report->clip), MW_SIMULATION_CLIP);
    assert_ok(mw_pose_set_clip(f->pose, report->clip, 1.5, NULL));
    assert_xyz(mw_pose_world_matrix(f->pose, 3) + 12, 0, 4.5, 11, 1e-9);
    mw_simulate_report_free(report);
    mw_bodies_free(bodies);
}

static void wrong_rules_and_options_are_refused(void **state) {
    fixture *f = *state;
    fixture_load(f, THREE_BODIES);
    mw_bodies *bodies = mw_bodies_create(f->ctx, NULL);
    assert_int_equal(mw_bodies_add_rule(bodies, NULL, &f->error), MW_ERROR_ARGUMENT);
    mw_body_rule rule = rule_for("cart");
    rule.spin[1] = 1;
    assert_int_equal(mw_bodies_add_rule(bodies, &rule, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "rule 0's spin: must be three finite numbers");
    rule = rule_for("cart");
    assert_ok(mw_bodies_add_rule(bodies, &rule, NULL));

    mw_simulate_opts opts = options_with(bodies, 1);
    assert_int_equal(mw_scene_simulate(f->scene, &opts, NULL, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "\"cart\" matches no node");
    opts = options_with(NULL, -1);
    assert_int_equal(mw_scene_simulate(f->scene, &opts, NULL, &f->error), MW_ERROR_ARGUMENT);
    opts = options_with(NULL, 1);
    opts.clip = 1;
    assert_int_equal(mw_scene_simulate(f->scene, &opts, NULL, &f->error), MW_ERROR_ARGUMENT);
    mw_bodies_free(bodies);
}

static bool stop_halfway(void *user, const char *stage, double done) {
    (void)user;
    return strcmp(stage, "simulating") != 0 || done < 0.5;
}

static void a_run_is_cancelled_or_limited_by_its_context(void **state) {
    fixture *f = *state;
    mw_context_opts opts = fixture_options(f);
    opts.on_progress = stop_halfway;
    opts.max_elements = 400;
    fixture_restart(f, &opts);
    fixture_load(f, THREE_BODIES);
    assert_int_equal(mw_scene_simulate(f->scene, NULL, NULL, NULL), MW_ERROR_CANCELLED);
    const mw_simulate_opts longer = options_with(NULL, 10);
    assert_int_equal(mw_scene_simulate(f->scene, &longer, NULL, NULL), MW_ERROR_LIMIT);
    assert_int_equal(mw_scene_count(f->scene, MW_CLIPS), 1);
}

static void fail_each_allocation(fixture *f, bool rest) {
    const long blocks = f->heap.live_blocks;
    bool failed = true;
    for (long request = 1; failed; request++) {
        mw_scene *scene = mw_scene_copy(f->scene, NULL);
        mw_simulate_report *report = NULL;
        f->warnings[0] = '\0';
        f->heap.requests_left = request;
        mw_bodies *bodies = mw_bodies_load_memory(f->ctx, BODIES, strlen(BODIES), NULL, &f->error);
        mw_simulate_opts opts = options_with(bodies, 0.7);
        opts.rest = rest;
        const mw_status status =
            bodies != NULL ? mw_scene_simulate(scene, &opts, &report, &f->error) : f->error.status;
        failed = f->heap.requests_left <= 0;
        f->heap.requests_left = 0;
        assert_int_equal(status, failed ? MW_ERROR_MEMORY : MW_OK);
        assert_int_equal(report == NULL, failed);
        assert_int_equal(mw_scene_count(scene, MW_NODES), failed ? 4 : 7);
        assert_int_equal(mw_scene_count(scene, MW_CLIPS), failed || rest ? 1 : 2);
        mw_simulate_report_free(report);
        mw_bodies_free(bodies);
        mw_scene_free(scene);
        assert_int_equal(f->heap.live_blocks, blocks);
    }
}

static void each_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    fixture_load(f, THREE_BODIES);
    fail_each_allocation(f, false);
    fail_each_allocation(f, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rules_from_c_follow_those_of_a_file), TEST(wrong_rules_and_options_are_refused),
        TEST(a_run_is_cancelled_or_limited_by_its_context), TEST(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
