/* The unit and up axis of a written model, for the formats that state neither. */
#ifndef MWI_PIPELINE_OUTPUTS_UNITS_H
#define MWI_PIPELINE_OUTPUTS_UNITS_H

#include "pipeline/step.h"

/* Refuses "out-up" and "out-unit" for a format that has its own. */
bool mwi_check_units(mwi_step_call *call, mw_format format);

void mwi_read_units(const mwi_step_call *call, mw_save_opts *opts);

/* Says what an STL holds if the source had a unit and no option was given: a slicer would take its
 * metres for millimetres, and lay the part on its back. */
void mwi_say_units(const mwi_step_call *call, mw_format format);

#endif
