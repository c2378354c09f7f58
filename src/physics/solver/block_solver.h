/* The block solver: the normal impulses at a manifold's four points, as one linear complementarity
 * problem (LCP). Each impulse is 0 or more, and leaves its point separating at least as fast as its
 * target. Solving one point at a time would tip a box that lands flat.
 *
 * This is an active-set method. Every iterate is feasible and lowers the energy, so it is safe to
 * stop after any round. */
#ifndef MWI_PHYSICS_SOLVER_BLOCK_SOLVER_H
#define MWI_PHYSICS_SOLVER_BLOCK_SOLVER_H

#include "physics/solver/contact.h"

/* Four points share three degrees of freedom, so the matrix is singular. Regularising it picks the
 * solution with the least change. */
#define REGULARISED (1 + 1e-7)

enum {
    MOST_ROUNDS = 6
};

typedef struct lcp {
    wide matrix[POINTS][POINTS]; /* the lower half */
    wide excess[POINTS];         /* of each point's normal velocity over its target */
    mask is_fixed[POINTS];
} lcp;

/* Solves for the free points by LDLᵀ. The other points keep their impulses. */
static inline void solve_free(const lcp *p, size_t count, const mask is_free[POINTS],
                              wide change[POINTS]) {
    wide lower[POINTS][POINTS];
    wide inverses[POINTS];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        wide row[POINTS];
        wide pivot = p->matrix[i][i] * REGULARISED;
        change[i] = only(is_free[i], -p->excess[i]);
#pragma GCC unroll 4
        for (size_t j = 0; j < i; j++) {
            row[j] = p->matrix[i][j];
            for (size_t k = 0; k < j; k++) {
                row[j] -= row[k] * lower[j][k];
            }
            lower[i][j] = row[j] * inverses[j];
            pivot -= row[j] * lower[i][j];
            change[i] -= change[j] * lower[i][j];
        }
        inverses[i] = only(is_free[i] & (pivot > 0), 1 / pivot);
    }
#pragma GCC unroll 4
    for (size_t i = count; i-- > 0;) {
        change[i] *= inverses[i];
        for (size_t j = i + 1; j < count; j++) {
            change[i] -= lower[j][i] * change[j];
        }
    }
}

/* Shortens the step so that no impulse turns negative, and fixes the first point that reaches zero.
 * Returns the lanes in which it did. */
static inline mask stop_at_zero(lcp *p, size_t count, const wide normal_impulses[POINTS],
                                wide change[POINTS]) {
    mask pulls[POINTS];
    mask is_cut = {0};
    for (size_t i = 0; i < count; i++) {
        pulls[i] = normal_impulses[i] + change[i] < 0;
        is_cut |= pulls[i];
    }
    if (!any(is_cut)) {
        return is_cut;
    }
    wide shares[POINTS];
    wide least = all(1);
    for (size_t i = 0; i < count; i++) {
        shares[i] = choose(pulls[i], normal_impulses[i] / -change[i], all(2));
        least = lesser(shares[i], least);
    }
    for (size_t i = 0; i < count; i++) {
        const mask is_first = shares[i] <= least;
        change[i] =
            choose(is_first, -normal_impulses[i], greater(change[i] * least, -normal_impulses[i]));
        p->is_fixed[i] |= is_first;
    }
    return is_cut;
}

/* Returns the lanes that need another round. */
static inline mask take_round(lcp *p, size_t count, mask working, wide tolerance,
                              wide normal_impulses[POINTS]) {
    mask is_free[POINTS];
    for (size_t i = 0; i < count; i++) {
        is_free[i] =
            working & ~p->is_fixed[i] & ((normal_impulses[i] > 0) | (p->excess[i] < -tolerance));
    }
    wide change[POINTS];
    solve_free(p, count, is_free, change);
    const mask is_cut = stop_at_zero(p, count, normal_impulses, change);
    mask again = is_cut;
    for (size_t i = 0; i < count; i++) {
        normal_impulses[i] = choose(working, normal_impulses[i] + change[i], normal_impulses[i]);
        for (size_t j = 0; j < count; j++) {
            p->excess[i] += change[j] * (j < i ? p->matrix[i][j] : p->matrix[j][i]);
        }
        again |= ~is_free[i] & (p->excess[i] < -tolerance);
        p->is_fixed[i] &= is_cut;
    }
    return working & again;
}

static inline void solve_points(const contact *c, size_t count, const tensor *response,
                                wide3 normal_dofs, const wide targets[POINTS], mask working,
                                wide tolerance, wide normal_impulses[POINTS]) {
    lcp p;
    for (size_t i = 0; i < count; i++) {
        const wide3 made = by_tensor(response, (wide3){c->across[i], -c->along[i], all(1)});
        for (size_t j = 0; j <= i; j++) {
            p.matrix[i][j] = normal_velocity(c, j, made);
        }
        p.excess[i] = normal_velocity(c, i, normal_dofs) - targets[i];
        p.is_fixed[i] = (mask){0};
    }
    for (size_t round = 0; round < MOST_ROUNDS && any(working); round++) {
        working = take_round(&p, count, working, tolerance, normal_impulses);
    }
}

/* Improves `normal_impulses` in the `working` lanes. `normal_dofs` is the velocity under the
 * current impulses. */
static inline void solve_normal_block(const contact *c, const tensor *response, wide3 normal_dofs,
                                      const wide targets[POINTS], mask working, wide tolerance,
                                      wide normal_impulses[POINTS]) {
    /* Leaving out points that no lane has changes no bit. */
    if (any(working & (c->gaps[2] < -MWI_NO_POINT / 2))) {
        solve_points(c, POINTS, response, normal_dofs, targets, working, tolerance,
                     normal_impulses);
    } else {
        solve_points(c, 2, response, normal_dofs, targets, working, tolerance, normal_impulses);
    }
}

#endif
