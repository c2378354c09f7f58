/* The mesh toolkit on all geometries of a scene. These edit the scene that they are given. */
#ifndef MWI_SCENE_TOOLKIT_H
#define MWI_SCENE_TOOLKIT_H

#include "mesh/operations.h"
#include "scene/scene.h"

/* The meshes of every geometry, taken out to be worked on. Geometries that have the very same
 * meshes share one run of them, so that work is done once and its result is shared too. */
typedef struct mwi_mesh_run {
    mw_mesh **meshes; /* each holds a reference */
    size_t count;
    mw_index geometry; /* the first that has them */
} mwi_mesh_run;

typedef struct mwi_mesh_runs {
    MWI_LIST(mwi_mesh_run) runs;
    mw_index *run_of; /* for each geometry */
} mwi_mesh_runs;

bool mwi_mesh_runs_take(mwi_job *job, const mw_scene *scene, mwi_mesh_runs *all);

/* Puts the meshes back unless the job has failed, and frees the runs. Empty parts are removed,
 * unless all of a geometry's are empty. Returns whether any mesh was replaced. */
bool mwi_mesh_runs_return(mwi_job *job, mw_scene *scene, mwi_mesh_runs *all);

/* Each returns whether it changed anything. */
bool mwi_scene_apply(mwi_job *job, mw_scene *scene, const char *stage, mwi_operation *operation,
                     const void *opts);
bool mwi_scene_simplify(mwi_job *job, mw_scene *scene, const mw_simplify_opts *opts,
                        mw_simplify_result *result);

typedef struct mwi_merge_rules {
    const bool *wanted; /* for each node, whether it may take part; NULL for all */
    bool by_attributes; /* meshes with other attributes stay apart, so that none gains any */
} mwi_merge_rules;

/* Merges the static meshes. */
bool mwi_scene_merge(mwi_job *job, mw_scene *scene, mwi_merge_rules rules);

/* Whether it has nothing that merging would lose. `geometry` may be NULL. */
bool mwi_geometry_can_merge(const mw_geometry *geometry);

/* Whether a material of it has a volume, whose thickness is in the mesh's units and so needs the
 * scale of its node. */
bool mwi_geometry_has_volume(const mw_scene *scene, const mw_geometry *geometry);

/* Equal for meshes that belong in one part, given that their materials are. */
uint32_t mwi_mesh_merge_key(const mw_mesh *mesh, bool by_attributes);

/* For each node, the one stage that shows it. It is MW_NONE if none does, and another number that
 * is no stage's if several do. The caller frees it. */
mw_index *mwi_scene_find_stages(mwi_job *job, const mw_scene *scene);

/* For each node, whether its geometry must stay on it: it has extras, or it or a node above it is
 * animated, a joint or hidden, or has an extension. The caller frees it. */
bool *mwi_scene_find_kept_nodes(mwi_job *job, const mw_scene *scene);

/* Removes the marked nodes' geometries from them, then those nodes and the ones above them unless
 * they have another use, and then the geometries that only they had. */
bool mwi_scene_retire(mwi_job *job, mw_scene *scene, const bool *marked);

#endif
