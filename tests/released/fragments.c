/* The C fragments of the manual of 1.0.0, each in a function that gives it its variables. */
#include <meshwright/meshwright.h>

#include <stdio.h>
#include <stdlib.h>

static mw_context *ctx;
static mw_error err;

static bool building(void) {
    mw_scene *scene = mw_scene_create(ctx, &err);
    mw_mesh *box = mw_mesh_create_box(ctx, 1, 1, 1, &err);
    mw_index paint = mw_scene_add_material(scene, NULL, &err);
    mw_index crate = mw_scene_add_node(scene, MW_NONE, "crate", &err);
    mw_scene_add_mesh(scene, crate, box, paint, &err);
    mw_mesh_release(box);
    mw_scene_save(scene, "crate.glb", NULL, &err);
    mw_scene_free(scene);
    return err.status == MW_OK;
}

static bool physics(void) {
    mw_world *world = mw_world_create(ctx, NULL, &err); /* gravity, and a floor at 0 */
    mw_shape *crate = mw_shape_create_box(ctx, &(mw_bounds){{-1, -1, -1}, {1, 1, 1}}, &err);
    mw_body_opts opts;
    mw_body_opts_init(&opts, sizeof opts);
    opts.position[1] = 5;
    mw_world_add_body(world, crate, &opts, &err);
    mw_shape_free(crate);

    while (mw_world_step(world, 1.0 / 60, 0, &err) == MW_OK && !mw_world_body(world, 0)->asleep) {
        printf("%g\n", mw_world_body(world, 0)->position[1]);
    }
    mw_world_free(world);
    return err.status == MW_OK;
}

static bool render(const mw_pose *pose) {
    mw_render_opts opts;
    mw_render_opts_init(&opts, sizeof opts);
    opts.width = opts.height = 256;
    mw_picture *picture = mw_pose_render(pose, &opts, &err); /* picture->rgba has the pixels */
    if (picture != NULL) {
        mw_picture_save(picture, "thumbnail.png", MW_PICTURE_PNG, &err);
    }
    mw_picture_free(picture);
    return err.status == MW_OK;
}

static bool dragging(mw_pose *pose, mw_index node) {
    const mw_viewport viewport = {.eye = {0, 0, 9},
                                  .orientation = {0, 0, 0, 1},
                                  .vertical_fov = 1,
                                  .width = 800,
                                  .height = 600};
    mw_transform bone = mw_pose_bone(pose, node);
    const mw_drag drag = {MW_DRAG_TURN, {412, 230}, {440, 251}};
    if (mw_drag_bone(ctx, &viewport, &drag, mw_pose_world_matrix(pose, node), &bone, &err) ==
        MW_OK) {
        mw_pose_set_bone(pose, node, &bone, &err);
    }
    return err.status == MW_OK;
}

static bool painting(mw_scene *scene, mw_index node, const double *posed_positions) {
    const mw_index parents[] = {MW_NONE, 0, 1, 2};
    const size_t joint_count = 4;
    size_t count = 0;
    mw_mesh *mesh = mw_scene_geometry(scene, mw_scene_node(scene, node)->geometry)->parts[0].mesh;
    mw_weights *weights = mw_weights_from_mesh(mesh, &err);
    mw_brush *brush = mw_brush_create(ctx, &mesh, &weights, 1, NULL, &err);
    mw_brush_set_parents(brush, parents, joint_count, &err); /* or mw_brush_set_skeleton */
    mw_brush_set_positions(brush, 0, posed_positions, &err); /* from mw_pose_read_vertices */

    const mw_dab dab = {
        .center = {0, 1, 0}, .radius = 0.1, .strength = 0.5, .bone = 3, .mode = MW_DAB_ADD};
    mw_brush_dab(brush, &dab, &err);
    const mw_index *to_upload = mw_brush_changed(brush, 0, &count);
    mw_brush_end_stroke(brush);

    mw_weights_limit(weights, 4, &err); /* the brush sets no limit */
    mw_scene_set_weights(scene, node, 0, weights, &err);
    const bool painted = err.status == MW_OK && to_upload != NULL && count > 0;
    mw_brush_free(brush);
    mw_weights_free(weights);
    return painted;
}

static bool simulating(mw_scene *scene) {
    mw_bodies *bodies = mw_bodies_create(ctx, &err);
    mw_body_rule rule;
    mw_body_rule_init(&rule, sizeof rule);
    rule.node = "crate*";
    rule.shape = MW_SHAPE_HULL;
    mw_bodies_add_rule(bodies, &rule, &err);

    mw_simulate_opts opts;
    mw_simulate_opts_init(&opts, sizeof opts);
    opts.bodies = bodies;
    opts.until_settled = true;
    mw_status status = mw_scene_simulate(scene, &opts, NULL, &err);
    mw_bodies_free(bodies);
    return status == MW_OK;
}

static bool toolkit(void) {
    const double points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    const float uvs[] = {0, 0, 1, 0, 0, 1};
    const uint32_t indices[] = {0, 1, 2};
    const size_t point_count = 3;
    const size_t index_count = 3;
    mw_error error;
    mw_mesh *mesh = mw_mesh_create(ctx, MW_TRIANGLES, mw_view_make(points, MW_F64, 3, point_count),
                                   mw_view_make(indices, MW_U32, 1, index_count), &error);
    mw_mesh_set_attribute(mesh, MW_UV, 0, mw_view_make(uvs, MW_F32, 2, point_count), &error);
    bool changed;
    mw_mesh_weld(mesh, NULL, &changed, &error);
    mw_mesh_compute_normals(mesh, NULL, &changed, &error);
    mw_mesh_compute_tangents(mesh, NULL, &changed, &error);
    mw_mesh_release(mesh);
    return error.status == MW_OK && changed;
}

/* The character's mesh is on node 0, has under 1,000 vertices, and has four joints from node 1. */
int main(void) {
    static double positions[3000];
    ctx = mw_context_create(NULL, &err);
    mw_scene *character = ctx ? mw_scene_load(ctx, "character.glb", NULL, &err) : NULL;
    mw_scene *crates = character ? mw_scene_load(ctx, "crates.glb", NULL, &err) : NULL;
    mw_pose *pose = crates ? mw_pose_create(character, &err) : NULL;
    bool sound = pose && render(pose) &&
                 mw_pose_read_vertices(pose, 0, 0, positions, NULL, &err) == MW_OK &&
                 dragging(pose, 1);
    mw_pose_free(pose);
    sound = sound && painting(character, 0, positions) && simulating(crates) && building() &&
            physics() && toolkit();
    fprintf(stderr, "%s", sound ? "" : err.message);
    mw_scene_free(crates);
    mw_scene_free(character);
    mw_context_free(ctx);
    return !sound;
}
