/* A pose: every node's transform and morph weights at one moment, and the vertices that follow.
 * All of it is computed in double. docs/calculations.md has the formulas. */
#ifndef MESHWRIGHT_POSE_H
#define MESHWRIGHT_POSE_H

#include "animation.h"

typedef struct mw_pose mw_pose;

/* Starts as the scene is stored. The scene must outlive the pose and stay unchanged meanwhile. */
MW_API mw_pose *mw_pose_create(const mw_scene *scene, mw_error *err);
MW_API void mw_pose_free(mw_pose *pose);

/* Starts again from the stored pose and applies a clip, or none with MW_NONE. Before a curve's
 * first key and after its last, that key holds. */
MW_API mw_status mw_pose_set_clip(mw_pose *pose, mw_index clip, double time, mw_error *err);

/* Whether later calls of mw_pose_set_clip apply the KHR_animation_pointer channels that drive a
 * node's transform, weights or visibility. Like a viewer that knows only what the file requires, a
 * pose starts with this on only if the file requires that extension. Channels that are not applied
 * get a warning. */
MW_API void mw_pose_follow_pointers(mw_pose *pose, bool follow);

/* Sets a morph target's weight on every node that has it. `name` is the target's name or, where
 * no target has that name, its number in decimal. It is an error if no node has it. */
MW_API mw_status mw_pose_set_morph(mw_pose *pose, const char *name, double weight, mw_error *err);

/* Replaces a node's transform relative to its parent. */
MW_API mw_status mw_pose_set_transform(mw_pose *pose, mw_index node, const mw_transform *transform,
                                       mw_error *err);

/* Sets a bone, which may be any node: a transform in the node's own frame, on top of the stored
 * pose, the clip or mw_pose_set_transform. It replaces the bone's last one, and either of those
 * calls clears it. A singular transform is an error. */
MW_API mw_status mw_pose_set_bone(mw_pose *pose, mw_index node, const mw_transform *transform,
                                  mw_error *err);

/* What the bone is set to: the identity if it is not set, or the index is out of range. */
MW_API mw_transform mw_pose_bone(const mw_pose *pose, mw_index node);

/* Sets the bones that a pose file names, and leaves the others. A name means a joint before any
 * other node and, where no node has it, a node's number. `name` is for messages, and may be NULL.
 */
MW_API mw_status mw_pose_load_bones(mw_pose *pose, const char *path, mw_error *err);
MW_API mw_status mw_pose_load_bones_memory(mw_pose *pose, const void *data, size_t size,
                                           const char *name, mw_error *err);

/* Writes the bones that are set as a pose file. Free `out` with mw_bytes_free. */
MW_API mw_status mw_pose_save_bones(const mw_pose *pose, const char *path, mw_error *err);
MW_API mw_status mw_pose_save_bones_memory(const mw_pose *pose, mw_bytes *out, mw_error *err);

/* How every skin moves its vertices. A pose starts with MW_SKINNING_AS_MARKED. */
MW_API mw_status mw_pose_set_skinning(mw_pose *pose, mw_skinning skinning, mw_error *err);

/* The node's matrix in the world, or NULL when the index is out of range. */
MW_API const double *mw_pose_world_matrix(const mw_pose *pose, mw_index node);

/* False if the node, or one above it, is hidden, or if the index is out of range. */
MW_API bool mw_pose_is_visible(const mw_pose *pose, mw_index node);

/* The box round all that the default stage shows, in the world. It is empty if that is nothing. */
MW_API mw_status mw_pose_read_bounds(const mw_pose *pose, mw_bounds *bounds, mw_error *err);

/* One weight for each morph target of the node's geometry, or NULL when it has none. */
MW_API const double *mw_pose_morph_weights(const mw_pose *pose, mw_index node);

/* Morphs and skins one part of a node's geometry into three doubles a vertex. Skinned vertices come
 * out in the world's frame, and others in the node's. `normals` may be NULL, and is left alone when
 * the mesh has none. */
MW_API mw_status mw_pose_read_vertices(const mw_pose *pose, mw_index node, size_t part,
                                       double *positions, double *normals, mw_error *err);

/* A new, static scene that looks as the pose does, with no skins, clips or morph targets.
 * Nodes keep their order, names and hierarchy. Free it with mw_scene_free. */
MW_API mw_scene *mw_pose_bake(const mw_pose *pose, mw_error *err);

/* A copy of the scene whose stored pose is this one, with its skins, clips and morph targets. */
MW_API mw_scene *mw_pose_store(const mw_pose *pose, mw_error *err);

#endif
