/* Weights sum to 1, so changing them moves a vertex by the sum of each change times the gap between
 * where that joint and the strongest one would put it. The widest gap of each pair of joints gives
 * a quick bound for every vertex, and only those with the highest bounds are posed, in the blocks
 * of poses where their gaps are wide. */
#include "optimize/motion/skin_error.h"

#include "base/map.h"
#include "base/simd.h"
#include "base/sort.h"
#include "base/threads.h"
#include "math/bounds.h"

/* A vertex is not worth posing if that could spare its joints under this share of the bound. */
#define NEGLIGIBLE_SHARE 0.02

/* Of the stored pose's bound. Joints that are closer than this are in their bind pose. */
#define BIND_POSE_SHARE 0.01

enum {
    LANES = MWI_POSE_LANES,
    RECENT_PAIRS = 4,

    /* Past so many blocks of poses, vertices keep their quick bounds. */
    FREE_BLOCKS = 1 << 14,
    BLOCKS_PER_VERTEX = 2,
    VERTEX_OVERHEAD = 4 /* what it costs to begin on a vertex, in blocks */
};

typedef struct joint_pair {
    uint32_t strongest, other;
    mw_bounds box; /* of the vertices that have both */
    double gap;    /* the widest, in any pose */
    float *gaps;   /* the widest in each block of poses, in the poses' units */
    double morph;  /* the most that morphing adds to it */
} joint_pair;

/* One joint's term in a sum of points or vectors, each of which moves with its joint. */
typedef struct term {
    const mwi_joint_block *poses;
    float local[4]; /* homogeneous, in the joint's frame */
} term;

struct mwi_skin_gauge {
    mwi_job *job;
    const mwi_rig *rig;
    const mwi_joint_poses *poses;
    const mwi_skin_use *use;
    const mwi_skin_weights *source;
    const mw_skin *skin;
    MWI_LIST(joint_pair) pairs;
    mwi_map pair_numbers;
    term *terms;       /* room for one vertex */
    float *gaps;       /* those of all pairs */
    float *reaches;    /* for each block of poses: a bound of one vertex's error */
    double stored_gap; /* the widest of any pair, in the stored pose */
};

typedef struct lanes {
    float v[3][LANES];
} lanes;

static inline void add_term(lanes *sum, const term *added, size_t block) {
    const mwi_joint_block *pose = &added->poses[block];
    const float *p = added->local;
    for (size_t row = 0; row < 3; row++) {
        for (size_t i = 0; i < LANES; i++) {
            sum->v[row][i] += (pose->m[row][0][i] * p[0] + pose->m[row][1][i] * p[1]) +
                              (pose->m[row][2][i] * p[2] + pose->m[row][3][i] * p[3]);
        }
    }
}

static inline float lane_dot(const lanes *a, const lanes *b, size_t i) {
    return a->v[0][i] * b->v[0][i] + a->v[1][i] * b->v[1][i] + a->v[2][i] * b->v[2][i];
}

/* Of floats that are not negative, by their bits. Compilers turn that into vector code. */
static inline int32_t greater_bits(int32_t bits, float value) {
    const int32_t other = (int32_t)(mwi_float_key(value) & INT32_MAX);
    return other > bits ? other : bits;
}

static inline float root_of_greatest(const float *squares) {
    int32_t greatest = 0;
    for (size_t i = 0; i < LANES; i++) {
        greatest = greater_bits(greatest, squares[i]);
    }
    float value = 0;
    memcpy(&value, &greatest, sizeof value);
    return isnan(value) ? HUGE_VALF : sqrtf(value);
}

/* The greatest length of the terms' sum in any pose, or a bound of it that is at most `enough`.
 * `reaches` has a bound for each block. Lessens `budget` by the blocks that it poses. */
static float longest_sum(const term *terms, size_t count, const float *reaches, size_t block_count,
                         float enough, size_t *budget) {
    float longest = 0;
    for (size_t block = 0; block < block_count; block++) {
        float length = reaches[block];
        if (length > longest && length > enough) {
            lanes sum = {0};
            for (size_t k = 0; k < count; k++) {
                add_term(&sum, &terms[k], block);
            }
            float squares[LANES];
            for (size_t i = 0; i < LANES; i++) {
                squares[i] = lane_dot(&sum, &sum, i);
            }
            length = root_of_greatest(squares);
            *budget -= *budget > 0;
        }
        longest = length > longest ? length : longest;
    }
    return longest;
}

MWI_SIMD_VARIANT(float, longest_sum,
                 (const term *terms, size_t count, const float *reaches, size_t block_count,
                  float enough, size_t *budget),
                 return longest_sum(terms, count, reaches, block_count, enough, budget))

/* Each two of the eight terms make a vector. Bounds the length of their sum, with any signs, in any
 * pose, and in `lengths` for each block. */
static float longest_signed_sum(const term *terms, size_t block_count, float *lengths) {
    float longest = 0;
    for (size_t block = 0; block < block_count; block++) {
        lanes v[4] = {0};
        for (size_t k = 0; k < 8; k++) {
            add_term(&v[k / 2], &terms[k], block);
        }
        float sums[LANES];
        for (size_t i = 0; i < LANES; i++) {
            const float squares = lane_dot(v, v, i) + lane_dot(v + 1, v + 1, i) +
                                  lane_dot(v + 2, v + 2, i) + lane_dot(v + 3, v + 3, i);
            const float products = fabsf(lane_dot(v, v + 1, i)) + fabsf(lane_dot(v, v + 2, i)) +
                                   fabsf(lane_dot(v, v + 3, i)) + fabsf(lane_dot(v + 1, v + 2, i)) +
                                   fabsf(lane_dot(v + 1, v + 3, i)) +
                                   fabsf(lane_dot(v + 2, v + 3, i));
            sums[i] = squares + 2 * products;
        }
        lengths[block] = root_of_greatest(sums);
        longest = lengths[block] > longest ? lengths[block] : longest;
    }
    return longest;
}

MWI_SIMD_VARIANT(float, longest_signed_sum, (const term *terms, size_t block_count, float *lengths),
                 return longest_signed_sum(terms, block_count, lengths))

static mwi_matrix bind_of(const mwi_skin_gauge *gauge, uint32_t joint) {
    return mwi_skin_inverse_bind(gauge->job->ctx, gauge->skin, joint);
}

static mwi_matrix stored_matrix(const mwi_skin_gauge *gauge, uint32_t joint) {
    return mwi_pose_joint_matrix(gauge->rig->stored, gauge->skin, joint);
}

/* `p` is in the mesh's frame, and `w` is 1 for a point and 0 for a vector. */
static term term_of(const mwi_skin_gauge *gauge, uint32_t joint, const mwi_matrix *bind, mwi_vec3 p,
                    double w, double factor) {
    const mwi_vec3 local = mwi_scale(
        mwi_add(mwi_matrix_vector(bind, p), mwi_scale(mwi_matrix_column(bind, 3), w)), factor);
    return (term){mwi_joint_poses_of(gauge->poses, gauge->skin->joints[joint]),
                  {(float)local.x, (float)local.y, (float)local.z, (float)(w * factor)}};
}

/* Bounds the gap between where the two joints put any point of a box, in any pose. With a `w` of 0
 * it is a box of vectors. */
static double widest_gap(const mwi_skin_gauge *gauge, const joint_pair *pair, mwi_vec3 centre,
                         mwi_vec3 half, double w, float *gaps) {
    const mwi_vec3 vectors[4] = {centre, {half.x, 0, 0}, {0, half.y, 0}, {0, 0, half.z}};
    const mwi_matrix strongest = bind_of(gauge, pair->strongest);
    const mwi_matrix other = bind_of(gauge, pair->other);
    term terms[8];
    for (size_t i = 0; i < 4; i++) {
        terms[2 * i] = term_of(gauge, pair->other, &other, vectors[i], i == 0 ? w : 0, 1);
        terms[2 * i + 1] =
            term_of(gauge, pair->strongest, &strongest, vectors[i], i == 0 ? w : 0, -1);
    }
    return gauge->poses->unit * (double)MWI_TUNED(gauge->job->ctx, longest_signed_sum)(
                                    terms, gauge->poses->block_count, gaps);
}

static void measure_pair(mwi_skin_gauge *gauge, joint_pair *pair) {
    const mwi_vec3 half = mwi_scale(mwi_bounds_size(&pair->box), 0.5);
    const mwi_vec3 centre = mwi_add(mwi_vec3_load(pair->box.low), half);
    pair->gap = widest_gap(gauge, pair, centre, half, 1, pair->gaps);
    const double radius = gauge->rig->nodes[gauge->use->node].morph_radius;
    if (radius > 0) {
        pair->morph = widest_gap(gauge, pair, (mwi_vec3){0, 0, 0},
                                 (mwi_vec3){radius, radius, radius}, 0, gauge->reaches);
    }
    const mwi_matrix strongest = stored_matrix(gauge, pair->strongest);
    const mwi_matrix other = stored_matrix(gauge, pair->other);
    double stored_gap =
        mwi_length(mwi_sub(mwi_matrix_point(&other, centre), mwi_matrix_point(&strongest, centre)));
    for (size_t axis = 0; axis < 3; axis++) {
        stored_gap += mwi_length(half) * mwi_length(mwi_sub(mwi_matrix_column(&other, axis),
                                                            mwi_matrix_column(&strongest, axis)));
    }
    gauge->stored_gap = mwi_greater(gauge->stored_gap, stored_gap);
}

/* Neighbouring vertices mostly have the same joints, so each slot remembers its last pair. It
 * starts as all zeros, which is no pair. */
typedef struct recent_pairs {
    uint32_t keys[RECENT_PAIRS];
    mw_index numbers[RECENT_PAIRS];
} recent_pairs;

static inline uint32_t pair_key(const uint16_t *joints, size_t slot) {
    return (uint32_t)joints[0] << 16 | joints[slot];
}

static inline mw_index find_pair(const mwi_skin_gauge *gauge, const uint16_t *joints, size_t slot,
                                 recent_pairs *recent) {
    const uint32_t key = pair_key(joints, slot);
    const size_t at = slot % RECENT_PAIRS;
    if (recent->keys[at] != key || recent->numbers[at] == MW_NONE) {
        recent->keys[at] = key;
        recent->numbers[at] = mwi_map_get(&gauge->pair_numbers, key);
    }
    return recent->numbers[at];
}

/* NULL when out of memory. */
static joint_pair *add_pair(mwi_skin_gauge *gauge, const uint16_t *joints, size_t slot) {
    joint_pair *added = MWI_PUSH(gauge->job, &gauge->pairs);
    if (added != NULL) {
        *added =
            (joint_pair){.strongest = joints[0], .other = joints[slot], .box = mwi_bounds_empty()};
        mwi_map_set(gauge->job, &gauge->pair_numbers, pair_key(joints, slot),
                    (mw_index)gauge->pairs.count - 1);
    }
    return added;
}

static void find_pairs(mwi_skin_gauge *gauge) {
    const mwi_skin_weights *source = gauge->source;
    recent_pairs recent = {0};
    for (size_t first = 0; first < source->vertex_count && mwi_ok(gauge->job); first += MWI_BLOCK) {
        double points[3 * MWI_BLOCK];
        const size_t count = mwi_min(MWI_BLOCK, source->vertex_count - first);
        mwi_view_read(gauge->job->ctx, &gauge->use->positions->view, first, count, points);
        for (size_t i = 0; i < count; i++) {
            const size_t at = (first + i) * source->slots;
            for (size_t k = 1; k < source->slots && source->weights[at + k] > 0; k++) {
                const mw_index found = find_pair(gauge, source->joints + at, k, &recent);
                joint_pair *pair = found != MW_NONE ? &gauge->pairs.items[found]
                                                    : add_pair(gauge, source->joints + at, k);
                if (pair != NULL) {
                    mwi_bounds_add(&pair->box, mwi_vec3_at(points, i));
                }
            }
        }
    }
}

mwi_skin_gauge *mwi_skin_gauge_create(mwi_job *job, const mwi_rig *rig,
                                      const mwi_joint_poses *poses, const mwi_skin_use *use,
                                      const mwi_skin_weights *source) {
    mwi_skin_gauge *gauge = mwi_alloc(job, 1, sizeof *gauge);
    if (gauge == NULL) {
        return NULL;
    }
    *gauge =
        (mwi_skin_gauge){.job = job,
                         .rig = rig,
                         .poses = poses,
                         .use = use,
                         .source = source,
                         .skin = &rig->scene->skins.items[rig->scene->nodes.items[use->node].skin],

                         .terms = mwi_alloc(job, source->slots, sizeof(term))};
    if (gauge->terms != NULL) {
        find_pairs(gauge);
    }
    gauge->gaps = mwi_alloc(job, gauge->pairs.count, poses->block_count * sizeof(float));
    gauge->reaches = mwi_alloc(job, poses->block_count, sizeof(float));
    for (size_t i = 0; i < gauge->pairs.count && mwi_ok(job); i++) {
        gauge->pairs.items[i].gaps = gauge->gaps + i * poses->block_count;
        measure_pair(gauge, &gauge->pairs.items[i]);
    }
    return gauge;
}

void mwi_skin_gauge_free(mwi_skin_gauge *gauge) {
    if (gauge != NULL) {
        const mw_context *ctx = gauge->job->ctx;
        mwi_free(ctx, gauge->pairs.items);
        mwi_map_free(ctx, &gauge->pair_numbers);
        mwi_free(ctx, gauge->terms);
        mwi_free(ctx, gauge->gaps);
        mwi_free(ctx, gauge->reaches);
        mwi_free(ctx, gauge);
    }
}

static double change_of(const mwi_skin_gauge *gauge, const mwi_skin_change *change, size_t slot) {
    return (double)change->weights[slot] - (double)gauge->source->weights[slot];
}

/* Also gives the part of it that is for morphs. */
static inline double quick_bound(const mwi_skin_gauge *gauge, const mwi_skin_change *change,
                                 size_t vertex, recent_pairs *recent, double *morphing) {
    const mwi_skin_weights *source = gauge->source;
    const size_t at = vertex * source->slots;
    double bound = 0;
    *morphing = 0;
    for (size_t k = 1; k < source->slots && source->weights[at + k] > 0; k++) {
        const double size = fabs(change_of(gauge, change, at + k));
        if (size > 0) {
            const joint_pair *pair =
                &gauge->pairs.items[find_pair(gauge, source->joints + at, k, recent)];
            bound += size * pair->gap;
            *morphing += size * pair->morph;
        }
    }
    return bound + *morphing;
}

static void find_reaches(const mwi_skin_gauge *gauge, const mwi_skin_change *change,
                         size_t vertex) {
    const mwi_skin_weights *source = gauge->source;
    const size_t at = vertex * source->slots;
    const size_t count = gauge->poses->block_count;
    float *restrict reaches = gauge->reaches;
    memset(reaches, 0, count * sizeof *reaches);
    for (size_t k = 1; k < source->slots && source->weights[at + k] > 0; k++) {
        const float size = (float)fabs(change_of(gauge, change, at + k));
        const mw_index pair = mwi_map_get(&gauge->pair_numbers, pair_key(source->joints + at, k));
        const float *gaps = gauge->pairs.items[pair].gaps;
        for (size_t i = 0; size > 0 && i < count; i++) {
            reaches[i] += size * gaps[i];
        }
    }
}

/* Exact if it is over `enough`. The strongest joint takes the change that balances the others',
 * which floats do not quite. */
static double posed_error(const mwi_skin_gauge *gauge, const mwi_skin_change *change, size_t vertex,
                          double enough, size_t *budget) {
    const size_t at = vertex * gauge->source->slots;
    double point[3];
    mwi_view_read(gauge->job->ctx, &gauge->use->positions->view, vertex, 1, point);
    double balance = 0;
    size_t count = 0;
    for (size_t k = gauge->source->slots; k-- > 0;) {
        const double factor = k > 0 ? change_of(gauge, change, at + k) : balance;
        if (factor != 0) {
            const uint32_t joint = gauge->source->joints[at + k];
            const mwi_matrix bind = bind_of(gauge, joint);
            gauge->terms[count++] = term_of(gauge, joint, &bind, mwi_vec3_load(point), 1, factor);
            balance -= factor;
        }
    }
    find_reaches(gauge, change, vertex);
    const mwi_joint_poses *poses = gauge->poses;
    *budget -= mwi_min(*budget, VERTEX_OVERHEAD + poses->block_count / LANES);
    return poses->unit * (double)MWI_TUNED(gauge->job->ctx, longest_sum)(
                             gauge->terms, count, gauge->reaches, poses->block_count,
                             (float)(enough / poses->unit), budget);
}

static inline void record_error(const mwi_skin_gauge *gauge, const mwi_skin_change *change,
                                size_t vertex, double error) {
    const mwi_skin_weights *source = gauge->source;
    change->errors[vertex] = (float)mwi_greater((double)change->errors[vertex], error);
    for (size_t slot = vertex * source->slots; slot < (vertex + 1) * source->slots; slot++) {
        double *spent = &gauge->use->errors[source->joints[slot]];
        if (error > *spent && change->weights[slot] > 0) {
            *spent = error;
        }
    }
}

/* The least error that any of a vertex's joints has so far. */
static double least_recorded(const mwi_skin_gauge *gauge, const mwi_skin_change *change,
                             size_t vertex) {
    const mwi_skin_weights *source = gauge->source;
    double least = HUGE_VAL;
    for (size_t slot = vertex * source->slots; slot < (vertex + 1) * source->slots; slot++) {
        if (change->weights[slot] > 0) {
            least = mwi_lesser(least, gauge->use->errors[source->joints[slot]]);
        }
    }
    return least;
}

/* Higher bounds come first. */
static uint32_t key_of_bound(double bound) {
    return ~mwi_float_key((float)bound);
}

static double bound_in_key(uint64_t item) {
    const uint32_t bits = ~mwi_key_of(item);
    float bound = 0;
    memcpy(&bound, &bits, sizeof bound);
    return (double)bound;
}

/* `order` has the vertices by their quick bounds, highest first. */
static void pose_worst(const mwi_skin_gauge *gauge, const mwi_skin_change *change,
                       const uint64_t *order, size_t count, double negligible, double limit,
                       bool give_up) {
    size_t posable = FREE_BLOCKS + BLOCKS_PER_VERTEX * gauge->source->vertex_count;

    /* Whether a vertex is over the limit decides the size of its weights, so that is worth more. */
    size_t posable_over = 4 * posable;
    for (size_t i = 0; i < count; i++) {
        const size_t vertex = (uint32_t)order[i];
        double error = bound_in_key(order[i]);
        size_t *budget = error > limit ? &posable_over : &posable;
        const double least = least_recorded(gauge, change, vertex);
        const double enough = least > limit ? least : mwi_lesser(least + negligible, limit);
        if (*budget > 0 && error > enough) {
            double morphing = 0;
            quick_bound(gauge, change, vertex, &(recent_pairs){0}, &morphing);
            error = mwi_lesser(
                error, posed_error(gauge, change, vertex, enough - morphing, budget) + morphing);
        }
        record_error(gauge, change, vertex, error);
        if (give_up && error > limit) {
            return;
        }
    }
}

typedef struct bounding {
    const mwi_skin_gauge *gauge;
    const mwi_skin_change *change;
    uint64_t *order;
} bounding;

static void bound_range(void *data, size_t begin, size_t end) {
    const bounding *work = data;
    recent_pairs recent = {0};
    for (size_t i = begin; i < end; i++) {
        double morphing = 0;
        const double bound =
            mwi_lesser(quick_bound(work->gauge, work->change, i, &recent, &morphing),
                       (double)work->change->ceilings[i]);
        work->order[i] = mwi_keyed(key_of_bound(bound), (uint32_t)i);
    }
}

double mwi_skin_error(mwi_skin_gauge *gauge, const mwi_skin_change *change, double limit,
                      bool give_up) {
    const size_t vertex_count = gauge->source->vertex_count;
    const double negligible =
        fmin(limit, NEGLIGIBLE_SHARE * mwi_rig_shown_bound(gauge->rig, gauge->use->node));
    memset(gauge->use->errors, 0, gauge->skin->joint_count * sizeof(double));
    uint64_t *order = mwi_alloc(gauge->job, vertex_count, 2 * sizeof *order);
    if (order == NULL) {
        return 0;
    }
    mwi_parallel_for(gauge->job->ctx, vertex_count, MWI_VERTEX_GRAIN, bound_range,
                     &(bounding){gauge, change, order});
    size_t count = 0;
    for (size_t i = 0; i < vertex_count; i++) {
        const double bound = bound_in_key(order[i]);
        if (bound > negligible) {
            order[count++] = order[i];
        } else if (bound > 0) {
            record_error(gauge, change, i, bound);
        }
    }
    mwi_sort_keyed(order, order + count, count);
    pose_worst(gauge, change, order, count, negligible, limit, give_up);
    mwi_free(gauge->job->ctx, order);
    double largest = 0;
    for (size_t i = 0; i < gauge->skin->joint_count; i++) {
        largest = mwi_greater(largest, gauge->use->errors[i]);
    }
    return largest;
}

typedef struct stored_posing {
    const mwi_skin_gauge *gauge;
    const mwi_skin_change *change;
    const mwi_matrix *palette;
    double scale;
    double *largest; /* for each range of vertices */
} stored_posing;

static inline double stored_move(const stored_posing *work, size_t vertex, mwi_vec3 point) {
    const mwi_skin_weights *source = work->gauge->source;
    const size_t at = vertex * source->slots;
    const mwi_vec3 strongest = mwi_matrix_point(&work->palette[source->joints[at]], point);
    mwi_vec3 move = {0, 0, 0};
    for (size_t slot = at + 1; slot < at + source->slots && source->weights[slot] > 0; slot++) {
        const mwi_vec3 gap =
            mwi_sub(mwi_matrix_point(&work->palette[source->joints[slot]], point), strongest);
        move = mwi_add(move, mwi_scale(gap, change_of(work->gauge, work->change, slot)));
    }
    return mwi_length(move);
}

static void pose_stored_range(void *data, size_t begin, size_t end) {
    const stored_posing *work = data;
    const mw_array *positions = work->gauge->use->positions;
    double largest = 0;
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        double points[3 * MWI_BLOCK];
        const size_t count = mwi_min(MWI_BLOCK, end - first);
        mwi_view_read(positions->ctx, &positions->view, first, count, points);
        for (size_t i = 0; i < count; i++) {
            const double move = stored_move(work, first + i, mwi_vec3_at(points, i));
            float *error = &work->change->errors[first + i];
            *error = (float)mwi_greater((double)*error, work->scale * move);
            largest = mwi_greater(largest, move);
        }
    }
    work->largest[begin / MWI_VERTEX_GRAIN] = largest;
}

double mwi_skin_stored_error(const mwi_skin_gauge *gauge, const mwi_skin_change *change,
                             double bound, double scale) {
    const mwi_skin_weights *source = gauge->source;

    /* The changes of a vertex's weaker weights add up to less than 2. */
    if (2 * gauge->stored_gap <= BIND_POSE_SHARE * bound) {
        return 2 * gauge->stored_gap;
    }
    mwi_matrix *palette = mwi_alloc(gauge->job, gauge->skin->joint_count, sizeof *palette);
    for (uint32_t i = 0; palette != NULL && i < gauge->skin->joint_count; i++) {
        palette[i] = stored_matrix(gauge, i);
    }
    const size_t ranges = (source->vertex_count + MWI_VERTEX_GRAIN - 1) / MWI_VERTEX_GRAIN;
    stored_posing work = {gauge, change, palette, scale,
                          mwi_alloc(gauge->job, ranges, sizeof(double))};
    double largest = 0;
    if (palette != NULL && work.largest != NULL) {
        mwi_parallel_for(gauge->job->ctx, source->vertex_count, MWI_VERTEX_GRAIN, pose_stored_range,
                         &work);
        for (size_t i = 0; i < ranges; i++) {
            largest = mwi_greater(largest, work.largest[i]);
        }
    }
    mwi_free(gauge->job->ctx, work.largest);
    mwi_free(gauge->job->ctx, palette);
    return largest;
}
