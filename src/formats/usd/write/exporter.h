/* Turning a scene into a document that keeps to ARKit's rules. docs/usdz.md describes the result.
 */
#ifndef MWI_FORMATS_USD_WRITE_EXPORTER_H
#define MWI_FORMATS_USD_WRITE_EXPORTER_H

#include "formats/usd/write/document.h"
#include "scene/pose.h"

typedef struct mwi_usdw_node {
    const mw_curve *curves[MW_MORPH_WEIGHTS + 1]; /* of the chosen clip, by property */
    const mw_curve *visibility;
    mwi_usdw_spec *prim; /* NULL until it is written, and if a skeleton stands for it */
    size_t order;        /* parents first */
    size_t depth;
    bool shown;        /* it is in the stage that is written */
    bool may_hide;     /* it or a node above it is hidden, or has keys for that */
    bool in_skeleton;  /* as a joint */
    bool has_children; /* that are prims: nodes, or the roots of skeletons */
} mwi_usdw_node;

typedef struct mwi_usdw_image {
    mw_index source;
    double strength;  /* of a normal map, which is baked in; otherwise 1 */
    mw_index written; /* a PNG or JPEG of the scene, or MW_NONE if there can be none */
    const char *path;
} mwi_usdw_image;

typedef struct mwi_usdw_exporter {
    mwi_job *job;
    mwi_output *output;
    mwi_usdw_document *document;
    mw_scene *scene; /* a copy, which gains images and loses unused vertices */
    mw_pose *pose;   /* as stored */
    bool packaged;   /* the images go in a .usdz, and not beside a .usda */

    mwi_indices shown; /* parents first */
    mwi_usdw_node *nodes;
    mwi_usdw_spec *prototypes; /* NULL until there is one, as is the next */
    mwi_usdw_spec *materials;
    mwi_map material_prims; /* to indices of specs */
    MWI_LIST(mwi_usdw_image) images;
    struct mwi_usdw_skins *skins;
} mwi_usdw_exporter;

/* nodes.c */

void mwi_usdw_list_nodes(mwi_usdw_exporter *ex);
void mwi_usdw_add_nodes(mwi_usdw_exporter *ex);

/* An abstract prim for others to refer to. */
mwi_usdw_spec *mwi_usdw_add_prototype(mwi_usdw_exporter *ex, const char *name);

void mwi_usdw_add_matrix(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mwi_matrix *matrix);

/* motion.c */

/* Numbers that follow a curve or, if that is NULL, stay at rest. */
typedef struct mwi_usdw_track {
    const mw_curve *curve;
    const double *rest;
    size_t width;
} mwi_usdw_track;

/* Finds each node's curves, and sets the timeline. `name` may be NULL for the first clip. */
void mwi_usdw_choose_clip(mwi_usdw_exporter *ex, const char *name);

/* An attribute whose `count` elements are the tracks' numbers, one track after another. */
void mwi_usdw_add_tracks(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const char *name,
                         mwi_usdw_type type, size_t count, const mwi_usdw_track *tracks,
                         size_t track_count);

/* With `inherited`, the prim is also hidden whenever a node above `node` is. */
void mwi_usdw_add_visibility(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, mw_index node,
                             bool inherited);

/* meshes.c */

/* False, with a warning, for a part that cannot be written. */
bool mwi_usdw_accept_part(mwi_usdw_exporter *ex, const mw_geometry *geometry, const mw_part *part);

/* What a mesh's points are written relative to: zero, unless floats would lose its shape. */
mwi_vec3 mwi_usdw_mesh_origin(const mw_mesh *mesh);

/* A Mesh or Points, with no transform. Afterwards the part's mesh has the prim's vertices. */
mwi_usdw_spec *mwi_usdw_add_part(mwi_usdw_exporter *ex, mwi_usdw_spec *parent, const char *name,
                                 mw_part *part, bool reversed);

/* skeletons.c */

/* Whether a joint moves this part of the node's geometry. */
bool mwi_usdw_part_is_skinned(const mw_node *node, const mw_part *part);

/* Gathers the skins into skeletons, before the nodes are written, and adds those after. */
void mwi_usdw_plan_skeletons(mwi_usdw_exporter *ex);
void mwi_usdw_add_skeletons(mwi_usdw_exporter *ex);

/* The node's parts that have morph targets and no skin. */
void mwi_usdw_add_morphed_parts(mwi_usdw_exporter *ex, mwi_usdw_spec *parent, mw_index node);

/* deformers.c */

/* `joints` has the skeleton's index for each of the skin's. NULL binds all to the first joint. */
void mwi_usdw_add_influences(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mw_mesh *mesh,
                             const mw_skin *skin, const uint32_t *joints);

/* `channels` names each morph target. */
void mwi_usdw_add_blend_shapes(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mw_mesh *mesh,
                               const char *const *channels);

/* materials.c */

enum {
    MWI_USDW_MOST_MAPPINGS = 8 /* one for each slot that UsdPreviewSurface has a place for */
};

/* The distinct UV sets and transforms that a material's textures read. Each is baked into a primvar
 * of its own. */
typedef struct mwi_usdw_mappings {
    const mw_texture_slot *slots[MWI_USDW_MOST_MAPPINGS];
    size_t count;
} mwi_usdw_mappings;

mwi_usdw_mappings mwi_usdw_find_mappings(const mw_material *material);

/* "st", "st1" and so on. */
const char *mwi_usdw_uv_name(mwi_usdw_exporter *ex, size_t index);

/* What a mesh's vertex colours do to its base colour. */
typedef struct mwi_usdw_tint {
    bool varies;     /* so displayColor and displayOpacity stand for it, unless it has a texture */
    double color[4]; /* or else multiplies it */
} mwi_usdw_tint;

/* `material` may be MW_NONE. */
void mwi_usdw_bind_material(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, mw_index material,
                            const mwi_usdw_tint *tint);

/* images.c */

/* The asset path of the slot's image as a PNG or JPEG. NULL, with a warning, if there is none. */
const char *mwi_usdw_provide_image(mwi_usdw_exporter *ex, const mw_texture_slot *slot);

#endif
