/* Builds a scene from nothing: a tower, and four sails that share a mesh and turn.
 * Usage: windmill OUT.glb */
#include <meshwright/meshwright.h>

#include <math.h>
#include <stdio.h>

static mw_index add_paint(mw_scene *scene, const char *name, const double rgb[3], mw_error *err) {
    mw_material_opts paint;
    mw_material_opts_init(&paint, sizeof paint);
    paint.name = name;
    paint.metallic = 0;
    for (int i = 0; i < 3; i++) {
        paint.base_color[i] = rgb[i];
    }
    return mw_scene_add_material(scene, &paint, err);
}

/* A node that is placed in its parent, and turned about Z. MW_NONE reports failure. */
static mw_index add_placed(mw_scene *scene, mw_index parent, const char *name, const double at[3],
                           double turn, mw_error *err) {
    const mw_transform place = {
        {at[0], at[1], at[2]}, {0, 0, sin(turn / 2), cos(turn / 2)}, {1, 1, 1}};
    const mw_index node = mw_scene_add_node(scene, parent, name, err);
    return node != MW_NONE && mw_scene_set_transform(scene, node, &place, err) == MW_OK ? node
                                                                                        : MW_NONE;
}

/* Takes the mesh over; NULL is a failure. */
static bool show(mw_scene *scene, mw_index node, mw_mesh *mesh, mw_index material, mw_error *err) {
    const bool shown = mesh != NULL && mw_scene_add_mesh(scene, node, mesh, material, err) == MW_OK;
    mw_mesh_release(mesh);
    return shown;
}

static bool add_sails(mw_context *ctx, mw_scene *scene, mw_index hub, mw_error *err) {
    const mw_index cloth = add_paint(scene, "cloth", (const double[]){0.9, 0.85, 0.7}, err);
    mw_index geometry = MW_NONE;
    for (int i = 0; i < 4 && err->status == MW_OK; i++) {
        const double turn = i * acos(0);
        const double middle[3] = {1.25 * cos(turn), 1.25 * sin(turn), 0};
        const mw_index sail = add_placed(scene, hub, "sail", middle, turn, err);
        if (sail == MW_NONE) {
            break;
        }
        if (geometry != MW_NONE) {
            mw_scene_set_geometry(scene, sail, geometry, err);
        } else if (show(scene, sail, mw_mesh_create_box(ctx, 2.5, 0.5, 0.05, err), cloth, err)) {
            geometry = mw_scene_node(scene, sail)->geometry;
        }
    }
    return err->status == MW_OK;
}

/* Keys take the shorter way round, so a whole turn needs three steps. */
static bool add_turning(mw_scene *scene, mw_index hub, mw_error *err) {
    const double times[4] = {0, 1, 2, 3};
    const double sine = sqrt(3) / 2;
    const double rotations[4][4] = {
        {0, 0, 0, 1}, {0, 0, sine, 0.5}, {0, 0, sine, -0.5}, {0, 0, 0, -1}};
    const mw_keys keys = {mw_view_make(times, MW_F64, 1, 4), mw_view_make(rotations, MW_F64, 4, 4),
                          MW_LINEAR};
    const mw_index clip = mw_scene_add_clip(scene, "turn", err);
    return clip != MW_NONE &&
           mw_scene_add_channel(scene, clip, hub, MW_ROTATION, &keys, err) != MW_NONE;
}

static bool build(mw_context *ctx, mw_scene *scene, mw_error *err) {
    const mw_index brick = add_paint(scene, "brick", (const double[]){0.4, 0.1, 0.05}, err);
    const mw_index tower =
        brick != MW_NONE ? add_placed(scene, MW_NONE, "tower", (const double[]){0, 2.5, 0}, 0, err)
                         : MW_NONE;
    if (tower == MW_NONE ||
        !show(scene, tower, mw_mesh_create_cylinder(ctx, 1, 5, 24, err), brick, err)) {
        return false;
    }
    const mw_index hub = add_placed(scene, tower, "hub", (const double[]){0, 2, 1.1}, 0, err);
    return hub != MW_NONE && add_sails(ctx, scene, hub, err) && add_turning(scene, hub, err);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "Usage: windmill OUT.glb\n");
        return 2;
    }
    mw_error err;
    mw_context *ctx = mw_context_create(NULL, &err);
    mw_scene *scene = ctx != NULL ? mw_scene_create(ctx, &err) : NULL;
    if (scene == NULL || !build(ctx, scene, &err) ||
        mw_scene_save(scene, argv[1], NULL, &err) != MW_OK) {
        fprintf(stderr, "%s\n", err.message);
    }
    mw_scene_free(scene);
    mw_context_free(ctx);
    return err.status != MW_OK;
}
