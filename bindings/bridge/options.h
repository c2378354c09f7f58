/* A host's options: JSON values, with keys in any of the languages' spellings. */
#ifndef MWB_OPTIONS_H
#define MWB_OPTIONS_H

#include "call.h"
#include "pipeline/step.h"

typedef struct mwb_member {
    const char *typed;
    const char *name; /* as the step table spells it */
    mwi_json_value *value;
    bool taken;
} mwb_member;

/* A step's option as the recipe takes it, or with no option the start of another use of the step.
 */
typedef struct mwb_setting {
    const mw_option *option;
    const char *text;
} mwb_setting;

typedef struct mwb_options {
    mwb_call *call;
    const char *subject; /* the step or operation, for messages */
    mwi_json json;
    MWI_LIST(mwb_member) members;
    MWI_LIST(mwb_setting) settings;
} mwb_options;

/* `text` may be NULL. Free the options even if this fails the call. */
bool mwb_options_parse(mwb_options *options, mwb_call *call, const char *subject, const char *text);
void mwb_options_free(mwb_options *options);

/* These take an option that the bridge itself reads. It may be absent. */
const char *mwb_take_text(mwb_options *options, const char *name);
bool mwb_take_switch(mwb_options *options, const char *name, bool usual);

/* The same, but a value of another type is left. */
const char *mwb_take_string(mwb_options *options, const char *name);

/* A number is an index, and text is a name. MW_NONE if it is absent, or on failure. */
mw_index mwb_take_object(mwb_options *options, const char *name, const mw_scene *scene,
                         mw_kind kind);

/* Fails the call if any has not been taken. `step`, which may be NULL, gives suggestions. */
bool mwb_refuse_the_rest(mwb_options *options, const mwi_step *step);

/* Takes the options of a step, and adds it to the recipe with them. Files of the call are given to
 * the options that name them. Returns whether the call has other files, which are side files. */
bool mwb_add_step(mwb_options *options, mw_recipe *recipe, const mwi_step *step);

#endif
