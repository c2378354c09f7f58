#include "base/json_file.h"
#include "base/sizes.h"
#include "formats/formats.h"
#include "pipeline/paths.h"
#include "pipeline/step.h"

#include <meshwright/fit.h>
#include <meshwright/rig.h>

#include <inttypes.h>

static const mw_option options[] = {
    {"skeleton", MW_VALUE_FILE, "humanoid|FILE",
     .help = "fitted to a person, bones in JSON, or a skinned model (default: IN's own skins)"},
    {"weights", MW_VALUE_CHOICE, "heat|envelope|transfer|sharp-heat",
     "the method; transfer copies from the skinned model", .usual = "sharp-heat"},
    {"edge-weights", MW_VALUE_CHOICE, "cotangent|inverse-square",
     "for heat: how it flows along an edge", .usual = "cotangent"},
    {"sharpness", MW_VALUE_AMOUNT, "FACTOR", "for heat: above 1 narrows the blend at joints",
     .usual = "1"},
    {"max-influences", MW_VALUE_COUNT, "N", "how many joints a vertex gets", .usual = "4"},
    {"skip-bones", MW_VALUE_TEXT, "GLOB", "give these bones no weight", .repeats = true},
    {"save-skeleton", MW_VALUE_NEW_FILE, "FILE.json",
     .help = "also write the bones that were used, to edit"},
    {0},
};

/* The word "humanoid", in place of a file. */
static bool is_fitted(const mwi_setting *source) {
    return mwi_value_path(source->option, source->text).option->type != MW_VALUE_FILE;
}

/* JSON with no "asset" is not glTF. A pipe, or a file that does not parse, is judged by its
 * name. */
static bool is_skeleton_file(mwi_job *job, const mwi_setting *file) {
    mwi_job trial = mwi_job_trial(job);
    const unsigned flags = MWI_FILE_MAP | MWI_FILE_JSON;
    mwi_blob *bytes = file->file.data != NULL
                          ? mwi_file_from_memory(&trial, file->file.data, file->file.size)
                          : mwi_file_read(&trial, file->text, flags, &(mwi_file_problem){0});
    const mwi_format *format = bytes != NULL ? mwi_format_by_content(mwi_blob_slice(bytes)) : NULL;
    bool is_skeleton = mw_format_from_path(file->text) == MW_FORMAT_UNKNOWN;
    if (format != NULL && format->id == MW_FORMAT_GLTF) {
        mwi_json_file parsed;
        if (mwi_json_file_open(&trial, &parsed, bytes)) {
            is_skeleton = mwi_json_peek(&parsed.json, parsed.root, "asset") == NULL;
        }
        mwi_json_file_close(&parsed);
    } else {
        is_skeleton &= format == NULL;
        mwi_blob_release(bytes);
    }
    mwi_job_abandon(job, &trial);
    return is_skeleton;
}

static bool check(mwi_step_call *call) {
    const mwi_setting *source = mwi_use_setting(call->use, "skeleton");
    if (mwi_given_choice(call, "weights", MW_WEIGHTS_HEAT) == MW_WEIGHTS_TRANSFER &&
        (source == NULL || is_fitted(source) || is_skeleton_file(call->job, source))) {
        return mwi_step_refuse(call, "--weights transfer needs a skinned model as --skeleton");
    }
    const char *saved = mwi_given_text(call, "save-skeleton");
    return mw_format_from_path(saved) == MW_FORMAT_UNKNOWN ||
           mwi_step_refuse(call, "--save-skeleton writes JSON, and \"%s\" is a model's name",
                           saved);
}

/* A count with a label is also reported as text, unless it is 0. */
typedef struct statistic {
    const char *key;
    uint64_t count;
    const char *label;
} statistic;

static void report_statistic(mw_report *report, statistic item) {
    if (item.key != NULL) {
        mwi_json_put_unsigned(&report->json, item.key, item.count);
    }
    if (item.label != NULL && item.count > 0) {
        mwi_report_say(report, "  %s: %" PRIu64 "\n", item.label, item.count);
    }
}

static void report_result(mw_report *report, mw_weight_method method, const mw_rig_report *done) {
    static const char *const methods[] = {"heat", "envelope", "transfer", "sharp-heat"};
    const size_t bones = mw_skeleton_bone_count(done->skeleton);
    const statistic figures[] = {
        {"vertices", done->vertices, NULL},
        {"bones", bones, NULL},
        {"points", done->weights.points, NULL},
        {"parts", done->weights.parts, NULL},
        {"characters", done->characters, done->characters > 1 ? "characters solved apart" : NULL},
        {"matched_points", done->weights.matched_points, "points that matched the model"},
        {"borrowing_parts", done->weights.borrowing_parts, "parts that took a neighbour's weights"},
        {"restricted_vertices", done->restricted_vertices,
         "vertices kept to their own skin's joints"},
        {"outside_bones", done->weights.outside_bones, "bones outside the body"},
        {"skipped_bones", done->weights.skipped_bones, "bones skipped by name"},
    };
    mw_report_put_text(report, "method", methods[method]);
    mwi_report_say(report, "rig: %" PRIu64 " %s on %zu %s, by %s\n", done->vertices,
                   done->vertices == 1 ? "vertex" : "vertices", bones,
                   bones == 1 ? "bone" : "bones", methods[method]);
    for (size_t i = 0; i < MWI_COUNT(figures); i++) {
        report_statistic(report, figures[i]);
    }
    statistic unweighted = {.label = "bones with no weight"};
    mwi_json_open_array(&report->json, "unweighted_bones");
    for (size_t i = 0; i < bones; i++) {
        if (!done->weighted[i]) {
            mwi_json_put_string(&report->json, NULL, mw_skeleton_bones(done->skeleton)[i].name);
            unweighted.count++;
        }
    }
    mwi_json_close(&report->json);
    report_statistic(report, unweighted);
}

static void save_skeleton(mwi_step_call *call, const mw_skeleton *skeleton) {
    const char *path = mwi_given_text(call, "save-skeleton");
    mwi_side_file *file = path != NULL ? MWI_PUSH(call->job, &call->side_files) : NULL;
    if (file != NULL) {
        file->path = path;
        mw_skeleton_save_memory(skeleton, &file->bytes, call->err);
    }
}

/* `globs` has room for all the settings. */
static mw_weight_opts read_weight_options(const mwi_step_call *call, const char **globs) {
    mw_weight_opts opts;
    mw_weight_opts_init(&opts, sizeof opts);
    opts.method = (mw_weight_method)mwi_given_choice(call, "weights", (int)opts.method);
    opts.edge_weights =
        (mw_edge_weights)mwi_given_choice(call, "edge-weights", (int)opts.edge_weights);
    opts.sharpness = mwi_given_number(call, "sharpness", opts.sharpness);
    opts.max_influences = mwi_to_size(
        (uint64_t)mwi_given_number(call, "max-influences", (double)opts.max_influences));
    opts.skip_bones = globs;
    MWI_EACH_SETTING (glob, call, "skip-bones") {
        globs[opts.skip_bone_count++] = glob->text;
    }
    return opts;
}

static void bind_scene(mwi_step_call *call, const mw_skeleton *skeleton, const mw_scene *model) {
    const char **globs = mwi_alloc(call->job, call->use->setting_count, sizeof *globs);
    if (globs != NULL) {
        const mw_weight_opts weights = read_weight_options(call, globs);
        const mw_rig_opts opts = {sizeof opts, skeleton, model, &weights};
        mw_rig_report *done = NULL;
        if (mw_scene_rig(call->scene, &opts, &done, call->err) == MW_OK) {
            report_result(call->report, weights.method, done);
            save_skeleton(call, done->skeleton);
        }
        mw_rig_report_free(done);
    }
    mwi_free(call->job->ctx, globs);
}

static mw_skeleton *load_skeleton(mwi_step_call *call, const mwi_setting *file) {
    mw_context *ctx = call->job->ctx;
    if (is_fitted(file)) {
        return mw_skeleton_fit_humanoid(call->scene, call->err);
    }
    return file->file.data != NULL ? mw_skeleton_load_memory(ctx, file->file.data, file->file.size,
                                                             file->text, call->err)
                                   : mw_skeleton_load(ctx, file->text, call->err);
}

static bool rig(mwi_step_call *call) {
    const mwi_setting *source = mwi_use_setting(call->use, "skeleton");
    const bool has_bones =
        source != NULL && (is_fitted(source) || is_skeleton_file(call->job, source));
    const bool loads = source != NULL && mwi_ok(call->job);
    mw_skeleton *skeleton = loads && has_bones ? load_skeleton(call, source) : NULL;
    mw_scene *model = loads && !has_bones ? mwi_step_load_model(call, source) : NULL;
    if (mwi_ok(call->job)) {
        bind_scene(call, skeleton, model);
    }
    mw_skeleton_free(skeleton);
    mw_scene_free(model);
    return mwi_ok(call->job);
}

const mwi_step mwi_step_rig = {
    .about = {"rig", MW_STEP_RECIPE, "bind to a skeleton, or give the skins new weights",
              "method vertices bones points parts characters matched_points borrowing_parts "
              "restricted_vertices outside_bones skipped_bones unweighted_bones"},
    .options = {options},
    .check = check,
    .run = rig,
    .makes_joints = true,
};
