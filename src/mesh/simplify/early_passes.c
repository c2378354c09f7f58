/* The early passes of a large mesh, far from its goal. Each block of points gets its quadrics and
 * goes through all of these passes alone, as a small simplifier that fits in the cache. Only what
 * survives is stored, so the whole mesh never has quadrics at once. Points that share a triangle
 * with another block are frozen until the later passes.
 *
 * All blocks use the same cost limit in each pass, so the order of collapses stays global. The
 * limits are found beforehand, by simplifying small blocks from all over the mesh in step. */
#include "base/threads.h"
#include "mesh/simplify/simplifier.h"

enum {
    BLOCK_POINTS = 1 << 14,
    LEAST_MEAN_POINTS = 1 << 10, /* in a patch, for blocks to be worth sharing among threads */
    BATCH = 256,                 /* corners */
    PREFETCH_DISTANCE = 384,
    SAMPLES = 16,
    SAMPLED_ONE_IN = 40,
    LEAST_SAMPLE_POINTS = 1 << 10,
    MOST_PASSES = 12,
    MOST_AT_ONCE = SAMPLES
};

/* The share of the edges that a pass tries: while half of what is left is still to go in these
 * passes, and after that. */
#define FIRST_SHARE 0.9
#define LATER_SHARE 0.55

/* The samples count only free points. With the room to grow, this covers the frozen ones. */
#define FROZEN_SHARE 0.015

/* Numbers of points, wedges, triangles and points on seams, or the first of each. */
typedef struct counts {
    size_t points, wedges, triangles, seams;
} counts;

typedef struct block {
    mwi_simplifier own; /* it has the triangles that lie wholly within the block */
    counts capacity;
    mwi_patch *patch;
    size_t fewest_triangles;  /* with fewer, another pass might pass the goal */
    size_t free_points;       /* those that are not frozen, and have not collapsed */
    MWI_LIST(uint32_t) outer; /* the first corners of its triangles that reach other blocks */
    MWI_LIST(uint8_t) kept;   /* for each point, and then for each wedge */
    counts survivors;
    counts place; /* of its survivors in the result */
} block;

typedef struct early {
    mwi_simplifier *s;
    double ratio;    /* of the goal to the triangles at the start */
    double survival; /* the share of the samples that the passes left */
    float limits[MOST_PASSES];
    size_t pass_count;
    block blocks[MOST_AT_ONCE];
    mwi_simplifier result;
    counts room;                       /* in the result */
    uint32_t *new_points, *new_wedges; /* for each of the source's that survives */
} early;

bool mwi_early_passes_pay(const mwi_simplifier *s, double ratio) {
    return s->triangle_count > MWI_EARLY_TRIANGLES && MWI_EARLY_FACTOR * ratio < 1 &&
           s->point_count / s->patch_count >= LEAST_MEAN_POINTS;
}

/* Gives a block up to `most` points from `first` on, within one patch, and room for them. */
static void place_block(const mwi_simplifier *s, block *b, mwi_patch *patch, size_t first,
                        size_t most) {
    while (first >= (size_t)patch->first_point + patch->point_count) {
        patch++;
    }
    const size_t end = mwi_min(first + most, (size_t)patch->first_point + patch->point_count);
    mwi_simplifier *own = &b->own;
    b->patch = patch;
    own->first_point = (uint32_t)first;
    own->first_wedge = mwi_first_wedge_of(s, first);
    const counts needed = {end - first, mwi_first_wedge_of(s, end) - own->first_wedge,
                           (s->fans.starts[end] - s->fans.starts[first]) / 3, 0};
    if (needed.points > b->capacity.points || needed.wedges > b->capacity.wedges ||
        needed.triangles > b->capacity.triangles) {
        b->capacity = (counts){mwi_max(b->capacity.points, needed.points),
                               mwi_max(b->capacity.wedges, needed.wedges + needed.wedges / 8),
                               mwi_max(b->capacity.triangles, needed.triangles + most / 8), 0};
        own->point_count = b->capacity.points;
        own->wedge_count = b->capacity.wedges;
        own->triangle_count = b->capacity.triangles;
        mwi_simplifier_free_arrays(s->job->ctx, own);
        mwi_simplifier_allocate_mesh(s->job, own);
        mwi_simplifier_allocate_quadrics(s->job, own,
                                         s->wedge_count > s->point_count ? own->point_count : 0);
        mwi_simplifier_allocate_costs(s->job, own);
    }
    own->point_count = needed.points;
    own->wedge_count = needed.wedges;
}

/* A triangle that reaches other blocks freezes its points, and belongs to the block of its first.
 */
static void freeze_corner(mwi_job *job, const mwi_simplifier *s, block *b, uint32_t corner) {
    mwi_simplifier *own = &b->own;
    const uint32_t point = s->corner_points[corner] - own->first_point;
    own->flags[point] |= MWI_POINT_FROZEN;
    b->kept.items[point] = true;
    b->kept.items[own->point_count + s->corner_wedges[corner] - own->first_wedge] = true;
    uint32_t *outer = corner % 3 == 0 ? MWI_PUSH(job, &b->outer) : NULL;
    if (outer != NULL) {
        *outer = corner;
    }
}

/* Takes the triangles at up to BATCH corners. */
static void take_corners(mwi_job *job, const mwi_simplifier *s, block *b, const uint32_t *corners,
                         size_t total) {
    mwi_simplifier *own = &b->own;
    const uint32_t first = own->first_point;
    const uint32_t first_wedge = own->first_wedge;
    const uint32_t span = (uint32_t)own->point_count;
    const size_t last = 3 * s->triangle_count - 1;
    uint8_t taken[BATCH];
    for (size_t i = 0; i < total; i++) {
        const uint32_t start = corners[i] / 3 * 3;
        const uint32_t *points = s->corner_points + start;
        const size_t coming = mwi_min((size_t)start + PREFETCH_DISTANCE, last);
        __builtin_prefetch(s->corner_points + coming);
        __builtin_prefetch(s->corner_wedges + coming);
        const bool inside =
            (points[0] - first < span) & (points[1] - first < span) & (points[2] - first < span);
        taken[i] = inside & (corners[i] == start);
        if (!inside) {
            freeze_corner(job, s, b, corners[i]);
        }
    }
    uint32_t starts[BATCH];
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        starts[count] = corners[i];
        count += taken[i];
    }
    uint32_t *points = own->corner_points + 3 * own->triangle_count;
    uint32_t *wedges = own->corner_wedges + 3 * own->triangle_count;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 3; k++) {
            points[3 * i + k] = s->corner_points[starts[i] + k] - first;
            wedges[3 * i + k] = s->corner_wedges[starts[i] + k] - first_wedge;
        }
    }
    own->triangle_count += count;
}

static bool open_block(mwi_job *job, void *data, size_t index) {
    early *work = data;
    const mwi_simplifier *s = work->s;
    block *b = &work->blocks[index];
    mwi_simplifier *own = &b->own;
    const uint32_t first = own->first_point;
    const uint32_t end = first + (uint32_t)own->point_count;
    b->outer.count = b->kept.count = own->triangle_count = 0;
    if (MWI_EXTEND(job, &b->kept, own->point_count + own->wedge_count) == NULL) {
        return false;
    }
    memcpy(own->positions, s->positions + first, own->point_count * sizeof *own->positions);
    memcpy(own->flags, s->flags + first, own->point_count);
    for (size_t i = s->fans.starts[first]; i < s->fans.starts[end]; i += BATCH) {
        take_corners(job, s, b, s->fans.corners + i, mwi_min(BATCH, s->fans.starts[end] - i));
    }
    b->free_points = 0;
    for (uint32_t point = first; point < end; point++) {
        b->free_points += !b->kept.items[point - first] && mwi_fan_size(&s->fans, point) > 0;
    }
    b->fewest_triangles = (size_t)(2 * work->ratio * (double)own->triangle_count);
    own->fans = own->later_fans;
    return mwi_ok(job) && mwi_init_quadrics(job, s, b->patch, first, end, own);
}

static bool run_pass(mwi_job *job, block *b, float limit) {
    b->free_points -= mwi_simplifier_run_alone(job, &b->own, limit);
    return mwi_ok(job);
}

static bool may_go_on(const block *b) {
    return b->own.triangle_count > b->fewest_triangles;
}

/* Takes a sample through the latest pass, and finds its costs for the next. */
static bool advance_sample(mwi_job *job, void *data, size_t index) {
    early *work = data;
    block *b = &work->blocks[index];
    const bool advanced =
        work->pass_count == 0
            ? open_block(job, work, index)
            : !may_go_on(b) || run_pass(job, b, work->limits[work->pass_count - 1]);
    if (advanced) {
        mwi_simplifier_bound_costs(&b->own);
    }
    return advanced;
}

static void find_limits(early *work) {
    const mwi_simplifier *s = work->s;
    const size_t stride = s->point_count / SAMPLES;
    const size_t size =
        mwi_min(mwi_max(stride / SAMPLED_ONE_IN, LEAST_SAMPLE_POINTS), BLOCK_POINTS);
    for (size_t i = 0; i < SAMPLES; i++) {
        place_block(s, &work->blocks[i], s->patches, i * stride + stride / 2, size);
    }
    const double enough =
        fmax(MWI_EARLY_FACTOR * work->ratio, MWI_EARLY_TRIANGLES / (double)s->triangle_count);
    for (size_t start = 0, before = SIZE_MAX;
         work->pass_count < MOST_PASSES && mwi_ok(s->job) &&
         mwi_parallel_tasks(s->job, NULL, SAMPLES, advance_sample, work);) {
        mwi_cost_histogram costs = {0};
        size_t left = 0;
        for (const block *b = work->blocks; b < work->blocks + SAMPLES; b++) {
            mwi_cost_histogram_add(&costs, &b->own);
            left += b->free_points;
        }
        start = mwi_max(start, left);
        work->survival = start > 0 ? (double)left / (double)start : 1;
        if ((double)left <= enough * (double)start || left > before - before / 16) {
            return;
        }
        before = left;

        const double share = (double)left > 2 * enough * (double)start ? FIRST_SHARE : LATER_SHARE;
        const size_t wanted = (size_t)(share * (double)costs.total);
        work->limits[work->pass_count++] = mwi_cost_histogram_limit(&costs, wanted).cost;
    }
}

static void count_survivors(block *b) {
    const mwi_simplifier *own = &b->own;
    uint8_t *kept = b->kept.items;
    uint8_t *kept_wedges = kept + own->point_count;
    for (size_t corner = 0, end = 3 * own->triangle_count; corner < end; corner++) {
        kept[own->corner_points[corner]] = kept_wedges[own->corner_wedges[corner]] = true;
    }
    counts found = {.triangles = own->triangle_count + b->outer.count};
    for (size_t i = 0; i < own->point_count; i++) {
        found.points += kept[i];
        found.seams += kept[i] & ((own->flags[i] & MWI_POINT_SEAM) != 0);
    }
    for (size_t i = 0; i < own->wedge_count; i++) {
        found.wedges += kept_wedges[i];
    }
    b->survivors = found;
}

static bool simplify_block(mwi_job *job, void *data, size_t index) {
    early *work = data;
    block *b = &work->blocks[index];
    bool sound = open_block(job, work, index);
    for (size_t i = 0; sound && i < work->pass_count && may_go_on(b); i++) {
        mwi_simplifier_bound_costs(&b->own);
        sound = run_pass(job, b, work->limits[i]);
    }
    if (sound) {
        count_survivors(b);
    }
    return sound;
}

static void store_points(const early *work, const block *b) {
    const mwi_simplifier *own = &b->own;
    const mwi_simplifier *result = &work->result;
    uint32_t to = (uint32_t)b->place.points;
    uint32_t slot = (uint32_t)b->place.seams;
    for (uint32_t i = 0; i < own->point_count; i++) {
        if (b->kept.items[i]) {
            result->positions[to] = own->positions[i];
            result->summaries[to] = own->summaries[i];
            result->flags[to] = (uint8_t)((own->flags[i] & ~MWI_POINT_FROZEN) | MWI_POINT_FRESH);
            if (own->flags[i] & MWI_POINT_SEAM) {
                result->seam_slots[to] = slot;
                result->seams[slot++] = own->seams[i];
            }
            work->s->source_points[to] = own->first_point + i;
            work->new_points[own->first_point + i] = to++;
        }
    }
}

static void store_wedges(const early *work, const block *b) {
    const mwi_simplifier *own = &b->own;
    const size_t width = own->layout.count;
    uint32_t to = (uint32_t)b->place.wedges;
    for (uint32_t i = 0; i < own->wedge_count; i++) {
        if (b->kept.items[own->point_count + i]) {
            work->result.wedge_weights[to] = own->wedge_weights[i];
            memcpy(work->result.features + to * width, own->features + i * width,
                   width * sizeof *own->features);
            work->s->source_wedges[to] = own->first_wedge + i;
            work->new_wedges[own->first_wedge + i] = to++;
        }
    }
}

/* The corners keep the source's numbers until all blocks have given out their new ones. */
static void store_triangles(const early *work, const block *b) {
    const mwi_simplifier *own = &b->own;
    uint32_t *points = work->result.corner_points + 3 * b->place.triangles;
    uint32_t *wedges = work->result.corner_wedges + 3 * b->place.triangles;
    size_t to = 0;
    for (; to < 3 * own->triangle_count; to++) {
        points[to] = own->corner_points[to] + own->first_point;
        wedges[to] = own->corner_wedges[to] + own->first_wedge;
    }
    for (size_t i = 0; i < b->outer.count; i++, to += 3) {
        memcpy(points + to, work->s->corner_points + b->outer.items[i], 3 * sizeof *points);
        memcpy(wedges + to, work->s->corner_wedges + b->outer.items[i], 3 * sizeof *wedges);
    }
}

static void store_blocks(void *data, size_t begin, size_t end) {
    const early *work = data;
    for (const block *b = work->blocks + begin; b < work->blocks + end; b++) {
        store_points(work, b);
        store_wedges(work, b);
        store_triangles(work, b);
    }
}

static size_t grown(size_t room, size_t needed) {
    return needed > room ? needed + needed / 4 : room;
}

static bool reserve_result(early *work, counts needed) {
    mwi_job *job = work->s->job;
    mwi_simplifier *result = &work->result;
    const counts room = {
        grown(work->room.points, needed.points), grown(work->room.wedges, needed.wedges),
        grown(work->room.triangles, needed.triangles), grown(work->room.seams, needed.seams)};
    if (result->positions == NULL || memcmp(&room, &work->room, sizeof room) != 0) {
        work->room = room;
        result->point_count = room.points;
        result->wedge_count = room.wedges;
        result->triangle_count = room.triangles;
        mwi_simplifier_allocate_mesh(job, result);
        mwi_simplifier_allocate_quadrics(job, result, room.seams);
        uint32_t *slots = mwi_resize(job, result->seam_slots, room.points, sizeof *slots);
        result->seam_slots = slots != NULL ? slots : result->seam_slots;
    }
    return mwi_ok(job);
}

/* A few blocks run at a time, and then their survivors are appended in order. */
static counts simplify_blocks(early *work) {
    mwi_simplifier *s = work->s;
    const size_t at_once = mwi_min(s->job->ctx->opts.threads, MOST_AT_ONCE);
    mwi_patch *patch = s->patches;
    counts total = {0};
    for (size_t first = 0;
         first < s->point_count &&
         mwi_progress(s->job, "simplifying", first - total.points, s->point_count);) {
        size_t count = 0;
        for (; count < at_once && first < s->point_count; count++) {
            place_block(s, &work->blocks[count], patch, first, BLOCK_POINTS);
            patch = work->blocks[count].patch;
            first += work->blocks[count].own.point_count;
        }
        if (!mwi_ok(s->job) || !mwi_parallel_tasks(s->job, NULL, count, simplify_block, work)) {
            break;
        }
        for (block *b = work->blocks; b < work->blocks + count; b++) {
            b->place = total;
            total.points += b->survivors.points;
            total.wedges += b->survivors.wedges;
            total.seams += b->survivors.seams;
            total.triangles += b->survivors.triangles;
            b->patch->triangle_count += b->survivors.triangles;
            s->worst_error = fmax(s->worst_error, b->own.worst_error);
        }
        if (!reserve_result(work, total)) {
            break;
        }
        mwi_parallel_for(s->job->ctx, count, 1, store_blocks, work);
    }
    return total;
}

static void reset_blocks(early *work) {
    const mwi_simplifier *s = work->s;
    const mw_context *ctx = s->job->ctx;
    for (block *b = work->blocks; b < work->blocks + MOST_AT_ONCE; b++) {
        mwi_simplifier_free_arrays(ctx, &b->own);
        mwi_free(ctx, b->outer.items);
        mwi_free(ctx, b->kept.items);
        *b = (block){.own = {.job = s->job, .opts = s->opts, .unit = s->unit, .layout = s->layout}};
    }
}

/* The simplifier goes on with the survivors alone. */
static void adopt_result(early *work, counts total) {
    mwi_simplifier *s = work->s;
    s->original.corner_wedges = s->corner_wedges;
    s->corner_wedges = NULL;
    mwi_simplifier_move_arrays(s, &work->result);
    s->point_count = total.points;
    s->wedge_count = total.wedges;
    s->triangle_count = total.triangles;
    mwi_simplifier_allocate_costs(s->job, s);
    s->fans = s->later_fans;
    for (size_t corner = 0; corner < 3 * total.triangles; corner++) {
        s->corner_points[corner] = work->new_points[s->corner_points[corner]];
        s->corner_wedges[corner] = work->new_wedges[s->corner_wedges[corner]];
    }
    for (size_t i = 0, first = 0; i < s->patch_count; i++) {
        s->patches[i].first_triangle = first;
        first += s->patches[i].triangle_count;
    }
}

static bool make_room(early *work) {
    mwi_simplifier *s = work->s;
    mwi_job *job = s->job;
    const double share = work->survival + FROZEN_SHARE;
    reserve_result(work, (counts){(size_t)(share * (double)s->point_count),
                                  (size_t)(share * (double)s->wedge_count),
                                  (size_t)(share * (double)s->triangle_count),
                                  mwi_min(s->wedge_count - s->point_count,
                                          (size_t)(share * (double)s->point_count))});
    work->new_points = mwi_alloc(job, s->point_count, sizeof(uint32_t));
    work->new_wedges = mwi_alloc(job, s->wedge_count, sizeof(uint32_t));
    s->source_points = mwi_alloc(job, s->point_count, sizeof(uint32_t));
    s->source_wedges = mwi_alloc(job, s->wedge_count, sizeof(uint32_t));
    return mwi_ok(job);
}

bool mwi_run_early_passes(mwi_simplifier *s, double ratio) {
    const mw_context *ctx = s->job->ctx;
    early work = {.s = s, .ratio = ratio, .result = {.layout = s->layout}};
    reset_blocks(&work);
    find_limits(&work);
    reset_blocks(&work);
    for (size_t i = 0; i < s->patch_count; i++) {
        s->patches[i].triangle_count = 0;
    }
    const counts total = make_room(&work) ? simplify_blocks(&work) : (counts){0};
    reset_blocks(&work);
    if (mwi_ok(s->job)) {
        adopt_result(&work, total);
    }
    mwi_simplifier_free_arrays(ctx, &work.result);
    mwi_free(ctx, work.new_points);
    mwi_free(ctx, work.new_wedges);
    return mwi_ok(s->job);
}
