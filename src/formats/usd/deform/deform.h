/* What moves a gprim's points. As in glTF, the order is: time samples, blend shapes, the skin. */
#ifndef MWI_FORMATS_USD_DEFORM_DEFORM_H
#define MWI_FORMATS_USD_DEFORM_DEFORM_H

#include "base/sizes.h"
#include "formats/usd/samples.h"

/* ---- skeleton.c ---- */

typedef struct mwi_usd_joint {
    mwi_usd_token path;
    const char *name;
    mw_index parent;
    mwi_matrix rest;         /* within its parent; both are in the stage's frame */
    mwi_matrix inverse_bind; /* from the world */
} mwi_usd_joint;

/* What a Skeleton prim defines. Its instances share one. */
typedef struct mwi_usd_skeleton {
    mwi_usd_joint *joints;
    size_t joint_count;
    uint64_t *order; /* joints in the low halves, parents first */
    mwi_map joints_by_path;
} mwi_usd_skeleton;

/* The nodes that stand for a skeleton's joints. A prototype's skeleton has a rig for each instance.
 */
typedef struct mwi_usd_rig {
    const mwi_usd_prim *prim;
    mw_index root; /* the Skeleton's own node */
    mw_index *nodes;
    mw_index skins[2][2]; /* by the kind of skinning, and by whether `root` is a last joint */
} mwi_usd_rig;

/* NULL reports failure. */
const mwi_usd_skeleton *mwi_usd_provide_skeleton(mwi_usd_importer *im, const mwi_usd_prim *prim);
mwi_usd_rig *mwi_usd_provide_rig(mwi_usd_importer *im, const mwi_usd_prim *prim);

static inline mw_index mwi_usd_find_joint(const mwi_usd_skeleton *skeleton, mwi_usd_token path) {
    return mwi_map_get(&skeleton->joints_by_path, mwi_pointer_key(path));
}

/* ---- deformation.c ---- */

/* One morph target of a blend shape: the shape itself, or an in-between. */
typedef struct mwi_usd_stop {
    double weight; /* of the blend shape, at which this target is whole */
    const mwi_usd_value *offsets;
    const mwi_usd_value *normal_offsets;
} mwi_usd_stop;

typedef struct mwi_usd_blend_shape {
    mwi_usd_token channel; /* its name in an animation */
    const mwi_usd_prim *prim;
    mwi_usd_stop *stops; /* by rising weight */
    size_t stop_count;
} mwi_usd_blend_shape;

typedef struct mwi_usd_deformation {
    const mwi_usd_skeleton *skeleton; /* NULL unless it is skinned */
    mwi_usd_primvar joint_indices;
    mwi_usd_primvar joint_weights;
    const mwi_usd_value *joint_order; /* NULL if it is the skeleton's */
    mwi_matrix geom_bind;
    mw_skinning skinning;
    bool has_unweighted_points;

    mwi_usd_blend_shape *blend_shapes;
    size_t blend_shape_count;
    size_t stop_count;

    bool has_cache;
} mwi_usd_deformation;

/* The samples of a shape's points. Their targets come before those of the blend shapes. */
typedef struct mwi_usd_cache {
    const double *times;
    uint32_t *shown; /* as mwi_point_cache_build gives it */
    size_t count;
} mwi_usd_cache;

/* The records are in the importer's arena, and found by their keys. */
typedef struct mwi_usd_records {
    mwi_map places;
    MWI_LIST(void *) list;
} mwi_usd_records;

typedef struct mwi_usd_deformers {
    mwi_usd_records skeletons;     /* by the original prim */
    mwi_usd_records rigs;          /* by the root node */
    mwi_usd_records deformations;  /* by a hash of all that they are read from */
    mwi_usd_records caches;        /* by the shape's index */
    mwi_usd_records joint_motions; /* these two by what is moved, and by which animation */
    mwi_usd_records weight_motions;
} mwi_usd_deformers;

/* NULL reports failure. */
mwi_usd_deformers *mwi_usd_deformers_of(mwi_usd_importer *im);

/* NULL if there is none. */
void *mwi_usd_find_record(const mwi_usd_records *records, uint64_t key);

/* A zeroed record, which takes the place of any with that key. NULL reports failure. */
void *mwi_usd_add_record(mwi_usd_importer *im, mwi_usd_records *records, uint64_t key, size_t size);

/* Folds a prim, which may be NULL, into a key. Instances of one prim count as the same. */
static inline uint64_t mwi_usd_mix_prim(uint64_t hash, const mwi_usd_prim *prim) {
    return mwi_hash_mix(hash, prim != NULL ? prim->original->index : MW_NONE);
}

/* Gives a node one of the clip's channels too, over the same keys. */
bool mwi_usd_repeat_channel(mwi_usd_importer *im, const mwi_usd_prim *prim, size_t channel,
                            mw_index node);

/* The prim of a type that the nearest such relationship, at or above `prim`, binds; or NULL. */
const mwi_usd_prim *mwi_usd_bound_prim(mwi_usd_importer *im, const mwi_usd_prim *prim,
                                       const char *relationship, const char *type_name);

static inline const mwi_usd_prim *mwi_usd_bound_skeleton(mwi_usd_importer *im,
                                                         const mwi_usd_prim *gprim) {
    return mwi_usd_bound_prim(im, gprim, "skel:skeleton", "Skeleton");
}

static inline const mwi_usd_prim *mwi_usd_bound_animation(mwi_usd_importer *im,
                                                          const mwi_usd_prim *skeleton) {
    return mwi_usd_bound_prim(im, skeleton, "skel:animationSource", "SkelAnimation");
}

/* ---- skin.c ---- */

/* Leaves `skeleton` NULL, with a warning, if the influences cannot be used. */
bool mwi_usd_read_skin(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                       const mwi_usd_prim *skeleton, mwi_usd_deformation *deformation);
bool mwi_usd_add_influences(mwi_job *job, const mwi_usd_shape *shape, size_t point_count);

/* Returns the node that then has the geometry, or MW_NONE on failure. */
mw_index mwi_usd_attach_skin(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                             const mwi_usd_deformation *deformation, mw_index node);

/* ---- blend_shapes.c ---- */

bool mwi_usd_read_blend_shapes(mwi_usd_importer *im, const mwi_usd_prim *gprim,
                               const mwi_usd_item_list *targets, mwi_usd_deformation *deformation);
bool mwi_usd_add_blend_targets(mwi_usd_importer *im, mwi_usd_shape *shape,
                               const mwi_usd_surface *surface);

/* ---- cache.c ---- */

bool mwi_usd_has_cache(const mwi_usd_importer *im, const mwi_usd_prim *gprim);

/* As mwi_polygons_build, with a target for each later sample that differs. */
bool mwi_usd_build_cache(mwi_usd_importer *im, mwi_usd_shape *shape, mwi_usd_surface *surface,
                         mwi_usd_cache *cache);

/* ---- weights.c ---- */

/* The targets' weights at the start, in the scene's arena. With a node, also their keys. */
const double *mwi_usd_morph_weights(mwi_usd_importer *im, const mwi_usd_prim *animation,
                                    const mwi_usd_shape *shape, const mwi_usd_cache *cache,
                                    mw_index node);

#endif
