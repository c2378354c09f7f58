/* The blocked, threaded deformation against the formula itself, worked in long double. */
#include "support.h"

#include "mesh/deform.h"

enum {
    VERTICES = 10007,
    JOINTS = 9,
    SETS = 2
};

static const double morph_weight = 0.3;

typedef struct figure {
    double positions[3 * VERTICES];
    double shifts[3 * VERTICES];
    uint8_t joints[SETS][4 * VERTICES];
    double weights[SETS][4 * VERTICES];
    mwi_matrix matrices[JOINTS];
} figure;

static void fill_figure(figure *body, double distance) {
    random_fill(body->positions, MWI_COUNT(body->positions), -1, 1);
    random_fill(body->shifts, MWI_COUNT(body->shifts), -1, 1);
    for (size_t set = 0; set < SETS; set++) {
        for (size_t i = 0; i < MWI_COUNT(body->joints[set]); i++) {
            body->joints[set][i] = (uint8_t)random_below(JOINTS);
            body->weights[set][i] = random_between(0, 1);
        }
    }
    for (size_t i = 0; i < JOINTS; i++) {
        double values[16];
        random_fill(values, 16, -1, 1);
        values[12] += distance;
        values[14] -= distance;
        body->matrices[i] = mwi_matrix_load(values);
    }
}

static mw_mesh *make_mesh(fixture *f, const figure *body) {
    mw_mesh *mesh =
        mw_mesh_create(f->ctx, MW_POINTS, mw_view_make(body->positions, MW_F64, 3, VERTICES),
                       mw_array_view(NULL), NULL);
    for (uint32_t set = 0; set < SETS; set++) {
        const mw_view joints = mw_view_make(body->joints[set], MW_U8, 4, VERTICES);
        const mw_view weights = mw_view_make(body->weights[set], MW_F64, 4, VERTICES);
        assert_ok(mw_mesh_set_attribute(mesh, MW_JOINTS, set, joints, NULL));
        assert_ok(mw_mesh_set_attribute(mesh, MW_WEIGHTS, set, weights, NULL));
    }
    const mw_view shifts = mw_view_make(body->shifts, MW_F64, 3, VERTICES);
    mwi_streams *target = MWI_PUSH(&f->job, &mesh->targets);
    assert_true(mwi_streams_put(&f->job, target, MW_POSITION, 0, mwi_array_copy(&f->job, &shifts)));
    return mesh;
}

static double by_formula(const figure *body, size_t vertex, size_t axis) {
    long double sum = 0;
    long double total = 0;
    for (size_t slot = 0; slot < (size_t)4 * SETS; slot++) {
        const size_t at = 4 * vertex + slot % 4;
        const double *matrix = body->matrices[body->joints[slot / 4][at]].m;
        const long double weight = (long double)body->weights[slot / 4][at];
        long double moved = (long double)matrix[12 + axis];
        for (size_t k = 0; k < 3; k++) {
            const double morphed =
                body->positions[3 * vertex + k] + morph_weight * body->shifts[3 * vertex + k];
            moved += (long double)matrix[4 * k + axis] * (long double)morphed;
        }
        sum += weight * moved;
        total += weight;
    }
    return (double)(sum / total);
}

static void check_figure(fixture *f, double distance, double tolerance) {
    static figure body;
    static double posed[3 * VERTICES];
    fill_figure(&body, distance);
    mw_mesh *mesh = make_mesh(f, &body);
    mwi_deformation deformation = {.weights = &morph_weight};
    assert_true(mwi_palette_create(&f->job, &deformation.palette, body.matrices, JOINTS));
    mwi_deform(mesh, &deformation, (mwi_vertices){.positions = posed});
    mwi_palette_free(f->ctx, &deformation.palette);
    mw_mesh_release(mesh);
    for (size_t i = 0; i < MWI_COUNT(posed); i++) {
        assert_near(posed[i], by_formula(&body, i / 3, i % 3), tolerance);
    }
}

static void follows_the_formula_near_the_origin(void **state) {
    check_figure(*state, 0, 4e-15);
}

/* Doubles are 0.93e-9 apart out there. */
static void is_within_one_step_at_the_earths_radius(void **state) {
    check_figure(*state, 6378000, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(follows_the_formula_near_the_origin),
        TEST(is_within_one_step_at_the_earths_radius),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
