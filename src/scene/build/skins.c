/* Skins, and the nodes that they move. */
#include "mesh/influences.h"
#include "scene/build/build.h"

void mw_skin_opts_init(mw_skin_opts *opts, size_t size) {
    const mw_skin_opts defaults = {.skinning = MW_SKINNING_LINEAR};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_skin(mwi_job *job, const mw_scene *scene, const mw_index *joints, size_t count,
                       const mw_skin_opts *opts) {
    mwi_check_range(job, "the number of joints", (double)count, 1, UINT16_MAX);
    mwi_check_choice(job, "a skin's kind of skinning", opts->skinning, MW_SKINNING_DUAL_QUATERNION);
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        mwi_scene_check_index(job, scene, MW_NODES, joints[i]);
        if (opts->inverse_binds != NULL) {
            mwi_check_affine(job, "an inverse bind matrix", opts->inverse_binds + 16 * i);
        }
    }
    return mwi_ok(job);
}

static void bind_in_place(mwi_job *job, const mw_scene *scene, const mw_index *joints, size_t count,
                          mwi_matrix *inverse_binds) {
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        const mwi_matrix world = mwi_node_world(scene, joints[i]);
        if (!mwi_matrix_invert(&world, &inverse_binds[i])) {
            mwi_set_error(job, MW_ERROR_ARGUMENT,
                          "node %u cannot be bound where it stands: its matrix is singular",
                          joints[i]);
        }
    }
}

static mw_array *make_inverse_binds(mwi_job *job, const mw_scene *scene, const mw_index *joints,
                                    size_t count, const double *given) {
    mw_array *matrices = mwi_array_create(job, MW_F64, 16, count);
    if (matrices == NULL) {
        return NULL;
    }
    matrices->columns = 4;
    mwi_matrix *values = mwi_array_data(matrices);
    if (given == NULL) {
        bind_in_place(job, scene, joints, count, values);
    }
    for (size_t i = 0; given != NULL && i < count; i++) {
        values[i] = mwi_matrix_load(given + 16 * i);
    }
    return matrices;
}

mw_index mw_scene_add_skin(mw_scene *scene, const mw_index *joints, size_t count,
                           const mw_skin_opts *opts, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_skin_opts own;
    mw_skin_opts_init(&own, sizeof own);
    if (!mwi_opts_read(&job, &own, opts) || !check_skin(&job, scene, joints, count, &own)) {
        return mwi_build_end(&job, MW_NONE, err);
    }
    mw_skin skin = {.name = mwi_build_name(&job, scene, own.name),
                    .joints = mwi_arena_array(&job, scene->arena, joints, count, sizeof *joints),
                    .joint_count = count,
                    .inverse_binds =
                        make_inverse_binds(&job, scene, joints, count, own.inverse_binds),
                    .skeleton = MW_NONE,
                    .skinning = own.skinning};
    const mw_index added = MWI_BUILD_ADD(&job, &scene->skins, skin);
    if (added == MW_NONE) {
        mwi_skin_clear(&skin);
    }
    return mwi_build_end(&job, added, err);
}

bool mwi_build_check_joints(mwi_job *job, const mw_scene *scene, const mw_mesh *mesh,
                            mw_index skin) {
    const mw_skin *record = mw_scene_skin(scene, skin);
    mwi_bad_joint stray;
    return record == NULL || !mwi_influences_find_bad_joint(mesh, record->joint_count, &stray) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "vertex %zu uses joint %u, but skin %u has %zu",
                    stray.vertex, stray.joint, skin, record->joint_count);
}

bool mwi_build_check_skinned(mwi_job *job, const mw_scene *scene, mw_index geometry,
                             mw_index skin) {
    const mw_geometry *record = mw_scene_geometry(scene, geometry);
    for (size_t i = 0; record != NULL && i < record->part_count && mwi_ok(job); i++) {
        mwi_build_check_joints(job, scene, record->parts[i].mesh, skin);
    }
    return mwi_ok(job);
}

mw_status mw_scene_set_skin(mw_scene *scene, mw_index node, mw_index skin, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_node *record = mwi_build_node(&job, scene, node);
    if (record != NULL && record->instance_count > 0 && skin != MW_NONE) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "node %u has instances, so it cannot have a skin",
                      node);
    } else if (record != NULL && mwi_build_check_link(&job, scene, MW_SKINS, skin) &&
               mwi_build_check_skinned(&job, scene, record->geometry, skin)) {
        record->skin = skin;
    }
    return mwi_job_end(&job, err);
}
