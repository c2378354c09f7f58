/* The JSON pointers of KHR_animation_pointer. */
#ifndef MWI_SCENE_POINTERS_H
#define MWI_SCENE_POINTERS_H

#include <meshwright/scene.h>

/* remove.c: what comes before an object's index in a pointer, by kind, or NULL. */
extern const char *const mwi_pointer_prefixes[MW_VARIANTS + 1];

#endif
