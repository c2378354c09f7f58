/* From a manifold and two bodies to the solver's notes, and back. */
#ifndef MWI_PHYSICS_SOLVER_PREPARE_H
#define MWI_PHYSICS_SOLVER_PREPARE_H

#include "physics/solver/fetching.h"

/* The impulse that stops a landing would throw the body off if it were used again. So a contact's
 * forces are remembered only after this many substeps. */
#define SETTLING_AGE 3.0

/* Forces that are carried over from a solve that has not converged act as springs, on which a stack
 * would sway for ever. So each substep starts this share of the way from the last forces to their
 * running mean. That damps the sway and, unlike forgetting, lets nothing creep. */
#define DAMPING 0.01
#define AVERAGING 0.003 /* the newest forces' share of the mean */

#define DEEP 0.5 /* slops of overlap, at which shoving begins */

typedef struct placement {
    wide3 center;
    wide rotation[4];
    wide friction;
    wide restitution;
} placement;

static inline void find_manifolds(mwi_pair *const pairs[LANES], char *manifolds[LANES]) {
    for (size_t lane = 0; lane < LANES; lane++) {
        manifolds[lane] = (char *)&pairs[lane]->manifold;
    }
}

static inline void load_party(const mw_world *world, const uint32_t bodies[LANES], party *p,
                              placement *at) {
    char *states[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        states[lane] = (char *)&world->states[bodies[lane]];
    }
    wide four[4];
    wide more[4];
    load_four(states, offsetof(mwi_state, center), four);
    at->center = (wide3){four[0], four[1], four[2]};
    p->inverse_mass = four[3];
    load_four(states, offsetof(mwi_state, rotation), at->rotation);
    load_four(states, offsetof(mwi_state, inverse_inertia.xx), four);
    load_four(states, offsetof(mwi_state, inverse_inertia.xz), more);
    p->inverse_inertia = (tensor){four[0], four[1], four[2], four[3], more[0], more[1]};
    at->friction = more[2];
    at->restitution = more[3];
}

/* Duff and others, "Building an orthonormal basis, revisited", 2017, about Y. */
static inline void set_axes(contact *c, wide3 normal) {
    const wide sign = choose(normal.y < 0, all(-1), all(1));
    const wide a = -1 / (sign + normal.y);
    const wide b = normal.z * normal.x * a;
    c->axes[0] = (wide3){sign * b, -sign * normal.z, 1 + sign * normal.z * normal.z * a};
    c->axes[1] = (wide3){sign + normal.x * normal.x * a, -normal.x, b};
    c->axes[2] = normal;
}

/* By the last forces, or else among the points that are about to touch. Returns the centre. */
static inline wide3 centre_points(contact *c, const wide3 arms[POINTS], wide least_gap) {
    const mask is_loaded = total_of(c->pushes) > 0;
    wide weights[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        const wide nearness = greater(c->slop + least_gap - c->gaps[i], all(0));
        weights[i] = choose(is_loaded, c->pushes[i], nearness);
    }
    const wide scale = 1 / greater(total_of(weights), all(1e-300));
    wide3 centre = arms[0];
    for (size_t i = 1; i < POINTS; i++) {
        centre = add(centre, times(subtract(arms[i], arms[0]), weights[i] * scale));
    }
    wide spread = {0};
    for (size_t i = 0; i < POINTS; i++) {
        c->along[i] = dot(subtract(arms[i], centre), c->axes[0]);
        c->across[i] = dot(subtract(arms[i], centre), c->axes[1]);
        spread += weights[i] * (c->along[i] * c->along[i] + c->across[i] * c->across[i]);
    }
    c->radius = root(spread * scale);
    return centre;
}

/* Returns the least gap. */
static inline wide place_points(contact *c, char *const manifolds[LANES], const placement at[2]) {
    wide four[4];
    load_four(manifolds, offsetof(mwi_manifold, normal), four);
    set_axes(c, rotate(at[0].rotation, (wide3){four[0], four[1], four[2]}));
    c->slop = four[3] * MWI_SLOP;

    wide anchors[3][POINTS];
    for (size_t k = 0; k < 3; k++) {
        load_four(manifolds, offsetof(mwi_manifold, anchors) + k * sizeof(double[POINTS]),
                  anchors[k]);
    }
    load_four(manifolds, offsetof(mwi_manifold, levels), four);
    const wide3 apart = subtract(at[1].center, at[0].center);
    wide3 arms[POINTS];
    wide least_gap = all(HUGE_VAL);
    for (size_t i = 0; i < POINTS; i++) {
        arms[i] = rotate(at[1].rotation, (wide3){anchors[0][i], anchors[1][i], anchors[2][i]});
        c->gaps[i] = dot(add(apart, arms[i]), c->axes[2]) - four[i];
        least_gap = lesser(c->gaps[i], least_gap);
    }
    c->parties[1].arm = centre_points(c, arms, least_gap);
    c->parties[0].arm = add(apart, c->parties[1].arm);
    return least_gap;
}

static inline void add_responses(contact *c, const party *p, tensor *slip_response) {
    const wide3 slips[3] = {cross(p->arm, c->axes[0]), cross(p->arm, c->axes[1]),
                            times(c->axes[2], c->radius)};
    const wide3 lifts[3] = {c->axes[0], c->axes[1], cross(p->arm, c->axes[2])};
    wide3 slip_spins[3];
    wide3 lift_spins[3];
    for (size_t k = 0; k < 3; k++) {
        slip_spins[k] = by_tensor(&p->inverse_inertia, slips[k]);
        lift_spins[k] = by_tensor(&p->inverse_inertia, lifts[k]);
        c->slip_by_lift[k] = add(c->slip_by_lift[k], by_rows(slips, lift_spins[k]));
    }
    add_products(slip_response, slips, slip_spins);
    add_products(&c->lift_response, lifts, lift_spins);
}

/* Returns the response of the slips. */
static inline tensor find_responses(contact *c) {
    const wide inverse_mass = c->parties[0].inverse_mass + c->parties[1].inverse_mass;

    /* A single point has no radius, and so no hold on a twist. */
    tensor slip = {.xx = inverse_mass, .yy = inverse_mass, .zz = inverse_mass * 1e-9};
    c->lift_response = (tensor){.zz = inverse_mass};
    memset(c->slip_by_lift, 0, sizeof c->slip_by_lift);
    add_responses(c, &c->parties[0], &slip);
    add_responses(c, &c->parties[1], &slip);
    return slip;
}

static inline void find_stopping(contact *c, const tensor *slip) {
    c->stopping = invert(slip);
    wide3 stops[3];
    for (size_t k = 0; k < 3; k++) {
        stops[k] = times(by_tensor(&c->stopping, c->slip_by_lift[k]), all(-1));
    }
    c->stuck_response = c->lift_response;
    add_products(&c->stuck_response, c->slip_by_lift, stops);

    const wide3 off = {magnitude(slip->yz), magnitude(slip->xz), magnitude(slip->xy)};
    c->gentle_stopping = 1 / greater(slip->xx + off.y + off.z,
                                     greater(slip->yy + off.x + off.z, slip->zz + off.x + off.y));
}

/* Either the pushes or the friction, at `offset` in the forces, as the impulses to start from. */
static inline void load_start(char *const manifolds[LANES], size_t offset, wide seconds,
                              wide start[4]) {
    wide mean[4];
    load_four(manifolds, offsetof(mwi_manifold, forces) + offset, start);
    load_four(manifolds, offsetof(mwi_manifold, mean) + offset, mean);
    for (size_t i = 0; i < 4; i++) {
        start[i] = (start[i] + DAMPING * (mean[i] - start[i])) * seconds;
    }
}

static inline void load_forces(contact *c, char *const manifolds[LANES], double substep) {
    wide four[4];
    load_four(manifolds, offsetof(mwi_manifold, is_sliding), four);
    c->age = four[1];
    const mask is_settled = c->age >= SETTLING_AGE;
    c->is_sliding = c->was_sliding = is_settled & (four[0] > 0);
    const wide seconds = only(is_settled, all(substep));
    load_start(manifolds, offsetof(mwi_forces, pushes), seconds, c->pushes);
    load_start(manifolds, offsetof(mwi_forces, friction), seconds, four);
    const wide3 friction = {four[0], four[1], four[2]};
    c->rub = (wide3){dot(friction, c->axes[0]), dot(friction, c->axes[1]), four[3]};
}

static inline void fetch_whole(const upcoming *next, size_t share) {
    fetch_notes(next, share);
    fetch_pairs(next, 0, share);
}

/* True if an overlap is deep. */
static inline bool prepare(const mw_world *world, mwi_pair *const pairs[LANES], contact *c,
                           const upcoming *next) {
    char *manifolds[LANES];
    find_manifolds(pairs, manifolds);
    for (size_t lane = 0; lane < LANES; lane++) {
        c->bodies[0][lane] = pairs[lane]->first;
        c->bodies[1][lane] = pairs[lane]->second;
    }
    fetch_whole(next, 0);
    placement at[2];
    load_party(world, c->bodies[0], &c->parties[0], &at[0]);
    load_party(world, c->bodies[1], &c->parties[1], &at[1]);
    c->friction = root(at[0].friction * at[1].friction);
    c->restitution = greater(at[0].restitution, at[1].restitution);
    fetch_whole(next, 1);

    load_four(manifolds, offsetof(mwi_manifold, forces.pushes), c->pushes);
    const wide least_gap = place_points(c, manifolds, at);
    fetch_whole(next, 2);
    const tensor slip_response = find_responses(c);
    fetch_whole(next, 3);
    find_stopping(c, &slip_response);
    fetch_whole(next, 4);
    load_forces(c, manifolds, world->substep);
    fetch_whole(next, 5);
    return any(least_gap < -DEEP * c->slop);
}

static inline void store_forces(char *const manifolds[LANES], size_t offset, const wide impulses[4],
                                wide rate, wide share) {
    wide forces[4];
    wide mean[4];
    load_four(manifolds, offsetof(mwi_manifold, mean) + offset, mean);
    for (size_t i = 0; i < 4; i++) {
        forces[i] = impulses[i] * rate;
        mean[i] += share * (forces[i] - mean[i]);
        mean[i] = only(magnitude(mean[i]) > 1e-200, mean[i]); /* subnormal numbers are slow */
    }
    store_four(manifolds, offsetof(mwi_manifold, forces) + offset, forces);
    store_four(manifolds, offsetof(mwi_manifold, mean) + offset, mean);
}

static inline void fetch_forces(const upcoming *next, size_t third) {
    for (size_t share = 2 * third; share < 2 * third + 2; share++) {
        fetch_share(next->notes, offsetof(contact, pushes), sizeof(contact), share);
        fetch_pairs(next, offsetof(mwi_pair, manifold.forces), share);
    }
}

/* Leaves the notes with no pushes, for shoving. */
static inline void store(const mw_world *world, mwi_pair *const pairs[LANES], contact *c,
                         const upcoming *next) {
    char *manifolds[LANES];
    find_manifolds(pairs, manifolds);
    fetch_forces(next, 0);
    const wide rate = all(1 / world->substep);
    const wide share = choose(c->age >= SETTLING_AGE, all(AVERAGING), all(1));
    const wide3 rub = add(times(c->axes[0], c->rub.x), times(c->axes[1], c->rub.y));
    store_forces(manifolds, offsetof(mwi_forces, pushes), c->pushes, rate, share);
    fetch_forces(next, 1);
    store_forces(manifolds, offsetof(mwi_forces, friction), (wide[]){rub.x, rub.y, rub.z, c->rub.z},
                 rate, share);
    fetch_forces(next, 2);
    const wide age = world->has_stepped ? c->age + 1 : all(SETTLING_AGE);
    const mask is_loaded = total_of(c->pushes) > 0;
    store_four(manifolds, offsetof(mwi_manifold, is_sliding),
               (wide[]){only(c->is_sliding, all(1)), only(is_loaded, age), all(0), all(0)});
    memset(c->pushes, 0, sizeof c->pushes);
}

#endif
