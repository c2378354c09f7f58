/* Rate-distortion optimisation of a clip. Errors seldom peak together or point one way, so the safe
 * choices use a small part of the bound. This poses a tree of links at all its times, and takes
 * smaller encodings for as long as every box stays within its allowance: first with one Lagrange
 * multiplier (the price of error) for all channels, and then greedily, channel by channel. */
#include "base/sort.h"
#include "math/bounds.h"
#include "optimize/motion/plan.h"
#include "scene/curve.h"

enum {
    /* A cell is a link at a time. A tree with too many keeps its safe choices. */
    MOST_CELLS = 1 << 20,
    FREE_CELLS = 1 << 14,
    CELLS_PER_SAMPLE = 32,

    PRICE_ROUNDS = 6,
    SINGLE_ROUNDS = 4,
    VISITS_PER_CELL = 64 /* a limit for deep trees, where each trial poses most of the links */
};

typedef struct tree {
    mwi_job *job;
    const mwi_clip_plan *plan;
    const mwi_chain_link *links; /* all of the plan's */
    mw_index top, end;
    mwi_matrix above;
    mwi_times times;
    MWI_LIST(mwi_track *) tracks;

    /* For each link, a row with a matrix for each time. */
    mwi_matrix *wanted; /* in the world, by the source */
    mwi_matrix *locals; /* as chosen */

    /* For each link. */
    mwi_matrix *worlds;
    double *skews; /* metres, with those of the links above */
    double *limits;
    bool *stale; /* its row of `locals` is not as chosen */

    size_t worst_time; /* where the last trial failed, as the next one likely will */
    size_t visits;
} tree;

static const mwi_encoding *chosen_encoding(const mwi_track *track, size_t choice) {
    return choice != MWI_AT_REST ? &track->sampled->encodings.items[choice] : NULL;
}

static double bytes_of(const mwi_track *track, size_t choice) {
    return choice != MWI_AT_REST ? chosen_encoding(track, choice)->bytes : 0;
}

static double metres_of(const mwi_track *track, size_t choice) {
    const mwi_encoding *encoding = chosen_encoding(track, choice);
    return track->lever *
           (encoding != NULL ? encoding->error + encoding->unit_error : track->rest_error);
}

static void play(const mwi_sampled_curve *sampled, const mwi_series *keys, double time,
                 size_t *cursor, double *out) {
    if (keys->count > 0) {
        mwi_sampled_play(sampled, keys, time, cursor, out);
    } else if (sampled->curve->interpolation == MW_CUBIC) {
        mwi_curve_evaluate(sampled->curve, time, sampled->property == MW_ROTATION, out);
    } else {
        mwi_sampled_play(sampled, &sampled->samples, time, cursor, out);
    }
}

/* Fills a link's row with its matrices within its parent, by the source or as chosen. */
static void play_link(const tree *work, const mwi_chain_link *link, bool source, mwi_matrix *row) {
    const mw_node *node = &work->plan->rig->scene->nodes.items[link->node];
    mw_transform transform = mwi_node_transform(node);
    double *const places[] = {transform.translation, transform.rotation, transform.scale};
    const mwi_sampled_curve *curves[3] = {NULL};
    mwi_series keys[3] = {{0}};
    size_t cursors[3] = {0};
    bool moves = false;
    for (size_t k = 0; k < 3; k++) {
        const mwi_track *track = link->tracks[k];
        if (track == NULL || (!source && track->choice == MWI_AT_REST)) {
            continue;
        }
        curves[k] = track->sampled;
        moves = true;
        if (!source && chosen_encoding(track, track->choice)->key_count > 0) {
            mwi_sampled_make_keys(work->job, curves[k], chosen_encoding(track, track->choice),
                                  &keys[k]);
        }
    }
    const mwi_matrix stored = mwi_node_matrix(node);
    for (size_t i = 0; i < work->times.count && mwi_ok(work->job); i++) {
        for (size_t k = 0; k < 3; k++) {
            if (curves[k] != NULL && (i == 0 || curves[k]->extent > 0)) {
                play(curves[k], &keys[k], work->times.items[i], &cursors[k], places[k]);
            }
        }
        row[i] = moves ? mwi_matrix_compose(&transform) : stored;
    }
    for (size_t k = 0; k < 3; k++) {
        mwi_series_free(work->job->ctx, &keys[k]);
    }
}

static mwi_matrix *row_of(const tree *work, mwi_matrix *rows, mw_index link) {
    return rows + (size_t)(link - work->top) * work->times.count;
}

static void pose_source(const tree *work) {
    for (mw_index link = work->top; link < work->end; link++) {
        const mw_index parent = work->links[link].parent;
        mwi_matrix *row = row_of(work, work->wanted, link);
        play_link(work, &work->links[link], true, row);
        for (size_t i = 0; i < work->times.count && mwi_ok(work->job); i++) {
            const mwi_matrix *outer =
                parent != MW_NONE ? &row_of(work, work->wanted, parent)[i] : &work->above;
            row[i] = mwi_matrix_multiply(outer, &row[i]);
        }
        work->stale[link - work->top] = true;
    }
}

/* The poses have unit rotations, so unit errors come off the allowances. Their signs are
 * random, and their levers generous, so they add up as squares. */
static void refresh(tree *work) {
    for (mw_index i = work->top; i < work->end; i++) {
        const mwi_chain_link *link = &work->links[i];
        const mwi_track *turned = link->tracks[MW_ROTATION];
        double unit_error = link->parent != MW_NONE ? work->skews[link->parent - work->top] : 0;
        if (turned != NULL && turned->choice != MWI_AT_REST) {
            unit_error = hypot(unit_error,
                               turned->lever * chosen_encoding(turned, turned->choice)->unit_error);
        }
        work->skews[i - work->top] = unit_error;
        work->limits[i - work->top] = mwi_rig_allowance(work->plan->rig, link->node) - unit_error;
        if (work->stale[i - work->top]) {
            play_link(work, link, false, row_of(work, work->locals, i));
            work->stale[i - work->top] = false;
        }
    }
    work->visits += work->end - work->top;
}

static bool fits_at(tree *work, mw_index first, size_t time) {
    mwi_matrix *worlds = work->worlds;
    mwi_matrix outer = row_of(work, work->locals, first)[time];
    for (mw_index i = work->links[first].parent; i != MW_NONE; i = work->links[i].parent) {
        outer = mwi_matrix_multiply(&row_of(work, work->locals, i)[time], &outer);
        work->visits++;
    }
    for (mw_index i = first; i < work->links[first].end; i++) {
        const mwi_chain_link *link = &work->links[i];
        const mw_bounds *box = &work->plan->rig->nodes[link->node].box;
        mwi_matrix *world = &worlds[i - work->top];
        *world = i == first ? mwi_matrix_multiply(&work->above, &outer)
                            : mwi_matrix_multiply(&worlds[link->parent - work->top],
                                                  &row_of(work, work->locals, i)[time]);
        work->visits++;
        if (!mwi_bounds_is_empty(box) && link->allowance > 0) {
            const mwi_matrix error =
                mwi_matrix_difference(world, &row_of(work, work->wanted, i)[time]);
            if (!(mwi_box_reach(box, &error) <= work->limits[i - work->top])) {
                return false;
            }
        }
    }
    return true;
}

/* Whether the subtree of `first`, as chosen, keeps the bound at all times. */
static bool fits(tree *work, mw_index first) {
    refresh(work);
    for (size_t i = 0; i < work->times.count && mwi_ok(work->job); i++) {
        const size_t time = (work->worst_time + i) % work->times.count;
        if (!fits_at(work, first, time)) {
            work->worst_time = time;
            return false;
        }
    }
    return mwi_ok(work->job);
}

static void choose(const tree *work, mwi_track *track, size_t choice) {
    work->stale[track->link - work->top] |= choice != track->choice;
    track->choice = choice;
}

/* A sampled curve that other channels have too keeps the encoding that is safe for them all. */
static size_t last_encoding(const mwi_track *track) {
    return track->sampled->users > 1 ? track->safe_encoding : track->sampled->encodings.count - 1;
}

/* Independent errors add up as squares, and one that moves many links counts for more. `price` is
 * in bytes for the square of the whole allowance. */
static size_t best_at_price(const tree *work, const mwi_track *track, double price) {
    const double allowance = work->links[track->link].allowance;
    const double burden = sqrt(work->links[track->link].end - track->link);
    size_t best = track->safe_encoding;
    double lowest = HUGE_VAL;
    for (size_t i = track->safe_encoding; i <= last_encoding(track) + 1; i++) {
        const size_t choice = i <= last_encoding(track) ? i : MWI_AT_REST;
        const double share = metres_of(track, choice) / allowance;
        const double cost = bytes_of(track, choice) + price * burden * share * share;
        if (cost < lowest) {
            lowest = cost;
            best = choice;
        }
    }
    return best;
}

/* With HUGE_VAL, the safe choices. */
static void choose_at_price(const tree *work, double price) {
    for (size_t i = 0; i < work->tracks.count; i++) {
        mwi_track *track = work->tracks.items[i];
        choose(work, track,
               isinf(price) ? track->safe_encoding : best_at_price(work, track, price));
    }
}

static void search_price(tree *work) {
    const double times = (double)work->times.count;
    double low = times / 256;
    double high = times * 64;
    double fitting = HUGE_VAL;
    for (int i = 0; i < PRICE_ROUNDS; i++) {
        const double price = sqrt(low * high);
        choose_at_price(work, price);
        if (fits(work, work->top)) {
            fitting = high = price;
        } else {
            low = price;
        }
    }
    choose_at_price(work, fitting);
}

/* The next smaller choice, or the same one if there is none. */
static size_t next_choice(const mwi_track *track) {
    if (track->choice < last_encoding(track)) {
        return track->choice + 1;
    }
    return isfinite(track->rest_error) ? MWI_AT_REST : track->choice;
}

static bool try_choice(tree *work, mwi_track *track, size_t choice) {
    const size_t before = track->choice;
    choose(work, track, choice);
    if (!fits(work, track->link)) {
        choose(work, track, before);
    }
    return track->choice != before;
}

/* Takes the greatest savings first. A channel that fails is not tried again. */
static void search_singly(tree *work) {
    const size_t most_visits = VISITS_PER_CELL * work->times.count * (work->end - work->top);
    size_t count = work->tracks.count;
    uint64_t *queue = mwi_alloc(work->job, count, 2 * sizeof *queue);
    for (size_t i = 0; queue != NULL && i < count; i++) {
        queue[i] = i;
    }
    for (int round = 0; queue != NULL && round < SINGLE_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            const mwi_track *track = work->tracks.items[(uint32_t)queue[i]];
            const double saved =
                bytes_of(track, track->choice) - bytes_of(track, next_choice(track));
            queue[i] = mwi_keyed(~mwi_float_key((float)saved), (uint32_t)queue[i]);
        }
        mwi_sort_keyed(queue, queue + count, count);
        size_t kept = 0;
        for (size_t i = 0; i < count && work->visits < most_visits; i++) {
            mwi_track *track = work->tracks.items[(uint32_t)queue[i]];
            if (next_choice(track) != track->choice &&
                try_choice(work, track, next_choice(track))) {
                queue[kept++] = queue[i];
            }
        }
        count = kept;
    }
    mwi_free(work->job->ctx, queue);
}

/* Lists the times, and the tracks that have a choice left. False if no search is needed. */
static bool gather(tree *work) {
    const mwi_series *previous = NULL;
    size_t samples = 0;
    for (size_t i = 3 * (size_t)work->top; i < 3 * (size_t)work->end; i++) {
        mwi_track *track = work->links[i / 3].tracks[i % 3];
        if (track == NULL) {
            continue;
        }
        const mwi_series *own = &track->sampled->samples;
        const size_t size = own->count * sizeof *own->times;
        samples += own->count;
        if (previous == NULL || previous->count != own->count ||
            memcmp(previous->times, own->times, size) != 0) {
            double *added = MWI_EXTEND(work->job, &work->times, own->count);
            if (added == NULL || work->times.count > 4 * (size_t)MOST_CELLS) {
                return false;
            }
            memcpy(added, own->times, size);
        }
        previous = own;
        if (next_choice(track) != track->choice &&
            mwi_list_reserve(work->job, &work->tracks, 1, sizeof(mwi_track *))) {
            work->tracks.items[work->tracks.count++] = track;
        }
    }
    const size_t most = mwi_min(MOST_CELLS, FREE_CELLS + CELLS_PER_SAMPLE * samples);
    return work->tracks.count > 0 && mwi_times_merge(work->job, &work->times) &&
           work->times.count <= most / (work->end - work->top);
}

bool mwi_clip_plan_search(mwi_job *job, const mwi_clip_plan *plan, mw_index top) {
    const mwi_chain_link *links = plan->links.items;
    const mw_index parent = plan->rig->scene->nodes.items[links[top].node].parent;
    tree work = {.job = job, .plan = plan, .links = links, .top = top, .end = links[top].end};
    work.above = parent != MW_NONE ? plan->rig->stored->nodes[parent].world : mwi_matrix_identity();
    if (gather(&work)) {
        const size_t count = work.end - top;
        work.wanted = mwi_alloc(job, count * work.times.count, sizeof *work.wanted);
        work.locals = mwi_alloc(job, count * work.times.count, sizeof *work.locals);
        work.worlds = mwi_alloc(job, count, sizeof *work.worlds);
        work.skews = mwi_alloc(job, count, sizeof *work.skews);
        work.limits = mwi_alloc(job, count, sizeof *work.limits);
        work.stale = mwi_alloc(job, count, sizeof *work.stale);
        if (mwi_ok(job)) {
            pose_source(&work);
            search_price(&work);
            search_singly(&work);
        }
    }
    void *const blocks[] = {work.wanted, work.locals, work.worlds,      work.skews,
                            work.limits, work.stale,  work.times.items, work.tracks.items};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    return mwi_ok(job);
}
