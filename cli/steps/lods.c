/* --lods: simpler models beside OUT. */
#include "steps/compression.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "run/report.h"

#include <stdlib.h>
#include <string.h>

typedef struct lod {
    char *path;
    mw_scene *scene;
    mw_simplify_result simplified;
} lod;

size_t cli_lod_count(const cli_run *run) {
    size_t count = 0;
    for (const char *at = cli_text(run, "lods"); at != NULL; at = strchr(at + 1, ',')) {
        count++;
    }
    return count;
}

char *cli_lod_path(const char *output, size_t level) {
    if (level == 0) {
        return strdup(output);
    }
    const size_t stem = cli_stem_length(output);
    return cli_format("%.*s_lod%zu%s", (int)stem, output, level, output + stem);
}

/* Reads the list's first goal, and moves past it. */
static bool take_goal(const char **list, mw_simplify_opts *goal) {
    const char *text = *list;
    const size_t length = strcspn(text, ",");
    *list += length + (text[length] == ',');
    mw_simplify_opts_init(goal, sizeof *goal);
    return cli_read_triangle_goal(text, length, goal) && (goal->ratio > 0 || goal->triangles > 0);
}

int cli_check_lods(cli_run *run) {
    const char *list = cli_text(run, "lods");
    for (size_t i = cli_lod_count(run); i > 0; i--) {
        mw_simplify_opts goal;
        if (!take_goal(&list, &goal)) {
            return cli_misuse(
                run, "--lods needs shares or counts above 0, such as 50%%,10%% or 5000, not \"%s\"",
                cli_text(run, "lods"));
        }
    }
    return CLI_SUCCESS;
}

static int prepare(cli_run *run, const mw_scene *source, const mw_simplify_opts *goal, size_t level,
                   lod *out) {
    out->path = cli_lod_path(run->output, level);
    if (out->path == NULL) {
        return cli_fail_for_memory(run);
    }
    out->scene = mw_scene_copy(source, &run->error);
    const bool sound = out->scene != NULL &&
                       mw_scene_simplify(out->scene, goal, &out->simplified, &run->error) == MW_OK;
    return sound ? CLI_SUCCESS : CLI_FAILURE;
}

/* One codec for all, so that a page needs one decoder. Simplifying may shrink the diagonal, so the
 * tolerances are in metres. */
static mw_optimize_opts options_to_match(mw_optimize_opts opts, const mw_optimize_report *full) {
    opts.compression = full->compression;
    opts.compare_codecs = false;
    if (full->tolerance > 0) {
        opts.tolerance = (mw_tolerance){.amount = full->tolerance};
    }
    if (full->motion_tolerance > 0) {
        opts.motion_tolerance = (mw_tolerance){.amount = full->motion_tolerance};
    }
    return opts;
}

static void tell_of(cli_run *run, const lod *done, const mw_optimize_report *report) {
    const mw_simplify_result *result = &done->simplified;
    cli_say(run, "%s: %s, %zu of %zu triangles, simplified with an error of %s\n",
            cli_printable(done->path).text, cli_bytes_label(report->after.total).text,
            result->triangles, result->triangles_before, cli_length_label(result->error).text);
    cli_report_string(run, "\n    {\"output\": ", done->path);
    cli_report(run, ", \"triangles_before\": %zu, \"triangles_after\": %zu",
               result->triangles_before, result->triangles);
    cli_report_number(run, ", \"simplify_error\": ", result->error);
    cli_report_savings(run, "\n     ", report);
    cli_report(run, "}");
}

static int write_all(cli_run *run, const lod *lods, size_t count, const mw_optimize_opts *opts) {
    bool sound = true;
    cli_say(run, "\n");
    cli_report(run, ",\n  \"lods\": [");
    for (size_t i = 0; sound && i < count; i++) {
        mw_optimize_report *report = NULL;
        sound = mw_scene_optimize(lods[i].scene, lods[i].path, opts,
                                  cli_has_audience(run) ? &report : NULL, &run->error) == MW_OK;
        if (report != NULL) {
            cli_report(run, "%s", i > 0 ? "," : "");
            tell_of(run, &lods[i], report);
        }
        mw_optimize_report_free(report);
    }
    cli_report(run, "]");
    return sound ? CLI_SUCCESS : CLI_FAILURE;
}

/* All are simplified first, so that nothing is written if that fails, or warns under --strict. */
int cli_compress_with_lods(cli_run *run, const mw_scene *scene, const mw_optimize_opts *opts) {
    const size_t count = cli_lod_count(run);
    lod *lods = count > 0 ? calloc(count, sizeof *lods) : NULL;
    if (lods == NULL) {
        return cli_fail_for_memory(run);
    }
    const char *list = cli_text(run, "lods");
    int status = CLI_SUCCESS;
    for (size_t i = 0; status == CLI_SUCCESS && i < count; i++) {
        mw_simplify_opts goal;
        take_goal(&list, &goal);
        status = prepare(run, scene, &goal, i + 1, &lods[i]);
    }
    mw_optimize_report *full = NULL;
    if (status == CLI_SUCCESS) {
        status = cli_compress(run, scene, opts, &full);
    }
    if (full != NULL) {
        const mw_optimize_opts matched = options_to_match(*opts, full);
        status = write_all(run, lods, count, &matched);
    }
    mw_optimize_report_free(full);
    for (size_t i = 0; i < count; i++) {
        free(lods[i].path);
        mw_scene_free(lods[i].scene);
    }
    free(lods);
    return status;
}
