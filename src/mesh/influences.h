/* A vertex's joints and weights, seen across all of its sets. */
#ifndef MWI_MESH_INFLUENCES_H
#define MWI_MESH_INFLUENCES_H

#include "mesh/mesh.h"

typedef struct mwi_influence {
    uint32_t joint;
    double weight;
} mwi_influence;

/* Four for each set. */
size_t mwi_influence_slots(const mw_mesh *mesh);

/* Adds to a list that is in order of joint, and returns its new length. */
size_t mwi_influences_insert(mwi_influence *list, size_t count, mwi_influence added);

/* A vertex's influences in order of joint, with none of weight 0, and with a joint that is named
 * twice added up. Returns how many. `out` needs room for all slots. */
size_t mwi_influences_read(const mw_mesh *mesh, size_t vertex, mwi_influence *out);

typedef struct mwi_bad_joint {
    size_t vertex;
    uint32_t set;
    uint32_t joint;
} mwi_bad_joint;

/* Finds a joint that a skin of so many does not have. Any will do in a slot with no weight. */
bool mwi_influences_find_bad_joint(const mw_mesh *mesh, size_t joint_count, mwi_bad_joint *bad);

typedef struct mwi_influence_rules {
    size_t most;            /* keep this many of the strongest */
    uint32_t joint_count;   /* drop joints from this one up */
    uint32_t neutral_joint; /* takes the vertices that are left with no weight, or MW_NONE */
} mwi_influence_rules;

static inline double mwi_influences_total(const mwi_influence *list, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += list[i].weight;
    }
    return total;
}

/* Whether the joint has any weight in the list. */
static inline bool mwi_influences_have(const mwi_influence *list, size_t count, uint32_t joint) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= list[i].weight > 0 && list[i].joint == joint;
    }
    return found;
}

/* What rewriting changed, in vertices. */
typedef struct mwi_influence_changes {
    size_t shortened;
    size_t weightless;
} mwi_influence_changes;

/* Leaves one vertex's influences positive, strongest first, and summing to 1. Returns how many. */
size_t mwi_influences_apply_rules(mwi_influence *list, size_t count,
                                  const mwi_influence_rules *rules, mwi_influence_changes *changes);

/* Gives each vertex's influences, as mwi_influences_read does, with at most `slots` of them.
 * Several threads call it at once. */
typedef struct mwi_influence_source {
    size_t (*read)(const void *data, size_t vertex, mwi_influence *out);
    const void *data;
    size_t slots;
} mwi_influence_source;

mwi_influence_source mwi_influences_of(const mw_mesh *mesh);

/* Gives an unshared mesh weights that are positive, strongest first, and sum to 1. */
bool mwi_influences_write(mwi_job *job, mw_mesh *mesh, const mwi_influence_source *source,
                          const mwi_influence_rules *rules, mwi_influence_changes *changes);

/* The same, from the weights that it has. */
bool mwi_influences_rewrite(mwi_job *job, mw_mesh *mesh, const mwi_influence_rules *rules,
                            mwi_influence_changes *changes);

#endif
