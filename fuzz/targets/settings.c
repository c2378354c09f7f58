/* The input is tried as a skeleton, a pose, a bodies file and a recipe. */
#include "../harness.h"

static const char file_name[] = "settings.json";

static void add_shape(mw_scene *scene, const char *name, mw_mesh *mesh, double height) {
    const mw_transform place = {{0, height, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    mw_error err = {0};
    const mw_index node = mw_scene_add_node(scene, MW_NONE, name, &err);
    mw_scene_set_transform(scene, node, &place, &err);
    mw_scene_add_mesh(scene, node, mesh, MW_NONE, &err);
    fuzz_require(&err, "a shape can be added");
    mw_mesh_release(mesh);
}

static mw_scene *create_stack(mw_context *ctx) {
    mw_scene *scene = mw_scene_create(ctx, NULL);
    add_shape(scene, "block1", mw_mesh_create_box(ctx, 1, 1, 1, NULL), 0.5);
    add_shape(scene, "block2", mw_mesh_create_cylinder(ctx, 0.5, 1, 5, NULL), 1.5);
    add_shape(scene, "ball", mw_mesh_create_sphere(ctx, 0.5, 4, 3, NULL), 2.5);
    return scene;
}

static mw_scene *create_rigged_stack(mw_context *ctx, const mw_skeleton *skeleton,
                                     mw_weight_method method, mw_error *err) {
    mw_weight_opts weights;
    mw_weight_opts_init(&weights, sizeof weights);
    weights.method = method;
    mw_rig_opts opts;
    mw_rig_opts_init(&opts, sizeof opts);
    opts.skeleton = skeleton;
    opts.weights = &weights;
    mw_scene *scene = create_stack(ctx);
    mw_scene_rig(scene, &opts, NULL, err);
    return scene;
}

static void rewrite_skeleton(mw_context *ctx, const mw_skeleton *skeleton) {
    mw_error err = {0};
    mw_bytes written = {0};
    mw_skeleton_save_memory(skeleton, &written, &err);
    fuzz_require(&err, "a skeleton can be written");
    mw_skeleton_free(mw_skeleton_load_memory(ctx, written.data, written.size, NULL, &err));
    fuzz_require(&err, "a skeleton that was written loads again");
    mw_bytes_free(ctx, &written);
}

static void try_as_skeleton(mw_context *ctx, mw_weight_method method) {
    mw_error err = {0};
    mw_skeleton *skeleton = mw_skeleton_load(ctx, file_name, &err);
    if (!fuzz_worked(&err)) {
        return;
    }
    rewrite_skeleton(ctx, skeleton);
    mw_scene *scene = create_rigged_stack(ctx, skeleton, method, &err);
    if (fuzz_worked(&err)) {
        fuzz_save_and_reload(ctx, scene, MW_FORMAT_GLB);
    }
    mw_scene_free(scene);
    mw_skeleton_free(skeleton);
}

static void use_pose(mw_context *ctx, mw_pose *pose) {
    mw_error err = {0};
    mw_scene *baked = mw_pose_bake(pose, &err);
    if (fuzz_worked(&err)) {
        fuzz_save_and_reload(ctx, baked, MW_FORMAT_GLB);
        mw_scene_free(baked);
    }
    err = (mw_error){0};
    mw_bytes written = {0};
    mw_pose_save_bones_memory(pose, &written, &err);
    fuzz_require(&err, "a pose can be written");
    mw_pose_load_bones_memory(pose, written.data, written.size, NULL, &err);
    fuzz_require(&err, "a pose that was written loads again");
    mw_bytes_free(ctx, &written);
}

/* Rigging is slow beside the rest, so this scene is made once, in a context of its own. */
static const mw_scene *scene_to_pose(mw_context **ctx) {
    static const mw_bone bones[] = {{"hip", MW_NONE, {0, 0, 0}, {0, 1.5, 0}, 0},
                                    {"knee", 0, {0, 1.5, 0}, {0, 3, 0}, 0}};
    static fuzz_case lasting;
    static mw_scene *scene;
    if (scene == NULL) {
        fuzz_begin(&lasting, (const uint8_t *)"", 0, "nothing");
        mw_error err = {0};
        mw_skeleton *skeleton = mw_skeleton_create(lasting.ctx, bones, 2, &err);
        scene = create_rigged_stack(lasting.ctx, skeleton, MW_WEIGHTS_ENVELOPE, &err);
        fuzz_require(&err, "the stack can be rigged");
        mw_skeleton_free(skeleton);
    }
    *ctx = lasting.ctx;
    return scene;
}

static void try_as_pose(mw_bytes file, mw_skinning skinning) {
    mw_context *ctx = NULL;
    mw_pose *pose = fuzz_pose(scene_to_pose(&ctx));
    mw_error err = {0};
    mw_pose_set_skinning(pose, skinning, &err);
    mw_pose_load_bones_memory(pose, file.data, file.size, file_name, &err);
    if (fuzz_worked(&err)) {
        use_pose(ctx, pose);
    }
    mw_pose_free(pose);
}

static void try_as_bodies(mw_context *ctx) {
    mw_error err = {0};
    mw_bodies *bodies = mw_bodies_load(ctx, file_name, &err);
    if (!fuzz_worked(&err)) {
        return;
    }
    const mw_simulate_opts opts = fuzz_brief_simulation(bodies);
    mw_scene *scene = create_stack(ctx);
    mw_scene_simulate(scene, &opts, NULL, &err);
    if (fuzz_worked(&err)) {
        fuzz_save_and_reload(ctx, scene, MW_FORMAT_GLB);
    }
    mw_scene_free(scene);
    mw_bodies_free(bodies);
}

/* It is not run: its steps could name any file, and ask for any amount of work. */
static void try_as_recipe(mw_context *ctx) {
    mw_error err = {0};
    mw_recipe *recipe = mw_recipe_load(ctx, file_name, &err);
    if (fuzz_worked(&err)) {
        mw_recipe_check(recipe, NULL, &err);
    }
    mw_recipe_free(recipe);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const bool other_method = size % 4 < 2;
    fuzz_case run;
    fuzz_begin(&run, data, size, file_name);
    try_as_skeleton(run.ctx, other_method ? MW_WEIGHTS_ENVELOPE : MW_WEIGHTS_HEAT);
    try_as_pose(run.files[0].contents,
                other_method ? MW_SKINNING_DUAL_QUATERNION : MW_SKINNING_LINEAR);
    try_as_bodies(run.ctx);
    try_as_recipe(run.ctx);
    fuzz_end(&run);
    return 0;
}
