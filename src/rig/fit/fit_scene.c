/* mw_skeleton_fit_humanoid: gathers what a scene shows, and makes a skeleton of the fit. */
#include "rig/fit/fit.h"
#include "rig/scene/character.h"
#include "scene/pose_iterator.h"

#include <meshwright/fit.h>

typedef struct triangle_soup {
    MWI_LIST(double) positions;
    MWI_LIST(uint32_t) corners;
} triangle_soup;

static void add_mesh(mwi_job *job, mwi_pose_iterator *it, const mw_pose *pose, const mw_mesh *mesh,
                     triangle_soup *soup) {
    const size_t first = soup->positions.count / 3;
    const size_t triangles = mw_mesh_triangle_count(mesh);
    if (triangles == 0 || mwi_mesh_array(mesh, MW_POSITION, 0) == NULL) {
        return;
    }
    const uint64_t vertices = (uint64_t)first + mesh->vertex_count;
    if (vertices > job->ctx->opts.max_elements || vertices > UINT32_MAX ||
        soup->corners.count / 3 + triangles > job->ctx->opts.max_elements) {
        mwi_set_error(job, MW_ERROR_LIMIT, "its meshes together pass the limit on elements");
        return;
    }
    const mwi_deformation *deformation = mwi_pose_current_deformation(it);
    double *points =
        deformation != NULL ? mwi_pose_points(job, pose, it->node, mesh, deformation) : NULL;
    double *placed = MWI_EXTEND(job, &soup->positions, 3 * mesh->vertex_count);
    uint32_t *corners = MWI_EXTEND(job, &soup->corners, 3 * triangles);
    if (points != NULL && placed != NULL && corners != NULL) {
        for (size_t i = 0; i < mesh->vertex_count; i++) {
            mwi_vec3_store(placed + 3 * i, mwi_matrix_point(&it->matrix, mwi_vec3_at(points, i)));
        }
        mwi_mesh_read_triangles(mesh, 0, triangles, corners);
        for (size_t i = 0; i < 3 * triangles; i++) {
            corners[i] += (uint32_t)first;
        }
    }
    mwi_free(job->ctx, points);
}

static bool fit_pose(mwi_job *job, const mw_pose *pose, mwi_fitted_person *person) {
    triangle_soup soup = {0};
    mwi_indices nodes = {0};
    mwi_stage_list_nodes(job, pose->scene, mw_scene_default_stage(pose->scene), &nodes);
    for (mwi_pose_iterator it = mwi_pose_iterate(job, pose, nodes.items, nodes.count);
         mwi_pose_next_visible(&it);) {
        for (size_t i = 0; i < it.geometry->part_count && mwi_ok(job); i++) {
            add_mesh(job, &it, pose, it.geometry->parts[i].mesh, &soup);
        }
    }
    const mwi_surface surface = {.vertex_count = soup.positions.count / 3,
                                 .triangle_count = soup.corners.count / 3,
                                 .positions = soup.positions.items,
                                 .corners = soup.corners.items};
    const bool fitted = mwi_ok(job) && mwi_fit_person(job, &surface, person);
    mwi_free(job->ctx, nodes.items);
    mwi_free(job->ctx, soup.positions.items);
    mwi_free(job->ctx, soup.corners.items);
    return fitted && (person->found ||
                      mwi_fail(job, MW_ERROR_ARGUMENT,
                               "a humanoid skeleton needs an upright person who faces +Z, but %s",
                               person->problem));
}

/* Each bone's Z points forward, or up in the feet, so that the two sides roll alike. */
static mw_skeleton *make_skeleton(mwi_job *job, const mwi_fitted_person *person) {
    mw_bone bones[MWI_HUMAN_BONES];
    mw_index places[MWI_HUMAN_BONES + 1] = {[MWI_HUMAN_BONES] = MW_NONE};
    mw_index count = 0;
    for (mwi_human_bone i = MWI_HIPS; i < MWI_HUMAN_BONES; i++) {
        if (!person->present[i]) {
            continue;
        }
        places[i] = count;
        mw_bone *bone = &bones[count++];
        *bone =
            (mw_bone){.name = mwi_human_bone_name(i), .parent = places[mwi_human_bone_parent(i)]};
        mwi_vec3_store(bone->head, person->heads[i]);
        mwi_vec3_store(bone->tail, person->tails[i]);
        const bool points_forward = mwi_unit(mwi_sub(person->tails[i], person->heads[i])).z > 0.6;
        bone->roll_degrees =
            mwi_bone_roll_towards(bone, points_forward ? (mwi_vec3){0, 1, 0} : (mwi_vec3){0, 0, 1});
    }
    mw_skeleton *skeleton = mwi_skeleton_create(job, bones, count);
    if (skeleton != NULL) {
        skeleton->in_bind_pose = true;
    }
    return skeleton;
}

/* In a person who is rigged already, each bone takes over the clips of the joint that it replaces.
 */
static void name_old_joints(mwi_job *job, const mw_pose *pose, mw_skeleton *skeleton) {
    mwi_humanoid old;
    if (pose->scene->skins.count == 0 || !mwi_humanoid_find(job, pose, &old) || !old.found) {
        return;
    }
    const char **names = mwi_arena_alloc(job, skeleton->arena, skeleton->count, sizeof *names);
    for (mwi_human_bone i = MWI_HIPS; names != NULL && i < MWI_HUMAN_BONES; i++) {
        const mw_index bone = mw_skeleton_find(skeleton, mwi_human_bone_name(i));
        if (bone != MW_NONE && old.nodes[i] != MW_NONE) {
            const char *name = pose->scene->nodes.items[old.nodes[i]].name;
            names[bone] = mwi_arena_string(job, skeleton->arena, name);
        }
    }
    skeleton->former_names = names;
}

mw_skeleton *mw_skeleton_fit_humanoid(const mw_scene *scene, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mwi_skin_graph graph;
    mwi_fitted_person person;
    mw_skeleton *skeleton = NULL;
    if (mwi_skin_graph_create(&job, scene, &graph) && mwi_skin_graph_to_bind_pose(&job, &graph) &&
        fit_pose(&job, graph.pose, &person)) {
        skeleton = make_skeleton(&job, &person);
    }
    if (skeleton != NULL) {
        name_old_joints(&job, graph.pose, skeleton);
    }
    mwi_skin_graph_free(job.ctx, &graph);
    return mwi_skeleton_finish(&job, skeleton, err);
}
