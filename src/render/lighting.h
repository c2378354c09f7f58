/* The studio's lights, which move with the camera. docs/render.md lists them. */
#ifndef MWI_RENDER_LIGHTING_H
#define MWI_RENDER_LIGHTING_H

#include "render/rgba.h"

/* A point of a surface. Directions are unit, and in the camera's frame. */
typedef struct mwi_lit_point {
    mwi_vec3 normal;
    mwi_vec3 to_eye;
    mwi_rgba diffuse;
    mwi_rgba reflectance; /* head on */
    float roughness;
    float occlusion; /* the share of the surroundings' light that arrives */
} mwi_lit_point;

/* The light that leaves for the eye. Neither function's alpha means anything. */
mwi_rgba mwi_light_point(const mwi_lit_point *point);

/* Brings light of any strength within 0 to 1. */
mwi_rgba mwi_tone_map(mwi_rgba light);

#endif
