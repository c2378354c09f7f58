/* Bodies files: {"gravity", "ground", "sleep", "bodies": [{"node", ...}], "joints": [...]}. */
#include "physics/scene/simulation.h"

#include "base/json_file.h"

#define DEGREE (MWI_PI / 180)

static void read_number(const mwi_json *json, mwi_json_value *object, const char *key,
                        double *number) {
    *number = mwi_json_double(json, mwi_json_take(json, object, key), *number);
}

/* `words` are in the order of their enum. */
static int read_choice(const mwi_json *json, mwi_json_value *value, const char *const *words,
                       size_t count) {
    return value != NULL ? (int)mwi_json_choice(json, value, words, count, 0) : MW_UNSET;
}

static void read_rule(const mwi_json_file *file, mwi_json_value *object, mw_bodies *bodies) {
    static const char *const types[] = {"dynamic", "static", "animated"};
    static const char *const shapes[] = {"box",     "sphere",   "hull",   "mesh",
                                         "capsule", "cylinder", "concave"};
    const mwi_json *json = &file->json;
    mw_body_rule rule;
    mw_body_rule_init(&rule, sizeof rule);
    rule.node = mwi_json_string(json, mwi_json_take(json, object, "node"), file->arena);
    rule.type = read_choice(json, mwi_json_take(json, object, "type"), types, MWI_COUNT(types));
    rule.shape = read_choice(json, mwi_json_take(json, object, "shape"), shapes, MWI_COUNT(shapes));
    read_number(json, object, "mass", &rule.mass);
    read_number(json, object, "density", &rule.density);
    read_number(json, object, "friction", &rule.friction);
    read_number(json, object, "rolling_friction", &rule.rolling_friction);
    read_number(json, object, "restitution", &rule.restitution);
    mwi_json_doubles(json, mwi_json_take(json, object, "velocity"), rule.velocity, 3);
    mwi_json_doubles(json, mwi_json_take(json, object, "spin"), rule.spin, 3);
    mwi_json_refuse_unknown_keys(json, object,
                                 "node, type, shape, mass, density, friction, rolling_friction, "
                                 "restitution, velocity and spin");
    mwi_json_require(json, object, "node");
    if (mwi_ok(json->job)) {
        mwi_bodies_add_rule(json->job, bodies, &rule);
    }
}

static void read_rules(const mwi_json_file *file, mw_bodies *bodies) {
    const mwi_json *json = &file->json;
    mwi_json_value *list =
        mwi_json_expect(json, mwi_json_take(json, file->root, "bodies"), MWI_JSON_ARRAY);
    bodies->file_rule_count = mwi_json_count(list);
    if (list != NULL && bodies->file_rule_count == 0) {
        mwi_json_set_error(json, list, MW_ERROR_MALFORMED,
                           "is empty; leave it out to make a body of every mesh");
    }
    MWI_JSON_EACH (element, list) {
        read_rule(file, mwi_json_expect(json, element, MWI_JSON_OBJECT), bodies);
    }
}

/* Two numbers, of which a null leaves that end open. */
static void read_pair(const mwi_json *json, mwi_json_value *value, double unit, double pair[2]) {
    mwi_json_value *list = mwi_json_expect(json, value, MWI_JSON_ARRAY);
    if (list != NULL && mwi_json_count(list) != 2) {
        mwi_json_set_error(json, list, MW_ERROR_MALFORMED, "must be two numbers, but has %zu",
                           mwi_json_count(list));
        return;
    }
    MWI_JSON_EACH (element, list) {
        if (element->type != MWI_JSON_NULL) {
            *pair = mwi_json_double(json, element, 0) * unit;
        }
        pair++;
    }
}

static void read_cone(const mwi_json *json, mwi_json_value *value, double cone[2]) {
    if (value != NULL && value->type == MWI_JSON_ARRAY) {
        read_pair(json, value, DEGREE, cone);
    } else {
        cone[0] = cone[1] = mwi_json_double(json, value, HUGE_VAL) * DEGREE;
    }
}

/* A motor is as strong as it needs to be, unless it says otherwise. */
static void read_motor(const mwi_json *json, mwi_json_value *motor, double unit,
                       mw_joint_opts *joint) {
    if (motor == NULL) {
        return;
    }
    const bool turns = joint->type == MW_JOINT_HINGE;
    joint->motor_force = HUGE_VAL;
    read_number(json, motor, "speed", &joint->motor_speed);
    read_number(json, motor, turns ? "torque" : "force", &joint->motor_force);
    joint->motor_speed *= unit;
    mwi_json_refuse_unknown_keys(json, motor, turns ? "speed and torque" : "speed and force");
    mwi_json_require(json, motor, "speed");
}

static void read_joint(const mwi_json_file *file, mwi_json_value *object, mw_bodies *bodies) {
    static const char *const types[] = {"fixed", "hinge", "ball", "slider", "distance"};
    const mwi_json *json = &file->json;
    mw_joint_rule rule;
    mw_joint_rule_init(&rule, sizeof rule);
    mw_joint_opts *joint = &rule.joint;
    joint->type = (mw_joint_type)mwi_json_choice(json, mwi_json_require(json, object, "type"),
                                                 types, MWI_COUNT(types), 0);
    const double unit = joint->type == MW_JOINT_HINGE || joint->type == MW_JOINT_BALL ? DEGREE : 1;
    rule.body = mwi_json_string(json, mwi_json_take(json, object, "body"), file->arena);
    rule.to = mwi_json_string(json, mwi_json_take(json, object, "to"), file->arena);
    mwi_json_doubles(json, mwi_json_take(json, object, "at"), joint->at, 3);
    mwi_json_value *other_end = mwi_json_take(json, object, "to_at");
    if (mwi_json_doubles(json, other_end, joint->to_at, 3) && joint->type != MW_JOINT_DISTANCE) {
        mwi_json_set_error(json, other_end, MW_ERROR_MALFORMED, "is only for a distance joint");
    }
    mwi_json_doubles(json, mwi_json_take(json, object, "axis"), joint->axis, 3);
    mwi_json_doubles(json, mwi_json_take(json, object, "normal"), joint->normal, 3);
    read_pair(json, mwi_json_take(json, object, "limits"), unit, joint->limits);
    read_cone(json, mwi_json_take(json, object, "cone"), joint->cone);
    read_motor(json, mwi_json_enter(json, object, "motor"), unit, joint);
    read_number(json, object, "friction", &joint->friction);
    read_number(json, object, "break_force", &joint->break_force);
    read_number(json, object, "break_torque", &joint->break_torque);
    joint->collide = mwi_json_bool(json, mwi_json_take(json, object, "collide"), false);
    mwi_json_refuse_unknown_keys(json, object,
                                 "type, body, to, at, to_at, axis, limits, cone, normal, motor, "
                                 "friction, break_force, break_torque and collide");
    mwi_json_require(json, object, "body");
    if (mwi_ok(json->job)) {
        mwi_bodies_add_joint(json->job, bodies, &rule);
    }
}

static void read_joints(const mwi_json_file *file, mw_bodies *bodies) {
    const mwi_json *json = &file->json;
    mwi_json_value *list =
        mwi_json_expect(json, mwi_json_take(json, file->root, "joints"), MWI_JSON_ARRAY);
    bodies->file_joint_count = mwi_json_count(list);
    MWI_JSON_EACH (element, list) {
        read_joint(file, mwi_json_expect(json, element, MWI_JSON_OBJECT), bodies);
    }
}

/* The getters treat null as an absent member, but here the two differ. */
static bool has_key(const mwi_json *json, mwi_json_value *object, const char *name) {
    MWI_JSON_EACH_KEY (key, object) {
        if (mwi_json_equals(json, key, name)) {
            return true;
        }
    }
    return false;
}

static void read_world(const mwi_json *json, mwi_json_value *root, mw_bodies *bodies) {
    mw_world_opts world = bodies->world;
    mwi_json_doubles(json, mwi_json_take(json, root, "gravity"), world.gravity, 3);
    world.sleep = mwi_json_bool(json, mwi_json_take(json, root, "sleep"), world.sleep);
    mwi_json_value *ground = mwi_json_enter(json, root, "ground");
    world.ground = ground != NULL || !has_key(json, root, "ground");
    read_number(json, ground, "height", &world.ground_height);
    read_number(json, ground, "friction", &world.ground_friction);
    read_number(json, ground, "rolling_friction", &world.ground_rolling_friction);
    read_number(json, ground, "restitution", &world.ground_restitution);
    mwi_json_refuse_unknown_keys(json, ground,
                                 "height, friction, rolling_friction and restitution");
    mwi_bodies_set_world(json->job, bodies, &world, true);
}

static mw_bodies *load(mwi_job *job, mwi_blob *bytes, mw_error *err) {
    mwi_json_file file;
    mw_bodies *bodies = mwi_json_file_open(job, &file, bytes) ? mwi_bodies_create(job) : NULL;
    if (bodies != NULL) {
        bodies->file = mwi_arena_string(job, bodies->arena, job->subject);
        read_world(&file.json, file.root, bodies);
        read_rules(&file, bodies);
        read_joints(&file, bodies);
        mwi_json_refuse_unknown_keys(&file.json, file.root,
                                     "version, gravity, ground, sleep, bodies and joints");
    }
    mwi_json_file_close(&file);
    return mwi_bodies_finish(job, bodies, err);
}

mw_bodies *mw_bodies_load(mw_context *ctx, const char *path, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, path);
    return load(&job, mwi_file_read_input(&job, path, MWI_FILE_JSON), err);
}

mw_bodies *mw_bodies_load_memory(mw_context *ctx, const void *data, size_t size, const char *name,
                                 mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, name != NULL ? name : "(memory)");
    return load(&job, mwi_file_from_memory(&job, data, size), err);
}
