/* Tells the joints that deform a skin from those that only mark a place or steer others. */
#ifndef MWI_RIG_AUTOMATIC_ROLES_H
#define MWI_RIG_AUTOMATIC_ROLES_H

#include "rig/skeleton.h"

typedef enum mwi_joint_role {
    MWI_JOINT_DEFORMS,
    MWI_JOINT_TIP,    /* named as a chain's end; it deforms only if much skin lies beyond it */
    MWI_JOINT_ROOT,   /* named as the rig's root; it deforms only if it starts inside the body */
    MWI_JOINT_CONTROL /* a socket, an IK target or the like, which never deforms */
} mwi_joint_role;

/* A role for each bone, from the names and parents. The caller frees it. */
mwi_joint_role *mwi_find_joint_roles(mwi_job *job, const mw_bone *bones, size_t count);

#endif
