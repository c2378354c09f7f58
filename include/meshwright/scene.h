/* The scene: the one document that readers fill, operations edit and writers save.
 * It is in glTF's frame: right-handed, Y up, metres.
 *
 * A record's `json` is a JSON object with whatever its glTF object held that the record has no
 * field for, such as "extras" and unknown "extensions", or NULL. It is written back as it came. */
#ifndef MESHWRIGHT_SCENE_H
#define MESHWRIGHT_SCENE_H

#include "mesh.h"

typedef struct mw_scene mw_scene;

/* The lists that a scene holds. */
typedef enum mw_kind {
    MW_STAGES,
    MW_NODES,
    MW_GEOMETRIES,
    MW_MATERIALS,
    MW_TEXTURES,
    MW_SAMPLERS,
    MW_IMAGES,
    MW_SKINS,
    MW_CLIPS,
    MW_CAMERAS,
    MW_LIGHTS,
    MW_VARIANTS
} mw_kind;

/* Root nodes that are shown together: what glTF calls a scene. */
typedef struct mw_stage {
    const char *name;
    const char *json;
    mw_index *roots;
    size_t root_count;
} mw_stage;

/* Fixed. One value for each GPU instance: "TRANSLATION", "ROTATION", "SCALE" or a custom name. */
typedef struct mw_instance_attribute {
    const char *name;
    mw_array *values;
} mw_instance_attribute;

/* Any of the indices may be MW_NONE. */
typedef struct mw_node {
    const char *name;
    const char *json;
    mw_index parent;
    mw_index first_child;
    mw_index last_child;
    mw_index previous_sibling;
    mw_index next_sibling;
    mw_transform transform;
    const double *matrix; /* when not NULL, it stands in place of `transform` */
    mw_index geometry;
    mw_index skin;
    mw_index camera;
    mw_index light;
    const double *weights; /* one for each morph target, or NULL for the geometry's own */
    mw_instance_attribute *instance_attributes;
    size_t instance_attribute_count;
    size_t instance_count; /* 0 when the geometry is drawn once, in the ordinary way */
    bool hidden;           /* with all below it, by KHR_node_visibility */
} mw_node;

/* Fixed. The material that a part takes in some of the scene's variants. */
typedef struct mw_variant_mapping {
    const char *json;
    const mw_index *variants;
    size_t variant_count;
    mw_index material;
} mw_variant_mapping;

/* Fixed. A mesh and its material: what glTF calls a primitive. */
typedef struct mw_part {
    const char *json;
    mw_mesh *mesh;
    const mw_variant_mapping *mappings;
    size_t mapping_count;
    mw_index material; /* may be MW_NONE */
} mw_part;

/* What a node shows, and what glTF calls a mesh. All parts have the same morph targets. */
typedef struct mw_geometry {
    const char *name;
    const char *json;
    mw_part *parts;
    size_t part_count;
    size_t target_count;
    const char **target_names; /* one for each target, or NULL */
    const double *weights;     /* one for each target, or NULL for zeros */
} mw_geometry;

/* A camera looks along its node's -Z, with +Y up. */
typedef struct mw_camera {
    const char *name;
    const char *json;
    bool parallel;
    double vertical_fov; /* perspective */
    double aspect_ratio; /* perspective; 0 follows the viewport */
    double half_width;   /* parallel */
    double half_height;  /* parallel */
    double near_plane;
    double far_plane; /* 0 is endless */
} mw_camera;

typedef enum mw_light_type {
    MW_LIGHT_POINT,
    MW_LIGHT_SPOT,
    MW_LIGHT_DIRECTIONAL
} mw_light_type;

/* A light shines along its node's -Z. */
typedef struct mw_light {
    const char *name;
    const char *json;
    mw_light_type type;
    double color[3];  /* linear */
    double intensity; /* candela, or lux when directional */
    double range;     /* 0 is endless */
    double inner_cone;
    double outer_cone; /* both from the axis to the cone's side */
} mw_light;

/* A named choice of materials, by KHR_materials_variants. */
typedef struct mw_variant {
    const char *name;
    const char *json;
} mw_variant;

/* An empty scene. build.h fills it, and io.h loads one from a file. */
MW_API mw_scene *mw_scene_create(mw_context *ctx, mw_error *err);

/* A scene that can be changed apart from this one. Meshes, keys and images are shared. */
MW_API mw_scene *mw_scene_copy(const mw_scene *scene, mw_error *err);
MW_API void mw_scene_free(mw_scene *scene);

MW_API size_t mw_scene_count(const mw_scene *scene, mw_kind kind);

/* NULL when the object has no name, or does not exist. */
MW_API const char *mw_scene_name(const mw_scene *scene, mw_kind kind, mw_index index);

/* The first object of a kind with this name, or MW_NONE. */
MW_API mw_index mw_scene_find(const mw_scene *scene, mw_kind kind, const char *name);

/* The same for what a person typed: failing a name, the object of that number. The error lists the
 * names that there are. */
MW_API mw_index mw_scene_look_up(const mw_scene *scene, mw_kind kind, const char *name_or_number,
                                 mw_error *err);

/* The stage to show: the file's choice, or else the first, or MW_NONE when there is none. */
MW_API mw_index mw_scene_default_stage(const mw_scene *scene);

/* What the document itself holds that the scene has no field for, or NULL. */
MW_API const char *mw_scene_json(const mw_scene *scene);

/* These return NULL when the index is out of range. */
MW_API const mw_stage *mw_scene_stage(const mw_scene *scene, mw_index stage);
MW_API const mw_node *mw_scene_node(const mw_scene *scene, mw_index node);
MW_API const mw_geometry *mw_scene_geometry(const mw_scene *scene, mw_index geometry);
MW_API const mw_camera *mw_scene_camera(const mw_scene *scene, mw_index camera);
MW_API const mw_light *mw_scene_light(const mw_scene *scene, mw_index light);
MW_API const mw_variant *mw_scene_variant(const mw_scene *scene, mw_index variant);

#endif
