/* The passes of pruning, sharing and flattening. Each returns false if the job has failed. */
#ifndef MWI_OPTIMIZE_TIDY_TIDY_H
#define MWI_OPTIMIZE_TIDY_TIDY_H

#include "base/map.h"
#include "base/text.h"
#include "mesh/array.h"
#include "scene/scene.h"

/* Each mesh of a scene once. To change one, replace it in the list. */
typedef struct mwi_mesh_table {
    MWI_LIST(mw_mesh *) meshes; /* each holds a reference */
    mwi_map numbers;
} mwi_mesh_table;

bool mwi_mesh_table_take(mwi_job *job, const mw_scene *scene, mwi_mesh_table *table);
void mwi_mesh_table_free(const mw_context *ctx, mwi_mesh_table *table);

/* Frees the table, having put its meshes back if the job is sound. */
bool mwi_mesh_table_return(mwi_job *job, mw_scene *scene, mwi_mesh_table *table);

static inline mw_index mwi_mesh_table_find(const mwi_mesh_table *table, const mw_part *part) {
    return mwi_map_get(&table->numbers, mwi_pointer_key(part->mesh));
}

/* A mesh in the table that can be edited, or NULL. The scene holds the original, so one that the
 * table alone holds is a copy already. */
mw_mesh *mwi_mesh_table_edit(mwi_job *job, mwi_mesh_table *table, size_t number);

bool mwi_drop_zero_displacements(mwi_job *job, mw_scene *scene);

/* Tangents and weights; with `sets_too`, also UV and colour sets, for which a page or an engine may
 * have a use of its own. */
bool mwi_drop_unused_attributes(mwi_job *job, mw_scene *scene, bool sets_too);

/* The same with the sets, where that is safe. Elsewhere it warns. */
bool mwi_prune_attribute_sets(mwi_job *job, mw_scene *scene);

/* Whether it can be known what the scene's meshes are for. */
bool mwi_scene_tells_its_needs(const mw_scene *scene);

bool mwi_share_arrays(mwi_job *job, mw_scene *scene);

/* These compare arrays, meshes and other objects by identity, so those are shared first. */
bool mwi_share_meshes(mwi_job *job, mw_scene *scene);
bool mwi_share_objects(mwi_job *job, mw_scene *scene, mw_kind kind);

bool mwi_join_parts(mwi_job *job, mw_scene *scene);

/* Serialises all of a part but its mesh. */
void mwi_serialize_appearance(mwi_text *out, const mw_part *part);

enum {
    MWI_NEEDS_SETS = 64
};

typedef struct mwi_needs {
    uint64_t uv_sets; /* a bit for each; all of them if any later set is read */
    bool tangents;
    bool all_colors;
} mwi_needs;

mwi_needs mwi_material_needs(const mw_material *material);

/* Whether any morph target moves the attribute at all. */
bool mwi_mesh_is_displaced(const mw_mesh *mesh, mw_attribute attribute, uint32_t set);

/* If a morph target has no stream left, gives all that lack them zeros for their positions. */
bool mwi_mesh_fill_targets(mwi_job *job, mw_mesh *mesh);

/* Whether every number stands for `value`. Elements of over four numbers never count. */
bool mwi_array_is_all(mw_array *array, double value);

/* For each geometry, whether a node with a skin shows it. The caller frees it. */
bool *mwi_find_skinned_geometries(mwi_job *job, const mw_scene *scene);

/* Finding duplicates. An item's *original* is the first that equals it, which may be itself, so a
 * list of them is a remap table for scene/remove.h. The caller frees it; NULL is a failure. */

/* Appends an item's key to `out`. Items are equal when their keys are. */
typedef void mwi_serializer(mwi_text *out, const void *things, size_t index);

mw_index *mwi_find_originals(mwi_job *job, const void *things, size_t count,
                             mwi_serializer *serialize);

/* By shape and contents, whatever the strides. */
mw_index *mwi_find_original_arrays(mwi_job *job, mw_array *const *arrays, size_t count);

static inline void mwi_serialize_number(mwi_text *out, uint64_t number) {
    mwi_text_add(out, &number, sizeof number);
}

/* `values` may be NULL. */
void mwi_serialize_doubles(mwi_text *out, const double *values, size_t count);

/* `text` may be NULL. */
void mwi_serialize_text(mwi_text *out, const char *text);

#endif
