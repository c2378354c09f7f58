/* The contact constraint, and how its impulses act on its two bodies.
 *
 * A contact has six degrees of freedom at its centre of pressure. Friction acts on three, the
 * `slip`: two tangents, and the twist times the contact's radius. The normal impulses act on the
 * rest, `normal_dofs`: rotation about each tangent, and translation along the normal. */
#ifndef MWI_PHYSICS_SOLVER_CONTACT_H
#define MWI_PHYSICS_SOLVER_CONTACT_H

#include "physics/solver/solver.h"
#include "physics/solver/wide.h"

#define POINTS MWI_MANIFOLD_POINTS

/* Velocities, or impulses. */
typedef struct contact_dofs {
    wide3 slip;
    wide3 normal_dofs;
} contact_dofs;

typedef struct contact_body {
    wide3 arm; /* from its centre of mass to the contact's */
    wide inverse_mass;
    tensor inverse_inertia;
} contact_body;

typedef struct contact {
    uint32_t bodies[2][LANES];
    contact_body sides[2];
    wide radius;
    wide along[POINTS]; /* each point's place on the first tangent, and on the second */
    wide across[POINTS];
    wide gaps[POINTS];
    wide slop;

    /* Inverse effective masses: the velocities that unit impulses cause. */
    tensor normal_response;
    wide3 coupling[3]; /* the slip from each of `normal_dofs` */

    /* For static friction: the effective mass of the slip, and the inverse effective mass of
     * `normal_dofs` with the slip held at zero (a Schur complement). */
    tensor friction_mass;
    tensor stuck_response;
    wide sliding_mass; /* a lower bound on `friction_mass`, which never overshoots */

    wide friction;
    wide restitution;
    mask was_sliding;

    /* Storing reads only these. */
    wide normal_impulses[POINTS];
    wide3 friction_impulse; /* along the two tangents, and the twist */
    wide3 rolling_impulse;  /* an angular impulse, in the world's axes */
    wide rolling_arm;
    mask is_sliding;
    wide age;
    wide3 axes[3]; /* two tangents and the normal */
} contact;

_Static_assert(sizeof(contact) <= MWI_CONTACT_DOUBLES * sizeof(wide),
               "MWI_CONTACT_DOUBLES is too small");

typedef struct body_velocity {
    wide3 linear;
    wide load;
    wide3 angular;
} body_velocity;

static inline void load_velocities(const contact *c, mwi_velocity *list, body_velocity motions[2]) {
    for (size_t k = 0; k < 2; k++) {
        char *records[LANES];
        for (size_t lane = 0; lane < LANES; lane++) {
            records[lane] = (char *)&list[c->bodies[k][lane]];
        }
        wide four[4];
        load_four(records, offsetof(mwi_velocity, linear), four);
        motions[k].linear = (wide3){four[0], four[1], four[2]};
        motions[k].load = four[3];
        load_four(records, offsetof(mwi_velocity, angular), four);
        motions[k].angular = (wide3){four[0], four[1], four[2]};
    }
}

static inline contact_dofs relative_velocity(const contact *c, const body_velocity motions[2]) {
    const wide3 first = add(motions[0].linear, cross(motions[0].angular, c->sides[0].arm));
    const wide3 second = add(motions[1].linear, cross(motions[1].angular, c->sides[1].arm));
    const wide3 linear = by_rows(c->axes, subtract(second, first));
    const wide3 angular = by_rows(c->axes, subtract(motions[1].angular, motions[0].angular));
    return (contact_dofs){{linear.x, linear.y, angular.z * c->radius},
                          {angular.x, angular.y, linear.z}};
}

static inline wide normal_velocity(const contact *c, size_t point, wide3 normal_dofs) {
    return normal_dofs.z + normal_dofs.x * c->across[point] - normal_dofs.y * c->along[point];
}

static inline wide3 resultant(const contact *c, const wide normal_impulses[POINTS]) {
    wide3 normal_dofs = {0};
    for (size_t i = 0; i < POINTS; i++) {
        normal_dofs =
            add(normal_dofs, (wide3){normal_impulses[i] * c->across[i],
                                     -normal_impulses[i] * c->along[i], normal_impulses[i]});
    }
    return normal_dofs;
}

static inline wide total_of(const wide normal_impulses[POINTS]) {
    return (normal_impulses[0] + normal_impulses[1]) + (normal_impulses[2] + normal_impulses[3]);
}

/* Only the lanes that are `chosen` are written. Other threads read the bodies that cannot move. */
static inline void store_velocity(const contact *c, size_t which, mwi_velocity *list, mask chosen,
                                  const body_velocity *m) {
    mwi_velocity nowhere;
    const mask written = chosen & (c->sides[which].inverse_mass > 0);
    char *records[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        records[lane] = (char *)(written[lane] != 0 ? &list[c->bodies[which][lane]] : &nowhere);
    }
    store_four(records, offsetof(mwi_velocity, linear),
               (wide[]){m->linear.x, m->linear.y, m->linear.z, m->load});
    store_four(records, offsetof(mwi_velocity, angular),
               (wide[]){m->angular.x, m->angular.y, m->angular.z, all(0)});
}

/* Applies an angular impulse to the second body, and its opposite to the first. */
static inline void turn_bodies(const contact *c, wide3 impulse, mask chosen,
                               body_velocity motions[2]) {
    for (size_t k = 0; k < 2; k++) {
        const wide3 change = by_tensor(&c->sides[k].inverse_inertia, impulse);
        wide3 *spin = &motions[k].angular;
        *spin = choose3(chosen, k == 0 ? subtract(*spin, change) : add(*spin, change), *spin);
    }
}

static inline void apply_impulse(const contact *c, contact_dofs impulse, mask chosen,
                                 mwi_velocity *list, body_velocity motions[2]) {
    wide3 force =
        by_columns(c->axes, (wide3){impulse.slip.x, impulse.slip.y, impulse.normal_dofs.z});
    wide3 torque = by_columns(
        c->axes, (wide3){impulse.normal_dofs.x, impulse.normal_dofs.y, impulse.slip.z * c->radius});
    for (size_t k = 0; k < 2; k++) {
        const contact_body *p = &c->sides[k];
        const wide3 linear = times(force, p->inverse_mass);
        const wide3 angular = by_tensor(&p->inverse_inertia, add(cross(p->arm, force), torque));
        body_velocity *m = &motions[k];
        m->linear = k == 0 ? subtract(m->linear, linear) : add(m->linear, linear);
        m->angular = k == 0 ? subtract(m->angular, angular) : add(m->angular, angular);
        m->load += total_of(c->normal_impulses);
        store_velocity(c, k, list, chosen, m);
    }
}

#endif
