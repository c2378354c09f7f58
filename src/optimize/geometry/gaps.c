/* Finding surfaces that lie closer together than rounding could move them, such as a decal and its
 * wall. Some triangles of every piece look for others, through a tree of the groups' placements and
 * then through each group's own tree. A small piece uses all of its triangles, and a large one a
 * sample by area, so the work stays near-linear. */
#include "base/simd.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "optimize/geometry/layers.h"
#include "optimize/geometry/slab_tree.h"

#include <float.h>

/* Surfaces in one plane are parted by the noise of floats and of modelling. A gap is noise if it is
 * under so many roundings to floats, or under both this share of the tolerance and this distance.
 */
#define NOISE_FLOATS 2.0
#define NOISE_SHARE (1.0 / 64)
#define NOISE_METRES 1e-5

/* Of a sample's height over each edge. A triangle that reaches no farther in only touches it. */
#define EDGE_SHARE 1e-9

enum {
    SAMPLE_BUDGET = 1 << 16, /* for a scene, unless it has more pieces than that allows */
    MOST_SAMPLES = 1 << 21,  /* past this, later placements of a group take turns */
    FEWEST_PIECE_SAMPLES = 2,
    MOST_PIECE_SAMPLES = 1 << 13,
    SHORT_RUN = 8, /* triangles in one box of a tree */
    LONG_RUN = 32,
    SEARCH_GRAIN = 256
};

/* Where many triangles overlap each is near all others, so the search has a work budget. A step is
 * one box or triangle looked at, and a sample leaves the steps that it does not need to the next.
 */
enum {
    STEP_BUDGET = 1 << 25,
    FEWEST_STEPS = 1 << 8, /* for one sample */
    MOST_STEPS = 1 << 14,
    STEPS_FOR_OVERLAP = 16
};

typedef MWI_LIST(mw_bounds) box_list;

/* The prism over a sample, with a lane for the plane through each edge. A point is inside where its
 * dot product with each inward normal is above `least`. */
typedef struct prism {
    mwi_double4 x, y, z;
    mwi_double4 least;
} prism;

typedef struct indexed_group {
    box_list boxes;
    mwi_slab_tree tree;
    MWI_LIST(uint32_t) runs;    /* for each of its boxes, the triangle after its last */
    MWI_LIST(uint32_t) samples; /* triangles */
} indexed_group;

typedef struct placement {
    mw_index group;
    const mwi_matrix *frame;
    mwi_matrix inverse;
    bool invertible;
    double reach; /* the widest gap that its own rounding could narrow too far */
} placement;

/* Every `stride`th sample of a placement, from `begin` up to `end`. */
typedef struct batch {
    mw_index placement;
    size_t begin, end, stride;
    mwi_gaps found;
} batch;

typedef struct searching {
    const mwi_grid_groups *all;
    mwi_connected_pieces *pieces;
    double tolerance;
    double noise; /* the narrowest gap that counts */
    size_t quota; /* of samples, for one piece */
    size_t steps; /* for one sample */
    indexed_group *groups;
    MWI_LIST(placement) placements;
    MWI_LIST(batch) batches;
    box_list boxes; /* of the placements */
    mwi_slab_tree tree;
} searching;

static double dot_of_sizes(mwi_vec3 a, mwi_vec3 b) {
    return fabs(a.x * b.x) + fabs(a.y * b.y) + fabs(a.z * b.z);
}

static uint32_t piece_of(const mwi_connected_pieces *pieces, size_t triangle) {
    return pieces->piece_of[pieces->surface.corners[3 * triangle]];
}

static mwi_vec3 corner_of(const mwi_surface *surface, size_t triangle, size_t corner) {
    return mwi_vec3_at(surface->positions, surface->corners[3 * triangle + corner]);
}

static inline double twice_area(const mwi_surface *surface, size_t triangle) {
    return mwi_length(mwi_triangle_cross(corner_of(surface, triangle, 0),
                                         corner_of(surface, triangle, 1),
                                         corner_of(surface, triangle, 2)));
}

static double samples_with(const searching *work, size_t quota) {
    double total = 0;
    for (size_t i = 0; i < work->all->groups.count; i++) {
        size_t own = 0;
        for (size_t k = 0; k < work->pieces[i].count; k++) {
            own += mwi_min(work->pieces[i].items[k].triangles, quota);
        }
        total += (double)own * (double)work->all->groups.items[i].frames.count;
    }
    return total;
}

static size_t choose_quota(const searching *work) {
    size_t quota = MOST_PIECE_SAMPLES;
    while (quota > FEWEST_PIECE_SAMPLES && samples_with(work, quota) > SAMPLE_BUDGET) {
        quota /= 2;
    }
    return quota;
}

typedef struct piece_area {
    double whole;
    double until_sample;
} piece_area;

static void take_samples(mwi_job *job, const mwi_connected_pieces *pieces, size_t quota,
                         piece_area *areas, indexed_group *group) {
    const mwi_surface *surface = &pieces->surface;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        areas[piece_of(pieces, i)].whole += twice_area(surface, i);
    }
    for (uint32_t i = 0; i < surface->triangle_count && mwi_ok(job); i++) {
        const uint32_t piece = piece_of(pieces, i);
        piece_area *area = &areas[piece];
        area->until_sample -= twice_area(surface, i);
        if (area->until_sample >= 0 && pieces->items[piece].triangles > quota) {
            continue;
        }
        const double interval = area->whole / (double)quota;
        area->until_sample = interval + fmod(area->until_sample, interval);
        MWI_ADD(job, &group->samples, i);
    }
}

static bool end_run(mwi_job *job, indexed_group *group, const mw_bounds *box, size_t end) {
    return MWI_ADD(job, &group->runs, (mw_index)end) && MWI_ADD(job, &group->boxes, *box);
}

/* Neighbours mostly come in a row, and one box for a run of them makes the tree much cheaper. */
static bool build_tree(mwi_job *job, const mwi_surface *surface, size_t longest_run,
                       indexed_group *group) {
    mw_bounds run = mwi_bounds_empty();
    size_t first = 0;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        mw_bounds box = mwi_bounds_empty();
        for (size_t k = 0; k < 3; k++) {
            mwi_bounds_add(&box, corner_of(surface, i, k));
        }
        if (i > 0 && (i - first == longest_run || !mwi_bounds_overlap(&run, &box))) {
            if (!end_run(job, group, &run, i)) {
                return false;
            }
            run = box;
            first = i;
        }
        mwi_bounds_join(&run, &box);
    }
    return surface->triangle_count == 0 ||
           (end_run(job, group, &run, surface->triangle_count) &&
            mwi_slab_tree_create(job, group->boxes.items, group->boxes.count, &group->tree));
}

/* Longer runs make the tree cheaper and each search dearer, which pays where samples are sparse. */
static size_t choose_run(const searching *work, const mwi_connected_pieces *pieces) {
    const size_t per_piece = pieces->surface.triangle_count / mwi_max(pieces->count, 1);
    if (work->quota == MOST_PIECE_SAMPLES && per_piece <= work->quota) {
        return SHORT_RUN / 2;
    }
    const bool sparse = per_piece > LONG_RUN * work->quota;
    return sparse && work->steps >= (size_t)LONG_RUN * FEWEST_STEPS / SHORT_RUN ? LONG_RUN
                                                                                : SHORT_RUN;
}

/* A group's tree and its samples are two tasks, so that one large group keeps two threads busy. */
static bool index_group(mwi_job *job, void *data, size_t index) {
    const searching *work = data;
    const mwi_connected_pieces *pieces = &work->pieces[index / 2];
    indexed_group *group = &work->groups[index / 2];
    if (index % 2 == 0) {
        return build_tree(job, &pieces->surface, choose_run(work, pieces), group);
    }
    piece_area *areas = mwi_alloc_zeroed(job, pieces->count, sizeof *areas);
    if (areas != NULL) {
        take_samples(job, pieces, work->quota, areas, group);
    }
    mwi_free(job->ctx, areas);
    return mwi_ok(job);
}

/* Arvo, "Transforming axis-aligned bounding boxes", 1990. */
static mw_bounds box_in(const mw_bounds *box, const mwi_matrix *frame) {
    mw_bounds moved;
    for (size_t row = 0; row < 3; row++) {
        moved.low[row] = moved.high[row] = frame->m[12 + row];
        for (size_t axis = 0; axis < 3; axis++) {
            const double a = frame->m[4 * axis + row] * box->low[axis];
            const double b = frame->m[4 * axis + row] * box->high[axis];
            moved.low[row] += mwi_lesser(a, b);
            moved.high[row] += mwi_greater(a, b);
        }
    }
    return moved;
}

static void add_placement(mwi_job *job, searching *work, mw_index group, const mwi_matrix *frame,
                          size_t first_sample, size_t stride) {
    const size_t count = work->groups[group].samples.count;
    const mw_index index = (mw_index)work->placements.count;
    const double limit = work->pieces[group].limit.local * mwi_matrix_stretch(frame);
    placement added = {group, frame, .reach = fmin(work->tolerance, limit) / MWI_LAYER_SHARE};
    added.invertible = mwi_matrix_invert(frame, &added.inverse);
    MWI_ADD(job, &work->placements, added);
    for (size_t begin = first_sample; begin < count; begin += SEARCH_GRAIN * stride) {
        const size_t end = mwi_min(begin + SEARCH_GRAIN * stride, count);
        MWI_ADD(job, &work->batches, (batch){index, begin, end, .stride = stride});
    }
}

static bool list_placements(mwi_job *job, searching *work) {
    const size_t stride = 1 + (size_t)(samples_with(work, work->quota) / MOST_SAMPLES);
    for (mw_index i = 0; i < work->all->groups.count; i++) {
        const mwi_grid_group *group = &work->all->groups.items[i];
        for (size_t k = 0; work->groups[i].samples.count > 0 && k < group->frames.count; k++) {
            const mw_bounds box = box_in(&group->bounds, &group->frames.items[k]);
            if (isnormal(mwi_length(mwi_bounds_size(&box))) && MWI_ADD(job, &work->boxes, box)) {
                add_placement(job, work, i, &group->frames.items[k], k % stride,
                              k == 0 ? 1 : stride);
            }
        }
    }
    return mwi_ok(job) &&
           mwi_slab_tree_create(job, work->boxes.items, work->boxes.count, &work->tree);
}

typedef struct probe {
    const searching *work;
    mwi_job *job;
    mwi_gaps *found;
    mwi_placed_piece from;
    mwi_face face;
    double noise;
    size_t steps_left;
    bool alone; /* no other placement is within reach of its own */
} probe;

static mwi_vec3 normal_within(const mwi_matrix *frame, mwi_vec3 normal) {
    return (mwi_vec3){mwi_dot(mwi_matrix_column(frame, 0), normal),
                      mwi_dot(mwi_matrix_column(frame, 1), normal),
                      mwi_dot(mwi_matrix_column(frame, 2), normal)};
}

/* What lies all in the sample's own plane is no layer over it. */
static mwi_plane_slab slab_in_world(const probe *own, double reach) {
    const mwi_face *face = &own->face;
    mwi_plane_slab slab = {mwi_bounds_empty(), face->normal,
                           -mwi_dot(face->normal, face->corners[0]), own->noise, reach};
    for (size_t k = 0; k < 3; k++) {
        mwi_bounds_add(&slab.box, mwi_add_scaled(face->corners[k], face->normal, reach));
        mwi_bounds_add(&slab.box, mwi_add_scaled(face->corners[k], face->normal, -reach));
    }
    return slab;
}

/* Its heights are still distances in the world. */
static mwi_plane_slab slab_within(const probe *own, const placement *place) {
    const placement *from = &own->work->placements.items[own->from.placement];
    mwi_plane_slab slab = slab_in_world(own, mwi_greater(from->reach, place->reach));
    slab.box = place->invertible ? box_in(&slab.box, &place->inverse)
                                 : own->work->all->groups.items[place->group].bounds;
    slab.offset += mwi_dot(mwi_matrix_column(place->frame, 3), slab.normal);
    slab.normal = normal_within(place->frame, slab.normal);
    return slab;
}

static bool load_face(const searching *work, const placement *place, size_t triangle,
                      mwi_face *face) {
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 p = corner_of(&work->pieces[place->group].surface, triangle, k);
        face->corners[k] = mwi_matrix_point(place->frame, p);
    }
    return mwi_face_measure(face);
}

/* How far off its plane the floats of its mesh and its node may have put a face. */
static double noise_of(const searching *work, const placement *place, size_t triangle,
                       mwi_vec3 normal) {
    const mwi_vec3 local = normal_within(place->frame, normal);
    double size = 0;
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 p = corner_of(&work->pieces[place->group].surface, triangle, k);
        size = mwi_greater(size, dot_of_sizes(local, p));
    }
    size += dot_of_sizes(normal, mwi_matrix_column(place->frame, 3));
    return NOISE_FLOATS * (double)FLT_EPSILON / 2 * size;
}

static prism prism_within(const mwi_face *face, const placement *place) {
    const mwi_vec3 origin = mwi_matrix_column(place->frame, 3);
    mwi_vec3 n[3];
    double least[3];
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 edge = mwi_sub(face->corners[(k + 1) % 3], face->corners[k]);
        const mwi_vec3 inward = mwi_cross(face->normal, edge);
        n[k] = normal_within(place->frame, inward);
        least[k] = mwi_dot(inward, mwi_sub(face->corners[k], origin)) + EDGE_SHARE * 2 * face->area;
    }
    return (prism){{n[0].x, n[1].x, n[2].x, 0},
                   {n[0].y, n[1].y, n[2].y, 0},
                   {n[0].z, n[1].z, n[2].z, 0},
                   {least[0], least[1], least[2], 0}};
}

/* Most triangles near a sample are its neighbours, which lie wholly beyond one of its edges. */
static inline bool is_beside(const prism *over, const mwi_vec3 p[3]) {
    mwi_mask4 beyond = {-1, -1, -1, -1};
    for (size_t k = 0; k < 3; k++) {
        beyond &=
            (mwi_mask4)(over->x * p[k].x + over->y * p[k].y + over->z * p[k].z <= over->least);
    }
    return (beyond[0] | beyond[1] | beyond[2]) != 0;
}

static bool may_be_layer(const mwi_plane_slab *near, const prism *over, const mwi_surface *surface,
                         size_t triangle) {
    const mwi_vec3 corners[3] = {corner_of(surface, triangle, 0), corner_of(surface, triangle, 1),
                                 corner_of(surface, triangle, 2)};
    if (is_beside(over, corners)) {
        return false;
    }
    mw_bounds box = mwi_bounds_empty();
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 p = corners[k];
        const double height = mwi_dot(near->normal, p) + near->offset;
        low = mwi_lesser(low, height);
        high = mwi_greater(high, height);
        mwi_bounds_add(&box, p);
    }
    return mwi_greater(low, -high) <= near->most && mwi_greater(high, -low) > near->least &&
           mwi_bounds_overlap(&box, &near->box);
}

static void spend(probe *own, size_t steps) {
    own->steps_left -= mwi_min(steps, own->steps_left);
}

static void compare_with_triangle(probe *own, mw_index to, size_t triangle) {
    const placement *place = &own->work->placements.items[to];
    const mwi_connected_pieces *pieces = &own->work->pieces[place->group];
    mwi_face face;
    mwi_overlap overlap;
    if (!load_face(own->work, place, triangle, &face) ||
        !mwi_faces_overlap(&own->face, &face, &overlap)) {
        return;
    }
    const double noise = own->noise + noise_of(own->work, place, triangle, face.normal);
    if (overlap.farthest <= noise) {
        return;
    }
    spend(own, STEPS_FOR_OVERLAP);
    const mwi_placed_piece other = {to, piece_of(pieces, triangle)};
    const mwi_gap added = mwi_gap_between(own->from, other, &overlap, noise);
    mwi_gaps_add(own->job, own->found, &added);
}

static void search_placement(probe *own, mw_index to) {
    const placement *place = &own->work->placements.items[to];
    const indexed_group *group = &own->work->groups[place->group];
    const mwi_plane_slab near = slab_within(own, place);
    mwi_slab_search walk;
    mwi_slab_search_start(&walk, &group->tree, &near, &own->steps_left);
    mw_index run = mwi_slab_search_next(&walk);
    if (run == MW_NONE) {
        return;
    }
    const prism over = prism_within(&own->face, place);
    for (; run != MW_NONE; run = mwi_slab_search_next(&walk)) {
        for (size_t i = run > 0 ? group->runs.items[run - 1] : 0; i < group->runs.items[run]; i++) {
            spend(own, 1);
            if (may_be_layer(&near, &over, &own->work->pieces[place->group].surface, i)) {
                compare_with_triangle(own, to, i);
            }
        }
    }
}

static void search_from(probe *own, size_t triangle) {
    const searching *work = own->work;
    const placement *place = &work->placements.items[own->from.placement];
    if (!load_face(work, place, triangle, &own->face)) {
        return;
    }
    own->from.piece = piece_of(&work->pieces[place->group], triangle);
    own->steps_left += work->steps;
    own->noise = work->noise + noise_of(work, place, triangle, own->face.normal);
    if (own->alone) {
        search_placement(own, own->from.placement);
        return;
    }
    const mwi_plane_slab near = slab_in_world(own, work->tolerance / MWI_LAYER_SHARE);
    mwi_slab_search walk;
    mwi_slab_search_start(&walk, &work->tree, &near, &own->steps_left);
    for (mw_index to = mwi_slab_search_next(&walk); to != MW_NONE;
         to = mwi_slab_search_next(&walk)) {
        search_placement(own, to);
    }
}

MWI_SIMD_VARIANT(void, search_from, (probe * own, size_t triangle), search_from(own, triangle))

static bool is_alone(const searching *work, mw_index index) {
    mwi_plane_slab whole = {.box = work->boxes.items[index], .least = -1};
    mwi_bounds_grow(&whole.box, work->tolerance / MWI_LAYER_SHARE);
    size_t steps_left = SIZE_MAX;
    mwi_slab_search walk;
    mwi_slab_search_start(&walk, &work->tree, &whole, &steps_left);
    return mwi_slab_search_next(&walk) == index && mwi_slab_search_next(&walk) == MW_NONE;
}

static bool search_batch(mwi_job *job, void *data, size_t index) {
    const searching *work = data;
    batch *own = &work->batches.items[index];
    const indexed_group *group = &work->groups[work->placements.items[own->placement].group];
    probe sample = {.work = work, .job = job, .found = &own->found, .from = {own->placement, 0}};
    sample.alone = is_alone(work, own->placement);
    for (size_t i = own->begin; i < own->end && mwi_ok(job); i += own->stride) {
        MWI_TUNED(job->ctx, search_from)(&sample, group->samples.items[i]);
    }
    return mwi_ok(job);
}

/* An error in the keys of a node moves all that it carries alike. */
static bool move_apart(const mwi_connected_pieces *a, const mwi_connected_pieces *b) {
    return !a->skinned && !b->skinned && (a->has_movers || b->has_movers || a->mover != b->mover);
}

static void limit_by(const searching *work, const mwi_gap *pair) {
    const placement *places[2] = {&work->placements.items[pair->sides[0].placement],
                                  &work->placements.items[pair->sides[1].placement]};
    const double metres = mwi_gap_limit(pair);
    const bool moving = places[0] != places[1] && move_apart(&work->pieces[places[0]->group],
                                                             &work->pieces[places[1]->group]);
    for (size_t i = 0; i < 2; i++) {
        mwi_connected_pieces *pieces = &work->pieces[places[i]->group];
        const mwi_limit limit = {metres / mwi_matrix_stretch(places[i]->frame), metres};
        pieces->gap = mwi_limit_least(pieces->gap, limit);
        pieces->moving_gap = moving ? mwi_lesser(pieces->moving_gap, metres) : pieces->moving_gap;
    }
}

static void set_limits(mwi_job *job, const searching *work) {
    mwi_gaps pairs = {0};
    mwi_map numbers = {0};
    for (size_t i = 0; i < work->batches.count; i++) {
        mwi_gaps_gather(job, &pairs, &numbers, &work->batches.items[i].found);
    }
    mwi_map_free(job->ctx, &numbers);
    for (size_t i = 0; i < pairs.count; i++) {
        limit_by(work, &pairs.items[i]);
    }
    mwi_free(job->ctx, pairs.items);
}

bool mwi_find_gaps(mwi_job *job, const mwi_grid_groups *all, mwi_connected_pieces *pieces,
                   double tolerance) {
    searching work = {.all = all, .pieces = pieces, .tolerance = tolerance};
    work.noise = fmin(NOISE_SHARE * tolerance, NOISE_METRES);
    work.quota = choose_quota(&work);
    const double steps = STEP_BUDGET / (1 + samples_with(&work, work.quota));
    work.steps = (size_t)mwi_clamp(steps, FEWEST_STEPS, MOST_STEPS);
    work.groups = mwi_alloc_zeroed(job, all->groups.count, sizeof *work.groups);
    if (work.groups == NULL) {
        return false;
    }
    if (mwi_parallel_tasks(job, "finding gaps", 2 * all->groups.count, index_group, &work) &&
        list_placements(job, &work) &&
        mwi_parallel_tasks(job, "finding gaps", work.batches.count, search_batch, &work)) {
        set_limits(job, &work);
    }
    for (size_t i = 0; i < work.batches.count; i++) {
        mwi_free(job->ctx, work.batches.items[i].found.items);
    }
    for (size_t i = 0; i < all->groups.count; i++) {
        mwi_free(job->ctx, work.groups[i].tree.items);
        mwi_free(job->ctx, work.groups[i].boxes.items);
        mwi_free(job->ctx, work.groups[i].runs.items);
        mwi_free(job->ctx, work.groups[i].samples.items);
    }
    mwi_free(job->ctx, work.tree.items);
    mwi_free(job->ctx, work.boxes.items);
    mwi_free(job->ctx, work.groups);
    mwi_free(job->ctx, work.placements.items);
    mwi_free(job->ctx, work.batches.items);
    return mwi_ok(job);
}
