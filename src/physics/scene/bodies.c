/* Making an mw_bodies, and validating its numbers. */
#include "physics/scene/simulation.h"

#include "base/number.h"
#include "math/vec3.h"
#include "physics/joints/joints.h"

#include <stdio.h>

/* Where numbers come from, for messages: a key's name is added to `prefix`. */
typedef struct origin {
    mwi_job *job;
    const char *file; /* NULL if the numbers come from an API call */
    char prefix[40];
} origin;

static origin origin_of_rule(mwi_job *job, const mw_bodies *bodies, size_t rule) {
    origin from = {.job = job, .file = rule < bodies->file_rule_count ? bodies->file : NULL};
    snprintf(from.prefix, sizeof from.prefix, from.file != NULL ? "/bodies/%zu/" : "rule %zu's ",
             rule);
    return from;
}

static origin origin_of_joint(mwi_job *job, const mw_bodies *bodies, size_t joint) {
    origin from = {.job = job, .file = joint < bodies->file_joint_count ? bodies->file : NULL};
    snprintf(from.prefix, sizeof from.prefix, from.file != NULL ? "/joints/%zu/" : "joint %zu's ",
             joint);
    return from;
}

MWI_PRINTF(3, 0)
static void refuse_at(const origin *from, const char *key, const char *format, va_list arguments) {
    char place[64];
    snprintf(place, sizeof place, "%s%s", from->prefix, key);
    const char *subject = from->job->subject;
    from->job->subject = from->file != NULL ? from->file : subject;
    mwi_fail_at(from->job, from->file != NULL ? MW_ERROR_MALFORMED : MW_ERROR_ARGUMENT, place,
                format, arguments);
    from->job->subject = subject;
}

MWI_PRINTF(3, 4)
static void refuse(const origin *from, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse_at(from, key, format, arguments);
    va_end(arguments);
}

bool mwi_bodies_refuse(mwi_job *job, const mw_bodies *bodies, size_t rule, const char *key,
                       const char *format, ...) {
    const origin from = origin_of_rule(job, bodies, rule);
    va_list arguments;
    va_start(arguments, format);
    refuse_at(&from, key, format, arguments);
    va_end(arguments);
    return false;
}

bool mwi_bodies_refuse_joint(mwi_job *job, const mw_bodies *bodies, size_t joint, const char *key,
                             const char *format, ...) {
    const origin from = origin_of_joint(job, bodies, joint);
    va_list arguments;
    va_start(arguments, format);
    refuse_at(&from, key, format, arguments);
    va_end(arguments);
    return false;
}

/* The comparisons accept NAN, which marks a number that is not set. */
static void check_amount(const origin *from, const char *key, double value) {
    if (value <= 0 || isinf(value)) {
        refuse(from, key, "must be above 0, but is %s", mwi_show(value).text);
    }
}

static void check_friction(const origin *from, const char *key, double friction) {
    if (friction < 0 || isinf(friction)) {
        refuse(from, key, "must be from 0 up, but is %s", mwi_show(friction).text);
    }
}

static void check_surface(const origin *from, double friction, double rolling, double restitution) {
    check_friction(from, "friction", friction);
    check_friction(from, "rolling_friction", rolling);
    if (restitution < 0 || restitution > 1) {
        refuse(from, "restitution", "must be from 0 to 1, but is %s", mwi_show(restitution).text);
    }
}

static void check_vector(const origin *from, const char *key, const double vector[3]) {
    const bool unset = isnan(vector[0]) && isnan(vector[1]) && isnan(vector[2]);
    if (!unset && !mwi_all_finite(vector, 3)) {
        refuse(from, key, "must be three finite numbers");
    }
}

static bool check_rule(const origin *from, const mw_body_rule *rule) {
    if (rule->node == NULL && rule->node_number == MW_NONE) {
        refuse(from, "node", "must be a name or a glob");
    }
    if (rule->type < MW_UNSET || rule->type > MW_BODY_ANIMATED) {
        refuse(from, "type", "there is no type of body %d", rule->type);
    }
    if (rule->shape < MW_UNSET || rule->shape > MW_SHAPE_CONCAVE) {
        refuse(from, "shape", "there is no kind of shape %d", rule->shape);
    }
    check_amount(from, "mass", rule->mass);
    check_amount(from, "density", rule->density);
    if (!isnan(rule->mass) && !isnan(rule->density)) {
        refuse(from, "density", "give a mass or a density, and not both");
    }
    check_surface(from, rule->friction, rule->rolling_friction, rule->restitution);
    check_vector(from, "velocity", rule->velocity);
    check_vector(from, "spin", rule->spin);
    return mwi_ok(from->job);
}

bool mwi_bodies_add_rule(mwi_job *job, mw_bodies *bodies, const mw_body_rule *rule) {
    const origin from = origin_of_rule(job, bodies, bodies->rules.count);
    if (!check_rule(&from, rule)) {
        return false;
    }
    const char *node = mwi_arena_string(job, bodies->arena, rule->node);
    mw_body_rule *added = mwi_ok(job) ? MWI_PUSH(job, &bodies->rules) : NULL;
    if (added != NULL) {
        *added = *rule;
        added->node = node;
    }
    return added != NULL;
}

static bool check_joint(const origin *from, const mw_joint_rule *rule) {
    mw_joint_opts opts = rule->joint;
    if (rule->body == NULL && opts.body == MW_NONE) {
        refuse(from, "body", "must be a name or a glob");
    }
    check_vector(from, "at", opts.at);
    check_vector(from, "to_at", opts.to_at);
    if (opts.type == MW_JOINT_DISTANCE && rule->to == NULL && opts.to == MW_NONE &&
        isnan(opts.at[0]) && isnan(opts.to_at[0])) {
        refuse(from, "at", "is missing, and a distance joint needs its point in the world");
    }
    for (size_t k = 0; k < 3; k++) {
        opts.at[k] = isnan(opts.at[k]) ? 0 : opts.at[k];
        opts.to_at[k] = isnan(opts.to_at[k]) ? 0 : opts.to_at[k];
    }
    const mwi_joint_fault fault = mwi_joint_find_fault(&opts);
    if (fault.key != NULL) {
        refuse(from, fault.key, "%s", fault.cause);
    }
    return mwi_ok(from->job);
}

bool mwi_bodies_add_joint(mwi_job *job, mw_bodies *bodies, const mw_joint_rule *rule) {
    const origin from = origin_of_joint(job, bodies, bodies->joints.count);
    if (!check_joint(&from, rule)) {
        return false;
    }
    mw_joint_rule copy = *rule;
    copy.body = mwi_arena_string(job, bodies->arena, rule->body);
    copy.to = mwi_arena_string(job, bodies->arena, rule->to);
    return MWI_ADD(job, &bodies->joints, copy);
}

bool mwi_bodies_set_world(mwi_job *job, mw_bodies *bodies, const mw_world_opts *world,
                          bool from_file) {
    const origin from =
        from_file ? (origin){job, bodies->file, "/ground/"} : (origin){job, NULL, "the ground's "};
    check_surface(&from, world->ground_friction, world->ground_rolling_friction,
                  world->ground_restitution);
    if (!mwi_all_finite(world->gravity, 3) || isinf(world->ground_height) ||
        isnan(world->ground_friction) || isnan(world->ground_rolling_friction) ||
        isnan(world->ground_restitution)) {
        return mwi_fail(job, MW_ERROR_ARGUMENT, "the world has numbers that are not finite");
    }
    if (mwi_ok(job)) {
        bodies->world = *world;
    }
    return mwi_ok(job);
}

mw_bodies *mwi_bodies_create(mwi_job *job) {
    mw_bodies *bodies = mwi_alloc_zeroed(job, 1, sizeof *bodies);
    mwi_arena *arena = bodies != NULL ? mwi_arena_create(job, NULL) : NULL;
    if (arena == NULL) {
        mwi_free(job->ctx, bodies);
        return NULL;
    }
    bodies->ctx = job->ctx;
    bodies->arena = arena;
    mw_world_opts_init(&bodies->world, sizeof bodies->world);
    bodies->world.ground_height = (double)NAN;
    return bodies;
}

mw_bodies *mwi_bodies_finish(mwi_job *job, mw_bodies *bodies, mw_error *err) {
    if (mwi_job_end(job, err) != MW_OK) {
        mw_bodies_free(bodies);
        return NULL;
    }
    return bodies;
}

mw_bodies *mw_bodies_create(mw_context *ctx, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    return mwi_bodies_finish(&job, mwi_bodies_create(&job), err);
}

void mw_bodies_free(mw_bodies *bodies) {
    if (bodies != NULL) {
        mwi_arena_release(bodies->arena);
        mwi_free(bodies->ctx, bodies->rules.items);
        mwi_free(bodies->ctx, bodies->joints.items);
        mwi_free(bodies->ctx, bodies);
    }
}

const mw_world_opts *mw_bodies_world(const mw_bodies *bodies) {
    return &bodies->world;
}

mw_status mw_bodies_set_world(mw_bodies *bodies, const mw_world_opts *world, mw_error *err) {
    mwi_job job = mwi_job_begin(bodies->ctx, NULL);
    mw_world_opts own;
    mw_world_opts_init(&own, sizeof own);
    if (mwi_opts_read(&job, &own, world)) {
        mwi_bodies_set_world(&job, bodies, &own, false);
    }
    return mwi_job_end(&job, err);
}

void mw_body_rule_init(mw_body_rule *rule, size_t size) {
    const double unset = (double)NAN;
    const mw_body_rule defaults = {.node_number = MW_NONE,
                                   .type = MW_UNSET,
                                   .shape = MW_UNSET,
                                   .mass = unset,
                                   .density = unset,
                                   .friction = unset,
                                   .rolling_friction = unset,
                                   .restitution = unset,
                                   .velocity = {unset, unset, unset},
                                   .spin = {unset, unset, unset}};
    mwi_opts_init(rule, size, &defaults, sizeof defaults);
}

mw_status mw_bodies_add_rule(mw_bodies *bodies, const mw_body_rule *rule, mw_error *err) {
    mwi_job job = mwi_job_begin(bodies->ctx, NULL);
    mw_body_rule own;
    mw_body_rule_init(&own, sizeof own);
    if (mwi_opts_read(&job, &own, rule)) {
        mwi_bodies_add_rule(&job, bodies, &own);
    }
    return mwi_job_end(&job, err);
}

void mw_joint_rule_init(mw_joint_rule *rule, size_t size) {
    mw_joint_rule defaults = {0};
    mw_joint_opts_init(&defaults.joint, sizeof defaults.joint);
    for (size_t k = 0; k < 3; k++) {
        defaults.joint.at[k] = defaults.joint.to_at[k] = (double)NAN;
    }
    mwi_opts_init(rule, size, &defaults, sizeof defaults);
}

mw_status mw_bodies_add_joint(mw_bodies *bodies, const mw_joint_rule *rule, mw_error *err) {
    mwi_job job = mwi_job_begin(bodies->ctx, NULL);
    mw_joint_rule own;
    mw_joint_rule_init(&own, sizeof own);
    if (mwi_opts_read(&job, &own, rule)) {
        own.joint.size = sizeof own.joint;
        mwi_bodies_add_joint(&job, bodies, &own);
    }
    return mwi_job_end(&job, err);
}
