/* What each application's shader calls the inputs that glTF has. */
#ifndef MWI_FORMATS_FBX_SHADERS_H
#define MWI_FORMATS_FBX_SHADERS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum mwi_fbx_input {
    MWI_FBX_BASE_COLOR,
    MWI_FBX_BASE_WEIGHT,
    MWI_FBX_OPACITY,
    MWI_FBX_METALLIC,
    MWI_FBX_ROUGHNESS,
    MWI_FBX_REFLECTANCE, /* the specular colour of a specular-glossiness shader */
    MWI_FBX_NORMAL,
    MWI_FBX_BUMP,
    MWI_FBX_OCCLUSION,
    MWI_FBX_EMISSIVE,
    MWI_FBX_EMISSIVE_WEIGHT,
    MWI_FBX_UV_OFFSET, /* of all maps */
    MWI_FBX_UV_SCALE,

    /* Those of the KHR_materials extensions. */
    MWI_FBX_SPECULAR,
    MWI_FBX_SPECULAR_COLOR,
    MWI_FBX_IOR,
    MWI_FBX_TRANSMISSION,
    MWI_FBX_TRANSMISSION_COLOR,
    MWI_FBX_THICKNESS,
    MWI_FBX_ATTENUATION_COLOR,
    MWI_FBX_ATTENUATION_DISTANCE,
    MWI_FBX_COAT,
    MWI_FBX_COAT_ROUGHNESS,
    MWI_FBX_COAT_NORMAL,
    MWI_FBX_SHEEN_COLOR,
    MWI_FBX_SHEEN_ROUGHNESS,
    MWI_FBX_INPUT_COUNT
} mwi_fbx_input;

/* Each is a list of property names with commas between, or NULL. A vendor's name is matched by what
 * follows its last "|", in any letter case. */
typedef struct mwi_fbx_binding {
    const char *value;
    const char *map;
    const char *enabled; /* a switch or a weight, without which the input does not count */
} mwi_fbx_binding;

typedef struct mwi_fbx_shader {
    const char *mark; /* a property that only this shader has; NULL for Lambert and Phong */
    mwi_fbx_binding inputs[MWI_FBX_INPUT_COUNT];
} mwi_fbx_shader;

/* The first whose mark a material has is its shader. The last has none. */
extern const mwi_fbx_shader mwi_fbx_shaders[];

#endif
