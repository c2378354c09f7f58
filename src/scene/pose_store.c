/* Making a pose the stored one. */
#include "base/text.h"
#include "scene/pose.h"

#define NO_SHEAR 1e-12
#define NEGLIGIBLE_SHEAR 1e-4 /* uniform scales differ by this much after rounding to float */

/* Translation, rotation and scale are kept where they suffice, since clips cannot drive a matrix.
 * */
void mwi_pose_store_node(mwi_job *job, const mw_pose *pose, mw_index index, mw_scene *scene) {
    mw_node *node = &scene->nodes.items[index];
    node->transform = pose->nodes[index].transform;
    node->matrix = pose->nodes[index].matrix;
    node->hidden = pose->nodes[index].hidden;
    if (!mwi_pose_has_bone(pose, index)) {
        return;
    }
    const mwi_matrix local = mwi_pose_local_matrix(pose, index);
    node->transform = mwi_matrix_decompose(&local);
    node->matrix = NULL;
    if (mwi_matrix_shear(&local, &node->transform) > NO_SHEAR) {
        mwi_node_set_matrix(job, scene, index, &local);
    }
}

static void store_weights(mwi_job *job, const double *weights, mw_scene *scene, mw_node *node) {
    const mw_geometry *geometry = &scene->geometries.items[node->geometry];
    const double *stored = node->weights != NULL ? node->weights : geometry->weights;
    bool differs = false;
    for (size_t i = 0; i < geometry->target_count; i++) {
        differs |= weights[i] != (stored != NULL ? stored[i] : 0);
    }
    if (differs) {
        node->weights =
            mwi_arena_copy(job, scene->arena, weights, geometry->target_count, sizeof *weights);
    }
}

/* A bone that rotates under a non-uniform scale has shear, which an animated node cannot hold. */
static void decompose_animated_bones(mwi_job *job, const mw_pose *pose, const mw_clip *clip,
                                     mw_scene *scene) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mw_channel *channel = &clip->channels[i];
        if (channel->node == MW_NONE || channel->property > MW_SCALE ||
            !mwi_pose_has_bone(pose, channel->node) ||
            scene->nodes.items[channel->node].matrix == NULL) {
            continue;
        }
        mw_node *node = &scene->nodes.items[channel->node];
        const mwi_matrix local = mwi_pose_local_matrix(pose, channel->node);
        node->transform = mwi_matrix_decompose(&local);
        node->matrix = NULL;
        if (mwi_matrix_shear(&local, &node->transform) > NEGLIGIBLE_SHEAR) {
            mwi_warn(job, "value-mended", "bone \"%s\" lost its shear, since a clip drives it",
                     mwi_name_or_empty(node->name));
        }
    }
}

mw_scene *mw_pose_store(const mw_pose *pose, mw_error *err) {
    mwi_job job = mwi_scene_job(pose->scene);
    mw_scene *scene = mwi_scene_copy(&job, pose->scene);
    for (mw_index i = 0; scene != NULL && i < scene->nodes.count; i++) {
        mwi_pose_store_node(&job, pose, i, scene);
        if (pose->nodes[i].weights != NULL) {
            store_weights(&job, pose->nodes[i].weights, scene, &scene->nodes.items[i]);
        }
    }
    for (mw_index i = 0; scene != NULL && i < scene->clips.count; i++) {
        decompose_animated_bones(&job, pose, &scene->clips.items[i], scene);
    }
    if (mwi_job_end(&job, err) != MW_OK) {
        mw_scene_free(scene);
        return NULL;
    }
    return scene;
}
