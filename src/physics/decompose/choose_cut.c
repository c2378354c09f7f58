/* The best cut leaves two hulls with the least bulk. Candidates are tried on a wireframe of the
 * chunk with few points: the planes of its largest sunken faces, and planes across several axes.
 * That can go on shaving slivers off, so a chunk that has stalled must be cut at its
 * deepest point, or along a face through its middle. */
#include "physics/decompose/chunk.h"

#include "math/bounds.h"

enum {
    MOST_POINTS = 256,
    MOST_EDGES = 1536,
    CLUSTERS = 80, /* about how many points a dense chunk is reduced to */
    CLUSTER_GRID = 24,
    FACE_SAMPLES = 64,
    FACE_CANDIDATES = 8,
    AXES = 8
};

static const mwi_hull_limits trial_hull = {40, 0.15};

/* No one cut shrinks the hull of a ring or a tube. So a cut is also credited with this share of the
 * excess that it leaves, times the share of the points' variance that it removes. */
static const double compactness = 0.4;

typedef struct wireframe {
    mwi_vec3 points[MOST_POINTS];
    size_t point_count;
    uint8_t edges[MOST_EDGES][2];
    size_t edge_count;
    uint8_t has_edge[MOST_POINTS][MOST_POINTS / 8];
    uint16_t cells[CLUSTER_GRID][CLUSTER_GRID][CLUSTER_GRID]; /* each one's point, plus 1 */
} wireframe;

typedef struct search {
    mwi_job *job;
    const mwi_field *field;
    const mwi_chunk *chunk;
    wireframe wires;
    mwi_vec3 mean;   /* of the wireframe's points */
    double variance; /* their summed squared distances from it */
    double solid_bulk;
    mwi_vec3 half[MOST_POINTS + MOST_EDGES + MWI_MOST_INNER_CORNERS];
    mwi_cut best;
    double best_cost;
} search;

/* Vertex clustering. A cell keeps the point that is farthest from the middle, since hulls are all
 * that matters. False if there are too many. */
static bool cluster_points(const mwi_soup *soup, const mw_bounds *box, double cell, wireframe *w,
                           uint8_t *numbers) {
    const mwi_vec3 middle = mwi_bounds_centre(box);
    double reaches[MOST_POINTS] = {0};
    memset(w->cells, 0, sizeof w->cells);
    w->point_count = 0;
    for (size_t i = 0; i < soup->points.count; i++) {
        const mwi_vec3 p = soup->points.items[i];
        const mwi_vec3 at = mwi_scale(mwi_sub(p, mwi_vec3_load(box->low)), 1 / cell);
        uint16_t *slot = &w->cells[(int)at.z][(int)at.y][(int)at.x];
        if (*slot == 0 && w->point_count == MOST_POINTS) {
            return false;
        }
        *slot = *slot != 0 ? *slot : (uint16_t)++w->point_count;
        numbers[i] = (uint8_t)(*slot - 1);
        const double reach = mwi_dot(mwi_sub(p, middle), mwi_sub(p, middle));
        if (reach >= reaches[numbers[i]]) {
            reaches[numbers[i]] = reach;
            w->points[numbers[i]] = p;
        }
    }
    return true;
}

static void choose_points(const mwi_chunk *chunk, wireframe *w, uint8_t *numbers) {
    const mwi_soup *soup = &chunk->soup;
    if (soup->points.count <= MOST_POINTS) {
        for (size_t i = 0; i < soup->points.count; i++) {
            numbers[i] = (uint8_t)i;
            w->points[w->point_count++] = soup->points.items[i];
        }
        return;
    }
    double area = 0;
    for (size_t i = 0; i < chunk->hull.triangle_count; i++) {
        area += mwi_length(mwi_hull_cross(&chunk->hull, i)) / 2;
    }
    const mw_bounds box =
        mwi_bounds_of_points((const double *)soup->points.items, soup->points.count);
    const mwi_vec3 size = mwi_bounds_size(&box);
    double cell =
        fmax(sqrt(area / CLUSTERS), fmax(size.x, fmax(size.y, size.z)) / (CLUSTER_GRID - 1));
    while (!cluster_points(soup, &box, cell, w, numbers)) {
        cell *= 1.25;
    }
}

static bool make_wireframe(search *s) {
    const mwi_soup *soup = &s->chunk->soup;
    wireframe *w = &s->wires;
    uint8_t *numbers = mwi_alloc(s->job, soup->points.count, 1);
    if (numbers == NULL) {
        return false;
    }
    choose_points(s->chunk, w, numbers);
    for (size_t i = 0; i < soup->corners.count && w->edge_count < MOST_EDGES; i++) {
        const uint8_t a = numbers[soup->corners.items[i]];
        const uint8_t b = numbers[soup->corners.items[i % 3 == 2 ? i - 2 : i + 1]];
        if (a != b && (w->has_edge[a][b / 8] >> b % 8 & 1) == 0) {
            w->has_edge[a][b / 8] |= (uint8_t)(1U << b % 8);
            w->has_edge[b][a / 8] |= (uint8_t)(1U << a % 8);
            memcpy(w->edges[w->edge_count++], (uint8_t[]){a, b}, 2);
        }
    }
    mwi_free(s->job->ctx, numbers);
    for (size_t i = 0; i < w->point_count; i++) {
        s->mean = mwi_add_scaled(s->mean, w->points[i], 1 / (double)w->point_count);
    }
    for (size_t i = 0; i < w->point_count; i++) {
        s->variance += mwi_dot(mwi_sub(w->points[i], s->mean), mwi_sub(w->points[i], s->mean));
    }
    return true;
}

static double bulk_of(search *s, const mwi_vec3 *points, size_t count) {
    mwi_hull hull;
    return count > 0 && mwi_hull_of_vectors(s->job, points, count, trial_hull, &hull)
               ? mwi_hull_bulk(&hull)
               : HUGE_VAL;
}

/* A point in the plane counts only if an edge joins it to one behind. */
static double bulk_behind(search *s, mwi_cut cut) {
    const wireframe *w = &s->wires;
    double heights[MOST_POINTS];
    size_t count = mwi_chunk_inner_corners(s->field, s->chunk, cut, s->half);
    for (size_t i = 0; i < w->point_count; i++) {
        heights[i] = mwi_cut_side(cut, w->points[i]);
        s->half[count] = w->points[i];
        count += heights[i] < 0;
    }
    for (size_t i = 0; i < w->edge_count; i++) {
        const uint8_t a = w->edges[i][0];
        const uint8_t b = w->edges[i][1];
        if ((heights[a] < 0) != (heights[b] < 0)) {
            s->half[count++] = mwi_cut_crossing(w->points[a], w->points[b], heights[a], heights[b]);
        }
    }
    return bulk_of(s, s->half, count);
}

/* The share of the points' variance that lies between the two sides. */
static double variance_removed(const search *s, mwi_cut cut) {
    mwi_vec3 sum = {0, 0, 0};
    double behind = 0;
    for (size_t i = 0; i < s->wires.point_count; i++) {
        if (mwi_cut_height(cut, s->wires.points[i]) < 0) {
            sum = mwi_add(sum, mwi_sub(s->wires.points[i], s->mean));
            behind++;
        }
    }
    const double all = (double)s->wires.point_count;
    const double divisor = behind * (all - behind) * s->variance;
    return divisor > 0 ? mwi_dot(sum, sum) * all / divisor : 0;
}

/* The offsets of the planes with this normal that touch the hull. */
static void find_extent(const mwi_hull *hull, mwi_vec3 normal, double *low, double *high) {
    *low = HUGE_VAL;
    *high = -HUGE_VAL;
    for (size_t i = 0; i < hull->corner_count; i++) {
        *low = mwi_lesser(mwi_dot(normal, hull->corners[i]), *low);
        *high = mwi_greater(mwi_dot(normal, hull->corners[i]), *high);
    }
}

static bool divides(const mwi_hull *hull, mwi_cut cut) {
    double low = 0;
    double high = 0;
    find_extent(hull, cut.normal, &low, &high);
    return cut.offset > low + 0.25 && cut.offset < high - 0.25;
}

static void try_cut(search *s, mwi_cut cut, double handicap) {
    if (!divides(&s->chunk->hull, cut)) {
        return;
    }
    const double excess = bulk_behind(s, cut) + bulk_behind(s, mwi_cut_flip(cut)) - s->solid_bulk;
    const double removed = variance_removed(s, cut);
    const double credit = compactness * removed * fmax(excess, 0);
    const double cost = excess + (handicap - 1) * fabs(excess) - credit;
    if (cost < s->best_cost) {
        s->best = cut;
        s->best_cost = cost;
    }
}

typedef struct face_tally {
    mwi_cut planes[FACE_SAMPLES];
    size_t votes[FACE_SAMPLES];
    size_t count;
} face_tally;

static void vote_for_plane(face_tally *tally, mwi_vec3 normal, mwi_vec3 p, size_t votes) {
    size_t i = 0;
    while (i < tally->count && (fabs(mwi_dot(normal, tally->planes[i].normal)) < 0.9999 ||
                                fabs(mwi_cut_height(tally->planes[i], p)) > MWI_CUT_WIDTH)) {
        i++;
    }
    if (i == tally->count && i < FACE_SAMPLES) {
        tally->planes[tally->count++] = (mwi_cut){normal, mwi_dot(normal, p)};
    }
    if (i < FACE_SAMPLES) {
        tally->votes[i] += votes;
    }
}

static mwi_vec3 cross_of(const mwi_soup *soup, size_t triangle) {
    mwi_vec3 p[3];
    mwi_soup_triangle(soup, triangle, p);
    return mwi_triangle_cross(p[0], p[1], p[2]);
}

/* Samples the triangles by area. A plane that is met once is likely a tangent to a curve. */
static void try_faces(search *s) {
    const mwi_soup *soup = &s->chunk->soup;
    const size_t count = soup->corners.count / 3;
    const size_t stride = count / 2048 + 1;
    double total = 0;
    for (size_t i = 0; i < count; i += stride) {
        total += mwi_length(cross_of(soup, i));
    }
    face_tally tally = {0};
    double due = 0.5;
    for (size_t i = 0; i < count && total > 0; i += stride) {
        const mwi_vec3 cross = cross_of(soup, i);
        due += mwi_length(cross) / total * FACE_SAMPLES;
        if (due >= 1) {
            const mwi_vec3 p = soup->points.items[soup->corners.items[3 * i]];
            vote_for_plane(&tally, mwi_unit(cross), p, (size_t)due);
            due -= floor(due);
        }
    }
    size_t tried = 0;
    for (size_t votes = FACE_SAMPLES; votes > 0; votes--) {
        const size_t most = votes > 1 ? FACE_CANDIDATES : FACE_CANDIDATES / 4;
        for (size_t i = 0; i < tally.count && tried < most; i++) {
            if (tally.votes[i] == votes && divides(&s->chunk->hull, tally.planes[i]) &&
                (!s->chunk->is_stalled || variance_removed(s, tally.planes[i]) > 0.1)) {
                try_cut(s, tally.planes[i], 1);
                tried++;
            }
        }
    }
}

/* The model's own axes; the hull's thinnest direction; and four across that, from its longest. */
static void find_axes(const mwi_hull *hull, mwi_vec3 axes[AXES]) {
    axes[0] = (mwi_vec3){1, 0, 0};
    axes[1] = (mwi_vec3){0, 1, 0};
    axes[2] = axes[3] = (mwi_vec3){0, 0, 1};
    double thinnest = HUGE_VAL;
    for (size_t i = 0; i < hull->triangle_count; i++) {
        const mwi_vec3 normal = mwi_unit_or(mwi_hull_cross(hull, i), axes[2]);
        double low = 0;
        double high = 0;
        find_extent(hull, normal, &low, &high);
        axes[3] = high - low < thinnest ? normal : axes[3];
        thinnest = mwi_lesser(high - low, thinnest);
    }
    mwi_vec3 longest = {0, 0, 0};
    for (size_t i = 0; i < hull->corner_count; i++) {
        for (size_t k = 0; k < i; k++) {
            const mwi_vec3 chord = mwi_cross(mwi_sub(hull->corners[i], hull->corners[k]), axes[3]);
            longest = mwi_dot(chord, chord) > mwi_dot(longest, longest) ? chord : longest;
        }
    }
    axes[4] = mwi_unit_or(longest, mwi_perpendicular(axes[3]));
    axes[5] = mwi_cross(axes[3], axes[4]);
    axes[6] = mwi_unit(mwi_add(axes[4], axes[5]));
    axes[7] = mwi_unit(mwi_sub(axes[4], axes[5]));
}

/* A cut along a face leaves no sliver, so others must do clearly better. */
static const double free_cut_handicap = 1.05;

static void try_axes(search *s) {
    mwi_vec3 axes[AXES];
    find_axes(&s->chunk->hull, axes);
    for (size_t i = 0; i < AXES; i++) {
        bool is_new = true;
        for (size_t k = 0; k < i; k++) {
            is_new &= fabs(mwi_dot(axes[i], axes[k])) < 0.99;
        }
        if (!is_new) {
            continue;
        }
        double low = 0;
        double high = 0;
        find_extent(&s->chunk->hull, axes[i], &low, &high);
        const double inset = (high - low) / (s->chunk->is_stalled ? 4 : 16);
        const double deepest =
            mwi_clamp(mwi_dot(axes[i], s->chunk->concavity.deepest), low + inset, high - inset);
        try_cut(s, (mwi_cut){axes[i], deepest}, free_cut_handicap);
        for (int quarter = 1; quarter < 4 && !s->chunk->is_stalled; quarter++) {
            const double offset = low + (high - low) * quarter / 4;
            if (fabs(offset - deepest) > (high - low) / 8) {
                try_cut(s, (mwi_cut){axes[i], offset}, free_cut_handicap);
            }
        }
    }
}

static void refine_offset(search *s) {
    double low = 0;
    double high = 0;
    find_extent(&s->chunk->hull, s->best.normal, &low, &high);
    double step = (high - low) / 8;
    for (int round = 0; round < 4 && step > 0.5; round++) {
        const mwi_cut from = s->best;
        try_cut(s, (mwi_cut){from.normal, from.offset - step}, free_cut_handicap);
        try_cut(s, (mwi_cut){from.normal, from.offset + step}, free_cut_handicap);
        step /= 2;
    }
}

bool mwi_choose_cut(mwi_job *job, const mwi_field *field, const mwi_chunk *chunk, mwi_cut *cut) {
    search *s = mwi_alloc_zeroed(job, 1, sizeof *s);
    if (s == NULL) {
        return false;
    }
    s->job = job;
    s->field = field;
    s->chunk = chunk;
    s->best_cost = HUGE_VAL;
    if (make_wireframe(s)) {
        s->solid_bulk = bulk_of(s, s->wires.points, s->wires.point_count) - chunk->concavity.excess;
    }
    if (mwi_ok(job) && isfinite(s->solid_bulk)) {
        try_faces(s);
        try_axes(s);
    }
    const bool found = s->best_cost < HUGE_VAL;
    if (found && !chunk->is_stalled) {
        refine_offset(s);
    }
    *cut = s->best;
    mwi_free(job->ctx, s);
    return found && mwi_ok(job);
}
