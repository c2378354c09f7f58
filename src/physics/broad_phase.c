/* The broad phase. Each body has a fat AABB, with room for several substeps of its motion. Two
 * bodies are a pair while their fat AABBs overlap, which a BVH finds. */
#include "base/sizes.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "physics/solver/solver.h"

#define SUBSTEPS_AHEAD 12.0
#define AABB_MARGIN 0.04 /* of a body's reach */

typedef struct search {
    mw_world *world;
    mw_bounds *boxes; /* the new fat AABBs */
    bool *is_new;
    mwi_numbers movers;
    mwi_bvh tree;
    mwi_numbers *found;  /* for each task, two bodies for each new pair */
    atomic_size_t total; /* pairs found; the search stops once there are too many */
} search;

/* A body keeps its fat AABB if that will contain it for a while, and is not far too large. */
static void update_fat_bounds(search *work, size_t body) {
    const mw_world *world = work->world;
    const mw_bounds *old = &world->fat_bounds[body];
    work->boxes[body] = *old;
    if (body < world->paired_count && !world->bodies[body].is_awake) {
        return;
    }
    const double substeps = SUBSTEPS_AHEAD / mwi_coarseness(world);
    const mw_bounds soon = mwi_body_bounds(world, body, substeps / 2);
    mw_bounds box = mwi_body_bounds(world, body, substeps);
    if (world->bodies[body].type != MW_BODY_STATIC) {
        mwi_bounds_grow(&box, AABB_MARGIN * (world->bodies[body].shape->reach +
                                             world->bodies[body].shape->radius));
    }
    if (mwi_bounds_clearance(old, &soon) < 0 ||
        mwi_length(mwi_bounds_size(old)) > 1.2 * mwi_length(mwi_bounds_size(&box))) {
        work->boxes[body] = box;
        work->is_new[body] = true;
        world->bodies[body].inside_until = 0;
    }
}

static void update_range(void *data, size_t begin, size_t end) {
    for (size_t body = mwi_max(begin, 1); body < end; body++) {
        update_fat_bounds(data, body);
    }
}

static bool are_near(const mw_world *world, const mw_bounds *boxes, size_t first, size_t second) {
    if (first == MWI_GROUND) {
        return world->opts.ground && boxes[second].low[1] <= world->opts.ground_height;
    }
    return mwi_bounds_overlap(&boxes[first], &boxes[second]);
}

/* Pairs are ordered so that a sphere comes second, and a mesh first. */
static double size_of(const mwi_rigid *body) {
    return body->shape == NULL || mwi_is_mesh_shape(body->shape) ? HUGE_VAL : body->shape->reach;
}

typedef struct query {
    mwi_job *job;
    const search *work;
    uint32_t body;
    mwi_numbers *found;
} query;

static void consider(const query *q, uint32_t other) {
    const mw_world *world = q->work->world;
    const mwi_rigid *own = &world->bodies[q->body];
    const mwi_rigid *theirs = &world->bodies[other];
    const bool is_theirs_to_find = q->work->is_new[other] && other >= q->body;
    if (is_theirs_to_find || (own->type != MW_BODY_DYNAMIC && theirs->type != MW_BODY_DYNAMIC) ||
        are_near(world, world->fat_bounds, other, q->body) ||
        !mwi_may_collide(world, other, q->body)) {
        return;
    }
    uint32_t *both = MWI_EXTEND(q->job, q->found, 2);
    if (both != NULL) {
        const bool is_second = size_of(own) <= size_of(theirs);
        both[is_second] = q->body;
        both[!is_second] = other;
    }
}

static void consider_box(void *data, uint32_t box) {
    consider(data, box + 1);
}

/* Every pair may also need a contact constraint in the solver. */
static size_t max_pairs(const mw_context *ctx) {
    const size_t bytes = sizeof(mwi_pair) + MWI_CONTACT_DOUBLES * sizeof(double);
    return (size_t)mwi_min64(ctx->opts.max_objects, ctx->opts.max_decoded_bytes / bytes);
}

static bool search_run(mwi_job *job, void *data, size_t run) {
    search *work = data;
    const size_t end = mwi_min((run + 1) * MWI_BODY_GRAIN, work->movers.count);
    const size_t most = max_pairs(job->ctx);
    for (size_t i = run * MWI_BODY_GRAIN; i < end && mwi_ok(job) && work->total <= most; i++) {
        query q = {job, work, work->movers.items[i], &work->found[run]};
        const size_t before = q.found->count;
        if (are_near(work->world, work->boxes, MWI_GROUND, q.body)) {
            consider(&q, MWI_GROUND);
        }
        mwi_bvh_overlaps(&work->tree, &work->boxes[q.body], consider_box, &q);
        work->total += (q.found->count - before) / 2;
    }
    return mwi_ok(job);
}

/* Pairs are large, so a hole is filled from the end where that splits no row. */
static void drop_separated_pairs(const search *work) {
    mw_world *world = work->world;
    mwi_pair *pairs = world->pairs.items;
    size_t kept = 0;
    for (size_t i = 0; i < world->pairs.count;) {
        if (are_near(world, work->boxes, pairs[i].first, pairs[i].second)) {
            if (kept != i) {
                pairs[kept] = pairs[i];
            }
            kept++;
            i++;
        } else if (i + 1 < world->pairs.count && pairs[world->pairs.count - 1].place == 0) {
            pairs[i] = pairs[--world->pairs.count];
        } else {
            i++;
        }
    }
    world->pairs.count = kept;
}

static size_t row_length(const mw_world *world, const uint32_t bodies[2]) {
    return mwi_row_length(world, &(mwi_pair){.first = bodies[0], .second = bodies[1]});
}

static double rolling_radius_of(const mwi_rigid *body) {
    return body->shape != NULL ? body->shape->rolling_radius : 0;
}

/* Of two round shapes, the smaller rolls on the larger. */
static double rolling_arm_of(const mwi_rigid *first, const mwi_rigid *second) {
    const double smaller = mwi_lesser(rolling_radius_of(first), rolling_radius_of(second));
    const double larger = mwi_greater(rolling_radius_of(first), rolling_radius_of(second));
    return mwi_greater(first->rolling_friction, second->rolling_friction) *
           (smaller > 0 ? smaller : larger);
}

/* Nothing changes until all allocations have succeeded. */
static bool adopt(mwi_job *job, const search *work, size_t runs) {
    mw_world *world = work->world;
    size_t more = 0;
    for (const mwi_numbers *found = work->found; found < work->found + runs; found++) {
        for (size_t i = 0; i < found->count; i += 2) {
            more += row_length(world, found->items + i);
        }
    }
    if (world->pairs.count + more > max_pairs(job->ctx)) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "over %zu pairs of bodies are near each other, which is the limit: do many "
                        "start in one place?",
                        max_pairs(job->ctx));
    }
    if (!MWI_RESERVE(job, &world->pairs, more)) {
        return false;
    }
    drop_separated_pairs(work);
    for (const mwi_numbers *found = work->found; found < work->found + runs; found++) {
        for (const uint32_t *both = found->items;
             both != NULL && both < found->items + found->count; both += 2) {
            const double arm = rolling_arm_of(&world->bodies[both[0]], &world->bodies[both[1]]);
            for (uint32_t place = 0; place < row_length(world, both); place++) {
                world->pairs.items[world->pairs.count++] = (mwi_pair){.first = both[0],
                                                                      .second = both[1],
                                                                      .place = place,
                                                                      .next_check = -1,
                                                                      .reuse_distance = -1,
                                                                      .rolling_arm = arm};
            }
        }
    }
    memcpy(world->fat_bounds, work->boxes, world->count * sizeof *work->boxes);
    world->paired_count = world->count;
    world->lists_are_stale = true;
    return true;
}

static void search_tree(mwi_job *job, search *work) {
    for (uint32_t body = 0; body < work->world->count; body++) {
        if (work->is_new[body]) {
            work->movers.items[work->movers.count++] = body;
        }
    }
    const size_t runs = (work->movers.count + MWI_BODY_GRAIN - 1) / MWI_BODY_GRAIN;
    work->found = mwi_alloc_zeroed(job, runs, sizeof *work->found);
    if (work->found == NULL) {
        return;
    }
    if (mwi_parallel_tasks(job, NULL, runs, search_run, work)) {
        adopt(job, work, runs);
    }
    for (size_t i = 0; i < runs; i++) {
        mwi_free(job->ctx, work->found[i].items);
    }
    mwi_free(job->ctx, work->found);
}

bool mwi_find_pairs(mwi_job *job, mw_world *world) {
    search work = {.world = world,
                   .boxes = mwi_alloc_zeroed(job, world->count, sizeof(mw_bounds)),
                   .is_new = mwi_alloc_zeroed(job, world->count, sizeof(bool))};
    if (work.boxes != NULL && work.is_new != NULL && MWI_RESERVE(job, &work.movers, world->count)) {
        mwi_parallel_for(job->ctx, world->count, MWI_BODY_GRAIN, update_range, &work);
        if (mwi_bvh_of_boxes(job, work.boxes + 1, mw_world_body_count(world), &work.tree)) {
            search_tree(job, &work);
        }
    }
    mwi_bvh_free(job->ctx, &work.tree);
    mwi_free(job->ctx, work.boxes);
    mwi_free(job->ctx, work.is_new);
    mwi_free(job->ctx, work.movers.items);
    return mwi_ok(job);
}
