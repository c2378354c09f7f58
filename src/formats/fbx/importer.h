/* What the parts of the FBX importer share. Node i of the file is node i of the scene, and helpers
 * come after all of those. */
#ifndef MWI_FORMATS_FBX_IMPORTER_H
#define MWI_FORMATS_FBX_IMPORTER_H

#include "formats/channel_packing.h"
#include "formats/fbx/takes.h"
#include "mesh/polygons.h"
#include "scene/nodes.h"

typedef enum mwi_fbx_origin {
    MWI_FBX_FROM_ELSEWHERE,
    MWI_FBX_FROM_BLENDER,
    MWI_FBX_FROM_MAYA
} mwi_fbx_origin;

typedef struct mwi_fbx_node {
    mwi_fbx_object *object;
    mwi_fbx_parameters parameters;
    mwi_fbx_inheritance inheritance; /* as stored */
    mw_index parent;
    mw_index mesh;
    mw_index next_instance;
    mw_index carrier; /* the scene's node that shows the mesh: this one, or a helper below it */
    mw_index outer;   /* a helper above it that undoes its parent's scale, or MW_NONE */
    bool shears;      /* at some time, and so needs that helper */
    bool aimed;       /* it is turned by `aim`, for its camera or light */
    mwi_quat aim;
} mwi_fbx_node;

typedef struct mwi_fbx_joint {
    const mwi_fbx_object *cluster;
    mw_index node;
    mwi_matrix mesh_to_bone; /* in glTF's frame */
    bool has_matrix;
} mwi_fbx_joint;

/* One morph target. */
typedef struct mwi_fbx_shape {
    const mwi_fbx_record *record;
    mwi_fbx_text name;
    double percent;                       /* of its channel, at which it is whole */
    const mwi_fbx_record *point_percents; /* Blender's share of each offset, or NULL */
} mwi_fbx_shape;

/* A slider that drives one shape, or several in turn. */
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
    bool holds_geometric; /* all instances have one geometric transform, which is in the vertices */
    mwi_matrix matrix;    /* from the file's points to the scene's vertices */
    size_t point_count;
    mwi_pieces pieces;
    MWI_LIST(mwi_fbx_joint) joints;
    mw_skinning skinning;
    bool has_loose_points; /* with no weight; they are on one more joint, after these */
    MWI_LIST(mwi_fbx_channel) channels;
    MWI_LIST(mwi_fbx_shape) shapes;
} mwi_fbx_mesh;

typedef struct mwi_fbx_importer {
    mwi_job *job;
    mw_scene *scene;
    mwi_fbx_tree tree;
    mwi_fbx_graph graph;
    mwi_fbx_takes takes;
    mwi_pictures pictures;
    mwi_fbx_origin origin;
    mwi_fbx_frame frame;
    double frame_rate;
    MWI_LIST(mwi_fbx_node) nodes;
    mwi_indices order; /* of the nodes, parents first */
    MWI_LIST(mwi_fbx_mesh) meshes;
    mw_index world_joint;   /* a still node for clusters that are bound to the scene's root */
    mwi_map videos_by_file; /* those that have content */
    mwi_map found_pictures; /* by texture; one more than the picture, or 0 when it is missing */
} mwi_fbx_importer;

/* The stages, in their order. */
bool mwi_fbx_read_settings(mwi_fbx_importer *im);
bool mwi_fbx_read_nodes(mwi_fbx_importer *im);
bool mwi_fbx_find_meshes(mwi_fbx_importer *im);
bool mwi_fbx_read_lenses(mwi_fbx_importer *im);
bool mwi_fbx_find_shear(mwi_fbx_importer *im);
bool mwi_fbx_place_nodes(mwi_fbx_importer *im);
bool mwi_fbx_read_materials(mwi_fbx_importer *im);
bool mwi_fbx_build_meshes(mwi_fbx_importer *im);
bool mwi_fbx_bake_clips(mwi_fbx_importer *im);
bool mwi_fbx_follow_moved_skins(mwi_fbx_importer *im);

static inline const char *mwi_fbx_name(const mwi_fbx_importer *im, mwi_fbx_text name) {
    return name.size > 0 ? mwi_fbx_string(im->job, &im->tree, im->scene->arena, name) : NULL;
}

/* A node's transform in the scene, and that of its outer helper if it has one. */
void mwi_fbx_node_transforms(const mwi_fbx_node *node, const mwi_fbx_local *local,
                             mw_transform *own, mw_transform *outer);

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

/* shapes.c */
bool mwi_fbx_find_shapes(mwi_fbx_importer *im, mwi_fbx_mesh *mesh);
bool mwi_fbx_build_targets(mwi_job *job, const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh);
bool mwi_fbx_describe_targets(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh,
                              mw_geometry *geometry);

/* Sets the weights of a channel's shapes, within those of the whole mesh. */
void mwi_fbx_channel_weights(const mwi_fbx_mesh *mesh, const mwi_fbx_channel *channel,
                             double percent, double *weights);

/* textures.c: what a material's property is given by a texture. */
typedef struct mwi_fbx_map {
    const mwi_fbx_object *texture; /* the one that has a file; NULL when there is none */
    mw_index picture;
} mwi_fbx_map;

bool mwi_fbx_index_videos(mwi_fbx_importer *im);
mwi_fbx_map mwi_fbx_find_map(mwi_fbx_importer *im, const mwi_fbx_object *texture);

/* Adds a slot that shows `image` as the map's texture is laid on `mesh`. NULL if there is no image.
 */
mw_texture_slot *mwi_fbx_add_slot(mwi_fbx_importer *im, mw_material *material,
                                  const mwi_fbx_mesh *mesh, mwi_fbx_map map, mw_index image);

/* Links the textures that version 6 lays on a mesh's faces to the materials of those faces. */
bool mwi_fbx_link_old_textures(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh);

#endif
