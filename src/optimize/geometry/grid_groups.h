/* What rounding needs to know of a scene's meshes. A *grid group* is a set of geometries that must
 * lie on one grid, since they share positions or a skin. */
#ifndef MWI_OPTIMIZE_GEOMETRY_GRID_GROUPS_H
#define MWI_OPTIMIZE_GEOMETRY_GRID_GROUPS_H

#include "mesh/mesh.h"
#include "optimize/geometry/grid.h"
#include "optimize/steps.h"
#include "scene/scene.h"

/* The mesh's vertices along a space-filling curve. The caller frees them. */
uint32_t *mwi_order_by_place(mwi_job *job, const mw_mesh *mesh);

/* Reorders triangles of the mesh's vertices, so that each comes soon after its neighbours. For
 * any codec but none they run in strips, which costs the GPU a little. */
bool mwi_order_triangles(mwi_job *job, const mw_mesh *mesh, uint32_t *corners, size_t count,
                         mw_compression codec);

/* The same in linear time, in spiral strips. A GPU transforms each vertex about twice. */
bool mwi_order_in_spirals(mwi_job *job, uint32_t *corners, size_t count, size_t vertex_count);

/* Orders some or all of a mesh's `total` triangles in the way that meshopt codes best. */
bool mwi_order_for_meshopt(mwi_job *job, uint32_t *corners, size_t count, size_t vertex_count,
                           size_t total);

/* The same for a mesh with a mirror plane through its origin. False if it has none, and then the
 * corners are as they were. The job tells of a failure. */
bool mwi_order_as_mirrored(mwi_job *job, const mw_mesh *mesh, uint32_t *corners, size_t count);

/* Sorts within each set of four, where joints are bytes and weights are integers. */
bool mwi_sort_influences_by_joint(mwi_job *job, mw_mesh *mesh);

enum {
    MWI_NOTED_UV_SETS = 4 /* later sets count as the last of these */
};

/* The most texels in one unit of each UV set, as stored or in any clip; 0 when no texture reads it.
 */
typedef struct mwi_texels {
    double sets[MWI_NOTED_UV_SETS];
} mwi_texels;

/* One for each material. The caller frees them. */
mwi_texels *mwi_materials_find_texels(mwi_job *job, const mw_scene *scene);

typedef struct mwi_grid_group {
    MWI_LIST(mw_mesh *) meshes;  /* each once; the items hold them */
    MWI_LIST(mwi_matrix) frames; /* where it is drawn; for a skin, where it was bound */
    mw_bounds bounds;
    double stretch;       /* the most that any pose enlarges it */
    double stored_weight; /* the largest sum of its morph weights' sizes, as stored */
    double clip_weight;   /* and in any clip */
    double spread;    /* in the world: the farthest that a GPU instance is from its node's first */
    bool keeps_frame; /* its numbers must stay in its own units */
    bool instanced;   /* an instance set shows it */
    bool touches;     /* its open border meets one, its own or another's */

    bool named; /* a rigid node with a name or extras shows it */

    mwi_limit limit;  /* what is left of its geometries' limits, for rounding it */
    double tolerance; /* in its own units, before any tightening where triangles collapse */
    mwi_grid grid;
} mwi_grid_group;

/* One mesh, however many parts have it. */
typedef struct mwi_grid_group_item {
    mw_mesh *mesh; /* it holds a reference */
    mw_index group;
    mw_index geometry; /* the first that has it */
    mwi_texels texels;
    bool glossy;         /* it has highlights sharp enough to show rounded normals */
    bool keeps_vertices; /* something else refers to them by number */
    bool keeps_triangles;
} mwi_grid_group_item;

/* A node with enough GPU instances for their transforms to be worth rounding. */
typedef struct mwi_instance_set {
    mw_index node;
    double stretch; /* the most that any pose enlarges the node */
} mwi_instance_set;

typedef struct mwi_grid_groups {
    MWI_LIST(mwi_instance_set) instance_sets;
    MWI_LIST(mwi_grid_group) groups;
    MWI_LIST(mwi_grid_group_item) items;
    mw_index *group_of;         /* for each geometry */
    MWI_LIST(mw_index) item_of; /* for each part of each geometry in turn */
} mwi_grid_groups;

/* Free them even on failure. */
bool mwi_grid_groups_find(mwi_job *job, const mw_scene *scene, const mwi_geometry_goal *goal,
                          mwi_grid_groups *all);
void mwi_grid_groups_free(const mw_context *ctx, mwi_grid_groups *all);

/* Fills in each group's frames, stretch and weights, and lists the instance sets. */
bool mwi_grid_groups_place(mwi_job *job, mw_scene *scene, mwi_grid_groups *all);

/* Lays each group's grid, and then sees that no crack opens between them. */
bool mwi_grid_groups_lay_grids(mwi_job *job, mwi_grid_groups *all, const mwi_geometry_goal *goal);
bool mwi_grid_groups_close_cracks(mwi_job *job, mwi_grid_groups *all, double tolerance);

/* For mwi_parallel_by_size, whose data starts with a pointer to the groups. */
bool mwi_grid_group_is_large(const void *data, size_t index);

/* Instances that touch stay as they are, since they would part. */
bool mwi_grid_groups_round_instances(mwi_job *job, mw_scene *scene, const mwi_grid_groups *all,
                                     double tolerance);

/* The size of an array's largest number. */
double mwi_max_abs(mw_array *array);

/* Floats on a grid of a power of two, no coarser than `step`; or the array itself, if floats are
 * about as coarse. */
mw_array *mwi_round_floats(mwi_job *job, mw_array *array, double step);

/* Replaces the item's mesh with one whose numbers are rounded. */
bool mwi_item_round(mwi_job *job, mwi_grid_group_item *item, const mwi_grid_group *group,
                    const mwi_geometry_goal *goal);

/* Replaces it with one that has no repeated vertex or empty triangle, in the order that suits the
 * GPU and the codec. */
bool mwi_item_arrange(mwi_job *job, mwi_grid_group_item *item, const mwi_geometry_goal *goal);

#endif
