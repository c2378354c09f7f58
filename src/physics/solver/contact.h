/* The solver's notes on a contact, and how it acts on its two bodies.
 *
 * A contact has six freedoms at its centre of pressure. Friction works on three: the two slips, and
 * the twist times the contact's radius. The pushes work on the rest: two tilts, and the rise. */
#ifndef MWI_PHYSICS_SOLVER_CONTACT_H
#define MWI_PHYSICS_SOLVER_CONTACT_H

#include "physics/solver/solver.h"
#include "physics/solver/wide.h"

#define POINTS MWI_TOUCH_POINTS

/* Velocities, or impulses. */
typedef struct freedoms {
    wide3 slip;
    wide3 lift;
} freedoms;

typedef struct party {
    wide3 arm; /* from its centre of mass to the contact's */
    wide inverse_mass;
    tensor inverse_inertia;
} party;

typedef struct contact {
    uint32_t bodies[2][LANES];
    party parties[2];
    wide radius;
    wide along[POINTS]; /* each point's place on the first tangent, and on the second */
    wide across[POINTS];
    wide gaps[POINTS];
    wide slop;

    /* The velocities that unit impulses make. */
    tensor lift_response;
    wide3 slip_by_lift[3]; /* a column for each lift */

    /* The same while it sticks: the impulse that undoes a slip, and what is then left of a lift. */
    tensor stopping;
    tensor stuck_response;
    wide gentle_stopping; /* a scalar that never overshoots */

    wide friction;
    wide restitution;
    mask was_sliding;

    /* Storing reads only these. */
    wide pushes[POINTS];
    wide3 rub; /* the impulse of friction */
    mask is_sliding;
    wide age;
    wide3 axes[3]; /* two tangents and the normal */
} contact;

_Static_assert(sizeof(contact) <= MWI_CONTACT_DOUBLES * sizeof(wide), "the notes need more room");

typedef struct mover {
    wide3 linear;
    wide load;
    wide3 angular;
} mover;

static inline void load_movers(const contact *c, mwi_velocity *list, mover movers[2]) {
    for (size_t k = 0; k < 2; k++) {
        char *records[LANES];
        for (size_t lane = 0; lane < LANES; lane++) {
            records[lane] = (char *)&list[c->bodies[k][lane]];
        }
        wide four[4];
        load_four(records, offsetof(mwi_velocity, linear), four);
        movers[k].linear = (wide3){four[0], four[1], four[2]};
        movers[k].load = four[3];
        load_four(records, offsetof(mwi_velocity, angular), four);
        movers[k].angular = (wide3){four[0], four[1], four[2]};
    }
}

static inline freedoms relative_velocity(const contact *c, const mover movers[2]) {
    const wide3 first = add(movers[0].linear, cross(movers[0].angular, c->parties[0].arm));
    const wide3 second = add(movers[1].linear, cross(movers[1].angular, c->parties[1].arm));
    const wide3 linear = by_rows(c->axes, subtract(second, first));
    const wide3 angular = by_rows(c->axes, subtract(movers[1].angular, movers[0].angular));
    return (freedoms){{linear.x, linear.y, angular.z * c->radius},
                      {angular.x, angular.y, linear.z}};
}

static inline wide rise_at(const contact *c, size_t point, wide3 lift) {
    return lift.z + lift.x * c->across[point] - lift.y * c->along[point];
}

static inline wide3 lift_of(const contact *c, const wide pushes[POINTS]) {
    wide3 lift = {0};
    for (size_t i = 0; i < POINTS; i++) {
        lift = add(lift, (wide3){pushes[i] * c->across[i], -pushes[i] * c->along[i], pushes[i]});
    }
    return lift;
}

static inline wide total_of(const wide pushes[POINTS]) {
    return (pushes[0] + pushes[1]) + (pushes[2] + pushes[3]);
}

/* Only the lanes that are `chosen` are written. Other threads read the bodies that cannot move. */
static inline void store_mover(const contact *c, size_t which, mwi_velocity *list, mask chosen,
                               const mover *m) {
    mwi_velocity nowhere;
    const mask written = chosen & (c->parties[which].inverse_mass > 0);
    char *records[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        records[lane] = (char *)(written[lane] != 0 ? &list[c->bodies[which][lane]] : &nowhere);
    }
    store_four(records, offsetof(mwi_velocity, linear),
               (wide[]){m->linear.x, m->linear.y, m->linear.z, m->load});
    store_four(records, offsetof(mwi_velocity, angular),
               (wide[]){m->angular.x, m->angular.y, m->angular.z, all(0)});
}

static inline void apply_impulse(const contact *c, freedoms impulse, mask chosen,
                                 mwi_velocity *list, mover movers[2]) {
    wide3 force = by_columns(c->axes, (wide3){impulse.slip.x, impulse.slip.y, impulse.lift.z});
    wide3 torque =
        by_columns(c->axes, (wide3){impulse.lift.x, impulse.lift.y, impulse.slip.z * c->radius});
    for (size_t k = 0; k < 2; k++) {
        const party *p = &c->parties[k];
        const wide3 linear = times(force, p->inverse_mass);
        const wide3 angular = by_tensor(&p->inverse_inertia, add(cross(p->arm, force), torque));
        mover *m = &movers[k];
        m->linear = k == 0 ? subtract(m->linear, linear) : add(m->linear, linear);
        m->angular = k == 0 ? subtract(m->angular, angular) : add(m->angular, angular);
        m->load += total_of(c->pushes);
        store_mover(c, k, list, chosen, m);
    }
}

#endif
