/* The pushes at a contact's four points, all at once: each is 0 or more, and leaves its point
 * rising at least as fast as its target. One point at a time would tip a box that lands flat.
 *
 * This is an active-set method. It never leaves the pushes that are allowed, and each round lowers
 * the energy, so it is safe to stop at any round. */
#ifndef MWI_PHYSICS_SOLVER_PUSHES_H
#define MWI_PHYSICS_SOLVER_PUSHES_H

#include "physics/solver/contact.h"

/* Four points have three freedoms between them. This makes the least change the answer. */
#define REGULARISED (1 + 1e-7)

enum {
    MOST_ROUNDS = 6
};

typedef struct problem {
    wide matrix[POINTS][POINTS]; /* the lower half */
    wide excess[POINTS];         /* of each point's rise over its target */
    mask is_barred[POINTS];
} problem;

/* By LDLᵀ. Points that are not free keep their pushes. */
static inline void solve_free(const problem *p, const mask is_free[POINTS], wide change[POINTS]) {
    wide lower[POINTS][POINTS];
    wide inverses[POINTS];
#pragma GCC unroll 4
    for (size_t i = 0; i < POINTS; i++) {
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
    for (size_t i = POINTS; i-- > 0;) {
        change[i] *= inverses[i];
        for (size_t j = i + 1; j < POINTS; j++) {
            change[i] -= lower[j][i] * change[j];
        }
    }
}

/* Shortens the change so that no push turns to a pull, and bars the point that would be first.
 * Returns the lanes in which it did. */
static inline mask stop_at_zero(problem *p, const wide pushes[POINTS], wide change[POINTS]) {
    mask pulls[POINTS];
    mask is_cut = {0};
    for (size_t i = 0; i < POINTS; i++) {
        pulls[i] = pushes[i] + change[i] < 0;
        is_cut |= pulls[i];
    }
    if (!any(is_cut)) {
        return is_cut;
    }
    wide shares[POINTS];
    wide least = all(1);
    for (size_t i = 0; i < POINTS; i++) {
        shares[i] = choose(pulls[i], pushes[i] / -change[i], all(2));
        least = lesser(shares[i], least);
    }
    for (size_t i = 0; i < POINTS; i++) {
        const mask is_first = shares[i] <= least;
        change[i] = choose(is_first, -pushes[i], greater(change[i] * least, -pushes[i]));
        p->is_barred[i] |= is_first;
    }
    return is_cut;
}

/* Returns the lanes that need another. */
static inline mask take_round(problem *p, mask working, wide tolerance, wide pushes[POINTS]) {
    mask is_free[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        is_free[i] = working & ~p->is_barred[i] & ((pushes[i] > 0) | (p->excess[i] < -tolerance));
    }
    wide change[POINTS];
    solve_free(p, is_free, change);
    const mask is_cut = stop_at_zero(p, pushes, change);
    mask again = is_cut;
    for (size_t i = 0; i < POINTS; i++) {
        pushes[i] = choose(working, pushes[i] + change[i], pushes[i]);
        for (size_t j = 0; j < POINTS; j++) {
            p->excess[i] += change[j] * (j < i ? p->matrix[i][j] : p->matrix[j][i]);
        }
        again |= ~is_free[i] & (p->excess[i] < -tolerance);
        p->is_barred[i] &= is_cut;
    }
    return working & again;
}

/* Improves `pushes` in the lanes that are `working`. `lift` is the velocity with them as they are.
 */
static inline void find_pushes(const contact *c, const tensor *response, wide3 lift,
                               const wide targets[POINTS], mask working, wide tolerance,
                               wide pushes[POINTS]) {
    problem p;
    for (size_t i = 0; i < POINTS; i++) {
        const wide3 made = by_tensor(response, (wide3){c->across[i], -c->along[i], all(1)});
        for (size_t j = 0; j <= i; j++) {
            p.matrix[i][j] = rise_at(c, j, made);
        }
        p.excess[i] = rise_at(c, i, lift) - targets[i];
        p.is_barred[i] = (mask){0};
    }
    for (size_t round = 0; round < MOST_ROUNDS && any(working); round++) {
        working = take_round(&p, working, tolerance, pushes);
    }
}

#endif
