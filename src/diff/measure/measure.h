/* Measuring how far a scene that was written and decoded is from its source. */
#ifndef MWI_DIFF_MEASURE_MEASURE_H
#define MWI_DIFF_MEASURE_MEASURE_H

#include "base/map.h"
#include "diff/measure/match.h"
#include "math/displacement.h"
#include "scene/pose.h"

/* One part of one node's geometry, in the source and as decoded. */
typedef struct mwi_part_pair {
    mw_index nodes[MWI_SIDES];
    mw_index group;
    mw_index next; /* in the group */
    bool moves;    /* in some clip */
} mwi_part_pair;

/* Part pairs that share one vertex matching: all that have the same two rigid meshes, or one that
 * is skinned or morphed. */
typedef struct mwi_part_pair_group {
    const mw_mesh *meshes[MWI_SIDES]; /* the decoded one is NULL if it is missing */
    mw_index first;
    bool skinned;
    bool morphed;
    bool moves;
    mwi_matrix frame; /* from the decoded mesh's to the source's */
    mwi_matrix inverse_frame;

    double position_error;
    double normal_error;

    /* For a group that moves: meshes with a vertex for each pair. The source's has the decoded
     * positions, so that the two differ only in how they move, and a rigid group needs no other. */
    mw_mesh *paired[MWI_SIDES];
    mw_mesh *sample_vertices[MWI_SIDES]; /* the few of those vertices that are likely to have the
                                            largest error */
} mwi_part_pair_group;

typedef struct mwi_comparison {
    const mw_scene *scenes[MWI_SIDES];
    mw_pose *stored[MWI_SIDES];
    mw_pose *probes[MWI_SIDES]; /* of which only the morph weights have a meaning */
    mw_index *mesh_nodes;       /* for each source node, the decoded node with its geometry */
    MWI_LIST(mwi_part_pair) part_pairs;
    MWI_LIST(mwi_part_pair_group) groups;
    double tolerance;
    double motion_tolerance;
} mwi_comparison;

static inline bool mwi_group_is_rigid(const mwi_part_pair_group *group) {
    return !group->skinned && !group->morphed;
}

static inline const mw_node *mwi_part_pair_node(const mwi_comparison *comparison,
                                                const mwi_part_pair *part_pair, size_t side) {
    return &comparison->scenes[side]->nodes.items[part_pair->nodes[side]];
}

/* part_pairs.c: fills in the mesh nodes, the part pairs, and the groups up to `moves`. */
bool mwi_comparison_list_part_pairs(mwi_job *job, mwi_comparison *comparison);

/* frames.c */
void mwi_group_find_frame(const mwi_comparison *comparison, mwi_part_pair_group *group);

/* About how many metres a unit of the source mesh is, where it is largest. */
double mwi_group_scale(const mwi_comparison *comparison, const mwi_part_pair_group *group);

/* The instances that both sides have, or 1. */
size_t mwi_part_pair_placement_count(const mwi_comparison *comparison,
                                     const mwi_part_pair *part_pair);

/* probes.c: fills in the probes. They give both sides one displacement from the stored pose, which
 * differs between vertices that any clip morphs differently. */
bool mwi_comparison_make_probes(mwi_job *job, mwi_comparison *comparison);

/* points.c: fills in the match up to its pairs. Normals, if both have them, are the first features.
 */
bool mwi_group_read_points(mwi_job *job, const mwi_comparison *comparison,
                           const mwi_part_pair_group *group, mwi_match *match);
bool mwi_match_has_normals(const mwi_match *match);

/* stored.c: fills in the group's two errors. It overwrites the match's positions. */
bool mwi_group_measure_stored(mwi_job *job, const mwi_comparison *comparison,
                              mwi_part_pair_group *group, mwi_match *match);

/* For a part that is on one side only: its size in the world. */
double mwi_group_loss(const mwi_comparison *comparison, const mwi_part_pair_group *group);

/* sample_vertices.c: fills in the group's meshes for motion. */
bool mwi_group_prepare_motion(mwi_job *job, mwi_part_pair_group *group, const mwi_match *match);

/* motion_error.c */
bool mwi_comparison_measure_motion(mwi_job *job, const mwi_comparison *comparison, double *error);

#endif
