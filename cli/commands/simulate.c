#include "commands/commands.h"

#include "arguments/arguments.h"
#include "run/depfile.h"
#include "run/messages.h"
#include "run/report.h"
#include "steps/files.h"
#include "steps/posing.h"

#include <inttypes.h>

static const cli_option options[] = {
    {"bodies", CLI_TEXT, "FILE.json", "the world and its bodies (default: each mesh is a box)"},
    {"from", CLI_DISTANCE, "SECONDS", "where to start in the driving clip (default: 0)"},
    {"to", CLI_TIME_OR_FORMAT, "SECONDS",
     "where to stop (default: 5 s on, or the end of a clip that moves bodies)"},
    {"fps", CLI_DISTANCE, "N", "frames a second (default: 60)"},
    {"substeps", CLI_POSITIVE, "N", "of each frame (default: to suit the bodies)"},
    {"clip", CLI_TEXT, "NAME|INDEX", "the clip that animated bodies follow (default: the first)"},
    {"until-settled", CLI_FLAG, NULL, "stop once all is still, within 60 s or by --to"},
    {"rest", CLI_FLAG, NULL, "write where everything ends, and no clip"},
    {"tolerance", CLI_TEXT, "T", "how far dropping keys may move a point; 0 keeps them all"},
    {0},
};

static int read_options(cli_run *run, mw_simulate_opts *opts) {
    mw_simulate_opts_init(opts, sizeof *opts);
    opts->from = cli_number(run, "from", opts->from);
    opts->to = cli_number(run, "to", opts->to);
    opts->fps = cli_number(run, "fps", opts->fps);
    opts->substeps = (unsigned)cli_number(run, "substeps", opts->substeps);
    opts->until_settled = cli_find(run, "until-settled") != NULL;
    opts->rest = cli_find(run, "rest") != NULL;
    if (opts->fps == 0) {
        return cli_misuse(run, "--fps needs a number above 0");
    }
    return cli_read_tolerance(run, "tolerance", true, &opts->tolerance) ? CLI_SUCCESS : CLI_MISUSE;
}

static int check(cli_run *run) {
    mw_simulate_opts opts;
    return cli_check_output(run) == CLI_SUCCESS ? read_options(run, &opts) : CLI_MISUSE;
}

static void say_result(cli_run *run, const mw_simulate_report *report) {
    const uint64_t *bodies = report->bodies;
    cli_say(run, "simulate: %" PRIu64 " %s, %g s, %s\n", report->frames,
            report->frames == 1 ? "frame" : "frames", report->duration,
            report->settled ? "settled" : "still moving");
    cli_say(run, "  bodies: %" PRIu64 " dynamic, %" PRIu64 " static, %" PRIu64 " animated\n",
            bodies[MW_BODY_DYNAMIC], bodies[MW_BODY_STATIC], bodies[MW_BODY_ANIMATED]);
}

static void report_result(cli_run *run, const mw_simulate_report *report) {
    const uint64_t *bodies = report->bodies;
    cli_report(run, ",\n  \"frames\": %" PRIu64, report->frames);
    cli_report(run, ",\n  \"settled\": %s", report->settled ? "true" : "false");
    cli_report_number(run, ",\n  \"duration\": ", report->duration);
    cli_report(run, ",\n  \"substeps\": %" PRIu64, report->substeps);
    cli_report(run,
               ",\n  \"bodies\": {\"dynamic\": %" PRIu64 ", \"static\": %" PRIu64
               ", \"animated\": %" PRIu64 "}",
               bodies[MW_BODY_DYNAMIC], bodies[MW_BODY_STATIC], bodies[MW_BODY_ANIMATED]);
    cli_report(run, ",\n  \"keys\": %" PRIu64, report->keys);
    cli_report_number(run, ",\n  \"ground_height\": ", report->ground_height);
}

static int simulate_scene(cli_run *run, mw_scene *scene, const mw_bodies *bodies) {
    mw_simulate_opts opts;
    read_options(run, &opts);
    opts.bodies = bodies;
    const char *clip = cli_text(run, "clip");
    if (clip != NULL) {
        opts.clip = cli_find_object(run, scene, MW_CLIPS, "clip", clip);
        if (opts.clip == MW_NONE) {
            return CLI_FAILURE;
        }
    }
    mw_simulate_report *report = NULL;
    const int status = mw_scene_simulate(scene, &opts, &report, &run->error) == MW_OK
                           ? cli_save(run, scene)
                           : CLI_FAILURE;
    if (status == CLI_SUCCESS) {
        say_result(run, report);
        report_result(run, report);
    }
    mw_simulate_report_free(report);
    return status;
}

static int simulate(cli_run *run) {
    const char *path = cli_text(run, "bodies");
    mw_scene *scene = cli_load(run);
    mw_bodies *bodies =
        scene != NULL && path != NULL ? mw_bodies_load(run->ctx, path, &run->error) : NULL;
    const bool loaded =
        scene != NULL && (path == NULL || bodies != NULL) && cli_check_rule(run) == CLI_SUCCESS;
    const int status = loaded ? simulate_scene(run, scene, bodies) : CLI_FAILURE;
    mw_bodies_free(bodies);
    mw_scene_free(scene);
    return status;
}

const cli_command cli_simulate = {
    .name = "simulate",
    .operands = "IN OUT",
    .summary = "Drop, topple or scatter a scene's objects, and bake that into a clip.",
    .options = {options, cli_save_options},
    .has_own_times = true,
    .check = check,
    .run = simulate,
};
