/* Baking a pose into a static scene with the same nodes. */
#include "scene/bake.h"

#include "base/text.h"
#include "scene/pose_iterator.h"
#include "scene/remove.h"

/* How one node's geometry is baked. */
typedef struct bake_params {
    mwi_deformation deformation;
    mwi_matrix to_node; /* brings skinned vertices back from the world into their node */
    bool reverse;
    bool keeps_skin;
} bake_params;

static double *add_stream(mwi_job *job, mw_mesh *baked, mw_attribute attribute, uint32_t set) {
    const mw_array *before = mwi_mesh_array(baked, attribute, set);
    if (before == NULL) {
        return NULL;
    }
    mw_array *array = mwi_array_create(job, MW_F64, before->view.components, baked->vertex_count);
    if (array == NULL) {
        return NULL;
    }
    array->columns = before->columns;
    return mwi_streams_put(job, &baked->streams, attribute, set, array) ? mwi_array_data(array)
                                                                        : NULL;
}

static bool bake_shape(mwi_job *job, mw_mesh *baked, const mw_mesh *mesh, const bake_params *how) {
    const mwi_deformation *deformation = &how->deformation;
    const bool skinned = mwi_deformation_skins(deformation, mesh);
    const bool turns_normals = skinned || mwi_deformation_morphs(deformation, mesh, MW_NORMAL, 0);
    const bool turns_tangents = skinned || mwi_deformation_morphs(deformation, mesh, MW_TANGENT, 0);
    if (!turns_normals && !turns_tangents &&
        !mwi_deformation_morphs(deformation, mesh, MW_POSITION, 0)) {
        return true;
    }
    const mwi_vertices out = {add_stream(job, baked, MW_POSITION, 0),
                              turns_normals ? add_stream(job, baked, MW_NORMAL, 0) : NULL,
                              turns_tangents ? add_stream(job, baked, MW_TANGENT, 0) : NULL};
    if (!mwi_ok(job) || out.positions == NULL) {
        return mwi_ok(job);
    }
    mwi_deform(mesh, deformation, out);
    if (skinned && !mwi_matrix_is_identity(&how->to_node)) {
        mwi_vertices_transform(job->ctx, out, mesh->vertex_count, &how->to_node);
    }
    return true;
}

static bool bake_vertices(mwi_job *job, mw_mesh *baked, const mw_mesh *mesh,
                          const bake_params *how) {
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        if (stream->attribute <= MW_TANGENT ||
            !mwi_deformation_morphs(&how->deformation, mesh, stream->attribute, stream->set)) {
            continue;
        }
        double *out = add_stream(job, baked, stream->attribute, stream->set);
        if (out == NULL) {
            return false;
        }
        mwi_morph_stream(mesh, &how->deformation, stream->attribute, stream->set, out);
    }
    mwi_mesh_remove_targets(baked);
    if (!how->keeps_skin) {
        mwi_mesh_remove(baked, MW_JOINTS, 0);
        mwi_mesh_remove(baked, MW_WEIGHTS, 0);
        mwi_mesh_remove_dual_shares(baked);
    }
    return bake_shape(job, baked, mesh, how);
}

static bool bake_part(mwi_job *job, mw_geometry *baked, const mw_geometry *source, size_t part,
                      const bake_params *how) {
    const mw_mesh *mesh = source->parts[part].mesh;
    if (mesh->targets.count == 0 && mwi_mesh_array(mesh, MW_JOINTS, 0) == NULL) {
        return true;
    }
    mw_mesh *copy = mwi_mesh_copy(job, mesh);
    if (copy == NULL) {
        return false;
    }
    mwi_mesh_replace(&baked->parts[part].mesh, copy);
    if (part > 0 && mwi_mesh_same_vertices(mesh, source->parts[part - 1].mesh)) {
        mwi_mesh_share_vertices(job, copy, baked->parts[part - 1].mesh);
    } else {
        bake_vertices(job, copy, mesh, how);
    }
    return mwi_ok(job) && (!how->reverse || mwi_mesh_reverse_winding(job, copy));
}

/* Replaces a geometry of the baked scene with a baked form of `source`. */
static bool bake_geometry(mwi_job *job, mw_scene *scene, mw_index slot, const mw_geometry *source,
                          const bake_params *how) {
    mw_geometry *baked = &scene->geometries.items[slot];
    mwi_geometry_clear(baked);
    *baked = (mw_geometry){.name = source->name,
                           .json = source->json,
                           .parts = source->parts,
                           .part_count = source->part_count};
    bool sound = mwi_geometry_detach(job, scene, baked);
    for (size_t part = 0; sound && part < source->part_count; part++) {
        sound = bake_part(job, baked, source, part, how);
    }
    return sound;
}

typedef struct baking {
    mwi_job *job;
    const mw_pose *pose;
    mw_scene *scene;
    mw_index *first_users; /* the node for which each geometry's own slot was baked */
    mw_index *tops;
} baking;

static bool same_shape(const mw_pose *pose, mw_index a, mw_index b) {
    const mw_scene *scene = pose->scene;
    const mw_node *nodes = scene->nodes.items;
    return !mwi_node_is_skinned(scene, &nodes[a]) && !mwi_node_is_skinned(scene, &nodes[b]) &&
           mwi_all_equal(pose->nodes[a].weights, pose->nodes[b].weights,
                         mwi_node_target_count(scene, &nodes[a]));
}

/* A skin ignores its node's transform. When that is singular and cannot be undone, the geometry
 * moves to a root of its own. Returns that root. */
static mw_index move_to_root(baking *work, mw_index node) {
    mw_scene *scene = work->scene;
    const mw_index root = mwi_node_add(work->job, scene);
    if (root == MW_NONE) {
        return MW_NONE;
    }
    mw_node *from = &scene->nodes.items[node];
    mw_node *to = &scene->nodes.items[root];
    to->name = from->name;
    to->hidden = work->pose->nodes[node].hidden_in_tree;
    mwi_node_move_geometry(from, to);
    for (mw_index stage = 0; stage < scene->stages.count; stage++) {
        for (size_t i = scene->stages.items[stage].root_count; i-- > 0;) {
            if (scene->stages.items[stage].roots[i] == work->tops[node]) {
                mwi_stage_add_root(work->job, scene, stage, root);
            }
        }
    }
    return mwi_ok(work->job) ? root : MW_NONE;
}

/* The first user of a geometry takes its slot, and one that looks different gets a new one. */
static mw_index choose_slot(baking *work, mw_index node, mw_index geometry) {
    if (work->first_users[geometry] == MW_NONE) {
        work->first_users[geometry] = node;
        return geometry;
    }
    if (same_shape(work->pose, work->first_users[geometry], node) ||
        MWI_PUSH(work->job, &work->scene->geometries) == NULL) {
        return MW_NONE;
    }
    return (mw_index)work->scene->geometries.count - 1;
}

static bool bake_node(baking *work, mw_index node) {
    const mw_scene *source = work->pose->scene;
    const mw_index geometry = source->nodes.items[node].geometry;
    const mw_index slot = geometry != MW_NONE ? choose_slot(work, node, geometry) : MW_NONE;
    bake_params how = {0};
    if (slot == MW_NONE || !mwi_pose_deformation(work->job, work->pose, node, &how.deformation)) {
        return mwi_ok(work->job);
    }
    work->scene->nodes.items[node].geometry = slot;
    const mwi_matrix *world = &work->pose->nodes[node].world;
    if (how.deformation.palette.count > 0 && !mwi_matrix_invert(world, &how.to_node)) {
        how.to_node = mwi_matrix_identity();
        how.reverse = mwi_pose_mirrors_skin(work->pose, node);
        move_to_root(work, node);
    }
    bake_geometry(work->job, work->scene, slot, &source->geometries.items[geometry], &how);
    mwi_palette_free(work->job->ctx, &how.deformation.palette);
    return mwi_ok(work->job);
}

static void freeze(mwi_job *job, mw_scene *scene, const mw_pose *pose) {
    for (mw_index i = 0; i < scene->nodes.count; i++) {
        mwi_pose_store_node(job, pose, i, scene);
        scene->nodes.items[i].weights = NULL;
        scene->nodes.items[i].skin = MW_NONE;
    }
    while (scene->skins.count > 0) {
        mwi_skin_clear(&scene->skins.items[--scene->skins.count]);
    }
    while (scene->clips.count > 0) {
        mwi_clip_clear(&scene->clips.items[--scene->clips.count]);
    }
}

static void bake(baking *work) {
    mwi_job *job = work->job;
    const mw_scene *source = work->pose->scene;
    memset(work->first_users, 0xff, source->geometries.count * sizeof(mw_index));
    freeze(job, work->scene, work->pose);
    for (mw_index node = 0; node < source->nodes.count; node++) {
        if (!mwi_progress(job, "posing", node, source->nodes.count) || !bake_node(work, node)) {
            return;
        }
    }
    for (mw_index i = 0; i < source->geometries.count && mwi_ok(job); i++) {
        const mw_geometry *unused = &source->geometries.items[i];
        const bake_params how = {.deformation = {.weights = unused->weights}};
        if (work->first_users[i] == MW_NONE) {
            bake_geometry(job, work->scene, i, unused, &how);
        }
    }
    if (mwi_scene_has_unknown_extension(source) && source->skins.count + source->clips.count > 0) {
        mwi_warn(job, "unknown-extension-stale",
                 "skins and clips are gone, and an unknown extension may still point at them");
    }
}

mw_scene *mw_pose_bake(const mw_pose *pose, mw_error *err) {
    const mw_scene *source = pose->scene;
    mwi_job job = mwi_scene_job(source);
    baking work = {.job = &job,
                   .pose = pose,
                   .scene = mwi_scene_copy(&job, source),
                   .first_users = mwi_alloc(&job, source->geometries.count, sizeof(mw_index)),
                   .tops = mwi_nodes_find_tops(&job, source)};
    if (work.scene != NULL && work.first_users != NULL && work.tops != NULL) {
        bake(&work);
    }
    mwi_free(job.ctx, work.first_users);
    mwi_free(job.ctx, work.tops);
    return mwi_scene_finish(&job, work.scene, err);
}

/* Baking the stored morph weights alone. */

static const double *stored_weights(const mw_scene *scene, mw_index index) {
    const mw_node *node = &scene->nodes.items[index];
    return node->weights != NULL ? node->weights : scene->geometries.items[node->geometry].weights;
}

static bool same_weights(const double *a, const double *b, size_t count) {
    bool same = true;
    for (size_t i = 0; same && i < count; i++) {
        same = (a != NULL ? a[i] : 0) == (b != NULL ? b[i] : 0);
    }
    return same;
}

static void bake_weights(mwi_job *job, mw_scene *scene, mw_index slot, const mw_geometry *source,
                         const double *weights) {
    const bake_params how = {.deformation = {.weights = weights}, .keeps_skin = true};
    bake_geometry(job, scene, slot, source, &how);
}

bool mwi_scene_bake_morphs(mwi_job *job, mw_scene *scene, const mw_scene *source) {
    mw_index *first_users = mwi_alloc(job, source->geometries.count, sizeof *first_users);
    if (first_users == NULL) {
        return false;
    }
    memset(first_users, 0xff, source->geometries.count * sizeof *first_users);
    for (mw_index i = 0; i < source->nodes.count && mwi_ok(job); i++) {
        const mw_index own = source->nodes.items[i].geometry;
        const mw_geometry *geometry = mw_scene_geometry(source, own);
        scene->nodes.items[i].weights = NULL;
        if (geometry == NULL || geometry->target_count == 0) {
            continue;
        }
        const double *weights = stored_weights(source, i);
        if (first_users[own] == MW_NONE) {
            first_users[own] = i;
        } else if (!same_weights(weights, stored_weights(source, first_users[own]),
                                 geometry->target_count) &&
                   MWI_PUSH(job, &scene->geometries) != NULL) {
            scene->nodes.items[i].geometry = (mw_index)scene->geometries.count - 1;
            bake_weights(job, scene, scene->nodes.items[i].geometry, geometry, weights);
        }
    }
    for (mw_index i = 0; i < source->geometries.count && mwi_ok(job); i++) {
        const mw_geometry *geometry = &source->geometries.items[i];
        if (geometry->target_count > 0) {
            bake_weights(job, scene, i, geometry,
                         first_users[i] != MW_NONE ? stored_weights(source, first_users[i])
                                                   : geometry->weights);
        }
    }
    mwi_free(job->ctx, first_users);
    return mwi_ok(job);
}
