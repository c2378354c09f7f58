/* The step recode-textures, for the output to run too. */
#ifndef MWI_PIPELINE_STEPS_RECODING_H
#define MWI_PIPELINE_STEPS_RECODING_H

#include "pipeline/step.h"

#define MWI_RECODING_KEYS "texture_memory_before texture_memory_after"

/* Recodes the call's scene, and reports its textures' GPU memory. */
bool mwi_recode_and_report(mwi_step_call *call, const mw_recode_textures_opts *opts);

#endif
