/* Skins and clips. pose.h puts them to work, and scene.h explains the `json` fields. */
#ifndef MESHWRIGHT_ANIMATION_H
#define MESHWRIGHT_ANIMATION_H

#include "scene.h"

typedef enum mw_skinning {
    MW_SKINNING_LINEAR,          /* glTF's only kind */
    MW_SKINNING_DUAL_QUATERNION, /* keeps the volume where joints twist and bend */
    MW_SKINNING_AS_MARKED        /* for a pose: each skin's own kind */
} mw_skinning;

/* A custom attribute of one number. Under a skin that is marked dual-quaternion it is each vertex's
 * share of that kind, from 0 to 1, and the rest is linear. */
#define MW_DUAL_QUATERNION_SHARE "_DUAL_QUATERNION_SHARE"

typedef struct mw_skin {
    const char *name;
    const char *json;
    mw_index *joints; /* nodes */
    size_t joint_count;
    mw_array *inverse_binds; /* a matrix for each joint, or NULL for identities */
    mw_index skeleton;       /* a node above all joints, or MW_NONE */
    mw_skinning skinning;
} mw_skin;

typedef enum mw_interpolation {
    MW_LINEAR, /* rotations take the shorter great arc */
    MW_STEP,
    MW_CUBIC /* Hermite: each key is an in-tangent, a value and an out-tangent */
} mw_interpolation;

/* Fixed. Keys in time: what glTF calls an animation sampler. */
typedef struct mw_curve {
    const char *json;
    mw_array *times; /* never decreasing */
    mw_array *values;
    mw_interpolation interpolation;
} mw_curve;

typedef enum mw_property {
    MW_TRANSLATION,
    MW_ROTATION,
    MW_SCALE,
    MW_MORPH_WEIGHTS,
    MW_POINTER,       /* whatever `pointer` names, by KHR_animation_pointer */
    MW_OTHER_PROPERTY /* an unknown extension's, which `json` holds */
} mw_property;

/* Fixed. A curve, and the property that it drives. */
typedef struct mw_channel {
    const char *json;
    const char *pointer; /* a JSON pointer into the glTF document, for MW_POINTER */
    mw_index curve;
    mw_index node; /* may be MW_NONE */
    mw_property property;
} mw_channel;

typedef struct mw_clip {
    const char *name;
    const char *json;
    mw_curve *curves;
    size_t curve_count;
    mw_channel *channels;
    size_t channel_count;
    double duration; /* the time of the last key */
} mw_clip;

/* These return NULL when the index is out of range. */
MW_API const mw_skin *mw_scene_skin(const mw_scene *scene, mw_index skin);
MW_API const mw_clip *mw_scene_clip(const mw_scene *scene, mw_index clip);

/* Puts the clips of `other`, which shares the context, on this scene's nodes by name: first by the
 * whole name, then by what follows a namespace such as "mixamorig:". Warns of the animated nodes
 * that found no match, and fails if no clip could be added. docs/commands.md has the details. */
MW_API mw_status mw_scene_add_clips(mw_scene *scene, const mw_scene *other, mw_error *err);

/* Keeps each vertex's `count` strongest joints and rescales their weights to sum to 1.
 * Warns of the vertices that lost any. */
MW_API mw_status mw_scene_limit_influences(mw_scene *scene, unsigned count, mw_error *err);

#endif
