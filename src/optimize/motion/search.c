/* Choosing encodings by posing. Errors seldom peak together or point one way, so safe choices would
 * use a small part of the bound. This goes down a tree of links once, parents first, and knows the
 * error that each link inherits at every time. An encoding must keep the bound for all of its
 * link's subtree, with the source's keys for the tracks to come, so no choice is ever taken back.
 * Of those that do, a track takes the one with the fewest bytes, counting the bytes that later
 * tracks will need for having less of the bound.
 *
 * The links are a bounding volume hierarchy: a subtree is posed only at times when a sphere around
 * it comes near the bound. */
#include "math/bounds.h"
#include "optimize/motion/lanes.h"
#include "optimize/motion/plan.h"
#include "scene/curve.h"

#include <float.h>

/* A key's bytes grow by this many times the logarithm of 1 / error². */
#define BYTES_PER_KEY 0.21

/* The share of a sphere's error that the boxes in it usually have. */
#define SPHERE_FILL 0.7

/* The share of a predicted squared error that counts. A trial costs little, and often does better
 * than predicted. */
#define OPTIMISM 0.8

/* What a track that hardly moves counts as, for each of its keys. */
#define STILL_KEY 0.25

/* Of its safe error. A dropped track with less is not posed. */
#define IDLE_SHARE (1.0 / 16)

/* A smaller share of its bytes is not worth a trial. */
#define LEAST_GAIN 0.03

/* About what rounding a rotation to the most bits adds to an error, in radians. */
#define FINEST_TURN 4e-5

/* Floats cost about this many times BYTES_PER_KEY more than the most bits do. */
#define FLOAT_PREMIUM 24

/* What posing in floats may get wrong, as a share of a lever arm. */
#define FLOAT_NOISE 1e-6

/* Lengths and scales up to this have squares and products that floats can hold. */
#define LARGEST_SIZE 1e8

enum {
    MOST_REFINED = 128, /* links for one block, past which spheres that fit must do */
    TRIALS = 2          /* for a track, once one has fitted */
};

/* For a link's own box, and for those below it. */
typedef struct usage {
    double box, below;
} usage;

typedef struct posed_link {
    mwi_lane_node node;
    usage limits;                  /* metres */
    double idle_error;             /* metres, from the idle tracks of it and those above it */
    double used_below;             /* once it has been chosen for */
    double own_skew;               /* metres, from its rotations that are not unit */
    double skew;                   /* with those above it */
    mwi_pose_block source, chosen; /* at the block that is being refined */
} posed_link;

typedef struct tree {
    mwi_job *job;
    const mwi_clip_plan *plan;
    mwi_chain_link *links; /* all of the plan's */
    mw_index top, end;
    mwi_times times; /* the last is repeated to fill a block */
    size_t blocks;
    posed_link *posed;       /* from `top` on */
    mwi_value_block *values; /* for their rows */
    size_t values_used;

    /* The poses of links with children to come. Those from `depth` on are spare. */
    MWI_LIST(mwi_lane_pose) stack;
    size_t depth;
    mwi_pose_block *trial_pose;
    mwi_value_block *rows; /* of the link that is being chosen for, by property; then a trial's */
    float *spheres;        /* for each block */
    double *translations;  /* the source's */
    mwi_series keys;       /* with room for any track's */
} tree;

/* The link that is being chosen for. */
typedef struct visit {
    mw_index index;
    posed_link *posed;
    mwi_lane_pose parent, *pose;
    usage used; /* as shares of the limits */
} visit;

static void fill_block(const double *value, size_t width, mwi_value_block *out) {
    for (size_t k = 0; k < 4; k++) {
        for (size_t l = 0; l < MWI_LANES; l++) {
            out->v[k][l] = k < width ? (float)value[k] : 0;
        }
    }
}

static size_t blocks_of(const tree *work, const mwi_sampled_curve *sampled) {
    return sampled->samples.count > 1 ? work->blocks : 1;
}

/* NULL keys are the source's. */
static void play_row(const tree *work, const mwi_sampled_curve *sampled, const mwi_series *keys,
                     mwi_value_block *out) {
    const bool spline = keys == NULL && sampled->curve->interpolation == MW_CUBIC;
    const mwi_series *played = keys != NULL ? keys : &sampled->samples;
    const bool moves = sampled->property == MW_TRANSLATION;
    if (sampled->property == MW_ROTATION && !spline && sampled->curve->interpolation != MW_STEP) {
        mwi_lanes_play_rotations(work->job->ctx, played, work->times.items,
                                 blocks_of(work, sampled), out);
        return;
    }
    size_t cursor = 0;
    for (size_t i = 0; i < blocks_of(work, sampled) * MWI_LANES; i++) {
        double value[4] = {0};
        if (spline) {
            mwi_curve_evaluate(sampled->curve, work->times.items[i],
                               sampled->property == MW_ROTATION, value);
        } else {
            mwi_sampled_play(sampled, played, work->times.items[i], &cursor, value);
        }
        for (size_t k = 0; moves && k < 3; k++) {
            if (keys == NULL) {
                work->translations[3 * i + k] = value[k];
            } else {
                value[k] -= work->translations[3 * i + k];
            }
        }
        for (size_t k = 0; k < 4; k++) {
            out[i / MWI_LANES].v[k][i % MWI_LANES] = (float)value[k];
        }
    }
}

/* Any choice but the source's. Returns its unit error. */
static double play_choice(tree *work, const mwi_track *track, size_t choice, mwi_value_block *out) {
    const mw_context *ctx = work->job->ctx;
    double unit_error = 0;
    if (choice == MWI_AT_REST) {
        work->keys.count = 1;
        work->keys.times[0] = 0;
        mwi_track_rest(work->plan->rig, track, work->keys.values);
    } else {
        unit_error = mwi_sampled_round_keys(ctx, track->sampled,
                                            &track->sampled->encodings.items[choice], &work->keys);
    }
    play_row(work, track->sampled, &work->keys, out);
    return unit_error;
}

/* Unit errors have random signs and generous levers, so they add up as squares. */
static double add_skews(double a, double b) {
    return sqrt(a * a + b * b);
}

/* Exporters bake the rest pose with the noise of floats. Such a track is posed as if it had none,
 * and its error comes off the limits. */
static bool is_idle(const mwi_track *track) {
    return track == NULL ||
           (track->choice == MWI_AT_REST && track->error <= IDLE_SHARE * track->safe);
}

static mwi_value_block *take_blocks(tree *work, size_t count) {
    work->values_used += count;
    return work->values + work->values_used - count;
}

/* Fills a link's rows with the source, and with the choices that are settled. */
static void play_link(tree *work, const mwi_chain_link *link, posed_link *posed) {
    static const mwi_value_block zeros = {{{0}}};
    mw_transform stored = mwi_node_transform(&work->plan->rig->scene->nodes.items[link->node]);
    mwi_quat_store(stored.rotation, mwi_rotation_unit(mwi_quat_load(stored.rotation)));
    const double *const places[] = {stored.translation, stored.rotation, stored.scale};
    for (size_t k = 0; k < 3; k++) {
        const mwi_track *track = link->tracks[k];
        const size_t count = is_idle(track) ? 1 : blocks_of(work, track->sampled);
        mwi_value_block *source = take_blocks(work, count);
        posed->node.source[k] = (mwi_value_row){source, count > 1};
        posed->node.chosen[k] =
            k == MW_TRANSLATION ? (mwi_value_row){&zeros, false} : posed->node.source[k];
        if (is_idle(track)) {
            posed->idle_error += track != NULL ? track->lever * track->error : 0;
            fill_block(places[k], k == MW_ROTATION ? 4 : 3, source);
            continue;
        }
        play_row(work, track->sampled, NULL, source);
        if (track->choice != 0) {
            mwi_value_block *chosen = take_blocks(work, count);
            posed->own_skew += track->lever * play_choice(work, track, track->choice, chosen);
            posed->node.chosen[k] = (mwi_value_row){chosen, count > 1};
        }
    }
}

/* The most of its limit that a box below the link uses in one block. It leaves out those in spheres
 * that use no more than `clear`. */
static double refine(const tree *work, mw_index index, size_t block, mwi_lane_pose pose,
                     double clear) {
    const mw_context *ctx = work->job->ctx;
    double worst = 0;
    size_t visits = 0;
    for (mw_index i = index + 1; i < work->links[index].end && worst <= 1; visits++) {
        posed_link *posed = &work->posed[i - work->top];
        posed_link *above = &work->posed[work->links[i].parent - work->top];
        const mwi_lane_pose parent =
            work->links[i].parent == index ? pose : (mwi_lane_pose){&above->source, &above->chosen};
        const mwi_lane_pose own = {&posed->source, &posed->chosen};
        float sphere = 0;
        posed->skew = add_skews(above->skew, posed->own_skew);
        mwi_lanes_pose_source(ctx, &posed->node, block, 1, parent, own);
        const double box =
            (mwi_lanes_pose_chosen(ctx, &posed->node, block, 1, parent, own, &sphere) +
             posed->skew) /
            posed->limits.box;
        const double below = ((double)sphere + posed->skew) / posed->limits.below;
        if (below > 1 && visits >= MOST_REFINED) {
            return HUGE_VAL;
        }
        worst = box > worst ? box : worst;
        i = below <= clear || below <= worst || visits >= MOST_REFINED ? work->links[i].end : i + 1;
    }
    return worst;
}

/* A sphere that fits stands for its boxes. Where some do not, the worst block is posed in full to
 * learn what is used, and the others only as far as it takes to be sure of the bound. */
static double use_below(const tree *work, const visit *at, mwi_lane_pose own) {
    const posed_link *posed = at->posed;
    size_t worst = 0;
    for (size_t i = 1; i < work->blocks; i++) {
        worst = work->spheres[i] > work->spheres[worst] ? i : worst;
    }
    double used = 0;
    for (size_t n = 0; n < work->blocks && used <= 1; n++) {
        const size_t i = (worst + n) % work->blocks;
        const double sphere = ((double)work->spheres[i] + posed->skew) / posed->limits.below;
        if (n == 0 && sphere <= 1) {
            return SPHERE_FILL * sphere;
        }
        if (!(sphere <= 1)) {
            const mwi_lane_pose block = {own.source + i, own.chosen + i};
            used = fmax(used, refine(work, at->index, i, block, n == 0 ? 0 : 1));
        }
    }
    return used;
}

/* Poses the link into `out`, with its present rows and skew. `known` is what is used below it, or
 * negative if that has to be found. */
static usage use_of(const tree *work, const visit *at, double known, mwi_pose_block *out) {
    const posed_link *posed = at->posed;
    const mwi_lane_pose own = {at->pose->source, out};
    const double box = mwi_lanes_pose_chosen(work->job->ctx, &posed->node, 0, work->blocks,
                                             at->parent, own, work->spheres);
    const double used = (box + posed->skew) / posed->limits.box;
    return (usage){used, known < 0 && used <= 1 ? use_below(work, at, own) : fmax(known, 0)};
}

/* The choice for one track. */
typedef struct contest {
    mwi_track *track;
    double finest;         /* the link's `floor_below` */
    usage keys;            /* of the tracks that will share what it leaves */
    usage before;          /* as used without it */
    double skew;           /* likewise */
    usage rates;           /* what it adds to the squares of those, for a squared unit of error */
    double floor, ceiling; /* errors that are still worth a trial lie between these */
    double cost;           /* of its present choice */
} contest;

/* Dropping a track counts as the encoding after its last. */
static mwi_encoding encoding_at(const mwi_track *track, size_t index) {
    return index < track->sampled->encodings.count ? track->sampled->encodings.items[index]
                                                   : (mwi_encoding){.error = track->rest_error};
}

/* What each key to come costs when they have `room` left, as a squared share of the bound.
 * Rotations need `finest` of it, and with less some must stay floats. */
static double price_of(double room, double finest) {
    const double knee = 0.001 + finest / FLOAT_PREMIUM;
    const double spare = room + 0.001 - finest;
    return BYTES_PER_KEY * (spare > knee ? (double)-logf((float)spare)
                                         : (double)-logf((float)knee) + 1 - spare / knee);
}

/* Takes the squares of what is used. */
static double cost_of(const contest *with, double bytes, double box, double below) {
    if (!(box <= 1 && below <= 1)) {
        return HUGE_VAL;
    }
    return bytes + (with->keys.box > 0 ? with->keys.box * price_of(1 - box, 0) : 0) +
           (with->keys.below > 0 ? with->keys.below * price_of(1 - below, with->finest) : 0);
}

/* The encoding that promises to cost least, if errors add up as squares; or 0 if none gains. */
static size_t most_promising(const contest *with) {
    const mwi_track *track = with->track;
    double lowest = with->cost - LEAST_GAIN * encoding_at(track, track->choice).bytes;
    size_t best = 0;
    for (size_t i = track->sampled->encodings.count; i > 0; i--) {
        const mwi_encoding encoding = encoding_at(track, i);
        const size_t choice = i < track->sampled->encodings.count ? i : MWI_AT_REST;
        if (choice != track->choice && encoding.error > with->floor &&
            encoding.error < with->ceiling && encoding.bytes < with->cost) {
            const double squared = OPTIMISM * encoding.error * encoding.error;
            const double cost =
                cost_of(with, encoding.bytes,
                        with->before.box * with->before.box + with->rates.box * squared,
                        with->before.below * with->before.below + with->rates.below * squared);
            best = cost < lowest ? choice : best;
            lowest = cost < lowest ? cost : lowest;
        }
    }
    return best;
}

static double rate_of(double before, double after, double error) {
    return after > before && error > 0 ? (after * after - before * before) / (error * error) : 0;
}

/* Takes the choice if it costs less, and learns from it either way. */
static void try_choice(tree *work, visit *at, contest *with, size_t choice) {
    mwi_track *track = with->track;
    posed_link *posed = at->posed;
    const mw_property property = track->sampled->property;
    const mwi_encoding encoding = encoding_at(track, choice);
    const size_t blocks = blocks_of(work, track->sampled);
    mwi_value_block *trial = work->rows + 3 * work->blocks;
    const double unit_error = play_choice(work, track, choice, trial);
    if (property != MW_TRANSLATION &&
        !(unit_error + mwi_lanes_distance(work->job->ctx, trial, posed->node.source[property],
                                          blocks, property == MW_ROTATION) <=
          track->sampled->max_error)) {
        with->ceiling = encoding.error;
        return;
    }
    const mwi_value_row chosen = posed->node.chosen[property];
    const double skew = posed->skew;
    posed->skew = add_skews(with->skew, track->lever * unit_error);
    posed->node.chosen[property] = (mwi_value_row){trial, blocks > 1};
    const usage used = use_of(work, at, -1, work->trial_pose);
    with->rates = (usage){rate_of(with->before.box, used.box, encoding.error),
                          rate_of(with->before.below, used.below, encoding.error)};
    const double cost = cost_of(with, encoding.bytes, used.box * used.box, used.below * used.below);
    if (!(cost < with->cost)) {
        const bool coarser = encoding.error >= encoding_at(track, track->choice).error;
        *(coarser ? &with->ceiling : &with->floor) = encoding.error;
        posed->node.chosen[property] = chosen;
        posed->skew = skew;
        return;
    }
    mwi_pose_block *spare = at->pose->chosen;
    at->pose->chosen = work->trial_pose;
    work->trial_pose = spare;
    posed->node.chosen[property].blocks =
        memcpy(work->rows + property * work->blocks, trial, blocks * sizeof *trial);
    at->used = used;
    with->cost = cost;
    track->choice = choice;
}

static double open_keys(const mwi_chain_link *link) {
    double keys = 0;
    for (size_t k = 0; k < 3; k++) {
        const mwi_track *track = link->tracks[k];
        if (track != NULL && !track->settled) {
            const bool moves = track->sampled->extent > track->sampled->max_error;
            keys += (double)track->sampled->candidates.count * (moves ? 1 : STILL_KEY);
        }
    }
    return keys;
}

static void choose(tree *work, visit *at, mwi_track *track) {
    const mwi_chain_link *link = &work->links[at->index];
    const usage limits = at->posed->limits;
    track->settled = true;
    const double own = open_keys(link);
    const bool leaf = isinf(limits.below);
    const bool moves = track->sampled->property == MW_TRANSLATION;
    const double nearer = moves || link->reach == 0 ? 1 : link->radius / link->reach;
    const double rate =
        (leaf ? 1 : SPHERE_FILL) * track->lever * nearer / (leaf ? limits.box : limits.below);
    contest with = {.track = track,
                    .finest = link->floor_below,
                    .keys = {own, link->keys_below + (leaf ? 0 : own)},
                    .before = at->used,
                    .skew = at->posed->skew,
                    .rates = {leaf ? rate * rate : 0, leaf ? 0 : rate * rate},
                    .floor = -1,
                    .ceiling = HUGE_VAL};
    with.cost = cost_of(&with, encoding_at(track, 0).bytes, at->used.box * at->used.box,
                        at->used.below * at->used.below);
    if (moves) { /* for `translations` */
        play_row(work, track->sampled, NULL, work->rows + 3 * work->blocks);
    }
    for (int trials = 0; trials < TRIALS || track->choice == 0; trials++) {
        const size_t choice = most_promising(&with);
        if (choice == 0) {
            break;
        }
        try_choice(work, at, &with, choice);
    }
}

static double noise_of(const mwi_chain_link *link) {
    return FLOAT_NOISE * link->parent_stretch * link->scale * link->reach;
}

/* The radius about its parent that a subtree counts as, where the bound is `allowance`. */
static double radius_from(const mwi_chain_link *child, double allowance) {
    return (child->offset + child->scale * child->radius) *
           (child->allowance > 0 ? allowance / child->allowance : 1);
}

/* Nothing above a link with no allowance has an error, so it needs no limit. */
static double limit_of(double metres) {
    return metres > 0 ? metres : DBL_MIN;
}

static void set_limits(const tree *work, mw_index index, posed_link *posed) {
    const mwi_chain_link *link = &work->links[index];
    const mw_bounds *box = &work->plan->rig->nodes[link->node].box;
    const double unseen = noise_of(link) + posed->idle_error;
    posed->limits.box = HUGE_VAL;
    if (!mwi_bounds_is_empty(box)) {
        posed->limits.box = limit_of(mwi_rig_allowance(work->plan->rig, link->node) - unseen);
        for (size_t k = 0; k < 3; k++) {
            posed->node.middle[k] = (float)((box->high[k] + box->low[k]) / 2);
            posed->node.half[k] = (float)((box->high[k] - box->low[k]) / 2);
        }
    }
    double allowance = HUGE_VAL;
    double reserved = 0;
    for (mw_index i = index + 1; i < link->end; i = work->links[i].end) {
        allowance = fmin(allowance, work->links[i].allowance);
        reserved = fmax(reserved, work->links[i].reserved / limit_of(work->links[i].allowance));
    }
    for (mw_index i = index + 1; i < link->end; i = work->links[i].end) {
        posed->node.radius =
            fmaxf(posed->node.radius, (float)radius_from(&work->links[i], allowance));
    }
    posed->limits.below = limit_of(allowance * (1 - reserved) - unseen);
}

static bool prepare_links(tree *work) {
    size_t count = 0;
    for (size_t i = 3 * (size_t)work->top; i < 3 * (size_t)work->end; i++) {
        const mwi_track *track = work->links[i / 3].tracks[i % 3];
        count +=
            is_idle(track) ? 1 : blocks_of(work, track->sampled) * (track->choice != 0 ? 2 : 1);
    }
    work->values = mwi_alloc(work->job, count, sizeof *work->values);
    work->posed = mwi_alloc(work->job, work->end - work->top, sizeof *work->posed);
    for (mw_index i = work->top; i < work->end && mwi_ok(work->job); i++) {
        const mwi_chain_link *link = &work->links[i];
        posed_link *posed = &work->posed[i - work->top];
        posed->own_skew = 0;
        posed->idle_error = i > work->top ? work->posed[link->parent - work->top].idle_error : 0;
        posed->node = (mwi_lane_node){.fixed = link->tracks[0] == NULL && link->tracks[1] == NULL &&
                                               link->tracks[2] == NULL};
        if (posed->node.fixed) {
            const mwi_matrix stored =
                mwi_node_matrix(&work->plan->rig->scene->nodes.items[link->node]);
            for (size_t k = 0; k < 9; k++) {
                posed->node.axes[k] = (float)stored.m[k / 3 * 4 + k % 3];
            }
        }
        play_link(work, link, posed);
        set_limits(work, i, posed);
    }
    return mwi_ok(work->job);
}

static void visit_link(tree *work, mw_index index, mwi_lane_pose parent, mwi_lane_pose *own) {
    static const mw_property order[] = {MW_SCALE, MW_TRANSLATION, MW_ROTATION};
    const mwi_chain_link *link = &work->links[index];
    visit at = {index, &work->posed[index - work->top], parent, own, {0, 0}};
    const double inherited = index > work->top ? work->posed[link->parent - work->top].skew : 0;
    at.posed->skew = add_skews(inherited, at.posed->own_skew);
    mwi_lanes_pose_source(work->job->ctx, &at.posed->node, 0, work->blocks, parent, *own);
    const bool on_chain = index > work->top && link->parent + 1 == index && link->end > index + 1 &&
                          link->end == work->links[link->parent].end;
    at.used = use_of(work, &at, on_chain ? work->posed[link->parent - work->top].used_below : -1,
                     own->chosen);
    for (size_t k = 0; k < 3; k++) {
        mwi_track *track = link->tracks[order[k]];
        if (track != NULL && !track->settled) {
            choose(work, &at, track);
        }
    }
    at.posed->used_below = at.used.below;
}

/* Makes sure of a spare pose on the stack. */
static bool grow_stack(tree *work) {
    mwi_lane_pose *added =
        work->depth == work->stack.count ? MWI_PUSH(work->job, &work->stack) : NULL;
    if (added != NULL) {
        added->source = mwi_alloc(work->job, work->blocks, sizeof *added->source);
        added->chosen = mwi_alloc(work->job, work->blocks, sizeof *added->chosen);
    }
    return mwi_ok(work->job);
}

static void pose_above(tree *work) {
    const mwi_rig *rig = work->plan->rig;
    const mw_index parent = rig->scene->nodes.items[work->links[work->top].node].parent;
    const mwi_matrix above =
        parent != MW_NONE ? rig->stored->nodes[parent].world : mwi_matrix_identity();
    mwi_pose_block block = {{{0}}, {{0}}};
    for (size_t i = 0; i < 9; i++) {
        for (size_t l = 0; l < MWI_LANES; l++) {
            block.axes[i][l] = (float)above.m[i / 3 * 4 + i % 3];
        }
    }
    for (size_t i = 0; i < work->blocks; i++) {
        work->stack.items[0].source[i] = work->stack.items[0].chosen[i] = block;
    }
    work->depth = 1;
}

/* A parent leaves the stack with its last child, so a long chain needs no more memory than a short
 * one. A subtree with nothing left to choose is skipped. */
static void walk(tree *work) {
    pose_above(work);
    for (mw_index i = work->top; i < work->end && grow_stack(work);) {
        const mwi_chain_link *link = &work->links[i];
        mwi_lane_pose *own = &work->stack.items[work->depth];
        if (link->keys_below + open_keys(link) > 0) {
            visit_link(work, i, own[-1], own);
        }
        if (i == work->top || link->end == work->links[link->parent].end) {
            const mwi_lane_pose spare = own[-1];
            own[-1] = *own;
            *own = spare;
            work->depth--;
        }
        work->depth += link->keys_below > 0;
        i = link->keys_below > 0 ? i + 1 : link->end;
    }
}

static double finest_of(const mwi_chain_link *link) {
    const mwi_track *turned = link->tracks[MW_ROTATION];
    if (turned == NULL || turned->settled ||
        turned->sampled->extent <= turned->sampled->max_error) {
        return 0;
    }
    const double share =
        FINEST_TURN * link->parent_stretch * link->scale * link->radius / link->allowance;
    return share * share;
}

/* Its children's are known. */
static void find_radius(const tree *work, mw_index index) {
    mwi_chain_link *link = &work->links[index];
    const mw_bounds *box = &work->plan->rig->nodes[link->node].box;
    const double allowance = mwi_rig_allowance(work->plan->rig, link->node);
    const mwi_matrix identity = mwi_matrix_identity();
    if (!mwi_bounds_is_empty(box) && allowance > 0) {
        link->radius = mwi_box_reach(box, &identity) * link->allowance / allowance;
    }
    for (mw_index i = index + 1; i < link->end; i = work->links[i].end) {
        link->radius = fmax(link->radius, radius_from(&work->links[i], link->allowance));
    }
}

/* Fills in what the links know of their subtrees. False if the tree is no case for floats. */
static bool survey(const tree *work) {
    bool fits = true;
    for (mw_index i = work->end; i-- > work->top;) {
        mwi_chain_link *link = &work->links[i];
        for (size_t k = 0; k < 3; k++) {
            link->reserved +=
                link->tracks[k] != NULL ? link->tracks[k]->lever * link->tracks[k]->error : 0;
        }
        find_radius(work, i);
        if (i > work->top) {
            mwi_chain_link *parent = &work->links[link->parent];
            parent->keys_below += link->keys_below + open_keys(link);
            parent->floor_below = fmax(parent->floor_below, link->floor_below + finest_of(link));
            parent->reserved = fmax(parent->reserved, link->reserved);
        }
        fits &=
            link->offset < LARGEST_SIZE && link->reach < LARGEST_SIZE &&
            link->parent_stretch < LARGEST_SIZE && link->scale < LARGEST_SIZE &&
            link->parent_stretch * link->scale < LARGEST_SIZE &&
            (open_keys(link) == 0 || link->allowance > fmax(8 * noise_of(link), 1 / LARGEST_SIZE));
    }
    return fits && work->links[work->top].keys_below + open_keys(&work->links[work->top]) > 0;
}

bool mwi_clip_plan_search(mwi_job *job, const mwi_clip_plan *plan, mw_index top) {
    mwi_chain_link *links = plan->links.items;
    tree work = {.job = job, .plan = plan, .links = links, .top = top, .end = links[top].end};
    if (survey(&work) && mwi_clip_plan_list_times(job, plan, top, &work.times)) {
        work.blocks = work.times.count / MWI_LANES;
        work.trial_pose = mwi_alloc(job, work.blocks, sizeof *work.trial_pose);
        work.rows = mwi_alloc(job, work.blocks, 4 * sizeof *work.rows);
        work.spheres = mwi_alloc(job, work.blocks, sizeof *work.spheres);
        work.translations = mwi_alloc(job, work.times.count, 3 * sizeof *work.translations);
        if (mwi_series_create(job, work.times.count, 4, &work.keys) && prepare_links(&work) &&
            grow_stack(&work)) {
            walk(&work);
        }
    }
    for (size_t i = 0; i < work.stack.count; i++) {
        mwi_free(job->ctx, work.stack.items[i].source);
        mwi_free(job->ctx, work.stack.items[i].chosen);
    }
    void *const blocks[] = {work.trial_pose,  work.rows,    work.translations, work.times.items,
                            work.stack.items, work.spheres, work.values,       work.posed};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    mwi_series_free(job->ctx, &work.keys);
    return mwi_ok(job);
}
