/* What the parts of the FBX importer share. Node i of the file is node i of the scene, and helpers
 * come after all of those. */
#ifndef MWI_FORMATS_FBX_IMPORTER_H
#define MWI_FORMATS_FBX_IMPORTER_H

#include "formats/bitmaps.h"
#include "formats/fbx/takes.h"
#include "formats/fbx/tree.h"
#include "mesh/polygons.h"
#include "scene/nodes.h"

/* Blender's three exporters give FBX's Lambert and Phong properties different meanings. */

typedef enum mwi_fbx_blender {
    MWI_FBX_NOT_BLENDER,
    MWI_FBX_BLENDER_ASCII,     /* before 2.80, in version 6100 */
    MWI_FBX_BLENDER_INTERNAL,  /* before 2.80, with materials of the Internal renderer */
    MWI_FBX_BLENDER_PRINCIPLED /* from 2.80 on */
} mwi_fbx_blender;

mwi_fbx_blender mwi_fbx_which_blender(const mwi_fbx_tree *tree);

typedef enum mwi_fbx_exporter {
    MWI_FBX_FROM_ELSEWHERE,
    MWI_FBX_FROM_BLENDER,
    MWI_FBX_FROM_MAYA,
    MWI_FBX_FROM_MAX,
    MWI_FBX_FROM_MOTIONBUILDER
} mwi_fbx_exporter;

/* A node's change of basis from the file to the scene. */
typedef struct mwi_fbx_basis {
    mwi_vec3 origin;
    double scale; /* lengths within the node are this many times the file's */
} mwi_fbx_basis;

typedef struct mwi_fbx_visibility {
    bool off;         /* always hidden with its subtree, by a layer or LOD group */
    bool content_off; /* its own mesh, camera or light is always hidden */
    bool is_level;    /* of a LOD group */
    bool may_hide;    /* at some time, by its own visibility or one that it inherits */
    bool leads_to_content;
    bool has_exception;       /* something below it does not inherit its visibility */
    bool hidden;              /* as stored, by itself or by ancestors that have to stay visible */
    mw_index controlled_node; /* the scene node whose visibility is animated, or MW_NONE */
} mwi_fbx_visibility;

/* What a camera or light looks at. */
typedef struct mwi_fbx_look_at {
    mw_index node; /* or MW_NONE */
    mw_index up_node;
    mwi_vec3 up; /* in the world, where there is no such node */
    double roll; /* degrees */
} mwi_fbx_look_at;

typedef struct mwi_fbx_node {
    mwi_fbx_object *object;
    const mwi_fbx_object *camera;
    const mwi_fbx_object *light;
    mwi_fbx_parameters parameters;
    mwi_fbx_inheritance inheritance; /* as stored */
    mw_index parent;
    mw_index mesh;
    mw_index next_instance;
    mw_index
        content_node; /* the scene's node that shows the mesh: this one, or a helper below it */
    mw_index first_material;  /* the scene's, or MW_NONE */
    bool shows_mesh_as_built; /* it needs no helper to place the mesh */
    mw_index outer;           /* a helper above it that undoes its parent's scale, or MW_NONE */
    bool shears;              /* at some time, and so needs that helper */
    bool aimed;               /* it is turned by `aim`, for its camera or light */
    mwi_quat aim;             /* its own or else a helper's */
    mwi_fbx_basis basis;
    mwi_fbx_visibility visibility;
    mwi_fbx_look_at target;
    bool has_user_properties;
} mwi_fbx_node;

/* The curves that one of the file's nodes can give. The first three follow mw_property. */
enum {
    MWI_FBX_OUTER_SCALE = MW_SCALE + 1,
    MWI_FBX_VISIBLE,
    MWI_FBX_WEIGHTS,
    MWI_FBX_CURVE_COUNT
};

typedef struct mwi_fbx_baked {
    mw_curve curves[MWI_FBX_CURVE_COUNT];
} mwi_fbx_baked;

typedef struct mwi_fbx_joint {
    const mwi_fbx_object *cluster;
    mw_index node;
    mwi_matrix mesh_to_bone; /* in glTF's frame */
    bool has_matrix;
} mwi_fbx_joint;

/* One morph target. */
typedef struct mwi_fbx_blend_shape {
    const mwi_fbx_record *record;
    mwi_fbx_text name;
    double percent;                       /* of its channel, at which it is whole */
    const mwi_fbx_record *point_percents; /* Blender's share of each offset, or NULL */
} mwi_fbx_blend_shape;

/* A blend shape channel: one weight that drives a shape and its in-betweens. */
typedef struct mwi_fbx_channel {
    const mwi_fbx_object *object;
    mwi_fbx_text property;
    mwi_fbx_text name;
    double percent;
    size_t first_shape;
    size_t shape_count; /* in order of their percents */
} mwi_fbx_channel;

typedef struct mwi_fbx_mesh {
    const mwi_fbx_object *object; /* a geometry or, in version 6, a model */
    mw_index first_instance;
    mw_index last_instance;
    size_t material_count; /* the most that an instance has */
    bool wants_tangents;
    bool bakes_geometric; /* all instances have one geometric transform, which is in the vertices */
    mwi_matrix matrix;    /* from the file's points to the scene's vertices */
    size_t point_count;
    mwi_submeshes pieces;
    MWI_LIST(mwi_fbx_joint) joints;
    mw_skinning skinning;
    bool has_unweighted_points; /* these are bound to one extra joint */
    MWI_LIST(mwi_fbx_channel) channels;
    MWI_LIST(mwi_fbx_blend_shape) shapes;
} mwi_fbx_mesh;

typedef struct mwi_fbx_importer {
    mwi_job *job;
    mw_scene *scene;
    mwi_fbx_tree tree;
    mwi_fbx_graph graph;
    mwi_fbx_takes takes;
    mwi_bitmaps bitmaps;
    mwi_fbx_exporter exporter;
    mwi_fbx_frame frame;
    double frame_rate;
    MWI_LIST(mwi_fbx_node) nodes;
    mwi_indices order; /* of the nodes, parents first */
    MWI_LIST(mwi_fbx_mesh) meshes;
    mw_index world_joint;   /* a still node for clusters that are bound to the scene's root */
    mwi_map videos_by_file; /* those that have content */
    mwi_map found_bitmaps;  /* by texture; one more than the bitmap, or 0 when it is missing */
} mwi_fbx_importer;

/* The import passes, in order. */
bool mwi_fbx_read_settings(mwi_fbx_importer *im);
bool mwi_fbx_read_nodes(mwi_fbx_importer *im);
bool mwi_fbx_choose_bases(mwi_fbx_importer *im);
bool mwi_fbx_find_meshes(mwi_fbx_importer *im);
bool mwi_fbx_read_visibility(mwi_fbx_importer *im);
bool mwi_fbx_read_cameras_lights(mwi_fbx_importer *im);
bool mwi_fbx_find_shear(mwi_fbx_importer *im);
bool mwi_fbx_place_nodes(mwi_fbx_importer *im);
bool mwi_fbx_read_look_ats(mwi_fbx_importer *im);
bool mwi_fbx_read_materials(mwi_fbx_importer *im);
bool mwi_fbx_build_meshes(mwi_fbx_importer *im);
bool mwi_fbx_bake_clips(mwi_fbx_importer *im);
bool mwi_fbx_follow_moved_skins(mwi_fbx_importer *im);
bool mwi_fbx_read_node_extras(mwi_fbx_importer *im);

static inline const char *mwi_fbx_name(const mwi_fbx_importer *im, mwi_fbx_text name) {
    return name.size > 0 ? mwi_fbx_string(im->job, &im->tree, im->scene->arena, name) : NULL;
}

/* A node's transform in the scene, and that of its outer helper if it has one. */
void mwi_fbx_node_transforms(const mwi_fbx_node *node, const mwi_fbx_local *local,
                             mw_transform *own, mw_transform *outer);

/* pivots.c: a node's local transform, after the change of basis of it and its parent. */
mwi_fbx_local mwi_fbx_node_local(const mwi_fbx_importer *im, const mwi_fbx_node *node,
                                 const mwi_fbx_parameters *parameters,
                                 const mwi_fbx_inheritance *parent);

/* Converts a matrix from node `from` to node `to` into their new bases. MW_NONE leaves that side
 * unchanged. */
mwi_matrix mwi_fbx_rebase_matrix(const mwi_fbx_importer *im, mw_index to, const mwi_matrix *matrix,
                                 mw_index from);
mw_transform mwi_fbx_rebase_transform(const mwi_fbx_importer *im, mw_index to,
                                      const mw_transform *transform, mw_index from);
bool mwi_fbx_same_basis(const mwi_fbx_node *a, const mwi_fbx_node *b);

/* visibility.c: the curve for the node's `controlled_node`, if it needs one. It runs on any thread.
 */
bool mwi_fbx_bake_visibility(mwi_job *job, const mwi_fbx_importer *im, const mwi_fbx_take *take,
                             mw_index index, mw_curve *curve);

/* look_at.c: bakes the rotations of look-at nodes. The other curves must be baked already. */
bool mwi_fbx_bake_look_ats(const mwi_fbx_importer *im, const mwi_fbx_take *take,
                           mwi_fbx_baked *baked);

/* extras.c: merges an object's user properties into a record's `json`. */
void mwi_fbx_add_extras(const mwi_fbx_importer *im, const mwi_fbx_object *object,
                        const char **json);

/* Whether the object has any such property. It runs on any thread. */
bool mwi_fbx_has_user_properties(const mwi_fbx_importer *im, const mwi_fbx_object *object);

/* surface.c: fills in the mesh's pieces. Meshes are built on any thread, each with its own job. */
bool mwi_fbx_build_surface(mwi_job *job, const mwi_fbx_importer *im, mwi_fbx_mesh *mesh);

/* The number of a mesh's UV set with this name, or 0. */
uint32_t mwi_fbx_uv_set_named(const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh,
                              mwi_fbx_text name);

/* skins.c */
bool mwi_fbx_find_joints(mwi_fbx_importer *im, mwi_fbx_mesh *mesh);
bool mwi_fbx_build_weights(mwi_job *job, const mwi_fbx_importer *im, mwi_fbx_mesh *mesh);
bool mwi_fbx_add_skin(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh, mw_index node);

/* In glTF's frame. False when the cluster has no such matrix, and on failure. */
bool mwi_fbx_read_cluster_matrix(mwi_fbx_importer *im, const mwi_fbx_object *cluster,
                                 const char *name, mwi_matrix *matrix);

/* blend_shapes.c */
bool mwi_fbx_find_shapes(mwi_fbx_importer *im, mwi_fbx_mesh *mesh);
bool mwi_fbx_build_targets(mwi_job *job, const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh);
bool mwi_fbx_describe_targets(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh,
                              mw_geometry *geometry);

/* Sets the weights of a channel's shapes, within those of the whole mesh. */
void mwi_fbx_channel_weights(const mwi_fbx_mesh *mesh, const mwi_fbx_channel *channel,
                             double percent, double *weights);

/* textures.c: the texture and image linked to a material property. */
typedef struct mwi_fbx_map {
    const mwi_fbx_object *texture; /* the one that has a file; NULL when there is none */
    mw_index bitmap;
} mwi_fbx_map;

bool mwi_fbx_index_videos(mwi_fbx_importer *im);
mwi_fbx_map mwi_fbx_find_map(mwi_fbx_importer *im, const mwi_fbx_object *texture);

/* Links the textures that version 6 lays on a mesh's faces to the materials of those faces. */
bool mwi_fbx_link_old_textures(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh);

#endif
