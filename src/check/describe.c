/* A check's result as text and as JSON. The keys are listed in docs/check.md. */
#include "check/check.h"
#include "info/info.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const severity_names[] = {"error", "warning"};

mw_quantity mwi_check_tally(const mw_check *check) {
    mw_quantity made;
    snprintf(made.text, sizeof made.text, "%u error%s, %u warning%s", (unsigned)check->error_count,
             check->error_count == 1 ? "" : "s", (unsigned)check->warning_count,
             check->warning_count == 1 ? "" : "s");
    return made;
}

static void add_finding(mwi_text *text, const mw_finding *finding) {
    mwi_text_format(text, "  %s: ", severity_names[finding->severity]);
    if (finding->place != NULL) {
        mwi_text_printable(text, finding->place);
        mwi_text_put(text, ": ");
    }
    mwi_text_printable(text, finding->message);
    if (finding->count > 1) {
        mwi_text_format(text, " (and %" PRIu64 " more)", finding->count - 1);
    }
    mwi_text_format(text, " [%s]\n", finding->code);
}

/* Errors come first, so that a list that is cut short still shows why the check failed. */
static void add_findings(mwi_text *text, const mw_check *check, size_t max_rows) {
    size_t rows = 0;
    for (mw_severity severity = MW_SEVERITY_ERROR; severity <= MW_SEVERITY_WARNING; severity++) {
        for (size_t i = 0; i < check->finding_count && rows < max_rows; i++) {
            if (check->findings[i].severity == severity) {
                add_finding(text, &check->findings[i]);
                rows++;
            }
        }
    }
    if (rows < check->finding_count) {
        mwi_text_format(text, "  ... and %zu more\n", check->finding_count - rows);
    }
}

static void describe_as_text(mwi_text *text, const mwi_checker *checker, size_t max_rows) {
    const mw_check *check = &checker->result;
    if (checker->file != NULL) {
        mwi_text_printable(text, checker->file);
        mwi_text_put(text, ": ");
    }
    mwi_text_format(text, "%s, with %s\n", check->passed ? "passed" : "failed",
                    mwi_check_tally(check).text);
    add_findings(text, check, max_rows);
    if (check->info != NULL) {
        mwi_describe_statistics_as_text(text, check->info);
    }
}

static void put_finding(mwi_json_writer *json, const mw_finding *finding) {
    mwi_json_open_object(json, NULL);
    mwi_json_put_string(json, "severity", severity_names[finding->severity]);
    mwi_json_put_string(json, "code", finding->code);
    mwi_json_put_string(json, "place", finding->place);
    mwi_json_put_string(json, "message", finding->message);
    mwi_json_put_unsigned(json, "count", finding->count);
    mwi_json_close(json);
}

static void describe_as_json(mwi_text *text, const mwi_checker *checker) {
    const mw_check *check = &checker->result;
    mwi_json_writer json;
    mwi_json_writer_init(&json, text->job, true);
    mwi_json_open_object(&json, NULL);
    mwi_json_put_string(&json, "file", checker->file);
    mwi_json_put_bool(&json, "passed", check->passed);
    mwi_json_put_unsigned(&json, "errors", check->error_count);
    mwi_json_put_unsigned(&json, "warnings", check->warning_count);
    mwi_json_open_array(&json, "findings");
    for (size_t i = 0; i < check->finding_count; i++) {
        put_finding(&json, &check->findings[i]);
    }
    mwi_json_close(&json);
    mwi_describe_statistics_as_json(&json, check->info);
    mwi_json_close(&json);
    mwi_text_add(text, json.text.bytes.items, json.text.bytes.count);
    mwi_text_char(text, '\n');
    mwi_json_writer_free(&json);
}

mw_status mw_check_describe(const mw_check *check, mw_bytes *out, const mw_describe_opts *opts,
                            mw_error *err) {
    const mwi_checker *checker = (const mwi_checker *)check;
    mwi_job job = mwi_job_begin(checker->ctx, checker->file);
    mw_describe_opts settled;
    mw_describe_opts_init(&settled, sizeof settled);
    mwi_text text = mwi_text_begin(&job);
    if (mwi_opts_read(&job, &settled, opts) && settled.json) {
        describe_as_json(&text, checker);
    } else {
        describe_as_text(&text, checker, settled.max_rows > 0 ? settled.max_rows : SIZE_MAX);
    }
    const size_t size = text.bytes.count;
    out->data = mwi_text_take(&text);
    out->size = out->data != NULL ? size : 0;
    return mwi_job_end(&job, err);
}
