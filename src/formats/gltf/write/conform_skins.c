/* glTF's rules for skins: distinct joints under one root, in the scene that uses them, on meshes
 * whose every vertex has weights that sum to 1. */
#include "base/text.h"
#include "base/threads.h"
#include "formats/gltf/vocabulary.h"
#include "formats/gltf/write/conform.h"
#include "mesh/deform.h"
#include "mesh/influences.h"
#include "mesh/mesh.h"
#include "scene/pose.h"

typedef enum weight_fault {
    WEIGHTS_ABSENT = 1,    /* a vertex has none */
    WEIGHTS_IRREGULAR = 2, /* negative, on one joint twice, or not summing to 1 */
    WEIGHTS_INEXACT = 4    /* off by rounding, or a zero weight has an invalid joint */
} weight_fault;

enum {
    SLOTS_AT_ONCE = 4 * MWI_MOST_SETS
};

typedef struct weight_check {
    const mw_mesh *mesh;
    uint32_t joint_count;
    uint32_t set_count;
    atomic_uint faults;
} weight_check;

/* The joints and weights of consecutive vertices, stored one attribute set after another. */
typedef struct slot_block {
    uint32_t joints[SLOTS_AT_ONCE];
    double weights[SLOTS_AT_ONCE];
    size_t set_stride;
} slot_block;

static bool is_repeat(const uint32_t *earlier, size_t count, uint32_t joint) {
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= earlier[i] == joint;
    }
    return found;
}

/* The sum is taken in float, across the sets, as the Khronos validator takes it. */
static inline unsigned inspect_vertex(const weight_check *work, size_t set_count,
                                      const slot_block *block, size_t vertex) {
    uint32_t used[SLOTS_AT_ONCE];
    size_t count = 0;
    float sum = 0;
    unsigned faults = 0;
    for (size_t k = 0; k < 4; k++) {
        for (size_t set = 0; set < set_count; set++) {
            const size_t slot = set * block->set_stride + 4 * vertex + k;
            const double weight = block->weights[slot];
            faults |= block->joints[slot] >= work->joint_count ? WEIGHTS_INEXACT : 0;
            if (weight < 0 || (weight > 0 && is_repeat(used, count, block->joints[slot]))) {
                faults |= WEIGHTS_IRREGULAR;
            }
            if (weight > 0) {
                used[count++] = block->joints[slot];
                sum += (float)weight;
            }
        }
    }
    const double error = fabs((double)sum - 1);
    if ((double)sum <= MWI_NO_WEIGHT) {
        return faults | WEIGHTS_ABSENT;
    }
    if (error > 1.9e-7 * (double)count) {
        faults |= error > 1e-5 ? WEIGHTS_IRREGULAR : WEIGHTS_INEXACT;
    }
    return faults;
}

static void inspect_range(void *data, size_t begin, size_t end) {
    weight_check *work = data;
    const mw_mesh *mesh = work->mesh;
    const size_t most = SLOTS_AT_ONCE / 4 / work->set_count;
    slot_block block;
    block.set_stride = 4 * most;
    unsigned faults = 0;
    for (size_t first = begin; first < end; first += most) {
        const size_t run = mwi_min(most, end - first);
        for (uint32_t set = 0; set < work->set_count; set++) {
            mwi_view_read_whole(&mwi_mesh_array(mesh, MW_JOINTS, set)->view, first, run, UINT32_MAX,
                                block.joints + set * block.set_stride);
            mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_WEIGHTS, set)->view, first, run,
                          block.weights + set * block.set_stride);
        }
        for (size_t i = 0; i < run; i++) {
            /* With a constant count, the compiler unrolls the usual case. */
            faults |= work->set_count == 1 ? inspect_vertex(work, 1, &block, i)
                                           : inspect_vertex(work, work->set_count, &block, i);
        }
    }
    atomic_fetch_or(&work->faults, faults);
}

/* The faults of all vertices together, or 0. */
static unsigned find_weight_faults(const mw_mesh *mesh, uint32_t joint_count) {
    weight_check work = {mesh, joint_count, mw_mesh_attribute_count(mesh, MW_JOINTS), 0};
    if (work.set_count > MWI_MOST_SETS) {
        return WEIGHTS_INEXACT;
    }
    if (work.set_count > 0) {
        mwi_parallel_for(mesh->ctx, mesh->vertex_count, MWI_VERTEX_GRAIN, inspect_range, &work);
    }
    return atomic_load(&work.faults);
}

/* Keeps only the geometry's skinned parts, or only its rigid ones. */
static void keep_parts(mw_geometry *geometry, bool skinned) {
    size_t kept = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        if ((mwi_mesh_array(geometry->parts[i].mesh, MW_JOINTS, 0) != NULL) == skinned) {
            geometry->parts[kept++] = geometry->parts[i];
        } else {
            mw_mesh_release(geometry->parts[i].mesh);
        }
    }
    geometry->part_count = kept;
}

static bool has_rigid_part(const mw_geometry *geometry) {
    bool found = false;
    for (size_t i = 0; i < geometry->part_count; i++) {
        found |= mwi_mesh_array(geometry->parts[i].mesh, MW_JOINTS, 0) == NULL;
    }
    return found;
}

/* Every node that shows the geometry gets a child for the parts that have no joints. */
static bool split_off_rigid_parts(mwi_job *job, mw_scene *scene, mw_index index) {
    mwi_warn(job, "node-added",
             "mesh %u is only partly skinned, so its rigid parts moved to a child", index);
    mw_geometry *rigid = MWI_PUSH(job, &scene->geometries);
    if (rigid == NULL) {
        return false;
    }
    *rigid = scene->geometries.items[index];
    if (!mwi_geometry_detach(job, scene, rigid)) {
        return false;
    }
    keep_parts(rigid, false);
    keep_parts(&scene->geometries.items[index], true);
    for (mw_index node = 0; node < scene->nodes.count && mwi_ok(job); node++) {
        if (scene->nodes.items[node].geometry == index) {
            mwi_gltf_add_mesh_child(job, scene, node, (mw_index)scene->geometries.count - 1);
        }
    }
    return mwi_ok(job);
}

static bool conform_skinned_node(mwi_job *job, mw_scene *scene, mw_index index) {
    mw_node *node = &scene->nodes.items[index];
    if (!mwi_node_is_skinned(scene, node)) {
        mwi_warn(job, "value-mended",
                 "node %u \"%s\" has no joints for its skin to move, so it lost it", index,
                 mwi_name_or_empty(node->name));
        node->skin = MW_NONE;
        return true;
    }
    return !has_rigid_part(&scene->geometries.items[node->geometry]) ||
           split_off_rigid_parts(job, scene, node->geometry);
}

static bool has_weightless_vertex(const mw_geometry *geometry) {
    unsigned faults = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        faults |= find_weight_faults(geometry->parts[i].mesh, UINT16_MAX);
    }
    return (faults & WEIGHTS_ABSENT) != 0;
}

static bool copy_geometry(mwi_job *job, mw_scene *scene, mw_node *node) {
    mw_geometry *copy = MWI_PUSH(job, &scene->geometries);
    if (copy == NULL) {
        return false;
    }
    *copy = scene->geometries.items[node->geometry];
    node->geometry = (mw_index)scene->geometries.count - 1;
    return mwi_geometry_detach(job, scene, copy);
}

typedef struct geometry_sharing {
    bool used, inspected, weightless;
    mw_index first_skin;
} geometry_sharing;

/* Unweighted vertices will be bound to a new joint, whose index differs from skin to skin. So each
 * skin gets its own copy of a geometry that has any. */
static bool separate_weightless(mwi_job *job, mw_scene *scene) {
    geometry_sharing *all = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *all);
    for (size_t i = 0; all != NULL && i < scene->nodes.count && mwi_ok(job); i++) {
        mw_node *node = &scene->nodes.items[i];
        if (node->skin == MW_NONE) {
            continue;
        }
        geometry_sharing *shared = &all[node->geometry];
        if (!shared->used) {
            *shared = (geometry_sharing){.used = true, .first_skin = node->skin};
        }
        if (node->skin != shared->first_skin && !shared->inspected) {
            shared->inspected = true;
            shared->weightless = has_weightless_vertex(&scene->geometries.items[node->geometry]);
        }
        if (node->skin != shared->first_skin && shared->weightless) {
            copy_geometry(job, scene, node);
        }
    }
    mwi_free(job->ctx, all);
    return mwi_ok(job);
}

/* A joint that is listed twice is replaced, the second time, by a new child with no transform. */
static bool separate_joints(mwi_job *job, mw_scene *scene, mw_index index, mw_index *last_skin) {
    const mw_skin *skin = &scene->skins.items[index];
    for (size_t i = 0; i < skin->joint_count; i++) {
        const mw_index joint = skin->joints[i];
        if (last_skin[joint] != index) {
            last_skin[joint] = index;
            continue;
        }
        mwi_warn(job, "node-added", "skin %u lists node %u twice, so a child stands in", index,
                 joint);
        skin->joints[i] = mwi_node_add(job, scene);
        if (skin->joints[i] == MW_NONE) {
            return false;
        }
        mwi_node_link(scene, joint, skin->joints[i]);
    }
    return true;
}

static bool separate_all_joints(mwi_job *job, mw_scene *scene) {
    mw_index *last_skin = mwi_alloc(job, scene->nodes.count, sizeof *last_skin);
    if (last_skin == NULL) {
        return false;
    }
    memset(last_skin, 0xff, scene->nodes.count * sizeof *last_skin);
    for (mw_index i = 0; i < scene->skins.count && mwi_ok(job); i++) {
        separate_joints(job, scene, i, last_skin);
    }
    mwi_free(job->ctx, last_skin);
    return mwi_ok(job);
}

static bool append_identity_bind(mwi_job *job, mw_skin *skin) {
    if (skin->inverse_binds == NULL) {
        return true;
    }
    mw_array *matrices = mwi_array_create(job, MW_F64, 16, skin->joint_count + 1);
    if (matrices == NULL) {
        return false;
    }
    mwi_matrix *values = mwi_array_data(matrices);
    mwi_view_read(job->ctx, &skin->inverse_binds->view, 0, skin->joint_count, values->m);
    values[skin->joint_count] = mwi_matrix_identity();
    matrices->columns = 4;
    mwi_array_replace(&skin->inverse_binds, matrices);
    return true;
}

typedef struct skin_use {
    mw_index skin;        /* MW_NONE when the geometry has none, or several */
    uint32_t joint_count; /* the fewest that any of them has */
} skin_use;

typedef struct skin_pass {
    mwi_job *job;
    mw_scene *scene;
    mwi_trees trees;
    skin_use *uses;           /* for each geometry */
    mw_index *neutral_joints; /* for each skin */
} skin_pass;

/* An unweighted vertex must not move. glTF can express that only with a joint that never moves. */
static uint32_t neutral_joint(skin_pass *work, mw_index index) {
    if (index == MW_NONE || work->scene->skins.items[index].joint_count == UINT16_MAX) {
        return 0;
    }
    if (work->neutral_joints[index] != MW_NONE) {
        return work->neutral_joints[index];
    }
    const mw_index root = mwi_trees_join(&work->trees, index);
    mw_skin *skin = &work->scene->skins.items[index];
    mw_index *joint =
        root != MW_NONE && append_identity_bind(work->job, skin)
            ? MWI_APPEND(work->job, work->scene->arena, skin->joints, skin->joint_count)
            : NULL;
    if (joint == NULL) {
        return 0;
    }
    *joint = root;
    skin->skeleton = MW_NONE;
    work->neutral_joints[index] = (mw_index)skin->joint_count - 1;
    return work->neutral_joints[index];
}

static void repair_weights(skin_pass *work, mw_part *part, size_t geometry) {
    const skin_use *use = &work->uses[geometry];
    const unsigned faults = find_weight_faults(part->mesh, use->joint_count);
    if (faults == 0) {
        return;
    }
    mwi_influence_rules rules = {SIZE_MAX, use->joint_count, 0};
    if (faults & WEIGHTS_ABSENT) {
        rules.neutral_joint = neutral_joint(work, use->skin);
    }
    mwi_influence_changes changes = {0};
    mw_mesh *mesh = mwi_ok(work->job) ? mwi_gltf_edit_part(work->job, part) : NULL;
    if (mesh == NULL || !mwi_influences_rewrite(work->job, mesh, &rules, &changes)) {
        return;
    }
    if (changes.weightless > 0) {
        mwi_warn(work->job, "weights-mended", "mesh %zu has %zu vertices with no weight, now on %s",
                 geometry, changes.weightless,
                 rules.neutral_joint > 0 ? "a new joint that stays still" : "the first joint");
    }
    if (faults & WEIGHTS_IRREGULAR) {
        mwi_warn(work->job, "weights-mended",
                 "mesh %zu has weights that were not positive, distinct and summing to 1",
                 geometry);
    }
}

static void repair_geometry(skin_pass *work, size_t index) {
    const mw_geometry *geometry = &work->scene->geometries.items[index];
    mw_mesh *previous = NULL; /* as it was before its weights were repaired */
    for (size_t i = 0; i < geometry->part_count && mwi_ok(work->job); i++) {
        mw_part *part = &geometry->parts[i];
        const bool shared = previous != NULL && mwi_mesh_same_vertices(previous, part->mesh);
        if (!shared) {
            mwi_mesh_replace(&previous, mw_mesh_retain(part->mesh));
            repair_weights(work, part, index);
        } else if (!mwi_mesh_same_vertices(part[-1].mesh, part->mesh) &&
                   mwi_gltf_edit_part(work->job, part) != NULL) {
            mwi_mesh_share_vertices(work->job, part->mesh, part[-1].mesh);
        }
    }
    mw_mesh_release(previous);
}

static void find_uses(const skin_pass *work) {
    const mw_scene *scene = work->scene;
    const uint32_t unused = UINT16_MAX + 1;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        work->uses[i] = (skin_use){MW_NONE, unused};
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (node->skin != MW_NONE) {
            skin_use *use = &work->uses[node->geometry];
            use->skin =
                use->joint_count == unused || use->skin == node->skin ? node->skin : MW_NONE;
            use->joint_count =
                (uint32_t)mwi_min(use->joint_count, scene->skins.items[node->skin].joint_count);
        }
    }
}

static void conform_all(skin_pass *work) {
    mw_scene *scene = work->scene;
    memset(work->neutral_joints, 0xff, scene->skins.count * sizeof(mw_index));
    find_uses(work);
    for (size_t i = 0; i < scene->geometries.count && mwi_ok(work->job); i++) {
        repair_geometry(work, i);
    }
    mwi_trees_conform(&work->trees);
}

static void drop_dual_quaternion_blend(mwi_job *job, const mw_geometry *geometry) {
    for (size_t i = 0; geometry != NULL && i < geometry->part_count; i++) {
        mw_part *part = &geometry->parts[i];
        if (mwi_mesh_dual_share_set(part->mesh) != MW_NONE &&
            mwi_gltf_edit_part(job, part) != NULL) {
            mwi_mesh_remove_dual_shares(part->mesh);
        }
    }
}

static bool make_skins_linear(mwi_job *job, mw_scene *scene) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (node->skin != MW_NONE &&
            scene->skins.items[node->skin].skinning != MW_SKINNING_LINEAR) {
            drop_dual_quaternion_blend(job, mw_scene_geometry(scene, node->geometry));
        }
    }
    for (size_t i = 0; i < scene->skins.count; i++) {
        mw_skin *skin = &scene->skins.items[i];
        if (skin->skinning != MW_SKINNING_LINEAR) {
            mwi_warn(job, "skin-approximated",
                     "the dual-quaternion skin %zu \"%s\" became a linear one, which is all that "
                     "glTF has",
                     i, mwi_name_or_empty(skin->name));
            skin->skinning = MW_SKINNING_LINEAR;
        }
    }
    return mwi_ok(job);
}

bool mwi_gltf_conform_skins(mwi_job *job, mw_scene *scene) {
    if (!make_skins_linear(job, scene)) {
        return false;
    }
    for (mw_index i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].skin != MW_NONE && !conform_skinned_node(job, scene, i)) {
            return false;
        }
    }
    if (!separate_weightless(job, scene) || !separate_all_joints(job, scene)) {
        return false;
    }
    skin_pass work = {job, scene, mwi_trees_begin(job, scene),
                      mwi_alloc(job, scene->geometries.count, sizeof(skin_use)),
                      mwi_alloc(job, scene->skins.count, sizeof(mw_index))};
    if (mwi_ok(job) && work.uses != NULL && work.neutral_joints != NULL) {
        conform_all(&work);
    }
    mwi_free(job->ctx, work.trees.tops.items);
    mwi_free(job->ctx, work.uses);
    mwi_free(job->ctx, work.neutral_joints);
    return mwi_ok(job);
}
