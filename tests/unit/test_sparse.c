/* The sparse solver, against closed forms and solutions that are chosen first. */
#include "rig/sparse/factor.h"
#include "support.h"

#include <float.h>

enum {
    WIDTH = MWI_SOLVE_WIDTH
};

static const mwi_order_method METHODS[] = {MWI_ORDER_BEST, MWI_ORDER_DISSECTION};

typedef struct entry {
    uint32_t row, column;
    double value;
} entry;

/* A Laplacian plus a diagonal, built from edges, of which none may be given twice. */
typedef struct graph {
    mwi_sparse matrix;
    entry *entries;
    size_t entry_count;
} graph;

static graph graph_begin(size_t size, size_t max_edges) {
    graph g = {.matrix.size = size};
    g.matrix.starts = calloc(size + 1, sizeof *g.matrix.starts);
    g.matrix.columns = calloc(2 * max_edges + 1, sizeof *g.matrix.columns);
    g.matrix.values = calloc(2 * max_edges + 1, sizeof *g.matrix.values);
    g.matrix.diagonal = calloc(size + 1, sizeof *g.matrix.diagonal);
    g.entries = calloc(2 * max_edges + 1, sizeof *g.entries);
    return g;
}

static void join(graph *g, size_t a, size_t b, double weight) {
    g->entries[g->entry_count++] = (entry){(uint32_t)a, (uint32_t)b, -weight};
    g->entries[g->entry_count++] = (entry){(uint32_t)b, (uint32_t)a, -weight};
    g->matrix.diagonal[a] += weight;
    g->matrix.diagonal[b] += weight;
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    if (a->row != b->row) {
        return a->row < b->row ? -1 : 1;
    }
    return (a->column > b->column) - (a->column < b->column);
}

static mwi_sparse graph_end(graph *g, double excess) {
    qsort(g->entries, g->entry_count, sizeof *g->entries, compare_entries);
    for (size_t i = 0; i < g->entry_count; i++) {
        g->matrix.starts[g->entries[i].row + 1]++;
        g->matrix.columns[i] = g->entries[i].column;
        g->matrix.values[i] = g->entries[i].value;
    }
    for (size_t i = 0; i < g->matrix.size; i++) {
        g->matrix.starts[i + 1] += g->matrix.starts[i];
        g->matrix.diagonal[i] += excess;
    }
    free(g->entries);
    return g->matrix;
}

static void free_matrix(const mwi_sparse *a) {
    free(a->starts);
    free(a->columns);
    free(a->values);
    free(a->diagonal);
}

static mwi_sparse make_path(size_t size, double excess) {
    graph g = graph_begin(size, size);
    for (size_t i = 1; i < size; i++) {
        join(&g, i - 1, i, 1);
    }
    return graph_end(&g, excess);
}

typedef struct mesh_shape {
    size_t rows, columns;
    double kept;    /* the share of edges; below a third, it falls to pieces */
    double decades; /* that the weights span */
    double excess;
} mesh_shape;

/* A torus with its quads cut either way, and its vertices shuffled. */
static mwi_sparse make_mesh(mesh_shape shape) {
    const size_t size = shape.rows * shape.columns;
    size_t *names = calloc(size, sizeof *names);
    for (size_t i = 0; i < size; i++) {
        const size_t other = random_below(i + 1);
        names[i] = names[other];
        names[other] = i;
    }
    graph g = graph_begin(size, 3 * size);
    for (size_t i = 0; i < size; i++) {
        const size_t right = i - i % shape.columns + (i + 1) % shape.columns;
        const size_t quad[4] = {i, right, (right + shape.columns) % size,
                                (i + shape.columns) % size};
        const size_t cut = random_below(2);
        const size_t edges[3][2] = {{0, 1}, {0, 3}, {cut, cut + 2}};
        for (size_t e = 0; e < 3; e++) {
            const double weight = pow(10, shape.decades * random_between(-0.5, 0.5));
            if (random_between(0, 1) < shape.kept) {
                join(&g, names[quad[edges[e][0]]], names[quad[edges[e][1]]], weight);
            }
        }
    }
    free(names);
    return graph_end(&g, shape.excess);
}

static double *new_values(const mwi_sparse *a) {
    return calloc(WIDTH * a->size + 1, sizeof(double));
}

static double *random_values(const mwi_sparse *a) {
    double *values = new_values(a);
    random_fill(values, WIDTH * a->size, -1, 1);
    return values;
}

static double *multiply(const mwi_sparse *a, const double *x) {
    double *b = new_values(a);
    for (size_t i = 0; i < WIDTH * a->size; i++) {
        const size_t row = i / WIDTH;
        b[i] = a->diagonal[row] * x[i];
        for (size_t e = a->starts[row]; e < a->starts[row + 1]; e++) {
            b[i] += a->values[e] * x[(size_t)WIDTH * a->columns[e] + i % WIDTH];
        }
    }
    return b;
}

static void solve(fixture *f, const mwi_sparse *a, mwi_order_method method, double *values) {
    mwi_factor *factor = mwi_factor_create_by(&f->job, a, method);
    assert_non_null(factor);
    assert_true(mwi_factor_solve(&f->job, factor, values));
    mwi_factor_free(f->ctx, factor);
}

/* Chooses x, and expects it back from A x. Frees the matrix. */
static void check_recovery(fixture *f, mwi_sparse a, double tolerance) {
    double *x = random_values(&a);
    for (size_t m = 0; m < MWI_COUNT(METHODS); m++) {
        double *b = multiply(&a, x);
        solve(f, &a, METHODS[m], b);
        assert_all_near(b, x, WIDTH * a.size, tolerance);
        free(b);
    }
    free(x);
    free_matrix(&a);
}

/* The inverse of the second difference, with both ends held at 0, is a tent. */
static void a_path_has_its_greens_function(void **state) {
    const size_t n = 500;
    const mwi_sparse a = make_path(n, 0);
    a.diagonal[0] = a.diagonal[n - 1] = 2;
    for (size_t m = 0; m < MWI_COUNT(METHODS); m++) {
        double *x = new_values(&a);
        for (size_t lane = 0; lane < WIDTH; lane++) {
            x[lane * 71 * WIDTH + lane] = 1;
        }
        solve(*state, &a, METHODS[m], x);
        for (size_t i = 0; i < WIDTH * n; i++) {
            const size_t low = mwi_min(i / WIDTH, i % WIDTH * 71);
            const size_t high = mwi_max(i / WIDTH, i % WIDTH * 71);
            assert_near(x[i], (double)((low + 1) * (n - high)) / (double)(n + 1), 1e-9);
        }
        free(x);
    }
    free_matrix(&a);
}

/* With 2.5 on the diagonal, heat halves at each step from its source. */
static void fading_heat_is_exact_and_then_zero(void **state) {
    const size_t source = 1500;
    const mwi_sparse a = make_path(2 * source, 0.5);
    for (size_t m = 0; m < MWI_COUNT(METHODS); m++) {
        double *x = new_values(&a);
        x[WIDTH * source + 3] = 1.5;
        solve(*state, &a, METHODS[m], x);
        for (size_t i = 0; i < WIDTH * a.size; i++) {
            const int distance = abs((int)(i / WIDTH) - (int)source);
            if (i % WIDTH != 3 || distance > 310) {
                assert_true(x[i] == 0);
            } else {
                const double expected = ldexp(1, -distance);
                assert_near(x[i], expected, 1e-12 * expected + 1e-88);
            }
        }
        free(x);
    }
    free_matrix(&a);
}

static void random_meshes_give_back_a_chosen_solution(void **state) {
    for (size_t i = 0; i < 60; i++) {
        const mesh_shape shape = {3 + random_below(40), 3 + random_below(40),
                                  i % 2 == 0 ? 1 : random_between(0.1, 1), 2, 0.01};
        check_recovery(*state, make_mesh(shape), 1e-11);
    }
}

static void large_meshes_do_too_whole_or_in_pieces(void **state) {
    check_recovery(*state, make_mesh((mesh_shape){700, 100, 1, 2, 0.01}), 1e-11);
    check_recovery(*state, make_mesh((mesh_shape){700, 100, 0.25, 2, 0.01}), 1e-11);
}

static void empty_and_diagonal_matrices_are_solved(void **state) {
    const size_t sizes[] = {0, 1, 2, 1000};
    for (size_t i = 0; i < MWI_COUNT(sizes); i++) {
        graph g = graph_begin(sizes[i], 0);
        random_fill(g.matrix.diagonal, sizes[i], 0, 100);
        check_recovery(*state, graph_end(&g, 1e-9), 1e-15);
    }
}

static void a_star_and_a_fan_are_solved(void **state) {
    const size_t n = 5000;
    for (int has_rim = 0; has_rim < 2; has_rim++) {
        graph g = graph_begin(n, 2 * n);
        for (size_t i = 1; i < n; i++) {
            join(&g, 0, i, random_between(0.5, 2));
            if (has_rim) {
                join(&g, i, i % (n - 1) + 1, 1);
            }
        }
        check_recovery(*state, graph_end(&g, 0.1), 1e-11);
    }
}

/* The sizes lie about the edges of tiles, panels and bands. */
static void cliques_are_solved(void **state) {
    const size_t sizes[] = {2, 3, 4, 5, 8, 9, 63, 64, 65, 129, 256, 257, 330};
    for (size_t i = 0; i < MWI_COUNT(sizes); i++) {
        graph g = graph_begin(sizes[i], sizes[i] * sizes[i] / 2);
        for (size_t a = 0; a < sizes[i]; a++) {
            for (size_t b = 0; b < a; b++) {
                join(&g, a, b, random_between(0.5, 2));
            }
        }
        check_recovery(*state, graph_end(&g, 1), 1e-12);
    }
}

static void weights_of_all_sizes_leave_residuals_of_rounding_alone(void **state) {
    const mwi_sparse a = make_mesh((mesh_shape){60, 50, 0.9, 12, 1e-7});
    for (size_t m = 0; m < MWI_COUNT(METHODS); m++) {
        double *chosen = random_values(&a);
        double *b = multiply(&a, chosen);
        double *x = multiply(&a, chosen);
        solve(*state, &a, METHODS[m], x);
        double *again = multiply(&a, x);
        for (size_t i = 0; i < WIDTH * a.size; i++) {
            assert_near(again[i], b[i], 1000 * DBL_EPSILON * a.diagonal[i / WIDTH]);
        }
        free(chosen);
        free(b);
        free(x);
        free(again);
    }
    free_matrix(&a);
}

/* The excess is lost in rounding, or absent. The inverse of an M-matrix has no negative entry. */
static void singular_matrices_give_finite_answers_of_the_right_sign(void **state) {
    for (size_t i = 0; i < 12; i++) {
        const double decades = 6 * (double)(i - i % 2);
        const mwi_sparse a = make_mesh((mesh_shape){60, 50, 0.7, decades, 0});
        double *x = new_values(&a);
        random_fill(x, WIDTH * a.size, 0.5, 1);
        solve(*state, &a, METHODS[i % 2], x);
        for (size_t k = 0; k < WIDTH * a.size; k++) {
            assert_true(x[k] > 0 && x[k] < 1e100);
        }
        free(x);
        free_matrix(&a);
    }
}

static void threads_and_instructions_change_no_bit(void **state) {
    fixture *f = *state;
    const mwi_sparse a = make_mesh((mesh_shape){560, 120, 1, 6, 1e-3});
    double *chosen = random_values(&a);
    double *first = NULL;
    for (unsigned i = 0; i < 4; i++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = 1 + i * i;
        opts.simd = i != 1;
        fixture_restart(f, &opts);
        double *x = multiply(&a, chosen);
        solve(f, &a, MWI_ORDER_BEST, x);
        first = first == NULL ? x : first;
        assert_memory_equal(x, first, WIDTH * a.size * sizeof *x);
        if (x != first) {
            free(x);
        }
    }
    free(first);
    free(chosen);
    free_matrix(&a);
}

static void any_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    const long blocks = f->heap.live_blocks;
    const mwi_sparse a = make_mesh((mesh_shape){40, 40, 0.8, 2, 0.01});
    for (size_t m = 0; m < MWI_COUNT(METHODS); m++) {
        bool failed = true;
        for (long request = 1; failed; request++) {
            mwi_job job = mwi_job_begin(f->ctx, NULL);
            f->heap.requests_left = request;
            mwi_factor *factor = mwi_factor_create_by(&job, &a, METHODS[m]);
            failed = f->heap.requests_left <= 0;
            f->heap.requests_left = 0;
            assert_int_equal(factor == NULL, failed);
            assert_int_equal(mwi_job_end(&job, NULL), failed ? MW_ERROR_MEMORY : MW_OK);
            mwi_factor_free(f->ctx, factor);
            assert_int_equal(f->heap.live_blocks, blocks);
        }
    }
    free_matrix(&a);
}

static bool stop_at_stage(void *user, const char *stage, double share) {
    assert_true(share >= 0 && share <= 1);
    return strcmp(stage, user) != 0;
}

static void any_stage_can_be_cancelled(void **state) {
    fixture *f = *state;
    char stages[][16] = {"ordering", "analysing", "factoring", "joining factors"};
    const mwi_sparse a = make_mesh((mesh_shape){60, 60, 1, 2, 0.01});
    for (size_t i = 0; i < MWI_COUNT(stages); i++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = 1;
        opts.on_progress = stop_at_stage;
        opts.user = stages[i];
        fixture_restart(f, &opts);
        mwi_job job = mwi_job_begin(f->ctx, NULL);
        assert_null(mwi_factor_create(&job, &a));
        assert_int_equal(mwi_job_end(&job, &f->error), MW_ERROR_CANCELLED);
        assert_contains(f->error.message, stages[i]);
    }
    free_matrix(&a);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_path_has_its_greens_function),
        TEST(fading_heat_is_exact_and_then_zero),
        TEST(random_meshes_give_back_a_chosen_solution),
        TEST(large_meshes_do_too_whole_or_in_pieces),
        TEST(empty_and_diagonal_matrices_are_solved),
        TEST(a_star_and_a_fan_are_solved),
        TEST(cliques_are_solved),
        TEST(weights_of_all_sizes_leave_residuals_of_rounding_alone),
        TEST(singular_matrices_give_finite_answers_of_the_right_sign),
        TEST(threads_and_instructions_change_no_bit),
        TEST(any_allocation_may_fail),
        TEST(any_stage_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
