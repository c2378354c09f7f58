/* Automatic weights, on tubes that stand along Y. */
#include "rig/automatic.h"
#include "rig/automatic/roles.h"
#include "support.h"

enum {
    MOST_VERTICES = 20000,
    SIDES = 16
};

static mwi_vec3 points[MOST_VERTICES];
static uint32_t corners[6 * MOST_VERTICES];

/* What has been built, and the outcome of weighting it. */
typedef struct figure {
    mwi_surface surface;
    mw_weight_opts opts;
    mwi_weight_table table;
    mw_weight_result result;
} figure;

static figure begin_figure(void) {
    figure made = {.surface = {.positions = &points[0].x, .corners = corners}};
    mw_weight_opts_init(&made.opts, sizeof made.opts);
    return made;
}

static uint32_t add_point(figure *shape, mwi_vec3 p) {
    points[shape->surface.vertex_count] = p;
    return (uint32_t)shape->surface.vertex_count++;
}

static void add_triangle(figure *shape, uint32_t a, uint32_t b, uint32_t c) {
    memcpy(corners + 3 * shape->surface.triangle_count++, (uint32_t[]){a, b, c}, 3 * sizeof a);
}

/* It is closed at both ends, and has a seam: each ring ends with its first point again. */
static void add_tube(figure *shape, mwi_vec3 base, double height, double radius, uint32_t rings) {
    const uint32_t first = (uint32_t)shape->surface.vertex_count;
    for (uint32_t ring = 0; ring <= rings; ring++) {
        for (uint32_t side = 0; side <= SIDES; side++) {
            const double angle = 2 * MWI_PI * side / SIDES;
            const uint32_t at = add_point(
                shape, mwi_add(base, (mwi_vec3){radius * sin(angle), height * ring / rings,
                                                radius * cos(angle)}));
            if (ring < rings && side < SIDES) {
                add_triangle(shape, at, at + 1, at + SIDES + 1);
                add_triangle(shape, at + 1, at + SIDES + 2, at + SIDES + 1);
            }
        }
    }
    const uint32_t bottom = add_point(shape, base);
    const uint32_t top = add_point(shape, mwi_add(base, (mwi_vec3){0, height, 0}));
    for (uint32_t side = 0; side < SIDES; side++) {
        add_triangle(shape, bottom, first + side + 1, first + side);
        add_triangle(shape, top, bottom - SIDES - 1 + side, bottom - SIDES + side);
    }
}

static const mw_bone two_bones[] = {{"lower", MW_NONE, {0, 0.1, 0}, {0, 2, 0}, 0},
                                    {"upper", 0, {0, 2, 0}, {0, 3.9, 0}, 0}};

static figure make_bar(void) {
    figure bar = begin_figure();
    add_tube(&bar, (mwi_vec3){0, 0, 0}, 4, 0.2, 200);
    return bar;
}

static void check_sums(const mwi_weight_table *table) {
    for (size_t vertex = 0; vertex < table->vertex_count; vertex++) {
        double sum = 0;
        for (size_t k = 0; k < table->slots; k++) {
            const double weight = table->entries[vertex * table->slots + k].weight;
            assert_true(weight == 0 || weight >= 0.01);
            sum += weight;
        }
        assert_near(sum, 1, 1e-14);
    }
}

static void weigh(fixture *f, figure *shape, const mw_bone *bones, size_t count,
                  const mwi_skinned_surface *donor) {
    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, bones, count, &f->error);
    assert_non_null(skeleton);
    mwi_free(f->ctx, shape->table.entries);
    shape->result = (mw_weight_result){0};
    if (donor != NULL) {
        mwi_transfer_weights(&f->job, &shape->surface, skeleton, *donor, &shape->opts,
                             &shape->table, &shape->result);
    } else {
        mwi_compute_weights(&f->job, &shape->surface, skeleton, &shape->opts, &shape->table,
                            &shape->result);
    }
    assert_true(mwi_job_flush(&f->job));
    assert_int_equal(shape->table.vertex_count, shape->surface.vertex_count);
    check_sums(&shape->table);
    mw_skeleton_free(skeleton);
}

static double weight_of(const figure *shape, size_t vertex, uint32_t bone) {
    double weight = 0;
    for (size_t k = 0; k < shape->table.slots; k++) {
        const mwi_influence entry = shape->table.entries[vertex * shape->table.slots + k];
        weight += entry.joint == bone ? entry.weight : 0;
    }
    return weight;
}

/* On a long tube, -w'' + (w - p) ÷ λ² = 0 with a step in p, where λ is the radius. */
static double heat_on_a_tube(double from_joint, double decay) {
    const double tail = exp(-fabs(from_joint) / decay) / 2;
    return from_joint > 0 ? 1 - tail : tail;
}

static void heat_on_a_tube_decays_over_one_radius(void **state) {
    fixture *f = *state;
    figure bar = make_bar();
    bar.opts.method = MW_WEIGHTS_HEAT;
    for (int sharpness = 1; sharpness <= 4; sharpness += 3) {
        bar.opts.sharpness = sharpness;
        weigh(f, &bar, two_bones, 2, NULL);
        for (size_t i = 0; i < bar.surface.vertex_count; i++) {
            assert_near(weight_of(&bar, i, 1),
                        heat_on_a_tube(points[i].y - 2, 0.2 / sqrt(sharpness)), 0.012);
        }
    }
    assert_int_equal(bar.result.points, 201 * SIDES + 2);
    assert_string_equal(f->warnings, "");
    mwi_free(f->ctx, bar.table.entries);
}

/* The weaker weight w becomes 2 w - 0.05 under 0.05, and the two are rescaled. */
static void the_default_decays_over_half_a_radius_and_fades_out(void **state) {
    fixture *f = *state;
    figure bar = make_bar();
    weigh(f, &bar, two_bones, 2, NULL);
    for (size_t i = 0; i < bar.surface.vertex_count; i++) {
        const double weaker = heat_on_a_tube(-fabs(points[i].y - 2), 0.1);
        const double faded = fmax(0, fmin(weaker, 2 * weaker - 0.05));
        assert_near(weight_of(&bar, i, points[i].y < 2), faded / (1 - weaker + faded), 0.012);
    }
    mwi_free(f->ctx, bar.table.entries);
}

static void a_bone_that_runs_along_the_skin_gets_weight(void **state) {
    fixture *f = *state;
    figure wing = begin_figure();
    add_tube(&wing, (mwi_vec3){0, 0, 0}, 4, 0.05, 40);
    const mw_bone bones[] = {two_bones[0], {"outer", 0, {0.15, 2, 0}, {0.15, 3.9, 0}, 0}};
    weigh(f, &wing, bones, 2, NULL);
    assert_near(weight_of(&wing, (size_t)35 * (SIDES + 1), 1), 1, 0);
    assert_int_equal(wing.result.outside_bones, 0);
    mwi_free(f->ctx, wing.table.entries);
}

static void names_and_parents_give_joints_their_roles(void **state) {
    fixture *f = *state;
    const struct {
        const char *name;
        mw_index parent;
        mwi_joint_role role;
    } joints[] = {
        {"MASTER", MW_NONE, MWI_JOINT_ROOT},  {"Control:spine", 0, MWI_JOINT_DEFORMS},
        {"handslot.l", 1, MWI_JOINT_CONTROL}, {"kneeIK", 1, MWI_JOINT_CONTROL},
        {"IKFoot", 1, MWI_JOINT_CONTROL},     {"spike", 1, MWI_JOINT_DEFORMS},
        {"tadpole", 1, MWI_JOINT_DEFORMS},    {"tendon", 1, MWI_JOINT_DEFORMS},
        {"HeadTop_End", 1, MWI_JOINT_TIP},    {"Bip01 L Toe0Nub", 1, MWI_JOINT_TIP},
        {"tail_root", 1, MWI_JOINT_DEFORMS},  {"tail_end", 10, MWI_JOINT_DEFORMS},
        {"tuft", 11, MWI_JOINT_DEFORMS},      {"arm_fk", 1, MWI_JOINT_DEFORMS},
        {"hand", 13, MWI_JOINT_DEFORMS},
    };
    mw_bone bones[MWI_COUNT(joints)];
    for (size_t i = 0; i < MWI_COUNT(joints); i++) {
        bones[i] = (mw_bone){.name = joints[i].name, .parent = joints[i].parent};
    }
    mwi_joint_role *roles = mwi_find_joint_roles(&f->job, bones, MWI_COUNT(bones));
    for (size_t i = 0; i < MWI_COUNT(joints); i++) {
        assert_int_equal(roles[i], joints[i].role);
    }
    mwi_free(f->ctx, roles);
    roles = mwi_find_joint_roles(&f->job, &(mw_bone){.name = "ctrl_body", .parent = MW_NONE}, 1);
    assert_int_equal(roles[0], MWI_JOINT_DEFORMS);
    mwi_free(f->ctx, roles);
}

/* The hand reaches past its socket, to nine tenths of the way to the skin. */
static void sockets_and_tips_take_no_skin_from_their_parents(void **state) {
    fixture *f = *state;
    figure bar = make_bar();
    const char *const names[] = {"hand_socket", "hand_end"};
    const mwi_matrix frames[] = {mwi_matrix_identity(), mwi_matrix_identity(),
                                 mwi_matrix_identity()};
    for (size_t tip = 0; tip < 2; tip++) {
        mw_bone bones[] = {{"arm", MW_NONE, {0, 0.5, 0}, {0}, 0},
                           {"hand", 0, {0, 2, 0}, {0}, 0},
                           {names[tip], 1, {tip ? 0 : 0.1, tip ? 3.7 : 2.3, 0}, {0}, 0}};
        assert_true(mwi_infer_tails(&f->job, &bar.surface, frames, bones, 3));
        assert_xyz(bones[1].tail, 0, tip ? 3.7 : 3.8, 0, 1e-3);
        weigh(f, &bar, bones, 3, NULL);
        for (size_t i = 0; i < bar.surface.vertex_count; i++) {
            assert_near(weight_of(&bar, i, 2), 0, 0);
        }
    }
    mwi_free(f->ctx, bar.table.entries);
}

/* Each point has two edges along the tube, and two diagonals that add h² ÷ (h² + s²) as much. */
static void inverse_square_edges_conduct_by_their_lengths(void **state) {
    fixture *f = *state;
    figure bar = make_bar();
    bar.opts.method = MW_WEIGHTS_HEAT;
    bar.opts.edge_weights = MW_EDGES_INVERSE_SQUARE;
    weigh(f, &bar, two_bones, 2, NULL);
    const double side = 2 * 0.2 * sin(MWI_PI / SIDES);
    const double decay = 0.2 * sqrt(1 + 0.02 * 0.02 / (0.02 * 0.02 + side * side));
    for (size_t i = 0; i < bar.surface.vertex_count; i++) {
        assert_near(weight_of(&bar, i, 1), heat_on_a_tube(points[i].y - 2, decay), 0.011);
    }
    mwi_free(f->ctx, bar.table.entries);
}

static void the_envelope_goes_by_the_fourth_power(void **state) {
    fixture *f = *state;
    figure bar = make_bar();
    bar.opts.method = MW_WEIGHTS_ENVELOPE;
    weigh(f, &bar, two_bones, 2, NULL);
    for (size_t i = (size_t)100 * (SIDES + 1); i < (size_t)180 * (SIDES + 1); i++) {
        const double ratio = 0.2 / hypot(0.2, points[i].y - 2);
        const double lower = ratio >= 0.5 ? pow(ratio, 4) : 0;
        assert_near(weight_of(&bar, i, 0), lower / (1 + lower), 1e-12);
    }
    mwi_free(f->ctx, bar.table.entries);
}

static void size_and_place_make_no_difference(void **state) {
    fixture *f = *state;
    for (int trial = 0; trial < 6; trial++) {
        figure bar = make_bar();
        figure other = make_bar();
        bar.opts.method = other.opts.method = trial < 4 ? MW_WEIGHTS_HEAT : MW_WEIGHTS_ENVELOPE;
        bar.opts.edge_weights = other.opts.edge_weights = (mw_edge_weights)(trial / 2 % 2);
        weigh(f, &bar, two_bones, 2, NULL);
        const double scale = trial % 2 == 0 ? 1e-3 : 1e3;
        const mwi_vec3 shift = {100 * scale, 0, 0};
        mw_bone bones[] = {two_bones[0], two_bones[1]};
        for (size_t i = 0; i < 2; i++) {
            mwi_vec3_store(bones[i].head,
                           mwi_add(shift, mwi_scale(mwi_vec3_load(bones[i].head), scale)));
            mwi_vec3_store(bones[i].tail,
                           mwi_add(shift, mwi_scale(mwi_vec3_load(bones[i].tail), scale)));
        }
        for (size_t i = 0; i < other.surface.vertex_count; i++) {
            points[i] = mwi_add(shift, mwi_scale(points[i], scale));
        }
        weigh(f, &other, bones, 2, NULL);
        for (size_t i = 0; i < bar.surface.vertex_count; i++) {
            assert_near(weight_of(&other, i, 0), weight_of(&bar, i, 0), 1e-8);
        }
        mwi_free(f->ctx, bar.table.entries);
        mwi_free(f->ctx, other.table.entries);
    }
}

/* The thin leg's bone is nearer to the inner side of the thick leg than its own is. */
static void a_vertex_takes_no_heat_from_a_bone_that_it_cannot_see(void **state) {
    fixture *f = *state;
    const mw_bone bones[] = {{"thick", MW_NONE, {0, 0.1, 0}, {0, 3.9, 0}, 0},
                             {"thin", MW_NONE, {1.2, 0.1, 0}, {1.2, 3.9, 0}, 0}};
    for (int inside_out = 0; inside_out < 2; inside_out++) {
        figure legs = begin_figure();
        add_tube(&legs, (mwi_vec3){0, 0, 0}, 4, 1, 20);
        const size_t thick_count = legs.surface.vertex_count;
        add_tube(&legs, (mwi_vec3){1.2, 0, 0}, 4, 0.1, 20);
        for (size_t i = 0; inside_out && i < legs.surface.vertex_count; i++) {
            points[i].z = -points[i].z;
        }
        weigh(f, &legs, bones, 2, NULL);
        for (size_t i = 0; i < legs.surface.vertex_count; i++) {
            assert_near(weight_of(&legs, i, i < thick_count ? 0 : 1), 1, 0);
        }
        mwi_free(f->ctx, legs.table.entries);
    }
}

static void loose_parts_take_the_weights_of_the_surface_nearest_to_them(void **state) {
    fixture *f = *state;
    figure bar = make_bar();
    const size_t first_loose = bar.surface.vertex_count;
    add_tube(&bar, (mwi_vec3){0.3, 2.19, 0}, 0.02, 0.01, 2);
    add_point(&bar, (mwi_vec3){0, 2.2, 5});
    const uint32_t flat = add_point(&bar, (mwi_vec3){-1, 2.2, 0});
    add_triangle(&bar, flat, add_point(&bar, (mwi_vec3){-2, 2.2, 0}), flat + 2);
    add_point(&bar, (mwi_vec3){-3, 2.2, 0});
    for (int sharp = 0; sharp < 2; sharp++) {
        bar.opts.method = sharp ? MW_WEIGHTS_SHARP_HEAT : MW_WEIGHTS_HEAT;
        weigh(f, &bar, two_bones, 2, NULL);
        for (size_t i = first_loose; i < bar.surface.vertex_count; i++) {
            assert_near(weight_of(&bar, i, 1), heat_on_a_tube(0.2, sharp ? 0.1 : 0.2), 0.012);
        }
    }
    assert_int_equal(bar.result.borrowing_parts, 3);
    assert_contains(f->warnings, "3 of 4 parts saw no bone");
    mwi_free(f->ctx, bar.table.entries);
}

static void bones_that_carry_steer_mark_or_are_skipped_get_no_weight(void **state) {
    fixture *f = *state;
    const mw_bone bones[] = {
        {"hip", 3, {0, 0.5, 0}, {0, 1.5, 0}, 0},    {"elbow", 0, {0, 1.5, 0}, {0, 3, 0}, 0},
        {"wrist", 1, {0, 3, 0}, {0, 3.99, 0}, 0},   {"root", MW_NONE, {0, -1, 0}, {0, 0.5, 0}, 0},
        {"target", 3, {0, 3, 0}, {0.15, 3, 0}, 0},  {"pole", 1, {2, 1, 0}, {2, 2, 0}, 0},
        {"tip", 2, {0, 3.99, 0}, {0, 3.991, 0}, 0}, {"socket.L", 1, {0.1, 2, 0}, {0.1, 2.5, 0}, 0},
    };
    figure bar = make_bar();
    bar.opts.skip_bones = (const char *const[]){"*.[LR]"};
    bar.opts.skip_bone_count = 1;
    weigh(f, &bar, bones, MWI_COUNT(bones), NULL);
    for (size_t i = 0; i < bar.surface.vertex_count; i++) {
        assert_near(weight_of(&bar, i, 0) + weight_of(&bar, i, 1) + weight_of(&bar, i, 2), 1,
                    1e-14);
    }
    assert_contains(f->warnings, "\"root\", \"target\", \"pole\", \"tip\"");
    assert_int_equal(bar.result.outside_bones, 4);
    assert_int_equal(bar.result.skipped_bones, 1);
    mwi_free(f->ctx, bar.table.entries);
}

static void there_is_always_an_answer(void **state) {
    fixture *f = *state;
    for (uint32_t trial = 0; trial < 120; trial++) {
        figure soup = begin_figure();
        const size_t count = 1 + random_below(60);
        for (size_t i = 0; i < count; i++) {
            add_point(&soup, (mwi_vec3){random_below(3), random_below(1 + trial % 4) * 1e-7,
                                        random_between(0, trial % 3)});
        }
        for (size_t i = random_below(4 * count); i > 0; i--) {
            add_triangle(&soup, random_below(count), random_below(count), random_below(count));
        }
        mw_bone bones[] = {two_bones[0], two_bones[1], {"far", 1, {0, 0, 0}, {1, 0, 0}, 0}};
        random_fill(bones[trial % 3].head, 3, -pow(10, trial % 7), 1);
        soup.opts.edge_weights = (mw_edge_weights)(trial % 2);
        soup.opts.max_influences = 1 + trial % 5;
        weigh(f, &soup, bones, 3, NULL);
        assert_true(soup.table.slots <= soup.opts.max_influences);
        mwi_free(f->ctx, soup.table.entries);
        f->warnings[0] = '\0';
    }
}

/* The donor's weight rises in a straight line, which is also what smoothing gives on a tube. */
static void transfer_copies_where_surfaces_match_and_smooths_between(void **state) {
    fixture *f = *state;
    figure all = make_bar();
    const mwi_surface body = all.surface;
    static mwi_influence lent[2 * MOST_VERTICES];
    for (size_t i = 0; i < body.vertex_count; i++) {
        lent[2 * i] = (mwi_influence){0, 1 - points[i].y / 4};
        lent[2 * i + 1] = (mwi_influence){1, points[i].y / 4};
    }
    add_tube(&all, (mwi_vec3){0, 0.5, 0}, 3, 0.25, 30);
    for (size_t i = body.vertex_count; i < all.surface.vertex_count; i++) {
        points[i].x += points[i].y > 1 && points[i].y < 3 ? 0.6 * (1 - fabs(points[i].y - 2)) : 0;
    }
    const mwi_weight_table weights = {lent, 2, body.vertex_count};
    weigh(f, &all, two_bones, 2, &(mwi_skinned_surface){&body, &weights});
    for (size_t i = 0; i + 2 < all.surface.vertex_count; i++) {
        const bool worn_close = i < body.vertex_count || fabs(fabs(points[i].y - 2) - 1.3) < 0.15;
        assert_near(weight_of(&all, i, 1), points[i].y / 4, worn_close ? 0.01 : 0.05);
    }
    assert_true(all.result.matched_points < all.result.points - 50);
    mwi_free(f->ctx, all.table.entries);
}

static void a_tail_is_at_the_child_or_just_short_of_the_skin(void **state) {
    fixture *f = *state;
    const figure bar = make_bar();
    for (int turned = 0; turned < 2; turned++) {
        mw_bone bones[] = {{"a", MW_NONE, {0, 0.5, 0}, {0}, 0},
                           {"b", 0, {0, 1, 0}, {0}, 0},
                           {"c", 1, {0, 3, 0}, {0}, 0}};
        const mw_transform turn = {{0}, {0.3 * turned, 0, 0.2 * turned, 1}, {1, 1, 1}};
        const mwi_matrix frames[] = {mwi_matrix_compose(&turn), mwi_matrix_compose(&turn),
                                     mwi_matrix_compose(&turn)};
        assert_true(mwi_infer_tails(&f->job, &bar.surface, frames, bones, 3));
        assert_xyz(bones[0].tail, 0, 1, 0, 1e-12);
        assert_xyz(bones[1].tail, 0, 3, 0, 1e-12);
        assert_xyz(bones[2].tail, 0, 3.9, 0, 1e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(heat_on_a_tube_decays_over_one_radius),
        TEST(the_default_decays_over_half_a_radius_and_fades_out),
        TEST(a_bone_that_runs_along_the_skin_gets_weight),
        TEST(names_and_parents_give_joints_their_roles),
        TEST(sockets_and_tips_take_no_skin_from_their_parents),
        TEST(inverse_square_edges_conduct_by_their_lengths),
        TEST(the_envelope_goes_by_the_fourth_power),
        TEST(size_and_place_make_no_difference),
        TEST(a_vertex_takes_no_heat_from_a_bone_that_it_cannot_see),
        TEST(loose_parts_take_the_weights_of_the_surface_nearest_to_them),
        TEST(bones_that_carry_steer_mark_or_are_skipped_get_no_weight),
        TEST(there_is_always_an_answer),
        TEST(transfer_copies_where_surfaces_match_and_smooths_between),
        TEST(a_tail_is_at_the_child_or_just_short_of_the_skin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
