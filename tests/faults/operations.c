#include "operations.h"

#include <string.h>

static bool asks_for(const subject *s, const char *choice) {
    return strcmp(s->argument, choice) == 0;
}

static void load(subject *s) {
    mw_scene_free(mw_scene_load(s->ctx, s->path, NULL, &s->error));
}

static void save(subject *s) {
    mw_scene_save(s->scene, s->argument, NULL, &s->error);
}

static void add_clips(subject *s) {
    mw_scene *other = mw_scene_load(s->ctx, s->argument, NULL, &s->error);
    if (other != NULL) {
        mw_scene_add_clips(s->scene, other, &s->error);
    }
    mw_scene_free(other);
}

static void diff(subject *s) {
    mw_scene *other = mw_scene_load(s->ctx, s->argument, NULL, &s->error);
    mw_diff *found = other != NULL ? mw_scene_diff(s->scene, other, NULL, &s->error) : NULL;
    mw_bytes text = {0};
    if (found != NULL) {
        mw_diff_describe(found, true, &text, &s->error);
    }
    mw_bytes_free(s->ctx, &text);
    mw_diff_free(found);
    mw_scene_free(other);
}

static void transform(subject *s) {
    static const double mirror[16] = {-2, 1, 0, 0, 0, 1, 0, 0, 0, 0, 3, 0, 1, 2, 3, 1};
    mw_scene_transform(s->scene, mirror, NULL, &s->error);
}

static void place(subject *s) {
    if (asks_for(s, "center")) {
        mw_scene_center(s->scene, NULL, &s->error);
    } else if (asks_for(s, "ground")) {
        mw_scene_ground(s->scene, NULL, &s->error);
    } else {
        mw_scene_set_height(s->scene, 1.8, NULL, &s->error);
    }
}

static void merge(subject *s) {
    mw_scene_merge(s->scene, NULL, &s->error);
}

static void weld(subject *s) {
    mw_weld_opts opts;
    mw_weld_opts_init(&opts, sizeof opts);
    opts.distance = 0.2;
    mw_scene_weld(s->scene, &opts, NULL, &s->error);
}

static void normals(subject *s) {
    mw_normal_opts opts;
    mw_normal_opts_init(&opts, sizeof opts);
    opts.mode = asks_for(s, "flat") ? MW_NORMALS_FLAT : MW_NORMALS_SMOOTH;
    opts.mode = asks_for(s, "crease") ? MW_NORMALS_CREASE : opts.mode;
    mw_scene_compute_normals(s->scene, &opts, NULL, &s->error);
}

static void tangents(subject *s) {
    mw_scene_compute_tangents(s->scene, NULL, NULL, &s->error);
}

static void edges(subject *s) {
    mw_scene_extract_edges(s->scene, NULL, NULL, &s->error);
}

static void colliders(subject *s) {
    mw_scene_add_colliders(s->scene, NULL, &s->error);
}

static void simplify(subject *s) {
    mw_simplify_opts opts;
    mw_simplify_opts_init(&opts, sizeof opts);
    opts.ratio = 0.5;
    mw_scene_simplify(s->scene, &opts, NULL, &s->error);
}

static void model(subject *s) {
    const bool obj = mw_format_from_path(s->argument) == MW_FORMAT_OBJ;
    mw_pose *pose = mw_pose_create(s->scene, &s->error);
    mw_model *made = pose != NULL ? mw_model_create(pose, NULL, &s->error) : NULL;
    if (made != NULL) {
        mw_model_save(made, s->argument, obj ? MW_MODEL_OBJ : MW_MODEL_JSON, &s->error);
    }
    mw_model_free(made);
    mw_pose_free(pose);
}

static void compress(subject *s) {
    mw_optimize_opts opts;
    mw_optimize_opts_init(&opts, sizeof opts);
    for (mw_compression codec = MW_COMPRESS_AUTO; codec <= MW_COMPRESS_MESHOPT_KHR; codec++) {
        opts.compression = asks_for(s, mw_compression_name(codec)) ? codec : opts.compression;
    }
    mw_scene_optimize(s->scene, "out.gltf", &opts, NULL, &s->error);
}

static void optimize_fully(subject *s) {
    mw_optimize_opts opts;
    mw_optimize_opts_init(&opts, sizeof opts);
    opts.compression = MW_COMPRESS_MESHOPT;
    opts.flatten = true;
    opts.texture_format = MW_TEXTURES_WEBP;
    opts.max_texture = 2;
    mw_optimize_report *report = NULL;
    mw_scene_optimize(s->scene, s->argument, &opts, &report, &s->error);
    mw_optimize_report_free(report);
}

static void rig(subject *s) {
    mw_weight_opts weights;
    mw_weight_opts_init(&weights, sizeof weights);
    weights.method = asks_for(s, "envelope") ? MW_WEIGHTS_ENVELOPE : weights.method;
    mw_rig_opts opts;
    mw_rig_opts_init(&opts, sizeof opts);
    opts.weights = &weights;
    mw_skeleton *skeleton = mw_skeleton_load(s->ctx, "bones.json", &s->error);
    opts.skeleton = skeleton;
    if (skeleton != NULL && mw_scene_rig(s->scene, &opts, NULL, &s->error) == MW_OK) {
        mw_skeleton_save(skeleton, "out.json", &s->error);
    }
    mw_skeleton_free(skeleton);
}

static void fit(subject *s) {
    mw_skeleton_free(mw_skeleton_fit_humanoid(s->scene, &s->error));
}

static void refit(subject *s) {
    mw_weight_opts weights;
    mw_weight_opts_init(&weights, sizeof weights);
    weights.method = MW_WEIGHTS_ENVELOPE;
    mw_rig_opts opts;
    mw_rig_opts_init(&opts, sizeof opts);
    opts.weights = &weights;
    mw_scene *model = mw_scene_load(s->ctx, s->argument, NULL, &s->error);
    opts.model = model;
    if (model != NULL) {
        mw_scene_rig(s->scene, &opts, NULL, &s->error);
    }
    mw_scene_free(model);
}

static void repose(subject *s) {
    mw_pose *pose = mw_pose_create(s->scene, &s->error);
    if (pose != NULL && mw_pose_load_bones(pose, s->argument, &s->error) == MW_OK) {
        mw_pose_save_bones(pose, "out.json", &s->error);
    }
    mw_pose_free(pose);
}

static void simulate(subject *s) {
    mw_simulate_opts opts;
    mw_simulate_opts_init(&opts, sizeof opts);
    opts.to = 0.05;
    mw_bodies *bodies = mw_bodies_load(s->ctx, s->argument, &s->error);
    opts.bodies = bodies;
    if (bodies != NULL) {
        mw_scene_simulate(s->scene, &opts, NULL, &s->error);
    }
    mw_bodies_free(bodies);
}

static void drop_ragdoll(subject *s) {
    mw_simulate_opts opts;
    mw_simulate_opts_init(&opts, sizeof opts);
    opts.to = 0.02;
    opts.substeps = 1;
    opts.ragdoll = true;
    mw_scene_simulate(s->scene, &opts, NULL, &s->error);
}

static void render(subject *s) {
    mw_render_opts opts;
    mw_render_opts_init(&opts, sizeof opts);
    opts.width = opts.height = 16;
    opts.edges = opts.bones = true;
    mw_pose *pose = mw_pose_create(s->scene, &s->error);
    const mw_pose *const poses[] = {pose, pose};
    mw_picture *picture = pose != NULL ? mw_pose_render_sheet(poses, 2, &opts, &s->error) : NULL;
    if (picture != NULL) {
        mw_picture_save(picture, s->argument, mw_picture_format_from_path(s->argument), &s->error);
    }
    mw_picture_free(picture);
    mw_pose_free(pose);
}

static void check(subject *s) {
    mw_check_opts opts;
    mw_check_opts_init(&opts, sizeof opts);
    opts.max_triangles = 0;
    opts.watertight = true;
    mw_describe_opts form;
    mw_describe_opts_init(&form, sizeof form);
    form.json = asks_for(s, "json");
    mw_check *result = mw_check_file(s->ctx, s->path, NULL, &opts, &s->error);
    mw_bytes text = {0};
    if (result != NULL) {
        mw_check_describe(result, &text, &form, &s->error);
    }
    mw_bytes_free(s->ctx, &text);
    mw_check_free(result);
}

/* A report that ran out of memory says so only when it is saved. */
static void run_recipe(subject *s) {
    mw_recipe *recipe = mw_recipe_load(s->ctx, s->argument, &s->error);
    mw_run_opts opts;
    mw_run_opts_init(&opts, sizeof opts);
    opts.scene = s->scene;
    mw_bytes written[2] = {{0}};
    opts.output_bytes = &written[0];
    opts.report = recipe != NULL ? mw_report_create(s->ctx, &s->error) : NULL;
    if (opts.report != NULL && mw_recipe_run(recipe, &opts, &s->error) == MW_OK) {
        mw_report_save_memory(opts.report, &written[1], &s->error);
    }
    mw_bytes_free(s->ctx, &written[0]);
    mw_bytes_free(s->ctx, &written[1]);
    mw_report_free(opts.report);
    mw_recipe_free(recipe);
}

operation *find_operation(const char *name) {
    static const struct {
        const char *name;
        operation *run;
    } all[] = {
        {"load", load},
        {"save", save},
        {"add-clips", add_clips},
        {"transform", transform},
        {"place", place},
        {"merge", merge},
        {"weld", weld},
        {"normals", normals},
        {"tangents", tangents},
        {"edges", edges},
        {"colliders", colliders},
        {"simplify", simplify},
        {"model", model},
        {"compress", compress},
        {"optimize", optimize_fully},
        {"rig", rig},
        {"fit", fit},
        {"refit", refit},
        {"pose", repose},
        {"simulate", simulate},
        {"ragdoll", drop_ragdoll},
        {"render", render},
        {"check", check},
        {"diff", diff},
        {"recipe", run_recipe},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        if (strcmp(all[i].name, name) == 0) {
            return all[i].run;
        }
    }
    return NULL;
}
