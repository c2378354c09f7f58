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

MW_API size_t mw_skeleton_bone_count(const mw_skeleton *skeleton);

/* All of the bones, in the order that they were given. */
MW_API const mw_bone *mw_skeleton_bones(const mw_skeleton *skeleton);

/* MW_NONE when there is no such bone. */
MW_API mw_index mw_skeleton_find(const mw_skeleton *skeleton, const char *name);

/* The bone's rest frame: its origin is the head, and Y points at the tail. */
MW_API void mw_bone_rest_frame(const mw_bone *bone, double matrix[16]);

#endif
