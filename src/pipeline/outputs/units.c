#include "pipeline/outputs/units.h"

#include "formats/formats.h"

static bool is_unitless(mw_format id) {
    const mwi_format *format = mwi_format_by_id(id);
    return format != NULL && format->unitless;
}

/* The name of one of the options that is given, or NULL. */
static const char *given_option(const mwi_step_call *call) {
    if (mwi_given(call, "out-up")) {
        return "out-up";
    }
    return mwi_given(call, "out-unit") ? "out-unit" : NULL;
}

bool mwi_check_units(mwi_step_call *call, mw_format format) {
    return given_option(call) == NULL || is_unitless(format) ||
           mwi_step_refuse(call, "--%s is for STL, OBJ and PLY; a .%s has a fixed unit and axis",
                           given_option(call), mw_format_name(format));
}

void mwi_read_units(const mwi_step_call *call, mw_save_opts *opts) {
    opts->z_up = mwi_given_choice(call, "out-up", 0) == 1;
    opts->unit = (mw_unit)mwi_given_choice(call, "out-unit", MW_UNIT_METRES);
}

void mwi_say_units(const mwi_step_call *call, mw_format format) {
    if (format == MW_FORMAT_STL && given_option(call) == NULL &&
        !is_unitless(call->scene->source_format)) {
        mwi_report_say(call->report, "note: the STL is in metres with Y up; for a slicer, add "
                                     "--out-unit mm --out-up z\n");
    }
}
