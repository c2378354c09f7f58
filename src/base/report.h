/* A report holds the members of a JSON object, lists that are still growing, and lines of text. It
 * has a job of its own, so that it can still be written after the failure that it describes. */
#ifndef MWI_BASE_REPORT_H
#define MWI_BASE_REPORT_H

#include "base/json_writer.h"

#include <meshwright/report.h>

typedef struct mwi_report_list {
    char *key;
    mwi_text items;
} mwi_report_list;

struct mw_report {
    mwi_job job;
    mwi_json_writer json; /* within the open object */
    MWI_LIST(mwi_report_list) lists;
    mwi_text summary;
};

mw_report *mwi_report_create(mwi_job *job);

/* Adds to the summary. Not for floating-point numbers, which printf writes by the locale. */
void mwi_report_say(mw_report *report, const char *format, ...) MWI_PRINTF(2, 3);

/* Adds an item to a list, and its summary to the report's, and frees it. */
void mwi_report_take_item(mw_report *report, const char *key, mw_report *item);

/* Adds the report as a JSON object. */
void mwi_report_print(const mw_report *report, mwi_text *out);

/* With so many digits after the point. */
mw_quantity mwi_quantity_fixed(double value, int decimals);

/* With at most so many significant digits. */
mw_quantity mwi_quantity_rounded(double value, int digits);

#endif
