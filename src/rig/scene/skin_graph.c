/* Groups skins that share joints into characters, and finds each bind pose in world space. */
#include "base/text.h"
#include "math/bounds.h"
#include "rig/scene/character.h"

/* Fractions of a skeleton's size. */
#define BIND_TOLERANCE 0.02 /* by which two skins may differ on a joint's place */
#define POSE_TOLERANCE 1e-4 /* by which a stored pose may differ from the bind pose */
#define MAX_ROOT_OFFSET 0.3 /* by which posing the root may have moved the mesh */

static bool multimap_create(mwi_job *job, mwi_multimap *map, size_t key_count) {
    map->first = mwi_alloc(job, key_count, sizeof *map->first);
    if (map->first != NULL) {
        memset(map->first, 0xff, key_count * sizeof *map->first);
    }
    return map->first != NULL;
}

static void multimap_prepend(mwi_job *job, mwi_multimap *map, mw_index key, mw_index value) {
    if (MWI_ADD(job, &map->links, (mwi_link){value, map->first[key]})) {
        map->first[key] = (mw_index)map->links.count - 1;
    }
}

bool mwi_skin_graph_create(mwi_job *job, const mw_scene *scene, mwi_skin_graph *graph) {
    const size_t skin_count = scene->skins.count;
    *graph = (mwi_skin_graph){.scene = scene,
                              .pose = mwi_pose_create(job, scene),
                              .tried_by = mwi_alloc(job, skin_count, sizeof(mw_index)),
                              .taken = mwi_alloc_zeroed(job, skin_count, sizeof(bool))};
    if (!mwi_ok(job) || !multimap_create(job, &graph->users, skin_count) ||
        !multimap_create(job, &graph->skins_by_joint, scene->nodes.count)) {
        return false;
    }
    for (mw_index i = (mw_index)scene->nodes.count; i-- > 0;) {
        if (mwi_node_is_skinned(scene, &scene->nodes.items[i])) {
            multimap_prepend(job, &graph->users, scene->nodes.items[i].skin, i);
        }
    }
    for (mw_index i = (mw_index)skin_count; i-- > 0;) {
        const mw_skin *skin = &scene->skins.items[i];
        graph->tried_by[i] = MW_NONE;
        for (size_t k = 0; graph->users.first[i] != MW_NONE && k < skin->joint_count; k++) {
            multimap_prepend(job, &graph->skins_by_joint, skin->joints[k], i);
        }
    }
    return mwi_ok(job);
}

void mwi_skin_graph_free(const mw_context *ctx, mwi_skin_graph *graph) {
    void *const blocks[] = {graph->users.first,
                            graph->users.links.items,
                            graph->skins_by_joint.first,
                            graph->skins_by_joint.links.items,
                            graph->tried_by,
                            graph->taken};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
    mw_pose_free(graph->pose);
}

/* Everything is in the first skin's mesh space until the world transform is chosen. */
typedef struct character_builder {
    mwi_job *job;
    const mwi_skin_graph *graph;
    mwi_character *character;
    mw_index seed;
    size_t first_bone, first_submesh; /* of those that it adds */
    mwi_map geometries;               /* that have a submesh */
    mw_bounds heads;
} character_builder;

static mwi_matrix bind_of(const character_builder *work, mw_index index, size_t joint,
                          const mwi_matrix *frame) {
    const mw_scene *scene = work->graph->scene;
    const mw_skin *skin = &scene->skins.items[index];
    const mwi_matrix inverse_bind = mwi_skin_inverse_bind(scene->ctx, skin, joint);
    mwi_matrix bind;
    if (!mwi_matrix_invert(&inverse_bind, &bind)) {
        mwi_set_error(work->job, MW_ERROR_MALFORMED,
                      "skin %u: the inverse bind matrix of joint %zu \"%s\" is singular", index,
                      joint, mwi_name_or_empty(scene->nodes.items[skin->joints[joint]].name));
        return *frame;
    }
    return mwi_matrix_multiply(frame, &bind);
}

static void add_joints(character_builder *work, mw_index index, const mwi_matrix *frame) {
    mwi_character *character = work->character;
    const mw_skin *skin = &work->graph->scene->skins.items[index];
    for (size_t i = 0; i < skin->joint_count && mwi_ok(work->job); i++) {
        const mwi_matrix bind = bind_of(work, index, i, frame);
        const mw_index bone = (mw_index)character->joints.count;
        if (mwi_map_get(&character->bones, skin->joints[i]) == MW_NONE &&
            MWI_ADD(work->job, &character->binds, bind) &&
            MWI_ADD(work->job, &character->joints, skin->joints[i])) {
            mwi_map_set(work->job, &character->bones, skin->joints[i], bone);
            mwi_bounds_add(&work->heads, mwi_matrix_column(&bind, 3));
        }
    }
}

static void add_skin(character_builder *work, mw_index skin, const mwi_matrix *frame) {
    const mwi_multimap *users = &work->graph->users;
    work->graph->taken[skin] = true;
    add_joints(work, skin, frame);
    for (mw_index at = users->first[skin]; at != MW_NONE; at = users->links.items[at].next) {
        const mw_index node = users->links.items[at].value;
        const mw_index geometry = work->graph->scene->nodes.items[node].geometry;
        if (mwi_map_get(&work->geometries, geometry) == MW_NONE) {
            mwi_map_set(work->job, &work->geometries, geometry, node);
            mwi_merged_mesh_add(work->job, &work->character->merged, node, frame);
        }
    }
}

static bool agrees(const character_builder *work, mw_index index, const mwi_matrix *frame) {
    const mw_skin *skin = &work->graph->scene->skins.items[index];
    mw_bounds heads = work->heads;
    double worst = 0;
    for (size_t i = 0; i < skin->joint_count; i++) {
        const mwi_matrix bind = bind_of(work, index, i, frame);
        const mwi_vec3 head = mwi_matrix_column(&bind, 3);
        const mw_index bone = mwi_map_get(&work->character->bones, skin->joints[i]);
        mwi_bounds_add(&heads, head);
        if (bone != MW_NONE && bone >= work->first_bone) {
            const mwi_vec3 known = mwi_matrix_column(&work->character->binds.items[bone], 3);
            const double rounding = 1e-6 * mwi_length(mwi_matrix_column(frame, 3));
            worst = fmax(worst, mwi_length(mwi_sub(head, known)) - rounding);
        }
    }
    return worst <= BIND_TOLERANCE * mwi_length(mwi_bounds_size(&heads));
}

/* A shared joint gives the space of the skin's meshes, whatever pose is stored. */
static void try_skin(character_builder *work, mw_index index, size_t bone) {
    const mw_scene *scene = work->graph->scene;
    const mw_skin *skin = &scene->skins.items[index];
    size_t shared = 0;
    while (skin->joints[shared] != work->character->joints.items[bone]) {
        shared++;
    }
    const mwi_matrix inverse_bind = mwi_skin_inverse_bind(scene->ctx, skin, shared);
    const mwi_matrix frame =
        mwi_matrix_multiply(&work->character->binds.items[bone], &inverse_bind);
    work->graph->tried_by[index] = work->seed;
    if (agrees(work, index, &frame)) {
        add_skin(work, index, &frame);
    } else {
        mwi_warn(work->job, "binds-differ",
                 "skins %u and %u share joints but were bound in different poses, so each is "
                 "taken in its own",
                 work->seed, index);
    }
}

static void add_neighbours(character_builder *work, size_t bone) {
    const mwi_skin_graph *graph = work->graph;
    for (mw_index at = graph->skins_by_joint.first[work->character->joints.items[bone]];
         at != MW_NONE && mwi_ok(work->job); at = graph->skins_by_joint.links.items[at].next) {
        const mw_index skin = graph->skins_by_joint.links.items[at].value;
        if (!graph->taken[skin] && graph->tried_by[skin] != work->seed) {
            try_skin(work, skin, bone);
        }
    }
}

/* The topmost gathered joint among the ancestors of the first. */
static size_t find_root(const character_builder *work) {
    size_t root = work->first_bone;
    for (mw_index node = work->character->joints.items[root]; node != MW_NONE;
         node = work->graph->scene->nodes.items[node].parent) {
        const mw_index bone = mwi_map_get(&work->character->bones, node);
        root = bone != MW_NONE && bone >= work->first_bone ? bone : root;
    }
    return root;
}

/* The largest distance of a joint under two transforms. If `other` is NULL, the stored pose is
 * used. */
static double max_joint_distance(const character_builder *work, const mwi_matrix *one,
                                 const mwi_matrix *other) {
    const mwi_character *character = work->character;
    double furthest = 0;
    for (size_t i = work->first_bone; i < character->joints.count; i++) {
        const mwi_vec3 head = mwi_matrix_column(&character->binds.items[i], 3);
        const mwi_matrix *stored = &work->graph->pose->nodes[character->joints.items[i]].world;
        const mwi_vec3 there =
            other != NULL ? mwi_matrix_point(other, head) : mwi_matrix_column(stored, 3);
        furthest = fmax(furthest, mwi_length(mwi_sub(mwi_matrix_point(one, head), there)));
    }
    return furthest;
}

/* Whether its Y is over 10 degrees from every axis. That is a pose, and no exporter's convention.
 */
static bool leans(const mwi_matrix *frame) {
    const mwi_vec3 up = mwi_unit(mwi_matrix_column(frame, 1));
    return fmax(fabs(up.x), fmax(fabs(up.y), fabs(up.z))) < 0.985;
}

/* The root joint normally places the bind pose in the world, but in a posed file the root has moved
 * too. Exporters bind in world, mesh or armature space, so one of those is preferred if it is
 * close. */
static mwi_matrix choose_world_transform(const character_builder *work) {
    const mwi_character *character = work->character;
    const mw_pose *pose = work->graph->pose;
    const size_t root = find_root(work);
    const mw_index joint = character->joints.items[root];
    mwi_matrix inverse = mwi_matrix_identity();
    mwi_matrix_invert(&character->binds.items[root], &inverse);
    const mwi_matrix by_root = mwi_matrix_multiply(&pose->nodes[joint].world, &inverse);
    if (!mwi_matrix_invert(&by_root, &inverse)) {
        return mwi_matrix_identity();
    }
    const double size = mwi_length(mwi_bounds_size(&work->heads)) * mwi_matrix_stretch(&by_root);
    if (max_joint_distance(work, &by_root, NULL) <= POSE_TOLERANCE * size) {
        return by_root;
    }
    const mw_index user = work->graph->users.first[work->seed];
    const mw_index owners[] = {MW_NONE, pose->scene->nodes.items[joint].parent,
                               user != MW_NONE ? work->graph->users.links.items[user].value
                                               : MW_NONE};
    mwi_matrix chosen = by_root;
    double nearest = (leans(&by_root) ? 2 : 1) * MAX_ROOT_OFFSET * size;
    for (size_t i = 0; i < MWI_COUNT(owners); i++) {
        const mwi_matrix frame = mwi_world_or_identity(pose, owners[i]);
        const double gap = max_joint_distance(work, &by_root, &frame);
        if (gap < nearest && mwi_matrix_invert(&frame, &inverse)) {
            chosen = frame;
            nearest = gap;
        }
    }
    return chosen;
}

static void place(const character_builder *work) {
    const mwi_character *character = work->character;
    const mwi_matrix to_world = choose_world_transform(work);
    for (size_t i = work->first_bone; i < character->binds.count; i++) {
        character->binds.items[i] = mwi_matrix_multiply(&to_world, &character->binds.items[i]);
    }
    for (size_t i = work->first_submesh; i < character->merged.submeshes.count; i++) {
        mwi_submesh *submesh = &character->merged.submeshes.items[i];
        submesh->frame = mwi_matrix_multiply(&to_world, &submesh->frame);
    }
}

/* Finds the seed's frame from a joint that the character already has. False if there is none. */
static bool frame_by_known_joint(const character_builder *work, mwi_matrix *frame) {
    const mw_skin *skin = &work->graph->scene->skins.items[work->seed];
    for (size_t i = 0; i < skin->joint_count; i++) {
        const mw_index bone = mwi_map_get(&work->character->bones, skin->joints[i]);
        if (bone != MW_NONE) {
            const mwi_matrix inverse_bind = mwi_skin_inverse_bind(work->job->ctx, skin, i);
            *frame = mwi_matrix_multiply(&work->character->binds.items[bone], &inverse_bind);
            return true;
        }
    }
    return false;
}

bool mwi_character_gather(mwi_job *job, const mwi_skin_graph *graph, mw_index skin,
                          mwi_character *character) {
    character_builder work = {.job = job,
                              .graph = graph,
                              .character = character,
                              .seed = skin,
                              .first_bone = character->joints.count,
                              .first_submesh = character->merged.submeshes.count,
                              .heads = mwi_bounds_empty()};
    mwi_matrix frame = mwi_matrix_identity();
    const bool placed = frame_by_known_joint(&work, &frame);
    add_skin(&work, skin, &frame);
    for (size_t bone = work.first_bone; bone < character->joints.count && mwi_ok(job); bone++) {
        add_neighbours(&work, bone);
    }
    if (mwi_ok(job) && !placed && character->joints.count > work.first_bone) {
        place(&work);
    }
    mwi_map_free(job->ctx, &work.geometries);
    return mwi_ok(job);
}
