/* Times the brush on two flat grids of unit cells, one with ten times the other's vertices. Dabs
 * fall all over the grid, so most find nothing in the caches. Each figure is a median. */
#include "timing.h"

#include <meshwright/meshwright.h>

#include <math.h>
#include <stdlib.h>

enum {
    BONES = 4,
    DABS = 501,
    SLOW_ROUNDS = 3
};

#define RADIUS 17.84 /* π r² is 1,000 */

typedef struct subject {
    mw_context *ctx;
    uint32_t side;
    mw_mesh *mesh;
    mw_weights *weights;
    mw_brush *brush;
    double *positions;
} subject;

/* Returns the milliseconds that one round took. */
typedef double trial(subject *s, size_t round);

static const mw_index parents[BONES] = {MW_NONE, 0, 1, 2};

static double make_brush(subject *s, size_t round) {
    (void)round;
    mw_brush_free(s->brush);
    const double start = milliseconds();
    s->brush = mw_brush_create(s->ctx, &s->mesh, &s->weights, 1, NULL, NULL);
    need(s->brush != NULL && mw_brush_set_parents(s->brush, parents, BONES, NULL) == MW_OK);
    return milliseconds() - start;
}

static double move(subject *s, size_t round) {
    (void)round;
    const double start = milliseconds();
    need(mw_brush_set_positions(s->brush, 0, s->positions, NULL) == MW_OK);
    return milliseconds() - start;
}

/* A stroke of one dab, on a vertex that is not near the border. Irrational steps spread them. */
static double paint(subject *s, size_t round, double radius, mw_dab_mode mode) {
    const size_t margin = (size_t)RADIUS + 1;
    const double span = (double)(s->side - 2 * margin);
    const size_t row = margin + (size_t)(span * fmod((double)round * sqrt(2), 1));
    const size_t column = margin + (size_t)(span * fmod((double)round * sqrt(3), 1));
    const double *p = s->positions + 3 * (row * s->side + column);
    const mw_dab dab = {{p[0], p[1], p[2]}, radius, 0.3, 0, (mw_index)(round % BONES), mode};
    const double start = milliseconds();
    need(mw_brush_dab(s->brush, &dab, NULL) == MW_OK);
    mw_brush_end_stroke(s->brush);
    return milliseconds() - start;
}

static double add(subject *s, size_t round) {
    return paint(s, round, RADIUS, MW_DAB_ADD);
}

static double smooth(subject *s, size_t round) {
    return paint(s, round, RADIUS, MW_DAB_SMOOTH);
}

static double add_to_one(subject *s, size_t round) {
    return paint(s, round, 1e-9, MW_DAB_ADD);
}

static double add_to_all(subject *s, size_t round) {
    return paint(s, round, 1e9, MW_DAB_ADD);
}

static double undo(subject *s, size_t round) {
    add(s, round);
    const double start = milliseconds();
    need(mw_brush_undo(s->brush, NULL) == MW_OK);
    return milliseconds() - start;
}

/* Every vertex has weight on every bone. */
static subject make_subject(mw_context *ctx, uint32_t side) {
    const size_t count = (size_t)side * side;
    subject s = {.ctx = ctx,
                 .side = side,
                 .mesh = mw_mesh_create_plane(ctx, side - 1, side - 1, side - 1, side - 1, NULL),
                 .weights = mw_weights_create(ctx, count, NULL),
                 .positions = malloc(3 * count * sizeof(double))};
    need(s.mesh != NULL && s.weights != NULL && s.positions != NULL);
    for (size_t i = 0; i < count; i++) {
        s.positions[i] = 1.0 / BONES;
    }
    for (mw_index bone = 0; bone < BONES; bone++) {
        need(mw_weights_set_layer(s.weights, bone, NULL, s.positions, count, NULL) == MW_OK);
    }
    mw_view_read_doubles(mw_mesh_attribute(s.mesh, MW_POSITION, 0), s.positions);
    return s;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_row(subject subjects[2], const char *name, trial *run, size_t rounds) {
    double times[2][DABS];
    for (size_t round = 0; round < rounds; round++) {
        times[0][round] = run(&subjects[0], round);
        times[1][round] = run(&subjects[1], round);
    }
    qsort(times[0], rounds, sizeof(double), compare);
    qsort(times[1], rounds, sizeof(double), compare);
    const double small = times[0][rounds / 2];
    const double large = times[1][rounds / 2];
    printf("| %s | %.3g ms | %.3g ms | %.1f × |\n", name, small, large, large / small);
}

int main(void) {
    mw_context *ctx = mw_context_create(NULL, NULL);
    need(ctx != NULL);
    subject subjects[2] = {make_subject(ctx, 316), make_subject(ctx, 1000)};
    puts("\n### The brush\n\n| Work | 100,000 vertices | 1,000,000 | Growth |\n|---|---|---|---|");
    print_row(subjects, "Make the brush", make_brush, SLOW_ROUNDS);
    print_row(subjects, "Give it new positions", move, SLOW_ROUNDS);
    print_row(subjects, "Add, on 1,000 vertices", add, DABS);
    print_row(subjects, "Smooth, on 1,000 vertices", smooth, DABS);
    print_row(subjects, "Undo, on 1,000 vertices", undo, DABS);
    print_row(subjects, "Add, on one vertex", add_to_one, DABS);
    print_row(subjects, "Add, on all vertices", add_to_all, SLOW_ROUNDS);
    for (size_t i = 0; i < 2; i++) {
        mw_brush_free(subjects[i].brush);
        mw_weights_free(subjects[i].weights);
        mw_mesh_release(subjects[i].mesh);
        free(subjects[i].positions);
    }
    mw_context_free(ctx);
    return 0;
}
