/* The brush, on two square sheets of unit cells that meet along x = 4. */
#include "meshes.h"

enum {
    SIDE = 5,
    SHEET = SIDE * SIDE,
    SHEETS = 2,
    BONES = 6,
    ROOT = 0,
    ARM = 1,  /* the root's child */
    HAND = 2, /* the arm's */
    LEG = 3
};

static const mw_index parents[BONES] = {MW_NONE, ROOT, ARM, ROOT, LEG, MW_NONE};

typedef struct easel {
    mw_mesh *meshes[SHEETS];
    mw_weights *weights[SHEETS];
    mw_brush *brush;
} easel;

typedef struct picture {
    double layers[SHEETS][BONES][SHEET];
} picture;

static mwi_vec3 place_of(size_t sheet, size_t vertex) {
    const size_t row = vertex / SIDE;
    return (mwi_vec3){(double)(sheet * (SIDE - 1) + vertex % SIDE), (double)row, 0};
}

/* Each cell's diagonal rises to the right. */
static mw_mesh *make_sheet(const fixture *f, size_t sheet) {
    double positions[3 * SHEET];
    uint32_t corners[6 * SHEET];
    size_t count = 0;
    for (uint32_t i = 0; i < SHEET; i++) {
        mwi_vec3_store(positions + (size_t)3 * i, place_of(sheet, i));
        if (i % SIDE < SIDE - 1 && i / SIDE < SIDE - 1) {
            const uint32_t cell[6] = {i, i + 1, i + SIDE + 1, i, i + SIDE + 1, i + SIDE};
            memcpy(corners + count, cell, sizeof cell);
            count += 6;
        }
    }
    return triangles(f, mw_view_make(positions, MW_F64, 3, SHEET),
                     mw_view_make(corners, MW_U32, 1, count));
}

static void renew_brush(const fixture *f, easel *e, const mw_brush_opts *opts) {
    mw_brush_free(e->brush);
    e->brush = mw_brush_create(f->ctx, e->meshes, e->weights, SHEETS, opts, NULL);
    assert_non_null(e->brush);
    assert_ok(mw_brush_set_parents(e->brush, parents, BONES, NULL));
}

static easel set_up(const fixture *f, const mw_brush_opts *opts) {
    easel e = {0};
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        e.meshes[sheet] = make_sheet(f, sheet);
        e.weights[sheet] = mw_weights_create(f->ctx, SHEET, NULL);
    }
    renew_brush(f, &e, opts);
    return e;
}

static void put_away(const easel *e) {
    mw_brush_free(e->brush);
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        mw_weights_free(e->weights[sheet]);
        mw_mesh_release(e->meshes[sheet]);
    }
}

/* Gives a bone one weight all over each sheet. */
static void fill(const easel *e, mw_index bone, double left, double right) {
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        double values[SHEET];
        for (size_t i = 0; i < SHEET; i++) {
            values[i] = sheet == 0 ? left : right;
        }
        assert_ok(mw_weights_set_layer(e->weights[sheet], bone, NULL, values, SHEET, NULL));
    }
}

static picture look(const easel *e) {
    picture seen;
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        for (mw_index bone = 0; bone < BONES; bone++) {
            mw_weights_read_dense(e->weights[sheet], bone, seen.layers[sheet][bone]);
        }
    }
    return seen;
}

static void assert_looks(const easel *e, const picture *expected) {
    const picture seen = look(e);
    assert_memory_equal(&seen, expected, sizeof seen);
}

/* On the seam, both vertices must have it. */
static void assert_weight(const easel *e, mw_index bone, size_t x, size_t y, double expected) {
    const picture seen = look(e);
    if (x < SIDE) {
        assert_near(seen.layers[0][bone][y * SIDE + x], expected, 1e-15);
    }
    if (x >= SIDE - 1) {
        assert_near(seen.layers[1][bone][y * SIDE + x - (SIDE - 1)], expected, 1e-15);
    }
}

static void dab(const easel *e, mw_dab given) {
    assert_ok(mw_brush_dab(e->brush, &given, NULL));
}

static mw_dab random_dab(void) {
    mw_dab made = {.center = {0, 0, 0.1}, .radius = random_between(0.9, 4)};
    made.center[0] = random_between(0, 8);
    made.center[1] = random_between(0, 4);
    made.strength = fmin(random_between(0.1, 1.3), 1);
    made.value = random_between(0, 1);
    made.bone = random_below(BONES);
    made.mode = (mw_dab_mode)random_below(4);
    return made;
}

/* The brush must list just the vertices that differ from `before`. Returns how many do. */
static size_t check_changes(const easel *e, const picture *before) {
    const picture after = look(e);
    size_t total = 0;
    for (size_t sheet = 0; sheet < SHEETS; sheet++) {
        size_t count = 0;
        const mw_index *changed = mw_brush_changed(e->brush, sheet, &count);
        int listed[SHEET] = {0};
        for (size_t i = 0; i < count; i++) {
            listed[changed[i]]++;
        }
        for (size_t i = 0; i < SHEET; i++) {
            bool differs = false;
            for (size_t bone = 0; bone < BONES; bone++) {
                differs |= after.layers[sheet][bone][i] != before->layers[sheet][bone][i];
            }
            assert_int_equal(listed[i], differs);
        }
        total += count;
    }
    return total;
}

static void each_mode_follows_its_formula(void **state) {
    /* 0.8 × (1 - d² ÷ 4)² at distances of 0, 1 and 2. */
    const double falloffs[] = {0.8, 0.45, 0};
    for (mw_dab_mode mode = MW_DAB_ADD; mode <= MW_DAB_SET; mode++) {
        const easel e = set_up(*state, NULL);
        fill(&e, HAND, 0.4, 0.4);
        fill(&e, ROOT, 0.45, 0.45);
        fill(&e, LEG, 0.15, 0.15);
        dab(&e, (mw_dab){{3, 2, 0}, 2, 0.8, 0.9, HAND, mode});
        for (size_t d = 0; d < 3; d++) {
            const double f = falloffs[d];
            const double by_mode[] = {0.4 + f * 0.6, 0.4 - f * 0.4, 0.4 + f * 0.5};
            assert_weight(&e, HAND, 3 + d, 2, by_mode[mode]);
            assert_weight(&e, ROOT, 3 + d, 2, 0.75 * (1 - by_mode[mode]));
            assert_weight(&e, LEG, 3, 2 - d, 0.25 * (1 - by_mode[mode]));
            assert_weight(&e, ARM, 3 + d, 2, 0);
        }
        put_away(&e);
    }
}

static void the_parent_takes_what_no_other_bone_can(void **state) {
    const fixture *f = *state;
    const easel e = set_up(f, NULL);
    const mw_bone bones[] = {{"a", 2, {0}, {0, 1, 0}, 0},
                             {"b", MW_NONE, {0}, {0, 1, 0}, 0},
                             {"c", 1, {0}, {0, 1, 0}, 0}};
    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, bones, 3, NULL);
    assert_ok(mw_brush_set_skeleton(e.brush, skeleton, NULL));
    mw_skeleton_free(skeleton);
    fill(&e, 0, 1, 0);
    dab(&e, (mw_dab){{1, 1, 0}, 1, 0.25, 0, 0, MW_DAB_SUBTRACT});
    assert_weight(&e, 0, 1, 1, 0.75);
    assert_weight(&e, 2, 1, 1, 0.25);
    dab(&e, (mw_dab){{7, 1, 0}, 1, 0.25, 0, 0, MW_DAB_ADD}); /* where there was no weight */
    assert_weight(&e, 0, 7, 1, 0.25);
    assert_weight(&e, 2, 7, 1, 0.75);
    put_away(&e);
}

static void a_lone_root_keeps_its_weight(void **state) {
    const easel e = set_up(*state, NULL);
    fill(&e, ROOT, 1, 1);
    const picture before = look(&e);
    dab(&e, (mw_dab){{4, 2, 0}, 3, 1, 0, ROOT, MW_DAB_SUBTRACT});
    dab(&e, (mw_dab){{4, 2, 0}, 3, 1, 0.5, ROOT, MW_DAB_SET});
    assert_looks(&e, &before);
    assert_int_equal(mw_brush_undo_count(e.brush), 0);
    put_away(&e);
}

static void smoothing_crosses_seams_and_reads_the_old_weights(void **state) {
    const easel e = set_up(*state, NULL);
    fill(&e, ARM, 1, 0);
    fill(&e, LEG, 0, 1);
    /* The seam's points count as 1/2. The radius is so large that the falloff is the strength. */
    dab(&e, (mw_dab){{0}, 1e200, 0.5, 0, ARM, MW_DAB_SMOOTH});
    assert_weight(&e, ARM, 2, 2, 1);
    assert_weight(&e, ARM, 3, 2, (1 + 5.0 / 6) / 2);
    assert_weight(&e, ARM, 4, 2, 0.5);
    assert_weight(&e, ARM, 5, 2, (0 + 1.0 / 6) / 2);
    assert_weight(&e, LEG, 5, 2, 11.0 / 12);

    /* On the border the neighbours are 1, 1/2, 0 and 0, however many triangles have each. */
    assert_weight(&e, ARM, 4, 0, (0.5 + 1.5 / 4) / 2);
    put_away(&e);
}

static void a_seam_holds_through_rounding_noise(void **state) {
    const fixture *f = *state;
    easel e = set_up(f, NULL);
    for (int round = 0; round < 20; round++) {
        const double height = random_between(0, 1);
        for (size_t sheet = 0; sheet < SHEETS; sheet++) {
            double *positions = mw_mesh_edit(e.meshes[sheet], MW_POSITION, 0, NULL);
            for (size_t i = 0; i < SHEET; i++) {
                positions[3 * i + 2] = height + random_between(0, 3e-6);
            }
            mw_mesh_invalidate(e.meshes[sheet]);
        }
        renew_brush(f, &e, NULL);
        fill(&e, ARM, 0.5, 0);
        fill(&e, LEG, 0.5, 1);
        dab(&e, (mw_dab){{0}, 1e200, 0.5, 0, ARM, MW_DAB_SUBTRACT});
        assert_weight(&e, ARM, 4, 2, 0.125);
    }
    put_away(&e);
}

static void parts_of_one_vertex_buffer_are_painted_alike(void **state) {
    const fixture *f = *state;
    easel e = set_up(f, NULL);
    mwi_mesh_replace(&e.meshes[1], make_part(e.meshes[0], MW_TRIANGLES, INDICES(0, 1, 6)));
    renew_brush(f, &e, NULL);
    dab(&e, (mw_dab){{1, 0, 0}, 2, 0.5, 0, ARM, MW_DAB_ADD});
    const picture seen = look(&e);
    assert_near(seen.layers[1][ARM][1], 0.5, 0);
    assert_memory_equal(seen.layers[0], seen.layers[1], sizeof seen.layers[0]);
    put_away(&e);
}

static void new_positions_keep_the_points_and_the_history(void **state) {
    const easel e = set_up(*state, NULL);
    fill(&e, ROOT, 1, 1);
    const picture before = look(&e);
    dab(&e, (mw_dab){{0, 0, 0}, 1, 1, 0, LEG, MW_DAB_ADD});
    double lifted[3 * SHEET];
    for (size_t i = 0; i < SHEET; i++) {
        mwi_vec3_store(lifted + 3 * i, mwi_add(place_of(1, i), (mwi_vec3){0, 0, 50}));
    }
    assert_ok(mw_brush_set_positions(e.brush, 1, lifted, NULL));
    dab(&e, (mw_dab){{7, 2, 0}, 1, 1, 0, ARM, MW_DAB_ADD});
    assert_weight(&e, ARM, 7, 2, 0);
    dab(&e, (mw_dab){{4, 2, 50}, 2, 1, 0, ARM, MW_DAB_ADD});
    assert_weight(&e, ARM, 4, 2, 1);
    assert_weight(&e, ARM, 5, 2, 0.5625);
    assert_weight(&e, ARM, 3, 2, 0);
    assert_ok(mw_brush_undo(e.brush, NULL));
    assert_looks(&e, &before);
    put_away(&e);
}

static void random_dabs_keep_sums_of_1_and_list_their_changes(void **state) {
    const easel e = set_up(*state, NULL);
    fill(&e, HAND, 1, 1);
    size_t changes = 0;
    for (int round = 0; round < 2000; round++) {
        const picture before = look(&e);
        dab(&e, random_dab());
        changes += check_changes(&e, &before);
        const picture after = look(&e);
        for (size_t i = 0; i < (size_t)SHEETS * SHEET; i++) {
            double sum = 0;
            for (size_t bone = 0; bone < BONES; bone++) {
                sum += fabs(after.layers[i / SHEET][bone][i % SHEET]);
            }
            assert_near(sum, 1, 2e-15);
        }
    }
    assert_true(changes > 2000);
    put_away(&e);
}

/* Clusters of very different sizes, at any radius. */
static void a_dab_finds_what_brute_force_does(void **state) {
    const fixture *f = *state;
    enum {
        COUNT = 3000
    };
    static double positions[3 * COUNT];
    static double painted[COUNT];
    random_fill(positions, MWI_COUNT(positions), -1, 1);
    mw_mesh *mesh = triangles(f, mw_view_make(positions, MW_F64, 3, COUNT), NOTHING);
    mw_weights *weights = mw_weights_create(f->ctx, COUNT, NULL);
    mw_brush *brush = mw_brush_create(f->ctx, &mesh, &weights, 1, NULL, NULL);
    const double scales[] = {1e-200, 1e-5, 1, 1e200};
    for (size_t i = 0; i < MWI_COUNT(positions); i++) {
        positions[i] *= scales[i / 3 % 4];
    }
    assert_ok(mw_brush_set_parents(brush, parents, BONES, NULL));
    assert_ok(mw_brush_set_positions(brush, 0, positions, NULL));
    for (size_t round = 0; round < 100; round++) {
        mw_dab given = {{0}, scales[round % 4] * random_between(0.01, 2), 1, 0, ARM, MW_DAB_ADD};
        memcpy(given.center, positions + 3 * round, sizeof given.center);
        assert_ok(mw_brush_dab(brush, &given, NULL));
        mw_weights_read_dense(weights, ARM, painted);
        for (size_t i = 0; i < COUNT; i++) {
            const mwi_vec3 d = mwi_sub(mwi_vec3_at(positions, i), mwi_vec3_load(given.center));
            const double share = fmin(hypot(hypot(d.x, d.y), d.z) / given.radius, 1);
            assert_near(painted[i], pow(1 - share * share, 2), 1e-14);
        }
        assert_ok(mw_brush_undo(brush, NULL));
    }
    mw_brush_free(brush);
    mw_weights_free(weights);
    mw_mesh_release(mesh);
}

static void paint_stroke(const easel *e) {
    dab(e, (mw_dab){{4, 2, 0}, 2, 0.3, 0, random_below(BONES), MW_DAB_ADD});
    for (int i = 0; i < 5; i++) {
        dab(e, random_dab());
    }
}

static void strokes_are_undone_and_redone_bit_for_bit(void **state) {
    enum {
        STROKES = 12
    };
    const easel e = set_up(*state, NULL);
    fill(&e, ARM, 0.3, 0); /* a torn seam and sums that are not 1 must come back too */
    fill(&e, LEG, 0.1, 0.7);
    picture pictures[STROKES + 1] = {look(&e)};
    for (size_t i = 1; i <= STROKES; i++) {
        mw_brush_end_stroke(e.brush);
        paint_stroke(&e);
        pictures[i] = look(&e);
    }
    for (size_t at = STROKES, round = 0; round < 400; round++) {
        const bool back = round <= STROKES || random_below(2);
        const picture before = look(&e);
        assert_ok(back ? mw_brush_undo(e.brush, NULL) : mw_brush_redo(e.brush, NULL));
        at = back ? at - (at > 0) : at + (at < STROKES);
        assert_looks(&e, &pictures[at]);
        check_changes(&e, &before);
        assert_int_equal(mw_brush_undo_count(e.brush), at);
        assert_int_equal(mw_brush_redo_count(e.brush), STROKES - at);
    }
    put_away(&e);
}

static void only_a_dab_that_changes_something_forgets_the_undone(void **state) {
    const easel e = set_up(*state, NULL);
    paint_stroke(&e);
    assert_ok(mw_brush_undo(e.brush, NULL));
    dab(&e, (mw_dab){{4, 2, 9}, 1, 1, 0, ARM, MW_DAB_ADD});
    dab(&e, (mw_dab){{4, 2, 0}, 0, 1, 0, ARM, MW_DAB_ADD});
    dab(&e, (mw_dab){{4, 2, 0}, 1, 0, 0, ARM, MW_DAB_ADD});
    assert_int_equal(mw_brush_redo_count(e.brush), 1);
    paint_stroke(&e);
    assert_int_equal(mw_brush_redo_count(e.brush), 0);
    assert_int_equal(mw_brush_undo_count(e.brush), 1);
    put_away(&e);
}

static void the_history_keeps_the_newest_strokes_that_fit(void **state) {
    enum {
        STROKES = 40
    };
    for (size_t bytes = 0; bytes <= 60000; bytes += 60000) {
        mw_brush_opts opts;
        mw_brush_opts_init(&opts, sizeof opts);
        opts.history_bytes = bytes;
        const easel e = set_up(*state, &opts);
        picture pictures[STROKES];
        for (size_t i = 0; i < STROKES; i++) {
            pictures[i] = look(&e);
            paint_stroke(&e);
            mw_brush_end_stroke(e.brush);
        }
        const size_t kept = mw_brush_undo_count(e.brush);
        assert_in_range(kept, bytes == 0 ? 1 : 2, bytes == 0 ? 1 : STROKES - 1);
        for (size_t i = 1; i <= kept; i++) {
            assert_ok(mw_brush_undo(e.brush, NULL));
            assert_looks(&e, &pictures[STROKES - i]);
        }
        put_away(&e);
    }
}

static void bad_values_are_refused(void **state) {
    fixture *f = *state;
    const easel e = set_up(f, NULL);
    const picture before = look(&e);
    const struct {
        mw_dab dab;
        const char *cause;
    } cases[] = {
        {{{0, NAN, 0}, 1, 1, 0, ARM, MW_DAB_ADD}, "centre"},
        {{{0}, -1, 1, 0, ARM, MW_DAB_ADD}, "radius is -1"},
        {{{0}, NAN, 1, 0, ARM, MW_DAB_ADD}, "radius"},
        {{{0}, 1, NAN, 0, ARM, MW_DAB_ADD}, "strength"},
        {{{0}, 1, 1, 1.5, ARM, MW_DAB_SET}, "value is 1.5"},
        {{{0}, 1, 1, 0, BONES, MW_DAB_ADD}, "no bone 6"},
        {{{0}, 1, 1, 0, ARM, (mw_dab_mode)4}, "not a mode"},
    };
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        assert_int_equal(mw_brush_dab(e.brush, &cases[i].dab, &f->error), MW_ERROR_ARGUMENT);
        assert_contains(f->error.message, cases[i].cause);
    }
    assert_looks(&e, &before);

    const double positions[3 * SHEET] = {[7] = INFINITY};
    assert_int_equal(mw_brush_set_positions(e.brush, 0, positions, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "vertex 2");
    assert_int_equal(mw_brush_set_positions(e.brush, 2, positions, &f->error), MW_ERROR_ARGUMENT);
    assert_contains(f->error.message, "no mesh 2");
    for (mw_index parent = 0; parent < 2; parent++) {
        assert_int_equal(mw_brush_set_parents(e.brush, &parent, 1, NULL), MW_ERROR_ARGUMENT);
    }
    mw_weights *twins[] = {e.weights[0], e.weights[0]};
    assert_null(mw_brush_create(f->ctx, e.meshes, twins, 2, NULL, &f->error));
    assert_contains(f->error.message, "of their own");
    mw_mesh *fold = make_fold(f);
    assert_null(mw_brush_create(f->ctx, &fold, twins, 1, NULL, &f->error));
    assert_contains(f->error.message, "for 25 vertices");
    mw_mesh_release(fold);
    put_away(&e);
}

enum {
    STEP_COUNT = 9
};

static mw_status take_step(const fixture *f, easel *e, int step) {
    static const double flattened[3 * SHEET] = {0};
    const mw_dab given = {{step, 2, 0}, step, 0.5, 0, ARM, step == 3 ? MW_DAB_SMOOTH : MW_DAB_ADD};
    mw_error error;
    switch (step) {
    case 0:
        mw_brush_free(e->brush);
        e->brush = mw_brush_create(f->ctx, e->meshes, e->weights, SHEETS, NULL, &error);
        return error.status;
    case 1:
        return mw_brush_set_parents(e->brush, parents, BONES, NULL);
    case 4:
    case 6:
        return mw_brush_undo(e->brush, NULL);
    case 5:
        return mw_brush_redo(e->brush, NULL);
    case 7:
        return mw_brush_set_positions(e->brush, 0, flattened, NULL);
    default:
        return mw_brush_dab(e->brush, &given, NULL);
    }
}

static size_t history_of(const easel *e) {
    return e->brush ? 100 * mw_brush_undo_count(e->brush) + mw_brush_redo_count(e->brush) : 0;
}

/* A step that fails is taken again. Returns whether one did. */
static bool take_steps(fixture *f, long failing_request, picture *outcome) {
    easel e = set_up(f, NULL);
    fill(&e, LEG, 1, 1);
    f->heap.requests_left = failing_request;
    int failures = 0;
    for (int step = 0; step < STEP_COUNT; step++) {
        const picture before = look(&e);
        const size_t history = history_of(&e);
        const mw_status status = take_step(f, &e, step);
        if (status != MW_OK) {
            failures++;
            assert_int_equal(status, MW_ERROR_MEMORY);
            assert_looks(&e, &before);
            assert_int_equal(history_of(&e), history);
            assert_ok(take_step(f, &e, step));
        }
    }
    assert_int_equal(failures, failing_request > 0 && f->heap.requests_left <= 0);
    f->heap.requests_left = 0;
    *outcome = look(&e);
    put_away(&e);
    return failures > 0;
}

static void a_failed_allocation_changes_nothing(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long blocks = f->heap.live_blocks;
    picture expected;
    take_steps(f, 0, &expected);
    bool failed = true;
    for (long request = 1; failed; request++) {
        picture outcome;
        failed = take_steps(f, request, &outcome);
        assert_memory_equal(&outcome, &expected, sizeof outcome);
        assert_int_equal(f->heap.live_blocks, blocks);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_mode_follows_its_formula),
        TEST(the_parent_takes_what_no_other_bone_can),
        TEST(a_lone_root_keeps_its_weight),
        TEST(smoothing_crosses_seams_and_reads_the_old_weights),
        TEST(a_seam_holds_through_rounding_noise),
        TEST(parts_of_one_vertex_buffer_are_painted_alike),
        TEST(new_positions_keep_the_points_and_the_history),
        TEST(random_dabs_keep_sums_of_1_and_list_their_changes),
        TEST(a_dab_finds_what_brute_force_does),
        TEST(strokes_are_undone_and_redone_bit_for_bit),
        TEST(only_a_dab_that_changes_something_forgets_the_undone),
        TEST(the_history_keeps_the_newest_strokes_that_fit),
        TEST(bad_values_are_refused),
        TEST(a_failed_allocation_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
