/* A character is a set of skins that share joints and agree on their bind pose, with their meshes.
 * The skin graph indexes which nodes and joints connect a scene's skins. */
#ifndef MWI_RIG_SCENE_CHARACTER_H
#define MWI_RIG_SCENE_CHARACTER_H

#include "base/map.h"
#include "rig/scene/merged_mesh.h"

static inline mwi_matrix mwi_world_or_identity(const mw_pose *pose, mw_index node) {
    return node != MW_NONE ? pose->nodes[node].world : mwi_matrix_identity();
}

typedef struct mwi_link {
    mw_index value;
    mw_index next;
} mwi_link;

/* Lists of numbers, one for each key, in the order in which they were added. */
typedef struct mwi_multimap {
    mw_index *first; /* for each key, a link or MW_NONE */
    MWI_LIST(mwi_link) links;
} mwi_multimap;

typedef struct mwi_skin_graph {
    const mw_scene *scene;
    mw_pose *pose;
    mwi_multimap users;          /* for each skin, the nodes that it moves */
    mwi_multimap skins_by_joint; /* for each node, the skins in use that have it as a joint */
    mw_index *tried_by; /* for each skin, the first skin of the last character that it might join */
    bool *taken;        /* for each skin */
} mwi_skin_graph;

/* Free it even on failure. */
bool mwi_skin_graph_create(mwi_job *job, const mw_scene *scene, mwi_skin_graph *graph);
void mwi_skin_graph_free(const mw_context *ctx, mwi_skin_graph *graph);

/* It starts as all zeros. Its frames are in the bind pose, as that stands in the scene. */
typedef struct mwi_character {
    mwi_indices joints;         /* for each bone, its node */
    MWI_LIST(mwi_matrix) binds; /* for each bone, its joint's frame */
    mwi_map bones;              /* from a node to its bone */
    mwi_merged_mesh merged;
    mw_skeleton *skeleton;
} mwi_character;

/* Adds a skin that is not yet taken, and all that belong with it. A character may be given several,
 * and then a joint keeps the first frame that it got. */
bool mwi_character_gather(mwi_job *job, const mwi_skin_graph *graph, mw_index skin,
                          mwi_character *character);

/* Gathers every skin that is not yet taken. Those that move no mesh count only if all are such. */
bool mwi_character_gather_all(mwi_job *job, const mwi_skin_graph *graph, mwi_character *character);

/* Sets the world matrices of the graph's pose to the bind pose, for joints and their descendants.
 * */
bool mwi_skin_graph_to_bind_pose(mwi_job *job, const mwi_skin_graph *graph);

/* Builds the merged surface and the skeleton from the gathered skins. */
bool mwi_character_build(mwi_job *job, const mwi_skin_graph *graph, mwi_character *character);
void mwi_character_free(const mw_context *ctx, mwi_character *character);

/* The tail of one of its joints, in that joint's own frame. */
mwi_vec3 mwi_character_local_tail(const mwi_character *character, mw_index joint);

/* A skeleton of bones whose names may be repeated. It changes their names. */
mw_skeleton *mwi_skeleton_create_renaming(mwi_job *job, mw_bone *bones, size_t count);

#endif
