/* State shared by the Collada reader. Memory is in the document's arena unless noted. */
#ifndef MWI_FORMATS_COLLADA_IMPORTER_H
#define MWI_FORMATS_COLLADA_IMPORTER_H

#include "formats/bitmaps.h"
#include "formats/collada/curves.h"
#include "formats/collada/transform.h"
#include "formats/collada/values.h"
#include "formats/shading.h"
#include "mesh/polygons.h"
#include "scene/nodes.h"

enum {
    MWI_DAE_MOST_SETS = 16
};

/* Values that channels can target: a node's transform elements, or a morph's weights. */
typedef struct mwi_dae_animatable {
    const mwi_xml *element;
    const mwi_dae_stack *stack; /* NULL for a morph */
    double *values;             /* as stored */
    size_t value_count;
    mw_index *instances; /* its nodes in the scene, ascending */
    size_t instance_count;
    bool animated;
    bool sheared; /* animated with shear, so each instance has a helper parent */
} mwi_dae_animatable;

/* The <triangles> or the like that a piece came from. */
typedef struct mwi_dae_primitive {
    const char *symbol; /* for its material */
    uint32_t uv_sets[MWI_DAE_MOST_SETS];
    uint32_t uv_set_count;
} mwi_dae_primitive;

typedef struct mwi_dae_skin {
    const mwi_xml *element;
    const mwi_dae_table *joints;
    const mwi_dae_table *inverse_binds; /* may be NULL */
    bool has_unweighted_points;         /* these are bound to one extra joint */
} mwi_dae_skin;

/* A <geometry> with the controllers that are over it. */
typedef struct mwi_dae_mesh {
    const mwi_xml *geometry;
    mwi_matrix matrix; /* from the file's points to the scene's vertices */
    const mwi_dae_table *points;
    mwi_submeshes pieces;                   /* on the heap; a piece's group is its primitive */
    MWI_LIST(mwi_dae_primitive) primitives; /* on the heap */
    bool double_sided;
    mwi_dae_skin skin;
    mwi_dae_animatable *morph; /* or NULL */
    const char **target_names;
    struct mwi_dae_mesh *earlier;
} mwi_dae_mesh;

/* A geometry attached to a <node>. */
typedef struct mwi_dae_attachment {
    mw_index geometry;
    const mwi_xml *instance; /* these two are NULL unless it is skinned or morphed */
    const mwi_dae_mesh *shape;
} mwi_dae_attachment;

typedef enum mwi_dae_label {
    MWI_DAE_SID,
    MWI_DAE_ID,
    MWI_DAE_NAME,
    MWI_DAE_LABEL_COUNT
} mwi_dae_label;

/* A <node>, which <instance_node> may repeat many times in the scene. */
typedef struct mwi_dae_node {
    mwi_dae_animatable animatable;
    mwi_dae_stack stack;
    const char *name; /* in the scene's arena */
    double total;     /* the nodes that it expands into; 0 while they are being counted */
    double cost;      /* and their bytes */
    mwi_dae_attachment *attachments;
    size_t attachment_count;
    struct mwi_dae_node *next_with_label[MWI_DAE_LABEL_COUNT];
} mwi_dae_node;

/* One per scene node, in depth-first order. Helper nodes follow all of these. */
typedef struct mwi_dae_node_instance {
    mwi_dae_node *node;
    mw_index end; /* of its descendants */
} mwi_dae_node_instance;

typedef struct mwi_dae_channel {
    mwi_dae_animatable *animatable;
    size_t first; /* of the target's values, of which it drives `curve.width` */
    mwi_dae_curve curve;
    const mwi_xml *element;
} mwi_dae_channel;

typedef struct mwi_dae_importer {
    mwi_job *job;
    mw_scene *scene;
    mwi_xml_document doc;
    const mwi_xml *root;
    const char *tool; /* that wrote the file, or empty text */
    mwi_dae_frame frame;
    mwi_bitmaps bitmaps;
    MWI_LIST(mwi_dae_node_instance) instances;
    mwi_dae_mesh *last_shape;
    mwi_map materials;       /* by element and binding */
    mwi_map geometries;      /* by parts */
    mwi_map implicit_morphs; /* by their geometry's order, to their own */
    mwi_map nodes_by_label;  /* to the order of the first node that has it */
    mwi_map morphs_by_id;    /* by the id of their weights, to their own order */
    MWI_LIST(mwi_dae_channel) channels;
    mw_index two_sided_default;       /* the material, or MW_NONE until it is needed */
    const mwi_dae_table *srgb_colors; /* the last table to be made linear */
    const double *linear_colors;
} mwi_dae_importer;

static inline bool mwi_dae_made_by(const mwi_dae_importer *im, const char *tool) {
    return strstr(im->tool, tool) != NULL;
}

/* The import passes, in order. */
bool mwi_dae_instantiate_nodes(mwi_dae_importer *im);
bool mwi_dae_attach_geometries(mwi_dae_importer *im);
bool mwi_dae_add_cameras_lights(mwi_dae_importer *im);
bool mwi_dae_read_channels(mwi_dae_importer *im);
bool mwi_dae_bake_clips(mwi_dae_importer *im);

/* read.c: an element's name or else its id, in the scene's arena. */
const char *mwi_dae_name(const mwi_dae_importer *im, const mwi_xml *element);

/* What an instance's `url` leads to. NULL, with a warning, when that is not in this file. */
mwi_xml *mwi_dae_follow(const mwi_dae_importer *im, const mwi_xml *instance, const char *name);

/* An element of an application's own, in any <extra> of `element`. */
mwi_xml *mwi_dae_extra(const mwi_dae_importer *im, const mwi_xml *element, const char *name);
bool mwi_dae_is_on(const mwi_xml *flag);

/* nodes.c */
bool mwi_dae_add_instance(mwi_dae_importer *im, mwi_dae_animatable *animatable,
                          mw_index scene_node);

/* surface.c: fills in the shape's points, pieces and primitives. */
bool mwi_dae_build_surface(mwi_dae_importer *im, mwi_dae_mesh *shape);

/* A geometry's POSITION or NORMAL by point. NULL if it has none, and on failure. */
const mwi_dae_table *mwi_dae_point_table(mwi_dae_importer *im, const mwi_xml *geometry,
                                         const char *semantic);

/* morphs.c */
bool mwi_dae_build_targets(mwi_dae_importer *im, mwi_dae_mesh *shape, mwi_xml *morph);

/* skins.c */
bool mwi_dae_build_weights(mwi_dae_importer *im, mwi_dae_mesh *shape);

/* skins.c: adds the skin to `content_node`, which is `scene_node` or its helper. */
bool mwi_dae_add_skin(mwi_dae_importer *im, const mwi_dae_attachment *attachment,
                      mw_index scene_node, mw_index content_node);

/* materials.c: the material that an instance gives a primitive, or MW_NONE. */
mw_index mwi_dae_bind_material(mwi_dae_importer *im, const mwi_xml *instance,
                               const mwi_dae_mesh *shape, const mwi_dae_primitive *primitive);

/* A material's effect, as one instance binds it: the values and maps of its inputs. */

typedef struct mwi_dae_effect {
    mwi_dae_importer *im;
    const mwi_xml *instance; /* the <instance_effect>, which may set parameters */
    const mwi_xml *element;
    const mwi_xml *shader;  /* <phong> or the like, or NULL */
    const mwi_xml *binding; /* the <instance_material>, or NULL */
    const mwi_dae_primitive *primitive;
    mw_material *material;
} mwi_dae_effect;

typedef struct mwi_dae_map {
    const mwi_xml *texture; /* NULL when the input has none */
    const mwi_xml *sampler; /* may be NULL */
    mw_index bitmap;
} mwi_dae_map;

/* Up to four numbers of one of the shader's inputs. False, with `out` as it was, if it has none. */
bool mwi_dae_effect_values(const mwi_dae_effect *effect, const char *name, double *out);

/* `input` may be NULL. */
mwi_dae_map mwi_dae_effect_map(const mwi_dae_effect *effect, const mwi_xml *input);

/* The map's bitmap with its sampler, UV set and placement. */
mwi_texture_map mwi_dae_place_map(const mwi_dae_effect *effect, mwi_dae_map map);

/* Adds a texture slot for `image`, with the map's sampler and transform. NULL if there is no image.
 * */
mw_texture_slot *mwi_dae_add_slot(const mwi_dae_effect *effect, const char *name, mwi_dae_map map,
                                  mw_index image);

/* The UV set of a primitive that a <bind_vertex_input> stands for. */
uint32_t mwi_dae_bound_uv_set(mwi_job *job, const mwi_xml *bind,
                              const mwi_dae_primitive *primitive);

/* The faces of one <triangles>, <polylist> or the like. */

typedef struct mwi_dae_faces {
    /* Given: a *tuple* is the `stride` indices of one corner, of which one is its point. */
    size_t stride;
    size_t point_offset;
    const double *points;
    size_t point_count;

    mwi_dae_indices tuples;
    mwi_dae_indices corners; /* a tuple for each */
    mwi_dae_indices starts;  /* of each face's corners, and then their end */
} mwi_dae_faces;

bool mwi_dae_is_primitive(const mwi_xml *element);

/* Free them even on failure. */
bool mwi_dae_read_faces(mwi_job *job, const mwi_xml *primitive, mwi_dae_faces *faces);
void mwi_dae_faces_free(const mw_context *ctx, mwi_dae_faces *faces);

static inline uint32_t mwi_dae_point_of(const mwi_dae_faces *faces, size_t tuple) {
    return faces->tuples.items[tuple * faces->stride + faces->point_offset];
}

/* Adaptive sampling of the channels of one node or morph: at their keys, and between them wherever
 * lerp or slerp would exceed the tolerance. */

/* Where the parts of a node's sample begin. A morph's sample is its weights. */
enum {
    MWI_DAE_AT_TRANSLATION = 0,
    MWI_DAE_AT_ROTATION = 3,
    MWI_DAE_AT_SCALE = 7,
    MWI_DAE_AT_INNER_ROTATION = 10, /* the inner node's, when there is shear */
    MWI_DAE_AT_VISIBLE = 14,
    MWI_DAE_NODE_WIDTH = 15
};

typedef struct mwi_dae_sampling {
    /* Inputs. The channels share one target, and are sorted by their first key's time. */
    mwi_job *job;
    const mwi_dae_frame *frame;
    const mwi_dae_channel *channels;
    size_t channel_count;
    double start;
    double end;

    size_t width;
    MWI_LIST(double) times;
    MWI_LIST(double) samples;
    double shear; /* the largest shear lost at any key */
} mwi_dae_sampling;

/* With `refine` off, only at the keys. Free it even on failure. */
bool mwi_dae_sample(mwi_dae_sampling *sampling, bool refine);
void mwi_dae_sampling_free(mwi_dae_sampling *sampling);

/* Computes the sample for these values. Returns the shear that it cannot represent. */
double mwi_dae_pose(const mwi_dae_frame *frame, const mwi_dae_animatable *animatable,
                    const double *values, double *sample);

#endif
