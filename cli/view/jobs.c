/* The long work: opening, rigging, simulating, optimising and saving. */
#include "run/report.h"
#include "view/routes.h"

#include <inttypes.h>
#include <math.h>

static mw_context *context_of(const view_call *call) {
    return call->document->run->ctx;
}

/* With no folder, the file can refer to nothing on this machine. */
static mw_scene *load(view_call *call, const void *bytes, size_t size, const char *name) {
    mw_load_opts opts;
    mw_load_opts_init(&opts, sizeof opts);
    opts.name = name;
    return mw_scene_load_memory(context_of(call), size > 0 ? bytes : "", size, &opts, &call->error);
}

void view_post_open(view_call *call) {
    cli_run *run = call->document->run;
    const char *name = view_text(call, "name") != NULL ? view_text(call, "name") : "model";
    const size_t old_warnings = run->warning_count;
    run->first_fresh_warning = old_warnings;
    mw_scene *scene = load(call, call->body.bytes, call->body.size, name);
    run->first_fresh_warning = 0;
    if (scene != NULL && view_document_open(call->document, scene, name)) {
        cli_forget_warnings(run, 0, old_warnings);
        view_get_state(call);
    } else {
        cli_forget_warnings(run, old_warnings, run->warning_count - old_warnings);
        view_fail_for_memory(call);
    }
}

/* A scene to edit, or NULL. */
static mw_scene *begin_edit(view_call *call) {
    return view_ok(call) && view_commit(call) ? mw_scene_copy(view_scene(call), &call->error)
                                              : NULL;
}

static bool end_edit(view_call *call, mw_scene *scene, view_change change, const char *label) {
    if (!view_ok(call)) {
        mw_scene_free(scene);
        return false;
    }
    return view_push(call, scene, change, label);
}

static void print_rigging(view_call *call, const mw_rig_report *report) {
    const size_t bones = mw_skeleton_bone_count(report->skeleton);
    fprintf(call->json,
            "{\"result\": {\"vertices\": %" PRIu64 ", \"bones\": %zu, \"unweighted_bones\": ",
            report->vertices, bones);
    cli_print_unweighted_bones(call->json, report);
    fputs("}, ", call->json);
    view_print_state(call);
}

void view_post_rig(view_call *call) {
    mw_weight_opts weights;
    mw_weight_opts_init(&weights, sizeof weights);
    weights.method = (mw_weight_method)view_choice(call, "method", "heat|envelope");
    mw_skeleton *skeleton = NULL;
    if (call->body.size > 0 && view_ok(call)) {
        skeleton = mw_skeleton_load_memory(context_of(call), call->body.bytes, call->body.size,
                                           "the skeleton", &call->error);
    }
    mw_rig_opts opts;
    mw_rig_opts_init(&opts, sizeof opts);
    opts.skeleton = skeleton;
    opts.weights = &weights;
    mw_rig_report *report = NULL;
    mw_scene *scene = begin_edit(call);
    if (scene != NULL) {
        mw_scene_rig(scene, &opts, &report, &call->error);
    }
    if (end_edit(call, scene, skeleton != NULL ? VIEW_CHANGES_ALL : VIEW_KEEPS_SHAPES,
                 skeleton != NULL ? "bind" : "weights") &&
        report != NULL) {
        view_drop_palette(call->document);
        print_rigging(call, report);
    }
    mw_rig_report_free(report);
    mw_skeleton_free(skeleton);
}

static void add_rules(view_call *call, mw_bodies *bodies, mw_body_rule rule) {
    size_t count = 0;
    const double *numbers = view_triples(call, &count);
    for (size_t i = 0; i < 3 * count; i++) {
        if (!(numbers[i] >= 0 && numbers[i] <= INT32_MAX && numbers[i] == floor(numbers[i]))) {
            view_fail(call, MW_ERROR_ARGUMENT, "body %zu must be three whole numbers", i / 3);
        }
    }
    for (size_t i = 0; i < count && view_ok(call); i++) {
        rule.node_number = (mw_index)numbers[3 * i];
        rule.type = (int)numbers[3 * i + 1];
        rule.shape = (int)numbers[3 * i + 2];
        mw_bodies_add_rule(bodies, &rule, &call->error);
    }
}

static mw_bodies *read_bodies(view_call *call) {
    mw_bodies *bodies = mw_bodies_create(context_of(call), &call->error);
    if (bodies == NULL) {
        return NULL;
    }
    mw_world_opts world = *mw_bodies_world(bodies);
    world.ground = view_choice(call, "ground", "1|0") == 0;
    world.ground_friction = view_number(call, "friction", world.ground_friction);
    mw_body_rule rule;
    mw_body_rule_init(&rule, sizeof rule);
    rule.friction = world.ground_friction;
    rule.restitution = view_number(call, "restitution", 0);
    if (view_ok(call) && mw_bodies_set_world(bodies, &world, &call->error) == MW_OK) {
        add_rules(call, bodies, rule);
    }
    return bodies;
}

void view_post_simulate(view_call *call) {
    mw_bodies *bodies = read_bodies(call);
    mw_simulate_opts opts;
    mw_simulate_opts_init(&opts, sizeof opts);
    opts.bodies = bodies;
    opts.to = view_number(call, "seconds", opts.to);
    mw_simulate_report *report = NULL;
    mw_scene *scene = begin_edit(call);
    if (scene != NULL) {
        mw_scene_simulate(scene, &opts, &report, &call->error);
    }
    if (end_edit(call, scene, VIEW_KEEPS_NODES, "simulate") && report != NULL) {
        call->document->clip = report->clip;
        call->document->time = 0;
        fprintf(call->json, "{\"result\": {\"frames\": %" PRIu64, report->frames);
        cli_print_truth(call->json, ", \"settled\": ", report->settled);
        fputs("}, ", call->json);
        view_print_state(call);
    }
    mw_simulate_report_free(report);
    mw_bodies_free(bodies);
}

/* With the dragged bones and the morphs in it; and if it is baked, the clip too. */
static mw_scene *posed_scene(view_call *call, const mw_scene *scene, bool baked) {
    mw_pose *pose = view_pose_like(call, scene, baked ? call->document->clip : MW_NONE);
    mw_scene *posed = NULL;
    if (pose != NULL) {
        posed = (baked ? mw_pose_bake : mw_pose_store)(pose, &call->error);
    }
    mw_pose_free(pose);
    return posed;
}

static mw_optimize_opts read_optimizing(view_call *call) {
    mw_optimize_opts opts;
    mw_optimize_opts_init(&opts, sizeof opts);
    opts.compression =
        (mw_compression)view_choice(call, "compress", "auto|none|quantize|meshopt|draco");
    opts.texture_format = (mw_texture_format)view_choice(call, "textures", "keep|webp|jpeg|png");
    opts.tolerance.amount = view_number(call, "tolerance", 100 * opts.tolerance.amount) / 100;
    opts.refinement = view_text(call, "tolerance") != NULL ? MW_REFINE_NEVER : MW_REFINE_ALWAYS;
    if (view_text(call, "max_texture") != NULL) {
        opts.max_texture = view_index(call, "max_texture", INT32_MAX);
    }
    return opts;
}

static mw_simplify_result simplify(view_call *call, mw_scene *scene, size_t triangles) {
    mw_simplify_result result = {0};
    mw_info *info = mw_scene_info(scene, &call->error);
    result.triangles = result.triangles_before = info != NULL ? info->triangles : 0;
    mw_info_free(info);
    mw_simplify_opts opts;
    mw_simplify_opts_init(&opts, sizeof opts);
    opts.triangles = triangles;
    if (triangles > 0 && triangles < result.triangles) {
        mw_scene_simplify(scene, &opts, &result, &call->error);
    }
    return result;
}

static uint64_t mesh_bytes(view_call *call, const mw_scene *scene) {
    mw_info *info = view_ok(call) ? mw_scene_info(scene, &call->error) : NULL;
    const uint64_t bytes =
        info != NULL ? info->vertex_bytes + info->index_bytes + info->morph_bytes + info->skin_bytes
                     : 0;
    mw_info_free(info);
    return bytes;
}

static void print_optimizing(view_call *call, mw_simplify_result simplified,
                             const mw_optimize_report *report) {
    fprintf(call->json, "{\"result\": {\"triangles_before\": %zu, \"triangles\": %zu",
            simplified.triangles_before, simplified.triangles);
    cli_print_number(call->json, ", \"simplify_error\": ", simplified.error);
    cli_print_savings(call->json, " ", report);
    fputs("}, ", call->json);
    view_print_state(call);
}

void view_post_optimize(view_call *call) {
    const mw_optimize_opts opts = read_optimizing(call);
    const size_t triangles =
        view_text(call, "triangles") != NULL ? view_index(call, "triangles", MW_NONE) : 0;
    mw_scene *scene =
        view_ok(call) && view_commit(call) ? posed_scene(call, view_scene(call), false) : NULL;
    if (scene == NULL) {
        return;
    }
    const uint64_t whole_bytes = triangles > 0 ? mesh_bytes(call, scene) : 0;
    const mw_simplify_result simplified = simplify(call, scene, triangles);
    const uint64_t simpler_bytes = triangles > 0 ? mesh_bytes(call, scene) : 0;
    view_candidate made = {0};
    mw_optimize_report *report = NULL;
    if (view_ok(call) &&
        mw_scene_optimize_memory(scene, &made.file, &opts, &report, &call->error) == MW_OK) {
        made.scene = load(call, made.file.data, made.file.size, "the optimised file");
    }
    if (made.scene != NULL) {
        view_drop_candidate(call->document);
        call->document->candidate = made;
        /* The report starts from the simplified model, and the page compares with the whole. */
        report->before.geometry = report->before.geometry + whole_bytes - simpler_bytes;
        print_optimizing(call, simplified, report);
    } else {
        mw_bytes_free(context_of(call), &made.file);
    }
    mw_optimize_report_free(report);
    mw_scene_free(scene);
}

static mw_format read_format(view_call *call) {
    const char *given = view_text(call, "format");
    char path[16];
    snprintf(path, sizeof path, "a.%s", given != NULL ? given : "glb");
    const mw_format format = mw_format_from_path(path);
    if (!mw_format_can_save(format)) {
        view_fail(call, MW_ERROR_ARGUMENT, "\"format\" must be one that can be saved");
    }
    return format;
}

static void give_scene(view_call *call, const mw_scene *scene, mw_format format, bool baked) {
    mw_scene *posed = posed_scene(call, scene, baked);
    mw_save_opts opts;
    mw_save_opts_init(&opts, sizeof opts);
    opts.format = format;
    mw_bytes file = {0};
    if (posed != NULL && mw_scene_save_memory(posed, &file, &opts, &call->error) == MW_OK) {
        view_give_file(call, VIEW_BYTES, file.data, file.size);
    }
    mw_bytes_free(context_of(call), &file);
    mw_scene_free(posed);
}

/* A file that holds only the look of the model, or an optimised copy, leaves the work unsaved. */
void view_post_save(view_call *call) {
    view_document *document = call->document;
    const mw_format format = read_format(call);
    const bool baked = view_choice(call, "baked", "0|1") == 1;
    const mw_scene *scene = view_ok(call) && view_commit(call) ? view_chosen_scene(call) : NULL;
    if (scene == NULL) {
        return;
    }
    if (scene == document->candidate.scene && format == MW_FORMAT_GLB && !baked) {
        view_give_file(call, VIEW_BYTES, document->candidate.file.data,
                       document->candidate.file.size);
    } else {
        give_scene(call, scene, format, baked);
    }
    const bool is_whole = scene == view_scene(call) && !baked;
    if (view_ok(call) && is_whole && (format == MW_FORMAT_GLB || format == MW_FORMAT_GLTF)) {
        document->saved_number = view_version_of(call)->number;
    }
}
