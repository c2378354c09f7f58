/* What a run did: a JSON object for programs, and a summary for people. */
#ifndef MESHWRIGHT_REPORT_H
#define MESHWRIGHT_REPORT_H

#include "context.h"

/* Adding to a report cannot fail. If memory ran out, mw_report_save_memory says so. */
typedef struct mw_report mw_report;

MW_API mw_report *mw_report_create(mw_context *ctx, mw_error *err);
MW_API void mw_report_free(mw_report *report);

/* NULL, and a number that is not finite, become null. */
MW_API void mw_report_put_text(mw_report *report, const char *key, const char *text);
MW_API void mw_report_put_number(mw_report *report, const char *key, double number);

/* Puts "ok", "status" and "error", and starts "warnings". */
MW_API void mw_report_put_outcome(mw_report *report, const mw_error *outcome);

/* Adds a copy of `item` to the list of that key. NULL only starts the list. */
MW_API void mw_report_add_item(mw_report *report, const char *key, const mw_report *item);
MW_API void mw_report_add_warning(mw_report *report, const mw_warning *warning);

/* Lines for a terminal. It is never NULL, and lasts until the report changes. */
MW_API const char *mw_report_summary(const mw_report *report);

/* The JSON, with a NUL after it that `size` does not count. Free `out` with mw_bytes_free. */
MW_API mw_status mw_report_save_memory(const mw_report *report, mw_bytes *out, mw_error *err);

/* Fixed. */
typedef struct mw_quantity {
    char text[40];
} mw_quantity;

/* As summaries show them, to three digits: "1.43 MB" and "390 um". */
MW_API mw_quantity mw_quantity_of_bytes(uint64_t bytes);
MW_API mw_quantity mw_quantity_of_metres(double metres);

/* Turns control characters and broken UTF-8 into '?', so that a name cannot drive a terminal. */
MW_API void mw_text_make_printable(char *text);

/* How many letters must change to make one word the other, case aside, if they are few enough for a
 * typing slip: one in a short word, and two in a longer one. Otherwise SIZE_MAX. */
MW_API size_t mw_text_slips(const char *typed, size_t length, const char *word);

#endif
