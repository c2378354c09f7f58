/* Converts a character's joints to bones. */
#include "rig/scene/character.h"

#include "base/text.h"
#include "scene/stored_tails.h"

#include <meshwright/rig.h>

static uint64_t name_key(const char *name) {
    return mwi_hash_bytes(name, strlen(name));
}

/* `names` maps each name that is in use to its last numeric suffix. */
static const char *numbered_name(mwi_job *job, mwi_arena *arena, mwi_map *names, const char *name) {
    mwi_text text = mwi_text_begin(job);
    mw_index number = mwi_map_get(names, name_key(name));
    do {
        text.bytes.count = 0;
        mwi_text_format(&text, "%s_%u", name, ++number);
    } while (mwi_ok(job) && mwi_map_get(names, name_key(mwi_text_string(&text))) != MW_NONE);
    mwi_map_set(job, names, name_key(name), number);
    mwi_map_set(job, names, name_key(mwi_text_string(&text)), 1);
    const char *kept = mwi_arena_string(job, arena, mwi_text_string(&text));
    mwi_text_free(&text);
    return kept;
}

mw_skeleton *mwi_skeleton_create_renaming(mwi_job *job, mw_bone *bones, size_t count) {
    mwi_arena *arena = mwi_arena_create(job, NULL);
    bool *repeated = mwi_alloc(job, count, sizeof *repeated);
    mwi_map names = {0};
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        repeated[i] = mwi_map_get(&names, name_key(bones[i].name)) != MW_NONE;
        mwi_map_set(job, &names, name_key(bones[i].name), 1);
    }
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        if (repeated[i]) {
            bones[i].name = numbered_name(job, arena, &names, bones[i].name);
        }
    }
    mw_skeleton *skeleton = mwi_ok(job) ? mwi_skeleton_create(job, bones, count) : NULL;
    mwi_map_free(job->ctx, &names);
    mwi_free(job->ctx, repeated);
    mwi_arena_release(arena);
    return skeleton;
}

/* `passed` caches the result for the nodes between joints. The bone count stands for no parent. */
static mw_index find_parent(mwi_job *job, const mw_scene *scene, const mwi_character *character,
                            mwi_map *passed, mw_index joint) {
    const mw_index none = (mw_index)character->joints.count;
    const mw_node *nodes = scene->nodes.items;
    mw_index found = MW_NONE;
    mw_index last = joint;
    while (found == MW_NONE && (last = nodes[last].parent) != MW_NONE) {
        found = mwi_map_get(&character->bones, last);
        found = found != MW_NONE ? found : mwi_map_get(passed, last);
    }
    for (mw_index node = nodes[joint].parent; node != last; node = nodes[node].parent) {
        mwi_map_set(job, passed, node, found != MW_NONE ? found : none);
    }
    return found != none ? found : MW_NONE;
}

/* Gives bones the tails that their joints have stored, and returns how many those are. */
static size_t read_stored_tails(mwi_job *job, const mw_scene *scene, const mwi_character *character,
                                mw_bone *bones) {
    size_t count = 0;
    for (size_t i = 0; i < character->joints.count; i++) {
        const mwi_matrix *bind = &character->binds.items[i];
        mwi_vec3 tail = {0, 0, 0};
        const bool stored =
            mwi_node_read_tail(job, &scene->nodes.items[character->joints.items[i]], &tail);
        const double length = mwi_length(mwi_matrix_vector(bind, tail));
        if (stored && isfinite(length) &&
            length > 1e-14 * mwi_length(mwi_vec3_load(bones[i].head))) {
            mwi_vec3_store(bones[i].tail, mwi_matrix_point(bind, tail));
            bones[i].roll_degrees = mwi_bone_roll_towards(&bones[i], mwi_matrix_column(bind, 2));
            count++;
        }
    }
    return count;
}

/* Inference sets every tail, so where only some are stored, those are read again. */
static bool find_tails(mwi_job *job, const mw_scene *scene, const mwi_character *character,
                       mw_bone *bones) {
    const size_t count = character->joints.count;
    if (read_stored_tails(job, scene, character, bones) < count &&
        mwi_infer_tails(job, &character->merged.surface, character->binds.items, bones, count)) {
        read_stored_tails(job, scene, character, bones);
    }
    return mwi_ok(job);
}

bool mwi_character_build(mwi_job *job, const mwi_skin_graph *graph, mwi_character *character) {
    const size_t count = character->joints.count;
    mw_bone *bones = mwi_alloc_zeroed(job, count, sizeof *bones);
    mwi_map passed = {0};
    for (size_t i = 0; bones != NULL && i < count; i++) {
        const mw_index joint = character->joints.items[i];
        const char *name = mwi_name_or_empty(graph->scene->nodes.items[joint].name);
        bones[i].name = name[0] != '\0' ? name : "joint";
        bones[i].parent = find_parent(job, graph->scene, character, &passed, joint);
        mwi_vec3_store(bones[i].head, mwi_matrix_column(&character->binds.items[i], 3));
    }
    if (bones != NULL && mwi_merged_mesh_build(job, graph->pose, &character->merged) &&
        find_tails(job, graph->scene, character, bones)) {
        character->skeleton = mwi_skeleton_create_renaming(job, bones, count);
    }
    mwi_map_free(job->ctx, &passed);
    mwi_free(job->ctx, bones);
    return character->skeleton != NULL;
}

bool mwi_character_gather_all(mwi_job *job, const mwi_skin_graph *graph, mwi_character *character) {
    for (mw_index skin = 0; skin < graph->scene->skins.count && mwi_ok(job); skin++) {
        if (!graph->taken[skin] &&
            (graph->users.first[skin] != MW_NONE || graph->users.links.count == 0)) {
            mwi_character_gather(job, graph, skin, character);
        }
    }
    return mwi_ok(job);
}

bool mwi_skin_graph_to_bind_pose(mwi_job *job, const mwi_skin_graph *graph) {
    mwi_character all = {0};
    mwi_indices order = {0};
    if (mwi_character_gather_all(job, graph, &all)) {
        mwi_stage_list_nodes(job, graph->scene, MW_NONE, &order);
    }
    for (size_t i = 0; i < order.count; i++) {
        const mw_node *node = &graph->scene->nodes.items[order.items[i]];
        const mw_index bone = mwi_map_get(&all.bones, order.items[i]);
        mwi_matrix *world = &graph->pose->nodes[order.items[i]].world;
        if (bone < all.binds.count) {
            *world = all.binds.items[bone];
        } else if (node->parent != MW_NONE) {
            const mwi_matrix local = mwi_node_matrix(node);
            *world = mwi_matrix_multiply(&graph->pose->nodes[node->parent].world, &local);
        }
    }
    mwi_free(job->ctx, order.items);
    mwi_character_free(job->ctx, &all);
    return mwi_ok(job);
}

void mwi_character_free(const mw_context *ctx, mwi_character *character) {
    mw_skeleton_free(character->skeleton);
    mwi_merged_mesh_free(ctx, &character->merged);
    mwi_map_free(ctx, &character->bones);
    mwi_free(ctx, character->binds.items);
    mwi_free(ctx, character->joints.items);
    *character = (mwi_character){0};
}

static bool build_from_skin(mwi_job *job, const mw_scene *scene, mw_index skin,
                            mwi_character *character) {
    mwi_skin_graph graph = {0};
    const bool built = mwi_scene_check_index(job, scene, MW_SKINS, skin) &&
                       mwi_skin_graph_create(job, scene, &graph) &&
                       mwi_character_gather(job, &graph, skin, character) &&
                       mwi_character_build(job, &graph, character);
    mwi_skin_graph_free(job->ctx, &graph);
    return built;
}

mwi_vec3 mwi_character_local_tail(const mwi_character *character, mw_index joint) {
    const mw_index bone = mwi_map_get(&character->bones, joint);
    mwi_matrix unbind;
    if (!mwi_matrix_invert(&character->binds.items[bone], &unbind)) {
        return (mwi_vec3){0, 0, 0};
    }
    const mw_bone *ends = &mw_skeleton_bones(character->skeleton)[bone];
    return mwi_matrix_vector(&unbind,
                             mwi_sub(mwi_vec3_load(ends->tail), mwi_vec3_load(ends->head)));
}

mw_status mw_scene_read_tails(const mw_scene *scene, mw_index skin, double *tails, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mwi_character character = {0};
    if (build_from_skin(&job, scene, skin, &character)) {
        const mw_skin *record = &scene->skins.items[skin];
        for (size_t i = 0; i < record->joint_count; i++) {
            mwi_vec3_store(tails + 3 * i, mwi_character_local_tail(&character, record->joints[i]));
        }
    }
    mwi_character_free(job.ctx, &character);
    return mwi_job_end(&job, err);
}

mw_skeleton *mw_skeleton_from_skin(const mw_scene *scene, mw_index skin, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mwi_character character = {0};
    mw_skeleton *skeleton = NULL;
    if (build_from_skin(&job, scene, skin, &character)) {
        skeleton = character.skeleton;
        character.skeleton = NULL;
    }
    mwi_character_free(job.ctx, &character);
    return mwi_skeleton_finish(&job, skeleton, err);
}
