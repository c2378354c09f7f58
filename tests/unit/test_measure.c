/* Each test makes a source and a "decoded" scene that differ by a known amount. */
#include "diff/errors.h"
#include "documents.h"
#include "meshes.h"

#define MESH(attributes) "'meshes':[{'primitives':[{'attributes':{" attributes "}}]}]"
#define ONE_NODE "'nodes':[{'mesh':0}],"

/* The triangle in whole numbers, to be scaled by 1/100 and moved by -1 along X. */
#define PACKED "'POSITION':<VEC3 f32 100 0 0  200 0 0  100 100 0>"
#define UNPACKING "'scale':[0.01,0.01,0.01],'translation':[-1,0,0]"

#define CLIP(node, path, times, values)                                                            \
    "{'channels':[{'sampler':0,'target':{'node':" #node ",'path':'" path "'}}],"                   \
    "'samplers':[{'input':<SCALAR f32 " times ">,'output':" values "}]}"
#define CLIPS(clips) ",'animations':[" clips "]"

/* Quarter and half turns about Z, whose quaternions are exact once they are made unit. */
#define QUARTER_TURN "<VEC4 f32 0 0 0 1  0 0 0.70710678 0.70710678>"
#define HALF_TURN "<VEC4 f32 0 0 0 1  0 0 1 0>"

static const double tolerance = 0.01;

static mw_scene *load(fixture *f, const char *members) {
    fixture_load(f, "%s", members);
    mw_scene *scene = mw_scene_copy(f->scene, NULL);
    assert_non_null(scene);
    return scene;
}

/* Frees the scenes. */
static mw_optimize_report measure_scenes(fixture *f, mw_scene *source, mw_scene *decoded) {
    mw_optimize_report report = {.tolerance = tolerance, .motion_tolerance = 4 * tolerance};
    report.position_error = report.normal_error = report.motion_error = NAN;
    assert_true(mwi_measure_errors(&f->job, source, decoded, &report));
    mw_scene_free(source);
    mw_scene_free(decoded);
    return report;
}

static mw_optimize_report measure(fixture *f, const char *source, const char *decoded) {
    mw_scene *first = load(f, source);
    return measure_scenes(f, first, load(f, decoded));
}

/* A document whose first part has this mesh, which is taken over. */
static mw_scene *load_with(fixture *f, const char *members, mw_mesh *mesh) {
    mw_scene *scene = load(f, members);
    mwi_mesh_replace(&scene->geometries.items[0].parts[0].mesh, mesh);
    return scene;
}

static mw_optimize_report measure_meshes(fixture *f, mw_mesh *source, mw_mesh *decoded) {
    mw_scene *first = load_with(f, ONE_NODE TRIANGLE_MESH, source);
    return measure_scenes(f, first, load_with(f, ONE_NODE TRIANGLE_MESH, decoded));
}

#define assert_errors(report, position, normal, motion)                                            \
    assert_xyz(                                                                                    \
        ((double[]){(report).position_error, (report).normal_error, (report).motion_error}),       \
        position, normal, motion, 1e-6)

static mw_mesh *cloud(const fixture *f, const double *positions, size_t count) {
    const mw_view view = mw_view_make(positions, MW_F64, 3, count);
    return mw_mesh_create(f->ctx, MW_POINTS, view, NOTHING, NULL);
}

/* Releases the mesh, which has no indices. */
static mw_mesh *shuffled(fixture *f, mw_mesh *mesh) {
    uint32_t *order = calloc(mesh->vertex_count, sizeof *order);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        const uint32_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    mwi_mesh_replace(&mesh, mwi_mesh_select(&f->job, mesh, order, mesh->vertex_count));
    free(order);
    return mesh;
}

static void a_scene_has_no_error_against_itself(void **state) {
    fixture *f = *state;
    const mw_bytes glb = make_varied_glb();
    mw_scene *source = mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, NULL);
    assert_non_null(source);
    const mw_optimize_report report = measure_scenes(f, source, mw_scene_copy(source, NULL));
    assert_errors(report, 0, 0, 0);
    free(glb.data);
}

/* The steps run from much finer than the points' spacing to coarser, and past the tolerance. */
static void rounding_is_found_through_a_shuffle(void **state) {
    enum {
        COUNT = 3000
    };
    static const double steps[] = {1e-6, 0.002, 0.011, 0.3};
    static double exact[3 * COUNT];
    static double rounded[3 * COUNT];
    for (size_t round = 0; round < 2 * MWI_COUNT(steps); round++) {
        const double step = steps[round / 2];
        random_fill(exact, MWI_COUNT(exact), 0, round % 2 == 0 ? 0.1 : 10);
        for (size_t i = 0; i < MWI_COUNT(exact); i++) {
            rounded[i] = step * rint(exact[i] / step);
        }
        double worst = 0;
        for (size_t i = 0; i < COUNT; i++) {
            worst =
                fmax(worst, mwi_length(mwi_sub(mwi_vec3_at(exact, i), mwi_vec3_at(rounded, i))));
        }
        const mw_optimize_report report = measure_meshes(
            *state, cloud(*state, exact, COUNT), shuffled(*state, cloud(*state, rounded, COUNT)));
        assert_near(report.position_error, worst, 1e-12);
    }
}

/* A twentieth of the numbers lie halfway between two steps, and a few points are lost. */
static void whole_numbers_match_as_a_search_of_all_does(void **state) {
    enum {
        COUNT = 2000,
        KEPT = COUNT - 3
    };
    static double exact[3 * COUNT];
    static uint16_t steps[3 * COUNT];
    for (size_t round = 0; round < 20; round++) {
        for (size_t i = 0; i < MWI_COUNT(exact); i++) {
            const double place = (double)random_below(200 * (round + 1)) / 20;
            steps[i] = (uint16_t)rint(place);
            exact[i] = place / 100 - (i % 3 == 0);
        }
        double worst = 0;
        for (size_t i = 0; i < COUNT; i++) {
            double nearest = HUGE_VAL;
            for (size_t k = i < KEPT ? i : 0; k < mwi_min(i + 1, KEPT); k++) {
                const mwi_vec3 point = {steps[3 * k] - 100.0, steps[3 * k + 1], steps[3 * k + 2]};
                nearest = fmin(nearest,
                               mwi_length(mwi_sub(mwi_scale(point, 0.01), mwi_vec3_at(exact, i))));
            }
            worst = fmax(worst, nearest);
        }
        mw_mesh *packed = cloud(*state, exact, KEPT);
        const mw_view view = mw_view_make(steps, MW_U16, 3, KEPT);
        mwi_job *job = &((fixture *)*state)->job;
        assert_true(
            mwi_streams_put(job, &packed->streams, MW_POSITION, 0, mwi_array_copy(job, &view)));
        mw_scene *source = load_with(*state, ONE_NODE TRIANGLE_MESH, cloud(*state, exact, COUNT));
        mw_scene *decoded = load_with(*state, "'nodes':[{'mesh':0," UNPACKING "}]," TRIANGLE_MESH,
                                      shuffled(*state, packed));
        assert_near(measure_scenes(*state, source, decoded).position_error, worst, 1e-12);
    }
}

static void a_pile_of_vertices_is_told_apart_by_normals(void **state) {
    enum {
        COUNT = 5000
    };
    static double positions[3 * COUNT];
    static double normals[3 * COUNT];
    mw_mesh *meshes[2];
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < COUNT; i++) {
            const double angle = 1e-3 * (double)i + 2e-4 * (double)side;
            mwi_vec3_store(normals + 3 * i, (mwi_vec3){cos(angle), sin(angle), 0});
        }
        meshes[side] = cloud(*state, positions, COUNT);
        put(meshes[side], MW_NORMAL, 0, mw_view_make(normals, MW_F64, 3, COUNT));
    }
    const mw_optimize_report report =
        measure_meshes(*state, meshes[0], shuffled(*state, meshes[1]));
    assert_errors(report, 0, 2e-4, 0);
}

#define TWO_SIDED "'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0  0 0 0  0 1 0  1 0 0>,"
#define FRONT "0 0 1  0 0 1  0 0 1 "
#define BACK "0 0 -1  0 0 -1  0 0 -1 "

static void the_sides_of_a_sheet_are_not_confused(void **state) {
    const char *sheet = ONE_NODE MESH(TWO_SIDED "'NORMAL':<VEC3 f32 " FRONT BACK ">");
    mw_optimize_report report =
        measure(*state, sheet,
                ONE_NODE MESH(TWO_SIDED "'NORMAL':<VEC3 f32 " BACK "0 .6 .8  0 0 1  0 0 1>"));
    assert_errors(report, 0, asin(0.6), 0);
    report = measure(*state, sheet, ONE_NODE MESH(TRIANGLE ",'NORMAL':<VEC3 f32 " FRONT ">"));
    assert_errors(report, 0, MWI_PI, 0);
}

/* The repeated vertex is nearer to a source with another normal than to its own. */
static void a_repeated_vertex_finds_its_own_source(void **state) {
    mw_mesh *source = cloud(*state, (double[]){0.005, 0, 0, 0.001, 0, 0}, 2);
    mw_mesh *decoded = cloud(*state, (double[9]){0}, 3);
    put(source, MW_NORMAL, 0, DOUBLES(3, 0, 0, 1, 0, 0.02, 1));
    put(decoded, MW_NORMAL, 0, DOUBLES(3, 0, 0, 1, 0, 0, 1, 0, 0.02, 1));
    const mw_optimize_report report = measure_meshes(*state, source, decoded);
    assert_errors(report, 0.005, 0, 0);
}

static void lost_and_stray_surface_shows(void **state) {
    const char *one = ONE_NODE TRIANGLE_MESH;
    const char *two =
        ONE_NODE MESH("'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0  0 0 2  1 0 2  0 1 3>");
    assert_near(measure(*state, two, one).position_error, 3, 1e-12);
    assert_near(measure(*state, one, two).position_error, 3, 1e-12);
    assert_near(measure(*state, one, "'nodes':[{}]").position_error, sqrt(2), 1e-12);
}

static void what_is_not_drawn_does_not_count(void **state) {
    /* Vertex 3 is unused, 4 is in a triangle with no area, and 6 in one that rounding closes. */
    mw_mesh *source = triangles(
        *state, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 9, 9, 9, 8, 8, 8, 0.004, 0, 0, 0, 0, 7),
        INDICES(0, 1, 2, 0, 0, 4, 5, 1, 2, 0, 5, 6));
    mw_mesh *decoded =
        triangles(*state, DOUBLES(3, 5, 5, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0), INDICES(2, 3, 1));
    assert_near(measure_meshes(*state, source, decoded).position_error, 0.004, 1e-12);
}

static void strips_and_loops_match_lists(void **state) {
    mw_mesh *quad = triangles(*state, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0), NOTHING);
    mw_mesh *bent = triangles(*state, DOUBLES(3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0.25), NOTHING);
    mw_optimize_report report =
        measure_meshes(*state, make_part(quad, MW_TRIANGLE_STRIP, NOTHING),
                       make_part(bent, MW_TRIANGLES, INDICES(0, 1, 2, 1, 3, 2)));
    assert_errors(report, 0.25, 0, 0);
    report = measure_meshes(*state, make_part(quad, MW_LINE_LOOP, INDICES(0, 1, 2)),
                            make_part(bent, MW_LINES, INDICES(0, 1, 1, 2, 2, 0)));
    assert_errors(report, 0, 0, 0);
    mw_mesh_release(quad);
    mw_mesh_release(bent);
}

/* One corner is 0.005 out along Y, and another 0.002 along Z. */
#define PACKED_AND_OFF "'POSITION':<VEC3 f32 100 100.5 0  100 0 0.2  200 0 0>"

static void errors_are_in_the_world_through_frames_and_carriers(void **state) {
    mw_optimize_report report =
        measure(*state, "'nodes':[{'mesh':0,'scale':[2,2,2]}]," TRIANGLE_MESH,
                "'nodes':[{'mesh':0,'scale':[0.02,0.02,0.02],'translation':[-2,0,0]}]," MESH(
                    PACKED_AND_OFF));
    assert_errors(report, 0.01, 0, 0);
    report = measure(*state, "'nodes':[{'mesh':0},{'mesh':0,'scale':[1,1,10]}]," TRIANGLE_MESH,
                     "'nodes':[{'mesh':0," UNPACKING "},{'children':[2],'scale':[1,1,10]},"
                     "{'mesh':0," UNPACKING "}]," MESH(PACKED_AND_OFF));
    assert_errors(report, 0.02, 0, 0);
}

#define INSTANCES(translations, scales)                                                            \
    "'extensionsUsed':['EXT_mesh_gpu_instancing'],'nodes':[{'mesh':0,'extensions':{"               \
    "'EXT_mesh_gpu_instancing':{'attributes':{'TRANSLATION':<VEC3 f32 " translations ">,"          \
    "'SCALE':<VEC3 f32 " scales ">}}}}],"
#define SMALL ".01 .01 .01  "
#define PACKED_SCALES SMALL SMALL SMALL SMALL ".01 .01 .1  " SMALL

static void every_instance_counts(void **state) {
    const char *source = INSTANCES("1 0 0  2 0 0  3 0 0  4 0 0  5 0 0  6 0 0",
                                   "1 1 1  1 1 1  1 1 1  1 1 1  1 1 10  1 1 1") TRIANGLE_MESH;
    mw_optimize_report report = measure(
        *state, source,
        INSTANCES("0 0 0  1 0 0  2 0 0  3 0 0  4 0 0  5 0 0", PACKED_SCALES) MESH(PACKED_AND_OFF));
    assert_errors(report, 0.02, 0, 0);
    report =
        measure(*state, source,
                INSTANCES("0 0 0  1 0 0  2 0 0  3 0 0  4 0 0  5 3 4", PACKED_SCALES) MESH(PACKED));
    assert_errors(report, 5, 0, 0);
}

#define CARRIED "'nodes':[{'children':[1]},{'mesh':0," UNPACKING "}],"

static void a_wrong_turn_moves_a_corner_by_its_chord(void **state) {
    const mw_optimize_report report =
        measure(*state, ONE_NODE TRIANGLE_MESH CLIPS(CLIP(0, "rotation", "0 1", QUARTER_TURN)),
                CARRIED MESH(PACKED) CLIPS(CLIP(0, "rotation", "0 1", HALF_TURN)));
    assert_errors(report, 0, 0, sqrt(2));
}

static void a_removed_key_shows_in_any_clip(void **state) {
#define LINE CLIP(0, "translation", "0 2", "<VEC3 f32 0 0 0  2 0 0>")
#define BEND CLIP(0, "translation", "0 0.5 2", "<VEC3 f32 0 0 0  0.5 0.25 0  2 0 0>")
    const mw_optimize_report report = measure(*state, ONE_NODE TRIANGLE_MESH CLIPS(LINE "," BEND),
                                              CARRIED MESH(PACKED_AND_OFF) CLIPS(LINE "," LINE));
    assert_errors(report, 0.005, 0, 0.25);
}

/* The first clip leaves the parent 100 times as large, which must not magnify the second's error.
 */
static void a_clip_starts_from_the_stored_pose(void **state) {
#define FAMILY "'nodes':[{'children':[1]},{'mesh':0}]," TRIANGLE_MESH
#define GROW CLIP(0, "scale", "0 1", "<VEC3 f32 1 1 1  100 100 100>")
#define RISE(height) CLIP(1, "translation", "0 1", "<VEC3 f32 0 0 0  0 " height " 0>")
    const mw_optimize_report report = measure(*state, FAMILY CLIPS(GROW "," RISE("1") "," GROW),
                                              FAMILY CLIPS(GROW "," RISE("1.25") "," GROW));
    assert_errors(report, 0, 0, 0.25);
}

static void a_node_that_only_one_side_moves_counts(void **state) {
#define STAY CLIP(0, "translation", "0 1", "<VEC3 f32 0 0 0  0 0 0>")
#define PAIR "'nodes':[{'mesh':0},{'mesh':0}]," TRIANGLE_MESH
    assert_errors(measure(*state, PAIR CLIPS(STAY), PAIR CLIPS(RISE("2"))), 0, 0, 2);
    assert_errors(measure(*state, PAIR CLIPS(RISE("2")), PAIR CLIPS(STAY)), 0, 0, 2);
}

/* Both have the same values at both keys, but the spline bulges by a quarter of its tangents. */
static void times_between_keys_count(void **state) {
    const mw_optimize_report report = measure(
        *state,
        ONE_NODE TRIANGLE_MESH CLIPS(CLIP(
            0, "translation", "0 1",
            "<VEC3 f32 0 0 0  0 0 0  0 2 0  0 -2 0  0 0 0  0 0 0>,'interpolation':'CUBICSPLINE'")),
        ONE_NODE TRIANGLE_MESH CLIPS(CLIP(0, "translation", "0 1", "<VEC3 f32 0 0 0  0 0 0>")));
    assert_errors(report, 0, 0, 0.5);
}

static void a_node_may_be_stored_with_no_size(void **state) {
#define GROWING(size) CLIPS(CLIP(0, "scale", "0 1", "<VEC3 f32 0 0 0  " size ">"))
    const mw_optimize_report report =
        measure(*state, "'nodes':[{'mesh':0,'scale':[0,0,0]}]," TRIANGLE_MESH GROWING("1 1 1"),
                "'nodes':[{'children':[1],'scale':[0,0,0]},{'mesh':0," UNPACKING
                "}]," MESH(PACKED_AND_OFF) GROWING("1.125 1 1"));
    assert_errors(report, 0, 0, 0.125);
}

/* The second joint rises by 2. */
#define RIG(binds)                                                                                 \
    "'nodes':[{'mesh':0,'skin':0},{'children':[2]},{}],'skins':[{'joints':[1,2]" binds             \
    "}]" CLIPS(CLIP(2, "translation", "0 1", "<VEC3 f32 0 0 0  0 0 2>")) ","
#define UNPACKING_MATRIX ".01 0 0 0  0 .01 0 0  0 0 .01 0  -1 0 0 1 "
#define PACKED_RIG RIG(",'inverseBindMatrices':<MAT4 f32 " UNPACKING_MATRIX UNPACKING_MATRIX ">")
#define BOTH "0 1 0 0  0 1 0 0  0 1 0 0 "
#define STILL "1 0 0 0  1 0 0 0  1 0 0 0 "
#define RISING "0 1 0 0  0 1 0 0  0 1 0 0 "
#define SKIN(joints, weights) "'JOINTS_0':<VEC4 u8 " joints ">,'WEIGHTS_0':<VEC4 f32 " weights ">"

static void weights_are_compared_through_bind_matrices(void **state) {
    const mw_optimize_report report =
        measure(*state, RIG("") MESH(TRIANGLE "," SKIN(BOTH, "1 0 0 0  1 0 0 0  .5 .5 0 0")),
                PACKED_RIG MESH(PACKED_AND_OFF "," SKIN(BOTH, ".375 .625 0 0  1 0 0 0  1 0 0 0")));
    assert_errors(report, 0.005, 0, 0.25);
}

static void vertices_that_part_in_a_clip_are_not_confused(void **state) {
    const char *lips = RIG("") MESH(TWO_SIDED SKIN(BOTH BOTH, STILL RISING));
    mw_optimize_report report =
        measure(*state, lips, RIG("") MESH(TWO_SIDED SKIN(BOTH BOTH, RISING STILL)));
    assert_errors(report, 0, 0, 0);
    report = measure(*state, lips, RIG("") MESH(TRIANGLE "," SKIN(BOTH, STILL)));
    assert_errors(report, 0, 0, 2);
}

#define TARGET(shifts) "{'POSITION':<VEC3 f32 " shifts ">}"
#define NO_SHIFT "0 0 0  0 0 0  0 0 0 "
#define MORPHED(attributes, targets, weights)                                                      \
    ONE_NODE "'meshes':[{'primitives':[{'attributes':{" attributes "},'targets':[" targets         \
             "]}]}]" CLIPS(CLIP(0, "weights", "0 1", "<SCALAR f32 " weights ">"))
#define LIPS TWO_SIDED "'NORMAL':<VEC3 f32 " FRONT FRONT ">"

static void morph_targets_may_be_others(void **state) {
    const mw_optimize_report report = measure(
        *state, MORPHED(LIPS, TARGET(FRONT NO_SHIFT) "," TARGET(NO_SHIFT BACK), "0 0  1 0.5"),
        MORPHED(LIPS, TARGET(BACK "0 0 2  0 0 2  0 0 2"), "0 0.5"));
    assert_errors(report, 0, 0, 0);
}

static void scrambled_morph_targets_show(void **state) {
    const mw_optimize_report report =
        measure(*state, MORPHED(TRIANGLE, TARGET(FRONT) "," TARGET(BACK), "0 0  1 0.25"),
                MORPHED(TRIANGLE, TARGET(BACK) "," TARGET(FRONT), "0 0  1 0.25"));
    assert_errors(report, 0, 0, 1.5);
}

/* Too many vertices to compare at every moment, of which one has the wrong joint. */
static void one_wrong_joint_is_found_among_many(void **state) {
    enum {
        COUNT = 150000
    };
    static double positions[3 * COUNT];
    static uint8_t joints[4 * COUNT];
    static float weights[4 * COUNT];
    random_fill(positions, MWI_COUNT(positions), 0, 10);
    for (size_t i = 0; i < COUNT; i++) {
        weights[4 * i] = 1;
    }
    mw_scene *scenes[2];
    for (uint8_t side = 0; side < 2; side++) {
        joints[4 * COUNT / 2] = side;
        mw_mesh *mesh = cloud(*state, positions, COUNT);
        put(mesh, MW_JOINTS, 0, mw_view_make(joints, MW_U8, 4, COUNT));
        put(mesh, MW_WEIGHTS, 0, mw_view_make(weights, MW_F32, 4, COUNT));
        scenes[side] = load_with(
            *state,
            "'nodes':[{'mesh':0,'skin':0},{'children':[2]},{}],'skins':[{'joints':[1,2]}]," MESH(
                TRIANGLE "," SKIN(BOTH, STILL))
                CLIPS(CLIP(2, "translation", "0 1 2 3", "<VEC3 f32 0 0 0  0 3 4  0 0 1  0 0 0>")),
            shuffled(*state, mesh));
    }
    const mw_optimize_report report = measure_scenes(*state, scenes[0], scenes[1]);
    assert_errors(report, 0, 0, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_scene_has_no_error_against_itself),
        TEST(rounding_is_found_through_a_shuffle),
        TEST(whole_numbers_match_as_a_search_of_all_does),
        TEST(a_pile_of_vertices_is_told_apart_by_normals),
        TEST(the_sides_of_a_sheet_are_not_confused),
        TEST(a_repeated_vertex_finds_its_own_source),
        TEST(lost_and_stray_surface_shows),
        TEST(what_is_not_drawn_does_not_count),
        TEST(strips_and_loops_match_lists),
        TEST(errors_are_in_the_world_through_frames_and_carriers),
        TEST(every_instance_counts),
        TEST(a_wrong_turn_moves_a_corner_by_its_chord),
        TEST(a_removed_key_shows_in_any_clip),
        TEST(a_clip_starts_from_the_stored_pose),
        TEST(a_node_that_only_one_side_moves_counts),
        TEST(times_between_keys_count),
        TEST(a_node_may_be_stored_with_no_size),
        TEST(weights_are_compared_through_bind_matrices),
        TEST(vertices_that_part_in_a_clip_are_not_confused),
        TEST(morph_targets_may_be_others),
        TEST(scrambled_morph_targets_show),
        TEST(one_wrong_joint_is_found_among_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
