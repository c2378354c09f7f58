/* The internals of a world, and the phases of a substep. docs/physics.md has the method. */
#ifndef MWI_PHYSICS_WORLD_H
#define MWI_PHYSICS_WORLD_H

#include "base/map.h"
#include "physics/collision/collide.h"
#include "physics/shapes/shape.h"

#include <meshwright/world.h>

#define MWI_SUBSTEP_RATE 480.0 /* a second, for a few bodies of a metre */

enum {
    MWI_GROUND = 0, /* the first body, which has no shape and no public number */
    MWI_BODY_GRAIN = 256
};

/* What a substep changes. The solver reads these four doubles at a time. */
typedef struct mwi_state {
    mwi_vec3 center;
    double inverse_mass;
    mwi_quat rotation;
    mwi_tensor inverse_inertia; /* in the world's axes */
    double friction;
    double restitution;
} mwi_state;

typedef struct mwi_velocity {
    mwi_vec3 linear;
    double load; /* above 0 once a contact has applied an impulse */
    mwi_vec3 angular;
    double unused;
} mwi_velocity;

/* A conservative bound on a body's motion in the current substep. */
typedef struct mwi_prediction {
    mwi_vec3 shift;
    double padding;     /* in any direction, for rotation and deflection by impacts */
    double path_length; /* bounds how far any of its points has travelled by the substep's end */
} mwi_prediction;

typedef struct mwi_rigid {
    mw_shape *shape;
    mw_body_type type;
    bool is_awake;      /* a dynamic body that is not asleep, or an animated one on the move */
    bool needs_pairing; /* what it may collide with has changed */
    uint32_t group;
    uint32_t joint_count; /* of those that are unbroken */
    double added_inertia; /* in its state, for this substep, to keep a taut chain stable */
    double rolling_friction;
    mwi_vec3 velocity;
    mwi_vec3 spin;
    double travelled;
    double inside_until; /* it is inside its fat AABB until `path_length` is this */
    double deflection;   /* how far an impact has moved it off its predicted path */
    double seconds_at_rest;
    uint32_t island; /* that it fell asleep in */
    mwi_vec3 target_center;
    mwi_quat target_rotation;
} mwi_rigid;

typedef struct mwi_forces {
    double normal_forces[MWI_MANIFOLD_POINTS];
    mwi_vec3 friction; /* on the second body, in the world's axes */
    double twist;      /* the torque about the normal, over the contact's radius */
} mwi_forces;

/* A persistent contact manifold: up to four points, and their forces for warm starting. The solver
 * reads these four doubles at a time. */
typedef struct mwi_manifold {
    double anchors[3][MWI_MANIFOLD_POINTS];    /* x, y and z of each, in the second body's frame */
    double plane_offsets[MWI_MANIFOLD_POINTS]; /* of the first body's surface, along the normal */
    mwi_vec3 normal;                           /* in the first body's frame */
    double scale;
    mwi_forces forces; /* of the last substep */
    mwi_forces mean;   /* a running mean over recent substeps */
    double is_sliding; /* 0 or 1 */
    double age;        /* the substeps for which it has carried a load */
    double unused[2];
} mwi_manifold;

/* The plane offset of an unused point. */
#define MWI_NO_POINT (-1e30)

/* Two bodies whose fat AABBs overlap. Where one is a mesh or a compound, they have a row of
 * consecutive pairs. */
typedef struct mwi_pair {
    uint32_t first; /* the larger */
    uint32_t second;
    uint32_t point_count;
    uint32_t place; /* in its row */

    /* The pair is skipped until the sum of the bodies' path lengths passes `next_check`. Its
     * manifold is rebuilt once the second body has moved `reuse_distance` from this pose in the
     * first one's frame. */
    double next_check;
    double reuse_distance;
    mwi_vec3 offset;
    mwi_quat rotation;
    mwi_simplex_cache simplex;

    mwi_manifold manifold;

    /* Rolling friction, which the solver reads as four doubles. */
    mwi_vec3 rolling_torque; /* on the second body, in the last substep */
    double rolling_arm;      /* the largest torque over the normal force */
} mwi_pair;

typedef MWI_LIST(uint32_t) mwi_numbers;

struct mw_world {
    mw_context *ctx;
    mw_world_opts opts;
    mwi_vec3 gravity;
    double substep; /* seconds */
    double seconds_since_sleep;
    bool has_restitution;
    bool has_stepped;

    /* An item of each for each body. */
    size_t count;
    size_t capacity;
    mwi_rigid *bodies;
    mwi_state *states;
    mwi_prediction *predictions;
    mw_body *records;
    mw_bounds *fat_bounds; /* the broad phase's enlarged AABBs */

    MWI_LIST(mwi_pair) pairs;
    size_t paired_count; /* the bodies that the broad phase has seen */

    /* The bodies that are awake, and the first pairs of the rows that have one. */
    mwi_numbers awake;
    mwi_numbers active_pairs;
    bool lists_are_stale;

    mwi_map forbidden; /* from two bodies to how many joints or calls keep them from colliding */
    bool pairs_are_stale;
    struct mwi_joints *joints; /* NULL until there is one */

    struct mwi_solver *solver;
    bool partition_is_stale;
};

static inline bool mwi_rigid_is_asleep(const mwi_rigid *body) {
    return body->type == MW_BODY_DYNAMIC && !body->is_awake;
}

static inline bool mwi_is_mesh_shape(const mw_shape *shape) {
    return shape != NULL && shape->info.kind == MW_SHAPE_MESH;
}

static inline size_t mwi_row_length(const mw_world *world, const mwi_pair *pair) {
    return mwi_patch_count(world->bodies[pair->first].shape, world->bodies[pair->second].shape);
}

/* The speculative contact margin: shapes this far apart may touch after a substep of falling. */
static inline double mwi_margin(const mw_world *world, double scale) {
    return MWI_MARGIN * scale + 2 * mwi_length(world->gravity) * world->substep * world->substep;
}

/* How many times longer than usual the substeps are, from 1 to 4. Longer ones get more passes, and
 * keep their manifolds for longer. */
static inline double mwi_coarseness(const mw_world *world) {
    return mwi_clamp(world->substep * MWI_SUBSTEP_RATE, 1, 4);
}

/* world.c */
void mwi_world_write_record(mw_world *world, size_t body);

/* motion.c. Predicting returns true if a body may leave its fat AABB. */
bool mwi_predict_motion(mw_world *world);
mw_bounds mwi_body_bounds(const mw_world *world, size_t body, double substeps);
void mwi_body_advance(mw_world *world, size_t body, const mwi_velocity *velocity,
                      const mwi_velocity *correction);

/* broad_phase.c */
bool mwi_find_pairs(mwi_job *job, mw_world *world);

/* filter.c. Allowing undoes one forbidding. */
bool mwi_may_collide(const mw_world *world, uint32_t a, uint32_t b);
bool mwi_forbid_collision(mwi_job *job, mw_world *world, const uint32_t bodies[2]);
void mwi_allow_collision(mw_world *world, const uint32_t bodies[2]);
void mwi_drop_stale_pairs(mw_world *world);

/* narrow_phase.c. Returns true if a sleeping body was touched. */
bool mwi_update_manifolds(mw_world *world);

/* islands.c */
bool mwi_update_lists(mwi_job *job, mw_world *world);
bool mwi_fall_asleep(mwi_job *job, mw_world *world);
void mwi_wake_island(mw_world *world, size_t body);
bool mwi_wake_touched(mwi_job *job, mw_world *world);

#endif
