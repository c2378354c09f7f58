/* What a joint's name says about it. */
#ifndef MWI_RIG_HUMANOID_LABELS_H
#define MWI_RIG_HUMANOID_LABELS_H

#include <stdbool.h>

typedef enum mwi_body_part {
    MWI_PART_UNKNOWN,
    MWI_PART_HIPS, /* with a side, a thigh or the bone that leads to one */
    MWI_PART_SPINE,
    MWI_PART_NECK,
    MWI_PART_HEAD,
    MWI_PART_JAW,
    MWI_PART_EYE,
    MWI_PART_THIGH,
    MWI_PART_LEG, /* a thigh or a shin */
    MWI_PART_SHIN,
    MWI_PART_FOOT,
    MWI_PART_TOES,
    MWI_PART_CLAVICLE,
    MWI_PART_SHOULDER, /* a clavicle or an upper arm */
    MWI_PART_UPPER_ARM,
    MWI_PART_ARM, /* either half */
    MWI_PART_FOREARM,
    MWI_PART_HAND,
    MWI_PART_THUMB, /* and the four other fingers after it */
    MWI_PART_TIP = MWI_PART_THUMB + 5,
    MWI_PART_ACCESSORY /* a tail, hair, a wing, clothes or a prop */
} mwi_body_part;

/* Rigify has each bone several times. These are in order of preference. */
typedef enum mwi_bone_layer {
    MWI_LAYER_DEFORM,
    MWI_LAYER_PLAIN,
    MWI_LAYER_ORIGINAL,
    MWI_LAYER_CONTROL
} mwi_bone_layer;

typedef enum mwi_named_side {
    MWI_NAMED_LEFT,
    MWI_NAMED_RIGHT,
    MWI_NAMED_NO_SIDE
} mwi_named_side;

typedef struct mwi_joint_label {
    mwi_body_part part;
    mwi_named_side side;
    mwi_bone_layer layer;
} mwi_joint_label;

/* `name` may be NULL. */
mwi_joint_label mwi_joint_label_of(const char *name);

#endif
