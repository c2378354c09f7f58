/* The model that an output is about to replace, and the side files that it names. */
#ifndef MWI_FORMATS_OLD_MODEL_H
#define MWI_FORMATS_OLD_MODEL_H

#include "base/output.h"

typedef struct mwi_old_reference {
    const char *text;
    bool after_options; /* it is the rest of an MTL's line */
    bool shared;        /* the file that holds it is an input, and will go on needing it */
} mwi_old_reference;

typedef struct mwi_old_model {
    mwi_old_reference *references; /* in the output's arena */
    size_t count;
} mwi_old_model;

/* One that is missing or damaged names nothing. */
mwi_old_model mwi_old_model_read(mwi_output *output);

/* Its reference to the file of this name in its own folder, or NULL. A shared one comes first. */
const mwi_old_reference *mwi_old_model_find(const mwi_old_model *model, const char *name);

#endif
