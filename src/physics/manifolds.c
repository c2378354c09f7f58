/* The narrow phase. A pair's points are kept until its bodies have moved against each other. */
#include "base/threads.h"
#include "physics/world.h"

/* Of the scale: how far bodies may move before their points are found again. */
#define DRIFT 0.008

#define SAME_SIDE 0.9 /* the cosine between normals whose forces carry over */

enum {
    PAIR_GRAIN = 256
};

typedef struct updating {
    mw_world *world;
    atomic_bool touches_sleeper;
    atomic_bool changes_plan;
} updating;

/* A pair as it stands now. */
typedef struct meeting {
    const mw_world *world;
    const mwi_rigid *bodies[2];
    const mwi_state *states[2];
    mwi_approach approach;
    double ahead;    /* the most that the two may close in this substep */
    mwi_vec3 offset; /* of the second body, in the first one's frame */
    mwi_quat rotation;
} meeting;

static meeting meet(const mw_world *world, const mwi_pair *pair) {
    meeting m = {.world = world,
                 .bodies = {&world->bodies[pair->first], &world->bodies[pair->second]},
                 .states = {&world->states[pair->first], &world->states[pair->second]}};
    const mwi_outlook *first = &world->outlooks[pair->first];
    const mwi_outlook *second = &world->outlooks[pair->second];
    const double scale =
        mwi_lesser(m.bodies[0]->shape != NULL ? m.bodies[0]->shape->scale : HUGE_VAL,
                   m.bodies[1]->shape->scale);
    const double leeway = first->leeway + second->leeway;
    m.approach = (mwi_approach){mwi_sub(second->shift, first->shift),
                                leeway + mwi_margin(world, scale), scale};
    m.ahead = mwi_length(m.approach.shift) + leeway;
    const mwi_quat back = mwi_quat_conjugate(m.states[0]->rotation);
    m.offset = mwi_quat_rotate(back, mwi_sub(m.states[1]->center, m.states[0]->center));
    m.rotation = mwi_quat_multiply(back, m.states[1]->rotation);
    return m;
}

/* The most that a point of the second body has moved in the first one's frame. */
static double drift_of(const mwi_pair *pair, const meeting *m) {
    const double chord = mwi_quat_length(mwi_quat_combine(m->rotation, 1, pair->rotation, -1));
    return mwi_length(mwi_sub(m->offset, pair->offset)) + 2 * chord * m->bodies[1]->shape->reach;
}

static mwi_convex place(const meeting *m, size_t which) {
    const mw_shape *shape = m->bodies[which]->shape;
    mwi_convex convex = {.core = &shape->core,
                         .radius = shape->radius,
                         .origin = mwi_sub(m->states[which]->center, m->states[1]->center)};
    mwi_quat_to_axes(m->states[which]->rotation, convex.axes);
    return convex;
}

static void find_touches(const meeting *m, const mwi_pair *pair, mwi_touch *touches) {
    const mwi_convex second = place(m, 1);
    if (pair->first == MWI_GROUND) {
        mwi_touch_ground(-m->offset.y, &second, &m->approach, touches);
        return;
    }
    const mwi_convex first = place(m, 0);
    if (mwi_is_shell(m->bodies[0]->shape)) {
        mwi_touch_shell(&m->bodies[0]->shape->shell, &first, &second, &m->approach, touches);
    } else {
        touches->normal = mwi_convex_turn(&first, pair->manifold.normal);
        mwi_touch_convex(&first, &second, &m->approach, touches);
    }
}

static mwi_vec3 anchor_of(const mwi_manifold *manifold, size_t point) {
    return (mwi_vec3){manifold->anchors[0][point], manifold->anchors[1][point],
                      manifold->anchors[2][point]};
}

static mwi_manifold manifold_of(const meeting *m, const mwi_touch *touch) {
    mwi_manifold manifold = {.normal = mwi_quat_rotate_back(m->states[0]->rotation, touch->normal),
                             .scale = m->approach.scale};
    const mwi_vec3 apart = mwi_sub(m->states[1]->center, m->states[0]->center);
    for (size_t i = 0; i < MWI_TOUCH_POINTS && touch->count > 0; i++) {
        const mwi_touch_point *point = &touch->points[i < touch->count ? i : 0];
        const mwi_vec3 anchor = mwi_quat_rotate_back(m->states[1]->rotation, point->at);
        manifold.anchors[0][i] = anchor.x;
        manifold.anchors[1][i] = anchor.y;
        manifold.anchors[2][i] = anchor.z;
        manifold.levels[i] = i < touch->count
                                 ? mwi_dot(mwi_add(apart, point->at), touch->normal) - point->gap
                                 : MWI_NO_LEVEL;
    }
    return manifold;
}

/* Each old point's force goes to the nearest new one. */
static void carry_forces(const mwi_manifold *from, mwi_manifold *to, size_t count) {
    for (size_t i = 0; i < MWI_TOUCH_POINTS; i++) {
        size_t nearest = 0;
        double least = HUGE_VAL;
        for (size_t k = 0; k < count; k++) {
            const mwi_vec3 between = mwi_sub(anchor_of(from, i), anchor_of(to, k));
            nearest = mwi_dot(between, between) < least ? k : nearest;
            least = mwi_lesser(mwi_dot(between, between), least);
        }
        to->forces.pushes[nearest] += from->forces.pushes[i];
        to->mean.pushes[nearest] += from->mean.pushes[i];
    }
    to->forces.friction = from->forces.friction;
    to->forces.twist = from->forces.twist;
    to->mean.friction = from->mean.friction;
    to->mean.twist = from->mean.twist;
    to->is_sliding = from->is_sliding;
    to->age = from->age;
}

static void inherit(const mwi_pair *row, size_t length, bool *taken, mwi_manifold *heir,
                    size_t count) {
    size_t best = length;
    double closest = SAME_SIDE;
    for (size_t i = 0; i < length; i++) {
        const double alignment = mwi_dot(row[i].manifold.normal, heir->normal);
        if (row[i].point_count > 0 && !taken[i] && alignment > closest) {
            best = i;
            closest = alignment;
        }
    }
    if (best < length && count > 0) {
        taken[best] = true;
        carry_forces(&row[best].manifold, heir, count);
    }
}

/* A sphere's point moves over it as it turns, so that is never kept. */
static double allowance_of(const meeting *m, const mwi_touch *touch) {
    const double margin = mwi_margin(m->world, m->approach.scale);
    if (touch->count == 0 && !mwi_is_shell(m->bodies[0]->shape)) {
        return touch->gap - margin;
    }
    return m->bodies[1]->shape->radius > 0 ? -1 : DRIFT * m->approach.scale;
}

/* True if some pair of the row has begun or ceased to touch. */
static bool renew(const meeting *m, mwi_pair *row) {
    const size_t length = mwi_row_length(m->world, row);
    mwi_touch touches[MWI_SHELL_TOUCHES];
    find_touches(m, row, touches);
    mwi_manifold manifolds[MWI_SHELL_TOUCHES];
    bool taken[MWI_SHELL_TOUCHES] = {false};
    for (size_t i = 0; i < length; i++) {
        manifolds[i] = manifold_of(m, &touches[i]);
        inherit(row, length, taken, &manifolds[i], touches[i].count);
    }
    bool changed = false;
    for (size_t i = 0; i < length; i++) {
        changed |= (row[i].point_count > 0) != (touches[i].count > 0);
        row[i].point_count = (uint32_t)touches[i].count;
        row[i].manifold = manifolds[i];
    }
    row->offset = m->offset;
    row->rotation = m->rotation;
    row->allowance = allowance_of(m, touches);
    return changed;
}

static bool update_row(const mw_world *world, mwi_pair *row) {
    if (world->outlooks[row->first].odometer + world->outlooks[row->second].odometer < row->due) {
        return false;
    }
    const meeting m = meet(world, row);
    const double drift = drift_of(row, &m);
    const bool is_stale = drift + m.ahead >= row->allowance;
    const bool changed = is_stale && renew(&m, row);
    row->due =
        m.bodies[0]->travelled + m.bodies[1]->travelled + row->allowance - (is_stale ? 0 : drift);
    return changed;
}

static void update_range(void *data, size_t begin, size_t end) {
    updating *work = data;
    const mw_world *world = work->world;
    bool changed = false;
    bool touches_sleeper = false;
    for (size_t i = begin; i < end; i++) {
        mwi_pair *row = &world->pairs.items[world->live_pairs.items[i]];
        changed |= update_row(world, row);
        touches_sleeper |= world->opts.sleep && row->point_count > 0 &&
                           (mwi_rigid_is_asleep(&world->bodies[row->first]) ||
                            mwi_rigid_is_asleep(&world->bodies[row->second]));
    }
    if (changed) {
        work->changes_plan = true;
    }
    if (touches_sleeper) {
        work->touches_sleeper = true;
    }
}

bool mwi_update_manifolds(mw_world *world) {
    updating work = {.world = world};
    mwi_parallel_for(world->ctx, world->live_pairs.count, PAIR_GRAIN, update_range, &work);
    world->plan_is_stale |= work.changes_plan;
    return work.touches_sleeper;
}

static mw_contact contact_at(const mw_world *world, const mwi_pair *pair, size_t point) {
    const mwi_state *first = &world->states[pair->first];
    const mwi_state *second = &world->states[pair->second];
    const mwi_vec3 normal = mwi_quat_rotate(first->rotation, pair->manifold.normal);
    const mwi_vec3 arm = mwi_quat_rotate(second->rotation, anchor_of(&pair->manifold, point));
    const mwi_vec3 from_first = mwi_add(mwi_sub(second->center, first->center), arm);
    mw_contact contact = {.bodies = {pair->first - 1, pair->second - 1},
                          .gap = mwi_dot(from_first, normal) - pair->manifold.levels[point],
                          .force = pair->manifold.forces.pushes[point]};
    mwi_vec3_store(contact.point, mwi_add(second->center, arm));
    mwi_vec3_store(contact.normal, normal);
    return contact;
}

size_t mw_world_read_contacts(const mw_world *world, mw_contact *contacts, size_t capacity) {
    size_t count = 0;
    for (size_t i = 0; i < world->pairs.count; i++) {
        const mwi_pair *pair = &world->pairs.items[i];
        for (size_t point = 0; point < pair->point_count; point++) {
            const mw_contact contact = contact_at(world, pair, point);
            const bool touches = contact.force > 0 || contact.gap < MWI_SLOP * pair->manifold.scale;
            if (touches && count++ < capacity) {
                contacts[count - 1] = contact;
            }
        }
    }
    return count;
}
