/* What glTF and its KHR_materials extensions let a material hold. */
#ifndef MWI_SCENE_MATERIAL_RULES_H
#define MWI_SCENE_MATERIAL_RULES_H

#include "image/resize.h"

#define MWI_MATERIALS_FAMILY "KHR_materials_"

typedef struct mwi_parameter_rule {
    const char *extension;
    const char *name;
    size_t count;
    double low;
    double high;
} mwi_parameter_rule;

enum {
    MWI_PARAMETER_RULE_COUNT = 24
};
extern const mwi_parameter_rule mwi_parameter_rules[MWI_PARAMETER_RULE_COUNT];

/* An index of refraction is 1 or more, or else exactly 0, which stands for infinity. */
bool mwi_parameter_is_endless(const mwi_parameter_rule *rule, double value);

typedef enum mwi_slot_strength {
    MWI_NO_STRENGTH,
    MWI_SHARE_STRENGTH, /* from 0 to 1 */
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
    const char *extension; /* NULL for the core slots */
    const char *name;
    mwi_slot_strength strength;
    mwi_pixel_meaning meaning;
    unsigned channels; /* that are read */
} mwi_slot_rule;

/* Both give NULL when there is no such thing. */
const mwi_parameter_rule *mwi_parameter_rule_find(const char *extension, const char *name);
const mwi_slot_rule *mwi_slot_rule_find(const char *extension, const char *name);

#endif
