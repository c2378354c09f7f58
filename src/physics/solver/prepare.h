/* Preparing a contact constraint from a manifold and two bodies, and storing its impulses back. */
#ifndef MWI_PHYSICS_SOLVER_PREPARE_H
#define MWI_PHYSICS_SOLVER_PREPARE_H

#include "physics/solver/contact.h"

/* Prefetching. A large pile's contacts do not fit in the cache, so each phase prefetches the next
 * ones. A core tracks only about two dozen cache misses, and a contact has more lines than that:
 * prefetching all at once stalls, and measured no faster than none. So the requests are spread
 * through the arithmetic, a share at a time. */
enum {
    CACHE_LINE = 64,
    GROUPS_AHEAD = 2,
    SHARES = 6
};

typedef struct upcoming {
    const contact *constraints;
    mwi_pair *pairs[LANES];
} upcoming;

/* Prefetches one share of the cache lines of a record's bytes from `begin` to `end`. */
static inline void fetch_share(const void *record, size_t begin, size_t end, size_t share) {
    const size_t lines = (end - begin + CACHE_LINE - 1) / CACHE_LINE + 1;
#pragma GCC unroll 8
    for (size_t line = lines * share / SHARES; line < lines * (share + 1) / SHARES; line++) {
        __builtin_prefetch((const char *)record + mwi_min(begin + CACHE_LINE * line, end - 1));
    }
    __asm__ volatile(""); /* or the compiler gathers the shares again */
}

static inline void fetch_constraint(const upcoming *next, size_t share) {
    fetch_share(next->constraints, 0, sizeof(contact), share);
}

static inline void fetch_pairs(const upcoming *next, size_t begin, size_t share) {
    for (size_t lane = 0; lane < LANES; lane++) {
        fetch_share(next->pairs[lane], begin, sizeof(mwi_pair), share);
    }
}

/* Warm starting from a solve that has not converged acts as a spring, on which a stack would sway
 * without end. So each substep starts this fraction of the way from the last forces to their
 * running mean. That damps the sway and, unlike scaling the impulses down, causes no creep. */
#define DAMPING 0.01
#define AVERAGING 0.003 /* the newest forces' share of the mean */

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

static inline void load_body(const mw_world *world, const uint32_t bodies[LANES], contact_body *p,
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

/* Returns the centre of pressure, weighted by the last forces or else by how near each point is to
 * touching. */
static inline wide3 centre_points(contact *c, const wide3 arms[POINTS], wide least_gap) {
    const mask is_loaded = total_of(c->normal_impulses) > 0;
    wide weights[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        const wide nearness = greater(c->slop + least_gap - c->gaps[i], all(0));
        weights[i] = choose(is_loaded, c->normal_impulses[i], nearness);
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
    load_four(manifolds, offsetof(mwi_manifold, plane_offsets), four);
    const wide3 apart = subtract(at[1].center, at[0].center);
    wide3 arms[POINTS];
    wide least_gap = all(HUGE_VAL);
    for (size_t i = 0; i < POINTS; i++) {
        arms[i] = rotate(at[1].rotation, (wide3){anchors[0][i], anchors[1][i], anchors[2][i]});
        c->gaps[i] = dot(add(apart, arms[i]), c->axes[2]) - four[i];
        least_gap = lesser(c->gaps[i], least_gap);
    }
    c->sides[1].arm = centre_points(c, arms, least_gap);
    c->sides[0].arm = add(apart, c->sides[1].arm);
    return least_gap;
}

static inline void add_responses(contact *c, const contact_body *p, tensor *slip_response) {
    const wide3 slips[3] = {cross(p->arm, c->axes[0]), cross(p->arm, c->axes[1]),
                            times(c->axes[2], c->radius)};
    const wide3 normal_rows[3] = {c->axes[0], c->axes[1], cross(p->arm, c->axes[2])};
    wide3 slip_spins[3];
    wide3 normal_spins[3];
    for (size_t k = 0; k < 3; k++) {
        slip_spins[k] = by_tensor(&p->inverse_inertia, slips[k]);
        normal_spins[k] = by_tensor(&p->inverse_inertia, normal_rows[k]);
        c->coupling[k] = add(c->coupling[k], by_rows(slips, normal_spins[k]));
    }
    add_products(slip_response, slips, slip_spins);
    add_products(&c->normal_response, normal_rows, normal_spins);
}

/* Returns the inverse effective mass of the slip. */
static inline tensor find_responses(contact *c) {
    const wide inverse_mass = c->sides[0].inverse_mass + c->sides[1].inverse_mass;

    /* A single point has no radius, and so no twist friction. */
    tensor slip = {.xx = inverse_mass, .yy = inverse_mass, .zz = inverse_mass * 1e-9};
    c->normal_response = (tensor){.zz = inverse_mass};
    memset(c->coupling, 0, sizeof c->coupling);
    add_responses(c, &c->sides[0], &slip);
    add_responses(c, &c->sides[1], &slip);
    return slip;
}

static inline void find_friction_mass(contact *c, const tensor *slip) {
    c->friction_mass = invert(slip);
    wide3 stops[3];
    for (size_t k = 0; k < 3; k++) {
        stops[k] = times(by_tensor(&c->friction_mass, c->coupling[k]), all(-1));
    }
    c->stuck_response = c->normal_response;
    add_products(&c->stuck_response, c->coupling, stops);

    c->sliding_mass = 1 / eigenvalue_bound(slip);
}

/* Loads the warm starting impulses, normal or friction, from `offset` in mwi_forces. */
static inline void load_warm_start(char *const manifolds[LANES], size_t offset, wide seconds,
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
    const mask is_settled = c->age >= MWI_SETTLING_AGE;
    c->is_sliding = c->was_sliding = is_settled & (four[0] > 0);
    const wide seconds = only(is_settled, all(substep));
    load_warm_start(manifolds, offsetof(mwi_forces, normal_forces), seconds, c->normal_impulses);
    load_warm_start(manifolds, offsetof(mwi_forces, friction), seconds, four);
    const wide3 friction = {four[0], four[1], four[2]};
    c->friction_impulse = (wide3){dot(friction, c->axes[0]), dot(friction, c->axes[1]), four[3]};
}

static inline void load_rolling(contact *c, mwi_pair *const pairs[LANES], double substep) {
    wide four[4];
    load_four((char *const *)pairs, offsetof(mwi_pair, rolling_torque), four);
    const mask is_warm = (c->age >= MWI_SETTLING_AGE) & (total_of(c->normal_impulses) > 0);
    c->rolling_impulse = only3(is_warm, times((wide3){four[0], four[1], four[2]}, all(substep)));
    c->rolling_arm = four[3];
}

static inline void store_rolling(const contact *c, mwi_pair *const pairs[LANES], wide rate) {
    const wide3 torque = times(c->rolling_impulse, rate);
    store_four((char *const *)pairs, offsetof(mwi_pair, rolling_torque),
               (wide[]){torque.x, torque.y, torque.z, c->rolling_arm});
}

static inline void fetch_whole(const upcoming *next, size_t share) {
    fetch_constraint(next, share);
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
    load_body(world, c->bodies[0], &c->sides[0], &at[0]);
    load_body(world, c->bodies[1], &c->sides[1], &at[1]);
    c->friction = root(at[0].friction * at[1].friction);
    c->restitution = greater(at[0].restitution, at[1].restitution);
    fetch_whole(next, 1);

    load_four(manifolds, offsetof(mwi_manifold, forces.normal_forces), c->normal_impulses);
    const wide least_gap = place_points(c, manifolds, at);
    fetch_whole(next, 2);
    const tensor slip_response = find_responses(c);
    fetch_whole(next, 3);
    find_friction_mass(c, &slip_response);
    fetch_whole(next, 4);
    load_forces(c, manifolds, world->substep);
    load_rolling(c, pairs, world->substep);
    fetch_whole(next, 5);
    return any(least_gap < -MWI_DEEP * c->slop);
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
        fetch_share(next->constraints, offsetof(contact, normal_impulses), sizeof(contact), share);
        fetch_pairs(next, offsetof(mwi_pair, manifold.forces), share);
    }
}

/* Leaves the constraint's normal impulses at zero, for position correction. */
static inline void store(const mw_world *world, mwi_pair *const pairs[LANES], contact *c,
                         const upcoming *next) {
    char *manifolds[LANES];
    find_manifolds(pairs, manifolds);
    fetch_forces(next, 0);
    const wide rate = all(1 / world->substep);
    const wide share = choose(c->age >= MWI_SETTLING_AGE, all(AVERAGING), all(1));
    const wide3 friction_impulse =
        add(times(c->axes[0], c->friction_impulse.x), times(c->axes[1], c->friction_impulse.y));
    store_forces(manifolds, offsetof(mwi_forces, normal_forces), c->normal_impulses, rate, share);
    fetch_forces(next, 1);
    store_forces(
        manifolds, offsetof(mwi_forces, friction),
        (wide[]){friction_impulse.x, friction_impulse.y, friction_impulse.z, c->friction_impulse.z},
        rate, share);
    if (any(c->rolling_arm > 0)) {
        store_rolling(c, pairs, rate);
    }
    fetch_forces(next, 2);
    const wide age = world->has_stepped ? c->age + 1 : all(MWI_SETTLING_AGE);
    const mask is_loaded = total_of(c->normal_impulses) > 0;
    store_four(manifolds, offsetof(mwi_manifold, is_sliding),
               (wide[]){only(c->is_sliding, all(1)), only(is_loaded, age), all(0), all(0)});
    memset(c->normal_impulses, 0, sizeof c->normal_impulses);
}

#endif
