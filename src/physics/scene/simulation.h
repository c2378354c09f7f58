/* One run of mw_scene_simulate, and its stages in order. */
#ifndef MWI_PHYSICS_SCENE_SIMULATION_H
#define MWI_PHYSICS_SCENE_SIMULATION_H

#include "physics/scene/bodies.h"
#include "scene/pose.h"

/* Turns, and then moves. */
typedef struct mwi_placing {
    mwi_vec3 position;
    mwi_quat rotation;
} mwi_placing;

static inline mwi_vec3 mwi_placing_apply(const mwi_placing *placing, mwi_vec3 point) {
    return mwi_add(placing->position, mwi_quat_rotate(placing->rotation, point));
}

static inline mwi_vec3 mwi_placing_undo(const mwi_placing *placing, mwi_vec3 point) {
    return mwi_quat_rotate(mwi_quat_conjugate(placing->rotation),
                           mwi_sub(point, placing->position));
}

/* What a node has to do with the simulation. Any of the indices may be MW_NONE. */
typedef struct mwi_node_physics {
    /* What the rules say of it. */
    bool matched;
    mw_index last_rule;
    mw_shape_kind shape;
    mw_index shape_rule; /* that chose the shape */
    mw_body_opts body;

    /* The meshes of a body form a list, which starts at the node that moves them. */
    mw_index first_mesh;
    mw_index next_mesh;
    mw_index leader; /* the node whose rules that body follows */

    double moves_until; /* when the driving clip last moves it, or -HUGE_VAL */
    bool driven;        /* the clip changes its own transform after the start */
    bool morphed;       /* or its morph weights */
    mw_index bearer;    /* the nearest keyed actor at or above it */
    bool shifts;        /* the clip moves it within that actor or, with none, in the world */
    mw_index footing;   /* that it gives to its keyed children */
} mwi_node_physics;

/* A node as a body. Its index is that of the body in the world. */
typedef struct mwi_actor {
    mw_index node;
    mw_body_opts body;
    const mw_shape *shape;
    mw_bounds bounds; /* of its meshes, in the shape's frame */
    mwi_placing start;
    mw_transform start_world; /* the nearest to its node's world matrix */

    /* A keyed actor is dynamic, or lies below one that is. The rest have MW_NONE in all three. */
    mw_index slot; /* in the recording */
    mw_index footing;
    mw_index bearer; /* the nearest keyed actor above it, if any */
    bool bears;      /* it is another's bearer */
    bool warned;     /* of what happened to it in some frame */
} mwi_actor;

/* A parent's frame at one sample, as it would be if its bearer had stayed at the start. */
typedef struct mwi_foothold {
    mw_transform undo;  /* takes the stretch out of the frame; the identity if that is plain */
    mwi_matrix inverse; /* of the frame with `undo` applied */
    mwi_quat rotation;  /* of the same */
} mwi_foothold;

/* What keyed actors stand on: their nodes' parent, or the world. */
typedef struct mwi_footing {
    mw_index node;       /* MW_NONE for the world */
    bool shifts;         /* as in mwi_node_physics */
    mwi_foothold *holds; /* for each sample if it shifts, and otherwise one */
    bool steady;         /* its scale never changes */
    bool plain;          /* steady and even, so that what turns within it keeps its shape */
} mwi_footing;

enum {
    MWI_SAMPLES_IN_BLOCK = 16
};

typedef struct mwi_simulation {
    mwi_job *job;
    const mw_scene *source;
    mw_simulate_opts opts; /* with `bodies` filled in */
    const mw_clip *driver; /* may be NULL */
    mw_pose *start;        /* at `from` */
    mw_bounds extent;      /* of the stage in that pose, if anything needs it */

    mwi_indices order;       /* the default stage's nodes, parents first */
    mwi_node_physics *roles; /* for each node */
    MWI_LIST(mwi_actor) actors;
    mwi_indices keyed; /* the actor in each slot */
    MWI_LIST(mw_shape *) shapes;
    MWI_LIST(mwi_footing) footings;

    /* The recording has a sample for each frame or, with `rest`, for the first and the last. A
     * block has a run of samples for each slot in turn. */
    MWI_LIST(mwi_placing *) blocks;
    size_t sample_count;

    mw_scene *scene; /* the result */
    mw_simulate_report report;
} mwi_simulation;

static inline mwi_placing *mwi_simulation_sample(const mwi_simulation *run, mw_index slot,
                                                 size_t sample) {
    mwi_placing *block = run->blocks.items[sample / MWI_SAMPLES_IN_BLOCK];
    return block + (size_t)slot * MWI_SAMPLES_IN_BLOCK + sample % MWI_SAMPLES_IN_BLOCK;
}

/* Seconds after `from`. */
static inline double mwi_simulation_time(const mwi_simulation *run, size_t sample) {
    return run->opts.rest ? (double)sample * run->report.duration : (double)sample / run->opts.fps;
}

/* For messages: node 3 "crate". */
typedef struct mwi_node_label {
    char text[192];
} mwi_node_label;

mwi_node_label mwi_simulation_label(const mwi_simulation *run, mw_index node);

/* A pose that follows all of a clip's channels, since the new clip takes them all over. */
mw_pose *mwi_simulation_pose(mwi_job *job, const mw_scene *scene);

/* match.c: makes the roles, with what the rules say and which meshes go together. */
bool mwi_simulation_match(mwi_simulation *run);

/* members.c, for match.c: fills in `first_mesh`, `next_mesh` and `leader`. */
bool mwi_simulation_find_members(mwi_simulation *run);

/* cast.c: makes the actors with their shapes, and lists the footings. */
bool mwi_simulation_cast(mwi_simulation *run);

/* schedule.c: checks the options, and the frames that they come to. Fitting shapes is slow, so it
 * foresees those from the matched nodes, and settles them once there are actors. */
bool mwi_simulation_check_options(const mwi_simulation *run);
bool mwi_simulation_foresee(mwi_simulation *run);
bool mwi_simulation_schedule(mwi_simulation *run);
bool mwi_simulation_check_substeps(const mwi_simulation *run);

/* record.c: steps a world, and samples the keyed actors. */
bool mwi_simulation_record(mwi_simulation *run);

/* footings.c: fills in the footholds. */
bool mwi_simulation_find_footholds(mwi_simulation *run);

/* tracks.c: gives the keyed actors their channels, and helper nodes where they need any. */
bool mwi_simulation_add_tracks(mwi_simulation *run, mw_clip *clip);

/* result.c: makes the new scene. */
bool mwi_simulation_make_result(mwi_simulation *run);

#endif
