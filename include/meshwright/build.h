/* Building a scene from nothing, and adding to one that was loaded. docs/building.md shows how.
 *
 * All that is passed in is copied, but for meshes, which are retained. Names may be NULL. Poses of
 * the scene must be made again after any of these calls. */
#ifndef MESHWRIGHT_BUILD_H
#define MESHWRIGHT_BUILD_H

#include "animation.h"
#include "material.h"

/* Any object. */

MW_API mw_status mw_scene_set_name(mw_scene *scene, mw_kind kind, mw_index index, const char *name,
                                   mw_error *err);

/* Replaces the object's glTF "extras" with the text of a JSON object. NULL removes them. */
MW_API mw_status mw_scene_set_extras(mw_scene *scene, mw_kind kind, mw_index index,
                                     const char *json, mw_error *err);

/* Stages and nodes. */

/* The first root makes a stage, so only a scene with several needs these. */
MW_API mw_index mw_scene_add_stage(mw_scene *scene, const char *name, mw_error *err);
MW_API mw_status mw_scene_set_default_stage(mw_scene *scene, mw_index stage, mw_error *err);

/* Adds a node under `parent`, or with MW_NONE to the default stage. */
MW_API mw_index mw_scene_add_node(mw_scene *scene, mw_index parent, const char *name,
                                  mw_error *err);

/* Either places a node within its parent. The rotation is made unit. The matrix is affine and may
 * have shear, but is not for a node that a clip moves. */
MW_API mw_status mw_scene_set_transform(mw_scene *scene, mw_index node,
                                        const mw_transform *transform, mw_error *err);
MW_API mw_status mw_scene_set_matrix(mw_scene *scene, mw_index node, const double matrix[16],
                                     mw_error *err);

MW_API mw_status mw_scene_set_hidden(mw_scene *scene, mw_index node, bool hidden, mw_error *err);

/* What nodes show. */

/* Adds a part to the node's geometry, which is made if there is none. `material` may be MW_NONE. */
MW_API mw_status mw_scene_add_mesh(mw_scene *scene, mw_index node, mw_mesh *mesh, mw_index material,
                                   mw_error *err);

/* Shows a geometry once more, on a node that has none. */
MW_API mw_status mw_scene_set_geometry(mw_scene *scene, mw_index node, mw_index geometry,
                                       mw_error *err);

/* Draws the node's geometry at each of these places within the node, as GPU instances. With none,
 * it is drawn once. The node cannot have a skin too. */
MW_API mw_status mw_scene_set_instances(mw_scene *scene, mw_index node,
                                        const mw_transform *transforms, size_t count,
                                        mw_error *err);

MW_API mw_status mw_scene_set_target_name(mw_scene *scene, mw_index geometry, size_t target,
                                          const char *name, mw_error *err);

/* One for each morph target of the node's geometry. With none, the geometry's own hold. */
MW_API mw_status mw_scene_set_morph_weights(mw_scene *scene, mw_index node, const double *weights,
                                            size_t count, mw_error *err);

/* Materials. */

/* The defaults are glTF's: white, and wholly metallic and rough. */
typedef struct mw_material_opts {
    size_t size;
    const char *name;
    double base_color[4]; /* linear; these four are from 0 to 1 */
    double metallic;
    double roughness;
    double emissive[3];
    double alpha_cutoff; /* for MW_ALPHA_MASK; default 0.5 */
    mw_alpha_mode alpha_mode;
    bool double_sided;
    bool unlit;
} mw_material_opts;

MW_API void mw_material_opts_init(mw_material_opts *opts, size_t size);
MW_API mw_index mw_scene_add_material(mw_scene *scene, const mw_material_opts *opts, mw_error *err);

/* Gives one part of a geometry a material, or none with MW_NONE. */
MW_API mw_status mw_scene_set_material(mw_scene *scene, mw_index geometry, size_t part,
                                       mw_index material, mw_error *err);

/* Sets a number or a colour of a KHR_materials extension, such as "KHR_materials_ior" and "ior". */
MW_API mw_status mw_scene_set_parameter(mw_scene *scene, mw_index material, const char *extension,
                                        const char *name, const double *values, size_t count,
                                        mw_error *err);

/* The bytes of a PNG, JPEG, WebP, AVIF or KTX2 file. */
MW_API mw_index mw_scene_add_image(mw_scene *scene, const void *data, size_t size, const char *name,
                                   mw_error *err);

typedef struct mw_texture_opts {
    size_t size;
    const char *name;
    mw_filter mag_filter; /* both default to MW_FILTER_ANY */
    mw_filter min_filter;
    mw_wrap wrap_s; /* both default to MW_WRAP_REPEAT */
    mw_wrap wrap_t;
} mw_texture_opts;

MW_API void mw_texture_opts_init(mw_texture_opts *opts, size_t size);

/* Textures with the same filters and wrapping share a sampler. */
MW_API mw_index mw_scene_add_texture(mw_scene *scene, mw_index image, const mw_texture_opts *opts,
                                     mw_error *err);

/* As in mw_texture_slot. By default it reads UV set 0 as it is, with a strength of 1. */
typedef struct mw_slot_opts {
    size_t size;
    double strength;
    double offset[2];
    double rotation;
    double scale[2];
    uint32_t uv_set;
} mw_slot_opts;

MW_API void mw_slot_opts_init(mw_slot_opts *opts, size_t size);

/* Puts a texture in one of a material's slots, named as for mw_material_slot. MW_NONE empties it.
 */
MW_API mw_status mw_scene_set_slot(mw_scene *scene, mw_index material, const char *extension,
                                   const char *name, mw_index texture, const mw_slot_opts *opts,
                                   mw_error *err);

/* Cameras and lights, each on a node that has none of its kind. */

/* As in mw_camera. The default is a perspective of 45°, from 0.01 m with no end. */
typedef struct mw_camera_opts {
    size_t size;
    const char *name;
    double vertical_fov;
    double aspect_ratio;
    double half_width; /* both default to 1 */
    double half_height;
    double near_plane;
    double far_plane; /* a parallel camera needs one */
    bool parallel;
} mw_camera_opts;

MW_API void mw_camera_opts_init(mw_camera_opts *opts, size_t size);
MW_API mw_index mw_scene_add_camera(mw_scene *scene, mw_index node, const mw_camera_opts *opts,
                                    mw_error *err);

/* As in mw_light. The default is a white point of 1 candela, and a spot's cones are 0 and 45°. */
typedef struct mw_light_opts {
    size_t size;
    const char *name;
    double color[3];
    double intensity;
    double range;
    double inner_cone;
    double outer_cone;
    mw_light_type type;
} mw_light_opts;

MW_API void mw_light_opts_init(mw_light_opts *opts, size_t size);
MW_API mw_index mw_scene_add_light(mw_scene *scene, mw_index node, const mw_light_opts *opts,
                                   mw_error *err);

/* Skins and clips. rig.h can make the joints and the weights too. */

typedef struct mw_skin_opts {
    size_t size;
    const char *name;

    /* A matrix for each joint. With NULL, the default, the joints are bound where they stand now,
     * to meshes that are in the scene's frame. */
    const double *inverse_binds;

    mw_skinning skinning; /* default MW_SKINNING_LINEAR */
} mw_skin_opts;

MW_API void mw_skin_opts_init(mw_skin_opts *opts, size_t size);

/* `joints` are nodes. A mesh's MW_JOINTS are places in this list. */
MW_API mw_index mw_scene_add_skin(mw_scene *scene, const mw_index *joints, size_t count,
                                  const mw_skin_opts *opts, mw_error *err);

/* Has a skin move the node's geometry, in place of the node's own transform. MW_NONE undoes that.
 */
MW_API mw_status mw_scene_set_skin(mw_scene *scene, mw_index node, mw_index skin, mw_error *err);

MW_API mw_index mw_scene_add_clip(mw_scene *scene, const char *name, mw_error *err);

/* Fixed. Times rise, from 0 or later. For each, `values` has a translation, a rotation, a scale or
 * a weight for every morph target; with MW_CUBIC, three of those. */
typedef struct mw_keys {
    mw_view times;
    mw_view values;
    mw_interpolation interpolation;
} mw_keys;

/* Has a clip drive a property of a node, up to MW_MORPH_WEIGHTS, that it does not drive yet.
 * Rotations are made unit. A node's matrix becomes a transform, and must have no shear. */
MW_API mw_index mw_scene_add_channel(mw_scene *scene, mw_index clip, mw_index node,
                                     mw_property property, const mw_keys *keys, mw_error *err);

#endif
