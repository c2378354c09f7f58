/* What the rest of a substep needs of joints. Each call does nothing in a world that has none. */
#ifndef MWI_PHYSICS_JOINTS_JOINTS_H
#define MWI_PHYSICS_JOINTS_JOINTS_H

#include "physics/world.h"

/* A joint has at most one constraint row of each kind. */
typedef enum mwi_row_kind {
    MWI_ROW_LINEAR,                       /* three of these, */
    MWI_ROW_ANGULAR = MWI_ROW_LINEAR + 3, /* and of these */
    MWI_ROW_LOWER_LIMIT = MWI_ROW_ANGULAR + 3,
    MWI_ROW_UPPER_LIMIT,
    MWI_ROW_CONE,
    MWI_ROW_MOTOR,
    MWI_ROW_FRICTION,
    MWI_ROW_KINDS
} mwi_row_kind;

/* Of each two, the first is for `to` and the second for `body`. */
typedef struct mwi_joint {
    mw_joint_type type;
    uint32_t bodies[2];
    mwi_vec3 anchors[2]; /* from the centre of mass, in the body's frame */
    mwi_quat frames[2];  /* likewise; X is the axis, and Y the normal */
    double limits[2];
    double cone[2];
    double motor_speed;
    double motor_force;
    double friction;
    double break_force;
    double break_torque;
    bool collide;
    bool is_broken;

    /* As of the last substep. */
    unsigned held_rows; /* a bit for each kind of limit or motor that was within its bounds */
    double position;
    double row_forces[MWI_ROW_KINDS];
    mwi_vec3 friction_torque; /* of a ball */
    mwi_vec3 force;
    mwi_vec3 torque;
} mwi_joint;

typedef struct mwi_joints {
    MWI_LIST(mwi_joint) list;
    MWI_LIST(mw_joint) records;
    struct mwi_joint_solver *solver;
    bool order_is_stale;
    bool can_break;
} mwi_joints;

/* What is wrong with a joint's options, apart from its bodies. `key` is NULL if nothing is. */
typedef struct mwi_joint_fault {
    const char *key;
    const char *cause;
} mwi_joint_fault;

mwi_joint_fault mwi_joint_find_fault(const mw_joint_opts *opts);

void mwi_joint_break(mw_world *world, mwi_joint *joint);

/* Takes all the memory that the substep needs. */
bool mwi_joints_begin(mwi_job *job, mw_world *world);

/* Builds and factors the joints' equations, and solves them once. `velocities` has an item for each
 * body, with gravity and the contacts' warm start applied. */
void mwi_joints_prepare(mw_world *world, mwi_velocity *velocities);

/* Solves them again, after a pass over the contacts. True while another pass would change much. */
bool mwi_joints_solve(mw_world *world, mwi_velocity *velocities);

/* Breaks the joints that the solution overloads. If any did, the substep should start again. */
bool mwi_joints_break(mw_world *world);

/* Takes out of the pseudo-velocities of position correction what would pull joints apart. */
void mwi_joints_project(mw_world *world, mwi_velocity *corrections);

/* Keeps the substep's forces for the next. */
void mwi_joints_finish(mw_world *world);

/* At the end of a step. */
void mwi_joints_write_records(mw_world *world);

void mwi_joints_free(const mw_context *ctx, mwi_joints *joints);

#endif
