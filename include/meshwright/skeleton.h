/* Bones, and their frames at rest and in a pose. docs/rigging.md has the formulas. */
#ifndef MESHWRIGHT_SKELETON_H
#define MESHWRIGHT_SKELETON_H

#include "scene.h"

/* Fixed. In the scene's frame. */
typedef struct mw_bone {
    const char *name;
    mw_index parent; /* MW_NONE for a root; it may come later in the list */
    double head[3];
    double tail[3];
    double roll_degrees; /* right-handed, about the line from head to tail */
} mw_bone;

/* A skeleton never changes. To move or add a bone, make another. */
typedef struct mw_skeleton mw_skeleton;

/* Copies the bones and their names. A cycle, an unknown parent, a missing or repeated name, and a
 * bone of no length are errors that name the bone. */
MW_API mw_skeleton *mw_skeleton_create(mw_context *ctx, const mw_bone *bones, size_t count,
                                       mw_error *err);
MW_API void mw_skeleton_free(mw_skeleton *skeleton);

/* Reads a skeleton file, which is JSON. `name` is for messages, and may be NULL. */
MW_API mw_skeleton *mw_skeleton_load(mw_context *ctx, const char *path, mw_error *err);
MW_API mw_skeleton *mw_skeleton_load_memory(mw_context *ctx, const void *data, size_t size,
                                            const char *name, mw_error *err);

/* Every number reads back the same. Free `out` with mw_bytes_free. */
MW_API mw_status mw_skeleton_save(const mw_skeleton *skeleton, const char *path, mw_error *err);
MW_API mw_status mw_skeleton_save_memory(const mw_skeleton *skeleton, mw_bytes *out, mw_error *err);

MW_API size_t mw_skeleton_bone_count(const mw_skeleton *skeleton);

/* All of the bones, in the order that they were given. */
MW_API const mw_bone *mw_skeleton_bones(const mw_skeleton *skeleton);

/* MW_NONE when there is no such bone. */
MW_API mw_index mw_skeleton_find(const mw_skeleton *skeleton, const char *name);

/* The bone's rest frame: its origin is the head, and Y points at the tail. */
MW_API void mw_bone_rest_frame(const mw_bone *bone, double matrix[16]);

/* Poses the skeleton. `locals` has a transform for each bone, on top of its rest and in its own
 * frame, or is NULL for none. `frames` gets each bone's posed frame, and `skin_matrices` what takes
 * a point from rest to that pose: 16 doubles a bone, and either may be NULL. A frame that is
 * singular or not finite is an error that names the bone. */
MW_API mw_status mw_skeleton_pose(const mw_skeleton *skeleton, const mw_transform *locals,
                                  double *frames, double *skin_matrices, mw_error *err);

#endif
