/* A skin is a list of clusters. Each has a bone, the matrix from the mesh to that bone when it was
 * bound, and weights for some points. */
#include "base/threads.h"
#include "formats/fbx/importer.h"
#include "mesh/influences.h"

bool mwi_fbx_read_cluster_matrix(mwi_fbx_importer *im, const mwi_fbx_object *cluster,
                                 const char *name, mwi_matrix *matrix) {
    mwi_fbx_array array = {.record = mwi_fbx_child(cluster->record, name)};
    bool found = mwi_fbx_read_arrays(im->job, &im->tree, &array, 1) && array.count > 0;
    if (found && (array.count < 16 || !mwi_all_finite(array.numbers, 16))) {
        found = mwi_fbx_fail(im->job, &im->tree, array.record->name,
                             "a bind matrix must be 16 finite numbers");
    }
    if (found) {
        const mwi_matrix own = mwi_matrix_load(array.numbers);
        *matrix = mwi_fbx_convert_matrix(&im->frame, &own);
    }
    mwi_fbx_free_arrays(im->job->ctx, &array, 1);
    return found;
}

static mw_index find_bone(mwi_fbx_importer *im, const mwi_fbx_object *cluster) {
    const mwi_fbx_object *bone = mwi_fbx_source(cluster, MWI_FBX_MODEL);
    if (bone != NULL || mwi_fbx_source(cluster, MWI_FBX_ROOT) == NULL) {
        return bone != NULL ? bone->made : MW_NONE;
    }
    if (im->world_joint == MW_NONE) {
        im->world_joint = mwi_node_add(im->job, im->scene);
        if (im->world_joint != MW_NONE) {
            im->scene->nodes.items[im->world_joint].name = "RootNode";
            mwi_scene_add_root(im->job, im->scene, im->world_joint);
        }
    }
    return im->world_joint;
}

bool mwi_fbx_find_joints(mwi_fbx_importer *im, mwi_fbx_mesh *mesh) {
    const mwi_fbx_link *skin = mwi_fbx_seek(mesh->object->sources, MWI_FBX_SKIN);
    if (skin == NULL) {
        return true;
    }
    if (mwi_fbx_seek(skin->next_to_target, MWI_FBX_SKIN) != NULL) {
        mwi_fbx_warn(im->job, &im->tree, skin->source->record, "feature-dropped",
                     "a mesh has several skins, and only the first was kept");
    }
    MWI_FBX_EACH_SOURCE (link, skin->source, MWI_FBX_CLUSTER) {
        const mw_index bone = find_bone(im, link->source);
        mwi_fbx_joint *joint = bone != MW_NONE ? MWI_PUSH(im->job, &mesh->joints) : NULL;
        if (joint == NULL) {
            mwi_fbx_warn(im->job, &im->tree, link->source->record, "data-dropped",
                         "a cluster has no bone, and its weights were dropped");
            continue;
        }
        *joint = (mwi_fbx_joint){.cluster = link->source, .node = bone};
        joint->has_matrix =
            mwi_fbx_read_cluster_matrix(im, link->source, "Transform", &joint->mesh_to_bone);
    }
    if (mesh->joints.count >= UINT16_MAX) {
        mwi_fbx_set_error(im->job, &im->tree, skin->source->record->name, MW_ERROR_LIMIT,
                          "a skin has %zu joints, and the limit is 65534", mesh->joints.count);
    }
    return mwi_ok(im->job);
}

/* The influences of all points, each point's together and in the order of their joints. */
typedef struct influence_table {
    uint32_t *ends; /* of each point's run; while filling, where its next goes */
    mwi_influence *influences;
    size_t width;
} influence_table;

/* Each cluster has its points at 2 × joint, and their weights after them. */
static bool count_influences(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_mesh *mesh,
                             const mwi_fbx_array *arrays, influence_table *table) {
    for (const mwi_fbx_array *points = arrays; points < arrays + 2 * mesh->joints.count;
         points += 2) {
        if (points[0].count != points[1].count) {
            return mwi_fbx_fail(
                job, tree, mesh->joints.items[(points - arrays) / 2].cluster->record->name,
                "a cluster has %zu points and %zu weights", points[0].count, points[1].count);
        }
        for (size_t i = 0; i < points->count; i++) {
            if (points->integers[i] >= mesh->point_count ||
                !(points[1].numbers[i] >= 0 && points[1].numbers[i] < 1e30)) {
                mwi_fbx_warn(
                    job, tree, points->record, "data-dropped",
                    "a weight is negative or not finite, or is for a point that the mesh lacks");
                points[1].numbers[i] = 0;
            } else if (points[1].numbers[i] > 0) {
                table->ends[points->integers[i]]++;
            }
        }
    }
    size_t start = 0;
    for (size_t point = 0; point < mesh->point_count; point++) {
        const uint32_t count = table->ends[point];
        table->ends[point] = (uint32_t)start;
        table->width = mwi_max(table->width, count);
        start += count;
    }
    table->influences =
        mwi_fbx_budget(job, tree, mesh->object->record, start, sizeof(mwi_influence))
            ? mwi_alloc(job, start, sizeof(mwi_influence))
            : NULL;
    return table->influences != NULL;
}

typedef struct table_filling {
    const mwi_fbx_mesh *mesh;
    const mwi_fbx_array *arrays;
    const influence_table *table;
} table_filling;

static void fill_points(void *data, size_t begin, size_t end) {
    const table_filling *work = data;
    const influence_table table = *work->table;
    for (uint32_t joint = 0; joint < work->mesh->joints.count; joint++) {
        const mwi_fbx_array points = work->arrays[2 * (size_t)joint];
        const double *weights = work->arrays[2 * (size_t)joint + 1].numbers;
        for (size_t i = 0; i < points.count; i++) {
            const uint32_t point = points.integers[i];
            if (point >= begin && point < end && weights[i] > 0) {
                table.influences[table.ends[point]++] = (mwi_influence){joint, weights[i]};
            }
        }
    }
}

/* Each range of points reads all the clusters, so there is at most one range for each thread. */
static void fill_table(const mw_context *ctx, const mwi_fbx_mesh *mesh, const mwi_fbx_array *arrays,
                       const influence_table *table) {
    const size_t fewest_points = 1 << 14;
    const size_t grain = mwi_max(mesh->point_count / ctx->opts.threads + 1, fewest_points);
    table_filling work = {mesh, arrays, table};
    mwi_parallel_for(ctx, mesh->point_count, grain, fill_points, &work);
}

typedef struct weight_context {
    const influence_table *table;
    const mwi_submesh *piece;
} weight_context;

static size_t read_vertex(const void *data, size_t vertex, mwi_influence *out) {
    const weight_context *work = data;
    const uint32_t point = work->piece->points[vertex];
    size_t count = 0;
    for (size_t i = point > 0 ? work->table->ends[point - 1] : 0; i < work->table->ends[point];
         i++) {
        const mwi_influence *next = &work->table->influences[i];
        if (count > 0 && out[count - 1].joint == next->joint) {
            out[count - 1].weight += next->weight;
        } else {
            out[count++] = *next;
        }
    }
    return count;
}

static bool add_piece_weights(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_mesh *mesh,
                              const influence_table *table) {
    const size_t most = 1024;
    const uint32_t fallback_joint = (uint32_t)mesh->joints.count;
    const mwi_influence_rules rules = {most, fallback_joint, fallback_joint};
    const size_t slots = mwi_max(table->width, 1);
    mwi_influence_changes changes = {0};
    for (size_t i = 0; i < mesh->pieces.count; i++) {
        const weight_context work = {table, &mesh->pieces.items[i]};
        const mwi_influence_source source = {read_vertex, &work, slots};
        if (!mwi_fbx_budget(job, tree, mesh->object->record, work.piece->mesh->vertex_count,
                            10 * slots) ||
            !mwi_influences_write(job, work.piece->mesh, &source, &rules, &changes)) {
            return false;
        }
    }
    if (changes.shortened > 0) {
        mwi_warn(job, "influences-dropped", "%zu vertices lost their weakest joints, to keep %zu",
                 changes.shortened, most);
    }
    mesh->has_unweighted_points = changes.weightless > 0;
    return true;
}

static void add_blend_attribute(mwi_job *job, const mwi_submesh *piece,
                                const double *blend_weights) {
    mw_mesh *mesh = piece->mesh;
    const uint32_t set = mwi_mesh_custom_set(job, mesh, MW_DUAL_QUATERNION_SHARE);
    mw_array *array = set != MW_NONE ? mwi_array_create(job, MW_F64, 1, mesh->vertex_count) : NULL;
    for (size_t i = 0; array != NULL && i < mesh->vertex_count; i++) {
        ((double *)mwi_array_data(array))[i] = blend_weights[piece->points[i]];
    }
    mwi_streams_put(job, &mesh->streams, MW_CUSTOM, set, array);
}

/* Reads each point's blend between linear and dual-quaternion skinning. Unlisted points are linear.
 * */
static void read_blend_weights(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_mesh *mesh,
                               const mwi_fbx_array *points, const mwi_fbx_array *values) {
    double *shares = mwi_alloc_zeroed(job, mesh->point_count, sizeof *shares);
    for (size_t i = 0; shares != NULL && i < values->count; i++) {
        if (i >= points->count || points->integers[i] >= mesh->point_count ||
            !isfinite(values->numbers[i])) {
            mwi_fbx_warn(job, tree, values->record, "data-dropped",
                         "a blend weight is not finite, or is for a point that the mesh lacks");
        } else if (values->numbers[i] > 0) {
            shares[points->integers[i]] = fmin(values->numbers[i], 1);
            mesh->skinning = MW_SKINNING_DUAL_QUATERNION;
        }
    }
    for (size_t i = 0; mesh->skinning != MW_SKINNING_LINEAR && i < mesh->pieces.count; i++) {
        if (shares != NULL && mwi_ok(job)) {
            add_blend_attribute(job, &mesh->pieces.items[i], shares);
        }
    }
    mwi_free(job->ctx, shares);
}

/* A skin of type "Blend" mixes linear and dual-quaternion skinning per point. */
static bool read_skinning(mwi_job *job, const mwi_fbx_tree *tree, mwi_fbx_mesh *mesh) {
    const mwi_fbx_record *skin = mwi_fbx_source(mesh->object, MWI_FBX_SKIN)->record;
    const mwi_fbx_text type = mwi_fbx_field(tree, skin, "SkinningType").text;
    if (mwi_fbx_is(type, "DualQuaternion")) {
        mesh->skinning = MW_SKINNING_DUAL_QUATERNION;
    } else if (mwi_fbx_is(type, "Blend")) {
        mwi_fbx_array arrays[] = {{.record = mwi_fbx_child(skin, "Indexes"), .whole = true},
                                  {.record = mwi_fbx_child(skin, "BlendWeights")}};
        if (mwi_fbx_read_arrays(job, tree, arrays, MWI_COUNT(arrays))) {
            read_blend_weights(job, tree, mesh, &arrays[0], &arrays[1]);
        }
        mwi_fbx_free_arrays(job->ctx, arrays, MWI_COUNT(arrays));
    }
    return mwi_ok(job);
}

bool mwi_fbx_build_weights(mwi_job *job, const mwi_fbx_importer *im, mwi_fbx_mesh *mesh) {
    const size_t count = 2 * mesh->joints.count;
    if (count == 0) {
        return true;
    }
    mwi_fbx_array *arrays = mwi_alloc_zeroed(job, count, sizeof *arrays);
    if (arrays == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        arrays[i].record = mwi_fbx_child(mesh->joints.items[i / 2].cluster->record,
                                         i % 2 == 0 ? "Indexes" : "Weights");
        arrays[i].whole = i % 2 == 0;
    }
    influence_table table = {.ends = mwi_alloc_zeroed(job, mesh->point_count, sizeof(uint32_t))};
    if (table.ends != NULL && mwi_fbx_read_arrays(job, &im->tree, arrays, count) &&
        count_influences(job, &im->tree, mesh, arrays, &table)) {
        fill_table(job->ctx, mesh, arrays, &table);
        add_piece_weights(job, &im->tree, mesh, &table);
    }
    mwi_fbx_free_arrays(job->ctx, arrays, count);
    mwi_free(job->ctx, arrays);
    mwi_free(job->ctx, table.ends);
    mwi_free(job->ctx, table.influences);
    return mwi_ok(job) && read_skinning(job, &im->tree, mesh);
}

/* A cluster with no matrix was bound as the scene is stored. */
static mwi_matrix mesh_to_bone(const mwi_fbx_importer *im, const mwi_fbx_joint *joint,
                               mw_index node) {
    if (joint->has_matrix) {
        return mwi_fbx_rebase_matrix(im, joint->node, &joint->mesh_to_bone, node);
    }
    const mwi_matrix bone = mwi_node_world(im->scene, joint->node);
    const mwi_matrix mesh = mwi_node_world(im->scene, node);
    mwi_matrix inverse;
    return mwi_matrix_invert(&bone, &inverse) ? mwi_matrix_multiply(&inverse, &mesh)
                                              : mwi_matrix_identity();
}

/* Points with no weight follow the mesh's own node, which is then one more joint. */
bool mwi_fbx_add_skin(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh, mw_index node) {
    mw_scene *scene = im->scene;
    const mw_index content_node = im->nodes.items[node].content_node;
    const size_t count = mesh->joints.count + mesh->has_unweighted_points;
    mw_skin *skin = mwi_scene_add_skin(im->job, scene, count);
    if (skin == NULL) {
        return false;
    }
    skin->name = scene->nodes.items[node].name;
    skin->skinning = mesh->skinning;
    mwi_matrix *binds = mwi_array_data(skin->inverse_binds);
    const mwi_matrix geometric = content_node != node
                                     ? mwi_node_matrix(&scene->nodes.items[content_node])
                                     : mwi_matrix_identity();
    for (size_t i = 0; i < count; i++) {
        const bool own = i == mesh->joints.count;
        const mwi_matrix to_bone =
            own ? mwi_matrix_identity() : mesh_to_bone(im, &mesh->joints.items[i], node);
        skin->joints[i] = own ? node : mesh->joints.items[i].node;
        binds[i] = mwi_matrix_multiply(&to_bone, &geometric);
    }
    scene->nodes.items[content_node].skin = (mw_index)scene->skins.count - 1;
    return true;
}
