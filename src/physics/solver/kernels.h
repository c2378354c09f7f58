/* The solver's phases for one slab: warm starting, velocity iterations with Coulomb friction,
 * restitution, and position correction by split impulses. This is compiled once for each SIMD
 * width. */
#ifndef MWI_PHYSICS_SOLVER_KERNELS_H
#define MWI_PHYSICS_SOLVER_KERNELS_H

#include "physics/solver/block_solver.h"
#include "physics/solver/prepare.h"

#include <stdalign.h>

/* A gap of this many slops counts as closed, so that a resting face cannot rock between corners. */
#define CLOSED_GAP 0.01

/* In slops a substep: the speed that counts as zero, and the velocity change below which the
 * iterations have converged. */
#define ZERO_SPEED 1e-9
#define CONVERGED_SPEED 1e-5

typedef struct setting {
    mwi_velocity *velocities;
    wide rate;  /* substeps a second */
    wide3 fall; /* the velocity that gravity adds in a substep */
} setting;

typedef struct impulses {
    wide normal_impulses[POINTS];
    wide3 friction_impulse;
} impulses;

static inline wide3 added_resultant(const contact *c, const wide normal_impulses[POINTS]) {
    wide added[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        added[i] = normal_impulses[i] - c->normal_impulses[i];
    }
    return resultant(c, added);
}

/* Solves all six degrees of freedom with no slip, and returns the lanes in which the impulse lies
 * within the static friction cone. */
static inline mask try_sticking(const contact *c, contact_dofs v, const wide targets[POINTS],
                                mask chosen, wide tolerance, impulses *out) {
    const wide3 stop = by_tensor(&c->friction_mass, v.slip);
    const wide3 normal_dofs = subtract(v.normal_dofs, by_rows(c->coupling, stop));
    memcpy(out->normal_impulses, c->normal_impulses, sizeof out->normal_impulses);
    solve_normal_block(c, &c->stuck_response, normal_dofs, targets, chosen, tolerance,
                       out->normal_impulses);
    const wide3 slip =
        add(v.slip, by_columns(c->coupling, added_resultant(c, out->normal_impulses)));
    out->friction_impulse = subtract(c->friction_impulse, by_tensor(&c->friction_mass, slip));
    const wide limit = MWI_STATIC_FRICTION * c->friction * total_of(out->normal_impulses);
    return chosen & (dot(out->friction_impulse, out->friction_impulse) <= limit * limit);
}

/* Turns a friction impulse of at most `limit` against `slip`. Returns the lanes that still slip. */
static inline mask resist(wide3 slip, wide mass, wide limit, wide3 *impulse) {
    const wide3 wanted = subtract(*impulse, times(slip, mass));
    const wide squared = dot(wanted, wanted);
    const mask slides = squared > limit * limit;
    *impulse = times(wanted, choose(slides, limit / root(squared), all(1)));
    return slides;
}

static inline void slide(contact *c, contact_dofs v, const wide targets[POINTS], mask chosen,
                         wide tolerance, impulses *out) {
    wide normal_impulses[POINTS];
    memcpy(normal_impulses, c->normal_impulses, sizeof normal_impulses);
    solve_normal_block(c, &c->normal_response, v.normal_dofs, targets, chosen, tolerance,
                       normal_impulses);
    const wide3 slip = add(v.slip, by_columns(c->coupling, added_resultant(c, normal_impulses)));
    wide3 friction_impulse = c->friction_impulse;
    c->is_sliding |= chosen & resist(slip, c->sliding_mass, c->friction * total_of(normal_impulses),
                                     &friction_impulse);
    out->friction_impulse = choose3(chosen, friction_impulse, out->friction_impulse);
    for (size_t i = 0; i < POINTS; i++) {
        out->normal_impulses[i] = choose(chosen, normal_impulses[i], out->normal_impulses[i]);
    }
}

/* Takes the new impulses in the lanes that are chosen. True if that changed a velocity much. */
static inline bool adopt(contact *c, const setting *s, const impulses *found, mask chosen,
                         body_velocity motions[2]) {
    const contact_dofs added = {subtract(found->friction_impulse, c->friction_impulse),
                                added_resultant(c, found->normal_impulses)};
    c->friction_impulse = choose3(chosen, found->friction_impulse, c->friction_impulse);
    for (size_t i = 0; i < POINTS; i++) {
        c->normal_impulses[i] = choose(chosen, found->normal_impulses[i], c->normal_impulses[i]);
    }
    apply_impulse(c, added, chosen, s->velocities, motions);
    const wide size =
        magnitude(added.normal_dofs.z) + magnitude(added.slip.x) + magnitude(added.slip.y);
    const wide change = size * (c->sides[0].inverse_mass + c->sides[1].inverse_mass);
    return any(chosen & (change > CONVERGED_SPEED * c->slop * s->rate));
}

static inline mask find_active(const contact *c, wide3 normal_dofs, const wide targets[POINTS],
                               wide tolerance) {
    mask active = total_of(c->normal_impulses) > 0;
    for (size_t i = 0; i < POINTS; i++) {
        active |= normal_velocity(c, i, normal_dofs) - targets[i] < -tolerance;
    }
    return active;
}

static inline wide open_gap(const contact *c, size_t point) {
    return greater(c->gaps[point] - CLOSED_GAP * c->slop, all(0));
}

/* Rolling friction: an angular impulse of at most the normal impulse times `rolling_arm`, against
 * the relative spin. It also stops a ball that spins on the spot. True if it changed a spin much.
 */
static inline bool resist_rolling(contact *c, const setting *s, mask chosen,
                                  body_velocity motions[2]) {
    const tensor *a = &c->sides[0].inverse_inertia;
    const tensor *b = &c->sides[1].inverse_inertia;
    const tensor response = {a->xx + b->xx, a->yy + b->yy, a->zz + b->zz,
                             a->xy + b->xy, a->xz + b->xz, a->yz + b->yz};
    const tensor inertia = invert(&response);
    const wide3 spin = subtract(motions[1].angular, motions[0].angular);
    const wide limit = c->rolling_arm * total_of(c->normal_impulses);
    const wide3 stop = subtract(c->rolling_impulse, by_tensor(&inertia, spin));
    wide3 impulse = c->rolling_impulse;
    resist(spin, 1 / eigenvalue_bound(&response), limit, &impulse);
    impulse = choose3(dot(stop, stop) <= limit * limit, stop, impulse);
    const wide3 added = subtract(impulse, c->rolling_impulse);
    c->rolling_impulse = choose3(chosen, impulse, c->rolling_impulse);
    turn_bodies(c, added, chosen, motions);
    const wide3 change = by_tensor(&response, added);
    const wide converged = CONVERGED_SPEED * MWI_SLOP * s->rate;
    return any(chosen & (dot(change, change) > converged * converged));
}

/* One velocity iteration. Contacts are speculative: a point may close its gap in this substep, and
 * no more. */
static inline bool solve(contact *c, const setting *s, const upcoming *next) {
    fetch_constraint(next, 0);
    body_velocity motions[2];
    load_velocities(c, s->velocities, motions);
    const mask rolls = (c->rolling_arm * total_of(c->normal_impulses) > 0) |
                       (dot(c->rolling_impulse, c->rolling_impulse) > 0);
    const bool has_turned = any(rolls) && resist_rolling(c, s, rolls, motions);
    const contact_dofs v = relative_velocity(c, motions);
    fetch_constraint(next, 1);
    const wide tolerance = ZERO_SPEED * c->slop * s->rate;
    wide targets[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        targets[i] = -open_gap(c, i) * s->rate;
    }
    const mask active = find_active(c, v.normal_dofs, targets, tolerance) | rolls;
    fetch_constraint(next, 2);
    if (!any(active)) {
        return false;
    }
    impulses found = {0};
    mask sticks = active & ~c->was_sliding;
    if (any(sticks)) {
        sticks = try_sticking(c, v, targets, sticks, tolerance, &found);
    }
    fetch_constraint(next, 3);
    fetch_constraint(next, 4);
    c->is_sliding &= ~active;
    if (any(active & ~sticks)) {
        slide(c, v, targets, active & ~sticks, tolerance, &found);
    }
    const bool changed = adopt(c, s, &found, active, motions);
    fetch_constraint(next, 5);
    return changed || has_turned;
}

static inline bool correct_positions(contact *c, const setting *s) {
    body_velocity motions[2];
    load_velocities(c, s->velocities, motions);
    const contact_dofs v = relative_velocity(c, motions);
    const wide tolerance = ZERO_SPEED * c->slop * s->rate;
    wide targets[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        const wide depth = greater(-c->gaps[i] - MWI_DEEP / 2 * c->slop, all(0));
        targets[i] =
            lesser(MWI_CORRECTION_SHARE * depth * s->rate, MWI_CORRECTION_SPEED * c->slop) -
            open_gap(c, i) * s->rate;
    }
    const mask active = find_active(c, v.normal_dofs, targets, tolerance);
    if (!any(active)) {
        return false;
    }
    impulses found = {.friction_impulse = c->friction_impulse};
    memcpy(found.normal_impulses, c->normal_impulses, sizeof found.normal_impulses);
    solve_normal_block(c, &c->normal_response, v.normal_dofs, targets, active, tolerance,
                       found.normal_impulses);
    return adopt(c, s, &found, active, motions);
}

static inline void warm_start(const contact *c, const setting *s) {
    const mask is_loaded = total_of(c->normal_impulses) > 0;
    if (any(is_loaded)) {
        body_velocity motions[2];
        load_velocities(c, s->velocities, motions);
        if (any(c->rolling_arm > 0)) {
            turn_bodies(c, c->rolling_impulse, c->rolling_arm > 0, motions);
        }
        apply_impulse(c, (contact_dofs){c->friction_impulse, resultant(c, c->normal_impulses)},
                      is_loaded, s->velocities, motions);
    }
}

/* Sets targets that stop the points which hit in this substep, and leave the rest free. Returns the
 * restitution, or 0 for no bounce. A speculative contact bounces a little short of the surface, so
 * the restitution is adjusted to give the energy of a bounce at the surface. */
static inline wide find_hits(const contact *c, const setting *s, wide3 normal_dofs, wide closing,
                             wide targets[POINTS]) {
    const wide slowest = 2 * magnitude(dot(s->fall, c->axes[2]));
    const wide threshold = greater(slowest, CONVERGED_SPEED * c->slop * s->rate);
    wide speed = {0};
    wide gap = all(HUGE_VAL);
    for (size_t i = 0; i < POINTS; i++) {
        const wide incoming = -normal_velocity(c, i, normal_dofs);
        const mask hits = (incoming > threshold) & (incoming + closing > open_gap(c, i) * s->rate);
        targets[i] = only(~hits, all(MWI_NO_POINT));
        speed = greater(only(hits, incoming), speed);
        gap = choose(hits, lesser(greater(c->gaps[i], all(0)), gap), gap);
    }
    const wide kept = c->restitution * c->restitution;
    const wide squared = kept - (1 - kept) * 2 * closing * s->rate * gap / (speed * speed);
    return root(only((speed > 0) & (kept > 0) & (squared > 0), lesser(squared, all(1))));
}

/* Restitution. Each impact is solved alone and before gravity acts, so it never adds energy: the
 * normal impulses that would stop it, times 1 + e, and then friction. */
static inline bool bounce(contact *c, const setting *s) {
    if (!any(c->restitution > 0)) {
        return false;
    }
    body_velocity motions[2];
    load_velocities(c, s->velocities, motions);
    contact_dofs v = relative_velocity(c, motions);
    const wide3 fall = subtract(only3(c->sides[1].inverse_mass > 0, s->fall),
                                only3(c->sides[0].inverse_mass > 0, s->fall));
    const wide3 gained = by_rows(c->axes, fall);
    v.slip = subtract(v.slip, (wide3){gained.x, gained.y, all(0)});
    v.normal_dofs.z -= gained.z;
    wide targets[POINTS];
    const wide restitution = find_hits(c, s, v.normal_dofs, -gained.z, targets);
    const mask bounces = restitution > 0;
    if (!any(bounces)) {
        return false;
    }
    wide normal_impulses[POINTS] = {0};
    solve_normal_block(c, &c->normal_response, v.normal_dofs, targets, bounces, all(0),
                       normal_impulses);
    contact_dofs impulse = {.normal_dofs = times(resultant(c, normal_impulses), 1 + restitution)};
    const wide3 slip = add(v.slip, by_columns(c->coupling, impulse.normal_dofs));
    const wide3 stop = times(by_tensor(&c->friction_mass, slip), all(-1));
    const wide limit = c->friction * impulse.normal_dofs.z;
    resist(slip, c->sliding_mass, limit, &impulse.slip);
    impulse.slip = choose3(dot(stop, stop) <= limit * limit, stop, impulse.slip);

    c->friction_impulse = only3(~bounces, c->friction_impulse);
    c->rolling_impulse = only3(~bounces, c->rolling_impulse);
    for (size_t i = 0; i < POINTS; i++) {
        c->normal_impulses[i] = only(~bounces, c->normal_impulses[i]);
    }
    apply_impulse(c, impulse, bounces, s->velocities, motions);
    return true;
}

static inline bool run_phase(const mw_world *world, const setting *s, mwi_solver_phase phase,
                             mwi_pair *const pairs[LANES], contact *c, const upcoming *next) {
    switch (phase) {
    case MWI_PREPARE:
        return prepare(world, pairs, c, next);
    case MWI_RESTITUTION:
        return bounce(c, s);
    case MWI_WARM_START:
        warm_start(c, s);
        return false;
    case MWI_PREPARE_AND_WARM_START: {
        const bool is_deep = prepare(world, pairs, c, next);
        warm_start(c, s);
        return is_deep;
    }
    case MWI_SOLVE:
        return solve(c, s, next);
    case MWI_CORRECT_POSITIONS:
        return correct_positions(c, s);
    case MWI_STORE:
        store(world, pairs, c, next);
        return false;
    }
    return false;
}

static inline size_t group_at(mwi_slab slab, size_t turn, bool backwards) {
    return slab.first_group + (backwards ? slab.group_count - 1 - turn : turn);
}

/* Lanes past the group's end repeat its last contact, and write the same results again. */
static inline void find_pairs(const mw_world *world, const mwi_group *group, size_t first,
                              mwi_pair *pairs[LANES]) {
    for (size_t lane = 0; lane < LANES; lane++) {
        pairs[lane] = &world->pairs.items[group->pairs[mwi_min(first + lane, group->count - 1)]];
    }
}

__attribute__((flatten)) static bool solve_slab(const mw_world *world, mwi_slab slab,
                                                mwi_solver_phase phase, bool backwards) {
    const mwi_solver *solver = world->solver;
    const mwi_vec3 fall = mwi_scale(world->gravity, world->substep);
    const setting s = {phase == MWI_CORRECT_POSITIONS ? solver->corrections.items
                                                      : solver->velocities.items,
                       all(1 / world->substep),
                       {all(fall.x), all(fall.y), all(fall.z)}};
    const mwi_group *groups = solver->partition.groups.items;
    char *constraints = (char *)solver->constraints.items;
    contact *contacts = (contact *)(constraints + -(uintptr_t)constraints % alignof(contact));
    bool outcome = false;
    for (size_t n = 0; n < slab.group_count; n++) {
        const size_t i = group_at(slab, n, backwards);
        const size_t later =
            group_at(slab, mwi_min(n + GROUPS_AHEAD, slab.group_count - 1), backwards);
        for (size_t first = 0; first < groups[i].count; first += LANES) {
            upcoming next = {.constraints = &contacts[(later * MWI_GROUP_SIZE + first) / LANES]};
            mwi_pair *pairs[LANES];
            find_pairs(world, &groups[later], first, next.pairs);
            find_pairs(world, &groups[i], first, pairs);
            contact *c = &contacts[(i * MWI_GROUP_SIZE + first) / LANES];
            outcome |= run_phase(world, &s, phase, pairs, c, &next);
        }
    }
    return outcome;
}

#endif
