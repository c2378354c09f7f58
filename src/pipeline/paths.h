/* Values that end in a path, such as "wood:color-map=oak.png". */
#ifndef MWI_PIPELINE_PATHS_H
#define MWI_PIPELINE_PATHS_H

#include <meshwright/steps.h>

typedef struct mwi_path_value {
    const mw_option *option;
    const char *path;
} mwi_path_value;

/* steps/material.c: the path within a value, and an MW_VALUE_FILE option that describes it. The
 * word of a form such as "humanoid|FILE" comes back with an option of text, as it is no path. Any
 * other value, which may be NULL, comes back whole with its own option. */
mwi_path_value mwi_value_path(const mw_option *option, const char *value);

#endif
