/* How one clip is to be written: an encoding for each channel, so that together they keep the
 * bound. */
#ifndef MWI_OPTIMIZE_MOTION_PLAN_H
#define MWI_OPTIMIZE_MOTION_PLAN_H

#include "optimize/motion/rig.h"
#include "optimize/motion/sampled_curve.h"

#define MWI_AT_REST SIZE_MAX

/* A channel. */
typedef struct mwi_track {
    mwi_sampled_curve *sampled; /* NULL unless it drives a node's transform or weights */
    mw_index node;
    mw_index link; /* MW_NONE for weights */
    bool must_keep_channel;
    double lever; /* at most how many metres a unit of the sampled curve's error moves anything */
    double share; /* its claim on the bound, beside the others of its chain */
    double safe;  /* as the curve's, for this channel alone */
    double rest_error; /* if it were dropped; HUGE_VAL if it cannot be */
    bool settled;      /* it has a safe choice, which the search leaves alone */
    double error;      /* of that choice */
    size_t choice;     /* one of the sampled curve's encodings, or MWI_AT_REST */
} mwi_track;

/* A link of a kinematic chain: a node that the clip moves, by a channel of its own or of a node
 * above it. */
typedef struct mwi_chain_link {
    mw_index node;
    mw_index parent;       /* a link, or MW_NONE at the top of a tree of them */
    mw_index end;          /* the link after its subtree */
    mwi_track *tracks[3];  /* by property; each may be NULL */
    double scale;          /* its largest scale factor */
    double offset;         /* its longest translation */
    double parent_stretch; /* of all that is above it */
    double reach;          /* how far from it anything in its subtree gets, in its own frame */
    double allowance;      /* the least allowance in its subtree, in metres */
    double reserved;       /* metres, for the settled tracks in its subtree */
    double radius;      /* as `reach`, but what has a larger allowance counts as that much nearer */
    double keys_below;  /* of the tracks below it that are not settled */
    double floor_below; /* the squared share of the allowance that they use at their most bits */
    double shares_above;  /* with its own */
    double longest_chain; /* the most shares along any chain through it */
} mwi_chain_link;

typedef struct mwi_clip_plan {
    const mwi_rig *rig;
    const mw_clip *clip;
    bool threaded;     /* its curves and trees are shared among threads */
    mwi_track *tracks; /* for each channel */
    mwi_sampled_curve *curves;
    size_t curve_count;
    MWI_LIST(mwi_chain_link) links; /* parents first */
    mwi_times grid;                 /* the times that most curves have keys at */
} mwi_clip_plan;

/* Free the plan either way. */
bool mwi_clip_plan_create(mwi_job *job, const mwi_rig *rig, const mw_clip *clip, bool threaded,
                          mwi_clip_plan *plan);
void mwi_clip_plan_free(const mw_context *ctx, mwi_clip_plan *plan);

/* Writes the sampled curve's `width` numbers: what holds when the track is dropped. */
void mwi_track_rest(const mwi_rig *rig, const mwi_track *track, double *out);

/* The times to pose the tree under `top` at, with the last repeated to fill a block of lanes. False
 * if there are too many. Free them either way. */
bool mwi_clip_plan_list_times(mwi_job *job, const mwi_clip_plan *plan, mw_index top,
                              mwi_times *times);

/* Chooses for the tracks under `top` that are not settled, by posing them. It settles them too,
 * unless the tree is one that cannot be posed quickly or in floats. */
bool mwi_clip_plan_search(mwi_job *job, const mwi_clip_plan *plan, mw_index top);

#endif
