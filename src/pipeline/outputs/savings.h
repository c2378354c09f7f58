/* What compressing did, for the report and its summary. */
#ifndef MWI_PIPELINE_OUTPUTS_SAVINGS_H
#define MWI_PIPELINE_OUTPUTS_SAVINGS_H

#include "base/report.h"

#include <meshwright/optimize.h>

#define MWI_SAVINGS_KEYS                                                                           \
    "compression downloads before after influences diagonal tolerance motion_tolerance "           \
    "position_error normal_error_degrees motion_error influence_error keys_before keys_after "     \
    "morph_targets_before morph_targets_after unused_attribute_bytes"

void mwi_report_savings(mw_report *report, const mw_optimize_report *done);

/* `influences` is how many a vertex was to keep. */
void mwi_say_savings(mw_report *report, const mw_optimize_report *done, unsigned influences);

/* For a format with no codec, whose kinds are not told apart. */
void mwi_report_totals(mw_report *report, uint64_t before, uint64_t after);

/* What a page needs in order to load the result. */
void mwi_report_decoders(mw_report *report, const mw_optimize_report *done);

#endif
