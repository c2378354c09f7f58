/* A material as an .mtl file has it. */
#ifndef MWI_FORMATS_OBJ_LIBRARY_H
#define MWI_FORMATS_OBJ_LIBRARY_H

#include "formats/obj/document.h"

/* Each may have a value, a map, or both. */
typedef enum mwi_mtl_input {
    MWI_MTL_AMBIENT,
    MWI_MTL_DIFFUSE,
    MWI_MTL_SPECULAR,
    MWI_MTL_EMISSIVE,
    MWI_MTL_SHININESS,
    MWI_MTL_OPACITY,
    MWI_MTL_TRANSPARENCY,
    MWI_MTL_FILTER,
    MWI_MTL_IOR,
    MWI_MTL_MODEL,
    MWI_MTL_ROUGHNESS,
    MWI_MTL_METALLIC,
    MWI_MTL_SHEEN,
    MWI_MTL_COAT,
    MWI_MTL_COAT_ROUGHNESS,
    MWI_MTL_NORMAL,
    MWI_MTL_BUMP,
    MWI_MTL_REFLECTION,
    MWI_MTL_INPUT_COUNT
} mwi_mtl_input;

typedef struct mwi_mtl_map {
    const char *path; /* from the model's folder; NULL when there is no map */
    double offset[3];
    double scale[3];
    double strength;
    bool clamp;
    char channel; /* r, g, b, m for alpha, or 0 */
} mwi_mtl_map;

/* The program that wrote the file, where that changes its meaning. */
typedef enum mwi_mtl_dialect {
    MWI_MTL_PLAIN,
    MWI_MTL_OLD_BLENDER, /* before 3.2 */
    MWI_MTL_BLENDER,
    MWI_MTL_SKETCHUP,
    MWI_MTL_OURS
} mwi_mtl_dialect;

typedef struct mwi_mtl_material {
    mwi_mtl_dialect dialect;
    bool has_value[MWI_MTL_INPUT_COUNT];
    double values[MWI_MTL_INPUT_COUNT][3];
    mwi_mtl_map maps[MWI_MTL_INPUT_COUNT];
} mwi_mtl_material;

/* Identifies the exporter from the comments at the top of the file. */
mwi_mtl_dialect mwi_mtl_dialect_of(mwi_word_reader text);

/* Fills in a material that has only its name. */
void mwi_mtl_convert(mwi_bitmaps *bitmaps, const mwi_mtl_material *from, mw_material *material);

#endif
