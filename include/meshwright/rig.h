/* Giving a scene a skeleton and weights. docs/rigging.md has the details. */
#ifndef MESHWRIGHT_RIG_H
#define MESHWRIGHT_RIG_H

#include "weights.h"

/* The joints of a skin as bones, in the bind pose and the scene's frame, with tails inferred from
 * the meshes. They come in the skin's order, each once, and then those of the other skins of its
 * character. Names are made unique. A singular inverse bind matrix is an error. */
MW_API mw_skeleton *mw_skeleton_from_skin(const mw_scene *scene, mw_index skin, mw_error *err);

/* The same tails, each in its joint's own frame, so that the joint's world matrix poses it. Writes
 * three doubles for each of the skin's joints. */
MW_API mw_status mw_scene_read_tails(const mw_scene *scene, mw_index skin, double *tails,
                                     mw_error *err);

/* With neither a skeleton nor a model, the default, the scene's own skinned meshes get new weights
 * and nothing else changes. With one of them, every mesh of the default stage is bound to new
 * joints, where it stands: in the stored pose for a skeleton, and in the bind pose for a model or
 * a skeleton that fits that better. The scene's clips go on moving the joints that the new ones
 * stand for. */
typedef struct mw_rig_opts {
    size_t size;
    const mw_skeleton *skeleton;

    /* A skinned scene of the same context. Its joints and clips come along, and its meshes are
     * what MW_WEIGHTS_TRANSFER copies from. */
    const mw_scene *model;

    const mw_weight_opts *weights; /* NULL for the defaults */
} mw_rig_opts;

MW_API void mw_rig_opts_init(mw_rig_opts *opts, size_t size);

/* A record of what rigging did. */
typedef struct mw_rig_report {
    mw_skeleton *skeleton; /* the bones of every character; the report owns it */
    const bool *weighted;  /* for each of them, whether any vertex follows it */
    uint64_t characters;   /* that were solved apart */
    uint64_t vertices;
    uint64_t restricted_vertices; /* whose weights moved, since their skin lacks a joint */
    mw_weight_result weights;
} mw_rig_report;

/* `report` may be NULL. Otherwise it is given one to free, or NULL on failure. */
MW_API mw_status mw_scene_rig(mw_scene *scene, const mw_rig_opts *opts, mw_rig_report **report,
                              mw_error *err);
MW_API void mw_rig_report_free(mw_rig_report *report);

#endif
