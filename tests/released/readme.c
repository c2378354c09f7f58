#include <meshwright/meshwright.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    mw_error err;
    mw_context *ctx = mw_context_create(NULL, &err);
    mw_scene *scene = ctx ? mw_scene_load(ctx, "examples/arm.gltf", NULL, &err) : NULL;
    mw_pose *pose = scene ? mw_pose_create(scene, &err) : NULL;
    mw_scene *bent = NULL;
    if (pose &&
        mw_pose_set_clip(pose, mw_scene_find(scene, MW_CLIPS, "bend"), 1.0, &err) == MW_OK) {
        bent = mw_pose_bake(pose, &err);
    }
    if (bent && mw_scene_save(bent, "bent.glb", NULL, &err) == MW_OK) {
        const mw_mesh *mesh = mw_scene_geometry(bent, 0)->parts[0].mesh;
        mw_view positions = mw_mesh_attribute(mesh, MW_POSITION, 0);
        double *xyz = malloc(3 * positions.count * sizeof *xyz);
        if (xyz) {
            mw_view_read_doubles(positions, xyz);
            printf("%zu vertices, from %.2f, %.2f, %.2f\n", positions.count, xyz[0], xyz[1],
                   xyz[2]);
        }
        free(xyz);
    } else {
        fprintf(stderr, "%s\n", err.message);
    }
    mw_scene_free(bent);
    mw_pose_free(pose);
    mw_scene_free(scene);
    mw_context_free(ctx);
    return err.status != MW_OK;
}
