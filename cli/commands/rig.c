#include "commands/commands.h"

#include "arguments/arguments.h"
#include "run/depfile.h"
#include "run/messages.h"
#include "run/report.h"
#include "steps/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const cli_option options[] = {
    {"skeleton", CLI_TEXT, "FILE", "bones in JSON, or a skinned model (default: IN's own skins)"},
    {"weights", CLI_TEXT, "heat|envelope|transfer",
     "the method; transfer copies from the skinned model (default: heat)"},
    {"edge-weights", CLI_TEXT, "cotangent|inverse-square", "for heat: how it flows along an edge"},
    {"sharpness", CLI_DISTANCE, "FACTOR", "for heat: above 1 narrows the blend at joints"},
    {"skip-bones", CLI_TEXT, "GLOB", "give these bones no weight; may be repeated"},
    {"save-skeleton", CLI_TEXT, "FILE.json", "also write the bones that were used, to edit"},
    {0},
};

static const char *const method_names[] = {"heat", "envelope", "transfer"};

/* Reads up to the closing quote, and keeps as much as fits. */
static void read_string(FILE *file, char *text, size_t size) {
    size_t length = 0;
    for (int next = getc(file); next != EOF && next != '"'; next = getc(file)) {
        next = next == '\\' ? getc(file) : next;
        if (length + 1 < size) {
            text[length++] = (char)next;
        }
    }
    text[length] = '\0';
}

/* For an object whose opening brace has been read: whether "asset" comes before any "bones". */
static bool is_gltf_object(FILE *file) {
    char key[8] = "";
    size_t depth = 1;
    for (int next = getc(file); next != EOF && depth > 0; next = getc(file)) {
        depth += next == '{' || next == '[';
        depth -= next == '}' || next == ']';
        if (next == '"') {
            read_string(file, key, sizeof key);
        } else if (next == ':' && depth == 1 &&
                   (strcmp(key, "asset") == 0 || strcmp(key, "bones") == 0)) {
            return strcmp(key, "asset") == 0;
        }
    }
    return false;
}

static bool is_named_json(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending != NULL && strcasecmp(ending, ".json") == 0;
}

/* By content, and failing that by name. A pipe cannot be read twice, so its name must do. */
static bool is_skeleton_file(const char *path) {
    bool is_skeleton = mw_format_from_path(path) == MW_FORMAT_UNKNOWN;
    struct stat facts;
    const bool may_be_json =
        stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size < UINT32_MAX;
    FILE *file = may_be_json ? fopen(path, "rb") : NULL;
    if (file != NULL) {
        int first = getc(file);
        while (first > 0 && strchr(" \t\r\n\xef\xbb\xbf", first) != NULL) {
            first = getc(file);
        }
        is_skeleton = first == '{' ? !is_gltf_object(file) : first == '[' || is_named_json(path);
        fclose(file);
    }
    return is_skeleton;
}

static int read_options(cli_run *run, mw_weight_opts *opts) {
    mw_weight_opts_init(opts, sizeof *opts);
    const cli_setting *edge_setting = cli_find(run, "edge-weights");
    const int method = cli_choice(run, cli_find(run, "weights"));
    const int edges = cli_choice(run, edge_setting);
    if (method < 0 || edges < 0) {
        return CLI_MISUSE;
    }
    opts->method = (mw_weight_method)method;
    opts->sharpness = cli_number(run, "sharpness", opts->sharpness);
    opts->edge_weights = edge_setting != NULL ? (mw_edge_weights)edges : opts->edge_weights;
    opts->max_influences = (size_t)cli_number(run, "max-influences", (double)opts->max_influences);
    return CLI_SUCCESS;
}

static int check(cli_run *run) {
    mw_weight_opts opts;
    if (cli_check_output(run) != CLI_SUCCESS || read_options(run, &opts) != CLI_SUCCESS) {
        return CLI_MISUSE;
    }
    const char *source = cli_text(run, "skeleton");
    if (opts.method == MW_WEIGHTS_TRANSFER && (source == NULL || is_skeleton_file(source))) {
        return cli_misuse(run, "--weights transfer needs a skinned model as --skeleton");
    }
    const char *saved = cli_text(run, "save-skeleton");
    if (saved != NULL && mw_format_from_path(saved) != MW_FORMAT_UNKNOWN) {
        return cli_misuse(run, "--save-skeleton writes JSON, and \"%s\" is a model's name", saved);
    }
    return CLI_SUCCESS;
}

static void say_count(cli_run *run, uint64_t count, const char *what) {
    if (count > 0) {
        cli_say(run, "  %s: %" PRIu64 "\n", what, count);
    }
}

static void say_result(cli_run *run, const char *method, const mw_rig_report *report) {
    const size_t bones = mw_skeleton_bone_count(report->skeleton);
    size_t unweighted = 0;
    for (size_t i = 0; i < bones; i++) {
        unweighted += !report->weighted[i];
    }
    cli_say(run, "rig: %" PRIu64 " %s on %zu %s, by %s\n", report->vertices,
            report->vertices == 1 ? "vertex" : "vertices", bones, bones == 1 ? "bone" : "bones",
            method);
    say_count(run, report->characters > 1 ? report->characters : 0, "characters solved apart");
    say_count(run, report->weights.matched_points, "points that matched the model");
    say_count(run, report->weights.borrowing_parts, "parts that took a neighbour's weights");
    say_count(run, report->restricted_vertices, "vertices kept to their own skin's joints");
    say_count(run, report->weights.outside_bones, "bones outside the body");
    say_count(run, report->weights.skipped_bones, "bones skipped by name");
    say_count(run, unweighted, "bones with no weight");
}

static void report_result(cli_run *run, const char *method, const mw_rig_report *report) {
    const size_t bones = mw_skeleton_bone_count(report->skeleton);
    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {{"characters", report->characters},
                  {"vertices", report->vertices},
                  {"bones", bones},
                  {"points", report->weights.points},
                  {"parts", report->weights.parts},
                  {"borrowing_parts", report->weights.borrowing_parts},
                  {"matched_points", report->weights.matched_points},
                  {"restricted_vertices", report->restricted_vertices},
                  {"outside_bones", report->weights.outside_bones},
                  {"skipped_bones", report->weights.skipped_bones}};
    cli_report_string(run, ",\n  \"method\": ", method);
    for (size_t i = 0; i < CLI_COUNT(counts); i++) {
        cli_report(run, ",\n  \"%s\": %" PRIu64, counts[i].key, counts[i].value);
    }
    cli_report(run, ",\n  \"unweighted_bones\": ");
    cli_report_unweighted_bones(run, report);
}

/* Clips are added last, so that they find the new joints. */
static int save(cli_run *run, mw_scene *scene, const mw_rig_report *report) {
    const char *path = cli_text(run, "save-skeleton");
    const bool saved =
        cli_add_clips(run, scene) && cli_check_rule(run) == CLI_SUCCESS &&
        cli_save(run, scene) == CLI_SUCCESS &&
        (path == NULL || mw_skeleton_save(report->skeleton, path, &run->error) == MW_OK);
    return saved ? CLI_SUCCESS : CLI_FAILURE;
}

static int rig_scene(cli_run *run, mw_scene *scene, mw_rig_opts opts) {
    const char **globs = calloc(run->setting_count + 1, sizeof *globs);
    if (globs == NULL) {
        return cli_fail_for_memory(run);
    }
    mw_weight_opts weights;
    read_options(run, &weights);
    for (size_t i = 0; i < run->setting_count; i++) {
        if (strcmp(run->settings[i].option->name, "skip-bones") == 0) {
            globs[weights.skip_bone_count++] = run->settings[i].text;
        }
    }
    weights.skip_bones = globs;
    opts.weights = &weights;

    mw_rig_report *report = NULL;
    const int status = mw_scene_rig(scene, &opts, &report, &run->error) == MW_OK
                           ? save(run, scene, report)
                           : CLI_FAILURE;
    if (status == CLI_SUCCESS) {
        say_result(run, method_names[weights.method], report);
        report_result(run, method_names[weights.method], report);
    }
    mw_rig_report_free(report);
    free(globs);
    return status;
}

static int rig(cli_run *run) {
    const char *source = cli_text(run, "skeleton");
    mw_scene *scene = cli_load_input(run);
    mw_skeleton *skeleton = NULL;
    mw_scene *model = NULL;
    if (scene != NULL && source != NULL && is_skeleton_file(source)) {
        skeleton = mw_skeleton_load(run->ctx, source, &run->error);
    } else if (scene != NULL && source != NULL) {
        model = cli_load_other(run, source);
    }
    mw_rig_opts opts;
    mw_rig_opts_init(&opts, sizeof opts);
    opts.skeleton = skeleton;
    opts.model = model;
    const bool loaded = scene != NULL && (source == NULL || skeleton != NULL || model != NULL);
    const int status = loaded ? rig_scene(run, scene, opts) : CLI_FAILURE;
    mw_skeleton_free(skeleton);
    mw_scene_free(model);
    mw_scene_free(scene);
    return status;
}

const cli_command cli_rig = {
    .name = "rig",
    .operands = "IN OUT",
    .summary = "Bind a model to a skeleton, or give its own skins new weights.",
    .options = {options, cli_save_options},
    .check = check,
    .run = rig,
};
