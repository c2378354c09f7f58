/* Which skins are one character, and where its bind pose stands. */
#include "base/text.h"
#include "math/bounds.h"
#include "rig/scene/character.h"

/* Shares of a skeleton's size. */
#define SAME_BIND 0.02 /* by which two skins may differ on a joint's place */
#define UNPOSED 1e-4   /* by which a stored pose may differ from the bind pose */
#define SWAY 0.3       /* by which posing the root may have moved the body */

static bool chains_create(mwi_job *job, mwi_chains *chains, size_t key_count) {
    chains->first = mwi_alloc(job, key_count, sizeof *chains->first);
    if (chains->first != NULL) {
        memset(chains->first, 0xff, key_count * sizeof *chains->first);
    }
    return chains->first != NULL;
}

static void chains_prepend(mwi_job *job, mwi_chains *chains, mw_index key, mw_index value) {
    mwi_link *link = MWI_PUSH(job, &chains->links);
    if (link != NULL) {
        *link = (mwi_link){value, chains->first[key]};
        chains->first[key] = (mw_index)chains->links.count - 1;
    }
}

bool mwi_cast_create(mwi_job *job, const mw_scene *scene, mwi_cast *cast) {
    const size_t skin_count = scene->skins.count;
    *cast = (mwi_cast){.scene = scene,
                       .pose = mwi_pose_create(job, scene),
                       .tried_by = mwi_alloc(job, skin_count, sizeof(mw_index)),
                       .taken = mwi_alloc_zeroed(job, skin_count, sizeof(bool))};
    if (!mwi_ok(job) || !chains_create(job, &cast->users, skin_count) ||
        !chains_create(job, &cast->listers, scene->nodes.count)) {
        return false;
    }
    for (mw_index i = (mw_index)scene->nodes.count; i-- > 0;) {
        if (mwi_node_is_skinned(scene, &scene->nodes.items[i])) {
            chains_prepend(job, &cast->users, scene->nodes.items[i].skin, i);
        }
    }
    for (mw_index i = (mw_index)skin_count; i-- > 0;) {
        const mw_skin *skin = &scene->skins.items[i];
        cast->tried_by[i] = MW_NONE;
        for (size_t k = 0; cast->users.first[i] != MW_NONE && k < skin->joint_count; k++) {
            chains_prepend(job, &cast->listers, skin->joints[k], i);
        }
    }
    return mwi_ok(job);
}

void mwi_cast_free(const mw_context *ctx, mwi_cast *cast) {
    void *const blocks[] = {cast->users.first,         cast->users.links.items, cast->listers.first,
                            cast->listers.links.items, cast->tried_by,          cast->taken};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(ctx, blocks[i]);
    }
    mw_pose_free(cast->pose);
}

/* Until it is placed, all is in the frame of the first skin's meshes. */
typedef struct gathering {
    mwi_job *job;
    const mwi_cast *cast;
    mwi_character *character;
    mw_index seed;
    size_t first_bone, first_piece; /* of those that it adds */
    mwi_map geometries;             /* that have a piece */
    mw_bounds heads;
} gathering;

static mwi_matrix bind_of(const gathering *work, mw_index index, size_t joint,
                          const mwi_matrix *frame) {
    const mw_scene *scene = work->cast->scene;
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

static void add_joints(gathering *work, mw_index index, const mwi_matrix *frame) {
    mwi_character *character = work->character;
    const mw_skin *skin = &work->cast->scene->skins.items[index];
    for (size_t i = 0; i < skin->joint_count && mwi_ok(work->job); i++) {
        const mwi_matrix bind = bind_of(work, index, i, frame);
        const mw_index bone = (mw_index)character->joints.count;
        if (mwi_map_get(&character->bones, skin->joints[i]) == MW_NONE &&
            MWI_PUSH(work->job, &character->binds) != NULL &&
            MWI_PUSH(work->job, &character->joints) != NULL) {
            character->joints.items[bone] = skin->joints[i];
            character->binds.items[bone] = bind;
            mwi_map_set(work->job, &character->bones, skin->joints[i], bone);
            mwi_bounds_add(&work->heads, mwi_matrix_column(&bind, 3));
        }
    }
}

static void add_skin(gathering *work, mw_index skin, const mwi_matrix *frame) {
    const mwi_chains *users = &work->cast->users;
    work->cast->taken[skin] = true;
    add_joints(work, skin, frame);
    for (mw_index at = users->first[skin]; at != MW_NONE; at = users->links.items[at].next) {
        const mw_index node = users->links.items[at].value;
        const mw_index geometry = work->cast->scene->nodes.items[node].geometry;
        if (mwi_map_get(&work->geometries, geometry) == MW_NONE) {
            mwi_map_set(work->job, &work->geometries, geometry, node);
            mwi_figure_add(work->job, &work->character->figure, node, frame);
        }
    }
}

static bool agrees(const gathering *work, mw_index index, const mwi_matrix *frame) {
    const mw_skin *skin = &work->cast->scene->skins.items[index];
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
    return worst <= SAME_BIND * mwi_length(mwi_bounds_size(&heads));
}

/* The joint that they share tells where the skin's meshes are, whatever pose is stored. */
static void try_skin(gathering *work, mw_index index, size_t bone) {
    const mw_scene *scene = work->cast->scene;
    const mw_skin *skin = &scene->skins.items[index];
    size_t shared = 0;
    while (skin->joints[shared] != work->character->joints.items[bone]) {
        shared++;
    }
    const mwi_matrix inverse_bind = mwi_skin_inverse_bind(scene->ctx, skin, shared);
    const mwi_matrix frame =
        mwi_matrix_multiply(&work->character->binds.items[bone], &inverse_bind);
    work->cast->tried_by[index] = work->seed;
    if (agrees(work, index, &frame)) {
        add_skin(work, index, &frame);
    } else {
        mwi_warn(work->job, "binds-differ",
                 "skins %u and %u share joints but were bound in different poses, so each is "
                 "taken in its own",
                 work->seed, index);
    }
}

static void add_neighbours(gathering *work, size_t bone) {
    const mwi_cast *cast = work->cast;
    for (mw_index at = cast->listers.first[work->character->joints.items[bone]];
         at != MW_NONE && mwi_ok(work->job); at = cast->listers.links.items[at].next) {
        const mw_index skin = cast->listers.links.items[at].value;
        if (!cast->taken[skin] && cast->tried_by[skin] != work->seed) {
            try_skin(work, skin, bone);
        }
    }
}

/* The highest of the gathered joints above the first. */
static size_t find_root(const gathering *work) {
    size_t root = work->first_bone;
    for (mw_index node = work->character->joints.items[root]; node != MW_NONE;
         node = work->cast->scene->nodes.items[node].parent) {
        const mw_index bone = mwi_map_get(&work->character->bones, node);
        root = bone != MW_NONE && bone >= work->first_bone ? bone : root;
    }
    return root;
}

/* The furthest that a head goes between two placings. With no `other`, that is the stored pose. */
static double furthest_gap(const gathering *work, const mwi_matrix *one, const mwi_matrix *other) {
    const mwi_character *character = work->character;
    double furthest = 0;
    for (size_t i = work->first_bone; i < character->joints.count; i++) {
        const mwi_vec3 head = mwi_matrix_column(&character->binds.items[i], 3);
        const mwi_matrix *stored = &work->cast->pose->nodes[character->joints.items[i]].world;
        const mwi_vec3 there =
            other != NULL ? mwi_matrix_point(other, head) : mwi_matrix_column(stored, 3);
        furthest = fmax(furthest, mwi_length(mwi_sub(mwi_matrix_point(one, head), there)));
    }
    return furthest;
}

static mwi_matrix world_or_identity(const mw_pose *pose, mw_index node) {
    return node != MW_NONE ? pose->nodes[node].world : mwi_matrix_identity();
}

/* The root joint tells where the bind pose stands. But in a file that is stored in mid-stride the
 * root leans too. Exporters bind in the frame of the world, the mesh or the armature, so one of
 * those is the truth if it is near. */
static mwi_matrix choose_placing(const gathering *work) {
    const mwi_character *character = work->character;
    const mw_pose *pose = work->cast->pose;
    const size_t root = find_root(work);
    const mw_index joint = character->joints.items[root];
    mwi_matrix inverse = mwi_matrix_identity();
    mwi_matrix_invert(&character->binds.items[root], &inverse);
    const mwi_matrix by_root = mwi_matrix_multiply(&pose->nodes[joint].world, &inverse);
    if (!mwi_matrix_invert(&by_root, &inverse)) {
        return mwi_matrix_identity();
    }
    const double size = mwi_length(mwi_bounds_size(&work->heads)) * mwi_matrix_stretch(&by_root);
    if (furthest_gap(work, &by_root, NULL) <= UNPOSED * size) {
        return by_root;
    }
    const mw_index user = work->cast->users.first[work->seed];
    const mw_index owners[] = {MW_NONE, pose->scene->nodes.items[joint].parent,
                               user != MW_NONE ? work->cast->users.links.items[user].value
                                               : MW_NONE};
    mwi_matrix chosen = by_root;
    double nearest = SWAY * size;
    for (size_t i = 0; i < MWI_COUNT(owners); i++) {
        const mwi_matrix frame = world_or_identity(pose, owners[i]);
        const double gap = furthest_gap(work, &by_root, &frame);
        if (gap < nearest && mwi_matrix_invert(&frame, &inverse)) {
            chosen = frame;
            nearest = gap;
        }
    }
    return chosen;
}

static void place(const gathering *work) {
    const mwi_character *character = work->character;
    const mwi_matrix placing = choose_placing(work);
    for (size_t i = work->first_bone; i < character->binds.count; i++) {
        character->binds.items[i] = mwi_matrix_multiply(&placing, &character->binds.items[i]);
    }
    for (size_t i = work->first_piece; i < character->figure.pieces.count; i++) {
        mwi_figure_node *piece = &character->figure.pieces.items[i];
        piece->frame = mwi_matrix_multiply(&placing, &piece->frame);
    }
}

/* The seed's frame by a joint that the character has already, or false if it has none. */
static bool frame_by_known_joint(const gathering *work, mwi_matrix *frame) {
    const mw_skin *skin = &work->cast->scene->skins.items[work->seed];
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

bool mwi_character_gather(mwi_job *job, const mwi_cast *cast, mw_index skin,
                          mwi_character *character) {
    gathering work = {.job = job,
                      .cast = cast,
                      .character = character,
                      .seed = skin,
                      .first_bone = character->joints.count,
                      .first_piece = character->figure.pieces.count,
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
