/* What there is to compare: each part of each node, with its decoded counterpart. */
#include "diff/measure/measure.h"
#include "scene/clip_player.h"

typedef struct listing {
    mwi_comparison *comparison;
    mw_index *movers[MWI_SIDES];
    mwi_map rigid_groups;
} listing;

static bool find_mesh_nodes(mwi_job *job, mwi_comparison *comparison) {
    const size_t count = comparison->scenes[MWI_SOURCE]->nodes.count;
    const mw_scene *decoded = comparison->scenes[MWI_DECODED];
    mw_index *mesh_nodes = comparison->mesh_nodes = mwi_alloc(job, count, sizeof *mesh_nodes);
    if (mesh_nodes == NULL) {
        return false;
    }
    memset(mesh_nodes, 0xff, count * sizeof *mesh_nodes);
    for (mw_index node = 0; node < decoded->nodes.count; node++) {
        if (decoded->nodes.items[node].geometry == MW_NONE) {
            continue;
        }
        mw_index owner = node;
        while (owner != MW_NONE && owner >= count) {
            owner = decoded->nodes.items[owner].parent;
        }
        if (owner != MW_NONE && mesh_nodes[owner] == MW_NONE) {
            mesh_nodes[owner] = node;
        }
    }
    return true;
}

/* NULL unless there is such a part, with positions. */
static const mw_mesh *mesh_of(const mw_scene *scene, mw_index node, size_t part) {
    const mw_geometry *geometry =
        node != MW_NONE ? mw_scene_geometry(scene, scene->nodes.items[node].geometry) : NULL;
    if (geometry == NULL || part >= geometry->part_count) {
        return NULL;
    }
    const mw_mesh *mesh = geometry->parts[part].mesh;
    return mwi_mesh_array(mesh, MW_POSITION, 0) != NULL ? mesh : NULL;
}

/* The group that is like this one, which is added unless it is rigid and there already. */
static mw_index find_group(mwi_job *job, listing *work, const mwi_part_pair_group *group) {
    mwi_comparison *comparison = work->comparison;
    const uint64_t key = mwi_hash_mix(mwi_hash_mix(0, mwi_pointer_key(group->meshes[MWI_SOURCE])),
                                      mwi_pointer_key(group->meshes[MWI_DECODED]));
    const bool rigid = mwi_group_is_rigid(group);
    const mw_index known = rigid ? mwi_map_get(&work->rigid_groups, key) : MW_NONE;
    if (known != MW_NONE &&
        comparison->groups.items[known].meshes[MWI_SOURCE] == group->meshes[MWI_SOURCE] &&
        comparison->groups.items[known].meshes[MWI_DECODED] == group->meshes[MWI_DECODED]) {
        return known;
    }
    const mw_index index = (mw_index)comparison->groups.count;
    mwi_part_pair_group *added = MWI_PUSH(job, &comparison->groups);
    if (added == NULL) {
        return MW_NONE;
    }
    *added = *group;
    return !rigid || mwi_map_set(job, &work->rigid_groups, key, index) ? index : MW_NONE;
}

static bool add_part_pair(mwi_job *job, listing *work, mw_index node, size_t part) {
    mwi_comparison *comparison = work->comparison;
    mwi_part_pair part_pair = {.nodes = {node, comparison->mesh_nodes[node]}};
    mwi_part_pair_group like = {.first = MW_NONE};
    for (size_t side = 0; side < MWI_SIDES; side++) {
        const mw_mesh *mesh = mesh_of(comparison->scenes[side], part_pair.nodes[side], part);
        like.meshes[side] = mesh;
        if (mesh != NULL) {
            like.morphed |= mesh->targets.count > 0;
            like.skinned |= mwi_part_pair_node(comparison, &part_pair, side)->skin != MW_NONE &&
                            mwi_mesh_array(mesh, MW_JOINTS, 0) != NULL;
            part_pair.moves |= work->movers[side][part_pair.nodes[side]] != MW_NONE;
        }
    }
    if (like.meshes[MWI_SOURCE] == NULL) {
        return true;
    }
    part_pair.moves |=
        !mwi_group_is_rigid(&like) && comparison->scenes[MWI_SOURCE]->clips.count > 0;
    part_pair.group = find_group(job, work, &like);
    mwi_part_pair *added =
        part_pair.group != MW_NONE ? MWI_PUSH(job, &comparison->part_pairs) : NULL;
    if (added == NULL) {
        return false;
    }
    mwi_part_pair_group *group = &comparison->groups.items[part_pair.group];
    part_pair.next = group->first;
    *added = part_pair;
    group->first = (mw_index)(comparison->part_pairs.count - 1);
    group->moves |= part_pair.moves;
    return true;
}

bool mwi_comparison_list_part_pairs(mwi_job *job, mwi_comparison *comparison) {
    const mw_scene *source = comparison->scenes[MWI_SOURCE];
    listing work = {.comparison = comparison};
    work.movers[MWI_SOURCE] = mwi_scene_find_movers(job, source);
    work.movers[MWI_DECODED] = mwi_scene_find_movers(job, comparison->scenes[MWI_DECODED]);
    bool listed = work.movers[MWI_SOURCE] != NULL && work.movers[MWI_DECODED] != NULL &&
                  find_mesh_nodes(job, comparison);
    for (mw_index node = 0; listed && node < source->nodes.count; node++) {
        const mw_geometry *geometry = mw_scene_geometry(source, source->nodes.items[node].geometry);
        for (size_t part = 0; listed && geometry != NULL && part < geometry->part_count; part++) {
            listed = add_part_pair(job, &work, node, part);
        }
    }
    mwi_free(job->ctx, work.movers[MWI_SOURCE]);
    mwi_free(job->ctx, work.movers[MWI_DECODED]);
    mwi_map_free(job->ctx, &work.rigid_groups);
    return listed;
}
