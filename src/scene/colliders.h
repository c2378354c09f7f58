/* Collision shapes among the nodes, which game engines know by their names: UCX_NAME_00 is Unreal's
 * form, and -convcolonly is Godot's suffix. */
#ifndef MWI_SCENE_COLLIDERS_H
#define MWI_SCENE_COLLIDERS_H

#include "scene/scene.h"

#define MWI_COLLIDER_PREFIX "UCX_"
#define MWI_COLLIDER_SUFFIX "-convcolonly"

static inline bool mwi_is_collider_name(const char *name) {
    const size_t prefix = sizeof MWI_COLLIDER_PREFIX - 1;
    const size_t suffix = sizeof MWI_COLLIDER_SUFFIX - 1;
    return name != NULL && strncmp(name, MWI_COLLIDER_PREFIX, prefix) == 0 &&
           strlen(name) > prefix + suffix &&
           strcmp(name + strlen(name) - suffix, MWI_COLLIDER_SUFFIX) == 0;
}

static inline bool mwi_node_is_collider(const mw_node *node) {
    return node->hidden && node->geometry != MW_NONE && node->first_child == MW_NONE &&
           mwi_is_collider_name(node->name);
}

#endif
