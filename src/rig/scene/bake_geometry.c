/* Bakes a node's world transform, GPU instances and skin into its vertices and morph targets. */
#include "base/sizes.h"
#include "base/text.h"
#include "base/threads.h"
#include "mesh/toolkit/parts.h"
#include "rig/scene/rigging.h"
#include "scene/pose_iterator.h"

typedef struct skin_bake_task {
    const mw_mesh *mesh;
    const mw_mesh *moved; /* a copy, whose positions, normals and tangents are its own doubles */
    const mwi_deformation *deformation;
    mwi_vec3 origin;
} skin_bake_task;

/* Transforms a normal, a tangent or a morph delta of one, scaled so that the base direction stays
 * unit. */
static mwi_vec3 transform_direction(const mw_array *directions, size_t vertex,
                                    const mwi_matrix *matrix, mwi_vec3 value) {
    double direction[4] = {0};
    if (directions != NULL) {
        mwi_view_read(directions->ctx, &directions->view, vertex, 1, direction);
    }
    const double length = mwi_length(mwi_matrix_vector(matrix, mwi_vec3_load(direction)));
    return isnormal(length) ? mwi_scale(mwi_matrix_vector(matrix, value), 1 / length) : value;
}

static void skin_vertex(const skin_bake_task *work, const mwi_streams *streams, size_t vertex,
                        const mwi_matrix *matrix) {
    for (size_t i = 0; i < streams->count; i++) {
        const mw_attribute attribute = streams->items[i].attribute;
        if (attribute > MW_TANGENT) {
            continue;
        }
        mw_array *array = streams->items[i].array;
        double *values = (double *)mwi_array_data(array) + array->view.components * vertex;
        const mwi_vec3 value = mwi_vec3_load(values);
        if (attribute != MW_POSITION) {
            const mwi_matrix own =
                attribute == MW_NORMAL ? mwi_matrix_for_normals(matrix) : *matrix;
            mwi_vec3_store(values, transform_direction(mwi_mesh_array(work->mesh, attribute, 0),
                                                       vertex, &own, value));
        } else if (streams == &work->moved->streams) {
            mwi_vec3_store(values, mwi_sub(mwi_matrix_point(matrix, value), work->origin));
        } else {
            mwi_vec3_store(values, mwi_matrix_vector(matrix, value));
        }
        if (array->view.components == 4 && mwi_matrix_determinant(matrix) < 0) {
            values[3] = -values[3];
        }
    }
}

/* Each vertex has a matrix of its own, which its morph targets must take too. */
static void skin_block(void *data, size_t begin, size_t end) {
    const skin_bake_task *work = data;
    mwi_matrix matrices[MWI_BLOCK];
    mwi_skin_matrices(work->mesh, work->deformation, begin, end - begin, matrices);
    for (size_t vertex = begin; vertex < end; vertex++) {
        skin_vertex(work, &work->moved->streams, vertex, &matrices[vertex - begin]);
        for (size_t i = 0; i < work->moved->targets.count; i++) {
            skin_vertex(work, &work->moved->targets.items[i], vertex, &matrices[vertex - begin]);
        }
    }
}

static void widen_streams(mwi_job *job, const mwi_streams *streams) {
    for (size_t i = 0; i < streams->count; i++) {
        mwi_stream *stream = &streams->items[i];
        mw_array *wide =
            stream->attribute <= MW_TANGENT ? mwi_array_convert(job, stream->array, MW_F64) : NULL;
        if (wide != NULL) {
            mwi_array_replace(&stream->array, wide);
        }
    }
}

static bool bake_skinned_parts(mwi_job *job, const mwi_deformation *deformation, mwi_vec3 origin,
                               mw_mesh **run, size_t count) {
    mw_mesh *moved = mwi_mesh_copy(job, run[0]);
    if (moved == NULL) {
        return false;
    }
    widen_streams(job, &moved->streams);
    for (size_t i = 0; i < moved->targets.count; i++) {
        widen_streams(job, &moved->targets.items[i]);
    }
    if (mwi_ok(job)) {
        skin_bake_task work = {run[0], moved, deformation, origin};
        mwi_parallel_for(job->ctx, moved->vertex_count, MWI_BLOCK, skin_block, &work);
        mwi_run_set_vertices(job, run, count, moved);
    }
    mw_mesh_release(moved);
    return mwi_ok(job);
}

typedef struct geometry_baker {
    mwi_job *job;
    const mw_pose *pose;
    mw_index node;
    mwi_vec3 origin;
    mwi_matrix to_origin;
    size_t part_count;
    size_t copies;

    /* The parts, grouped by copy; each holds a reference, or is NULL. */
    mw_mesh **meshes;
} geometry_baker;

/* A skeleton that was saved from this skin is in the bind pose, and will not fit such a mesh. */
static void warn_if_posed(const geometry_baker *work, const mw_skin *skin) {
    const mwi_matrix first = mwi_pose_joint_matrix(work->pose, skin, 0);
    const double tolerance = 0.01 * mwi_matrix_stretch(&first);
    bool posed = false;
    for (size_t i = 1; i < skin->joint_count; i++) {
        const mwi_matrix joint = mwi_pose_joint_matrix(work->pose, skin, i);
        for (size_t axis = 0; axis < 3; axis++) {
            posed |= mwi_length(mwi_sub(mwi_matrix_column(&joint, axis),
                                        mwi_matrix_column(&first, axis))) > tolerance;
        }
    }
    if (posed) {
        mwi_warn(work->job, "pose-baked",
                 "node %u \"%s\" is not stored in its old skin's bind pose, and was bound as it "
                 "stands",
                 work->node, mwi_name_or_empty(work->pose->scene->nodes.items[work->node].name));
    }
}

/* Skinned parts go into world space, relative to the origin, and have their winding reversed if
 * their node mirrors them. The others are transformed by their node into the same space. */
static void apply_skin(const geometry_baker *work) {
    mwi_job *job = work->job;
    const mwi_matrix *world = &work->pose->nodes[work->node].world;
    const mwi_matrix rigid = mwi_matrix_multiply(&work->to_origin, world);
    mwi_deformation deformation;
    mwi_pose_deformation(job, work->pose, work->node, &deformation);
    for (size_t first = 0, end = 0; first < work->part_count && mwi_ok(job); first = end) {
        mw_mesh **run = work->meshes + first;
        end = mwi_run_end(work->meshes, work->part_count, first);
        if (mwi_mesh_array(*run, MW_JOINTS, 0) == NULL) {
            mwi_transform_meshes(job, run, end - first, &rigid);
        } else if (bake_skinned_parts(job, &deformation, work->origin, run, end - first)) {
            for (size_t i = 0; mwi_pose_mirrors_skin(work->pose, work->node) && i < end - first;
                 i++) {
                mwi_mesh_reverse_winding(job, run[i]);
            }
        }
    }
    mwi_palette_free(job->ctx, &deformation.palette);
}

static void strip_joints(const geometry_baker *work) {
    for (size_t i = 0; i < work->part_count && mwi_ok(work->job); i++) {
        mw_mesh *bare = mwi_mesh_copy(work->job, work->meshes[i]);
        if (bare != NULL) {
            mwi_mesh_remove(bare, MW_JOINTS, 0);
            mwi_mesh_remove(bare, MW_WEIGHTS, 0);
            mwi_mesh_remove_dual_shares(bare);
            mwi_mesh_replace(&work->meshes[i], bare);
        }
    }
}

/* The first copy is the source of the others, so it is transformed last. `from` is the origin that
 * has already been subtracted from the meshes. */
static void place_copies(const geometry_baker *work, mwi_vec3 from) {
    const mwi_matrix back = mwi_matrix_translation(from);
    for (size_t copy = work->copies; copy-- > 0 && mwi_ok(work->job);) {
        mw_mesh **meshes = work->meshes + copy * work->part_count;
        for (size_t i = 0; copy > 0 && i < work->part_count; i++) {
            meshes[i] = mw_mesh_retain(work->meshes[i]);
        }
        mwi_matrix matrix = mwi_pose_placement(work->pose, work->node, copy);
        matrix = mwi_matrix_multiply(&matrix, &back);
        matrix = mwi_matrix_multiply(&work->to_origin, &matrix);
        mwi_transform_meshes(work->job, meshes, work->part_count, &matrix);
    }
}

/* Makes one mesh of each part's copies, so that instances do not become as many draw calls. */
static void merge_copies(geometry_baker *work) {
    mw_mesh **copies = mwi_alloc(work->job, work->copies, sizeof(mw_mesh *));
    for (size_t part = 0; copies != NULL && part < work->part_count && mwi_ok(work->job); part++) {
        for (size_t i = 0; i < work->copies; i++) {
            copies[i] = work->meshes[i * work->part_count + part];
        }
        mw_mesh *merged = mwi_part_has_vertices(copies[0], NULL)
                              ? mwi_merge_meshes(work->job, copies, work->copies)
                              : mw_mesh_retain(copies[0]);
        for (size_t i = 0; i < work->copies; i++) {
            mwi_mesh_replace(&work->meshes[i * work->part_count + part], i == 0 ? merged : NULL);
        }
    }
    mwi_free(work->job->ctx, copies);
}

static bool check_size(mwi_job *job, const mw_geometry *source, size_t copies) {
    uint64_t elements = 0;
    for (size_t i = 0; i < source->part_count; i++) {
        const mw_mesh *mesh = source->parts[i].mesh;
        elements += mwi_max(mwi_max(mesh->vertex_count, mwi_mesh_corner_count(mesh)), 1);
    }
    return elements <= job->ctx->opts.max_elements / copies ||
           mwi_fail(job, MW_ERROR_LIMIT,
                    "%zu instances of a mesh pass the limit once skinned" MWI_32_BIT_NOTE, copies);
}

static void make_meshes(geometry_baker *work, const mw_node *node, const mw_geometry *source) {
    const mw_scene *scene = work->pose->scene;
    const bool skinned = mwi_node_is_skinned(scene, node);
    for (size_t i = 0; i < source->part_count; i++) {
        work->meshes[i] = mw_mesh_retain(source->parts[i].mesh);
    }
    if (skinned) {
        warn_if_posed(work, &scene->skins.items[node->skin]);
        apply_skin(work);
    }
    strip_joints(work);
    place_copies(work, skinned ? work->origin : (mwi_vec3){0, 0, 0});
    if (work->copies > 1 && source->target_count == 0 && mwi_ok(work->job)) {
        merge_copies(work);
    }
}

bool mwi_bake_geometry(mwi_job *job, const mw_pose *pose, mw_index node, mwi_vec3 origin,
                       mw_scene *scene, mw_geometry *geometry) {
    const mw_node *record = &pose->scene->nodes.items[node];
    const mw_geometry *source = &pose->scene->geometries.items[record->geometry];
    geometry_baker work = {.job = job,
                           .pose = pose,
                           .node = node,
                           .origin = origin,
                           .to_origin = mwi_matrix_translation(mwi_scale(origin, -1)),
                           .part_count = source->part_count,
                           .copies = mwi_max(record->instance_count, 1)};
    const size_t count = work.copies * work.part_count;
    if (!check_size(job, source, work.copies) ||
        (work.meshes = mwi_alloc_zeroed(job, count, sizeof(mw_mesh *))) == NULL) {
        return false;
    }
    make_meshes(&work, record, source);
    *geometry = *source;
    geometry->parts = NULL;
    geometry->part_count = 0;
    for (size_t i = 0; i < count; i++) {
        mw_part *part = work.meshes[i] != NULL && mwi_ok(job)
                            ? MWI_APPEND(job, scene->arena, geometry->parts, geometry->part_count)
                            : NULL;
        if (part != NULL) {
            *part = source->parts[i % source->part_count];
            part->mesh = mw_mesh_retain(work.meshes[i]);
        }
        mw_mesh_release(work.meshes[i]);
    }
    mwi_free(job->ctx, work.meshes);
    return mwi_ok(job);
}
