/* Changing the values of the keys that drive some properties. */
#ifndef MWI_SCENE_EDIT_KEYS_H
#define MWI_SCENE_EDIT_KEYS_H

#include "scene/scene.h"

typedef struct mwi_key_editor {
    bool (*wants)(const void *data, const mw_channel *channel);

    /* `keys` has a packed copy of the channel's values, in double, to change in place. */
    void (*edit)(const void *data, const mw_channel *channel, const mw_curve *keys);
    const void *data;
} mwi_key_editor;

/* A channel that shares its curve with others gets one of its own first. */
bool mwi_scene_edit_keys(mwi_job *job, mw_scene *scene, const mwi_key_editor *editor);

#endif
