/* A direct solve for stacks. An iteration carries a load across only a few contacts, so a tall
 * stack acts like a soft one: it sinks, sways and buckles. But if a stack can stand, one pass from
 * the top down finds forces that hold it: each body's supports take whatever momentum it has left,
 * and hand it on to the bodies below.
 *
 * Where those forces only push and lie within their friction cones, they and zero velocities solve
 * the island's contacts exactly. Any other island keeps what the iterations found. */
#include "base/sets.h"
#include "physics/solver/bearings.h"
#include "physics/solver/solver.h"

#define TOUCHING_GAP 0.1    /* slops */
#define SUPPORT_COSINE 0.25 /* the least between a support's normal and straight up */
#define NO_SPEED 1e-3       /* of the speed that gravity adds in a substep */

enum {
    POINTS = MWI_MANIFOLD_POINTS,
    MAX_SUPPORTS = 16 /* of one body; any others keep their forces */
};

/* A contact through which one body rests on another. */
typedef struct mwi_support {
    uint32_t pair;
    uint32_t upper;
    uint32_t lower;
    uint32_t next; /* of the upper body's supports */
    mwi_forces forces;
} mwi_support;

typedef struct mwi_stacked_body {
    uint32_t first_support;
    uint32_t waiting; /* for this many bodies that rest on it */
    mwi_vec3 velocity;
    mwi_vec3 spin;
    bool cannot_stand; /* of the whole island, in its root */
} mwi_stacked_body;

typedef struct stacks {
    mw_world *world;
    mwi_support *supports;
    size_t support_count;
    mwi_stacked_body *bodies;
    uint32_t *parents; /* a union-find forest of the islands */
    uint32_t *order;   /* each body comes after all that rest on it */
    size_t order_count;
} stacks;

/* A contact's points as one of its bodies sees them. */
typedef struct footprint {
    mwi_vec3 normal;       /* into that body */
    mwi_vec3 arms[POINTS]; /* from its centre of mass */
    bool touches[POINTS];
    double depth; /* the least penetration of those that touch */
    double sign;  /* 1 for the pair's second body, and -1 for its first */
} footprint;

typedef struct pressure {
    double total;
    mwi_vec3 center;
    double radius; /* the lever arm of twist friction */
} pressure;

static const mwi_vec3 zero = {0, 0, 0};

static bool is_dynamic(const stacks *work, uint32_t body) {
    return work->world->states[body].inverse_mass > 0;
}

static double no_speed(const mw_world *world) {
    return NO_SPEED * mwi_length(world->gravity) * world->substep;
}

static mwi_stacked_body *island_of(const stacks *work, uint32_t body) {
    return &work->bodies[mwi_sets_find(work->parents, body)];
}

static footprint footprint_of(const mw_world *world, const mwi_pair *pair, uint32_t body) {
    const mwi_manifold *m = &pair->manifold;
    const mwi_state *second = &world->states[pair->second];
    const mwi_vec3 normal = mwi_quat_rotate(world->states[pair->first].rotation, m->normal);
    const mwi_vec3 apart = mwi_sub(second->center, world->states[pair->first].center);
    const double sign = body == pair->second ? 1 : -1;
    footprint print = {.normal = mwi_scale(normal, sign), .depth = HUGE_VAL, .sign = sign};
    for (size_t i = 0; i < POINTS; i++) {
        const mwi_vec3 anchor = {m->anchors[0][i], m->anchors[1][i], m->anchors[2][i]};
        const mwi_vec3 arm = mwi_quat_rotate(second->rotation, anchor);
        const double gap = mwi_dot(mwi_add(apart, arm), normal) - m->plane_offsets[i];
        print.arms[i] = body == pair->second ? arm : mwi_add(apart, arm);
        print.touches[i] = gap < TOUCHING_GAP * MWI_SLOP * m->scale;
        print.depth = print.touches[i] ? mwi_lesser(-gap, print.depth) : print.depth;
    }
    return print;
}

static pressure pressure_of(const footprint *print, const double normal_forces[POINTS]) {
    pressure p = {0};
    for (size_t i = 0; i < POINTS; i++) {
        p.total += normal_forces[i];
        p.center = mwi_add_scaled(p.center, print->arms[i], normal_forces[i]);
    }
    if (p.total > 0) {
        p.center = mwi_scale(p.center, 1 / p.total);
        for (size_t i = 0; i < POINTS; i++) {
            const mwi_vec3 out = mwi_cross(print->normal, mwi_sub(print->arms[i], p.center));
            p.radius += normal_forces[i] * mwi_dot(out, out);
        }
        p.radius = sqrt(p.radius / p.total);
    }
    return p;
}

static void add_force(mwi_wrench *sum, mwi_vec3 arm, mwi_vec3 force) {
    sum->force = mwi_add(sum->force, force);
    sum->torque = mwi_add(sum->torque, mwi_cross(arm, force));
}

static mwi_wrench wrench_of(const footprint *print, const mwi_forces *forces) {
    const pressure p = pressure_of(print, forces->normal_forces);
    mwi_wrench sum = {.torque = mwi_scale(print->normal, forces->twist * p.radius)};
    add_force(&sum, p.center,
              mwi_add_scaled(mwi_scale(print->normal, p.total), forces->friction, print->sign));
    return sum;
}

/* A manifold has one friction force and one twist for all its points. */
static mwi_forces gather_forces(const footprint *print, const mwi_bearing bearings[POINTS]) {
    mwi_forces f = {0};
    for (size_t i = 0; i < POINTS; i++) {
        f.normal_forces[i] = mwi_dot(bearings[i].force, print->normal);
    }
    const pressure p = pressure_of(print, f.normal_forces);
    for (size_t i = 0; i < POINTS; i++) {
        const mwi_vec3 along =
            mwi_add_scaled(bearings[i].force, print->normal, -f.normal_forces[i]);
        const mwi_vec3 around = mwi_cross(print->normal, mwi_sub(print->arms[i], p.center));
        f.friction = mwi_add_scaled(f.friction, along, print->sign);
        f.twist += p.radius > 0 ? mwi_dot(along, around) / p.radius : 0;
    }
    return f;
}

static bool is_within_cone(const mw_world *world, const mwi_pair *pair, const mwi_forces *f) {
    const double *n = f->normal_forces;
    const double limit =
        (pair->manifold.is_sliding > 0 ? 1 : MWI_STATIC_FRICTION) * (n[0] + n[1] + n[2] + n[3]);
    return mwi_dot(f->friction, f->friction) + f->twist * f->twist <=
           world->states[pair->first].friction * world->states[pair->second].friction * limit *
               limit;
}

static void accelerate(const stacks *work, uint32_t index, mwi_wrench w, double seconds) {
    const mwi_state *state = &work->world->states[index];
    mwi_stacked_body *body = &work->bodies[index];
    body->velocity = mwi_add_scaled(body->velocity, w.force, state->inverse_mass * seconds);
    body->spin =
        mwi_add_scaled(body->spin, mwi_tensor_apply(&state->inverse_inertia, w.torque), seconds);
}

/* A negative time takes the support's forces back. */
static void apply_forces(const stacks *work, const mwi_support *support, const footprint *print,
                         double seconds) {
    const mwi_state *states = work->world->states;
    mwi_wrench w = wrench_of(print, &support->forces);
    accelerate(work, support->upper, w, seconds);
    const mwi_vec3 apart = mwi_sub(states[support->upper].center, states[support->lower].center);
    w.torque = mwi_add(w.torque, mwi_cross(apart, w.force));
    accelerate(work, support->lower, w, -seconds);
}

static void add_contact(stacks *work, uint32_t index) {
    const mw_world *world = work->world;
    const mwi_pair *pair = &world->pairs.items[index];
    const footprint print = footprint_of(world, pair, pair->second);
    const bool touches =
        print.touches[0] || print.touches[1] || print.touches[2] || print.touches[3];
    if (!touches && pair->manifold.age == 0) {
        return;
    }
    const mwi_support whole = {index, pair->second, pair->first, MW_NONE, pair->manifold.forces};
    apply_forces(work, &whole, &print, world->substep);
    const double rise = -mwi_dot(print.normal, world->gravity);
    const uint32_t upper = rise > 0 ? pair->second : pair->first;
    const uint32_t lower = rise > 0 ? pair->first : pair->second;
    if (is_dynamic(work, upper) && is_dynamic(work, lower)) {
        mwi_sets_join(work->parents, upper, lower);
    } else if (world->bodies[is_dynamic(work, upper) ? lower : upper].is_awake) {
        work->bodies[is_dynamic(work, upper) ? upper : lower].cannot_stand = true;
    }
    if (is_dynamic(work, upper) && fabs(rise) > SUPPORT_COSINE * mwi_length(world->gravity)) {
        work->supports[work->support_count] = (mwi_support){
            index, upper, lower, work->bodies[upper].first_support, pair->manifold.forces};
        work->bodies[upper].first_support = (uint32_t)work->support_count++;
        work->bodies[lower].waiting++;
    }
}

/* True if more than gravity and the contacts' forces acted on it, as in a bounce. */
static bool was_pushed(const stacks *work, uint32_t body) {
    const mw_world *world = work->world;
    const mwi_vec3 solved = world->solver->velocities.items[body].linear;
    return mwi_length(mwi_sub(solved, work->bodies[body].velocity)) > no_speed(world);
}

/* Kahn's topological sort. Bodies that rest on each other in a ring have no order. */
static void order_from_the_top(stacks *work) {
    const mwi_numbers *awake = &work->world->awake;
    for (size_t i = 0; i < awake->count; i++) {
        const uint32_t body = awake->items[i];
        island_of(work, body)->cannot_stand |=
            work->bodies[body].cannot_stand || !is_dynamic(work, body) ||
            work->world->bodies[body].joint_count > 0 || was_pushed(work, body);
        if (work->bodies[body].waiting == 0 && is_dynamic(work, body)) {
            work->order[work->order_count++] = body;
        }
    }
    for (size_t i = 0; i < work->order_count; i++) {
        for (uint32_t s = work->bodies[work->order[i]].first_support; s != MW_NONE;
             s = work->supports[s].next) {
            const uint32_t lower = work->supports[s].lower;
            if (--work->bodies[lower].waiting == 0 && is_dynamic(work, lower)) {
                work->order[work->order_count++] = lower;
            }
        }
    }
    for (size_t i = 0; i < awake->count; i++) {
        island_of(work, awake->items[i])->cannot_stand |= work->bodies[awake->items[i]].waiting > 0;
    }
}

static mwi_wrench momentum_of(const stacks *work, uint32_t body) {
    const mwi_state *state = &work->world->states[body];
    const mwi_tensor inertia = mwi_tensor_invert(&state->inverse_inertia);
    return (mwi_wrench){mwi_scale(work->bodies[body].velocity, 1 / state->inverse_mass),
                        mwi_tensor_apply(&inertia, work->bodies[body].spin)};
}

/* A spin counts by its kinetic energy. */
static bool is_still(const stacks *work, uint32_t body) {
    const mwi_wrench momentum = momentum_of(work, body);
    const double energy = mwi_dot(momentum.force, work->bodies[body].velocity) +
                          mwi_dot(momentum.torque, work->bodies[body].spin);
    return sqrt(energy * work->world->states[body].inverse_mass) <= no_speed(work->world);
}

/* Stops a body as far as its supports can. False if they would pull or slip. */
static bool stop_body(const stacks *work, uint32_t body) {
    const mw_world *world = work->world;
    mwi_support *supports[MAX_SUPPORTS];
    footprint prints[MAX_SUPPORTS];
    mwi_bearing bearings[MAX_SUPPORTS * POINTS];
    size_t count = 0;
    for (uint32_t s = work->bodies[body].first_support; s != MW_NONE && count < MAX_SUPPORTS;
         s = work->supports[s].next, count++) {
        supports[count] = &work->supports[s];
        const footprint print = prints[count] =
            footprint_of(world, &world->pairs.items[supports[count]->pair], body);
        apply_forces(work, supports[count], &print, -world->substep);
        for (size_t i = 0; i < POINTS; i++) {
            bearings[count * POINTS + i] = (mwi_bearing){
                .arm = print.arms[i], .normal = print.normal, .stiffness = print.touches[i]};
        }
    }
    const mwi_wrench momentum = momentum_of(work, body);
    const mwi_wrench load = {mwi_scale(momentum.force, -1 / world->substep),
                             mwi_scale(momentum.torque, -1 / world->substep)};
    bool holds = mwi_bear_load(bearings, count * POINTS, load);
    for (size_t i = 0; i < count && holds; i++) {
        supports[i]->forces = gather_forces(&prints[i], &bearings[i * POINTS]);
        apply_forces(work, supports[i], &prints[i], world->substep);
        holds = is_within_cone(world, &world->pairs.items[supports[i]->pair], &supports[i]->forces);
    }
    return holds;
}

/* Marks the islands whose supports cannot take all their momentum. */
static void stop_islands(const stacks *work) {
    for (size_t i = 0; i < work->order_count; i++) {
        const uint32_t body = work->order[i];
        mwi_stacked_body *island = island_of(work, body);
        island->cannot_stand =
            island->cannot_stand || !stop_body(work, body) || !is_still(work, body);
    }
}

/* The velocities are made anew from the stored forces, since the iterations applied friction at the
 * last substep's centres of pressure. */
static void find_stacks(stacks *work) {
    const mw_world *world = work->world;
    const mwi_vec3 fall = mwi_scale(world->gravity, world->substep);
    for (uint32_t i = 0; i < world->count; i++) {
        work->parents[i] = i;
        work->bodies[i] = (mwi_stacked_body){.first_support = MW_NONE,
                                             .velocity = mwi_add(world->bodies[i].velocity, fall),
                                             .spin = world->bodies[i].spin};
    }
    const mwi_partition *partition = &world->solver->partition;
    for (size_t i = 0; i < partition->groups.count; i++) {
        for (size_t k = 0; k < partition->groups.items[i].count; k++) {
            add_contact(work, partition->groups.items[i].pairs[k]);
        }
    }
    order_from_the_top(work);
}

static void adopt(const stacks *work) {
    mw_world *world = work->world;
    for (const mwi_support *s = work->supports; s < work->supports + work->support_count; s++) {
        if (!island_of(work, s->upper)->cannot_stand) {
            mwi_pair *pair = &world->pairs.items[s->pair];
            pair->manifold.forces = pair->manifold.mean = s->forces;
            pair->manifold.is_sliding = 0;
            pair->rolling_torque = zero;
            const double *n = s->forces.normal_forces;
            pair->manifold.age = n[0] + n[1] + n[2] + n[3] > 0 ? MWI_SETTLING_AGE : 0;
            world->solver->velocities.items[s->upper] = (mwi_velocity){.load = 1};
        }
    }
}

/* How fast a body can rise out of its supports without leaving any of them. */
static double lift_of(const stacks *work, uint32_t body, mwi_vec3 up) {
    const mw_world *world = work->world;
    double lift = HUGE_VAL;
    for (uint32_t s = work->bodies[body].first_support; s != MW_NONE; s = work->supports[s].next) {
        const mwi_pair *pair = &world->pairs.items[work->supports[s].pair];
        const double slop = MWI_SLOP * pair->manifold.scale;
        const double depth = footprint_of(world, pair, body).depth;
        const double own = isfinite(depth) && depth > MWI_DEEP * slop
                               ? MWI_CORRECTION_SHARE * depth / world->substep
                               : 0;
        const double below =
            mwi_dot(world->solver->corrections.items[work->supports[s].lower].linear, up);
        lift = mwi_lesser(below + own,
                          mwi_lesser(mwi_greater(MWI_CORRECTION_SPEED * slop, below), lift));
    }
    return isfinite(lift) ? lift : 0;
}

/* Iterations would take minutes to spread a squashed stack, so it is lifted from the bottom up. */
static bool lift_stacks(const stacks *work) {
    const mwi_vec3 up = mwi_unit_or(mwi_negate(work->world->gravity), zero);
    bool lifts = false;
    for (size_t i = work->order_count; i-- > 0;) {
        const uint32_t body = work->order[i];
        const double lift = island_of(work, body)->cannot_stand ? 0 : lift_of(work, body, up);
        work->world->solver->corrections.items[body].linear = mwi_scale(up, lift);
        lifts |= lift > 0;
    }
    return lifts;
}

bool mwi_statics_reserve(mwi_job *job, const mw_world *world, mwi_statics *statics) {
    return MWI_RESERVE(job, &statics->supports, world->solver->partition.contact_count + 1) &&
           MWI_RESERVE(job, &statics->bodies, world->count) &&
           MWI_RESERVE(job, &statics->numbers, 2 * world->count);
}

bool mwi_solve_statics(mw_world *world) {
    const mwi_statics *memory = &world->solver->statics;
    stacks work = {.world = world,
                   .supports = memory->supports.items,
                   .bodies = memory->bodies.items,
                   .parents = memory->numbers.items,
                   .order = memory->numbers.items + world->count};
    find_stacks(&work);
    stop_islands(&work);

    /* These forces also stop the motion that the substep began with. Warm starting needs those
     * that carry the weight alone, so that part is taken out again. */
    for (size_t i = 0; i < world->awake.count; i++) {
        const uint32_t body = world->awake.items[i];
        work.bodies[body].velocity = mwi_scale(world->bodies[body].velocity, -1);
        work.bodies[body].spin = mwi_scale(world->bodies[body].spin, -1);
    }
    stop_islands(&work);
    adopt(&work);
    return world->solver->has_deep_overlap && lift_stacks(&work);
}
