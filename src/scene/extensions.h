/* What is known of each glTF extension: where it may appear, and what it lets a material hold. */
#ifndef MWI_SCENE_EXTENSIONS_H
#define MWI_SCENE_EXTENSIONS_H

#include "image/resize.h"

#include <meshwright/material.h>

#define MWI_DRACO "KHR_draco_mesh_compression"
#define MWI_MESHOPT_EXT "EXT_meshopt_compression"
#define MWI_MESHOPT_KHR "KHR_meshopt_compression"
#define MWI_QUANTIZATION "KHR_mesh_quantization"
#define MWI_LIGHTS "KHR_lights_punctual"
#define MWI_VARIANTS "KHR_materials_variants"
#define MWI_UNLIT "KHR_materials_unlit"
#define MWI_TEXTURE_TRANSFORM "KHR_texture_transform"
#define MWI_MATERIALS_FAMILY "KHR_materials_"

/* A number or a colour: how many components it has, and their range. */
typedef struct mwi_parameter_rule {
    const char *name;
    size_t count;
    double low;
    double high;
} mwi_parameter_rule;

typedef enum mwi_slot_strength {
    MWI_NO_STRENGTH,
    MWI_UNIT_STRENGTH, /* from 0 to 1 */
    MWI_ANY_STRENGTH
} mwi_slot_strength;

enum {
    MWI_READS_RED = 1,
    MWI_READS_GREEN = 2,
    MWI_READS_BLUE = 4,
    MWI_READS_ALPHA = 8,
    MWI_READS_RGB = 7,
    MWI_READS_ALL = 15
};

typedef struct mwi_slot_rule {
    const char *name;
    mwi_pixel_meaning meaning;
    unsigned channels; /* that a renderer reads */
    mwi_slot_strength strength;
} mwi_slot_rule;

/* An extension with a row is "understood": it refers to no accessor or buffer view that the reader
 * does not follow, so data may be moved and removed. */
typedef struct mwi_extension_rule {
    const char *name;

    /* The key of the object, or of the list of objects, that it may extend. "" for none, and NULL
     * if that is not checked. The reader drops it elsewhere, and where it lacks its member. */
    const char *owner;
    const char *member;      /* that it must have there, or NULL */
    const char *root_member; /* that it must have on the root; NULL if it may not be there */

    bool compression; /* it is decoded on reading, so the source's declaration is not passed on */

    /* What it adds to a material. Each list is NULL, or ends in a row of zeros. */
    const mwi_parameter_rule *parameters;
    const mwi_slot_rule *slots;
} mwi_extension_rule;

/* A rule of zeros if the extension is unknown. A NULL name gives the slots of core glTF. */
const mwi_extension_rule *mwi_extension_find(const char *name);

/* Also true for a KHR_materials extension with no row, since those refer only to textures. */
bool mwi_extension_is_understood(const char *name);

/* Both give NULL when the extension has no member of that name. */
const mwi_parameter_rule *mwi_parameter_rule_find(const char *extension, const char *name);
const mwi_slot_rule *mwi_slot_rule_find(const char *extension, const char *name);

/* An index of refraction is 1 or more, or else exactly 0, which stands for infinity. */
bool mwi_parameter_is_infinite(const mwi_parameter_rule *rule, double value);

/* Also true for an extension with no members, which a clip may animate. `material` may be NULL. */
bool mwi_material_has_extension(const mw_material *material, const char *name);

#endif
