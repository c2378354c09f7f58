/* Rigid bodies, in double. The same calls give the same bits, whatever the context's `threads`
 * and `simd`. docs/physics.md has the method. */
#ifndef MESHWRIGHT_WORLD_H
#define MESHWRIGHT_WORLD_H

#include "shape.h"

typedef struct mw_world mw_world;

typedef struct mw_world_opts {
    size_t size;
    double gravity[3]; /* default 0, -9.81, 0 */

    /* An endless floor at y = ground_height. */
    double ground_height;      /* default 0 */
    double ground_friction;    /* default 0.5 */
    double ground_restitution; /* default 0 */
    bool ground;               /* default true */

    bool sleep; /* bodies at rest cost nothing until something touches them; default true */

    double ground_rolling_friction; /* default 0 */
} mw_world_opts;

MW_API void mw_world_opts_init(mw_world_opts *opts, size_t size);

MW_API mw_world *mw_world_create(mw_context *ctx, const mw_world_opts *opts, mw_error *err);
MW_API void mw_world_free(mw_world *world);

typedef enum mw_body_type {
    MW_BODY_DYNAMIC,
    MW_BODY_STATIC,
    MW_BODY_ANIMATED /* goes where mw_world_move_body says, whatever is in its way */
} mw_body_type;

typedef struct mw_body_opts {
    size_t size;
    mw_body_type type;  /* default dynamic */
    uint32_t group;     /* bodies of one group pass through each other; 0, the default, is none */
    double position[3]; /* of the shape's origin */
    double rotation[4]; /* is made unit */
    double velocity[3]; /* of the centre of mass; only a dynamic body takes this and the spin */
    double spin[3];     /* radians a second, about the world's axes */
    double mass;        /* kilograms; 0, the default, is the density times the volume */
    double density;     /* default 1000 */
    double friction;    /* default 0.5; a pair has the root of their product */
    double restitution; /* from 0, the default, to 1; a pair has the larger */

    /* The torque against rolling, over the normal force times the rolling radius. Default 0.01; a
     * pair has the larger. */
    double rolling_friction;
} mw_body_opts;

MW_API void mw_body_opts_init(mw_body_opts *opts, size_t size);

/* Bodies are numbered from 0 as they are added, before or between steps. */
MW_API mw_index mw_world_add_body(mw_world *world, const mw_shape *shape, const mw_body_opts *opts,
                                  mw_error *err);
MW_API size_t mw_world_body_count(const mw_world *world);

/* Where an animated body is to be at the end of the next step. It goes there at a steady rate. */
MW_API mw_status mw_world_move_body(mw_world *world, mw_index body, const double position[3],
                                    const double rotation[4], mw_error *err);

/* Sets a dynamic body's velocity and spin, and wakes it. */
MW_API mw_status mw_world_set_velocity(mw_world *world, mw_index body, const double velocity[3],
                                       const double spin[3], mw_error *err);

/* From now on the two bodies pass through each other. */
MW_API mw_status mw_world_disable_collision(mw_world *world, mw_index body, mw_index other,
                                            mw_error *err);

typedef enum mw_joint_type {
    MW_JOINT_FIXED,
    MW_JOINT_HINGE,   /* turns about the axis */
    MW_JOINT_BALL,    /* turns freely, or within a cone and a range of twist */
    MW_JOINT_SLIDER,  /* moves along the axis, and does not turn */
    MW_JOINT_DISTANCE /* a rod between two points or, with limits, a rope */
} mw_joint_type;

/* Points and directions are in the world, as the bodies stand when the joint is added. A joint's
 * position is that of `body` relative to `to`: a hinge's angle or a ball's twist about the axis, in
 * radians by the right-hand rule, a slider's travel, or a distance joint's length. Where it is an
 * angle, the efforts (`motor_force`, `friction`) are torques. */
typedef struct mw_joint_opts {
    size_t size;
    mw_joint_type type; /* default fixed */
    mw_index body;
    mw_index to;     /* MW_NONE, the default, is the world */
    double at[3];    /* the pivot; of a distance joint, the end on `body` */
    double to_at[3]; /* a distance joint's end on `to` */
    double axis[3];  /* fixed in `to`; a ball needs one only for its cone and limits */

    /* The least and greatest position. The default, -INFINITY and INFINITY, is no limit, but keeps
     * a distance joint at the length that it starts with. */
    double limits[2];

    /* How far a ball may swing from the axis: about `normal`, and about axis x normal, with an
     * ellipse between. Default INFINITY. `normal` is needed only where the two differ. */
    double cone[2];
    double normal[3];

    /* The rotation, about the world's axes, by which `body` has already turned from the middle of
     * a ball's cone, or from a hinge's angle of 0. Default none. */
    double turned[4];

    /* A motor drives the position of a hinge, slider or distance joint. */
    double motor_speed;
    double motor_force; /* the most that it exerts, which may be INFINITY; 0, the default, is off */

    double friction; /* the effort that resists a joint's free motion; default 0 */

    /* The joint breaks for good when it carries more. Default INFINITY. */
    double break_force;
    double break_torque;

    bool collide; /* whether the two bodies collide while it holds; default false */
} mw_joint_opts;

MW_API void mw_joint_opts_init(mw_joint_opts *opts, size_t size);

/* Joints are numbered from 0 as they are added, before or between steps. */
MW_API mw_index mw_world_add_joint(mw_world *world, const mw_joint_opts *opts, mw_error *err);
MW_API size_t mw_world_joint_count(const mw_world *world);

/* Changes a joint's motor, and wakes its bodies. */
MW_API mw_status mw_world_set_motor(mw_world *world, mw_index joint, double speed, double force,
                                    mw_error *err);

/* A record, as of the last step. */
typedef struct mw_joint {
    mw_joint_type type;
    mw_index body;
    mw_index to;
    bool broken;
    double position;  /* a hinge's counts whole turns */
    double force[3];  /* on `body`, in newtons */
    double torque[3]; /* on `body`, about the pivot */
} mw_joint;

/* NULL when the index is out of range. */
MW_API const mw_joint *mw_world_joint(const mw_world *world, mw_index joint);

/* How many substeps suit a step of that length: more for a longer one and for smaller bodies, and
 * fewer for a crowd of bodies. */
MW_API unsigned mw_world_default_substeps(const mw_world *world, double seconds);

/* Advances by `seconds` in equal substeps; 0 means the default number. A failure leaves the world
 * sound, at the start of some substep. */
MW_API mw_status mw_world_step(mw_world *world, double seconds, unsigned substeps, mw_error *err);

/* A record, as of the last step. */
typedef struct mw_body {
    mw_body_type type;
    bool asleep;
    double position[3]; /* of the shape's origin */
    double rotation[4];
    double center[3]; /* of mass, in the world */
    double velocity[3];
    double spin[3];
    double mass; /* 0 unless it is dynamic */
} mw_body;

/* NULL when the index is out of range. */
MW_API const mw_body *mw_world_body(const mw_world *world, mw_index body);

/* Whether every dynamic body is slower than 0.02 metres and 0.05 radians a second. */
MW_API bool mw_world_is_settled(const mw_world *world);

/* Fixed. A point at which two bodies touch. */
typedef struct mw_contact {
    mw_index bodies[2]; /* the first is MW_NONE for the ground */
    double point[3];
    double normal[3]; /* from the first body to the second */
    double gap;       /* below 0 where they overlap */
    double force;     /* along the normal, in newtons */
} mw_contact;

/* Copies up to `capacity` of the last substep's contacts, and returns how many there are. */
MW_API size_t mw_world_read_contacts(const mw_world *world, mw_contact *contacts, size_t capacity);

#endif
