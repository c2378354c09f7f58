/* The narrow phase, with persistent manifolds: a pair's contact points are reused until its bodies
 * have moved relative to each other. */
#include "base/threads.h"
#include "physics/world.h"

/* How far bodies may move, as a fraction of the scale, before their manifold is rebuilt. */
#define MAX_DRIFT 0.008

#define WARM_START_COSINE 0.9 /* the minimum cosine between normals for warm starting */

enum {
    PAIR_GRAIN = 256
};

typedef struct update_task {
    mw_world *world;
    atomic_bool touches_sleeper;
    atomic_bool changes_contacts;
} update_task;

/* The relative pose and motion of a pair in this substep. */
typedef struct pair_state {
    const mw_world *world;
    const mwi_rigid *bodies[2];
    const mwi_state *states[2];
    mwi_relative_motion approach;
    double ahead;    /* how far the two may approach in this substep */
    mwi_vec3 offset; /* of the second body, in the first one's frame */
    mwi_quat rotation;
} pair_state;

static pair_state state_of(const mw_world *world, const mwi_pair *pair) {
    pair_state m = {.world = world,
                    .bodies = {&world->bodies[pair->first], &world->bodies[pair->second]},
                    .states = {&world->states[pair->first], &world->states[pair->second]}};
    const mwi_prediction *first = &world->predictions[pair->first];
    const mwi_prediction *second = &world->predictions[pair->second];
    const double scale =
        mwi_lesser(m.bodies[0]->shape != NULL ? m.bodies[0]->shape->scale : HUGE_VAL,
                   m.bodies[1]->shape->scale);
    const double padding = first->padding + second->padding;
    m.approach = (mwi_relative_motion){mwi_sub(second->shift, first->shift),
                                       padding + mwi_margin(world, scale), scale};
    m.ahead = mwi_length(m.approach.shift) + padding;
    const mwi_quat back = mwi_quat_conjugate(m.states[0]->rotation);
    m.offset = mwi_quat_rotate(back, mwi_sub(m.states[1]->center, m.states[0]->center));
    m.rotation = mwi_quat_multiply(back, m.states[1]->rotation);
    return m;
}

/* The most that a point of the second body has moved in the first one's frame. */
static double drift_of(const mwi_pair *pair, const pair_state *m) {
    const double chord = mwi_quat_length(mwi_quat_combine(m->rotation, 1, pair->rotation, -1));
    return mwi_length(mwi_sub(m->offset, pair->offset)) + 2 * chord * m->bodies[1]->shape->reach;
}

static void collide(const pair_state *m, const mwi_pair *pair, mwi_contact_patch *patches) {
    mwi_placed_shape placed[2];
    for (size_t k = 0; k < 2; k++) {
        placed[k].shape = m->bodies[k]->shape;
        placed[k].origin = mwi_sub(m->states[k]->center, m->states[1]->center);
        mwi_quat_to_axes(m->states[k]->rotation, placed[k].axes);
    }
    patches->normal = mwi_quat_rotate(m->states[0]->rotation, pair->manifold.normal);
    patches->simplex = pair->simplex;
    mwi_collide_shapes(&placed[0], &placed[1], &m->approach, patches);
}

static mwi_vec3 anchor_of(const mwi_manifold *manifold, size_t point) {
    return (mwi_vec3){manifold->anchors[0][point], manifold->anchors[1][point],
                      manifold->anchors[2][point]};
}

static mwi_manifold manifold_of(const pair_state *m, const mwi_contact_patch *patch) {
    mwi_manifold manifold = {.normal = mwi_quat_rotate_back(m->states[0]->rotation, patch->normal),
                             .scale = m->approach.scale};
    const mwi_vec3 apart = mwi_sub(m->states[1]->center, m->states[0]->center);
    for (size_t i = 0; i < MWI_MANIFOLD_POINTS && patch->count > 0; i++) {
        const mwi_contact_point *point = &patch->points[i < patch->count ? i : 0];
        const mwi_vec3 anchor = mwi_quat_rotate_back(m->states[1]->rotation, point->at);
        manifold.anchors[0][i] = anchor.x;
        manifold.anchors[1][i] = anchor.y;
        manifold.anchors[2][i] = anchor.z;
        manifold.plane_offsets[i] =
            i < patch->count ? mwi_dot(mwi_add(apart, point->at), patch->normal) - point->gap
                             : MWI_NO_POINT;
    }
    return manifold;
}

/* For warm starting, each old point's force goes to the nearest new point. */
static void warm_start(const mwi_manifold *from, mwi_manifold *to, size_t count) {
    for (size_t i = 0; i < MWI_MANIFOLD_POINTS; i++) {
        size_t nearest = 0;
        double least = HUGE_VAL;
        for (size_t k = 0; k < count; k++) {
            const mwi_vec3 between = mwi_sub(anchor_of(from, i), anchor_of(to, k));
            nearest = mwi_dot(between, between) < least ? k : nearest;
            least = mwi_lesser(mwi_dot(between, between), least);
        }
        to->forces.normal_forces[nearest] += from->forces.normal_forces[i];
        to->mean.normal_forces[nearest] += from->mean.normal_forces[i];
    }
    to->forces.friction = from->forces.friction;
    to->forces.twist = from->forces.twist;
    to->mean.friction = from->mean.friction;
    to->mean.twist = from->mean.twist;
    to->is_sliding = from->is_sliding;
    to->age = from->age;
}

static void match_manifold(const mwi_pair *row, size_t length, bool *taken, mwi_manifold *fresh,
                           size_t count) {
    size_t best = length;
    double closest = WARM_START_COSINE;
    for (size_t i = 0; i < length; i++) {
        const double alignment = mwi_dot(row[i].manifold.normal, fresh->normal);
        if (row[i].point_count > 0 && !taken[i] && alignment > closest) {
            best = i;
            closest = alignment;
        }
    }
    if (best < length && count > 0) {
        taken[best] = true;
        warm_start(&row[best].manifold, fresh, count);
    }
}

static double reuse_distance_of(const pair_state *m, const mwi_contact_patch *patches,
                                size_t length) {
    if (patches->count == 0 && length == 1) {
        return patches->gap - mwi_margin(m->world, m->approach.scale);
    }
    bool rolls = false;
    for (size_t i = 0; i < length; i++) {
        rolls |= patches[i].rolls;
    }
    if (rolls) {
        return -1;
    }
    /* A row knows only the triangles and pieces that were within the margin. */
    const double drift = MAX_DRIFT * mwi_coarseness(m->world) * m->approach.scale;
    return length > 1 ? fmin(drift, mwi_margin(m->world, m->approach.scale)) : drift;
}

/* True if some pair of the row has started or stopped touching. */
static bool replace_manifolds(const pair_state *m, mwi_pair *row, const mwi_contact_patch *patches,
                              size_t length) {
    mwi_manifold manifolds[MWI_MAX_MANIFOLDS];
    bool taken[MWI_MAX_MANIFOLDS] = {false};
    for (size_t i = 0; i < length; i++) {
        manifolds[i] = manifold_of(m, &patches[i]);
        match_manifold(row, length, taken, &manifolds[i], patches[i].count);
    }
    bool changed = false;
    for (size_t i = 0; i < length; i++) {
        changed |= (row[i].point_count > 0) != (patches[i].count > 0);
        row[i].point_count = (uint32_t)patches[i].count;
        row[i].manifold = manifolds[i];
    }
    return changed;
}

static bool rebuild_manifolds(const pair_state *m, mwi_pair *row) {
    const size_t length = mwi_row_length(m->world, row);
    mwi_contact_patch patches[MWI_MAX_MANIFOLDS];
    collide(m, row, patches);
    row->offset = m->offset;
    row->rotation = m->rotation;
    row->simplex = patches->simplex;
    row->reuse_distance = reuse_distance_of(m, patches, length);
    if (row->point_count == 0 && patches->count == 0) {
        row->manifold.normal = mwi_quat_rotate_back(m->states[0]->rotation, patches->normal);
        return false;
    }
    return replace_manifolds(m, row, patches, length);
}

static bool update_row(const mw_world *world, mwi_pair *row) {
    if (world->predictions[row->first].path_length + world->predictions[row->second].path_length <
        row->next_check) {
        return false;
    }
    const pair_state m = state_of(world, row);
    const double drift = drift_of(row, &m);
    const bool is_stale = drift + m.ahead >= row->reuse_distance;
    const bool changed = is_stale && rebuild_manifolds(&m, row);
    row->next_check = m.bodies[0]->travelled + m.bodies[1]->travelled + row->reuse_distance -
                      (is_stale ? 0 : drift);
    return changed;
}

static void update_range(void *data, size_t begin, size_t end) {
    update_task *work = data;
    const mw_world *world = work->world;
    bool changed = false;
    bool touches_sleeper = false;
    for (size_t i = begin; i < end; i++) {
        mwi_pair *row = &world->pairs.items[world->active_pairs.items[i]];
        changed |= update_row(world, row);
        touches_sleeper |= world->opts.sleep && row->point_count > 0 &&
                           (mwi_rigid_is_asleep(&world->bodies[row->first]) ||
                            mwi_rigid_is_asleep(&world->bodies[row->second]));
    }
    if (changed) {
        work->changes_contacts = true;
    }
    if (touches_sleeper) {
        work->touches_sleeper = true;
    }
}

bool mwi_update_manifolds(mw_world *world) {
    update_task work = {.world = world};
    mwi_parallel_for(world->ctx, world->active_pairs.count, PAIR_GRAIN, update_range, &work);
    world->partition_is_stale |= work.changes_contacts;
    return work.touches_sleeper;
}

static mw_contact contact_at(const mw_world *world, const mwi_pair *pair, size_t point) {
    const mwi_state *first = &world->states[pair->first];
    const mwi_state *second = &world->states[pair->second];
    const mwi_vec3 normal = mwi_quat_rotate(first->rotation, pair->manifold.normal);
    const mwi_vec3 arm = mwi_quat_rotate(second->rotation, anchor_of(&pair->manifold, point));
    const mwi_vec3 from_first = mwi_add(mwi_sub(second->center, first->center), arm);
    mw_contact contact = {.bodies = {pair->first - 1, pair->second - 1},
                          .gap = mwi_dot(from_first, normal) - pair->manifold.plane_offsets[point],
                          .force = pair->manifold.forces.normal_forces[point]};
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
