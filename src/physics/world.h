/* The inside of a world, and the stages of a substep. docs/physics.md has the method. */
#ifndef MWI_PHYSICS_WORLD_H
#define MWI_PHYSICS_WORLD_H

#include "physics/collision/touch.h"
#include "physics/shapes/shape.h"

#include <meshwright/world.h>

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
    double load; /* above 0 once a contact has pushed it */
    mwi_vec3 angular;
    double unused;
} mwi_velocity;

/* How far a body has gone, and may go in the substep that is being taken. */
typedef struct mwi_outlook {
    mwi_vec3 shift;
    double leeway;   /* in any direction: what turning adds, or a blow */
    double odometer; /* at least the path of any of its points, to the substep's end */
} mwi_outlook;

typedef struct mwi_rigid {
    mw_shape *shape;
    mw_body_type type;
    bool is_awake; /* a dynamic body that is not asleep, or an animated one on the move */
    mwi_vec3 velocity;
    mwi_vec3 spin;
    double travelled;
    double inside_until; /* it is in its territory while its odometer is below this */
    double stray;        /* how far off its course a blow has taken it, in this substep */
    double seconds_at_rest;
    uint32_t island; /* that it fell asleep in */
    mwi_vec3 target_center;
    mwi_quat target_rotation;
} mwi_rigid;

typedef struct mwi_forces {
    double pushes[MWI_TOUCH_POINTS];
    mwi_vec3 friction; /* on the second body, in the world's axes */
    double twist;      /* the torque about the normal, over the contact's radius */
} mwi_forces;

/* Up to four points at which two bodies touch, as they were last found, and the forces there. The
 * solver reads these four doubles at a time. */
typedef struct mwi_manifold {
    double anchors[3][MWI_TOUCH_POINTS]; /* x, y and z of each, in the second body's frame */
    double levels[MWI_TOUCH_POINTS];     /* of the first body's surface, along the normal */
    mwi_vec3 normal;                     /* in the first body's frame */
    double scale;
    mwi_forces forces; /* of the last substep */
    mwi_forces mean;   /* of some dozens */
    double is_sliding; /* 0 or 1 */
    double age;        /* in substeps for which it has pushed */
    double unused[2];
} mwi_manifold;

/* The level of a point that is not there. */
#define MWI_NO_LEVEL (-1e30)

/* Two bodies that are near. A mesh and another body have MWI_SHELL_TOUCHES of these in a row. */
typedef struct mwi_pair {
    uint32_t first; /* the larger */
    uint32_t second;
    uint32_t point_count;
    uint32_t place; /* in its row */

    /* It is looked at again when the two odometers pass `due`, and its points are found again when
     * the second body has moved more than `allowance` from this pose in the first one's frame. */
    double due;
    double allowance;
    mwi_vec3 offset;
    mwi_quat rotation;

    mwi_manifold manifold;
} mwi_pair;

typedef MWI_LIST(uint32_t) mwi_numbers;

struct mw_world {
    mw_context *ctx;
    mw_world_opts opts;
    mwi_vec3 gravity;
    double substep; /* seconds */
    double smallest_scale;
    double seconds_since_sleep;
    bool has_restitution;
    bool has_stepped;

    /* An item of each for each body. */
    size_t count;
    size_t capacity;
    mwi_rigid *bodies;
    mwi_state *states;
    mwi_outlook *outlooks;
    mw_body *records;
    mw_bounds *territories; /* that it stays in until pairs are looked for again */

    MWI_LIST(mwi_pair) pairs;
    size_t paired_count; /* the bodies that have had their pairs looked for */

    /* The bodies that are awake, and the first pairs of the rows that have one. */
    mwi_numbers awake;
    mwi_numbers live_pairs;
    bool lists_are_stale;

    struct mwi_solver *solver;
    bool plan_is_stale;
};

static inline bool mwi_rigid_is_asleep(const mwi_rigid *body) {
    return body->type == MW_BODY_DYNAMIC && !body->is_awake;
}

static inline bool mwi_is_shell(const mw_shape *shape) {
    return shape != NULL && shape->info.kind == MW_SHAPE_MESH;
}

static inline size_t mwi_row_length(const mw_world *world, const mwi_pair *pair) {
    return mwi_is_shell(world->bodies[pair->first].shape) ? MWI_SHELL_TOUCHES : 1;
}

/* How far apart two things of this scale may be, and still touch after a substep of falling. */
static inline double mwi_margin(const mw_world *world, double scale) {
    return MWI_MARGIN * scale + 2 * mwi_length(world->gravity) * world->substep * world->substep;
}

/* world.c */
void mwi_world_write_record(mw_world *world, size_t body);

/* motion.c. Looking ahead is true if a body may leave its territory. */
bool mwi_look_ahead(mw_world *world);
mw_bounds mwi_body_bounds(const mw_world *world, size_t body, double substeps);
void mwi_body_advance(mw_world *world, size_t body, const mwi_velocity *velocity,
                      const mwi_velocity *shove);

/* pairs.c */
bool mwi_find_pairs(mwi_job *job, mw_world *world);

/* manifolds.c. True if a sleeping body was touched. */
bool mwi_update_manifolds(mw_world *world);

/* islands.c */
bool mwi_update_lists(mwi_job *job, mw_world *world);
bool mwi_fall_asleep(mwi_job *job, mw_world *world);
void mwi_wake_island(mw_world *world, size_t body);
bool mwi_wake_touched(mwi_job *job, mw_world *world);

#endif
