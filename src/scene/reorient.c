/* Transforming a whole scene by adding a parent above each root. */
#include "scene/nodes.h"
#include "scene/remove.h"
#include "scene/transform.h"

/* An unknown extension may put a tree that no stage shows in the place of another node, as MSFT_lod
 * does, where it would be placed twice. Joints count wherever they are. The caller frees it. */
static bool *find_roots_to_wrap(mwi_job *job, const mw_scene *scene) {
    mw_index *tops = mwi_nodes_find_tops(job, scene);
    bool *wanted = tops != NULL ? mwi_alloc(job, scene->nodes.count, sizeof *wanted) : NULL;
    const bool all = !mwi_scene_is_pinned(scene) || scene->stages.count == 0;
    for (mw_index i = 0; wanted != NULL && i < scene->nodes.count; i++) {
        wanted[i] = all && tops[i] == i;
    }
    for (size_t i = 0; wanted != NULL && i < scene->stages.count; i++) {
        for (size_t k = 0; k < scene->stages.items[i].root_count; k++) {
            wanted[tops[scene->stages.items[i].roots[k]]] = true;
        }
    }
    for (size_t i = 0; wanted != NULL && i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            wanted[tops[scene->skins.items[i].joints[k]]] = true;
        }
    }
    mwi_free(job->ctx, tops);
    return wanted;
}

/* Each root gets a parent of its own, since stages may share some roots and not others. */
bool mwi_scene_wrap_roots(mwi_job *job, mw_scene *scene, const mw_node *place) {
    const size_t count = scene->nodes.count;
    bool *wanted = find_roots_to_wrap(job, scene);
    for (mw_index i = 0; wanted != NULL && i < count && mwi_ok(job); i++) {
        const mw_index parent = wanted[i] ? mwi_node_insert_parent(job, scene, i) : MW_NONE;
        if (parent != MW_NONE) {
            scene->nodes.items[parent].transform = place->transform;
            scene->nodes.items[parent].matrix = place->matrix;
        }
    }
    mwi_free(job->ctx, wanted);
    return mwi_ok(job);
}

bool mwi_scene_reorient(mwi_job *job, mw_scene *scene, bool z_up, double scale) {
    if (!z_up && scale == 1) {
        return mwi_ok(job);
    }
    const double part = z_up ? sqrt(0.5) : 0;
    const mw_node place = {.transform = {.rotation = {0.0 - part, 0, 0, z_up ? part : 1},
                                         .scale = {scale, scale, scale}}};
    return mwi_scene_wrap_roots(job, scene, &place) &&
           mwi_scene_scale_lengths(job, scene, scale, 1);
}
