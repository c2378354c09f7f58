/* The geometry of each type of joint, as constraint rows. */
#include "physics/joints/equations.h"

/* The share of a joint's error that a substep removes (Baumgarte stabilisation). */
#define ERROR_REDUCTION 0.2

/* A joint that starts outside its limits returns at no more than this many radians, or scales of
 * its smaller body, a second. */
#define RETURN_SPEED 1.0

/* An angle's limit gets a row within this many radians, plus two substeps of motion. */
#define LIMIT_MARGIN 0.1

/* Each row yields by this share of what its bodies would, which is far too little to see. Loops
 * need more: their rows may be redundant, as a door's two hinges are, or nearly so, and then the
 * least disagreement between them would take huge speeds to settle. */
#define COMPLIANCE 1e-7
#define LOOP_COMPLIANCE 1e-4

typedef struct joint_pose {
    mwi_vec3 arms[2];
    mwi_vec3 apart;
    mwi_quat frame;    /* the first body's, in the world */
    mwi_quat relative; /* the second frame in the first, with w from 0 up */
} joint_pose;

typedef struct builder {
    const mw_world *world;
    const mwi_joint *joint;
    mwi_block *block;
    joint_pose pose;
    mwi_vec3 axes[3];
    double rate;   /* substeps a second */
    double margin; /* radians */
    double compliance;
    double inverse_mass;    /* of the two bodies together */
    double inverse_inertia; /* likewise, and summed over the axes */
} builder;

/* atan2(y, x) for x from 0 up, to 1e-13. The C library's last bit depends on the processor. Halving
 * the angle three times leaves a short series. */
static double angle_of(double y, double x) {
    static const double terms[] = {1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9,
                                   1.0 / 7,  1.0 / 5,  1.0 / 3,  1};
    for (size_t i = 0; i < 3; i++) {
        x += sqrt(x * x + y * y);
    }
    const double tangent = x > 0 ? y / x : 0;
    double sum = 0;
    for (size_t i = 0; i < MWI_COUNT(terms); i++) {
        sum = terms[i] - sum * tangent * tangent;
    }
    return 8 * tangent * sum;
}

static joint_pose pose_of(const mw_world *world, const mwi_joint *joint) {
    const mwi_state *first = &world->states[joint->bodies[0]];
    const mwi_state *second = &world->states[joint->bodies[1]];
    joint_pose pose;
    pose.arms[0] = mwi_quat_rotate(first->rotation, joint->anchors[0]);
    pose.arms[1] = mwi_quat_rotate(second->rotation, joint->anchors[1]);
    pose.apart =
        mwi_add(mwi_sub(second->center, first->center), mwi_sub(pose.arms[1], pose.arms[0]));
    pose.frame = mwi_quat_multiply(first->rotation, joint->frames[0]);
    const mwi_quat relative = mwi_quat_multiply(
        mwi_quat_conjugate(pose.frame), mwi_quat_multiply(second->rotation, joint->frames[1]));
    pose.relative = mwi_quat_scale(relative, relative.w < 0 ? -1 : 1);
    return pose;
}

/* The twist about X, with as many whole turns as bring it nearest to `near`. */
static double twist_of(mwi_quat q, double near) {
    const double angle = 2 * angle_of(q.x, q.w);
    return angle + 2 * MWI_PI * mwi_nearest_whole((near - angle) * (0.5 / MWI_PI));
}

/* What is left of a rotation after its twist: a rotation about an axis in the YZ plane. */
static mwi_quat swing_of(mwi_quat q) {
    const double w = sqrt(q.w * q.w + q.x * q.x);
    if (w < 1e-9) {
        return (mwi_quat){0, q.y, q.z, 0};
    }
    return (mwi_quat){0, (q.w * q.y - q.x * q.z) / w, (q.w * q.z + q.x * q.y) / w, w};
}

static double position_of(const mwi_joint *joint, const joint_pose *pose) {
    const double middle = (joint->limits[0] + joint->limits[1]) / 2;
    switch (joint->type) {
    case MW_JOINT_HINGE:
        return twist_of(pose->relative, joint->position);
    case MW_JOINT_BALL:
        return twist_of(pose->relative, isfinite(middle) ? middle : 0);
    case MW_JOINT_SLIDER:
        return mwi_quat_rotate_back(pose->frame, pose->apart).x;
    case MW_JOINT_DISTANCE:
        return mwi_length(pose->apart);
    case MW_JOINT_FIXED:
        break;
    }
    return 0;
}

double mwi_joint_position(const mw_world *world, const mwi_joint *joint) {
    const joint_pose pose = pose_of(world, joint);
    return position_of(joint, &pose);
}

/* Two limits, and a cone or else a motor and friction, besides the degrees of freedom removed. */
size_t mwi_joint_most_rows(const mwi_joint *joint) {
    static const size_t counts[] = {[MW_JOINT_FIXED] = 6,
                                    [MW_JOINT_HINGE] = 9,
                                    [MW_JOINT_BALL] = 6,
                                    [MW_JOINT_SLIDER] = 9,
                                    [MW_JOINT_DISTANCE] = 6};
    return counts[joint->type];
}

/* Adds an equality: the second body moves or turns along `direction` at the speed `bias`. */
static mwi_row *add_row(const builder *b, size_t kind, bool is_linear, mwi_vec3 direction,
                        double bias) {
    mwi_block *block = b->block;
    mwi_row *row = &block->rows[block->row_count++];
    const mwi_vec3 none = {0, 0, 0};
    if (is_linear) {
        const mwi_vec3 reach = mwi_add(block->arms[0], block->apart);
        row->jacobian[0].linear = mwi_negate(direction);
        row->jacobian[0].angular = mwi_cross(direction, reach);
        row->jacobian[1].linear = direction;
        row->jacobian[1].angular = mwi_cross(block->arms[1], direction);
    } else {
        row->jacobian[0].linear = row->jacobian[1].linear = none;
        row->jacobian[0].angular = mwi_negate(direction);
        row->jacobian[1].angular = direction;
    }
    row->bias = bias;
    row->compliance = (kind < MWI_ROW_MOTOR ? b->compliance : COMPLIANCE) *
                      (is_linear ? b->inverse_mass : b->inverse_inertia);
    row->impulse = b->joint->row_forces[kind] * b->world->substep;
    row->least = -HUGE_VAL;
    row->most = HUGE_VAL;
    row->kind = (uint8_t)kind;
    row->is_linear = is_linear;
    row->is_held = true;
    return row;
}

static void bound(const builder *b, mwi_row *row, double least, double most) {
    row->least = least;
    row->most = most;
    row->impulse = mwi_clamp(row->impulse, least, most);
    row->is_held = (b->joint->held_rows >> row->kind & 1) != 0;
}

static double return_speed(const builder *b, bool is_linear, double error) {
    double most = RETURN_SPEED;
    if (is_linear) {
        const mwi_rigid *first = &b->world->bodies[b->joint->bodies[0]];
        const mwi_rigid *second = &b->world->bodies[b->joint->bodies[1]];
        most *=
            mwi_lesser(first->shape != NULL ? first->shape->scale : HUGE_VAL, second->shape->scale);
    }
    return mwi_clamp(-ERROR_REDUCTION * b->rate * error, -most, most);
}

static void lock_position(const builder *b, const mwi_vec3 *axes, size_t count) {
    for (size_t k = 0; k < count; k++) {
        const double error = mwi_dot(axes[k], b->pose.apart);
        add_row(b, MWI_ROW_LINEAR + k, true, axes[k], -ERROR_REDUCTION * b->rate * error);
    }
}

/* Locks the rotation about the axes from `first` on. */
static void lock_rotation(const builder *b, mwi_quat error, size_t first) {
    const double angles[] = {2 * error.x, 2 * error.y, 2 * error.z};
    for (size_t k = first; k < 3; k++) {
        add_row(b, MWI_ROW_ANGULAR + k, false, b->axes[k], return_speed(b, false, angles[k]));
    }
}

/* Like a contact, a limit is speculative: it lets the gap close in this substep, and no more. */
static double limit_speed(const builder *b, bool is_linear, double gap) {
    return gap > 0 ? -gap * b->rate : return_speed(b, is_linear, gap);
}

static void add_limit(const builder *b, size_t kind, bool is_linear, mwi_vec3 inwards, double gap) {
    if (gap < (is_linear ? HUGE_VAL : b->margin)) {
        const double bias = limit_speed(b, is_linear, gap);
        bound(b, add_row(b, kind, is_linear, inwards, bias), 0, HUGE_VAL);
    }
}

/* Returns false if the limits leave no room. */
static bool add_limits(const builder *b, bool is_linear, mwi_vec3 direction) {
    const double above = b->block->position - b->joint->limits[0];
    const double below = b->joint->limits[1] - b->block->position;
    if (b->joint->limits[0] == b->joint->limits[1]) {
        add_row(b, is_linear ? MWI_ROW_LINEAR + 2 : MWI_ROW_ANGULAR, is_linear, direction,
                return_speed(b, is_linear, above));
        return false;
    }
    add_limit(b, MWI_ROW_LOWER_LIMIT, is_linear, direction, above);
    add_limit(b, MWI_ROW_UPPER_LIMIT, is_linear, mwi_negate(direction), below);
    return true;
}

/* The one free coordinate of a hinge, slider or distance joint. A motor slows down to arrive at a
 * limit, so that the two never fight. */
static void add_coordinate(const builder *b, bool is_linear, mwi_vec3 direction) {
    const mwi_joint *joint = b->joint;
    if (!add_limits(b, is_linear, direction)) {
        return;
    }
    if (joint->motor_force > 0) {
        const double above = b->block->position - joint->limits[0];
        const double below = joint->limits[1] - b->block->position;
        const double speed = mwi_clamp(joint->motor_speed, limit_speed(b, is_linear, above),
                                       -limit_speed(b, is_linear, below));
        const double most = joint->motor_force * b->world->substep;
        bound(b, add_row(b, MWI_ROW_MOTOR, is_linear, direction, speed), -most, most);
    }
    if (joint->friction > 0) {
        const double most = joint->friction * b->world->substep;
        bound(b, add_row(b, MWI_ROW_FRICTION, is_linear, direction, 0), -most, most);
    }
}

/* The swing's rotation vector stays within an ellipse. The row is the ellipse's normal: it has a
 * part against the swing, and one round the cone, towards where that is wider. */
static void add_cone(const builder *b, mwi_quat swing, mwi_vec3 limb) {
    const double sine = sqrt(swing.y * swing.y + swing.z * swing.z);
    if (sine < 1e-9) {
        return;
    }
    const double y = swing.y / sine;
    const double z = swing.z / sine;
    const double y_weight = 1 / (b->joint->cone[0] * b->joint->cone[0]);
    const double z_weight = 1 / (b->joint->cone[1] * b->joint->cone[1]);
    const double widest = 1 / sqrt(y * y * y_weight + z * z * z_weight);
    const double angle = 2 * angle_of(sine, swing.w);
    const mwi_vec3 axis = mwi_add_scaled(mwi_scale(b->axes[1], y), b->axes[2], z);
    const double widening = widest * widest * y * z * (y_weight - z_weight);
    const double round = widening * angle / (2 * sine * mwi_greater(swing.w, 0.05));
    add_limit(b, MWI_ROW_CONE, false, mwi_sub(mwi_scale(mwi_cross(limb, axis), round), axis),
              widest - angle);
}

static void add_ball_limits(const builder *b) {
    const mwi_quat swing = swing_of(b->pose.relative);
    const mwi_vec3 limb =
        mwi_add_scaled(mwi_add_scaled(mwi_scale(b->axes[0], 2 * swing.w * swing.w - 1), b->axes[1],
                                      2 * swing.w * swing.z),
                       b->axes[2], -2 * swing.w * swing.y);
    if (b->joint->cone[0] < MWI_PI || b->joint->cone[1] < MWI_PI) {
        add_cone(b, swing, limb);
    }

    /* Twist has no meaning for a limb that points straight back. */
    if (swing.w > 0.05) {
        add_limits(b, false, mwi_scale(mwi_add(b->axes[0], limb), 0.5 / (swing.w * swing.w)));
    }
}

/* A rod's tension resists motion across it like a spring. Where its bodies are too light for a
 * substep to follow that, the excess is integrated implicitly, by two soft rows. */
static void add_rod(const builder *b) {
    const mwi_vec3 along = mwi_unit_or(b->pose.apart, b->axes[0]);
    const double tension = fabs(mwi_dot(b->joint->force, along));
    const double length = b->block->position;
    const double lacking =
        length > 0 ? 2 * tension / (length * b->rate * b->rate) - 1 / b->inverse_mass : 0;
    mwi_vec3 across = lacking > 0 ? mwi_perpendicular(along) : along;
    for (size_t k = 0; k < 2 && lacking > 0; k++) {
        mwi_row *row = add_row(b, MWI_ROW_LINEAR + k, true, across, 0);
        row->jacobian[0].angular = mwi_cross(across, b->pose.arms[0]);
        row->compliance += 1 / lacking;
        row->impulse = 0;
        across = mwi_cross(along, across);
    }
    add_coordinate(b, true, along);
}

static void add_rows(const builder *b) {
    static const mwi_vec3 world_axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    switch (b->joint->type) {
    case MW_JOINT_FIXED:
        lock_position(b, world_axes, 3);
        lock_rotation(b, b->pose.relative, 0);
        break;
    case MW_JOINT_HINGE:
        lock_position(b, world_axes, 3);
        lock_rotation(b, swing_of(b->pose.relative), 1);
        add_coordinate(b, false, b->axes[0]);
        break;
    case MW_JOINT_BALL:
        lock_position(b, world_axes, 3);
        add_ball_limits(b);
        break;
    case MW_JOINT_SLIDER:
        lock_position(b, b->axes + 1, 2);
        lock_rotation(b, b->pose.relative, 0);
        add_coordinate(b, true, b->axes[0]);
        break;
    case MW_JOINT_DISTANCE:
        add_rod(b);
        break;
    }
}

void mwi_block_make_rows(const mw_world *world, mwi_block *block, bool is_in_loop) {
    const mwi_joint *joint = block->joint;
    const mwi_vec3 spin =
        mwi_sub(world->bodies[joint->bodies[1]].spin, world->bodies[joint->bodies[0]].spin);
    builder b = {.world = world,
                 .joint = joint,
                 .block = block,
                 .pose = pose_of(world, joint),
                 .compliance = is_in_loop ? LOOP_COMPLIANCE : COMPLIANCE,
                 .rate = 1 / world->substep,
                 .margin = LIMIT_MARGIN + 2 * world->substep * mwi_length(spin)};
    for (size_t side = 0; side < 2; side++) {
        const mwi_state *state = &world->states[joint->bodies[side]];
        const mwi_tensor *inverse = &state->inverse_inertia;
        b.inverse_mass += state->inverse_mass;
        b.inverse_inertia += inverse->xx + inverse->yy + inverse->zz;
    }
    mwi_quat_to_axes(b.pose.frame, b.axes);
    block->arms[0] = b.pose.arms[0];
    block->arms[1] = b.pose.arms[1];
    block->apart = b.pose.apart;
    block->position = position_of(joint, &b.pose);
    block->most_friction = joint->type == MW_JOINT_BALL ? joint->friction * world->substep : 0;
    block->friction_impulse = mwi_scale(joint->friction_torque, world->substep);
    block->row_count = 0;
    add_rows(&b);
}

static mwi_vec3 centripetal(mwi_vec3 spin, mwi_vec3 arm) {
    return mwi_cross(spin, mwi_cross(spin, arm));
}

/* The second derivative of the anchors' separation at steady velocities, as the rows measure it: a
 * slider's turn with the first body, and a distance joint's with the line between its ends. */
static mwi_vec3 curvature_of(const mwi_block *block, const mwi_spatial v[2]) {
    const mwi_vec3 curvature = mwi_sub(centripetal(v[1].angular, block->arms[1]),
                                       centripetal(v[0].angular, block->arms[0]));
    const mw_joint_type type = block->joint->type;
    if (type != MW_JOINT_SLIDER && type != MW_JOINT_DISTANCE) {
        return curvature;
    }
    const mwi_vec3 parting = mwi_sub(mwi_add(v[1].linear, mwi_cross(v[1].angular, block->arms[1])),
                                     mwi_add(v[0].linear, mwi_cross(v[0].angular, block->arms[0])));
    if (type == MW_JOINT_SLIDER) {
        return mwi_add_scaled(mwi_add(curvature, centripetal(v[0].angular, block->apart)),
                              mwi_cross(v[0].angular, parting), -2);
    }
    const double squared = mwi_dot(block->apart, block->apart);
    const mwi_vec3 across = mwi_cross(parting, block->apart);
    return squared > 1e-60 ? mwi_add_scaled(curvature, block->apart,
                                            mwi_dot(across, across) / (squared * squared))
                           : curvature;
}

/* Aiming along the chord of the path, and not its tangent, is SHAKE (Ryckaert and others, 1977):
 * the joint still holds at the end of the substep, and a swing keeps its energy. */
void mwi_block_aim(mwi_block *block, const mwi_spatial velocities[2], double seconds,
                   double share) {
    const double half = share * seconds / 2;
    const mwi_vec3 linear = mwi_scale(curvature_of(block, velocities), half);
    const mwi_vec3 angular = mwi_scale(mwi_cross(velocities[1].angular, velocities[0].angular),
                                       block->joint->type == MW_JOINT_BALL ? 0 : half);
    for (mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
        const bool corrects =
            row->kind < MWI_ROW_LOWER_LIMIT || (row->kind < MWI_ROW_MOTOR && row->bias > 0);
        const double bias = corrects ? share * row->bias : row->bias;
        row->target = bias - (row->is_linear ? mwi_dot(row->jacobian[1].linear, linear)
                                             : mwi_dot(row->jacobian[1].angular, angular));
    }
    block->carried_spin = (mwi_vec3){0, 0, 0};
    for (size_t side = 0; side < 2; side++) {
        if (block->links[side]->body != MWI_GROUND) {
            continue;
        }
        block->carried_spin = mwi_scale(velocities[side].angular, side == 0 ? -1 : 1);
        for (mwi_row *row = block->rows; row < block->rows + block->row_count; row++) {
            row->target -= mwi_spatial_dot(&row->jacobian[side], &velocities[side]);
        }
    }
}

/* A joint that locks rotation adds none, since its two links can only turn together. */
void mwi_articulation_find_stiffness(mwi_articulation *chain) {
    for (size_t i = 0; i < chain->link_count; i++) {
        chain->links[i].stiffness = 0;
    }
    for (mwi_block *block = chain->blocks; block < chain->blocks + chain->block_count; block++) {
        const mwi_joint *joint = block->joint;
        const bool turns = joint->type != MW_JOINT_FIXED && joint->type != MW_JOINT_SLIDER;
        const double squared = mwi_dot(joint->force, joint->force);
        for (size_t side = 0; side < 2 && turns; side++) {
            block->links[side]->stiffness +=
                sqrt(squared * mwi_dot(joint->anchors[side], joint->anchors[side]));
        }
    }
    chain->vibration = 0;
    for (const mwi_link *link = chain->links + 1; link < chain->links + chain->link_count; link++) {
        chain->vibration = mwi_greater(link->stiffness / link->least_inertia, chain->vibration);
    }
}
