/* Blender's three exporters give FBX's stock properties different meanings. */
#ifndef MWI_FORMATS_FBX_BLENDER_H
#define MWI_FORMATS_FBX_BLENDER_H

#include "formats/fbx/tree.h"

typedef enum mwi_fbx_blender {
    MWI_FBX_NOT_BLENDER,
    MWI_FBX_BLENDER_ASCII,     /* before 2.80, in version 6100 */
    MWI_FBX_BLENDER_INTERNAL,  /* before 2.80, with materials of the Internal renderer */
    MWI_FBX_BLENDER_PRINCIPLED /* from 2.80 on */
} mwi_fbx_blender;

mwi_fbx_blender mwi_fbx_which_blender(const mwi_fbx_tree *tree);

#endif
