/* Dropping, toppling or scattering a scene's objects, baked into a clip. docs/simulate.md has the
 * details. */
#ifndef MESHWRIGHT_SIMULATE_H
#define MESHWRIGHT_SIMULATE_H

#include "optimize.h"
#include "world.h"

/* What a bodies file holds: a world, rules that make bodies of nodes, and joints. With no rule,
 * every mesh node of the default stage is a dynamic body. It serves any scene of its context. */
typedef struct mw_bodies mw_bodies;

/* The default world, with its floor at the scene's lowest point, and no rules. */
MW_API mw_bodies *mw_bodies_create(mw_context *ctx, mw_error *err);

/* `name` is for messages, and may be NULL. */
MW_API mw_bodies *mw_bodies_load(mw_context *ctx, const char *path, mw_error *err);
MW_API mw_bodies *mw_bodies_load_memory(mw_context *ctx, const void *data, size_t size,
                                        const char *name, mw_error *err);
MW_API void mw_bodies_free(mw_bodies *bodies);

/* Here a `ground_height` of NAN means the scene's lowest point. */
MW_API const mw_world_opts *mw_bodies_world(const mw_bodies *bodies);
MW_API mw_status mw_bodies_set_world(mw_bodies *bodies, const mw_world_opts *world, mw_error *err);

#define MW_UNSET (-1)

/* A rule starts with its numbers NAN and its choices MW_UNSET, which leave a node as earlier rules
 * made it, or else with the simplest shape that follows its mesh and the defaults of mw_body_opts.
 */
typedef struct mw_body_rule {
    size_t size;
    const char *node;     /* a name or, where no node has that name, a glob */
    mw_index node_number; /* used when `node` is NULL; it starts as MW_NONE */
    int type;             /* an mw_body_type */
    int shape;            /* an mw_shape_kind */
    double mass;          /* this and the density replace each other, so set one at most */
    double density;
    double friction;
    double restitution;
    double velocity[3];
    double spin[3];
    double rolling_friction;
} mw_body_rule;

MW_API void mw_body_rule_init(mw_body_rule *rule, size_t size);

/* Copies the rule, which overrides those before it. */
MW_API mw_status mw_bodies_add_rule(mw_bodies *bodies, const mw_body_rule *rule, mw_error *err);

/* A joint between the bodies of nodes. `body` is a name or a glob, and each body that it matches
 * gets a joint. `to` must match one body. Where a name is NULL, the number in `joint` is a node's,
 * and a `to` of MW_NONE is the world. */
typedef struct mw_joint_rule {
    size_t size;
    const char *body;
    const char *to;

    /* In the world at the start. `at` and `to_at` start as NAN, which is the origin of the body's
     * node or, for a distance joint, the centres of mass. docs/joints.md has the details. */
    mw_joint_opts joint;
} mw_joint_rule;

MW_API void mw_joint_rule_init(mw_joint_rule *rule, size_t size);

/* Copies the rule. */
MW_API mw_status mw_bodies_add_joint(mw_bodies *bodies, const mw_joint_rule *rule, mw_error *err);

#define MW_SIMULATION_CLIP "simulation"

typedef struct mw_simulate_opts {
    size_t size;
    const mw_bodies *bodies; /* NULL is as mw_bodies_create gives */

    /* The driving clip. MW_NONE, the default, is the first that is not MW_SIMULATION_CLIP. */
    mw_index clip;

    /* Seconds of the driving clip. `to` is NAN by default: 5 s after `from`, or the clip's end if
     * there are animated bodies; with `until_settled`, 60 s after the later of those two. */
    double from;
    double to;
    double fps; /* default 60 */

    /* How far dropping keys may move a point of a body; 0 keeps them all. The default amount is
     * NAN: 0.1% of each body's diagonal, and at most 1 mm. */
    mw_tolerance tolerance;

    unsigned substeps; /* of a frame; 0, the default, is mw_world_default_substeps */

    bool until_settled; /* stop once all has been still for a quarter of a second */
    bool rest;          /* store the last frame in the nodes, and make no clip */

    /* Skinned characters go limp, from their pose and velocity at `from`, and the result is baked
     * onto their bones. */
    bool ragdoll;
} mw_simulate_opts;

MW_API void mw_simulate_opts_init(mw_simulate_opts *opts, size_t size);

/* A record of a run. */
typedef struct mw_simulate_report {
    uint64_t frames;
    double duration; /* from the first frame to the last */
    uint64_t substeps;
    uint64_t bodies[3];   /* how many there were of each mw_body_type */
    uint64_t keys;        /* that the bodies got; 0 with `rest` */
    double ground_height; /* NAN when there was no floor */
    mw_index clip;        /* the new one, or MW_NONE with `rest` */
    bool settled;         /* at the last frame, as mw_world_is_settled has it */
    uint64_t joints;      /* those of ragdolls among them */
    uint64_t broken_joints;
    uint64_t ragdolls;
} mw_simulate_report;

/* Adds the clip MW_SIMULATION_CLIP, in place of any of that name. Nodes keep their numbers.
 * `report` may be NULL. Otherwise it is given one to free, or NULL on failure. */
MW_API mw_status mw_scene_simulate(mw_scene *scene, const mw_simulate_opts *opts,
                                   mw_simulate_report **report, mw_error *err);
MW_API void mw_simulate_report_free(mw_simulate_report *report);

typedef struct mw_colliders_opts {
    size_t size;
    unsigned max_pieces; /* for each mesh; 0, the default, leaves the number to the library */
} mw_colliders_opts;

MW_API void mw_colliders_opts_init(mw_colliders_opts *opts, size_t size);

/* Gives each mesh node its convex pieces as child nodes, which are hidden from viewers and named so
 * that game engines take them as collision shapes. */
MW_API mw_status mw_scene_add_colliders(mw_scene *scene, const mw_colliders_opts *opts,
                                        mw_error *err);

#endif
