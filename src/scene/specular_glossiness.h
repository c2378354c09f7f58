/* KHR_materials_pbrSpecularGlossiness, which glTF has archived, to metallic-roughness. */
#ifndef MWI_SCENE_SPECULAR_GLOSSINESS_H
#define MWI_SCENE_SPECULAR_GLOSSINESS_H

#include "scene/scene.h"

#define MWI_SPECULAR_GLOSSINESS "KHR_materials_pbrSpecularGlossiness"

bool mwi_material_is_specular_glossiness(const mw_material *material);

/* Converts every such material, with its textures, and removes the images that this leaves unused.
 */
bool mwi_scene_convert_specular_glossiness(mwi_job *job, mw_scene *scene);

#endif
