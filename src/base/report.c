#include "base/report.h"

#include "base/number.h"
#include "base/unicode.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

mw_report *mwi_report_create(mwi_job *job) {
    mw_report *report = mwi_alloc_zeroed(job, 1, sizeof *report);
    if (report != NULL) {
        report->job = mwi_job_begin(job->ctx, NULL);
        report->summary = mwi_text_begin(&report->job);
        mwi_json_writer_init(&report->json, &report->job, true);
        mwi_json_open_object(&report->json, NULL);
    }
    return report;
}

mw_report *mw_report_create(mw_context *ctx, mw_error *err) {
    mwi_job job = mwi_job_begin(ctx, NULL);
    mw_report *report = mwi_report_create(&job);
    mwi_job_end(&job, err);
    return report;
}

void mw_report_free(mw_report *report) {
    if (report == NULL) {
        return;
    }
    const mw_context *ctx = report->job.ctx;
    for (size_t i = 0; i < report->lists.count; i++) {
        mwi_free(ctx, report->lists.items[i].key);
        mwi_text_free(&report->lists.items[i].items);
    }
    mwi_free(ctx, report->lists.items);
    mwi_json_writer_free(&report->json);
    mwi_text_free(&report->summary);
    mwi_free(ctx, report);
}

static void put_null(mw_report *report, const char *key) {
    mwi_json_put_key(&report->json, key);
    mwi_text_put(&report->json.text, "null");
}

void mw_report_put_text(mw_report *report, const char *key, const char *text) {
    if (text != NULL) {
        mwi_json_put_string(&report->json, key, text);
    } else {
        put_null(report, key);
    }
}

void mw_report_put_number(mw_report *report, const char *key, double number) {
    if (isfinite(number)) {
        mwi_json_put_double(&report->json, key, number);
    } else {
        put_null(report, key);
    }
}

void mw_report_put_outcome(mw_report *report, const mw_error *outcome) {
    const bool ok = outcome->status == MW_OK;
    mwi_json_put_bool(&report->json, "ok", ok);
    mw_report_put_text(report, "status", mw_status_name(outcome->status));
    mw_report_put_text(report, "error", ok ? NULL : outcome->message);
    mw_report_add_item(report, "warnings", NULL);
}

static mwi_text *list_items(mw_report *report, const char *key) {
    for (size_t i = 0; i < report->lists.count; i++) {
        if (mwi_same_string(report->lists.items[i].key, key)) {
            return &report->lists.items[i].items;
        }
    }
    mwi_report_list *added = MWI_PUSH(&report->job, &report->lists);
    if (added == NULL) {
        return NULL;
    }
    added->key = mwi_copy_string(&report->job, key, strlen(key));
    added->items = mwi_text_begin(&report->job);
    return &added->items;
}

void mw_report_add_item(mw_report *report, const char *key, const mw_report *item) {
    mwi_text *items = list_items(report, key);
    if (items != NULL && item != NULL) {
        mwi_text whole = mwi_text_begin(&report->job);
        mwi_report_print(item, &whole);
        mwi_text_put(items, items->bytes.count > 0 ? ",\n    " : "\n    ");
        for (const char *at = mwi_text_string(&whole); *at != '\0'; at++) {
            mwi_text_char(items, *at);
            mwi_text_put(items, *at == '\n' ? "    " : "");
        }
        mwi_text_free(&whole);
    }
}

void mwi_report_take_item(mw_report *report, const char *key, mw_report *item) {
    if (item != NULL) {
        mw_report_add_item(report, key, item);
        mwi_report_say(report, "%s", mw_report_summary(item));
    }
    mw_report_free(item);
}

void mw_report_add_warning(mw_report *report, const mw_warning *warning) {
    mw_report *item = mwi_report_create(&report->job);
    if (item != NULL) {
        mw_report_put_text(item, "code", warning->code);
        mw_report_put_text(item, "message", warning->message);
        mwi_json_put_unsigned(&item->json, "count", warning->count);
    }
    mwi_report_take_item(report, "warnings", item);
}

void mwi_report_print(const mw_report *report, mwi_text *out) {
    if (!mwi_ok(&report->job)) {
        mwi_set_error(out->job, MW_ERROR_MEMORY, "there was not enough memory for the report");
        return;
    }
    const mwi_text *members = &report->json.text;
    mwi_text_add(out, members->bytes.items, members->bytes.count);
    for (size_t i = 0; i < report->lists.count; i++) {
        const mwi_report_list *list = &report->lists.items[i];
        mwi_text_format(out, "%s\n  \"%s\": [", i > 0 || members->bytes.count > 1 ? "," : "",
                        list->key);
        mwi_text_add(out, list->items.bytes.items, list->items.bytes.count);
        mwi_text_put(out, list->items.bytes.count > 0 ? "\n  ]" : "]");
    }
    mwi_text_put(out, "\n}");
}

mw_status mw_report_save_memory(const mw_report *report, mw_bytes *out, mw_error *err) {
    mwi_job job = mwi_job_begin(report->job.ctx, NULL);
    mwi_text text = mwi_text_begin(&job);
    mwi_report_print(report, &text);
    mwi_text_char(&text, '\n');
    const size_t size = text.bytes.count;
    out->data = mwi_text_take(&text);
    out->size = out->data != NULL ? size : 0;
    mwi_text_free(&text);
    return mwi_job_end(&job, err);
}

void mwi_report_say(mw_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mwi_text_format_list(&report->summary, format, arguments);
    va_end(arguments);
    mwi_text_string(&report->summary);
}

const char *mw_report_summary(const mw_report *report) {
    const bool has_text = mwi_ok(&report->job) && report->summary.bytes.count > 0;
    return has_text ? report->summary.bytes.items : "";
}

mw_quantity mwi_quantity_fixed(double value, int decimals) {
    const uint64_t scale = (uint64_t)pow(10, decimals);
    const uint64_t scaled = (uint64_t)fmin(round(fabs(value) * (double)scale), 1e18);
    mw_quantity made;
    snprintf(made.text, sizeof made.text, "%s%" PRIu64 ".%0*" PRIu64, value < 0 ? "-" : "",
             scaled / scale, decimals, scaled % scale);
    return made;
}

mw_quantity mwi_quantity_rounded(double value, int digits) {
    const double scale = pow(10, digits - 1 - floor(log10(fabs(value))));
    mw_quantity made;
    snprintf(made.text, sizeof made.text, "%s",
             mwi_show(isfinite(scale) ? round(value * scale) / scale : value).text);
    return made;
}

/* In the first unit that needs only three digits. Each is 1000 times the one before. */
static mw_quantity in_best_unit(double amount, const char *const *units, size_t unit_count) {
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < unit_count; unit++) {
        amount /= 1000;
    }
    mw_quantity made;
    snprintf(made.text, sizeof made.text, "%.32s %s", mwi_quantity_rounded(amount, 3).text,
             units[unit]);
    return made;
}

mw_quantity mw_quantity_of_bytes(uint64_t bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return in_best_unit((double)bytes, units, MWI_COUNT(units));
}

mw_quantity mw_quantity_of_metres(double metres) {
    static const char *const units[] = {"nm", "um", "mm", "m", "km"};
    return metres < 1e-12 ? (mw_quantity){"0 m"}
                          : in_best_unit(metres * 1e9, units, MWI_COUNT(units));
}

void mw_text_make_printable(char *text) {
    mwi_make_printable(text, strlen(text));
}
