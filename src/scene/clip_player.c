#include "scene/clip_player.h"

#include "scene/curve.h"

static void add_link(mwi_job *job, mwi_clip_player *player, size_t from, mw_index to) {
    if (MWI_ADD(job, &player->links, (mwi_skin_link){to, player->first_links[from]})) {
        player->first_links[from] = (mw_index)(player->links.count - 1);
    }
}

static bool link_skins(mwi_job *job, mwi_clip_player *player) {
    const mw_scene *scene = player->pose->scene;
    const size_t nodes = scene->nodes.count;
    memset(player->first_links, 0xff, (nodes + scene->skins.count) * sizeof(mw_index));
    for (mw_index i = 0; i < scene->skins.count; i++) {
        for (size_t k = 0; k < scene->skins.items[i].joint_count; k++) {
            add_link(job, player, scene->skins.items[i].joints[k], i);
        }
    }
    for (mw_index i = 0; i < nodes; i++) {
        if (scene->nodes.items[i].skin != MW_NONE) {
            add_link(job, player, nodes + scene->nodes.items[i].skin, i);
        }
    }
    return mwi_ok(job);
}

bool mwi_clip_player_create(mwi_job *job, const mw_scene *scene, mwi_clip_player *player) {
    const size_t count = scene->nodes.count + scene->skins.count;
    *player = (mwi_clip_player){.pose = mwi_pose_create(job, scene)};
    player->is_affected = mwi_alloc_zeroed(job, count, sizeof(bool));
    player->first_links = mwi_alloc(job, count, sizeof(mw_index));
    if (!mwi_ok(job)) {
        return false;
    }
    player->pose->follows_pointers = true;
    return MWI_RESERVE(job, &player->affected, scene->nodes.count) &&
           MWI_RESERVE(job, &player->skins, scene->skins.count) && link_skins(job, player);
}

void mwi_clip_player_free(const mw_context *ctx, mwi_clip_player *player) {
    mw_pose_free(player->pose);
    mwi_free(ctx, player->affected.items);
    mwi_free(ctx, player->is_affected);
    mwi_free(ctx, player->skins.items);
    mwi_free(ctx, player->first_links);
    mwi_free(ctx, player->links.items);
}

/* The list has room for every index. */
static void add_once(mwi_indices *list, bool *flags, mw_index index) {
    if (index != MW_NONE && !flags[index]) {
        flags[index] = true;
        list->items[list->count++] = index;
    }
}

static void list_posed_nodes(mwi_clip_player *player) {
    const mw_scene *scene = player->pose->scene;
    const mw_node *nodes = scene->nodes.items;
    for (size_t i = 0; player->clip != NULL && i < player->clip->channel_count; i++) {
        add_once(&player->affected, player->is_affected,
                 mwi_channel_target(scene, &player->clip->channels[i]).node);
    }
    for (size_t i = 0; i < player->affected.count; i++) {
        for (mw_index child = nodes[player->affected.items[i]].first_child; child != MW_NONE;
             child = nodes[child].next_sibling) {
            add_once(&player->affected, player->is_affected, child);
        }
    }
    player->posed_count = player->affected.count;
}

static void add_linked(const mwi_clip_player *player, size_t from, mwi_indices *list, bool *flags) {
    for (mw_index i = player->first_links[from]; i != MW_NONE; i = player->links.items[i].next) {
        add_once(list, flags, player->links.items[i].to);
    }
}

static void list_skinned_nodes(mwi_clip_player *player) {
    const size_t nodes = player->pose->scene->nodes.count;
    bool *skin_flags = player->is_affected + nodes;
    for (size_t i = 0; i < player->posed_count; i++) {
        add_linked(player, player->affected.items[i], &player->skins, skin_flags);
    }
    for (size_t i = 0; i < player->skins.count; i++) {
        add_linked(player, nodes + player->skins.items[i], &player->affected, player->is_affected);
        skin_flags[player->skins.items[i]] = false;
    }
    player->skins.count = 0;
}

/* Nodes that are listed only for their skin are unflagged meanwhile, since they are not roots. */
static void update_trees(mwi_clip_player *player) {
    const mw_node *nodes = player->pose->scene->nodes.items;
    const mwi_indices *affected = &player->affected;
    for (size_t i = player->posed_count; i < affected->count; i++) {
        player->is_affected[affected->items[i]] = false;
    }
    for (size_t i = 0; i < player->posed_count; i++) {
        const mw_index parent = nodes[affected->items[i]].parent;
        if (parent == MW_NONE || !player->is_affected[parent]) {
            mwi_pose_update_tree(player->pose, affected->items[i]);
        }
    }
    for (size_t i = player->posed_count; i < affected->count; i++) {
        player->is_affected[affected->items[i]] = true;
    }
}

void mwi_clip_player_select(mwi_clip_player *player, const mw_clip *clip) {
    if (clip == player->clip) {
        return;
    }
    for (size_t i = 0; i < player->posed_count; i++) {
        mwi_pose_reset_node(player->pose, player->affected.items[i]);
    }
    update_trees(player);
    for (size_t i = 0; i < player->affected.count; i++) {
        player->is_affected[player->affected.items[i]] = false;
    }
    player->affected.count = 0;
    player->clip = clip;
    list_posed_nodes(player);
    list_skinned_nodes(player);
}

void mwi_clip_player_seek(mwi_clip_player *player, double time) {
    mwi_pose_apply_channels(player->pose, player->clip, time);
    update_trees(player);
}

mw_index *mwi_scene_find_movers(mwi_job *job, const mw_scene *scene) {
    mw_index *movers = mwi_alloc(job, scene->nodes.count, sizeof *movers);
    if (movers == NULL) {
        return NULL;
    }
    memset(movers, 0xff, scene->nodes.count * sizeof *movers);
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            const mwi_node_target target = mwi_channel_target(scene, &clip->channels[k]);
            if (target.node != MW_NONE && target.property <= MW_SCALE) {
                movers[target.node] = target.node;
            }
        }
    }
    const mw_node *nodes = scene->nodes.items;
    for (mw_index root = 0; root < scene->nodes.count; root++) {
        mw_index node = nodes[root].parent == MW_NONE ? mwi_node_next(scene, root, root) : MW_NONE;
        for (; node != MW_NONE; node = mwi_node_next(scene, node, root)) {
            movers[node] = movers[node] != MW_NONE ? node : movers[nodes[node].parent];
        }
    }
    return movers;
}
