/* Removing joints from skins. A removed joint's weight goes to its nearest kept ancestor, which
 * becomes a joint of the skin if it was not one. */
#include "base/map.h"
#include "mesh/influences.h"
#include "scene/nodes.h"
#include "scene/pose.h"
#include "scene/remove_nodes.h"

typedef struct kept_ancestor {
    mw_index ancestor;
    size_t depth;           /* below the ancestor */
    mwi_matrix to_ancestor; /* from the node's space, in the stored pose */
} kept_ancestor;

typedef struct joint_remap {
    uint32_t number; /* in the new list: its own, or its kept ancestor's */
    uint32_t removed;
} joint_remap;

/* The remap table of a skin's joints. It is empty if none was removed. */
typedef MWI_LIST(joint_remap) joint_table;

typedef struct reweighted {
    mw_mesh *before; /* both hold references */
    mw_mesh *after;
    const joint_table *table;
} reweighted;

typedef struct joint_removal {
    mwi_job *job;
    mw_scene *scene;
    const bool *removed;
    kept_ancestor *ancestors; /* for each removed node */
    joint_table *tables;      /* for each skin */
    MWI_LIST(reweighted) meshes;
    mwi_map by_joints; /* finds those by their first array of joints */
} joint_removal;

static void trace_subtree(const joint_removal *work, mw_index top) {
    for (mw_index i = top; i != MW_NONE; i = mwi_node_next(work->scene, i, top)) {
        const mw_node *node = &work->scene->nodes.items[i];
        const mwi_matrix local = mwi_node_matrix(node);
        const kept_ancestor above = i == top
                                        ? (kept_ancestor){node->parent, 0, mwi_matrix_identity()}
                                        : work->ancestors[node->parent];
        work->ancestors[i] = (kept_ancestor){above.ancestor, above.depth + 1,
                                             mwi_matrix_multiply(&above.to_ancestor, &local)};
    }
}

static void find_kept_ancestors(const joint_removal *work) {
    for (mw_index i = 0; i < work->scene->nodes.count; i++) {
        const mw_index parent = work->scene->nodes.items[i].parent;
        if (work->removed[i] && parent != MW_NONE && !work->removed[parent]) {
            trace_subtree(work, i);
        }
    }
}

/* For each node of the new list, finds the old joint whose position and inverse bind it takes: its
 * own, or else the highest of those that it inherits from. */
static void choose_sources(const joint_removal *work, const mw_skin *skin, mwi_map *sources) {
    for (mw_index i = 0; i < skin->joint_count; i++) {
        if (!work->removed[skin->joints[i]]) {
            mwi_map_set(work->job, sources, skin->joints[i], i);
        }
    }
    for (mw_index i = 0; i < skin->joint_count; i++) {
        if (!work->removed[skin->joints[i]]) {
            continue;
        }
        const kept_ancestor *own = &work->ancestors[skin->joints[i]];
        const mw_index rival = mwi_map_get(sources, own->ancestor);
        if (rival == MW_NONE || (work->removed[skin->joints[rival]] &&
                                 work->ancestors[skin->joints[rival]].depth > own->depth)) {
            mwi_map_set(work->job, sources, own->ancestor, i);
        }
    }
}

static mw_index source_of(const joint_removal *work, const mw_skin *skin, const mwi_map *sources,
                          mw_index joint) {
    const mw_index node = skin->joints[joint];
    return work->removed[node] ? mwi_map_get(sources, work->ancestors[node].ancestor) : joint;
}

/* Returns the length of the new list. */
static uint32_t number_joints(const joint_removal *work, const mw_skin *skin,
                              const mwi_map *sources, joint_remap *remaps) {
    uint32_t count = 0;
    for (mw_index i = 0; i < skin->joint_count; i++) {
        remaps[i].removed = source_of(work, skin, sources, i) != i;
        remaps[i].number = remaps[i].removed ? 0 : count++;
    }
    for (mw_index i = 0; i < skin->joint_count; i++) {
        remaps[i].number = remaps[source_of(work, skin, sources, i)].number;
    }
    return count;
}

/* An ancestor that replaces a joint gets an inverse bind matrix that keeps the vertices still. */
static void relist_joints(const joint_removal *work, mw_skin *skin, const joint_remap *remaps,
                          uint32_t count) {
    mw_array *binds = mwi_array_create(work->job, MW_F64, 16, count);
    if (binds == NULL) {
        return;
    }
    binds->columns = 4;
    for (size_t i = 0; i < skin->joint_count; i++) {
        if (remaps[i].removed) {
            continue;
        }
        mw_index node = skin->joints[i];
        mwi_matrix bind = mwi_skin_inverse_bind(work->job->ctx, skin, i);
        if (work->removed[node]) {
            bind = mwi_matrix_multiply(&work->ancestors[node].to_ancestor, &bind);
            node = work->ancestors[node].ancestor;
        }
        skin->joints[remaps[i].number] = node;
        ((mwi_matrix *)mwi_array_data(binds))[remaps[i].number] = bind;
    }
    skin->joint_count = count;
    mwi_array_replace(&skin->inverse_binds, binds);
}

static void shorten_skin(const joint_removal *work, mw_skin *skin, joint_table *table) {
    bool affected = false;
    for (size_t i = 0; i < skin->joint_count; i++) {
        affected |= work->removed[skin->joints[i]];
    }
    if (skin->skeleton != MW_NONE && work->removed[skin->skeleton]) {
        skin->skeleton = MW_NONE;
    }
    if (!affected || MWI_EXTEND(work->job, table, skin->joint_count) == NULL) {
        return;
    }
    mwi_map sources = {0};
    choose_sources(work, skin, &sources);
    if (mwi_ok(work->job)) {
        relist_joints(work, skin, table->items, number_joints(work, skin, &sources, table->items));
    }
    mwi_map_free(work->job->ctx, &sources);
}

static bool same_table(const joint_table *a, const joint_table *b) {
    return a == b ||
           (a->count == b->count &&
            (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0));
}

/* A mesh's influences, with the joint indices remapped. */
static size_t read_inherited(const void *data, size_t vertex, mwi_influence *out) {
    const reweighted *mesh = data;
    const size_t old_count = mwi_influences_read(mesh->before, vertex, out);
    size_t count = 0;
    for (size_t i = 0; i < old_count; i++) {
        if (out[i].joint < mesh->table->count) {
            const mwi_influence moved = {mesh->table->items[out[i].joint].number, out[i].weight};
            count = mwi_influences_insert(out, count, moved);
        }
    }
    return count;
}

typedef enum mesh_change {
    UNCHANGED,
    RENUMBERED,
    REWEIGHTED
} mesh_change;

static mesh_change find_change(const mw_mesh *mesh, const joint_table *table) {
    mwi_influence list[4 * MWI_MOST_SETS];
    mesh_change change = mwi_influence_slots(mesh) > MWI_COUNT(list) ? REWEIGHTED : UNCHANGED;
    for (size_t vertex = 0; vertex < mesh->vertex_count && change != REWEIGHTED; vertex++) {
        for (size_t i = mwi_influences_read(mesh, vertex, list); i-- > 0;) {
            const uint32_t joint = list[i].joint;
            if (joint >= table->count || table->items[joint].removed) {
                return REWEIGHTED;
            }
            change = table->items[joint].number != joint ? RENUMBERED : change;
        }
    }
    return change;
}

/* A removed joint occurs only in slots with no weight, where glTF asks for 0. */
static void renumber_joints(const void *data, double *values, size_t count, size_t components) {
    const joint_table *table = data;
    for (double *joint = values; joint < values + count * components; joint++) {
        const bool kept = *joint < (double)table->count && !table->items[(size_t)*joint].removed;
        *joint = kept ? table->items[(size_t)*joint].number : 0;
    }
}

static void reweight(mwi_job *job, const reweighted *mesh) {
    const mesh_change change = find_change(mesh->before, mesh->table);
    if (change == REWEIGHTED) {
        const mwi_influence_source source = {read_inherited, mesh,
                                             mwi_influence_slots(mesh->before)};
        const mwi_influence_rules rules = {SIZE_MAX, UINT32_MAX, MW_NONE};
        mwi_influences_write(job, mesh->after, &source, &rules, &(mwi_influence_changes){0});
    }
    const uint32_t sets = mw_mesh_attribute_count(mesh->before, MW_JOINTS);
    for (uint32_t set = 0; change == RENUMBERED && set < sets; set++) {
        const mw_array *joints = mwi_mesh_array(mesh->before, MW_JOINTS, set);
        mwi_streams_put(
            job, &mesh->after->streams, MW_JOINTS, set,
            mwi_array_map(job, joints, joints->view.type, renumber_joints, mesh->table));
    }
}

/* Parts that shared their vertices still do afterwards. */
static void reweight_part(joint_removal *work, mw_part *part, const joint_table *table) {
    const mw_array *joints = mwi_mesh_array(part->mesh, MW_JOINTS, 0);
    mw_mesh *copy = joints != NULL ? mwi_mesh_copy(work->job, part->mesh) : NULL;
    if (copy == NULL) {
        return;
    }
    const mw_index known = mwi_map_get(&work->by_joints, mwi_pointer_key(joints));
    reweighted *mesh = known != MW_NONE ? &work->meshes.items[known] : NULL;
    if (mesh != NULL && same_table(mesh->table, table) &&
        mwi_mesh_same_vertices(mesh->before, copy)) {
        mwi_mesh_share_vertices(work->job, copy, mesh->after);
    } else if ((mesh = MWI_PUSH(work->job, &work->meshes)) != NULL) {
        *mesh = (reweighted){mw_mesh_retain(part->mesh), mw_mesh_retain(copy), table};
        reweight(work->job, mesh);
        mwi_map_set(work->job, &work->by_joints, mwi_pointer_key(joints),
                    (mw_index)work->meshes.count - 1);
    }
    mwi_mesh_replace(&part->mesh, copy);
}

static mw_index copy_geometry(mwi_job *job, mw_scene *scene, mw_index index) {
    mw_geometry *copy = MWI_PUSH(job, &scene->geometries);
    if (copy == NULL) {
        return index;
    }
    *copy = scene->geometries.items[index];
    mwi_geometry_detach(job, scene, copy);
    return (mw_index)scene->geometries.count - 1;
}

/* Records a skin for each skinned geometry, and copies one whose skins remap differently. */
static void assign_skins(const joint_removal *work, mwi_map *skins) {
    mwi_map copies = {0};
    for (size_t i = 0; i < work->scene->nodes.count && mwi_ok(work->job); i++) {
        mw_node *node = &work->scene->nodes.items[i];
        if (node->skin == MW_NONE || node->geometry == MW_NONE) {
            continue;
        }
        const mw_index other = mwi_map_get(skins, node->geometry);
        if (other != MW_NONE && !same_table(&work->tables[other], &work->tables[node->skin])) {
            const uint64_t pair = (uint64_t)node->geometry << 32 | node->skin;
            const mw_index copy = mwi_map_get(&copies, pair);
            node->geometry =
                copy != MW_NONE ? copy : copy_geometry(work->job, work->scene, node->geometry);
            mwi_map_set(work->job, &copies, pair, node->geometry);
        }
        mwi_map_set(work->job, skins, node->geometry, node->skin);
    }
    mwi_map_free(work->job->ctx, &copies);
}

static void reweight_geometries(joint_removal *work) {
    mwi_map skins = {0};
    assign_skins(work, &skins);
    for (size_t i = 0; i < work->scene->geometries.count; i++) {
        const mw_geometry *geometry = &work->scene->geometries.items[i];
        const mw_index skin = mwi_map_get(&skins, i);
        const bool affected = skin != MW_NONE && work->tables[skin].count > 0;
        for (size_t k = 0; affected && k < geometry->part_count && mwi_ok(work->job); k++) {
            reweight_part(work, &geometry->parts[k], &work->tables[skin]);
        }
    }
    mwi_map_free(work->job->ctx, &skins);
}

static void free_removal(joint_removal *work) {
    const mw_context *ctx = work->job->ctx;
    for (size_t i = 0; i < work->meshes.count; i++) {
        mw_mesh_release(work->meshes.items[i].before);
        mw_mesh_release(work->meshes.items[i].after);
    }
    for (size_t i = 0; work->tables != NULL && i < work->scene->skins.count; i++) {
        mwi_free(ctx, work->tables[i].items);
    }
    mwi_map_free(ctx, &work->by_joints);
    mwi_free(ctx, work->meshes.items);
    mwi_free(ctx, work->tables);
    mwi_free(ctx, work->ancestors);
}

bool mwi_skins_remove_joints(mwi_job *job, mw_scene *scene, const bool *removed) {
    if (scene->skins.count == 0) {
        return mwi_ok(job);
    }
    joint_removal work = {.job = job, .scene = scene, .removed = removed};
    work.ancestors = mwi_alloc(job, scene->nodes.count, sizeof *work.ancestors);
    work.tables = mwi_alloc_zeroed(job, scene->skins.count, sizeof *work.tables);
    if (work.ancestors != NULL && work.tables != NULL) {
        find_kept_ancestors(&work);
        for (size_t i = 0; i < scene->skins.count && mwi_ok(job); i++) {
            shorten_skin(&work, &scene->skins.items[i], &work.tables[i]);
        }
        reweight_geometries(&work);
    }
    free_removal(&work);
    return mwi_ok(job);
}
