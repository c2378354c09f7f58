/* The tree is balanced, so its nodes need no links: the children of node n are 2n and 2n + 1, and
 * each has half of its points. */
#include "base/sort.h"
#include "diff/measure/search.h"

enum {
    LEAF_POINTS = 16
};

typedef struct branch {
    size_t node;
    size_t begin;
    size_t end;
} branch;

static branch child_of(branch parent, size_t side) {
    const size_t middle = (parent.begin + parent.end) / 2;
    return side == 0 ? (branch){2 * parent.node, parent.begin, middle}
                     : (branch){2 * parent.node + 1, middle, parent.end};
}

static bool is_leaf(branch at) {
    return at.end - at.begin <= LEAF_POINTS;
}

static size_t axis_count(const mwi_point_tree *tree) {
    return 3 + tree->points->feature_count;
}

static double *box_of(const mwi_point_tree *tree, branch at) {
    return tree->boxes + 2 * axis_count(tree) * at.node;
}

static double coordinate(const mwi_points *points, size_t point, size_t axis) {
    return axis < 3 ? points->positions[3 * point + axis]
                    : (double)points->features[points->feature_count * point + axis - 3];
}

typedef struct planting {
    mwi_point_tree *tree;
    double feature_length; /* what a feature's unit counts for, beside a position's */
    uint64_t *keys;        /* with as many spare */
} planting;

/* Returns the axis along which the box is widest. */
static size_t fit_box(const planting *work, branch at) {
    const mwi_point_tree *tree = work->tree;
    double *box = box_of(tree, at);
    size_t widest = 0;
    double greatest = 0;
    for (size_t axis = 0; axis < axis_count(tree); axis++) {
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        for (size_t i = at.begin; i < at.end; i++) {
            const double value = coordinate(tree->points, tree->order[i], axis);
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        box[axis] = low;
        box[axis_count(tree) + axis] = high;
        const double width = (high - low) * (axis < 3 ? 1 : work->feature_length);
        if (width > greatest) {
            greatest = width;
            widest = axis;
        }
    }
    return widest;
}

static void plant(const planting *work, branch at) {
    const mwi_point_tree *tree = work->tree;
    const size_t axis = fit_box(work, at);
    if (is_leaf(at)) {
        return;
    }
    const double low = box_of(tree, at)[axis];
    const double width = box_of(tree, at)[axis_count(tree) + axis] - low;
    const double scale = isnormal(width) ? UINT16_MAX / width : 0;
    const size_t count = at.end - at.begin;
    uint32_t *order = tree->order + at.begin;
    for (size_t i = 0; i < count; i++) {
        const double place = (coordinate(tree->points, order[i], axis) - low) * scale;
        work->keys[i] = mwi_keyed(place < UINT16_MAX ? (uint32_t)place : UINT16_MAX, order[i]);
    }
    mwi_sort_keyed(work->keys, work->keys + count, count);
    for (size_t i = 0; i < count; i++) {
        order[i] = (uint32_t)work->keys[i];
    }
    plant(work, child_of(at, 0));
    plant(work, child_of(at, 1));
}

bool mwi_point_tree_create(mwi_job *job, mwi_point_tree *tree, const mwi_points *points,
                           const bool *members, double rounding) {
    size_t leaves = 1;
    while (leaves * LEAF_POINTS < points->count) {
        leaves *= 2;
    }
    *tree = (mwi_point_tree){.points = points};
    tree->order = mwi_alloc(job, points->count, sizeof *tree->order);
    tree->boxes = mwi_alloc(job, 2 * leaves, 2 * axis_count(tree) * sizeof *tree->boxes);
    const planting work = {tree, fmax(rounding / 64, 1e-30),
                           mwi_alloc(job, points->count, 2 * sizeof *work.keys)};
    const bool allocated = tree->order != NULL && tree->boxes != NULL && work.keys != NULL;
    if (allocated) {
        for (uint32_t i = 0; i < points->count; i++) {
            if (members == NULL || members[i]) {
                tree->order[tree->count++] = i;
            }
        }
        plant(&work, (branch){1, 0, tree->count});
    }
    mwi_free(job->ctx, work.keys);
    return allocated;
}

void mwi_point_tree_free(const mw_context *ctx, mwi_point_tree *tree) {
    mwi_free(ctx, tree->order);
    mwi_free(ctx, tree->boxes);
    *tree = (mwi_point_tree){0};
}

typedef struct searching {
    const mwi_point_tree *tree;
    const mwi_query *query;
    double coordinates[3 + MWI_MOST_FEATURES];
    bool by_features; /* or else by distance alone */
    double range;
    mwi_candidate best;
} searching;

/* No point of the branch is better than this. */
static mwi_candidate best_hope(const searching *search, branch at) {
    const double *low = box_of(search->tree, at);
    const double *high = low + axis_count(search->tree);
    double sums[2] = {0, 0};
    for (size_t axis = 0; axis < (search->by_features ? axis_count(search->tree) : 3); axis++) {
        const double value = search->coordinates[axis];
        const double gap = value - mwi_clamp(value, low[axis], high[axis]);
        sums[axis >= 3] += gap * gap;
    }
    return (mwi_candidate){MW_NONE, sums[1], sums[0]};
}

static void search_leaf(searching *search, branch at) {
    const mwi_point_tree *tree = search->tree;
    for (size_t i = at.begin; i < at.end; i++) {
        const uint32_t point = tree->order[i];
        const double distance = mwi_query_distance(search->query, tree->points, point);
        if (search->by_features && distance <= search->range) {
            mwi_query_consider(search->query, tree->points, point, distance, &search->best);
        } else if (!search->by_features && distance < search->best.squared_distance) {
            search->best = (mwi_candidate){point, 0, distance};
        }
    }
}

static void search_branch(searching *search, branch at) {
    if (is_leaf(at)) {
        search_leaf(search, at);
        return;
    }
    const mwi_candidate hopes[2] = {best_hope(search, child_of(at, 0)),
                                    best_hope(search, child_of(at, 1))};
    const size_t first = mwi_candidate_beats(&hopes[1], &hopes[0]);
    for (size_t turn = 0; turn < 2; turn++) {
        const size_t side = first ^ turn;
        if (hopes[side].squared_distance <= search->range &&
            mwi_candidate_beats(&hopes[side], &search->best)) {
            search_branch(search, child_of(at, side));
        }
    }
}

mwi_candidate mwi_point_tree_find(const mwi_point_tree *tree, const mwi_query *query) {
    const branch root = {1, 0, tree->count};
    searching search = {.tree = tree, .query = query, .range = HUGE_VAL};
    mwi_vec3_store(search.coordinates, query->position);
    for (size_t i = 0; i < tree->points->feature_count; i++) {
        search.coordinates[3 + i] = (double)query->features[i];
    }
    search.best = mwi_no_candidate();
    search_branch(&search, root);

    search.by_features = true;
    search.range = mwi_query_range(query, search.best.squared_distance);
    search.best = mwi_no_candidate();
    search_branch(&search, root);
    return search.best;
}
