/* The errors of the stored pose. */
#include "base/sort.h"
#include "base/threads.h"
#include "diff/measure/measure.h"

#include <float.h>

/* A search ends when it could raise the error by no more than this share of the tolerance. */
static const double negligible = 1e-4;

enum {
    MOST_PIECES = 32,
    FEW_PLACEMENTS = 4 /* that are not worth ranking the pairs for */
};

/* The largest of some value over a range of pairs. */
typedef double range_maximum(const void *data, size_t begin, size_t end);

typedef struct maximizing {
    range_maximum *maximum;
    const void *data;
    size_t grain;
    double pieces[MOST_PIECES];
} maximizing;

static void maximize_range(void *data, size_t begin, size_t end) {
    maximizing *work = data;
    work->pieces[begin / work->grain] = work->maximum(work->data, begin, end);
}

static double maximize(const mwi_match *match, range_maximum *maximum, const void *data) {
    const size_t count = match->pair_count;
    maximizing work = {maximum, data, .grain = mwi_max(count / MOST_PIECES + 1, MWI_VERTEX_GRAIN)};
    mwi_parallel_for(match->meshes[MWI_SOURCE]->ctx, count, work.grain, maximize_range, &work);
    double largest = 0;
    for (size_t i = 0; i * work.grain < count; i++) {
        largest = fmax(largest, work.pieces[i]);
    }
    return largest;
}

static mwi_vec3 normal_of(const mwi_match *match, size_t side, size_t pair) {
    const float *feature = mwi_match_features(match, side, pair);
    return (mwi_vec3){(double)feature[0], (double)feature[1], (double)feature[2]};
}

static double widest_angle(const void *data, size_t begin, size_t end) {
    const mwi_match *match = data;
    double widest = 0;
    double angle = 0;
    for (size_t i = begin; i < end; i++) {
        const mwi_vec3 source = normal_of(match, MWI_SOURCE, i);
        const mwi_vec3 decoded = normal_of(match, MWI_DECODED, i);
        const mwi_vec3 chord = mwi_sub(decoded, source);
        /* A normal with no length has no direction to keep. */
        if (mwi_dot(chord, chord) > widest && mwi_dot(source, source) > 0) {
            widest = mwi_dot(chord, chord);
            angle = 2 * atan2(mwi_length(chord), mwi_length(mwi_add(decoded, source)));
        }
    }
    return angle;
}

static double normal_error(const mwi_match *match) {
    if (mwi_match_has_normals(match)) {
        return maximize(match, widest_angle, match);
    }
    const bool lost = mwi_mesh_array(match->meshes[MWI_SOURCE], MW_NORMAL, 0) != NULL;
    return lost && match->pair_count > 0 ? MWI_PI : 0;
}

double mwi_group_loss(const mwi_comparison *comparison, const mwi_part_pair_group *group) {
    const mw_bounds box = mw_mesh_bounds(group->meshes[MWI_SOURCE]);
    const double size = mwi_bounds_is_empty(&box) ? 0 : mwi_length(mwi_bounds_size(&box));
    return size * mwi_group_scale(comparison, group);
}

/* Takes both sides' positions to the world. */
static bool skin_positions(mwi_job *job, const mwi_comparison *comparison,
                           const mwi_part_pair *part_pair, mwi_match *match) {
    for (size_t side = 0; side < MWI_SIDES; side++) {
        mwi_deformation deformation;
        if (!mwi_pose_deformation(job, comparison->stored[side], part_pair->nodes[side],
                                  &deformation)) {
            return false;
        }
        mwi_deform(match->meshes[side], &deformation,
                   (mwi_vertices){.positions = match->points[side].positions});
        mwi_palette_free(job->ctx, &deformation.palette);
    }
    return true;
}

typedef struct placing {
    const mwi_match *match;
    uint64_t *ranking; /* the pairs from the nearest to the farthest apart, or NULL */
    mw_bounds box;     /* of their decoded positions, with a ranking */
    double slack;
    double error;

    /* Of the placement at hand. */
    mwi_matrix source;
    mwi_matrix gap; /* the decoded matrix less the source's */
} placing;

/* With the pairs ranked, most placements need only the last few. */
static bool rank_pairs(mwi_job *job, placing *work) {
    const mwi_match *match = work->match;
    work->ranking = mwi_alloc(job, match->pair_count, 2 * sizeof *work->ranking);
    if (work->ranking == NULL) {
        return false;
    }
    work->box = mwi_bounds_empty();
    for (uint32_t i = 0; i < match->pair_count; i++) {
        const double distance =
            mwi_clamp(mwi_length(mwi_match_offset(match, i)), 0, (double)FLT_MAX);
        work->ranking[i] = mwi_keyed(mwi_float_key((float)distance), i);
        mwi_bounds_add(&work->box, mwi_vec3_at(match->points[MWI_DECODED].positions,
                                               match->pairs[MWI_DECODED][i]));
    }
    mwi_sort_keyed(work->ranking, work->ranking + match->pair_count, match->pair_count);
    return true;
}

/* The term for the difference of the matrices is usually negligible. */
static inline mwi_vec3 pair_error(const placing *work, size_t pair) {
    const mwi_match *match = work->match;
    const mwi_vec3 position =
        mwi_vec3_at(match->points[MWI_DECODED].positions, match->pairs[MWI_DECODED][pair]);
    return mwi_add(mwi_matrix_vector(&work->source, mwi_match_offset(match, pair)),
                   mwi_matrix_point(&work->gap, position));
}

static double largest_error(const void *data, size_t begin, size_t end) {
    double worst = 0;
    for (size_t i = begin; i < end; i++) {
        const mwi_vec3 error = pair_error(data, i);
        worst = mwi_dot(error, error) > worst ? mwi_dot(error, error) : worst;
    }
    return sqrt(worst);
}

static void raise_by_ranking(placing *work) {
    const double stretch = mwi_matrix_stretch(&work->source);
    const double misplacement = mwi_box_reach(&work->box, &work->gap);
    for (size_t i = work->match->pair_count; i-- > 0;) {
        const uint32_t pair = (uint32_t)work->ranking[i];
        const double bound =
            stretch * mwi_length(mwi_match_offset(work->match, pair)) + misplacement;
        if (bound <= work->error + work->slack) {
            return;
        }
        work->error = fmax(work->error, mwi_length(pair_error(work, pair)));
    }
}

static void place_part_pair(placing *work, const mwi_comparison *comparison,
                            const mwi_part_pair_group *group, const mwi_part_pair *part_pair) {
    for (size_t i = 0; i < mwi_part_pair_placement_count(comparison, part_pair); i++) {
        work->source =
            mwi_pose_placement(comparison->stored[MWI_SOURCE], part_pair->nodes[MWI_SOURCE], i);
        mwi_matrix decoded =
            mwi_pose_placement(comparison->stored[MWI_DECODED], part_pair->nodes[MWI_DECODED], i);
        if (!group->skinned) {
            decoded = mwi_matrix_multiply(&decoded, &group->inverse_frame);
        }
        work->gap = mwi_matrix_difference(&decoded, &work->source);
        if (work->ranking != NULL) {
            raise_by_ranking(work);
        } else {
            work->error = fmax(work->error, maximize(work->match, largest_error, work));
        }
    }
}

bool mwi_group_measure_stored(mwi_job *job, const mwi_comparison *comparison,
                              mwi_part_pair_group *group, mwi_match *match) {
    const mwi_part_pair *part_pairs = comparison->part_pairs.items;
    size_t placements = 0;
    bool lost = match->unmatched;
    for (mw_index i = group->first; i != MW_NONE; i = part_pairs[i].next) {
        placements += mwi_part_pair_placement_count(comparison, &part_pairs[i]);
        lost |=
            mwi_max(mwi_part_pair_node(comparison, &part_pairs[i], MWI_SOURCE)->instance_count,
                    1) !=
            mwi_max(mwi_part_pair_node(comparison, &part_pairs[i], MWI_DECODED)->instance_count, 1);
    }
    placing work = {.match = match, .slack = negligible * comparison->tolerance};
    if ((group->skinned && !skin_positions(job, comparison, &part_pairs[group->first], match)) ||
        (placements > FEW_PLACEMENTS && !rank_pairs(job, &work))) {
        return false;
    }
    for (mw_index i = group->first; i != MW_NONE; i = part_pairs[i].next) {
        place_part_pair(&work, comparison, group, &part_pairs[i]);
    }
    mwi_free(job->ctx, work.ranking);
    group->position_error = fmax(work.error, lost ? mwi_group_loss(comparison, group) : 0);
    group->normal_error = normal_error(match);
    return true;
}
