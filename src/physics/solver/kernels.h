/* The solver's stages, for one slab. This is compiled once for each width of vector. */
#ifndef MWI_PHYSICS_SOLVER_KERNELS_H
#define MWI_PHYSICS_SOLVER_KERNELS_H

#include "physics/solver/prepare.h"
#include "physics/solver/pushes.h"

#include <stdalign.h>

#define STATIC_FRICTION 1.5 /* times the sliding kind */

/* A gap of this many slops is shut, so that a resting face has no corners to rock between. */
#define CUSHION 0.01

/* An overlap loses this share in a substep, at no more than this many slops a second, which is
 * twice the scale. */
#define SHOVING_SHARE 0.1
#define SHOVING_SPEED 500.0

/* Speeds, in slops a substep: one that is none, and a change that is worth another pass. */
#define NO_SPEED 1e-9
#define SMALL_SPEED 1e-5

typedef struct setting {
    mwi_velocity *velocities;
    wide rate;  /* substeps a second */
    wide3 fall; /* the velocity that gravity adds in one */
} setting;

typedef struct impulses {
    wide pushes[POINTS];
    wide3 rub;
} impulses;

static inline wide3 added_lift(const contact *c, const wide pushes[POINTS]) {
    wide added[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        added[i] = pushes[i] - c->pushes[i];
    }
    return lift_of(c, added);
}

/* Solves all six freedoms as one, and returns the lanes in which friction can hold that. */
static inline mask try_sticking(const contact *c, freedoms v, const wide targets[POINTS],
                                mask chosen, wide tolerance, impulses *out) {
    const wide3 stop = by_tensor(&c->stopping, v.slip);
    const wide3 lift = subtract(v.lift, by_rows(c->slip_by_lift, stop));
    memcpy(out->pushes, c->pushes, sizeof out->pushes);
    find_pushes(c, &c->stuck_response, lift, targets, chosen, tolerance, out->pushes);
    const wide3 slip = add(v.slip, by_columns(c->slip_by_lift, added_lift(c, out->pushes)));
    out->rub = subtract(c->rub, by_tensor(&c->stopping, slip));
    const wide limit = STATIC_FRICTION * c->friction * total_of(out->pushes);
    return chosen & (dot(out->rub, out->rub) <= limit * limit);
}

/* Friction against the slip, of at most `limit`. Returns the lanes in which that is not enough. */
static inline mask rub_against(const contact *c, wide3 slip, wide limit, wide3 *rub) {
    const wide3 wanted = subtract(*rub, times(slip, c->gentle_stopping));
    const wide squared = dot(wanted, wanted);
    const mask slides = squared > limit * limit;
    *rub = times(wanted, choose(slides, limit / root(squared), all(1)));
    return slides;
}

static inline void slide(contact *c, freedoms v, const wide targets[POINTS], mask chosen,
                         wide tolerance, impulses *out) {
    wide pushes[POINTS];
    memcpy(pushes, c->pushes, sizeof pushes);
    find_pushes(c, &c->lift_response, v.lift, targets, chosen, tolerance, pushes);
    const wide3 slip = add(v.slip, by_columns(c->slip_by_lift, added_lift(c, pushes)));
    wide3 rub = c->rub;
    c->is_sliding |= chosen & rub_against(c, slip, c->friction * total_of(pushes), &rub);
    out->rub = choose3(chosen, rub, out->rub);
    for (size_t i = 0; i < POINTS; i++) {
        out->pushes[i] = choose(chosen, pushes[i], out->pushes[i]);
    }
}

/* Takes the new impulses in the lanes that are chosen. True if that changed a velocity much. */
static inline bool adopt(contact *c, const setting *s, const impulses *found, mask chosen,
                         mover movers[2]) {
    const freedoms added = {subtract(found->rub, c->rub), added_lift(c, found->pushes)};
    c->rub = choose3(chosen, found->rub, c->rub);
    for (size_t i = 0; i < POINTS; i++) {
        c->pushes[i] = choose(chosen, found->pushes[i], c->pushes[i]);
    }
    apply_impulse(c, added, chosen, s->velocities, movers);
    const wide size = magnitude(added.lift.z) + magnitude(added.slip.x) + magnitude(added.slip.y);
    const wide change = size * (c->parties[0].inverse_mass + c->parties[1].inverse_mass);
    return any(chosen & (change > SMALL_SPEED * c->slop * s->rate));
}

static inline mask find_busy(const contact *c, wide3 lift, const wide targets[POINTS],
                             wide tolerance) {
    mask busy = total_of(c->pushes) > 0;
    for (size_t i = 0; i < POINTS; i++) {
        busy |= rise_at(c, i, lift) - targets[i] < -tolerance;
    }
    return busy;
}

static inline wide opening_of(const contact *c, size_t point) {
    return greater(c->gaps[point] - CUSHION * c->slop, all(0));
}

/* A point may close its gap in this substep, and no more. */
static inline bool solve(contact *c, const setting *s, const upcoming *next) {
    fetch_notes(next, 0);
    mover movers[2];
    load_movers(c, s->velocities, movers);
    const freedoms v = relative_velocity(c, movers);
    fetch_notes(next, 1);
    const wide tolerance = NO_SPEED * c->slop * s->rate;
    wide targets[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        targets[i] = -opening_of(c, i) * s->rate;
    }
    const mask busy = find_busy(c, v.lift, targets, tolerance);
    fetch_notes(next, 2);
    if (!any(busy)) {
        return false;
    }
    impulses found = {0};
    mask sticks = busy & ~c->was_sliding;
    if (any(sticks)) {
        sticks = try_sticking(c, v, targets, sticks, tolerance, &found);
    }
    fetch_notes(next, 3);
    fetch_notes(next, 4);
    c->is_sliding &= ~busy;
    if (any(busy & ~sticks)) {
        slide(c, v, targets, busy & ~sticks, tolerance, &found);
    }
    const bool changed = adopt(c, s, &found, busy, movers);
    fetch_notes(next, 5);
    return changed;
}

static inline bool shove(contact *c, const setting *s) {
    mover movers[2];
    load_movers(c, s->velocities, movers);
    const freedoms v = relative_velocity(c, movers);
    const wide tolerance = NO_SPEED * c->slop * s->rate;
    wide targets[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        const wide depth = greater(-c->gaps[i] - DEEP / 2 * c->slop, all(0));
        targets[i] = lesser(SHOVING_SHARE * depth * s->rate, SHOVING_SPEED * c->slop) -
                     opening_of(c, i) * s->rate;
    }
    const mask busy = find_busy(c, v.lift, targets, tolerance);
    if (!any(busy)) {
        return false;
    }
    impulses found = {.rub = c->rub};
    memcpy(found.pushes, c->pushes, sizeof found.pushes);
    find_pushes(c, &c->lift_response, v.lift, targets, busy, tolerance, found.pushes);
    return adopt(c, s, &found, busy, movers);
}

static inline void remember(const contact *c, const setting *s) {
    const mask is_loaded = total_of(c->pushes) > 0;
    if (any(is_loaded)) {
        mover movers[2];
        load_movers(c, s->velocities, movers);
        apply_impulse(c, (freedoms){c->rub, lift_of(c, c->pushes)}, is_loaded, s->velocities,
                      movers);
    }
}

/* Gives targets that stop the points which hit in this substep, and free the rest. Returns the
 * restitution, or 0 for no bounce. A body turns back a little short of the surface, so that is the
 * one which gives it the energy that it would have had on coming back there. */
static inline wide find_hits(const contact *c, const setting *s, wide3 lift, wide closing,
                             wide targets[POINTS]) {
    const wide slowest = 2 * magnitude(dot(s->fall, c->axes[2]));
    const wide threshold = greater(slowest, SMALL_SPEED * c->slop * s->rate);
    wide speed = {0};
    wide gap = all(HUGE_VAL);
    for (size_t i = 0; i < POINTS; i++) {
        const wide incoming = -rise_at(c, i, lift);
        const mask hits =
            (incoming > threshold) & (incoming + closing > opening_of(c, i) * s->rate);
        targets[i] = only(~hits, all(MWI_NO_LEVEL));
        speed = greater(only(hits, incoming), speed);
        gap = choose(hits, lesser(greater(c->gaps[i], all(0)), gap), gap);
    }
    const wide kept = c->restitution * c->restitution;
    const wide squared = kept - (1 - kept) * 2 * closing * s->rate * gap / (speed * speed);
    return root(only((speed > 0) & (kept > 0) & (squared > 0), lesser(squared, all(1))));
}

/* Each impact is taken alone and before gravity acts, which can never add energy: the pushes that
 * would stop it, times 1 + e, and then friction. */
static inline bool bounce(contact *c, const setting *s) {
    if (!any(c->restitution > 0)) {
        return false;
    }
    mover movers[2];
    load_movers(c, s->velocities, movers);
    freedoms v = relative_velocity(c, movers);
    const wide3 fall = subtract(only3(c->parties[1].inverse_mass > 0, s->fall),
                                only3(c->parties[0].inverse_mass > 0, s->fall));
    const wide3 gained = by_rows(c->axes, fall);
    v.slip = subtract(v.slip, (wide3){gained.x, gained.y, all(0)});
    v.lift.z -= gained.z;
    wide targets[POINTS];
    const wide restitution = find_hits(c, s, v.lift, -gained.z, targets);
    const mask bounces = restitution > 0;
    if (!any(bounces)) {
        return false;
    }
    wide pushes[POINTS] = {0};
    find_pushes(c, &c->lift_response, v.lift, targets, bounces, all(0), pushes);
    freedoms impulse = {.lift = times(lift_of(c, pushes), 1 + restitution)};
    const wide3 slip = add(v.slip, by_columns(c->slip_by_lift, impulse.lift));
    const wide3 stop = times(by_tensor(&c->stopping, slip), all(-1));
    const wide limit = c->friction * impulse.lift.z;
    rub_against(c, slip, limit, &impulse.slip);
    impulse.slip = choose3(dot(stop, stop) <= limit * limit, stop, impulse.slip);

    c->rub = only3(~bounces, c->rub);
    for (size_t i = 0; i < POINTS; i++) {
        c->pushes[i] = only(~bounces, c->pushes[i]);
    }
    apply_impulse(c, impulse, bounces, s->velocities, movers);
    return true;
}

static inline bool run_stage(const mw_world *world, const setting *s, mwi_stage stage,
                             mwi_pair *const pairs[LANES], contact *c, const upcoming *next) {
    switch (stage) {
    case MWI_PREPARE:
        return prepare(world, pairs, c, next);
    case MWI_BOUNCE:
        return bounce(c, s);
    case MWI_REMEMBER:
        remember(c, s);
        return false;
    case MWI_PREPARE_AND_REMEMBER: {
        const bool is_deep = prepare(world, pairs, c, next);
        remember(c, s);
        return is_deep;
    }
    case MWI_SOLVE:
        return solve(c, s, next);
    case MWI_SHOVE:
        return shove(c, s);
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
                                                mwi_stage stage, bool backwards) {
    const mwi_solver *solver = world->solver;
    const mwi_vec3 fall = mwi_scale(world->gravity, world->substep);
    const setting s = {stage == MWI_SHOVE ? solver->shoves.items : solver->velocities.items,
                       all(1 / world->substep),
                       {all(fall.x), all(fall.y), all(fall.z)}};
    const mwi_group *groups = solver->plan.groups.items;
    char *notes = (char *)solver->notes.items;
    contact *contacts = (contact *)(notes + -(uintptr_t)notes % alignof(contact));
    bool outcome = false;
    for (size_t n = 0; n < slab.group_count; n++) {
        const size_t i = group_at(slab, n, backwards);
        const size_t later =
            group_at(slab, mwi_min(n + GROUPS_AHEAD, slab.group_count - 1), backwards);
        for (size_t first = 0; first < groups[i].count; first += LANES) {
            upcoming next = {.notes = &contacts[(later * MWI_GROUP_SIZE + first) / LANES]};
            mwi_pair *pairs[LANES];
            find_pairs(world, &groups[later], first, next.pairs);
            find_pairs(world, &groups[i], first, pairs);
            contact *c = &contacts[(i * MWI_GROUP_SIZE + first) / LANES];
            outcome |= run_stage(world, &s, stage, pairs, c, &next);
        }
    }
    return outcome;
}

#endif
