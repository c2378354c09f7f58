/* Conservative error bounds. A channel's lever arm turns its error into metres. Choices are safe
 * without measuring if their errors, each times its lever arm, add up to no more than the allowance
 * along any chain of nodes. */
#include "optimize/motion/plan.h"

#include "base/map.h"
#include "base/sort.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "scene/curve.h"

/* Caps that hold however small a mesh is: a rotation error shows in its shading, and a scale error
 * in its size. */
#define MAX_ANGLE_ERROR 0.02
#define MAX_SCALE_ERROR 0.01

/* A lever arm assumes a fully extended chain, so somewhat more than it allows may prove to fit. */
#define LEVER_SLACK 1.5

/* A channel that is nearly constant needs little of the bound. */
#define STILL_SHARE (1.0 / 16)

/* In a scene. Searching so many for times of their own takes about a millisecond. */
#define FEW_KEYS 20000

void mwi_clip_plan_free(const mw_context *ctx, mwi_clip_plan *plan) {
    for (size_t i = 0; i < plan->curve_count; i++) {
        mwi_sampled_free(ctx, &plan->curves[i]);
    }
    mwi_free(ctx, plan->curves);
    mwi_free(ctx, plan->tracks);
    mwi_free(ctx, plan->links.items);
    mwi_free(ctx, plan->grid.items);
}

/* Channels that share a curve share its sampled curve, and so go on sharing it. */
static mwi_sampled_curve *find_sampled(mwi_job *job, mwi_clip_plan *plan, mwi_map *known,
                                       mw_index curve, mwi_node_target target) {
    const bool weights = target.property == MW_MORPH_WEIGHTS;
    const mw_index geometry = weights ? plan->rig->scene->nodes.items[target.node].geometry : 0;
    const uint64_t key = mwi_keyed(curve, target.property + geometry);
    const mw_index found = mwi_map_get(known, key);
    if (found != MW_NONE) {
        return &plan->curves[found];
    }
    mwi_map_set(job, known, key, (mw_index)plan->curve_count);
    mwi_sampled_curve *sampled = &plan->curves[plan->curve_count++];
    *sampled = (mwi_sampled_curve){.curve = &plan->clip->curves[curve],
                                   .property = target.property,
                                   .thorough = plan->rig->key_count < FEW_KEYS,
                                   .width = mwi_curve_width(&plan->clip->curves[curve]),
                                   .doubles = plan->rig->goal->only_keys &&
                                              plan->clip->curves[curve].values->view.type == MW_F64,
                                   .reach = weights ? plan->rig->target_reach[geometry] : NULL,
                                   .max_error = HUGE_VAL,
                                   .safe = HUGE_VAL};
    if (target.property == MW_TRANSLATION || target.property == MW_SCALE) {
        sampled->peak = mwi_curve_peak(job, sampled->curve, target.property, NULL);
    }
    return sampled;
}

/* Where two channels drive one property, the later one counts. The other is left alone. */
static bool make_tracks(mwi_job *job, mwi_clip_plan *plan) {
    mwi_map curves = {0};
    mwi_map driven = {0};
    for (size_t i = plan->clip->channel_count; i-- > 0 && mwi_ok(job);) {
        const mw_channel *channel = &plan->clip->channels[i];
        const mwi_node_target target = mwi_channel_target(plan->rig->scene, channel);
        if (target.node == MW_NONE || target.visibility) {
            continue;
        }
        const mw_index later = mwi_map_get(&driven, mwi_keyed(target.node, target.property));
        if (later != MW_NONE) {
            plan->tracks[later].must_keep_channel = true;
            continue;
        }
        mwi_map_set(job, &driven, mwi_keyed(target.node, target.property), (mw_index)i);
        plan->tracks[i] =
            (mwi_track){.sampled = find_sampled(job, plan, &curves, channel->curve, target),
                        .node = target.node,
                        .link = MW_NONE,
                        .must_keep_channel = channel->json != NULL || !plan->rig->goal->reduce};
        plan->tracks[i].sampled->users++;
    }
    mwi_map_free(job->ctx, &curves);
    mwi_map_free(job->ctx, &driven);
    return mwi_ok(job);
}

static bool add_tree(mwi_job *job, mwi_clip_plan *plan, mw_index top) {
    const mwi_rig *rig = plan->rig;
    const mw_index first = (mw_index)plan->links.count;
    const mw_index start = rig->nodes[top].preorder;
    mwi_chain_link *links = MWI_EXTEND(job, &plan->links, rig->nodes[top].end - start);
    for (mw_index i = 0; links != NULL && start + i < rig->nodes[top].end; i++) {
        const mw_index node = rig->order.items[start + i];
        const mw_index parent = rig->scene->nodes.items[node].parent;
        links[i] = (mwi_chain_link){.node = node,
                                    .parent = i > 0 ? first + rig->nodes[parent].preorder - start
                                                    : MW_NONE,
                                    .end = first + rig->nodes[node].end - start};
    }
    return links != NULL;
}

static bool make_links(mwi_job *job, mwi_clip_plan *plan) {
    const mwi_rig_node *nodes = plan->rig->nodes;
    uint64_t *sorted = mwi_alloc(job, plan->clip->channel_count, 2 * sizeof *sorted);
    if (sorted == NULL) {
        return false;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < plan->clip->channel_count; i++) {
        const mwi_track *track = &plan->tracks[i];
        if (track->sampled != NULL && track->sampled->property != MW_MORPH_WEIGHTS) {
            sorted[count++] = mwi_keyed(nodes[track->node].preorder, i);
        }
    }
    mwi_sort_keyed(sorted, sorted + count, count);
    mw_index end = 0; /* of the last tree, in preorder */
    for (size_t i = 0; i < count; i++) {
        mwi_track *track = &plan->tracks[(uint32_t)sorted[i]];
        if (nodes[track->node].preorder >= end) {
            if (!add_tree(job, plan, track->node)) {
                break;
            }
            end = nodes[track->node].end;
        }
        track->link = (mw_index)plan->links.count - (end - nodes[track->node].preorder);
        plan->links.items[track->link].tracks[track->sampled->property] = track;
    }
    mwi_free(job->ctx, sorted);
    return mwi_ok(job);
}

/* The stored pose counts too, so that a clip that shrinks a node to nothing keeps its detail. */
static void measure_link(const mwi_clip_plan *plan, mwi_chain_link *link) {
    const mwi_rig *rig = plan->rig;
    const mw_node *node = &rig->scene->nodes.items[link->node];
    const mwi_matrix local = mwi_node_matrix(node);
    const mwi_matrix identity = mwi_matrix_identity();
    const mwi_track *moved = link->tracks[MW_TRANSLATION];
    const mwi_track *scaled = link->tracks[MW_SCALE];
    const mw_bounds *box = &rig->nodes[link->node].box;
    link->offset = moved != NULL ? moved->sampled->peak : mwi_length(mwi_matrix_column(&local, 3));
    link->scale = fmax(mwi_matrix_stretch(&local), scaled != NULL ? scaled->sampled->peak : 0);
    link->reach = mwi_bounds_is_empty(box) ? 0 : mwi_box_reach(box, &identity);
    link->allowance = mwi_rig_allowance(rig, link->node);
    if (link->parent != MW_NONE) {
        const mwi_chain_link *parent = &plan->links.items[link->parent];
        link->parent_stretch = parent->parent_stretch * parent->scale;
    } else if (node->parent != MW_NONE) {
        /* Another clip that is played with this one may be what makes it large. */
        link->parent_stretch = rig->nodes[node->parent].stretch;
    } else {
        link->parent_stretch = 1;
    }
}

static double tolerance_of(const mwi_track *track, double metres) {
    return track->lever > 0 ? metres / track->lever : metres;
}

static void set_lever(const mwi_chain_link *link, mwi_track *track) {
    mwi_sampled_curve *sampled = track->sampled;
    const double levers[] = {1, link->scale * link->reach, link->reach};
    const double ceilings[] = {HUGE_VAL, MAX_ANGLE_ERROR,
                               MAX_SCALE_ERROR * (link->scale > 0 ? link->scale : 1)};
    track->lever = link->parent_stretch * levers[sampled->property];
    sampled->max_error = fmin(sampled->max_error, ceilings[sampled->property]);
    sampled->max_error =
        fmin(sampled->max_error, tolerance_of(track, LEVER_SLACK * link->allowance));
}

static void find_levers(mwi_clip_plan *plan) {
    mwi_chain_link *links = plan->links.items;
    for (size_t i = 0; i < plan->links.count; i++) {
        measure_link(plan, &links[i]);
    }
    for (size_t i = plan->links.count; i-- > 0;) {
        const mwi_chain_link *link = &links[i];
        if (link->parent != MW_NONE) {
            mwi_chain_link *parent = &links[link->parent];
            parent->reach = fmax(parent->reach, link->offset + link->scale * link->reach);
            parent->allowance = fmin(parent->allowance, link->allowance);
        }
    }
    for (size_t i = 0; i < plan->clip->channel_count; i++) {
        mwi_track *track = &plan->tracks[i];
        if (track->sampled != NULL && track->link != MW_NONE) {
            set_lever(&links[track->link], track);
        } else if (track->sampled != NULL) {
            const double tolerance = plan->rig->nodes[track->node].weight_tolerance;
            track->sampled->max_error = fmin(track->sampled->max_error, tolerance);
        }
    }
}

/* Curves that were baked lack different keys of one grid. Any others take the longest's times. */
static bool find_grid(mwi_job *job, mwi_clip_plan *plan) {
    const mw_curve *longest = NULL;
    const mw_array *last = NULL; /* the times last added that were not the longest */
    for (size_t i = 0; i < plan->curve_count; i++) {
        const mw_curve *curve = plan->curves[i].curve;
        if (curve->interpolation != MW_LINEAR || curve->times == last ||
            (longest != NULL && curve->times == longest->times)) {
            continue;
        }
        mwi_times_add_keys(job, &plan->grid, curve);
        if (longest == NULL || curve->times->view.count > longest->times->view.count) {
            longest = curve;
        } else {
            last = curve->times;
        }
    }
    if (longest != NULL && mwi_times_merge(job, &plan->grid) &&
        plan->grid.count > longest->times->view.count * 3 / 2) {
        plan->grid.count = 0;
        mwi_times_add_keys(job, &plan->grid, longest);
    }
    return mwi_ok(job);
}

static bool sample_curve(mwi_job *job, void *data, size_t index) {
    mwi_clip_plan *plan = data;
    return mwi_sample_curve(job, &plan->curves[index],
                            plan->rig->goal->reduce ? &plan->grid : NULL);
}

static void count_time_users(const mwi_clip_plan *plan) {
    size_t moving = 0;
    for (size_t i = 0; i < plan->curve_count; i++) {
        moving +=
            plan->curves[i].time_users == 0 && plan->curves[i].extent > plan->curves[i].max_error;
    }
    for (size_t i = 0; i < plan->curve_count; i++) {
        plan->curves[i].time_users += plan->curves[i].time_users == 0 ? mwi_max(moving, 1) : 0;
    }
}

static double claim_shares(const mwi_chain_link *link) {
    double total = 0;
    for (size_t k = 0; k < MWI_COUNT(link->tracks); k++) {
        mwi_track *track = link->tracks[k];
        if (track != NULL) {
            track->share =
                track->sampled->extent < track->sampled->max_error / 256 ? STILL_SHARE : 1;
            total += track->share;
        }
    }
    return total;
}

static void share_out(const mwi_clip_plan *plan) {
    mwi_chain_link *links = plan->links.items;
    for (size_t i = 0; i < plan->links.count; i++) {
        const double above = links[i].parent != MW_NONE ? links[links[i].parent].shares_above : 0;
        links[i].shares_above = above + claim_shares(&links[i]);
    }
    for (size_t i = plan->links.count; i-- > 0;) {
        links[i].longest_chain = fmax(links[i].longest_chain, links[i].shares_above);
        if (links[i].parent != MW_NONE) {
            mwi_chain_link *parent = &links[links[i].parent];
            parent->longest_chain = fmax(parent->longest_chain, links[i].longest_chain);
        }
    }
    for (size_t i = 0; i < plan->clip->channel_count; i++) {
        mwi_track *track = &plan->tracks[i];
        if (track->sampled == NULL) {
            continue;
        }
        track->safe = track->sampled->max_error;
        if (track->link != MW_NONE) {
            const mwi_chain_link *link = &links[track->link];
            const double metres = link->allowance * track->share / link->longest_chain;
            track->safe = fmin(track->safe, tolerance_of(track, metres));
        }
        track->sampled->safe = fmin(track->sampled->safe, track->safe);
    }
}

static bool find_encodings(mwi_job *job, void *data, size_t index) {
    mwi_clip_plan *plan = data;
    const mwi_motion_goal *goal = plan->rig->goal;
    return !plan->curves[index].needed ||
           mwi_sampled_find_encodings(job, &plan->curves[index], goal->reduce, goal->round);
}

void mwi_track_rest(const mwi_rig *rig, const mwi_track *track, double *out) {
    const mw_node *node = &rig->scene->nodes.items[track->node];
    mw_transform transform = mwi_node_transform(node);
    if (track->sampled->property == MW_ROTATION) {
        mwi_quat_store(transform.rotation, mwi_quat_unit(mwi_quat_load(transform.rotation)));
    }
    const double *const stored[] = {transform.translation, transform.rotation, transform.scale,
                                    mwi_node_stored_weights(rig->scene, node)};
    const double *rest = stored[track->sampled->property];
    for (size_t i = 0; i < track->sampled->width; i++) {
        out[i] = rest != NULL ? rest[i] : 0;
    }
}

static double find_rest_error(mwi_job *job, const mwi_rig *rig, const mwi_track *track) {
    const mwi_sampled_curve *sampled = track->sampled;
    if (track->must_keep_channel || sampled->max_error == 0 ||
        sampled->extent > 2 * sampled->max_error) {
        return HUGE_VAL;
    }
    double few[4];
    double *rest = sampled->width <= 4 ? few : mwi_alloc(job, sampled->width, sizeof *rest);
    if (rest == NULL) {
        return HUGE_VAL;
    }
    mwi_track_rest(rig, track, rest);
    double error = 0;
    for (size_t i = 0; i < sampled->samples.count; i++) {
        error =
            mwi_greater(error, mwi_sampled_distance(sampled, rest,
                                                    sampled->samples.values + i * sampled->width));
    }
    mwi_free(job->ctx, rest != few ? rest : NULL);
    return error <= sampled->max_error ? error : HUGE_VAL;
}

static void drop_if_at_rest(mwi_job *job, const mwi_rig *rig, mwi_track *track) {
    track->rest_error = find_rest_error(job, rig, track);
    track->settled = track->rest_error <= track->safe;
    track->choice = track->settled ? MWI_AT_REST : 0;
    track->error = track->settled ? track->rest_error : 0;
    track->sampled->needed |= !track->settled;
}

static void settle(mwi_job *job, mwi_track *track) {
    track->choice = mwi_sampled_safe_encoding(job, track->sampled, &track->error);
    track->settled = true;
}

/* Posing gains nothing for weights or a constant that must stay, and cannot speak for a curve's
 * other channels. */
static void settle_early(mwi_job *job, mwi_track *track) {
    const mwi_sampled_curve *sampled = track->sampled;
    if (sampled != NULL && !track->settled &&
        (track->link == MW_NONE || sampled->users > 1 ||
         (sampled->extent < sampled->safe / 4 && isinf(track->rest_error)) ||
         sampled->encodings.count == 1)) {
        settle(job, track);
    }
}

static bool search_tree(mwi_job *job, void *data, size_t index) {
    const mwi_clip_plan *plan = data;
    const mwi_chain_link *links = plan->links.items;
    if (links[index].parent == MW_NONE && mwi_clip_plan_search(job, plan, (mw_index)index)) {
        for (size_t i = 3 * index; i < 3 * (size_t)links[index].end; i++) {
            mwi_track *track = links[i / 3].tracks[i % 3];
            if (track != NULL && !track->settled) {
                settle(job, track);
            }
        }
    }
    return mwi_ok(job);
}

static bool run_each(mwi_job *job, mwi_clip_plan *plan, size_t count, mwi_task *task) {
    if (plan->threaded) {
        return mwi_parallel_tasks(job, NULL, count, task, plan);
    }
    for (size_t i = 0; i < count && mwi_ok(job); i++) {
        task(job, plan, i);
    }
    return mwi_ok(job);
}

bool mwi_clip_plan_create(mwi_job *job, const mwi_rig *rig, const mw_clip *clip, bool threaded,
                          mwi_clip_plan *plan) {
    *plan = (mwi_clip_plan){.rig = rig, .clip = clip, .threaded = threaded};
    plan->tracks = mwi_alloc_zeroed(job, clip->channel_count, sizeof *plan->tracks);
    plan->curves = mwi_alloc_zeroed(job, clip->channel_count, sizeof *plan->curves);
    if (plan->tracks == NULL || plan->curves == NULL || !make_tracks(job, plan) ||
        !make_links(job, plan) || !find_grid(job, plan)) {
        return false;
    }
    find_levers(plan);
    if (!run_each(job, plan, plan->curve_count, sample_curve)) {
        return false;
    }
    count_time_users(plan);
    share_out(plan);
    for (size_t i = 0; i < clip->channel_count; i++) {
        if (plan->tracks[i].sampled != NULL) {
            drop_if_at_rest(job, rig, &plan->tracks[i]);
        }
    }
    if (!mwi_ok(job) || !run_each(job, plan, plan->curve_count, find_encodings)) {
        return false;
    }
    for (size_t i = 0; i < clip->channel_count && mwi_ok(job); i++) {
        settle_early(job, &plan->tracks[i]);
    }
    return mwi_ok(job) && run_each(job, plan, plan->links.count, search_tree);
}
