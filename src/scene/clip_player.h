/* Playing one clip after another in a pose, at a cost that follows what each clip moves and not the
 * size of the scene. */
#ifndef MWI_SCENE_CLIP_PLAYER_H
#define MWI_SCENE_CLIP_PLAYER_H

#include "scene/pose.h"

typedef struct mwi_skin_link {
    mw_index to;
    mw_index next;
} mwi_skin_link;

typedef struct mwi_clip_player {
    mw_pose *pose; /* which follows pointers */
    const mw_clip *clip;

    /* The nodes that the clip drives, and all below them. Then those whose skin has such a joint.
     */
    mwi_indices affected;
    bool *is_affected; /* for each node, and then for each skin */

    /* Private. */
    size_t posed_count; /* of `affected`: those that are not there for their skin alone */
    mwi_indices skins;
    mw_index *first_links; /* lists of each node's skins, and then of each skin's nodes */
    MWI_LIST(mwi_skin_link) links;
} mwi_clip_player;

/* It starts in the stored pose. Free it even on failure. */
bool mwi_clip_player_create(mwi_job *job, const mw_scene *scene, mwi_clip_player *player);
void mwi_clip_player_free(const mw_context *ctx, mwi_clip_player *player);

/* Changes to a clip, or with NULL to none. Another clip leaves the stored pose behind it. */
void mwi_clip_player_select(mwi_clip_player *player, const mw_clip *clip);
void mwi_clip_player_seek(mwi_clip_player *player, double time);

/* For each node, the nearest one that has keys for its transform in any clip: itself, one above it,
 * or MW_NONE. The caller frees them. */
mw_index *mwi_scene_find_movers(mwi_job *job, const mw_scene *scene);

/* pose.c: the three parts of mwi_pose_set_clip. */
void mwi_pose_reset_node(mw_pose *pose, mw_index index);
void mwi_pose_apply_channels(mw_pose *pose, const mw_clip *clip, double time);
void mwi_pose_update_tree(mw_pose *pose, mw_index root);

#endif
